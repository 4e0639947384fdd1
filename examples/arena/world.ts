// The world as the rules see it: its bodies, its clock, and a batch of commands that goes after each snapshot.

import type { MirroredBody as Body, Client, Command, Mirror } from "tumble-client";
import { PROPS } from "./level.js";
import { TICK_HZ, WORLD } from "./terms.js";

export class World {
    /** Removed, though the mirror may not know yet. One command about such a body would fail its whole batch. */
    readonly #gone = new WeakSet<Body>();
    readonly #commands: Command[] = [];
    #timers: { at: number; act: () => void }[] = [];

    constructor(
        readonly client: Client,
        readonly mirror: Mirror,
    ) {}

    get tick(): number {
        return Number(this.mirror.tick);
    }

    /** In seconds. */
    get now(): number {
        return this.tick / TICK_HZ;
    }

    get bodies(): Body[] {
        return [...this.mirror.bodies.values()].filter((body) => !this.#gone.has(body));
    }

    find(id: number): Body | undefined {
        const body = this.mirror.bodies.get(id);
        return body && !this.#gone.has(body) ? body : undefined;
    }

    do(command: Command): void {
        this.#commands.push(command);
    }

    after(seconds: number, act: () => void): void {
        this.#timers.push({ at: this.now + seconds, act });
    }

    remove(body: Body): void {
        this.#gone.add(body);
        this.do({ case: "removeBody", value: { bodyId: body.id } });
    }

    /** Takes a prop away, and later puts a new one where it started. Other bodies are left alone. */
    restock(body: Body, seconds: number): void {
        const value = PROPS.find(({ name }) => name === body.definition.name);
        if (!value || this.#gone.has(body)) return;
        this.remove(body);
        this.after(seconds, () => this.do({ case: "createBody", value }));
    }

    /** Does what is due, and sends the batch. */
    flush(): void {
        const due = this.#timers.filter(({ at }) => at <= this.now);
        this.#timers = this.#timers.filter(({ at }) => at > this.now);
        for (const { act } of due) act();
        if (this.#commands.length > 0) this.client.applyCommands(WORLD, this.#commands.splice(0)).catch(console.error);
    }
}
