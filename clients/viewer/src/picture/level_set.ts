// The surface of a grid of signed distances: a vertex in each cell that it passes through, and a quad round each edge
// that it crosses (Gibson, "Constrained Elastic Surface Nets", 1998).

import { Box3, BufferGeometry, type Matrix4, Vector3 } from "three";
import type { Mesh } from "tumble-client";
import { meshFrame, scaling, toVector } from "./geometry.js";

export type Grid = Mesh["levelSets"][number];

const AXES = [0, 1, 2];
const CORNERS = Array.from({ length: 8 }, (_, i) => new Vector3(i & 1, (i >> 1) & 1, i >> 2));
const PROJECTION_STEPS = 2;

/** Those that the stream does not carry, since they were not cooked with the scene. */
const lateGrids = new WeakMap<Mesh, Grid[]>();

export function addGrid(mesh: Mesh, grid: Grid): void {
    lateGrids.set(mesh, [...(lateGrids.get(mesh) ?? []), grid]);
}

export function gridOf(mesh: Mesh, resolution: number | undefined): Grid | undefined {
    return [...mesh.levelSets, ...(lateGrids.get(mesh) ?? [])].find((grid) => grid.resolution === resolution);
}

/** From the grid's own frame, where nodes are 1 apart, to the mesh's. */
export function gridFrame(grid: Grid, mesh: Mesh): Matrix4 {
    const [origin, spacing] = [toVector(grid.origin), toVector(grid.spacing)];
    const extent = new Box3(origin, toVector(grid.counts).multiply(spacing).add(origin));
    // A grid always covers its mesh, so one that seems not to is measured from the mesh's centre.
    const centre = new Vector3().setFromMatrixPosition(meshFrame(mesh));
    const shift = extent.containsPoint(centre) ? [] : centre.toArray().map(Math.fround);
    return scaling(spacing).setPosition(toVector(shift).add(origin));
}

export function gridGeometry({ counts, distances, spacing }: Grid): BufferGeometry {
    const size = toVector(counts);
    const strides = new Vector3(1, size.x, size.x * size.y);
    const stride = (axis: number) => strides.getComponent(axis % 3);
    const offsets = CORNERS.map((corner) => corner.dot(strides));
    const isInside = (node: number) => (distances[node] ?? 1) < 0;

    const vertices: Vector3[] = [];
    const vertexOf = new Map<number, number>(); // by each cell's first node
    const indices: number[] = [];
    for (let node = 0; node < distances.length; node++) {
        if (offsets.every((offset) => isInside(node + offset) === isInside(node))) {
            continue;
        }
        const cell = new Vector3(node % size.x, (node / strides.y) % size.y, node / strides.z).floor();
        vertexOf.set(node, vertices.length);
        const values = offsets.map((offset) => distances[node + offset] ?? 1);
        vertices.push(cell.add(project(meanCrossing(values), values, toVector(spacing))));
        // The outermost nodes are all outside, so a crossed edge has four cells round it, of which this is the last.
        for (const axis of AXES.filter((along) => isInside(node + stride(along)) !== isInside(node))) {
            const first = stride(axis + (isInside(node) ? 1 : 2));
            const second = stride(axis + (isInside(node) ? 2 : 1));
            const steps = [0, first, first + second, 0, first + second, second];
            indices.push(...steps.map((step) => vertexOf.get(node - step) ?? 0));
        }
    }
    const geometry = new BufferGeometry().setFromPoints(vertices).setIndex(indices);
    geometry.computeVertexNormals();
    return geometry;
}

/** The mean of the crossings lies inside a curved surface. As in the engine, Newton's method takes it there. */
function project(point: Vector3, values: readonly number[], spacing: Vector3): Vector3 {
    for (let step = 0; step < PROJECTION_STEPS; step++) {
        const across = (axis: number) =>
            interpolate(values, point.clone().setComponent(axis, 1)) -
            interpolate(values, point.clone().setComponent(axis, 0));
        const gradient = toVector(AXES.map(across)).divide(spacing);
        const length = -interpolate(values, point) / Math.max(gradient.lengthSq(), 0.25);
        point.addScaledVector(gradient.divide(spacing), length).clampScalar(0, 1);
    }
    return point;
}

function interpolate(values: readonly number[], { x, y, z }: Vector3): number {
    const weight = (i: number) => (i & 1 ? x : 1 - x) * (i & 2 ? y : 1 - y) * (i & 4 ? z : 1 - z);
    return values.reduce((sum, value, i) => sum + value * weight(i), 0);
}

/** Where the distance changes sign along a cell's edges, on average, given its value at each of CORNERS. */
function meanCrossing(values: readonly number[]): Vector3 {
    const crossings = CORNERS.flatMap((corner, i) =>
        AXES.flatMap((axis) => {
            const [start = 0, end = 0] = [values[i], values[i | (1 << axis)]];
            return start < 0 === end < 0 ? [] : corner.clone().setComponent(axis, start / (start - end));
        }),
    );
    return crossings.reduce((sum, point) => sum.add(point), new Vector3()).divideScalar(crossings.length);
}
