// Ties the stage to the session: what it shows, how, and from where.

import { batch, computed, effect } from "@preact/signals";
import { setTheme } from "./picture/palette.js";
import type { Stage } from "./picture/stage.js";
import { addressOf, opening } from "./session/address.js";
import { send } from "./session/controls.js";
import { arrivals } from "./session/creation.js";
import { chosen, type Subject, subject } from "./session/link.js";
import { centersOfMass, contacts, wheels } from "./session/probes.js";
import { isFollowing, overlays, selected, showsLibrary, theme, view } from "./session/settings.js";
import { advance, pulse } from "./session/show.js";

/** Browsers limit how often a page may rewrite its address. */
const ADDRESS_MS = 300;

export function direct(stage: Stage): void {
    let introduced: Subject | undefined;
    let scene: string | undefined;
    dress(stage);
    keepAddress(stage);
    const step = (now: number) => {
        const { cast, update } = advance(now);
        const hasChanged = stage.view.show(cast, update);
        const current = subject.peek();
        if (current && current !== introduced) {
            // After a mere reconnection, the camera and the selection stay as the user has them.
            const next = `${current.mirror.epoch} ${current.world}`;
            if (next !== scene) {
                introduce(stage, current, scene === undefined);
            }
            [introduced, scene] = [current, next];
        }
        pulse(now);
        return hasChanged;
    };
    stage.run(step);
    // Without waiting for a frame, so that the page never names one world while the stage holds another.
    subject.subscribe(() => queueMicrotask(() => step(performance.now()) && stage.invalidate()));
}

function introduce(stage: Stage, { world, mirror }: Subject, isFirst: boolean): void {
    const { keepsCamera, starts, star } = arrivals.get(world) ?? {};
    arrivals.delete(world);
    if (keepsCamera) {
        stage.open(stage.shot);
        return;
    }
    if (starts) {
        requestAnimationFrame(() => send({ case: "resume", value: {} }));
    }
    const starId = [...mirror.bodies.values()].find(({ definition }) => definition.name === star)?.id;
    stage.open(isFirst && world === opening.world ? opening.shot : undefined);
    batch(() => {
        selected.value = starId;
        isFollowing.value = starId !== undefined;
    });
}

function dress(stage: Stage): void {
    effect(() => {
        setTheme(theme.value);
        stage.invalidate();
    });
    effect(() => {
        stage.view.restyle({ view: view.value, sensors: overlays.sensors.value, sleeping: overlays.sleeping.value });
        stage.invalidate();
    });
    effect(() => stage.view.turnWheels(wheels.value));
    effect(() => {
        stage.dress({
            bounds: overlays.bounds.value,
            pivots: overlays.pivots.value,
            joints: overlays.joints.value,
            centers: centersOfMass.value ?? new Map(),
            contacts: contacts.value?.points ?? [],
            selected: selected.value,
            followed: isFollowing.value ? selected.value : undefined,
        });
    });
    const followed = computed(() => (isFollowing.value ? selected.value : undefined));
    followed.subscribe((id) => id && stage.approach(id));
    selected.subscribe((id) => {
        isFollowing.value = id !== undefined && isFollowing.peek();
    });
}

/** A link to what is on show. */
export function linkTo(stage: Stage): string {
    const world = subject.peek()?.world ?? chosen.peek();
    const isOpen = subject.peek() !== undefined;
    const shot = isOpen ? stage.shot : world === opening.world ? opening.shot : undefined;
    return addressOf({ world, view: view.peek() === "mesh" ? undefined : view.peek(), shot });
}

function keepAddress(stage: Stage): void {
    let isDue = false;
    const write = () => {
        // A page that has only shown the first world behind its library stays the start page.
        const isAtStart = chosen.peek() === undefined && showsLibrary.peek();
        isDue = false;
        history.replaceState(null, "", isAtStart ? addressOf({}) : linkTo(stage));
    };
    const schedule = () => {
        if (!isDue) {
            isDue = true;
            setTimeout(write, ADDRESS_MS);
        }
    };
    stage.rig.controls.addEventListener("change", schedule);
    for (const source of [subject, chosen, view, showsLibrary]) {
        source.subscribe(schedule);
    }
    effect(() => {
        document.title = subject.value ? `${subject.value.world} · Tumble` : "Tumble";
    });
}
