// Scenes with room to move.

import { Vector3 } from "three";
import type { SceneInit } from "tumble-client";
import * as kit from "./kit.js";
import { at, type BodyInit, box, hull, rgb, scenery, spectrum, times } from "./kit.js";

export function valley(): SceneInit {
    const [nodes, cellSize] = [81, 0.4];
    const half = ((nodes - 1) * cellSize) / 2;
    const random = kit.chance();
    const heightAt = (x: number, z: number) => {
        const peak = (px: number, pz: number, height: number, width: number) =>
            height * Math.exp(-((x - px) ** 2 + (z - pz) ** 2) / width ** 2);
        const peaks = peak(-10, -3, 9, 5.5) + peak(-2, -11, 11, 5.5) + peak(10, -8, 7, 5);
        return peaks + (x * x + z * z) / 130 + 0.3 * Math.sin(0.8 * x + 1) * Math.cos(0.7 * z);
    };
    const heights = times(nodes * nodes, (i) =>
        heightAt((i % nodes) * cellSize - half, Math.floor(i / nodes) * cellSize - half),
    );
    const land = { shape: { case: "heightfield", value: { rows: nodes, columns: nodes, cellSize, heights } } } as const;
    const rocks = times(4, () =>
        hull(times(28, () => new Vector3(random(), random(), random()).setLength(0.55).toArray()).flat()),
    );
    const boulders = times(180, (i): BodyInit => {
        const [angle, radius] = [2 + (3 * (i % 18)) / 17, 6.5 + 1.2 * (Math.floor(i / 18) % 2)];
        const [x, z] = [radius * Math.sin(angle), radius * Math.cos(angle)];
        return {
            position: [x, 9 + 1.2 * Math.floor(i / 36), z],
            color: spectrum(0.5 + (i % 18) / 34),
            rollingResistance: 0.01,
            colliders: [rocks[i % 7] ?? kit.ball(0.45)],
        };
    });
    return {
        bounds: { min: [-100, -30, -100] },
        bodies: [scenery("land", rgb("#8fd0a5"), [at([-half, 0, -half], land)]), ...boulders],
    };
}

/** A prism along X, through a list of z, y. */
const prism = (halfWidth: number, ...outline: number[]) =>
    hull(
        [-halfWidth, halfWidth].flatMap((x) =>
            times(outline.length / 2, (i) => [x, outline[2 * i + 1] ?? 0, outline[2 * i] ?? 0]).flat(),
        ),
    );

export function stuntCar(): SceneInit {
    const wheels = times(4, (i) => ({
        position: [i & 1 ? 0.92 : -0.92, -0.2, i & 2 ? 1.25 : -1.2],
        radius: 0.42,
        driveTorque: 700,
    }));
    const car: BodyInit = {
        name: "car",
        position: [0, 0.65, 7],
        rotation: kit.turn(0, Math.PI, 0),
        color: rgb("#ff6b57"),
        mass: 1100,
        centerOfMass: [0, -0.25, 0],
        colliders: [
            prism(0.82, -1.85, -0.2, 1.9, -0.2, 1.95, 0.1, 1.6, 0.3, -1.9, 0.38),
            prism(0.7, -1.5, 0.3, 0.85, 0.3, 0.25, 0.85, -1, 0.85),
        ],
        controller: { case: "vehicle", value: { wheels, topSpeed: 18 } },
    };
    const crates = times(6, (row) =>
        times(8 - row, (i) => ({
            position: [0.84 * (i - (7 - row) / 2), 0.4 + 0.8 * row, -10],
            color: spectrum(row / 8),
            density: 20,
            colliders: [box(0.4, 0.4, 0.4)],
        })),
    );
    const barrels = times(10, (i) => ({
        position: [i & 1 ? 4.5 : -4.5, 0.5, 6 - 3.2 * (i >> 1)],
        color: spectrum(0.5),
        density: 40,
        colliders: [kit.cylinder(0.35, 0.5)],
    }));
    const ramp = scenery("ramp", kit.STEEL, [prism(2.2, 1, 0, -4.5, 1.2, -4.5, 0)]);
    return { bodies: [kit.GROUND, car, ramp, ...crates.flat(), ...barrels] };
}
