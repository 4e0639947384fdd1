// One conversation with a server: pairs each reply with its request, and passes on what answers none.

import { create, fromBinary, type MessageInitShape, toBinary } from "@bufbuild/protobuf";
import { TumbleError } from "./error.js";
import type { Dial, Transport } from "./transport.js";
import { ClientMessageSchema, type ServerMessage, ServerMessageSchema } from "./tumble/v1/session_pb.js";

export type Content = ServerMessage["content"];
type Request = MessageInitShape<typeof ClientMessageSchema>["request"];
type Reply<Case> = Extract<Content, { case: Case }>["value"];

interface Listeners {
    /** Runs on success, before any later message is handled; a promise's callbacks may run after them. */
    onReply?: () => void;
    onProgress?: ((share: number) => void) | undefined;
}

interface Pending extends Pick<Listeners, "onProgress"> {
    expected: Content["case"];
    resolve(value: unknown): void;
    reject(error: TumbleError): void;
}

const LAST_REQUEST_ID = 2 ** 32 - 1;

export class Session {
    /** Resolves, with the reason, once the session has ended. */
    readonly closed: Promise<TumbleError>;
    /** Hears each message that answers no request. */
    onStream: (content: Content) => void = () => {};

    readonly #transport: Transport;
    readonly #pending = new Map<number, Pending>();
    #requestId = 0;
    #closeReason: TumbleError | undefined;
    #announceClose: (reason: TumbleError) => void = () => {};

    constructor(dial: Dial) {
        this.closed = new Promise((resolve) => {
            this.#announceClose = resolve;
        });
        this.#transport = dial({ message: (bytes) => this.#receive(bytes), closed: (reason) => this.close(reason) });
    }

    request<Case extends Content["case"]>(
        world: string,
        request: Request,
        expected: Case,
        { onReply, onProgress }: Listeners = {},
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
            this.#pending.set(requestId, { expected, resolve: accept, reject, onProgress });
            this.#transport.send(bytes);
        }) as Promise<Reply<Case>>;
    }

    /** Fails every open and later request with the first reason given. */
    close(reason: TumbleError): void {
        if (this.#closeReason) {
            return;
        }
        this.#closeReason = reason;
        this.#transport.close();
        for (const { reject } of this.#pending.values()) {
            reject(reason);
        }
        this.#pending.clear();
        this.#announceClose(reason);
    }

    #receive(bytes: Uint8Array): void {
        if (this.#closeReason) {
            return;
        }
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
        if (content.case === "error") {
            pending?.reject(new TumbleError(content.value.code, content.value.message));
        } else if (content.case === pending?.expected) {
            pending?.resolve(content.value);
        } else {
            pending?.reject(new TumbleError("protocol", `expected ${pending.expected}, but got ${content.case}`));
        }
    }
}
