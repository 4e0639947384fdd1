// What is drawn on request over the bodies: bounding boxes, pivots, centres of mass, contacts and joints.

import { type Box3, Matrix4, Vector3 } from "three";
import { BodyType, type ContactPoint, type Joint, JointType } from "tumble-client";
import { toPose, toVector } from "./geometry.js";
import { AXES, BOUNDS, CENTER_OF_MASS, CONTACT, JOINT, SELECTION } from "./palette.js";
import { Sketch } from "./sketch.js";
import type { WorldView } from "./world_view.js";

export interface Marking {
    readonly bounds: boolean;
    readonly pivots: boolean;
    readonly joints: boolean;
    /** From each body's pivot, by id. */
    readonly centers: ReadonlyMap<number, readonly number[]>;
    readonly contacts: readonly ContactPoint[];
}

/** From a point in a body's frame to one in the picture. */
export interface Tether {
    readonly id: number;
    readonly point: Vector3;
    readonly target: Vector3;
}

/** The length of an axis or a normal, in distances from the camera to what it looks at. */
const STROKE_SHARE = 0.018;
const JOINTS_WITH_AXES = new Set([JointType.HINGE, JointType.SLIDER]);

const [from, to] = [new Vector3(), new Vector3()];

export class Marks {
    /** Bodies hide these. */
    readonly among = new Sketch(true);
    readonly over = new Sketch(false);

    constructor(private readonly view: WorldView) {}

    redraw(marking: Marking, tether: Tether | undefined, distance: number): void {
        const stroke = STROKE_SHARE * distance;
        this.among.erase();
        this.over.erase();
        for (const { bounds } of marking.bounds ? this.view.bodies.values() : []) {
            if (!bounds.isEmpty()) {
                this.#drawBox(bounds);
            }
        }
        for (const joint of marking.joints ? this.view.cast.joints.values() : []) {
            this.#drawJoint(joint, stroke);
        }
        if (marking.pivots) {
            this.#drawPivots(marking.centers, stroke);
        }
        for (const { point, normal } of marking.contacts) {
            from.fromArray(point).sub(this.view.origin);
            this.over.line(from, to.fromArray(normal).multiplyScalar(stroke).add(from), CONTACT);
            this.over.dot(from, CONTACT, 8);
        }
        const held = tether && this.view.bodies.get(tether.id);
        if (held) {
            this.over.line(from.copy(tether.point).applyMatrix4(held.pose), tether.target, SELECTION, 2);
            this.over.dot(from, SELECTION, 12);
        }
    }

    #drawBox({ min, max }: Box3): void {
        const corner = (bits: number, point: Vector3) =>
            point.set((bits & 1 ? max : min).x, (bits & 2 ? max : min).y, (bits & 4 ? max : min).z);
        for (let bits = 0; bits < 8; bits++) {
            for (let axis = 1; axis < 8; axis *= 2) {
                if (!(bits & axis)) {
                    this.among.line(corner(bits, from), corner(bits | axis, to), BOUNDS);
                }
            }
        }
    }

    #drawPivots(centers: Marking["centers"], stroke: number): void {
        for (const [id, { pose, definition }] of this.view.bodies) {
            from.setFromMatrixPosition(pose);
            AXES.forEach((color, axis) => {
                this.over.line(from, to.setFromMatrixColumn(pose, axis).multiplyScalar(stroke).add(from), color, 2);
            });
            const center = centers.get(id);
            if (center && definition.type === BodyType.DYNAMIC) {
                this.over.dot(to.fromArray(center).applyMatrix4(pose), CENTER_OF_MASS, 10);
            }
        }
    }

    /** Each body is tied to its end of the joint. */
    #drawJoint({ type, bodyAId, bodyBId, frameA, frameB }: Joint, stroke: number): void {
        const endOf = (id: number, frame: Joint["frameA"]) => {
            const body = this.view.bodies.get(id);
            const base = body?.pose ?? new Matrix4().setPosition(this.view.origin.clone().negate());
            const pose = toPose(frame?.position ?? [], frame?.rotation ?? []).premultiply(base);
            const anchor = new Vector3().setFromMatrixPosition(pose);
            if (body?.definition.type === BodyType.DYNAMIC) {
                this.over.line(from.setFromMatrixPosition(base), anchor, JOINT, 1);
            }
            return { anchor, axis: toVector([1, 0, 0]).transformDirection(pose).multiplyScalar(stroke) };
        };
        const [a, b] = [endOf(bodyAId, frameA), endOf(bodyBId, frameB)];
        if (JOINTS_WITH_AXES.has(type)) {
            this.over.line(from.subVectors(a.anchor, a.axis), to.addVectors(a.anchor, a.axis), JOINT, 3);
        }
        this.over.line(a.anchor, b.anchor, JOINT, 2);
        this.over.dot(a.anchor, JOINT);
        this.over.dot(b.anchor, JOINT);
    }
}
