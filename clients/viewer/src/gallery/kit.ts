// Short ways to state shapes, colours and chance in a scene.

import { Color, Euler, Quaternion, SRGBColorSpace } from "three";
import { BodyType, type SceneInit } from "tumble-client";

export type BodyInit = NonNullable<SceneInit["bodies"]>[number];
export type JointInit = NonNullable<SceneInit["joints"]>[number];
export type Shape = Omit<NonNullable<BodyInit["colliders"]>[number], "$typeName">;

export const box = (x: number, y: number, z: number): Shape => ({
    shape: { case: "box", value: { halfExtents: [x, y, z] } },
});
export const ball = (radius: number): Shape => ({ shape: { case: "sphere", value: { radius } } });
export const capsule = (radius: number, halfHeight: number): Shape => ({
    shape: { case: "capsule", value: { radius, halfHeight } },
});
export const cylinder = (radius: number, halfHeight: number): Shape => ({
    shape: { case: "cylinder", value: { radius, halfHeight } },
});
export const hull = (points: number[]): Shape => ({ shape: { case: "convex", value: { points } } });

/** A shape away from its body's pivot. */
export const at = (position: number[], shape: Shape, rotation: number[] = []): Shape => ({
    ...shape,
    position,
    rotation,
});

/** About Z, then X, then Y. */
export const turn = (x: number, y: number, z: number): number[] =>
    new Quaternion().setFromEuler(new Euler(x, y, z, "YXZ")).toArray();

export const times = <Item>(count: number, make: (index: number) => Item): Item[] =>
    Array.from({ length: count }, (_, index) => make(index));

export function rgb(color: string | Color): number[] {
    const { r, g, b } = new Color(color).getRGB({ r: 0, g: 0, b: 0 }, SRGBColorSpace);
    return [r, g, b].map((value) => Math.round(1000 * value) / 1000);
}

const SPECTRUM = ["#4a8cff", "#2ec4a6", "#8fd14f", "#ffc145", "#ff6b57", "#ff8fb8", "#a774f2"];

/** From blue at 0, through the warm colours, to violet at 1. */
export function spectrum(share: number): number[] {
    const place = Math.min(Math.max(share, 0), 0.9999) * (SPECTRUM.length - 1);
    return rgb(new Color(SPECTRUM[Math.floor(place)]).lerp(new Color(SPECTRUM[Math.floor(place) + 1]), place % 1));
}

export const STEEL = rgb("#56628a");
export const STONE = rgb("#c9cfdc");
export const TIMBER = rgb("#e0a763");

export const scenery = (name: string, color: number[], colliders: Shape[]): BodyInit => ({
    name,
    type: BodyType.STATIC,
    color,
    colliders,
});

export const GROUND = scenery("ground", [], [{ shape: { case: "plane", value: {} } }]);

/** Numbers from -1 to 1, the same ones every time. */
export function chance(): () => number {
    let state = 20_250_101;
    return () => {
        state = (state * 48271) % 2147483647;
        return (2 * state) / 2147483647 - 1;
    };
}
