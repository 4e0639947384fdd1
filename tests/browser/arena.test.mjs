// The example game: one player in Chromium, and one on the client alone. The WebAssembly must have been built.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { launch, watchProblems } from "./browser.mjs";
import { connect, eventually, fromRoot, PROGRAM, serve, start } from "./support.mjs";

const TOKEN = "a secret that is long enough to sign with";
const NAME = "<i>Ann</i>";

test("the arena is played in a browser", async (t) => {
    const folder = join(dirname(PROGRAM), "arena");
    execFileSync(process.execPath, [fromRoot("examples/arena/build.js"), folder]);
    const { url } = await serve(t, "--token", TOKEN);
    const flags = [join(folder, "host.mjs"), "--server", url, "--port", "0", "--opponents", "0", "--seconds", "9999"];
    const site = await start(t, process.execPath, flags, { env: { TUMBLE_TOKEN: TOKEN } }, /http:\S+\//);
    const admin = await connect(t, url, { token: TOKEN });
    const world = await admin.subscribe("arena");
    const find = (passes) => [...world.bodies.values()].find(({ definition }) => passes(definition));
    const bodyOf = (name) => find(({ owner }) => owner.startsWith(name));
    const put = ({ id }, position) =>
        admin.applyCommands("arena", [{ case: "setPose", value: { bodyId: id, position } }]);
    const setSpeed = (speed) => admin.applyCommands("arena", [{ case: "setSpeed", value: { speed } }]);

    const browser = await launch();
    t.after(() => browser.close());
    const page = await browser.newPage({ viewport: { width: 320, height: 240 } });
    page.setDefaultTimeout(60_000);
    const problems = watchProblems(page, site);
    const shows = (id, text) =>
        eventually(
            () => page.textContent(id),
            (shown) => shown.includes(text),
        );
    await page.goto(site);
    await page.fill("input", NAME);
    await page.press("input", "Enter");
    await shows("#scores", `${NAME}0`);

    await t.test("a ball that is picked up and brought to the goal scores", async () => {
        await put(await eventually(() => bodyOf(NAME)), [4, 2.4, 4]);
        const ball = find(({ tags }) => tags[0] === "ball");
        await put(ball, [5, 2.9, 4]);
        await shows("#hint", "pick up the ball");
        await page.keyboard.press("KeyE");
        await eventually(() => ball.definition.holderId === bodyOf(NAME).id);
        await put(ball, [0, 4, 0]);
        await shows("#scores", `${NAME}3`);
    });

    await t.test("shots knock out, and nonsense does nothing", async () => {
        const token = await (await fetch(`${site}join?name=Bob`, { method: "POST" })).text();
        const bob = await connect(t, site, { token });
        const view = await bob.subscribe("arena");
        await put(await eventually(() => bodyOf("Bob")), [-4, 2.4, 4]);
        const shot = { kind: "shoot", from: [-4, 3.4, 4], direction: [1, 0, 0] };
        for (const wish of ["{", "null", JSON.stringify(shot), JSON.stringify({ ...shot, from: "here" })])
            await bob.sendMessage("arena", wish);
        const { id } = bodyOf(NAME);
        await setSpeed(4);
        await eventually(async () => {
            await bob.sendMessage("arena", JSON.stringify({ ...shot, atTick: Number(view.tick) }));
            return !world.bodies.has(id);
        });
        await shows("#scores", "Bob1");
    });

    await t.test("a player comes back, and drives", async () => {
        const car = find(({ tags }) => tags[0] === "car");
        const [x, , z] = car.position;
        await put(await eventually(() => bodyOf(NAME)), [x + Math.sign(x) * 2, 0, z]);
        await setSpeed(1);
        await shows("#hint", "drive");
        await page.keyboard.press("KeyE");
        await page.keyboard.down("KeyW");
        await eventually(() => bodyOf(NAME) === car && Math.abs(car.position[2] - z) > 1);
    });
    assert.deepEqual(problems, []);
});
