// Ties the stage to the session: what it shows, how, and from where.

import { batch, computed, effect } from "@preact/signals";
import { setTheme } from "./picture/palette.js";
import type { Stage } from "./picture/stage.js";
import { addressOf, opening } from "./session/address.js";
import { send } from "./session/controls.js";
import { arrivals } from "./session/creation.js";
import { gridsFetched } from "./session/grids.js";
import { chosen, type Subject, subject } from "./session/link.js";
import { centersOfMass, contacts, wheels } from "./session/probes.js";
import { folded, isFollowing, overlays, selected, showsLibrary, theme, view } from "./session/settings.js";
import { advance, pulse } from "./session/show.js";

/** Browsers limit how often a page may rewrite its address. */
const ADDRESS_MS = 300;
/** A scene is recognized by this many of its first bodies. */
const TELLING_BODIES = 3;

export function direct(stage: Stage): void {
    let introduced: Subject | undefined;
    let likeness: string | undefined;
    dress(stage);
    keepAddress(stage);
    const step = (now: number) => {
        const { cast, update } = advance(now);
        const hasChanged = stage.view.show(cast, update);
        const current = subject.peek();
        if (current && current !== introduced) {
            const before = likeness;
            [introduced, likeness] = [current, likenessOf(current)];
            introduce(stage, current, before === undefined ? "first" : before === likeness ? "same" : "other");
        }
        pulse(now);
        return hasChanged;
    };
    stage.run(step);
    // Without waiting for a frame, so that the page never names one world while the stage holds another.
    subject.subscribe(() => queueMicrotask(() => step(performance.now()) && stage.invalidate()));
}

/** It stays the same through a reconnection, a rewind or a small edit, which should not move the user's camera. */
function likenessOf({ world, mirror }: Subject): string {
    const bodies = [...mirror.bodies.values()]
        .slice(0, TELLING_BODIES)
        .map(({ definition: { name, mesh, colliders } }) => {
            return [name, colliders[0]?.shape.case, mirror.meshes.get(mesh)?.vertices.slice(0, 3)];
        });
    return JSON.stringify([world, bodies]);
}

function introduce(stage: Stage, { world, mirror }: Subject, kinship: "first" | "same" | "other"): void {
    const { keepsCamera = kinship === "same", starts, star } = arrivals.get(world) ?? {};
    arrivals.delete(world);
    if (starts) {
        requestAnimationFrame(() => send({ case: "resume", value: {} }));
    }
    if (keepsCamera) {
        stage.open(stage.shot);
        return;
    }
    const starId = [...mirror.bodies.values()].find(({ definition }) => definition.name === star)?.id;
    selected.value = undefined;
    stage.open(kinship === "first" && world === opening.world ? opening.shot : undefined);
    batch(() => {
        selected.value = folded.value = starId;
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
    gridsFetched.subscribe(() => {
        stage.view.redrawLevelSets();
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
