// Draws many parts with one material, in one call for each distinct geometry.

import {
    type BufferGeometry,
    Color,
    DynamicDrawUsage,
    Group,
    InstancedMesh,
    type Material,
    Matrix4,
    type Raycaster,
    Sphere,
    Vector3,
} from "three";
import { extremes, mirrored } from "./geometry.js";
import type { Part } from "./shapes.js";

export interface LayerStyle {
    material: Material;
    geometry: "surface" | "outline";
    shadows?: boolean;
}

export interface Pick {
    readonly id: number;
    readonly point: Vector3;
}

const REFLECT_X = new Matrix4().makeScale(-1, 1, 1);
const product = new Matrix4();

export class Layer extends Group {
    readonly #batches = new Map<string, Batch>();

    constructor(readonly style: LayerStyle) {
        super();
    }

    addPart(bodyId: number, part: Part, color: Color): Instance {
        // A mirroring transform would turn an instance inside out, so such parts share a mirrored geometry instead.
        const mirrors = part.transform.determinant() < 0;
        const key = `${mirrors ? "-" : "+"}${part.key}`;
        let batch = this.#batches.get(key);
        if (!batch) {
            const geometry = part[this.style.geometry]();
            batch = new Batch(this, mirrors ? mirrored(geometry) : geometry, () => this.#batches.delete(key));
            this.#batches.set(key, batch);
        }
        return new Instance(
            bodyId,
            batch,
            mirrors ? part.transform.clone().multiply(REFLECT_X) : part.transform,
            color,
        );
    }

    /** The nearest body along a ray. */
    pick(raycaster: Raycaster): Pick | undefined {
        const picks = [...this.#batches.values()].flatMap((batch) => batch.pick(raycaster) ?? []);
        const away = ({ point }: Pick) => point.distanceTo(raycaster.ray.origin);
        return picks.sort((a, b) => away(a) - away(b))[0];
    }
}

/** One part of one body. */
export class Instance {
    slot = 0;

    constructor(
        readonly bodyId: number,
        private readonly batch: Batch,
        /** From the geometry to the body's pivot. */
        readonly transform: Matrix4,
        color: Color,
    ) {
        batch.add(this);
        this.paint(color);
    }

    place(bodyPose: Matrix4): void {
        this.batch.place(this.slot, product.multiplyMatrices(bodyPose, this.transform));
    }

    paint(color: Color): void {
        this.batch.paint(this.slot, color);
    }

    extremes(bodyPose: Matrix4): Vector3[] {
        product.multiplyMatrices(bodyPose, this.transform);
        return this.batch.extremes.map((point) => point.clone().applyMatrix4(product));
    }

    remove(): void {
        this.batch.remove(this);
    }
}

/** The instances of one geometry, packed without gaps. It frees the geometry when the last one leaves. */
class Batch {
    readonly #instances: Instance[] = [];
    #mesh: InstancedMesh;
    #extremes: Vector3[] | undefined;

    constructor(
        private readonly layer: Layer,
        private readonly geometry: BufferGeometry,
        private readonly onEmpty: () => void,
    ) {
        this.#mesh = this.#allocate(1);
    }

    get extremes(): Vector3[] {
        this.#extremes ??= extremes(this.geometry);
        return this.#extremes;
    }

    add(instance: Instance): void {
        const full = this.#mesh;
        if (this.#instances.length === full.instanceMatrix.count) {
            this.#mesh = this.#allocate(2 * this.#instances.length);
            this.#mesh.instanceMatrix.array.set(full.instanceMatrix.array);
            this.#mesh.instanceColor?.array.set(full.instanceColor?.array ?? []);
            full.removeFromParent().dispose();
        }
        instance.slot = this.#instances.length;
        this.#mesh.count = this.#instances.push(instance);
    }

    remove({ slot }: Instance): void {
        const last = this.#instances.pop();
        this.#mesh.count = this.#instances.length;
        if (last && last.slot !== slot) {
            for (const attribute of [this.#mesh.instanceMatrix, this.#mesh.instanceColor]) {
                if (attribute) {
                    attribute.copyAt(slot, attribute, last.slot).needsUpdate = true;
                }
            }
            last.slot = slot;
            this.#instances[slot] = last;
        }
        if (this.#instances.length === 0) {
            this.#mesh.removeFromParent().dispose();
            this.geometry.dispose();
            this.onEmpty();
        }
    }

    place(slot: number, matrix: Matrix4): void {
        this.#mesh.setMatrixAt(slot, matrix);
        this.#mesh.instanceMatrix.needsUpdate = true;
    }

    paint(slot: number, color: Color): void {
        this.#mesh.setColorAt(slot, color);
        if (this.#mesh.instanceColor) {
            this.#mesh.instanceColor.needsUpdate = true;
        }
    }

    pick(raycaster: Raycaster): Pick | undefined {
        const [hit] = raycaster.intersectObject(this.#mesh, false);
        const instance = this.#instances[hit?.instanceId ?? -1];
        return hit && instance && { id: instance.bodyId, point: hit.point };
    }

    #allocate(capacity: number): InstancedMesh {
        const { material, shadows = false } = this.layer.style;
        const mesh = new InstancedMesh(this.geometry, material, capacity);
        mesh.instanceMatrix.setUsage(DynamicDrawUsage);
        mesh.setColorAt(0, new Color());
        mesh.castShadow = shadows;
        mesh.receiveShadow = shadows;
        // Keeping bounds round moving instances would cost more than it saves.
        mesh.frustumCulled = false;
        mesh.boundingSphere = new Sphere(new Vector3(), Infinity);
        // Outlines go over surfaces.
        mesh.renderOrder = this.layer.style.geometry === "outline" ? 1 : 0;
        this.layer.add(mesh);
        return mesh;
    }
}
