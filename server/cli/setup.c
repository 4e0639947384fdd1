#include "server/cli/setup.h"

#include "server/cli/files.h"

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

    // The message starts with the field's name, and the flag's is about to be put before it.
    const char *cause = is_set ? NULL : strstr(error->message, ": ");
    return is_set || tb_fail(error, error->code, "%s", cause ? cause + 2 : error->message);
}

static void print_warning(void *context, const char *message) {
    (void)context;
    tb_error printable;
    tb_error_set(&printable, TB_OK, "%s", message);
    fprintf(stderr, "tumble: warning: %s\n", printable.message);
}

bool tb_load_scene(const char *path, const tb_msg_ImportOptions *options, tb_compute compute, tb_arena *arena,
                   tb_msg_Scene *scene, tb_error *error) {
    char *folder = tb_arena_copy(arena, path, strlen(path));
    tb_team *team = tb_team_create(compute.pool, compute.pool ? compute.thread_count : 1);
    tb_import_source source = {.name = path, .folder = folder ? dirname(folder) : NULL};
    bool is_loaded = ((folder && team) || tb_fail_memory(error)) && tb_load_file(path, arena, &source.content, error) &&
                     tb_cook_file(&source, options, team, (tb_warnings){.add = print_warning}, arena, scene, error);
    if (team) {
        tb_team_destroy(team);
    }
    return is_loaded;
}
