// Turns the user's files and import options into a new world.

import { signal } from "@preact/signals";
import { Box3, Vector3 } from "three";
import { zipSync } from "three/addons/libs/fflate.module.js";
import { BodyType, type Client, type CollisionMode, type Command, UpAxis } from "tumble-client";
import { boundsOf, lookParts } from "../picture/collision.js";
import { toPose, toVector } from "../picture/geometry.js";
import { create, type Source } from "./creation.js";
import { showsLibrary } from "./settings.js";

export interface ImportChoices {
    dynamic: boolean;
    ground: boolean;
    up: UpAxis;
    mode?: CollisionMode;
    tolerance?: number;
    maxParts?: number;
    lod?: number;
    scale?: number;
}

const LARGEST_UPLOAD = 256 * 2 ** 20;
/** Of several files, the first of these types is the scene. */
const SCENE_TYPES = ["json", "gltf", "glb", "ogex", "fbx", "dae", "obj", "stl", "ply"];

export const choices = signal<ImportChoices>({ dynamic: true, ground: true, up: UpAxis.FROM_FILE });

/** Several files are a scene and those that it names. */
export function importFiles(files: readonly File[]): void {
    const main =
        SCENE_TYPES.flatMap((type) => files.filter(({ name }) => name.toLowerCase().endsWith(`.${type}`)))[0] ??
        files[0];
    if (main) {
        showsLibrary.value = true;
        create({
            title: main.name,
            isFile: true,
            name: main.name.replace(/\.[^.]*$/, ""),
            read: () => read(main, files),
        });
    }
}

async function read(main: File, files: readonly File[]): Promise<Source> {
    if (files.reduce((sum, { size }) => sum + size, 0) > LARGEST_UPLOAD) {
        throw new Error("An upload may be at most 256 MiB.");
    }
    const entries = await Promise.all(
        files.map(async (file) => [file.name, new Uint8Array(await file.arrayBuffer())] as const),
    );
    const isAlone = entries.length === 1;
    const file = (isAlone && entries[0]?.[1]) || zipSync(Object.fromEntries(entries), { level: 0 });
    const fileName = isAlone ? main.name : `${main.name}.zip`;
    const letters = String.fromCharCode(...file.subarray(0, 7));
    if (letters.startsWith("\x89TUM")) {
        // Tumble's own files are finished worlds.
        return { file, fileName, isRecording: letters.endsWith("REC") };
    }
    // Scene JSON has a ground if it wants one.
    const ground = choices.value.ground && !/\.json$/i.test(main.name);
    return { file, fileName, options: { ...choices.value, ground }, prepare: ground ? lift : undefined };
}

/** The ground touches a model from below. One that nothing else holds is raised, so that it is seen to fall. */
async function lift(client: Client, world: string): Promise<void> {
    const scene = await client.getScene(world);
    const meshes = new Map(scene.meshes.map((mesh) => [mesh.name, mesh]));
    const model = scene.bodies.slice(0, -1);
    if (scene.joints.length > 0 || model.some(({ type }) => type !== BodyType.DYNAMIC)) {
        return;
    }
    const bounds = new Box3();
    for (const body of model) {
        bounds.union(boundsOf(lookParts(body, meshes), toPose(body.position, body.rotation)));
    }
    const size = Math.max(...bounds.getSize(new Vector3()));
    const rise = new Vector3(0, Math.min(size / 2, Math.max(2, size / 10)), 0);
    const commands = model.map(
        ({ id, position }): Command => ({
            case: "setPose",
            value: { bodyId: id, position: toVector(position).add(rise).toArray() },
        }),
    );
    await client.applyCommands(world, commands);
}
