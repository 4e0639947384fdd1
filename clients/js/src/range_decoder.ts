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

export class RangeDecoder {
    readonly #bytes: Uint8Array;
    #at = 0;
    // Both hold 32 unsigned bits in a signed integer, which spares the engine from working in doubles.
    #range = ~0;
    #value = 0;

    constructor(bytes: Uint8Array) {
        this.#bytes = bytes;
        while (this.#at < 4) {
            this.#takeByte();
        }
    }

    /** How many bytes a valid run has yet to read: 0 at its end, and never less. */
    get remaining(): number {
        return this.#bytes.length + BYTES_PAST_THE_END - this.#at;
    }

    bit(odds: Odds): boolean {
        const chance = 2048 + odds.bias;
        const bit = this.#split(Math.imul(this.#range >>> 12, chance));
        const rate = odds.seen < 3 ? 2 : odds.seen < 9 ? 3 : odds.seen < 21 ? 4 : 5;
        odds.bias += bit ? (4096 - chance) >> rate : 0 - (chance >> rate);
        odds.seen++;
        return bit;
    }

    bits(count: number): number {
        return this.#append(0, count);
    }

    number(model: Model, gauge: Gauge): number {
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
        return width === 0 ? 0 : this.#append(1, width - 1);
    }

    /** What `near` adds to its guess. */
    difference(model: Model, gauge: Gauge): number {
        const size = this.number(model, gauge);
        return size !== 0 && this.#split(this.#range >>> 1) ? -size : size;
    }

    // It multiplies, since JavaScript's shifts stop at 32 bits.
    #append(leading: number, count: number): number {
        let result = leading;
        for (let i = 0; i < count; i++) {
            result = 2 * result + (this.#split(this.#range >>> 1) ? 1 : 0);
        }
        return result;
    }

    #split(bound: number): boolean {
        const bit = this.#value >>> 0 < bound >>> 0;
        if (bit) {
            this.#range = bound;
        } else {
            this.#value = (this.#value - bound) | 0;
            this.#range = (this.#range - bound) | 0;
        }
        while (this.#range >>> 24 === 0) {
            this.#range <<= 8;
            this.#takeByte();
        }
        return bit;
    }

    #takeByte(): void {
        this.#value = (this.#value << 8) | (this.#bytes[this.#at++] ?? 0);
    }
}
