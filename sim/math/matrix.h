// 3 by 3 matrices, for rotations used many times and for inertia.
#pragma once

#include "sim/math/transform.h"

// Three columns.
typedef struct tb_mat3 {
    tb_vec3 x, y, z;
} tb_mat3;

static inline tb_mat3 tb_mat3_diagonal(tb_vec3 d) {
    return (tb_mat3){{d.x, 0, 0}, {0, d.y, 0}, {0, 0, d.z}};
}

static inline tb_mat3 tb_mat3_from_quat(tb_quat q) {
    float x = 2 * q.x;
    float y = 2 * q.y;
    float z = 2 * q.z;
    return (tb_mat3){
        {1 - (y * q.y + z * q.z), x * q.y + z * q.w, x * q.z - y * q.w},
        {x * q.y - z * q.w, 1 - (x * q.x + z * q.z), y * q.z + x * q.w},
        {x * q.z + y * q.w, y * q.z - x * q.w, 1 - (x * q.x + y * q.y)},
    };
}

static inline tb_vec3 tb_mat3_apply(tb_mat3 m, tb_vec3 v) {
    return tb_add(tb_add(tb_scale(m.x, v.x), tb_scale(m.y, v.y)), tb_scale(m.z, v.z));
}

static inline tb_vec3 tb_mat3_apply_transposed(tb_mat3 m, tb_vec3 v) {
    return (tb_vec3){tb_dot(m.x, v), tb_dot(m.y, v), tb_dot(m.z, v)};
}

static inline tb_mat3 tb_mat3_transpose(tb_mat3 m) {
    return (tb_mat3){{m.x.x, m.y.x, m.z.x}, {m.x.y, m.y.y, m.z.y}, {m.x.z, m.y.z, m.z.z}};
}

static inline tb_mat3 tb_mat3_mul(tb_mat3 a, tb_mat3 b) {
    return (tb_mat3){tb_mat3_apply(a, b.x), tb_mat3_apply(a, b.y), tb_mat3_apply(a, b.z)};
}

static inline tb_mat3 tb_mat3_add(tb_mat3 a, tb_mat3 b) {
    return (tb_mat3){tb_add(a.x, b.x), tb_add(a.y, b.y), tb_add(a.z, b.z)};
}

static inline tb_mat3 tb_mat3_scale(tb_mat3 m, float factor) {
    return (tb_mat3){tb_scale(m.x, factor), tb_scale(m.y, factor), tb_scale(m.z, factor)};
}

static inline tb_mat3 tb_mat3_abs(tb_mat3 m) {
    return (tb_mat3){tb_abs(m.x), tb_abs(m.y), tb_abs(m.z)};
}

// A tensor given in a turned frame, in the axes of that frame's parent.
static inline tb_mat3 tb_mat3_rotate_tensor(tb_quat rotation, tb_mat3 tensor) {
    tb_mat3 turn = tb_mat3_from_quat(rotation);
    return tb_mat3_mul(tb_mat3_mul(turn, tensor), tb_mat3_transpose(turn));
}

// `m` must be a rotation.
tb_quat tb_quat_from_mat3(tb_mat3 m);

// The eigenvalues of a symmetric matrix, and the rotation that takes X, Y and Z to their eigenvectors.
// A diagonal matrix gives the identity.
tb_vec3 tb_mat3_eigenvalues(tb_mat3 symmetric, tb_quat *axes);
