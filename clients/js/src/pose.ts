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

// To and from packed arrays, without loops, which would cost more than the copying.

export function put3(cells: Float64Array, place: number, values: Vector | Rotation): void {
    cells[place] = values[0];
    cells[place + 1] = values[1];
    cells[place + 2] = values[2];
}

export function put4(cells: Float64Array, place: number, values: Rotation): void {
    put3(cells, place, values);
    cells[place + 3] = values[3];
}

export function get3(cells: Float64Array, place: number, values: number[]): void {
    values[0] = cells[place] as number;
    values[1] = cells[place + 1] as number;
    values[2] = cells[place + 2] as number;
}

export function get4(cells: Float64Array, place: number, values: number[]): void {
    get3(cells, place, values);
    values[3] = cells[place + 3] as number;
}
