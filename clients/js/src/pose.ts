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

/** Nearer than this, a straight line between two rotations is within 0.001 degree of the arc. */
const STRAIGHT_COSINE = 0.999;

/** Goes `share` of the way at an even speed, and turns the shorter way round. */
export function blend(from: Pose, to: Pose, share: number, { position, rotation }: MutablePose): void {
    position[0] = from.position[0] + share * (to.position[0] - from.position[0]);
    position[1] = from.position[1] + share * (to.position[1] - from.position[1]);
    position[2] = from.position[2] + share * (to.position[2] - from.position[2]);

    const a = from.rotation;
    const b = to.rotation;
    const cosine = a[0] * b[0] + a[1] * b[1] + a[2] * b[2] + a[3] * b[3];
    let weightA = 1 - share;
    let weightB = share;
    if (Math.abs(cosine) < STRAIGHT_COSINE) {
        const angle = Math.acos(Math.abs(cosine));
        weightA = Math.sin(weightA * angle);
        weightB = Math.sin(weightB * angle);
    }
    weightB = cosine < 0 ? -weightB : weightB;
    const x = weightA * a[0] + weightB * b[0];
    const y = weightA * a[1] + weightB * b[1];
    const z = weightA * a[2] + weightB * b[2];
    const w = weightA * a[3] + weightB * b[3];
    const length = Math.sqrt(x * x + y * y + z * z + w * w);
    rotation[0] = x / length;
    rotation[1] = y / length;
    rotation[2] = z / length;
    rotation[3] = w / length;
}
