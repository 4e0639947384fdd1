// Looks at a retained tick, by requests that leave the live world alone.

import { effect, signal, untracked } from "@preact/signals";
import type { Body, Mirror, MirrorUpdate, Rotation, State, Vector } from "tumble-client";
import { listeners, type Subject, subject } from "./link.js";
import { messageOf, tell } from "./notices.js";
import { Reel, takeStill } from "./reel.js";
import { Tableau } from "./tableau.js";

/** A scene is a large download, so it waits until the user has rested on a tick for this long. */
const REST_MS = 150;
/** Between two stills of the live world. */
const STILL_MS = 50;
const STILL_MS_PER_BODY = 0.02;

/** Undefined while the live world is on show. */
export const pastTick = signal<number | undefined>(undefined);
/** The server's answer for that tick, once it is here. */
export const pastState = signal<State | undefined>(undefined);

class Past {
    /** Only while a past tick is on show. */
    tableau: Tableau | undefined;

    readonly #reel = new Reel();
    #stillDue = 0;
    /** Later ticks had the bodies and joints that the world has now. */
    #lastChange = Infinity;
    #jointCount = 0;
    #isFetching = false;

    constructor(private readonly subject: Subject) {}

    watch({ reset, created, updated, removed, moved }: MirrorUpdate, mirror: Mirror): void {
        const tick = Number(mirror.tick);
        if (reset || created.length + updated.length + removed.length > 0 || mirror.joints.size !== this.#jointCount) {
            this.#lastChange = tick;
            this.#jointCount = mirror.joints.size;
        }
        if (moved.length > 0 && performance.now() >= this.#stillDue) {
            this.#stillDue = performance.now() + STILL_MS + STILL_MS_PER_BODY * mirror.bodies.size;
            this.#reel.add(takeStill(tick, [...mirror.bodies.values()]));
        }
    }

    seek(tick: number | undefined): void {
        const { mirror } = this.subject;
        if (tick === undefined) {
            this.tableau = undefined;
            return;
        }
        if (!this.tableau) {
            const present = takeStill(Number(mirror.tick), [...mirror.bodies.values()]);
            this.#reel.add(present);
            this.tableau = new Tableau(mirror.meshes);
            this.tableau.joints = mirror.joints;
            this.tableau.take(present);
        }
        this.#showNearest();
        this.#catchUp();
    }

    get #wanted(): number | undefined {
        return this.tableau && pastTick.peek();
    }

    #showNearest(): void {
        const still = this.#reel.nearest(this.#wanted ?? 0);
        if (still) {
            this.tableau?.take(still);
        }
    }

    /** One request is on its way at a time, and the next is for wherever the user has got to. */
    async #catchUp(): Promise<void> {
        if (this.#isFetching) {
            return;
        }
        this.#isFetching = true;
        try {
            for (let tick = this.#wanted; tick !== undefined && !pastState.peek(); tick = this.#wanted) {
                await this.#fetch(tick);
            }
        } catch (error) {
            if (this.tableau) {
                tell(messageOf(error), true);
                visit(undefined);
            }
        }
        this.#isFetching = false;
    }

    async #fetch(tick: number): Promise<void> {
        const { client, world, mirror } = this.subject;
        const state = await client.getState(world, { tick: BigInt(tick) });
        const live = (id: number) => mirror.bodies.get(id)?.definition;
        const known = (id: number) => this.tableau?.bodies.get(id)?.definition ?? live(id);
        let joints = mirror.joints;
        this.#keep(state, tick > this.#lastChange ? live : known);
        if (tick <= this.#lastChange) {
            if (!(await this.#restsOn(tick))) {
                return;
            }
            const scene = await client.getScene(world, { tick: BigInt(tick) });
            const then = new Map(scene.bodies.map((body) => [body.id, body]));
            this.#keep(state, (id) => (isAlike(known(id), then.get(id)) ? known(id) : then.get(id)));
            joints = new Map(scene.joints.map((joint) => [joint.id, joint]));
        }
        if (this.tableau && tick === this.#wanted) {
            this.tableau.joints = joints;
            pastState.value = state;
        }
    }

    async #restsOn(tick: number): Promise<boolean> {
        for (let waited = 0; waited < REST_MS && tick === this.#wanted; waited += REST_MS / 10) {
            await new Promise((resolve) => setTimeout(resolve, REST_MS / 10));
        }
        return tick === this.#wanted;
    }

    #keep({ tick, bodies }: State, definitionOf: (id: number) => Body | undefined): void {
        const defined = bodies.flatMap(({ id, position, rotation, sleeping }) => {
            const definition = definitionOf(id);
            const pose = { position: position as unknown as Vector, rotation: rotation as unknown as Rotation };
            return definition ? { definition, ...pose, sleeping } : [];
        });
        this.#reel.add(takeStill(Number(tick), defined));
        this.#showNearest();
    }
}

/** Whether the one can be drawn for the other. */
function isAlike(a: Body | undefined, b: Body | undefined): boolean {
    const looks = ({ type, mesh, scale, color, colliders, collision, controller, sensor }: Body) =>
        JSON.stringify([type, mesh, scale, color, colliders, collision, controller, sensor]);
    return a !== undefined && b !== undefined && looks(a) === looks(b);
}

let past: Past | undefined;

listeners.add((update, mirror) => past?.watch(update, mirror));
effect(() => {
    const opened = subject.value;
    untracked(() => visit(undefined));
    past = opened && new Past(opened);
});

/** With no tick, goes back to the live world. */
export function visit(tick: number | undefined): void {
    if (tick !== pastTick.value) {
        pastState.value = undefined;
        pastTick.value = tick;
        past?.seek(tick);
    }
}

export function tableau(): Tableau | undefined {
    return past?.tableau;
}
