// Turns a part into the cheapest collider that fits, and measures that.
#pragma once

#include "sim/cook/decompose/part.h"
#include "sim/cook/primitive.h"

// Sets `fits` to whether some primitive round the part is within `limit` metres. False when memory runs out.
bool tb_find_primitive(tb_workshop *shop, const tb_part *part, float limit, tb_primitive *primitive, bool *fits);

// The collider is within `limit` metres if the part's shell is. It is in the mesh's frame and the job's arena.
// Widens `gap` to the collider's own.
bool tb_finish_part(tb_workshop *shop, const tb_part *part, float limit, tb_msg_Collider *collider, float *gap,
                    tb_error *error);
