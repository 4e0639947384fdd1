// New bodies, of a size to suit the zoom: dropped on what the camera looks at, or thrown from it.

import { Quaternion, type Ray, Raycaster, Vector3 } from "three";
import { ball, box, capsule, cylinder, type Shape } from "../gallery/kit.js";
import type { Stage } from "../picture/stage.js";
import { send } from "../session/controls.js";

export const SHAPES = {
    Box: (size) => box(size, size, size),
    Ball: (size) => ball(size),
    Capsule: (size) => capsule(0.7 * size, size),
    Cylinder: (size) => cylinder(size, size),
} satisfies Record<string, (size: number) => Shape>;

/** In distances from the camera to what it looks at. */
const SIZE = 0.016;
const HEIGHT = 0.18;
const FLIGHT_SECONDS = 0.45;
const GRAVITY = 9.81;
const DOWN = new Vector3(0, -1, 0);

export function drop({ rig, view }: Stage, shape: keyof typeof SHAPES): void {
    const size = SIZE * rig.distance;
    const spot = new Vector3()
        .randomDirection()
        .setY(0)
        .multiplyScalar(2 * size)
        .add(rig.target);
    const sky = spot.clone().addScaledVector(DOWN, -rig.distance);
    const top = view.pick(new Raycaster(sky, DOWN))?.point.y ?? -Infinity;
    const position = spot
        .setY(Math.max(spot.y + HEIGHT * rig.distance, top + 4 * size))
        .add(view.origin)
        .toArray();
    const rotation = new Quaternion().random().toArray();
    send({ case: "createBody", value: { position, rotation, colliders: [SHAPES[shape](size)] } });
}

/** Under the usual gravity, it lands on what lies along the ray. */
export function throwBall({ rig, view }: Stage, { origin, direction }: Ray): void {
    const range = view.pick(new Raycaster(origin, direction))?.point.distanceTo(origin) ?? rig.distance;
    const start = origin.clone().addScaledVector(direction, 0.3 * range);
    const seconds = Math.min(FLIGHT_SECONDS, Math.sqrt(range / GRAVITY));
    const velocity = direction
        .clone()
        .multiplyScalar((0.7 * range) / seconds)
        .addScaledVector(DOWN, (-GRAVITY * seconds) / 2);
    const value = { position: start.add(view.origin).toArray(), linearVelocity: velocity.toArray(), density: 3000 };
    send({ case: "createBody", value: { ...value, colliders: [ball(SIZE * rig.distance)] } });
}
