#include "sim/cook/cook.h"

bool tb_cook_file(const tb_import_source *source, const tb_msg_ImportOptions *options, tb_team *team,
                  tb_warnings warnings, tb_progress progress, tb_arena *arena, tb_msg_Scene *scene, tb_error *error) {
    if (!tb_import(source, options, warnings, arena, scene, error)) {
        return false;
    }
    return tb_cook(scene, team, warnings, progress, arena, error) ||
           (source->name && tb_fail_at(error, "%s", source->name));
}
