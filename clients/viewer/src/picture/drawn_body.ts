// One body in the picture: its instances in each layer.

import { type Box3, type Color, Matrix4, Quaternion, Vector3 } from "three";
import type { Body, PlayedBody } from "tumble-client";
import type { Meshes } from "../cast.js";
import { boundsOf, colliderParts, complexPart, lookParts, solidParts } from "./collision.js";
import { Ground } from "./ground.js";
import type { Instance, Layer } from "./layer.js";
import { ASLEEP, bodyColor, COMPLEX, colliderColor, SENSOR } from "./palette.js";
import type { Part } from "./shapes.js";
import { Wheels } from "./wheels.js";

export type View = "mesh" | "colliders" | "complex";

/** Layers that each get every part. */
export interface Layers {
    readonly looks: Layer;
    /** The looks of bodies that are all sensor, which must not hide what passes through them. */
    readonly ghosts: Layer;
    readonly collision: readonly Layer[];
    readonly sensors: readonly Layer[];
}

const UNIT_SCALE = new Vector3(1, 1, 1);
const position = new Vector3();
const rotation = new Quaternion();

export class DrawnBody {
    readonly definition: Body;
    /** From its pivot to the picture. */
    readonly pose = new Matrix4();
    readonly looks: Instance[];
    readonly grounds: Ground[];
    readonly wheels: Wheels | undefined;
    /** Whether it is waiting to be placed. */
    hasMoved = false;
    /** Of what the view shows. */
    tally = { parts: 0, triangles: 0 };

    readonly #color: Color;
    #collision: Instance[] = [];
    #parts: Part[] | undefined;
    #bounds: Box3 | undefined;
    #middle: Vector3 | undefined;
    #isTinted = false;

    constructor(
        public played: PlayedBody,
        private readonly meshes: Meshes,
        private readonly layers: Layers,
    ) {
        const { id, definition } = played;
        this.definition = definition;
        this.#color = bodyColor(id, definition);
        const layer = isAllSensor(definition) ? layers.ghosts : layers.looks;
        this.looks = lookParts(definition, meshes).map((part) => layer.addPart(id, part, this.#color));
        this.grounds = Ground.allOf(definition);
        this.wheels =
            definition.controller.case === "vehicle"
                ? new Wheels(id, definition.controller.value, layers.looks)
                : undefined;
    }

    /** Of its colliders, in the picture. A body that has a plane has none. */
    get bounds(): Box3 {
        this.#parts ??= this.grounds.length > 0 ? [] : colliderParts(this.definition, this.meshes);
        this.#bounds ??= boundsOf(this.#parts, this.pose);
        return this.#bounds;
    }

    showCollision(view: View, showsSensors: boolean): void {
        const { definition, meshes, layers } = this;
        const { id } = this.played;
        const draw = (into: readonly Layer[], part: Part, color: Color) =>
            into.map((layer) => layer.addPart(id, part, color));
        const complex = view === "complex" ? complexPart(definition, meshes) : undefined;
        const solids = view === "mesh" || complex ? [] : solidParts(definition, meshes);
        const sensors = showsSensors ? colliderParts(definition, meshes).filter(({ isSensor }) => isSensor) : [];
        const before = this.#collision;
        this.#collision = [
            ...(complex ? draw(layers.collision, complex, COMPLEX) : []),
            ...solids.flatMap((part) => draw(layers.collision, part, colliderColor(id, definition, part.index))),
            ...sensors.flatMap((part) => draw(layers.sensors, part, SENSOR)),
        ];
        removeAll(before);
        const triangles = (complex ? [complex] : solids).reduce((sum, part) => sum + (part.triangles ?? 0), 0);
        this.tally = { parts: solids.length + this.grounds.length, triangles };
    }

    /** `origin` is the point in the world that is drawn at 0, 0, 0. */
    place(origin: Vector3): void {
        position.fromArray(this.played.position).sub(origin);
        const pose = this.pose.compose(position, rotation.fromArray(this.played.rotation), UNIT_SCALE);
        this.#bounds = undefined;
        for (const instance of this.looks) {
            instance.place(pose);
        }
        for (const instance of this.#collision) {
            instance.place(pose);
        }
        for (const ground of this.grounds) {
            ground.place(pose);
        }
    }

    tint(isAsleep: boolean): void {
        if (isAsleep !== this.#isTinted) {
            this.#isTinted = isAsleep;
            const color = isAsleep ? this.#color.clone().lerp(ASLEEP, 0.93) : this.#color;
            for (const instance of this.looks) {
                instance.paint(color);
            }
        }
    }

    /** Points that stand for it when aiming a camera. */
    extremes(): Vector3[] {
        return this.looks.flatMap((instance) => instance.extremes(this.pose));
    }

    /** A point of it that swings little as it turns, wherever its pivot is. */
    middle(): Vector3 {
        this.#middle ??= boundsOf(lookParts(this.definition, this.meshes), new Matrix4()).getCenter(new Vector3());
        return this.#middle.clone().applyMatrix4(this.pose);
    }

    discard(): void {
        this.hasMoved = false;
        removeAll([...this.looks, ...this.#collision, ...(this.wheels?.instances ?? [])]);
        for (const ground of this.grounds) {
            ground.discard();
        }
    }
}

function isAllSensor({ colliders, sensor }: Body): boolean {
    return colliders.length > 0 && colliders.every((collider) => collider.sensor ?? sensor);
}

function removeAll(instances: readonly Instance[]): void {
    for (const instance of instances) {
        instance.remove();
    }
}
