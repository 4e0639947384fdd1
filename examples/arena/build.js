// `node build.js FOLDER` bundles the game into that folder, with the packages of the clients' workspace.

import { createRequire } from "node:module";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";

const here = fileURLToPath(new URL(".", import.meta.url));
const packages = join(here, "../../clients/node_modules/");
const { build } = createRequire(packages)("esbuild");
const folder = resolve(process.argv[2] ?? join(here, "../../build/arena"));

const shared = {
    absWorkingDir: here,
    nodePaths: [packages],
    conditions: ["tumble-source"],
    // The paths in tsconfig.json lead to types, not to code.
    tsconfigRaw: {},
    bundle: true,
    format: "esm",
    target: "es2022",
};

await build({
    ...shared,
    entryPoints: ["host.ts"],
    outfile: join(folder, "host.mjs"),
    platform: "node",
    // For ws, which is CommonJS.
    banner: { js: 'import { createRequire } from "node:module"; const require = createRequire(import.meta.url);' },
});

await build({
    ...shared,
    entryPoints: ["page/main.ts", "page/style.css", "page/index.html"],
    outdir: join(folder, "page"),
    loader: { ".html": "copy" },
    minify: true,
});
