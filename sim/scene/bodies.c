// A body's record, from its message to its removal.
#include "sim/scene/records.h"

#include "sim/dynamics/check.h"
#include "sim/scene/limits.h"

#include <assert.h>

enum {
    // Beyond this many, a body that comes and goes between two snapshots is left out of them, so that memory stays
    // bounded when nobody takes the changes.
    MOST_SHORT_LIVED = 4096
};

tb_body_options tb_options_of(const tb_body_record *record) {
    static const tb_body_type types[] = {
        [tb_msg_Body_Type_DYNAMIC] = TB_DYNAMIC,
        [tb_msg_Body_Type_STATIC] = TB_STATIC,
        [tb_msg_Body_Type_KINEMATIC] = TB_KINEMATIC,
    };
    const tb_msg_Body *body = &record->message;
    tb_body_options options = tb_body_defaults();
    options.type = types[body->type];
    options.pose = TB_GET_POSE(body, TB_TRANSFORM_IDENTITY);
    options.linear_velocity = TB_GET_VEC3(body, linear_velocity, tb_splat(0));
    options.angular_velocity = TB_GET_VEC3(body, angular_velocity, tb_splat(0));
    options.linear_damping = body->linear_damping;
    options.angular_damping = body->angular_damping;
    options.colliders = record->colliders->compound;
    options.mass = body->has_mass ? body->mass : 0;
    options.has_center_of_mass = body->center_of_mass_count > 0;
    options.center_of_mass = TB_GET_VEC3(body, center_of_mass, tb_splat(0));
    return options;
}

// Checks what the engine does not, or would read differently.
static bool check_message(const tb_msg_Body *body, tb_error *error) {
    if (tb_name_key(body->name).size > TB_MAX_NAME_LENGTH) {
        return tb_fail(error, TB_TOO_LARGE, "name is longer than %d bytes", TB_MAX_NAME_LENGTH);
    }
    if (body->has_mass && body->mass == 0 && body->type == tb_msg_Body_Type_DYNAMIC) {
        return tb_fail(error, TB_INVALID, "mass is 0; a body that never moves has the type \"static\"");
    }
    for (size_t i = 0; i < body->color_count; i++) {
        if (!tb_check_range("color", body->color[i], 0, 1, error)) {
            return false;
        }
    }
    if (body->has_collision && !tb_check_collision_options(&body->collision, error)) {
        return tb_fail_at(error, "collision");
    }
    return tb_check_scale(TB_GET_VEC3(body, scale, tb_splat(1)), error);
}

// Points the record's message away from the caller's memory, and checks it.
static bool fill_record(tb_simulation *simulation, tb_body_record *record, tb_error *error) {
    tb_msg_Body *body = &record->message;
    body->name = record->name[0] ? record->name : NULL;
    if (body->mesh) {
        const tb_msg_Mesh *mesh = tb_assets_find_mesh(simulation->assets, body->mesh, error);
        if (!mesh) {
            return false;
        }
        body->mesh = mesh->name;
    }
    tb_quat rotation = TB_GET_QUAT(body, rotation, TB_QUAT_IDENTITY);
    if (!tb_normalize_rotation(&rotation, error)) {
        return false;
    }
    TB_SET_QUAT(body, rotation, rotation);
    record->colliders = tb_assets_acquire(simulation->assets, body, error);
    if (!record->colliders) {
        return false;
    }
    body->colliders.items = record->colliders->messages;
    body->colliders.count = body->colliders.capacity = record->colliders->compound->count;
    tb_body_options options = tb_options_of(record);
    return tb_body_check(&options, error);
}

tb_body_record *tb_prepare_body(tb_simulation *simulation, const tb_msg_Body *body, tb_error *error) {
    if (!check_message(body, error)) {
        return NULL;
    }
    tb_bytes name = tb_name_key(body->name);
    tb_body_record *record = calloc(1, sizeof *record + name.size + 1);
    if (!record) {
        (void)tb_fail_memory(error);
        return NULL;
    }
    record->message = *body;
    memcpy(record->name, name.data, name.size);
    if (!fill_record(simulation, record, error)) {
        tb_free_body(simulation, record);
        return NULL;
    }
    return record;
}

void tb_free_body(tb_simulation *simulation, tb_body_record *record) {
    if (record) {
        tb_assets_release(simulation->assets, record->colliders);
        free(record);
    }
}

bool tb_reserve_bodies(tb_simulation *simulation, size_t additions, size_t removals, tb_error *error) {
    if (tb_world_count(simulation->world).bodies + additions > TB_MAX_BODIES + removals) {
        return tb_fail(error, TB_TOO_LARGE, "a world may have at most %d bodies", TB_MAX_BODIES);
    }
    if (additions >= UINT32_MAX - tb_world_next_body_id(simulation->world)) {
        return tb_fail(error, TB_TOO_LARGE, "the world has used up its body ids");
    }
    if (!tb_reserve(&simulation->slots, simulation->slots.count + additions) ||
        !tb_reserve(&simulation->removals, simulation->removals.count + removals) ||
        !tb_table_reserve(&simulation->names, simulation->names.count + additions)) {
        return tb_fail_memory(error);
    }
    return tb_world_reserve(simulation->world, additions, 0, error);
}

void tb_add_prepared_body(tb_simulation *simulation, tb_body_record *record) {
    tb_body_options options = tb_options_of(record);
    tb_body_id id = tb_body_create(simulation->world, &options, NULL);
    assert(id != 0);
    record->message.id = id;
    record->reported_pose = tb_body_get_state(simulation->world, id).pose;
    simulation->slots.items[simulation->slots.count++] = (tb_body_slot){id, record};
    if (record->message.name) {
        tb_table_set(&simulation->names, tb_name_key(record->name), record);
    }
}

void tb_remove_body(tb_simulation *simulation, tb_body_id id) {
    tb_body_slot *slot = &simulation->slots.items[tb_find_slot(simulation, id)];
    tb_body_remove(simulation->world, id);
    tb_table_remove(&simulation->names, tb_name_key(slot->record->name));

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
    const tb_body_slot *slots = simulation->slots.items;
    size_t low = 0;
    size_t high = simulation->slots.count;

    // Until gaps have been closed, a body is where its id says.
    if (id > 0 && id <= high && slots[id - 1].id == id) {
        return id - 1;
    }
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (slots[middle].id < id) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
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

void tb_describe_body(const tb_simulation *simulation, const tb_body_record *record, tb_msg_Body *body) {
    *body = record->message;
    tb_body_state state = {.pose = record->reported_pose};
    if (!record->is_removed) {
        state = tb_body_get_state(simulation->world, body->id);
    }
    // A body that falls for half an hour passes what a scene may state, and the scene must still load.
    TB_SET_VEC3(body, position, tb_held_within(state.pose.position, TB_MAX_DISTANCE));
    TB_SET_QUAT(body, rotation, state.pose.rotation);
    TB_SET_VEC3(body, linear_velocity, tb_held_within(state.linear_velocity, TB_MAX_SPEED));
    TB_SET_VEC3(body, angular_velocity, tb_held_within(state.angular_velocity, TB_MAX_SPIN));
}
