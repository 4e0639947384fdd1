// Every colour in the picture.

import { Color, SRGBColorSpace } from "three";
import { type Body, BodyType } from "tumble-client";

export const SKY = new Color("#e9eef6");
export const GROUND = new Color("#d5dce8");
export const GROUND_AS_COLLIDER = new Color("#c3d2ec");
/** What bodies fade to while their colliders are shown. */
export const BACKDROP = new Color("#e4e6ea");
export const SENSOR = new Color("#00d5e8");

const SCENERY = new Color("#a9b4c6");
const STATIC_COLLIDER = new Color("#6479a3");
const HUES = ["#ff6b57", "#4a8cff", "#ffc145", "#2ec4a6", "#a774f2", "#ff8fb8", "#8fd14f"].map((hue) => new Color(hue));

function hue(index: number): Color {
    return HUES[index % HUES.length] ?? SCENERY;
}

export function bodyColor({ id, type, color: [red, green, blue] }: Body): Color {
    if (red !== undefined && green !== undefined && blue !== undefined) {
        return new Color().setRGB(red, green, blue, SRGBColorSpace);
    }
    return type === BodyType.STATIC ? SCENERY : hue(id);
}

/** The parts of one moving body differ, so that they can be told apart. */
export function colliderColor({ id, type }: Body, part: number): Color {
    return type === BodyType.STATIC ? STATIC_COLLIDER : hue(id + part);
}
