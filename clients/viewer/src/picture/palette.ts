// Every colour in the picture.

import { Color, SRGBColorSpace } from "three";
import { type Body, BodyType } from "tumble-client";

export type Theme = "light" | "dark";

const THEMES = {
    light: { sky: "#f1f3f8", ground: "#e3e7ef", solidGround: "#d3dcf0", grid: "#7683a0", faded: "#eceef2" },
    dark: { sky: "#0f1118", ground: "#1d212c", solidGround: "#1c2438", grid: "#4a536b", faded: "#a3a9b8" },
};

/** Materials hold these very objects, which `setTheme` changes. */
export const THEMED = {
    sky: new Color(),
    ground: new Color(),
    solidGround: new Color(),
    grid: new Color(),
    /** What bodies fade to while their collision is shown. */
    faded: new Color(),
};

export function setTheme(theme: Theme): void {
    for (const [name, color] of Object.entries(THEMED)) {
        color.set(THEMES[theme][name as keyof typeof THEMED]);
    }
}

export const SELECTION = new Color("#ff8a00");
export const SENSOR = new Color("#00c4d6");
export const COMPLEX = new Color("#b46bff");
export const BOUNDS = new Color("#e6a100");
export const CONTACT = new Color("#ff2d55");
export const JOINT = new Color("#1fc75a");
export const CENTER_OF_MASS = new Color("#ff3df0");
export const AXES = ["#f5424b", "#36c24a", "#3d7bff"].map((hue) => new Color(hue));
export const ASLEEP = new Color("#66739c");
export const TYRE = new Color("#353a48");
export const HUB = new Color("#d9dee8");

const SCENERY = new Color("#a9b4c6");
const STATIC_COLLIDER = new Color("#7186b3");
const HUES = ["#ff6b57", "#4a8cff", "#ffc145", "#2ec4a6", "#a774f2", "#ff8fb8", "#8fd14f"].map((hue) => new Color(hue));
/** Steps of this share of the colour wheel never come back to the same hue, and neighbours are far apart. */
const GOLDEN_TURN = 0.381966;

export function bodyColor(id: number, { type, color: [red, green, blue] }: Body): Color {
    if (red !== undefined && green !== undefined && blue !== undefined) {
        return new Color().setRGB(red, green, blue, SRGBColorSpace);
    }
    return (type !== BodyType.STATIC && HUES[id % HUES.length]) || SCENERY;
}

export function colliderColor(id: number, { type, colliders }: Body, part: number): Color {
    if (type === BodyType.STATIC && colliders.length === 1) {
        return STATIC_COLLIDER;
    }
    return new Color().setHSL(((id + part) * GOLDEN_TURN) % 1, 0.85, 0.58, SRGBColorSpace);
}
