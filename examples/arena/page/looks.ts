// What each kind of body looks like.

import * as THREE from "three";
import { ConvexGeometry } from "three/addons/geometries/ConvexGeometry.js";
import { RoundedBoxGeometry } from "three/addons/geometries/RoundedBoxGeometry.js";
import { mergeGeometries } from "three/addons/utils/BufferGeometryUtils.js";
import type { Body, Collider } from "tumble-client";
import type { Kind } from "../terms.js";

export const GOLD = 0xffd23f;
const DARK = 0x23264a;

type Brush = CanvasRenderingContext2D;

function paint(ground: string, draw: (brush: Brush) => void): THREE.Texture {
    const canvas = Object.assign(document.createElement("canvas"), { width: 128, height: 128 });
    const brush = canvas.getContext("2d") as Brush;
    brush.fillStyle = ground;
    brush.fillRect(0, 0, 128, 128);
    draw(brush);
    const { RepeatWrapping, SRGBColorSpace } = THREE;
    const settings = { wrapS: RepeatWrapping, wrapT: RepeatWrapping, colorSpace: SRGBColorSpace, anisotropy: 4 };
    return Object.assign(new THREE.CanvasTexture(canvas), settings);
}

const TILES = paint("#fff", (brush) => {
    brush.fillStyle = "#ebebf2";
    brush.fillRect(0, 0, 64, 64);
    brush.fillRect(64, 64, 64, 64);
});

const PLANKS = paint("#e0a35e", (brush) => {
    Object.assign(brush, { strokeStyle: "#a96a35", lineWidth: 16 });
    brush.stroke(new Path2D("M8 8H120V120H8ZL120 120"));
});

const HAZARD = paint("#e8343f", (brush) => {
    brush.fillStyle = "#ffe9c9";
    for (const y of [26, 88]) brush.fillRect(0, y, 128, 14);
});

const BEAM = paint("#000", (brush) => {
    const fade = brush.createLinearGradient(0, 0, 0, 128);
    fade.addColorStop(0, "#000");
    fade.addColorStop(1, "#bbb");
    brush.fillStyle = fade;
    brush.fillRect(0, 0, 128, 128);
});

const matte = (color: THREE.ColorRepresentation, map: THREE.Texture | null = null) =>
    new THREE.MeshLambertMaterial({ color, map });

const glossy = (color: THREE.ColorRepresentation, emissive = 0) =>
    new THREE.MeshPhongMaterial({ color, emissive, shininess: 60, specular: 0x555555 });

function part(geometry: THREE.BufferGeometry, material: THREE.Material | THREE.Material[], x = 0, y = 0, z = 0) {
    const mesh = Object.assign(new THREE.Mesh(geometry, material), { castShadow: true, receiveShadow: true });
    mesh.position.set(x, y, z);
    return mesh;
}

const rounded = (x: number, y: number, z: number, radius: number) => new RoundedBoxGeometry(x, y, z, 2, radius);

/** The stage gives the parts of this name their player's colour. */
const livery = (mesh: THREE.Mesh) => Object.assign(mesh, { name: "livery" });

/** The level has only boxes and hulls. Each face is tiled by the metre, along the two axes that it mostly lies in. */
function solidOf({ shape, position: [x = 0, y = 0, z = 0] }: Collider): THREE.BufferGeometry {
    const [width = 0, height = 0, depth = 0] = shape.case === "box" ? shape.value.halfExtents : [];
    const points = shape.case === "convex" ? shape.value.points : [];
    const corners = points.flatMap((_, index) => (index % 3 ? [] : [new THREE.Vector3().fromArray(points, index)]));
    const solid = corners.length
        ? new ConvexGeometry(corners)
        : new THREE.BoxGeometry(2 * width, 2 * height, 2 * depth).toNonIndexed();
    const [places, normals] = [solid.translate(x, y, z).getAttribute("position"), solid.getAttribute("normal")];
    const uv = Array.from({ length: places.count }, (_, index) => [
        (Math.abs(normals.getX(index)) > 0.7 ? places.getY(index) : places.getX(index)) / 4,
        (Math.abs(normals.getZ(index)) > 0.7 ? places.getY(index) : places.getZ(index)) / 4,
    ]);
    return solid.setAttribute("uv", new THREE.Float32BufferAttribute(uv.flat(), 2));
}

function scenery({ colliders, color: [red = 1, green = 1, blue = 1] }: Body): THREE.Object3D[] {
    const color = new THREE.Color().setRGB(red, green, blue, THREE.SRGBColorSpace);
    return [part(mergeGeometries(colliders.map(solidOf)), matte(color, TILES))];
}

function goal(): THREE.Object3D[] {
    const light = { color: GOLD, alphaMap: BEAM, transparent: true, depthWrite: false, side: THREE.DoubleSide };
    const beam = new THREE.CylinderGeometry(1.6, 1.6, 8, 32, 1, true).translate(0, 2, 0);
    const ring = new THREE.TorusGeometry(1.6, 0.1, 8, 40).rotateX(Math.PI / 2);
    const rings = [-1.95, 2].map((y) => part(ring, glossy(GOLD, 0x996600), 0, y));
    return [new THREE.Mesh(beam, new THREE.MeshBasicMaterial(light)), ...rings];
}

/** Its feet are at `y`. */
function figure(y: number): THREE.Object3D[] {
    const foot = (x: number) =>
        Object.assign(part(rounded(0.3, 0.2, 0.46, 0.1), matte(DARK), x, y + 0.1), { name: "foot" });
    const eye = (x: number) =>
        part(rounded(0.09, 0.14, 0.06, 0.03), new THREE.MeshBasicMaterial({ color: 0x9ffcff }), x, y + 1.36, 0.47);
    return [
        livery(part(new THREE.CapsuleGeometry(0.45, 0.72, 6, 16), glossy(0xffffff), 0, y + 0.99)),
        part(rounded(0.62, 0.32, 0.4, 0.15), glossy(DARK), 0, y + 1.35, 0.27),
        part(rounded(0.52, 0.58, 0.26, 0.1), matte(0xf3f0ff), 0, y + 1, -0.46),
        part(rounded(0.18, 0.22, 0.75, 0.07), glossy(DARK), -0.52, y + 0.98, 0.35),
        ...[-0.12, 0.12].map(eye),
        ...[-0.22, 0.22].map(foot),
    ];
}

function car({ controller }: Body): THREE.Object3D[] {
    const wheels = (controller.case === "vehicle" ? controller.value.wheels : []).map(({ position, radius }) => {
        const tyre = part(
            new THREE.CylinderGeometry(radius, radius, 0.45, 14).rotateZ(Math.PI / 2),
            matte(DARK),
            ...position,
        );
        return Object.assign(tyre.add(part(rounded(0.5, 0.42, 0.42, 0.08), matte(0xf3f0ff))), { name: "wheel" });
    });
    const driver = Object.assign(new THREE.Group().add(...figure(-0.5)), { name: "driver" });
    const lamp = (x: number) => part(rounded(0.36, 0.18, 0.1, 0.05), glossy(0xffffff, 0xffeeaa), x, 0.08, 1.68);
    return [
        livery(part(rounded(1.7, 0.6, 3.4, 0.22), glossy(0xffffff))),
        livery(part(rounded(2, 0.1, 0.55, 0.05), glossy(0xffffff), 0, 0.75, -1.5)),
        part(rounded(0.9, 0.5, 0.12, 0.04), matte(DARK), 0, 0.5, -1.45),
        part(rounded(2.1, 0.24, 0.3, 0.1), matte(DARK), 0, -0.18, 1.62),
        part(new THREE.TorusGeometry(0.72, 0.07, 6, 16, Math.PI), matte(DARK), 0, 0.3, -0.7),
        ...[-0.5, 0.5].map(lamp),
        ...wheels,
        driver,
    ];
}

export const LOOKS: Record<Kind, (body: Body) => THREE.Object3D[]> = {
    scenery,
    goal,
    car,
    board: () => [],
    runner: () => figure(0),
    dummy: () => figure(-0.9),
    crate: () => [part(new THREE.BoxGeometry(0.9, 0.9, 0.9), matte(0xffffff, PLANKS))],
    ball: () => [part(new THREE.SphereGeometry(0.5, 24, 16), glossy(GOLD, 0x805200))],
    barrel: () => [
        part(new THREE.CylinderGeometry(0.42, 0.42, 1.1, 20), [
            matte(0xffffff, HAZARD),
            matte(0xb02530),
            matte(0xb02530),
        ]),
    ],
};

/** The sky's colours from top to bottom, for a sphere round the camera. */
export const SKY = paint("#000", (brush) => {
    const fade = brush.createLinearGradient(0, 0, 0, 128);
    const stops = {
        0.1: "#2b3f9e",
        0.36: "#6f8be0",
        0.46: "#e6b4d2",
        0.51: "#ffd2a6",
        0.62: "#c58ac0",
        0.9: "#45398a",
    };
    for (const [share, color] of Object.entries(stops)) fade.addColorStop(Number(share), color);
    brush.fillStyle = fade;
    brush.fillRect(0, 0, 128, 128);
});
