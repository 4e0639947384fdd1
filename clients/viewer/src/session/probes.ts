// What the stream does not carry. Each is asked for only while it is on show, and again when it may have changed.

import { computed, effect, type ReadonlySignal, signal } from "@preact/signals";
import { BodyType, type Command, TumbleError } from "tumble-client";
import { isInCharge, listeners, type Subject, seesAll, subject } from "./link.js";
import { pastTick } from "./past.js";
import { overlays, selected } from "./settings.js";

const MOST_CONTACTS = 8192;
const MOST_VEHICLES = 32;
/** Keeps a spectator or a player to a tenth of its rate limit, with everything on show. */
const GUEST_PERIOD_MS = 300;

/** Counts the snapshots that have brought, changed or removed a body. */
const edition = signal(0);
/** Counts those in which anything has happened. */
const activity = signal(0);
/** Counts them all. */
const snapshots = signal(0);
/** With commas between them, so that an equal list is no change. */
const vehicleIds = signal("");

listeners.add(({ reset, created, updated, removed, moved }, mirror) => {
    const changed = [...created, ...updated, ...removed];
    edition.value += Number(reset || changed.length > 0);
    activity.value += Number(mirror.paused || changed.length + moved.length > 0);
    snapshots.value++;
    if (reset || updated.length > 0 || changed.some((body) => body.definition.controller.case)) {
        const vehicles = [...mirror.bodies.values()].filter((body) => body.definition.controller.case === "vehicle");
        vehicleIds.value = String(vehicles.slice(0, MOST_VEHICLES).map(({ id }) => id));
    }
});

/**
 * `plan` reads signals and returns what to ask, if anything. The answer is forgotten when one of those changes.
 * It asks again once `version` has changed, but first waits for `periodMs`, and for as long as the last answer took.
 */
function probe<Answer>(
    version: ReadonlySignal<number>,
    periodMs: number,
    plan: (subject: Subject) => false | undefined | (() => Promise<Answer | undefined>),
): ReadonlySignal<Answer | undefined> {
    const answer = signal<Answer | undefined>(undefined);
    effect(() => {
        const ask = subject.value && plan(subject.value);
        const restMs = isInCharge.value ? periodMs : GUEST_PERIOD_MS;
        let isWanted = true;
        answer.value = undefined;
        (async () => {
            for (let known: number | undefined; ask && isWanted; ) {
                const start = performance.now();
                if (known !== version.peek() && !document.hidden) {
                    known = version.peek();
                    const reply = await ask().catch((error) => {
                        ignoreRefusal(error);
                        known = error.code === "rate_limited" ? undefined : known;
                        return undefined;
                    });
                    answer.value = isWanted ? reply : answer.peek();
                }
                await new Promise((resolve) => setTimeout(resolve, restMs + performance.now() - start));
            }
        })();
        return () => {
            isWanted = false;
        };
    });
    return answer;
}

/** The body, the world or the connection has gone, which the viewer learns by other ways. */
export function ignoreRefusal(error: unknown): undefined {
    if (!(error instanceof TumbleError)) {
        throw error;
    }
}

async function query({ client, world }: Subject, command: Command) {
    return (await client.applyCommands(world, [command])).results[0];
}

const isLive = computed(() => pastTick.value === undefined);
const selectedType = computed(() => {
    void edition.value;
    return subject.value?.mirror.bodies.get(selected.value ?? 0)?.definition.type;
});

export const history = probe(
    snapshots,
    1000,
    ({ client, world }) => isInCharge.value && (() => client.getHistory(world)),
);

export const contacts = probe(activity, 40, (asked) => {
    const command: Command = { case: "getContacts", value: { maxPoints: MOST_CONTACTS } };
    const ask = async () => (await query(asked, command))?.contacts;
    return overlays.contacts.value && seesAll.value && isLive.value && ask;
});

/** By id, from each body's pivot. */
export const centersOfMass = probe(edition, 200, (asked) => {
    const ask = async () => {
        const result = await query(asked, { case: "getMeasures", value: {} });
        return new Map(result?.measures.map(({ bodyId, centerOfMass }) => [bodyId, centerOfMass]));
    };
    return overlays.pivots.value && seesAll.value && ask;
});

/** Of the selected body. */
export const measures = probe(edition, 50, (asked) => {
    const bodyId = selected.value;
    const ask = async () => (await query(asked, { case: "getMeasures", value: { bodyId } }))?.measures[0];
    return selectedType.value !== undefined && ask;
});

/** The selected body, with its velocities. */
export const motion = probe(activity, 200, (asked) => {
    const bodyId = selected.value;
    const ask = async () => (await query(asked, { case: "getBody", value: { bodyId } }))?.body;
    return selectedType.value !== undefined && selectedType.value !== BodyType.STATIC && isLive.value && ask;
});

/** By the id of their vehicle. A spectator or a player could not afford to ask. */
export const wheels = probe(activity, 40, ({ client, world }) => {
    const ids = vehicleIds.value.split(",").filter(Boolean).map(Number);
    const ask = async () => {
        const commands = ids.map((bodyId): Command => ({ case: "getBody", value: { bodyId } }));
        const { results } = await client.applyCommands(world, commands);
        return new Map(ids.map((id, i) => [id, results[i]?.wheels ?? []]));
    };
    return ids.length > 0 && isInCharge.value && isLive.value && ask;
});
