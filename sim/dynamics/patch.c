#include "sim/dynamics/patch.h"

#include "sim/dynamics/contact.h"
#include "sim/dynamics/tuning.h"

static inline float combine(float a, float b, tb_combine mode_a, tb_combine mode_b) {
    tb_combine mode = mode_a == TB_COMBINE_UNSET || (mode_b != TB_COMBINE_UNSET && mode_b < mode_a) ? mode_b : mode_a;
    switch (mode) {
    case TB_COMBINE_MIN:
        return tb_minf(a, b);
    case TB_COMBINE_MAX:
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

// Assigned part by part, since GCC clears or copies a whole patch with a string instruction that is slow to start.
static void fill_patch(const tb_world *world, const tb_contact *contact, const tb_pair *pair,
                       const tb_manifold *manifold, tb_patch *patch) {
    const tb_material *a = &pair->a->colliders[manifold->collider_a].material;
    const tb_material *b = &pair->b->colliders[manifold->collider_b].material;
    patch->surface = (struct tb_patch_surface){
        .normal = manifold->normal,
        .point_count = (float)manifold->point_count,
        .friction = combine(a->friction, b->friction, a->friction_combine, b->friction_combine),
        .static_friction = combine(tb_maxf(a->static_friction, a->friction), tb_maxf(b->static_friction, b->friction),
                                   a->friction_combine, b->friction_combine),
        .restitution = combine(a->restitution, b->restitution, a->restitution_combine, b->restitution_combine),
    };
    memset(patch->points, 0, sizeof patch->points);
    patch->impulses = (struct tb_patch_impulses){0};
    patch->outcome = (struct tb_patch_outcome){0};
    tb_vec3 center_a = world->bodies.records[contact->slots[0]].local_center;
    tb_vec3 center_b = world->bodies.records[contact->slots[1]].local_center;
    for (int i = 0; i < manifold->point_count; i++) {
        tb_vec3 point = manifold->points[i].on_b;
        patch->points[i].on_b = tb_sub(tb_untransform_point(pair->b_in_a, point), center_b);
        patch->points[i].offset = tb_dot(manifold->normal, tb_sub(point, center_a)) - manifold->points[i].separation;
    }
    float rolling_resistance = tb_maxf(a->rolling_resistance, b->rolling_resistance);
    if (rolling_resistance > 0) {
        patch->surface.rolling_lever = rolling_resistance * rolling_radius(world, contact, patch, pair);
    }
}

static int nearest_point(const tb_patch *patch, tb_vec3 to) {
    int nearest = 0;
    float least = FLT_MAX;
    for (int i = 0; i < (int)patch->surface.point_count; i++) {
        float squared = tb_length_squared(tb_sub(patch->points[i].on_b, to));
        nearest = squared < least ? i : nearest;
        least = tb_minf(squared, least);
    }
    return nearest;
}

// Each old point hands its impulse to the nearest new one. That needs no feature ids, so it works for any shape, and
// the patch goes on bearing the same load however its points change.
static void inherit_impulses(tb_patch *patch, const tb_patch *old) {
    for (int i = 0; i < (int)old->surface.point_count; i++) {
        if (old->impulses.normal[i] > 0) {
            patch->impulses.normal[nearest_point(patch, old->points[i].on_b)] += old->impulses.normal[i];
        }
    }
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
    for (int i = 0; i < found->count; i++) {
        fill_patch(world, contact, pair, &found->manifolds[i], &fresh[i]);
        int old = find_predecessor(contact, unclaimed, fresh[i].surface.normal);
        if (old >= 0) {
            inherit_impulses(&fresh[i], &contact->patches[old]);
            unclaimed &= ~(1U << old);
        }
    }
    contact->patch_count = (uint8_t)found->count;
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
