// Which contacts to make between two convex pieces: all that may be needed this tick, and none that is a ghost.
#include "sim/collide/couple.h"

// A face whose normal has a smaller cosine than this with the contact's lies across it.
#define ACROSS 0.3f

// How much less a face must close than the contact to be worth turning to, as a share of the travel.
#define NOTICEABLE 2e-3f

typedef enum verdict {
    KEEP,
    TURN, // b is about to slide onto the face, whose normal will serve without a bump
    DROP, // the pieces only clip each other's rim
} verdict;

// What the faces of `a` that b skims say about a contact.
typedef struct review {
    const tb_couple *couple;
    tb_vec3 normal;
    float noticeable; // in metres
    float max_cosine; // faces more like the normal than this are of no interest
    verdict result;
    tb_vec3 face;
} review;

static void review_face(review *state, tb_vec3 face, float offset) {
    const tb_couple *couple = state->couple;
    float cosine = tb_dot(face, state->normal);
    if (state->result == DROP || cosine <= -ACROSS || cosine >= state->max_cosine) {
        return;
    }
    if (cosine >= ACROSS &&
        tb_couple_closing(couple, face) > tb_couple_closing(couple, state->normal) - state->noticeable) {
        return;
    }
    float separation = tb_dot(face, tb_couple_lowest(couple, face)) - couple->b->radius - offset;
    if (tb_couple_skims(couple, separation, tb_couple_closing(couple, face))) {
        state->result = cosine < ACROSS ? DROP : TURN;
        state->face = face;
    }
}

static void review_hull(review *state, tb_vec3 on_a) {
    const tb_hull *hull = state->couple->a->hull;
    tb_quad3 point = tb_quad3_splat(on_a);
    tb_quad3 normal = tb_quad3_splat(state->normal);
    float graze = tb_couple_graze(state->couple);
    for (int quad = 0; 4 * quad < hull->face_count; quad++) {
        tb_quad depth = hull->offset_quads[quad] - tb_quad3_dot(hull->normal_quads[quad], point);
        tb_quad cosine = tb_quad3_dot(hull->normal_quads[quad], normal);
        for (unsigned near = tb_quad_bits((depth < graze) & (cosine < state->max_cosine)); near; near &= near - 1) {
            int lane = __builtin_ctz(near);
            review_face(state, tb_quad3_get(&hull->normal_quads[quad], lane), hull->offset_quads[quad][lane]);
        }
    }
}

static void review_faces(review *state, tb_vec3 on_a) {
    const tb_couple *couple = state->couple;
    const tb_convex *a = couple->a;
    if (a->core == TB_CORE_HULL) {
        review_hull(state, on_a);
        return;
    }
    tb_vec3 center = tb_couple_center(couple);
    if (a->core == TB_CORE_TRIANGLE) {
        float side = tb_dot(a->plane.normal, center) < a->plane.offset ? -1 : 1;
        review_face(state, tb_scale(a->plane.normal, side), a->plane.offset * side);
        return;
    }
    float least = couple->b->inner_radius - tb_couple_graze(couple);
    for (int axis = 0; axis < 3; axis++) {
        float along = tb_component(center, axis);
        float half = tb_component(a->half_extents, axis);
        if (fabsf(along) - half > least && (axis == 1 || a->core == TB_CORE_BOX)) {
            review_face(state, tb_scale(tb_axis(axis), copysignf(1, along)), half);
        }
    }
}

static bool has_faces(const tb_convex *convex) {
    return convex->core >= TB_CORE_CYLINDER;
}

// Whether the balls inside the pieces overlap too much, across the normal, for a face to come between them.
static bool is_head_on(const tb_couple *couple, tb_vec3 normal) {
    tb_vec3 offset = tb_sub(tb_couple_center(couple), couple->a->center);
    float along = tb_dot(offset, normal);
    float room = couple->a->inner_radius + couple->b->inner_radius - tb_couple_graze(couple) - ACROSS * fabsf(along);
    return room > 0 && tb_length_squared(offset) - along * along < room * room;
}

// On a round piece the point follows the normal. One that was left ahead would stand in the way of rolling.
static void turn_parting(const tb_couple *couple, tb_vec3 normal, tb_parting *parting) {
    const tb_convex *b = couple->b;
    tb_vec3 swing = tb_sub(parting->normal, normal);
    float radius = b->radius;
    if (b->core == TB_CORE_TAPER) {
        tb_vec3 own = tb_mat3_apply_transposed(couple->turn, tb_sub(parting->on_b, couple->position));
        radius += tb_taper_radius(&b->taper, tb_taper_nearest(&b->taper, own));
    } else if (b->core == TB_CORE_CYLINDER && fabsf(tb_dot(normal, couple->turn.y)) < ACROSS) {
        swing = tb_add_scaled(swing, couple->turn.y, -tb_dot(swing, couple->turn.y));
        radius = b->half_extents.x;
    }
    parting->on_b = tb_add_scaled(parting->on_b, swing, radius);
    parting->normal = normal;
}

// Flush neighbours form one surface, but each has sides of its own, which a body on that surface would run into.
static verdict review_contact(const tb_couple *couple, tb_parting *parting) {
    if (!has_faces(couple->a)) {
        return KEEP;
    }
    // Any approach counts, not only one that ends in this tick: the solver looks a little further, and a contact may be
    // kept for several. Only two boxes, if they are slow, can be trusted to meet across and not at a slant.
    bool are_boxes = couple->a->core == TB_CORE_BOX && couple->b->core == TB_CORE_BOX;
    float travel = tb_length(couple->travel);
    float noticeable = NOTICEABLE * travel;
    bool is_arriving =
        tb_couple_closing(couple, parting->normal) > noticeable && travel > (are_boxes ? TB_SLOP : 0.02f * TB_SLOP);
    if (!is_arriving && is_head_on(couple, parting->normal)) {
        return KEEP;
    }
    review state = {couple, parting->normal, noticeable, is_arriving ? 0.99999f : ACROSS, KEEP, parting->normal};
    review_faces(&state, tb_add_scaled(parting->on_b, parting->normal, -parting->separation));
    if (state.result == KEEP && has_faces(couple->b)) {
        tb_couple reverse = tb_couple_reverse(couple);
        state.couple = &reverse;
        state.normal = tb_mat3_apply(reverse.turn, tb_negate(parting->normal));
        review_faces(&state, tb_couple_place(&reverse, parting->on_b));
        state.face = tb_mat3_apply(couple->turn, tb_negate(state.face));
    }
    if (state.result == TURN) {
        turn_parting(couple, state.face, parting);
    }
    return state.result;
}

// The plane of the present parting stands in for `a` only nearby. It does not if b is carried far along it.
static bool needs_cast(const tb_couple *couple, const tb_parting *parting) {
    float closing = tb_couple_closing(couple, parting->normal);
    float nearby = tb_minf(4 * TB_SLOP, 0.5f * couple->size);
    return parting->separation > 0 && closing > parting->separation &&
           (parting->separation > 4 * nearby ||
            tb_length_squared(tb_add_scaled(couple->travel, parting->normal, closing)) > nearby * nearby);
}

bool tb_anticipate(const tb_couple *couple, tb_parting *parting, tb_couple *later, float *share) {
    *later = *couple;
    *share = 0;
    if (couple->a->core == TB_CORE_PLANE) {
        return true;
    }
    if (needs_cast(couple, parting)) {
        bool is_near = parting->separation <= couple->margin;
        bool meets = tb_cast(couple, 0, 0.1f * tb_couple_graze(couple), share, parting);

        // A near miss keeps the plane that it passes by, in case it is pushed or turns on the way.
        if (!meets && (!is_near || tb_couple_closing(couple, parting->normal) < 0)) {
            return false;
        }
        *later = tb_couple_advance(couple, *share);
        if (!tb_couple_reaches(later, parting->normal, parting->separation)) {
            return false;
        }
    }
    if (*share == 0) {
        return review_contact(couple, parting) != DROP &&
               tb_couple_reaches(couple, parting->normal, parting->separation);
    }
    // The last moment of a travel is too short to tell which way b is going.
    tb_couple heading = *later;
    heading.travel = tb_scale(couple->travel, tb_maxf(1 - *share, 0.25f));
    return review_contact(&heading, parting) != DROP && tb_couple_reaches(later, parting->normal, parting->separation);
}

float tb_touch(const tb_couple *couple, tb_couple_patch *patch) {
    patch->count = 0;
    tb_parting parting = tb_find_parting(couple);
    float gap = parting.separation;
    tb_couple later;
    float share;
    if (!tb_couple_reaches(couple, parting.normal, gap) || !tb_anticipate(couple, &parting, &later, &share)) {
        return gap;
    }
    tb_clip_faces(&later, &parting, patch);
    if (!parting.has_point && tb_patch_deepest(patch) > parting.separation + 0.2f * tb_couple_graze(couple)) {
        // Boxes that are nearest at a corner, which no separating axis describes.
        patch->count = 0;
        parting = tb_search_parting(&later, parting.normal);
        if (tb_couple_reaches(&later, parting.normal, parting.separation) && review_contact(&later, &parting) != DROP) {
            tb_clip_faces(&later, &parting, patch);
        }
    }
    tb_patch_rewind(patch, couple, share);
    return gap;
}
