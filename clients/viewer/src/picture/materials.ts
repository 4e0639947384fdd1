// The surfaces that bodies and their collision are drawn with.

import { DoubleSide, MeshBasicMaterial, MeshLambertMaterial, MeshStandardMaterial } from "three";
import { THEMED } from "./palette.js";

// `marks` runs from -1 to 1 across a box's face in x and y. In z it runs from 0 to 2 up a ball, and falls below 0 by one
// for each contour of a heightfield. Seams tell stacked boxes apart, and a band shows that a ball rolls.
const MARKS = `
vec3 pixel = max(fwidth(vMarks), 1e-6);
vec2 seams = (1.0 - smoothstep(0.4, 1.4, (1.0 - abs(vMarks.xy)) / pixel.xy)) * (1.0 - smoothstep(0.1, 0.5, pixel.xy));
float band = 1.0 - smoothstep(0.13 - pixel.z, 0.13 + pixel.z, abs(vMarks.z - 1.0));
float contour = vMarks.z < 0.0 ? 1.0 - min(abs(fract(vMarks.z) - 0.5) / pixel.z, 1.0) : 0.0;
diffuseColor.rgb = mix(diffuseColor.rgb * (1.0 - 0.3 * max(max(seams.x, seams.y), contour)), vec3(0.95), 0.4 * band);
diffuseColor.rgb = mix(diffuseColor.rgb, faded, fade);
`;

/** `fade` takes every colour to a neutral one as it goes to 1. */
export function looksMaterial(fade: { value: number }): MeshStandardMaterial {
    // Both sides, because real meshes are often open.
    const material = new MeshStandardMaterial({ roughness: 0.5, side: DoubleSide });
    material.onBeforeCompile = (shader) => {
        Object.assign(shader.uniforms, { fade, faded: { value: THEMED.faded } });
        shader.vertexShader = shader.vertexShader.replace(
            "void main() {",
            "attribute vec3 marks;\nvarying vec3 vMarks;\n$&\nvMarks = marks;",
        );
        shader.fragmentShader = shader.fragmentShader
            .replace("void main() {", "uniform float fade;\nuniform vec3 faded;\nvarying vec3 vMarks;\n$&")
            .replace("#include <color_fragment>", `$&${MARKS}`);
    };
    return material;
}

export function glassMaterial(opacity: number): MeshLambertMaterial {
    return new MeshLambertMaterial({
        transparent: true,
        opacity,
        depthWrite: false,
        side: DoubleSide,
        forceSinglePass: true,
        polygonOffset: true,
        polygonOffsetFactor: 1,
        polygonOffsetUnits: 1,
    });
}

/** `shade` multiplies each part's colour. */
export function outlineMaterial(shade: string): MeshBasicMaterial {
    return new MeshBasicMaterial({ wireframe: true, color: shade, transparent: true, opacity: 0.75 });
}

/** The offset lets glass and outlines, which lie on the same surface, show. */
export const DEPTH_ONLY = new MeshBasicMaterial({
    colorWrite: false,
    side: DoubleSide,
    polygonOffset: true,
    polygonOffsetFactor: 2,
    polygonOffsetUnits: 4,
});
