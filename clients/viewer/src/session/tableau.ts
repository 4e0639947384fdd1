// A cast that eases into the poses of a still.

import { Quaternion } from "three";
import type { Joint, PlaybackUpdate } from "tumble-client";
import { type Cast, type Meshes, NO_CHANGE, posed, RECAST } from "../cast.js";
import { NUMBERS_PER_BODY, type Still } from "./reel.js";

/** The time constant of the easing, and when it gives way to the very poses. */
const EASE_MS = 45;
const SETTLE_MS = 8 * EASE_MS;

const [turn, goal] = [new Quaternion(), new Quaternion()];

export class Tableau implements Cast {
    bodies = new Map<number, ReturnType<typeof posed>>();
    joints: ReadonlyMap<number, Joint> = new Map();

    readonly #sleepers = new Set<number>();
    #still: Still | undefined;
    #isRecast = false;
    #easedMs = 0;

    constructor(readonly meshes: Meshes) {}

    isAsleep(id: number): boolean {
        return this.#sleepers.has(id);
    }

    get isSettled(): boolean {
        return this.#easedMs >= SETTLE_MS;
    }

    /** Bodies that are new to it appear in their places at once. */
    take(still: Still): void {
        if (still === this.#still) {
            return;
        }
        const before = this.bodies;
        this.bodies = new Map();
        this.#sleepers.clear();
        still.definitions.forEach((definition, i) => {
            const held = before.get(definition.id);
            const body = held ?? posed(definition);
            body.definition = definition;
            this.bodies.set(body.id, body);
            if (!held) {
                ease(body, still.numbers, NUMBERS_PER_BODY * i, 1);
            }
            if (still.numbers[NUMBERS_PER_BODY * i + 7]) {
                this.#sleepers.add(body.id);
            }
        });
        this.#still = still;
        this.#isRecast = true;
        this.#easedMs = 0;
    }

    advance(elapsedMs: number): PlaybackUpdate {
        if (!this.#still || this.isSettled) {
            return NO_CHANGE;
        }
        this.#easedMs += elapsedMs;
        const share = this.isSettled ? 1 : 1 - Math.exp(-elapsedMs / EASE_MS);
        const moved = [...this.bodies.values()];
        for (const [i, body] of moved.entries()) {
            ease(body, this.#still.numbers, NUMBERS_PER_BODY * i, share);
        }
        const update = this.#isRecast ? RECAST : { ...NO_CHANGE, moved };
        this.#isRecast = false;
        return update;
    }
}

function ease(
    { position, rotation }: ReturnType<typeof posed>,
    numbers: Float32Array,
    at: number,
    share: number,
): void {
    for (let i = 0; i < 3; i++) {
        position[i] = (1 - share) * (position[i] as number) + share * (numbers[at + i] as number);
    }
    turn.fromArray(rotation)
        .slerp(goal.fromArray(numbers, at + 3), share)
        .toArray(rotation);
}
