// Cooks a body's collision again with other options, and keeps each result to compare and to go back to.

import { effect, signal } from "@preact/signals";
import type { Body, Collider, Collision, Command } from "tumble-client";
import { type Subject, subject } from "./link.js";
import { attempt } from "./notices.js";
import { view } from "./settings.js";

export type Options = Partial<Omit<Collision, "$typeName" | "$unknown">>;

export interface Trial {
    readonly options: Options;
    /** Colliders that were modelled, which no options would bring back. */
    readonly given?: Collider[];
    readonly parts: number;
    readonly error: number;
}

export interface Trials {
    readonly all: readonly Trial[];
    readonly current: Trial;
}

/** By body id. The first of each is what the body had before. */
export const trials = signal<ReadonlyMap<number, Trials>>(new Map());
/** From 0 to 1 while the server cooks. */
export const cooking = signal<number | undefined>(undefined);

effect(() => {
    void subject.value;
    trials.value = new Map();
});

/** `ids` are the bodies to change, of which the first is measured. */
export async function cook(ids: readonly number[], wanted: Pick<Trial, "options" | "given">): Promise<void> {
    const opened = subject.value;
    if (opened && cooking.value === undefined) {
        cooking.value = 0;
        await attempt(apply(opened, ids, wanted));
        cooking.value = undefined;
    }
}

async function apply(opened: Subject, ids: readonly number[], { options, given }: Pick<Trial, "options" | "given">) {
    const [id = 0] = ids;
    const before = trials.value.get(id)?.all ?? [asOriginal(await measure(opened, id))];
    const change = { clear: ["colliders", "collision"], collision: options, colliders: given };
    const commands = ids.map((bodyId): Command => ({ case: "updateBody", value: { bodyId, ...change } }));
    const onProgress = (share: number) => {
        cooking.value = share;
    };
    await opened.client.applyCommands(opened.world, commands, { onProgress });

    const { body, error } = await measure(opened, id);
    const isSame = (trial: Trial) => trial.given === given && keyOf(trial.options) === keyOf(options);
    const current = before.find(isSame) ?? { options, given, parts: body.colliders.length, error };
    if (subject.value === opened) {
        trials.value = new Map(trials.value).set(id, { all: [...new Set([...before, current])], current });
        view.value = view.value === "mesh" ? "colliders" : view.value;
    }
}

async function measure({ client, world }: Subject, bodyId: number): Promise<{ body: Body; error: number }> {
    const { results } = await client.applyCommands(world, [
        { case: "getBody", value: { bodyId } },
        { case: "getMeasures", value: { bodyId } },
    ]);
    return { body: results[0]?.body as Body, error: results[1]?.measures[0]?.error ?? 0 };
}

/** Colliders with no error were given, or else fit so exactly that giving them comes to the same. */
function asOriginal({ body, error }: { body: Body; error: number }): Trial {
    const given = error === 0 ? body.colliders : undefined;
    return { options: optionsOf(body), given, parts: body.colliders.length, error };
}

export function optionsOf({ collision }: Body): Options {
    const { $typeName, $unknown, ...options } = collision ?? ({} as Collision);
    return options;
}

function keyOf({ mode = 0, tolerance = 0.02, maxParts, lod = 0 }: Options): string {
    return [mode, Math.fround(tolerance), maxParts, lod].join();
}
