// Drives the selected vehicle or character, unless a player owns it.

import { computed, effect, signal } from "@preact/signals";
import { Vector3 } from "three";
import type { Command } from "tumble-client";
import type { Stage } from "../picture/stage.js";
import { canEdit, send } from "../session/controls.js";
import { subject } from "../session/link.js";
import { selected } from "../session/settings.js";

export const ARROWS = ["ArrowLeft", "ArrowUp", "ArrowDown", "ArrowRight"] as const;
export type Arrow = (typeof ARROWS)[number];

/** Metres a second. */
const WALK = 4;
const UP = new Vector3(0, 1, 0);

export const held = signal<ReadonlySet<Arrow>>(new Set());

export const driven = computed(() => {
    const body = subject.value?.mirror.bodies.get(selected.value ?? 0)?.definition;
    return canEdit.value && body?.controller.case && !body.owner ? body : undefined;
});

export function press(arrow: Arrow, isDown: boolean): void {
    if (held.value.has(arrow) !== isDown) {
        held.value = new Set(isDown ? [...held.value, arrow] : [...held.value].filter((other) => other !== arrow));
    }
}

export function startDriving(stage: Stage): void {
    /** Stops what was last set going. */
    let stop: (() => void) | undefined;
    addEventListener("blur", () => {
        held.value = new Set();
    });
    effect(() => {
        const [body, arrows, world] = [driven.value, held.value, subject.value];
        const axis = (plus: Arrow, minus: Arrow) => Number(arrows.has(plus)) - Number(arrows.has(minus));
        if (body && arrows.size > 0) {
            const drive = (ahead: number, right: number) =>
                body.controller.case === "vehicle" ? steer(body.id, ahead, right) : walk(stage, body.id, ahead, right);
            send(drive(axis("ArrowUp", "ArrowDown"), axis("ArrowRight", "ArrowLeft")));
            stop = () => world === subject.peek() && send(drive(0, 0));
        } else {
            stop?.();
            stop = undefined;
        }
    });
}

function steer(bodyId: number, throttle: number, steering: number): Command {
    return { case: "driveVehicle", value: { bodyId, throttle, steering, brake: throttle ? 0 : 0.1 } };
}

/** As the camera sees it. */
function walk({ rig }: Stage, bodyId: number, ahead: number, right: number): Command {
    const forward = rig.camera.getWorldDirection(new Vector3()).setY(0).normalize();
    const velocity = forward.clone().cross(UP).multiplyScalar(right).addScaledVector(forward, ahead).setLength(WALK);
    return { case: "driveCharacter", value: { bodyId, velocity: velocity.toArray() } };
}
