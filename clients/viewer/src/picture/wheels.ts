// A vehicle's wheels, which are no colliders. They roll by the distance that it is seen to travel.

import { CylinderGeometry, Euler, Matrix4, Quaternion, Vector3 } from "three";
import type { Vehicle, WheelState } from "tumble-client";
import { toVector } from "./geometry.js";
import type { Instance, Layer } from "./layer.js";
import { HUB, TYRE } from "./palette.js";
import type { Part } from "./shapes.js";

const DEFAULT_RADIUS = 0.35;
/** The share of the way to the server's last word that a wheel goes in each frame. */
const EASING = 0.35;

const wheelPart = (key: string, surface: Part["surface"]): Part => ({
    key,
    transform: new Matrix4(),
    surface,
    outline: surface,
    reach: (direction) => direction.length(),
});
const TYRE_PART = wheelPart("tyre", () => new CylinderGeometry(1, 1, 0.7, 32).rotateZ(Math.PI / 2));
const HUB_PART = wheelPart("hub", () => new CylinderGeometry(0.58, 0.58, 0.76, 6).rotateZ(Math.PI / 2));

export class Wheels {
    readonly #wheels: { hub: Vector3; radius: number; lift: number; turn: number; instances: Instance[] }[];
    #travelled = 0;
    #last: Vector3 | undefined;

    constructor(id: number, { wheels }: Vehicle, layer: Layer) {
        this.#wheels = wheels.map(({ position, radius = DEFAULT_RADIUS }) => ({
            hub: toVector(position),
            radius,
            lift: 0,
            turn: 0,
            instances: [layer.addPart(id, TYRE_PART, TYRE), layer.addPart(id, HUB_PART, HUB)],
        }));
    }

    get instances(): Instance[] {
        return this.#wheels.flatMap(({ instances }) => instances);
    }

    /** Without `states` they stand as they would at rest. */
    place(pose: Matrix4, states: readonly WheelState[] = []): void {
        const position = new Vector3().setFromMatrixPosition(pose);
        const forward = new Vector3().setFromMatrixColumn(pose, 2);
        this.#travelled += forward.dot(position) - forward.dot(this.#last ?? position);
        this.#last = position;
        this.#wheels.forEach((wheel, i) => {
            wheel.lift += EASING * ((states[i]?.lift ?? 0) - wheel.lift);
            wheel.turn += EASING * ((states[i]?.turn ?? 0) - wheel.turn);
            const rotation = new Quaternion().setFromEuler(
                new Euler(this.#travelled / wheel.radius, wheel.turn, 0, "YXZ"),
            );
            const hub = wheel.hub.clone().setY(wheel.hub.y + wheel.lift);
            const frame = new Matrix4().compose(hub, rotation, new Vector3().setScalar(wheel.radius)).premultiply(pose);
            for (const instance of wheel.instances) {
                instance.place(frame);
            }
        });
    }
}
