// Applies a batch of commands, all or none.
#include "sim/scene/command.h"

#include "sim/scene/limits.h"
#include "sim/scene/queries.h"

static const tb_body_record *unless_removed(const tb_batch *batch, const tb_body_record *record) {
    return record && tb_map_get(&batch->removed_ids, record->message.id) == TB_NONE ? record : NULL;
}

const tb_body_record *tb_batch_body_named(const tb_batch *batch, const char *name) {
    const tb_body_record *record = tb_table_get(&batch->created_names, tb_name_key(name));
    return unless_removed(batch, record ? record : tb_table_get(&batch->simulation->names, tb_name_key(name)));
}

static const tb_body_record *body_with_id(const tb_batch *batch, tb_body_id id) {
    tb_body_id first_created = tb_world_next_body_id(batch->simulation->world);
    bool is_created = id >= first_created && id - first_created < batch->created.count;
    return unless_removed(batch, is_created ? batch->created.items[id - first_created]
                                            : tb_body_with_id(batch->simulation, id));
}

const tb_body_record *tb_batch_find_body(const tb_batch *batch, const char *name, tb_body_id id, tb_error *error) {
    const tb_body_record *record = name ? tb_batch_body_named(batch, name) : body_with_id(batch, id);
    if (!name && !id) {
        tb_error_set(error, TB_INVALID, "it needs body (a name) or body_id");
    } else if (!record && name) {
        tb_error_set(error, TB_NOT_FOUND, "there is no body named \"%s\"", name);
    } else if (!record) {
        tb_error_set(error, TB_NOT_FOUND, "there is no body with the id %u", id);
    } else if (id && record->message.id != id) {
        tb_error_set(error, TB_INVALID, "body_id is %u, but \"%s\" has the id %u", id, name, record->message.id);
        return NULL;
    }
    return record;
}

static bool check_all(tb_batch *batch, const tb_msg_CommandBatch *commands, tb_plan *plans, tb_error *error) {
    for (size_t i = 0; i < commands->commands.count; i++) {
        const tb_msg_Command *command = &commands->commands.items[i];
        const tb_command_handler *handler = tb_handler_of(command);
        if (!(handler ? handler->check(batch, command, &plans[i], error)
                      : tb_fail(error, TB_INVALID, "it has no action that this build knows"))) {
            return tb_fail_in(error, "commands", i, NULL);
        }
    }
    return tb_reserve_bodies(batch->simulation, batch->created.count, batch->removed_ids.count, error);
}

static bool apply_all(tb_batch *batch, const tb_msg_CommandBatch *commands, const tb_plan *plans,
                      tb_msg_CommandResult *results, tb_error *error) {
    for (size_t i = 0; i < commands->commands.count; i++) {
        const tb_msg_Command *command = &commands->commands.items[i];
        tb_handler_of(command)->apply(batch, command, &plans[i], &results[i]);
        if (batch->step_error.code != TB_OK) {
            return tb_fail(error, batch->step_error.code, "commands[%zu]: %s", i, batch->step_error.message);
        }
    }
    return true;
}

static void free_batch(tb_batch *batch) {
    for (size_t i = batch->added_count; i < batch->created.count; i++) {
        tb_free_body(batch->simulation, batch->created.items[i]);
    }
    tb_free_queries(batch);
    tb_array_free(&batch->created);
    tb_table_free(&batch->created_names);
    tb_map_free(&batch->removed_ids);
}

bool tb_simulation_apply(tb_simulation *simulation, const tb_msg_CommandBatch *batch, const atomic_bool *stop,
                         tb_arena *arena, tb_msg_BatchResult *result, tb_error *error) {
    size_t count = batch->commands.count;
    if (count > TB_MAX_BATCH_COMMANDS) {
        return tb_fail(error, TB_TOO_LARGE, "a batch may have at most %d commands", TB_MAX_BATCH_COMMANDS);
    }
    tb_plan *plans = TB_NEW(arena, tb_plan, count);
    tb_msg_CommandResult *results = TB_NEW(arena, tb_msg_CommandResult, count);
    if (!plans || !results) {
        return tb_fail_memory(error);
    }
    *result = (tb_msg_BatchResult){.tick = tb_world_tick(simulation->world), .results = {results, count, count}};
    tb_batch state = {.simulation = simulation, .stop = stop, .arena = arena, .is_paused = simulation->is_paused};
    bool is_applied = check_all(&state, batch, plans, error) && apply_all(&state, batch, plans, results, error);
    free_batch(&state);
    return is_applied;
}
