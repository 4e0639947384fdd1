#include "sim/dynamics/contact_state.h"

#include "sim/dynamics/solver.h"
#include "sim/dynamics/tuning.h"

// The points count alike where none bears anything.
static tb_vec3 center_of_pressure(const tb_patch *patch, float total_impulse) {
    tb_vec3 center = tb_splat(0);
    for (int i = 0; i < (int)patch->surface.point_count; i++) {
        float share = total_impulse > 0 ? patch->impulses.normal[i] / total_impulse : 1 / patch->surface.point_count;
        center = tb_add_scaled(center, patch->points[i].on_b, share);
    }
    return center;
}

static tb_contact_state describe(const tb_world *world, const tb_contact *contact, uint32_t index) {
    const tb_patch *patch = &contact->patches[index];
    const tb_frame *a = &world->bodies.frames[contact->slots[0]];
    const tb_frame *b = &world->bodies.frames[contact->slots[1]];
    float substep_rate = (float)tb_substep_count(world) / world->tick_time;
    float impulse = 0;
    for (int i = 0; i < (int)patch->surface.point_count; i++) {
        impulse += patch->impulses.normal[i];
    }
    tb_contact_state state = {(tb_body_id)(contact->key >> 32), (tb_body_id)contact->key, .patch = index};
    float sign = world->bodies.records[contact->slots[0]].id == state.body_a ? 1 : -1;
    state.point = tb_add(b->center, tb_rotate(b->rotation, center_of_pressure(patch, impulse)));
    state.normal = tb_scale(tb_rotate(a->rotation, patch->surface.normal), sign);
    state.friction = tb_scale(patch->impulses.friction, sign * substep_rate);

    // A checkpoint keeps the last sub-step's impulses but not the tick's load. At rest the two say the same.
    bool has_load = contact->awake_index != TB_NONE && patch->outcome.load > 0;
    state.normal_force = has_load ? patch->outcome.load / world->tick_time : impulse * substep_rate;
    return state;
}

void tb_world_visit_contacts(const tb_world *world, void (*visit)(void *context, const tb_contact_state *contact),
                             void *context) {
    for (size_t i = 0; i < world->contacts.all.count; i++) {
        const tb_contact *contact = &world->contacts.all.items[i];
        for (uint32_t index = 0; contact->key && contact->is_touching && index < contact->patch_count; index++) {
            tb_contact_state state = describe(world, contact, index);
            if (state.normal_force > 0 || contact->patches[index].outcome.separation < TB_SLOP) {
                visit(context, &state);
            }
        }
    }
}
