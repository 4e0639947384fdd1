// A typed method for each request of the protocol.

import type { MessageInitShape } from "@bufbuild/protobuf";
import { Connection, type ConnectionState, type ConnectOptions } from "./connection.js";
import { MovedError, TumbleError } from "./error.js";
import type { Mirror } from "./mirror.js";
import { toBytes, type Upload } from "./scene.js";
import type { Session } from "./session.js";
import { type SubscribeOptions, Subscription } from "./subscription.js";
import { type Dial, webSocketDial } from "./transport.js";
import type { BatchResult, CommandSchema } from "./tumble/v1/command_pb.js";
import type { Event_Kind } from "./tumble/v1/event_pb.js";
import type { InputsSchema, MintToken, MintTokenSchema, Token } from "./tumble/v1/player_pb.js";
import type { Scene } from "./tumble/v1/scene_pb.js";
import {
    type AssetInfo,
    GetScene_Format,
    type History,
    type PutWorldSchema,
    type Status,
    type WorldInfo,
} from "./tumble/v1/session_pb.js";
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

export interface RepeatOptions {
    /** Such as a UUID. A request that repeats it is not applied again, and gets the first one's answer. */
    idempotencyKey?: string;
}

export interface StepOptions extends RepeatOptions {
    /** The kinds that the state should carry; default: none. */
    events?: readonly Event_Kind[];
}

export interface PastOptions {
    /** A retained one; default: the present, or for a rewind the start. */
    tick?: bigint;
}

export interface BranchOptions extends PastOptions {
    /** Default: as the world is now. */
    paused?: boolean;
}

export interface Grant extends Pick<MintToken, "role" | "player" | "layers" | "radius"> {
    world: string;
}

/** A longer trail of nodes, each pointing to the next, is taken for a loop. */
const MOST_MOVES = 16;

/**
 * A connection to a server, which mends itself. Requests may overlap, and fail with a TumbleError.
 *
 * It goes to another node when its world does: the one that it subscribes to, or with no subscription any that it asks
 * about.
 */
export class Client {
    /** Resolves, with the reason, once the connection has ended for good. */
    readonly closed: Promise<TumbleError>;

    readonly #connection: Connection;
    #subscription: Subscription | undefined;
    /** Requests that wait for a move to end, each with its place in the order in which they were made. */
    #held: { place: number; send(): void }[] = [];
    #requestCount = 0;

    private constructor(server: string, dial: Dial, options: ConnectOptions) {
        this.#connection = new Connection(server, dial, options, {
            opened: (session) => this.#subscription?.resume(session),
            lost: (reason) => this.#subscription?.interrupt(reason),
        });
        this.closed = this.#connection.closed;
        this.closed.then((reason) => this.#subscription?.end(reason));
    }

    /** Connects to the address that `tumble serve` prints, such as "http://127.0.0.1:7400". */
    static async connect(server: string | URL, options: ConnectOptions = {}): Promise<Client> {
        const client = new Client(String(server), await webSocketDial(server), options);
        await client.#connection.ready;
        return client;
    }

    get state(): ConnectionState {
        return this.#connection.state;
    }

    /** The address that it connects to, which changes when it follows a world. */
    get server(): string {
        return this.#connection.server;
    }

    get serverVersion(): string {
        return this.#connection.welcome.serverVersion;
    }

    /** What a signed token allows, and in which world. The admin has none. */
    get grant(): Grant | undefined {
        const { grant, world } = this.#connection.welcome;
        return grant && { world, role: grant.role, player: grant.player, layers: grant.layers, radius: grant.radius };
    }

    /** The size of all the server's messages so far, through reconnections. */
    get bytesReceived(): number {
        return this.#connection.bytesReceived;
    }

    close(): void {
        this.#follow(undefined);
        this.#connection.close(new TumbleError("disconnected", "the client was closed"));
    }

    /** Resolves with the round trip in milliseconds, which includes any wait behind earlier requests. */
    async ping(): Promise<number> {
        const sentAt = performance.now();
        await this.#request("", { case: "ping", value: {} }, "done");
        return performance.now() - sentAt;
    }

    getStatus(): Promise<Status> {
        return this.#request("", { case: "getStatus", value: {} }, "status");
    }

    async listWorlds(): Promise<WorldInfo[]> {
        return (await this.#request("", { case: "listWorlds", value: {} }, "worlds")).worlds;
    }

    /** Creates or replaces a world from a scene, or the contents of a scene file, a checkpoint or a recording. */
    putWorld(world: string, file: Upload, { onProgress, ...options }: PutOptions = {}): Promise<WorldInfo> {
        const value = { ...options, file: toBytes(file) };
        return this.#request(world, { case: "putWorld", value }, "worldInfo", { onProgress, isSlow: true });
    }

    /** Cooks the contents of a scene file into a mesh of that name, for `createBody` to use. */
    putAsset(
        world: string,
        name: string,
        file: Upload,
        { onProgress, ...options }: AssetOptions = {},
    ): Promise<AssetInfo> {
        const value = { ...options, name, file: toBytes(file) };
        return this.#request(world, { case: "putAsset", value }, "assetInfo", { onProgress, isSlow: true });
    }

    async deleteWorld(world: string): Promise<void> {
        await this.#request(world, { case: "deleteWorld", value: {} }, "done");
    }

    getState(world: string, value: PastOptions = {}): Promise<State> {
        return this.#request(world, { case: "getState", value }, "state", { isSlow: value.tick !== undefined });
    }

    getScene(world: string, value: PastOptions = {}): Promise<Scene> {
        return this.#request(world, { case: "getScene", value }, "scene", { isSlow: true });
    }

    /** The scene as a cooked file, or as glTF with physics. */
    async getSceneFile(world: string, type: "tumble" | "glb", options: PastOptions = {}): Promise<Uint8Array> {
        const value = { ...options, format: type === "glb" ? GetScene_Format.GLB : GetScene_Format.TUMBLE };
        return (await this.#request(world, { case: "getScene", value }, "sceneFile", { isSlow: true })).file;
    }

    /** The whole world between two ticks, as a file that `putWorld` restores. */
    async getCheckpoint(world: string, value: PastOptions = {}): Promise<Uint8Array> {
        return (await this.#request(world, { case: "getCheckpoint", value }, "checkpoint", { isSlow: true })).file;
    }

    /** Which ticks are retained. */
    getHistory(world: string): Promise<History> {
        return this.#request(world, { case: "getHistory", value: {} }, "history");
    }

    /** Retained history, by default all of it, as a file that `putWorld` plays back. */
    async getRecording(world: string, value: { fromTick?: bigint; toTick?: bigint } = {}): Promise<Uint8Array> {
        return (await this.#request(world, { case: "getRecording", value }, "recording", { isSlow: true })).file;
    }

    /** Takes a world back, and forgets what came after. */
    rewindWorld(world: string, value: BranchOptions = {}): Promise<WorldInfo> {
        return this.#request(world, { case: "rewindWorld", value }, "worldInfo", { isSlow: true });
    }

    /** Copies a world to a name that no world has. */
    forkWorld(world: string, name: string, options: BranchOptions = {}): Promise<WorldInfo> {
        return this.#request(world, { case: "forkWorld", value: { ...options, name } }, "worldInfo", { isSlow: true });
    }

    /** Applies the commands, then advances a paused world. */
    stepWorld(
        world: string,
        ticks = 1,
        commands: readonly Command[] = [],
        { events = [], idempotencyKey }: StepOptions = {},
    ): Promise<State> {
        const value = { ticks, commands: commands.map((action) => ({ action })), events: [...events], idempotencyKey };
        return this.#request(world, { case: "stepWorld", value }, "state", { isSlow: true });
    }

    /** Applies the commands in order between two ticks, all or none. */
    applyCommands(
        world: string,
        commands: readonly Command[],
        { onProgress, idempotencyKey }: ProgressOptions & RepeatOptions = {},
    ): Promise<BatchResult> {
        const value = { commands: commands.map((action) => ({ action })), idempotencyKey };
        const isSlow = commands.some(mayTakeLong);
        return this.#request(world, { case: "commands", value }, "results", { onProgress, isSlow });
    }

    /** Signs a token for the world, such as `{ role: Role.PLAYER, player: "ada" }`. */
    mintToken(world: string, value: MessageInitShape<typeof MintTokenSchema>): Promise<Token> {
        return this.#request(world, { case: "mintToken", value }, "token");
    }

    /** The names of those that have joined, in order. */
    async listPlayers(world: string): Promise<string[]> {
        const { players } = await this.#request(world, { case: "listPlayers", value: {} }, "players");
        return players.map(({ name }) => name);
    }

    /** Ends a player's session, and refuses the tokens that it has been given so far. */
    async removePlayer(world: string, player: string, reason = ""): Promise<void> {
        await this.#request(world, { case: "removePlayer", value: { player, reason } }, "done");
    }

    /** From a player to the rules, or from the rules to `recipients`, who are by default everyone. Text goes as UTF-8. */
    async sendMessage(world: string, data: Uint8Array | string, recipients: readonly string[] = []): Promise<void> {
        const value = { data: toBytes(data), recipients: [...recipients] };
        await this.#request(world, { case: "sendMessage", value }, "done");
    }

    /** Applies the commands, and lets a world that holds after `tick` go on. */
    answerTick(world: string, tick: bigint, commands: readonly Command[] = []): Promise<BatchResult> {
        const value = { tick, commands: commands.map((action) => ({ action })) };
        return this.#request(world, { case: "answerTick", value }, "results", { isSlow: commands.some(mayTakeLong) });
    }

    /** @internal For a `Player`. They are not answered, and are dropped while there is no connection. */
    sendInputs(world: string, value: MessageInitShape<typeof InputsSchema>): void {
        if (this.state === "connected" && !this.#connection.move) {
            this.#connection.session.tell(world, { case: "inputs", value });
        }
    }

    /** Follows a world in place of any other, through reconnections. Resolves once the mirror holds all of it. */
    async subscribe(world: string, options: SubscribeOptions = {}): Promise<Mirror> {
        const subscription = new Subscription(world, options, (moved) => this.#connection.follow(moved));
        const request = this.#pursue(
            (session) => subscription.request(session, () => this.#follow(subscription)),
            () => true,
        );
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

    readonly #request: Session["request"] = (world, ...rest) =>
        this.#pursue(
            (session) => session.request(world, ...rest),
            () => !this.#subscription || this.#subscription.isOver || this.#subscription.world === world,
        );

    /** Sends a request, and again wherever its world has gone. One that is told of a move was not applied. */
    async #pursue<Reply>(send: (session: Session) => Promise<Reply>, mayFollow: () => boolean): Promise<Reply> {
        const place = this.#requestCount++;
        for (let moves = 0; ; moves++) {
            try {
                return await this.#whenSettled(place, async () => send(this.#connection.session));
            } catch (error) {
                if (!(error instanceof MovedError) || moves === MOST_MOVES || !mayFollow()) {
                    throw error;
                }
                this.#connection.follow(error);
            }
        }
    }

    #whenSettled<Reply>(place: number, send: () => Promise<Reply>): Promise<Reply> {
        const move = this.#connection.move;
        if (!move && this.#held.length === 0) {
            return send();
        }
        return new Promise((resolve) => {
            this.#held.push({ place, send: () => resolve(send()) });
            move?.then(() => {
                for (const held of this.#held.splice(0).sort((one, other) => one.place - other.place)) {
                    held.send();
                }
            });
        });
    }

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
    return ["step", "addMesh", "updateBody", "setPrefab"].includes(command.case ?? "");
}
