// How a batch and the handlers of its commands work together. For this folder's sources alone.
//
// Every command is checked before any is applied. A check changes only the batch, which shows later checks the
// simulation as it will be by then.
#pragma once

#include "sim/base/map.h"
#include "sim/scene/records.h"

// What a batch's queries share.
typedef struct tb_batch_queries {
    tb_arena memory;
    TB_ARRAY(tb_hull *) hulls;
    TB_ARRAY(struct tb_hit) hits; // room for the longest list that any asks for
    size_t listed_count;          // of the hits in the results so far
} tb_batch_queries;

typedef struct tb_batch {
    tb_simulation *simulation;
    const atomic_bool *stop;
    tb_arena *arena; // of the results
    tb_batch_queries queries;

    // What the commands checked so far will do.
    TB_ARRAY(tb_body_record *) created; // in order of id; the batch owns those from `added_count` on
    tb_table created_names;
    tb_map removed_ids;
    bool is_paused;
    uint64_t ticks;

    size_t added_count;
    tb_error step_error; // its code is TB_OK unless a step was stopped or ran out of memory
} tb_batch;

// What a check leaves for its command's application.
typedef struct tb_plan {
    tb_body_id body;
    union {
        tb_quat rotation; // normalized
        const struct tb_query *query;
    };
} tb_plan;

typedef struct tb_command_handler {
    bool (*check)(tb_batch *batch, const tb_msg_Command *command, tb_plan *plan, tb_error *error);
    void (*apply)(tb_batch *batch, const tb_msg_Command *command, const tb_plan *plan, tb_msg_CommandResult *result);
} tb_command_handler;

// NULL if the command has no action.
const tb_command_handler *tb_handler_of(const tb_msg_Command *command);

// The body of that name after the commands checked so far, or NULL.
const tb_body_record *tb_batch_body_named(const tb_batch *batch, const char *name);

// The same for a command's `body` and `body_id`. NULL, with `error` set, if there is none.
const tb_body_record *tb_batch_find_body(const tb_batch *batch, const char *name, tb_body_id id, tb_error *error);
