#include "sim/cook/fit_upright.h"

#include "sim/cook/fit_ball.h"
#include "sim/cook/minimize.h"

enum {
    LEAN_STEPS = 8,
    LEAN_EDGES = 24, // an edge of a profile is tried as the side if it is longer than the whole height over this
    SLACK_STEPS = 5,
};

#define STEEPEST_SINE 0.98 // past this a tapered capsule is a ball

typedef struct span {
    double low, high;
} span;

#define NO_SPAN ((span){INFINITY, -INFINITY})

static span include(span range, double value) {
    return (span){value < range.low ? value : range.low, value > range.high ? value : range.high};
}

// Copies the points to the scratch, pressed flat, and returns the heights that they had.
static span flatten(tb_upright_cloud cloud) {
    span heights = NO_SPAN;
    for (uint32_t i = 0; i < cloud.count; i++) {
        heights = include(heights, cloud.points[i].y);
        cloud.scratch[i] = (tb_precise){cloud.points[i].x, 0, cloud.points[i].z};
    }
    return heights;
}

static double rightward(tb_precise from, tb_precise to, tb_precise point) {
    return (to.z - from.z) * (point.x - from.x) - (to.x - from.x) * (point.z - from.z);
}

// Appends the corners of the outline that lie to the right of a chord, in order. It shuffles `points`.
// Each call halves the area that is left to search, so the recursion is shallow.
// NOLINTNEXTLINE(misc-no-recursion)
static tb_precise *trace_outline(tb_precise from, tb_precise to, tb_precise *points, uint32_t count, double least,
                                 tb_precise *corners) {
    uint32_t kept = 0;
    double most = 0;
    tb_precise farthest = from;
    for (uint32_t i = 0; i < count; i++) {
        tb_precise point = points[i];
        double area = rightward(from, to, point);
        if (area > least) {
            points[i] = points[kept];
            points[kept++] = point;
            farthest = area > most ? point : farthest;
            most = area > most ? area : most;
        }
    }
    if (kept == 0) {
        return corners;
    }
    corners = trace_outline(from, farthest, points, kept, least, corners);
    *corners++ = farthest;
    return trace_outline(farthest, to, points, kept, least, corners);
}

// The convex outline of the flattened points. Returns how many corners it has.
static uint32_t find_outline(tb_upright_cloud cloud, tb_precise *corners) {
    tb_precise left = cloud.scratch[0];
    tb_precise right = left;
    for (uint32_t i = 1; i < cloud.count; i++) {
        left = cloud.scratch[i].x < left.x ? cloud.scratch[i] : left;
        right = cloud.scratch[i].x > right.x ? cloud.scratch[i] : right;
    }
    tb_precise chord = tb_precise_sub(right, left);
    double least = 1e-11 * tb_precise_dot(chord, chord); // clear of rounding, so that no corner turns the wrong way
    tb_precise *end = corners;
    *end++ = left;
    end = trace_outline(left, right, cloud.scratch, cloud.count, least, end);
    *end++ = right;
    return (uint32_t)(trace_outline(right, left, cloud.scratch, cloud.count, least, end) - corners);
}

// Moves a caliper on to the outline's farthest corner in a direction, and returns how far that is. The caliper starts
// at TB_NONE.
static double reach(const tb_precise *corners, uint32_t count, tb_precise way, uint32_t *caliper) {
    bool looks_at_all = *caliper == TB_NONE;
    uint32_t next = *caliper = looks_at_all ? 0 : *caliper;
    double most = tb_precise_dot(corners[next], way);
    for (uint32_t step = 1; step < count; step++) {
        next = next + 1 < count ? next + 1 : 0;
        double distance = tb_precise_dot(corners[next], way);
        if (distance > most) {
            most = distance;
            *caliper = next;
        } else if (!looks_at_all && step > 2) {
            break;
        }
    }
    return most;
}

// The smallest rectangle lies along an edge of the outline (Toussaint, "Solving Geometric Problems with the Rotating
// Calipers", 1983).
tb_upright tb_upright_box(tb_upright_cloud cloud) {
    span heights = flatten(cloud);
    tb_precise *corners = cloud.scratch + cloud.count;
    uint32_t count = find_outline(cloud, corners);
    uint32_t calipers[4] = {TB_NONE, TB_NONE, TB_NONE, TB_NONE};
    tb_upright best = {.shape.kind = TB_BOX, .volume = INFINITY};
    for (uint32_t i = 0; i < count; i++) {
        tb_precise x = tb_precise_normalize(tb_precise_sub(corners[i + 1 < count ? i + 1 : 0], corners[i]));
        tb_precise z = {-x.z, 0, x.x};
        span wide = {-reach(corners, count, tb_precise_scale(x, -1), &calipers[0]),
                     reach(corners, count, x, &calipers[1])};
        span deep = {-reach(corners, count, tb_precise_scale(z, -1), &calipers[2]),
                     reach(corners, count, z, &calipers[3])};
        tb_precise size = {wide.high - wide.low, heights.high - heights.low, deep.high - deep.low};
        if (size.x * size.y * size.z < best.volume) {
            best.volume = size.x * size.y * size.z;
            best.shape.box.half_extents = tb_narrow(tb_precise_scale(size, 0.5));
            best.center =
                tb_precise_add_scaled(tb_precise_scale(x, (wide.low + wide.high) / 2), z, (deep.low + deep.high) / 2);
            best.center.y = (heights.low + heights.high) / 2;
            best.x_axis = x;
        }
    }
    return best;
}

tb_upright tb_upright_cylinder(tb_upright_cloud cloud) {
    span heights = flatten(cloud);
    tb_ball circle = tb_fit_ball(cloud.scratch, cloud.count);
    double height = heights.high - heights.low;
    return (tb_upright){
        .shape = {.kind = TB_CYLINDER, .cylinder = {(float)circle.radius, (float)(height / 2)}},
        .center = {circle.center.x, heights.low + height / 2, circle.center.z},
        .x_axis = {1, 0, 0},
        .volume = M_PI * circle.radius * circle.radius * height,
    };
}

// The points as seen from the side: `x` is the distance from the capsule's axis, and `z` the height.
typedef struct profile {
    tb_shape_kind kind;
    const tb_precise *points;
    uint32_t count;
    tb_capsule_choice choice;
} profile;

static profile find_profile(tb_shape_kind kind, tb_upright_cloud cloud, tb_capsule_choice choice) {
    for (uint32_t i = 0; i < cloud.count; i++) {
        double x = cloud.points[i].x - choice.x;
        double z = cloud.points[i].z - choice.z;
        cloud.scratch[i] = (tb_precise){sqrt(x * x + z * z), 0, cloud.points[i].y};
    }
    return (profile){kind, cloud.scratch, cloud.count, choice};
}

// The side is a cone, in which a ball at height y has the radius `girth - sine * y`. Each point is inside a range of
// those balls, and the capsule must take in one from every range.
static tb_upright close_ends(const profile *side) {
    double sine = side->kind == TB_CAPSULE ? 0 : fmin(fmax(side->choice.sine, -STEEPEST_SINE), STEEPEST_SINE);
    double cosine = sqrt(1 - sine * sine);
    span girths = NO_SPAN;
    for (uint32_t i = 0; i < side->count; i++) {
        girths = include(girths, cosine * side->points[i].x + sine * side->points[i].z);
    }
    double girth = girths.high + fabs(side->choice.slack);
    span ends = NO_SPAN;
    for (uint32_t i = 0; i < side->count; i++) {
        tb_precise point = side->points[i];
        double radius = girth - sine * point.z;
        double squared = (radius - cosine * point.x) * (radius + cosine * point.x);
        double play = squared > 0 ? sqrt(squared) : 0;
        ends.low = point.z + play < ends.low ? point.z + play : ends.low;
        ends.high = point.z - play > ends.high ? point.z - play : ends.high;
    }
    if (ends.high < ends.low) {
        ends.low = ends.high = sine > 0 ? ends.low : ends.high; // one ball holds them all
    }
    double high = (ends.high - girth * sine) / (cosine * cosine);
    double low = (ends.low - girth * sine) / (cosine * cosine);
    double top = girth - sine * high;
    double bottom = girth - sine * low;
    tb_upright fit = {
        .shape.kind = side->kind, .center = {side->choice.x, (low + high) / 2, side->choice.z}, .x_axis.x = 1};
    fit.volume = M_PI / 3 *
                 (2 * top * top * top * (1 - sine) + 2 * bottom * bottom * bottom * (1 + sine) +
                  (high - low) * cosine * cosine * (top * top + top * bottom + bottom * bottom));
    if (side->kind == TB_CAPSULE) {
        fit.shape.capsule = (tb_capsule){(float)top, (float)((high - low) / 2)};
    } else {
        fit.shape.tapered_capsule = (tb_tapered_capsule){(float)top, (float)bottom, (float)((high - low) / 2)};
    }
    return fit;
}

static double volume_at_lean(void *context, const double *sine) {
    profile side = *(const profile *)context;
    side.choice.sine = *sine;
    return close_ends(&side).volume;
}

static double volume_at_slack(void *context, const double *slack) {
    profile side = *(const profile *)context;
    side.choice.slack = *slack;
    return close_ends(&side).volume;
}

static double try_lean(profile *side, double sine, double least) {
    double volume = volume_at_lean(side, &sine);
    side->choice.sine = volume < least ? sine : side->choice.sine;
    return fmin(least, volume);
}

// Where the side lies along an edge of the profile, the volume has a notch too narrow for a search to find.
// Returns the least volume, which is `least` if no lean helps.
static double choose_lean(profile *side, tb_upright_cloud cloud, double height, double radius, double least) {
    double steepest = fmin(2 * radius / height, STEEPEST_SINE);
    least =
        try_lean(side, tb_minimize_between((tb_cost){volume_at_lean, side}, -steepest, steepest, LEAN_STEPS), least);
    tb_precise *corners = cloud.scratch + cloud.count;
    uint32_t count = find_outline(cloud, corners);
    for (uint32_t i = 0; i < count; i++) {
        tb_precise edge = tb_precise_sub(corners[i + 1 < count ? i + 1 : 0], corners[i]);
        double length = tb_precise_norm(edge);
        if (edge.z > 0 && LEAN_EDGES * length > height) {
            least = try_lean(side, -edge.x / length, least);
        }
    }
    return least;
}

tb_capsule_choice tb_choose_capsule(tb_shape_kind kind, tb_upright_cloud cloud) {
    span heights = flatten(cloud);
    tb_ball circle = tb_fit_ball(cloud.scratch, cloud.count);
    profile side = find_profile(kind, cloud, (tb_capsule_choice){.x = circle.center.x, .z = circle.center.z});
    double least = close_ends(&side).volume;
    if (kind == TB_TAPERED_CAPSULE) {
        least = choose_lean(&side, cloud, heights.high - heights.low, circle.radius, least);
    }
    double slack = tb_minimize_between((tb_cost){volume_at_slack, &side}, 0, 0.3 * circle.radius, SLACK_STEPS);
    side.choice.slack = volume_at_slack(&side, &slack) < least ? slack : 0;
    return side.choice;
}

tb_upright tb_upright_capsule(tb_shape_kind kind, tb_upright_cloud cloud, tb_capsule_choice choice) {
    profile side = find_profile(kind, cloud, choice);
    return close_ends(&side);
}
