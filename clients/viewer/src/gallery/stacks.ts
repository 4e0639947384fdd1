// Scenes of many loose bodies.

import { JointType, type SceneInit } from "tumble-client";
import {
    at,
    type BodyInit,
    ball,
    box,
    chance,
    cylinder,
    GROUND,
    STEEL,
    scenery,
    spectrum,
    times,
    turn,
} from "./kit.js";

export function wreckingBall(): SceneInit {
    const [courses, bricks, radius] = [22, 14, 1.9];
    const tower = times(courses * bricks, (i): BodyInit => {
        const course = Math.floor(i / bricks);
        const angle = (2 * Math.PI * (i + (course % 2) / 2)) / bricks;
        return {
            position: [-1.5 + radius * Math.sin(angle), 0.18 + 0.36 * course, radius * Math.cos(angle)],
            rotation: turn(0, angle, 0),
            color: spectrum((0.72 * course) / courses),
            colliders: [box(0.37, 0.18, 0.22)],
        };
    });
    const anchor = [1.5, 10, 0];
    const crane = scenery("crane", STEEL, [
        at([1.5, 0.25, -4], box(0.9, 0.25, 0.9)),
        at([1.5, 5.1, -4], box(0.18, 5.1, 0.18)),
        at([1.5, 10, -2.5], box(0.16, 0.16, 2.9)),
        at([1.5, 9, -3], box(0.09, 1.4, 0.09), turn(Math.PI / 4, 0, 0)),
    ]);
    const pendulum = {
        name: "wrecking ball",
        position: anchor,
        rotation: turn(0, 0, 1.75),
        color: STEEL,
        density: 5000,
        angularDamping: 0.05,
        colliders: [at([0, -7, 0], ball(1.05)), at([0, -3.2, 0], cylinder(0.06, 3.2))],
    };
    return {
        bodies: [GROUND, crane, pendulum, ...tower],
        joints: [{ type: JointType.HINGE, bodyA: "crane", bodyB: pendulum.name, anchor, axis: [0, 0, 1] }],
    };
}

export function dominoes(): SceneInit {
    const [count, gap] = [260, 0.3];
    const radiusAt = (angle: number) => 4.9 - 0.135 * angle;
    let angle = 0;
    const run = times(count, (i): BodyInit => {
        const body = {
            position: [radiusAt(angle) * Math.sin(angle), 0.3, radiusAt(angle) * Math.cos(angle)],
            rotation: turn(0, angle, 0),
            color: spectrum(i / count),
            friction: 0.35,
            colliders: [box(0.04, 0.3, 0.16)],
        };
        angle += gap / radiusAt(angle);
        return body;
    });
    const striker = { name: "striker", position: [-1.3, 0.4, 4.9], linearVelocity: [2, 0, 0], color: STEEL };
    return {
        bodies: [
            GROUND,
            { ...striker, mass: 6, linearDamping: 0.5, rollingResistance: 0.01, colliders: [ball(0.4)] },
            ...run,
        ],
    };
}

export function avalanche(): SceneInit {
    const [side, floors, pitch] = [20, 25, 0.56];
    const random = chance();
    const cubes = times(side * side * floors, (i): BodyInit => {
        const floor = Math.floor(i / side ** 2);
        const [x, z] = [i % side, Math.floor(i / side) % side].map((cell) => pitch * (cell - (side - 1) / 2)) as [
            number,
            number,
        ];
        const twist = 0.05 * floor;
        const place = [
            x * Math.cos(twist) + z * Math.sin(twist),
            3.2 + 0.62 * floor,
            z * Math.cos(twist) - x * Math.sin(twist),
        ];
        return {
            position: place.map((value) => Math.round(1000 * value + 20 * random()) / 1000),
            rotation: turn(0, twist, 0),
            color: spectrum(floor / (floors - 1)),
            colliders: [box(0.22, 0.22, 0.22)],
        };
    });
    return { bodies: [GROUND, scenery("dome", STEEL, [at([0, -2.5, 0], ball(5))]), ...cubes] };
}
