#include "server/cli/setup.h"

#include "server/cli/files.h"
#include "server/cli/progress_line.h"
#include "server/host/log.h"
#include "server/store/recording.h"
#include "sim/scene/checkpoint.h"

#include <libgen.h>
#include <string.h>

bool tb_choose_compute(uint64_t threads, tb_compute *compute, tb_error *error) {
    int cores = tb_core_count() < TB_MAX_THREADS ? tb_core_count() : TB_MAX_THREADS;
    *compute = (tb_compute){.thread_count = threads ? (int)threads : cores};
    return tb_simd_capped(getenv("TUMBLE_SIMD"), &compute->simd, error) || tb_fail_at(error, "TUMBLE_SIMD");
}

bool tb_start_compute(uint64_t threads, tb_compute *compute, tb_error *error) {
    if (!tb_choose_compute(threads, compute, error)) {
        return false;
    }
    compute->pool = tb_pool_create(compute->thread_count - 1, error);
    return compute->pool != NULL;
}

bool tb_set_import_option(const tb_flag *flag, const char *text, tb_error *error) {
    tb_msg_ImportOptions *options = flag->target;
    tb_arena scratch = {0};
    bool is_set = tb_set_field(&tb_type_ImportOptions, options, flag->name, text, &scratch, error);
    if (is_set && options->format && strcmp(flag->name, "format") == 0) {
        options->format = text; // the argument outlives the scratch copy
    }
    tb_arena_free(&scratch);
    return is_set || tb_fail_without_place(error);
}

void tb_print_warning(void *context, const char *message) {
    (void)context;
    tb_error printable;
    tb_error_set(&printable, TB_OK, "%s", message);
    if (tb_log_is_json()) {
        tb_log(TB_LOG_WARNING, "%s", printable.message);
    } else {
        fprintf(stderr, "tumble: warning: %s\n", printable.message);
    }
}

static bool cook_scene(const char *path, tb_bytes content, const tb_msg_ImportOptions *options, tb_compute compute,
                       tb_arena *arena, tb_msg_Scene *scene, tb_error *error) {
    char *folder = tb_arena_copy(arena, path, strlen(path));
    tb_team *team = tb_team_create(compute.pool, compute.pool ? compute.thread_count : 1);
    tb_import_source source = {.name = path, .folder = folder ? dirname(folder) : NULL, .content = content};
    tb_progress_line line = tb_begin_progress_line(path);
    bool is_cooked = ((folder && team) || tb_fail_memory(error)) &&
                     tb_cook_file(&source, options, team, (tb_warnings){.add = tb_print_warning},
                                  (tb_progress){tb_show_progress, &line}, arena, scene, error);
    tb_end_progress_line(&line);
    if (team) {
        tb_team_destroy(team);
    }
    return is_cooked;
}

static tb_simulation *restore(const char *path, tb_bytes content, const tb_msg_ImportOptions *options,
                              tb_compute compute, tb_arena *arena, tb_msg_Scene *scene, tb_error *error) {
    tb_simulation *simulation = tb_simulation_restore(content, 0, compute, error);
    if (!simulation || !tb_simulation_scene(simulation, arena, scene, error)) {
        tb_simulation_destroy(simulation);
        return NULL;
    }
    if (tb_has_import_options(options)) {
        tb_error warning;
        tb_error_set(&warning, TB_OK, "%s: " TB_IGNORED_OPTIONS_WARNING, path);
        tb_print_warning(NULL, warning.message);
    }
    return simulation;
}

tb_simulation *tb_load_simulation(const char *path, const tb_msg_ImportOptions *options, tb_compute compute,
                                  tb_arena *arena, tb_msg_Scene *scene, tb_error *error) {
    tb_bytes content;
    return tb_load_file(path, arena, &content, error)
               ? tb_read_simulation(path, content, options, compute, arena, scene, error)
               : NULL;
}

tb_simulation *tb_read_simulation(const char *path, tb_bytes content, const tb_msg_ImportOptions *options,
                                  tb_compute compute, tb_arena *arena, tb_msg_Scene *scene, tb_error *error) {
    if (tb_is_recording(content)) {
        tb_error_set(error, TB_UNSUPPORTED, "%s: it is a recording, which `tumble replay` and `tumble serve` take",
                     path);
        return NULL;
    }
    bool is_checkpoint = tb_is_checkpoint(content);
    if (!is_checkpoint && !cook_scene(path, content, options, compute, arena, scene, error)) {
        return NULL;
    }
    tb_simulation *simulation = is_checkpoint ? restore(path, content, options, compute, arena, scene, error)
                                              : tb_simulation_create(scene, compute, error);
    if (!simulation) {
        tb_error_prefix(error, "%s", path);
    }
    return simulation;
}
