import assert from "node:assert/strict";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { relay } from "./relay.mjs";
import { Client, connect, EventKind, eventually, load, serve } from "./support.mjs";

const { backOffMs } = load("clients/js/src/back_off.ts");

const balls = (count) =>
    JSON.stringify({
        bodies: Array.from({ length: count }, (_, i) => ({
            position: [3 * i, 0, 0],
            colliders: [{ sphere: { radius: 1 } }],
        })),
    });

async function host(t, ...flags) {
    const server = await serve(t, ...flags);
    const owner = await connect(t, server.url, { token: "sesame", reconnect: false });
    await owner.putWorld("balls", balls(2), { paused: true });
    const restart = (...others) => serve(t, ...others, "--port", new URL(server.url).port);
    return { server, owner, restart };
}

/** Returns a way to let the newest session's quarters of a timeout pass, so that a busy machine causes no timeout. */
function holdTime(t) {
    const { mock } = t.mock.method(globalThis, "setInterval", () => undefined);
    return (quarters) => {
        for (let count = 0; count < quarters; count++) {
            mock.calls.at(-1).arguments[0]();
        }
    };
}

test("a subscription outlives a restart, waits for its world and keeps its terms", async (t) => {
    const { server, restart } = await host(t);
    const states = [];
    const updates = [];
    const client = await connect(t, server.url, { onState: (state) => states.push(state) });
    const onUpdate = (update) => updates.push(update);
    const terms = { encoding: "compact", interest: { bodyIds: [1, 3] } };
    const mirror = await client.subscribe("balls", { ...terms, onUpdate, onEnd: assert.fail });
    const [{ epoch }, playback] = [mirror, mirror.play()];
    playback.advance();

    await server.stop();
    await eventually(() => client.state === "reconnecting");
    await assert.rejects(client.listWorlds(), { code: "disconnected" });
    await restart();
    await eventually(() => client.state === "connected");
    await client.putWorld("balls", balls(4), { paused: true });
    await eventually(() => mirror.epoch !== epoch);

    assert.deepEqual(states, ["connected", "reconnecting", "connected"]);
    assert.deepEqual([updates.at(-1).reset, updates.at(-1).eventsMissed], [true, false]);
    assert.deepEqual([playback.advance().reset, [...playback.bodies.keys()]], [true, [1, 3]]);
});

test("a half-open session is noticed and replaced, and the subscriber is told that it may have missed events", async (t) => {
    const { server, owner } = await host(t);
    const { url, links } = await relay(t, server.url);
    const pass = holdTime(t);
    const client = await connect(t, url);
    const updates = [];
    const onUpdate = ({ reset, eventsMissed }) => updates.push({ reset, eventsMissed });
    const mirror = await client.subscribe("balls", { encoding: "compact", events: [EventKind.HIT], onUpdate });

    const lost = links.at(-1);
    lost.cut();
    await owner.stepWorld("balls", 30);
    const unanswered = client.getState("balls");
    pass(5);
    await assert.rejects(unanswered, { code: "disconnected", message: /no answer/ });
    await eventually(() => mirror.tick === 30n);
    assert.deepEqual(updates.at(-1), { reset: true, eventsMissed: true });
    await eventually(() => lost.far.destroyed);

    // Again, with no request but a ping to go unanswered.
    links.at(-1).cut();
    await owner.stepWorld("balls", 1);
    pass(5);
    await eventually(() => mirror.tick === 31n);
    await client.stepWorld("balls", 1);
    assert.deepEqual(updates.at(-1), { reset: false, eventsMissed: false });
});

test("a session that is quiet, or waiting for slow work, is kept", async (t) => {
    const { server } = await host(t);
    const { url, links } = await relay(t, server.url);
    const pass = holdTime(t);
    const client = await connect(t, url);
    const [{ near, far }] = links;
    for (let count = 0; count < 5; count++) {
        const heard = far.bytesRead;
        pass(4);
        await eventually(() => far.bytesRead > heard);
        await client.getStatus();
    }
    far.unpipe();
    const step = client.stepWorld("balls", 5);
    pass(100);
    far.pipe(near);
    assert.deepEqual([(await step).tick, links.length], [5n, 1]);
    far.unpipe();
    const prefab = { name: "ball", bodies: [{ colliders: [{ shape: { case: "sphere", value: { radius: 1 } } }] }] };
    const cooked = client.applyCommands("balls", [{ case: "setPrefab", value: prefab }]);
    pass(100);
    far.pipe(near);
    assert.deepEqual([(await cooked).tick, links.length], [5n, 1]);
});

test("a subscriber that stalls resumes at the present, and is told how many events it missed", async (t) => {
    const { server, owner } = await host(t);
    const { url, links } = await relay(t, server.url);
    const client = await connect(t, url, { timeoutMs: Infinity });
    const updates = [];
    const onUpdate = ({ eventsDropped, eventsMissed }) => eventsMissed && updates.push(eventsDropped);
    const mirror = await client.subscribe("balls", {
        encoding: "compact",
        events: [EventKind.CONTACT_BEGIN],
        onUpdate,
    });
    const [{ near, far }] = links;
    far.unpipe();
    const bulky = { case: "updateBody", value: { bodyId: 1, userData: "x".repeat(60_000) } };
    while (/^tumble_stream_skips\S* 0$/m.test((await owner.getStatus()).metrics)) {
        await Promise.all(Array.from({ length: 20 }, () => owner.applyCommands("balls", [bulky])));
    }
    const meet = { case: "setPose", value: { bodyId: 2, position: [1.9, 0, 0] } };
    await owner.stepWorld("balls", 3, [meet]);
    far.pipe(near);
    await eventually(() => updates.length);
    const { bodies } = await owner.stepWorld("balls", 1);
    await eventually(() => mirror.tick === 4n);
    assert.deepEqual(updates, [1n]);
    assert.ok(Math.abs(mirror.bodies.get(2).position[1] - bodies[1].position[1]) <= 0.001);
});

test("a refused token ends the connection for good", async (t) => {
    const { server, restart } = await host(t, "--token", "sesame");
    const client = await connect(t, server.url, { token: "sesame" });
    const onEnd = t.mock.fn();
    await client.subscribe("balls", { onEnd });
    await server.stop();
    await restart("--token", "barley");
    assert.equal((await client.closed).code, "unauthorized");
    assert.deepEqual([client.state, onEnd.mock.calls[0].arguments[0].code], ["closed", "unauthorized"]);
});

test("a client that is closed or unsubscribed while it is away stays so", async (t) => {
    const { server } = await host(t);
    const { url, links } = await relay(t, server.url);
    const whenAway = (act) => ({ onState: (state) => state === "reconnecting" && act() });
    const closing = await connect(
        t,
        url,
        whenAway(() => closing.close()),
    );
    const leaving = await connect(
        t,
        url,
        whenAway(() => leaving.unsubscribe()),
    );
    const mirror = await leaving.subscribe("balls", { onEnd: assert.fail });
    for (const { near } of links) {
        near.destroy();
    }
    await eventually(() => links.length === 3 && leaving.state === "connected");
    await leaving.stepWorld("balls", 1);
    await sleep(backOffMs(1));
    assert.deepEqual([mirror.tick, closing.state, links.length], [0n, "closed", 3]);
});

test("a client can wait for a server that is not there yet", async (t) => {
    const { server, restart } = await host(t);
    await server.stop();
    const states = [];
    const connecting = Client.connect(server.url, { reconnect: "always", onState: (state) => states.push(state) });
    await eventually(() => states.length);
    await restart();
    (await connecting).close();
    assert.deepEqual(states, ["reconnecting", "connected", "closed"]);
});

test("attempts are spread out, and grow rarer up to a limit", () => {
    const waits = (failures) => Array.from({ length: 50 }, () => backOffMs(failures));
    assert.ok(Math.max(...waits(0)) <= Math.min(...waits(1)) && new Set(waits(0)).size > 1);
    assert.ok(waits(5000).every((wait) => wait >= 2000 && wait <= 4000));
});
