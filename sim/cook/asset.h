// An asset: a whole file as one cooked mesh, for a running world to make bodies from.
#pragma once

#include "sim/cook/cook.h"

// Gives a scene with no bodies. Its first mesh is the asset, and any others are what that one's colliders borrow.
//
// A body that states no collision options gets the file's own colliders, if it has any and `options` give no mode, and
// otherwise what `options` ask for.
bool tb_cook_asset(const tb_import_source *source, const tb_msg_ImportOptions *options, tb_team *team,
                   tb_warnings warnings, tb_progress progress, tb_arena *arena, tb_msg_Scene *asset, tb_error *error);

// Calls the first mesh `name` and the others `name/PART`. It trusts nothing in `asset`.
bool tb_name_asset(tb_msg_Scene *asset, const char *name, tb_arena *arena, tb_error *error);
