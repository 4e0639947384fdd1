// A convex piece against one triangle of a surface. It is pushed along the triangle's normal, to the side where its
// centre is, unless it meets a ridge: only there does the surface have other normals.
#include "sim/collide/rim.h"

// A seam may bend by 3 degrees, so a direction with a larger cosine than this is still the surface's.
#define ALIGNED 0.9985f

// A direction with a smaller cosine than this with the normal on b's side belongs to the other side.
#define BEHIND (-0.7f)

// The triangle as b sees it, with its edges in lanes. The last lane repeats the first.
typedef struct view {
    const tb_couple *couple;
    tb_vec3 center;  // of b
    tb_parting face; // along the normal on b's side
    unsigned ridges, ridges_behind;
    tb_quad3 starts;
    tb_quad3 along, outward; // unit, in the plane
    tb_quad lengths;
} view;

static inline void find_edges(view *seen) {
    tb_vec3 front = seen->couple->a->plane.normal;
    tb_edges edges = tb_edges_of(seen->couple->a->triangle);
    tb_quad3 span = edges.spans;
    seen->starts = edges.starts;
    tb_quad length = tb_quad_sqrt(tb_quad_max(tb_quad3_dot(span, span), tb_quad_splat(1e-30f)));
    seen->along = tb_quad3_scale(span, 1 / length);
    seen->outward = tb_quad3_cross(seen->along, tb_quad3_splat(front));
    seen->lengths = length;
}

static inline tb_quad beyond_edges(const view *seen, tb_vec3 point) {
    return tb_quad3_dot(seen->outward, tb_quad3_sub(tb_quad3_splat(point), seen->starts));
}

// A bit for each edge that the point is outside of.
static inline unsigned edges_passed(const view *seen, tb_vec3 point) {
    tb_quad beyond = beyond_edges(seen, point) - seen->lengths * (4 * FLT_EPSILON);
    unsigned far = tb_quad_bits(beyond > tb_couple_seam_reach(seen->couple));
    return (far | (tb_quad_bits(beyond > 0) & seen->ridges)) & 7;
}

// Whether b, `share` of the way along, at most clips the space over the triangle. A neighbour then bears it, or it is
// sliding off.
static bool is_at_rim(const view *seen, float share) {
    const tb_couple *couple = seen->couple;
    tb_quad bound = tb_quad_min(beyond_edges(seen, seen->center) - couple->b->inner_radius,
                                beyond_edges(seen, seen->face.on_b) - couple->b->radius);
    bound += tb_quad3_dot(seen->outward, tb_quad3_splat(couple->travel)) * share;
    for (unsigned edges = tb_quad_bits(bound > -tb_couple_graze(couple)) & 7; edges; edges &= edges - 1) {
        int edge = __builtin_ctz(edges);
        tb_vec3 outward = tb_quad3_get(&seen->outward, edge);
        tb_vec3 offset = tb_sub(tb_couple_lowest(couple, outward), couple->a->triangle->vertices[edge]);
        float closing = tb_couple_closing(couple, outward);
        if (tb_couple_skims(couple, tb_dot(outward, offset) - couple->b->radius - share * closing,
                            (1 - share) * closing)) {
            return true;
        }
    }
    return false;
}

// Whether the surface has this normal: it is about the triangle's, or the edge or corner that leads is on a ridge.
static bool is_surface_normal(const view *seen, tb_vec3 normal) {
    const tb_couple *couple = seen->couple;
    float cosine = tb_dot(normal, seen->face.normal);
    if (cosine > ALIGNED) {
        return true;
    }
    unsigned ridges = cosine < BEHIND ? seen->ridges_behind : seen->ridges;
    tb_quad slopes = tb_quad3_dot(seen->along, tb_quad3_splat(normal));
    int corner = tb_convex_support(couple->a, normal);
    int previous = (corner + 2) % 3;
    float slope_after = -slopes[corner];
    float slope_before = slopes[previous];
    bool is_corner = tb_minf(slope_after, slope_before) > 1e-3f;
    unsigned after = is_corner || slope_after <= slope_before;
    unsigned before = is_corner || slope_before <= slope_after;
    return (ridges & (after << corner | before << previous)) != 0;
}

static tb_parting face_parting(const tb_couple *couple, tb_vec3 normal) {
    tb_vec3 on_b = tb_add_scaled(tb_couple_lowest(couple, normal), normal, -couple->b->radius);
    return (tb_parting){normal, tb_dot(normal, tb_sub(on_b, couple->a->triangle->vertices[0])), on_b, false};
}

// A piece whose lowest point has passed some edges is nearest to one of them, or to a corner on one.
static tb_parting part_past(const view *seen, unsigned passed) {
    const tb_couple *couple = seen->couple;
    tb_vec3 lowest = tb_add_scaled(seen->face.on_b, seen->face.normal, couple->b->radius);
    tb_parting parting;
    int corner = -1;
    for (unsigned edges = couple->b->core <= TB_CORE_SEGMENT ? 0 : passed; edges; edges &= edges - 1) {
        int edge = __builtin_ctz(edges);
        tb_rim rim = {tb_quad3_get(&seen->starts, edge), tb_quad3_get(&seen->along, edge),
                      tb_quad3_get(&seen->outward, edge), seen->face.normal, seen->lengths[edge]};
        tb_rim_finding finding = tb_part_at_edge(couple, &rim, lowest, &parting);
        if (finding == TB_RIM_PARTED) {
            return parting;
        }
        corner = finding == TB_RIM_UNKNOWN ? corner : (edge + (finding == TB_RIM_BEYOND)) % 3;
    }
    return corner >= 0 && tb_part_at_corner(couple, corner, &parting) ? parting : tb_find_parting(couple);
}

// The slow way, for a piece that is near a ridge or is sunk.
static float touch_by_search(view *seen, tb_couple_patch *patch) {
    const tb_couple *couple = seen->couple;
    unsigned passed = edges_passed(seen, seen->face.on_b);
    tb_parting parting = part_past(seen, passed);
    float gap = parting.separation;
    if (!tb_couple_reaches(couple, parting.normal, gap)) {
        return gap;
    }

    // A piece that is cut by the triangle, with its centre or its lowest point over it, is sunk in the surface.
    bool is_sunk = gap < 0 && (!passed || !edges_passed(seen, seen->center));
    if (gap < -2 * tb_couple_graze(couple)) {
        // A leaning piece may hook under a rim, but must not be pulled through the surface.
        seen->ridges_behind &= is_sunk ? 0 : seen->ridges;
    }
    if (gap > 0 || is_surface_normal(seen, parting.normal)) {
        tb_couple later;
        float share;
        if (!tb_anticipate(couple, &parting, &later, &share)) {
            return gap;
        }
        if (is_surface_normal(seen, parting.normal)) {
            tb_clip_faces(&later, &parting, patch);
            tb_patch_rewind(patch, couple, share);
            return gap;
        }
    }

    // Where the plane cuts far deeper than the triangle does, the piece is resting on some neighbour.
    // A piece as large as the whole mesh is cut by the planes of sides that only stand on it, but its
    // lowest point is not behind them.
    bool is_cut_alike = seen->face.separation > 2 * tb_minf(gap, 0) - tb_couple_graze(couple);
    if (is_sunk ? is_cut_alike || !passed || !couple->rivals_mesh : is_cut_alike && !is_at_rim(seen, 0)) {
        seen->face.has_point = !passed;
        tb_clip_faces(couple, &seen->face, patch);
    }
    return gap;
}

static float touch_surface(view *seen, tb_couple_patch *patch) {
    const tb_couple *couple = seen->couple;
    float height = seen->face.separation;

    // What lies over the triangle is judged where b comes down on its plane.
    float closing = tb_couple_closing(couple, seen->face.normal);
    float share = height > 0 && closing > height ? height / closing : 0;
    tb_parting face = seen->face;
    face.on_b = tb_add_scaled(face.on_b, couple->travel, share);
    face.separation -= share * closing;
    unsigned passed = edges_passed(seen, face.on_b);
    face.has_point = !passed;

    // The triangle is nearest to b at one of the edges that b's lowest point has passed, if there are any.
    if (height < -tb_couple_graze(couple) || (passed & seen->ridges)) {
        return tb_maxf(touch_by_search(seen, patch), height);
    }
    if (passed && couple->b->core == TB_CORE_POINT) {
        return height;
    }
    if (is_at_rim(seen, share)) {
        return face.has_point ? tb_maxf(touch_by_search(seen, patch), height) : height;
    }
    if (couple->b->core == TB_CORE_POINT) {
        patch->normal = face.normal;
        patch->points[patch->count++] = (tb_couple_point){seen->face.on_b, height};
        return height;
    }
    tb_couple landed = tb_couple_advance(couple, share);
    tb_clip_faces(&landed, &face, patch);
    tb_patch_rewind(patch, couple, share);
    return height;
}

// A piece that is sunk meets the triangles ahead by their seams, which give no contact. Its centre must still not pass
// through one, so it may go no deeper in that plane than it is.
static void guard_center(const view *seen, tb_couple_patch *patch) {
    const tb_couple *couple = seen->couple;
    tb_vec3 normal = seen->face.normal;
    float closing = tb_couple_closing(couple, normal);
    float height = tb_dot(normal, tb_sub(seen->center, couple->a->triangle->vertices[0]));
    if (closing > height && closing > 0 &&
        !edges_passed(seen, tb_add_scaled(seen->center, couple->travel, height / closing))) {
        patch->normal = normal;
        patch->points[patch->count++] = (tb_couple_point){
            tb_add_scaled(seen->center, normal, seen->face.separation - height), tb_maxf(seen->face.separation, 0)};
    }
}

float tb_touch_triangle(const tb_couple *couple, tb_couple_patch *patch) {
    patch->count = 0;
    const tb_triangle *triangle = couple->a->triangle;
    tb_vec3 front = couple->a->plane.normal;
    view seen;
    seen.couple = couple;
    seen.center = tb_couple_center(couple);
    bool is_front = tb_dot(front, tb_sub(seen.center, triangle->vertices[0])) >= 0;
    seen.face = face_parting(couple, is_front ? front : tb_negate(front));
    float height = seen.face.separation;
    if (!tb_couple_reaches(couple, seen.face.normal, height)) {
        return height;
    }
    seen.ridges = is_front ? triangle->front_ridges : triangle->back_ridges;
    seen.ridges_behind = is_front ? triangle->back_ridges : triangle->front_ridges;
    find_edges(&seen);
    float gap = touch_surface(&seen, patch);
    if (patch->count == 0) {
        guard_center(&seen, patch);
    }
    return gap;
}
