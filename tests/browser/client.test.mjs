import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import {
    BodyType,
    Client,
    CollisionMode,
    connect,
    EventKind,
    eventually,
    fromRoot,
    randomBelow,
    serve,
    TumbleError,
} from "./support.mjs";

const DROP = JSON.stringify({
    bodies: [
        { name: "ground", type: "static", colliders: [{ plane: {} }] },
        { name: "ball", position: [0, 10, 0], colliders: [{ sphere: { radius: 0.5 } }] },
    ],
});

const WEDGE = "v 0 0 0\nv 2 0 0\nv 0 2 0\nv 0 0 2\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n";

const createBall = (position) => ({
    case: "createBody",
    value: { position, colliders: [{ shape: { case: "sphere", value: { radius: 0.5 } } }] },
});

async function pausedDrop(t) {
    const server = await serve(t);
    const client = await connect(t, server.url);
    await client.putWorld("drop", DROP, { paused: true });
    return { server, client };
}

async function assertMirrors(mirror, state) {
    const poses = (bodies) =>
        [...bodies].map(({ id, position, rotation, sleeping }) => [id, position, rotation, sleeping]);
    await eventually(() => mirror.tick === state.tick);
    assert.deepEqual(poses(mirror.bodies.values()), poses(state.bodies));
}

test("a world is uploaded, listed, read and deleted", async (t) => {
    const { client } = await pausedDrop(t);
    const [world] = await client.listWorlds();
    assert.deepEqual([world.name, world.paused, world.bodyCount, world.tick], ["drop", true, 2, 0n]);
    assert.equal((await client.getScene("drop")).bodies[0].type, BodyType.STATIC);
    assert.deepEqual((await client.getState("drop")).bodies[1].position, [0, 10, 0]);
    assert.equal((await client.getStatus()).ready, true);
    assert.match(client.serverVersion, /\d+\.\d+/);
    await client.deleteWorld("drop");
    assert.deepEqual(await client.listWorlds(), []);
});

test("a request repeated with its key is applied once", async (t) => {
    const { client } = await pausedDrop(t);
    for (let sent = 0; sent < 2; sent++) {
        await client.applyCommands("drop", [createBall([5, 5, 5])], { idempotencyKey: "create" });
        await client.stepWorld("drop", 5, [], { idempotencyKey: "step" });
    }
    const { tick, bodies } = await client.getState("drop");
    assert.deepEqual([tick, bodies.length], [5n, 3]);
});

test("import options reach the importer", async (t) => {
    const { client } = await pausedDrop(t);
    await client.putWorld("wedge", WEDGE, { fileName: "wedge.obj", options: { mode: CollisionMode.AABB } });
    const [body] = (await client.subscribe("wedge")).bodies.values();
    assert.deepEqual(body.definition.colliders[0].shape.value.halfExtents, [1, 1, 1]);
});

test("an asset shows its progress, reaches the mirror and makes a body", async (t) => {
    const { client } = await pausedDrop(t);
    const mirror = await client.subscribe("drop");
    const shares = [];
    const info = await client.putAsset("drop", "wedge", WEDGE, { onProgress: (share) => shares.push(share) });
    assert.deepEqual([info.triangleCount, shares.at(-1), mirror.meshes.get("wedge").indices.length], [4, 1, 12]);
    const { results } = await client.applyCommands("drop", [{ case: "createBody", value: { mesh: "wedge" } }]);
    assert.equal(mirror.bodies.get(results[0].bodyId).definition.colliders.length, info.colliderCount);
});

test("a ball falls half g t squared, and a ray finds it", async (t) => {
    const { client } = await pausedDrop(t);
    const { id, position } = (await client.stepWorld("drop", 60)).bodies[1];
    assert.ok(Math.abs(position[1] - (10 - 9.81 / 2)) < 0.1);
    const ray = { case: "raycast", value: { origin: [0, 20, 0], direction: [0, -1, 0] } };
    const [{ hit }] = (await client.applyCommands("drop", [ray])).results;
    assert.equal(hit.bodyId, id);
    assert.ok(Math.abs(hit.distance - (19.5 - position[1])) < 1e-3);
});

test("overlapping requests each get their own answer or error code", async (t) => {
    const { client } = await pausedDrop(t);
    const [upload, missing, state] = await Promise.allSettled([
        client.putWorld("cut", DROP.slice(0, 40)),
        client.getState("nowhere"),
        client.getState("drop"),
    ]);
    assert.ok(upload.reason instanceof TumbleError);
    assert.equal(missing.reason.code, "not_found");
    assert.match(missing.reason.message, /nowhere/);
    assert.equal(state.value.bodies.length, 2);
});

test("a token is checked", async (t) => {
    const { url } = await serve(t, "--token", "sesame");
    await assert.rejects(Client.connect(url), { code: "unauthorized" });
    await assert.rejects(Client.connect(url, { token: "barley" }), { code: "unauthorized" });
    assert.deepEqual(await (await connect(t, url, { token: "sesame" })).listWorlds(), []);
});

test("early and late mirrors match the state through random creations, removals and steps", async (t) => {
    const { server, client } = await pausedDrop(t);
    const seen = new Set();
    const onUpdate = ({ created, removed }) => {
        for (const { id } of created) seen.add(id);
        for (const { id } of removed) seen.delete(id);
    };
    const early = await client.subscribe("drop", { onUpdate });
    const below = randomBelow(1);
    let state = await client.getState("drop");
    for (let round = 0; round < 40; round++) {
        const commands = [createBall([below(9), 1 + below(3), below(9)])];
        if (below(3) === 0) {
            const bodyId = state.bodies[1 + below(state.bodies.length - 1)].id;
            commands.push({ case: "removeBody", value: { bodyId } });
        }
        state = await client.stepWorld("drop", 1 + below(20), commands);
        await assertMirrors(early, state);
        assert.deepEqual([...seen], [...early.bodies.keys()]);
    }
    await assertMirrors(await (await connect(t, server.url)).subscribe("drop"), state);
});

test("a mirror follows updated bodies and the life of a joint", async (t) => {
    const { server, client } = await pausedDrop(t);
    const names = [];
    const onUpdate = ({ updated }) => names.push(...updated.map(({ definition }) => definition.name));
    const mirror = await client.subscribe("drop", { onUpdate });
    const ball = [...mirror.bodies.values()][1];
    const step = async (action, value) =>
        assertMirrors(mirror, await client.stepWorld("drop", 1, [{ case: action, value }]));

    await step("updateBody", { body: "ball", tags: ["red"] });
    assert.deepEqual([names, ball.definition.tags], [["ball"], ["red"]]);
    await step("createJoint", { name: "rope", bodyA: "ball", anchor: [1, 10, 0] });
    await step("updateJoint", { joint: "rope", cone: 0.5 });
    const [rope] = mirror.joints.values();
    assert.deepEqual([rope.name, rope.bodyAId, rope.cone], ["rope", ball.id, 0.5]);
    assert.deepEqual((await (await connect(t, server.url)).subscribe("drop")).joints, mirror.joints);
    await step("removeBody", { body: "ball" });
    assert.equal(mirror.joints.size, 0);
});

test("a step and a subscriber get the kinds of event that each asks for", async (t) => {
    const { client } = await pausedDrop(t);
    const heard = [];
    const onUpdate = ({ events }) => heard.push(...events.map(({ kind }) => kind));
    const mirror = await client.subscribe("drop", { events: [EventKind.CONTACT_BEGIN, EventKind.SLEEP], onUpdate });
    const state = await client.stepWorld("drop", 180, [], { events: [EventKind.HIT] });
    await assertMirrors(mirror, state);
    assert.deepEqual(heard, [EventKind.CONTACT_BEGIN, EventKind.SLEEP]);
    assert.ok(state.events.every(({ kind }) => kind === EventKind.HIT));
    assert.ok(Math.abs(state.events[0].speed - Math.sqrt(2 * 9.81 * 9.5)) < 0.3);
});

test("a checkpoint restores a world that goes on alike", async (t) => {
    const { client } = await pausedDrop(t);
    await client.stepWorld("drop", 70);
    const { tick, paused } = await client.putWorld("copy", await client.getCheckpoint("drop"));
    assert.deepEqual([tick, paused], [70n, true]);
    assert.deepEqual(await client.stepWorld("copy", 30), await client.stepWorld("drop", 30));
});

test("replacing a world resets its mirror", async (t) => {
    const { client } = await pausedDrop(t);
    const mirror = await client.subscribe("drop");
    const { epoch } = mirror;
    await assertMirrors(mirror, await client.stepWorld("drop", 5, [createBall([3, 3, 3])]));
    await client.putWorld("drop", DROP, { paused: true });
    await assertMirrors(mirror, await client.getState("drop"));
    assert.notEqual(mirror.epoch, epoch);
});

test("only the latest successful subscription is followed", async (t) => {
    const { client } = await pausedDrop(t);
    await client.putWorld("other", DROP, { paused: true });
    const first = await client.subscribe("drop", { onEnd: assert.fail });
    const second = await client.subscribe("other", { onEnd: assert.fail });
    await assert.rejects(client.subscribe("nowhere"), { code: "not_found" });
    await client.stepWorld("drop", 3);
    await assertMirrors(second, await client.stepWorld("other", 7));
    await client.unsubscribe();
    await client.stepWorld("other", 1);
    await client.getState("other");
    assert.deepEqual([first.tick, second.tick], [0n, 7n]);
});

test("a subscriber is told when its world is deleted", async (t) => {
    const { client } = await pausedDrop(t);
    const reasons = [];
    await client.subscribe("drop", { onEnd: ({ code }) => reasons.push(code) });
    await client.deleteWorld("drop");
    assert.equal(await eventually(() => reasons[0]), "stream_ended");
});

test("without reconnection, a stopped server ends the stream and fails requests and connections", async (t) => {
    const { server } = await pausedDrop(t);
    const client = await connect(t, server.url, { reconnect: false });
    const onEnd = t.mock.fn();
    await client.subscribe("drop", { onEnd });
    await server.stop();
    await client.closed;
    assert.equal(onEnd.mock.callCount(), 1);
    await assert.rejects(client.listWorlds(), TumbleError);
    await assert.rejects(Client.connect(server.url), { code: "disconnected" });
});

test("an address without a scheme is refused with an example", async () => {
    await assert.rejects(Client.connect("127.0.0.1"), /http:\/\/127.0.0.1:7400/);
});

test("the playground's toys keep moving and stay in their bowl", async (t) => {
    const { client } = await pausedDrop(t);
    await client.putWorld("playground", readFileSync(fromRoot("examples/playground.json")), { paused: true });
    const { bodies } = await client.stepWorld("playground", 600);
    const moving = bodies.filter(({ linearVelocity }) => Math.hypot(...linearVelocity) > 0.2);
    const inside = bodies.filter(({ position: [x, y, z] }) => Math.hypot(x, z) < 7.5 && y >= 0);
    assert.ok(moving.length > bodies.length / 3, `${moving.length} are moving`);
    assert.ok(inside.length > 0.98 * bodies.length, `${inside.length} are inside`);
});
