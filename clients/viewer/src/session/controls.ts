// What the user can do to a world as a whole: run it, go through its history, copy it and remove it.

import { computed } from "@preact/signals";
import type { Client, Command } from "tumble-client";
import { arrivals, forkAs, madeHere, open } from "./creation.js";
import { choose, chosen, client, isInCharge, linkState, subject } from "./link.js";
import { attempt, confirm, tell } from "./notices.js";
import { pastTick, visit } from "./past.js";
import { history } from "./probes.js";
import { status } from "./show.js";

export const SPEEDS = [0.1, 0.25, 0.5, 1, 2, 4];

export const canRun = computed(() => isInCharge.value && !!subject.value && linkState.value === "connected");
/** Bodies can be changed. */
export const canEdit = computed(() => canRun.value && pastTick.value === undefined && !history.value?.playback);

/** The ticks that can be visited. */
export const span = computed(() => {
    const { oldestTick = status.value.tick, newestTick = 0n } = history.value ?? {};
    return { first: Number(oldestTick), last: Math.max(Number(newestTick), status.value.tick) };
});

/** Tells the user of any failure, and then resolves with nothing. */
function withWorld<Result>(work: (client: Client, world: string) => Promise<Result>): Promise<Result | undefined> {
    const opened = subject.peek();
    return opened ? attempt(work(opened.client, opened.world)) : Promise.resolve(undefined);
}

export function send(...commands: Command[]) {
    return withWorld((client, world) => client.applyCommands(world, commands));
}

export function togglePause(): void {
    if (pastTick.value === undefined) {
        send({ case: status.value.paused ? "resume" : "pause", value: {} });
    } else {
        visit(undefined);
    }
}

export function stepForward(): void {
    if (pastTick.value === undefined) {
        const pause: Command[] = status.value.paused ? [] : [{ case: "pause", value: {} }];
        send(...pause, { case: "step", value: {} });
    } else {
        visit(pastTick.value < span.value.last ? pastTick.value + 1 : undefined);
    }
}

export function stepBack(): void {
    visit(Math.max((pastTick.value ?? status.value.tick) - 1, span.value.first));
}

export function setSpeed(speed: number): void {
    send({ case: "setSpeed", value: { speed } });
}

export function shiftSpeed(direction: 1 | -1): void {
    const further = SPEEDS.filter((speed) => direction * (speed - status.value.speed) > 1e-3);
    const next = direction > 0 ? further[0] : further.at(-1);
    if (next) {
        setSpeed(next);
    }
}

function visitedTick(): bigint | undefined {
    return pastTick.value === undefined ? undefined : BigInt(pastTick.value);
}

export function fork(): void {
    const tick = visitedTick();
    withWorld(async (client, world) => {
        const name = await forkAs(client, world, `${world.replace(/-fork(-\d+)?$/, "")}-fork`, { tick });
        open(name, { keepsCamera: true });
        tell(`Forked as “${name}”. “${world}” is as it was.`);
    });
}

/** To a tick, or else to the start. */
export function rewind(tick?: number): void {
    withWorld(async (client, world) => {
        const question = {
            title: tick === undefined ? `Restart “${world}”?` : `Rewind “${world}” to tick ${tick}?`,
            detail: "It goes back for everyone, and all that came after is forgotten.",
            verb: tick === undefined ? "Restart" : "Rewind",
        };
        if (history.value?.playback || (tick === undefined && madeHere.has(world)) || (await confirm(question))) {
            arrivals.set(world, { keepsCamera: true });
            await client.rewindWorld(world, { tick: tick === undefined ? undefined : BigInt(tick) });
        }
    });
}

export async function remove(world: string): Promise<void> {
    const detail = "It is removed from the server for everyone, with its history.";
    if (client.value && (await confirm({ title: `Delete “${world}”?`, detail, verb: "Delete" }))) {
        await attempt(client.value.deleteWorld(world));
        choose(chosen.value === world ? undefined : chosen.value);
    }
}

const FILES = {
    tumble: (client, world, tick) => client.getSceneFile(world, "tumble", { tick }),
    glb: (client, world, tick) => client.getSceneFile(world, "glb", { tick }),
    checkpoint: (client, world, tick) => client.getCheckpoint(world, { tick }),
    recording: (client, world) => client.getRecording(world),
} satisfies Record<string, (client: Client, world: string, tick: bigint | undefined) => Promise<Uint8Array>>;

/** The browser has long since started the download by then. */
const KEEP_FILE_MS = 60_000;

/** Of the tick that is on show. */
export function download(extension: keyof typeof FILES): void {
    withWorld(async (client, world) => {
        const bytes = await FILES[extension](client, world, visitedTick());
        const href = URL.createObjectURL(new Blob([bytes as Uint8Array<ArrayBuffer>]));
        Object.assign(document.createElement("a"), { href, download: `${world}.${extension}` }).click();
        setTimeout(() => URL.revokeObjectURL(href), KEEP_FILE_MS);
    });
}
