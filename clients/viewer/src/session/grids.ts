// Fetches the grids of level sets that a command asked for, which the stream does not carry.

import { signal } from "@preact/signals";
import type { Body, Mirror } from "tumble-client";
import { addGrid, gridOf } from "../picture/level_set.js";
import { client, listeners } from "./link.js";
import { ignoreRefusal } from "./probes.js";

/** Counts the answers. */
export const gridsFetched = signal(0);

let queue = Promise.resolve();

// One at a time, since the first body's grid is usually that of the rest.
listeners.add(({ created, updated }, mirror) => {
    for (const { definition } of [...created, ...updated]) {
        if (definition.colliders.some(({ shape }) => shape.case === "levelSet")) {
            queue = queue.then(() => fetchGrids(definition, mirror).catch(ignoreRefusal));
        }
    }
});

async function fetchGrids(body: Body, mirror: Mirror): Promise<void> {
    const sets = body.colliders.flatMap(({ shape }) =>
        shape.case === "levelSet"
            ? { mesh: mirror.meshes.get(shape.value.mesh), resolution: shape.value.resolution }
            : [],
    );
    if (sets.every(({ mesh, resolution }) => !mesh || gridOf(mesh, resolution))) {
        return;
    }
    const answer = await client.value?.applyCommands(mirror.world, [
        { case: "getLevelSets", value: { bodyId: body.id } },
    ]);
    // If the body has changed meanwhile, these are another mesh's.
    if (mirror.bodies.get(body.id)?.definition === body) {
        answer?.results[0]?.levelSets.forEach((grid, i) => {
            const mesh = sets[i]?.mesh;
            if (mesh) {
                addGrid(mesh, grid);
            }
        });
        gridsFetched.value++;
    }
}
