// One conversation with a server: pairs each reply with its request, passes on what answers none, and ends when the
// server falls silent.

import { create, fromBinary, type MessageInitShape, toBinary } from "@bufbuild/protobuf";
import { MovedError, TumbleError } from "./error.js";
import type { Dial, Transport } from "./transport.js";
import { ClientMessageSchema, type ServerMessage, ServerMessageSchema } from "./tumble/v1/session_pb.js";

export type Content = ServerMessage["content"];
type Request = MessageInitShape<typeof ClientMessageSchema>["request"];
type Reply<Case> = Extract<Content, { case: Case }>["value"];

interface RequestOptions {
    /** The server may work on it for long, or its bytes be long on their way. */
    isSlow?: boolean;
    /** Runs on success, before any later message is handled; a promise's callbacks may run after them. */
    onReply?: () => void;
    onProgress?: ((share: number) => void) | undefined;
}

interface Pending extends Pick<RequestOptions, "isSlow" | "onProgress"> {
    expected: Content["case"];
    resolve(value: unknown): void;
    reject(error: TumbleError): void;
}

const LAST_REQUEST_ID = 2 ** 32 - 1;
/** Silence is counted in beats of a timer and not read from a clock, so a pause of our own is never blamed on the server. */
const BEATS_PER_TIMEOUT = 4;
/** Replies come in order, so a ping waits behind slow work. The timeout is then this many times as long. */
const PATIENCE = 30;
const LONGEST_TIMER_MS = 2 ** 31 - 1;

export class Session {
    /** Resolves, with the reason, once the session has ended. */
    readonly closed: Promise<TumbleError>;
    /** Hears each message that answers no request. */
    onStream: (content: Content) => void = () => {};
    /** Hears the size of each message. */
    onBytes: (count: number) => void = () => {};
    /** When the last message came, by `performance.now()`. */
    heardAt = 0;
    /** That message, undecoded. */
    heard: Uint8Array = new Uint8Array();

    readonly #transport: Transport;
    readonly #pending = new Map<number, Pending>();
    readonly #heart: ReturnType<typeof setInterval>;
    readonly #excuses = new Set<symbol>();
    #silentBeats = 0;
    #requestId = 0;
    #closeReason: TumbleError | undefined;
    #announceClose: (reason: TumbleError) => void = () => {};

    constructor(dial: Dial, timeoutMs: number) {
        this.closed = new Promise((resolve) => {
            this.#announceClose = resolve;
        });
        this.#transport = dial({ message: (bytes) => this.#receive(bytes), closed: (reason) => this.close(reason) });
        this.#heart = setInterval(() => this.#beat(), Math.min(timeoutMs / BEATS_PER_TIMEOUT, LONGEST_TIMER_MS));
    }

    get isOpen(): boolean {
        return !this.#closeReason;
    }

    /** Puts up with a longer silence until the function that it returns is called. */
    bePatient(): () => void {
        const excuse = Symbol();
        this.#excuses.add(excuse);
        return () => this.#excuses.delete(excuse);
    }

    async ping(): Promise<void> {
        await this.request("", { case: "ping", value: {} }, "done");
    }

    request<Case extends Content["case"]>(
        world: string,
        request: Request,
        expected: Case,
        { isSlow, onReply, onProgress }: RequestOptions = {},
    ): Promise<Reply<Case>> {
        return new Promise<unknown>((resolve, reject) => {
            if (this.#closeReason) {
                throw this.#closeReason;
            }
            const requestId = (this.#requestId % LAST_REQUEST_ID) + 1;
            const message = { requestId, world, request, progress: onProgress !== undefined };
            const bytes = toBinary(ClientMessageSchema, create(ClientMessageSchema, message));
            const accept = (value: unknown) => {
                onReply?.();
                resolve(value);
            };
            this.#requestId = requestId;
            this.#pending.set(requestId, { expected, isSlow, resolve: accept, reject, onProgress });
            this.#transport.send(bytes);
        }) as Promise<Reply<Case>>;
    }

    /** Sends a request that has no id, and so gets no answer. */
    tell(world: string, request: Request): void {
        if (!this.#closeReason) {
            this.#transport.send(toBinary(ClientMessageSchema, create(ClientMessageSchema, { world, request })));
        }
    }

    /** Fails every open and later request with the first reason given. */
    close(reason: TumbleError): void {
        if (this.#closeReason) {
            return;
        }
        this.#closeReason = reason;
        clearInterval(this.#heart);
        this.#transport.close();
        for (const { reject } of this.#pending.values()) {
            reject(reason);
        }
        this.#pending.clear();
        this.#announceClose(reason);
    }

    #beat(): void {
        const isPatient = this.#excuses.size > 0 || [...this.#pending.values()].some(({ isSlow }) => isSlow);
        this.#silentBeats++;
        if (this.#silentBeats > BEATS_PER_TIMEOUT * (isPatient ? PATIENCE : 1)) {
            this.close(new TumbleError("disconnected", `no answer from ${this.#transport.address}`));
        } else if (this.#silentBeats > 1 && this.#pending.size === 0) {
            // Whatever comes of it, the server has been heard or the session has ended.
            this.ping().catch(() => {});
        }
    }

    #receive(bytes: Uint8Array): void {
        if (this.#closeReason) {
            return;
        }
        this.heardAt = performance.now();
        this.heard = bytes;
        this.#silentBeats = 0;
        this.onBytes(bytes.length);
        let message: ServerMessage;
        try {
            message = fromBinary(ServerMessageSchema, bytes);
        } catch (cause) {
            this.close(new TumbleError("protocol", `the server sent a malformed message: ${cause}`));
            return;
        }
        const { requestId, content } = message;
        if (content.case === "progress") {
            this.#pending.get(requestId)?.onProgress?.(content.value.share);
        } else if (requestId !== 0) {
            this.#settle(requestId, content);
        } else if (content.case === "error") {
            // The server could not tell which request is at fault, so none can count on an answer.
            this.close(new TumbleError(content.value.code, content.value.message));
        } else {
            this.onStream(content);
        }
    }

    #settle(requestId: number, content: Content): void {
        const pending = this.#pending.get(requestId);
        this.#pending.delete(requestId);
        if (content.case === "error" && content.value.movedTo) {
            pending?.reject(new MovedError(content.value.message, content.value.movedTo.url));
        } else if (content.case === "error") {
            pending?.reject(new TumbleError(content.value.code, content.value.message));
        } else if (content.case === pending?.expected) {
            pending?.resolve(content.value);
        } else {
            pending?.reject(new TumbleError("protocol", `expected ${pending.expected}, but got ${content.case}`));
        }
    }
}
