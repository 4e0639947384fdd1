#include "sim/import/import.h"

#include "sim/import/adjust.h"
#include "sim/import/conventions.h"
#include "sim/import/formats.h"

#include <math.h>
#include <strings.h>

// `format` stays NULL if it is to be sniffed.
static bool check_options(const tb_msg_ImportOptions *options, const tb_format **format, tb_error *error) {
    if (options->has_scale && !(options->scale > 0 && isfinite(options->scale))) {
        return tb_fail(error, TB_INVALID, "the option scale is %g, but must be above 0", options->scale);
    }
    if (options->has_tolerance && !(options->tolerance > 0 && isfinite(options->tolerance))) {
        return tb_fail(error, TB_INVALID, "the option tolerance is %g, but must be above 0", options->tolerance);
    }
    if (options->has_max_parts && options->max_parts == 0) {
        return tb_fail(error, TB_INVALID, "the option max-parts is 0, but must be at least 1");
    }
    if (!options->format || !*options->format || strcasecmp(options->format, "zip") == 0) {
        return true;
    }
    *format = tb_format_named(options->format, error);
    return *format != NULL;
}

// Points the reader at the zip's scene. Its other entries are all that the scene can see, even on the command line.
static bool enter_archive(tb_reader *reader, tb_archive *archive, const tb_format *wanted) {
    if (!tb_archive_open(archive, reader->content, reader->scratch, reader->error)) {
        return false;
    }
    const tb_archive_entry *entry = tb_find_main_entry(reader, archive, wanted);
    if (!entry || !tb_archive_read(archive, entry, reader->scratch, &reader->content, reader->error)) {
        return false;
    }
    const char *slash = strrchr(entry->path, '/');
    const char *base = tb_arena_copy(reader->scratch, entry->path, slash ? (size_t)(slash - entry->path) : 0);
    const char *name = tb_arena_format(reader->scratch, "%s: %s", reader->name, entry->path);
    if (!base || !name) {
        return tb_fail_memory(reader->error);
    }
    reader->name = name;
    reader->files = (tb_files){.archive = archive, .base = base};
    return true;
}

static void turn_and_resize(tb_msg_Scene *scene, const tb_msg_ImportOptions *options) {
    if (options->up == tb_msg_ImportOptions_Up_Z) {
        tb_stand_scene_up(scene);
    }
    if (options->has_scale) {
        tb_resize_scene(scene, options->scale);
    }
}

static bool convert_physical(tb_reader *reader, const tb_model *model, tb_msg_Body_Type plain_type,
                             const tb_msg_ImportOptions *options, tb_arena *arena, tb_msg_Scene *scene) {
    if (!tb_model_to_scene(reader, model, plain_type, arena, scene)) {
        return false;
    }
    turn_and_resize(scene, options);
    if (!options->has_mode) {
        tb_default_collision(scene, &(tb_msg_ImportOptions){.has_mode = true, .mode = tb_msg_Collision_Mode_NONE});
    }
    return true;
}

static bool read_through_model(tb_reader *reader, const tb_format *format, const tb_msg_ImportOptions *options,
                               tb_arena *arena, tb_msg_Scene *scene) {
    tb_model model = TB_MODEL_EMPTY;
    if (!format->read_model(reader, &model) || !tb_apply_conventions(reader, &model)) {
        return false;
    }
    tb_msg_Body_Type plain_type = options->dynamic ? tb_msg_Body_Type_DYNAMIC : tb_msg_Body_Type_STATIC;
    if (model.is_physical) {
        return convert_physical(reader, &model, plain_type, options, arena, scene);
    }
    if (options->up != tb_msg_ImportOptions_Up_FROM_FILE) {
        model.axes = options->up == tb_msg_ImportOptions_Up_Z ? TB_AFFINE_Z_UP_TO_Y_UP : TB_AFFINE_IDENTITY;
    }
    if (options->has_scale) {
        model.metres_per_unit *= options->scale;
    }
    return tb_model_to_scene(reader, &model, plain_type, arena, scene);
}

static bool read_whole_scene(tb_reader *reader, const tb_format *format, const tb_msg_ImportOptions *options,
                             tb_arena *arena, tb_msg_Scene *scene) {
    if (!format->read_scene(reader, arena, scene)) {
        return false;
    }
    turn_and_resize(scene, options);
    return true;
}

static bool run_import(tb_reader *reader, tb_archive *archive, const tb_msg_ImportOptions *options, tb_arena *arena,
                       tb_msg_Scene *scene) {
    const tb_format *format = NULL;
    if (!check_options(options, &format, reader->error)) {
        return false;
    }
    if (tb_is_archive(reader->content) && !enter_archive(reader, archive, format)) {
        return false;
    }
    if (!format || reader->content.size == 0) {
        format = tb_sniff_format(reader);
    }
    if (!format ||
        !(format->read_model ? read_through_model : read_whole_scene)(reader, format, options, arena, scene)) {
        return false;
    }
    tb_default_collision(scene, options);
    return !options->ground || tb_add_ground(scene, arena) || tb_fail_memory(reader->error);
}

bool tb_import(const tb_import_source *source, const tb_msg_ImportOptions *options, tb_warnings warnings,
               tb_arena *arena, tb_msg_Scene *scene, tb_error *error) {
    static const tb_msg_ImportOptions defaults;
    options = options ? options : &defaults;
    tb_arena scratch = {.limit = arena->limit};
    tb_archive archive = {0};
    tb_reader reader = {
        .name = source->name && *source->name ? source->name : "upload",
        .content = source->content,
        .files = {.folder = source->folder},
        .scratch = &scratch,
        .warnings = warnings,
        .fit = source->fit,
        .error = error,
    };
    bool done = run_import(&reader, &archive, options, arena, scene) || tb_reader_blame(&reader);
    tb_archive_close(&archive);
    tb_arena_free(&scratch);
    return done;
}
