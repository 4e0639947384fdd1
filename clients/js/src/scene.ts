// Scenes that are made in code, and what an upload may be.

import { create, isMessage, type MessageInitShape, toJsonString } from "@bufbuild/protobuf";
import { type Scene, SceneSchema } from "./tumble/v1/scene_pb.js";

/** A scene in which any field may be left out. */
export type SceneInit = MessageInitShape<typeof SceneSchema>;

/** The contents of a file, or a scene. */
export type Upload = Uint8Array | string | Scene;

export function createScene(init: SceneInit): Scene {
    return create(SceneSchema, init);
}

export function toBytes(upload: Upload): Uint8Array {
    const file = isMessage(upload, SceneSchema) ? toJsonString(SceneSchema, upload) : upload;
    return typeof file === "string" ? new TextEncoder().encode(file) : file;
}
