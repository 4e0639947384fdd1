// Feeds a world's stream to a mirror, tells the subscriber, and takes the stream up again after an interruption.

import { clone, create, type MessageInitShape } from "@bufbuild/protobuf";
import { backOffMs } from "./back_off.js";
import { MovedError, TumbleError } from "./error.js";
import { type Mirror, type MirrorUpdate, WorldMirror } from "./mirror.js";
import type { Content, Session } from "./session.js";
import type { Event_Kind } from "./tumble/v1/event_pb.js";
import type { GameMessage, Refusal } from "./tumble/v1/player_pb.js";
import { type InterestSchema, type Subscribe, Subscribe_Encoding, SubscribeSchema } from "./tumble/v1/session_pb.js";
import type { Snapshot } from "./tumble/v1/state_pb.js";

export interface SubscribeOptions {
    /** Default "plain", which is exact. */
    encoding?: "plain" | "compact";
    /** The kinds that updates should carry; default: none. */
    events?: readonly Event_Kind[];
    /** Snapshots a second; default: one for each tick. */
    rate?: number;
    velocities?: boolean;
    /** Of compact poses, in metres on each axis; default 0.001. */
    positionPrecision?: number;
    /** Of compact poses, in radians; default 0.1 degree. */
    rotationPrecision?: number;
    /** Bytes a second; default: no limit. */
    budget?: number;
    /** Such as `{ aroundBodyId: 7, radius: 50 }`; default: every body. */
    interest?: MessageInitShape<typeof InterestSchema>;
    /** For a game's rules: the world waits after each tick for `answerTick`, up to this many seconds. */
    hold?: number;
    /** Hears the game's messages: a player's if these are the rules, and otherwise those of the rules. */
    onMessage?: (message: GameMessage) => void;
    /** Hears why the server dropped an input of this player's, or a command in one. */
    onRefusal?: (refusal: Refusal) => void;
    /** @internal Hears each start and snapshot first, encoded, and when it came. A throw ends the stream. */
    onBytes?: (message: Uint8Array, arrival: number) => void;
    /** Called once the mirror has taken each snapshot, the first one included. */
    onUpdate?: (update: MirrorUpdate, mirror: Mirror) => void;
    /** Called once if the world is deleted or the connection ends for good; not when the subscriber ends it. */
    onEnd?: (reason: TumbleError) => void;
}

const ENCODINGS = new Map([
    ["plain", Subscribe_Encoding.PLAIN],
    ["compact", Subscribe_Encoding.COMPACT],
]);

export class Subscription {
    /** Resolves with the first snapshot, and rejects if the stream stops before it. */
    readonly ready: Promise<Mirror>;

    readonly #terms: Subscribe;
    readonly #mirror: WorldMirror;
    readonly #options: SubscribeOptions;
    #state: "starting" | "live" | "over" = "starting";
    #retry: ReturnType<typeof setTimeout> | undefined;
    #rival: Promise<unknown> = Promise.resolve();
    #stopWaiting = () => {};
    #resolve: (mirror: Mirror) => void = () => {};
    #reject: (reason: unknown) => void = () => {};

    constructor(
        readonly world: string,
        options: SubscribeOptions,
        private readonly follow: (moved: MovedError) => void,
    ) {
        this.#terms = termsOf(options);
        this.#mirror = new WorldMirror(world, this.#terms);
        this.#options = options;
        this.ready = new Promise((resolve, reject) => {
            this.#resolve = resolve;
            this.#reject = reject;
        });
    }

    get isOver(): boolean {
        return this.#state === "over";
    }

    /** Asks for the stream. Whatever arrives before the reply belongs to the stream before. */
    async request(session: Session, onAccepted?: () => void): Promise<void> {
        const onReply = () => {
            onAccepted?.();
            // A large scene can be long on its way.
            this.#stopWaiting();
            this.#stopWaiting = this.#state === "over" ? () => {} : session.bePatient();
            session.onStream = (content) => this.#receive(content, session);
        };
        await session.request(this.#mirror.world, { case: "subscribe", value: this.#terms }, "done", { onReply });
    }

    interrupt(reason: TumbleError): void {
        clearTimeout(this.#retry);
        this.#mirror.noteInterruption();
        if (this.#state === "starting" && !(reason instanceof MovedError)) {
            this.cancel(reason);
        }
    }

    /** Asking again while another subscription is being asked for would replace that one on the server. */
    yieldTo(request: Promise<void>): void {
        this.#rival = request.catch(() => {});
    }

    /** Asks again on a new session. A server that has restarted may not have the world yet. */
    async resume(session: Session, failures = 0): Promise<void> {
        for (let awaited: unknown; awaited !== this.#rival; await awaited) {
            awaited = this.#rival;
        }
        if (this.isOver) {
            return;
        }
        this.request(session).catch((reason: TumbleError) => {
            if (!session.isOpen || this.isOver) {
                return;
            }
            if (reason instanceof MovedError) {
                this.follow(reason);
            } else if (reason.code === "not_found" || reason.code === "unavailable") {
                this.#retry = setTimeout(() => this.resume(session, failures + 1), backOffMs(failures));
            } else {
                this.end(reason);
            }
        });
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
        clearTimeout(this.#retry);
        this.#stopWaiting();
        this.#reject(reason);
    }

    #receive(content: Content, session: Session): void {
        if (this.#state === "over") {
            return;
        }
        if ((content.case === "streamStart" || content.case === "snapshot") && !this.#passOn(session)) {
            return;
        }
        if (content.case === "streamStart") {
            this.#mirror.restart(content.value);
        } else if (content.case === "snapshot") {
            this.#take(content.value, session);
        } else if (content.case === "message") {
            this.#options.onMessage?.(content.value);
        } else if (content.case === "refusal") {
            this.#options.onRefusal?.(content.value);
        } else if (content.case === "streamEnd" && content.value.movedTo) {
            this.follow(new MovedError(content.value.reason, content.value.movedTo.url));
        } else if (content.case === "streamEnd") {
            // A server that still answers has deleted the world. One that is stopping may come back with it.
            const end = () => this.end(new TumbleError("stream_ended", content.value.reason));
            session.ping().then(end, () => {});
        }
    }

    #passOn({ heard, heardAt }: Session): boolean {
        try {
            this.#options.onBytes?.(heard, heardAt);
            return true;
        } catch (error) {
            this.end(error instanceof TumbleError ? error : new TumbleError("protocol", `onBytes: ${error}`));
            return false;
        }
    }

    #take(snapshot: Snapshot, session: Session): void {
        let update: MirrorUpdate;
        try {
            update = this.#mirror.apply(snapshot, session.heardAt);
        } catch (error) {
            if (!(error instanceof TumbleError)) {
                throw error;
            }
            session.close(error);
            return;
        }
        this.#state = "live";
        this.#stopWaiting();
        this.#resolve(this.#mirror);
        this.#options.onUpdate?.(update, this.#mirror);
    }
}

// A copy, since it is sent again on every reconnection.
function termsOf({ encoding = "plain", events = [], ...rest }: SubscribeOptions): Subscribe {
    if (!ENCODINGS.has(encoding)) {
        throw new TumbleError("invalid", `encoding: "${encoding}" is neither "plain" nor "compact"`);
    }
    const terms = { ...rest, encoding: ENCODINGS.get(encoding), events: [...events] };
    return clone(SubscribeSchema, create(SubscribeSchema, terms));
}
