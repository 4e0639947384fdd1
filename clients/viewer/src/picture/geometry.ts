// Turns lists of numbers from the stream into three.js geometry and transforms.

import {
    BufferAttribute,
    BufferGeometry,
    EdgesGeometry,
    Float32BufferAttribute,
    Matrix4,
    Quaternion,
    Triangle,
    Vector3,
} from "three";
import { toCreasedNormals } from "three/addons/utils/BufferGeometryUtils.js";
import type { Mesh } from "tumble-client";

/** Faces that meet at less than this many radians are shaded as one curved surface. */
const CREASE_ANGLE = 0.6;
/** Faces that meet at less than this many degrees are one face, with no outline between them. */
const COPLANAR_DEGREES = 0.5;
/** The engine drops a triangle with less area, in square metres. */
const LEAST_AREA = 1e-15;

export function toVector(list: readonly number[], fallback = 0): Vector3 {
    return list.length === 3 ? new Vector3().fromArray(list) : new Vector3().setScalar(fallback);
}

export function toPose(position: readonly number[], rotation: readonly number[]): Matrix4 {
    const turn = rotation.length === 4 ? new Quaternion().fromArray(rotation).normalize() : new Quaternion();
    return new Matrix4().makeRotationFromQuaternion(turn).setPosition(toVector(position));
}

export function scaling(scale: Vector3): Matrix4 {
    return new Matrix4().makeScale(scale.x, scale.y, scale.z);
}

export function toPoints(list: readonly number[]): Vector3[] {
    return Array.from({ length: Math.floor(list.length / 3) }, (_, i) => new Vector3().fromArray(list, 3 * i));
}

/**
 * Vertices are doubles and may be far from the pivot, where the GPU's floats would ruin them. So geometry is held
 * about its own centre at a standard size, and this transform, applied in doubles, puts it back.
 */
export function meshFrame({ vertices, indices }: Mesh): Matrix4 {
    const low = new Vector3().setScalar(Infinity);
    const high = new Vector3().setScalar(-Infinity);
    const vertex = new Vector3();
    for (const index of indices) {
        vertex.fromArray(vertices, 3 * index);
        low.min(vertex);
        high.max(vertex);
    }
    // three.js welds vertices 0.01 apart when it smooths normals, so the standard size is large.
    const unit = low.distanceTo(high) / 1000 || 1;
    return new Matrix4().makeScale(unit, unit, unit).setPosition(low.lerp(high, 0.5));
}

export function meshGeometry({ vertices, indices }: Mesh, frame: Matrix4): BufferGeometry {
    const inverse = frame.clone().invert();
    const positions = new Float32BufferAttribute(3 * indices.length, 3);
    const vertex = new Vector3();
    indices.forEach((index, corner) => {
        vertex.fromArray(vertices, 3 * index).applyMatrix4(inverse);
        positions.setXYZ(corner, vertex.x, vertex.y, vertex.z);
    });
    return toCreasedNormals(new BufferGeometry().setAttribute("position", positions), CREASE_ANGLE);
}

export function countTriangles({ vertices, indices }: Mesh): number {
    const triangle = new Triangle();
    const corners = [triangle.a, triangle.b, triangle.c];
    let count = 0;
    indices.forEach((index, i) => {
        corners[i % 3]?.fromArray(vertices, 3 * index);
        count += i % 3 === 2 && triangle.getArea() > LEAST_AREA ? 1 : 0;
    });
    return count;
}

/** Another geometry on the same arrays, which can be disposed of by itself. */
export function alias(geometry: BufferGeometry): BufferGeometry {
    const other = new BufferGeometry().setIndex(geometry.index && new BufferAttribute(geometry.index.array, 1));
    for (const [name, { array, itemSize }] of Object.entries(geometry.attributes)) {
        other.setAttribute(name, new BufferAttribute(array, itemSize));
    }
    return other;
}

/** Where the point that reaches furthest in a direction starts, in a list of x, y, z, and its dot product with it. */
export function furthest(points: ArrayLike<number>, { x, y, z }: Vector3): { start: number; reach: number } {
    let start = 0;
    let reach = -Infinity;
    for (let i = 0; i < points.length; i += 3) {
        const dot = x * (points[i] as number) + y * (points[i + 1] as number) + z * (points[i + 2] as number);
        if (dot > reach) {
            start = i;
            reach = dot;
        }
    }
    return { start, reach };
}

/** The vertices that reach furthest in 26 directions: enough to stand for the whole when aiming a camera. */
export function extremes(geometry: BufferGeometry): Vector3[] {
    const { array } = geometry.getAttribute("position");
    const steps = [-1, 0, 1];
    const directions = steps.flatMap((x) => steps.flatMap((y) => steps.map((z) => new Vector3(x, y, z))));
    const starts = directions
        .filter((step) => step.lengthSq() > 0)
        .map((direction) => furthest(array, direction).start);
    return array.length > 0 ? [...new Set(starts)].map((start) => new Vector3().fromArray(array, start)) : [];
}

/** The reflection in X, with its faces still pointing outwards. */
export function mirrored(geometry: BufferGeometry): BufferGeometry {
    const corners = geometry.index?.array ?? Array(geometry.getAttribute("position").count).keys();
    return geometry
        .clone()
        .scale(-1, 1, 1)
        .setIndex([...corners].reverse());
}

/** three.js cannot instance lines, so each pair of points becomes a triangle of no width, drawn as a wireframe. */
export function segments(ends: readonly Vector3[]): BufferGeometry {
    const corners = ends.flatMap((_, i) => (i % 2 === 0 ? [i] : [i, i]));
    return new BufferGeometry().setFromPoints([...ends]).setIndex(corners);
}

/** The edges between a polyhedron's faces. */
export function edges(geometry: BufferGeometry): BufferGeometry {
    return segments(toPoints([...new EdgesGeometry(geometry, COPLANAR_DEGREES).getAttribute("position").array]));
}
