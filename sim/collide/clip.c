// From a parting to points: one supporting face is clipped to the other, as seen along the normal.
#include "sim/collide/couple.h"

enum {
    MAX_CLIPPED = 2 * TB_MAX_CORNERS
};

// A face tilted further from the normal than this cosine is too steep to measure heights against.
#define MIN_ALIGNMENT 0.3f

// The squared sine of the angle up to which two round sides lie along each other.
#define ALONGSIDE 0.04f

typedef struct outline {
    int count;
    const tb_vec3 *corners;
} outline;

// Keeps what is at most `slack` outside the plane (Sutherland and Hodgman, 1974). A segment stays a segment.
static inline outline cut(outline shape, tb_vec3 origin, tb_vec3 outward, float slack, tb_vec3 *spare) {
    float heights[MAX_CLIPPED];
    float highest = -FLT_MAX;
    for (int index = 0; index < shape.count; index++) {
        heights[index] = tb_dot(outward, tb_sub(shape.corners[index], origin));
        highest = tb_maxf(highest, heights[index]);
    }
    if (highest <= 0 || highest * highest <= slack * slack * tb_length_squared(outward)) {
        return shape;
    }
    int count = 0;
    for (int from = shape.count - 1, to = 0; to < shape.count && count + 2 <= MAX_CLIPPED; from = to++) {
        if ((heights[from] > 0) != (heights[to] > 0) && (shape.count > 2 || to == 1)) {
            spare[count++] =
                tb_lerp(shape.corners[from], shape.corners[to], heights[from] / (heights[from] - heights[to]));
        }
        spare[count] = shape.corners[to];
        count += heights[to] <= 0;
    }
    return (outline){count, spare};
}

// Whether the edge that leaves a corner of a's face is a seam between triangles.
static bool is_seam(const tb_convex *a, const tb_feature *face, int corner) {
    if (a->core != TB_CORE_TRIANGLE) {
        return false;
    }
    bool is_front = tb_dot(face->normal, a->plane.normal) > 0;
    return !((is_front ? a->triangle->front_ridges >> corner : a->triangle->back_ridges >> (2 - corner)) & 1);
}

// `up` is the normal as it leaves the reference face.
static void clip_to_face(const tb_couple *couple, const tb_feature *reference, const tb_feature *incident, bool is_a,
                         float limit, tb_patch *patch) {
    tb_vec3 up = is_a ? patch->normal : tb_negate(patch->normal);
    tb_vec3 buffers[2][MAX_CLIPPED];
    outline shape = {incident->count, incident->corners};
    float slack = 0.01f * tb_couple_graze(couple);
    for (int from = reference->count - 1, to = 0; to < reference->count && shape.count > 0; from = to++) {
        tb_vec3 outward = tb_cross(tb_sub(reference->corners[to], reference->corners[from]), up);
        tb_vec3 origin = reference->corners[to];
        if (incident->count == 2 && is_a && is_seam(couple->a, reference, from)) {
            origin = tb_add_scaled(origin, tb_normalize(outward), tb_couple_seam_reach(couple));
        }
        shape = cut(shape, origin, outward, slack, buffers[shape.corners == buffers[0]]);
    }

    tb_vec3 gradient = tb_scale(reference->normal, 1 / tb_dot(reference->normal, up));
    float radii = couple->a->radius + couple->b->radius;
    int count = 0;
    for (int index = 0; index < shape.count; index++) {
        float height = tb_dot(gradient, tb_sub(shape.corners[index], reference->corners[0]));
        tb_vec3 on_b = tb_add_scaled(shape.corners[index], patch->normal, (is_a ? 0 : height) - couple->b->radius);
        patch->points[count] = (tb_patch_point){on_b, height - radii};
        count += height - radii <= limit;
    }
    patch->count = count;
}

// For points of b's core, against a plane that a's surface lies in.
static void measure(const tb_couple *couple, outline shape, float offset, float limit, tb_patch *patch) {
    for (int index = 0; index < shape.count; index++) {
        tb_vec3 on_b = tb_add_scaled(shape.corners[index], patch->normal, -couple->b->radius);
        float separation = tb_dot(patch->normal, on_b) - offset;
        if (separation <= limit) {
            patch->points[patch->count++] = (tb_patch_point){on_b, separation};
        }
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
static void clip_to_side(const tb_couple *couple, const tb_feature *side, const tb_feature *segment, float limit,
                         tb_patch *patch) {
    tb_vec3 along = tb_normalize(tb_sub(side->corners[0], side->corners[1]));
    float cosine = tb_dot(along, tb_normalize(tb_sub(segment->corners[0], segment->corners[1])));
    if (1 - cosine * cosine > ALONGSIDE || fabsf(tb_dot(along, patch->normal)) > 0.2f) {
        return;
    }
    tb_vec3 buffers[2][MAX_CLIPPED];
    outline shape = cut((outline){2, segment->corners}, side->corners[0], along, 0, buffers[0]);
    shape = cut(shape, side->corners[1], tb_negate(along), 0, buffers[1]);
    for (int index = 0; index < shape.count; index++) {
        tb_vec3 corner = shape.corners[index];
        float separation = beside(couple->a, corner) - couple->b->radius;
        if (separation <= limit) {
            tb_vec3 on_b = tb_add_scaled(corner, patch->normal, -couple->b->radius);
            patch->points[patch->count++] = (tb_patch_point){on_b, separation};
        }
    }
}

static void clip(const tb_couple *couple, float limit, tb_patch *patch) {
    tb_feature face_b;
    tb_convex_face(couple->b, tb_mat3_apply_transposed(couple->turn, tb_negate(patch->normal)), &face_b);
    face_b.normal = tb_mat3_apply(couple->turn, face_b.normal);
    for (int index = 0; index < face_b.count; index++) {
        face_b.corners[index] = tb_couple_place(couple, face_b.corners[index]);
    }
    if (couple->a->core == TB_CORE_PLANE) {
        measure(couple, (outline){face_b.count, face_b.corners}, couple->a->plane.offset, limit, patch);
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
        is_a = 4 * tb_length_squared(tb_sub(face_a.corners[2], face_a.corners[0])) >=
               tb_length_squared(tb_sub(face_b.corners[2], face_b.corners[0]));
    }
    clip_to_face(couple, is_a ? &face_a : &face_b, is_a ? &face_b : &face_a, is_a, limit, patch);
}

void tb_clip_faces(const tb_couple *couple, const tb_parting *parting, tb_patch *patch) {
    patch->normal = parting->normal;
    patch->count = 0;
    if (couple->b->core != TB_CORE_POINT) {
        clip(couple, couple->margin + tb_maxf(tb_couple_closing(couple, parting->normal), 0), patch);
    }
    if (parting->has_point && tb_patch_deepest(patch) > parting->separation + 0.05f * tb_couple_graze(couple)) {
        patch->points[patch->count++] = (tb_patch_point){parting->on_b, parting->separation};
    }
}

void tb_patch_rewind(tb_patch *patch, const tb_couple *couple, float share) {
    if (share == 0) {
        return;
    }
    float closed = share * tb_couple_closing(couple, patch->normal);
    for (int index = 0; index < patch->count; index++) {
        patch->points[index].on_b = tb_add_scaled(patch->points[index].on_b, couple->travel, -share);
        patch->points[index].separation += closed;
    }
}
