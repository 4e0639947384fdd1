// Decides what the camera should take in, and where it must stand to do so.

import { Box3, MathUtils, type PerspectiveCamera, type Plane, type Vector2, Vector3 } from "three";

export interface Extent {
    points: Vector3[];
    fixed: boolean;
}

/** A moving body this many times further out than the typical one has strayed. */
const STRAY_RATIO = 8;
/** A plane whose normal rises by less is a wall. */
const LEVEL = 0.7;

/** The points of every body but those that have fallen off the scene or rolled far away. */
export function pointsOfInterest(extents: readonly Extent[], grounds: readonly Plane[]): Vector3[] {
    const all = extents
        .filter(({ points }) => points.length > 0)
        .map((extent) => ({ ...extent, bounds: new Box3().setFromPoints(extent.points) }));
    const scenery = new Box3().setFromPoints(all.flatMap(({ fixed, points }) => (fixed ? points : [])));
    const abyss = grounds.length > 0 || scenery.isEmpty() ? -Infinity : scenery.min.y - diagonal(scenery);
    const present = all.filter(({ bounds }) => bounds.max.y > abyss);

    const centres = present.map(({ bounds }) => bounds.getCenter(new Vector3()));
    const middle = new Vector3(...[0, 1, 2].map((axis) => median(centres.map((centre) => centre.getComponent(axis)))));
    const typical = median(present.map(({ bounds }) => bounds.distanceToPoint(middle) + diagonal(bounds)));
    // With no scenery to catch them, bodies will end up on the ground below.
    const floors = scenery.isEmpty() ? grounds.filter(({ normal }) => normal.y > LEVEL) : [];
    const kept = present
        .filter(({ fixed, bounds }) => fixed || bounds.distanceToPoint(middle) <= STRAY_RATIO * typical)
        .flatMap(({ points }) => points);
    return kept.concat(floors.flatMap((floor) => kept.map((point) => floor.projectPoint(point, new Vector3()))));
}

/**
 * What a camera that looks along `-backward` should aim at, and from how far, to have the points centred in view.
 * They then take up no more than the share `fill` of the picture's width and height.
 */
export function fit(points: readonly Vector3[], camera: PerspectiveCamera, backward: Vector3, fill: Vector2) {
    const right = camera.up.clone().cross(backward).normalize();
    const up = backward.clone().cross(right);
    // Slides two opposite sides of the view in until each touches a point.
    const squeeze = (axis: Vector3, slope: number) => {
        const reach = (sign: number) =>
            points.reduce(
                (most, point) => Math.max(most, sign * point.dot(axis) + slope * point.dot(backward)),
                -Infinity,
            );
        const [high, low] = [reach(1), reach(-1)];
        return { shift: axis.multiplyScalar((high - low) / 2), distance: (high + low) / (2 * slope) };
    };
    const slope = Math.tan(MathUtils.degToRad(camera.fov / 2));
    const [across, upright] = [squeeze(right, fill.x * slope * camera.aspect), squeeze(up, fill.y * slope)];
    return { target: across.shift.add(upright.shift), distance: Math.max(across.distance, upright.distance) };
}

function diagonal(box: Box3): number {
    return box.min.distanceTo(box.max);
}

function median(values: number[]): number {
    return values.sort((a, b) => a - b)[values.length >> 1] ?? 0;
}
