// If the best point for some of the half-spaces is outside the next, the best point for all of them is on that one's
// plane (Seidel, "Small-dimensional linear programming and convex hulls made easy", 1991).
#include "sim/math/half_spaces.h"

// The squared sine of the angle below which two directions count as parallel: about half a degree.
#define PARALLEL 1e-4f

static float shortfall(const tb_half_space *space, tb_vec3 point) {
    return space->offset - tb_dot(space->normal, point);
}

// Moves onto the plane along `way`, which is the part of its normal that is free.
static bool reach_plane(const tb_half_space *space, tb_vec3 way, tb_vec3 *point) {
    float squared = tb_length_squared(way);
    if (squared < PARALLEL) {
        return false;
    }
    *point = tb_add_scaled(*point, way, shortfall(space, *point) / squared);
    return true;
}

static bool enter_along_line(const tb_half_space *spaces, int count, float tolerance, tb_vec3 line, tb_vec3 *point) {
    for (const tb_half_space *space = spaces; space < spaces + count; space++) {
        if (shortfall(space, *point) > tolerance &&
            !reach_plane(space, tb_scale(line, tb_dot(line, space->normal)), point)) {
            return false;
        }
    }
    for (const tb_half_space *space = spaces; space < spaces + count; space++) {
        if (shortfall(space, *point) > 2 * tolerance) {
            return false;
        }
    }
    return true;
}

static bool enter_along_plane(const tb_half_space *spaces, int count, float tolerance, tb_vec3 normal, tb_vec3 *point) {
    tb_vec3 start = *point;
    for (int i = 0; i < count; i++) {
        if (shortfall(&spaces[i], *point) > tolerance) {
            tb_vec3 way = tb_add_scaled(spaces[i].normal, normal, -tb_dot(normal, spaces[i].normal));
            *point = start;
            if (!reach_plane(&spaces[i], way, point) ||
                !enter_along_line(spaces, i, tolerance, tb_normalize(tb_cross(normal, way)), point)) {
                return false;
            }
        }
    }
    return true;
}

bool tb_enter_half_spaces(const tb_half_space *spaces, int count, float tolerance, tb_vec3 *point) {
    tb_vec3 start = *point;
    for (int i = 0; i < count; i++) {
        if (shortfall(&spaces[i], *point) > tolerance) {
            *point = tb_add_scaled(start, spaces[i].normal, shortfall(&spaces[i], start));
            if (!enter_along_plane(spaces, i, tolerance, spaces[i].normal, point)) {
                return false;
            }
        }
    }
    return true;
}
