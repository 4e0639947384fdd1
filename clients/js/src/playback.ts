// Replays a mirror a little behind the server, so that there is always a snapshot ahead to move smoothly towards.

import { Actor, OVERDUE_MS, type PlayedBody } from "./actor.js";
import type { Clock, Slot } from "./clock.js";
import { IdTable } from "./id_table.js";
import type { MirroredBody, MirrorUpdate } from "./mirror.js";
import { Tally, type Turnover } from "./tally.js";
import type { Body } from "./tumble/v1/scene_pb.js";

/** What has changed since the last `advance`. */
export interface PlaybackUpdate extends Turnover<PlayedBody> {
    readonly moved: readonly PlayedBody[];
}

export interface Playback {
    /** The tick that is shown, with a fraction. Only a reset can take it back. */
    readonly tick: number;
    /** Those that exist at that tick, by id. `advance` overwrites their `position` and `rotation` in place. */
    readonly bodies: ReadonlyMap<number, PlayedBody>;
    /** Moves on to a time on the scale of `performance.now()`. An earlier time than the last changes nothing. */
    advance(now?: number): PlaybackUpdate;
}

/** What happens when the picture reaches a snapshot. */
interface Cue {
    readonly slot: Slot;
    readonly removed: Actor[];
    readonly created: Actor[];
    readonly updated: [Actor, Body][];
}

export class WorldPlayback implements Playback {
    tick = 0;
    readonly bodies = new Map<number, Actor>();

    /** By id, for each body of the mirror, which is ahead. */
    readonly #actors = new IdTable<Actor>();
    #moving: Actor[] = [];
    #cues: Cue[] = [];
    #tally = new Tally<Actor>(true);
    #clock!: Clock;
    /** The last snapshot that was not partial. */
    #complete!: Slot;
    #time = -Infinity;

    constructor(bodies: Iterable<MirroredBody>, clock: Clock) {
        this.restart(bodies, clock);
    }

    /** Shows these bodies at once. */
    restart(bodies: Iterable<MirroredBody>, clock: Clock): void {
        this.tick = clock.last.tick;
        this.bodies.clear();
        this.#actors.clear();
        this.#moving = [];
        this.#cues = [];
        this.#tally = new Tally(true);
        this.#clock = clock;
        this.#complete = clock.last;
        for (const body of bodies) {
            this.#enter(this.#cast(body, clock.last));
        }
    }

    /** Takes the snapshot that the clock has just scheduled. */
    push({ removed, created, updated, moved }: MirrorUpdate, isPartial: boolean): void {
        const slot = this.#clock.last;
        this.#cues.push({
            slot,
            removed: removed.map((body) => this.#dismiss(body)),
            created: created.map((body) => this.#cast(body, slot)),
            updated: updated.map((body) => [this.#actorOf(body), body.definition]),
        });
        for (const body of moved) {
            const actor = this.#actorOf(body);
            actor.follow(body, slot, this.#complete, this.#clock.tickMs);
            this.#list(actor);
        }
        this.#complete = isPartial ? this.#complete : slot;
        this.#playCues(slot.arrival - OVERDUE_MS);
    }

    advance(now = performance.now()): PlaybackUpdate {
        const time = Math.max(this.#time, now);
        this.#time = time;
        this.#playCues(time);
        const next = this.#cues[0]?.slot;
        if (next && next.start < time) {
            this.tick = next.fromTick + ((next.tick - next.fromTick) * (time - next.start)) / (next.end - next.start);
        }
        const moved = this.#moving.filter((actor) => actor.place(time));
        this.#unlistArrived();
        const turnover = this.#tally.total();
        this.#tally = new Tally(false);
        return { ...turnover, moved };
    }

    #playCues(time: number): void {
        while ((this.#cues[0]?.slot.end ?? Infinity) <= time) {
            const { slot, removed, created, updated } = this.#cues.shift() as Cue;
            this.tick = slot.tick;
            for (const actor of removed) {
                actor.isOnStage = false;
                this.bodies.delete(actor.id);
                this.#tally.remove(actor);
            }
            for (const actor of created) {
                this.#enter(actor);
            }
            for (const [actor, definition] of updated) {
                actor.definition = definition;
                this.#tally.update(actor);
            }
            if (removed.length > 0) {
                this.#unlistArrived();
            }
        }
    }

    #cast(body: MirroredBody, slot: Slot): Actor {
        const actor = new Actor(body, slot);
        this.#actors.set(body.id, actor);
        return actor;
    }

    #dismiss(body: MirroredBody): Actor {
        const actor = this.#actorOf(body);
        this.#actors.delete(body.id);
        return actor;
    }

    #actorOf(body: MirroredBody): Actor {
        return this.#actors.get(body.id) as Actor;
    }

    #enter(actor: Actor): void {
        actor.isOnStage = true;
        this.bodies.set(actor.id, actor);
        this.#tally.create(actor);
        this.#list(actor);
    }

    #list(actor: Actor): void {
        if (actor.isOnStage && !actor.isListed && !actor.hasArrived) {
            actor.isListed = true;
            this.#moving.push(actor);
        }
    }

    #unlistArrived(): void {
        this.#moving = this.#moving.filter((actor) => {
            actor.isListed = actor.isOnStage && !actor.hasArrived;
            return actor.isListed;
        });
    }
}
