// From a parting to points: one supporting face is clipped to the other, as seen along the normal.
#include "sim/collide/couple.h"

enum {
    MAX_CLIPPED = 2 * TB_MAX_CORNERS
};

// A face tilted further from the normal than this cosine is too steep to measure heights against.
#define MIN_ALIGNMENT 0.3f

// A corner this share of the graze outside a face is not worth a cut.
#define SLACK 0.01f

// The squared sine of the angle up to which two round sides lie along each other.
#define ALONGSIDE 0.04f

// A corner of what is left of a face, with its heights over four planes. What is over any of them is to go.
typedef struct corner {
    tb_quad place, heights;
} corner;

// The planes that stand on four edges of a face.
typedef struct fence {
    tb_quad3 origins, outward; // not unit
    tb_quad slack;             // heights that are not worth a cut
} fence;

static inline fence fence_on(const tb_quad corners[5], tb_vec3 up, float slack) {
    tb_quad3 origins = tb_quad3_of(corners[0], corners[1], corners[2], corners[3]);
    tb_quad3 spans = tb_quad3_sub(tb_quad3_of(corners[1], corners[2], corners[3], corners[4]), origins);
    tb_quad3 outward = tb_quad3_cross(spans, tb_quad3_splat(up));
    return (fence){origins, outward, tb_quad_sqrt(tb_quad3_dot(outward, outward)) * slack};
}

static inline tb_quad heights_over(const fence *planes, tb_quad point) {
    return tb_quad3_dot(planes->outward, tb_quad3_sub(tb_quad3_spread(point), planes->origins));
}

// Shortens a segment, given its ends' heights, and returns how many ends are left.
static inline int trim(tb_quad ends[2], tb_quad first, tb_quad second, tb_quad slack) {
    tb_quad_mask is_cut = tb_quad_max(first, second) > slack;
    tb_quad drop = tb_quad_max(tb_quad_abs(first - second), tb_quad_splat(1e-30f));
    tb_quad none = tb_quad_splat(0);
    tb_quad head = tb_quad_largest(tb_quad_select(is_cut, tb_quad_max(first, none) / drop, none));
    tb_quad tail = tb_quad_largest(tb_quad_select(is_cut, tb_quad_max(second, none) / drop, none));
    tb_quad span = ends[1] - ends[0];
    ends[0] += span * head;
    ends[1] -= span * tail;
    return head[0] + tail[0] <= 1 ? 2 : 0;
}

// Keeps what is under one plane (Sutherland and Hodgman, 1974). Every corner and crossing is written, and only those
// that count are kept, since no branch could be predicted here.
static inline int cut(const corner *shape, int size, int plane, corner *rest) {
    int count = 0;
    for (const corner *from = &shape[size - 1], *to = shape; to < shape + size && count + 2 <= MAX_CLIPPED;
         from = to++) {
        float before = from->heights[plane];
        float after = to->heights[plane];
        float share = before / (before - after);
        rest[count] = (corner){from->place + (to->place - from->place) * share,
                               from->heights + (to->heights - from->heights) * share};
        count += (before > 0) != (after > 0);
        rest[count] = *to;
        count += !(after > 0);
    }
    return count;
}

// Cuts the polygon to the fence, in place, and returns how many corners are left.
static int cut_polygon(tb_quad *corners, int count, const fence *planes) {
    corner buffers[2][MAX_CLIPPED];
    corner *shape = buffers[0];
    tb_quad highest = tb_quad_splat(-FLT_MAX);
    tb_quad lowest = tb_quad_splat(FLT_MAX);
    for (int index = 0; index < count; index++) {
        shape[index] = (corner){corners[index], heights_over(planes, corners[index])};
        highest = tb_quad_max(highest, shape[index].heights);
        lowest = tb_quad_min(lowest, shape[index].heights);
    }
    unsigned crossed = tb_quad_bits(highest > planes->slack);
    if (!crossed || (crossed & tb_quad_bits(lowest > 0))) {
        return crossed ? 0 : count;
    }
    for (; crossed && count > 0; crossed &= crossed - 1) {
        corner *rest = buffers[shape == buffers[0]];
        count = cut(shape, count, __builtin_ctz(crossed), rest);
        shape = rest;
    }
    for (int index = 0; index < count; index++) {
        corners[index] = shape[index].place;
    }
    return count;
}

// Adds a point of b's core, moved by `lift` along the normal, if it is near enough.
static inline void add_point(tb_couple_patch *patch, tb_quad place, float lift, float separation, float limit) {
    tb_quad point = place + tb_quad_of(patch->normal) * lift;
    point[3] = separation;
    tb_quad_store(&patch->points[patch->count], point);
    patch->count += separation <= limit;
}

// `up` is the normal as it leaves the reference face.
static void clip_to_face(const tb_couple *couple, tb_feature *reference, tb_feature *incident, bool is_a, float limit,
                         tb_couple_patch *patch) {
    tb_vec3 up = tb_scale(patch->normal, is_a ? 1 : -1);
    tb_quad *corners = incident->corners;
    int count = incident->count;
    float slack = SLACK * tb_couple_graze(couple);
    for (int spare = 0; spare < 4; spare++) {
        reference->corners[reference->count + spare] = reference->corners[0];
    }
    for (int first = 0; first < reference->count && count > 0; first += 4) {
        fence planes = fence_on(&reference->corners[first], up, slack);
        if (incident->count == 2) {
            count = trim(corners, heights_over(&planes, corners[0]), heights_over(&planes, corners[1]), planes.slack);
        } else {
            count = cut_polygon(corners, count, &planes);
        }
    }

    tb_vec3 gradient = tb_scale(reference->normal, 1 / tb_dot(reference->normal, up));
    float radius = couple->b->radius;
    float radii = couple->a->radius + radius;
    for (int index = 0; index < count; index++) {
        float height = tb_dot(gradient, tb_quad_point(corners[index] - reference->corners[0]));
        add_point(patch, corners[index], (is_a ? 0 : height) - radius, height - radii, limit);
    }
}

// The same for a segment over a triangle, whose seams it may pass by a little.
static void clip_to_triangle(const tb_couple *couple, tb_quad ends[2], float limit, tb_couple_patch *patch) {
    const tb_triangle *triangle = couple->a->triangle;
    float alignment = tb_dot(couple->a->plane.normal, patch->normal);
    if (fabsf(alignment) < MIN_ALIGNMENT) {
        return;
    }
    tb_edges edges = tb_edges_of(triangle);
    tb_quad3 outward = tb_quad3_cross(edges.spans, tb_quad3_splat(tb_scale(patch->normal, copysignf(1, alignment))));
    tb_quad lengths = tb_quad_sqrt(tb_quad3_dot(outward, outward));
    fence planes = {edges.starts, outward, lengths * (SLACK * tb_couple_graze(couple))};
    int ridges = alignment > 0 ? triangle->front_ridges : triangle->back_ridges;
    tb_quad_mask is_seam = ((tb_quad_mask){1, 2, 4, 1} & ridges) == 0;
    tb_quad leeway = tb_quad_select(is_seam, lengths * tb_couple_seam_reach(couple), tb_quad_splat(0));
    int count =
        trim(ends, heights_over(&planes, ends[0]) - leeway, heights_over(&planes, ends[1]) - leeway, planes.slack);
    tb_vec3 gradient = tb_scale(couple->a->plane.normal, 1 / alignment);
    for (int end = 0; end < count; end++) {
        float height = tb_dot(gradient, tb_sub(tb_quad_point(ends[end]), triangle->vertices[0]));
        add_point(patch, ends[end], -couple->b->radius, height - couple->b->radius, limit);
    }
}

// For b's face, against a plane that a's surface lies in.
static void measure(const tb_couple *couple, const tb_feature *face, float offset, float limit,
                    tb_couple_patch *patch) {
    float radius = couple->b->radius;
    for (int index = 0; index < face->count; index++) {
        float height = tb_dot(patch->normal, tb_quad_point(face->corners[index])) - offset;
        add_point(patch, face->corners[index], -radius, height - radius, limit);
    }
}

// How far a point is outside the side of a capsule, a tapered capsule or a cylinder, were that endless.
static float beside(const tb_convex *convex, tb_vec3 point) {
    float out = sqrtf(point.x * point.x + point.z * point.z);
    float core = convex->core == TB_CORE_TAPER ? out * convex->taper.cosine - tb_taper_radius(&convex->taper, point.y)
                                               : out - convex->half_extents.x;
    return core - convex->radius;
}

// Two round sides that lie along each other touch at both ends of the stretch that they share.
static void clip_to_side(const tb_couple *couple, const tb_feature *side, tb_feature *segment, float limit,
                         tb_couple_patch *patch) {
    tb_vec3 span = tb_quad_point(side->corners[0] - side->corners[1]);
    tb_vec3 other = tb_quad_point(segment->corners[0] - segment->corners[1]);
    float squared = tb_length_squared(span);
    float both = tb_dot(span, other);
    float rise = tb_dot(span, patch->normal);
    if (both * both <= (1 - ALONGSIDE) * squared * tb_length_squared(other) || rise * rise > ALONGSIDE * squared) {
        return;
    }
    tb_quad heights[2];
    for (int end = 0; end < 2; end++) {
        float beyond = tb_dot(span, tb_quad_point(segment->corners[end] - side->corners[0]));
        heights[end] = (tb_quad){beyond, -beyond - squared, 0, 0};
    }
    int count = trim(segment->corners, heights[0], heights[1], tb_quad_splat(0));
    for (int end = 0; end < count; end++) {
        float separation = beside(couple->a, tb_quad_point(segment->corners[end])) - couple->b->radius;
        add_point(patch, segment->corners[end], -couple->b->radius, separation, limit);
    }
}

// The part of b that faces against the normal, in a's frame.
static inline void find_face_of_b(const tb_couple *couple, tb_vec3 normal, tb_feature *face) {
    tb_quad position = tb_quad_of(couple->position);
    tb_quad y = tb_quad_of(couple->turn.y);
    if (couple->b->core == TB_CORE_SEGMENT) {
        face->normal = tb_splat(0);
        face->count = 2;
        face->corners[0] = position + y * couple->b->half_extents.y;
        face->corners[1] = position - y * couple->b->half_extents.y;
        return;
    }
    tb_quad x = tb_quad_of(couple->turn.x);
    tb_quad z = tb_quad_of(couple->turn.z);
    tb_convex_face(couple->b, tb_mat3_apply_transposed(couple->turn, tb_negate(normal)), face);
    face->normal = tb_quad_point(x * face->normal.x + y * face->normal.y + z * face->normal.z);
    for (int index = 0; index < face->count; index++) {
        tb_quad own = face->corners[index];
        face->corners[index] = x * own[0] + y * own[1] + z * own[2] + position;
    }
}

static float squared_breadth(const tb_feature *face) {
    return tb_length_squared(tb_quad_point(face->corners[2] - face->corners[0]));
}

static void clip(const tb_couple *couple, float limit, tb_couple_patch *patch) {
    // Two round sides that cross touch at the parting's point alone.
    float cosine = couple->turn.y.y;
    if (couple->a->core == TB_CORE_SEGMENT && couple->b->core == TB_CORE_SEGMENT && 1 - cosine * cosine > ALONGSIDE) {
        return;
    }
    tb_feature face_b;
    find_face_of_b(couple, patch->normal, &face_b);
    if (couple->a->core == TB_CORE_PLANE) {
        measure(couple, &face_b, couple->a->plane.offset, limit, patch);
        return;
    }
    if (couple->a->core == TB_CORE_TRIANGLE && face_b.count == 2) {
        clip_to_triangle(couple, face_b.corners, limit, patch);
        return;
    }

    tb_feature face_a;
    tb_convex_face(couple->a, patch->normal, &face_a);
    if (face_a.count == 2 && face_b.count == 2) {
        clip_to_side(couple, &face_a, &face_b, limit, patch);
        return;
    }
    float alignment_a = tb_dot(face_a.normal, patch->normal);
    float alignment_b = -tb_dot(face_b.normal, patch->normal);
    if (tb_maxf(alignment_a, alignment_b) < MIN_ALIGNMENT) {
        return;
    }

    // Either way gives the same points. Cutting the smaller face keeps more precision, and mostly needs no cut at all.
    bool is_a = alignment_a >= alignment_b;
    if (tb_minf(alignment_a, alignment_b) > 0.9f) {
        is_a = 4 * squared_breadth(&face_a) >= squared_breadth(&face_b);
    }
    clip_to_face(couple, is_a ? &face_a : &face_b, is_a ? &face_b : &face_a, is_a, limit, patch);
}

void tb_clip_faces(const tb_couple *couple, const tb_parting *parting, tb_couple_patch *patch) {
    patch->normal = parting->normal;
    patch->count = 0;
    if (couple->b->core != TB_CORE_POINT) {
        clip(couple, couple->margin + tb_maxf(tb_couple_closing(couple, parting->normal), 0), patch);
    }
    if (parting->has_point && tb_patch_deepest(patch) > parting->separation + 0.05f * tb_couple_graze(couple)) {
        patch->points[patch->count++] = (tb_couple_point){parting->on_b, parting->separation};
    }
}

void tb_patch_rewind(tb_couple_patch *patch, const tb_couple *couple, float share) {
    if (share == 0) {
        return;
    }
    float closed = share * tb_couple_closing(couple, patch->normal);
    for (int index = 0; index < patch->count; index++) {
        patch->points[index].on_b = tb_add_scaled(patch->points[index].on_b, couple->travel, -share);
        patch->points[index].separation += closed;
    }
}
