export { Client, type Command, type ConnectOptions, type PutOptions } from "./client.js";
export { TumbleError } from "./error.js";
export type { Mirror, MirroredBody, MirrorUpdate, Rotation, Vector } from "./mirror.js";
export type { SubscribeOptions } from "./subscription.js";
export type { BatchResult } from "./tumble/v1/command_pb.js";
export {
    type Body,
    Body_Type as BodyType,
    type Collider,
    Collision_Mode as CollisionMode,
    ImportOptions_Up as UpAxis,
    Joint_Type as JointType,
    type Mesh,
    type Scene,
} from "./tumble/v1/scene_pb.js";
export type { Status, WorldInfo } from "./tumble/v1/session_pb.js";
export type { State } from "./tumble/v1/state_pb.js";
