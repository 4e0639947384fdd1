#include "sim/cook/cook.h"

#include "sim/cook/fit_primitive.h"

static bool fit_proxy(tb_shape_kind kind, const tb_vec3 *points, size_t count, tb_msg_Collider *collider,
                      tb_error *error) {
    tb_arena scratch = {0};
    tb_primitive fit;
    bool is_fitted = tb_fit_primitive(kind, points, count, TB_THICKEST_SHEET, TB_FIT_QUICK, &scratch, &fit, error);
    if (is_fitted) {
        *collider = tb_primitive_collider(&fit, tb_splat(0));
    }
    tb_arena_free(&scratch);
    return is_fitted;
}

bool tb_import_and_fit(const tb_import_source *source, const tb_msg_ImportOptions *options, tb_warnings warnings,
                       tb_arena *arena, tb_msg_Scene *scene, tb_error *error) {
    tb_import_source fitted = *source;
    fitted.fit = fit_proxy;
    return tb_import(&fitted, options, warnings, arena, scene, error);
}

bool tb_cook_file(const tb_import_source *source, const tb_msg_ImportOptions *options, tb_team *team,
                  tb_warnings warnings, tb_progress progress, tb_arena *arena, tb_msg_Scene *scene, tb_error *error) {
    if (!tb_import_and_fit(source, options, warnings, arena, scene, error)) {
        return false;
    }
    return tb_cook(scene, team, warnings, progress, arena, error) ||
           (source->name && tb_fail_at(error, "%s", source->name));
}
