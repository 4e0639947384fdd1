// What a compact stream remembers of each body. Tracks are packed in one array and copied out to be worked on: as
// objects, ten thousand of them spend most of a snapshot's time waiting for memory.

import { IdTable } from "./id_table.js";
import { createRotation, createVector, get3, get4, put3, put4 } from "./pose.js";

/** A body's pose on the grid, and what predicts its next. */
export class Track {
    id = 0;
    frame = NaN;
    tick = NaN;
    sleeping = false;
    teleports = 0;
    largest = 0;
    span = 0;
    readonly position = createVector();
    readonly rotation = createRotation();
    readonly linearVelocity = createVector();
    readonly angularVelocity = createVector();
    readonly shift = createVector();
    readonly earlier = createRotation();
    readonly gauges: [number, number, number] = [0, 0, 0];
}

// Where a record's numbers are. Small ones share a number, as fields of bits.
const OLDER = 0;
const ID = 1;
const FRAME = 2;
const TICK = 3;
const FLAGS = 4;
const GAUGES = 5;
const POSITION = 6;
const SHIFT = 9;
const ROTATION = 12;
const EARLIER = 16;
const VELOCITIES = 20;
const NONE = -1;

/** A record is known by the place of its first number. */
export class TrackStore {
    #cells = new Float64Array(0);
    readonly #size: number;
    #used = 0;
    readonly #spares: number[] = [];
    /** By id, the record with the highest frame, which links to ever older ones. */
    readonly #newest = new IdTable<number>();

    /** `depth` is how many tracks to keep for a body. */
    constructor(
        private readonly hasVelocities: boolean,
        private readonly depth: number,
    ) {
        this.#size = VELOCITIES + (hasVelocities ? 6 : 0);
    }

    /** Reads the body's newest track whose frame is at most `horizon`, if it has one. */
    findBaseline(id: number, horizon: number, track: Track): boolean {
        let record = this.#newest.get(id) ?? NONE;
        while (record !== NONE && this.#at(record + FRAME) > horizon) {
            record = this.#at(record + OLDER) | 0;
        }
        if (record !== NONE) {
            this.read(record, track);
        }
        return record !== NONE;
    }

    /** Returns a new record, which the caller must `keep` or `release`. */
    write(track: Track): number {
        const record = this.#spares.pop() ?? this.#extend();
        const cells = this.#cells;
        cells[record + ID] = track.id;
        cells[record + FRAME] = track.frame;
        cells[record + TICK] = track.tick;
        cells[record + FLAGS] =
            (track.sleeping ? 1 : 0) |
            (track.teleports << 1) |
            (track.largest << 5) |
            (track.span << 7) |
            (track.gauges[2] << 16);
        cells[record + GAUGES] = track.gauges[0] | (track.gauges[1] << 16);
        put3(cells, record + POSITION, track.position);
        put3(cells, record + SHIFT, track.shift);
        put4(cells, record + ROTATION, track.rotation);
        put4(cells, record + EARLIER, track.earlier);
        if (this.hasVelocities) {
            put3(cells, record + VELOCITIES, track.linearVelocity);
            put3(cells, record + VELOCITIES + 3, track.angularVelocity);
        }
        return record;
    }

    /** Leaves out most of what only predicts the next. */
    readMotion(record: number, track: Track): void {
        const cells = this.#cells;
        const flags = this.#at(record + FLAGS) | 0;
        track.id = this.#at(record + ID) >>> 0;
        track.sleeping = (flags & 1) === 1;
        track.teleports = (flags >> 1) & 15;
        track.largest = (flags >> 5) & 3;
        track.span = (flags >> 7) & 511;
        track.gauges[2] = flags >> 16;
        get3(cells, record + POSITION, track.position);
        get4(cells, record + ROTATION, track.rotation);
        if (this.hasVelocities) {
            get3(cells, record + VELOCITIES, track.linearVelocity);
            get3(cells, record + VELOCITIES + 3, track.angularVelocity);
        }
    }

    read(record: number, track: Track): void {
        const gauges = this.#at(record + GAUGES) | 0;
        this.readMotion(record, track);
        track.tick = this.#at(record + TICK);
        track.gauges[0] = gauges & 0xffff;
        track.gauges[1] = gauges >> 16;
        get3(this.#cells, record + SHIFT, track.shift);
        get4(this.#cells, record + EARLIER, track.earlier);
    }

    /** Puts a record in its place among its body's, unless they have its frame, and drops what is then too old. */
    keep(record: number): void {
        const id = this.#at(record + ID) >>> 0;
        const frame = this.#at(record + FRAME);
        let newer = NONE;
        let older = this.#newest.get(id) ?? NONE;
        let rank = 0;
        for (; older !== NONE && this.#at(older + FRAME) > frame; rank++) {
            newer = older;
            older = this.#at(older + OLDER) | 0;
        }
        if (rank === this.depth || (older !== NONE && this.#at(older + FRAME) === frame)) {
            this.release(record);
            return;
        }
        this.#cells[record + OLDER] = older;
        if (newer === NONE) {
            this.#newest.set(id, record);
        } else {
            this.#cells[newer + OLDER] = record;
        }
        let last = record;
        while (++rank < this.depth && this.#at(last + OLDER) !== NONE) {
            last = this.#at(last + OLDER) | 0;
        }
        this.#releaseFrom(this.#at(last + OLDER) | 0);
        this.#cells[last + OLDER] = NONE;
    }

    /** It can still be read until the next `write`. */
    release(record: number): void {
        this.#spares.push(record);
    }

    forget(id: number): void {
        this.#releaseFrom(this.#newest.get(id) ?? NONE);
        this.#newest.delete(id);
    }

    #releaseFrom(first: number): void {
        for (let record = first; record !== NONE; record = this.#at(record + OLDER) | 0) {
            this.release(record);
        }
    }

    #at(place: number): number {
        return this.#cells[place] as number;
    }

    #extend(): number {
        if (this.#used === this.#cells.length) {
            const full = this.#cells;
            this.#cells = new Float64Array(Math.max(2 * full.length, 64 * this.#size));
            this.#cells.set(full);
        }
        this.#used += this.#size;
        return this.#used - this.#size;
    }
}
