// Values by body id. Snapshots visit ids in order, and a Map would scatter neighbours all over memory.

const PAGE_BITS = 8;
const PAGE = 1 << PAGE_BITS;

interface Page<Value> {
    readonly values: (Value | undefined)[];
    count: number;
}

export class IdTable<Value> {
    readonly #pages = new Map<number, Page<Value>>();
    /** The last that was looked up. */
    #number = -1;
    #page: Page<Value> | undefined;

    get(id: number): Value | undefined {
        return this.#pageOf(id)?.values[id & (PAGE - 1)];
    }

    set(id: number, value: Value): void {
        let page = this.#pageOf(id);
        if (!page) {
            page = this.#page = { values: new Array(PAGE).fill(undefined), count: 0 };
            this.#pages.set(this.#number, page);
        }
        page.count += page.values[id & (PAGE - 1)] === undefined ? 1 : 0;
        page.values[id & (PAGE - 1)] = value;
    }

    /** Ids are never used again, so a page goes with its last value. */
    delete(id: number): void {
        const page = this.#pageOf(id);
        if (page?.values[id & (PAGE - 1)] !== undefined) {
            page.values[id & (PAGE - 1)] = undefined;
            if (--page.count === 0) {
                this.#pages.delete(this.#number);
                this.#page = undefined;
            }
        }
    }

    clear(): void {
        this.#pages.clear();
        this.#page = undefined;
    }

    #pageOf(id: number): Page<Value> | undefined {
        if (id >>> PAGE_BITS !== this.#number) {
            this.#number = id >>> PAGE_BITS;
            this.#page = this.#pages.get(this.#number);
        }
        return this.#page;
    }
}
