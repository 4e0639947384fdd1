// Lines and dots of a set size on the screen, drawn afresh for each picture in one call.

import {
    type Color,
    DoubleSide,
    Float32BufferAttribute,
    InstancedBufferGeometry,
    InstancedInterleavedBuffer,
    InterleavedBufferAttribute,
    Mesh,
    ShaderMaterial,
    Vector2,
    type Vector3,
    type WebGLRenderer,
} from "three";

// A stroke is a quad round the segment between two points, which are the same for a dot.
const vertexShader = `
uniform vec2 pixel;
attribute vec3 from;
attribute vec3 to;
attribute vec4 pen;
varying vec3 tint;
varying vec2 corner;
void main() {
    vec4 a = projectionMatrix * modelViewMatrix * vec4(from, 1.0);
    vec4 b = projectionMatrix * modelViewMatrix * vec4(to, 1.0);
    float frontA = a.z + a.w;
    float frontB = b.z + b.w;
    if (frontA < 0.0 && frontB > 0.0) a = mix(a, b, frontA / (frontA - frontB));
    if (frontB < 0.0 && frontA > 0.0) b = mix(b, a, frontB / (frontB - frontA));
    vec2 along = from == to ? vec2(1.0, 0.0) : normalize((b.xy / b.w - a.xy / a.w) / pixel + 1e-6);
    gl_Position = position.x < 0.0 ? a : b;
    gl_Position.xy += (position.x * along + position.y * vec2(-along.y, along.x)) * pen.w * pixel * gl_Position.w;
    gl_Position.z -= 1e-4 * gl_Position.w;
    tint = pen.rgb;
    corner = from == to ? position.xy : vec2(0.0);
}`;
const fragmentShader = `
varying vec3 tint;
varying vec2 corner;
void main() {
    float radius = length(corner);
    float soft = max(fwidth(radius), 1e-4);
    gl_FragColor = vec4(mix(tint, vec3(1.0), smoothstep(0.75 - soft, 0.75, radius)), 1.0 - smoothstep(1.0 - soft, 1.0, radius));
    #include <colorspace_fragment>
}`;

/** Both ends, a colour and a width. */
const STROKE = 10;

export class Sketch extends Mesh<InstancedBufferGeometry, ShaderMaterial> {
    readonly #pixel: Vector2;
    #strokes = new InstancedInterleavedBuffer(new Float32Array(), STROKE);

    /** Unless it is `hidable`, nothing hides it. */
    constructor(hidable: boolean) {
        const pixel = new Vector2();
        const settings = { transparent: true, depthTest: hidable, depthWrite: false, side: DoubleSide };
        const uniforms = { pixel: { value: pixel } };
        super(
            new InstancedBufferGeometry(),
            new ShaderMaterial({ vertexShader, fragmentShader, uniforms, ...settings }),
        );
        this.#pixel = pixel;
        this.frustumCulled = false;
        this.#allocate(64);
        this.erase();
    }

    override onBeforeRender(renderer: WebGLRenderer): void {
        const { x, y } = renderer.getSize(this.#pixel);
        this.#pixel.set(1 / x, 1 / y);
    }

    erase(): void {
        this.geometry.instanceCount = 0;
        this.visible = false;
    }

    line(from: Vector3, to: Vector3, color: Color, pixels = 1.5): void {
        const count = this.geometry.instanceCount;
        if (count === this.#strokes.count) {
            this.#allocate(2 * count);
        }
        const { array } = this.#strokes;
        from.toArray(array, count * STROKE);
        to.toArray(array, count * STROKE + 3);
        color.toArray(array, count * STROKE + 6);
        array[count * STROKE + 9] = pixels;
        this.geometry.instanceCount = count + 1;
        this.#strokes.needsUpdate = true;
        this.visible = true;
    }

    dot(point: Vector3, color: Color, pixels = 9): void {
        this.line(point, point, color, pixels);
    }

    #allocate(capacity: number): void {
        const array = new Float32Array(capacity * STROKE);
        array.set(this.#strokes.array);
        this.#strokes = new InstancedInterleavedBuffer(array, STROKE);
        this.geometry.dispose();
        this.geometry = new InstancedBufferGeometry()
            .setIndex([0, 1, 2, 0, 2, 3])
            .setAttribute("position", new Float32BufferAttribute([-1, -1, 0, 1, -1, 0, 1, 1, 0, -1, 1, 0], 3))
            .setAttribute("from", new InterleavedBufferAttribute(this.#strokes, 3, 0))
            .setAttribute("to", new InterleavedBufferAttribute(this.#strokes, 3, 3))
            .setAttribute("pen", new InterleavedBufferAttribute(this.#strokes, 4, 6));
    }
}
