// Each collision view, against the engine's own answers.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { CollisionMode, connect, PROGRAM, serve } from "../support.mjs";
import { ball, GROUND, isRed, octahedron, put, RED, three, Viewer } from "./viewer.mjs";

const { Box2, TorusGeometry } = three;

const GREY = [0.6, 0.6, 0.6];
const TURNED = [0.3, 0.5, -0.2, 0.8];
const isVivid = (color) => Math.max(...color) - Math.min(...color) > 30;
const isLike = (hex) => (color) => color.every((value, i) => Math.abs(value - ((hex >> (16 - 8 * i)) & 255)) < 12);

/** Away from its pivot. It has 2 * `around` * `along` triangles. */
function ring(name, around, along, radius = 1, tube = 0.3) {
    const torus = new TorusGeometry(radius, tube, around, along).translate(1.5, 0.5, 0);
    return { name, vertices: [...torus.getAttribute("position").array], indices: [...torus.index.array] };
}

/** What `tumble cook` reports of a scene. */
function reportOf(scene) {
    const folder = mkdtempSync(join(tmpdir(), "tumble-"));
    try {
        writeFileSync(join(folder, "scene.json"), JSON.stringify(scene));
        return JSON.parse(execFileSync(PROGRAM, ["cook", join(folder, "scene.json"), "--json"])).bodies;
    } finally {
        rmSync(folder, { recursive: true });
    }
}

const EVERY_KIND = {
    meshes: [octahedron("gem"), octahedron("far", [5000, 0, 0])],
    bodies: [
        { sphere: { radius: 0.8 } },
        { box: { half_extents: [1, 0.4, 0.6] } },
        { capsule: { radius: 0.4, half_height: 0.7 } },
        { tapered_capsule: { radius_top: 0.2, radius_bottom: 0.7, half_height: 0.5 } },
        { cylinder: { radius: 0.8, half_height: 0.4 } },
        { convex: { points: [-1, -1, 0, 1, -1, 0, 0, 1, 0, 0, 0, 1] } },
        { triangle_mesh: { mesh: "gem", scale: [1.4, -0.7, 1] } },
        { level_set: { mesh: "gem", resolution: 8 } },
        { level_set: { mesh: "far", resolution: 16 }, position: [-5000, 0, 0], rotation: [1, 0, 0, 2] },
        {
            heightfield: { rows: 2, columns: 3, cell_size: 0.9, heights: [0, 1, 0, -1, 0, -0.6] },
            rotation: [1, 0, 0, 2],
        },
    ].map((collider, i) => ({
        type: "kinematic",
        position: [2.6 * (i % 5), 2.6 * Math.floor(i / 5), -1.5 * (i % 5)],
        colliders: [{ rotation: TURNED, ...collider }],
    })),
};

// The render mesh is the same for all, and is none of the collision that they ask for.
const instance = (name, position, scale, collision) => ({
    name,
    mesh: "ring",
    color: RED,
    rotation: TURNED,
    position,
    scale,
    collision,
});
const RINGS = {
    meshes: [{ ...ring("ring", 8, 24), lods: ["coarse"] }, ring("coarse", 3, 4, 0.7), octahedron("gem", [1.5, 0.5, 0])],
    bodies: [
        instance("proxied", [-3, 0, 2], [1.5, 1, -0.8], { mode: "box", complex_mesh: "gem" }),
        instance("simplified", [0, 0, 0], [0.8, 1.6, 1], { mode: "hull", lod: 1 }),
        instance("whole", [3, 0, -2], [-1.2, 1.2, 1.2], { mode: "decompose", tolerance: 0.1 }),
    ],
};

export async function testCollision(suite, browser) {
    const { url } = await serve(suite);
    const client = await connect(suite, url);
    const viewer = await Viewer.open(suite, browser, `${url}/?world=w&view=colliders`);
    const { keyboard } = viewer.page;
    const ask = async (kind, value = {}) => (await client.applyCommands("w", [{ case: kind, value }])).results[0];

    /** The least share, for any body, of the pixels whose rays hit it or that are near it and pass, that do both. */
    const agreement = async (picture, passes, complex) => {
        const pixels = picture.where(() => true, 6);
        const rays = pixels.map((pixel) => ({ case: "raycast", value: { ...picture.rayThrough(pixel), complex } }));
        const hits = (await client.applyCommands("w", rays)).results.map(({ hit }) => hit?.bodyId);
        const struck = pixels.flatMap((pixel, i) => (hits[i] ? { pixel, id: hits[i] } : []));
        const scores = new Map((await client.getState("w")).bodies.map(({ id }) => [id, { both: 0, either: 0 }]));
        pixels.forEach((pixel, i) => {
            const isDrawn = passes(picture.colorAt(pixel));
            const nearer = (a, b) => (a.pixel.distanceTo(pixel) < b.pixel.distanceTo(pixel) ? a : b);
            if (struck.length > 0 && (isDrawn || hits[i])) {
                const score = scores.get(hits[i] ?? struck.reduce(nearer).id);
                score.both += isDrawn && hits[i] ? 1 : 0;
                score.either++;
            }
        });
        return Math.min(...[...scores.values()].map(({ both, either }) => both / either));
    };
    const seesWhatRaysHit = (passes, complex = false) =>
        viewer.sees(async (picture) => {
            const share = await agreement(picture, passes, complex);
            return share > 0.86 || share;
        });

    await viewer.check("every kind of collider is where the engine's rays hit it", async () => {
        await put(client, "w", EVERY_KIND);
        await viewer.shows(".caption", "10 colliders · 8 triangles");
        await seesWhatRaysHit(isVivid);
    });

    await viewer.check("so is a level set that a command asks for, which is thicker than its mesh", async () => {
        await put(client, "w", {
            meshes: [ring("hoop", 6, 24, 3, 0.06)],
            bodies: [{ mesh: "hoop", collision: { mode: "none" } }],
        });
        const colliders = [{ shape: { case: "levelSet", value: { mesh: "hoop", resolution: 12 } } }];
        await ask("updateBody", { bodyId: 1, colliders });
        await viewer.shows(".caption", "1 collider");
        await seesWhatRaysHit(isVivid);
    });

    await viewer.check("so is generated collision, on scaled and turned instances with offset pivots", async () => {
        await put(client, "w", RINGS);
        const report = reportOf(RINGS);
        await viewer.shows(".caption", `${report.reduce((sum, body) => sum + body.colliders.length, 0)} colliders`);
        const picture = await seesWhatRaysHit(isVivid);
        assert.ok((await agreement(picture, isVivid, true)) < 0.6, "it is not the complex collision");
    });

    await viewer.check("the complex view shows and counts complex_mesh and lod, not the render mesh", async () => {
        await viewer.button("Complex").click();
        const counts = (await ask("getMeasures")).measures.map(({ complexTriangles }) => complexTriangles);
        assert.deepEqual(counts, [8, 24, 384]);
        await viewer.shows(".caption", "416 complex triangles");
        await seesWhatRaysHit(isVivid, true);
        for (const [i, { name }] of RINGS.bodies.entries()) {
            await viewer.select(name);
            await viewer.fact("Complex triangles", String(counts[i]));
        }
        await keyboard.press("Escape");
    });

    await viewer.check("the mesh view shows the render mesh", async () => {
        await keyboard.press("1");
        const mesh = await viewer.sees((picture) => picture.where(isRed, 6).length > 100);
        assert.ok((await agreement(mesh, isRed, true)) < 0.6, "it is not the complex collision");
        const plain = { clear: ["colliders"], collision: { mode: CollisionMode.MESH } };
        await client.applyCommands(
            "w",
            [1, 2].map((bodyId) => ({ case: "updateBody", value: { bodyId, ...plain } })),
        );
        await seesWhatRaysHit(isRed, true);
    });

    await viewer.check("cooking again changes the colliders, and the first can be brought back", async () => {
        await viewer.select("whole");
        const first = (await ask("getBody", { body: "whole" })).body.colliders;
        await viewer.fact("Hull", String(first.length));
        for (const mode of ["Level set", "Sphere"]) {
            await viewer.page.getByLabel("Mode").selectOption(mode);
            await viewer.button("Cook again").click();
            await viewer.fact(mode, "1");
        }
        const [{ error }] = (await ask("getMeasures", { body: "whole" })).measures;
        await viewer.fact("Fit error", `${Number((100 * error).toPrecision(3))}%`);
        await viewer.shows(".trials li", /^At first.*\d parts.*Level set.*Sphere.*1 part/s);

        const [download] = await Promise.all([
            viewer.page.waitForEvent("download"),
            viewer.button("Cooked file").click(),
        ]);
        await client.putWorld("saved", readFileSync(await download.path()), { paused: true });
        assert.equal((await client.getScene("saved")).bodies[2].colliders[0].shape.case, "sphere");

        await viewer.page.getByText("At first").click();
        await viewer.fact("Hull", String(first.length));
        assert.deepEqual((await ask("getBody", { body: "whole" })).body.colliders, first);
        await keyboard.press("Escape");
        await keyboard.press("1");
    });

    const overlay = (name, key, passes) =>
        viewer.check(name, async () => {
            await keyboard.press(key);
            await viewer.sees(passes);
            await keyboard.press(key);
        });

    const lone = { meshes: RINGS.meshes, bodies: [{ ...RINGS.bodies[1], color: GREY }] };
    const [{ aabb }] = reportOf(lone);
    await put(client, "w", lone);
    await overlay("a bounding box is the one that the engine reports", "b", (picture) => {
        const corners = [0, 1, 2, 3, 4, 5, 6, 7].map((bits) =>
            aabb.min.map((low, i) => (bits & (1 << i) ? aabb.max[i] : low)),
        );
        const expected = new Box2().setFromPoints(corners.map((corner) => picture.project(corner)));
        const drawn = new Box2().setFromPoints(picture.where(isLike(0xe6a100)));
        const seen = expected.intersect(
            new Box2().setFromPoints([
                { x: 0, y: 0 },
                { x: picture.width, y: picture.height },
            ]),
        );
        return drawn.min.distanceTo(seen.min) < 3 && drawn.max.distanceTo(seen.max) < 3;
    });

    const [{ worldCenterOfMass }] = (await ask("getMeasures")).measures;
    await overlay("the centre of mass is the engine's, apart from the pivot", "p", (picture) => {
        const pivot = picture.project([0, 0, 0]);
        const axes = [0xf5424b, 0x36c24a, 0x3d7bff].map((hex) => picture.where(isLike(hex)));
        return (
            picture.hasAt(isLike(0xff3df0), worldCenterOfMass, 2) &&
            axes.every((axis) => axis.some((pixel) => pixel.distanceTo(pivot) < 5))
        );
    });

    const crate = { name: "crate", color: RED, position: [0, 1, 0], colliders: [{ box: { half_extents: [1, 1, 1] } }] };
    const [anchor, zone] = [
        [3, 3, -1],
        [1.8, 1, 1.5],
    ];
    await put(client, "w", {
        bodies: [
            GROUND,
            crate,
            ball("bob", [3, 1.5, -1], { color: GREY }),
            ball("zone", zone, { type: "static", sensor: true, colliders: [{ sphere: { radius: 0.3 } }] }),
        ],
        joints: [{ body_b: "bob", anchor }],
    });
    await client.stepWorld("w", 90);
    const { points } = (await ask("getContacts")).contacts;
    assert.equal(points.length, 4);
    await overlay("contacts are the engine's", "c", async (picture) => {
        await viewer.shows(".caption", "4 contacts");
        return points.every(({ point }) => isLike(0xff2d55)(picture.colorAt(picture.project(point))));
    });
    await overlay("a joint is at its anchor", "j", (picture) =>
        isLike(0x1fc75a)(picture.colorAt(picture.project(anchor))),
    );
    const isCyan = ([red, green, blue]) => green - red > 60 && blue - red > 60;
    await overlay("a sensor is shown on request", "n", (picture) => picture.hasAt(isCyan, zone, 8));
    await viewer.sees((picture) => picture.where(isCyan).length === 0 && picture.hasAt(isRed, crate.position, 8));
    await overlay("a sleeping body is tinted", "z", (picture) => picture.where(isRed).length === 0);

    await viewer.check("a sensor's mesh does not hide what is inside it", async () => {
        const shell = { mesh: "gem", scale: [4, 4, 4], type: "static", sensor: true, color: GREY };
        await put(client, "w", {
            meshes: [octahedron("gem")],
            bodies: [shell, ball("core", [0, 0, 0], { color: RED })],
        });
        await viewer.shows("#census", "2 bodies");
        await viewer.sees((picture) => picture.hasAt(isRed, [0, 0, 0]));
    });
}
