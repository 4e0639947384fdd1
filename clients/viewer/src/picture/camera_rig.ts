// The camera: it orbits under the user's hand, glides to what it is shown, and follows a point.

import { PerspectiveCamera, Vector2, Vector3 } from "three";
import { OrbitControls } from "three/addons/controls/OrbitControls.js";
import { fit } from "./framing.js";

export const FIELD_OF_VIEW = 35;
export const TOWARDS_CAMERA = new Vector3(0.5, 0.5, 0.85).normalize();
/** Metres from the camera to the middle of a scene that has nothing in it. */
const EMPTY_DISTANCE = 15;
/** The share of the uncovered picture that a framed scene fills. */
const FILL = new Vector2(0.8, 0.66);
/** The time constant of a glide. */
const GLIDE_MS = 90;

export interface Shot {
    readonly position: Vector3;
    readonly target: Vector3;
}

const isCalm = matchMedia("(prefers-reduced-motion: reduce)");

export class CameraRig {
    readonly camera = new PerspectiveCamera(FIELD_OF_VIEW);
    readonly controls: OrbitControls;
    /** Pixels at the left and at the bottom that panels cover. The picture centres itself in the rest. */
    readonly covered = new Vector2();

    readonly #size = new Vector2(1, 1);
    readonly #offset = new Vector2();
    #goal: Shot | undefined;
    #followed: Vector3 | undefined;

    constructor(canvas: HTMLElement) {
        this.camera.position.copy(TOWARDS_CAMERA).multiplyScalar(EMPTY_DISTANCE);
        this.controls = new OrbitControls(this.camera, canvas);
        this.controls.enableDamping = !isCalm.matches;
        this.controls.dampingFactor = 0.15;
        this.controls.addEventListener("start", () => {
            this.#goal = undefined;
        });
    }

    get target(): Vector3 {
        return this.controls.target;
    }

    get distance(): number {
        return this.controls.getDistance();
    }

    resize(width: number, height: number): void {
        this.#size.set(width, height);
        this.#applyOffset();
    }

    /** The shot that takes in the points. It keeps the camera's bearing unless it is given another. */
    shotOf(points: readonly Vector3[], backward = this.camera.position.clone().sub(this.target).normalize()): Shot {
        const fill = this.#size.clone().sub(this.covered).divide(this.#size).multiply(FILL);
        const fitted = fit(points, this.camera, backward, fill);
        const { target, distance } = fitted.distance > 0 ? fitted : { target: new Vector3(), distance: EMPTY_DISTANCE };
        return { target, position: target.clone().addScaledVector(backward, distance) };
    }

    cutTo({ position, target }: Shot): void {
        this.#goal = undefined;
        this.camera.position.copy(position);
        this.target.copy(target);
        this.controls.minDistance = this.distance / 1000;
        this.controls.maxDistance = this.distance * 1000;
    }

    glideTo(shot: Shot): void {
        this.controls.minDistance = 0;
        this.controls.maxDistance = Infinity;
        this.#goal = shot;
    }

    /** Carries the camera along, and any shot that it is heading for. */
    shift(by: Vector3): void {
        for (const point of [this.camera.position, this.target, this.#goal?.position, this.#goal?.target]) {
            point?.add(by);
        }
    }

    /** Call it every frame with the point to follow, if there is one. A `chase` swings round behind it as it goes. */
    follow(point: Vector3 | undefined, chase = false): void {
        if (point && this.#followed) {
            const travel = point.clone().sub(this.#followed);
            const back = this.camera.position.clone().sub(this.target);
            this.shift(travel);
            if (chase) {
                // As a trailer does.
                const swing = back.clone().cross(travel).y / Math.max(back.lengthSq(), Number.MIN_VALUE);
                this.camera.position.copy(this.target).add(back.applyAxisAngle(this.camera.up, -swing));
            }
        }
        this.#followed = point;
    }

    /** Returns whether the picture has changed. */
    advance(elapsedMs: number): boolean {
        const share = isCalm.matches ? 1 : 1 - Math.exp(-elapsedMs / GLIDE_MS);
        const goal = this.#goal;
        if (goal) {
            this.camera.position.lerp(goal.position, share);
            this.target.lerp(goal.target, share);
            if (this.camera.position.distanceTo(goal.position) < this.distance / 2000) {
                this.cutTo(goal);
            }
        }
        const gap = this.#offset.distanceTo(this.covered);
        if (gap > 0) {
            this.#offset.lerp(this.covered, gap < 1 ? 1 : share);
            this.#applyOffset();
        }
        return this.controls.update() || goal !== undefined || gap > 0;
    }

    #applyOffset(): void {
        const { x: width, y: height } = this.#size;
        this.camera.setViewOffset(width, height, -this.#offset.x / 2, this.#offset.y / 2, width, height);
    }
}
