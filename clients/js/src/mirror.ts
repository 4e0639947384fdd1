// A local copy of one world, kept current by its stream.

import { Clock } from "./clock.js";
import { CompactDecoder } from "./compact.js";
import { TumbleError } from "./error.js";
import { IdTable } from "./id_table.js";
import { type Playback, WorldPlayback } from "./playback.js";
import { copy, createRotation, createVector, type MutableMotion, type Pose, type Vector } from "./pose.js";
import { Tally, type Turnover } from "./tally.js";
import type { Event } from "./tumble/v1/event_pb.js";
import type { Body, Joint, Mesh } from "./tumble/v1/scene_pb.js";
import type { StreamStart, Subscribe } from "./tumble/v1/session_pb.js";
import type { Change, Snapshot } from "./tumble/v1/state_pb.js";

/** Snapshots overwrite its vectors in place, so copy any that is to be kept. */
export interface MirroredBody extends Pose {
    readonly id: number;
    /** Its name, mesh, colliders and so on. The pose in it is the one that it had when it was created or last updated. */
    readonly definition: Body;
    /** Zero unless the subscription has `velocities`. */
    readonly linearVelocity: Vector;
    readonly angularVelocity: Vector;
    readonly sleeping: boolean;
    /** It did not travel here from its pose before. */
    readonly teleported: boolean;
}

/** What one snapshot did. A body that came and went within it is in no list. */
export interface MirrorUpdate extends Turnover<MirroredBody> {
    /** Those of `created` that are not new to the world, but have come into the interest. */
    readonly entered: readonly MirroredBody[];
    /** Those of `removed` that are still in the world, but have left the interest. */
    readonly left: readonly MirroredBody[];
    /** Those that moved, fell asleep or woke. */
    readonly moved: readonly MirroredBody[];
    /** Those of the kinds that were asked for, in order. They may name bodies and joints that are now gone. */
    readonly events: readonly Event[];
    /** How many more the server had for this subscriber, and could not send. */
    readonly eventsDropped: bigint;
    /** Some were dropped, or may have happened while the stream was interrupted. */
    readonly eventsMissed: boolean;
}

export interface Mirror {
    readonly world: string;
    /** Changes whenever the world's history does. */
    readonly epoch: bigint;
    /** That of the last snapshot. */
    readonly tick: bigint;
    readonly tickHz: number;
    readonly paused: boolean;
    /** How fast its ticks follow the clock while it runs. */
    readonly speed: number;
    /** By id. A body is the same object until it is removed or the mirror is reset. */
    readonly bodies: ReadonlyMap<number, MirroredBody>;
    readonly joints: ReadonlyMap<number, Joint>;
    readonly meshes: ReadonlyMap<string, Mesh>;
    /** The world's tick at a time on the scale of `performance.now()`, less the least time that a snapshot travels. */
    tickAt(now?: number): number;
    /** The mirror's one playback, which the first call starts. */
    play(): Playback;
}

interface HeldBody extends MutableMotion {
    readonly id: number;
    definition: Body;
    sleeping: boolean;
    teleported: boolean;
    /** The compact stream's count. It starts from 0, so any jump before the first pose counts as one to that pose. */
    teleports: number;
}

export class WorldMirror implements Mirror {
    epoch = 0n;
    tick = 0n;
    tickHz = 0;
    paused = false;
    speed = 1;
    readonly bodies = new Map<number, HeldBody>();
    readonly joints = new Map<number, Joint>();
    readonly meshes = new Map<string, Mesh>();

    /** The same bodies, for poses to find theirs quickly. */
    readonly #index = new IdTable<HeldBody>();
    readonly #terms: Subscribe;
    #start: StreamStart | undefined;
    #wasInterrupted = false;
    #decoder: CompactDecoder | undefined;
    /** The first snapshot sets it, and no one has the mirror before that. */
    #clock!: Clock;
    #playback: WorldPlayback | undefined;
    /** Those that entered or left in the snapshot that is being applied. */
    readonly #crossers = new Set<MirroredBody>();

    constructor(
        readonly world: string,
        terms: Subscribe,
    ) {
        this.#terms = terms;
    }

    tickAt(now = performance.now()): number {
        return this.#clock.tickAt(now);
    }

    play(): Playback {
        this.#playback ??= new WorldPlayback(this.bodies.values(), this.#clock);
        return this.#playback;
    }

    /** Takes effect with the snapshot that follows it, so that nobody sees a scene without its poses. */
    restart(start: StreamStart): void {
        this.#start = start;
    }

    noteInterruption(): void {
        this.#wasInterrupted = true;
    }

    /** Throws a TumbleError if the snapshot makes no sense, after which the stream must start again. */
    apply(snapshot: Snapshot, arrival: number): MirrorUpdate {
        const start = this.#start;
        if (!start && !this.#clock) {
            throw new TumbleError("protocol", "a snapshot came before the start of its stream");
        }
        const tally = new Tally<MirroredBody>(start !== undefined);
        if (start) {
            this.#reset(start, tally);
        }
        for (const change of snapshot.changes) {
            this.#change(change, tally);
        }
        const moved = this.#decoder ? this.#takeCompact(snapshot, this.#decoder) : this.#takePlain(snapshot);
        this.tick = snapshot.tick;
        this.paused = snapshot.paused;
        this.speed = snapshot.speed || 1;

        const update = this.#report(snapshot, tally.total(), moved);
        if (start) {
            this.#clock = new Clock(this.tickHz, this.#terms.rate, Number(this.tick), arrival);
            this.#clock.setPace(this.speed, this.paused);
            this.#playback?.restart(this.bodies.values(), this.#clock);
        } else {
            this.#clock.setPace(this.speed, this.paused);
            this.#clock.schedule(Number(this.tick), arrival);
            this.#playback?.push(update, snapshot.partial);
        }
        return update;
    }

    #report(snapshot: Snapshot, turnover: Turnover<MirroredBody>, moved: MirroredBody[]): MirrorUpdate {
        const { events, eventsDropped = 0n } = snapshot;
        const eventsMissed = eventsDropped > 0n || (this.#wasInterrupted && this.#terms.events.length > 0);
        const entered = turnover.created.filter((body) => this.#crossers.has(body));
        const left = turnover.removed.filter((body) => this.#crossers.has(body));
        this.#wasInterrupted = false;
        this.#crossers.clear();
        return { ...turnover, entered, left, moved, events, eventsDropped, eventsMissed };
    }

    #takePlain(snapshot: Snapshot): MirroredBody[] {
        const moved: MirroredBody[] = [];
        for (const pose of snapshot.bodies) {
            const body = this.#index.get(pose.id);
            if (body) {
                copy(body.position, pose.position);
                copy(body.rotation, pose.rotation);
                copy(body.linearVelocity, pose.linearVelocity);
                copy(body.angularVelocity, pose.angularVelocity);
                body.sleeping = pose.sleeping;
                body.teleported = pose.teleported;
                moved.push(body);
            }
        }
        return moved;
    }

    #takeCompact(snapshot: Snapshot, decoder: CompactDecoder): MirroredBody[] {
        const moved: MirroredBody[] = [];
        decoder.decode(snapshot, (track) => {
            const body = this.#index.get(track.id);
            if (body) {
                decoder.measure(track, body);
                body.sleeping = track.sleeping;
                body.teleported = track.teleports !== body.teleports;
                body.teleports = track.teleports;
                moved.push(body);
            }
        });
        return moved;
    }

    #change({ kind }: Change, tally: Tally<MirroredBody>): void {
        if (kind.case === "bodyCreated" || kind.case === "bodyEntered") {
            this.#remove(kind.value.id, true, tally);
            this.#add(kind.value, kind.case === "bodyEntered", tally);
        } else if (kind.case === "bodyRemoved" || kind.case === "bodyLeft") {
            this.#remove(kind.value, kind.case === "bodyLeft", tally);
            this.#decoder?.forget(kind.value);
        } else if (kind.case === "bodyUpdated") {
            const body = this.bodies.get(kind.value.id);
            if (body) {
                body.definition = kind.value;
                tally.update(body);
            }
        } else if (kind.case === "jointCreated" || kind.case === "jointUpdated") {
            this.joints.set(kind.value.id, kind.value);
        } else if (kind.case === "jointRemoved") {
            this.joints.delete(kind.value);
        } else if (kind.case === "meshAdded") {
            this.meshes.set(kind.value.name, kind.value);
        }
    }

    #reset({ world, scene, grid }: StreamStart, tally: Tally<MirroredBody>): void {
        this.#start = undefined;
        this.#decoder = grid && new CompactDecoder(grid);
        this.epoch = world?.epoch ?? 0n;
        this.tickHz = world?.tickHz ?? 0;
        this.meshes.clear();
        this.bodies.clear();
        this.#index.clear();
        this.joints.clear();
        for (const mesh of scene?.meshes ?? []) {
            this.meshes.set(mesh.name, mesh);
        }
        for (const body of scene?.bodies ?? []) {
            this.#add(body, false, tally);
        }
        for (const joint of scene?.joints ?? []) {
            this.joints.set(joint.id, joint);
        }
    }

    #add(definition: Body, hasEntered: boolean, tally: Tally<MirroredBody>): void {
        const body: HeldBody = {
            id: definition.id,
            definition,
            position: createVector(definition.position),
            rotation: createRotation(definition.rotation),
            linearVelocity: createVector(this.#terms.velocities ? definition.linearVelocity : []),
            angularVelocity: createVector(this.#terms.velocities ? definition.angularVelocity : []),
            sleeping: false,
            teleported: false,
            teleports: 0,
        };
        this.bodies.set(body.id, body);
        this.#index.set(body.id, body);
        tally.create(body);
        if (hasEntered) {
            this.#crossers.add(body);
        }
    }

    #remove(id: number, hasLeft: boolean, tally: Tally<MirroredBody>): void {
        const body = this.bodies.get(id);
        if (body) {
            this.bodies.delete(id);
            this.#index.delete(id);
            tally.remove(body);
            if (hasLeft) {
                this.#crossers.add(body);
            }
        }
    }
}
