// Reads a State for each tick, a line each, and prints what @colyseus/schema spends on the poses' patches.

import assert from "node:assert/strict";
import { createRequire } from "node:module";
import { createInterface } from "node:readline";

const require = createRequire(new URL("../../clients/package.json", import.meta.url));
const { Decoder, Encoder, schema, t } = require("@colyseus/schema");

const FIELDS = ["x", "y", "z", "qx", "qy", "qz", "qw"];
const Pose = schema(Object.fromEntries(FIELDS.map((name) => [name, t.float32()])), "Pose");
const World = schema({ poses: t.array(Pose) }, "World");

Encoder.BUFFER_SIZE = 1 << 24;
const world = new World();
const encoder = new Encoder(world);
const decoder = new Decoder(new World());

const numbersOf = (body) => [...body.position, ...body.rotation].map(Math.fround);

const takings = { received_bytes: 0, sent_bytes: 0, audited_poses: 0, metres: 0, radians: 0 };
for await (const line of createInterface({ input: process.stdin })) {
    const exact = JSON.parse(line).bodies.map(numbersOf);
    // The first patch creates the bodies, which is left out here as Tumble's opening is.
    const isOpening = world.poses.length === 0;
    for (const [index, numbers] of exact.entries()) {
        if (isOpening) {
            world.poses.push(new Pose());
        }
        Object.assign(world.poses[index], Object.fromEntries(FIELDS.map((name, at) => [name, numbers[at]])));
    }
    const patch = encoder.encode();
    takings.received_bytes += isOpening ? 0 : patch.length;
    decoder.decode(patch);
    encoder.discardChanges();
    for (const [index, numbers] of exact.entries()) {
        const held = decoder.state.poses[index];
        assert(
            FIELDS.every((name, at) => held[name] === numbers[at]),
            "a decoded pose is not exact",
        );
        takings.audited_poses++;
    }
}
console.log(JSON.stringify(takings));
