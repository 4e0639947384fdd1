// One body of a playback: where it is shown, and when it is to reach each pose that comes.

import type { Slot } from "./clock.js";
import type { MirroredBody } from "./mirror.js";
import { Path } from "./path.js";
import { createRotation, createVector, type MutablePose, type Pose } from "./pose.js";
import type { Body } from "./tumble/v1/scene_pb.js";

export interface PlayedBody extends Pose {
    readonly id: number;
    readonly definition: Body;
}

/** What is overdue by this much is played unasked. That bounds the queues in a hidden tab, which draws nothing. */
export const OVERDUE_MS = 1000;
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

    readonly #path: Path;
    /** The last snapshot that had its pose. */
    #told: Slot;
    #wasSleeping: boolean;

    constructor({ id, definition, position, rotation, sleeping }: MirroredBody, slot: Slot) {
        this.id = id;
        this.definition = definition;
        this.position = createVector(position);
        this.rotation = createRotation(rotation);
        this.#path = new Path(this);
        this.#told = slot;
        this.#wasSleeping = sleeping;
    }

    get hasArrived(): boolean {
        return this.#path.isOver;
    }

    /** Heads for the pose that came in `slot`. `complete` is the last snapshot before it that was not partial. */
    follow(body: MirroredBody, slot: Slot, complete: Slot, tickMs: number): void {
        const known = this.#told.tick > complete.tick ? this.#told : complete;
        let start = slot.start;
        let duration = slot.end - slot.start;
        if (known.tick < slot.fromTick && !this.#wasSleeping) {
            // It has missed snapshots. It covers the ground at its true speed, and so trails the others if need be.
            start = Math.max(known.end, slot.arrival);
            duration = Math.max(duration, Math.min((slot.tick - known.tick) * tickMs, LONGEST_WAIT_MS));
        }
        // One that trails makes up the time at no more than twice its speed.
        start = Math.max(start, this.#path.end);
        const end = Math.max(slot.end, slot.arrival + duration, start + duration / 2);
        this.#path.add(body, body.teleported ? end : start, end, slot.arrival - OVERDUE_MS);
        this.#told = slot;
        this.#wasSleeping = body.sleeping;
    }

    /** Returns whether it has moved. */
    place(time: number): boolean {
        return this.#path.place(time, this);
    }
}
