// Keeps the tracks of a compact stream, and turns them into metres and quaternions.

import { EntryReader, roomFor, Track, type TrackStore } from "./compact_entries.js";
import type { MutableMotion } from "./pose.js";
import type { Grid, Snapshot } from "./tumble/v1/state_pb.js";

export class CompactDecoder implements TrackStore {
    /** By id, the highest frame first. */
    readonly #tracks = new Map<number, Track[]>();
    /** Tracks are used again, since making one for every pose would cost more than decoding it. */
    readonly #spares: Track[] = [];

    /** `depth` is how many tracks to keep for a body. Only snapshots that can be lost or late need more than one. */
    constructor(
        readonly grid: Grid,
        private readonly depth = 1,
    ) {}

    /** Returns the snapshot's tracks, by id, which last until the next call. If it throws, nothing has changed. */
    decode({ frame, tick, compact }: Pick<Snapshot, "frame" | "tick" | "compact">): Track[] {
        if (compact.length === 0) {
            return [];
        }
        const tracks = new EntryReader(this.grid, Number(frame), Number(tick), compact).readAll(this);
        for (const track of tracks) {
            this.#keep(track);
        }
        return tracks;
    }

    baseline(id: number, horizon: number): Track | undefined {
        for (const track of this.#tracks.get(id) ?? []) {
            if (track.frame <= horizon) {
                return track;
            }
        }
        return undefined;
    }

    blank(): Track {
        return this.#spares.pop() ?? new Track();
    }

    forget(id: number): void {
        this.#tracks.delete(id);
    }

    /** Writes a track in metres and radians. */
    measure(track: Track, motion: MutableMotion): void {
        const { positionStep, rotationScale, velocityStep } = this.grid;
        scale(motion.position, track.position, positionStep);
        scale(motion.rotation, track.rotation, 1 / rotationScale);
        motion.rotation[track.largest] =
            Math.sqrt(roomFor(track.largest, track.rotation, rotationScale)) / rotationScale;
        if (velocityStep > 0) {
            scale(motion.linearVelocity, track.linearVelocity, velocityStep);
            scale(motion.angularVelocity, track.angularVelocity, velocityStep);
        }
    }

    #keep(track: Track): void {
        const held = this.#tracks.get(track.id);
        if (!held) {
            this.#tracks.set(track.id, [track]);
            return;
        }
        // It takes its place, and each older track moves down one.
        let moving: Track | undefined = track;
        for (let i = 0; moving && i < this.depth && held[i]?.frame !== moving.frame; i++) {
            const other = held[i];
            if (!other || other.frame < moving.frame) {
                held[i] = moving;
                moving = other;
            }
        }
        if (moving) {
            this.#spares.push(moving);
        }
    }
}

function scale(to: number[], from: readonly number[], factor: number): void {
    for (let i = 0; i < from.length; i++) {
        to[i] = (from[i] as number) * factor;
    }
}
