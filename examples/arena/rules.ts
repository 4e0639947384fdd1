// The game's rules. The server moves everything; this says what hurts, what scores, and when a round is over.

import type { MirroredBody as Body, GameMessage, MirrorUpdate, Vector } from "tumble-client";
import { type Client, type Event, EventKind, type Mirror, Role } from "tumble-client";
import { dummy, runner, SCENE, SOLID } from "./level.js";
import type { Board, Cause, News, Wish } from "./terms.js";
import {
    CAR_REACH,
    distance,
    FULL_HEALTH,
    kindOf,
    nameOf,
    plus,
    RELOAD_SECONDS,
    TICK_HZ,
    WORLD,
    withLength,
} from "./terms.js";
import { World } from "./world.js";

const POINTS = { knockOut: 1, goal: 3 };
const DAMAGE = { shot: 20, thrown: 60, blast: 130, car: FULL_HEALTH };
const SECONDS = { break: 8, respawn: 3, shield: 2, blame: 4, restock: 8 };
const BLAST_RADIUS = 7;
const ABYSS = -15;
/** How far a shooter may be from where the server has it, since it lives a round trip ahead. */
const LEEWAY = 5;

interface Player {
    readonly name: string;
    readonly hue: number;
    points: number;
    health: number;
    /** Its runner or its car. It has neither while it is out. */
    body?: Body;
    shieldedUntil: number;
    reloadedAt: number;
}

const isVector = (value: unknown) => Array.isArray(value) && value.length === 3 && value.every(Number.isFinite);
const isPerson = (player: string) => player !== nameOf(player);
const toCentimetres = (point: Vector) => point.map((metres) => Math.round(100 * metres) / 100) as unknown as Vector;

export class Rules {
    readonly #players = new Map<string, Player>();
    /** Who last threw, shot or hurt each body, and when. */
    readonly #blame = new WeakMap<Body, { player: Player; at: number }>();
    #news: News[] = [];
    #round = { isPlaying: false, until: 0 };
    #shownBoard = "";
    #joins = 0;
    #world!: World;

    constructor(
        readonly client: Client,
        readonly roundSeconds: number,
    ) {}

    async start(): Promise<void> {
        const { PLAYER_JOINED, PLAYER_LEFT, HIT, GRAB, RELEASE, SENSOR_ENTER } = EventKind;
        await this.client.putWorld(WORLD, SCENE);
        await this.client.subscribe(WORLD, {
            encoding: "compact",
            velocities: true,
            events: [PLAYER_JOINED, PLAYER_LEFT, HIT, GRAB, RELEASE, SENSOR_ENTER],
            onUpdate: (update, mirror) => this.#update(update, mirror),
            // Players can send anything. What makes no sense is ignored.
            onMessage: (message) => this.#hear(message).catch(() => {}),
        });
    }

    /** A token with which to play under that name. */
    async admit(player: string): Promise<string> {
        return (await this.client.mintToken(WORLD, { role: Role.PLAYER, player, seconds: 24 * 3600 })).token;
    }

    #update({ created, moved, events }: MirrorUpdate, mirror: Mirror): void {
        this.#world ??= new World(this.client, mirror);
        const { tick } = this.#world;
        for (const body of created) this.#welcome(body);
        for (const event of events) this.#judge(event);
        for (const body of moved) if (body.position[1] < ABYSS) this.#fall(body);
        if (tick >= this.#round.until) this.#turnRound();
        if (tick % 20 === 0) this.#showBoard();
        if (tick % 3 === 0 && this.#news.length > 0) {
            this.client.sendMessage(WORLD, JSON.stringify(this.#news.splice(0))).catch(console.error);
        }
        this.#world.flush();
    }

    #turnRound(): void {
        const isPlaying = !this.#round.isPlaying;
        const seconds = isPlaying ? this.roundSeconds : SECONDS.break;
        this.#round = { isPlaying, until: this.#world.tick + seconds * TICK_HZ };
        if (!isPlaying) return;
        for (const player of this.#players.values()) {
            player.points = 0;
            if (player.body) this.#respawn(player, 0);
        }
        for (const body of this.#world.bodies) this.#world.restock(body, 0);
    }

    #showBoard(): void {
        const ranked = [...this.#players.values()].sort((a, b) => b.points - a.points);
        const board: Board = { ...this.#round, scores: ranked.map(({ name, points, hue }) => [name, points, hue]) };
        const userData = JSON.stringify(board);
        if (userData !== this.#shownBoard) this.#world.do({ case: "updateBody", value: { body: "board", userData } });
        this.#shownBoard = userData;
    }

    #judge({ kind, player: name, bodyAId, bodyBId = 0, speed = 0 }: Event): void {
        const [a, b] = [this.#world.find(bodyAId), this.#world.find(bodyBId)];
        if (kind === EventKind.PLAYER_JOINED) {
            // The first person gets a fresh round, and not one that the computer has half won.
            if (![...this.#players.keys()].some(isPerson)) this.#round = { isPlaying: false, until: 0 };
            const hue = (190 + 137 * this.#joins++) % 360;
            const player = { name, hue, points: 0, health: 0, shieldedUntil: 0, reloadedAt: 0 };
            this.#players.set(name, player);
            this.#respawn(player, 0);
        } else if (kind === EventKind.PLAYER_LEFT) {
            this.#vacate(this.#players.get(name));
            this.#players.delete(name);
        } else if (a && b && kind === EventKind.HIT) {
            this.#strike(a, b, speed);
            this.#strike(b, a, speed);
        } else if (a && b && kind === EventKind.SENSOR_ENTER) {
            if (kindOf(b) === "ball") this.#scoreGoal(b);
        } else if (a && b) {
            this.#accuse(a, this.#playerIn(b));
        }
    }

    #strike(body: Body, target: Body, speed: number): void {
        const [driver, thrower] = [this.#playerIn(body), this.#culprit(body)];
        if (kindOf(body) === "car" && driver && Math.hypot(...body.linearVelocity) > 5 && speed > 4) {
            if (kindOf(target) !== "car") this.#damage(target, DAMAGE.car, driver, "car", body.position);
        } else if (
            !driver &&
            thrower &&
            thrower.body !== target &&
            body.definition.holderId === undefined &&
            speed > 8
        ) {
            this.#damage(target, DAMAGE.thrown, thrower, "thrown", body.position);
            if (kindOf(body) === "barrel") this.#explode(body, thrower);
        }
    }

    #scoreGoal(ball: Body): void {
        const holder = this.#world.find(ball.definition.holderId ?? 0);
        const scorer = (holder && this.#playerIn(holder)) ?? this.#culprit(ball);
        this.#world.restock(ball, SECONDS.restock);
        if (!scorer || !this.#round.isPlaying) return;
        scorer.points += POINTS.goal;
        this.#news.push({ kind: "goal", by: scorer.name });
    }

    async #hear({ sender, data }: GameMessage): Promise<void> {
        const wish: Wish = JSON.parse(new TextDecoder().decode(data));
        const player = this.#players.get(sender);
        if (player?.body && wish.kind === "car") this.#useCar(player, player.body);
        if (player?.body && wish.kind === "shoot") await this.#shoot(player, player.body, wish);
    }

    async #shoot(player: Player, body: Body, wish: Wish & { kind: "shoot" }): Promise<void> {
        const [from, direction, atTick] = [wish.from, withLength(wish.direction, 1), wish.atTick];
        if (!isVector(from) || !isVector(direction) || !Number.isFinite(atTick)) return;
        if (distance(from, body.position) > LEEWAY) return;
        // The network may bunch two shots together, but cannot raise their rate.
        if (this.#world.now < player.reloadedAt - RELOAD_SECONDS) return;
        player.reloadedAt = Math.max(player.reloadedAt, this.#world.now) + RELOAD_SECONDS;

        // The ray meets bodies where the shooter saw them, up to half a second ago.
        const tick = this.#world.tick;
        const seen = Math.min(Math.max(atTick, tick - TICK_HZ / 2), tick);
        const filter = { mask: SOLID, ignoreIds: [body.id] };
        const value = { origin: [...from], direction: [...direction], maxDistance: 90, atTick: seen, filter };
        const hit = (await this.client.applyCommands(WORLD, [{ case: "raycast", value }])).results[0]?.hit;
        const to = plus(from, withLength(direction, hit?.distance ?? value.maxDistance));
        this.#news.push({ kind: "shot", by: player.name, from: toCentimetres(from), to: toCentimetres(to) });

        const target = this.#world.find(hit?.bodyId ?? 0);
        if (target && (kindOf(target) === "crate" || kindOf(target) === "ball")) {
            const impulse = [...withLength(direction, 7 * (target.definition.mass ?? 0))];
            this.#world.do({ case: "applyImpulse", value: { bodyId: target.id, impulse } });
            this.#accuse(target, player);
        } else if (target) {
            this.#damage(target, DAMAGE.shot, player, "shot", from);
        }
    }

    /** A driver has no runner: it owns the car instead. */
    #useCar(player: Player, body: Body): void {
        const userData = `${player.health}`;
        if (kindOf(body) === "car") {
            this.#vacate(player);
            const position = [...plus(body.position, [0, 1.4, 0])];
            this.#world.do({ case: "createBody", value: { ...runner(player.name), position, userData } as never });
            return;
        }
        const isFree = (car: Body) => kindOf(car) === "car" && !this.#playerIn(car);
        const car = this.#world.bodies.find(
            (each) => isFree(each) && distance(each.position, body.position) < CAR_REACH + 1,
        );
        if (!car) return;
        this.#vacate(player);
        player.body = car;
        this.#world.do({ case: "updateBody", value: { bodyId: car.id, owner: player.name, userData } });
    }

    #explode(barrel: Body, by: Player): void {
        if (!this.#world.find(barrel.id)) return;
        this.#world.restock(barrel, SECONDS.restock);
        const at = toCentimetres(barrel.position);
        this.#news.push({ kind: "blast", at });
        const value = { point: [...plus(at, [0, -1, 0])], radius: BLAST_RADIUS, impulse: 15, perMass: true };
        this.#world.do({ case: "applyRadialImpulse", value });
        for (const body of this.#world.bodies) {
            const share = 1 - distance(body.position, at) / BLAST_RADIUS;
            if (share > 0) this.#damage(body, Math.ceil(DAMAGE.blast * share), by, "blast", at);
        }
    }

    #damage(body: Body, amount: number, by: Player, cause: Cause, from: Vector): void {
        if (kindOf(body) === "barrel") this.#explode(body, by);
        const player = this.#playerIn(body);
        if (!player || player === by || this.#world.now < player.shieldedUntil || !this.#round.isPlaying) return;
        player.health -= kindOf(body) === "car" ? amount / 2 : amount;
        this.#accuse(body, by);
        this.#news.push({ kind: "hurt", by: by.name, player: player.name });
        if (player.health > 0) {
            this.#world.do({ case: "updateBody", value: { bodyId: body.id, userData: `${player.health}` } });
            return;
        }
        const flight = plus(withLength(plus(body.position, from, -1), cause === "shot" ? 6 : 13), [0, 8, 0]);
        this.#world.do({ case: "createBody", value: dummy(player.name, body.position, flight) });
        this.#knockOut(player, by, cause);
    }

    #fall(body: Body): void {
        const player = this.#playerIn(body);
        if (player) this.#knockOut(player, this.#culprit(body), "fall");
        this.#world.restock(body, SECONDS.respawn);
    }

    #knockOut(player: Player, by: Player | undefined, cause: Cause): void {
        if (by && this.#round.isPlaying) by.points += POINTS.knockOut;
        this.#news.push({ kind: "out", by: by?.name, player: player.name, cause });
        this.#respawn(player, SECONDS.respawn);
    }

    #respawn(player: Player, seconds: number): void {
        this.#vacate(player);
        this.#world.after(seconds, () => {
            player.health = FULL_HEALTH;
            player.shieldedUntil = this.#world.now + SECONDS.shield;
            this.#world.do({ case: "createBody", value: runner(player.name) });
        });
    }

    /** Its player may have left while a runner was on its way. */
    #welcome(body: Body): void {
        if (kindOf(body) === "dummy") this.#world.after(SECONDS.respawn, () => this.#world.remove(body));
        if (kindOf(body) !== "runner") return;
        const player = this.#players.get(body.definition.owner);
        if (player && !player.body) player.body = body;
        else this.#world.remove(body);
    }

    #vacate(player: Player | undefined): void {
        if (!player?.body) return;
        if (kindOf(player.body) === "runner") this.#world.remove(player.body);
        else this.#world.do({ case: "updateBody", value: { bodyId: player.body.id, clear: ["owner", "user_data"] } });
        player.body = undefined;
    }

    #accuse(body: Body, player: Player | undefined): void {
        if (player) this.#blame.set(body, { player, at: this.#world.now });
    }

    #culprit(body: Body): Player | undefined {
        const blame = this.#blame.get(body);
        return blame && this.#world.now < blame.at + SECONDS.blame ? blame.player : undefined;
    }

    #playerIn(body: Body): Player | undefined {
        return [...this.#players.values()].find((player) => player.body === body);
    }
}
