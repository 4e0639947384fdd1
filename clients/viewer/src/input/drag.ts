// Holds a body by the point that was pressed. A running world pulls it on a spring, so that letting go throws it, and
// a paused one puts it straight there.

import { Plane, type Ray, Vector3 } from "three";
import type { Command, Pose } from "tumble-client";
import type { DrawnBody } from "../picture/drawn_body.js";
import { toPose, toVector } from "../picture/geometry.js";
import type { Stage } from "../picture/stage.js";
import { send } from "../session/controls.js";
import { subject } from "../session/link.js";

/** The server lets go by itself if the page goes silent for this long. */
const TIMEOUT_SECONDS = 3;
const SEND_MS = 16;

export class Drag {
    readonly #bodyId: number;
    /** In the body's frame. */
    readonly #grip: Vector3;
    /** It faces the camera, and the target slides on it. */
    readonly #plane: Plane;
    readonly #target: Vector3;
    #state: "pressed" | "pulled" | "released" = "pressed";

    constructor(
        private readonly stage: Stage,
        body: DrawnBody,
        point: Vector3,
    ) {
        const facing = stage.rig.camera.getWorldDirection(new Vector3());
        this.#bodyId = body.played.id;
        this.#grip = point.clone().applyMatrix4(body.pose.clone().invert());
        this.#plane = new Plane().setFromNormalAndCoplanarPoint(facing, point);
        this.#target = point.clone();
    }

    pull(ray: Ray): void {
        ray.intersectPlane(this.#plane, this.#target);
        this.stage.tether = { id: this.#bodyId, point: this.#grip, target: this.#target };
        this.stage.invalidate();
        if (this.#state === "pressed") {
            this.#state = "pulled";
            this.#hold();
        }
    }

    release(): void {
        this.#state = "released";
        this.stage.tether = undefined;
        this.stage.invalidate();
    }

    /** One request is on its way at a time, with the newest target. */
    async #hold(): Promise<void> {
        const bodyId = this.#bodyId;
        const mirror = subject.peek()?.mirror;
        let isGrabbed = false;
        for (let isLast = false; !isLast; await new Promise((resolve) => setTimeout(resolve, SEND_MS))) {
            // The picture trails the world, so the grip is found from the newest pose.
            const pose = mirror === subject.peek()?.mirror ? mirror?.bodies.get(bodyId) : undefined;
            if (!pose) {
                break;
            }
            isLast = this.#state === "released";
            const command = this.#command(pose, mirror?.paused ? "setPose" : isGrabbed ? "moveHold" : "grab");
            isGrabbed ||= command.case === "grab";
            const release: Command[] = isLast && isGrabbed ? [{ case: "release", value: { bodyId } }] : [];
            if (!(await send(command, ...release))) {
                break;
            }
        }
    }

    #command({ position, rotation }: Pose, kind: "setPose" | "grab" | "moveHold"): Command {
        const bodyId = this.#bodyId;
        const target = this.#target.clone().add(this.stage.view.origin);
        const arm = this.#grip.clone().applyMatrix4(toPose([], rotation));
        if (kind === "setPose") {
            return { case: kind, value: { bodyId, position: target.sub(arm).toArray() } };
        }
        const value = { bodyId, target: target.toArray() };
        const point = arm.add(toVector(position)).toArray();
        return kind === "grab"
            ? { case: kind, value: { ...value, point, timeout: TIMEOUT_SECONDS } }
            : { case: kind, value };
    }
}
