// Applies a batch of commands, all or none.
#include "sim/scene/command.h"

#include "sim/dynamics/hold.h"
#include "sim/scene/limits.h"
#include "sim/scene/order.h"

// What an id stands for after the commands checked so far, given what it stood for before them.
static const void *staged(const tb_staging *staging, uint32_t id, const void *before) {
    if (tb_map_get(&staging->removed, id) != TB_NONE) {
        return NULL;
    }
    uint32_t index = tb_map_get(&staging->latest, id);
    return index == TB_NONE ? before : staging->records.items[index];
}

// Whether whoever asks may know of the body, or it is 0, the world.
static bool is_seen(const tb_batch *batch, tb_body_id id) {
    return !batch->outlook || !id || tb_sees(batch->outlook, id);
}

static const tb_body_record *body_with_id(const tb_batch *batch, tb_body_id id) {
    return is_seen(batch, id) ? staged(&batch->bodies, id, tb_body_with_id(batch->simulation, id)) : NULL;
}

const tb_body_record *tb_batch_body_named(const tb_batch *batch, const char *name) {
    const tb_body_record *record = tb_table_get(&batch->bodies.names, tb_name_key(name));
    record = record ? record : tb_table_get(&batch->simulation->names, tb_name_key(name));
    return record ? body_with_id(batch, record->message.id) : NULL;
}

static bool is_present(const tb_batch *batch, tb_body_id id) {
    return tb_map_get(&batch->bodies.removed, id) == TB_NONE && is_seen(batch, id);
}

static const tb_joint_record *joint_with_id(const tb_batch *batch, tb_joint_id id) {
    const tb_joint_record *record = staged(&batch->joints, id, tb_joint_with_id(batch->simulation, id));
    bool has_bodies =
        record && is_present(batch, record->message.body_a_id) && is_present(batch, record->message.body_b_id);
    return has_bodies ? record : NULL;
}

const tb_joint_record *tb_batch_joint_named(const tb_batch *batch, const char *name) {
    const tb_joint_record *record = tb_table_get(&batch->joints.names, tb_name_key(name));
    record = record ? record : tb_joint_named(batch->simulation, name);
    return record ? joint_with_id(batch, record->message.id) : NULL;
}

// `found` is the id of the body or joint that the name, or else `id`, led to; 0 for none.
static bool check_found(const char *kind, const char *name, uint32_t id, uint32_t found, tb_error *error) {
    if (!name && !id) {
        return tb_fail(error, TB_INVALID, "it needs %s (a name) or %s_id", kind, kind);
    }
    if (!found) {
        return name ? tb_fail(error, TB_NOT_FOUND, "there is no %s named \"%s\"", kind, name)
                    : tb_fail(error, TB_NOT_FOUND, "there is no %s with the id %u", kind, id);
    }
    return !id || id == found ||
           tb_fail(error, TB_INVALID, "%s_id is %u, but \"%s\" has the id %u", kind, id, name, found);
}

const tb_body_record *tb_batch_find_body(const tb_batch *batch, const char *name, tb_body_id id, tb_error *error) {
    const tb_body_record *record = name ? tb_batch_body_named(batch, name) : body_with_id(batch, id);
    return check_found("body", name, id, record ? record->message.id : 0, error) ? record : NULL;
}

const tb_joint_record *tb_batch_find_joint(const tb_batch *batch, const char *name, tb_joint_id id, tb_error *error) {
    const tb_joint_record *record = name ? tb_batch_joint_named(batch, name) : joint_with_id(batch, id);
    return check_found("joint", name, id, record ? record->message.id : 0, error) ? record : NULL;
}

// Enters the staging's last record, and gives it the next id if `*id` is 0.
static bool enter_last(tb_staging *staging, uint32_t *id, const char *name, tb_command_plan *plan, tb_error *error) {
    plan->record = staging->records.count - 1;
    bool is_named_now = !*id && name;
    *id = *id ? *id : staging->first_id + staging->created_count++;
    return (tb_map_set(&staging->latest, *id, (uint32_t)plan->record) &&
            (!is_named_now ||
             tb_table_set(&staging->names, tb_name_key(name), staging->records.items[plan->record]))) ||
           tb_fail_memory(error);
}

bool tb_batch_stage_body(tb_batch *batch, tb_body_record *record, tb_body_id id, tb_command_plan *plan,
                         tb_error *error) {
    if (!tb_push(&batch->bodies.records, record)) {
        tb_free_body(batch->simulation, record);
        return tb_fail_memory(error);
    }
    plan->body = record->message.id = id;
    return enter_last(&batch->bodies, &record->message.id, record->message.name, plan, error);
}

bool tb_batch_stage_joint(tb_batch *batch, tb_joint_record *record, tb_joint_id id, tb_command_plan *plan,
                          tb_error *error) {
    if (!tb_push(&batch->joints.records, record)) {
        tb_free_joint(record);
        return tb_fail_memory(error);
    }
    plan->joint = record->message.id = id;
    return enter_last(&batch->joints, &record->message.id, record->message.name, plan, error);
}

bool tb_batch_count_answer(tb_batch *batch, size_t size, tb_error *error) {
    batch->answer_size += size;
    return batch->answer_size <= TB_MAX_BATCH_ANSWERS ||
           tb_fail(error, TB_TOO_LARGE, "a batch may ask for at most %d bytes of bodies", TB_MAX_BATCH_ANSWERS);
}

void *tb_take_staged(tb_staging *staging, const tb_command_plan *plan) {
    void *record = staging->records.items[plan->record];
    staging->records.items[plan->record] = NULL;
    return record;
}

static bool reserve(tb_batch *batch, tb_error *error) {
    const tb_staging *bodies = &batch->bodies;
    const tb_staging *joints = &batch->joints;
    size_t grabs = batch->holds.grab_count;
    return tb_reserve_bodies(batch->simulation, bodies->created_count,
                             bodies->records.count - bodies->created_count + grabs, bodies->removed.count, error) &&
           tb_reserve_joints(batch->simulation, joints->created_count, joints->records.count - joints->created_count,
                             error) &&
           (grabs == 0 || tb_world_reserve_holds(batch->simulation->world, grabs, joints->created_count, error)) &&
           (tb_reserve(&batch->joint_ids, joints->created_count) || tb_fail_memory(error));
}

static bool check_all(tb_batch *batch, const tb_msg_CommandBatch *commands, tb_command_plan *plans, tb_error *error) {
    for (size_t i = 0; i < commands->commands.count; i++) {
        const tb_msg_Command *command = &commands->commands.items[i];
        const tb_command_handler *handler = tb_handler_of(command);
        if (!(handler ? handler->check(batch, command, &plans[i], error)
                      : tb_fail(error, TB_INVALID, "it has no action that this build knows"))) {
            return tb_fail_in(error, "commands", i, NULL);
        }
        plans[i].assets_mark = tb_assets_mark(batch->simulation->assets);
    }
    return reserve(batch, error);
}

// False if a step of this batch has removed what the command is about.
static bool bring_up_to_date(const tb_batch *batch, tb_command_plan *plan) {
    const tb_world *world = batch->simulation->world;
    if (!plan->joint) {
        return !plan->body || tb_body_exists(world, plan->body);
    }
    if (plan->joint >= batch->joints.first_id && batch->joint_ids.items) {
        plan->joint = batch->joint_ids.items[plan->joint - batch->joints.first_id];
    }
    return tb_joint_exists(world, plan->joint);
}

static bool was_in_vain(pb_size_t action, const tb_msg_CommandResult *result) {
    bool is_about_a_hold = action == tb_msg_Command_grab_tag || action == tb_msg_Command_move_hold_tag ||
                           action == tb_msg_Command_release_tag;
    return is_about_a_hold ? !result->has_body_id : action == tb_msg_Command_create_joint_tag && !result->has_joint_id;
}

// The witness is told what was done, which after a step in the batch may be less than was asked, or to another id.
static void tell_witness(tb_batch *batch, const tb_msg_Command *asked, const tb_command_plan *plan,
                         const tb_msg_CommandResult *result) {
    const tb_witness *witness = &batch->simulation->witness;
    pb_size_t action = asked->which_action;
    if (!witness->on_command || tb_is_question(asked) || action == tb_msg_Command_step_tag ||
        was_in_vain(action, result)) {
        return;
    }
    tb_msg_Command done = *asked;
    if (action == tb_msg_Command_remove_joint_tag) {
        done.action.remove_joint.joint_id = plan->joint;
    } else if (action == tb_msg_Command_update_joint_tag) {
        done.action.update_joint.joint_id = plan->joint;
    }
    witness->on_command(witness->context, &done, !batch->is_witnessed);
    batch->is_witnessed = true;
}

static bool apply_all(tb_batch *batch, const tb_msg_CommandBatch *commands, tb_command_plan *plans,
                      tb_msg_CommandResult *results, tb_error *error) {
    for (size_t i = 0; i < commands->commands.count; i++) {
        const tb_msg_Command *command = &commands->commands.items[i];
        batch->kept_mark = plans[i].assets_mark;
        if (bring_up_to_date(batch, &plans[i])) {
            tb_handler_of(command)->apply(batch, command, &plans[i], &results[i]);
            tb_drain_events(batch->simulation);
            tell_witness(batch, command, &plans[i], &results[i]);
        }
        if (batch->step_error.code != TB_OK) {
            return tb_fail(error, batch->step_error.code, "commands[%zu]: %s", i, batch->step_error.message);
        }
    }
    return true;
}

static void free_staging(tb_staging *staging) {
    free((void *)staging->records.items);
    tb_map_free(&staging->latest);
    tb_table_free(&staging->names);
    tb_map_free(&staging->removed);
}

static void free_batch(tb_batch *batch) {
    for (size_t i = 0; i < batch->bodies.records.count; i++) {
        tb_free_body(batch->simulation, batch->bodies.records.items[i]);
    }
    tb_free_staged_prefabs(batch);
    tb_free_queries(batch);
    for (size_t i = 0; i < batch->joints.records.count; i++) {
        tb_free_joint(batch->joints.records.items[i]);
    }
    free_staging(&batch->bodies);
    free_staging(&batch->joints);
    tb_map_free(&batch->holds.bodies);
    tb_map_free(&batch->holds.holders);
    tb_array_free(&batch->joint_ids);
    tb_arena_free(&batch->scratch);
    tb_assets_take_order(batch->simulation->assets, NULL, NULL);
    tb_assets_rewind(batch->simulation->assets, batch->kept_mark);
}

static bool check_cooked(const tb_msg_Scene *order, tb_error *error) {
    return order->bodies.count == 0 ||
           tb_fail(error, TB_CONFLICT, "mesh \"%.100s\" has yet to be cooked for the collision that a command asks for",
                   order->bodies.items[0].mesh);
}

// `state` has what the caller gave, and zeros.
static bool run(tb_batch state, const tb_msg_CommandBatch *batch, tb_msg_BatchResult *result, tb_msg_Scene *order,
                tb_error *error) {
    tb_simulation *simulation = state.simulation;
    tb_arena *arena = state.arena;
    tb_msg_Scene wanted = {0};
    if (order) {
        *order = wanted;
    }
    size_t count = batch->commands.count;
    if (count > TB_MAX_BATCH_COMMANDS) {
        return tb_fail(error, TB_TOO_LARGE, "a batch may have at most %d commands", TB_MAX_BATCH_COMMANDS);
    }
    tb_command_plan *plans = TB_NEW(arena, tb_command_plan, count);
    tb_msg_CommandResult *results = TB_NEW(arena, tb_msg_CommandResult, count);
    if (!plans || !results) {
        return tb_fail_memory(error);
    }
    *result = (tb_msg_BatchResult){.tick = tb_world_tick(simulation->world), .results = {results, count, count}};
    state.is_paused = simulation->is_paused;
    state.bodies.first_id = tb_world_next_body_id(simulation->world);
    state.joints.first_id = tb_world_next_joint_id(simulation->world);
    state.prefabs.totals = simulation->prefab_totals;
    state.kept_mark = tb_assets_mark(simulation->assets);
    tb_assets_take_order(simulation->assets, order ? &wanted : NULL, arena);
    bool is_right = check_all(&state, batch, plans, error);
    bool is_applied = is_right && check_cooked(&wanted, error) && apply_all(&state, batch, plans, results, error);
    free_batch(&state);
    if (order && is_right) {
        *order = wanted;
    }
    return is_applied;
}

bool tb_simulation_apply_or_order(tb_simulation *simulation, const tb_msg_CommandBatch *batch, const atomic_bool *stop,
                                  tb_arena *arena, tb_msg_BatchResult *result, tb_msg_Scene *order, tb_error *error) {
    return run((tb_batch){.simulation = simulation, .stop = stop, .arena = arena}, batch, result, order, error);
}

bool tb_simulation_ask(tb_simulation *simulation, const tb_sight *sight, const tb_msg_CommandBatch *batch,
                       const atomic_bool *stop, tb_arena *arena, tb_msg_BatchResult *result, tb_error *error) {
    tb_outlook outlook = tb_outlook_of(simulation, sight);
    return run((tb_batch){.simulation = simulation, .outlook = &outlook, .stop = stop, .arena = arena}, batch, result,
               NULL, error);
}

bool tb_simulation_apply(tb_simulation *simulation, const tb_msg_CommandBatch *batch, const atomic_bool *stop,
                         tb_arena *arena, tb_msg_BatchResult *result, tb_error *error) {
    return tb_simulation_apply_or_order(simulation, batch, stop, arena, result, NULL, error);
}
