// Draws many parts with one material, in one call for each distinct geometry.

import { type BufferGeometry, type Color, Group, InstancedMesh, type Material, Matrix4, type Vector3 } from "three";
import { extremes, mirrored } from "./geometry.js";
import type { Part } from "./shapes.js";

export interface LayerStyle {
    material: Material;
    geometry: "surface" | "outline";
    shadows: boolean;
}

const REFLECT_X = new Matrix4().makeScale(-1, 1, 1);

export class Layer extends Group {
    readonly #batches = new Map<string, Batch>();

    constructor(readonly style: LayerStyle) {
        super();
    }

    addPart(part: Part, color: Color): Instance {
        // A mirroring transform would turn an instance inside out, so such parts share a mirrored geometry instead.
        const mirrors = part.transform.determinant() < 0;
        const key = `${mirrors ? "-" : "+"}${part.key}`;
        let batch = this.#batches.get(key);
        if (!batch) {
            const geometry = part[this.style.geometry]();
            batch = new Batch(this, mirrors ? mirrored(geometry) : geometry, () => this.#batches.delete(key));
            this.#batches.set(key, batch);
        }
        return new Instance(batch, mirrors ? part.transform.clone().multiply(REFLECT_X) : part.transform, color);
    }
}

/** One part of one body. */
export class Instance {
    readonly matrix = new Matrix4();
    slot = 0;

    constructor(
        private readonly batch: Batch,
        private readonly transform: Matrix4,
        readonly color: Color,
    ) {
        batch.add(this);
    }

    place(bodyPose: Matrix4): void {
        this.matrix.multiplyMatrices(bodyPose, this.transform);
        this.batch.writeMatrix(this);
    }

    extremes(): Vector3[] {
        return this.batch.extremes.map((point) => point.clone().applyMatrix4(this.matrix));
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
        if (this.#instances.length === this.#mesh.instanceMatrix.count) {
            this.#mesh.removeFromParent().dispose();
            this.#mesh = this.#allocate(2 * this.#instances.length);
            for (const held of this.#instances) {
                this.#put(held, held.slot);
            }
        }
        this.#put(instance, this.#instances.length);
    }

    remove(instance: Instance): void {
        const last = this.#instances.pop();
        this.#mesh.count = this.#instances.length;
        if (last && last !== instance) {
            this.#put(last, instance.slot);
        }
        if (this.#instances.length === 0) {
            this.#mesh.removeFromParent().dispose();
            this.geometry.dispose();
            this.onEmpty();
        }
    }

    writeMatrix({ slot, matrix }: Instance): void {
        this.#mesh.setMatrixAt(slot, matrix);
        this.#mesh.instanceMatrix.needsUpdate = true;
    }

    #put(instance: Instance, slot: number): void {
        instance.slot = slot;
        this.#instances[slot] = instance;
        this.#mesh.count = this.#instances.length;
        this.#mesh.setColorAt(slot, instance.color);
        if (this.#mesh.instanceColor) {
            this.#mesh.instanceColor.needsUpdate = true;
        }
        this.writeMatrix(instance);
    }

    #allocate(capacity: number): InstancedMesh {
        const { material, shadows } = this.layer.style;
        const mesh = new InstancedMesh(this.geometry, material, capacity);
        mesh.castShadow = shadows;
        mesh.receiveShadow = shadows;
        // Keeping bounds round moving instances would cost more than it saves.
        mesh.frustumCulled = false;
        this.layer.add(mesh);
        return mesh;
    }
}
