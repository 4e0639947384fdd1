// Playback on a made-up clock. Bodies move a metre each tick, so where one is shown is the time being shown.

import assert from "node:assert/strict";
import { test } from "node:test";
import { load, randomBelow } from "./support.mjs";

const { WorldMirror } = load("clients/js/src/mirror.ts");

const FRAME_MS = 1000 / 144;
const pose = (x, rest) => ({
    id: 1,
    position: [x, 0, 0],
    rotation: [0, 0, 0, 1],
    linearVelocity: [],
    angularVelocity: [],
    ...rest,
});

/** A mirror of one body at x = 0. Ticks count from `first`. */
function follow({ tickHz = 60, rate, first = 0 } = {}) {
    const mirror = new WorldMirror("", { rate, events: [] });
    const push = (tick, arrival, { bodies = [pose(tick)], changes = [], partial = false, ...pace } = {}) =>
        mirror.apply(
            { tick: BigInt(first + tick), bodies, changes: changes.map((kind) => ({ kind })), partial, ...pace },
            arrival,
        );
    const restart = (tick, arrival) => {
        mirror.restart({ world: { tickHz }, scene: { bodies: [pose(tick)] } });
        push(tick, arrival);
    };
    restart(0, 0);
    const playback = mirror.play();
    assert.equal(playback.advance(0).reset, true);
    return { mirror, playback, push, restart, x: () => playback.bodies.get(1).position[0] };
}

/** Draws at 144 Hz while the snapshots, each `[tick, arrival, contents]`, come in order. Returns the frames. */
function watch(snapshots, options = {}) {
    const { mirror, playback, push, x } = follow(options);
    const { tickHz = 60, first = 0 } = options;
    const frames = [];
    for (let now = FRAME_MS, next = 0; now < snapshots.at(-1)[1] + (options.linger ?? 0); now += FRAME_MS) {
        for (let arrival = 0; snapshots[next]?.[1] <= now; next++) {
            arrival = Math.max(arrival, snapshots[next][1]);
            push(snapshots[next][0], arrival, snapshots[next][2]);
        }
        const before = { x: x(), tick: playback.tick };
        playback.advance(now);
        assert.ok(playback.tick >= before.tick, `the clock ran backwards at ${now} ms`);
        frames.push({
            now,
            x: x(),
            tick: playback.tick - first,
            speed: ((x() - before.x) / FRAME_MS) * (1000 / tickHz),
            delay: now - ((playback.tick - first) * 1000) / tickHz,
            clockError: ((mirror.tickAt(now) - first) * 1000) / tickHz - now,
        });
    }
    return frames;
}

const ticks = (count, every = 1) => Array.from({ length: Math.floor(count / every) }, (_, i) => (i + 1) * every);
const between = (frames, from, to = Infinity) => frames.filter(({ now }) => now > from && now < to);

function assertAll(frames, holds) {
    assert.ok(frames.length > 0);
    assert.deepEqual(frames.filter((frame) => !holds(frame)).slice(0, 3), [], `${holds}`);
}

for (const options of [
    { tickHz: 5 },
    { tickHz: 60, first: 2 ** 16 - 300 },
    { tickHz: 60, first: 2 ** 32 - 300 },
    { tickHz: 60, rate: 10 },
    { tickHz: 60, rate: 25 },
    { tickHz: 60, rate: 0.5 },
    { tickHz: 240 },
]) {
    test(`motion is even under 30 ms of jitter, with ${JSON.stringify(options)}`, () => {
        const { tickHz, rate = tickHz } = options;
        const isOnBeat = (tick) => Math.floor((tick * rate) / tickHz) > Math.floor(((tick - 1) * rate) / tickHz);
        for (let seed = 1; seed <= 3; seed++) {
            const below = randomBelow(seed);
            const sent = ticks(20 * tickHz).filter(isOnBeat);
            const snapshots = sent.map((tick) => [tick, (1000 * tick) / tickHz + below(31)]);
            const frames = between(watch(snapshots, options), 8000);
            assertAll(frames, ({ speed }) => Math.abs(speed - 1) < 0.11);
            assertAll(frames, ({ x, tick }) => Math.abs(x - tick) < 1e-5);
            assertAll(frames, ({ delay }) => delay < 1000 / rate + 1000 / tickHz + 45);
            assertAll(frames, ({ clockError }) => clockError < 0.01 && clockError > -20);
        }
    });
}

test("the buffer deepens with the jitter, and drains when it has passed", () => {
    const below = randomBelow(1);
    const frames = watch(ticks(1500).map((tick) => [tick, tick / 0.06 + (tick > 300 && tick < 900 ? below(120) : 0)]));
    assertAll(between(frames, 2000, 5000), ({ delay }) => delay < 30);
    assertAll(between(frames, 8000, 15_000), ({ delay, speed }) => delay > 120 && Math.abs(speed - 1) < 0.11);
    assertAll(between(frames, 22_000), ({ delay }) => delay < 30);
});

for (const drift of [0.99, 1.01]) {
    test(`it keeps up with a server whose second lasts ${drift} of ours`, () => {
        const frames = between(watch(ticks(3600).map((tick) => [tick, (drift * tick) / 0.06])), 2000);
        assertAll(frames, ({ speed }) => Math.abs(speed * drift - 1) < 0.02);
        assertAll(frames, ({ now, tick }) => now - (drift * tick) / 0.06 < 80);
    });
}

test("it rests on a paused world's last snapshot, and goes on from there without a jump", () => {
    const frames = watch(ticks(600).map((tick) => [tick, tick / 0.06 + (tick > 300 ? 60_000 : 0)]));
    assertAll(
        between(frames, 5400, 65_000),
        ({ x, now, clockError }) => x === 300 && Math.abs(now + clockError - 5000) < 1e-6,
    );
    assertAll(frames, ({ speed }) => speed >= 0 && speed < 1.11);
    assertAll(between(frames, 66_000), ({ delay, speed }) => delay < 60_030 && speed > 0.9);
});

test("a pause stops the estimate of the server's tick at once, and a step is shown within a tenth of a second", () => {
    const { mirror, playback, push, x } = follow();
    push(1, 17);
    push(1, 20, { paused: true });
    assert.equal(mirror.tickAt(120), 1);
    push(601, 130, { paused: true });
    playback.advance(180);
    assert.equal(x(), 301);
    playback.advance(230);
    assert.deepEqual([x(), playback.tick, mirror.tickAt(230)], [601, 601, 601]);
});

test("a paused world's commands are shown at once, and a step of any length within a third of a second", () => {
    const { playback, push, x } = follow();
    push(0, 1000, { bodies: [pose(5, { teleported: true })] });
    assert.deepEqual([playback.advance(1000).moved.length, x()], [1, 5]);
    push(1_000_000, 2000);
    playback.advance(2333);
    assert.deepEqual([playback.tick, x()], [1_000_000, 1_000_000]);
    assert.deepEqual(playback.advance(3000), { reset: false, created: [], removed: [], updated: [], moved: [] });
});

test("after a stall it returns to the present", () => {
    const frames = watch(ticks(900).map((tick) => [tick, tick > 120 && tick < 300 ? 5000 : tick / 0.06]));
    assertAll(between(frames, 5300), ({ delay }) => delay < 300);
    assertAll(between(frames, 12_000), ({ delay }) => delay < 30);
});

test("nothing is drawn across a teleport, though snapshots be late, few or partial", () => {
    for (const [every, skipped] of [
        [1, 1],
        [6, 1],
        [1, 5],
    ]) {
        const below = randomBelow(every + skipped);
        const contents = (tick) => ({
            partial: skipped > 1,
            bodies:
                tick % skipped ? [] : [pose(tick + 10_000 * Math.floor(tick / 60), { teleported: tick % 60 === 0 })],
        });
        const snapshots = ticks(600, every).map((tick) => [tick, tick / 0.06 + below(31), contents(tick)]);
        const frames = watch(snapshots, { rate: 60 / every, linger: 500 });
        assertAll(frames, ({ x }) => Math.floor((x % 10_000) / 60) === Math.floor(x / 10_000));
        assert.equal(frames.at(-1).x, 100_600);
    }
});

test("a body that partial snapshots leave out moves evenly, and catches up when they stop", () => {
    const contents = (tick) => ({ partial: tick < 600, bodies: tick < 600 && tick % 12 ? [] : [pose(tick)] });
    const frames = watch(ticks(720).map((tick) => [tick, tick / 0.06, contents(tick)]));
    assertAll(between(frames, 1000, 10_000), ({ speed }) => Math.abs(speed - 1) < 0.11);
    assertAll(frames, ({ speed }) => speed >= 0 && speed < 2.1);
    assertAll(between(frames, 11_000), ({ x, tick }) => Math.abs(x - tick) < 1e-6);
});

test("a body that complete snapshots leave out stays until the tick before it moves", () => {
    const contents = (tick) => ({ bodies: tick <= 120 ? [] : [pose(tick - 120)] });
    const frames = watch(ticks(240).map((tick) => [tick, tick / 0.06, contents(tick)]));
    assertAll(frames, ({ x, tick }) => Math.abs(x - Math.max(tick - 120, 0)) < 1e-6);
});

test("a rotation turns evenly, the shorter way round", () => {
    const { playback, push } = follow({ tickHz: 1 });
    push(1, 1000, { bodies: [pose(1, { rotation: [0, -Math.sin(1), 0, -Math.cos(1)] })] });
    for (let now = 1000; now < 2200; now += 100) {
        playback.advance(now);
        const [, y, , w] = playback.bodies.get(1).rotation;
        assert.ok(Math.abs(Math.atan(y / w) - playback.tick) < 1e-9);
    }
    assert.equal(playback.tick, 1);
});

test("bodies come, change and go when the picture reaches their tick", () => {
    const { playback, push } = follow({ tickHz: 10 });
    const ids = (now) => {
        const { removed, created, updated } = playback.advance(now);
        return [removed, created, updated].map((list) => list.map(({ id }) => id));
    };
    const other = (name) => pose(7, { id: 2, name });
    push(1, 100, { changes: [{ case: "bodyEntered", value: other("old") }] });
    assert.deepEqual(
        [ids(150), ids(250)],
        [
            [[], [], []],
            [[], [2], []],
        ],
    );
    push(2, 300, { changes: [{ case: "bodyUpdated", value: other("new") }] });
    assert.equal(playback.bodies.get(2).definition.name, "old");
    assert.deepEqual([ids(500), playback.bodies.get(2).definition.name], [[[], [], [2]], "new"]);
    push(3, 500, { changes: [{ case: "bodyLeft", value: 2 }] });
    push(4, 600, { changes: [{ case: "bodyEntered", value: other("back") }] });
    assert.deepEqual(
        [ids(550), ids(900)],
        [
            [[], [], []],
            [[2], [2], []],
        ],
    );
});

test("a new start drops what was waiting to be shown", () => {
    const { playback, push, restart, x } = follow();
    push(500, 100);
    restart(3, 110);
    const { reset, created } = playback.advance(1000);
    assert.deepEqual([reset, created.length, playback.tick, x()], [true, 1, 3, 3]);
});

test("a hidden tab, which draws no frames, keeps no backlog and resumes at the present", () => {
    const { playback, push, x } = follow();
    for (const tick of ticks(600)) {
        const created = { case: "bodyCreated", value: pose(0, { id: tick + 2 }) };
        push(tick, tick / 0.06, { changes: [{ case: "bodyRemoved", value: tick + 1 }, created] });
    }
    assert.ok(playback.tick > 600 - 70);
    const { created, removed } = playback.advance(10_000);
    assert.deepEqual([created.length, removed.length, x() > 597], [1, 0, true]);
});

test("playback follows the speed of the world", () => {
    const speeds = [0.05, 8, 0.5, 1];
    const snapshots = [];
    for (let tick = 1, time = 0; time < 6000 * speeds.length; tick++) {
        const speed = speeds[Math.floor(time / 6000)];
        time += 1000 / 60 / speed;
        snapshots.push([tick, time, { speed }]);
    }
    const frames = watch(snapshots);
    for (const [i, wanted] of speeds.entries()) {
        assertAll(
            between(frames, 6000 * i + 3000, 6000 * i + 5900),
            ({ speed }) => Math.abs(speed / wanted - 1) < 0.12,
        );
    }
});
