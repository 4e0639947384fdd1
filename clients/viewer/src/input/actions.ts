// Everything that has a key. The buttons, the keyboard and the list of shortcuts all read this table.

import { type ReadonlySignal, type Signal, signal } from "@preact/signals";
import { Ray, Vector3 } from "three";
import type { View } from "../picture/drawn_body.js";
import type { Stage } from "../picture/stage.js";
import * as controls from "../session/controls.js";
import { pastTick, visit } from "../session/past.js";
import * as settings from "../session/settings.js";
import type { Pointer } from "./pointer.js";
import { drop, type SHAPES, throwBall } from "./spawning.js";

export interface Action {
    readonly label: string;
    /** As in a KeyboardEvent, in lower case. */
    readonly key: string;
    /** Default: always. */
    readonly when?: ReadonlySignal<boolean>;
    /** Whether holding the key repeats it. */
    readonly repeats?: boolean;
    run(): void;
}

export type Actions = ReturnType<typeof createActions>;

/** The shape that was last dropped. */
export const shape = signal<keyof typeof SHAPES>("Box");

const toggle = (label: string, key: string, flag: Signal<boolean>) => ({
    label,
    key,
    flag,
    run: () => {
        flag.value = !flag.value;
    },
});

const viewing = (label: string, key: string, view: View) => ({
    label,
    key,
    view,
    run: () => {
        settings.view.value = view;
    },
});

const opening = (label: string, key: string) => ({
    label,
    key,
    run: () => {
        settings.popup.value = settings.popup.value === label ? undefined : label;
    },
});

export function createActions(stage: Stage, pointer: Pointer) {
    const { overlays, selected } = settings;
    const [running, editing] = [{ when: controls.canRun }, { when: controls.canEdit }];
    const { camera } = stage.rig;
    const aim = () =>
        pointer.last
            ? stage.rayAt(pointer.last).ray
            : new Ray(camera.position, camera.getWorldDirection(new Vector3()));
    const removeBody = () => selected.value && controls.send({ case: "removeBody", value: { bodyId: selected.value } });
    return {
        Time: {
            pause: { label: "Pause or play", key: " ", ...running, run: controls.togglePause },
            back: { label: "Look one tick back", key: ",", ...running, repeats: true, run: controls.stepBack },
            step: { label: "Step", key: ".", ...running, repeats: true, run: controls.stepForward },
            slower: { label: "Slower", key: "[", ...running, run: () => controls.shiftSpeed(-1) },
            faster: { label: "Faster", key: "]", ...running, run: () => controls.shiftSpeed(1) },
            restart: { label: "Restart", key: "r", ...running, run: () => controls.rewind() },
        },
        Bodies: {
            find: opening("Find a body", "/"),
            frame: { label: "Bring into view", key: "f", run: () => stage.frame(selected.value) },
            follow: toggle("Follow", "l", settings.isFollowing),
            drop: { label: "Drop a shape", key: "s", ...editing, repeats: true, run: () => drop(stage, shape.value) },
            throw: { label: "Throw a ball", key: "t", ...editing, run: () => throwBall(stage, aim()) },
            remove: { label: "Remove", key: "delete", ...editing, run: removeBody },
        },
        Views: {
            mesh: viewing("Mesh", "1", "mesh"),
            colliders: viewing("Colliders", "2", "colliders"),
            complex: viewing("Complex", "3", "complex"),
        },
        Overlays: {
            bounds: toggle("Bounding boxes", "b", overlays.bounds),
            pivots: toggle("Pivots and centres of mass", "p", overlays.pivots),
            contacts: toggle("Contacts", "c", overlays.contacts),
            joints: toggle("Joints", "j", overlays.joints),
            sensors: toggle("Sensors", "n", overlays.sensors),
            sleeping: toggle("Tint sleeping bodies", "z", overlays.sleeping),
        },
        Page: {
            library: toggle("Worlds and examples", "w", settings.showsLibrary),
            figures: toggle("Figures", "g", settings.showsFigures),
            theme: { label: "Switch theme", key: "d", run: settings.switchTheme },
            help: opening("Shortcuts", "?"),
            escape: { label: "Close or go back", key: "escape", run: backOut },
        },
    } satisfies Record<string, Record<string, Action>>;
}

function backOut(): void {
    const { popup, selected, showsLibrary } = settings;
    if (popup.value) {
        popup.value = undefined;
    } else if (showsLibrary.value) {
        showsLibrary.value = false;
    } else if (selected.value) {
        selected.value = undefined;
    } else if (pastTick.value !== undefined) {
        visit(undefined);
    }
}
