// The poses that one body has yet to reach, and when. They are packed in a ring, since ten thousand bodies would
// otherwise make more garbage than a frame has time for.

import { type MutablePose, type Pose, put3, put4 } from "./pose.js";

// A leg is a journey from the pose before it to its own. These are the places of its numbers.
const START = 0;
const END = 1;
const POSITION = 2;
const ROTATION = 5;
const LEG = 9;

/** Nearer than this, a straight line between two rotations is within 0.001 degree of the arc. */
const STRAIGHT_COSINE = 0.999;

export class Path {
    #ring = new Float64Array(2 * LEG);
    /** The place of the last leg that is over. */
    #reached = 0;
    /** How many follow it. */
    #ahead = -1;
    /** The place of the last leg of all. */
    #last = LEG;
    /** Whether `#reached` has changed since a pose was last written. */
    #hasPassed = false;

    constructor(origin: Pose) {
        this.add(origin, -Infinity, -Infinity);
    }

    get isOver(): boolean {
        return this.#ahead === 0;
    }

    get end(): number {
        return this.#at(this.#last + END);
    }

    /** Unless there is room, it first passes the legs that are over by `overdue`. */
    add({ position, rotation }: Pose, start: number, end: number, overdue = -Infinity): void {
        if ((this.#ahead + 1) * LEG === this.#ring.length && !this.#pass(overdue)) {
            this.#grow();
        }
        const leg = this.#after(this.#last);
        const ring = this.#ring;
        ring[leg + START] = start;
        ring[leg + END] = end;
        put3(ring, leg + POSITION, position);
        put4(ring, leg + ROTATION, rotation);
        this.#last = leg;
        this.#ahead++;
    }

    /** Writes the pose at a time no earlier than the last, and returns true, unless it is the same as then. */
    place(time: number, pose: MutablePose): boolean {
        this.#pass(time);
        const next = this.#after(this.#reached);
        const start = this.#at(next + START);
        if (this.#ahead > 0 && start < time) {
            this.#blend(next, (time - start) / (this.#at(next + END) - start), pose);
        } else if (this.#hasPassed) {
            this.#blend(this.#reached, 0, pose);
        } else {
            return false;
        }
        this.#hasPassed = false;
        return true;
    }

    #at(place: number): number {
        return this.#ring[place] as number;
    }

    #after(leg: number): number {
        return leg + LEG === this.#ring.length ? 0 : leg + LEG;
    }

    /** Returns whether any leg was over. */
    #pass(time: number): boolean {
        const before = this.#ahead;
        while (this.#ahead > 0 && this.#at(this.#after(this.#reached) + END) <= time) {
            this.#reached = this.#after(this.#reached);
            this.#ahead--;
            this.#hasPassed = true;
        }
        return this.#ahead < before;
    }

    #grow(): void {
        const full = this.#ring;
        this.#ring = new Float64Array(2 * full.length);
        this.#ring.set(full.subarray(this.#reached));
        this.#ring.set(full.subarray(0, this.#reached), full.length - this.#reached);
        this.#reached = 0;
        this.#last = full.length - LEG;
    }

    /** Goes `share` of the way to a leg's pose at an even speed, and turns the shorter way round. */
    #blend(to: number, share: number, { position, rotation }: MutablePose): void {
        const from = this.#reached;
        for (let i = 0; i < 3; i++) {
            const origin = this.#at(from + POSITION + i);
            position[i] = origin + share * (this.#at(to + POSITION + i) - origin);
        }
        let cosine = 0;
        for (let i = ROTATION; i < LEG; i++) {
            cosine += this.#at(from + i) * this.#at(to + i);
        }
        let fromWeight = 1 - share;
        let toWeight = share;
        if (Math.abs(cosine) < STRAIGHT_COSINE) {
            const angle = Math.acos(Math.abs(cosine));
            fromWeight = Math.sin(fromWeight * angle);
            toWeight = Math.sin(toWeight * angle);
        }
        toWeight = cosine < 0 ? -toWeight : toWeight;
        const length = Math.sqrt(fromWeight * fromWeight + toWeight * toWeight + 2 * fromWeight * toWeight * cosine);
        for (let i = 0; i < 4; i++) {
            rotation[i] =
                (fromWeight * this.#at(from + ROTATION + i) + toWeight * this.#at(to + ROTATION + i)) / length;
        }
    }
}
