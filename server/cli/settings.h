// Settings that the command line left out, from TUMBLE_* variables and then from a JSON file.
#pragma once

#include "server/cli/flags.h"
#include "sim/base/arena.h"

// Sets each flag of `syntax` that `operands` does not mark as given, and the operands if there are none. `*path` names
// the file, or is NULL; it may be one of the flags' targets. What the targets point to is kept in `arena`.
bool tb_read_settings(const tb_syntax *syntax, const char *const *path, tb_arena *arena, tb_operands *operands,
                      tb_error *error);
