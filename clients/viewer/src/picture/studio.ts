// Lights a world view and draws it.

import {
    DirectionalLight,
    Fog,
    HemisphereLight,
    type Light,
    type PerspectiveCamera,
    Scene,
    Vector3,
    type WebGLRenderer,
} from "three";
import { DEPTH_ONLY } from "./materials.js";
import { THEMED } from "./palette.js";
import { WorldView } from "./world_view.js";

const TOWARDS_SUN = new Vector3(-0.5, 1, 0.55).normalize();

export class Studio {
    readonly view = new WorldView();
    readonly scene = new Scene();
    readonly #overlay = new Scene();
    readonly #sun = sun();
    readonly #fog = new Fog(0);
    /** Of what was last centred. */
    #radius = 0;

    constructor(
        private readonly renderer: WebGLRenderer,
        shadowTexels: number,
    ) {
        this.#sun.castShadow = true;
        this.#sun.shadow.mapSize.setScalar(shadowTexels);
        this.#sun.shadow.radius = 3;
        this.#fog.color = THEMED.sky;
        this.scene.background = THEMED.sky;
        this.scene.fog = this.#fog;
        this.scene.add(this.view, this.#sun, this.#sun.target, ...softLights());
        this.#overlay.add(this.view.overlay, sun(), ...softLights());
    }

    /** As the view's. */
    centre(): Vector3[] {
        const points = this.view.centre();
        this.#radius = points.reduce((most, point) => Math.max(most, point.length()), 0);
        return points;
    }

    /** Depth range, fog and shadows follow the zoom, so that a bolt and a city both look right. */
    draw(camera: PerspectiveCamera, target: Vector3): void {
        const distance = camera.position.distanceTo(target);
        const depth = Math.max(distance, 2 * this.#radius);
        this.#fog.near = 1.2 * depth;
        this.#fog.far = 3.5 * depth;
        camera.near = distance / 50;
        camera.far = 10 * depth;
        camera.updateProjectionMatrix();
        this.#aimSun(target, Math.min(2 * distance, 0.3 * depth + this.#radius), depth);
        this.view.prepare(camera, distance);
        this.renderer.clear();
        this.renderer.render(this.scene, camera);
        if (this.view.overlay.visible) {
            // Colliders hide each other, but a mesh never hides one, even one that is inside it.
            this.renderer.clearDepth();
            for (const material of [DEPTH_ONLY, null]) {
                this.#overlay.overrideMaterial = material;
                this.renderer.render(this.#overlay, camera);
            }
        }
    }

    #aimSun(at: Vector3, reach: number, depth: number): void {
        const { position, target, shadow } = this.#sun;
        target.position.copy(at);
        position.copy(at).addScaledVector(TOWARDS_SUN, 2 * depth);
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
        shadow.normalBias = (shadow.radius * 2 * reach) / shadow.mapSize.x;
    }
}

function sun(): DirectionalLight {
    const light = new DirectionalLight("#fff5e6", 1.65);
    light.position.copy(TOWARDS_SUN);
    return light;
}

function softLights(): Light[] {
    const fill = new DirectionalLight("#dbe6ff", 0.55);
    fill.position.set(1, 0.1, 0.3);
    return [fill, new HemisphereLight("#edf2ff", "#b9b6bd", 1.9)];
}
