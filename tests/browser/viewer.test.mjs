import assert from "node:assert/strict";
import { test } from "node:test";
import { launch, openViewer, patches } from "./browser.mjs";
import { connect, eventually, serve } from "./support.mjs";

const [RED, GREEN] = [
    [1, 0, 0],
    [0, 1, 0],
];
const ball = (color, position, type) => ({ color, position, type, colliders: [{ sphere: { radius: 1 } }] });
const TWO_BALLS = { bodies: [ball(RED, [-2, 3, 0]), ball(GREEN, [2, 0, 0], "static")] };

/** An octahedron of radius 1 round `x, 0, 0`. */
const octahedron = (name, x = 0) => ({
    name,
    vertices: [x + 1, 0, 0, x - 1, 0, 0, x, 1, 0, x, -1, 0, x, 0, 1, x, 0, -1],
    indices: [0, 2, 4, 2, 1, 4, 1, 3, 4, 3, 0, 4, 2, 0, 5, 1, 2, 5, 3, 1, 5, 0, 3, 5],
});
const prop = (mesh, color, position, rest) => ({
    type: "static",
    mesh,
    color,
    position,
    collision: { mode: "none" },
    ...rest,
});

const put = (client, name, scene) => client.putWorld(name, JSON.stringify(scene), { paused: true });
const shows = (page, selector, text) =>
    eventually(
        () => page.innerText(selector),
        (shown) => shown === text,
    );
const sees = (page, passes) => eventually(() => patches(page), passes);
const both = ({ red, green }) => red.area > 200 && green.area > 200;

test("the viewer", async (suite) => {
    const browser = await launch();
    suite.after(() => browser.close());

    /** Runs `body` with a server that holds `worlds`, and fails on any console error or outside request. */
    const check = (name, { worlds = {}, flags = [], token, query = "", tolerated }, body) =>
        suite.test(name, async (t) => {
            const server = await serve(t, ...flags);
            const client = await connect(t, server.url, { token });
            for (const [world, scene] of Object.entries(worlds)) {
                await put(client, world, scene);
            }
            const { page, problems } = await openViewer(browser, `${server.url}/${query}`);
            try {
                await body({ t, server, client, page });
            } finally {
                await page.close();
            }
            assert.deepEqual(
                problems.filter((problem) => !tolerated?.test(problem)),
                [],
            );
        });

    await check(
        "draws an asset that a page uploads with progress",
        { worlds: { balls: { bodies: [TWO_BALLS.bodies[1]] } } },
        async ({ client, page }) => {
            await sees(page, ({ green }) => green.area > 200);
            const upload = async (body) =>
                (await fetch("/v1/worlds/balls/assets/gem?progress=true", { method: "PUT", body })).text();
            const lines = (await page.evaluate(upload, JSON.stringify({ meshes: [octahedron("gem")] })))
                .trim()
                .split("\n");
            const [progress, answer] = lines.slice(-2).map((line) => JSON.parse(line));
            assert.deepEqual([progress.progress.share, answer.triangle_count], [1, 8]);
            await client.sendCommands("balls", [
                { case: "createBody", value: { mesh: "gem", color: RED, position: [2, 1, 1] } },
            ]);
            await sees(page, ({ red }) => red.area > 200);
        },
    );

    await check(
        "draws bodies as they fall, come and go",
        { worlds: { balls: TWO_BALLS } },
        async ({ client, page }) => {
            const before = await sees(page, both);
            assert.ok(before.red.x < before.green.x && before.red.y < before.green.y);

            await client.stepWorld("balls", 45);
            await shows(page, "#tick", "45");
            const after = await sees(page, ({ red }) => red.y > before.red.y + 40);
            assert.ok(Math.abs(after.green.y - before.green.y) < 2);

            await client.stepWorld("balls", 1, [
                { case: "removeBody", value: { bodyId: (await client.getState("balls")).bodies[0].id } },
            ]);
            await sees(page, ({ red, green }) => red.area === 0 && green.area > 200);
            await shows(page, "#bodies", "1");

            const colliders = [{ shape: { case: "box", value: { halfExtents: [1, 1, 1] } } }];
            await client.sendCommands("balls", [
                { case: "createBody", value: { color: RED, position: [0, 2, 0], colliders } },
            ]);
            await sees(page, both);
        },
    );

    // The one collider is nothing like the mesh, and is well above it.
    const decoy = {
        meshes: [octahedron("gem")],
        bodies: [
            {
                mesh: "gem",
                color: GREEN,
                scale: [4, 4, 4],
                colliders: [0, 1, 2, 3, 4, 5, 6].map((i) => ({
                    sphere: { radius: 0.4 },
                    position: [4, 3 - i / 3, i / 2 - 2],
                })),
            },
        ],
    };
    await check("shows the colliders, not the mesh, by key or button", { worlds: { decoy } }, async ({ page }) => {
        const plain = await sees(page, ({ green }) => green.area > 2000);
        assert.equal(plain.red.area, 0);
        await page.keyboard.press("c");
        const { red } = await sees(page, ({ red, green }) => red.area > 0 && green.area < plain.green.area / 4);
        assert.ok(red.x > plain.green.x + 30);
        await page.getByRole("button", { name: "Colliders", pressed: true }).click();
        await sees(page, ({ red, green }) => red.area === 0 && green.area === plain.green.area);
    });

    const twins = (twin) => ({
        meshes: [octahedron("near"), octahedron("off", 3), octahedron("far", 2 ** 23 + 1.5)],
        bodies: [prop("near", RED, [-2, 0, 0]), twin],
    });
    const plain = twins(prop("near", GREEN, [2, 0, 0]));
    await check(
        "draws a mesh alike when mirrored, turned or far from its pivot",
        { worlds: { plain } },
        async ({ client, page }) => {
            const expected = (await sees(page, both)).green;
            for (const twin of [
                prop("off", GREEN, [5, 0, 0], { scale: [-1, 1, 1] }),
                prop("off", GREEN, [2, -3, 0], { rotation: [0, 0, Math.SQRT1_2, Math.SQRT1_2] }),
                prop("far", GREEN, [0.5 - 2 ** 23, 0, 0]),
            ]) {
                await put(client, "plain", {});
                await sees(page, ({ green }) => green.area === 0);
                await put(client, "plain", twins(twin));
                const { green } = await sees(page, both);
                for (const key of ["area", "x", "y", "brightness"]) {
                    assert.ok(Math.abs(green[key] / expected[key] - 1) < 0.02, `${key} of ${JSON.stringify(twin)}`);
                }
            }
        },
    );

    // Each of these is another way to state its neighbour's solid, so the two must cover the same pixels.
    const ring = (radius, y) =>
        Array.from({ length: 48 }, (_, i) => [radius * Math.cos(i / 7.64), y, radius * Math.sin(i / 7.64)]).flat();
    const globe = (radius, y) =>
        Array.from({ length: 13 }, (_, i) => ring(radius * Math.sin(i / 3.82), y + radius * Math.cos(i / 3.82))).flat();
    const solid = (collider) => ({ type: "static", color: GREEN, colliders: [collider] });
    const FAR = 5000;
    const equals = [
        [{ cylinder: { radius: 1, half_height: 0.5 } }, [...ring(1, 0.5), ...ring(1, -0.5)]],
        [
            { tapered_capsule: { radius_top: 0.3, radius_bottom: 1, half_height: 0.6 } },
            [...globe(0.3, 0.6), ...globe(1, -0.6)],
        ],
        [{ level_set: { mesh: "near", resolution: 48 } }, octahedron().vertices],
        [{ level_set: { mesh: "far", resolution: 48 }, position: [-FAR, 0, 0] }, octahedron().vertices],
        [
            { heightfield: { rows: 2, columns: 3, cell_size: 1, heights: [0, 0, 0, 0, 0, 0] } },
            [0, 0, 0, 2, 0, 0, 0, 0, 1, 2, 0, 1, 1, -0.01, 0.5],
        ],
    ];
    await check("draws each kind of shape where its hull would be", { worlds: { plain } }, async ({ client, page }) => {
        const show = async (body) => {
            await put(client, "plain", {});
            await sees(page, ({ green }) => green.area === 0);
            await put(client, "plain", { meshes: [octahedron("near"), octahedron("far", FAR)], bodies: [body] });
            return (await sees(page, ({ green }) => green.area > 200)).green;
        };
        await sees(page, both);
        for (const [collider, points] of equals) {
            const [actual, expected] = [await show(solid(collider)), await show(solid({ convex: { points } }))];
            for (const key of ["area", "x", "y"]) {
                assert.ok(Math.abs(actual[key] / expected[key] - 1) < 0.04, `${key} of ${Object.keys(collider)}`);
            }
        }
        await client.sendCommands("plain", [{ case: "updateBody", value: { bodyId: 1, color: RED } }]);
        await sees(page, ({ red, green }) => red.area > 200 && green.area === 0);
    });

    const hostile = "<img src=x onerror=alert(1)>$(id)";
    const query = `?world=${encodeURIComponent(hostile)}`;
    const worlds = { balls: { bodies: TWO_BALLS.bodies.map((body, i) => ({ ...body, name: hostile + i })) } };
    await check("keeps a hostile name as text, and opens a listed world", { worlds, query }, async ({ page }) => {
        await shows(page, "#empty-title", `No world is named “${hostile}”`);
        assert.doesNotMatch(await page.innerText("#upload"), /img|\$\(/);
        await page.getByLabel("World", { exact: true }).selectOption("balls");
        await sees(page, both);
        assert.match(page.url(), /\?world=balls$/);
        assert.equal(await page.locator("img[src=x]").count(), 0);
    });

    const locked = { flags: ["--token", "sesame"], token: "sesame", tolerated: /WebSocket connection to/ };
    await check(
        "asks for a token, waits for an upload and outlives a restart",
        locked,
        async ({ t, server, client, page }) => {
            const enter = async (token) => {
                await page.getByLabel("Token").fill(token);
                await page.keyboard.press("Enter");
            };
            await shows(page, "#connection", "Token needed");
            await enter("barley");
            await shows(page, "#sign-in-hint", "The server refused that token.");
            await enter("sesame");
            await page.getByText("curl -T").waitFor();
            await put(client, "balls", TWO_BALLS);
            await shows(page, "#bodies", "2");

            await server.stop();
            await shows(page, "#connection", "Reconnecting");
            const restarted = await serve(t, ...locked.flags, "--port", new URL(server.url).port);
            const orbiter = { ...ball(RED, [0, 0, 0], "kinematic"), angular_velocity: [0, 1, 0] };
            orbiter.colliders[0].position = [0, 0, 2];
            const bodies = [orbiter, ball(GREEN, [-4, 0, 0], "static"), ball(GREEN, [4, 0, 0], "static")];
            await (await connect(t, restarted.url, locked)).putWorld("live", JSON.stringify({ bodies }));
            await shows(page, "#connection", "Connected");
            await shows(page, "#bodies", "3");
            const first = await sees(page, both);
            await sees(page, ({ red }) => red.x !== first.red.x);
        },
    );
});
