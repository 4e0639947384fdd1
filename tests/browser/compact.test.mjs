import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { fromRoot, load, randomBelow } from "./support.mjs";

const { CompactDecoder } = load("clients/js/src/compact.ts");
const { streams } = JSON.parse(readFileSync(fromRoot("tests/vectors/compact.json")));
const REFUSALS = { damaged: /damaged/, no_baseline: /no baseline/ };

const decoderFor = ({ position_step, rotation_scale, velocity_step }) =>
    new CompactDecoder({ positionStep: position_step, rotationScale: rotation_scale, velocityStep: velocity_step }, 64);
const snapshotOf = ({ frame, tick, compact }) => ({
    frame: BigInt(frame),
    tick: BigInt(tick),
    compact: Buffer.from(compact, "base64"),
});
const spell = ({ id, position, largest, rotation, linearVelocity, angularVelocity, sleeping, teleports }) => ({
    id,
    position,
    largest,
    rotation,
    velocity: [...linearVelocity, ...angularVelocity],
    sleeping,
    teleports,
});

function tracksOf(decoder, snapshot) {
    const tracks = [];
    decoder.decode(snapshot, (track) => tracks.push(structuredClone(track)));
    return tracks;
}

for (const { name, grid, snapshots } of streams) {
    test(`vectors: ${name}`, () => {
        const decoder = decoderFor(grid);
        for (const vector of snapshots) {
            const decode = () => tracksOf(decoder, snapshotOf(vector)).map(spell);
            if (vector.refused) {
                assert.throws(decode, REFUSALS[vector.refused]);
            } else {
                assert.deepEqual(decode(), vector.bodies, `frame ${vector.frame}`);
            }
        }
    });
}

test("a snapshot with a changed byte or cut short is refused, or gives unit rotations and finite positions", () => {
    const below = randomBelow(7);
    let refusals = 0;
    for (let round = 0; round < 500; round++) {
        const { grid, snapshots } = streams[below(4)];
        const decoder = decoderFor(grid);
        tracksOf(decoder, snapshotOf(snapshots[0]));
        const snapshot = snapshotOf(snapshots[below(2)]);
        snapshot.compact[below(snapshot.compact.length)] = below(256);
        snapshot.compact = snapshot.compact.subarray(0, 1 + below(3 * snapshot.compact.length));
        let tracks = [];
        try {
            tracks = tracksOf(decoder, snapshot);
        } catch (error) {
            assert.equal(error.code, "protocol");
            refusals++;
        }
        for (const track of tracks) {
            const motion = { position: [], rotation: [], linearVelocity: [], angularVelocity: [] };
            decoder.measure(track, motion);
            assert.ok(Math.abs(Math.hypot(...motion.rotation) - 1) < 1e-9);
            assert.ok(motion.position.every(Number.isFinite));
        }
    }
    assert.ok(refusals > 250, `${refusals} were refused`);
});

test("a table by id holds what a Map would", () => {
    const { IdTable } = load("clients/js/src/id_table.ts");
    const [table, expected, below] = [new IdTable(), new Map(), randomBelow(11)];
    const ids = [0, 1, 255, 256, 257, 70_000, 2 ** 31, 2 ** 32 - 1];
    for (let round = 0; round < 5000; round++) {
        const [method, id] = [below(100) === 0 ? "clear" : below(2) ? "set" : "delete", ids[below(ids.length)]];
        table[method](id, round);
        expected[method](id, round);
        const asked = ids[below(ids.length)];
        assert.equal(table.get(asked), expected.get(asked));
    }
});
