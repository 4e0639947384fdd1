// The viewer as a user meets it: its text, the pixels of its canvas, and the camera that its address tells of.

import assert from "node:assert/strict";
import { pathToFileURL } from "node:url";
import { watchProblems } from "../browser.mjs";
import { eventually, fromRoot } from "../support.mjs";

export const three = await import(pathToFileURL(fromRoot("clients/node_modules/three/build/three.module.js")));
const { PerspectiveCamera, Raycaster, Vector2, Vector3 } = three;

const VIEWPORT = { width: 740, height: 400 };
const FIELD_OF_VIEW = 35;

/** Keeps each picture readable, and counts its draw calls and the most instances in any of them. */
function instrument() {
    const { getContext } = HTMLCanvasElement.prototype;
    HTMLCanvasElement.prototype.getContext = function (kind, options) {
        return getContext.call(this, kind, { ...options, preserveDrawingBuffer: true, antialias: false });
    };
    // Software is slow to fill a large shadow map, and three.js makes none above this limit.
    const { getParameter, MAX_TEXTURE_SIZE } = WebGL2RenderingContext.prototype;
    WebGL2RenderingContext.prototype.getParameter = function (name) {
        return name === MAX_TEXTURE_SIZE ? 256 : getParameter.call(this, name);
    };
    let frame;
    for (const name of ["drawArrays", "drawElements", "drawArraysInstanced", "drawElementsInstanced"]) {
        const draw = WebGL2RenderingContext.prototype[name];
        WebGL2RenderingContext.prototype[name] = function (...terms) {
            if (!frame) {
                frame = { calls: 0, instances: 0 };
                queueMicrotask(() => {
                    [window.lastFrame, frame] = [frame, undefined];
                });
            }
            frame.calls++;
            frame.instances = Math.max(frame.instances, name.endsWith("Instanced") ? terms.at(-1) : 1);
            draw.apply(this, terms);
        };
    }
}

export class Viewer {
    /** `servers` are those that it may speak to, beside the one that it comes from. */
    static async open(suite, browser, url, { servers = [], ...options } = {}) {
        const page = await browser.newPage({ viewport: VIEWPORT, reducedMotion: "reduce", ...options });
        suite.after(() => page.close());
        page.setDefaultTimeout(60_000);
        await page.addInitScript(instrument);
        const viewer = Object.assign(new Viewer(), { suite, page, problems: watchProblems(page, url, ...servers) });
        viewer.response = await page.goto(url);
        return viewer;
    }

    /** A test that also fails on any console error or outside request. */
    check(name, body, tolerated = /^$/) {
        return this.suite.test(name, async (t) => {
            await body(t);
            const problems = this.problems.splice(0).filter((problem) => !tolerated.test(problem));
            assert.deepEqual(problems, []);
        });
    }

    button(name) {
        return this.page.getByRole("button", { name, exact: true });
    }

    /** Waits for an element's text to be or to match `expected`. */
    shows(selector, expected) {
        const read = async () => (await this.page.locator(selector).allInnerTexts()).join("\n");
        return eventually(read, (text) => (expected.test ? expected.test(text) : text === expected));
    }

    async select(name) {
        await this.page.keyboard.press("/");
        await this.page.getByLabel("Name or id").fill(name);
        await this.page.keyboard.press("Enter");
        await this.shows(".inspector h2", name);
    }

    /** The text beside a label of the inspector. */
    fact(label, expected) {
        return this.shows(`.inspector div:has(> dt:text-is("${label}")) > dd`, expected);
    }

    /** Resolves with the first picture that passes. */
    sees(passes) {
        return eventually(
            async () => {
                const picture = await this.#look();
                return Object.assign(picture, { verdict: picture.camera && (await passes(picture)) });
            },
            ({ verdict }) => verdict === true,
        );
    }

    async #look() {
        const { width, height, pixels, camera } = await this.page.evaluate(() => {
            const stage = document.getElementById("stage");
            const { width, height } = stage;
            const context = new OffscreenCanvas(width, height).getContext("2d", { willReadFrequently: true });
            context.drawImage(stage, 0, 0);
            const text = new FileReader();
            text.readAsDataURL(new Blob([context.getImageData(0, 0, width, height).data]));
            const camera = new URLSearchParams(location.search).get("camera");
            return new Promise((resolve) => {
                text.onload = () => resolve({ width, height, pixels: text.result.split(",")[1], camera });
            });
        });
        return new Picture(width, height, Buffer.from(pixels, "base64"), camera?.split(",").map(Number));
    }
}

class Picture {
    #pixels;
    #lens;

    constructor(width, height, pixels, camera) {
        Object.assign(this, { width, height, camera });
        this.#pixels = pixels;
        this.#lens = new PerspectiveCamera(FIELD_OF_VIEW, width / height);
        this.#lens.position.fromArray(camera ?? []);
        this.#lens.lookAt(new Vector3().fromArray(camera ?? [], 3));
        this.#lens.updateMatrixWorld();
    }

    colorAt({ x, y }) {
        const start = 4 * (Math.floor(y) * this.width + Math.floor(x));
        return [this.#pixels[start], this.#pixels[start + 1], this.#pixels[start + 2]];
    }

    /** The middle of every `step`th pixel whose red, green and blue pass. */
    where(passes, step = 1) {
        const found = [];
        for (let y = 0.5; y < this.height; y += step) {
            for (let x = 0.5; x < this.width; x += step) {
                if (passes(this.colorAt({ x, y }))) {
                    found.push(new Vector2(x, y));
                }
            }
        }
        return found;
    }

    /** Where a point of the world should be. */
    project(point) {
        const { x, y } = new Vector3().fromArray(point).project(this.#lens);
        return new Vector2((this.width * (1 + x)) / 2, (this.height * (1 - y)) / 2);
    }

    /** As a `raycast` command takes it. */
    rayThrough({ x, y }) {
        const raycaster = new Raycaster();
        raycaster.setFromCamera(new Vector2((2 * x) / this.width - 1, 1 - (2 * y) / this.height), this.#lens);
        return { origin: raycaster.ray.origin.toArray(), direction: raycaster.ray.direction.toArray() };
    }

    /** Whether the pixels that pass are centred on a point of the world. */
    hasAt(passes, point, within = 4) {
        const found = this.where(passes);
        const middle = found.reduce((sum, pixel) => sum.add(pixel), new Vector2()).divideScalar(found.length);
        return middle.distanceTo(this.project(point)) < within;
    }
}

export const RED = [1, 0, 0];
export const isRed = ([red, green, blue]) =>
    red > 90 && red - Math.max(green, blue) > 25 && Math.abs(green - blue) < 25;

export const put = (client, name, scene, paused = true) => client.putWorld(name, JSON.stringify(scene), { paused });
export const GROUND = { name: "ground", type: "static", colliders: [{ plane: {} }] };
export const ball = (name, position, rest) => ({ name, position, colliders: [{ sphere: { radius: 1 } }], ...rest });

/** Of radius 1 round `centre`. */
export const octahedron = (name, centre = [0, 0, 0]) => ({
    name,
    vertices: [1, 0, 0, -1, 0, 0, 0, 1, 0, 0, -1, 0, 0, 0, 1, 0, 0, -1].map((value, i) => value + centre[i % 3]),
    indices: [0, 2, 4, 2, 1, 4, 1, 3, 4, 3, 0, 4, 2, 0, 5, 1, 2, 5, 3, 1, 5, 0, 3, 5],
});
