// Draws a plane collider as an endless gridded floor. It has no back, so a wall never hides what is inside it.

import { type Camera, type Matrix4, Mesh, MeshLambertMaterial, Plane, PlaneGeometry, Vector2, Vector3 } from "three";
import type { Body } from "tumble-client";
import { toPose } from "./geometry.js";
import { THEMED } from "./palette.js";

/** Half the floor's width, in distances from the camera to what it looks at. The fog ends it sooner. */
const REACH = 20;
const FORWARD = new Vector3(0, 0, 1);

// Lines a pixel wide, which fade before they are close enough together to shimmer.
const GRID_SHADER = `
uniform vec2 gridOffset;
uniform float gridCells;
uniform vec3 gridColor;
varying vec2 gridPosition;
float gridLines(vec2 cell) {
    vec2 pixel = fwidth(cell);
    vec2 lines = 1.0 - min(abs(fract(cell - 0.5) - 0.5) / pixel, 1.0);
    return max(lines.x, lines.y) * (1.0 - smoothstep(0.05, 0.3, max(pixel.x, pixel.y)));
}
float grid() {
    vec2 cell = gridPosition * gridCells + gridOffset;
    return max(0.16 * gridLines(cell), 0.36 * gridLines(cell / 10.0));
}
`;
const GRID_BLEND = `
float lines = grid();
diffuseColor = vec4(mix(gridColor, diffuseColor.rgb, diffuseColor.a * (1.0 - lines)), max(diffuseColor.a, 0.6 * lines));
`;

export class Ground extends Mesh<PlaneGeometry, MeshLambertMaterial> {
    readonly #localPlane: Plane;
    /** Where it is now. */
    readonly plane = new Plane();
    readonly #uniforms = {
        gridOffset: { value: new Vector2() },
        gridCells: { value: 1 },
        gridColor: { value: THEMED.grid },
    };

    static allOf(body: Body): Ground[] {
        return body.colliders.flatMap(({ shape, position, rotation, sensor = body.sensor }) => {
            if (shape.case !== "plane" || sensor) {
                return [];
            }
            const [x = 0, y = 1, z = 0] = shape.value.normal;
            const plane = new Plane(new Vector3(x, y, z), -shape.value.offset).normalize();
            return new Ground(plane.applyMatrix4(toPose(position, rotation)));
        });
    }

    /** Lines alone, to judge distances by in a world that has no plane. */
    static guide(): Ground {
        const guide = new Ground(new Plane(new Vector3(0, 1, 0), 0));
        Object.assign(guide.material, { transparent: true, depthWrite: false, opacity: 0 });
        guide.receiveShadow = false;
        return guide;
    }

    private constructor(plane: Plane) {
        // The offset lets a floor mesh that lies in the plane win.
        const settings = { polygonOffset: true, polygonOffsetFactor: 1, polygonOffsetUnits: 4 };
        super(new PlaneGeometry(2, 2, 8, 8), new MeshLambertMaterial(settings));
        this.#localPlane = plane;
        this.receiveShadow = true;
        this.material.onBeforeCompile = (shader) => {
            Object.assign(shader.uniforms, this.#uniforms);
            shader.vertexShader = shader.vertexShader.replace(
                "void main() {",
                "varying vec2 gridPosition;\n$&\ngridPosition = position.xy;",
            );
            shader.fragmentShader = shader.fragmentShader
                .replace("void main() {", `${GRID_SHADER}$&`)
                .replace("#include <color_fragment>", `$&${GRID_BLEND}`);
        };
    }

    place(bodyPose: Matrix4): void {
        this.plane.copy(this.#localPlane).applyMatrix4(bodyPose);
    }

    /** Slides under the camera and picks a cell size, a power of ten metres, while the lines stay where they are. */
    follow(camera: Camera, distance: number, origin: Vector3, asCollider: boolean): void {
        this.material.color.copy(asCollider ? THEMED.solidGround : THEMED.ground);
        this.plane.projectPoint(camera.position, this.position);
        this.quaternion.setFromUnitVectors(FORWARD, this.plane.normal);
        this.scale.setScalar(REACH * distance);

        const cell = 10 ** Math.round(Math.log10(distance / 25));
        const { x, y } = this.position.clone().add(origin).applyQuaternion(this.quaternion.clone().invert());
        this.#uniforms.gridOffset.value.set((x / cell) % 10, (y / cell) % 10);
        this.#uniforms.gridCells.value = (REACH * distance) / cell;
    }

    discard(): void {
        this.removeFromParent();
        this.geometry.dispose();
        this.material.dispose();
    }
}
