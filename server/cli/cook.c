// `tumble cook`: generates a scene's collision, and shows or saves it.
#include "server/cli/files.h"
#include "server/cli/offline.h"
#include "sim/cook/strip.h"
#include "sim/export/export.h"
#include "sim/scene/cooked_file.h"
#include "sim/scene/report.h"

enum {
    BODIES_IN_SUMMARY = 20
};

typedef struct cook_request {
    const char *out, *obj;
    bool json, strips;
} cook_request;

// Other extensions are kept for other formats.
static bool set_cooked_path(const tb_flag *flag, const char *text, tb_error *error) {
    if (!tb_has_extension(text, "") && !tb_has_extension(text, ".tumble") && !tb_has_extension(text, ".glb")) {
        return tb_fail(error, TB_INVALID, "\"%s\" does not end in .tumble or .glb", text);
    }
    return tb_set_text(flag, text, error);
}

static bool write_obj(FILE *stream, const void *simulation, tb_error *error) {
    return tb_simulation_write_obj(simulation, stream, error);
}

static bool write_glb(FILE *stream, const void *simulation, tb_error *error) {
    return tb_export_glb(simulation, stream, error);
}

static void print_summary(const tb_msg_Report *report) {
    size_t colliders = 0;
    float largest_error = 0;
    printf("%9s %10s %12s %7s  %s\n", "colliders", "triangles", "mass (kg)", "error", "body");
    for (size_t i = 0; i < report->bodies.count; i++) {
        const tb_msg_BodyReport *body = &report->bodies.items[i];
        colliders += body->colliders.count;
        largest_error = tb_maxf(largest_error, body->error);
        if (i < BODIES_IN_SUMMARY) {
            char name[80];
            snprintf(name, sizeof name, "%s", body->name ? body->name : "(no name)");
            tb_make_printable(name);
            printf("%9zu %10u %12.6g %7.4f  %s\n", body->colliders.count, body->complex_triangles, body->mass,
                   body->error, name);
        }
    }
    if (report->bodies.count > BODIES_IN_SUMMARY) {
        printf("... and %zu more, which --json lists\n", report->bodies.count - BODIES_IN_SUMMARY);
    }
    printf("%zu %s, %zu collider%s, largest error %.4f\n", report->bodies.count,
           report->bodies.count == 1 ? "body" : "bodies", colliders, tb_plural(colliders), largest_error);
}

// The world is built again, so that the report is of what the file will hold.
static bool strip(tb_offline *offline, tb_error *error) {
    // A checkpoint's scene points into its world.
    tb_msg_Scene scene = offline->scene;
    if (!tb_copy_message(&tb_type_Scene, &scene, &offline->arena, &offline->scene)) {
        return tb_fail_memory(error);
    }
    tb_simulation_destroy(offline->simulation);
    offline->simulation = tb_strip_render_meshes(&offline->scene, &offline->arena, error)
                              ? tb_simulation_create(&offline->scene, offline->compute, error)
                              : NULL;
    return offline->simulation || tb_fail_at(error, "%s", offline->path);
}

static bool save_scene(tb_offline *offline, const cook_request *request, tb_error *error) {
    if (tb_has_extension(request->out, ".glb")) {
        return tb_save_file(request->out, write_glb, offline->simulation, error);
    }
    tb_bytes cooked;
    return tb_encode_cooked_file(&offline->scene, &offline->arena, &cooked, error) &&
           tb_save_file(request->out, tb_write_bytes, &cooked, error);
}

static bool save_files(tb_offline *offline, const cook_request *request, tb_error *error) {
    if (request->out && !save_scene(offline, request, error)) {
        return false;
    }
    return !request->obj || tb_save_file(request->obj, write_obj, offline->simulation, error);
}

static bool print_report(tb_offline *offline, bool json, tb_error *error) {
    tb_msg_Report report;
    tb_bytes line = {0};
    if (!tb_simulation_report(offline->simulation, &offline->arena, &report, error) ||
        (json && !tb_json_line(&tb_type_Report, &report, &offline->arena, &line, error))) {
        return false;
    }
    if (json) {
        fwrite(line.data, 1, line.size, stdout);
    } else {
        print_summary(&report);
    }
    return true;
}

int tb_cook_main(int argc, char **argv) {
    tb_offline offline = {0};
    cook_request request = {0};
    const tb_flag flags[] = {
        {"out", "FILE", "write the cooked scene: .tumble, or .glb for other engines", set_cooked_path,
         (void *)&request.out, .letter = 'o'},
        TB_SWITCH_FLAG("no-render-meshes", &request.strips, "leave out the triangles that nothing collides with"),
        TB_TEXT_FLAG("obj", "FILE.obj", &request.obj, "write the colliders as triangles in world space"),
        TB_SWITCH_FLAG("json", &request.json, "print the report as JSON"),
        TB_THREADS_FLAG(&offline.threads),
        TB_IMPORT_FLAGS(&offline.options),
    };
    const tb_syntax syntax = {"SCENE", 1, 1, "Generates a scene's collision.", flags, TB_COUNT(flags)};
    tb_operands operands;
    int exit_code = TB_EXIT_DONE;
    if (!tb_parse_arguments(&syntax, argc, argv, &operands, &exit_code)) {
        return exit_code;
    }
    offline.path = operands.items[0];
    tb_error error;
    bool is_done = tb_check_output(request.out, offline.path, &error) &&
                   tb_check_output(request.obj, offline.path, &error) && tb_offline_open(&offline, &error) &&
                   (!request.strips || strip(&offline, &error)) && save_files(&offline, &request, &error) &&
                   print_report(&offline, request.json, &error);
    tb_offline_close(&offline);
    return is_done ? TB_EXIT_DONE : tb_exit_failed(&error);
}
