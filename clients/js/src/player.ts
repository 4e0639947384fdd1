// Playing a game: say what the player wants in each frame, and draw its character where this predicts it.
//
// This is the entry point "tumble-client/player". Its WebAssembly is loaded by the first `join`.

import { create, fromBinary, type MessageInitShape, toBinary } from "@bufbuild/protobuf";
import type { Client, Command } from "./client.js";
import { TumbleError } from "./error.js";
import type { Mirror } from "./mirror.js";
import type { Playback, PlaybackUpdate } from "./playback.js";
import type { Pose, Rotation, Vector } from "./pose.js";
import { Predictor } from "./predictor.js";
import type { SubscribeOptions } from "./subscription.js";
import { CommandSchema } from "./tumble/v1/command_pb.js";
import type { DriveVehicleSchema, GrabSchema, MoveHoldSchema, ReleaseSchema } from "./tumble/v1/controller_pb.js";
import { InputsSchema, MintToken_Role } from "./tumble/v1/player_pb.js";

/** A player's commands give bodies by id. */
type ById<Init> = Omit<Init, "body" | "holder" | "$typeName" | "$unknown">;

export type VehicleControls = ById<MessageInitShape<typeof DriveVehicleSchema>>;
export type GrabOptions = ById<MessageInitShape<typeof GrabSchema>>;
export type MoveHoldOptions = ById<MessageInitShape<typeof MoveHoldSchema>>;
export type ReleaseOptions = ById<MessageInitShape<typeof ReleaseSchema>>;

/** Its pose is the one to draw it at. */
export interface PredictedCharacter extends Pose {
    readonly id: number;
    readonly velocity: Vector;
    /** What it stands on; 0 in the air. */
    readonly groundId: number;
}

/** The playback's update, which also has the player's own body as the server had it, and the prediction. */
export interface PlayerFrame extends PlaybackUpdate {
    /** Absent while the player owns none. */
    readonly character: PredictedCharacter | undefined;
    /** The tick that the player lives in, ahead of the server. */
    readonly tick: number;
    /** The tick at which other bodies are shown, and so the one to judge a shot at. */
    readonly atTick: number;
    /** From sending an input to hearing that it came. */
    readonly roundTripMs: number;
    /** How many metres the snapshots since the last frame moved the character, before smoothing; absent if none came. */
    readonly correction: number | undefined;
    /** How many inputs have missed their ticks so far. */
    readonly lateInputs: number;
    /** How many ticks have had to be predicted again so far. */
    readonly replayedTicks: number;
}

type Numbers = readonly [id: number, ...Vector, ...Rotation, ...Vector, groundId: number, ...Timing];
type Timing = readonly [number, number, number, number, number, number, number];

/** The methods that command throw a TumbleError for a malformed command. The server's objections go to `onRefusal`. */
export class Player {
    readonly playback: Playback;

    readonly #client: Client;
    readonly #predictor: Predictor;

    private constructor(
        client: Client,
        predictor: Predictor,
        readonly mirror: Mirror,
    ) {
        this.#client = client;
        this.#predictor = predictor;
        this.playback = mirror.play();
    }

    /**
     * Subscribes to the world of the client's token, which must be a player's, by default with compact poses. It plays
     * on through reconnections, until the client closes or unsubscribes.
     */
    static async join(client: Client, options: SubscribeOptions = {}): Promise<Player> {
        const { grant } = client;
        if (grant?.role !== MintToken_Role.PLAYER) {
            throw new TumbleError("forbidden", "playing takes a token that was minted for a player");
        }
        const predictor = await Predictor.create();
        const mirror = await client.subscribe(grant.world, {
            encoding: "compact",
            ...options,
            onBytes(message, arrival) {
                predictor.apply(message, arrival / 1000);
                options.onBytes?.(message, arrival);
            },
        });
        return new Player(client, predictor, mirror);
    }

    /** The character keeps this velocity, and this turn about +Y, until it is given others. */
    drive(velocity: readonly number[], heading?: number): void {
        this.#command({ case: "driveCharacter", value: { velocity: [...velocity], heading } });
    }

    /** With the next input, if it stands then. */
    jump(): void {
        this.#command({ case: "driveCharacter", value: { jump: true } });
    }

    /** Chooses among the player's characters. The default is the first. */
    control(bodyId: number): void {
        this.#command({ case: "driveCharacter", value: { bodyId } });
    }

    /** Call it in each frame at the wheel. */
    driveVehicle(value: VehicleControls): void {
        this.#command({ case: "driveVehicle", value });
    }

    /** In this and the next two, the default holder is the character. */
    grab(value: GrabOptions): void {
        this.#command({ case: "grab", value });
    }

    moveHold(value: MoveHoldOptions): void {
        this.#command({ case: "moveHold", value });
    }

    release(value: ReleaseOptions = {}): void {
        this.#command({ case: "release", value });
    }

    /** Call this in each frame, after commanding, in place of the playback's. It sends the inputs that are due. */
    advance(): PlayerFrame {
        // Not a frame's own time stamp, which may be well before the inputs are sent.
        const now = performance.now();
        const update = this.playback.advance(now);
        const [numbers, inputs] = this.#predictor.advance(now / 1000, this.playback.tick);
        if (inputs.length > 0) {
            this.#client.sendInputs(this.mirror.world, fromBinary(InputsSchema, inputs));
        }
        return { ...update, ...readPrediction([...numbers] as unknown as Numbers) };
    }

    #command(action: Command): void {
        this.#predictor.command(toBinary(CommandSchema, create(CommandSchema, { action })));
    }
}

function readPrediction(numbers: Numbers): Omit<PlayerFrame, keyof PlaybackUpdate> {
    const [id, x, y, z, qx, qy, qz, qw, vx, vy, vz, groundId, ...timing] = numbers;
    const [tick, atTick, roundTrip, isChecked, correction, lateInputs, replayedTicks] = timing;
    const character = {
        id,
        position: [x, y, z],
        rotation: [qx, qy, qz, qw],
        velocity: [vx, vy, vz],
        groundId,
    } as const;
    return {
        character: id ? character : undefined,
        tick,
        atTick,
        roundTripMs: 1000 * roundTrip,
        correction: isChecked ? correction : undefined,
        lateInputs,
        replayedTicks,
    };
}
