// A bore is where a ball that stands on a triangle is hemmed in all round, yet slides out both ways along an edge.
#include "sim/cook/decompose/bore.h"

enum {
    MOST_SAMPLES = 2048, // of the triangles
    MOST_RISES = 32,
    LONGEST_SLIDE = 24, // in radii, each way
};

// These are shares of the ball's radius.
#define RISE 0.06f
#define SNUG 0.8f // with this much room it still passes
#define FREE 1.5f // and with this much it is out

typedef struct ball {
    tb_vec3 center;
    float radius;
} ball;

// Lifts a ball off a wall for as long as that gives it more room.
static ball rise_from(tb_air *air, tb_vec3 foot, tb_vec3 normal, float height) {
    ball best = {foot, 0};
    for (int i = 0; i < MOST_RISES; i++) {
        tb_vec3 center = tb_add_scaled(foot, normal, height);
        float room = tb_air_height(air, center);
        if (room <= best.radius) {
            break;
        }
        best = (ball){center, room};
        height *= 1 + RISE;
    }
    return best;
}

static bool is_hemmed_in(tb_air *air, ball probe, tb_vec3 normal, tb_vec3 axis) {
    static const float ways[][2] = {{1, 0}, {0, 1}, {0, -1}, {0.7f, 0.7f}, {0.7f, -0.7f}};
    tb_vec3 side = tb_cross(axis, normal);
    for (size_t i = 0; i < TB_COUNT(ways); i++) {
        tb_vec3 way = tb_add_scaled(tb_scale(normal, ways[i][0]), side, ways[i][1]);
        if (tb_air_height(air, tb_add_scaled(probe.center, way, 0.5f * probe.radius)) > SNUG * probe.radius) {
            return false;
        }
    }
    return true;
}

static bool slides_out(tb_air *air, ball probe, tb_vec3 way) {
    for (int i = 1; i <= LONGEST_SLIDE; i++) {
        float room = tb_air_height(air, tb_add_scaled(probe.center, way, (float)i * probe.radius));
        if (room < SNUG * probe.radius || room > FREE * probe.radius) {
            return room > probe.radius;
        }
    }
    return false;
}

// The radius of the bore that a triangle is a wall of, or INFINITY.
static float bore_at(tb_air *air, size_t triangle, float least, float most) {
    tb_vec3 edges[3];
    int longest = 0;
    for (int i = 0; i < 3; i++) {
        edges[i] =
            tb_sub(tb_prepared_corner(air->model, triangle, (i + 1) % 3), tb_prepared_corner(air->model, triangle, i));
        longest = tb_length_squared(edges[i]) > tb_length_squared(edges[longest]) ? i : longest;
    }
    // The longest edge is the diagonal of a facet, whose middle faces the bore's axis.
    tb_vec3 foot = tb_add_scaled(tb_prepared_corner(air->model, triangle, longest), edges[longest], 0.5f);
    tb_vec3 normal = tb_narrow(tb_precise_normalize(tb_surface_area(&air->model->surface, triangle)));
    if (tb_air_height(air, tb_add_scaled(foot, normal, FREE * most)) > most) {
        return INFINITY;
    }
    ball probe = rise_from(air, foot, normal, least);
    for (int i = 0; i < 3 && probe.radius >= least && probe.radius <= most; i++) {
        tb_vec3 axis = tb_narrow(tb_precise_normalize(tb_widen(edges[i])));
        if (is_hemmed_in(air, probe, normal, axis) && slides_out(air, probe, axis) &&
            slides_out(air, probe, tb_scale(axis, -1))) {
            return probe.radius;
        }
    }
    return INFINITY;
}

float tb_narrowest_bore(tb_air *air, float least, float most) {
    size_t count = air->model->surface.triangle_count;
    // An odd stride does not fall into step with the pairs of triangles that quads become.
    size_t stride = (count / MOST_SAMPLES) | 1;
    float narrowest = INFINITY;
    for (size_t i = 0; i < count; i += stride) {
        narrowest = tb_minf(narrowest, bore_at(air, i, least, tb_minf(most, narrowest)));
    }
    return narrowest;
}
