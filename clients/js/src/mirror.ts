// A local copy of one world, kept current by its stream.

import type { Body, Mesh } from "./tumble/v1/scene_pb.js";
import type { StreamStart } from "./tumble/v1/session_pb.js";
import type { Snapshot } from "./tumble/v1/state_pb.js";

export type Vector = readonly [x: number, y: number, z: number];
export type Rotation = readonly [x: number, y: number, z: number, w: number];

export interface MirroredBody {
    readonly id: number;
    /** Its name, mesh, colliders and so on. The pose in it is the one that it had when it was first seen. */
    readonly definition: Body;
    readonly position: Vector;
    readonly rotation: Rotation;
    readonly sleeping: boolean;
}

/** What one snapshot did. A body that came and went within it is in no list. */
export interface MirrorUpdate {
    /** All that was held before is forgotten, and every body is in `created`. */
    readonly reset: boolean;
    readonly created: readonly MirroredBody[];
    readonly removed: readonly MirroredBody[];
    /** Those that moved, fell asleep or woke. */
    readonly moved: readonly MirroredBody[];
}

export interface Mirror {
    readonly world: string;
    /** Changes whenever the world's history does. */
    readonly epoch: bigint;
    readonly tick: bigint;
    readonly tickHz: number;
    /** By id, in order of creation. A body is the same object until it is removed or the mirror is reset. */
    readonly bodies: ReadonlyMap<number, MirroredBody>;
    readonly meshes: ReadonlyMap<string, Mesh>;
}

type HeldBody = { -readonly [Key in keyof MirroredBody]: MirroredBody[Key] };

export class WorldMirror implements Mirror {
    epoch = 0n;
    tick = 0n;
    tickHz = 0;
    readonly bodies = new Map<number, HeldBody>();
    readonly meshes = new Map<string, Mesh>();
    #start: StreamStart | undefined;

    constructor(readonly world: string) {}

    /** Takes effect with the snapshot that follows it, so that nobody sees a scene without its poses. */
    restart(start: StreamStart): void {
        this.#start = start;
    }

    apply(snapshot: Snapshot): MirrorUpdate {
        const start = this.#start;
        this.#start = undefined;
        if (start) {
            this.#reset(start);
        }
        this.tick = snapshot.tick;

        const created = new Set<MirroredBody>(start ? this.bodies.values() : []);
        const removed: MirroredBody[] = [];
        for (const { kind } of snapshot.changes) {
            if (kind.case === "bodyCreated") {
                created.add(this.#add(kind.value));
            } else if (kind.case === "bodyRemoved") {
                const body = this.bodies.get(kind.value);
                this.bodies.delete(kind.value);
                if (body && !created.delete(body)) {
                    removed.push(body);
                }
            }
        }

        const moved: MirroredBody[] = [];
        for (const pose of snapshot.bodies) {
            const body = this.bodies.get(pose.id);
            if (body) {
                body.position = toVector(pose.position);
                body.rotation = toRotation(pose.rotation);
                body.sleeping = pose.sleeping;
                moved.push(body);
            }
        }
        return { reset: start !== undefined, created: [...created], removed, moved };
    }

    #reset({ world, scene }: StreamStart): void {
        this.epoch = world?.epoch ?? 0n;
        this.tickHz = world?.tickHz ?? 0;
        this.meshes.clear();
        this.bodies.clear();
        for (const mesh of scene?.meshes ?? []) {
            this.meshes.set(mesh.name, mesh);
        }
        for (const body of scene?.bodies ?? []) {
            this.#add(body);
        }
    }

    #add(definition: Body): MirroredBody {
        const body = {
            id: definition.id,
            definition,
            position: toVector(definition.position),
            rotation: toRotation(definition.rotation),
            sleeping: false,
        };
        this.bodies.set(body.id, body);
        return body;
    }
}

// In the schema, an empty list means the default.
function toVector([x = 0, y = 0, z = 0]: number[]): Vector {
    return [x, y, z];
}

function toRotation([x = 0, y = 0, z = 0, w = 1]: number[]): Rotation {
    return [x, y, z, w];
}
