// A simulation's events: who hears them, and a bounded log to keep them in.
#pragma once

#include "sim/dynamics/event.h"
#include "sim/scene/simulation.h"

// A set of kinds, in which bit n stands for the tb_event_kind n.
typedef uint32_t tb_event_kinds;

typedef struct tb_listener {
    tb_event_kinds kinds; // the engine records no others, but for those that it always does
    void (*hear)(void *context, const tb_event *event);
    void *context;
} tb_listener;

// From now on `listener` hears its kinds, in order, before the step or the batch that caused them returns. It replaces
// the one before, and changes no result.
void tb_simulation_listen(tb_simulation *simulation, tb_listener listener);

// Set the first two and zero the rest. Each kind has its own limit, so that a flood of one costs none of another.
typedef struct tb_event_log {
    tb_event_kinds kinds; // it ignores the others
    uint64_t limit;       // on how many of one kind it keeps

    TB_ARRAY(tb_event) kept;
    uint64_t heard[TB_EVENT_KIND_COUNT]; // kept or dropped
} tb_event_log;

// A tb_listener's `hear`, for a log as its context. Past the limit, or without memory, the event is only counted.
void tb_event_log_add(void *log, const tb_event *event);

// How many of these kinds it has heard.
uint64_t tb_event_log_count(const tb_event_log *log, tb_event_kinds kinds);

// Empties it and gives its memory back. It keeps its kinds and its limit.
void tb_event_log_clear(tb_event_log *log);

// Fill in `events` and `events_dropped`.
bool tb_put_events_in_state(const tb_event_log *log, tb_arena *arena, tb_msg_State *state, tb_error *error);
bool tb_put_events_in_snapshot(const tb_event_log *log, tb_event_kinds kinds, tb_arena *arena,
                               tb_msg_Snapshot *snapshot, tb_error *error);

// The set that a request's list asks for.
tb_event_kinds tb_event_kinds_of(const tb_msg_Event_Kind *list, size_t count);
