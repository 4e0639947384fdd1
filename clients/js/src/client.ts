// A typed method for each request of the protocol.

import type { MessageInitShape } from "@bufbuild/protobuf";
import { Connection, type ConnectionState, type ConnectOptions } from "./connection.js";
import { TumbleError } from "./error.js";
import type { Mirror } from "./mirror.js";
import type { Session } from "./session.js";
import { type SubscribeOptions, Subscription } from "./subscription.js";
import { type Dial, webSocketDial } from "./transport.js";
import type { BatchResult, CommandSchema } from "./tumble/v1/command_pb.js";
import type { Event_Kind } from "./tumble/v1/event_pb.js";
import type { Scene } from "./tumble/v1/scene_pb.js";
import type { AssetInfo, PutWorldSchema, Status, WorldInfo } from "./tumble/v1/session_pb.js";
import type { State } from "./tumble/v1/state_pb.js";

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

/** A connection to a server, which mends itself. Requests may overlap, and fail with a TumbleError. */
export class Client {
    /** Resolves, with the reason, once the connection has ended for good. */
    readonly closed: Promise<TumbleError>;

    readonly #connection: Connection;
    #subscription: Subscription | undefined;

    private constructor(dial: Dial, options: ConnectOptions) {
        this.#connection = new Connection(dial, options, {
            opened: (session) => this.#subscription?.resume(session),
            lost: (reason) => this.#subscription?.interrupt(reason),
        });
        this.closed = this.#connection.closed;
        this.closed.then((reason) => this.#subscription?.end(reason));
    }

    /** Connects to the address that `tumble serve` prints, such as "http://127.0.0.1:7400". */
    static async connect(server: string | URL, options: ConnectOptions = {}): Promise<Client> {
        const client = new Client(await webSocketDial(server), options);
        await client.#connection.ready;
        return client;
    }

    get state(): ConnectionState {
        return this.#connection.state;
    }

    get serverVersion(): string {
        return this.#connection.serverVersion;
    }

    close(): void {
        this.#follow(undefined);
        this.#connection.close(new TumbleError("disconnected", "the client was closed"));
    }

    /** Resolves with the round trip in milliseconds, which includes any wait behind earlier requests. */
    async ping(): Promise<number> {
        const sentAt = performance.now();
        await this.#connection.session.ping();
        return performance.now() - sentAt;
    }

    getStatus(): Promise<Status> {
        return this.#request("", { case: "getStatus", value: {} }, "status");
    }

    async listWorlds(): Promise<WorldInfo[]> {
        return (await this.#request("", { case: "listWorlds", value: {} }, "worlds")).worlds;
    }

    /** Creates or replaces a world from the contents of a scene file or a checkpoint. */
    putWorld(
        world: string,
        file: Uint8Array | string,
        { onProgress, ...options }: PutOptions = {},
    ): Promise<WorldInfo> {
        const value = { ...options, file: toBytes(file) };
        return this.#request(world, { case: "putWorld", value }, "worldInfo", { onProgress, isSlow: true });
    }

    /** Cooks the contents of a scene file into a mesh of that name, for `createBody` to use. */
    putAsset(
        world: string,
        name: string,
        file: Uint8Array | string,
        { onProgress, ...options }: AssetOptions = {},
    ): Promise<AssetInfo> {
        const value = { ...options, name, file: toBytes(file) };
        return this.#request(world, { case: "putAsset", value }, "assetInfo", { onProgress, isSlow: true });
    }

    async deleteWorld(world: string): Promise<void> {
        await this.#request(world, { case: "deleteWorld", value: {} }, "done");
    }

    getState(world: string): Promise<State> {
        return this.#request(world, { case: "getState", value: {} }, "state");
    }

    getScene(world: string): Promise<Scene> {
        return this.#request(world, { case: "getScene", value: {} }, "scene", { isSlow: true });
    }

    /** The whole world between two ticks, as a file that `putWorld` restores. */
    async getCheckpoint(world: string): Promise<Uint8Array> {
        return (await this.#request(world, { case: "getCheckpoint", value: {} }, "checkpoint", { isSlow: true })).file;
    }

    /** Applies the commands, then advances a paused world. */
    stepWorld(
        world: string,
        ticks = 1,
        commands: readonly Command[] = [],
        { events = [] }: StepOptions = {},
    ): Promise<State> {
        const value = { ticks, commands: commands.map((action) => ({ action })), events: [...events] };
        return this.#request(world, { case: "stepWorld", value }, "state", { isSlow: true });
    }

    /** Applies the commands in order between two ticks, all or none. */
    sendCommands(world: string, commands: readonly Command[], options: ProgressOptions = {}): Promise<BatchResult> {
        const value = { commands: commands.map((action) => ({ action })) };
        const isSlow = commands.some(mayTakeLong);
        return this.#request(world, { case: "commands", value }, "results", { ...options, isSlow });
    }

    /** Follows a world in place of any other, through reconnections. Resolves once the mirror holds all of it. */
    async subscribe(world: string, options: SubscribeOptions = {}): Promise<Mirror> {
        const session = this.#connection.session;
        const subscription = new Subscription(world, options);
        const request = subscription.request(session, () => this.#follow(subscription));
        request.catch((error) => subscription.cancel(error));
        this.#subscription?.yieldTo(request);
        return subscription.ready;
    }

    /** Also works while there is no connection. */
    async unsubscribe(): Promise<void> {
        this.#follow(undefined);
        if (this.state === "connected") {
            // An earlier `subscribe` may yet be accepted.
            const onReply = () => this.#follow(undefined);
            await this.#request("", { case: "unsubscribe", value: {} }, "done", { onReply });
        }
    }

    readonly #request: Session["request"] = async (...request) => this.#connection.session.request(...request);

    #follow(subscription: Subscription | undefined): void {
        this.#subscription?.cancel();
        this.#subscription = subscription;
    }
}

/** With many ticks, or with cooking. */
function mayTakeLong(command: Command): boolean {
    if (command.case === "createBody") {
        const { mesh, colliders = [] } = command.value;
        return !!mesh || colliders.some(({ shape }) => shape?.case === "levelSet" || shape?.case === "triangleMesh");
    }
    return command.case === "step" || command.case === "addMesh" || command.case === "updateBody";
}

function toBytes(file: Uint8Array | string): Uint8Array {
    return typeof file === "string" ? new TextEncoder().encode(file) : file;
}
