// Poses that the viewer has seen, kept so that a scrub has something to show before the server answers.

import type { Body, Pose } from "tumble-client";

export interface Still {
    readonly tick: number;
    readonly definitions: readonly Body[];
    /** For each body: its position, its rotation, and 1 if it sleeps. */
    readonly numbers: Float32Array;
}

export const NUMBERS_PER_BODY = 8;
const MOST_STILLS = 2000;
const MOST_POSES = 1_500_000;

export function takeStill(tick: number, bodies: readonly (Pose & { definition: Body; sleeping: boolean })[]): Still {
    const numbers = new Float32Array(NUMBERS_PER_BODY * bodies.length);
    bodies.forEach(({ position, rotation, sleeping }, i) => {
        numbers.set(position, NUMBERS_PER_BODY * i);
        numbers.set(rotation, NUMBERS_PER_BODY * i + 3);
        numbers[NUMBERS_PER_BODY * i + 7] = sleeping ? 1 : 0;
    });
    return { tick, definitions: bodies.map(({ definition }) => definition), numbers };
}

export class Reel {
    /** By tick. */
    #stills: Still[] = [];
    #poses = 0;

    /** A full reel drops every other still, so it always spans all that it has seen. */
    add(still: Still): void {
        if (this.#stills.length >= MOST_STILLS || this.#poses > MOST_POSES) {
            this.#stills = this.#stills.filter((_, i) => i % 2 === 1);
            this.#poses = this.#stills.reduce((sum, { definitions }) => sum + definitions.length, 0);
        }
        const place = this.#placeOf(still.tick);
        const [replaced] = this.#stills.splice(place, this.#stills[place]?.tick === still.tick ? 1 : 0, still);
        this.#poses += still.definitions.length - (replaced?.definitions.length ?? 0);
    }

    nearest(tick: number): Still | undefined {
        const place = this.#placeOf(tick);
        const [before, after] = [this.#stills[place - 1], this.#stills[place]];
        return before && (!after || tick - before.tick < after.tick - tick) ? before : after;
    }

    /** Of the first still that is no earlier. */
    #placeOf(tick: number): number {
        const place = this.#stills.findIndex((still) => still.tick >= tick);
        return place < 0 ? this.#stills.length : place;
    }
}
