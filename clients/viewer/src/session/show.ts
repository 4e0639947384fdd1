// Chooses what is on show in each frame: the live world's playback, or a past tick.

import { computed, effect, signal } from "@preact/signals";
import type { PlaybackUpdate } from "tumble-client";
import { type Cast, NO_CHANGE, NOBODY, RECAST } from "../cast.js";
import { listeners, subject } from "./link.js";
import { tableau } from "./past.js";

/** Text need not change as often as the picture. */
const PULSE_MS = 80;

/** What is on show. It is a new object, a few times a second, whenever that or the live world has changed. */
export const shown = signal<{ cast: Cast }>({ cast: NOBODY });

const heard = signal(0);

/** Of the live world. */
export const status = computed(() => {
    void heard.value;
    const mirror = subject.value?.mirror;
    const { tick = 0n, tickHz = 60, paused = false, speed = 1 } = mirror ?? {};
    return { tick: Number(tick), tickHz, paused, speed, bodies: mirror?.bodies.size ?? 0 };
});

const live = computed((): Cast => {
    const mirror = subject.value?.mirror;
    if (!mirror) {
        return NOBODY;
    }
    const isAsleep = (id: number) => mirror.bodies.get(id)?.sleeping ?? false;
    return { bodies: mirror.play().bodies, joints: mirror.joints, meshes: mirror.meshes, isAsleep };
});

let cast = NOBODY;
let lastFrame = 0;
let lastPulse = 0;
let needsPulse = false;

listeners.add((_, { paused }) => {
    needsPulse = true;
    if (paused) {
        heard.value++;
    }
});
// Playback starts with the stream, and not with the next frame.
effect(() => void live.value);

export function advance(now: number): { cast: Cast; update: PlaybackUpdate } {
    const played = subject.peek()?.mirror.play().advance(now) ?? NO_CHANGE;
    const past = tableau();
    const next = past ?? live.peek();
    const own = past?.advance(now - lastFrame) ?? played;
    const update = next === cast ? own : RECAST;
    cast = next;
    lastFrame = now;
    needsPulse ||=
        update.reset || update.moved.length + update.created.length + update.updated.length + update.removed.length > 0;
    return { cast, update };
}

/** Call it once the picture has taken what `advance` gave. */
export function pulse(now: number): void {
    if (needsPulse && now - lastPulse >= PULSE_MS) {
        [needsPulse, lastPulse] = [false, now];
        heard.value++;
        shown.value = { cast };
    }
}
