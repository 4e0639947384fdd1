// What the rules and the players agree on.

import type { Body, Vector } from "tumble-client";

export const WORLD = "arena";
export const TICK_HZ = 60;
export const RUN_SPEED = 7;
export const THROW_SPEED = 20;
export const EYE_HEIGHT = 1.4;
export const RELOAD_SECONDS = 0.25;
export const FULL_HEALTH = 100;
/** How near a player must be to pick a thing up, and to get into a car. */
export const REACH = 3.2;
export const CAR_REACH = 4.5;

/** A body's first tag. A `runner` has its health as `user_data`, as has a car with a driver. */
export type Kind = "scenery" | "goal" | "board" | "runner" | "dummy" | "car" | "crate" | "barrel" | "ball";

export const kindOf = ({ definition }: { definition: Body }) => definition.tags[0] as Kind;

/** A person plays under a name and a number that makes it unique. The computer's players have no number. */
export const nameOf = (player: string) => player.replace(/#\d+$/, "");

/** What a player asks of the rules, as JSON. Running, jumping, grabbing and driving need no asking. */
export type Wish = { kind: "shoot"; from: Vector; direction: Vector; atTick: number } | { kind: "car" };

export type Cause = "shot" | "thrown" | "blast" | "car" | "fall";

/** The rules send lists of these to everyone, as JSON. */
export type News =
    | { kind: "shot"; by: string; from: Vector; to: Vector }
    | { kind: "hurt"; by: string; player: string }
    | { kind: "out"; by: string | undefined; player: string; cause: Cause }
    | { kind: "blast"; at: Vector }
    | { kind: "goal"; by: string };

/** The `user_data` of the body named "board", so that whoever joins late has it too. */
export interface Board {
    isPlaying: boolean;
    /** The tick at which this round, or this break, is over. */
    until: number;
    /** Best first. */
    scores: [player: string, points: number, hue: number][];
}

export const plus = (a: Vector, b: Vector, times = 1): Vector => [
    a[0] + b[0] * times,
    a[1] + b[1] * times,
    a[2] + b[2] * times,
];

export const distance = (a: Vector, b: Vector) => Math.hypot(...plus(a, b, -1));

export const withLength = (a: Vector, length: number) => plus([0, 0, 0], a, length / (Math.hypot(...a) || 1));
