// Players and rules on the TypeScript client, against the real server. The WebAssembly must have been built.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { launch } from "./browser.mjs";
import { relay } from "./relay.mjs";
import { connect, eventually, fromRoot, load, randomBelow, requirePackage, serve } from "./support.mjs";

const { EventKind, Role } = load("clients/js/src/index.ts");
const { Player } = load("clients/js/src/player.ts");

const [HERO, CRATE] = [1, 2];
const box = (...half_extents) => [{ box: { half_extents } }];
const TENT = { vertices: [-9, 0, -9, 9, 0, -9, 0, 0, 9, 0, 0.9, 0], indices: [0, 1, 2, 0, 3, 1, 1, 3, 2, 2, 3, 0] };
const ARENA = {
    meshes: [{ name: "tent", ...TENT }],
    bodies: [
        { owner: "ada", character: {}, hand: {}, position: [0, 1, 0] },
        { position: [0, 0.2, 40], mass: 5, colliders: box(0.2, 0.2, 0.2) },
        { type: "static", colliders: [{ plane: {} }, { triangle_mesh: { mesh: "tent" } }] },
        { type: "static", position: [1.5, 0.7, 0], rotation: [0.1, 0.3, 0, 0.9], colliders: box(0.5, 0.4, 1) },
    ],
};

async function host(t, scene = ARENA, options = {}) {
    const { url } = await serve(t);
    const rules = await connect(t, url);
    await rules.putWorld("arena", JSON.stringify(scene), options);
    const { token } = await rules.mintToken("arena", { role: Role.PLAYER, player: "ada" });
    return { url, rules, token };
}

/** Runs in circles and jumps, until that many frames in a row have had no correction. It also runs in the browser. */
async function runUntilExact(player, count) {
    const limit = performance.now() + 60_000;
    for (let exact = 0; ; await new Promise((resolve) => setTimeout(resolve, 10))) {
        const angle = performance.now() / 200;
        player.drive([5 * Math.cos(angle), 0, 5 * Math.sin(angle)], angle);
        player.jump();
        const { correction, character, tick, atTick } = player.advance();
        exact = correction ? 0 : exact + Number(correction === 0 && Math.hypot(...character.velocity) > 1);
        if (exact >= count || performance.now() > limit) {
            return { exact, id: character?.id, isAhead: tick > atTick };
        }
    }
}
const EXACT = { exact: 20, id: HERO, isAhead: true };

test("a player is predicted exactly, also in a new session and a new epoch", async (t) => {
    const { url, rules, token } = await host(t);
    const route = await relay(t, url);
    const client = await connect(t, route.url, { token });
    const player = await Player.join(client);
    assert.deepEqual([client.grant.world, client.grant.player, rules.grant], ["arena", "ada", undefined]);
    assert.deepEqual(await runUntilExact(player, 20), EXACT);

    route.links[0].near.destroy();
    await eventually(() => route.links.length === 2 && client.state === "connected");
    assert.deepEqual(await runUntilExact(player, 20), EXACT);

    const { epoch } = await rules.rewindWorld("arena");
    await eventually(() => player.mirror.epoch === epoch);
    assert.deepEqual(await runUntilExact(player, 20), EXACT);
});

test("a player grabs, throws and talks, and the rules hold, answer and remove", async (t) => {
    const { url, rules, token } = await host(t);
    const client = await connect(t, url, { token });
    const heard = { rules: [], player: [], refusals: [], events: [], answers: [] };
    const read = ({ sender, data }) => `${sender}: ${new TextDecoder().decode(data)}`;
    await rules.subscribe("arena", {
        hold: 10,
        events: [EventKind.PLAYER_JOINED, EventKind.GRAB, EventKind.RELEASE],
        onMessage: (message) => heard.rules.push(read(message)),
        onUpdate({ events }, { tick }) {
            heard.events.push(...events.map(({ kind }) => kind));
            rules.answerTick("arena", tick).then(
                (result) => heard.answers.push(result.tick - tick),
                () => {},
            );
        },
    });
    await assert.rejects(Player.join(rules), { code: "forbidden" });
    const player = await Player.join(client, {
        onMessage: (message) => heard.player.push(read(message)),
        onRefusal: ({ message }) => heard.refusals.push(message),
    });
    const playUntil = (passes) => eventually(() => passes(player.advance()));
    assert.deepEqual(await rules.listPlayers("arena"), ["ada"]);
    assert.throws(() => player.drive([NaN, 0, 0]), { code: "invalid", message: /velocity/ });
    assert.throws(() => player.moveHold({ target: [1, 2] }), { code: "invalid", message: /target/ });

    await playUntil(({ character }) => character);
    player.driveVehicle({ bodyId: CRATE, throttle: 1 });
    await playUntil(() => heard.refusals.length === 1);
    await rules.applyCommands("arena", [{ case: "setPose", value: { bodyId: CRATE, position: [-1, 1.2, 0] } }]);
    player.grab({ bodyId: CRATE });
    player.moveHold({ target: [-1, 2, 0] });
    await playUntil(() => player.mirror.bodies.get(CRATE).position[1] > 2.5);
    player.release({ velocity: [-12, 0, 0] });
    await playUntil(() => player.mirror.bodies.get(CRATE).position[0] < -4);
    assert.deepEqual(heard.events, [EventKind.PLAYER_JOINED, EventKind.GRAB, EventKind.RELEASE]);
    assert.ok(heard.answers.slice(3).every((lateness) => lateness === 0n));

    await client.sendMessage("arena", "ready");
    await rules.sendMessage("arena", "go", ["ada"]);
    await eventually(() => heard.rules.length && heard.player.length);
    assert.deepEqual([heard.rules, heard.player], [["ada: ready"], [": go"]]);
    await rules.removePlayer("arena", "ada", "cheating");
    assert.match((await client.closed).message, /cheating/);
});

test("the WebAssembly and the native predictor agree in every bit", async (t) => {
    const { Predictor } = load("clients/js/src/predictor.ts");
    const { create, toBinary } = requirePackage("@bufbuild/protobuf");
    const { CommandSchema } = load("clients/js/src/tumble/v1/command_pb.ts");
    const shapes = [
        ...box(0.3, 0.2, 0.4),
        { sphere: { radius: 0.3 } },
        { cylinder: { radius: 0.3, half_height: 0.2 } },
        { convex: { points: TENT.vertices.map((x) => x / 9) } },
        { level_set: { mesh: "tent", resolution: 8, scale: [0.1, 0.5, 0.1] } },
    ];
    const litter = shapes.map((shape, i) => ({ position: [Math.cos(i), 2 + i, Math.sin(i)], colliders: [shape] }));
    const scene = { ...ARENA, bodies: [...ARENA.bodies, ...litter, { character: {}, position: [-1, 1, -1] }] };
    const { url, rules, token } = await host(t, scene, { paused: true });
    const stream = [];
    const client = await connect(t, url, { token });
    const mirror = await client.subscribe("arena", {
        encoding: "compact",
        onBytes: (bytes) => stream.push(bytes),
        // The predictor commands nothing until the stream has told of an input.
        onUpdate: (_, { tick }) => client.sendInputs("arena", { inputs: [{ tick }] }),
    });
    await rules.applyCommands("arena", [
        { case: "setSpeed", value: { speed: 4 } },
        { case: "resume", value: {} },
    ]);
    await eventually(() => mirror.tick > 40n && stream.length > 10);
    await client.ping();
    const enough = stream.length + 30;
    await eventually(() => mirror.tick > 120n && stream.length > enough);

    // The server never got these commands, so every snapshot calls for a replay.
    const predictor = await Predictor.create();
    const random = randomBelow(7);
    const [calls, results] = [[], []];
    const note = (bytes, ...numbers) =>
        calls.push(Buffer.from(Float64Array.of(...numbers, bytes.length).buffer), bytes);
    let [replayed, fastest] = [0, 0];
    for (const [index, message] of stream.entries()) {
        const time = index / 240 + random(4000) / 1e6;
        const value = { velocity: [random(19) - 9, 0, random(19) - 9], jump: random(30) === 0, heading: time };
        const command = toBinary(CommandSchema, create(CommandSchema, { action: { case: "driveCharacter", value } }));
        predictor.apply(message, time);
        predictor.command(command);
        const [numbers, inputs] = predictor.advance(time, index - 2.5);
        note(message, 0, time, 0);
        note(command, 1, 0, 0);
        note(Buffer.of(), 2, time, index - 2.5);
        results.push(Buffer.from(numbers.slice().buffer), inputs.slice());
        replayed = numbers.at(-1);
        fastest = Math.max(fastest, Math.abs(numbers[8]));
    }
    const retrace = join(dirname(process.env.TUMBLE_BIN ?? fromRoot("build/tumble")), "tests/browser/tumble_retrace");
    assert.ok(replayed > 200 && fastest > 3);
    assert.ok(
        execFileSync(retrace, { input: Buffer.concat(calls), maxBuffer: Infinity }).equals(Buffer.concat(results)),
    );
});

test("a browser plays, and fetches the WebAssembly only when it joins", async (t) => {
    const { url, token } = await host(t);
    const { outputFiles } = requirePackage("esbuild").buildSync({
        entryPoints: ["index", "player"].map((name) => fromRoot(`clients/js/src/${name}.ts`)),
        bundle: true,
        splitting: true,
        format: "esm",
        outdir: "/game",
        write: false,
    });
    const browser = await launch();
    t.after(() => browser.close());
    const page = await browser.newPage();
    const fetched = [];
    await page.route("**/game/*", (route) => {
        const { pathname } = new URL(route.request().url());
        fetched.push(pathname);
        return route.fulfill({
            contentType: "text/javascript",
            body: outputFiles.find(({ path }) => path === pathname).text,
        });
    });
    await page.goto(`${url}/healthz`);
    await page.evaluate(async (token) => {
        const [{ Client }, { Player }] = await Promise.all([import("/game/index.js"), import("/game/player.js")]);
        const client = await Client.connect(location.origin, { token });
        globalThis.joinGame = () => Player.join(client);
    }, token);
    assert.ok(!fetched.some((path) => path.includes("wasm")));
    assert.deepEqual(await page.evaluate(`joinGame().then((player) => (${runUntilExact})(player, 20))`), EXACT);
});
