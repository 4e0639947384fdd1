// Follows docs/tutorial.md, on free ports. In place of its first block, which would download and compile, the packages
// come from the workspace. The WebAssembly must have been built.

import assert from "node:assert/strict";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { launch, watchProblems } from "./browser.mjs";
import { connect, eventually, fromRoot, PROGRAM, requirePackage, start } from "./support.mjs";

async function freePorts(count) {
    const servers = Array.from({ length: count }, () => createServer().listen(0, "127.0.0.1"));
    await Promise.all(servers.map((server) => once(server, "listening")));
    const ports = servers.map((server) => server.address().port);
    await Promise.all(servers.map((server) => once(server.close(), "close")));
    return ports;
}

function install(folder) {
    const link = (target, path) => {
        mkdirSync(dirname(join(folder, path)), { recursive: true });
        symlinkSync(target, join(folder, path));
    };
    link(PROGRAM, "checkout/build/tumble");
    link(fromRoot("clients/js/package.json"), "node_modules/tumble-client/package.json");
    for (const name of ["ws", ".bin/esbuild"]) link(fromRoot(`clients/node_modules/${name}`), `node_modules/${name}`);
    requirePackage("esbuild").buildSync({
        entryPoints: ["index", "player"].map((name) => fromRoot(`clients/js/src/${name}.ts`)),
        outdir: join(folder, "node_modules/tumble-client/dist"),
        bundle: true,
        splitting: true,
        format: "esm",
        external: ["ws"],
    });
}

test("the tutorial leads to a moving player", async (t) => {
    const folder = mkdtempSync(join(tmpdir(), "tumble-tutorial-"));
    t.after(() => rmSync(folder, { recursive: true }));
    install(folder);
    const [serverPort, pagePort] = await freePorts(2);
    const text = readFileSync(fromRoot("docs/tutorial.md"), "utf8").replace(/\b(7400|8000)\b/g, (port) =>
        port === "7400" ? serverPort : pagePort,
    );
    const env = { TUMBLE: join(folder, "checkout"), TUMBLE_GAME_PORT: "0", npm_config_offline: "true" };
    const links = [];
    const [, ...blocks] = text.matchAll(/(?:`(\S+)`:\n\n)?```(\w+)\n(.*?)```/gs);
    for (const [, file, language, code] of blocks) {
        if (language === "sh") {
            links.push(await start(t, "bash", ["-ec", code], { cwd: folder, env }, /http:[^\s"]+(?=["\n])/));
        } else {
            mkdirSync(dirname(join(folder, file)), { recursive: true });
            writeFileSync(join(folder, file), code);
        }
    }

    const [server, link] = links;
    const admin = await connect(t, server, { token: readFileSync(join(folder, "secret"), "utf8").trim() });
    const findRed = async () => (await admin.getState("yard")).bodies.find(({ name }) => name === "red");
    const browser = await launch();
    t.after(() => browser.close());
    const page = await browser.newPage();
    const problems = watchProblems(page, server, link);
    await page.goto(link);
    await eventually(findRed);
    const redIsAt = (x) => {
        const [red, green] = document.querySelector("canvas").getContext("2d").getImageData(x, 200, 1, 1).data;
        return red === 255 && green === 0;
    };
    await page.waitForFunction(redIsAt, 300);

    await page.keyboard.down("ArrowRight");
    const { linearVelocity } = await eventually(findRed, ({ position }) => position[0] > 2);
    assert.ok(Math.abs(linearVelocity[0] - 5) < 0.01);
    await eventually(async () => !(await page.evaluate(redIsAt, 300)));
    assert.deepEqual(problems, []);
    await page.close();
    await eventually(findRed, (body) => !body);
});
