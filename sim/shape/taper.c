// Tapered capsules.
#include "sim/shape/taper.h"

#include "sim/base/hash.h"
#include "sim/shape/kind.h"

static bool check_taper(const tb_shape *shape, tb_error *error) {
    tb_tapered_capsule capsule = shape->tapered_capsule;
    float least_bottom = capsule.radius_top < TB_MIN_SIZE ? TB_MIN_SIZE : 0; // one end may be a point
    return tb_check_range("radius_top", capsule.radius_top, 0, TB_MAX_DISTANCE, error) &&
           tb_check_range("radius_bottom", capsule.radius_bottom, least_bottom, TB_MAX_DISTANCE, error) &&
           tb_check_range("half_height", capsule.half_height, 0, TB_MAX_DISTANCE, error);
}

static tb_aabb taper_bounds(const tb_shape *shape, tb_transform pose) {
    tb_tapered_capsule capsule = shape->tapered_capsule;
    tb_vec3 top = tb_scale(tb_mat3_from_quat(pose.rotation).y, capsule.half_height);
    return tb_aabb_union(tb_aabb_around(tb_add(pose.position, top), tb_splat(capsule.radius_top)),
                         tb_aabb_around(tb_sub(pose.position, top), tb_splat(capsule.radius_bottom)));
}

// Where the cone touches one of the balls.
static double tangent_height(const tb_taper *taper, int end) {
    return taper->heights[end] + (double)taper->radii[end] * taper->sine;
}

// The square of the radius of the slice at `height`.
static double slice_squared(const tb_taper *taper, double height) {
    double low = tangent_height(taper, 1);
    double high = tangent_height(taper, 0);
    if (height > low && height < high) {
        double share = (height - low) / (high - low);
        double radius = taper->cosine * (taper->radii[1] * (1 - share) + taper->radii[0] * share);
        return radius * radius;
    }
    int end = height <= low;
    double rise = height - taper->heights[end];
    return (double)taper->radii[end] * taper->radii[end] - rise * rise;
}

// Sums thin discs. On each of the three stretches every integrand is a polynomial of at most the fourth degree, for
// which Gauss's three-point rule is exact.
static tb_mass taper_mass(const tb_shape *shape) {
    static const double nodes[3] = {-0.7745966692414834, 0, 0.7745966692414834};
    static const double weights[3] = {5.0 / 9, 8.0 / 9, 5.0 / 9};
    tb_taper taper = tb_taper_of(shape->tapered_capsule);
    const double ends[4] = {(double)taper.heights[1] - taper.radii[1], tangent_height(&taper, 1),
                            tangent_height(&taper, 0), (double)taper.heights[0] + taper.radii[0]};
    double mass = 0;
    double moment = 0;
    double spread = 0;
    double along = 0;
    for (int stretch = 0; stretch < 3; stretch++) {
        double half = (ends[stretch + 1] - ends[stretch]) / 2;
        for (int node = 0; node < 3; node++) {
            double height = ends[stretch] + half * (1 + nodes[node]);
            double squared = slice_squared(&taper, height);
            double disc = TB_PI * squared * half * weights[node];
            mass += disc;
            moment += disc * height;
            spread += disc * height * height;
            along += disc * squared / 2;
        }
    }
    float across = (float)(along / 2 + spread - moment * moment / mass);
    return (tb_mass){
        (float)mass, {0, (float)(moment / mass), 0}, tb_mat3_diagonal(tb_v3(across, (float)along, across))};
}

// When the ray enters by the cone; infinity if it does not.
static double time_to_enter_side(const tb_taper *taper, tb_precise start, tb_precise way) {
    // From the closest approach, so that a distant start does not cancel the radius away.
    double lead = -tb_precise_dot(start, way);
    start = tb_precise_add_scaled(start, way, lead);

    // On the cone, the distance from the axis times the cosine is `width + growth * time`.
    double width = taper->radii[0] + (taper->heights[0] - start.y) * taper->sine;
    double growth = -way.y * taper->sine;
    double squared = (double)taper->cosine * taper->cosine;
    double a = squared * (way.x * way.x + way.z * way.z) - growth * growth;
    double b = squared * (start.x * way.x + start.z * way.z) - width * growth;
    double c = squared * (start.x * start.x + start.z * start.z) - width * width;
    if (b * b < a * c) {
        return INFINITY;
    }
    double root = sqrt(b * b - a * c);
    double time = b < 0 ? c / (root - b) : -(b + root) / a;
    double height = start.y + way.y * time;
    bool is_hit = lead + time >= 0 && height >= tangent_height(taper, 1) && height <= tangent_height(taper, 0);
    return is_hit ? lead + time : INFINITY;
}

static bool raycast_taper(const tb_shape *shape, tb_ray ray, tb_ray_hit *hit) {
    tb_taper taper = tb_taper_of(shape->tapered_capsule);
    float height = tb_taper_nearest(&taper, ray.origin);
    if (tb_distance(ray.origin, tb_v3(0, height, 0)) <= tb_taper_radius(&taper, height)) {
        return tb_report_hit(hit, 0, tb_negate(ray.direction));
    }
    tb_precise start = tb_widen(ray.origin);
    tb_precise way = tb_widen(ray.direction);
    double time = time_to_enter_side(&taper, start, way);
    for (int end = 0; end < 2; end++) {
        tb_precise from_ball = {start.x, start.y - taper.heights[end], start.z};
        double ball = tb_time_to_enter_ball(from_ball, way, taper.radii[end]);
        time = ball < time ? ball : time;
    }
    if (time > FLT_MAX || (float)time > ray.max_distance) {
        return false;
    }
    tb_vec3 outward = tb_narrow(tb_precise_add_scaled(start, way, time));
    outward.y -= tb_taper_nearest(&taper, outward);
    return tb_report_hit(hit, (float)time, tb_normalize_or(outward, tb_negate(ray.direction)));
}

static float taper_inner_radius(const tb_shape *shape) {
    tb_taper taper = tb_taper_of(shape->tapered_capsule);
    return tb_taper_radius(&taper, tb_taper_centroid(&taper));
}

static float taper_reach(const tb_shape *shape, tb_vec3 point) {
    tb_tapered_capsule capsule = shape->tapered_capsule;
    return tb_maxf(tb_distance(point, tb_v3(0, capsule.half_height, 0)) + capsule.radius_top,
                   tb_distance(point, tb_v3(0, -capsule.half_height, 0)) + capsule.radius_bottom);
}

static uint64_t hash_taper(const tb_shape *shape) {
    return tb_hash_bytes(TB_TAPERED_CAPSULE, &shape->tapered_capsule, sizeof shape->tapered_capsule);
}

const tb_kind tb_tapered_capsule_kind = {
    .name = "tapered_capsule",
    .is_curved = true,
    .can_be_dynamic = true,
    .check = check_taper,
    .bounds = taper_bounds,
    .raycast = raycast_taper,
    .reach = taper_reach,
    .hash = hash_taper,
    .mass = taper_mass,
    .inner_radius = taper_inner_radius,
};
