export type { PlayedBody } from "./actor.js";
export {
    type AssetOptions,
    type BranchOptions,
    Client,
    type Command,
    type Grant,
    type PastOptions,
    type ProgressOptions,
    type PutOptions,
    type RepeatOptions,
    type StepOptions,
} from "./client.js";
export type { ConnectionState, ConnectOptions } from "./connection.js";
export { TumbleError } from "./error.js";
export type { Mirror, MirroredBody, MirrorUpdate } from "./mirror.js";
export type { Playback, PlaybackUpdate } from "./playback.js";
export type { Pose, Rotation, Vector } from "./pose.js";
export { createScene, type SceneInit, type Upload } from "./scene.js";
export type { SubscribeOptions } from "./subscription.js";
export type { BatchResult } from "./tumble/v1/command_pb.js";
export type { Vehicle, WheelState } from "./tumble/v1/controller_pb.js";
export { type Event, Event_Kind as EventKind } from "./tumble/v1/event_pb.js";
export { type GameMessage, MintToken_Role as Role, type Refusal, type Token } from "./tumble/v1/player_pb.js";
export type { ContactPoint } from "./tumble/v1/query_pb.js";
export type { BodyMeasures } from "./tumble/v1/report_pb.js";
export {
    Axis,
    type Body,
    Body_Type as BodyType,
    type Collider,
    Collider_Combine as Combine,
    type Collision,
    Collision_Mode as CollisionMode,
    ImportOptions_Up as UpAxis,
    type Joint,
    Joint_Type as JointType,
    type Mesh,
    type Scene,
} from "./tumble/v1/scene_pb.js";
export type { AssetInfo, History, Status, WorldInfo } from "./tumble/v1/session_pb.js";
export type { BodyState, State } from "./tumble/v1/state_pb.js";
