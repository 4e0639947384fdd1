// Affine maps in doubles, so that a deep hierarchy or a far origin costs a file no precision on the way in.
#pragma once

#include "sim/math/transform.h"

#include <stdbool.h>

// Where the X, Y and Z axes go, then where the origin goes.
typedef struct tb_affine {
    double columns[4][3];
} tb_affine;

#define TB_AFFINE_IDENTITY ((tb_affine){{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}, {0, 0, 0}}})

// (x, y, z) becomes (x, z, -y).
#define TB_AFFINE_Z_UP_TO_Y_UP ((tb_affine){{{1, 0, 0}, {0, 0, -1}, {0, 1, 0}, {0, 0, 0}}})

tb_affine tb_affine_translation(const double offset[3]);
tb_affine tb_affine_scaling(const double factors[3]);

// The quaternion is x, y, z, w, of any length; one of no length gives the identity.
tb_affine tb_affine_rotation(const double quaternion[4]);

// Scales, turns, then moves.
tb_affine tb_affine_compose(const double offset[3], const double quaternion[4], const double factors[3]);

// From a matrix stored column by column, with `rows` numbers in each of its four columns.
tb_affine tb_affine_from_columns(const double *numbers, int rows);

// The map that applies `inner`, then `outer`.
tb_affine tb_affine_mul(tb_affine outer, tb_affine inner);

// The inverse of a map that only turns or mirrors.
tb_affine tb_affine_transpose(tb_affine map);

// Not finite if the map flattens space.
tb_affine tb_affine_inverse(const tb_affine *map);

// `result` must not be `point`.
void tb_affine_apply(const tb_affine *map, const double point[3], double result[3]);

// Here it may be.
void tb_affine_apply_floats(const tb_affine *map, const float point[3], float result[3]);

double tb_affine_determinant(const tb_affine *map);
bool tb_affine_is_identity(const tb_affine *map);
bool tb_affine_is_near(const tb_affine *a, const tb_affine *b, double slack);

// Whether every number is finite even as a float.
bool tb_affine_fits_float(const tb_affine *map);

// A map as a body can hold it: apply `shear`, scale, turn, then move.
typedef struct tb_affine_parts {
    double position[3];
    double rotation[4];
    double scale[3]; // one is negative for a mirror; all are 1 if there is shear
    tb_affine shear; // exactly the identity if the map keeps right angles
} tb_affine_parts;

// False if the map flattens space.
bool tb_affine_split(const tb_affine *map, tb_affine_parts *parts);

// The parts in single precision.
tb_transform tb_affine_pose_of(const tb_affine_parts *parts);
tb_vec3 tb_affine_scale_of(const tb_affine_parts *parts);
