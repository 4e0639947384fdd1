// The bits and numbers of docs/compact-snapshots.md.

/** The learnt chance of one kind of bit. */
export class Odds {
    bias = 0;
    seen = 0;
}

/** The expected width of a number, in eighths of a bit. */
export class Gauge {
    constructor(public eighths = 0) {}
}

class Level {
    readonly reaches = new Odds();
    readonly rises = [new Odds(), new Odds(), new Odds()];
    readonly falls = [new Odds(), new Odds()];
}

export type Model = readonly Level[];

export function createModel(): Model {
    return Array.from({ length: 8 }, () => new Level());
}

const WIDEST = 48;
const BYTES_PAST_THE_END = 3;

// The places of the decoder's state.
const RANGE = 0;
const VALUE = 1;
const AT = 2;

export class RangeDecoder {
    readonly #bytes: Uint8Array;
    // The first two hold 32 unsigned bits. As fields they would not fit a browser's small integers, and be boxed.
    readonly #state = Int32Array.of(0, 0, 0) as Int32Array & [number, number, number];

    constructor(bytes: Uint8Array) {
        this.#bytes = bytes;
        for (let i = 0; i < 4; i++) {
            this.#state[VALUE] = (this.#state[VALUE] << 8) | this.#takeByte();
        }
        this.#state[RANGE] = ~0;
    }

    /** How many bytes a valid run has yet to read: 0 at its end, and never less. */
    get remaining(): number {
        return this.#bytes.length + BYTES_PAST_THE_END - this.#state[AT];
    }

    bit(odds: Odds): boolean {
        const state = this.#state;
        const chance = 2048 + odds.bias;
        const bound = Math.imul(state[RANGE] >>> 12, chance);
        const rate = odds.seen >= 21 ? 5 : odds.seen >= 9 ? 4 : odds.seen >= 3 ? 3 : 2;
        const bit = state[VALUE] >>> 0 < bound >>> 0;
        if (bit) {
            state[RANGE] = bound;
            odds.bias += (4096 - chance) >> rate;
        } else {
            state[VALUE] -= bound;
            state[RANGE] -= bound;
            odds.bias -= chance >> rate;
        }
        odds.seen++;
        while (state[RANGE] >>> 24 === 0) {
            state[RANGE] <<= 8;
            state[VALUE] = (state[VALUE] << 8) | this.#takeByte();
        }
        return bit;
    }

    bits(count: number): number {
        return this.#append(0, count);
    }

    number(model: Model, gauge: Gauge): number {
        const width = this.#width(model, gauge);
        return width === 0 ? 0 : this.#append(1, width - 1);
    }

    /** What `near` adds to its guess. */
    difference(model: Model, gauge: Gauge): number {
        const width = this.#width(model, gauge);
        if (width === 0) {
            return 0;
        }
        // The sign comes last. `&` reads the low bits of even the widest number rightly.
        const signed = this.#append(1, width);
        const sign = signed & 1;
        return (signed - sign) * (0.5 - sign);
    }

    #width(model: Model, gauge: Gauge): number {
        const halves = (gauge.eighths + 2) >> 2;
        const level = model[halves < 8 ? halves : 6 + (halves & 1)] as Level;
        let width = Math.min((halves >> 1) + 1, WIDEST);
        if (this.bit(level.reaches)) {
            for (let step = 0; width < WIDEST && this.bit(level.rises[Math.min(step, 2)] as Odds); step++) {
                width++;
            }
        } else {
            width--;
            for (let step = 0; width > 0 && this.bit(level.falls[Math.min(step, 1)] as Odds); step++) {
                width--;
            }
        }
        gauge.eighths = (3 * gauge.eighths + 8 * width + 1) >> 2;
        return width;
    }

    // Even bits cannot be foreseen, so it takes no branch on them. It multiplies, since shifts stop at 32 bits.
    #append(leading: number, count: number): number {
        const state = this.#state;
        let range = state[RANGE];
        let value = state[VALUE];
        let result = leading;
        for (let i = 0; i < count; i++) {
            const half = range >>> 1;
            const isBelow = (value - half) >> 31;
            value = (value - (half & ~isBelow)) | 0;
            range = (half + (range & 1 & ~isBelow)) | 0;
            result = 2 * result - isBelow;
            if (range >>> 24 === 0) {
                range <<= 8;
                value = (value << 8) | this.#takeByte();
            }
        }
        state[RANGE] = range;
        state[VALUE] = value;
        return result;
    }

    #takeByte(): number {
        const at = this.#state[AT]++;
        return at < this.#bytes.length ? (this.#bytes[at] as number) : 0;
    }
}
