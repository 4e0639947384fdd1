// Keeps a client connected, gets a token if the server wants one, and follows the chosen world as worlds come and go.

import { batch, computed, signal } from "@preact/signals";
import {
    Client,
    type ConnectionState,
    type Mirror,
    type MirrorUpdate,
    Role,
    TumbleError,
    type WorldInfo,
} from "tumble-client";
import { opening, takeToken } from "./address.js";
import { showsFigures, showsLibrary } from "./settings.js";
import { recall, remember } from "./storage.js";

export type LinkState = "connecting" | "connected" | "reconnecting" | "locked";

/** A world that is being followed. */
export interface Subject {
    readonly client: Client;
    readonly mirror: Mirror;
    readonly world: string;
}

const POLL_MS = 500;
/** Finer than a game needs, since a model may be tiny, or lie far from its pivot. */
const TERMS = { encoding: "compact", rate: 60, positionPrecision: 0.0001, rotationPrecision: 0.0001 } as const;
const CROWD = 2000;
const CROWD_TERMS = { ...TERMS, rate: 30, positionPrecision: 0.001, rotationPrecision: 0.001 };
const TOKEN_KEY = `token for ${opening.server}`;

export const linkState = signal<LinkState>("connecting");
/** Why the server last refused a token, or a subscription. */
export const refusal = signal("");
export const client = signal<Client | undefined>(undefined);
/** Undefined until the server has listed them. */
export const worlds = signal<readonly WorldInfo[] | undefined>(undefined);
/** The user's choice; with none, any world will do. */
export const chosen = signal(opening.world);
export const subject = signal<Subject | undefined>(undefined);

const grant = computed(() => client.value?.grant);
/** May make and remove worlds. */
export const isAdmin = computed(() => client.value !== undefined && grant.value === undefined);
/** May send commands to the world, and read its history. */
export const isInCharge = computed(() => isAdmin.value || grant.value?.role === Role.RULES);
/** May ask about every body at once. */
export const seesAll = computed(() => grant.value?.layers === undefined && grant.value?.radius === undefined);

/** Worlds that this page is still preparing. */
export const unlisted = new Set<string>();

/** Each hears every snapshot. */
export const listeners = new Set<(update: MirrorUpdate, mirror: Mirror) => void>();

let token = takeToken() ?? recall("sessionStorage", TOKEN_KEY);
let wake = () => {};

export function choose(world: string | undefined): void {
    chosen.value = world;
    wake();
}

/** Connects with it in place of any other. */
export function offerToken(text: string | undefined): void {
    if (text !== token) {
        client.value?.close();
    }
    token = text;
    wake();
}

// A link that differs only in its token does not load the page again. The viewer may have rewritten its address by now.
addEventListener("hashchange", ({ newURL }) => offerToken(takeToken(newURL) ?? token));

/** For work that would hold up the replies on the viewer's own connection. */
export function connectAside(): Promise<Client> {
    return Client.connect(client.value?.server ?? opening.server, { token, reconnect: false });
}

export async function keepLinked(): Promise<never> {
    const onState = (state: ConnectionState) => {
        if (state !== "closed") {
            linkState.value = state;
            wake();
        }
    };
    for (;;) {
        const tried = token;
        try {
            const connected = await Client.connect(opening.server, { token, reconnect: "always", onState });
            if (token !== tried) {
                connected.close();
            }
            remember("sessionStorage", TOKEN_KEY, token);
            await follow(connected);
        } catch (error) {
            unlink(error);
            if (token === tried) {
                linkState.value = "locked";
                await sleep();
            }
            refusal.value = "";
            linkState.value = "connecting";
        }
    }
}

function unlink(reason: unknown): void {
    if (!(reason instanceof TumbleError)) {
        throw reason;
    }
    remember("sessionStorage", TOKEN_KEY, undefined);
    batch(() => {
        refusal.value = token === undefined && reason.code === "unauthorized" ? "" : reason.message;
        client.value = subject.value = worlds.value = undefined;
    });
}

/** Ends only by throwing, when the server refuses the client or the token is changed. */
async function follow(connected: Client): Promise<never> {
    client.value = connected;
    if (connected.grant) {
        chosen.value = connected.grant.world;
        showsLibrary.value = false;
    }
    while (connected.state !== "closed") {
        const choice = chosen.value;
        await look(connected).catch((error) => {
            if (!(error instanceof TumbleError)) {
                throw error;
            }
            // If the connection or the world has gone meanwhile, the next look will show which.
            refusal.value = ["disconnected", "not_found", "stream_ended"].includes(error.code) ? "" : error.message;
        });
        if (choice === chosen.value) {
            await sleep(POLL_MS + (worlds.value?.length ?? 0));
        }
    }
    throw await connected.closed;
}

async function look(connected: Client): Promise<void> {
    // A crowd may share one spectator's token, and so its rate limit.
    if (!isInCharge.value && subject.value && !showsLibrary.value && !showsFigures.value) {
        return;
    }
    const listed = (await connected.listWorlds()).filter(({ name }) => !unlisted.has(name));
    const find = (name: string | undefined) => listed.find((world) => world.name === name);
    const wanted = chosen.value === undefined ? (find(subject.value?.world) ?? listed[0]) : find(chosen.value);
    worlds.value = listed;
    if (!wanted && subject.value) {
        subject.value = undefined;
        await connected.unsubscribe();
    } else if (wanted && wanted.name !== subject.value?.world) {
        await subscribe(connected, wanted);
    }
}

async function subscribe(connected: Client, { name, bodyCount }: WorldInfo): Promise<void> {
    await connected.subscribe(name, {
        ...(bodyCount > CROWD ? CROWD_TERMS : TERMS),
        onUpdate(update, mirror) {
            // Whatever is known of a world is forgotten when its stream starts again.
            if (update.reset) {
                subject.value = { client: connected, mirror, world: name };
            }
            for (const listener of listeners) {
                listener(update, mirror);
            }
        },
        onEnd() {
            subject.value = undefined;
        },
    });
    refusal.value = "";
}

function sleep(milliseconds?: number): Promise<void> {
    return new Promise((resolve) => {
        wake = resolve;
        if (milliseconds) {
            setTimeout(resolve, milliseconds);
        }
    });
}
