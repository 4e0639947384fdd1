// Reads the entries of one compact snapshot, by docs/compact-snapshots.md.

import { TumbleError } from "./error.js";
import { createModel, Gauge, type Model, Odds, RangeDecoder } from "./range_decoder.js";
import type { Grid } from "./tumble/v1/state_pb.js";

type Three = [number, number, number];
type Four = [number, number, number, number];
type Six = [...Three, ...Three];

/** A body's pose on the grid, and what predicts its next. Tracks share arrays, so none may change. */
export interface Track {
    readonly id: number;
    readonly frame: number;
    readonly tick: number;
    readonly sleeping: boolean;
    readonly teleports: number;
    readonly position: Readonly<Three>;
    readonly largest: number;
    readonly rotation: Readonly<Four>;
    readonly velocity: Readonly<Six>;
    readonly span: number;
    readonly shift: Readonly<Three>;
    readonly earlier: Readonly<Four>;
    readonly gauges: Readonly<Three>;
}

/** A body's newest track whose frame is at most `horizon`. */
export type FindBaseline = (id: number, horizon: number) => Track | undefined;

const LAST_ID = 2 ** 32 - 1;
const FARTHEST = 2 ** 44;
const FASTEST = 2 ** 30;
const LONGEST_SHIFT = 2 ** 24;
const EXPIRY_TICKS = 64;
const EXPIRED_GAUGES: Three = [24, 24, 24];
const ZEROS: Three = [0, 0, 0];
const UPRIGHT: Four = [0, 0, 0, 1];
const STILL: Six = [0, 0, 0, 0, 0, 0];

/** The square of the component that is not sent. */
export function roomFor(largest: number, rotation: Readonly<Four>, scale: number): number {
    return scale * scale - dot(rotation, rotation) + (rotation[largest] as number) ** 2;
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
    #lastPosition = ZEROS;
    /** Of the rotation that was read last. */
    #largest = 0;

    constructor(
        private readonly grid: Grid,
        private readonly frame: number,
        private readonly tick: number,
        bytes: Uint8Array,
    ) {
        this.#bits = new RangeDecoder(bytes);
    }

    /** Throws a TumbleError if the run is damaged or lacks a baseline. */
    readAll(findBaseline: FindBaseline): Track[] {
        const bits = this.#bits;
        const [gapGauge, ageGauge] = [new Gauge(), new Gauge()];
        const tracks: Track[] = [];
        let id = 0;
        let horizon = this.frame - 1;
        for (let gap = bits.number(this.#gaps, gapGauge); gap !== 0; gap = bits.number(this.#gaps, gapGauge)) {
            id += gap;
            check(id <= LAST_ID, "an id is out of range");
            check(bits.remaining >= 0, "it is cut short");
            if (!bits.bit(this.#hasBaseline)) {
                tracks.push(this.#whole(id));
                continue;
            }
            if (bits.bit(this.#movesHorizon)) {
                horizon = this.frame - 1 - bits.number(this.#others, ageGauge);
            }
            const base = findBaseline(id, horizon);
            if (!base) {
                throw new TumbleError("protocol", `a compact snapshot has no baseline for body ${id}`);
            }
            tracks.push(this.#change(base));
        }
        check(bits.remaining === 0, "it does not end with its entries");
        return tracks;
    }

    #change(base: Track): Track {
        const bits = this.#bits;
        const changesFlags = bits.bit(this.#changesFlags);
        const sleeping = changesFlags ? bits.bits(1) === 1 : base.sleeping;
        const teleports = changesFlags ? bits.bits(4) : base.teleports;
        const age = this.tick - base.tick;
        const expired = age < 0 || age >= EXPIRY_TICKS;
        const ticks = expired || teleports !== base.teleports ? 0 : age;
        const before = expired ? EXPIRED_GAUGES : base.gauges;
        const goesOn = ticks > 0 && base.span > 0 && this.#goesOn(base, ticks);

        const positionGauge = new Gauge(before[0]);
        const expectedPosition = goesOn ? positionAfter(base, ticks) : base.position;
        const position = this.#position(this.#positions, positionGauge, expectedPosition);
        const rotationGauge = new Gauge(Math.max(before[1] + positionGauge.eighths - before[0], 0));
        const expectedRotation = goesOn ? rotationAfter(base, ticks, this.grid.rotationScale) : base.rotation;
        const rotation = this.#rotation(this.#rotations, rotationGauge, expectedRotation);
        const velocityGauge = new Gauge(before[2]);
        const velocity = this.#velocity(velocityGauge, base.velocity);

        const from = base.position;
        const shift: Three = [position[0] - from[0], position[1] - from[1], position[2] - from[2]];
        return {
            id: base.id,
            frame: this.frame,
            tick: this.tick,
            sleeping,
            teleports,
            position,
            largest: this.#largest,
            rotation,
            velocity,
            span: isWithin(shift, LONGEST_SHIFT) ? ticks : 0,
            shift,
            earlier: base.rotation,
            gauges: [positionGauge.eighths, rotationGauge.eighths, velocityGauge.eighths],
        };
    }

    #goesOn({ shift, span }: Track, ticks: number): boolean {
        const slow = Math.abs(shift[0]) + Math.abs(shift[1]) + Math.abs(shift[2]) <= 2;
        return this.#bits.bit(this.#extrapolates[(ticks > 2 * span ? 1 : 0) + (slow ? 2 : 0)] as Odds);
    }

    #whole(id: number): Track {
        const bits = this.#bits;
        const sleeping = bits.bits(1) === 1;
        const teleports = bits.bits(4);
        const position = this.#position(this.#others, this.#wholeGauges.position, this.#lastPosition);
        const rotation = this.#rotation(this.#others, this.#wholeGauges.rotation, UPRIGHT);
        const velocity = this.#velocity(this.#wholeGauges.velocity, STILL);
        this.#lastPosition = position;

        const hasPast = bits.bits(1) === 1;
        const tick = this.tick - (hasPast ? bits.bits(6) : EXPIRY_TICKS);
        const gauges: Three = hasPast ? [bits.bits(10), bits.bits(10), bits.bits(10)] : ZEROS;
        const span = hasPast ? bits.bits(6) : 0;
        const near = (guess: number) => bits.near(this.#others, this.#wholeGauges.past, guess);
        const shift = span > 0 ? (ZEROS.map(near) as Three) : ZEROS;
        const earlier = span > 0 ? (rotation.map(near) as Four) : rotation;
        check(isWithin(shift, LONGEST_SHIFT) && isWithin(earlier, this.grid.rotationScale), "a past is out of range");
        return {
            id,
            frame: this.frame,
            tick,
            sleeping,
            teleports,
            position,
            largest: this.#largest,
            rotation,
            velocity,
            span,
            shift,
            earlier,
            gauges,
        };
    }

    #position(model: Model, gauge: Gauge, guess: Readonly<Three>): Three {
        const bits = this.#bits;
        const position: Three = [
            bits.near(model, gauge, guess[0]),
            bits.near(model, gauge, guess[1]),
            bits.near(model, gauge, guess[2]),
        ];
        check(isWithin(position, FARTHEST), "a position is out of range");
        return position;
    }

    #rotation(model: Model, gauge: Gauge, guess: Readonly<Four>): Four {
        const largest = this.#bits.bit(this.#changesLargest) ? this.#bits.bits(2) : indexOfLargest(guess);
        const flips = (guess[largest] as number) < 0;
        const rotation: Four = [0, 0, 0, 0];
        for (let i = 0; i < 4; i++) {
            if (i !== largest) {
                const expected = guess[i] as number;
                rotation[i] = this.#bits.near(model, gauge, flips ? 0 - expected : expected);
            }
        }
        const room = roomFor(largest, rotation, this.grid.rotationScale);
        check(room > 0, "a rotation is out of range");
        rotation[largest] = Math.floor(Math.sqrt(room));
        this.#largest = largest;
        return rotation;
    }

    #velocity(gauge: Gauge, guess: Readonly<Six>): Six {
        if (this.grid.velocityStep === 0) {
            return STILL;
        }
        const velocity = guess.map((expected) => this.#bits.near(this.#others, gauge, expected)) as Six;
        check(isWithin(velocity, FASTEST), "a velocity is out of range");
        return velocity;
    }
}

function positionAfter({ position, shift, span }: Track, ticks: number): Three {
    return [
        position[0] + nearest(shift[0] * ticks, span),
        position[1] + nearest(shift[1] * ticks, span),
        position[2] + nearest(shift[2] * ticks, span),
    ];
}

// Reflecting the earlier rotation in the last gives the one that is as far ahead.
function rotationAfter({ rotation, earlier, span }: Track, ticks: number, scale: number): Four {
    const cosine = dot(rotation, earlier);
    const after: Four = [0, 0, 0, 0];
    for (let i = 0; i < 4; i++) {
        const last = rotation[i] as number;
        const before = earlier[i] as number;
        const ahead = nearest(2 * Math.abs(cosine) * last, scale * scale) + (cosine < 0 ? before : -before);
        after[i] = last + nearest((ahead - last) * ticks, span);
    }
    return after;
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

function isWithin(values: readonly number[], limit: number): boolean {
    return values.every((value) => Math.abs(value) <= limit);
}

function check(holds: boolean, fault: string): void {
    if (!holds) {
        throw new TumbleError("protocol", `a compact snapshot is damaged: ${fault}`);
    }
}
