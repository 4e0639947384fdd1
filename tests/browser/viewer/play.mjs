// Selecting, dragging and spawning bodies, running the world, and going through its history.

import assert from "node:assert/strict";
import { connect, eventually, serve } from "../support.mjs";
import { ball, GROUND, isRed, put, RED, Viewer } from "./viewer.mjs";

const BLUE = [0, 0, 1];
const PAIR = { bodies: [GROUND, ball("red", [-3, 1, 0], { color: RED }), ball("blue", [3, 1, 0], { color: BLUE })] };

export async function testPlay(suite, browser) {
    const { url } = await serve(suite);
    const client = await connect(suite, url);
    await put(client, "w", PAIR);
    const viewer = await Viewer.open(suite, browser, `${url}/?world=w&camera=0,5,24,0,2,0`);
    const { page } = viewer;
    const bodyOf = async (name, options) =>
        (await client.getState("w", options)).bodies.find((body) => body.name === name);
    const infoOf = async (name) => (await client.listWorlds()).find((world) => world.name === name);
    const picture = await viewer.sees((picture) => picture.hasAt(isRed, [-3, 1, 0]));
    const moveTo = (point) => page.mouse.move(...picture.project(point));

    await viewer.check("a link sets the camera, and a click selects a body", async () => {
        assert.deepEqual(picture.camera, [0, 5, 24, 0, 2, 0]);
        await page.mouse.click(...picture.project([-3, 1, 0]));
        await viewer.shows(".inspector h2", "red");
        await viewer.fact("Position", "-3.000\n1.000\n0.000");
        await viewer.fact("Mass", "4.19 t");
        await page.mouse.click(20, 200);
        await viewer.shows(".inspector", "");
    });

    await viewer.check("a drag moves a body of a paused world", async () => {
        await moveTo([-3, 1, 0]);
        await page.mouse.down();
        await moveTo([-6, 1, 0]);
        await page.mouse.up();
        await eventually(
            () => bodyOf("red"),
            ({ position }) => Math.abs(position[0] + 6) < 0.2,
        );
        assert.equal((await infoOf("w")).tick, 0n);
    });

    await viewer.check("a drag lifts a body of a running world, which falls when it is let go", async () => {
        await viewer.button("Play").click();
        await viewer.button("Pause").waitFor();
        await moveTo([3, 1, 0]);
        await page.mouse.down();
        await moveTo([4, 6, 0]);
        await eventually(
            () => bodyOf("blue"),
            ({ position }) => Math.hypot(position[0] - 4, position[1] - 6, position[2]) < 2,
        );
        await page.mouse.up();
        await eventually(
            () => bodyOf("blue"),
            ({ position }) => position[1] < 1.1,
        );
        assert.deepEqual((await viewer.sees(() => true)).camera, picture.camera);
    });

    await viewer.check("keys change the speed, pause, step, spawn and remove", async () => {
        await page.keyboard.press("]");
        await viewer.shows(".deck", /2×/);
        assert.equal((await infoOf("w")).speed, 2);
        await page.keyboard.press(" ");
        const { tick } = await eventually(
            () => infoOf("w"),
            ({ paused }) => paused,
        );
        await viewer.button("Play").waitFor();
        await page.keyboard.press(".");
        await viewer.shows("#tick", `tick ${(tick + 1n).toLocaleString("en")}`);
        await page.keyboard.press("s");
        await page.keyboard.press("t");
        await viewer.shows("#census", "5 bodies");
        await viewer.select("blue");
        await page.keyboard.press("Delete");
        await viewer.shows("#census", "4 bodies");
    });

    await viewer.check("a scrub shows the past and leaves the live world alone, and a fork starts there", async () => {
        const walker = ball("walker", [-4, 0, 0], { color: RED, type: "kinematic", linear_velocity: [2, 0, 0] });
        await put(client, "w", { bodies: [walker, ball("post", [5, 0, 0], { color: BLUE, type: "static" })] });
        // The camera takes in both, and so all that lies between them.
        await viewer.sees((picture) => picture.hasAt(isRed, walker.position, 8));
        await client.stepWorld("w", 200);
        const live = await client.stepWorld("w", 40, [{ case: "removeBody", value: { body: "walker" } }]);
        await viewer.shows("#tick", "tick 240");
        for (const tick of [150, 30, 90]) {
            await page.getByLabel("Timeline").fill(String(tick));
            await page.locator(".past-bar[aria-busy=false]").waitFor();
            await viewer.sees((picture) => picture.hasAt(isRed, [-4 + tick / 30, 0, 0], 8));
        }
        assert.equal((await client.getState("w")).hash, live.hash);

        await viewer.button("Go live").click();
        await viewer.sees((picture) => picture.where(isRed).length === 0);
        await page.getByLabel("Timeline").fill("90");
        await viewer.button("Fork from here").click();
        await viewer.shows(".title strong", "w-fork");
        assert.equal((await client.getState("w-fork")).hash, (await client.getState("w", { tick: 90n })).hash);
        assert.equal((await client.getState("w")).hash, live.hash);
    });

    await viewer.check("the camera follows a body, and the figures are plotted", async () => {
        await viewer.select("walker");
        await viewer.button("Follow").click();
        await page.keyboard.press("g");
        await client.applyCommands("w-fork", [{ case: "resume", value: {} }]);
        await viewer.sees(({ camera }) => camera[3] > 1);
        await viewer.shows(".legend", /solve/);
        await viewer.shows("figcaption", /Awake bodies\s+peak 1\s+1\s+Bandwidth\s+peak [1-9]/);
    });

    await viewer.check("10,000 bodies take a few draw calls", async () => {
        const colliders = (i) => [{ box: { half_extents: [0.2, 0.1 + (i % 7) / 50, 0.2] } }];
        const bodies = Array.from({ length: 10_000 }, (_, i) => ({
            position: [i % 100, 5, Math.floor(i / 100)],
            colliders: colliders(i),
        }));
        await put(client, "w-fork", { bodies: [GROUND, ...bodies] });
        await client.stepWorld("w-fork", 1);
        await viewer.shows("#tick", "tick 1");
        const { calls } = await eventually(
            () => page.evaluate(() => window.lastFrame),
            ({ instances }) => instances === 10_000,
        );
        assert.ok(calls <= 4, `${calls} calls`);
    });
}
