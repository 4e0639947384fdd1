// Reads the entries of one compact snapshot, by docs/compact-snapshots.md.

import { TumbleError } from "./error.js";
import { copy, createVector } from "./pose.js";
import { createModel, Gauge, type Model, Odds, RangeDecoder } from "./range_decoder.js";
import { Track, type TrackStore } from "./tracks.js";
import type { Grid } from "./tumble/v1/state_pb.js";

type Three = [number, number, number];
type Four = [number, number, number, number];

const LAST_ID = 2 ** 32 - 1;
const FARTHEST = 2 ** 44;
const FASTEST = 2 ** 30;
const LONGEST_SHIFT = 2 ** 24;
const EXPIRY_TICKS = 64;
const EXPIRED_GAUGES: Three = [24, 24, 24];
const AT_REST = new Track();

/** The square of the component that is not sent. */
export function roomFor(largest: number, rotation: Readonly<Four>, scale: number): number {
    const unsent = rotation[largest] as number;
    return scale * scale - dot(rotation, rotation) + unsent * unsent;
}

export class EntryReader {
    readonly #bits: RangeDecoder;
    readonly #gaps = createModel();
    readonly #positions = createModel();
    readonly #rotations = createModel();
    readonly #others = createModel();
    readonly #hasBaseline = new Odds();
    readonly #movesHorizon = new Odds();
    readonly #changesFlags = new Odds();
    readonly #changesLargest = new Odds();
    readonly #extrapolates = [new Odds(), new Odds(), new Odds(), new Odds()];
    readonly #wholeGauges = { position: new Gauge(), rotation: new Gauge(), velocity: new Gauge(), past: new Gauge() };
    readonly #lastPosition = createVector();
    readonly #gauge = new Gauge();

    constructor(
        private readonly grid: Grid,
        private readonly frame: number,
        private readonly tick: number,
        bytes: Uint8Array,
    ) {
        this.#bits = new RangeDecoder(bytes);
    }

    /** Writes a record for each entry. Throws a TumbleError if the run is damaged or lacks a baseline. */
    readAll(store: TrackStore, records: number[]): void {
        const bits = this.#bits;
        const [gapGauge, ageGauge] = [new Gauge(), new Gauge()];
        const [track, base] = [new Track(), new Track()];
        let id = 0;
        let horizon = this.frame - 1;
        for (let gap = bits.number(this.#gaps, gapGauge); gap !== 0; gap = bits.number(this.#gaps, gapGauge)) {
            id += gap;
            check(id <= LAST_ID, "an id is out of range");
            check(bits.remaining >= 0, "it is cut short");
            track.id = id;
            track.frame = this.frame;
            if (!bits.bit(this.#hasBaseline)) {
                this.#whole(track);
                records.push(store.write(track));
                continue;
            }
            if (bits.bit(this.#movesHorizon)) {
                horizon = this.frame - 1 - bits.number(this.#others, ageGauge);
            }
            if (!store.findBaseline(id, horizon, base)) {
                throw new TumbleError("protocol", `a compact snapshot has no baseline for body ${id}`);
            }
            this.#change(track, base);
            records.push(store.write(track));
        }
        check(bits.remaining === 0, "it does not end with its entries");
    }

    #change(track: Track, base: Track): void {
        const bits = this.#bits;
        const changesFlags = bits.bit(this.#changesFlags);
        track.sleeping = changesFlags ? bits.bits(1) === 1 : base.sleeping;
        track.teleports = changesFlags ? bits.bits(4) : base.teleports;
        const age = this.tick - base.tick;
        const expired = age < 0 || age >= EXPIRY_TICKS;
        const ticks = expired || track.teleports !== base.teleports ? 0 : age;
        const before = expired ? EXPIRED_GAUGES : base.gauges;
        if (ticks > 0 && base.span > 0 && this.#goesOn(base, ticks)) {
            extrapolate(track, base, ticks, this.grid.rotationScale);
        } else {
            copy(track.position, base.position);
            copy(track.rotation, base.rotation);
        }

        const gauge = this.#gauge;
        gauge.eighths = before[0];
        this.#correct(track.position, this.#positions, gauge, FARTHEST);
        track.gauges[0] = gauge.eighths;
        gauge.eighths = Math.max(before[1] + gauge.eighths - before[0], 0);
        this.#correctRotation(track, this.#rotations, gauge);
        track.gauges[1] = gauge.eighths;
        gauge.eighths = before[2];
        this.#velocity(track, gauge, base);
        track.gauges[2] = gauge.eighths;

        track.shift[0] = track.position[0] - base.position[0];
        track.shift[1] = track.position[1] - base.position[1];
        track.shift[2] = track.position[2] - base.position[2];
        for (let i = 0; i < 4; i++) {
            track.earlier[i] = base.rotation[i] as number;
        }
        track.span = isWithin(track.shift, LONGEST_SHIFT) ? ticks : 0;
        track.tick = this.tick;
    }

    #goesOn({ shift, span }: Track, ticks: number): boolean {
        const slow = Math.abs(shift[0]) + Math.abs(shift[1]) + Math.abs(shift[2]) <= 2;
        return this.#bits.bit(this.#extrapolates[(ticks > 2 * span ? 1 : 0) + (slow ? 2 : 0)] as Odds);
    }

    #whole(track: Track): void {
        const bits = this.#bits;
        track.sleeping = bits.bits(1) === 1;
        track.teleports = bits.bits(4);
        copy(track.position, this.#lastPosition);
        this.#correct(track.position, this.#others, this.#wholeGauges.position, FARTHEST);
        copy(this.#lastPosition, track.position);
        copy(track.rotation, AT_REST.rotation);
        this.#correctRotation(track, this.#others, this.#wholeGauges.rotation);
        this.#velocity(track, this.#wholeGauges.velocity, AT_REST);

        const hasPast = bits.bits(1) === 1;
        track.tick = this.tick - (hasPast ? bits.bits(6) : EXPIRY_TICKS);
        for (let i = 0; i < 3; i++) {
            track.gauges[i] = hasPast ? bits.bits(10) : 0;
        }
        track.span = hasPast ? bits.bits(6) : 0;
        if (track.span > 0) {
            track.shift.fill(0);
            copy(track.earlier, track.rotation);
            this.#correct(track.shift, this.#others, this.#wholeGauges.past, LONGEST_SHIFT);
            this.#correct(track.earlier, this.#others, this.#wholeGauges.past, this.grid.rotationScale);
        }
    }

    /** Turns guesses into the true values. */
    #correct(values: Three | Four, model: Model, gauge: Gauge, limit: number): void {
        for (let i = 0; i < values.length; i++) {
            const value = (values[i] as number) + this.#bits.difference(model, gauge);
            check(Math.abs(value) <= limit, "a value is out of range");
            values[i] = value;
        }
    }

    #correctRotation(track: Track, model: Model, gauge: Gauge): void {
        const { rotation } = track;
        const largest = this.#bits.bit(this.#changesLargest) ? this.#bits.bits(2) : indexOfLargest(rotation);
        const flips = (rotation[largest] as number) < 0;
        for (let i = 0; i < 4; i++) {
            const guess = rotation[i] as number;
            rotation[i] = i === largest ? 0 : (flips ? 0 - guess : guess) + this.#bits.difference(model, gauge);
        }
        const room = roomFor(largest, rotation, this.grid.rotationScale);
        check(room > 0, "a rotation is out of range");
        rotation[largest] = Math.floor(Math.sqrt(room));
        track.largest = largest;
    }

    #velocity(track: Track, gauge: Gauge, guess: Track): void {
        if (this.grid.velocityStep > 0) {
            copy(track.linearVelocity, guess.linearVelocity);
            copy(track.angularVelocity, guess.angularVelocity);
            this.#correct(track.linearVelocity, this.#others, gauge, FASTEST);
            this.#correct(track.angularVelocity, this.#others, gauge, FASTEST);
        }
    }
}

function extrapolate(
    guess: Track,
    { position, shift, rotation, earlier, span }: Track,
    ticks: number,
    scale: number,
): void {
    for (let i = 0; i < 3; i++) {
        guess.position[i] = (position[i] as number) + prorate(shift[i] as number, ticks, span);
    }
    // Reflecting the earlier rotation in the last gives the one that is as far ahead.
    const cosine = dot(rotation, earlier);
    for (let i = 0; i < 4; i++) {
        const last = rotation[i] as number;
        const before = earlier[i] as number;
        const ahead = nearest(2 * Math.abs(cosine) * last, scale * scale) + (cosine < 0 ? before : -before);
        guess.rotation[i] = last + prorate(ahead - last, ticks, span);
    }
}

// Snapshots mostly come evenly, and then this needs no division.
function prorate(change: number, ticks: number, span: number): number {
    return ticks === span ? change : nearest(change * ticks, span);
}

function nearest(dividend: number, divisor: number): number {
    return Math.floor((2 * dividend + divisor) / (2 * divisor));
}

function dot(a: Readonly<Four>, b: Readonly<Four>): number {
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2] + a[3] * b[3];
}

function indexOfLargest(values: Readonly<Four>): number {
    let largest = 0;
    for (let i = 1; i < 4; i++) {
        largest = Math.abs(values[i] as number) > Math.abs(values[largest] as number) ? i : largest;
    }
    return largest;
}

function isWithin(values: Readonly<Three>, limit: number): boolean {
    return Math.abs(values[0]) <= limit && Math.abs(values[1]) <= limit && Math.abs(values[2]) <= limit;
}

function check(holds: boolean, fault: string): void {
    if (!holds) {
        throw new TumbleError("protocol", `a compact snapshot is damaged: ${fault}`);
    }
}
