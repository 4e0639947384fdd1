// Takes a file, with import options, and tells how it fares.

import { ChevronRight, CircleAlert, RotateCw, Upload, X } from "lucide";
import { UpAxis } from "tumble-client";
import { cancel, create, type Job, job } from "../session/creation.js";
import { choices, type ImportChoices, importFiles } from "../session/importing.js";
import { Check, Choice, CollisionFields, Quantity } from "./fields.js";
import { Button, Icon, Progress } from "./widgets.js";

const UP_AXES: [UpAxis, string][] = [
    [UpAxis.FROM_FILE, "As in the file"],
    [UpAxis.Y, "Y"],
    [UpAxis.Z, "Z"],
];

function change(changes: Partial<ImportChoices>): void {
    choices.value = { ...choices.value, ...changes };
}

function onPick({ currentTarget: input }: { currentTarget: HTMLInputElement }): void {
    importFiles([...(input.files ?? [])]);
    input.value = "";
}

export function Uploader() {
    const { value } = choices;
    return (
        <section class="uploader" aria-label="Import">
            <label class="drop-zone">
                <input type="file" multiple onChange={onPick} />
                <Icon of={Upload} />
                <span>
                    <strong>
                        Drop a model, or <u>choose a file</u>
                    </strong>
                    <small>glTF, FBX, OBJ, STL, PLY, a zip and more</small>
                </span>
            </label>
            {job.value?.recipe.isFile && <JobCard {...job.value} />}
            <details>
                <summary>
                    <Icon of={ChevronRight} />
                    Import options
                </summary>
                <div class="fields">
                    <Check label="Bodies can move" value={value.dynamic} onChange={(dynamic) => change({ dynamic })} />
                    <Check label="Add a ground" value={value.ground} onChange={(ground) => change({ ground })} />
                    <CollisionFields value={value} onChange={change} />
                    <Choice label="Up axis" options={UP_AXES} value={value.up} onChange={(up) => change({ up })} />
                    <Quantity label="Scale" usual="1" value={value.scale} onChange={(scale) => change({ scale })} />
                </div>
            </details>
        </section>
    );
}

export function JobCard({ recipe, share, failure }: Job) {
    if (failure === undefined) {
        const doing = share === undefined ? "Importing" : "Cooking";
        return (
            <div class="job">
                <div class="grow">
                    <p class="clip">
                        {doing} <strong>{recipe.title}</strong>
                    </p>
                    <Progress share={share} label={doing} />
                </div>
                <Button label="Cancel" icon={X} onClick={cancel} />
            </div>
        );
    }
    return (
        <div class="job failed" role="alert">
            <Icon of={CircleAlert} />
            <div class="grow">
                <strong>{recipe.title} could not be imported</strong>
                <p>{failure}</p>
            </div>
            <Button label="Try again" icon={RotateCw} onClick={() => create(recipe)} />
            <Button label="Dismiss" icon={X} onClick={cancel} />
        </div>
    );
}
