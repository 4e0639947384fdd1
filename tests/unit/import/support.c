#include "tests/unit/import/support.h"

#include "sim/import/affine.h"

#include <zip.h>

tb_arena arena;
tb_msg_ImportOptions options;
tb_msg_Scene scene;
tb_error error;
char warnings[1024];

int clear_import(void **state) {
    (void)state;
    tb_arena_free(&arena);
    options = (tb_msg_ImportOptions){0};
    return 0;
}

tb_bytes text(const char *string) {
    return (tb_bytes){(const uint8_t *)string, strlen(string)};
}

tb_bytes replaced(tb_bytes content, const char *old, const char *new) {
    const char *start = (const char *)content.data;
    const char *found = strstr(start, old);
    assert_non_null(found);
    return text(tb_arena_format(&arena, "%.*s%s%s", (int)(found - start), start, new, found + strlen(old)));
}

tb_bytes utf16(const char *ascii) {
    size_t size = 2 + 2 * strlen(ascii);
    uint8_t *bytes = TB_NEW(&arena, uint8_t, size);
    bytes[0] = 0xFF;
    bytes[1] = 0xFE;
    for (size_t i = 0; ascii[i]; i++) {
        bytes[2 + 2 * i] = (uint8_t)ascii[i];
    }
    return (tb_bytes){bytes, size};
}

static void note_warning(void *context, const char *message) {
    (void)context;
    size_t used = strlen(warnings);
    snprintf(warnings + used, sizeof warnings - used, "%s\n", message);
}

bool try_import(tb_import_source source) {
    // A block of the exact size lets AddressSanitizer see a read past the end, or of the input after the import.
    uint8_t *exact = malloc(source.content.size + !source.content.size);
    source.content.data = memcpy(exact, source.content.data, source.content.size);
    warnings[0] = '\0';
    error = (tb_error){0};
    bool done = tb_import(&source, &options, (tb_warnings){note_warning, NULL}, &arena, &scene, &error);
    free(exact);
    return done;
}

void load(tb_bytes content) {
    if (!try_import((tb_import_source){.content = content})) {
        fail_msg("%s", error.message);
    }
}

void assert_contains(const char *whole, const char *part) {
    if (!strstr(whole, part)) {
        fail_msg("\"%s\" does not say \"%s\"", whole, part);
    }
}

void assert_refused(tb_bytes content, const char *cause) {
    if (try_import((tb_import_source){.content = content})) {
        fail_msg("it loaded, but should have failed with \"%s\"", cause);
    }
    assert_contains(error.message, cause);
}

static void measure_body(const tb_msg_Body *body, const tb_msg_Mesh *mesh, measures *total) {
    const float *p = body->position;
    const float *q = body->rotation;
    const float *s = body->scale_count ? body->scale : (const float[]){1, 1, 1};
    tb_affine pose = tb_affine_mul(tb_affine_translation((const double[]){p[0], p[1], p[2]}),
                                   tb_affine_rotation((const double[]){q[0], q[1], q[2], q[3]}));
    pose = tb_affine_mul(pose, tb_affine_scaling((const double[]){s[0], s[1], s[2]}));
    for (size_t i = 0; i < mesh->indices.count; i += 3) {
        tb_affine triangle = {0};
        tb_vec3 corners[3];
        for (size_t corner = 0; corner < 3; corner++) {
            double *point = triangle.columns[corner];
            assert_true(mesh->indices.items[i + corner] < mesh->vertices.count / 3);
            tb_affine_apply(&pose, &mesh->vertices.items[3 * mesh->indices.items[i + corner]], point);
            corners[corner] = tb_v3((float)point[0], (float)point[1], (float)point[2]);
            for (int axis = 0; axis < 3; axis++) {
                total->min[axis] = fmin(total->min[axis], point[axis]);
                total->max[axis] = fmax(total->max[axis], point[axis]);
            }
        }
        total->volume += tb_affine_determinant(&triangle) / (s[0] * s[1] * s[2] < 0 ? -6 : 6);
        total->area += tb_length(tb_cross(tb_sub(corners[1], corners[0]), tb_sub(corners[2], corners[0]))) / 2;
    }
}

measures measure(void) {
    measures total = {.min = {INFINITY, INFINITY, INFINITY}, .max = {-INFINITY, -INFINITY, -INFINITY}};
    for (size_t i = 0; i < scene.bodies.count; i++) {
        const tb_msg_Body *body = &scene.bodies.items[i];
        for (size_t j = 0; body->mesh && j < scene.meshes.count; j++) {
            if (strcmp(body->mesh, scene.meshes.items[j].name) == 0) {
                measure_body(body, &scene.meshes.items[j], &total);
            }
        }
    }
    return total;
}

void assert_bounds(double x0, double y0, double z0, double x1, double y1, double z1) {
    measures found = measure();
    const double expected[6] = {x0, y0, z0, x1, y1, z1};
    for (int axis = 0; axis < 3; axis++) {
        assert_near(found.min[axis], expected[axis], 1e-5);
        assert_near(found.max[axis], expected[3 + axis], 1e-5);
    }
}

tb_bytes zip_of(const zip_member *members) {
    zip_source_t *output = zip_source_buffer_create(NULL, 0, 0, NULL);
    zip_source_keep(output);
    zip_t *zip = zip_open_from_source(output, ZIP_TRUNCATE, NULL);
    for (; members->name; members++) {
        zip_source_t *source = zip_source_buffer(zip, members->content.data, members->content.size, 0);
        assert_true(zip_file_add(zip, members->name, source, 0) >= 0);
    }
    assert_int_equal(zip_close(zip), 0);
    zip_stat_t status;
    zip_source_stat(output, &status);
    uint8_t *bytes = TB_NEW(&arena, uint8_t, status.size);
    zip_source_open(output);
    assert_int_equal(zip_source_read(output, bytes, status.size), status.size);
    zip_source_close(output);
    zip_source_free(output);
    return (tb_bytes){bytes, status.size};
}

tb_bytes glb_of(const char *json, tb_bytes binary) {
    uint32_t json_size = (uint32_t)(strlen(json) + 3) / 4 * 4;
    uint32_t size = 28 + json_size + (uint32_t)binary.size;
    uint8_t *file = TB_NEW(&arena, uint8_t, size);
    memcpy(file, (uint32_t[]){0x46546C67, 2, size, json_size, 0x4E4F534A}, 20);
    memcpy(file + 20, tb_arena_format(&arena, "%s   ", json), json_size);
    memcpy(file + 20 + json_size, (uint32_t[]){(uint32_t)binary.size, 0x4E4942}, 8);
    memcpy(file + 28 + json_size, binary.data, binary.size);
    return (tb_bytes){file, size};
}
