// Pictures of scenes that no server holds yet. They borrow the stage's renderer, whose shaders are already compiled.

import { PerspectiveCamera, Vector2 } from "three";
import type { Scene } from "tumble-client";
import { NOBODY, posed, RECAST } from "../cast.js";
import { FIELD_OF_VIEW, TOWARDS_CAMERA } from "./camera_rig.js";
import { fit } from "./framing.js";
import { THEMED } from "./palette.js";
import type { Stage } from "./stage.js";
import { Studio } from "./studio.js";

const SHADOW_TEXELS = 1024;
const FILL = new Vector2(0.92, 0.86);

export class Thumbnails {
    readonly #studio: Studio;
    readonly #pictures = new Map<string, OffscreenCanvas>();
    #queue = Promise.resolve();

    constructor(private readonly stage: Stage) {
        this.#studio = new Studio(stage.renderer, SHADOW_TEXELS);
    }

    /** Paints one picture in each frame, so that the page stays alive. */
    paint({ name, build }: { name: string; build(): Scene }, canvas: HTMLCanvasElement): Promise<void> {
        this.#queue = this.#queue.then(async () => {
            await new Promise(requestAnimationFrame);
            const key = `${name} ${THEMED.sky.getHex()}`;
            if (canvas.isConnected) {
                const picture = this.#pictures.get(key) ?? this.#take(build(), canvas);
                this.#pictures.set(key, picture);
                canvas.getContext("2d")?.drawImage(picture, 0, 0);
            }
        });
        return this.#queue;
    }

    #take(scene: Scene, { width, height }: HTMLCanvasElement): OffscreenCanvas {
        const { view } = this.#studio;
        const { renderer } = this.stage;
        const bodies = new Map(scene.bodies.map((body, i) => [i + 1, posed(body, i + 1)]));
        view.show({ ...NOBODY, bodies, meshes: new Map(scene.meshes.map((mesh) => [mesh.name, mesh])) }, RECAST);

        const camera = new PerspectiveCamera(FIELD_OF_VIEW, width / height);
        const { target, distance } = fit(this.#studio.centre(), camera, TOWARDS_CAMERA, FILL);
        camera.position.copy(target).addScaledVector(TOWARDS_CAMERA, distance);
        camera.lookAt(target);

        renderer.setDrawingBufferSize(width, height, 1);
        this.#studio.draw(camera, target);
        const picture = new OffscreenCanvas(width, height);
        picture.getContext("2d")?.drawImage(renderer.domElement, 0, 0);
        view.show(NOBODY, RECAST);
        this.stage.fitCanvas();
        return picture;
    }
}
