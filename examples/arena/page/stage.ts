// The picture: a model for each body, the light, the sky and the camera.

import * as THREE from "three";
import type { PlayedBody, Pose } from "tumble-client";
import type { PlayerFrame } from "tumble-client/player";
import { kindOf, plus } from "../terms.js";
import { LOOKS, SKY } from "./looks.js";

const WHEEL_RADIUS = 0.48;
/** Frames slower than this, for a second, cost the picture some of its pixels. */
const SLOW_SECONDS = 1 / 28;
const LEAST_PIXEL_RATIO = 0.5;

export function dispose(object: THREE.Object3D): void {
    object.removeFromParent().traverse((part) => {
        if (!(part instanceof THREE.Mesh)) return;
        part.geometry.dispose();
        if (part instanceof THREE.InstancedMesh) part.dispose();
        for (const material of [part.material].flat()) material.dispose();
    });
}

export class Model extends THREE.Group {
    #travel = 0;

    constructor(readonly body: PlayedBody) {
        super();
        for (const part of LOOKS[kindOf(body)](body.definition)) this.add(part);
        this.position.fromArray(body.position);
    }

    get player(): string {
        return kindOf(this.body) === "dummy" ? this.body.definition.userData : this.body.definition.owner;
    }

    /** Wheels roll and feet step by the distance that it has come. */
    place({ position, rotation }: Pose, color: string): void {
        const step = new THREE.Vector3(...position).sub(this.position).setY(0);
        this.position.fromArray(position);
        this.quaternion.fromArray(rotation);
        this.#travel += step.length() * Math.sign(step.dot(this.getWorldDirection(new THREE.Vector3())) || 1);
        this.traverse((part) => {
            if (part.name === "livery") ((part as THREE.Mesh).material as THREE.MeshPhongMaterial).color.set(color);
            if (part.name === "driver") part.visible = this.player !== "";
            if (part.name === "wheel") part.rotation.x = this.#travel / WHEEL_RADIUS;
            if (part.name === "foot") part.position.z = 1.5 * part.position.x * Math.sin(2.2 * this.#travel);
        });
    }
}

function createSun(): THREE.DirectionalLight {
    const sun = new THREE.DirectionalLight(0xffe6c8, 1.7);
    sun.position.set(-35, 45, 25);
    sun.castShadow = true;
    sun.shadow.mapSize.set(2048, 2048);
    sun.shadow.normalBias = 0.06;
    Object.assign(sun.shadow.camera, { left: -44, right: 44, top: 44, bottom: -44, far: 120 });
    return sun;
}

/** Puffs round and below the island, spread by the golden angle. */
function createClouds(): THREE.Object3D {
    const vapour = new THREE.MeshLambertMaterial({ color: 0x605860, emissive: 0xe8ccd8 });
    const clouds = new THREE.InstancedMesh(new THREE.IcosahedronGeometry(1, 2), vapour, 96);
    for (let index = 0; index < clouds.count; index++) {
        const [cloud, puff] = [index >> 2, index & 3];
        const [radius, size] = [110 + ((cloud * 37) % 90), 6 + ((index * 7) % 6)];
        const angle = 2.4 * cloud + (9 * puff) / radius;
        const matrix = new THREE.Matrix4().makeScale(1.4 * size, 0.55 * size, 1.4 * size);
        clouds.setMatrixAt(
            index,
            matrix.setPosition(radius * Math.sin(angle), ((cloud * 23) % 50) - 24, radius * Math.cos(angle)),
        );
    }
    return clouds;
}

export class Stage {
    readonly scene = new THREE.Scene();
    readonly camera = new THREE.PerspectiveCamera(65, 1, 0.2, 600);
    readonly models = new Map<number, Model>();
    /** In metres. It dies away. */
    shake = 0;

    readonly #renderer: THREE.WebGLRenderer;
    readonly #focus = new THREE.Vector3(0, 20, 0);
    #slowFor = 0;

    constructor(canvas: HTMLCanvasElement) {
        this.#renderer = new THREE.WebGLRenderer({ canvas, antialias: true });
        this.#renderer.shadowMap.enabled = true;
        const air = new THREE.MeshBasicMaterial({ map: SKY, side: THREE.BackSide });
        const sky = new THREE.Mesh(new THREE.SphereGeometry(400, 16, 16), air);
        this.scene.add(sky, createClouds(), createSun(), new THREE.HemisphereLight(0xd0d8ff, 0xffe0e0, 2.2));
        this.#resize(Math.min(devicePixelRatio, 2));
        addEventListener("resize", () => this.#resize(this.#renderer.getPixelRatio()));
    }

    /** The player's own runner is drawn where it is predicted, with what it carries. All else is played back. */
    update({ reset, removed, created, character }: PlayerFrame, colorOf: (player: string) => string): void {
        for (const id of reset ? [...this.models.keys()] : removed.map((body) => body.id)) {
            dispose(this.models.get(id) as Model);
            this.models.delete(id);
        }
        for (const body of created) {
            const model = new Model(body);
            this.models.set(body.id, model);
            this.scene.add(model);
        }
        const played = character && this.models.get(character.id)?.body;
        for (const [id, model] of this.models) {
            const { position, rotation, definition } = model.body;
            const isCarried = played && definition.holderId === played.id;
            const pose = {
                position: isCarried ? plus(position, plus(character.position, played.position, -1)) : position,
                rotation,
            };
            model.place(id === character?.id ? character : pose, colorOf(model.player));
        }
        this.scene.updateMatrixWorld();
    }

    /** Looks past `focus` from `back` metres behind it, or from nearer if scenery is in the way. */
    follow(focus: THREE.Vector3, direction: THREE.Vector3, back: number, seconds: number): void {
        this.#focus.lerp(focus, 1 - Math.exp(-25 * seconds));
        const behind = direction.clone().negate();
        const wall = this.cast(this.#focus, behind, back, ({ body }) => kindOf(body) === "scenery");
        this.camera.position.copy(this.#focus).addScaledVector(behind, Math.max(wall - 0.4, 0.1));
        this.camera.lookAt(this.#focus);
        this.camera.position.addScaledVector(new THREE.Vector3().randomDirection(), this.shake);
        this.camera.updateMatrixWorld();
        this.shake *= Math.exp(-8 * seconds);
    }

    /** How far a ray gets among some of the models. */
    cast(from: THREE.Vector3, direction: THREE.Vector3, far: number, counts: (model: Model) => boolean): number {
        const models = [...this.models.values()].filter(counts);
        return new THREE.Raycaster(from, direction, 0, far).intersectObjects(models)[0]?.distance ?? far;
    }

    draw(seconds: number): void {
        this.#slowFor = seconds > SLOW_SECONDS ? this.#slowFor + seconds : 0;
        if (this.#slowFor > 1 && this.#renderer.getPixelRatio() > LEAST_PIXEL_RATIO) {
            this.#resize(Math.max(0.75 * this.#renderer.getPixelRatio(), LEAST_PIXEL_RATIO));
            this.#slowFor = 0;
        }
        this.#renderer.render(this.scene, this.camera);
    }

    #resize(pixelRatio: number): void {
        this.#renderer.setDrawingBufferSize(innerWidth, innerHeight, pixelRatio);
        this.camera.aspect = innerWidth / innerHeight;
        this.camera.updateProjectionMatrix();
    }
}
