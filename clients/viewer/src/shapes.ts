// How each kind of collider, and a render mesh, is drawn.

import {
    BoxGeometry,
    BufferGeometry,
    CylinderGeometry,
    Float32BufferAttribute,
    LatheGeometry,
    Matrix4,
    SphereGeometry,
    Vector2,
    Vector3,
} from "three";
import { ConvexGeometry } from "three/addons/geometries/ConvexGeometry.js";
import type { Body, Collider, Mesh } from "tumble-client";
import { edges, meshFrame, meshGeometry, scaling, segments, toPoints, toPose, toVector } from "./geometry.js";
import { gridFrame, gridGeometry } from "./level_set.js";

/** Something to draw. Parts with the same key have the same geometry, and share a draw call. */
export interface Part {
    readonly key: string;
    /** From the geometry to the body's pivot. */
    readonly transform: Matrix4;
    surface(): BufferGeometry;
    outline(): BufferGeometry;
}

export type Meshes = ReadonlyMap<string, Mesh>;

export type Role = "solid" | "sensor";

type Shape = Collider["shape"];
type Kind = NonNullable<Shape["case"]>;
type ShapeOf = { [Case in Kind]: Extract<Shape, { case: Case }>["value"] };

/** Segments in a full circle. */
const ROUNDNESS = 24;
const CAP_STEPS = ROUNDNESS / 4;

// The compiler refuses this table until it has a row for each shape in the schema.
const SHAPES: { [Case in Kind]: (shape: ShapeOf[Case], meshes: Meshes) => Part | undefined } = {
    sphere: ({ radius }) => ({
        key: "sphere",
        transform: new Matrix4().makeScale(radius, radius, radius),
        surface: () => new SphereGeometry(1, ROUNDNESS, ROUNDNESS / 2),
        outline: () => roundOutline(capsuleProfile(1, 1, 0), [new Vector2(1, 0)]),
    }),
    box: ({ halfExtents }) => polyhedron("box", scaling(toVector(halfExtents)), () => new BoxGeometry(2, 2, 2)),
    capsule: ({ radius, halfHeight }) => capsulePart(radius, radius, halfHeight),
    taperedCapsule: ({ radiusTop, radiusBottom, halfHeight }) => capsulePart(radiusTop, radiusBottom, halfHeight),
    cylinder: ({ radius, halfHeight }) => {
        const rims = [new Vector2(1, -1), new Vector2(1, 1)];
        return {
            key: "cylinder",
            transform: new Matrix4().makeScale(radius, halfHeight, radius),
            surface: () => new CylinderGeometry(1, 1, 2, 2 * ROUNDNESS),
            outline: () => roundOutline([new Vector2(0, -1), ...rims, new Vector2(0, 1)], rims),
        };
    },
    convex: ({ points }) => polyhedron(`convex ${points}`, new Matrix4(), () => new ConvexGeometry(toPoints(points))),
    triangleMesh: ({ mesh, scale }, meshes) => meshPart(meshes.get(mesh), scale),
    levelSet: (shape, meshes) => levelSetPart(shape, meshes.get(shape.mesh)),
    heightfield: (field) => {
        const surface = () => heightfieldGeometry(field);
        return {
            key: `heightfield ${field.columns} ${field.heights}`,
            transform: new Matrix4().makeScale(field.cellSize, 1, field.cellSize),
            surface,
            outline: surface,
        };
    },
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

export function colliderParts(body: Body, meshes: Meshes, role: Role): Part[] {
    const colliders = body.colliders.filter(({ sensor = body.sensor }) => (sensor ? "sensor" : "solid") === role);
    return colliders.flatMap(({ shape, position, rotation }) => {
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

/** A grid that was not cooked with the scene is not streamed, and the mesh that it samples stands in for it. */
function levelSetPart({ resolution, scale }: ShapeOf["levelSet"], mesh: Mesh | undefined): Part | undefined {
    const grid = mesh?.levelSets.find((cooked) => cooked.resolution === resolution);
    if (!mesh || !grid) {
        return meshPart(mesh, scale);
    }
    const surface = () => gridGeometry(grid);
    const transform = scaling(toVector(scale, 1)).multiply(gridFrame(grid, mesh));
    return { key: `level set ${resolution} ${mesh.name}`, transform, surface, outline: surface };
}

function capsulePart(radiusTop: number, radiusBottom: number, halfHeight: number): Part {
    const size = Math.max(radiusTop, radiusBottom);
    const profile = () => capsuleProfile(radiusTop / size, radiusBottom / size, halfHeight / size);
    return {
        key: `capsule ${[radiusTop, radiusBottom, halfHeight].map((length) => (length / size).toPrecision(5))}`,
        transform: new Matrix4().makeScale(size, size, size),
        surface: () => new LatheGeometry(profile(), ROUNDNESS),
        outline: () => roundOutline(profile(), profile().slice(CAP_STEPS, CAP_STEPS + 2)),
    };
}

/** Half of the hull of two circles, from the bottom up: an arc of each, which end where the side touches them. */
function capsuleProfile(radiusTop: number, radiusBottom: number, halfHeight: number): Vector2[] {
    const slope = (radiusBottom - radiusTop) / (2 * halfHeight) || 0;
    const side = Math.asin(Math.max(-1, Math.min(slope, 1)));
    const arc = (radius: number, centre: number, from: number, to: number) =>
        Array.from({ length: CAP_STEPS + 1 }, (_, i) => {
            const angle = from + ((to - from) * i) / CAP_STEPS;
            return new Vector2(radius * Math.cos(angle), centre + radius * Math.sin(angle));
        });
    return [...arc(radiusBottom, -halfHeight, -Math.PI / 2, side), ...arc(radiusTop, halfHeight, side, Math.PI / 2)];
}

/** A solid of revolution about Y: its profile at each quarter turn, and a ring through each of `rings`. */
function roundOutline(profile: readonly Vector2[], rings: readonly Vector2[]): BufferGeometry {
    const turned = ({ x, y }: Vector2, turns: number) =>
        new Vector3(x * Math.cos(2 * Math.PI * turns), y, x * Math.sin(2 * Math.PI * turns));
    const lines = [
        ...[0, 0.25, 0.5, 0.75].map((turns) => profile.map((point) => turned(point, turns))),
        ...rings.map((point) => Array.from({ length: ROUNDNESS + 1 }, (_, i) => turned(point, i / ROUNDNESS))),
    ];
    return segments(lines.flatMap((line) => line.flatMap((point, i) => [line[i - 1] ?? point, point])));
}

/** With cells 1 wide, each split along the same diagonal as in the engine. */
function heightfieldGeometry({ rows, columns, heights }: ShapeOf["heightfield"]): BufferGeometry {
    const positions = heights.flatMap((height, i) => [i % columns, height, Math.floor(i / columns)]);
    const indices: number[] = [];
    for (let row = 0; row + 1 < rows; row++) {
        for (let corner = row * columns; corner + 1 < (row + 1) * columns; corner++) {
            const last = corner + columns + 1;
            indices.push(corner, last - 1, last, corner, last, corner + 1);
        }
    }
    const geometry = new BufferGeometry().setAttribute("position", new Float32BufferAttribute(positions, 3));
    geometry.setIndex(indices).computeVertexNormals();
    return geometry;
}
