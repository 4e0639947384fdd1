// Numbers and names as the page spells them.

import { type Body, CollisionMode } from "tumble-client";

const whole = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });
const significant = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 });

export const count = (value: number | bigint) => whole.format(value);
export const counted = (value: number, one: string, many = `${one}s`) => `${count(value)} ${value === 1 ? one : many}`;
export const rounded = (value: number) => significant.format(value);
export const percent = (share: number) => `${rounded(Math.round(1e4 * share) / 100)}%`;

/** With no minus on what rounds to nothing. */
export const fixed = (value: number, decimals = 3) => value.toFixed(decimals).replace(/^-(?=[0.]+$)/, "");

/** `units` rise by thousands. */
function scaled(value: number, units: readonly string[]): string {
    const step = Math.min(Math.max(Math.floor(Math.log10(value) / 3), 0), units.length - 1);
    return `${rounded(value / 1000 ** step)} ${units[step]}`;
}

export const mass = (kilograms: number) => scaled(1e6 * kilograms, ["mg", "g", "kg", "t"]);
export const rate = (bytesPerSecond: number) => scaled(Math.round(bytesPerSecond), ["B/s", "kB/s", "MB/s"]);
export const milliseconds = (value: number) => scaled(Math.round(1e4 * value) / 10, ["µs", "ms", "s"]);

/** Such as 1:07.5. */
export function clock(seconds: number): string {
    const tenths = Math.floor(10 * seconds);
    return `${Math.floor(tenths / 600)}:${((tenths % 600) / 10).toFixed(1).padStart(4, "0")}`;
}

/** "taperedCapsule" and "TAPERED_CAPSULE" are both "tapered capsule". */
export const words = (name = "") =>
    name
        .replace(/([a-z])([A-Z])/g, "$1 $2")
        .replaceAll("_", " ")
        .toLowerCase();
export const capitalized = (text: string) => text.charAt(0).toUpperCase() + text.slice(1);

export const nameOf = ({ name, id }: Body) => name || `Body ${id}`;
export const modeName = (mode = CollisionMode.AUTO) =>
    mode === CollisionMode.AABB ? "AABB" : capitalized(words(CollisionMode[mode]));

const KEY_NAMES: Record<string, string> = { " ": "Space", escape: "Esc", delete: "Del" };
export const keyName = (key: string) => KEY_NAMES[key] ?? key.toUpperCase();
