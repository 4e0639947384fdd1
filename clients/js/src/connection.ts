// Keeps a session open: greets the server, and opens another session whenever one is lost or its world moves.

import { backOffMs } from "./back_off.js";
import { type MovedError, TumbleError } from "./error.js";
import { Session } from "./session.js";
import { type Dial, webSocketDial } from "./transport.js";
import type { Welcome } from "./tumble/v1/session_pb.js";

const PROTOCOL_VERSION = 1;
/** A session that ends sooner counts as a failed attempt, so that a server that keeps dropping us is not hammered. */
const SOUND_SESSION_MS = 5000;
/** Trying again would not help. In a conflict, it would throw out the session that has taken the player's place. */
const REFUSALS = ["unauthorized", "unsupported", "conflict"];

export type ConnectionState = "connected" | "reconnecting" | "closed";

export interface ConnectOptions {
    token?: string;
    /** How long the server may be silent, though greeted or pinged, before the session is given up; default 10,000. */
    timeoutMs?: number;
    /** Default true. "always" also waits for a server that is not there at first. */
    reconnect?: boolean | "always";
    /** Hears each change, the first connection included. */
    onState?: (state: ConnectionState, reason?: TumbleError) => void;
}

export interface SessionListener {
    opened(session: Session): void;
    lost(reason: TumbleError): void;
}

export class Connection {
    /** Resolves with the first welcome. */
    readonly ready: Promise<void>;
    /** Resolves, with the reason, once there will be no more sessions. */
    readonly closed: Promise<TumbleError>;
    /** The newest, which may have ended or have yet to be welcomed. */
    #session!: Session;
    #state: ConnectionState | undefined;
    /** Why it is not connected. */
    #reason: TumbleError | undefined;
    #sessionKey: Uint8Array | undefined;
    #failures = 0;
    #move: Promise<void> | undefined;
    #timer: ReturnType<typeof setTimeout> | undefined;
    #announceReady = () => {};
    #announceClose: (reason: TumbleError) => void = () => {};
    /** The newest. Nobody has the connection before the first. */
    welcome!: Welcome;
    bytesReceived = 0;

    constructor(
        public server: string,
        private dial: Dial,
        private readonly options: ConnectOptions,
        private readonly listener: SessionListener,
    ) {
        this.closed = new Promise((resolve) => {
            this.#announceClose = resolve;
        });
        this.ready = new Promise((resolve, reject) => {
            this.#announceReady = resolve;
            this.closed.then(reject);
        });
        this.#open();
    }

    get state(): ConnectionState {
        return this.#state ?? "reconnecting";
    }

    /** Throws if there is none to send requests on. */
    get session(): Session {
        if (this.#reason) {
            throw this.#reason;
        }
        return this.#session;
    }

    /** Resolves once the move to another node that is under way has ended, well or badly. */
    get move(): Promise<void> | undefined {
        return this.#move;
    }

    /** Goes to the other node, once all that has been sent is answered. */
    follow(moved: MovedError): void {
        this.#move ??= this.#relocate(moved)
            .catch((cause) => this.close(new TumbleError("protocol", `cannot follow the world: ${cause}`)))
            .finally(() => {
                this.#move = undefined;
            });
    }

    async #relocate(moved: MovedError): Promise<void> {
        const session = this.#session;
        this.dial = await webSocketDial(moved.url);
        this.server = moved.url;
        await session.ping().catch(() => {});
        if (session.isOpen) {
            const greeted = this.#open();
            session.close(moved);
            this.listener.lost(moved);
            await greeted;
        }
    }

    close(reason: TumbleError): void {
        if (this.#state !== "closed") {
            clearTimeout(this.#timer);
            this.#session.close(reason);
            this.#announceClose(reason);
            this.#enter("closed", reason);
        }
    }

    /** Resolves once the server has answered the greeting, or failed to. */
    #open(): Promise<void> {
        const { token, timeoutMs = 10_000 } = this.options;
        const session = new Session(this.dial, timeoutMs);
        const hello = { protocolVersion: PROTOCOL_VERSION, token, replaces: this.#sessionKey };
        let welcomedAt = Infinity;
        this.#session = session;
        session.onBytes = (count) => {
            this.bytesReceived += count;
        };
        const greeted = session.request("", { case: "hello", value: hello }, "welcome").then(
            (welcome) => {
                welcomedAt = performance.now();
                this.welcome = welcome;
                this.#sessionKey = welcome.sessionKey;
                if (this.#state !== "closed") {
                    this.#announceReady();
                    this.listener.opened(session);
                    this.#enter("connected");
                }
            },
            (reason) => session.close(reason),
        );
        session.closed.then((reason) => {
            if (session === this.#session) {
                this.#failures = performance.now() - welcomedAt > SOUND_SESSION_MS ? 0 : this.#failures;
                this.#lose(reason);
            }
        });
        return greeted;
    }

    #lose(reason: TumbleError): void {
        const { reconnect = true } = this.options;
        const isRefusal = REFUSALS.includes(reason.code);
        const triesAgain = this.#sessionKey ? reconnect : reconnect === "always";
        if (this.#state === "closed" || isRefusal || !triesAgain) {
            this.close(reason);
            return;
        }
        this.#timer = setTimeout(() => this.#open(), backOffMs(this.#failures++));
        this.#enter("reconnecting", new TumbleError("disconnected", reason.message));
        this.listener.lost(reason);
    }

    #enter(state: ConnectionState, reason?: TumbleError): void {
        const changes = state !== this.#state;
        this.#state = state;
        this.#reason = reason;
        if (changes) {
            this.options.onState?.(state, reason);
        }
    }
}
