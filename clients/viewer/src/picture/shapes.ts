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
import type { Collider, Mesh } from "tumble-client";
import type { Meshes } from "../cast.js";
import {
    alias,
    countTriangles,
    edges,
    furthest,
    meshFrame,
    meshGeometry,
    scaling,
    segments,
    toPoints,
    toVector,
} from "./geometry.js";
import { type Grid, gridFrame, gridGeometry, gridOf } from "./level_set.js";

/** Something to draw. Parts with the same key have the same geometry, and share a draw call. */
export interface Part {
    readonly key: string;
    /** From the geometry to the body's pivot. */
    readonly transform: Matrix4;
    /** How many the engine keeps, if it is a mesh. */
    readonly triangles?: number;
    surface(): BufferGeometry;
    outline(): BufferGeometry;
    /** The greatest dot product of a direction with any point of the exact shape, in the geometry's frame. */
    reach(direction: Vector3): number;
}

type Shape = Collider["shape"];
type Kind = NonNullable<Shape["case"]>;
type ShapeOf = { [Case in Kind]: Extract<Shape, { case: Case }>["value"] };

/** Segments in a full circle. */
const ROUNDNESS = 24;
const CAP_STEPS = ROUNDNESS / 4;
const CONTOURS = 16;

// The compiler refuses this table until it has a row for each shape in the schema.
const SHAPES: { [Case in Kind]: (shape: ShapeOf[Case], meshes: Meshes) => Part | undefined } = {
    sphere: ({ radius }) => ({
        key: "sphere",
        transform: new Matrix4().makeScale(radius, radius, radius),
        surface: () => marked(new SphereGeometry(1, ROUNDNESS, ROUNDNESS / 2), (_, height) => [0, 0, 1 + height]),
        outline: () => roundOutline(capsuleProfile(1, 1, 0), [new Vector2(1, 0)]),
        reach: (direction) => direction.length(),
    }),
    box: ({ halfExtents }) => ({
        key: "box",
        transform: scaling(toVector(halfExtents)),
        surface: () => marked(new BoxGeometry(2, 2, 2), ({ x, y }) => [2 * x - 1, 2 * y - 1, 0]),
        outline: () => edges(new BoxGeometry(2, 2, 2)),
        reach: (direction) => direction.manhattanLength(),
    }),
    capsule: ({ radius, halfHeight }) => capsulePart(radius, radius, halfHeight),
    taperedCapsule: ({ radiusTop, radiusBottom, halfHeight }) => capsulePart(radiusTop, radiusBottom, halfHeight),
    cylinder: ({ radius, halfHeight }) => {
        const rims = [new Vector2(1, -1), new Vector2(1, 1)];
        return {
            key: "cylinder",
            transform: new Matrix4().makeScale(radius, halfHeight, radius),
            surface: () => new CylinderGeometry(1, 1, 2, 2 * ROUNDNESS),
            outline: () => roundOutline([new Vector2(0, -1), ...rims, new Vector2(0, 1)], rims),
            reach: ({ x, y, z }) => Math.hypot(x, z) + Math.abs(y),
        };
    },
    convex: ({ points }) => ({
        key: `convex ${points}`,
        transform: new Matrix4(),
        surface: () => new ConvexGeometry(toPoints(points)),
        outline: () => edges(new ConvexGeometry(toPoints(points))),
        reach: (direction) => furthest(points, direction).reach,
    }),
    triangleMesh: ({ mesh, scale }, meshes) => meshPart(meshes.get(mesh), scale),
    levelSet: (shape, meshes) => levelSetPart(shape, meshes.get(shape.mesh)),
    heightfield: (field) => scaled(unscaledField(field), [field.cellSize, 1, field.cellSize]),
    // A plane has no extent to instance; see ground.ts.
    plane: () => undefined,
};

export function shapePart<Case extends Kind>(kind: Case, shape: ShapeOf[Case], meshes: Meshes): Part | undefined {
    return SHAPES[kind](shape, meshes);
}

/** Calls `make` once for each first argument. */
function memoized<Terms extends [object, ...unknown[]]>(make: (...terms: Terms) => Part): (...terms: Terms) => Part {
    const made = new WeakMap<object, Part>();
    return (...terms) => made.get(terms[0]) ?? (made.set(terms[0], make(...terms)).get(terms[0]) as Part);
}

let triangleParts = 0;

const unscaledMesh = memoized((mesh: Mesh): Part => {
    const frame = meshFrame(mesh);
    return { ...trianglePart(frame, () => meshGeometry(mesh, frame)), triangles: countTriangles(mesh) };
});
const unscaledGrid = memoized((grid: Grid, mesh: Mesh) =>
    trianglePart(gridFrame(grid, mesh), () => gridGeometry(grid)),
);
const unscaledField = memoized((field: ShapeOf["heightfield"]) =>
    trianglePart(new Matrix4(), () => heightfieldGeometry(field)),
);

export function meshPart(mesh: Mesh | undefined, scale: readonly number[]): Part | undefined {
    return mesh?.indices.length ? scaled(unscaledMesh(mesh), scale) : undefined;
}

function scaled(part: Part, scale: readonly number[]): Part {
    return { ...part, transform: scaling(toVector(scale, 1)).multiply(part.transform) };
}

/** As a wireframe, the surface is every triangle's edges. */
function trianglePart(transform: Matrix4, make: () => BufferGeometry): Part {
    let made: BufferGeometry | undefined;
    const geometry = () => (made ??= make());
    const surface = () => alias(geometry());
    const reach = (direction: Vector3) => furthest(geometry().getAttribute("position").array, direction).reach;
    // A name would not do for a key, since the next world may use it for another mesh.
    return { key: `triangles ${++triangleParts}`, transform, surface, outline: surface, reach };
}

/** Until its grid is known, the mesh that it samples stands in for it. */
function levelSetPart({ resolution, scale }: ShapeOf["levelSet"], mesh: Mesh | undefined): Part | undefined {
    const grid = mesh && gridOf(mesh, resolution);
    if (!mesh || !grid) {
        const standIn = meshPart(mesh, scale);
        return standIn && { ...standIn, triangles: 0 };
    }
    return scaled(unscaledGrid(grid, mesh), scale);
}

function capsulePart(radiusTop: number, radiusBottom: number, halfHeight: number): Part {
    const size = Math.max(radiusTop, radiusBottom);
    const [top, bottom, half] = [radiusTop / size, radiusBottom / size, halfHeight / size];
    const profile = () => capsuleProfile(top, bottom, half);
    return {
        key: `capsule ${[top, bottom, half].map((length) => length.toPrecision(5))}`,
        transform: new Matrix4().makeScale(size, size, size),
        surface: () => new LatheGeometry(profile(), ROUNDNESS),
        outline: () => roundOutline(profile(), profile().slice(CAP_STEPS, CAP_STEPS + 2)),
        reach: (direction) =>
            Math.max(top * direction.length() + half * direction.y, bottom * direction.length() - half * direction.y),
    };
}

/** Gives each vertex the `marks` that materials.ts draws. */
function marked(geometry: BufferGeometry, marksOf: (uv: Vector2, height: number) => number[]): BufferGeometry {
    const [positions, uvs] = [geometry.getAttribute("position"), geometry.getAttribute("uv")];
    const marks = Array.from({ length: positions.count }, (_, i) =>
        marksOf(new Vector2(uvs.getX(i), uvs.getY(i)), positions.getY(i)),
    );
    return geometry.setAttribute("marks", new Float32BufferAttribute(marks.flat(), 3));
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
    const [low, high] = [heights.reduce((a, b) => Math.min(a, b)), heights.reduce((a, b) => Math.max(a, b))];
    const marks = heights.flatMap((height) => [0, 0, (CONTOURS * (low - height)) / (high - low || 1)]);
    return geometry.setAttribute("marks", new Float32BufferAttribute(marks, 3));
}
