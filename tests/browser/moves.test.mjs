// The client follows a world to another node.

import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { promisify } from "node:util";
import { BodyType, connect, createScene, eventually, PROGRAM, serve } from "./support.mjs";

async function startNode(t) {
    const folder = mkdtempSync(join(tmpdir(), "tumble-"));
    const server = await serve(t, "--data", folder);
    t.after(() => rmSync(folder, { recursive: true }));
    const { node } = await (await connect(t, server.url)).getStatus();
    return { ...server, gameUrl: node.gameUrl };
}

const drain = (from, to) => promisify(execFile)(PROGRAM, ["drain", from.gameUrl, to.gameUrl]);
const mark = (name) => [{ case: "createBody", value: { name, type: BodyType.STATIC } }];

test("requests and a subscription follow a world, in order and once each", async (t) => {
    const [first, second, third] = await Promise.all([startNode(t), startNode(t), startNode(t)]);
    const [client, watcher, late] = await Promise.all([1, 2, 3].map(() => connect(t, first.url, { reconnect: false })));
    await client.putWorld("w", createScene({}));
    const mirrors = [await client.subscribe("w"), await watcher.subscribe("w")];

    let count = 0;
    let isMoving = true;
    const write = async () => {
        while (isMoving) {
            const number = ++count;
            const { results } = await client.applyCommands("w", mark(`mark ${number}`));
            assert.equal(results[0].bodyId, number);
        }
    };
    const move = async () => {
        await drain(first, second);
        await drain(second, third);
        isMoving = false;
    };
    await Promise.all([write(), write(), write(), move()]);
    mirrors.push(await late.subscribe("w"));
    await eventually(() => [client, watcher].every(({ server }) => server === third.url));
    await Promise.all([first.stop(), second.stop()]);
    await client.applyCommands("w", mark("last"));
    await eventually(() => mirrors.every(({ bodies }) => bodies.size === count + 1));
});

test("a client stays with the world that it subscribes to", async (t) => {
    const [first, second] = await Promise.all([startNode(t), startNode(t)]);
    const client = await connect(t, first.url);
    await client.putWorld("gone", createScene({}));
    await drain(first, second);
    await fetch(`${first.url}/v1/drain`, { method: "DELETE" });
    await client.putWorld("kept", createScene({}));
    await client.subscribe("kept");
    await assert.rejects(client.getState("gone"), { code: "moved" });
    assert.equal(client.server, first.url);
});
