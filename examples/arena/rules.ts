// The game's rules. The server moves everything; this says what hurts, what scores, and when a round is over.

import type { MirroredBody as Body, GameMessage, MirrorUpdate, Vector } from "tumble-client";
import { type Client, type Command, type Event, EventKind, type Mirror, Role } from "tumble-client";
import { dummy, PROPS, runner, SCENE, SOLID } from "./level.js";
import type { Board, Cause, News, Wish } from "./terms.js";
import { CAR_REACH, distance, FULL_HEALTH, kindOf, plus, RELOAD_SECONDS, WORLD, withLength } from "./terms.js";

const POINTS = { knockOut: 1, goal: 3 };
const DAMAGE = { shot: 20, thrown: 60, blast: 130, car: FULL_HEALTH };
const SECONDS = { break: 8, respawn: 3, shield: 2, blame: 4, restock: 8 };
const BLAST_RADIUS = 7;
const ABYSS = -15;
/** How far a shooter may be from where the server has it, since it lives a round trip ahead. */
const LEEWAY = 6;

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
const toCentimetres = (point: Vector) => point.map((metres) => Math.round(100 * metres) / 100) as unknown as Vector;

export class Rules {
    readonly #players = new Map<string, Player>();
    /** Who last threw, shot or hurt each body, and when. */
    readonly #blame = new WeakMap<Body, { player: Player; at: number }>();
    /** Removed, though the mirror may not know yet. One command about such a body would fail its whole batch. */
    readonly #gone = new WeakSet<Body>();
    #commands: Command[] = [];
    #news: News[] = [];
    #timers: { at: number; act: () => void }[] = [];
    #round = { isPlaying: false, until: 0 };
    #shownBoard = "";
    #guests = 0;
    #joins = 0;
    #world!: Mirror;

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
            onUpdate: (update, world) => this.#update(update, world),
            // Players can send anything. What makes no sense is ignored.
            onMessage: (message) => this.#hear(message).catch(() => {}),
        });
    }

    /** A token with which to play under that name. */
    async admit(name: string): Promise<string> {
        const player = `${name}#${++this.#guests}`;
        return (await this.client.mintToken(WORLD, { role: Role.PLAYER, player, seconds: 24 * 3600 })).token;
    }

    get #now(): number {
        return Number(this.#world.tick) / this.#world.tickHz;
    }

    #update({ created, moved, events }: MirrorUpdate, world: Mirror): void {
        this.#world = world;
        for (const body of created) this.#welcome(body);
        for (const event of events) this.#judge(event);
        for (const body of moved) if (body.position[1] < ABYSS) this.#fall(body);
        const due = this.#timers.filter(({ at }) => at <= this.#now);
        this.#timers = this.#timers.filter(({ at }) => at > this.#now);
        for (const { act } of due) act();
        if (world.tick >= this.#round.until) this.#turnRound();
        if (world.tick % 20n === 0n) this.#showBoard();
        if (world.tick % 3n === 0n && this.#news.length > 0) {
            this.client.sendMessage(WORLD, JSON.stringify(this.#news.splice(0))).catch(console.error);
        }
        if (this.#commands.length > 0) this.client.sendCommands(WORLD, this.#commands.splice(0)).catch(console.error);
    }

    #turnRound(): void {
        const isPlaying = !this.#round.isPlaying;
        const seconds = isPlaying ? this.roundSeconds : SECONDS.break;
        this.#round = { isPlaying, until: Number(this.#world.tick) + seconds * this.#world.tickHz };
        if (!isPlaying) return;
        for (const player of this.#players.values()) {
            player.points = 0;
            if (player.body) this.#respawn(player, 0);
        }
        for (const body of this.#world.bodies.values()) this.#restock(body, 0);
    }

    #showBoard(): void {
        const ranked = [...this.#players.values()].sort((a, b) => b.points - a.points);
        const board: Board = { ...this.#round, scores: ranked.map(({ name, points, hue }) => [name, points, hue]) };
        const userData = JSON.stringify(board);
        if (userData !== this.#shownBoard) this.#do({ case: "updateBody", value: { body: "board", userData } });
        this.#shownBoard = userData;
    }

    #judge({ kind, player: name, bodyA, bodyB = 0, speed = 0 }: Event): void {
        const [a, b] = [this.#find(bodyA), this.#find(bodyB)];
        if (kind === EventKind.PLAYER_JOINED) {
            const hue = (200 + 137 * this.#joins++) % 360;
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
        const holder = this.#find(ball.definition.holderId ?? 0);
        const scorer = (holder && this.#playerIn(holder)) ?? this.#culprit(ball);
        this.#restock(ball, SECONDS.restock);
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

    async #shoot(player: Player, body: Body, { from, direction, atTick }: Wish & { kind: "shoot" }): Promise<void> {
        if (!isVector(from) || !isVector(direction) || distance(from, body.position) > LEEWAY) return;
        // The network may bunch two shots together, but cannot raise their rate.
        if (this.#now < player.reloadedAt - RELOAD_SECONDS) return;
        player.reloadedAt = Math.max(player.reloadedAt, this.#now) + RELOAD_SECONDS;

        // The ray meets bodies where the shooter saw them, up to half a second ago.
        const tick = Number(this.#world.tick);
        const seen = Math.min(Math.max(atTick, tick - this.#world.tickHz / 2), tick);
        const filter = { mask: SOLID, ignoreIds: [body.id] };
        const value = { origin: [...from], direction: [...direction], maxDistance: 90, atTick: seen, filter };
        const hit = (await this.client.sendCommands(WORLD, [{ case: "raycast", value }])).results[0]?.hit;
        const to = plus(from, withLength(direction, hit?.distance ?? value.maxDistance));
        this.#news.push({ kind: "shot", by: player.name, from: toCentimetres(from), to: toCentimetres(to) });

        const target = this.#find(hit?.bodyId ?? 0);
        if (target && (kindOf(target) === "crate" || kindOf(target) === "ball")) {
            const impulse = [...withLength(direction, 7 * (target.definition.mass ?? 0))];
            this.#do({ case: "applyImpulse", value: { bodyId: target.id, impulse } });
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
            this.#do({ case: "createBody", value: { ...runner(player.name), position, userData } as never });
            return;
        }
        const isFree = (car: Body) => kindOf(car) === "car" && !this.#gone.has(car) && !this.#playerIn(car);
        const car = [...this.#world.bodies.values()].find(
            (each) => isFree(each) && distance(each.position, body.position) < CAR_REACH + 1,
        );
        if (!car) return;
        this.#vacate(player);
        player.body = car;
        this.#do({ case: "updateBody", value: { bodyId: car.id, owner: player.name, userData } });
    }

    #explode(barrel: Body, by: Player): void {
        if (this.#gone.has(barrel)) return;
        this.#restock(barrel, SECONDS.restock);
        const at = toCentimetres(barrel.position);
        this.#news.push({ kind: "blast", at });
        const value = { point: [...plus(at, [0, -1, 0])], radius: BLAST_RADIUS, impulse: 15, perMass: true };
        this.#do({ case: "applyRadialImpulse", value });
        for (const body of this.#world.bodies.values()) {
            const share = 1 - distance(body.position, at) / BLAST_RADIUS;
            if (share > 0) this.#damage(body, Math.ceil(DAMAGE.blast * share), by, "blast", at);
        }
    }

    #damage(body: Body, amount: number, by: Player, cause: Cause, from: Vector): void {
        if (kindOf(body) === "barrel") this.#explode(body, by);
        const player = this.#playerIn(body);
        if (!player || player === by || this.#now < player.shieldedUntil || !this.#round.isPlaying) return;
        player.health -= kindOf(body) === "car" ? amount / 2 : amount;
        this.#accuse(body, by);
        this.#news.push({ kind: "hurt", by: by.name, player: player.name });
        if (player.health > 0) {
            this.#do({ case: "updateBody", value: { bodyId: body.id, userData: `${player.health}` } });
            return;
        }
        const flight = plus(withLength(plus(body.position, from, -1), cause === "shot" ? 6 : 13), [0, 8, 0]);
        this.#do({ case: "createBody", value: dummy(player.name, body.position, flight) });
        this.#knockOut(player, by, cause);
    }

    #fall(body: Body): void {
        const player = this.#playerIn(body);
        if (player) this.#knockOut(player, this.#culprit(body), "fall");
        this.#restock(body, SECONDS.respawn);
    }

    #knockOut(player: Player, by: Player | undefined, cause: Cause): void {
        if (by && this.#round.isPlaying) by.points += POINTS.knockOut;
        this.#news.push({ kind: "out", by: by?.name, player: player.name, cause });
        this.#respawn(player, SECONDS.respawn);
    }

    #respawn(player: Player, seconds: number): void {
        this.#vacate(player);
        this.#after(seconds, () => {
            player.health = FULL_HEALTH;
            player.shieldedUntil = this.#now + SECONDS.shield;
            this.#do({ case: "createBody", value: runner(player.name) });
        });
    }

    /** Its player may have left while a runner was on its way. */
    #welcome(body: Body): void {
        if (kindOf(body) === "dummy") this.#after(SECONDS.respawn, () => this.#remove(body));
        if (kindOf(body) !== "runner") return;
        const player = this.#players.get(body.definition.owner);
        if (player && !player.body) player.body = body;
        else this.#remove(body);
    }

    #vacate(player: Player | undefined): void {
        if (!player?.body) return;
        if (kindOf(player.body) === "runner") this.#remove(player.body);
        else this.#do({ case: "updateBody", value: { bodyId: player.body.id, clear: ["owner", "user_data"] } });
        player.body = undefined;
    }

    /** Takes a prop away, and later puts a new one where it started. */
    #restock(body: Body, seconds: number): void {
        const value = PROPS.find(({ name }) => name === body.definition.name);
        if (!value || this.#gone.has(body)) return;
        this.#remove(body);
        this.#after(seconds, () => this.#do({ case: "createBody", value }));
    }

    #remove(body: Body): void {
        this.#gone.add(body);
        this.#do({ case: "removeBody", value: { bodyId: body.id } });
    }

    #accuse(body: Body, player: Player | undefined): void {
        if (player) this.#blame.set(body, { player, at: this.#now });
    }

    #culprit(body: Body): Player | undefined {
        const blame = this.#blame.get(body);
        return blame && this.#now < blame.at + SECONDS.blame ? blame.player : undefined;
    }

    #find(id: number): Body | undefined {
        const body = this.#world.bodies.get(id);
        return body && !this.#gone.has(body) ? body : undefined;
    }

    #playerIn(body: Body): Player | undefined {
        return [...this.#players.values()].find((player) => player.body === body);
    }

    #after(seconds: number, act: () => void): void {
        this.#timers.push({ at: this.#now + seconds, act });
    }

    /** Commands go as one batch after each snapshot. */
    #do(command: Command): void {
        this.#commands.push(command);
    }
}
