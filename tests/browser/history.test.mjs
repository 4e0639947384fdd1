import assert from "node:assert/strict";
import { test } from "node:test";
import { connect, createScene, eventually, serve } from "./support.mjs";

const ball = { name: "ball", position: [0, 100, 0], colliders: [{ shape: { case: "sphere", value: { radius: 1 } } }] };

test("the past of a world", async (suite) => {
    const client = await connect(suite, (await serve(suite)).url);
    await client.putWorld("fall", createScene({ gravity: [0, -10, 0], bodies: [ball] }), { paused: true });
    const early = await client.stepWorld("fall", 30);
    const late = await client.stepWorld("fall", 30, [{ case: "createBody", value: { ...ball, name: "second" } }]);

    await suite.test("is read without changing the present", async () => {
        assert.ok(Math.abs(early.bodies[0].linearVelocity[1] + 5) < 1e-3);
        const { oldestTick, newestTick } = await client.getHistory("fall");
        assert.deepEqual([oldestTick, newestTick], [0n, 60n]);
        assert.equal((await client.getState("fall", { tick: 30n })).hash, early.hash);
        assert.equal((await client.getScene("fall", { tick: 30n })).bodies.length, 1);
        await assert.rejects(client.getState("fall", { tick: 61n }), { code: "not_found" });
        assert.equal((await client.getState("fall")).hash, late.hash);
    });

    await suite.test("is carried by checkpoints and recordings", async () => {
        await client.putWorld("saved", await client.getCheckpoint("fall", { tick: 30n }));
        assert.equal((await client.getState("saved")).hash, early.hash);
        await client.putWorld("film", await client.getRecording("fall"), { paused: true });
        assert.ok((await client.getHistory("film")).playback);
        assert.equal((await client.stepWorld("film", 60)).hash, late.hash);
    });

    await suite.test("is forked and rewound", async () => {
        await client.forkWorld("fall", "copy", { tick: 30n });
        assert.equal((await client.getState("copy")).hash, early.hash);
        await assert.rejects(client.forkWorld("fall", "copy"), { code: "conflict" });
        assert.equal((await client.rewindWorld("fall")).tick, 0n);
    });

    await suite.test("a mirror tells of pauses, and the client counts bytes", async () => {
        const mirror = await client.subscribe("fall");
        assert.ok(mirror.paused);
        await client.applyCommands("fall", [{ case: "resume", value: {} }]);
        await eventually(() => !mirror.paused);
        await client.unsubscribe();
        const before = client.bytesReceived;
        const { length } = await client.getCheckpoint("copy");
        const envelope = client.bytesReceived - before - length;
        assert.ok(envelope > 0 && envelope < 16, `${envelope}`);
    });
});
