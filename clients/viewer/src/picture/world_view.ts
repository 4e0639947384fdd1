// The picture of one world: each body's looks and, on request, its collision.

import { Box3, type Camera, Group, Matrix4, type Raycaster, Vector3 } from "three";
import { BodyType, type PlaybackUpdate, type PlayedBody, type WheelState } from "tumble-client";
import { type Cast, NOBODY } from "../cast.js";
import { DrawnBody, type Layers, type View } from "./drawn_body.js";
import { pointsOfInterest } from "./framing.js";
import { Ground } from "./ground.js";
import { Layer, type Pick } from "./layer.js";
import { glassMaterial, looksMaterial, outlineMaterial } from "./materials.js";

export interface Style {
    readonly view: View;
    readonly sensors: boolean;
    readonly sleeping: boolean;
}

/** By the id of their vehicle. */
type WheelStates = ReadonlyMap<number, readonly WheelState[]>;

export class WorldView extends Group {
    /** The collision, to be drawn over the rest. */
    readonly overlay = new Group();
    readonly bodies = new Map<number, DrawnBody>();
    /** The point in the world that is drawn at 0, 0, 0. It keeps a distant scene within the precision of floats. */
    readonly origin = new Vector3();
    cast: Cast = NOBODY;
    /** The sum of the bodies' own. */
    readonly tally = { parts: 0, triangles: 0 };

    readonly #fade = { value: 0 };
    readonly #layers: Layers = {
        looks: new Layer({ material: looksMaterial(this.#fade), geometry: "surface", shadows: true }),
        ghosts: new Layer({ material: glassMaterial(0.25), geometry: "surface" }),
        collision: glassLayers(0.55, "#909090"),
        sensors: glassLayers(0.14, "#ffffff"),
    };
    readonly #grounds = new Set<Ground>();
    readonly #guide = Ground.guide();
    #wheelStates: WheelStates | undefined;
    #moved: DrawnBody[] = [];
    #style: Style = { view: "mesh", sensors: false, sleeping: false };

    constructor() {
        super();
        this.#guide.place(new Matrix4());
        this.add(this.#layers.looks, this.#layers.ghosts, ...this.#layers.sensors, this.#guide);
        this.overlay.add(...this.#layers.collision);
    }

    /** Returns whether anything changed. */
    show(cast: Cast, { reset, removed, created, updated, moved }: PlaybackUpdate): boolean {
        this.cast = cast;
        for (const id of reset ? this.bodies.keys() : removed.map((body) => body.id)) {
            if (!cast.bodies.has(id)) {
                this.#discard(this.bodies.get(id));
                this.bodies.delete(id);
            }
        }
        for (const played of reset ? cast.bodies.values() : [...created, ...updated]) {
            this.#take(played);
        }
        for (const { id } of moved) {
            this.#touch(this.bodies.get(id));
        }
        return reset || removed.length + created.length + updated.length + moved.length > 0;
    }

    restyle(style: Style): void {
        const { view, sensors } = this.#style;
        this.#style = style;
        this.#fade.value = style.view === "mesh" ? 0 : 1;
        for (const body of this.bodies.values()) {
            if (view !== style.view || sensors !== style.sensors) {
                this.#count(body, -1);
                this.#dress(body);
            }
            this.#touch(body);
        }
    }

    /** Call it when a grid has become known. */
    redrawLevelSets(): void {
        for (const { played, definition } of this.bodies.values()) {
            if (definition.colliders.some(({ shape }) => shape.case === "levelSet")) {
                this.#draw(played);
            }
        }
    }

    /** They show when their vehicles next move. */
    turnWheels(states: WheelStates | undefined): void {
        this.#wheelStates = states;
    }

    /** Moves the middle of the scene to 0, 0, 0, and returns points that outline it there. */
    centre(): Vector3[] {
        this.placeMoved();
        const extents = [...this.bodies.values()].map((body) => ({
            points: body.extremes(),
            fixed: body.definition.type === BodyType.STATIC,
        }));
        const planes = [...this.#grounds].map(({ plane }) => plane);
        const points = pointsOfInterest(extents, planes);
        const bounds = new Box3().setFromPoints(points);
        const middle = bounds.getCenter(new Vector3());
        this.origin.add(middle);
        this.#guide.place(new Matrix4().makeTranslation(0, bounds.isEmpty() ? 0 : bounds.min.y - middle.y, 0));
        for (const body of this.bodies.values()) {
            this.#touch(body);
        }
        this.placeMoved();
        return points.map((point) => point.sub(middle));
    }

    /** What is seen along a ray. */
    pick(raycaster: Raycaster): Pick | undefined {
        const { collision, looks, ghosts } = this.#layers;
        return collision[0]?.pick(raycaster) ?? looks.pick(raycaster) ?? ghosts.pick(raycaster);
    }

    placeMoved(): void {
        const { sleeping } = this.#style;
        for (const body of this.#moved) {
            if (body.hasMoved) {
                body.hasMoved = false;
                body.place(this.origin);
                body.wheels?.place(body.pose, this.#wheelStates?.get(body.played.id));
                body.tint(sleeping && body.definition.type !== BodyType.STATIC && this.cast.isAsleep(body.played.id));
            }
        }
        this.#moved = [];
    }

    /** Brings what will be drawn up to date. `distance` is from the camera to what it looks at. */
    prepare(camera: Camera, distance: number): void {
        this.placeMoved();
        this.overlay.visible = this.#style.view !== "mesh";
        this.#guide.visible = this.#grounds.size === 0;
        for (const ground of [this.#guide, ...this.#grounds]) {
            ground.follow(camera, distance, this.origin, this.overlay.visible);
        }
    }

    #take(played: PlayedBody): void {
        const before = this.bodies.get(played.id);
        if (before?.definition === played.definition) {
            before.played = played;
            this.#touch(before);
        } else {
            this.#draw(played);
        }
    }

    #draw(played: PlayedBody): void {
        const before = this.bodies.get(played.id);
        // The new one comes first, so that geometry that both use is not made again.
        const body = new DrawnBody(played, this.cast.meshes, this.#layers);
        this.bodies.set(played.id, body);
        this.#dress(body);
        this.#touch(body);
        for (const ground of body.grounds) {
            this.#grounds.add(ground);
            this.add(ground);
        }
        this.#discard(before);
    }

    #dress(body: DrawnBody): void {
        body.showCollision(this.#style.view, this.#style.sensors);
        this.#count(body, 1);
    }

    #count({ tally }: DrawnBody, sign: number): void {
        this.tally.parts += sign * tally.parts;
        this.tally.triangles += sign * tally.triangles;
    }

    #touch(body: DrawnBody | undefined): void {
        if (body && !body.hasMoved) {
            body.hasMoved = true;
            this.#moved.push(body);
        }
    }

    #discard(body: DrawnBody | undefined): void {
        if (body) {
            this.#count(body, -1);
            for (const ground of body.grounds) {
                this.#grounds.delete(ground);
            }
            body.discard();
        }
    }
}

function glassLayers(opacity: number, outlineShade: string): Layer[] {
    return [
        new Layer({ material: glassMaterial(opacity), geometry: "surface" }),
        new Layer({ material: outlineMaterial(outlineShade), geometry: "outline" }),
    ];
}
