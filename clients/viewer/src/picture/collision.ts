// The parts that a body is seen as, and those that the engine collides with.

import { Box3, Matrix4, Vector3 } from "three";
import type { Body, Mesh } from "tumble-client";
import type { Meshes } from "../cast.js";
import { toPose } from "./geometry.js";
import { meshPart, type Part, shapePart } from "./shapes.js";

export interface ColliderPart extends Part {
    /** Among the body's colliders. */
    readonly index: number;
    readonly isSensor: boolean;
}

export function colliderParts(body: Body, meshes: Meshes): ColliderPart[] {
    return body.colliders.flatMap(({ shape, position, rotation, sensor = body.sensor ?? false }, index) => {
        const part = shape.case && shapePart(shape.case, shape.value, meshes);
        part?.transform.premultiply(toPose(position, rotation));
        return part ? { ...part, index, isSensor: sensor } : [];
    });
}

export function solidParts(body: Body, meshes: Meshes): ColliderPart[] {
    return colliderParts(body, meshes).filter(({ isSensor }) => !isSensor);
}

/** Its mesh, or else its colliders. */
export function lookParts(body: Body, meshes: Meshes): Part[] {
    const mesh = meshPart(meshes.get(body.mesh), body.scale);
    return mesh ? [mesh] : solidParts(body, meshes);
}

/** The triangles that a query for complex collision sees. If there are none, it sees the colliders. */
export function complexPart(body: Body, meshes: Meshes): Part | undefined {
    const part = body.colliders.length > 0 ? meshPart(complexMesh(body, meshes), body.scale) : undefined;
    return part?.triangles ? part : undefined;
}

function complexMesh({ mesh, collision }: Body, meshes: Meshes): Mesh | undefined {
    const lods = meshes.get(mesh)?.lods ?? [];
    const level = Math.min(collision?.lod ?? 0, lods.length);
    return meshes.get(collision?.complexMesh || (lods[level - 1] ?? mesh));
}

const frame = new Matrix4();
const axis = new Vector3();

/** The tightest box along the world's axes. It is empty if there are no parts. */
export function boundsOf(parts: readonly Part[], pose: Matrix4): Box3 {
    const bounds = new Box3();
    for (const { transform, reach } of parts) {
        const cells = frame.multiplyMatrices(pose, transform).elements;
        for (let row = 0; row < 3; row++) {
            const centre = cells[12 + row] as number;
            axis.set(cells[row] as number, cells[4 + row] as number, cells[8 + row] as number);
            bounds.max.setComponent(row, Math.max(bounds.max.getComponent(row), centre + reach(axis)));
            bounds.min.setComponent(row, Math.min(bounds.min.getComponent(row), centre - reach(axis.negate())));
        }
    }
    return bounds;
}
