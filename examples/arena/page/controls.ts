// The keyboard and the mouse.

const TURN_PER_PIXEL = 0.0024;
const TURN_PER_SECOND = 2.2;
const STEEPEST = 1.2;

export class Controls {
    /** About +Y, where 0 looks along +Z. */
    yaw = 0;
    pitch = 0;

    readonly #held = new Set<string>();
    readonly #pressed = new Set<string>();

    constructor(readonly canvas: HTMLCanvasElement) {
        addEventListener("keydown", (event) => event.repeat || this.#press(event.code));
        addEventListener("keyup", (event) => this.#held.delete(event.code));
        addEventListener("blur", () => this.#held.clear());
        addEventListener("contextmenu", (event) => event.preventDefault());
        canvas.addEventListener("mousedown", ({ button }) =>
            this.hasMouse ? this.#press(`Mouse${button}`) : this.takeMouse(),
        );
        addEventListener("mouseup", ({ button }) => this.#held.delete(`Mouse${button}`));
        addEventListener("mousemove", ({ movementX, movementY }) => {
            if (this.hasMouse) this.#turn(-movementX * TURN_PER_PIXEL, -movementY * TURN_PER_PIXEL);
        });
    }

    get hasMouse(): boolean {
        return document.pointerLockElement === this.canvas;
    }

    /** A browser may refuse, as just after Escape. The next click tries again. */
    takeMouse(): void {
        Promise.resolve(this.canvas.requestPointerLock()).catch(() => {});
    }

    /** A tap that fell between two frames counts too. */
    isHeld(...codes: string[]): boolean {
        return codes.some((code) => this.#held.has(code) || this.#pressed.has(code));
    }

    wasPressed(...codes: string[]): boolean {
        return codes.some((code) => this.#pressed.has(code));
    }

    axis(less: string, more: string): number {
        return Number(this.isHeld(more)) - Number(this.isHeld(less));
    }

    endFrame(seconds: number): void {
        const step = TURN_PER_SECOND * seconds;
        this.#turn(step * this.axis("ArrowRight", "ArrowLeft"), (step / 2) * this.axis("ArrowDown", "ArrowUp"));
        this.#pressed.clear();
    }

    #press(code: string): void {
        this.#held.add(code);
        this.#pressed.add(code);
    }

    #turn(yaw: number, pitch: number): void {
        this.yaw += yaw;
        this.pitch = Math.min(Math.max(this.pitch + pitch, -STEEPEST), STEEPEST);
    }
}
