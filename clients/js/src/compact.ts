// Keeps the tracks of a compact stream, and turns them into metres and quaternions.

import { EntryReader, roomFor } from "./compact_entries.js";
import type { MutableMotion, Rotation, Vector } from "./pose.js";
import { Track, TrackStore } from "./tracks.js";
import type { Grid, Snapshot } from "./tumble/v1/state_pb.js";

export class CompactDecoder {
    readonly #store: TrackStore;
    readonly #track = new Track();

    /** `depth` is how many tracks to keep for a body. Only snapshots that can be lost or late need more than one. */
    constructor(
        readonly grid: Grid,
        depth = 1,
    ) {
        this.#store = new TrackStore(grid.velocityStep > 0, depth);
    }

    /** Visits the snapshot's tracks by id, each of which lasts until the next. If it throws, nothing has changed. */
    decode(
        { frame, tick, compact }: Pick<Snapshot, "frame" | "tick" | "compact">,
        visit: (track: Track) => void,
    ): void {
        if (compact.length === 0) {
            return;
        }
        const store = this.#store;
        const records: number[] = [];
        try {
            new EntryReader(this.grid, Number(frame), Number(tick), compact).readAll(store, records);
        } catch (error) {
            for (const record of records) {
                store.release(record);
            }
            throw error;
        }
        for (const record of records) {
            store.keep(record);
            store.readMotion(record, this.#track);
            visit(this.#track);
        }
    }

    forget(id: number): void {
        this.#store.forget(id);
    }

    /** Writes a track in metres and radians. */
    measure(track: Track, motion: MutableMotion): void {
        const { positionStep, rotationScale, velocityStep } = this.grid;
        scale(motion.position, track.position, positionStep);
        scale(motion.rotation, track.rotation, 1 / rotationScale);
        motion.rotation[3] = track.rotation[3] / rotationScale;
        motion.rotation[track.largest] =
            Math.sqrt(roomFor(track.largest, track.rotation, rotationScale)) / rotationScale;
        if (velocityStep > 0) {
            scale(motion.linearVelocity, track.linearVelocity, velocityStep);
            scale(motion.angularVelocity, track.angularVelocity, velocityStep);
        }
    }
}

/** The first three. */
function scale(to: number[], from: Vector | Rotation, factor: number): void {
    to[0] = from[0] * factor;
    to[1] = from[1] * factor;
    to[2] = from[2] * factor;
}
