// Samples a world's figures each time that the server lists it.

import { effect, signal } from "@preact/signals";
import type { WorldInfo } from "tumble-client";
import { subject, worlds } from "./link.js";

export interface Sample {
    /** Milliseconds of each tick, by stage. It is empty if no tick has passed. */
    readonly stages: ReadonlyMap<string, number>;
    readonly awake: number;
    readonly bytesPerSecond: number;
}

export const MOST_SAMPLES = 60;

/** Oldest first. */
export const samples = signal<readonly Sample[]>([]);

let last: { info: WorldInfo; bytes: number; time: number } | undefined;

effect(() => {
    const info = worlds.value?.find(({ name }) => name === subject.peek()?.world);
    const now = info && { info, bytes: subject.peek()?.client.bytesReceived ?? 0, time: performance.now() };
    if (now && last?.info.name === now.info.name) {
        const sample = {
            stages: stagesBetween(last.info, now.info),
            awake: now.info.awakeCount,
            bytesPerSecond: (1000 * (now.bytes - last.bytes)) / (now.time - last.time),
        };
        samples.value = [...samples.peek(), sample].slice(-MOST_SAMPLES);
    } else {
        samples.value = [];
    }
    last = now;
});

function stagesBetween(before: WorldInfo, after: WorldInfo): Map<string, number> {
    const ticks = before.epoch === after.epoch ? Number(after.profiledTicks - before.profiledTicks) : 0;
    const earlier = new Map(before.profile?.stages.map(({ name, seconds }) => [name, seconds]));
    const stages = ticks > 0 ? (after.profile?.stages ?? []) : [];
    return new Map(stages.map(({ name, seconds }) => [name, (1000 * (seconds - (earlier.get(name) ?? 0))) / ticks]));
}
