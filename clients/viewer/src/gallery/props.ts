// Concave meshes, for which the server generates the colliders.

import { BoxGeometry, type BufferGeometry, LatheGeometry, TorusGeometry, Vector2 } from "three";
import { mergeGeometries } from "three/addons/utils/BufferGeometryUtils.js";
import type { SceneInit } from "tumble-client";
import {
    at,
    type BodyInit,
    ball,
    capsule,
    chance,
    GROUND,
    STEEL,
    scenery,
    spectrum,
    TIMBER,
    times,
    turn,
} from "./kit.js";

function mesh(name: string, ...parts: BufferGeometry[]) {
    const whole = mergeGeometries(parts);
    const vertices = [...whole.getAttribute("position").array].map((value) => Math.round(1e5 * value) / 1e5);
    return { name, vertices, indices: [...(whole.index?.array ?? [])] };
}

/** The profile is a list of radius, height, from the bottom's middle outwards and up. */
function lathe(...profile: number[]): BufferGeometry {
    return new LatheGeometry(
        times(profile.length / 2, (i) => new Vector2().fromArray(profile, 2 * i)),
        24,
    );
}

/** A top on four legs. */
function stand(width: number, height: number, depth: number, leg: number): BufferGeometry[] {
    const legs = times(4, (i) =>
        new BoxGeometry(leg, height, leg).translate(
            ((i & 1) - 0.5) * (width - 1.5 * leg),
            height / 2,
            ((i >> 1) - 0.5) * (depth - 1.5 * leg),
        ),
    );
    return [new BoxGeometry(width, leg, depth).translate(0, height + leg / 2, 0), ...legs];
}

export function props(): SceneInit {
    const random = chance();
    const meshes = [
        mesh("table", ...stand(2.4, 1, 1.5, 0.12)),
        mesh("chair", ...stand(0.7, 0.6, 0.7, 0.09), new BoxGeometry(0.7, 0.7, 0.09).translate(0, 1.04, -0.305)),
        mesh("ring", new TorusGeometry(0.36, 0.1, 12, 32).rotateX(Math.PI / 2)),
        mesh("bowl", lathe(0, 0, 0.25, 0, 0.45, 0.12, 0.58, 0.36, 0.52, 0.36, 0.4, 0.16, 0.23, 0.07, 0, 0.07)),
        mesh(
            "goblet",
            lathe(0, 0, 0.17, 0, 0.04, 0.06, 0.04, 0.26, 0.16, 0.36, 0.19, 0.6, 0.15, 0.6, 0.12, 0.39, 0, 0.33),
        ),
    ];
    const prop = (
        name: string,
        source: string,
        position: number[],
        hue: number,
        rotation: number[] = [],
    ): BodyInit => ({
        name,
        mesh: source,
        position,
        rotation,
        color: spectrum(hue),
        angularDamping: 1.5,
    });
    const bodies = [
        GROUND,
        { name: "table", mesh: "table", position: [0, 0.05, 0], color: TIMBER },
        prop("bowl", "bowl", [-0.4, 1.4, 0], 0),
        ...times(2, (i) => prop(`goblet ${i + 1}`, "goblet", [0.55 + 0.3 * i, 1.35, 0.35 - 0.65 * i], 0.83 + 0.17 * i)),
        prop("chair 1", "chair", [-1.85, 0.3, 0.1], 0.17, turn(0, 1.4, 0)),
        prop("chair 2", "chair", [0.2, 0.4, -1.4], 0.67),
        scenery("peg", STEEL, [at([2.2, 0.7, 0.3], capsule(0.08, 0.8))]),
        ...times(6, (i) =>
            prop(`ring ${i + 1}`, "ring", [2.2, 0.9 + 0.36 * i, 0.3], i / 6, turn(0.2 * random(), 0, 0.2 * random())),
        ),
        ...times(6, (i) => ({
            name: `fruit ${i + 1}`,
            position: [-0.4 + 0.22 * Math.sin(2.4 * i), 2 + 0.16 * i, 0.22 * Math.cos(2.4 * i)],
            color: spectrum(0.35 + 0.06 * i),
            rollingResistance: 0.05,
            colliders: [ball(0.13)],
        })),
    ];
    return { meshes, bodies };
}
