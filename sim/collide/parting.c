// The table of pairs, the partings that have a closed form, and the cast that goes from one parting to the next.
#include "sim/collide/couple.h"
#include "sim/collide/segments.h"

enum {
    MAX_CAST_STEPS = 24
};

typedef tb_parting parting_finder(const tb_couple *couple);

tb_vec3 tb_couple_lowest_of_solid(const tb_couple *couple, tb_vec3 normal) {
    tb_vec3 down = tb_mat3_apply_transposed(couple->turn, tb_negate(normal));
    return tb_couple_place(couple, tb_convex_farthest(couple->b, down));
}

// `on_b` is on b's core, and `distance` is between the cores.
static tb_parting between_cores(const tb_couple *couple, tb_vec3 normal, float distance, tb_vec3 on_b) {
    return (tb_parting){normal, distance - couple->a->radius - couple->b->radius,
                        tb_add_scaled(on_b, normal, -couple->b->radius), true};
}

// `fallback` is the normal if the points all but coincide.
static tb_parting between_points(const tb_couple *couple, tb_vec3 on_a, tb_vec3 on_b, tb_vec3 fallback) {
    tb_vec3 offset = tb_sub(on_b, on_a);
    float distance = tb_length(offset);
    if (distance > 1e-4f * couple->size) {
        return between_cores(couple, tb_scale(offset, 1 / distance), distance, on_b);
    }
    return between_cores(couple, fallback, 0, on_b);
}

static tb_vec3 nearest_in_box(const tb_convex *box, tb_vec3 point) {
    return tb_min(tb_max(point, tb_negate(box->half_extents)), box->half_extents);
}

static tb_parting part_spheres(const tb_couple *couple) {
    return between_points(couple, tb_splat(0), couple->position, tb_axis(1));
}

static tb_parting part_capsule_sphere(const tb_couple *couple) {
    return between_points(couple, nearest_in_box(couple->a, couple->position), couple->position, tb_axis(0));
}

static tb_parting part_capsules(const tb_couple *couple) {
    tb_vec3 half_a = couple->a->half_extents;
    tb_vec3 half_b = tb_couple_half_axis(couple);
    tb_vec3 on_b = tb_nearest_between_segments(tb_negate(half_a), tb_scale(half_a, 2), tb_sub(couple->position, half_b),
                                               tb_scale(half_b, 2));
    tb_vec3 on_a = nearest_in_box(couple->a, on_b);
    bool is_crossing = tb_length_squared(tb_sub(on_b, on_a)) < 1e-7f * couple->size * couple->size;
    tb_vec3 across = is_crossing ? tb_normalize_or(tb_cross(tb_axis(1), half_b), tb_axis(0)) : tb_axis(0);
    return between_points(couple, on_a, on_b, across);
}

static tb_parting part_box_sphere(const tb_couple *couple) {
    tb_vec3 center = couple->position;
    tb_vec3 normal;
    float height;
    if (tb_box_face_under(couple->a->half_extents, center, &normal, &height)) {
        return between_cores(couple, normal, height, center);
    }
    return between_points(couple, nearest_in_box(couple->a, center), center, normal);
}

static tb_parting part_taper_sphere(const tb_couple *couple) {
    const tb_taper *taper = &couple->a->taper;
    float height = tb_taper_nearest(taper, couple->position);
    tb_vec3 side = {taper->cosine, taper->sine, 0};
    tb_parting parting = between_points(couple, tb_v3(0, height, 0), couple->position, side);
    parting.separation -= tb_taper_radius(taper, height);
    return parting;
}

// In the plane through the axis and the centre, a cylinder is a rectangle.
static tb_parting part_cylinder_sphere(const tb_couple *couple) {
    tb_vec3 center = couple->position;
    tb_vec3 side = tb_normalize_or(tb_v3(center.x, 0, center.z), tb_axis(0));
    tb_vec3 cap = {0, center.y < 0 ? -1 : 1, 0};
    float out = tb_dot(side, center) - couple->a->half_extents.x;
    float over = fabsf(center.y) - couple->a->half_extents.y;
    if (out <= 0 || over <= 0) {
        return between_cores(couple, out > over ? side : cap, tb_maxf(out, over), center);
    }
    tb_vec3 offset = tb_add_scaled(tb_scale(side, out), cap, over);
    return between_cores(couple, tb_normalize_or(offset, cap), tb_length(offset), center);
}

static tb_parting part_plane(const tb_couple *couple) {
    tb_plane plane = couple->a->plane;
    tb_vec3 lowest = tb_couple_lowest(couple, plane.normal);
    return between_cores(couple, plane.normal, tb_dot(plane.normal, lowest) - plane.offset, lowest);
}

static tb_parting part_from(const tb_couple *couple, tb_vec3 guess) {
    return tb_couple_is_curved(couple) ? tb_part_curved(couple, guess) : tb_search_parting(couple, guess);
}

// Tries the face that b's centre is over. On a floor or a wall b's lowest point is over it too, which settles it.
static tb_parting part_box(const tb_couple *couple) {
    tb_vec3 center = tb_couple_center(couple);
    tb_vec3 normal;
    float height;
    if (tb_box_face_under(couple->a->half_extents, center, &normal, &height)) {
        tb_vec3 lowest = tb_couple_lowest(couple, normal);
        tb_vec3 its_normal;
        if (tb_box_face_under(couple->a->half_extents, lowest, &its_normal, &height) &&
            tb_dot(normal, its_normal) > 0) {
            return between_cores(couple, normal, height, lowest);
        }
    }
    return part_from(couple, tb_normalize(tb_sub(center, nearest_in_box(couple->a, center))));
}

static tb_parting part_triangle(const tb_couple *couple) {
    tb_plane plane = couple->a->plane;
    bool is_front = tb_dot(plane.normal, tb_couple_center(couple)) >= plane.offset;
    return part_from(couple, is_front ? plane.normal : tb_negate(plane.normal));
}

// A sphere or a capsule is nearest to the face if the point of its core that is nearest to the plane is over the
// triangle, and otherwise to an edge.
static tb_parting part_triangle_round(const tb_couple *couple) {
    tb_edges edges = tb_edges_of(couple->a->triangle);
    tb_quad3 starts = tb_quad3_sub(edges.starts, tb_quad3_splat(couple->position));
    tb_vec3 half = tb_couple_half_axis(couple);
    tb_vec3 front = couple->a->plane.normal;
    float height = -tb_dot(front, tb_quad3_get(&starts, 0));
    tb_vec3 normal = tb_scale(front, height < 0 ? -1 : 1);
    float slope = tb_dot(normal, half);
    float distance = fabsf(height) - fabsf(slope);
    tb_vec3 lowest = tb_scale(half, distance < 0 ? -fabsf(height) / slope : copysignf(1, -slope));
    tb_quad3 outward = tb_quad3_cross(edges.spans, tb_quad3_splat(front));
    if (!tb_quad_bits(tb_quad3_dot(outward, tb_quad3_sub(tb_quad3_splat(lowest), starts)) > 0)) {
        return distance < 0 ? part_triangle(couple)
                            : between_cores(couple, normal, distance, tb_add(couple->position, lowest));
    }
    tb_segment_gaps gaps = tb_gaps_to_segments(half, starts, edges.spans);
    tb_quad squared = tb_quad3_dot(gaps.offset, gaps.offset);
    int edge = __builtin_ctz(tb_quad_bits(squared == tb_quad_smallest(squared)) | 8U);
    tb_vec3 on_b = tb_add_scaled(couple->position, half, gaps.share[edge]);
    distance = sqrtf(squared[edge]);
    if (distance > 1e-3f * couple->size) {
        return between_cores(couple, tb_scale(tb_quad3_get(&gaps.offset, edge), -1 / distance), distance, on_b);
    }
    return couple->b->core == TB_CORE_POINT ? between_cores(couple, normal, 0, on_b) : part_triangle(couple);
}

tb_parting tb_find_parting(const tb_couple *couple) {
    static parting_finder *const finders[TB_CORE_COUNT][TB_CORE_COUNT] = {
        [TB_CORE_POINT] = {part_spheres},
        [TB_CORE_SEGMENT] = {part_capsule_sphere, part_capsules},
        [TB_CORE_TAPER] = {part_taper_sphere},
        [TB_CORE_CYLINDER] = {part_cylinder_sphere},
        [TB_CORE_BOX] = {part_box_sphere, part_box, part_box, part_box, tb_part_boxes, part_box},
        [TB_CORE_TRIANGLE] = {part_triangle_round, part_triangle_round, part_triangle, part_triangle, part_triangle,
                              part_triangle},
        [TB_CORE_PLANE] = {part_plane, part_plane, part_plane, part_plane, part_plane, part_plane},
    };
    parting_finder *finder = finders[couple->a->core][couple->b->core];
    return finder ? finder(couple) : part_from(couple, tb_splat(0));
}

// Along any fixed direction the separation is linear in the share, and is a lower bound, so no step goes too far.
bool tb_cast(const tb_couple *couple, float goal, float tolerance, float *share, tb_parting *parting) {
    *share = 0;
    for (int step = 0; step < MAX_CAST_STEPS && parting->separation > goal + tolerance; step++) {
        float closing = tb_couple_closing(couple, parting->normal);
        float distance = parting->separation - goal;
        if (distance >= closing * (1 - *share)) {
            return false;
        }
        *share += distance / closing;
        tb_couple later = tb_couple_advance(couple, *share);
        *parting = tb_find_parting(&later);
    }
    return true;
}
