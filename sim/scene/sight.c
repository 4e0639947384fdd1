#include "sim/scene/sight.h"

#include "sim/base/ids.h"
#include "sim/dynamics/joint.h"
#include "sim/scene/owners.h"

#include <string.h>

bool tb_same_sight(const tb_sight *a, const tb_sight *b) {
    return a->has_layers == b->has_layers && a->layers == b->layers && a->has_radius == b->has_radius &&
           a->radius == b->radius && strcmp(a->player, b->player) == 0;
}

tb_outlook tb_outlook_of(const tb_simulation *simulation, const tb_sight *sight) {
    tb_outlook outlook = {.simulation = simulation, .sight = sight};
    if (sight->player[0]) {
        outlook.owned = tb_simulation_owned(simulation, sight->player, &outlook.owned_count);
    }
    return outlook;
}

bool tb_outlook_owns(const tb_outlook *outlook, tb_body_id id) {
    return outlook->owned_count > 0 && bsearch(&id, outlook->owned, outlook->owned_count, sizeof id, tb_compare_ids);
}

static tb_transform pose_of(const tb_outlook *outlook, tb_body_id id) {
    return tb_body_get_state(tb_simulation_world(outlook->simulation), id).pose;
}

static bool is_near(const tb_outlook *outlook, tb_aabb bounds) {
    for (size_t i = 0; i < outlook->owned_count; i++) {
        tb_vec3 pivot = pose_of(outlook, outlook->owned[i]).position;
        if (tb_aabb_distance(bounds, (tb_aabb){pivot, pivot}) <= outlook->sight->radius) {
            return true;
        }
    }
    return false;
}

bool tb_would_see(const tb_outlook *outlook, tb_body_id id, tb_aabb bounds, uint32_t layers) {
    const tb_sight *sight = outlook->sight;
    return ((!sight->has_layers || (sight->layers & layers) != 0) &&
            (!sight->has_radius || is_near(outlook, bounds))) ||
           tb_outlook_owns(outlook, id);
}

tb_aabb tb_bounds_for_sight(const tb_compound *colliders, tb_transform pose) {
    return colliders && colliders->count > 0 ? tb_compound_bounds(colliders, pose)
                                             : (tb_aabb){pose.position, pose.position};
}

uint32_t tb_layers_for_sight(const tb_compound *colliders) {
    return colliders && colliders->count > 0 ? colliders->filter.layers : tb_collider_defaults().filter.layers;
}

bool tb_sees(const tb_outlook *outlook, tb_body_id id) {
    bool exists = tb_body_exists(tb_simulation_world(outlook->simulation), id);
    if (!exists || !tb_is_partial(outlook->sight)) {
        return exists;
    }
    const tb_compound *colliders = tb_simulation_body_options(outlook->simulation, id).colliders;
    return tb_would_see(outlook, id, tb_bounds_for_sight(colliders, pose_of(outlook, id)),
                        tb_layers_for_sight(colliders));
}

static bool sees_joint(const tb_outlook *outlook, tb_joint_id id) {
    const tb_joint_options *joint = tb_joint_get_options(tb_simulation_world(outlook->simulation), id);
    return (!joint->body_a || tb_sees(outlook, joint->body_a)) && (!joint->body_b || tb_sees(outlook, joint->body_b));
}

#define KEEP_SEEN(list, sees, outlook)                                                                                 \
    do {                                                                                                               \
        size_t kept = 0;                                                                                               \
        for (size_t i = 0; i < (list).count; i++) {                                                                    \
            if (sees(outlook, (list).items[i].id)) {                                                                   \
                (list).items[kept++] = (list).items[i];                                                                \
            }                                                                                                          \
        }                                                                                                              \
        (list).count = kept;                                                                                           \
    } while (false)

void tb_narrow_state(const tb_outlook *outlook, tb_msg_State *state) {
    if (tb_is_partial(outlook->sight)) {
        KEEP_SEEN(state->bodies, tb_sees, outlook);
        KEEP_SEEN(state->joints, sees_joint, outlook);
        state->hash = NULL;
    }
}

void tb_narrow_scene(const tb_outlook *outlook, tb_msg_Scene *scene) {
    if (tb_is_partial(outlook->sight)) {
        KEEP_SEEN(scene->bodies, tb_sees, outlook);
        KEEP_SEEN(scene->joints, sees_joint, outlook);
    }
}
