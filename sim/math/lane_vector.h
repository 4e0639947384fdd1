// Vectors and rotations in lanes.
#pragma once

#include "sim/math/lanes.h"
#include "sim/math/vector.h"

#include <stddef.h>

typedef struct lane3 {
    lane x, y, z;
} lane3;

typedef struct lane_quat {
    lane3 vector;
    lane w;
} lane_quat;

// Three columns.
typedef struct lane_mat3 {
    lane3 x, y, z;
} lane_mat3;

// A field of a gathered record, whose type is eight floats long.
#define ROW_INDEX(type, field) (offsetof(type, field) / sizeof(float))
#define ROW_FLOAT(row, type, field) ((row).at[ROW_INDEX(type, field)])
#define ROW_VECTOR(row, type, field) lane3_from((row).at + ROW_INDEX(type, field))
#define ROW_QUAT(row, type, field) lane_quat_from((row).at + ROW_INDEX(type, field))

LANE_INLINE lane3 lane3_from(const lane *at) {
    return (lane3){at[0], at[1], at[2]};
}

LANE_INLINE lane_quat lane_quat_from(const lane *at) {
    return (lane_quat){lane3_from(at), at[3]};
}

LANE_INLINE lane3 lane3_splat(tb_vec3 v) {
    return (lane3){lane_splat(v.x), lane_splat(v.y), lane_splat(v.z)};
}

LANE_INLINE lane3 lane3_zero(void) {
    return lane3_splat(tb_splat(0));
}

LANE_INLINE lane3 lane3_add(lane3 a, lane3 b) {
    return (lane3){a.x + b.x, a.y + b.y, a.z + b.z};
}

LANE_INLINE lane3 lane3_sub(lane3 a, lane3 b) {
    return (lane3){a.x - b.x, a.y - b.y, a.z - b.z};
}

LANE_INLINE lane3 lane3_mul(lane3 a, lane3 b) {
    return (lane3){a.x * b.x, a.y * b.y, a.z * b.z};
}

LANE_INLINE lane3 lane3_scale(lane3 v, lane factor) {
    return (lane3){v.x * factor, v.y * factor, v.z * factor};
}

LANE_INLINE lane3 lane3_add_scaled(lane3 a, lane3 b, lane factor) {
    return lane3_add(a, lane3_scale(b, factor));
}

LANE_INLINE lane3 lane3_sub_scaled(lane3 a, lane3 b, lane factor) {
    return lane3_sub(a, lane3_scale(b, factor));
}

LANE_INLINE lane3 lane3_select(lane_mask mask, lane3 where_set, lane3 elsewhere) {
    return (lane3){lane_select(mask, where_set.x, elsewhere.x), lane_select(mask, where_set.y, elsewhere.y),
                   lane_select(mask, where_set.z, elsewhere.z)};
}

LANE_INLINE lane lane3_dot(lane3 a, lane3 b) {
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

LANE_INLINE lane3 lane3_cross(lane3 a, lane3 b) {
    return (lane3){a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

LANE_INLINE lane lane3_length(lane3 v) {
    return lane_sqrt(lane3_dot(v, v));
}

// Two unit vectors at right angles to a unit vector and to each other (Duff and others, 2017).
LANE_INLINE void lane3_basis(lane3 normal, lane3 tangents[2]) {
    lane sign = lane_select(normal.z < 0.0f, lane_splat(-1), lane_splat(1));
    lane a = -1.0f / (sign + normal.z);
    lane b = normal.x * normal.y * a;
    tangents[0] = (lane3){1.0f + sign * normal.x * normal.x * a, sign * b, -sign * normal.x};
    tangents[1] = (lane3){b, sign + normal.y * normal.y * a, -normal.y};
}

LANE_INLINE lane_quat lane_quat_inverse(lane_quat q) {
    return (lane_quat){{-q.vector.x, -q.vector.y, -q.vector.z}, q.w};
}

// The rotation that applies `b`, then `a`.
LANE_INLINE lane_quat lane_quat_mul(lane_quat a, lane_quat b) {
    lane3 vector = lane3_add_scaled(lane3_scale(b.vector, a.w), a.vector, b.w);
    return (lane_quat){lane3_add(vector, lane3_cross(a.vector, b.vector)), a.w * b.w - lane3_dot(a.vector, b.vector)};
}

LANE_INLINE lane_quat lane_quat_normalize(lane_quat q) {
    lane factor = 1.0f / lane_sqrt(lane3_dot(q.vector, q.vector) + q.w * q.w);
    return (lane_quat){lane3_scale(q.vector, factor), q.w * factor};
}

LANE_INLINE lane3 lane_rotate(lane_quat q, lane3 v) {
    lane3 once = lane3_cross(q.vector, v);
    lane3 twice = lane3_add(once, once);
    return lane3_add(lane3_add_scaled(v, twice, q.w), lane3_cross(q.vector, twice));
}

LANE_INLINE lane_mat3 lane_mat3_from_quat(lane_quat q) {
    lane3 v = q.vector;
    lane3 d = lane3_add(v, v);
    return (lane_mat3){
        {1.0f - (d.y * v.y + d.z * v.z), d.x * v.y + d.z * q.w, d.x * v.z - d.y * q.w},
        {d.x * v.y - d.z * q.w, 1.0f - (d.x * v.x + d.z * v.z), d.y * v.z + d.x * q.w},
        {d.x * v.z + d.y * q.w, d.y * v.z - d.x * q.w, 1.0f - (d.x * v.x + d.y * v.y)},
    };
}

LANE_INLINE lane3 lane_mat3_apply(const lane_mat3 *m, lane3 v) {
    return lane3_add_scaled(lane3_add_scaled(lane3_scale(m->x, v.x), m->y, v.y), m->z, v.z);
}

LANE_INLINE lane3 lane_mat3_apply_transposed(const lane_mat3 *m, lane3 v) {
    return (lane3){lane3_dot(m->x, v), lane3_dot(m->y, v), lane3_dot(m->z, v)};
}
