// Branch and bound: a patch is halved until something shows that all of it is near the model, or inside.
#include "sim/cook/decompose/air.h"

enum {
    MOST_SPLITS = 48,
    GLANCED_TRIANGLES = 64,
    PATCH_STEPS = 3,
    NEAREST_STEPS = 10, // besides the triangles that are measured
    MOST_SOUNDINGS = 1 << 21,
};

// Across a hole the winding number is a half, so a lid on an open bowl is in the air.
#define SOLID_WINDING 0.68f
#define SURE_WINDING 0.97f  // what is missing from 1 may be no more than the error of the sum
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

// Its corners go round in order, and two may be one. Triangles would not do: halving a needle gives two needles.
typedef struct patch {
    tb_vec3 corners[4];
    int splits;
} patch;

bool tb_air_build(tb_air *air, tb_prepared_model *model, float spacing) {
    *air = (tb_air){.model = model, .spacing = spacing};
    return tb_surface_index(&model->surface) && tb_winding_build(&air->winding, &model->surface);
}

void tb_air_free(tb_air *air) {
    tb_winding_free(&air->winding);
    tb_map_free(&air->nodes);
    tb_array_free(&air->soundings);
}

static tb_sounding sound(tb_air *air, tb_vec3 point) {
    tb_nearest_triangle nearest = tb_surface_nearest(&air->model->surface, tb_widen(point));
    air->steps += NEAREST_STEPS + nearest.tries;
    return (tb_sounding){point, nearest.triangle, (float)sqrt(nearest.squared), -1};
}

static float nearest_whole(float value) {
    return (float)(int32_t)(value + copysignf(0.5f, value));
}

// The node nearest to a point, until the next call. Only every second, fourth or eighth node and so on counts, as
// long as they are within `coarsest` of each other. It is put in `spare` if there is no room to keep it.
static tb_sounding *sound_near(tb_air *air, tb_vec3 point, float coarsest, tb_sounding *spare) {
    float stride = 1;
    while (2 * stride * air->spacing <= coarsest) {
        stride *= 2;
    }
    tb_vec3 steps = tb_scale(point, 1 / (stride * air->spacing));
    steps = tb_scale(tb_v3(nearest_whole(steps.x), nearest_whole(steps.y), nearest_whole(steps.z)), stride);
    uint64_t key = tb_lattice_key(steps);
    uint32_t place = tb_map_get(&air->nodes, key);
    if (place == TB_NONE) {
        *spare = sound(air, tb_scale(steps, air->spacing));
        place = (uint32_t)air->soundings.count;
        if (place == MOST_SOUNDINGS || !tb_push(&air->soundings, *spare) || !tb_map_set(&air->nodes, key, place)) {
            return spare;
        }
    }
    return &air->soundings.items[place];
}

static bool is_solid(tb_air *air, tb_sounding *at) {
    if (at->winding < 0) {
        at->winding = air->model->is_vessel ? 0 : fabsf(tb_winding_at(&air->winding, at->point, &air->steps));
        at->winding = air->model->is_closed ? nearest_whole(at->winding) : at->winding;
    }
    return at->winding > SOLID_WINDING;
}

// The share of the way to the model over which everything is as solid, or as empty, as at a sounding.
static float trust(const tb_sounding *at) {
    if (at->winding > SURE_WINDING) {
        return 1;
    }
    return tb_minf(fabsf(at->winding - SOLID_WINDING) / WINDING_SLOPE + LEAST_TRUST, 1);
}

float tb_air_height(tb_air *air, tb_vec3 point) {
    tb_sounding here = sound(air, point);
    return is_solid(air, &here) ? -here.distance : here.distance;
}

bool tb_air_is_deep(tb_air *air, tb_vec3 point, float depth) {
    tb_sounding here = sound(air, point);
    return here.distance >= depth && is_solid(air, &here) && trust(&here) == 1;
}

// Squared, from four points at once.
static tb_quad distances_to_triangle(const tb_prepared_model *model, uint32_t triangle, tb_quad3 points) {
    tb_vec3 corners[4] = {tb_prepared_corner(model, triangle, 0), tb_prepared_corner(model, triangle, 1),
                          tb_prepared_corner(model, triangle, 2), tb_prepared_corner(model, triangle, 0)};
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

static float root_of_largest(tb_quad squares) {
    return sqrtf(tb_maxf(tb_maxf(squares[0], squares[1]), tb_maxf(squares[2], squares[3])));
}

static float reach_from(tb_quad3 points, tb_vec3 origin) {
    tb_quad3 offsets = tb_quad3_sub(points, tb_quad3_splat(origin));
    return root_of_largest(tb_quad3_dot(offsets, offsets));
}

// Whether a sounding shows that no point of a patch is farther into the air than `allowed`. Distance to one triangle
// is convex, so it is greatest at a corner.
static bool clears(tb_air *air, tb_sounding *at, tb_quad3 corners, float allowed) {
    float reach = reach_from(corners, at->point);
    if (at->distance + reach <= allowed ||
        root_of_largest(distances_to_triangle(air->model, at->triangle, corners)) <= allowed) {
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
    tb_quad3 corners = tb_quad3_splat(piece->corners[0]);
    for (int i = 1; i < 4; i++) {
        tb_quad3_set(&corners, i, piece->corners[i]);
    }
    tb_vec3 center = tb_scale(
        tb_add(tb_add(piece->corners[0], piece->corners[1]), tb_add(piece->corners[2], piece->corners[3])), 0.25f);
    float reach = reach_from(corners, center);
    if (allowance(search) == INFINITY || reach < SMALLEST_PATCH * allowance(search)) {
        return true;
    }
    tb_sounding spare;
    tb_sounding *node = sound_near(air, center, tb_maxf(allowance(search), 0.25f * reach), &spare);
    air->steps += PATCH_STEPS;
    if (clears(air, node, corners, allowance(search))) {
        return true;
    }
    // The triangles are searched only from a centre that may set a record.
    float widest = tb_maxf(search->gap, search->ignored);
    float offset = tb_distance(center, node->point);
    if (node->distance + offset <= widest ||
        distances_to_triangle(air->model, node->triangle, tb_quad3_splat(center))[0] <= widest * widest) {
        return false;
    }
    bool is_node_solid = is_solid(air, node);
    bool is_alike = offset < trust(node) * node->distance;
    if (is_alike && is_node_solid) {
        return false;
    }
    tb_sounding here = sound(air, center);
    here.winding = is_alike ? 0 : here.winding;
    if (here.distance > widest && !is_solid(air, &here)) {
        record(air, &here, search);
    }
    return clears(air, &here, corners, allowance(search));
}

// Cuts a patch across its longest edge and the one opposite.
static void halve(patch whole, patch halves[2]) {
    const tb_vec3 *corners = whole.corners;
    float squares[4];
    for (int i = 0; i < 4; i++) {
        squares[i] = tb_length_squared(tb_sub(corners[(i + 1) % 4], corners[i]));
    }
    int first = tb_maxf(squares[0], squares[2]) < tb_maxf(squares[1], squares[3]);
    int last = (first + 3) % 4;
    whole.splits++;
    halves[0] = halves[1] = whole;
    halves[0].corners[first + 1] = halves[1].corners[first] = tb_lerp(corners[first], corners[first + 1], 0.5f);
    halves[0].corners[first + 2] = halves[1].corners[last] = tb_lerp(corners[last], corners[first + 2], 0.5f);
}

// The triangle as a patch whose first edge is its longest, and whose last two corners are one.
static patch patch_of(const tb_surface *surface, size_t triangle) {
    const uint32_t *indices = &surface->indices[3 * triangle];
    patch best = {.splits = 0};
    float longest = -1;
    for (int i = 0; i < 3; i++) {
        tb_vec3 from = surface->vertices[indices[i]];
        tb_vec3 to = surface->vertices[indices[(i + 1) % 3]];
        tb_vec3 apex = surface->vertices[indices[(i + 2) % 3]];
        if (tb_length_squared(tb_sub(to, from)) > longest) {
            longest = tb_length_squared(tb_sub(to, from));
            best = (patch){.corners = {from, to, apex, apex}};
        }
    }
    return best;
}

// Starts from the two right triangles on either side of the altitude, so that every cut is nearly square.
static void search_closely(tb_air *air, const patch *triangle, tb_air_search *search) {
    const tb_vec3 *corners = triangle->corners;
    tb_vec3 base = tb_sub(corners[1], corners[0]);
    tb_vec3 foot = tb_add_scaled(corners[0], base, tb_dot(tb_sub(corners[2], corners[0]), base) / tb_dot(base, base));
    patch stack[MOST_SPLITS + 3];
    for (int i = 0; i < 2; i++) {
        stack[i] = (patch){.corners = {corners[i], corners[i], foot, corners[2]}};
    }
    for (int size = 2; size > 0;) {
        patch piece = stack[--size];
        if (!settle(air, &piece, search) && piece.splits < MOST_SPLITS) {
            halve(piece, &stack[size]);
            size += 2;
        }
    }
}

// A glance at each of a run of triangles finds most wide gaps, which spares the close search.
void tb_air_search_in(tb_air *air, const tb_surface *surface, tb_air_search *search) {
    for (size_t next = 0; next < surface->triangle_count && allowance(search) < INFINITY;) {
        patch doubtful[GLANCED_TRIANGLES];
        int count = 0;
        for (; next < surface->triangle_count && count < GLANCED_TRIANGLES; next++) {
            doubtful[count] = patch_of(surface, next);
            count += !settle(air, &doubtful[count], search);
        }
        for (int i = 0; i < count; i++) {
            search_closely(air, &doubtful[i], search);
        }
    }
}
