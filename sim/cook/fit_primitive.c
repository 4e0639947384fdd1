// Once one axis is chosen the rest is a problem in the plane, which fit_upright.c solves. This file chooses the axis.
#include "sim/cook/fit_primitive.h"

#include "sim/base/array.h"
#include "sim/cook/fit_ball.h"
#include "sim/cook/fit_upright.h"
#include "sim/cook/minimize.h"
#include "sim/cook/moments.h"

enum {
    QUICK_FEATURES = 3, // of the largest faces, and of the longest edges
    THOROUGH_FEATURES = 10,
    SPREAD_SIDE = 3,   // a thorough fit also tries this many by this many axes through each of three sides of a cube
    FINALISTS = 4,     // the best axes, round which a thorough fit searches
    SEARCH_STEPS = 12, // for each number that is searched
    MOST_AXES = 160,
};

// A volume must be below this share of another to count as less. Among equals the first stands, and the cloud's own
// axes come first.
#define BETTER_SHARE (1 - 1e-5)
#define SAME_COSINE (1 - 1e-11)

typedef struct axis_list {
    tb_precise items[MOST_AXES];
    int count;
} axis_list;

typedef struct frame {
    tb_precise x, y, z;
} frame;

typedef struct trial {
    frame axes;
    tb_capsule_choice choice;
    tb_upright fit;
} trial;

typedef struct search {
    tb_shape_kind kind;
    tb_precise origin; // inside the cloud
    double radius;     // about the cloud's
    double volume;     // of the hull, which no fit can go below
    tb_precise *points, *turned;
    tb_upright_cloud cloud; // `turned`
    trial start;            // of a local search
} search;

// Directions that come out as one are kept once. Returns whether it was added.
static bool add_axis(axis_list *axes, tb_precise way) {
    way = tb_precise_normalize(way);
    bool is_new = axes->count < MOST_AXES && tb_precise_dot(way, way) > 0.5;
    for (int i = 0; is_new && i < axes->count; i++) {
        is_new = fabs(tb_precise_dot(axes->items[i], way)) < SAME_COSINE;
    }
    if (is_new) {
        axes->items[axes->count++] = way.y < 0 ? tb_precise_scale(way, -1) : way;
    }
    return is_new;
}

// The longest few of the vectors that are offered, no two of them parallel.
typedef struct shortlist {
    tb_precise ways[THOROUGH_FEATURES + 1];
    double squares[THOROUGH_FEATURES + 1];
    int count, limit;
} shortlist;

static void offer(shortlist *list, tb_precise way) {
    double squared = tb_precise_dot(way, way);
    if (list->count == list->limit && squared <= list->squares[list->count - 1]) {
        return;
    }
    int place = list->count;
    for (int i = 0; i < list->count; i++) {
        double along = tb_precise_dot(way, list->ways[i]);
        place = along * along > 0.99999 * squared * list->squares[i] ? i : place;
    }
    if (place < list->count && squared <= list->squares[place]) {
        return;
    }
    list->count += place == list->count && place < list->limit;
    for (; place > 0 && squared > list->squares[place - 1]; place--) {
        list->ways[place] = list->ways[place - 1];
        list->squares[place] = list->squares[place - 1];
    }
    list->ways[place] = way;
    list->squares[place] = squared;
}

static void add_axes_of_inertia(search *job, const tb_quickhull *surface, axis_list *axes) {
    tb_moments sum = {0};
    for (uint32_t i = 0; i < surface->facet_count; i++) {
        const uint32_t *corners = surface->facets[i].vertices;
        tb_moments_add_cone(&sum, job->points[corners[0]], job->points[corners[1]], job->points[corners[2]], 1);
    }
    job->volume = sum.volume;
    tb_quat principal = TB_QUAT_IDENTITY;
    tb_mat3_eigenvalues(tb_moments_spread(&sum), &principal);
    for (int axis = 0; axis < 3; axis++) {
        add_axis(axes, tb_widen(tb_rotate(principal, tb_axis(axis))));
    }
}

static void add_spread_axes(axis_list *axes) {
    for (int i = 0; i < 3 * SPREAD_SIDE * SPREAD_SIDE; i++) {
        int side = i % 3;
        int column = i / 3 % SPREAD_SIDE;
        int row = i / 3 / SPREAD_SIDE;
        double way[3] = {SPREAD_SIDE, 2 * column + 1 - SPREAD_SIDE, 2 * row + 1 - SPREAD_SIDE};
        add_axis(axes, (tb_precise){way[side], way[(side + 1) % 3], way[(side + 2) % 3]});
    }
}

static void list_axes(search *job, const tb_polytope *hull, tb_fit_effort effort, axis_list *axes) {
    bool is_thorough = effort == TB_FIT_THOROUGH;
    bool has_flat_ends = job->kind == TB_BOX || job->kind == TB_CYLINDER;
    shortlist faces = {.limit = is_thorough ? THOROUGH_FEATURES : has_flat_ends ? QUICK_FEATURES : 1};
    shortlist edges = faces;
    for (uint32_t i = 0; i < hull->polygon_count; i++) {
        const tb_polygon *face = &hull->polygons[i];
        const uint32_t *corners = &hull->corners[face->first_corner];
        offer(&faces, tb_precise_scale(face->normal, face->area));
        for (uint32_t corner = 1; corner < face->corner_count; corner++) {
            offer(&edges, tb_precise_sub(job->points[corners[corner]], job->points[corners[corner - 1]]));
        }
    }
    add_axis(axes, (tb_precise){0, 1, 0});
    add_axis(axes, (tb_precise){1, 0, 0});
    add_axis(axes, (tb_precise){0, 0, 1});
    for (int i = 0; i < faces.count; i++) {
        add_axis(axes, faces.ways[i]);
    }
    add_axes_of_inertia(job, &hull->surface, axes);
    for (int i = 0; i < edges.count; i++) {
        add_axis(axes, edges.ways[i]);
        // A box's faces may touch nothing but edges, as round a tetrahedron.
        for (int other = 0; is_thorough && has_flat_ends && other < i; other++) {
            add_axis(axes, tb_precise_cross(edges.ways[i], edges.ways[other]));
        }
    }
    if (is_thorough) {
        add_spread_axes(axes);
    }
}

static frame frame_about(tb_precise y, tb_precise near_z) {
    tb_precise x = tb_precise_normalize(tb_precise_cross(y, near_z));
    return (frame){x, y, tb_precise_cross(x, y)};
}

static tb_precise from_frame(frame axes, tb_precise v) {
    return tb_precise_add_scaled(tb_precise_add_scaled(tb_precise_scale(axes.x, v.x), axes.y, v.y), axes.z, v.z);
}

// A capsule is made as `choice` says, or as seems best if that is NULL.
static trial try_frame(search *job, frame axes, const tb_capsule_choice *choice) {
    for (uint32_t i = 0; i < job->cloud.count; i++) {
        tb_precise p = job->points[i];
        job->turned[i] = (tb_precise){tb_precise_dot(p, axes.x), tb_precise_dot(p, axes.y), tb_precise_dot(p, axes.z)};
    }
    trial result = {.axes = axes};
    if (job->kind == TB_BOX || job->kind == TB_CYLINDER) {
        result.fit = job->kind == TB_BOX ? tb_upright_box(job->cloud) : tb_upright_cylinder(job->cloud);
    } else {
        result.choice = choice ? *choice : tb_choose_capsule(job->kind, job->cloud);
        result.fit = tb_upright_capsule(job->kind, job->cloud, result.choice);
    }
    return result;
}

static trial try_axis(search *job, tb_precise axis) {
    return try_frame(job, frame_about(axis, fabs(axis.z) < 0.9 ? (tb_precise){0, 0, 1} : (tb_precise){0, -1, 0}), NULL);
}

// The first two numbers tilt the axis, and the rest change a capsule.
static trial try_near_start(search *job, const double *change) {
    const trial *start = &job->start;
    tb_precise axis = tb_precise_normalize(from_frame(start->axes, (tb_precise){change[0], 1, change[1]}));
    tb_capsule_choice choice = {start->choice.x + job->radius * change[2], start->choice.z + job->radius * change[3],
                                start->choice.sine + change[5], start->choice.slack + job->radius * change[4]};
    return try_frame(job, frame_about(axis, start->axes.z), &choice);
}

static double volume_near_start(void *context, const double *change) {
    return try_near_start(context, change).fit.volume;
}

static bool is_better(const trial *a, const trial *b) {
    return a->fit.volume < BETTER_SHARE * b->fit.volume;
}

static trial search_near(search *job, trial best, const double *strides, size_t stride_count) {
    int dimensions = job->kind == TB_TAPERED_CAPSULE ? 6 : job->kind == TB_CAPSULE ? 5 : 2;
    for (size_t i = 0; i < stride_count; i++) {
        double change[TB_MINIMIZE_MAX_DIMENSIONS] = {0};
        job->start = best;
        tb_minimize_from((tb_cost){volume_near_start, job}, change, dimensions, strides[i], SEARCH_STEPS * dimensions);
        trial found = try_near_start(job, change);
        best = is_better(&found, &best) ? found : best;
    }
    return best;
}

// Turns a box about each of its other axes in turn.
static trial turn_box(search *job, trial best) {
    for (int turn = 0, failures = 0; turn < 6 && failures < 2; turn++) {
        tb_precise x = best.fit.x_axis;
        trial next = try_axis(job, from_frame(best.axes, turn % 2 ? x : (tb_precise){-x.z, 0, x.x}));
        failures = is_better(&next, &best) ? 0 : failures + 1;
        best = failures ? best : next;
    }
    return best;
}

// Keeps the list in order, best first.
static void rank(trial finalists[FINALISTS], trial entry) {
    for (int i = 0; i < FINALISTS; i++) {
        if (is_better(&entry, &finalists[i])) {
            trial displaced = finalists[i];
            finalists[i] = entry;
            entry = displaced;
        }
    }
}

static trial find_best(search *job, const axis_list *axes, tb_fit_effort effort) {
    static const double first_strides[] = {0.2, 0.03};
    static const double last_strides[] = {0.1, 0.02, 0.005, 0.001};
    trial finalists[FINALISTS];
    for (int i = 0; i < FINALISTS; i++) {
        finalists[i] = (trial){.fit.volume = INFINITY};
    }
    for (int i = 0; i < axes->count; i++) {
        rank(finalists, try_axis(job, axes->items[i]));
        if (BETTER_SHARE * finalists[0].fit.volume <= job->volume) {
            return finalists[0];
        }
    }
    trial best = finalists[0];
    if (effort == TB_FIT_THOROUGH) {
        for (int i = 0; i < FINALISTS; i++) {
            trial found = search_near(job, finalists[i], first_strides, TB_COUNT(first_strides));
            best = is_better(&found, &best) ? found : best;
        }
        best = search_near(job, best, last_strides, TB_COUNT(last_strides));
    }
    return job->kind == TB_BOX ? turn_box(job, best) : best;
}

// Of the 24 ways to name a box's axes, takes the one that is turned least.
static void name_box_axes(tb_mat3 axes, tb_primitive *box) {
    const tb_vec3 ways[3] = {axes.x, axes.y, axes.z};
    tb_vec3 half = box->shape.box.half_extents;
    float most = -INFINITY;
    for (int order = 0; order < 6; order++) {
        int x = order % 3;
        int y = (x + 1 + order / 3) % 3;
        tb_mat3 named = {.x = tb_scale(ways[x], copysignf(1, ways[x].x)),
                         .y = tb_scale(ways[y], copysignf(1, ways[y].y))};
        named.z = tb_cross(named.x, named.y);
        if (named.x.x + named.y.y + named.z.z > most) {
            most = named.x.x + named.y.y + named.z.z;
            box->pose.rotation = tb_quat_from_mat3(named);
            box->shape.box.half_extents =
                tb_v3(tb_component(half, x), tb_component(half, y), tb_component(half, 3 - x - y));
        }
    }
}

static tb_primitive place(const search *job, const trial *best) {
    tb_vec3 center = tb_narrow(tb_precise_add(job->origin, from_frame(best->axes, best->fit.center)));
    tb_vec3 y = tb_narrow(best->axes.y);
    tb_primitive result = {best->fit.shape, {center, tb_quat_between(tb_axis(1), y)}};
    if (job->kind == TB_BOX) {
        tb_vec3 x = tb_narrow(from_frame(best->axes, best->fit.x_axis));
        name_box_axes((tb_mat3){x, y, tb_cross(x, y)}, &result);
    }
    return result;
}

bool tb_fit_primitive_to_hull(tb_shape_kind kind, const tb_polytope *hull, tb_fit_effort effort, tb_arena *scratch,
                              tb_primitive *fit) {
    uint32_t count = hull->surface.point_count;
    search job = {.kind = kind, .points = TB_NEW_RAW(scratch, tb_precise, 4 * (size_t)count + 1)};
    if (!job.points) {
        return false;
    }
    job.turned = job.points + count;
    job.cloud = (tb_upright_cloud){job.turned, count, job.turned + count};
    tb_aabb bounds = TB_AABB_EMPTY;
    for (uint32_t i = 0; i < count; i++) {
        bounds = tb_aabb_include(bounds, hull->surface.points[i]);
    }
    job.origin = tb_widen(tb_aabb_center(bounds));
    job.radius = tb_largest(tb_aabb_half_extents(bounds));
    for (uint32_t i = 0; i < count; i++) {
        job.points[i] = tb_precise_sub(tb_widen(hull->surface.points[i]), job.origin);
    }
    if (kind == TB_SPHERE) {
        tb_ball ball = tb_fit_ball(job.points, count);
        *fit = (tb_primitive){{.kind = TB_SPHERE, .sphere = {(float)ball.radius}},
                              {tb_narrow(tb_precise_add(job.origin, ball.center)), TB_QUAT_IDENTITY}};
    } else {
        axis_list axes = {.count = 0};
        list_axes(&job, hull, effort, &axes);
        trial best = find_best(&job, &axes, effort);
        *fit = place(&job, &best);
    }
    tb_primitive_grow(fit, 0);
    return true;
}

void tb_primitive_enclose(tb_primitive *primitive, const tb_vec3 *points, size_t count) {
    float farthest = 0;
    float reach = 0;
    for (size_t i = 0; i < count; i++) {
        farthest = tb_maxf(farthest, tb_primitive_distance(primitive, points[i]));
        reach = tb_maxf(reach, tb_largest(tb_abs(points[i])));
    }
    // Growing by what is only rounding would spoil exact sizes.
    if (farthest > 8 * FLT_EPSILON * reach) {
        tb_primitive_grow(primitive, farthest);
    }
}

bool tb_fit_primitive(tb_shape_kind kind, const tb_vec3 *points, size_t count, float thickest_sheet,
                      tb_fit_effort effort, tb_arena *scratch, tb_primitive *fit, tb_error *error) {
    tb_polytope hull;
    if (!tb_polytope_build(points, count, TB_POLYTOPE_MAX_VERTICES, thickest_sheet, scratch, &hull, error)) {
        return false;
    }
    if (!tb_fit_primitive_to_hull(kind, &hull, effort, scratch, fit)) {
        return tb_fail_memory(error);
    }
    tb_primitive_enclose(fit, points, count);
    return true;
}
