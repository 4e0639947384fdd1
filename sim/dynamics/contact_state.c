#include "sim/dynamics/contact_state.h"

#include "sim/dynamics/solver.h"
#include "sim/dynamics/tuning.h"

// The points count alike where none bears anything.
static float share_of(const tb_patch *patch, int point, float total_impulse) {
    return total_impulse > 0 ? patch->impulses.normal[point] / total_impulse : 1 / patch->surface.point_count;
}

static tb_vec3 center_of_pressure(const tb_patch *patch, float total_impulse) {
    tb_vec3 center = tb_splat(0);
    for (int i = 0; i < (int)patch->surface.point_count; i++) {
        center = tb_add_scaled(center, patch->points[i].on_b, share_of(patch, i, total_impulse));
    }
    return center;
}

static float substep_impulse(const tb_patch *patch) {
    float impulse = 0;
    for (int i = 0; i < (int)patch->surface.point_count; i++) {
        impulse += patch->impulses.normal[i];
    }
    return impulse;
}

static tb_contact_state describe(const tb_world *world, const tb_contact *contact, uint32_t index) {
    const tb_patch *patch = &contact->patches[index];
    const tb_frame *a = &world->bodies.frames[contact->slots[0]];
    const tb_frame *b = &world->bodies.frames[contact->slots[1]];
    float substep_rate = (float)tb_substep_count(world) / world->tick_time;
    float impulse = substep_impulse(patch);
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

static bool is_felt(const tb_contact *contact, const tb_contact_state *state) {
    return state->normal_force > 0 || contact->patches[state->patch].outcome.separation < TB_SLOP;
}

void tb_world_visit_contacts(const tb_world *world, void (*visit)(void *context, const tb_contact_state *contact),
                             void *context) {
    for (size_t i = 0; i < world->contacts.all.count; i++) {
        const tb_contact *contact = &world->contacts.all.items[i];
        for (uint32_t index = 0; contact->key && contact->is_touching && index < contact->patch_count; index++) {
            tb_contact_state state = describe(world, contact, index);
            if (is_felt(contact, &state)) {
                visit(context, &state);
            }
        }
    }
}

// A patch may reach to points that are not touching yet, and those are left out. Returns how many it has written.
static size_t list_points(const tb_world *world, const tb_contact *contact, uint32_t index, tb_touch_point *points,
                          size_t room) {
    const tb_patch *patch = &contact->patches[index];
    const tb_frame *a = &world->bodies.frames[contact->slots[0]];
    const tb_frame *b = &world->bodies.frames[contact->slots[1]];
    tb_contact_state state = describe(world, contact, index);
    tb_vec3 normal = tb_rotate(a->rotation, patch->surface.normal);
    size_t count = 0;
    for (int i = 0; i < (int)patch->surface.point_count && count < room; i++) {
        tb_vec3 point = tb_add(b->center, tb_rotate(b->rotation, patch->points[i].on_b));
        float separation = tb_dot(normal, tb_sub(point, a->center)) - patch->points[i].offset;
        float impulse = state.normal_force * world->tick_time * share_of(patch, i, substep_impulse(patch));
        if (impulse > 0 || separation < TB_SLOP) {
            points[count++] = (tb_touch_point){state.body_a, state.body_b, point, state.normal, impulse, separation};
        }
    }
    return count;
}

typedef TB_ARRAY(tb_keyed) contact_list;

static bool add_if_touching(const tb_world *world, uint32_t index, contact_list *list) {
    const tb_contact *contact = &world->contacts.all.items[index];
    return !contact->key || !contact->is_touching || tb_push(list, (tb_keyed){.key = contact->key, .index = index});
}

static bool find_touching(const tb_world *world, tb_body_id body, contact_list *list) {
    bool has_memory = true;
    for (uint32_t i = 0; has_memory && !body && i < world->contacts.all.count; i++) {
        has_memory = add_if_touching(world, i, list);
    }
    for (uint32_t edge = world->bodies.records[tb_slot_of(world, body)].first_contact; has_memory && edge != TB_NONE;
         edge = world->contacts.all.items[edge / 2].edges[edge % 2].next) {
        has_memory = add_if_touching(world, edge / 2, list);
    }
    tb_sort_keyed(list->items, list->count);
    return has_memory;
}

bool tb_world_list_touch_points(const tb_world *world, tb_body_id body, tb_touch_point *points, size_t capacity,
                                size_t *count) {
    contact_list touching = {0};
    bool has_memory = find_touching(world, body, &touching);
    *count = 0;
    for (size_t i = 0; i < touching.count && *count < capacity; i++) {
        const tb_contact *contact = &world->contacts.all.items[touching.items[i].index];
        for (uint32_t index = 0; index < contact->patch_count; index++) {
            *count += list_points(world, contact, index, points + *count, capacity - *count);
        }
    }
    tb_array_free(&touching);
    return has_memory;
}
