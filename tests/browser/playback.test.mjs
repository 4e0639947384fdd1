// Playback on a made-up clock. One body moves a metre each tick, so where it is shown is the time being shown.

import assert from "node:assert/strict";
import { test } from "node:test";
import { load } from "./support.mjs";

const { Playback } = load("clients/viewer/src/playback.ts");

function follow(tickHz, start = 0) {
    let settled = start;
    const shown = { x: start };
    const moveBody = ({ position: [x] }, share) => {
        shown.x = settled + share * (x - settled);
        settled = share === 1 ? x : settled;
    };
    const playback = new Playback({ moveBody }, { tickHz, tick: BigInt(start) });
    const push = (tick) =>
        playback.push(
            { created: [], updated: [], removed: [], moved: [{ id: 1, position: [tick, 0, 0] }] },
            BigInt(tick),
        );
    return { playback, push, shown };
}

for (const [tickHz, start] of [
    [5, 0],
    [60, 2 ** 32 - 100],
    [240, 0],
]) {
    test(`motion is even when ${tickHz} Hz snapshots arrive up to 30 ms late`, () => {
        const { playback, push, shown } = follow(tickHz, start);
        const lateness = (tick) => ((tick * 7919) % 31) / 1000;
        for (let frame = 1, next = 1; frame < 10 * 144; frame++) {
            while (next / tickHz + lateness(next) <= frame / 144) {
                push(start + next++);
            }
            const before = shown.x;
            playback.advance(1 / 144);
            const speed = ((shown.x - before) * 144) / tickHz;
            assert.ok(frame < 3 * 144 ? speed >= 0 : Math.abs(speed - 1) < 0.3, `speed ${speed} at frame ${frame}`);
        }
    });
}

test("it comes to rest on the last snapshot, and then reports no change", () => {
    const { playback, push, shown } = follow(60);
    push(1);
    push(2);
    playback.advance(1);
    assert.equal(shown.x, 2);
    assert.equal(playback.advance(1), false);
});

test("a hidden tab, which draws no frames, stays within a second of the server", () => {
    const { push, shown } = follow(60);
    for (let tick = 1; tick <= 6000; tick++) {
        push(tick);
    }
    assert.ok(shown.x > 6000 - 60);
});
