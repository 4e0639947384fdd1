// What is on show: a world as it plays, as it once was, or as an example would start.

import type { Body, Joint, Mesh, PlaybackUpdate, PlayedBody } from "tumble-client";

export type Meshes = ReadonlyMap<string, Mesh>;

export interface Cast {
    readonly bodies: ReadonlyMap<number, PlayedBody>;
    readonly joints: ReadonlyMap<number, Joint>;
    readonly meshes: Meshes;
    isAsleep(id: number): boolean;
}

export const NOBODY: Cast = { bodies: new Map(), joints: new Map(), meshes: new Map(), isAsleep: () => false };

export const NO_CHANGE: PlaybackUpdate = { reset: false, removed: [], created: [], updated: [], moved: [] };
/** Anything about the cast may have changed. */
export const RECAST: PlaybackUpdate = { ...NO_CHANGE, reset: true };

/** A body that stands where its definition puts it. */
export function posed(definition: Body, id = definition.id) {
    const [x = 0, y = 0, z = 0] = definition.position;
    const [i = 0, j = 0, k = 0, w = 1] = definition.rotation;
    const position: [number, number, number] = [x, y, z];
    const rotation: [number, number, number, number] = [i, j, k, w];
    return { id, definition, position, rotation };
}
