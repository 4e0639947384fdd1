// The client, built from its source, and real servers to point it at.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createRequire } from "node:module";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { inspect } from "node:util";

export const fromRoot = (path) => fileURLToPath(new URL(`../../${path}`, import.meta.url));
export const requirePackage = createRequire(fromRoot("clients/package.json"));
export const PROGRAM = process.env.TUMBLE_BIN ?? fromRoot("build/tumble");

/** A TypeScript module's exports. */
export function load(path) {
    const { outputFiles } = requirePackage("esbuild").buildSync({
        entryPoints: [fromRoot(path)],
        bundle: true,
        platform: "node",
        conditions: ["tumble-source"],
        write: false,
    });
    const module = {};
    new Function("module", "require", outputFiles[0].text)(module, requirePackage);
    return module.exports;
}

export const { Client, TumbleError, BodyType, CollisionMode, createScene, EventKind, Role } =
    load("clients/js/src/index.ts");

/** Starts a server on free ports, unless the arguments name one. It stops with the test, and must exit cleanly. */
export async function serve(test, ...extra) {
    const port = extra.includes("--port") ? [] : ["--port", "0"];
    const child = spawn(PROGRAM, ["serve", ...port, "--game-port", "0", "--threads", "1", ...extra], {
        env: { ...process.env, TUMBLE_TOKEN: undefined },
    });
    let log = "";
    child.stderr.on("data", (text) => {
        log += text;
    });
    const exited = once(child, "close");
    const stop = async () => {
        child.kill();
        assert.equal((await exited)[0], 0, log);
    };
    test.after(stop);
    const [line] = await Promise.race([
        once(createInterface(child.stdout), "line"),
        exited.then(() => assert.fail(log)),
    ]);
    return { url: JSON.parse(line).url, stop };
}

/** Runs a program, with its children, until the test ends. Resolves with the first that it prints to match `sign`. */
export function start(test, program, args, { cwd, env }, sign) {
    const child = spawn(program, args, { cwd, env: { ...process.env, ...env }, detached: true });
    test.after(() => child.exitCode === null && child.signalCode === null && process.kill(-child.pid));
    let printed = "";
    return new Promise((resolve, reject) => {
        child.on("close", () => reject(new Error(`${args.at(-1)} has ended: ${printed}`)));
        for (const stream of [child.stdout, child.stderr]) {
            stream.on("data", (text) => {
                printed += text;
                if (sign.test(printed)) resolve(printed.match(sign)[0]);
            });
        }
    });
}

export async function connect(test, url, options) {
    const client = await Client.connect(url, options);
    test.after(() => client.close());
    return client;
}

/** Resolves with the first reading that passes. The limit is only there to turn a hang into a failure. */
export async function eventually(read, passes = Boolean) {
    const limit = Date.now() + 60_000;
    for (;;) {
        const value = await read();
        if (passes(value)) {
            return value;
        }
        assert.ok(Date.now() < limit, `${passes} never held for ${read}; last: ${inspect(value)}`);
        await sleep(20);
    }
}

/** A seeded source of whole numbers from 0 up to a limit. */
export function randomBelow(seed) {
    let state = seed;
    return (limit) => {
        state = (state * 48271) % 2147483647;
        return state % limit;
    };
}
