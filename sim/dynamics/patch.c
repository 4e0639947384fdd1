#include "sim/dynamics/patch.h"

#include "sim/dynamics/contact.h"
#include "sim/dynamics/tuning.h"

static inline float combine(float a, float b, tb_combine mode_a, tb_combine mode_b) {
    tb_combine mode = mode_a == TB_COMBINE_UNSET || (mode_b != TB_COMBINE_UNSET && mode_b < mode_a) ? mode_b : mode_a;
    switch (mode) {
    case TB_COMBINE_MINIMUM:
        return tb_minf(a, b);
    case TB_COMBINE_MAXIMUM:
        return tb_maxf(a, b);
    case TB_COMBINE_MULTIPLY:
        return a * b;
    default:
        return 0.5f * (a + b);
    }
}

// The distance from the contact to the centre of whichever body rolls: the nearer dynamic one.
static float rolling_radius(const tb_world *world, const tb_contact *contact, const tb_patch *patch,
                            const tb_pair *pair) {
    float of_b = fabsf(tb_dot(patch->surface.normal, tb_rotate(pair->b_in_a.rotation, patch->points[0].on_b)));
    return tb_is_dynamic(world, contact->slots[0]) ? tb_minf(of_b, fabsf(patch->points[0].offset)) : of_b;
}

// What takes a point from the frame of A's pivot to those of the two centres of mass.
typedef struct anchoring {
    tb_vec3 center_a, center_b, position;
    tb_mat3 turn;
} anchoring;

// All four in lanes. Those that the manifold lacks become zeros.
static void place_points(const anchoring *anchors, const tb_manifold *manifold, tb_patch *patch) {
    tb_quad found[TB_MAX_POINTS];
#pragma GCC unroll 4
    for (int i = 0; i < TB_MAX_POINTS; i++) {
        found[i] = tb_quad_load(&manifold->points[i < manifold->point_count ? i : 0]);
    }
    tb_quad3 points = tb_quad3_of(found[0], found[1], found[2], found[3]);
    tb_quad3 from_b = tb_quad3_sub(points, tb_quad3_splat(anchors->position));
    tb_quad x = tb_quad3_dot(from_b, tb_quad3_splat(anchors->turn.x)) - anchors->center_b.x;
    tb_quad y = tb_quad3_dot(from_b, tb_quad3_splat(anchors->turn.y)) - anchors->center_b.y;
    tb_quad z = tb_quad3_dot(from_b, tb_quad3_splat(anchors->turn.z)) - anchors->center_b.z;
    tb_quad offsets =
        tb_quad3_dot(tb_quad3_splat(manifold->normal), tb_quad3_sub(points, tb_quad3_splat(anchors->center_a))) -
        (tb_quad){found[0][3], found[1][3], found[2][3], found[3][3]};
#pragma GCC unroll 4
    for (int i = 0; i < TB_MAX_POINTS; i++) {
        tb_quad_mask point = (tb_quad_mask)(tb_quad){x[i], y[i], z[i], offsets[i]};
        tb_quad_store(&patch->points[i], (tb_quad)(point & -(i < manifold->point_count)));
    }
}

// Assigned part by part, since GCC clears or copies a whole patch with a string instruction that is slow to start.
static void fill_patch(const tb_world *world, const tb_contact *contact, const tb_pair *pair, const anchoring *anchors,
                       const tb_manifold *manifold, tb_patch *patch) {
    const tb_material *a = &pair->a->colliders[manifold->collider_a].material;
    const tb_material *b = &pair->b->colliders[manifold->collider_b].material;
    patch->surface = (struct tb_patch_surface){
        .normal = manifold->normal,
        .point_count = (float)manifold->point_count,
        .friction = combine(a->friction, b->friction, a->friction_combine, b->friction_combine),
        .static_friction = combine(a->static_friction, b->static_friction, a->friction_combine, b->friction_combine),
        .restitution = combine(a->restitution, b->restitution, a->restitution_combine, b->restitution_combine),
    };
    patch->impulses = (struct tb_patch_impulses){0};
    patch->outcome = (struct tb_patch_outcome){0};
    place_points(anchors, manifold, patch);
    float rolling_resistance = tb_maxf(a->rolling_resistance, b->rolling_resistance);
    if (rolling_resistance > 0) {
        patch->surface.rolling_lever = rolling_resistance * rolling_radius(world, contact, patch, pair);
    }
}

// Each old point hands its impulse to the nearest new one. That needs no feature ids, so it works for any shape, and
// the patch goes on bearing the same load however its points change.
static void inherit_impulses(tb_patch *patch, const tb_patch *old) {
    const struct tb_patch_point *points = patch->points;
    tb_quad3 places = tb_quad3_of(tb_quad_load(&points[0]), tb_quad_load(&points[1]), tb_quad_load(&points[2]),
                                  tb_quad_load(&points[3]));
    tb_quad_mask is_used = (tb_quad){0, 1, 2, 3} < patch->surface.point_count;
    tb_quad loads = tb_quad_splat(0);
    for (int i = 0; i < (int)old->surface.point_count; i++) {
        tb_quad3 offsets = tb_quad3_sub(places, tb_quad3_splat(old->points[i].on_b));
        tb_quad squared = tb_quad_select(is_used, tb_quad3_dot(offsets, offsets), tb_quad_splat(FLT_MAX));
        int nearest = __builtin_ctz(tb_quad_bits(squared == tb_quad_smallest(squared)) | 16U);
        tb_quad load = tb_quad_max(tb_quad_splat(old->impulses.normal[i]), tb_quad_splat(0));
        loads += tb_quad_select((tb_quad_mask){0, 1, 2, 3} == nearest, load, tb_quad_splat(0));
    }
    tb_quad_store(patch->impulses.normal, loads);
    patch->impulses.friction = old->impulses.friction;
    patch->impulses.twist = old->impulses.twist;
    patch->outcome.rolling = old->outcome.rolling;
}

// The old patch that faces most nearly the same way, among those whose bits are in `unclaimed`; or -1.
static int find_predecessor(const tb_contact *contact, unsigned unclaimed, tb_vec3 normal) {
    int best = -1;
    float best_cosine = TB_SAME_NORMAL;
    for (; unclaimed != 0; unclaimed &= unclaimed - 1) {
        int old = __builtin_ctz(unclaimed);
        float cosine = tb_dot(contact->patches[old].surface.normal, normal);
        best = cosine > best_cosine ? old : best;
        best_cosine = tb_maxf(cosine, best_cosine);
    }
    return best;
}

bool tb_replace_patches(const tb_world *world, tb_contact *contact, const tb_pair *pair,
                        const tb_pair_contacts *found) {
    if (!tb_contact_reserve_patches(contact, (uint32_t)found->count)) {
        return false;
    }
    tb_patch fresh[TB_MAX_MANIFOLDS];
    unsigned unclaimed = (1U << contact->patch_count) - 1;
    const anchoring anchors = {world->bodies.records[contact->slots[0]].local_center,
                               world->bodies.records[contact->slots[1]].local_center, pair->b_in_a.position,
                               tb_mat3_from_quat(pair->b_in_a.rotation)};
    for (int i = 0; i < found->count; i++) {
        fill_patch(world, contact, pair, &anchors, &found->manifolds[i], &fresh[i]);
        int old = find_predecessor(contact, unclaimed, fresh[i].surface.normal);
        if (old >= 0) {
            inherit_impulses(&fresh[i], &contact->patches[old]);
            unclaimed &= ~(1U << old);
        }
    }
    contact->patch_count = (uint8_t)found->count;
    tb_contact_trim_patches(contact);
    contact->point_counts = 0;
    for (int i = 0; i < found->count; i++) {
        tb_patch *kept = &contact->patches[i];
        kept->surface = fresh[i].surface;
        memcpy(kept->points, fresh[i].points, sizeof kept->points);
        kept->impulses = fresh[i].impulses;
        kept->outcome = fresh[i].outcome;
        contact->point_counts |= (uint32_t)(found->manifolds[i].point_count - 1) << 2 * i;
    }
    return true;
}
