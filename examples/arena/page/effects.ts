// Tracers, sparks and fireballs.

import * as THREE from "three";
import { dispose } from "./stage.js";

interface Effect {
    readonly mesh: THREE.Mesh<THREE.BufferGeometry, THREE.Material>;
    readonly seconds: number;
    readonly animate: (age: number) => void;
    age: number;
}

export class Effects {
    readonly #running = new Set<Effect>();

    constructor(readonly scene: THREE.Scene) {}

    tracer(from: THREE.Vector3, to: THREE.Vector3, color: string): void {
        const length = from.distanceTo(to);
        const rod = new THREE.CylinderGeometry(0.035, 0.035, length, 5)
            .rotateX(Math.PI / 2)
            .translate(0, 0, -length / 2);
        const mesh = this.#add(new THREE.Mesh(rod, glow(color)), to, 0.22, (age) => mesh.scale.setZ(1 - 3 * age));
        mesh.lookAt(to.clone().multiplyScalar(2).sub(from));
        this.sparks(to, color, 8, 4);
    }

    sparks(at: THREE.Vector3, color: THREE.ColorRepresentation, count: number, speed: number): void {
        const mesh = new THREE.InstancedMesh(new THREE.TetrahedronGeometry(0.04 + speed / 80), glow(color), count);
        const velocities = Array.from({ length: count }, () =>
            new THREE.Vector3().randomDirection().multiplyScalar(speed * (0.3 + Math.random())),
        );
        mesh.frustumCulled = false;
        this.#add(mesh, at, 0.2 + speed / 12, (age) => {
            for (const [index, { x, y, z }] of velocities.entries()) {
                const matrix = new THREE.Matrix4().makeRotationX(index + 9 * age);
                mesh.setMatrixAt(index, matrix.setPosition(x * age, (y + speed / 2 - 6 * age) * age, z * age));
            }
            mesh.instanceMatrix.needsUpdate = true;
        });
    }

    blast(at: THREE.Vector3): void {
        for (const [color, radius] of [
            [0xff6a2b, 5],
            [0xfff0a0, 3],
        ] as const) {
            const ball = new THREE.Mesh(new THREE.IcosahedronGeometry(radius, 2), glow(color));
            this.#add(ball, at, 0.5, (age) => ball.scale.setScalar(1 - Math.exp(-12 * age)));
        }
        this.sparks(at, 0xffa040, 60, 13);
    }

    /** Each fades as it ages. */
    advance(seconds: number): void {
        for (const effect of this.#running) {
            effect.animate(effect.age);
            effect.mesh.material.opacity = 1 - (effect.age / effect.seconds) ** 2;
            if (effect.age >= effect.seconds) {
                this.#running.delete(effect);
                dispose(effect.mesh);
            }
            effect.age += seconds;
        }
    }

    #add(mesh: Effect["mesh"], at: THREE.Vector3, seconds: number, animate: Effect["animate"]): Effect["mesh"] {
        mesh.position.copy(at);
        this.scene.add(mesh);
        this.#running.add({ mesh, seconds, animate, age: 0 });
        return mesh;
    }
}

const glow = (color: THREE.ColorRepresentation) =>
    new THREE.MeshBasicMaterial({ color, transparent: true, depthWrite: false });
