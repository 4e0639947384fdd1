// The bodies of a simulation: adding, replacing, removing and finding their records.
#include "sim/scene/records.h"

#include "sim/base/ids.h"
#include "sim/dynamics/hold.h"
#include "sim/scene/limits.h"
#include "sim/scene/vehicles.h"

#include <assert.h>

enum {
    // Beyond this many, a body that comes and goes between two snapshots is left out of them, so that memory stays
    // bounded when nobody takes the changes.
    MOST_SHORT_LIVED = 4096
};

bool tb_reserve_bodies(tb_simulation *simulation, size_t additions, size_t updates, size_t removals, tb_error *error) {
    size_t most_bodies = tb_world_count(simulation->world).bodies + additions;
    if (most_bodies > TB_MAX_BODIES + removals) {
        return tb_fail(error, TB_TOO_LARGE, "a world may have at most %d bodies", TB_MAX_BODIES);
    }
    if (additions >= UINT32_MAX - tb_world_next_body_id(simulation->world)) {
        return tb_fail(error, TB_TOO_LARGE, "the world has used up its body ids");
    }
    // The engine may remove any body in any tick, and end any hold.
    updates += tb_world_hold_count(simulation->world);
    if (!tb_reserve(&simulation->slots, simulation->slots.count + additions) ||
        !tb_reserve(&simulation->removals, simulation->removals.count + most_bodies) ||
        !tb_reserve(&simulation->updated_bodies, simulation->updated_bodies.count + updates) ||
        !tb_table_reserve(&simulation->names, simulation->names.count + additions)) {
        return tb_fail_memory(error);
    }
    return tb_world_reserve(simulation->world, additions, 0, error);
}

void tb_add_prepared_body(tb_simulation *simulation, tb_body_record *record) {
    tb_body_options options = tb_options_of(record);
    record->message.id = tb_body_create(simulation->world, &options, NULL);
    assert(record->message.id != 0);
    tb_install_vehicle(simulation->world, record);
    tb_enter_body(simulation, record);
}

void tb_enter_body(tb_simulation *simulation, tb_body_record *record) {
    tb_body_id id = record->message.id;
    tb_body_state state = tb_body_get_state(simulation->world, id);
    record->reported_pose = state.pose;
    record->reported_sleeping = state.sleeping;
    simulation->slots.items[simulation->slots.count++] = (tb_body_slot){id, record};
    tb_list_as_owned(record);
    if (record->message.name) {
        tb_table_set(&simulation->names, tb_name_key(record->name), record);
    }
}

static void update_in_engine(tb_simulation *simulation, tb_body_record *record) {
    tb_body_id id = record->message.id;
    tb_body_state now = tb_body_get_state(simulation->world, id);
    tb_body_options options = tb_options_of(record);
    options.pose = now.pose;
    options.linear_velocity = options.type == TB_STATIC ? tb_splat(0) : now.linear_velocity;
    options.angular_velocity = options.type == TB_STATIC ? tb_splat(0) : now.angular_velocity;
    tb_body_update(simulation->world, id, &options);
    tb_install_vehicle(simulation->world, record);
}

void tb_replace_body(tb_simulation *simulation, tb_body_record *record, bool only_in_labels) {
    if (!only_in_labels) {
        update_in_engine(simulation, record);
    }
    tb_body_id id = record->message.id;
    tb_body_slot *slot = &simulation->slots.items[tb_find_slot(simulation, id)];
    tb_body_record *old = slot->record;
    record->reported_pose = old->reported_pose;
    record->reported_sleeping = old->reported_sleeping;
    record->is_listed_as_moved = old->is_listed_as_moved;
    record->is_teleported = old->is_teleported;
    record->is_listed_as_updated = old->is_listed_as_updated;
    if (record->message.name) {
        tb_table_remove(&simulation->names, tb_name_key(old->name));
        tb_table_set(&simulation->names, tb_name_key(record->name), record);
    }
    tb_unlist_as_owned(old);
    tb_list_as_owned(record);
    slot->record = record;
    tb_free_body(simulation, old);
    tb_list_as_updated(simulation, id);
}

void tb_list_as_updated(tb_simulation *simulation, tb_body_id id) {
    tb_body_record *record = tb_body_with_id(simulation, id);
    if (record && id < simulation->first_new_id && !record->is_listed_as_updated) {
        record->is_listed_as_updated = true;
        simulation->updated_bodies.items[simulation->updated_bodies.count++] = id;
    }
}

void tb_remove_body(tb_simulation *simulation, tb_body_id id) {
    tb_body_slot *slot = &simulation->slots.items[tb_find_slot(simulation, id)];
    if (tb_body_exists(simulation->world, id)) {
        tb_body_remove(simulation->world, id);
    }
    tb_table_remove(&simulation->names, tb_name_key(slot->record->name));
    tb_unlist_as_owned(slot->record);

    bool is_new = id >= simulation->first_new_id;
    bool is_kept = is_new && simulation->short_lived_count < MOST_SHORT_LIVED;
    if (!is_new || is_kept) {
        tb_removal removal = {id, tb_world_next_body_id(simulation->world)};
        simulation->removals.items[simulation->removals.count++] = removal;
    }
    if (is_kept) {
        slot->record->is_removed = true;
        simulation->short_lived_count++;
    } else {
        tb_empty_slot(simulation, slot);
        tb_close_gaps(simulation);
    }
}

void tb_empty_slot(tb_simulation *simulation, tb_body_slot *slot) {
    tb_free_body(simulation, slot->record);
    slot->record = NULL;
    simulation->empty_slots++;
}

// Waiting until half are empty keeps the cost of a removal constant on average.
void tb_close_gaps(tb_simulation *simulation) {
    if (2 * simulation->empty_slots <= simulation->slots.count) {
        return;
    }
    size_t kept = 0;
    for (size_t i = 0; i < simulation->slots.count; i++) {
        if (simulation->slots.items[i].record) {
            simulation->slots.items[kept++] = simulation->slots.items[i];
        }
    }
    simulation->slots.count = kept;
    simulation->empty_slots = 0;
}

size_t tb_find_slot(const tb_simulation *simulation, tb_body_id id) {
    // Until gaps have been closed, a body is where its id says.
    if (id > 0 && id <= simulation->slots.count && simulation->slots.items[id - 1].id == id) {
        return id - 1;
    }
    return TB_PLACE_BY_ID(&simulation->slots, id, id);
}

tb_body_record *tb_body_in_slot(const tb_simulation *simulation, size_t index) {
    tb_body_record *record = simulation->slots.items[index].record;
    return record && !record->is_removed ? record : NULL;
}

tb_body_record *tb_body_with_id(const tb_simulation *simulation, tb_body_id id) {
    size_t index = tb_find_slot(simulation, id);
    bool is_there = index < simulation->slots.count && simulation->slots.items[index].id == id;
    return is_there ? tb_body_in_slot(simulation, index) : NULL;
}
