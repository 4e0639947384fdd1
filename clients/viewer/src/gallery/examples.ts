// The gallery. Each scene is made when it is wanted.

import { createScene, type Scene, type SceneInit } from "tumble-client";
import { bridge, ragdolls } from "./linkages.js";
import { stuntCar, valley } from "./outdoors.js";
import { props } from "./props.js";
import { avalanche, dominoes, wreckingBall } from "./stacks.js";

export interface Example {
    readonly name: string;
    readonly title: string;
    readonly blurb: string;
    /** The name of a body to select and follow. */
    readonly star?: string;
    build(): Scene;
}

const example = (name: string, title: string, blurb: string, make: () => SceneInit, star?: string): Example => ({
    name,
    title,
    blurb,
    star,
    build: () => createScene(make()),
});

export const EXAMPLES = [
    example("wrecking-ball", "Wrecking ball", "A tower of 308 loose bricks", wreckingBall),
    example("dominoes", "Dominoes", "A spiral that wakes as it falls", dominoes),
    example("ragdolls", "Ragdolls", "Joints with cones and limits", ragdolls),
    example("props", "Concave props", "Colliders made from meshes", props),
    example("stunt-car", "Stunt car", "Drive it with the arrow keys", stuntCar, "car"),
    example("bridge", "Rope bridge", "Hinged planks under load", bridge),
    example("valley", "Valley", "Boulders on a heightfield", valley),
    example("avalanche", "Avalanche", "10,000 bodies at once", avalanche),
];
