// The canvas: draws a world, its marks and the selection whenever any of them or the camera has changed.

import { Raycaster, Scene, Vector2, type Vector3, WebGLRenderer } from "three";
import { CameraRig, type Shot, TOWARDS_CAMERA } from "./camera_rig.js";
import { Halo } from "./halo.js";
import { type Marking, Marks, type Tether } from "./marks.js";
import { Studio } from "./studio.js";
import type { WorldView } from "./world_view.js";

const SHADOW_TEXELS = 2048;
/** In distances from which the body would fill the picture. */
const FOLLOW_DISTANCE = 4;

export interface Dressing extends Marking {
    readonly selected: number | undefined;
    readonly followed: number | undefined;
}

export class Stage {
    readonly renderer: WebGLRenderer;
    readonly rig: CameraRig;
    readonly view: WorldView;
    tether: Tether | undefined;

    readonly #studio: Studio;
    readonly #marks: Marks;
    readonly #halo = new Halo();
    readonly #foreground = new Scene();
    #dressing: Dressing | undefined;
    #isStale = true;

    /** Throws if the browser has no WebGL 2. */
    constructor(readonly canvas: HTMLCanvasElement) {
        this.renderer = new WebGLRenderer({ canvas, antialias: true });
        this.renderer.autoClear = false;
        this.renderer.shadowMap.enabled = true;
        this.rig = new CameraRig(canvas);
        this.#studio = new Studio(this.renderer, SHADOW_TEXELS);
        this.view = this.#studio.view;
        this.#marks = new Marks(this.view);
        this.#studio.scene.add(this.#marks.among);
        this.#foreground.add(this.#marks.over);
        this.rig.controls.addEventListener("change", () => this.invalidate());
        canvas.addEventListener("webglcontextrestored", () => this.invalidate());
        new ResizeObserver(() => this.fitCanvas()).observe(canvas);
        this.fitCanvas();
    }

    /** Calls `advance` before each frame. It returns whether the world has changed. */
    run(advance: (now: number) => boolean): void {
        let last = 0;
        this.renderer.setAnimationLoop((now) => {
            const hasChanged = advance(now);
            this.view.placeMoved();
            const followed = this.view.bodies.get(this.#dressing?.followed ?? 0);
            this.rig.follow(this.tether ? undefined : followed?.middle(), followed?.wheels !== undefined);
            if (this.rig.advance(now - last) || hasChanged || this.#isStale) {
                this.#draw();
            }
            last = now;
        });
    }

    invalidate(): void {
        this.#isStale = true;
    }

    dress(dressing: Dressing): void {
        if (dressing.followed !== this.#dressing?.followed) {
            this.rig.follow(undefined);
        }
        this.#dressing = dressing;
        this.invalidate();
    }

    /** Starts on a new scene, from a shot in the world's coordinates or else from one that takes it all in. */
    open(shot: Shot | undefined): void {
        const points = this.#studio.centre();
        const local = (point: Vector3) => point.clone().sub(this.view.origin);
        this.rig.follow(undefined);
        this.rig.cutTo(
            shot
                ? { position: local(shot.position), target: local(shot.target) }
                : this.rig.shotOf(points, TOWARDS_CAMERA),
        );
        this.invalidate();
    }

    /** In the world's coordinates. */
    get shot(): Shot {
        const global = (point: Vector3) => point.clone().add(this.view.origin);
        return { position: global(this.rig.camera.position), target: global(this.rig.target) };
    }

    /** Brings a body into view, or else the whole scene. */
    frame(id?: number): void {
        const body = this.view.bodies.get(id ?? 0);
        if (body?.looks.length) {
            // Further than would fit, to show what it meets.
            const { position, target } = this.rig.shotOf(body.extremes());
            this.rig.glideTo({ position: position.lerp(target, -0.8), target });
            return;
        }
        const before = this.view.origin.clone();
        const points = this.#studio.centre();
        this.rig.follow(undefined);
        this.rig.shift(before.sub(this.view.origin));
        this.rig.glideTo(this.rig.shotOf(points));
    }

    /** Centres a body, and comes no further from it than suits its size. */
    approach(id: number): void {
        const body = this.view.bodies.get(id);
        if (body?.looks.length) {
            const { position, target } = this.rig.shotOf(body.extremes());
            const back = position.sub(target).multiplyScalar(FOLLOW_DISTANCE).clampLength(0, this.rig.distance);
            this.rig.glideTo({ position: back.add(body.middle()), target: body.middle() });
        }
    }

    /** Through a point of the page. */
    rayAt({ clientX, clientY }: { clientX: number; clientY: number }): Raycaster {
        const { left, top, width, height } = this.canvas.getBoundingClientRect();
        const raycaster = new Raycaster();
        const point = new Vector2((2 * (clientX - left)) / width - 1, 1 - (2 * (clientY - top)) / height);
        raycaster.setFromCamera(point, this.rig.camera);
        return raycaster;
    }

    /** Sizes the drawing buffer to the canvas, and draws at once. */
    fitCanvas(): void {
        const { clientWidth, clientHeight } = this.canvas;
        if (clientWidth > 0 && clientHeight > 0) {
            this.renderer.setDrawingBufferSize(clientWidth, clientHeight, Math.min(devicePixelRatio, 2));
            this.rig.resize(clientWidth, clientHeight);
            this.#draw();
        }
    }

    #draw(): void {
        const { camera, target, distance } = this.rig;
        if (!this.#dressing) {
            return;
        }
        this.#marks.redraw(this.#dressing, this.tether, distance);
        this.#halo.surround(this.view.bodies.get(this.#dressing.selected ?? 0), this.view.cast.meshes);
        this.#studio.draw(camera, target);
        this.#halo.draw(this.renderer, camera);
        this.renderer.render(this.#foreground, camera);
        this.#isStale = false;
    }
}
