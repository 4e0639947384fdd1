// Cooks the selected body's collision again, and sets the results side by side.

import { useSignal } from "@preact/signals";
import { Download, Flame } from "lucide";
import { useEffect, useRef } from "preact/hooks";
import { type Body, CollisionMode } from "tumble-client";
import { download } from "../session/controls.js";
import { subject } from "../session/link.js";
import { cook, cooking, optionsOf, type Trial, trials } from "../session/tuning.js";
import { Check, CollisionFields } from "./fields.js";
import { count, counted, modeName, percent } from "./format.js";
import { Button, Progress } from "./widgets.js";

export function Tuner({ definition }: { definition: Body }) {
    const options = useSignal(optionsOf(definition));
    const changesAll = useSignal(false);
    /** Going back to a trial fills the fields afresh. */
    const revision = useSignal(0);
    const bodies = [...(subject.value?.mirror.bodies.values() ?? [])];
    const kin = bodies.filter((body) => body.definition.mesh === definition.mesh).map(({ id }) => id);
    const ids = [...new Set([definition.id, ...(changesAll.value ? kin : [])])];
    const tried = trials.value.get(definition.id);
    const isBusy = cooking.value !== undefined;
    const results = useRef<HTMLOListElement>(null);
    useEffect(() => void results.current?.scrollIntoView({ block: "nearest" }), [tried]);
    const goBackTo = (trial: Trial) => {
        options.value = trial.options;
        revision.value++;
        cook(ids, trial);
    };
    return (
        <>
            <h3>Tune</h3>
            <div class="fields" key={revision.value}>
                <CollisionFields
                    value={options.value}
                    onChange={(changes) => (options.value = { ...options.value, ...changes })}
                />
            </div>
            {kin.length > 1 && (
                <Check
                    label={`All ${count(kin.length)} bodies with this mesh`}
                    value={changesAll.value}
                    onChange={(all) => (changesAll.value = all)}
                />
            )}
            <Button kind="primary" icon={Flame} disabled={isBusy} onClick={() => cook(ids, { options: options.value })}>
                Cook again
            </Button>
            {isBusy && <Progress share={cooking.value} label="Cooking" />}
            {tried && (
                <ol ref={results} class="trials" aria-label="Results">
                    {tried.all.map((trial, i) => (
                        <li key={describe(trial)}>
                            <Button pressed={trial === tried.current} disabled={isBusy} onClick={() => goBackTo(trial)}>
                                <span class="grow clip">{i === 0 ? "At first" : describe(trial)}</span>
                                <small>{counted(trial.parts, "part")}</small>
                                <b>{trial.parts > 0 ? percent(trial.error) : ""}</b>
                            </Button>
                        </li>
                    ))}
                </ol>
            )}
            <div class="row">
                <Button kind="soft grow" icon={Download} onClick={() => download("tumble")}>
                    Cooked file
                </Button>
                <Button kind="soft grow" icon={Download} onClick={() => download("glb")}>
                    GLB
                </Button>
            </div>
        </>
    );
}

function describe({ given, options: { mode = CollisionMode.AUTO, tolerance, maxParts, lod } }: Trial): string {
    const terms = [modeName(mode), tolerance && percent(tolerance), maxParts && `≤ ${maxParts}`, lod && `level ${lod}`];
    return given ? "As given" : terms.filter(Boolean).join(", ");
}
