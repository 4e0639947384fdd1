#include "server/cli/script.h"

#include "proto/json_syntax.h"
#include "server/cli/files.h"
#include "server/cli/setup.h"
#include "server/host/limits.h"
#include "sim/base/text.h"
#include "sim/scene/order.h"

#include <string.h>

static const char *skip_string(const char *at, const char *end) {
    for (at++; at < end && *at != '"' && *at != '\n'; at++) {
        at += *at == '\\' && at + 1 < end;
    }
    return at < end && *at == '"' ? at : at - 1;
}

// Where the batch at `at` ends. One that lacks a brace ends before the next line that starts a batch, so that the error
// names the right line.
static const char *end_of_batch(const char *at, const char *end) {
    size_t depth = 0;
    const char *last = at; // that is not a space
    for (; at < end; at++) {
        if (*at == '\n' && (depth == 0 || (at[1] == '{' && !strchr("[,:", *last)))) {
            break;
        }
        depth += *at == '{';
        if (*at == '}' && depth > 0 && --depth == 0) {
            return at + 1;
        }
        at = *at == '"' ? skip_string(at, end) : at;
        last = strchr(" \t\r\n", *at) ? last : at;
    }
    return last + 1;
}

// A fault of syntax has its own line and column, which come out as the file's once all before the batch is blank.
static bool place_fault(char *file, tb_cue cue, tb_error *error) {
    size_t start = (size_t)((const char *)cue.text.data - file);
    for (size_t i = 0; i < start; i++) {
        file[i] = file[i] == '\n' ? '\n' : ' ';
    }
    cJSON *tree = tb_parse_json((tb_bytes){(const uint8_t *)file, start + cue.text.size}, &(tb_arena){0}, error);
    if (tree) {
        tb_error_prefix(error, "line %zu", cue.line);
    }
    cJSON_Delete(tree);
    return false;
}

static bool decode(tb_script *script, const tb_cue *cue, tb_msg_TimedBatch *batch, tb_error *error) {
    tb_arena_reset(&script->scratch);
    return tb_decode_json(&tb_type_TimedBatch, cue->text, &script->scratch, batch, error);
}

static bool add_cue(tb_script *script, char *file, tb_cue cue, tb_error *error) {
    tb_msg_TimedBatch batch;
    if (!decode(script, &cue, &batch, error)) {
        return place_fault(file, cue, error);
    }
    for (size_t i = 0; i < batch.commands.count; i++) {
        pb_size_t action = batch.commands.items[i].which_action;
        script->creates_bodies |= action == tb_msg_Command_create_body_tag || action == tb_msg_Command_spawn_tag;
        script->asks_about_past |= tb_asks_about_past(&batch.commands.items[i]);
        if (action == tb_msg_Command_step_tag) {
            return tb_fail(error, TB_INVALID,
                           "line %zu: commands[%zu]: the run does the stepping; give what follows a later tick",
                           cue.line, i);
        }
    }
    cue.tick = batch.tick;
    return tb_push(&script->cues, cue) || tb_fail_memory(error);
}

static bool add_cues(tb_script *script, tb_bytes text, tb_error *error) {
    char *file = (char *)text.data; // our own copy
    const char *end = file + text.size;
    size_t line = 1;
    for (const char *at = file; at < end;) {
        bool is_between = *at && strchr(" \t\r\n[],", *at);
        const char *next = is_between ? at + 1 : end_of_batch(at, end);
        tb_cue cue = {.line = line, .text = {(const uint8_t *)at, (size_t)(next - at)}};
        if (!is_between && !add_cue(script, file, cue, error)) {
            return false;
        }
        for (; at < next; at++) {
            line += *at == '\n';
        }
    }
    return true;
}

static int compare_cues(const void *first, const void *second) {
    const tb_cue *a = first;
    const tb_cue *b = second;
    if (a->tick != b->tick) {
        return a->tick < b->tick ? -1 : 1;
    }
    return (a->text.data > b->text.data) - (a->text.data < b->text.data);
}

bool tb_script_load(tb_script *script, const char *path, tb_error *error) {
    script->path = path;
    tb_bytes content;
    tb_bytes text;
    if (!tb_load_file(path, &script->scratch, &content, error)) {
        return false;
    }
    bool is_text = tb_text_to_utf8(content, &script->arena, &text, error);
    tb_arena_free(&script->scratch);
    if (!is_text || !add_cues(script, text, error)) {
        return tb_fail_at(error, "%s", path);
    }
    if (script->cues.count > 0) {
        qsort(script->cues.items, script->cues.count, sizeof(tb_cue), compare_cues);
    }
    return true;
}

void tb_script_free(tb_script *script) {
    tb_array_free(&script->cues);
    tb_arena_free(&script->arena);
    tb_arena_free(&script->scratch);
}

uint64_t tb_script_next_tick(const tb_script *script) {
    return script->next < script->cues.count ? script->cues.items[script->next].tick : UINT64_MAX;
}

static bool fill_order(tb_simulation *simulation, tb_compute compute, tb_msg_Scene *order, tb_msg_CommandBatch *batch,
                       tb_arena *arena, tb_error *error) {
    tb_team *team = tb_team_create(compute.pool, compute.thread_count);
    if (!team) {
        return tb_fail_memory(error);
    }
    bool is_cooked = tb_cook(order, team, (tb_warnings){.add = tb_print_warning}, (tb_progress){0}, arena, error);
    tb_team_destroy(team);
    tb_msg_CommandBatch additions;
    tb_msg_BatchResult unused;
    return is_cooked && (tb_deliver_order(order, batch, arena, &additions) || tb_fail_memory(error)) &&
           tb_simulation_apply(simulation, &additions, NULL, arena, &unused, error);
}

static bool apply(tb_simulation *simulation, tb_compute compute, tb_msg_CommandBatch *batch, tb_arena *arena,
                  tb_msg_BatchResult *result, tb_error *error) {
    tb_msg_Scene order;
    for (int orders = 0; !tb_simulation_apply_or_order(simulation, batch, NULL, arena, result, &order, error);
         orders++) {
        if (order.bodies.count == 0 || orders == TB_LIMIT_ORDERS ||
            !fill_order(simulation, compute, &order, batch, arena, error)) {
            return false;
        }
    }
    return true;
}

// A miss is an empty result, and yet an answer.
static bool answers(const tb_msg_Command *command, const tb_msg_CommandResult *result, tb_arena *arena) {
    pb_size_t action = command->which_action;
    tb_bytes said;
    return action == tb_msg_Command_raycast_tag || action == tb_msg_Command_shape_cast_tag ||
           action == tb_msg_Command_closest_point_tag ||
           !tb_encode(&tb_type_CommandResult, result, arena, &said, NULL) || said.size > 0;
}

bool tb_script_apply_next(tb_script *script, tb_simulation *simulation, tb_compute compute, tb_msg_BatchResult *result,
                          bool *is_answer, tb_error *error) {
    const tb_cue *cue = &script->cues.items[script->next++];
    tb_msg_TimedBatch timed;
    tb_msg_CommandBatch batch = {0};
    bool is_applied = decode(script, cue, &timed, error);
    if (is_applied) {
        batch.commands.items = timed.commands.items;
        batch.commands.count = timed.commands.count;
        is_applied = apply(simulation, compute, &batch, &script->scratch, result, error);
    }
    *is_answer = false;
    for (size_t i = 0; is_applied && !*is_answer && i < batch.commands.count; i++) {
        *is_answer = answers(&batch.commands.items[i], &result->results.items[i], &script->scratch);
    }
    return is_applied || tb_fail_at(error, "%s: line %zu", script->path, cue->line);
}
