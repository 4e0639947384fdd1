// The picture of one world: each body's looks and, on request, its colliders.

import {
    Box3,
    type Camera,
    type Color,
    DoubleSide,
    Group,
    Matrix4,
    MeshBasicMaterial,
    MeshStandardMaterial,
    Quaternion,
    Scene,
    Vector3,
} from "three";
import { type Body, BodyType, type PlaybackUpdate, type PlayedBody } from "tumble-client";
import { pointsOfInterest } from "./framing.js";
import { Ground } from "./ground.js";
import { type Instance, Layer } from "./layer.js";
import { BACKDROP, bodyColor, colliderColor, SENSOR } from "./palette.js";
import { colliderParts, type Meshes, meshPart, type Part, type Role } from "./shapes.js";

interface DrawnBody {
    readonly definition: Body;
    readonly played: PlayedBody;
    readonly looks: Instance[];
    readonly grounds: Ground[];
    colliders: Instance[];
}

const UNIT_SCALE = new Vector3(1, 1, 1);
const position = new Vector3();
const rotation = new Quaternion();
const pose = new Matrix4();

export class WorldView extends Group {
    /** The colliders, to be drawn over the rest. */
    readonly overlay = new Scene();
    readonly #bodies = new Map<number, DrawnBody>();
    readonly #moved = new Set<DrawnBody>();
    readonly #grounds = new Set<Ground>();
    readonly #fade = { value: 0 };
    readonly #looks = new Layer({ material: looksMaterial(this.#fade), geometry: "surface", shadows: true });
    readonly #fills = new Layer({ material: fillMaterial(), geometry: "surface", shadows: false });
    readonly #outlines = new Layer({ material: outlineMaterial(), geometry: "outline", shadows: false });
    /** The point in the world that is drawn at 0, 0, 0. It keeps a distant scene within the precision of floats. */
    readonly #origin = new Vector3();
    #meshes: Meshes = new Map();
    #showsColliders = false;

    constructor() {
        super();
        this.add(this.#looks);
        this.overlay.add(this.#fills, this.#outlines);
    }

    /** Returns whether anything changed. */
    show({ reset, removed, created, updated, moved }: PlaybackUpdate, meshes: Meshes): boolean {
        this.#meshes = meshes;
        // An updated body is drawn anew.
        for (const id of reset ? this.#bodies.keys() : [...removed, ...updated].map((body) => body.id)) {
            this.#removeBody(id);
        }
        for (const played of [...created, ...updated]) {
            this.#createBody(played);
        }
        for (const { id } of moved) {
            const body = this.#bodies.get(id);
            if (body) {
                this.#moved.add(body);
            }
        }
        return reset || removed.length + created.length + updated.length + moved.length > 0;
    }

    #createBody(played: PlayedBody): void {
        const { id, definition } = played;
        const mesh = definition.mesh && meshPart(this.#meshes.get(definition.mesh), definition.scale);
        const color = bodyColor(definition);
        const parts = mesh ? [mesh] : colliderParts(definition, this.#meshes, "solid");
        const body: DrawnBody = {
            definition,
            played,
            looks: parts.map((part) => this.#looks.addPart(part, color)),
            grounds: Ground.allOf(definition),
            colliders: [],
        };
        for (const ground of body.grounds) {
            this.#grounds.add(ground);
            this.add(ground);
        }
        this.#bodies.set(id, body);
        this.#drawColliders(body, this.#showsColliders);
    }

    #removeBody(id: number): void {
        const body = this.#bodies.get(id);
        if (!body) {
            return;
        }
        this.#drawColliders(body, false);
        for (const instance of body.looks) {
            instance.remove();
        }
        for (const ground of body.grounds) {
            this.#grounds.delete(ground);
            ground.discard();
        }
        this.#bodies.delete(id);
        this.#moved.delete(body);
    }

    showColliders(shown: boolean): void {
        this.#showsColliders = shown;
        this.#fade.value = shown ? 1 : 0;
        for (const body of this.#bodies.values()) {
            this.#drawColliders(body, shown);
        }
    }

    /** Moves the middle of the scene to 0, 0, 0, and returns points that outline it there. */
    centre(): Vector3[] {
        this.#placeMoved();
        const extents = [...this.#bodies.values()].map(({ looks, definition }) => ({
            points: looks.flatMap((instance) => instance.extremes()),
            fixed: definition.type === BodyType.STATIC,
        }));
        const points = pointsOfInterest(
            extents,
            [...this.#grounds].map(({ plane }) => plane),
        );
        const middle = new Box3().setFromPoints(points).getCenter(new Vector3());
        this.#origin.add(middle);
        for (const body of this.#bodies.values()) {
            this.#moved.add(body);
        }
        return points.map((point) => point.sub(middle));
    }

    /** Brings what will be drawn up to date. `distance` is from the camera to what it looks at. */
    prepare(camera: Camera, distance: number): void {
        this.#placeMoved();
        this.overlay.visible = this.visible && this.#showsColliders;
        for (const ground of this.#grounds) {
            ground.follow(camera, distance, this.#origin, this.#showsColliders);
        }
    }

    #placeMoved(): void {
        for (const { played, looks, colliders, grounds } of this.#moved) {
            position.fromArray(played.position).sub(this.#origin);
            pose.compose(position, rotation.fromArray(played.rotation), UNIT_SCALE);
            for (const item of [...looks, ...colliders, ...grounds]) {
                item.place(pose);
            }
        }
        this.#moved.clear();
    }

    #drawColliders(body: DrawnBody, shown: boolean): void {
        for (const instance of body.colliders) {
            instance.remove();
        }
        const draw = (part: Part, color: Color) => [
            this.#fills.addPart(part, color),
            this.#outlines.addPart(part, color),
        ];
        const partsOf = (role: Role) => (shown ? colliderParts(body.definition, this.#meshes, role) : []);
        body.colliders = [
            ...partsOf("solid").flatMap((part, index) => draw(part, colliderColor(body.definition, index))),
            ...partsOf("sensor").flatMap((part) => draw(part, SENSOR)),
        ];
        this.#moved.add(body);
    }
}

function looksMaterial(fade: { value: number }): MeshStandardMaterial {
    // Both sides, because real meshes are often open.
    const material = new MeshStandardMaterial({ roughness: 0.45, side: DoubleSide });
    material.onBeforeCompile = (shader) => {
        Object.assign(shader.uniforms, { fade, backdrop: { value: BACKDROP } });
        shader.fragmentShader = shader.fragmentShader
            .replace("void main() {", "uniform float fade;\nuniform vec3 backdrop;\n$&")
            .replace("#include <color_fragment>", "$&\ndiffuseColor.rgb = mix(diffuseColor.rgb, backdrop, fade);");
    };
    return material;
}

function fillMaterial(): MeshBasicMaterial {
    return new MeshBasicMaterial({
        transparent: true,
        opacity: 0.3,
        depthWrite: false,
        side: DoubleSide,
        forceSinglePass: true,
    });
}

function outlineMaterial(): MeshBasicMaterial {
    return new MeshBasicMaterial({ wireframe: true, color: "#b0b0b0" });
}
