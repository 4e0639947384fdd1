#include "sim/import/affine.h"

#include <float.h>
#include <math.h>
#include <string.h>

// The cosine between two axes that still counts as a right angle. Exporters round matrices to five or six digits.
static const double RIGHT_ANGLE_SLACK = 5e-5;

// The volume of the three unit axes below which they lie in one plane.
static const double FLAT_VOLUME = 1e-9;

static double dot(const double a[3], const double b[3]) {
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

static void cross(const double a[3], const double b[3], double result[3]) {
    result[0] = a[1] * b[2] - a[2] * b[1];
    result[1] = a[2] * b[0] - a[0] * b[2];
    result[2] = a[0] * b[1] - a[1] * b[0];
}

static void divide(double v[3], double divisor) {
    for (int i = 0; i < 3; i++) {
        v[i] /= divisor;
    }
}

tb_affine tb_affine_translation(const double offset[3]) {
    return (tb_affine){{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}, {offset[0], offset[1], offset[2]}}};
}

tb_affine tb_affine_scaling(const double factors[3]) {
    return (tb_affine){{{factors[0], 0, 0}, {0, factors[1], 0}, {0, 0, factors[2]}, {0, 0, 0}}};
}

tb_affine tb_affine_rotation(const double quaternion[4]) {
    double x = quaternion[0];
    double y = quaternion[1];
    double z = quaternion[2];
    double w = quaternion[3];
    double squared = dot(quaternion, quaternion) + w * w;
    double s = squared == 0 ? 0 : 2 / squared;
    return (tb_affine){{
        {1 - s * (y * y + z * z), s * (x * y + z * w), s * (x * z - y * w)},
        {s * (x * y - z * w), 1 - s * (x * x + z * z), s * (y * z + x * w)},
        {s * (x * z + y * w), s * (y * z - x * w), 1 - s * (x * x + y * y)},
        {0, 0, 0},
    }};
}

tb_affine tb_affine_compose(const double offset[3], const double quaternion[4], const double factors[3]) {
    tb_affine turned = tb_affine_mul(tb_affine_rotation(quaternion), tb_affine_scaling(factors));
    return tb_affine_mul(tb_affine_translation(offset), turned);
}

tb_affine tb_affine_from_columns(const double *numbers, int rows) {
    tb_affine map;
    for (int column = 0; column < 4; column++, numbers += rows) {
        memcpy(map.columns[column], numbers, sizeof map.columns[column]);
    }
    return map;
}

static double row_times(const tb_affine *map, int row, const double v[3]) {
    return map->columns[0][row] * v[0] + map->columns[1][row] * v[1] + map->columns[2][row] * v[2];
}

tb_affine tb_affine_mul(tb_affine outer, tb_affine inner) {
    tb_affine product;
    for (int column = 0; column < 4; column++) {
        for (int row = 0; row < 3; row++) {
            double offset = column == 3 ? outer.columns[3][row] : 0;
            product.columns[column][row] = row_times(&outer, row, inner.columns[column]) + offset;
        }
    }
    return product;
}

tb_affine tb_affine_transpose(tb_affine map) {
    tb_affine result = TB_AFFINE_IDENTITY;
    for (int column = 0; column < 3; column++) {
        for (int row = 0; row < 3; row++) {
            result.columns[column][row] = map.columns[row][column];
        }
    }
    return result;
}

void tb_affine_apply(const tb_affine *map, const double point[3], double result[3]) {
    for (int row = 0; row < 3; row++) {
        result[row] = row_times(map, row, point) + map->columns[3][row];
    }
}

void tb_affine_apply_floats(const tb_affine *map, const float point[3], float result[3]) {
    double moved[3];
    tb_affine_apply(map, (const double[]){point[0], point[1], point[2]}, moved);
    for (int i = 0; i < 3; i++) {
        result[i] = (float)moved[i];
    }
}

bool tb_affine_is_identity(const tb_affine *map) {
    for (int i = 0; i < 12; i++) {
        if (map->columns[i / 3][i % 3] != (i / 3 == i % 3)) {
            return false;
        }
    }
    return true;
}

double tb_affine_determinant(const tb_affine *map) {
    double normal[3];
    cross(map->columns[0], map->columns[1], normal);
    return dot(normal, map->columns[2]);
}

tb_affine tb_affine_inverse(const tb_affine *map) {
    tb_affine rows = {0};
    for (int i = 0; i < 3; i++) {
        cross(map->columns[(i + 1) % 3], map->columns[(i + 2) % 3], rows.columns[i]);
        divide(rows.columns[i], tb_affine_determinant(map));
    }
    const double *origin = map->columns[3];
    return tb_affine_mul(tb_affine_transpose(rows),
                         tb_affine_translation((const double[]){-origin[0], -origin[1], -origin[2]}));
}

bool tb_affine_is_near(const tb_affine *a, const tb_affine *b, double slack) {
    for (int i = 0; i < 12; i++) {
        if (!(fabs(a->columns[i / 3][i % 3] - b->columns[i / 3][i % 3]) <= slack)) {
            return false;
        }
    }
    return true;
}

bool tb_affine_fits_float(const tb_affine *map) {
    for (int i = 0; i < 12; i++) {
        if (!(fabs(map->columns[i / 3][i % 3]) <= FLT_MAX)) {
            return false;
        }
    }
    return true;
}

// Shepperd's method: of the four products of the quaternion with one of its parts, take the longest.
static void to_quaternion(const tb_affine *turn, double quaternion[4]) {
    const double *x = turn->columns[0];
    const double *y = turn->columns[1];
    const double *z = turn->columns[2];
    const double products[4][4] = {
        {1 + x[0] - y[1] - z[2], x[1] + y[0], z[0] + x[2], y[2] - z[1]},
        {x[1] + y[0], 1 - x[0] + y[1] - z[2], y[2] + z[1], z[0] - x[2]},
        {z[0] + x[2], y[2] + z[1], 1 - x[0] - y[1] + z[2], x[1] - y[0]},
        {y[2] - z[1], z[0] - x[2], x[1] - y[0], 1 + x[0] + y[1] + z[2]},
    };
    int best = 3;
    for (int i = 0; i < 3; i++) {
        best = products[i][i] > products[best][best] ? i : best;
    }
    const double *chosen = products[best];
    double length = sqrt(dot(chosen, chosen) + chosen[3] * chosen[3]);
    for (int i = 0; i < 4; i++) {
        quaternion[i] = chosen[i] / (chosen[3] < 0 ? -length : length) + 0.0;
    }
}

// Any axis could carry the mirror. The one that points most nearly backwards leaves the smallest rotation.
static int mirrored_axis(const tb_affine *turn) {
    int axis = 0;
    for (int i = 1; i < 3; i++) {
        axis = turn->columns[i][i] < turn->columns[axis][axis] ? i : axis;
    }
    return axis;
}

bool tb_affine_split(const tb_affine *map, tb_affine_parts *parts) {
    tb_affine linear = *map;
    memcpy(parts->position, map->columns[3], sizeof parts->position);
    memset(linear.columns[3], 0, sizeof linear.columns[3]);

    tb_affine turn = linear;
    double(*axes)[3] = turn.columns;
    for (int i = 0; i < 3; i++) {
        parts->scale[i] = sqrt(dot(axes[i], axes[i]));
        if (parts->scale[i] < FLT_MIN) {
            return false;
        }
        divide(axes[i], parts->scale[i]);
    }
    double volume = tb_affine_determinant(&turn);
    if (fabs(volume) < FLAT_VOLUME) {
        return false;
    }
    if (volume < 0) {
        int axis = mirrored_axis(&turn);
        parts->scale[axis] *= -1;
        divide(axes[axis], -1);
    }

    bool sheared = false;
    for (int i = 0; i < 3; i++) {
        sheared |= fabs(dot(axes[i], axes[(i + 1) % 3])) > RIGHT_ANGLE_SLACK;
    }
    cross(axes[0], axes[1], axes[2]);
    divide(axes[2], sqrt(dot(axes[2], axes[2])));
    cross(axes[2], axes[0], axes[1]);
    to_quaternion(&turn, parts->rotation);

    parts->shear = TB_AFFINE_IDENTITY;
    if (sheared) {
        parts->shear = tb_affine_mul(tb_affine_transpose(turn), linear);
        parts->scale[0] = parts->scale[1] = parts->scale[2] = 1;
    }
    return true;
}

tb_transform tb_affine_pose_of(const tb_affine_parts *parts) {
    const double *p = parts->position;
    const double *q = parts->rotation;
    return (tb_transform){{(float)p[0], (float)p[1], (float)p[2]},
                          {(float)q[0], (float)q[1], (float)q[2], (float)q[3]}};
}

// A rotation stored as floats leaves its axes a hair longer or shorter than 1.
static float round_scale(double scale) {
    return fabs(scale - 1) < 1e-6 ? 1 : (float)scale;
}

tb_vec3 tb_affine_scale_of(const tb_affine_parts *parts) {
    return tb_v3(round_scale(parts->scale[0]), round_scale(parts->scale[1]), round_scale(parts->scale[2]));
}
