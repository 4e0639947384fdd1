// Gets a token if the server wants one, and follows the chosen world as worlds come and go.

import { Client, type ConnectionState, type SubscribeOptions, TumbleError } from "tumble-client";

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
/** Finer than a game needs, since a model may be tiny, or lie far from its pivot. */
const TERMS = { encoding: "compact", positionPrecision: 0.0001, rotationPrecision: 0.0001 } as const;

export class Link {
    /** The user's choice; with none, any world will do. */
    #chosen: string | undefined;
    #subscribed: string | undefined;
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
        const onState = (state: ConnectionState) => {
            if (state !== "closed") {
                this.listener.onState(state);
                this.#wake();
            }
        };
        for (let token: string | undefined; ; ) {
            try {
                await this.#follow(await Client.connect(this.server, { token, reconnect: "always", onState }));
            } catch (error) {
                if (!(error instanceof TumbleError && error.code === "unauthorized")) {
                    throw error;
                }
                this.listener.onState("locked");
                token = await this.listener.askForToken(token !== undefined);
                this.listener.onState("connecting");
            }
        }
    }

    /** Ends only by throwing, when the server refuses the client. */
    async #follow(client: Client): Promise<never> {
        this.#subscribed = undefined;
        while (client.state !== "closed") {
            const choice = this.#chosen;
            try {
                await this.#look(client);
            } catch (error) {
                // The connection or the world has gone meanwhile, and the next look will show which.
                if (!(error instanceof TumbleError)) {
                    throw error;
                }
            }
            if (choice === this.#chosen) {
                await this.#sleep(POLL_MS);
            }
        }
        throw await client.closed;
    }

    async #look(client: Client): Promise<void> {
        const names = (await client.listWorlds()).map(({ name }) => name);
        this.#subscribed = names.find((name) => name === this.#subscribed);
        const wanted = this.#chosen ?? this.#subscribed ?? names[0];
        this.listener.onWorlds(names, wanted);
        if (wanted !== undefined && wanted !== this.#subscribed && names.includes(wanted)) {
            const onEnd = () => {
                this.#subscribed = undefined;
                this.#wake();
            };
            await client.subscribe(wanted, { ...TERMS, onUpdate: this.listener.onUpdate, onEnd });
            this.#subscribed = wanted;
        }
    }

    #sleep(milliseconds: number): Promise<void> {
        return new Promise((resolve) => {
            this.#wake = resolve;
            setTimeout(resolve, milliseconds);
        });
    }
}
