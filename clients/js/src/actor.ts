// One body of a playback: the poses that it has yet to reach, and when.

import type { Slot } from "./clock.js";
import type { MirroredBody } from "./mirror.js";
import { blend, type MutablePose, type Pose } from "./pose.js";
import type { Body } from "./tumble/v1/scene_pb.js";

export interface PlayedBody extends Pose {
    readonly id: number;
    readonly definition: Body;
}

/** A journey from the pose before to this one. */
interface Leg extends Pose {
    readonly start: number;
    readonly end: number;
}

/** However long a pose waited on the server, it is reached this soon. The body may have rested for most of the wait. */
const LONGEST_WAIT_MS = 1000;

export class Actor implements PlayedBody, MutablePose {
    readonly id: number;
    readonly position: MutablePose["position"];
    readonly rotation: MutablePose["rotation"];
    definition: Body;
    /** Whether its playback lists it among those that move. */
    isListed = false;
    isOnStage = false;

    readonly #legs: Leg[] = [];
    #reached: Pose;
    /** The last snapshot that had its pose. */
    #told: Slot;
    #wasSleeping: boolean;

    constructor({ id, definition, position, rotation, sleeping }: MirroredBody, slot: Slot) {
        this.id = id;
        this.definition = definition;
        this.position = [...position];
        this.rotation = [...rotation];
        this.#reached = { position, rotation };
        this.#told = slot;
        this.#wasSleeping = sleeping;
    }

    get hasArrived(): boolean {
        return this.#legs.length === 0;
    }

    /** Heads for the pose that came in `slot`. `complete` is the last snapshot before it that was not partial. */
    follow(
        { position, rotation, sleeping, teleported }: MirroredBody,
        slot: Slot,
        complete: Slot,
        tickMs: number,
    ): void {
        const known = this.#told.tick > complete.tick ? this.#told : complete;
        let start = slot.start;
        let duration = slot.end - slot.start;
        if (known.tick < slot.fromTick && !this.#wasSleeping) {
            // It has missed snapshots. It covers the ground at its true speed, and so trails the others if need be.
            start = Math.max(known.end, slot.arrival);
            duration = Math.max(duration, Math.min((slot.tick - known.tick) * tickMs, LONGEST_WAIT_MS));
        }
        // One that trails makes up the time at no more than twice its speed.
        start = Math.max(start, this.#legs.at(-1)?.end ?? start);
        const end = Math.max(slot.end, slot.arrival + duration, start + duration / 2);
        this.#legs.push({ position, rotation, start: teleported ? end : start, end });
        this.#told = slot;
        this.#wasSleeping = sleeping;
    }

    /** Leaves behind the legs that are over by then, but for the last, which `place` has still to show. */
    skipTo(time: number): void {
        while ((this.#legs[1]?.end ?? Infinity) <= time) {
            this.#reached = this.#legs.shift() as Leg;
        }
    }

    /** Returns whether it has moved. */
    place(time: number): boolean {
        const from = this.#reached;
        while ((this.#legs[0]?.end ?? Infinity) <= time) {
            this.#reached = this.#legs.shift() as Leg;
        }
        const leg = this.#legs[0];
        if (leg && leg.start < time) {
            blend(this.#reached, leg, (time - leg.start) / (leg.end - leg.start), this);
            return true;
        }
        if (this.#reached !== from) {
            blend(this.#reached, this.#reached, 0, this);
        }
        return this.#reached !== from;
    }
}
