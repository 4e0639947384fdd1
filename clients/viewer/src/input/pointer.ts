// The pointer on the canvas: a click selects a body, and a drag that starts on one that can move takes hold of it.

import { BodyType } from "tumble-client";
import type { Stage } from "../picture/stage.js";
import { canEdit } from "../session/controls.js";
import { selected } from "../session/settings.js";
import { Drag } from "./drag.js";

/** A pointer that strays further has not clicked. */
const CLICK_PIXELS = 5;
/** Looking for what is under the pointer takes no more than this share of the time. */
const HOVER_SHARE = 0.03;
/** A look that takes longer drops a frame, so there is no other for a long while. */
const SLOW_HOVER_MS = 25;
const REST_MS = 30_000;

export class Pointer {
    /** Where it last was over the canvas. */
    last: PointerEvent | undefined;

    #press: { event: PointerEvent; id: number | undefined; hasStrayed: boolean } | undefined;
    #drag: Drag | undefined;
    #hoverDue = 0;

    constructor(private readonly stage: Stage) {
        const { canvas } = stage;
        // Before the camera's controls hear of it.
        canvas.addEventListener("pointerdown", (event) => this.#down(event), { capture: true });
        canvas.addEventListener("pointermove", (event) => this.#move(event));
        canvas.addEventListener("pointerup", (event) => this.#up(event));
        canvas.addEventListener("pointercancel", () => this.#letGo());
        canvas.addEventListener("pointerleave", () => {
            this.last = undefined;
        });
        canvas.addEventListener("dblclick", () => selected.value && stage.frame(selected.value));
    }

    #pick(event: PointerEvent) {
        const pick = this.stage.view.pick(this.stage.rayAt(event));
        const body = this.stage.view.bodies.get(pick?.id ?? 0);
        const isLoose = body?.definition.type === BodyType.DYNAMIC && body.definition.controller.case !== "character";
        return { pick, body, canHold: isLoose && canEdit.value };
    }

    #down(event: PointerEvent): void {
        if (!event.isPrimary || event.button !== 0) {
            this.#letGo();
            return;
        }
        const { pick, body, canHold } = this.#pick(event);
        this.#press = { event, id: pick?.id, hasStrayed: false };
        if (pick && body && canHold && !event.altKey && !event.shiftKey) {
            this.#drag = new Drag(this.stage, body, pick.point);
            this.stage.rig.controls.enabled = false;
            this.stage.canvas.setPointerCapture(event.pointerId);
        }
    }

    #move(event: PointerEvent): void {
        const press = this.#press;
        this.last = event;
        if (press?.event.pointerId === event.pointerId) {
            press.hasStrayed ||= Math.hypot(event.x - press.event.x, event.y - press.event.y) > CLICK_PIXELS;
            if (press.hasStrayed && this.#drag) {
                this.#drag.pull(this.stage.rayAt(event).ray);
                this.stage.canvas.dataset.cursor = "grabbing";
            }
        } else if (event.buttons === 0 && event.timeStamp > this.#hoverDue) {
            const start = performance.now();
            const { pick, canHold } = this.#pick(event);
            const cost = performance.now() - start;
            this.stage.canvas.dataset.cursor = !pick || cost > SLOW_HOVER_MS ? "" : canHold ? "grab" : "pointer";
            this.#hoverDue = start + (cost > SLOW_HOVER_MS ? REST_MS : cost / HOVER_SHARE);
        }
    }

    #up(event: PointerEvent): void {
        if (this.#press?.event.pointerId === event.pointerId && !this.#press.hasStrayed) {
            selected.value = this.#press.id;
        }
        this.#letGo();
    }

    #letGo(): void {
        this.#drag?.release();
        this.#press = this.#drag = undefined;
        this.stage.rig.controls.enabled = true;
        this.stage.canvas.dataset.cursor = "";
    }
}
