// How each kind of collider, and a render mesh, is drawn.

import { BoxGeometry, type BufferGeometry, CapsuleGeometry, Matrix4, SphereGeometry, Vector3 } from "three";
import { ConvexGeometry } from "three/addons/geometries/ConvexGeometry.js";
import type { Body, Collider, Mesh } from "tumble-client";
import { edges, meshFrame, meshGeometry, scaling, segments, toPoints, toPose, toVector } from "./geometry.js";

/** Something to draw. Parts with the same key have the same geometry, and share a draw call. */
export interface Part {
    readonly key: string;
    /** From the geometry to the body's pivot. */
    readonly transform: Matrix4;
    surface(): BufferGeometry;
    outline(): BufferGeometry;
}

export type Meshes = ReadonlyMap<string, Mesh>;

type Shape = Collider["shape"];
type Kind = NonNullable<Shape["case"]>;
type ShapeOf = { [Case in Kind]: Extract<Shape, { case: Case }>["value"] };

/** Segments in a full circle. */
const ROUNDNESS = 24;

// The compiler refuses this table until it has a row for each shape in the schema.
const SHAPES: { [Case in Kind]: (shape: ShapeOf[Case], meshes: Meshes) => Part | undefined } = {
    sphere: ({ radius }) => ({
        key: "sphere",
        transform: new Matrix4().makeScale(radius, radius, radius),
        surface: () => new SphereGeometry(1, ROUNDNESS, ROUNDNESS / 2),
        outline: () => capsuleOutline(0),
    }),
    box: ({ halfExtents }) => polyhedron("box", scaling(toVector(halfExtents)), () => new BoxGeometry(2, 2, 2)),
    capsule: ({ radius, halfHeight }) => ({
        key: `capsule ${(halfHeight / radius).toPrecision(5)}`,
        transform: new Matrix4().makeScale(radius, radius, radius),
        surface: () => new CapsuleGeometry(1, (2 * halfHeight) / radius, ROUNDNESS / 4, ROUNDNESS),
        outline: () => capsuleOutline(halfHeight / radius),
    }),
    convex: ({ points }) => polyhedron(`convex ${points}`, new Matrix4(), () => new ConvexGeometry(toPoints(points))),
    triangleMesh: ({ mesh, scale }, meshes) => meshPart(meshes.get(mesh), scale),
    // A plane has no extent to instance; see ground.ts.
    plane: () => undefined,
};

const meshFrames = new WeakMap<Mesh, Matrix4>();

export function meshPart(mesh: Mesh | undefined, scale: readonly number[]): Part | undefined {
    if (!mesh?.indices.length) {
        return undefined;
    }
    const frame = meshFrames.get(mesh) ?? meshFrame(mesh);
    meshFrames.set(mesh, frame);
    const surface = () => meshGeometry(mesh, frame);
    // As a wireframe, the surface is every triangle's edges.
    return {
        key: `mesh ${mesh.name}`,
        transform: scaling(toVector(scale, 1)).multiply(frame),
        surface,
        outline: surface,
    };
}

export function colliderParts(body: Body, meshes: Meshes): Part[] {
    return body.colliders.flatMap(({ shape, position, rotation }) => {
        const part = shape.case && shapePart(shape.case, shape.value, meshes);
        part?.transform.premultiply(toPose(position, rotation));
        return part ?? [];
    });
}

function shapePart<Case extends Kind>(kind: Case, shape: ShapeOf[Case], meshes: Meshes): Part | undefined {
    return SHAPES[kind](shape, meshes);
}

function polyhedron(key: string, transform: Matrix4, surface: () => BufferGeometry): Part {
    return { key, transform, surface, outline: () => edges(surface()) };
}

/** Two profiles at right angles, and a ring round each centre, at a radius of 1. */
function capsuleOutline(halfHeight: number): BufferGeometry {
    const halfCircle = Array.from({ length: ROUNDNESS / 2 + 1 }, (_, i) => (2 * Math.PI * i) / ROUNDNESS);
    const cap = halfCircle.map((angle) => new Vector3(Math.cos(angle), Math.sin(angle) + halfHeight, 0));
    const profile = [...cap, ...cap.map((point) => point.clone().negate())];
    const ring = (y: number) => profile.map(({ x, y: up }) => new Vector3(x, y, up - Math.sign(up) * halfHeight));
    const loops = [profile, profile.map(({ x, y }) => new Vector3(0, y, x)), ring(halfHeight), ring(-halfHeight)];
    return segments(loops.flatMap((loop) => loop.flatMap((point, i) => [loop.at(i - 1) ?? point, point])));
}
