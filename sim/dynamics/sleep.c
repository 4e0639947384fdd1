#include "sim/dynamics/sleep.h"

#include "sim/dynamics/contact.h"
#include "sim/dynamics/graph.h"
#include "sim/dynamics/tuning.h"

typedef void neighbour_visitor(tb_world *world, uint32_t slot);

// Visits the bodies at the other end of this one's joints and of its contacts with at least `min_patches`.
static void visit_neighbours(tb_world *world, uint32_t slot, uint32_t min_patches, neighbour_visitor *visit) {
    const tb_body *body = &world->bodies.records[slot];
    for (uint32_t edge = body->first_contact; edge != TB_NONE; edge = tb_contact_edge(world, edge)->next) {
        const tb_contact *contact = &world->contacts.all.items[edge / 2];
        if (contact->patch_count >= min_patches) {
            visit(world, contact->slots[1 - edge % 2]);
        }
    }
    for (uint32_t edge = body->first_joint; edge != TB_NONE; edge = tb_joint_edge(world, edge)->next) {
        visit(world, world->joints.all.items[edge / 2].slots[1 - edge % 2]);
    }
}

void tb_add_to_awake(tb_world *world, uint32_t slot) {
    tb_bodies *bodies = &world->bodies;
    bodies->awake_indices[slot] = (uint32_t)bodies->awake.count;
    tb_append_index(&bodies->awake, slot);
    bodies->velocities[slot].rest_time = 0;
    for (uint32_t edge = bodies->records[slot].first_contact; edge != TB_NONE;
         edge = tb_contact_edge(world, edge)->next) {
        tb_contact_set_awake(world, edge / 2, true);
    }
    world->plan_is_stale = true;
}

static void wake_body(tb_world *world, uint32_t slot) {
    tb_add_to_awake(world, slot);
    tb_record_event(world, (tb_event){.kind = TB_EVENT_WAKE, .body_a = world->bodies.records[slot].id});
}

static void add_sleeper_to_awake(tb_world *world, uint32_t slot) {
    if (!tb_is_awake(world, slot) && tb_is_dynamic(world, slot)) {
        wake_body(world, slot);
    }
}

void tb_wake(tb_world *world, uint32_t slot) {
    tb_indices *awake = &world->bodies.awake;
    if (world->bodies.records[slot].type == TB_STATIC) {
        return;
    }
    world->bodies.velocities[slot].rest_time = 0;
    if (!tb_is_awake(world, slot)) {
        // The end of the awake list is the queue of a breadth-first search.
        size_t next = awake->count;
        wake_body(world, slot);
        for (; next < awake->count; next++) {
            visit_neighbours(world, awake->items[next], 1, add_sleeper_to_awake);
        }
    }
}

void tb_wake_if_dynamic(tb_world *world, uint32_t slot) {
    if (!tb_is_awake(world, slot) && tb_is_dynamic(world, slot)) {
        tb_wake(world, slot);
    }
}

void tb_disturb(tb_world *world, uint32_t slot) {
    if (tb_is_dynamic(world, slot)) {
        tb_wake(world, slot);
    }
}

void tb_wake_neighbours(tb_world *world, uint32_t slot) {
    visit_neighbours(world, slot, 0, tb_disturb);
}

static bool wake_item(void *world, uint32_t slot) {
    tb_wake(world, slot);
    return true;
}

void tb_wake_overlapping(tb_world *world, uint32_t slot) {
    if (world->tick > 0) {
        tb_tree_query(&world->moving_tree, world->bodies.bounds[slot], wake_item, world);
    }
}

void tb_put_to_sleep(tb_world *world, uint32_t slot) {
    tb_bodies *bodies = &world->bodies;
    uint32_t at = bodies->awake_indices[slot];
    bodies->awake.items[at] = bodies->awake.items[--bodies->awake.count];
    bodies->awake_indices[bodies->awake.items[at]] = at;
    bodies->awake_indices[slot] = TB_NONE;
    bodies->velocities[slot].linear = bodies->velocities[slot].angular = tb_splat(0);
    bodies->velocities[slot].spin_margin = 0;
    for (uint32_t edge = bodies->records[slot].first_contact; edge != TB_NONE;
         edge = tb_contact_edge(world, edge)->next) {
        tb_contact_set_awake(world, edge / 2,
                             tb_is_awake(world, world->contacts.all.items[edge / 2].slots[1 - edge % 2]));
    }
    tb_touch_body(world, slot);
    world->plan_is_stale = true;
}

static void restart_rest(tb_world *world, uint32_t slot) {
    if (tb_is_dynamic(world, slot)) {
        world->bodies.velocities[slot].rest_time = 0;
    }
}

// What a kinematic body carries stays awake for as long as that body does.
static void keep_passengers_awake(tb_world *world) {
    for (size_t i = 0; i < world->bodies.awake.count; i++) {
        uint32_t slot = world->bodies.awake.items[i];
        if (!tb_is_dynamic(world, slot) && world->bodies.velocities[slot].rest_time < TB_REST_TIME) {
            visit_neighbours(world, slot, 1, restart_rest);
        }
    }
}

static bool is_driven(tb_world *world, uint32_t slot) {
    for (uint32_t edge = world->bodies.records[slot].first_joint; edge != TB_NONE;
         edge = tb_joint_edge(world, edge)->next) {
        const tb_joint *joint = &world->joints.all.items[edge / 2];
        if (joint->id != 0 && tb_is_dynamic(world, slot) && tb_joint_is_driving(world, joint)) {
            return true;
        }
    }
    return false;
}

bool tb_update_sleep(tb_world *world) {
    if (!world->options.sleep) {
        return true;
    }
    const tb_indices *awake = &world->bodies.awake;
    const uint32_t *islands = world->plan.islands;
    bool *is_restless = TB_NEW(&world->scratch, bool, awake->count);
    if (!is_restless) {
        return false;
    }
    keep_passengers_awake(world);
    for (size_t i = 0; i < awake->count; i++) {
        is_restless[islands[i]] |= world->bodies.velocities[awake->items[i]].rest_time < TB_REST_TIME;
    }
    for (size_t i = 0; i < awake->count; i++) {
        is_restless[islands[i]] = is_restless[islands[i]] || is_driven(world, awake->items[i]);
    }
    // From the end, since the last body takes a sleeper's place.
    for (size_t i = awake->count; i-- > 0;) {
        if (!is_restless[islands[i]]) {
            tb_record_event(world,
                            (tb_event){.kind = TB_EVENT_SLEEP, .body_a = world->bodies.records[awake->items[i]].id});
            tb_put_to_sleep(world, awake->items[i]);
        }
    }
    return true;
}
