// Levels of detail, for meshes whose files have none.
#pragma once

#include "sim/scene/collision.h"

// Gives each such mesh the levels that its bodies ask for, as new meshes in `arena`, each with about half the triangles
// of the one before. If there are any, `scene` gets a new list of meshes and the old list is left as it was.
bool tb_add_lods(tb_msg_Scene *scene, tb_arena *arena, tb_error *error);
