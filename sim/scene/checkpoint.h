// A simulation's whole logical state as a file: a tumble.v1.Checkpoint in a container. Equal states give equal bytes.
#pragma once

#include "sim/scene/simulation.h"

// Whether `content` starts as a checkpoint does.
bool tb_is_checkpoint(tb_bytes content);

// Whether any is set. They do nothing to a checkpoint, which whoever gave them should be told.
bool tb_has_import_options(const tb_msg_ImportOptions *options);
#define TB_IGNORED_OPTIONS_WARNING "import options do not apply to a checkpoint"

bool tb_simulation_save(const tb_simulation *simulation, tb_arena *arena, tb_bytes *content, tb_error *error);

// The memory that decoding a checkpoint of that size may take, where other messages may take `usual`. A world grows by
// commands to far more than one message holds, and whatever was saved must open again.
static inline size_t tb_checkpoint_memory(size_t usual, size_t size) {
    return usual + 32 * size;
}

// Checks a checkpoint, trusting none of it, and builds a simulation that goes on exactly as the saved one would.
// Decoding takes at most `memory_limit` bytes, unless that is 0. NULL, with `error` naming the place, on failure.
tb_simulation *tb_simulation_restore(tb_bytes content, size_t memory_limit, tb_compute compute, tb_error *error);

// The same from a decoded checkpoint.
tb_simulation *tb_simulation_resume(const tb_msg_Checkpoint *saved, tb_compute compute, tb_error *error);

// Saving in two parts, so that a world need only wait for the quick one. Zero it first, and free its arena at the end.
typedef struct tb_capture {
    tb_arena arena;
    tb_msg_Checkpoint checkpoint; // whole once it is finished; its meshes last only as long as the simulation
    tb_bytes *colliders;          // of each body
    struct tb_contact_carryover *contacts;
    size_t contact_count;
} tb_capture;

bool tb_simulation_capture(const tb_simulation *simulation, tb_capture *capture, tb_error *error);

// On any thread, while the simulation goes on.
bool tb_capture_finish(tb_capture *capture, tb_error *error);
