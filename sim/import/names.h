// Makes names valid UTF-8 and unique, changing as few as it can.
#pragma once

#include "sim/base/array.h"

// Replaces each name that is not NULL by a copy in `arena`; an empty one becomes NULL. The second "crate" becomes
// "crate_2", or the next such name that nothing else has. False when memory runs out.
bool tb_make_names_unique(const char **names, size_t count, tb_arena *arena);
