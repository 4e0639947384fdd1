// Sums up what happens to bodies between two reports.

/** Apply `removed` first: a body that left and came back is in it and in `created`, as two objects with one id. */
export interface Turnover<Body> {
    /** All that was held before is forgotten, and every body is in `created`. */
    readonly reset: boolean;
    readonly removed: readonly Body[];
    readonly created: readonly Body[];
    /** Those with a new `definition`, apart from the created ones. */
    readonly updated: readonly Body[];
}

/** A body that comes and goes is in no list. */
export class Tally<Body> {
    readonly #created = new Set<Body>();
    readonly #updated = new Set<Body>();
    readonly #removed: Body[] = [];

    constructor(private readonly reset: boolean) {}

    create(body: Body): void {
        this.#created.add(body);
    }

    update(body: Body): void {
        if (!this.#created.has(body)) {
            this.#updated.add(body);
        }
    }

    remove(body: Body): void {
        if (!this.#created.delete(body)) {
            this.#updated.delete(body);
            this.#removed.push(body);
        }
    }

    total(): Turnover<Body> {
        return { reset: this.reset, removed: this.#removed, created: [...this.#created], updated: [...this.#updated] };
    }
}
