// The start panel: worlds, uploads and examples. Also what the page does with hostile names.

import assert from "node:assert/strict";
import { BodyType, connect, eventually, load, serve } from "../support.mjs";
import { ball, octahedron, put, Viewer } from "./viewer.mjs";

const { EXAMPLES } = load("clients/viewer/src/gallery/examples.ts");
const WEDGE = "v 0 0 0\nv 2 0 0\nv 0 2 0\nv 0 0 2\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n";
const HOSTILE = "<img src=x onerror=alert(1)>";

export async function testStart(suite, browser) {
    const { url } = await serve(suite);
    const client = await connect(suite, url);
    const viewer = await Viewer.open(suite, browser, `${url}/?world=${encodeURIComponent(HOSTILE)}`);
    const { page } = viewer;
    const names = async () => (await client.listWorlds()).map(({ name }) => name);
    const pick = (name, text) =>
        page.locator("[type=file]").setInputFiles({ name, mimeType: "", buffer: Buffer.from(text) });
    const drop = (files) =>
        page.evaluate((files) => {
            const dataTransfer = new DataTransfer();
            for (const [name, text] of Object.entries(files)) {
                dataTransfer.items.add(new File([text], name));
            }
            document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
        }, files);

    await viewer.check("a dropped model falls onto a ground, and replaces no world", async () => {
        await viewer.shows(".splash h2", `No world is named “${HOSTILE}”`);
        await put(client, "wedge", { bodies: [ball("theirs", [0, 0, 0])] });
        const { hash } = await client.getState("wedge");
        await drop({ "wedge.obj": WEDGE });
        await viewer.shows(".title strong", "wedge-2");
        assert.equal((await client.getState("wedge-2", { tick: 0n })).bodies[0].position[1], 1);
        await eventually(
            () => client.getState("wedge-2"),
            ({ bodies }) => Math.abs(bodies[0].position[1]) < 0.05,
        );
        assert.deepEqual(await names(), ["wedge", "wedge-2"]);
        assert.equal((await client.getState("wedge")).hash, hash);
    });

    await viewer.check("a bad file gets the server's reason, and import options count", async () => {
        await page.keyboard.press("w");
        await viewer.shows(".worlds li", /wedge\s+1 body · paused.*wedge-2\s+2 bodies/s);
        await pick("broken.obj", "v 0 0 0\nf 1 2 9\n");
        await viewer.shows("[role=alert]", /broken\.obj could not be imported\s+broken\.obj:2: /);
        await page.getByText("Import options").click();
        await page.getByLabel("Bodies can move").uncheck();
        await page.getByLabel("Mode", { exact: true }).selectOption("AABB");
        await page.getByLabel("Scale").fill("3");
        await pick("my block.obj", WEDGE);
        await viewer.shows(".title strong", "my_block");
        const [{ type, colliders }] = (await client.getScene("my_block")).bodies;
        assert.deepEqual([type, colliders[0].shape.value.halfExtents], [BodyType.STATIC, [3, 3, 3]]);
        assert.deepEqual(await names(), ["my_block", "wedge", "wedge-2"]);
    });

    await viewer.check("files that name each other are taken together, and hostile names stay text", async () => {
        const bodies = [{ name: HOSTILE, mesh: HOSTILE, tags: [HOSTILE], type: "static" }];
        const scene = { meshes: [{ name: HOSTILE, file: "wedge.obj" }, octahedron("gem")], bodies };
        await drop({ "wedge.obj": WEDGE, "yard.json": JSON.stringify(scene) });
        await viewer.shows(".title strong", "yard");
        await viewer.select(HOSTILE);
        await viewer.fact("Mesh", HOSTILE);
        await viewer.fact("Tags", HOSTILE);
        assert.equal(await page.locator("img[src=x]").count(), 0);
    });

    await viewer.check("an example opens in a new world, whose car the arrow keys drive", async () => {
        await page.keyboard.press("w");
        await page.getByRole("button", { name: "Stunt car" }).click();
        await viewer.shows(".inspector h2", "car");
        await page.keyboard.down("ArrowUp");
        await eventually(
            () => client.getState("stunt-car"),
            ({ bodies }) => bodies[1].position[2] < 6.5,
        );
        await page.keyboard.up("ArrowUp");
    });

    await viewer.check("a world is deleted only once the user agrees", async () => {
        await client.applyCommands("stunt-car", [{ case: "pause", value: {} }]);
        await page.keyboard.press("w");
        await viewer.button("Delete wedge").click();
        await viewer.button("Cancel").click();
        await viewer.button("Delete yard").click();
        await viewer.button("Delete").click();
        const left = await eventually(names, (all) => !all.includes("yard"));
        assert.ok(left.includes("wedge"));
    });

    await viewer.check(
        "the page's policy refuses markup, inline style and foreign code",
        async () => {
            const policy = viewer.response.headers()["content-security-policy"];
            assert.match(policy, /^default-src 'self';/);
            assert.doesNotMatch(policy, /unsafe|\*|script-src|style-src/);
            await assert.rejects(
                page.evaluate((text) => document.body.insertAdjacentHTML("beforeend", text), HOSTILE),
                /TrustedHTML/,
            );
        },
        /TrustedHTML/,
    );

    await suite.test("the server takes every example without a warning", async () => {
        for (const { name, build } of EXAMPLES) {
            assert.deepEqual((await client.putWorld("example", build(), { paused: true })).warnings, [], name);
        }
    });
}
