// What the targets do with a world, once a parser has let one through.
#pragma once

#include "sim/scene/simulation.h"

// One thread, and the widest lanes.
tb_compute fuzz_compute(void);

// Cuts down what is right but slow: grids, long steps and the dearer ways of cooking.
void fuzz_lighten(const tb_message_type *type, void *message);

// Whether an encoded message asks for a level set that is allowed, but finer than that would leave it.
bool fuzz_has_fine_grid(const tb_message_type *type, tb_bytes encoded, tb_arena *arena);

// Imports, cooks and builds a file, as an upload. NULL if it is refused.
tb_simulation *fuzz_load(tb_bytes file, const tb_msg_ImportOptions *options, tb_arena *arena);

// Applies batches in JSON, with FUZZ_SEPARATOR between them. False if any was refused.
bool fuzz_apply(tb_simulation *simulation, tb_bytes batches, tb_arena *arena);

// Steps and questions the world, and requires that a checkpoint brings it back. Then it destroys it.
// False for NULL.
bool fuzz_exercise(tb_simulation *simulation, tb_arena *arena);

// The world of one of scene_json's seeds, after its commands. It must be accepted.
tb_simulation *fuzz_seed_world(tb_bytes seed, tb_arena *arena);
