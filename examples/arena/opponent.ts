// A computer opponent. It joins and plays just as a person does, and knows no more than one.

import { Client, type PlayedBody, type Vector } from "tumble-client";
import { Player, type PredictedCharacter } from "tumble-client/player";
import type { Kind, Wish } from "./terms.js";
import { distance, EYE_HEIGHT, kindOf, plus, REACH, RUN_SPEED, THROW_SPEED, WORLD, withLength } from "./terms.js";

const FRAME_MS = 1000 / 30;
const SPEED = 0.8 * RUN_SPEED;
const RANGE = 24;
/** How far off its aim may be, for each metre to its target. */
const SHAKE = 0.09;
const GOAL: Vector = [0, 4, 0];
const ERRANDS: Kind[] = ["runner", "runner", "ball", "ball", "crate", "barrel"];

const between = (low: number, high: number) => low + (high - low) * Math.random();
const level = ([x, , z]: Vector): Vector => [x, 0, z];

/** The hill has a way up in the middle of each side. */
function wayToGoal([x, y, z]: Vector): Vector {
    if (y > 0.2 || Math.min(Math.abs(x), Math.abs(z)) < 2) return GOAL;
    return Math.abs(x) > Math.abs(z) ? [18 * Math.sign(x), 0, 0] : [0, 0, 13 * Math.sign(z)];
}

class Opponent {
    #errand: Kind = "runner";
    #side = 1;
    #boredAt = 0;
    #readyAt = 0;
    #detourUntil = 0;

    constructor(
        readonly client: Client,
        readonly player: Player,
    ) {}

    play(): void {
        const { character: me, atTick } = this.player.advance();
        const now = performance.now() / 1000;
        if (!me) return;
        if (now > this.#boredAt) {
            this.#errand = ERRANDS[Math.floor(between(0, ERRANDS.length))] ?? "runner";
            this.#side = -this.#side;
            this.#boredAt = now + between(5, 12);
        }
        const bodies = [...this.player.playback.bodies.values()]
            .filter(({ id }) => id !== me.id)
            .sort((a, b) => distance(a.position, me.position) - distance(b.position, me.position));
        const rival = bodies.find(({ definition }) => definition.owner);
        const held = bodies.find(({ definition }) => definition.holderId === me.id);
        const wanted = bodies
            .filter(({ definition, position }) => !definition.holderId && position[1] < me.position[1] + 2)
            .find((body) => kindOf(body) === this.#errand);

        if (held) {
            this.#deliver(me, kindOf(held) === "ball" ? GOAL : (rival?.position ?? GOAL), now);
        } else if (wanted && this.#errand !== "runner") {
            this.#walk(me, wanted.position, 0, now);
            if (distance(wanted.position, me.position) < REACH - 1) {
                this.player.grab({ bodyId: wanted.id, target: [0, 2.6, 0] });
            }
        } else {
            this.#walk(me, rival?.position ?? wayToGoal(me.position), 9, now);
            if (rival) this.#shoot(me, rival, atTick, now);
        }
    }

    /** It circles what it has come within `gap` of, and sidesteps what stops it. */
    #walk(me: PredictedCharacter, to: Vector, gap: number, now: number): void {
        const ahead = withLength(level(plus(to, me.position, -1)), SPEED);
        if (me.groundId && Math.hypot(...me.velocity) < SPEED / 3 && now > this.#detourUntil) {
            this.player.jump();
            this.#detourUntil = now + between(0.4, 1.2);
        }
        const goesRound = distance(to, me.position) < gap || now < this.#detourUntil;
        const way: Vector = goesRound ? [this.#side * ahead[2], 0, -this.#side * ahead[0]] : ahead;
        const isAtEdge = plus(me.position, way, 0.3).some((metres) => Math.abs(metres) > 28.5);
        this.player.drive(isAtEdge ? withLength(level(me.position), -SPEED) : way, Math.atan2(ahead[0], ahead[2]));
    }

    #deliver(me: PredictedCharacter, to: Vector, now: number): void {
        this.#walk(me, to === GOAL ? wayToGoal(me.position) : to, 0, now);
        if (distance(to, me.position) < (to === GOAL ? 5 : 10)) {
            this.player.release({ velocity: [...withLength(plus(to, plus(me.position, [0, 1, 0]), -1), THROW_SPEED)] });
            this.#errand = "runner";
        }
    }

    #shoot(me: PredictedCharacter, rival: PlayedBody, atTick: number, now: number): void {
        const range = distance(rival.position, me.position);
        if (now < this.#readyAt || range > RANGE) return;
        this.#readyAt = now + between(0.4, 1);
        const shake: Vector = [between(-1, 1), between(-1, 1), between(-1, 1)];
        const from = plus(me.position, [0, EYE_HEIGHT, 0]);
        const direction = plus(plus(plus(rival.position, [0, 0.9, 0]), from, -1), shake, SHAKE * range);
        const wish: Wish = { kind: "shoot", from, direction, atTick };
        this.client.sendMessage(WORLD, JSON.stringify(wish)).catch(console.error);
    }
}

export async function addOpponent(server: string, token: string): Promise<void> {
    const client = await Client.connect(server, { token });
    const opponent = new Opponent(client, await Player.join(client, { rate: 30 }));
    setInterval(() => opponent.play(), FRAME_MS);
}
