export type Vector = readonly [x: number, y: number, z: number];
export type Rotation = readonly [x: number, y: number, z: number, w: number];

export interface Pose {
    readonly position: Vector;
    readonly rotation: Rotation;
}

export interface MutablePose {
    readonly position: [...Vector];
    readonly rotation: [...Rotation];
}

export interface MutableMotion extends MutablePose {
    readonly linearVelocity: [...Vector];
    readonly angularVelocity: [...Vector];
}

/**
 * Zeros, overwritten with any `values`. Starting from NaN has the engine store them all as doubles, and code that meets
 * only one kind of array is faster.
 */
export function createVector(values: readonly number[] = []): [...Vector] {
    const vector: [...Vector] = [NaN, NaN, NaN];
    copy(vector.fill(0), values);
    return vector;
}

/** The same for no rotation. */
export function createRotation(values: readonly number[] = []): [...Rotation] {
    const rotation: [...Rotation] = [NaN, NaN, NaN, NaN];
    copy(rotation.fill(0).fill(1, 3), values);
    return rotation;
}

export function copy(to: number[], from: readonly number[]): void {
    for (let i = 0; i < Math.min(to.length, from.length); i++) {
        to[i] = from[i] as number;
    }
}
