// A typed method for each request of the protocol.

import type { MessageInitShape } from "@bufbuild/protobuf";
import { TumbleError } from "./error.js";
import type { Mirror } from "./mirror.js";
import { Session } from "./session.js";
import { type SubscribeOptions, Subscription } from "./subscription.js";
import { webSocketDial } from "./transport.js";
import type { BatchResult, CommandSchema } from "./tumble/v1/command_pb.js";
import type { Event_Kind } from "./tumble/v1/event_pb.js";
import type { Scene } from "./tumble/v1/scene_pb.js";
import type { AssetInfo, PutWorldSchema, Status, Welcome, WorldInfo } from "./tumble/v1/session_pb.js";
import type { State } from "./tumble/v1/state_pb.js";

const PROTOCOL_VERSION = 1;

export interface ConnectOptions {
    token?: string;
    /** How long to wait for the server's welcome; default 10,000. */
    timeoutMs?: number;
}

/** Such as `{ case: "applyImpulse", value: { body: "ball", impulse: [100, 0, 0] } }`. */
export type Command = NonNullable<MessageInitShape<typeof CommandSchema>["action"]>;

export interface ProgressOptions {
    /** Hears how far the server has come, from 0 to 1, if it has to cook for the request. */
    onProgress?: (share: number) => void;
}

export type PutOptions = Pick<MessageInitShape<typeof PutWorldSchema>, "fileName" | "options" | "paused"> &
    ProgressOptions;

export type AssetOptions = Omit<PutOptions, "paused">;

export interface StepOptions {
    /** The kinds that the state should carry; default: none. */
    events?: readonly Event_Kind[];
}

/** A connection to a server. Requests may overlap, and fail with a TumbleError. */
export class Client {
    readonly serverVersion: string;
    /** Resolves, with the reason, once the connection has ended. */
    readonly closed: Promise<TumbleError>;

    readonly #session: Session;
    #subscription: Subscription | undefined;

    private constructor(session: Session, welcome: Welcome) {
        this.serverVersion = welcome.serverVersion;
        this.closed = session.closed;
        this.#session = session;
        session.onStream = (content) => this.#subscription?.receive(content);
        session.closed.then((reason) => this.#subscription?.end(reason));
    }

    /** Connects to the address that `tumble serve` prints, such as "http://127.0.0.1:7400". */
    static async connect(server: string | URL, { token, timeoutMs = 10_000 }: ConnectOptions = {}): Promise<Client> {
        const session = new Session(await webSocketDial(server));
        const giveUp = () => session.close(new TumbleError("disconnected", `no answer from ${server}`));
        const timer = setTimeout(giveUp, timeoutMs);
        try {
            const hello = { protocolVersion: PROTOCOL_VERSION, token };
            return new Client(session, await session.request("", { case: "hello", value: hello }, "welcome"));
        } catch (error) {
            session.close(new TumbleError("disconnected", "the handshake failed"));
            throw error;
        } finally {
            clearTimeout(timer);
        }
    }

    close(): void {
        this.#subscription?.cancel();
        this.#session.close(new TumbleError("disconnected", "the client was closed"));
    }

    getStatus(): Promise<Status> {
        return this.#session.request("", { case: "getStatus", value: {} }, "status");
    }

    async listWorlds(): Promise<WorldInfo[]> {
        return (await this.#session.request("", { case: "listWorlds", value: {} }, "worlds")).worlds;
    }

    /** Creates or replaces a world from the contents of a scene file or a checkpoint. */
    putWorld(
        world: string,
        file: Uint8Array | string,
        { onProgress, ...options }: PutOptions = {},
    ): Promise<WorldInfo> {
        const value = { ...options, file: toBytes(file) };
        return this.#session.request(world, { case: "putWorld", value }, "worldInfo", { onProgress });
    }

    /** Cooks the contents of a scene file into a mesh of that name, for `createBody` to use. */
    putAsset(
        world: string,
        name: string,
        file: Uint8Array | string,
        { onProgress, ...options }: AssetOptions = {},
    ): Promise<AssetInfo> {
        const value = { ...options, name, file: toBytes(file) };
        return this.#session.request(world, { case: "putAsset", value }, "assetInfo", { onProgress });
    }

    async deleteWorld(world: string): Promise<void> {
        await this.#session.request(world, { case: "deleteWorld", value: {} }, "done");
    }

    getState(world: string): Promise<State> {
        return this.#session.request(world, { case: "getState", value: {} }, "state");
    }

    getScene(world: string): Promise<Scene> {
        return this.#session.request(world, { case: "getScene", value: {} }, "scene");
    }

    /** The whole world between two ticks, as a file that `putWorld` restores. */
    async getCheckpoint(world: string): Promise<Uint8Array> {
        return (await this.#session.request(world, { case: "getCheckpoint", value: {} }, "checkpoint")).file;
    }

    /** Applies the commands, then advances a paused world. */
    stepWorld(
        world: string,
        ticks = 1,
        commands: readonly Command[] = [],
        { events = [] }: StepOptions = {},
    ): Promise<State> {
        const value = { ticks, commands: commands.map((action) => ({ action })), events: [...events] };
        return this.#session.request(world, { case: "stepWorld", value }, "state");
    }

    /** Applies the commands in order between two ticks, all or none. */
    sendCommands(world: string, commands: readonly Command[], options: ProgressOptions = {}): Promise<BatchResult> {
        const value = { commands: commands.map((action) => ({ action })) };
        return this.#session.request(world, { case: "commands", value }, "results", options);
    }

    /** Follows a world in place of any other. Resolves once the mirror holds all of it. */
    subscribe(world: string, options: SubscribeOptions = {}): Promise<Mirror> {
        const subscription = new Subscription(world, options);
        const value = { events: [...(options.events ?? [])] };
        // Whatever arrives before the reply belongs to the stream before.
        this.#session
            .request(world, { case: "subscribe", value }, "done", { onReply: () => this.#follow(subscription) })
            .catch((error) => subscription.cancel(error));
        return subscription.ready;
    }

    async unsubscribe(): Promise<void> {
        await this.#session.request("", { case: "unsubscribe", value: {} }, "done", {
            onReply: () => this.#follow(undefined),
        });
    }

    #follow(subscription: Subscription | undefined): void {
        this.#subscription?.cancel();
        this.#subscription = subscription;
    }
}

function toBytes(file: Uint8Array | string): Uint8Array {
    return typeof file === "string" ? new TextEncoder().encode(file) : file;
}
