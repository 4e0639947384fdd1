// Compiles the C client's predictor, with the engine, to WebAssembly, and writes it as the module src/wasm.js. As text
// in a module it needs nothing of a bundler or a web server. It does nothing if no source has changed.

import { execFile } from "node:child_process";
import { createHash } from "node:crypto";
import {
    existsSync,
    mkdirSync,
    mkdtempSync,
    readdirSync,
    readFileSync,
    renameSync,
    rmSync,
    writeFileSync,
} from "node:fs";
import { cpus, tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";

const ROOT = fileURLToPath(new URL("../../..", import.meta.url));
const OUTPUT = join(ROOT, "clients/js/src/wasm.js");
const FOLDERS = [
    ...["base", "math", "shape", "collide", "dynamics", "scene"].map((name) => `sim/${name}`),
    ...["proto", "proto/compact", "proto/tumble/v1", "clients/c", "clients/c/predict", "clients/js/wasm"],
];
/** What needs threads, sockets or a library. The linker drops whatever else is not used. */
const LEFT_OUT = /^(sim\/base\/(pool|team)|proto\/(json_\w+|datagram)|clients\/c\/(?!unpacker)\w+)\.c$/;

const TARGET = ["--target=wasm32-wasi", "-O2", "-flto"];
const COMPILING = [
    ...["-std=c17", "-ffp-contract=off", "-fno-math-errno", "-fvisibility=hidden", "-D_GNU_SOURCE", "-DNDEBUG"],
    // Optimizing is left to the linker, which by then has dropped most of the code.
    ...["-Xclang", "-disable-llvm-passes"],
    // nanopb's headers are among the host's.
    ...["-I", ROOT, "-idirafter", "/usr/include"],
];
const LINKING = ["-mexec-model=reactor", "-Wl,--export-dynamic,--strip-all,--stack-first,-z,stack-size=1048576"];

/** @param {string} folder */
const list = (folder) => readdirSync(folder).sort();

/** @param {string[]} names */
function findProgram(...names) {
    const folders = ["/usr/bin", ...(process.env.PATH ?? "").split(delimiter)];
    const path = folders.flatMap((folder) => names.map((name) => join(folder, name))).find(existsSync);
    if (!path) {
        throw new Error(`${names[0]} is missing. "./dev package" installs the build and wasm groups of packages.txt.`);
    }
    return path;
}

/** @param {string[]} files @param {string} scratch */
async function compile(files, scratch) {
    /** @param {string} program @param {string[]} flags */
    const run = (program, ...flags) => promisify(execFile)(program, flags, { cwd: scratch });
    /** @param {string} ending */
    const paths = (ending) => files.filter((file) => file.endsWith(ending)).map((file) => join(ROOT, file));

    const generator = findProgram("nanopb_generator.py", "nanopb_generator");
    mkdirSync(join(scratch, "proto"));
    await run(findProgram("protoc"), `-I${ROOT}proto`, "--include_source_info", "-oschema.pb", ...paths(".proto"));
    await run(findProgram("python3"), join(ROOT, "proto/generate.py"), "schema.pb", generator, "proto");

    const clang = process.env.TUMBLE_WASM_CC ?? findProgram("clang");
    const sources = ["proto/schema.c", ...paths(".c")];
    const waiting = sources.entries();
    const work = async () => {
        for (const [index, source] of waiting) {
            await run(clang, ...TARGET, ...COMPILING, "-I.", "-c", source, "-o", `${index}.o`);
        }
    };
    await Promise.all([work(), ...cpus().slice(1, 16).map(work)]);
    await run(clang, ...TARGET, ...LINKING, ...sources.map((_, index) => `${index}.o`), "-o", "predictor.wasm");
    return readFileSync(join(scratch, "predictor.wasm"));
}

const files = FOLDERS.flatMap((folder) => list(join(ROOT, folder)).map((name) => `${folder}/${name}`)).filter(
    (file) => /\.(c|h|proto|py|js)$/.test(file) && !LEFT_OUT.test(file),
);
const hash = files.reduce((sum, file) => sum.update(readFileSync(join(ROOT, file))), createHash("sha256"));
const heading = `// Built by wasm/build.js, from sources with the hash ${hash.digest("hex")}.\n`;
if (!existsSync(OUTPUT) || !readFileSync(OUTPUT, "utf8").startsWith(heading)) {
    const scratch = mkdtempSync(join(tmpdir(), "tumble-wasm-"));
    try {
        const code = await compile(files, scratch);
        writeFileSync(`${OUTPUT}.${process.pid}`, `${heading}export default "${code.toString("base64")}";\n`);
        renameSync(`${OUTPUT}.${process.pid}`, OUTPUT);
    } finally {
        rmSync(scratch, { recursive: true, force: true });
    }
}
