// Scenes of joints.

import { Vector3 } from "three";
import { JointType, type SceneInit } from "tumble-client";
import * as kit from "./kit.js";
import { at, type BodyInit, ball, box, capsule, type JointInit, type Shape, scenery, spectrum, times } from "./kit.js";

interface Limb {
    name: string;
    parent: string;
    /** Where it meets its parent, from between the feet. */
    root: number[];
    /** From there. */
    shape: Shape;
    joint: JointInit;
}

const SIDEWAYS = kit.turn(0, 0, Math.PI / 2);
const socket = (axis: number[], cone: number) => ({ type: JointType.BALL, axis, cone, twist: { min: -0.5, max: 0.5 } });
const hinge = (axis: number[]) => ({ type: JointType.HINGE, axis, limits: { min: 0, max: 2.3 } });

const LIMBS: Limb[] = [
    {
        name: "chest",
        parent: "hips",
        root: [0, 1.1, 0],
        shape: at([0, 0.2, 0], capsule(0.16, 0.09)),
        joint: socket([0, 1, 0], 0.5),
    },
    {
        name: "head",
        parent: "chest",
        root: [0, 1.53, 0],
        shape: at([0, 0.14, 0], ball(0.135)),
        joint: socket([0, 1, 0], 0.6),
    },
    ...[-1, 1].flatMap((x): Limb[] => {
        const side = x < 0 ? "right" : "left";
        const arm = at([0.15 * x, 0, 0], capsule(0.058, 0.11), SIDEWAYS);
        const leg = at([0, -0.21, 0], capsule(0.078, 0.15));
        return [
            {
                name: `${side} arm`,
                parent: "chest",
                root: [0.18 * x, 1.42, 0],
                shape: arm,
                joint: socket([x, 0, 0], 1.4),
            },
            {
                name: `${side} forearm`,
                parent: `${side} arm`,
                root: [0.48 * x, 1.42, 0],
                shape: arm,
                joint: hinge([0, -x, 0]),
            },
            {
                name: `${side} thigh`,
                parent: "hips",
                root: [0.1 * x, 0.9, 0],
                shape: leg,
                joint: socket([0, -1, 0], 1.1),
            },
            {
                name: `${side} shin`,
                parent: `${side} thigh`,
                root: [0.1 * x, 0.47, 0],
                shape: leg,
                joint: hinge([1, 0, 0]),
            },
        ];
    }),
];

function ragdoll(name: string, feet: Vector3, rest: BodyInit) {
    const place = (point: number[]) => new Vector3().fromArray(point).add(feet).toArray();
    const hips = { name: "hips", root: [0, 0.98, 0], shape: at([0, 0, 0], capsule(0.12, 0.06), SIDEWAYS) };
    return {
        bodies: [hips, ...LIMBS].map(
            (limb) =>
                ({
                    ...rest,
                    name: `${name} ${limb.name}`,
                    position: place(limb.root),
                    colliders: [limb.shape],
                }) as BodyInit,
        ),
        joints: LIMBS.map(
            (limb) =>
                ({
                    ...limb.joint,
                    bodyA: `${name} ${limb.parent}`,
                    bodyB: `${name} ${limb.name}`,
                    anchor: place(limb.root),
                }) as JointInit,
        ),
    };
}

export function ragdolls(): SceneInit {
    const random = kit.chance();
    const steps = times(12, (i) => at([0, 0.19 + 0.38 * i, -0.31 - 0.21 * i], box(3.6, 0.19, 0.21 * (12 - i))));
    const dolls = times(16, (i) => {
        const row = Math.floor(i / 4);
        const feet = new Vector3(1.7 * ((i % 4) - 1.5), 2.6 + 1.15 * row + 0.3 * random(), 0.2 - 0.95 * row);
        const motion = {
            linearVelocity: [0.4 * random(), 1.5, 1.3 + 0.5 * random()],
            friction: 0.15,
            angularDamping: 0.5,
        };
        return ragdoll(`doll ${i + 1}`, feet, { ...motion, color: spectrum(i / 15) });
    });
    return {
        bodies: [kit.GROUND, scenery("stairs", kit.STONE, steps), ...dolls.flatMap(({ bodies }) => bodies)],
        joints: dolls.flatMap(({ joints }) => joints),
    };
}

export function bridge(): SceneInit {
    const [count, reach, deck] = [20, 5, 3];
    const random = kit.chance();
    const pin = (i: number) =>
        new Vector3(reach * ((2 * i) / count - 1), deck - 0.9 * Math.sin((Math.PI * i) / count), 0);
    const planks = times(count, (i): BodyInit => {
        const along = pin(i + 1).sub(pin(i));
        return {
            name: `plank ${i + 1}`,
            position: pin(i)
                .lerp(pin(i + 1), 0.5)
                .toArray(),
            rotation: kit.turn(0, 0, Math.atan2(along.y, along.x)),
            color: kit.TIMBER,
            colliders: [box(0.22, 0.05, 1.3)],
        };
    });
    const joints = times(count + 1, (i): JointInit => {
        const [bodyA, bodyB] = [planks[i - 1]?.name ?? "piers", planks[i]?.name ?? "piers"];
        return { type: JointType.HINGE, bodyA, bodyB, anchor: pin(i).toArray(), axis: [0, 0, 1] };
    });
    const cargo = times(36, (i) => ({
        position: [0.95 * ((i % 9) - 4) + 0.1 * random(), 4 + 0.9 * Math.floor(i / 9) + 0.2 * random(), 0.6 * random()],
        rotation: kit.turn(random(), random(), random()),
        color: spectrum((i % 9) / 8),
        density: 300,
        rollingResistance: 0.03,
        colliders: [[box(0.25, 0.25, 0.25), ball(0.28), kit.cylinder(0.24, 0.3)][(i + Math.floor(i / 9)) % 3] as Shape],
    }));
    const piers = [-1, 1].map((x) => at([x * (reach + 0.8), deck / 2, 0], box(0.8, deck / 2, 1.6)));
    const below = { ...scenery("under the bridge", [], [at([0, 0.5, 0], box(reach, 0.5, 3))]), sensor: true };
    return { bodies: [kit.GROUND, scenery("piers", kit.STONE, piers), below, ...planks, ...cargo], joints };
}
