// Replays snapshots a little behind the server, so that there is always one ahead to move smoothly towards.

import type { Mirror, MirroredBody, MirrorUpdate, Rotation, Vector } from "tumble-client";

export interface Pose {
    readonly id: number;
    readonly position: Vector;
    readonly rotation: Rotation;
}

/** What playback drives. */
export interface Cast {
    createBody(body: MirroredBody, pose: Pose): void;
    removeBody(id: number): void;
    /** Shows a body `share` of the way from its last settled pose to this one. A share of 1 settles it there. */
    moveBody(pose: Pose, share: number): void;
}

interface Frame {
    tick: number;
    created: [MirroredBody, Pose][];
    removed: readonly MirroredBody[];
    poses: Pose[];
}

/** Playback trails by one tick and this much, to ride out uneven arrival. */
const JITTER_SECONDS = 0.04;
/** Further behind than this, playback jumps. That also bounds the queue in a hidden tab, which draws nothing. */
const MAX_LAG_SECONDS = 0.5;
/** How quickly the clock is drawn to its place behind the server. */
const STEERING_PER_SECOND = 2;

export class Playback {
    readonly #queue: Frame[] = [];
    readonly #tickHz: number;
    readonly #delay: number;
    // All in ticks.
    #clock: number;
    #settled: number;
    #newest: number;

    constructor(
        private readonly cast: Cast,
        mirror: Mirror,
    ) {
        this.#tickHz = mirror.tickHz;
        this.#delay = 1 + JITTER_SECONDS * mirror.tickHz;
        this.#clock = this.#settled = this.#newest = Number(mirror.tick);
    }

    /** Returns whether anything changed at once. */
    push({ created, updated, removed, moved }: MirrorUpdate, tick: bigint): boolean {
        const poseOf = ({ id, position, rotation }: MirroredBody): Pose => ({ id, position, rotation });
        this.#newest = Number(tick);
        this.#queue.push({
            tick: this.#newest,
            // An updated body is drawn anew.
            created: [...updated, ...created].map((body) => [{ ...body }, poseOf(body)]),
            removed: [...updated, ...removed],
            poses: moved.map(poseOf),
        });
        const target = this.#newest - this.#delay;
        if (target - this.#clock > MAX_LAG_SECONDS * this.#tickHz) {
            this.#clock = target;
        }
        return this.#settle();
    }

    /** Returns whether anything changed. */
    advance(seconds: number): boolean {
        const step = seconds * this.#tickHz;
        const error = this.#newest - this.#delay - (this.#clock + step);
        const correction = error * (1 - Math.exp(-STEERING_PER_SECOND * seconds));
        this.#clock = Math.min(this.#clock + Math.max(step + correction, step / 2), this.#newest);

        const changed = this.#settle();
        const next = this.#queue[0];
        if (!next?.poses.length) {
            return changed;
        }
        const share = (this.#clock - this.#settled) / (next.tick - this.#settled);
        for (const pose of next.poses) {
            this.cast.moveBody(pose, share);
        }
        return true;
    }

    /** Plays every frame that the clock has reached. */
    #settle(): boolean {
        let changed = false;
        for (let frame = this.#queue[0]; frame && frame.tick <= this.#clock; frame = this.#queue[0]) {
            this.#queue.shift();
            this.#settled = frame.tick;
            for (const { id } of frame.removed) {
                this.cast.removeBody(id);
            }
            for (const [body, pose] of frame.created) {
                this.cast.createBody(body, pose);
            }
            for (const pose of frame.poses) {
                this.cast.moveBody(pose, 1);
            }
            changed ||= frame.removed.length + frame.created.length + frame.poses.length > 0;
        }
        return changed;
    }
}
