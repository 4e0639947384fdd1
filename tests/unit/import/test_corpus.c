// Files from other people's exporters, under $TUMBLE_CORPUS/scenes, against the bounds in that folder's SOURCES.md.
#include "sim/import/files.h"
#include "sim/import/formats.h"
#include "tests/unit/import/support.h"

#include <ftw.h>

enum {
    SKIPPED = 77
};

static const char *scenes_folder;
static int loaded_count;

static tb_bytes read_file(const char *path) {
    tb_bytes content;
    if (!tb_files_read(&(tb_files){.folder = "."}, path, &arena, &content, &error)) {
        fail_msg("%s", error.message);
    }
    return content;
}

// With no name, so that its format must be told from its content.
static void load_file(const char *path) {
    const char *folder = tb_arena_copy(&arena, path, (size_t)(strrchr(path, '/') - path));
    if (!try_import((tb_import_source){.content = read_file(path), .folder = folder})) {
        fail_msg("%s: %s", path, error.message);
    }
    loaded_count++;
}

// A row is "| file | source | notes | x, y, z | x, y, z |", to five digits.
static void check_row(const char *row) {
    char name[200];
    int length = 0;
    if (sscanf(row, "| %199[^ ,|]%*[^|]|%*[^|]|%*[^|]|%n", name, &length) != 1 || length == 0) {
        return;
    }
    double bounds[6];
    const char *at = row + length;
    for (int i = 0; i < 6; i++) {
        char *end = NULL;
        bounds[i] = strtod(at, &end);
        if (end == at) {
            return;
        }
        at = end + strspn(end, " ,|");
    }
    load_file(tb_arena_format(&arena, "%s/%s", scenes_folder, name));
    measures found = measure();
    double size = fmax(bounds[3] - bounds[0], fmax(bounds[4] - bounds[1], bounds[5] - bounds[2]));
    for (int i = 0; i < 6; i++) {
        double actual = i < 3 ? found.min[i] : found.max[i - 3];
        if (!(fabs(actual - bounds[i]) <= 1e-4 * (size + fabs(bounds[i])))) {
            fail_msg("%s: bound %d is %g, not %g", name, i, actual, bounds[i]);
        }
    }
}

static void listed_files_have_their_stated_bounds(void **state) {
    (void)state;
    tb_bytes sources = read_file(tb_arena_format(&arena, "%s/SOURCES.md", scenes_folder));
    char *rest = tb_arena_copy(&arena, sources.data, sources.size);
    loaded_count = 0;
    while (rest) {
        check_row(strsep(&rest, "\n"));
    }
    print_message("%d files with bounds\n", loaded_count);
    assert_true(loaded_count > 0);
}

static int load_if_scene(const char *path, const struct stat *status, int kind) {
    (void)status;
    const char *dot = strrchr(path, '.');
    if (kind == FTW_F && dot && tb_format_named(dot, NULL) && !strstr(path, "Manifest.json")) {
        load_file(path);
    }
    return 0;
}

static void every_scene_file_loads(void **state) {
    (void)state;
    loaded_count = 0;
    assert_int_equal(ftw(scenes_folder, load_if_scene, 8), 0);
    print_message("%d files\n", loaded_count);
    assert_true(loaded_count > 0);
}

int main(void) {
    static char folder[4096];
    const char *corpus = getenv("TUMBLE_CORPUS");
    if (!corpus) {
        return SKIPPED;
    }
    snprintf(folder, sizeof folder, "%s/scenes", corpus);
    scenes_folder = folder;
    const struct CMUnitTest tests[] = {
        import_test(listed_files_have_their_stated_bounds),
        import_test(every_scene_file_loads),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
