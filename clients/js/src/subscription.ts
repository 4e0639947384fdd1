// Feeds a world's stream to a mirror, and tells the subscriber.

import { TumbleError } from "./error.js";
import { type Mirror, type MirrorUpdate, WorldMirror } from "./mirror.js";
import type { Content } from "./session.js";
import type { Event_Kind } from "./tumble/v1/event_pb.js";

export interface SubscribeOptions {
    /** The kinds that updates should carry; default: none. */
    events?: readonly Event_Kind[];
    /** Called once the mirror has taken each snapshot, the first one included. */
    onUpdate?: (update: MirrorUpdate, mirror: Mirror) => void;
    /** Called once if the world goes away or the connection ends; not after unsubscribing or subscribing again. */
    onEnd?: (reason: TumbleError) => void;
}

export class Subscription {
    /** Resolves with the first snapshot, and rejects if the stream stops before it. */
    readonly ready: Promise<Mirror>;

    readonly #mirror: WorldMirror;
    readonly #options: SubscribeOptions;
    #state: "starting" | "live" | "over" = "starting";
    #resolve: (mirror: Mirror) => void = () => {};
    #reject: (reason: unknown) => void = () => {};

    constructor(world: string, options: SubscribeOptions) {
        this.#mirror = new WorldMirror(world);
        this.#options = options;
        this.ready = new Promise((resolve, reject) => {
            this.#resolve = resolve;
            this.#reject = reject;
        });
    }

    receive(content: Content): void {
        if (this.#state === "over") {
            return;
        }
        if (content.case === "streamStart") {
            this.#mirror.restart(content.value);
        } else if (content.case === "snapshot") {
            const update = this.#mirror.apply(content.value);
            this.#state = "live";
            this.#resolve(this.#mirror);
            this.#options.onUpdate?.(update, this.#mirror);
        } else if (content.case === "streamEnd") {
            this.end(new TumbleError("stream_ended", content.value.reason));
        }
    }

    /** Stops for a reason that the subscriber did not choose. */
    end(reason: TumbleError): void {
        const wasLive = this.#state === "live";
        this.cancel(reason);
        if (wasLive) {
            this.#options.onEnd?.(reason);
        }
    }

    cancel(reason: unknown = new TumbleError("stream_ended", "the subscription was cancelled")): void {
        this.#state = "over";
        this.#reject(reason);
    }
}
