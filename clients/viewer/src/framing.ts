// Decides what the camera should take in.

import { Box3, Vector3 } from "three";

export interface Extent {
    bounds: Box3;
    fixed: boolean;
}

/** A moving body this many times further out than the typical one has strayed. */
const STRAY_RATIO = 8;

/** The scene's bounds, without bodies that have fallen off it or rolled far away. */
export function boundsOfInterest(extents: readonly Extent[], hasGround: boolean): Box3 {
    const all = extents.filter(({ bounds }) => !bounds.isEmpty());
    const scenery = union(all.filter(({ fixed }) => fixed));
    const abyss = hasGround || scenery.isEmpty() ? -Infinity : scenery.min.y - diagonal(scenery);
    const present = all.filter(({ bounds }) => bounds.max.y > abyss);

    const centres = present.map(({ bounds }) => bounds.getCenter(new Vector3()));
    const middle = new Vector3(...[0, 1, 2].map((axis) => median(centres.map((centre) => centre.getComponent(axis)))));
    const typical = median(present.map(({ bounds }) => bounds.distanceToPoint(middle) + diagonal(bounds)));
    return union(present.filter(({ bounds }) => bounds.distanceToPoint(middle) <= STRAY_RATIO * typical)).union(
        scenery,
    );
}

function union(extents: readonly Extent[]): Box3 {
    return extents.reduce((all, { bounds }) => all.union(bounds), new Box3());
}

function diagonal(box: Box3): number {
    return box.min.distanceTo(box.max);
}

function median(values: number[]): number {
    return values.sort((a, b) => a - b)[values.length >> 1] ?? 0;
}
