// Chooses between the mesh and its collision, and what is drawn over them. A caption counts what is shown.

import { Layers } from "lucide";
import { seesAll } from "../session/link.js";
import { pastTick } from "../session/past.js";
import { contacts } from "../session/probes.js";
import { overlays, view } from "../session/settings.js";
import { shown } from "../session/show.js";
import { counted } from "./format.js";
import type { Tools } from "./page.js";
import { Button, Item, Menu } from "./widgets.js";

export function ViewPicker(tools: Tools) {
    const { Views, Overlays } = tools.actions;
    const switches = Object.entries(Overlays);
    const active = switches.filter(([, { flag }]) => flag.value).length;
    return (
        <div class="views">
            <div class="bar card">
                {Object.values(Views).map((action) => (
                    <Button key={action.view} action={action} pressed={view.value === action.view}>
                        {action.label}
                    </Button>
                ))}
                <hr />
                <Menu label="Overlays" icon={Layers} face={active > 0 && <b class="badge">{active}</b>}>
                    {switches.map(([name, action]) => (
                        <Item key={name} kind={`switch ${name}`} action={action} pressed={action.flag.value} />
                    ))}
                </Menu>
            </div>
            <Caption {...tools} />
        </div>
    );
}

function Caption({ stage }: Tools) {
    void shown.value;
    const { parts, triangles } = stage.view.tally;
    const facts = [
        view.value === "complex" && `${counted(triangles, "complex triangle")}`,
        view.value === "complex" && parts > 0 && `${counted(parts, "simple collider")}`,
        view.value === "colliders" && counted(parts, "collider"),
        view.value === "colliders" && triangles > 0 && counted(triangles, "triangle"),
        overlays.joints.value && counted(stage.view.cast.joints.size, "joint"),
        overlays.contacts.value && contactFact(),
    ].filter(Boolean);
    return facts.length > 0 ? <p class="caption card">{facts.join(" · ")}</p> : null;
}

function contactFact(): string | undefined {
    if (!seesAll.value) {
        return "this token cannot read contacts";
    }
    if (pastTick.value !== undefined) {
        return "contacts are shown only live";
    }
    return (
        contacts.value &&
        `${contacts.value.truncated ? "the first " : ""}${counted(contacts.value.points.length, "contact")}`
    );
}
