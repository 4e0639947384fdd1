// JSON text to cJSON's tree, with the checks that cJSON lacks and errors that give a line and column.
#pragma once

#include "sim/base/array.h"

#include <cJSON.h>

// The caller deletes the tree. It is on the heap, but must fit the arena's limit all the same. NULL on failure.
cJSON *tb_parse_json(tb_bytes input, tb_arena *arena, tb_error *error);
