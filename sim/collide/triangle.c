// A convex piece against one triangle of a surface. It is pushed along the triangle's normal, to the side where its
// centre is, unless it meets a ridge: only there does the surface have other normals.
#include "sim/collide/couple.h"

// Directions with a larger cosine than this count as the same.
#define ALIGNED 0.99999f

// A direction with a smaller cosine than this with the normal on b's side belongs to the other side.
#define BEHIND (-0.7f)

// The triangle as b sees it.
typedef struct view {
    tb_parting face;    // along the normal on b's side
    tb_vec3 outward[3]; // from each edge, in the plane; not unit
    unsigned ridges, ridges_behind;
} view;

static bool lies_over(const tb_couple *couple, const view *seen, tb_vec3 point) {
    const tb_vec3 *vertices = couple->a->triangle->vertices;
    return (tb_dot(seen->outward[0], tb_sub(point, vertices[0])) <= 0) &
           (tb_dot(seen->outward[1], tb_sub(point, vertices[1])) <= 0) &
           (tb_dot(seen->outward[2], tb_sub(point, vertices[2])) <= 0);
}

// Whether the edge or corner that leads along `normal` belongs to a ridge.
static bool is_on_ridge(const tb_couple *couple, const view *seen, tb_vec3 normal) {
    unsigned ridges = tb_dot(normal, seen->face.normal) < BEHIND ? seen->ridges_behind : seen->ridges;
    const tb_vec3 *vertices = couple->a->triangle->vertices;
    int corner = tb_convex_support(couple->a, normal);
    int previous = (corner + 2) % 3;
    float slope_after = tb_dot(normal, tb_normalize(tb_sub(vertices[corner], vertices[(corner + 1) % 3])));
    float slope_before = tb_dot(normal, tb_normalize(tb_sub(vertices[corner], vertices[previous])));
    bool is_corner = tb_minf(slope_after, slope_before) > 1e-3f;
    unsigned after = is_corner || slope_after <= slope_before;
    unsigned before = is_corner || slope_before <= slope_after;
    return (ridges & (after << corner | before << previous)) != 0;
}

static tb_parting face_parting(const tb_couple *couple, tb_vec3 normal) {
    tb_vec3 on_b = tb_add_scaled(tb_couple_lowest(couple, normal), normal, -couple->b->radius);
    return (tb_parting){normal, tb_dot(normal, tb_sub(on_b, couple->a->triangle->vertices[0])), on_b, false};
}

// The slow way, for a piece that is near a ridge or is sunk.
static float touch_by_search(const tb_couple *couple, view *seen, bool is_at_rim, tb_patch *patch) {
    tb_parting parting = tb_find_parting(couple);
    float gap = parting.separation;
    tb_couple later;
    float share;
    if (!tb_couple_reaches(couple, parting.normal, gap)) {
        return gap;
    }

    // A piece that is cut by the triangle, with its centre or its lowest point over it, is sunk in the surface.
    bool is_under = gap < 0 && (lies_over(couple, seen, seen->face.on_b) ||
                                lies_over(couple, seen, tb_couple_place(couple, couple->b->center)));
    if (gap < -2 * tb_couple_graze(couple)) {
        // A leaning piece may hook under a rim, but must not be pulled through the surface.
        seen->ridges_behind &= is_under ? 0 : seen->ridges;
    }
    if (gap > 0 || is_on_ridge(couple, seen, parting.normal)) {
        if (!tb_anticipate(couple, &parting, &later, &share)) {
            return gap;
        }
        if (tb_dot(parting.normal, seen->face.normal) > ALIGNED || is_on_ridge(couple, seen, parting.normal)) {
            tb_clip_faces(&later, &parting, patch);
            tb_patch_rewind(patch, couple, share);
            return gap;
        }
    }

    // Where the plane cuts far deeper than the triangle does, the piece is resting on some neighbour.
    if (is_under || (!is_at_rim && seen->face.separation > 2 * tb_minf(gap, 0) - tb_couple_graze(couple))) {
        parting = seen->face;
        parting.has_point = lies_over(couple, seen, parting.on_b) ||
                            (couple->b->core == TB_CORE_POINT && gap < parting.separation + 1e-4f * couple->size);
        tb_clip_faces(couple, &parting, patch);
    }
    return gap;
}

float tb_touch_triangle(const tb_couple *couple, tb_patch *patch) {
    patch->count = 0;
    const tb_triangle *triangle = couple->a->triangle;
    tb_vec3 front = couple->a->plane.normal;
    bool is_front = tb_dot(front, tb_sub(tb_couple_place(couple, couple->b->center), triangle->vertices[0])) >= 0;
    view seen;
    seen.face = face_parting(couple, is_front ? front : tb_negate(front));
    seen.ridges = is_front ? triangle->front_ridges : triangle->back_ridges;
    seen.ridges_behind = is_front ? triangle->back_ridges : triangle->front_ridges;
    float height = seen.face.separation;
    if (!tb_couple_reaches(couple, seen.face.normal, height)) {
        return height;
    }

    // What lies over the triangle is judged where b comes down on its plane.
    float closing = tb_couple_closing(couple, seen.face.normal);
    float share = height > 0 && closing > height ? height / closing : 0;
    tb_couple landed = tb_couple_advance(couple, share);
    tb_parting face = seen.face;
    face.on_b = tb_add_scaled(face.on_b, couple->travel, share);
    face.separation -= share * closing;
    for (int edge = 0; edge < 3; edge++) {
        seen.outward[edge] = tb_cross(tb_sub(triangle->vertices[(edge + 1) % 3], triangle->vertices[edge]), front);
    }
    face.has_point = lies_over(couple, &seen, face.on_b);

    bool is_at_rim = false;
    for (int edge = 0; edge < 3; edge++) {
        tb_vec3 outward = tb_normalize(seen.outward[edge]);
        float beyond =
            tb_dot(outward, tb_sub(tb_couple_lowest(couple, outward), triangle->vertices[edge])) - couple->b->radius;
        if (!tb_couple_reaches(couple, outward, beyond)) {
            return beyond;
        }
        is_at_rim |= tb_couple_skims(&landed, outward, beyond - share * tb_couple_closing(couple, outward));
    }

    // A ball has one point, which must not be lost in the crack of rounding between two triangles.
    bool is_flat = seen.ridges == 0 && couple->b->radius == 0;
    if (height < -tb_couple_graze(couple) || !(is_flat || (face.has_point && !is_at_rim))) {
        return tb_maxf(touch_by_search(couple, &seen, is_at_rim, patch), height);
    }
    if (!is_at_rim) {
        tb_clip_faces(&landed, &face, patch);
        tb_patch_rewind(patch, couple, share);
    }
    return height;
}
