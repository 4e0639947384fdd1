// Tokens, another server than the page's own, and a server that restarts. It runs at a phone's size.

import assert from "node:assert/strict";
import { connect, eventually, load, Role, requirePackage, serve } from "../support.mjs";
import { ball, isRed, put, RED, Viewer } from "./viewer.mjs";

const PHONE = { viewport: { width: 360, height: 640 }, hasTouch: true, isMobile: true, colorScheme: "dark" };
const ADMIN = { token: "a-sesame-that-is-long-enough-to-sign" };
const FLAGS = ["--token", ADMIN.token];
const scene = (x) => ({
    bodies: [ball("red", [x, 0, 0], { color: RED }), ball("blue", [0, 3, 0], { color: [0, 0, 1] })],
});

const { fromBinary } = requirePackage("@bufbuild/protobuf");
const { ServerMessageSchema } = load("clients/js/src/tumble/v1/session_pb.ts");

/** Gathers the errors that the server sends to a page. */
function watchRefusals(page) {
    const refusals = [];
    page.on("websocket", (socket) =>
        socket.on("framereceived", ({ payload }) => {
            const { content } = fromBinary(ServerMessageSchema, payload);
            refusals.push(...(content.case === "error" ? [content.value.message] : []));
        }),
    );
    return refusals;
}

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
        await viewer.button("Figures").tap();
        await viewer.shows(".panel h2", "Figures");
        await viewer.select("blue");
        await viewer.shows(".panel h2", "blue");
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

    const refusals = watchRefusals(page);
    const openAs = async (terms, transport) => {
        const { token } = await client.mintToken("w", terms);
        await page.goto(`${page.url()}#token=${token}`);
        await viewer.shows(".transport", transport);
    };

    await viewer.check("a spectator's link shows its world, and offers nothing that it may not do", async () => {
        await put(client, "a-secret", {});
        await openAs({ role: Role.SPECTATOR }, /^Watching/);
        await viewer.select("red");
        await viewer.fact("Mass", "4.19 t");
        await page.keyboard.press("Delete");
        await page.keyboard.type(" .,scp");
        await viewer.shows(".caption", "0 contacts");
        await page.keyboard.press("w");
        await viewer.shows(".worlds strong", "w");
        assert.equal(await page.locator(".uploader, .gallery, .timeline, .danger, .toast").count(), 0);
        assert.ok(!page.url().includes("token"));
        assert.deepEqual(refusals, []);
    });

    await viewer.check("a player who sees only some bodies asks about no others", async () => {
        await client.applyCommands("w", [{ case: "updateBody", value: { body: "red", owner: "ann" } }]);
        await openAs({ role: Role.PLAYER, player: "ann", radius: 1 }, /^Watching as ann/);
        await viewer.shows(".caption", "this token cannot read contacts");
        await eventually(
            () => page.locator("#census").textContent(),
            (text) => text === "1 body",
        );
        assert.deepEqual(refusals, []);
    });

    await viewer.check("the rules' token runs its world, and is offered no fork", async () => {
        await openAs({ role: Role.RULES }, /1×/);
        await viewer.button("Step").tap();
        await viewer.shows("#tick", "tick 2");
        await page.getByLabel("Timeline").fill("1");
        await viewer.shows(".past-bar[aria-busy=false] button", "Rewind\nGo live");
        assert.deepEqual(refusals, []);
    });
}
