// The terms of a subscription, against a real server.

import assert from "node:assert/strict";
import { test } from "node:test";
import { gzipSync } from "node:zlib";
import { connect, eventually, randomBelow, serve } from "./support.mjs";

const DEGREE = Math.PI / 180;
const GROUND = { type: "static", colliders: [{ plane: {} }] };
const box = (position, rest) => ({ position, colliders: [{ box: { half_extents: [0.5, 0.3, 0.2] } }], ...rest });

/** A client that has put a paused world, and a way to subscribe others to it. */
async function host(t, scene) {
    const { url } = await serve(t);
    const client = await connect(t, url);
    await client.putWorld("world", JSON.stringify(scene), { paused: true });
    const subscribe = async (terms) => {
        const updates = [];
        const onUpdate = (update, { tick }) => updates.push({ ...update, tick });
        const subscriber = await connect(t, url);
        const mirror = await subscriber.subscribe("world", { ...terms, onUpdate });
        // A paused world sends its snapshots before its replies.
        return { mirror, updates, catchUp: () => subscriber.ping() };
    };
    return { client, subscribe };
}

function assertNear(mirror, exact, { positionPrecision = 0.001, rotationPrecision = 0.1 * DEGREE, velocities }) {
    assert.deepEqual([mirror.tick, mirror.bodies.size], [exact.tick, exact.bodies.size]);
    for (const truth of exact.bodies.values()) {
        const body = mirror.bodies.get(truth.id);
        const gap = (key) => Math.max(...body[key].map((value, i) => Math.abs(value - truth[key][i])));
        const chord = (sign) => Math.hypot(...body.rotation.map((value, i) => value + sign * truth.rotation[i]));
        const where = `body ${body.id} at tick ${mirror.tick}`;
        assert.ok(gap("position") <= positionPrecision, where);
        assert.ok(4 * Math.asin(Math.min(chord(1), chord(-1)) / 2) <= rotationPrecision, where);
        assert.ok(
            !velocities || Math.max(gap("linearVelocity"), gap("angularVelocity")) <= 6 * positionPrecision,
            where,
        );
        assert.equal(body.sleeping, truth.sleeping, where);
    }
}

test("compact mirrors, early and late, agree with a plain one as bodies tumble, jump, come and go", async (t) => {
    const below = randomBelow(3);
    const tumbler = (x) => box([x + below(5), 1 + below(6), below(5)], { angular_velocity: [below(9), 2, -below(9)] });
    const bodies = [GROUND, ...Array.from({ length: 40 }, (_, i) => tumbler(i % 2 ? 0 : -30_000))];
    const { client, subscribe } = await host(t, { bodies });
    const exact = await subscribe({ velocities: true });
    const joiners = new Map([
        [0, {}],
        [1, { velocities: true, positionPrecision: 0.00001, rotationPrecision: 0.0001 }],
        [20, { positionPrecision: 0.1, rotationPrecision: 0.05, velocities: true }],
        [45, {}],
    ]);
    const colliders = [{ shape: { case: "sphere", value: { radius: 0.3 } } }];
    const subscribers = [];
    for (let round = 0; round < 120; round++) {
        const terms = joiners.get(round);
        if (terms) {
            subscribers.push({ terms, ...(await subscribe({ encoding: "compact", ...terms })) });
        }
        const bodyId = [...exact.mirror.bodies.keys()][1 + below(20)];
        const command = [
            { case: "setPose", value: { bodyId, position: [below(50), 3, below(50)] } },
            { case: "removeBody", value: { bodyId } },
            { case: "updateBody", value: { bodyId, tags: ["seen"] } },
            { case: "createBody", value: { position: [below(9), 4, 9], colliders } },
        ][below(12)];
        await client.stepWorld("world", round % 40 === 39 ? 100 : 1 + below(2), command ? [command] : []);
        await Promise.all([exact, ...subscribers].map(({ catchUp }) => catchUp()));
        for (const { mirror, terms, updates } of [...subscribers, { ...exact, terms: {} }]) {
            assertNear(mirror, exact.mirror, terms);
            const jumped = updates.at(-1).moved.filter(({ teleported }) => teleported);
            assert.deepEqual(
                jumped.map(({ id }) => id),
                command?.case === "setPose" ? [bodyId] : [],
            );
        }
    }
    const state = await client.getState("world");
    const exactly = { positionPrecision: 0, rotationPrecision: 0, velocities: true };
    assertNear(exact.mirror, { ...state, bodies: new Map(state.bodies.map((body) => [body.id, body])) }, exactly);
    assert.ok(state.bodies.filter(({ sleeping }) => sleeping).length > 10);
});

for (const encoding of ["plain", "compact"]) {
    test(`a body enters a ${encoding} mirror's region, leaves it and comes back`, async (t) => {
        const bodies = [box([-5, 0, 0], { linear_velocity: [5, 0, 0] }), box([0, 50, 0]), box([0, 90, 0])];
        const { client, subscribe } = await host(t, { gravity: [0, 0, 0], bodies });
        const interest = { region: { min: [-1, -1, -1], max: [1, 1, 1] }, bodyIds: [2] };
        const { mirror, updates, catchUp } = await subscribe({ encoding, interest });
        const step = async (commands) => {
            await client.stepWorld("world", 60, commands);
            await catchUp();
            const { created, entered, removed, left } = updates.at(-1);
            return [created, entered, removed, left].map((list) => list.map(({ id }) => id));
        };
        assert.deepEqual([...mirror.bodies.keys()], [2]);
        assert.deepEqual(await step(), [[1], [1], [], []]);
        assert.deepEqual(await step(), [[], [], [1], [1]]);
        const back = { case: "setVelocity", value: { bodyId: 1, linearVelocity: [-5, 0, 0] } };
        assert.deepEqual(await step([back, { case: "removeBody", value: { bodyId: 2 } }]), [[1], [1], [2], []]);
        assert.ok(Math.abs(mirror.bodies.get(1).position[0]) < 0.002);
    });
}

test("under a rate and a budget, playback never goes back and ends where the world pauses", async (t) => {
    const bodies = Array.from({ length: 200 }, (_, i) => box([0, 2 * i, 0], { linear_velocity: [1, 0, 0] }));
    const { client, subscribe } = await host(t, { gravity: [0, 0, 0], bodies });
    const { mirror, updates } = await subscribe({ encoding: "compact", rate: 20, budget: 1000 });
    const playback = mirror.play();
    const places = () => [...playback.bodies.values()].map(({ position }) => position[0]);
    const draw = () => {
        const before = places();
        playback.advance();
        assert.ok(places().every((x, i) => x >= before[i]));
        return places();
    };
    await client.applyCommands("world", [{ case: "resume", value: {} }]);
    await eventually(draw, () => mirror.tick > 45);
    const { tick } = await client.applyCommands("world", [{ case: "pause", value: {} }]);
    await eventually(draw, (all) => all.every((x) => Math.abs(x - Number(tick) / 60) < 0.002));
    assert.ok(updates.length < Number(tick) / 3 + 4);
    assert.ok(updates.some(({ moved }) => moved.length > 0 && moved.length < 100));
});

test("terms that make no sense are refused by name", async (t) => {
    const { client } = await host(t, {});
    await assert.rejects(client.subscribe("world", { rate: 0 }), { code: "invalid", message: /rate/ });
    await assert.rejects(client.subscribe("world", { encoding: "tiny" }), { code: "invalid", message: /tiny/ });
});

test("ticks past 2^32 change nothing", async (t) => {
    const { client, subscribe } = await host(t, { bodies: [box([0, 0, 0], { angular_velocity: [1, 2, 3] })] });
    const saved = Buffer.from(await client.getCheckpoint("world"));
    const tickField = [0x10, 0xfb, 0xff, 0xff, 0xff, 0x0f];
    const file = Buffer.concat([saved, Buffer.from(tickField)]);
    // A gzip file ends with the CRC-32 and the size of its contents, just as the checkpoint's header does.
    gzipSync(file.subarray(24)).subarray(-8).copy(file, 12);
    const [exact, compact] = [await subscribe({}), await subscribe({ encoding: "compact" })];
    const playback = compact.mirror.play();
    await client.putWorld("world", file);
    for (let step = 0; step < 10; step++) {
        await client.stepWorld("world");
        await Promise.all([exact.catchUp(), compact.catchUp()]);
        assertNear(compact.mirror, exact.mirror, {});
    }
    playback.advance(performance.now() + 1000);
    assert.deepEqual([compact.mirror.tick, playback.tick], [2n ** 32n + 5n, 2 ** 32 + 5]);
    assert.deepEqual(playback.bodies.get(1).position, compact.mirror.bodies.get(1).position);
});
