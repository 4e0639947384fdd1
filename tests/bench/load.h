// What the benchmark's own programs share.
#pragma once

#include "sim/scene/simulation.h"

// A simulation on one thread, from cooked Scene JSON. NULL, with `error` set, on failure.
tb_simulation *load_simulation(const char *path, tb_arena *arena, tb_error *error);
