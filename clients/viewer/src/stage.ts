// The renderer, the lights and the orbiting camera.

import {
    DirectionalLight,
    DoubleSide,
    Fog,
    HemisphereLight,
    MeshBasicMaterial,
    PerspectiveCamera,
    Scene,
    Vector3,
    WebGLRenderer,
} from "three";
import { OrbitControls } from "three/addons/controls/OrbitControls.js";
import { fit } from "./framing.js";
import { SKY } from "./palette.js";
import type { WorldView } from "./world_view.js";

const TOWARDS_CAMERA = new Vector3(0.5, 0.5, 0.85).normalize();
const TOWARDS_SUN = new Vector3(-0.45, 1, 0.5).normalize();
const SHADOW_TEXELS = 2048;
/** Metres from the camera to the middle of a scene that has nothing in it. */
const EMPTY_DISTANCE = 15;

// The offset lets outlines, which lie on the surface, show.
const DEPTH_ONLY = new MeshBasicMaterial({
    colorWrite: false,
    side: DoubleSide,
    polygonOffset: true,
    polygonOffsetFactor: 1,
    polygonOffsetUnits: 1,
});

export class Stage {
    readonly #renderer: WebGLRenderer;
    readonly #scene = new Scene();
    readonly #camera = new PerspectiveCamera(35);
    readonly #controls: OrbitControls;
    readonly #sun = new DirectionalLight("#fff4e2", 1.75);
    readonly #fog = new Fog(SKY);
    #sceneRadius = 0;
    #stale = true;

    /** Throws if the browser has no WebGL 2. */
    constructor(
        canvas: HTMLCanvasElement,
        private readonly view: WorldView,
    ) {
        this.#renderer = new WebGLRenderer({ canvas, antialias: true });
        this.#renderer.autoClear = false;
        this.#renderer.shadowMap.enabled = true;
        this.#sun.castShadow = true;
        this.#sun.shadow.mapSize.setScalar(SHADOW_TEXELS);
        this.#sun.shadow.radius = 3;
        const fill = new DirectionalLight("#dbe6ff", 0.6);
        fill.position.set(1, 0.1, 0.3);
        this.#scene.background = SKY;
        this.#scene.fog = this.#fog;
        this.#scene.add(view, this.#sun, this.#sun.target, fill, new HemisphereLight("#edf2ff", "#c4c2c6", 1.85));

        this.#camera.position.copy(TOWARDS_CAMERA).multiplyScalar(EMPTY_DISTANCE);
        this.#controls = new OrbitControls(this.#camera, canvas);
        this.#controls.enableDamping = true;
        this.#controls.dampingFactor = 0.15;
        this.#controls.addEventListener("change", () => this.invalidate());
        canvas.addEventListener("webglcontextrestored", () => this.invalidate());
        new ResizeObserver(() => this.#resize()).observe(canvas);
        this.#resize();
    }

    /** Calls `advance` before each frame, and draws only if it returns true or something else has changed. */
    run(advance: (now: number) => boolean): void {
        this.#renderer.setAnimationLoop((now) => {
            const changed = advance(now);
            this.#controls.update();
            if (changed || this.#stale) {
                this.#draw();
            }
        });
    }

    invalidate(): void {
        this.#stale = true;
    }

    /** Backs the camera away until the whole scene is in sight. */
    frame(): void {
        const points = this.view.centre();
        this.#sceneRadius = points.reduce((most, point) => Math.max(most, point.length()), 0);
        const { target, distance } =
            this.#sceneRadius > 0
                ? fit(points, this.#camera, TOWARDS_CAMERA)
                : { target: new Vector3(), distance: EMPTY_DISTANCE };
        this.#controls.target.copy(target);
        this.#controls.minDistance = distance / 1000;
        this.#controls.maxDistance = distance * 100;
        this.#camera.position.copy(target).addScaledVector(TOWARDS_CAMERA, distance);
        this.invalidate();
    }

    #resize(): void {
        const { clientWidth, clientHeight } = this.#renderer.domElement;
        if (clientWidth > 0 && clientHeight > 0) {
            this.#renderer.setDrawingBufferSize(clientWidth, clientHeight, Math.min(devicePixelRatio, 2));
            this.#camera.aspect = clientWidth / clientHeight;
            this.#draw();
        }
    }

    /** Depth range, fog and shadows follow the zoom, so that a bolt and a city both look right. */
    #draw(): void {
        const distance = this.#controls.getDistance();
        const depth = Math.max(distance, 2 * this.#sceneRadius);
        this.#fog.near = 1.2 * depth;
        this.#fog.far = 3.5 * depth;
        this.#camera.near = distance / 50;
        this.#camera.far = 10 * depth;
        this.#camera.updateProjectionMatrix();
        this.#aimSun(Math.min(2 * distance, 0.6 * depth + 0.5 * this.#sceneRadius), depth);
        this.view.prepare(this.#camera, distance);
        this.#renderer.clear();
        this.#renderer.render(this.#scene, this.#camera);
        if (this.view.overlay.visible) {
            this.#drawOver(this.view.overlay);
        }
        this.#stale = false;
    }

    /** Colliders hide each other, but a mesh never hides one, even one that is inside it. */
    #drawOver(overlay: Scene): void {
        this.#renderer.clearDepth();
        for (const material of [DEPTH_ONLY, null]) {
            overlay.overrideMaterial = material;
            this.#renderer.render(overlay, this.#camera);
        }
    }

    #aimSun(reach: number, depth: number): void {
        const { position, target, shadow } = this.#sun;
        target.position.copy(this.#controls.target);
        position.copy(target.position).addScaledVector(TOWARDS_SUN, 2 * depth);
        Object.assign(shadow.camera, {
            left: -reach,
            right: reach,
            bottom: -reach,
            top: reach,
            near: 0,
            far: 4 * depth,
        });
        shadow.camera.updateProjectionMatrix();
        // As wide as the blur, or lit surfaces would shadow themselves.
        shadow.normalBias = (shadow.radius * 2 * reach) / SHADOW_TEXELS;
    }
}
