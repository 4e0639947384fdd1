// Branch and bound: a patch is halved until something shows that all of it is near the model, or inside.
#include "sim/cook/decompose/air.h"

enum {
    MOST_SPLITS = 48,
    GLANCE_SPLITS = 1, // a first look at every triangle finds most wide gaps
    NEAREST_STEPS = 30,
    MOST_SOUNDINGS = 1 << 21,
};

// Across a hole the winding number is a half, so a lid on an open bowl is in the air.
#define SOLID_WINDING 0.68f
#define WINDING_SLOPE 0.35f // the most that it changes, beside a hole, over the distance to the model
#define LEAST_TRUST 0.1f

#define SMALLEST_PATCH 0.01f // of the gap that is sought

// What is known at one point.
typedef struct tb_sounding {
    tb_vec3 point;
    uint32_t triangle; // the nearest
    float distance;
    float winding; // below 0 until it is needed
} tb_sounding;

typedef struct patch {
    tb_vec3 corners[3];
    int splits;
} patch;

bool tb_air_build(tb_air *air, tb_model *model, float spacing) {
    *air = (tb_air){.model = model, .spacing = spacing};
    return tb_surface_index(&model->surface) && tb_winding_build(&air->winding, &model->surface);
}

void tb_air_free(tb_air *air) {
    tb_winding_free(&air->winding);
    tb_map_free(&air->nodes);
    tb_array_free(&air->soundings);
}

static tb_sounding sound(tb_air *air, tb_vec3 point) {
    tb_nearest nearest = tb_surface_nearest(&air->model->surface, tb_widen(point));
    air->steps += NEAREST_STEPS + nearest.tries;
    return (tb_sounding){point, nearest.triangle, (float)sqrt(nearest.squared), -1};
}

// The lattice's node nearest to a point, until the next call. It is put in `spare` if there is no room to keep it.
static tb_sounding *sound_near(tb_air *air, tb_vec3 point, tb_sounding *spare) {
    tb_vec3 steps = tb_scale(point, 1 / air->spacing);
    uint64_t key = tb_lattice_key(steps);
    uint32_t place = tb_map_get(&air->nodes, key);
    if (place == TB_NONE) {
        *spare = sound(air, tb_scale(tb_v3(roundf(steps.x), roundf(steps.y), roundf(steps.z)), air->spacing));
        place = (uint32_t)air->soundings.count;
        if (place == MOST_SOUNDINGS || !tb_push(&air->soundings, *spare) || !tb_map_set(&air->nodes, key, place)) {
            return spare;
        }
    }
    return &air->soundings.items[place];
}

static bool is_solid(tb_air *air, tb_sounding *at) {
    if (at->winding < 0) {
        at->winding = fabsf(tb_winding_at(&air->winding, at->point, &air->steps));
    }
    return at->winding > SOLID_WINDING;
}

// The share of the way to the model over which everything is as solid, or as empty, as at a sounding.
static float trust(const tb_sounding *at) {
    return tb_minf(fabsf(at->winding - SOLID_WINDING) / WINDING_SLOPE + LEAST_TRUST, 1);
}

float tb_air_height(tb_air *air, tb_vec3 point) {
    tb_sounding here = sound(air, point);
    return is_solid(air, &here) ? -here.distance : here.distance;
}

// Squared, from four points at once.
static tb_quad distances_to_triangle(const tb_model *model, uint32_t triangle, tb_quad3 points) {
    tb_vec3 corners[4] = {tb_model_corner(model, triangle, 0), tb_model_corner(model, triangle, 1),
                          tb_model_corner(model, triangle, 2), tb_model_corner(model, triangle, 0)};
    tb_vec3 normal = tb_narrow(tb_precise_normalize(tb_surface_area(&model->surface, triangle)));
    tb_quad_mask is_over_face = {-1, -1, -1, -1};
    tb_quad to_edges = tb_quad_splat(INFINITY);
    tb_quad3 offsets;
    for (int i = 0; i < 3; i++) {
        tb_vec3 edge = tb_sub(corners[i + 1], corners[i]);
        offsets = tb_quad3_sub(points, tb_quad3_splat(corners[i]));
        is_over_face &= tb_quad3_dot(offsets, tb_quad3_splat(tb_cross(normal, edge))) > 0;
        tb_quad along = tb_quad3_dot(offsets, tb_quad3_splat(edge)) / (tb_length_squared(edge) + FLT_MIN);
        along = tb_quad_min(tb_quad_max(along, tb_quad_splat(0)), tb_quad_splat(1));
        tb_quad3 across = tb_quad3_sub(offsets, tb_quad3_scale(tb_quad3_splat(edge), along));
        to_edges = tb_quad_min(to_edges, tb_quad3_dot(across, across));
    }
    tb_quad heights = tb_quad3_dot(offsets, tb_quad3_splat(normal));
    return tb_quad_select(is_over_face, heights * heights, to_edges);
}

// The root of the largest of the first three.
static float farthest_corner(tb_quad squares) {
    return sqrtf(tb_largest(tb_v3(squares[0], squares[1], squares[2])));
}

static float reach_from(tb_quad3 points, tb_vec3 origin) {
    tb_quad3 offsets = tb_quad3_sub(points, tb_quad3_splat(origin));
    return farthest_corner(tb_quad3_dot(offsets, offsets));
}

// Whether a sounding shows that no point of a patch is farther into the air than `allowed`. `points` are its corners
// and its centre. Distance to one triangle is convex, so it is greatest at a corner.
static bool clears(tb_air *air, tb_sounding *at, tb_quad3 points, float allowed, float *center_bound) {
    float reach = reach_from(points, at->point);
    if (at->distance + reach <= allowed) {
        return true;
    }
    tb_quad squares = distances_to_triangle(air->model, at->triangle, points);
    *center_bound = sqrtf(squares[3]);
    if (farthest_corner(squares) <= allowed) {
        return true;
    }
    if (reach > at->distance + allowed || at->distance < 0.25f * allowed || !is_solid(air, at)) {
        return false;
    }
    return trust(at) == 1 || reach <= trust(at) * at->distance;
}

static void record(const tb_air *air, const tb_sounding *at, tb_air_search *search) {
    const tb_surface *surface = &air->model->surface;
    tb_precise offset = tb_offset_from_triangle(tb_widen(at->point), tb_surface_corner(surface, at->triangle, 0),
                                                tb_surface_corner(surface, at->triangle, 1),
                                                tb_surface_corner(surface, at->triangle, 2));
    search->gap = at->distance;
    search->at = at->point;
    search->nearest = tb_sub(at->point, tb_narrow(offset));
}

static float allowance(const tb_air_search *search) {
    return search->gap > 0 ? search->slack * search->gap : TB_AIR_SLACK * search->ignored;
}

// Returns whether the patch needs no closer look.
static bool settle(tb_air *air, const patch *piece, tb_air_search *search) {
    const tb_vec3 *corners = piece->corners;
    tb_vec3 center = tb_scale(tb_add(tb_add(corners[0], corners[1]), corners[2]), 1.0f / 3);
    tb_quad3 points = {{corners[0].x, corners[1].x, corners[2].x, center.x},
                       {corners[0].y, corners[1].y, corners[2].y, center.y},
                       {corners[0].z, corners[1].z, corners[2].z, center.z}};
    if (reach_from(points, center) < SMALLEST_PATCH * allowance(search)) {
        return true;
    }
    tb_sounding spare;
    tb_sounding *node = sound_near(air, center, &spare);
    float bound = 0;
    air->steps += 3;
    if (clears(air, node, points, allowance(search), &bound)) {
        return true;
    }
    float widest = tb_maxf(search->gap, search->ignored);
    if (bound <= widest) {
        return false;
    }
    bool is_node_solid = is_solid(air, node);
    bool is_alike = tb_distance(center, node->point) < trust(node) * node->distance;
    if (is_alike && is_node_solid) {
        return false;
    }
    tb_sounding here = sound(air, center);
    if (here.distance > widest && (is_alike || !is_solid(air, &here))) {
        record(air, &here, search);
        here.winding = 0;
    }
    return clears(air, &here, points, allowance(search), &bound);
}

// Cuts a patch across its longest edge.
static void halve(patch whole, patch halves[2]) {
    float squares[3];
    for (int i = 0; i < 3; i++) {
        squares[i] = tb_length_squared(tb_sub(whole.corners[(i + 1) % 3], whole.corners[i]));
    }
    int from = squares[0] >= tb_maxf(squares[1], squares[2]) ? 0 : squares[1] >= squares[2] ? 1 : 2;
    int to = (from + 1) % 3;
    whole.splits++;
    halves[0] = halves[1] = whole;
    halves[0].corners[from] = halves[1].corners[to] = tb_lerp(whole.corners[from], whole.corners[to], 0.5f);
}

void tb_air_search_in(tb_air *air, const tb_surface *surface, tb_air_search *search) {
    static const int passes[] = {GLANCE_SPLITS, MOST_SPLITS};
    patch stack[MOST_SPLITS + 2];
    for (size_t pass = 0; pass < TB_COUNT(passes); pass++) {
        for (size_t i = 0; i < surface->triangle_count; i++) {
            const uint32_t *corners = &surface->indices[3 * i];
            stack[0] = (patch){.corners = {surface->vertices[corners[0]], surface->vertices[corners[1]],
                                           surface->vertices[corners[2]]}};
            for (int size = 1; size > 0 && allowance(search) < INFINITY;) {
                patch piece = stack[--size];
                if (!settle(air, &piece, search) && piece.splits < passes[pass]) {
                    halve(piece, &stack[size]);
                    size += 2;
                }
            }
        }
    }
}
