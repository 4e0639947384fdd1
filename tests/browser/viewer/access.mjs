// Tokens, another server than the page's own, and a server that restarts. It runs at a phone's size.

import assert from "node:assert/strict";
import { connect, serve } from "../support.mjs";
import { ball, isRed, put, RED, Viewer } from "./viewer.mjs";

const PHONE = { viewport: { width: 360, height: 640 }, hasTouch: true, isMobile: true, colorScheme: "dark" };
const [FLAGS, ADMIN] = [["--token", "a-long-enough-sesame"], { token: "a-long-enough-sesame" }];
const scene = (x) => ({
    bodies: [ball("red", [x, 0, 0], { color: RED }), ball("blue", [0, 3, 0], { color: [0, 0, 1] })],
});

export async function testAccess(suite, browser) {
    const [home, server] = [await serve(suite), await serve(suite, ...FLAGS)];
    let client = await connect(suite, server.url, ADMIN);
    await put(client, "w", scene(2));
    const address = `${home.url}/?server=${encodeURIComponent(server.url)}&world=w`;
    const viewer = await Viewer.open(suite, browser, address, { ...PHONE, servers: [server.url] });
    const { page } = viewer;
    const enter = async (token) => {
        await page.getByLabel("Token", { exact: true }).fill(token);
        await page.keyboard.press("Enter");
    };

    await viewer.check("it asks for another server's token", async () => {
        await enter("barley");
        await viewer.shows("[role=alert]", /The server says/);
        await enter(ADMIN.token);
        await viewer.sees((picture) => picture.hasAt(isRed, [2, 0, 0], 8));
        assert.ok(!page.url().includes(ADMIN.token));
    });

    await viewer.check("a tap selects, and every control fits on a phone", async () => {
        await page.touchscreen.tap(...(await viewer.sees(() => true)).project([2, 0, 0]));
        await viewer.shows(".inspector h2", "red");
        for (const control of await page.locator(".bar button, .timeline").all()) {
            const { x, y, width, height } = await control.boundingBox();
            assert.ok(x >= 0 && y >= 0 && x + width <= 360 && y + height <= 640 && height >= 30);
        }
        await viewer.button("Close").tap();
    });

    // The browser itself logs each attempt that nobody answers.
    const refusedAttempt = /^WebSocket connection to .* failed/;
    await viewer.check(
        "it says that it is reconnecting, and goes on after a restart",
        async () => {
            const before = await viewer.sees(() => true);
            client.close();
            await server.stop();
            await viewer.shows(".banner strong", "Reconnecting");
            assert.ok(await viewer.button("Step").isDisabled());
            const restarted = await serve(suite, ...FLAGS, "--port", new URL(server.url).port);
            client = await connect(suite, restarted.url, ADMIN);
            await put(client, "w", scene(0));
            await viewer.shows(".banner", "");
            const after = await viewer.sees((picture) => picture.hasAt(isRed, [0, 0, 0], 8));
            assert.deepEqual(after.camera, before.camera);
            await viewer.button("Step").tap();
            await viewer.shows("#tick", "tick 1");
        },
        refusedAttempt,
    );
}
