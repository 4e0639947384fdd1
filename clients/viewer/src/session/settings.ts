// What the user has chosen to see.

import { effect, signal } from "@preact/signals";
import type { View } from "../picture/drawn_body.js";
import type { Theme } from "../picture/palette.js";
import { opening } from "./address.js";
import { recall, remember } from "./storage.js";

export const VIEWS: readonly View[] = ["mesh", "colliders", "complex"];

export const view = signal(VIEWS.find((name) => name === opening.view) ?? "mesh");

export const overlays = {
    bounds: signal(false),
    pivots: signal(false),
    contacts: signal(false),
    joints: signal(false),
    sensors: signal(false),
    sleeping: signal(false),
};

export const showsLibrary = signal(opening.world === undefined);
export const showsFigures = signal(false);
/** The name of the one menu or dialog that is open. */
export const popup = signal<string | undefined>(undefined);

/** A body's id. */
export const selected = signal<number | undefined>(undefined);
/** The body whose panel is folded down to its heading. */
export const folded = signal<number | undefined>(undefined);
export const isFollowing = signal(false);

const system = matchMedia("(prefers-color-scheme: dark)");
const usualTheme = (): Theme => {
    const kept = recall("localStorage", "theme");
    return (kept ? kept === "dark" : system.matches) ? "dark" : "light";
};

export const theme = signal(usualTheme());

export function switchTheme(): void {
    theme.value = theme.value === "dark" ? "light" : "dark";
    // Choosing the system's own theme goes back to following the system.
    remember("localStorage", "theme", (theme.value === "dark") === system.matches ? undefined : theme.value);
}

system.addEventListener("change", () => {
    theme.value = usualTheme();
});
effect(() => {
    document.documentElement.dataset.theme = theme.value;
});
