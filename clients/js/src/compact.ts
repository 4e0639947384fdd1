// Keeps the tracks of a compact stream, and turns them into metres and quaternions.

import { EntryReader, roomFor, type Track } from "./compact_entries.js";
import type { Rotation, Vector } from "./pose.js";
import type { Grid, Snapshot } from "./tumble/v1/state_pb.js";

export class CompactDecoder {
    /** By id, the highest frame first. */
    readonly #tracks = new Map<number, Track[]>();

    /** `depth` is how many tracks to keep for a body. Only snapshots that can be lost or late need more than one. */
    constructor(
        readonly grid: Grid,
        private readonly depth = 1,
    ) {}

    /** Returns the snapshot's tracks, by id. If it throws, nothing has changed. */
    decode({ frame, tick, compact }: Pick<Snapshot, "frame" | "tick" | "compact">): Track[] {
        if (compact.length === 0) {
            return [];
        }
        const reader = new EntryReader(this.grid, Number(frame), Number(tick), compact);
        const tracks = reader.readAll((id, horizon) => this.#tracks.get(id)?.find((held) => held.frame <= horizon));
        for (const track of tracks) {
            this.#keep(track);
        }
        return tracks;
    }

    forget(id: number): void {
        this.#tracks.delete(id);
    }

    position({ position }: Track): Vector {
        const step = this.grid.positionStep;
        return [position[0] * step, position[1] * step, position[2] * step];
    }

    rotation({ largest, rotation }: Track): Rotation {
        const scale = this.grid.rotationScale;
        const unit: [...Rotation] = [
            rotation[0] / scale,
            rotation[1] / scale,
            rotation[2] / scale,
            rotation[3] / scale,
        ];
        unit[largest] = Math.sqrt(roomFor(largest, rotation, scale)) / scale;
        return unit;
    }

    linearVelocity({ velocity }: Track): Vector {
        const step = this.grid.velocityStep;
        return [velocity[0] * step, velocity[1] * step, velocity[2] * step];
    }

    angularVelocity({ velocity }: Track): Vector {
        const step = this.grid.velocityStep;
        return [velocity[3] * step, velocity[4] * step, velocity[5] * step];
    }

    #keep(track: Track): void {
        const held = this.#tracks.get(track.id);
        if (!held) {
            this.#tracks.set(track.id, [track]);
            return;
        }
        // It takes its place, and each older track moves down one.
        let moving: Track | undefined = track;
        for (let i = 0; moving && i < this.depth; i++) {
            const other = held[i];
            if (!other || other.frame <= moving.frame) {
                held[i] = moving;
                moving = other?.frame === moving.frame ? undefined : other;
            }
        }
    }
}
