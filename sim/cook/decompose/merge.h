// Makes fewer parts of many, for as long as their hulls stay within a limit. The hulls may come to overlap.
#pragma once

#include "sim/cook/decompose/part.h"

// Each returns false when memory runs out, and ends early when time does. `limit` is in metres.

// Joins pairs, first those that add least bulk, until only `enough` parts are left.
bool tb_merge_pairs(tb_workshop *shop, tb_part_list *parts, float limit, size_t enough);

// Does away with each part that can be cut up and shared out among its neighbours.
bool tb_dissolve_parts(tb_workshop *shop, tb_part_list *parts, float limit);
