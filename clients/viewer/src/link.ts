// Stays connected to the server and subscribed to the chosen world, through restarts, replacements and deletions.

import { Client, type SubscribeOptions, TumbleError } from "tumble-client";

export type LinkState = "connecting" | "connected" | "reconnecting" | "locked";

export interface LinkListener {
    onState(state: LinkState): void;
    /** `wanted` is the world being followed or waited for, if there is one. */
    onWorlds(names: string[], wanted: string | undefined): void;
    onUpdate: SubscribeOptions["onUpdate"];
    /** Resolves with the next token to try. */
    askForToken(refused: boolean): Promise<string>;
}

const POLL_MS = 1000;
const FIRST_RETRY_MS = 250;
const LONGEST_RETRY_MS = 4000;

export class Link {
    /** The user's choice; with none, any world will do. */
    #chosen: string | undefined;
    #followed: string | undefined;
    #wake = () => {};

    constructor(
        private readonly server: URL,
        private readonly listener: LinkListener,
        chosen: string | undefined,
    ) {
        this.#chosen = chosen;
    }

    choose(world: string): void {
        this.#chosen = world;
        this.#wake();
    }

    async run(): Promise<never> {
        let token: string | undefined;
        let retryMs = FIRST_RETRY_MS;
        for (;;) {
            try {
                const client = await Client.connect(this.server, { token });
                retryMs = FIRST_RETRY_MS;
                this.listener.onState("connected");
                await this.#follow(client).finally(() => client.close());
            } catch (error) {
                if (!(error instanceof TumbleError)) {
                    throw error;
                }
                if (error.code === "unauthorized") {
                    this.listener.onState("locked");
                    token = await this.listener.askForToken(token !== undefined);
                    this.listener.onState("connecting");
                } else {
                    this.listener.onState("reconnecting");
                    await this.#sleep(retryMs);
                    retryMs = Math.min(2 * retryMs, LONGEST_RETRY_MS);
                }
            }
        }
    }

    /** Ends only by throwing, when a request fails. */
    async #follow(client: Client): Promise<never> {
        let subscribed: string | undefined;
        const onEnd = () => {
            subscribed = undefined;
            this.#wake();
        };
        client.closed.then(onEnd);
        for (;;) {
            const names = (await client.listWorlds()).map(({ name }) => name);
            const wanted = this.#chosen ?? names.find((name) => name === this.#followed) ?? names[0];
            this.#followed = wanted;
            this.listener.onWorlds(names, wanted);
            if (wanted !== undefined && wanted !== subscribed && names.includes(wanted)) {
                subscribed = wanted;
                await client.subscribe(wanted, { onUpdate: this.listener.onUpdate, onEnd });
            } else {
                await this.#sleep(POLL_MS);
            }
        }
    }

    #sleep(milliseconds: number): Promise<void> {
        return new Promise((resolve) => {
            this.#wake = resolve;
            setTimeout(resolve, milliseconds);
        });
    }
}
