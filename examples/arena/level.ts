// The arena: an island in the sky, with a hill in the middle and the goal on top of that.

import { BodyType, createScene, type SceneInit, type Vector } from "tumble-client";
import { FULL_HEALTH, type Kind, REACH, RUN_SPEED, THROW_SPEED, TICK_HZ } from "./terms.js";

type BodyInit = NonNullable<SceneInit["bodies"]>[number];
type ColliderInit = NonNullable<BodyInit["colliders"]>[number];

/** Hands take only what is loose. Shots and runners pass through dummies. */
const LAYER = { fixed: 1, loose: 2, dummy: 4 };
export const SOLID = LAYER.fixed | LAYER.loose;

const EDGE = 30;
const HILL = { half: 6, height: 2.4 };
const COLOR = {
    floor: [0.8, 0.83, 0.93],
    hill: [0.52, 0.52, 0.86],
    stairs: [0.95, 0.93, 0.9],
    ramp: [0.22, 0.8, 0.74],
    wall: [0.42, 0.43, 0.74],
};

const box = (half: Vector, position: Vector = [0, 0, 0]): ColliderInit => ({
    shape: { case: "box", value: { halfExtents: [...half] } },
    position: [...position],
});

const cylinder = (radius: number, halfHeight: number): ColliderInit => ({
    shape: { case: "cylinder", value: { radius, halfHeight } },
});

/** It rises from z = `foot` to z = `top`. */
function wedge(x: number, halfWidth: number, foot: number, top: number, height: number): ColliderInit {
    const points = [x - halfWidth, x + halfWidth].flatMap((side) => [side, 0, foot, side, 0, top, side, height, top]);
    return { shape: { case: "convex", value: { points } } };
}

const count = (length: number) => Array.from({ length }, (_, index) => index);

/** Ten steps, which rise towards -z and end at z = `top`. */
const stairs = (x: number, halfWidth: number, top: number) =>
    count(10).map((step) => {
        const half = (HILL.height * (10 - step)) / 20;
        return box([halfWidth, half, 0.25], [x, half, top + 0.25 + step / 2]);
    });

function body(kind: Kind, position: Vector, rest: BodyInit): BodyInit {
    return { tags: [kind], position: [...position], ...rest } as BodyInit;
}

const scenery = (color: number[], ...colliders: ColliderInit[]) =>
    body("scenery", [0, 0, 0], { type: BodyType.STATIC, color, colliders } as BodyInit);

/** Copies of the bodies, turned about the middle by each of these numbers of quarter turns. */
function around(quarters: number[], ...bodies: BodyInit[]): BodyInit[] {
    return quarters.flatMap((quarter) => {
        const angle = (quarter * Math.PI) / 2;
        const [sin, cos] = [Math.sin(angle), Math.cos(angle)];
        const rotation = [0, Math.sin(angle / 2), 0, Math.cos(angle / 2)];
        return bodies.map((each) => {
            const [x = 0, y = 0, z = 0] = each.position ?? [];
            return { ...each, position: [x * cos + z * sin, y, z * cos - x * sin], rotation };
        });
    });
}

const crate = (x: number, level: number, z: number) =>
    body("crate", [x, 0.45 + 0.9 * level, z], { mass: 10, layers: SOLID, colliders: [box([0.45, 0.45, 0.45])] });

const pyramid = (x: number, z: number, base: number) =>
    count(base).flatMap((level) => count(base - level).map((place) => crate(x + place + level / 2, level, z)));

const tower = (x: number, z: number) => count(10).map((index) => crate(x + (index % 2) * 0.92, index >> 1, z));

const barrel = (x: number, y: number, z: number) =>
    body("barrel", [x, y + 0.55, z], { mass: 15, layers: SOLID, colliders: [cylinder(0.42, 0.55)] });

const ball = (x: number, y: number, z: number) =>
    body("ball", [x, y + 0.5, z], {
        mass: 4,
        layers: SOLID,
        restitution: 0.8,
        angularDamping: 1.5,
        colliders: [{ shape: { case: "sphere", value: { radius: 0.5 } } }],
    });

const wheels = [1, -1].flatMap((x) =>
    [1.15, -1.15].map((z) => ({ position: [0.9 * x, -0.25, z], radius: 0.48, driveTorque: 1200, grip: 2.4 })),
);

const car = body("car", [-8, 0.75, 24], {
    mass: 800,
    centerOfMass: [0, -0.1, 0],
    friction: 0.2,
    colliders: [box([1.05, 0.3, 1.7]), box([0.6, 0.45, 0.5], [0, 0.75, -0.2])],
    controller: { case: "vehicle", value: { topSpeed: 20, wheels } },
});

/** All that moves, as each round starts. */
export const PROPS: BodyInit[] = [
    ...around([0, 1, 2, 3], barrel(12.5, 0, 10.4), barrel(-7.5, 0, 16)),
    ...around([0, 2], ...pyramid(10.5, 12, 5), ...tower(-13, 12), ball(25, HILL.height, 25), ball(-24, 0, 24)),
    ...around([0, 2], { ...car, position: [-22, 0.75, -10] } as BodyInit),
].map((prop, index) => ({ ...prop, name: `prop ${index}` }));

export const SCENE = createScene({
    tickHz: TICK_HZ,
    gravity: [0, -16, 0],
    bodies: [
        body("board", [0, 0, 0], { name: "board", type: BodyType.STATIC }),
        body("goal", [0, HILL.height + 2, 0], { type: BodyType.STATIC, sensor: true, colliders: [cylinder(1.6, 2)] }),
        scenery(COLOR.floor, box([EDGE, 1, EDGE], [0, -1, 0])),
        scenery(COLOR.hill, box([HILL.half, HILL.height / 2, HILL.half], [0, HILL.height / 2, 0])),
        ...around([1, 3], scenery(COLOR.ramp, wedge(0, 3, 16, HILL.half, HILL.height))),
        ...around(
            [0, 2],
            scenery(COLOR.stairs, ...stairs(0, 3, HILL.half)),
            scenery(COLOR.hill, box([4, HILL.height / 2, 4], [25.4, HILL.height / 2, 25.4])),
            scenery(COLOR.stairs, ...stairs(-26, 2, -21.4)),
            scenery(COLOR.ramp, wedge(-22, 2.5, 2, 8, 1.5)),
        ),
        ...around(
            [0, 1, 2, 3],
            // The gap in each wall is for throwing people through.
            scenery(COLOR.wall, ...[-17, 17].map((x) => box([13, 0.55, 0.3], [x, 0.55, EDGE - 0.3]))),
            scenery(COLOR.wall, box([2, 1.1, 0.4], [7, 1.1, 20])),
        ),
        ...PROPS,
    ],
});

/** Somewhere on a ring of open floor, dropped from a little above it. */
export function runner(owner: string): BodyInit {
    const [angle, radius] = [2 * Math.PI * Math.random(), 25 + 2 * Math.random()];
    const character = { radius: 0.45, height: 1.8, maxSpeed: RUN_SPEED, jumpSpeed: 7, pushForce: 900 };
    return body("runner", [radius * Math.sin(angle), 3, radius * Math.cos(angle)], {
        owner,
        userData: `${FULL_HEALTH}`,
        mask: SOLID,
        controller: { case: "character", value: character },
        hand: { reach: REACH, maxForce: 2500, maxThrowSpeed: THROW_SPEED, mask: LAYER.loose },
    });
}

/** What is left of a player who is knocked out. */
export const dummy = (player: string, [x, y, z]: Vector, velocity: Vector) =>
    body("dummy", [x, y + 1, z], {
        userData: player,
        mass: 30,
        layers: LAYER.dummy,
        linearVelocity: [...velocity],
        angularVelocity: [velocity[2], 3, -velocity[0]],
        colliders: [{ shape: { case: "capsule", value: { radius: 0.45, halfHeight: 0.45 } } }],
    });
