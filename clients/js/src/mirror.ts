// A local copy of one world, kept current by its stream.

import type { Event } from "./tumble/v1/event_pb.js";
import type { Body, Joint, Mesh } from "./tumble/v1/scene_pb.js";
import type { StreamStart } from "./tumble/v1/session_pb.js";
import type { Change, Snapshot } from "./tumble/v1/state_pb.js";

export type Vector = readonly [x: number, y: number, z: number];
export type Rotation = readonly [x: number, y: number, z: number, w: number];

export interface MirroredBody {
    readonly id: number;
    /** Its name, mesh, colliders and so on. The pose in it is the one that it had when it was created or last updated. */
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
    /** Those with a new `definition`, apart from the created ones. */
    readonly updated: readonly MirroredBody[];
    /** Those that moved, fell asleep or woke. */
    readonly moved: readonly MirroredBody[];
    /** Those of the kinds that were asked for, in order. They may name bodies and joints that are now gone. */
    readonly events: readonly Event[];
    /** How many more there were than the server would hold. */
    readonly eventsDropped: bigint;
}

export interface Mirror {
    readonly world: string;
    /** Changes whenever the world's history does. */
    readonly epoch: bigint;
    readonly tick: bigint;
    readonly tickHz: number;
    /** By id, in order of creation. A body is the same object until it is removed or the mirror is reset. */
    readonly bodies: ReadonlyMap<number, MirroredBody>;
    /** By id, in order of creation. */
    readonly joints: ReadonlyMap<number, Joint>;
    readonly meshes: ReadonlyMap<string, Mesh>;
}

interface Tally {
    created: Set<MirroredBody>;
    updated: Set<MirroredBody>;
    removed: MirroredBody[];
}

type HeldBody = { -readonly [Key in keyof MirroredBody]: MirroredBody[Key] };

export class WorldMirror implements Mirror {
    epoch = 0n;
    tick = 0n;
    tickHz = 0;
    readonly bodies = new Map<number, HeldBody>();
    readonly joints = new Map<number, Joint>();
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
        const updated = new Set<MirroredBody>();
        for (const change of snapshot.changes) {
            this.#change(change, { created, updated, removed });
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
        const { events, eventsDropped = 0n } = snapshot;
        return {
            reset: start !== undefined,
            created: [...created],
            updated: [...updated],
            removed,
            moved,
            events,
            eventsDropped,
        };
    }

    #change({ kind }: Change, { created, updated, removed }: Tally): void {
        if (kind.case === "bodyCreated") {
            created.add(this.#add(kind.value));
        } else if (kind.case === "bodyUpdated") {
            const body = this.bodies.get(kind.value.id);
            if (body) {
                Object.assign(body, placed(kind.value));
                (created.has(body) ? created : updated).add(body);
            }
        } else if (kind.case === "bodyRemoved") {
            const body = this.bodies.get(kind.value);
            this.bodies.delete(kind.value);
            if (body && !created.delete(body)) {
                updated.delete(body);
                removed.push(body);
            }
        } else if (kind.case === "jointCreated" || kind.case === "jointUpdated") {
            this.joints.set(kind.value.id, kind.value);
        } else if (kind.case === "jointRemoved") {
            this.joints.delete(kind.value);
        } else if (kind.case === "meshAdded") {
            this.meshes.set(kind.value.name, kind.value);
        }
    }

    #reset({ world, scene }: StreamStart): void {
        this.epoch = world?.epoch ?? 0n;
        this.tickHz = world?.tickHz ?? 0;
        this.meshes.clear();
        this.bodies.clear();
        this.joints.clear();
        for (const mesh of scene?.meshes ?? []) {
            this.meshes.set(mesh.name, mesh);
        }
        for (const body of scene?.bodies ?? []) {
            this.#add(body);
        }
        for (const joint of scene?.joints ?? []) {
            this.joints.set(joint.id, joint);
        }
    }

    #add(definition: Body): MirroredBody {
        const body = { id: definition.id, ...placed(definition), sleeping: false };
        this.bodies.set(body.id, body);
        return body;
    }
}

function placed(definition: Body): Pick<MirroredBody, "definition" | "position" | "rotation"> {
    return { definition, position: toVector(definition.position), rotation: toRotation(definition.rotation) };
}

// In the schema, an empty list means the default.
function toVector([x = 0, y = 0, z = 0]: number[]): Vector {
    return [x, y, z];
}

function toRotation([x = 0, y = 0, z = 0, w = 1]: number[]): Rotation {
    return [x, y, z, w];
}
