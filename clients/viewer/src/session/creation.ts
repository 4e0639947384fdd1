// Makes new worlds. An upload would replace a world of its name, so it goes to a random one and is then forked to
// the name that is wanted, which the server refuses if it is taken.

import { batch, signal } from "@preact/signals";
import { type BranchOptions, type Client, type PutOptions, TumbleError, type Upload } from "tumble-client";
import { choose, connectAside, unlisted, worlds } from "./link.js";
import { messageOf, tell } from "./notices.js";
import { showsLibrary } from "./settings.js";

export interface Recipe {
    /** For the user. */
    readonly title: string;
    /** The world's name, if that is free. */
    readonly name: string;
    readonly isFile?: boolean;
    read(): Promise<Source>;
    /** The name of a body to select and follow. */
    readonly star?: string;
}

export interface Source extends Pick<PutOptions, "fileName" | "options"> {
    readonly file: Upload;
    /** A fork of a recording is no recording, so it keeps a random name. */
    readonly isRecording?: boolean;
    /** Changes the paused world before its history starts. */
    prepare?(client: Client, world: string): Promise<void>;
}

export interface Job {
    readonly recipe: Recipe;
    /** Of the cooking. */
    readonly share?: number;
    readonly failure?: string;
}

/** How a world that has been asked for is to be shown when it comes. */
export interface Arrival {
    readonly keepsCamera?: boolean;
    /** It waits, paused, until it is on show. */
    readonly starts?: boolean;
    readonly star?: string;
}

/** Leaves room for a suffix within the server's limit. */
const LONGEST_STEM = 48;
const MOST_WARNINGS = 3;

export const job = signal<Job | undefined>(undefined);
export const arrivals = new Map<string, Arrival>();
/** Restarting these needs no warning. */
export const madeHere = new Set<string>();

let underWay: AbortController | undefined;

export function open(world: string, arrival: Arrival = {}): void {
    arrivals.set(world, arrival);
    batch(() => {
        choose(world);
        showsLibrary.value = false;
    });
}

/** Takes the place of any that is under way. */
export async function create(recipe: Recipe): Promise<void> {
    cancel();
    underWay = new AbortController();
    const { signal } = underWay;
    const report = (news: Job | undefined) => {
        if (!signal.aborted) {
            job.value = news;
        }
    };
    report({ recipe });
    let client: Client | undefined;
    try {
        client = await connectAside();
        const world = await build(client, recipe, signal, (share) => report({ recipe, share }));
        if (!signal.aborted) {
            open(world, { star: recipe.star, starts: true });
        }
        report(undefined);
    } catch (error) {
        report({ recipe, failure: messageOf(error) });
    }
    client?.close();
}

export function cancel(): void {
    underWay?.abort();
    job.value = undefined;
}

async function build(client: Client, recipe: Recipe, signal: AbortSignal, onProgress: (share: number) => void) {
    const { file, fileName, options, isRecording, prepare } = await recipe.read();
    const stem = stemOf(recipe.name);
    const draft = `${stem}-${crypto.getRandomValues(new Uint32Array(1))[0]?.toString(36)}`;
    if (!isRecording) {
        unlisted.add(draft);
    }
    // The server stops cooking for a client that has left. To leave any later would strand the draft.
    const leave = () => client.close();
    signal.throwIfAborted();
    signal.addEventListener("abort", leave);
    const { warnings } = await client.putWorld(draft, file, { fileName, options, paused: true, onProgress });
    signal.removeEventListener("abort", leave);
    if (warnings.length > 0) {
        tell(warnings.slice(0, MOST_WARNINGS).join("\n"), true);
    }
    if (isRecording) {
        return draft;
    }
    try {
        await prepare?.(client, draft);
        return await forkAs(client, draft, stem, { paused: true });
    } finally {
        await client.deleteWorld(draft);
    }
}

/** Resolves with the name that the copy got: `wanted`, with a number after it if need be. */
export async function forkAs(client: Client, world: string, wanted: string, options: BranchOptions): Promise<string> {
    const taken = new Set(worlds.peek()?.map(({ name }) => name));
    for (let number = 1; ; number++) {
        const name = number === 1 ? stemOf(wanted) : `${stemOf(wanted)}-${number}`;
        try {
            if (!taken.has(name)) {
                await client.forkWorld(world, name, options);
                madeHere.add(name);
                return name;
            }
        } catch (error) {
            const isTaken = error instanceof TumbleError && error.code === "conflict";
            if (!isTaken || !(await client.listWorlds()).some((listed) => listed.name === name)) {
                throw error;
            }
        }
    }
}

function stemOf(text: string): string {
    const safe = text.replace(/[^\w.-]+/g, "_").replace(/^[._]+/, "");
    return safe.slice(0, LONGEST_STEM) || "world";
}
