// Outlines the selected body's silhouette, even where other bodies hide it.

import { type Camera, DoubleSide, Scene, ShaderMaterial, Vector2, type WebGLRenderer } from "three";
import type { Meshes } from "../cast.js";
import { lookParts } from "./collision.js";
import type { DrawnBody } from "./drawn_body.js";
import { type Instance, Layer } from "./layer.js";
import { SELECTION } from "./palette.js";

const WIDTH_PIXELS = 2.5;
const COPIES = 8;

// The body itself takes the depth buffer, and copies that are shifted each way show only where they stick out.
const vertexShader = `
uniform vec2 shift;
void main() {
    gl_Position = projectionMatrix * modelViewMatrix * instanceMatrix * vec4(position, 1.0);
    gl_Position.xy += shift * gl_Position.w;
    gl_Position.z = (shift == vec2(0.0) ? -0.5 : 0.0) * gl_Position.w;
}`;
const fragmentShader = `
uniform vec3 tint;
void main() {
    gl_FragColor = vec4(tint, 1.0);
    #include <colorspace_fragment>
}`;

export class Halo {
    readonly #shift = new Vector2();
    readonly #material = new ShaderMaterial({
        vertexShader,
        fragmentShader,
        uniforms: { shift: { value: this.#shift }, tint: { value: SELECTION } },
        side: DoubleSide,
    });
    readonly #layer = new Layer({ material: this.#material, geometry: "surface" });
    readonly #scene = new Scene().add(this.#layer);
    #body: DrawnBody | undefined;
    #instances: Instance[] = [];

    surround(body: DrawnBody | undefined, meshes: Meshes): void {
        if (body === this.#body) {
            return;
        }
        const before = this.#instances;
        const parts = body ? lookParts(body.definition, meshes) : [];
        this.#body = body;
        this.#instances = parts.map((part) => this.#layer.addPart(0, part, SELECTION));
        for (const instance of before) {
            instance.remove();
        }
    }

    draw(renderer: WebGLRenderer, camera: Camera): void {
        if (!this.#body) {
            return;
        }
        for (const instance of this.#instances) {
            instance.place(this.#body.pose);
        }
        const size = renderer.getSize(new Vector2());
        renderer.clearDepth();
        for (let copy = 0; copy <= COPIES; copy++) {
            const angle = (2 * Math.PI * copy) / COPIES;
            this.#shift
                .set(Math.cos(angle), Math.sin(angle))
                .multiplyScalar(copy && 2 * WIDTH_PIXELS)
                .divide(size);
            this.#material.colorWrite = copy > 0;
            renderer.render(this.#scene, camera);
        }
    }
}
