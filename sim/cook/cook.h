// Generates the collision that a scene's bodies ask for.
#pragma once

#include "sim/base/team.h"
#include "sim/cook/progress.h"
#include "sim/import/import.h"

// Adds to each mesh, in `arena`, whatever cooked collision it lacks. The result does not depend on the team.
// `team` may be NULL. On failure the scene is as it was.
// `progress` hears of each new hundredth of the work, from any of the team's threads but from one at a time.
bool tb_cook(tb_msg_Scene *scene, tb_team *team, tb_warnings warnings, tb_progress progress, tb_arena *arena,
             tb_error *error);

// tb_import, with the cooker to fit the meshes that an artist has named as boxes, spheres and capsules.
bool tb_import_and_fit(const tb_import_source *source, const tb_msg_ImportOptions *options, tb_warnings warnings,
                       tb_arena *arena, tb_msg_Scene *scene, tb_error *error);

// The whole way from a file to a cooked scene: that, then tb_cook.
bool tb_cook_file(const tb_import_source *source, const tb_msg_ImportOptions *options, tb_team *team,
                  tb_warnings warnings, tb_progress progress, tb_arena *arena, tb_msg_Scene *scene, tb_error *error);
