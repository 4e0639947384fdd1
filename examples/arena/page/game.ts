// One player's game: turns the controls into inputs and wishes, and the rules' news into sights and sounds.

import { Vector3 } from "three";
import type { Client } from "tumble-client";
import { Player, type PlayerFrame, type PredictedCharacter } from "tumble-client/player";
import type { News, Wish } from "../terms.js";
import { CAR_REACH, EYE_HEIGHT, kindOf, REACH, RELOAD_SECONDS, RUN_SPEED, THROW_SPEED, WORLD } from "../terms.js";
import type { Controls } from "./controls.js";
import { Effects } from "./effects.js";
import { Hud } from "./hud.js";
import { GOLD } from "./looks.js";
import { Sound } from "./sound.js";
import type { Model, Stage } from "./stage.js";

const UP = new Vector3(0, 1, 0);
const FIRE = ["Mouse0", "KeyF"];
const USE = ["KeyE", "Mouse2"];
const USABLE = new Set(["crate", "barrel", "ball", "car"]);
const SHOT_RANGE = 90;

export class Game {
    readonly #hud: Hud;
    readonly #effects: Effects;
    readonly #sound = new Sound();
    #player!: Player;
    #frame: PlayerFrame | undefined;
    #own: Model | undefined;
    #reloadedAt = 0;

    constructor(
        readonly client: Client,
        readonly stage: Stage,
        readonly controls: Controls,
    ) {
        this.#hud = new Hud(client.grant?.player ?? "");
        this.#effects = new Effects(stage.scene);
    }

    async join(): Promise<void> {
        this.#player = await Player.join(this.client, {
            onMessage: ({ data }) => {
                if (document.hidden || !this.#frame) return;
                for (const news of JSON.parse(new TextDecoder().decode(data))) this.#hear(news);
            },
        });
    }

    /** The controls act on the last frame, since that is the one that the player has seen. */
    play(seconds: number): void {
        const { stage, controls } = this;
        const hint = this.#act(seconds);
        if (controls.wasPressed("KeyM")) this.#sound.isOn = !this.#sound.isOn;
        controls.endFrame(seconds);

        this.#frame = this.#player.advance();
        const board = [...this.#player.playback.bodies.values()].find((body) => kindOf(body) === "board");
        this.#hud.showBoard(board?.definition.userData ?? "", this.#frame.atTick);
        stage.update(this.#frame, this.#hud.colorOf);
        this.#watch(seconds);
        this.#effects.advance(seconds);
        this.#hud.showSelf(Number(this.#own?.body.definition.userData ?? 0), this.#advise(hint));
        this.#hud.showTags(stage);
        stage.draw(seconds);
    }

    #advise(hint: string): string {
        if (this.client.state !== "connected") return "Reconnecting…";
        return hint || (this.controls.hasMouse ? "" : "Click to aim with the mouse");
    }

    /** Returns a hint at what can be done. */
    #act(seconds: number): string {
        if (this.#own && kindOf(this.#own.body) === "car") return this.#drive(this.#own, seconds);
        const me = this.#frame?.character;
        if (!me) return "";
        this.#run(me);
        const held = this.#find(({ body }) => body.definition.holderId === me.id);
        return held ? this.#carry(held) : this.#useHands(me);
    }

    #run(me: PredictedCharacter): void {
        const { controls } = this;
        const way = new Vector3(controls.axis("KeyD", "KeyA"), 0, controls.axis("KeyS", "KeyW"));
        this.#player.drive(way.setLength(RUN_SPEED).applyAxisAngle(UP, controls.yaw).toArray(), controls.yaw);
        if (controls.isHeld("Space")) this.#player.jump();
        if (controls.wasPressed("Space") && me.groundId) this.#sound.play("jump");
    }

    #useHands(me: PredictedCharacter): string {
        if (this.controls.isHeld(...FIRE)) this.#shoot(new Vector3(...me.position).addScaledVector(UP, EYE_HEIGHT));
        const thing = this.#withinReach(new Vector3(...me.position));
        if (!thing) return "";
        const kind = kindOf(thing.body);
        if (this.controls.wasPressed(...USE)) {
            if (kind === "car") this.#ask({ kind: "car" });
            else this.#player.grab({ bodyId: thing.body.id, target: this.#hand() });
        }
        return kind === "car" ? "E: drive" : `E: pick up the ${kind}`;
    }

    #carry(held: Model): string {
        this.#player.moveHold({ target: this.#hand() });
        if (this.controls.wasPressed(...USE)) this.#player.release();
        if (this.controls.wasPressed(...FIRE)) {
            // It is lobbed a little, to make up for its fall.
            const way = this.#target().sub(held.position).normalize().addScaledVector(UP, 0.14);
            this.#player.release({ velocity: way.setLength(THROW_SPEED).toArray() });
            this.#sound.play("toss");
            this.#reloadedAt = performance.now() + 2000 * RELOAD_SECONDS;
        }
        return kindOf(held.body) === "ball"
            ? "Take it to the beam on the hill, or throw it in"
            : "Click: throw    E: drop";
    }

    #drive(car: Model, seconds: number): string {
        const { controls } = this;
        const [throttle, steering] = [controls.axis("KeyS", "KeyW"), controls.axis("KeyA", "KeyD")];
        this.#player.driveVehicle({
            bodyId: car.body.id,
            throttle,
            steering,
            handbrake: Number(controls.isHeld("Space")),
        });
        if (controls.wasPressed(...USE)) this.#ask({ kind: "car" });
        if (controls.isHeld(...FIRE)) this.#shoot(car.position.clone().addScaledVector(UP, EYE_HEIGHT));
        // Under power, the view swings round behind the car.
        const { x, z } = car.getWorldDirection(new Vector3());
        controls.yaw += Math.abs(throttle) * Math.sin(Math.atan2(x, z) - controls.yaw) * Math.min(4 * seconds, 1);
        return "E: get out";
    }

    #shoot(from: Vector3): void {
        if (performance.now() < this.#reloadedAt || !this.#frame) return;
        this.#reloadedAt = performance.now() + 1000 * RELOAD_SECONDS;
        const to = this.#target();
        const direction = to.clone().sub(from).toArray();
        this.#ask({ kind: "shoot", from: from.toArray(), direction, atTick: this.#frame.atTick });
        const muzzle = new Vector3(-0.52, -0.4, 0.7).applyAxisAngle(UP, this.controls.yaw).add(from);
        this.#effects.tracer(muzzle, to, this.#hud.colorOf(this.#hud.me));
        this.#sound.play("shot");
    }

    /** What is under the crosshair, beyond the player. */
    #target(): Vector3 {
        const { camera } = this.stage;
        const own = this.#own;
        const direction = camera.getWorldDirection(new Vector3());
        const from = camera.position.clone().addScaledVector(direction, own?.position.distanceTo(camera.position) ?? 0);
        const isSolid = (model: Model) =>
            model !== own &&
            model.body.definition.holderId !== own?.body.id &&
            !["goal", "dummy"].includes(kindOf(model.body));
        return from.addScaledVector(direction, this.stage.cast(from, direction, SHOT_RANGE, isSolid));
    }

    /** Where a thing is carried, from the feet: ahead and to the left, clear of the crosshair. */
    #hand(): number[] {
        return new Vector3(0.7, 1.9, 1.4).applyAxisAngle(UP, this.controls.yaw).toArray();
    }

    /** The one that is nearest to a spot just ahead. */
    #withinReach(feet: Vector3): Model | undefined {
        const spot = new Vector3(0, 1, 1.2).applyAxisAngle(UP, this.controls.yaw).add(feet);
        return [...this.stage.models.values()]
            .filter(({ body, player }) => USABLE.has(kindOf(body)) && !player && !body.definition.holderId)
            .filter(({ body, position }) => position.distanceTo(feet) < (kindOf(body) === "car" ? CAR_REACH : REACH))
            .sort((a, b) => a.position.distanceTo(spot) - b.position.distanceTo(spot))[0];
    }

    /** The camera follows the runner, the car or the dummy. After a respawn it faces the middle. */
    #watch(seconds: number): void {
        const { controls, stage } = this;
        const before = this.#own;
        this.#own = this.#find(({ body }) => body.definition.owner === this.#hud.me);
        const followed = this.#own ?? this.#find(({ player }) => player === this.#hud.me);
        if (this.#own && this.#own !== before && this.#own.position.distanceTo(stage.camera.position) > 12) {
            controls.yaw = Math.atan2(-this.#own.position.x, -this.#own.position.z);
            controls.pitch = -0.1;
        }
        const isOnFoot = followed && kindOf(followed.body) === "runner";
        const direction = new Vector3().setFromSphericalCoords(1, Math.PI / 2 - controls.pitch, controls.yaw);
        const shoulder = new Vector3(isOnFoot ? -0.9 : 0, 2.4, 0).applyAxisAngle(UP, controls.yaw);
        if (followed) stage.follow(shoulder.add(followed.position), direction, isOnFoot ? 5.4 : 8, seconds);
    }

    #hear(news: News): void {
        const hud = this.#hud;
        const metresTo = (point: Vector3) => point.distanceTo(this.stage.camera.position);
        if (news.kind === "shot" && news.by !== hud.me) {
            this.#effects.tracer(new Vector3(...news.from), new Vector3(...news.to), hud.colorOf(news.by));
            this.#sound.play("shot", metresTo(new Vector3(...news.from)));
        } else if (news.kind === "blast") {
            const at = new Vector3(...news.at);
            this.#effects.blast(at);
            this.#sound.play("blast", metresTo(at));
            this.stage.shake += 3 / (5 + metresTo(at));
        } else if (news.kind === "hurt" && news.by === hud.me) {
            hud.flashHit();
            this.#sound.play("hit");
        } else if (news.kind === "hurt" && news.player === hud.me) {
            hud.flashWound();
            this.#sound.play("hurt");
            this.stage.shake += 0.1;
        } else if (news.kind === "out") {
            hud.reportKnockOut(news.player, news.by, news.cause);
            if (news.by === hud.me) this.#sound.play("point");
        } else if (news.kind === "goal") {
            hud.reportGoal(news.by);
            this.#effects.sparks(new Vector3(0, 5, 0), GOLD, 120, 14);
            this.#sound.play("point", news.by === hud.me ? 0 : 20);
        }
    }

    #find(passes: (model: Model) => boolean): Model | undefined {
        return [...this.stage.models.values()].find(passes);
    }

    /** One that is lost with the connection is not worth sending again. */
    #ask(wish: Wish): void {
        this.client.sendMessage(WORLD, JSON.stringify(wish)).catch(() => {});
    }
}
