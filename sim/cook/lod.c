#include "sim/cook/lod.h"

#include "sim/base/text.h"

#include <meshoptimizer.h>

enum {
    MOST_LEVELS = 16,
    LONGEST_STEM = 200, // bytes of a mesh's name that its levels' names start with
};

// A level may stray this share of the longest side from the one before, times its number. Without a limit a box would
// be halved too.
#define ERROR_SHARE 0.01f

typedef struct detailer {
    tb_msg_Scene *scene;
    tb_table names; // of every mesh, old and new
    tb_arena *arena;
    tb_arena scratch;
} detailer;

static bool asks_for_lod(const tb_msg_Body *body) {
    return body->mesh && body->has_collision && body->collision.lod > 0 && !body->collision.complex_mesh;
}

// The mesh of just those triangles, with the vertices that they use.
static bool extract(detailer *job, const tb_msg_Mesh *source, const uint32_t *indices, size_t count,
                    tb_msg_Mesh *level) {
    level->indices.items = tb_arena_copy(job->arena, indices, count * sizeof *indices);
    level->indices.count = level->indices.capacity = count;
    double *used = TB_NEW_RAW(&job->scratch, double, 3 * count);
    if (!level->indices.items || !used) {
        return false;
    }
    level->vertices.count = level->vertices.capacity =
        3 * meshopt_optimizeVertexFetch(used, level->indices.items, count, source->vertices.items,
                                        source->vertices.count / 3, 3 * sizeof(double));
    level->vertices.items = tb_arena_copy(job->arena, used, level->vertices.count * sizeof *used);
    return level->vertices.items != NULL;
}

static bool add_level(detailer *job, size_t source, const uint32_t *indices, size_t count) {
    tb_msg_Mesh *mesh = &job->scene->meshes.items[source];
    tb_msg_Mesh level = {0};
    int length = (int)tb_utf8_span((tb_bytes){(const uint8_t *)mesh->name, strnlen(mesh->name, LONGEST_STEM)});
    level.name = tb_arena_format(job->arena, "%.*s_lod%zu", length, mesh->name, mesh->lods.count + 1);
    for (size_t twin = 2; level.name && tb_table_get(&job->names, tb_name_key(level.name)); twin++) {
        level.name = tb_arena_format(job->arena, "%.*s_lod%zu_%zu", length, mesh->name, mesh->lods.count + 1, twin);
    }
    return level.name && extract(job, mesh, indices, count, &level) &&
           tb_table_set(&job->names, tb_name_key(level.name), job) && tb_push_in(job->arena, &mesh->lods, level.name) &&
           tb_push_in(job->arena, &job->scene->meshes, level);
}

static bool add_levels(detailer *job, size_t source, uint32_t level_count) {
    const tb_msg_Mesh *mesh = &job->scene->meshes.items[source];
    size_t count = mesh->indices.count;
    tb_centered_mesh centered;
    uint32_t *indices = TB_NEW_RAW(&job->scratch, uint32_t, count);
    if (!indices || !tb_center_mesh(mesh, &job->scratch, &centered, NULL)) {
        return false;
    }
    // Corners at one place must be one vertex, or the simplifier takes every edge for a seam.
    const float *points = &centered.vertices->x;
    meshopt_generateShadowIndexBuffer(indices, mesh->indices.items, count, points, centered.vertex_count,
                                      sizeof(tb_vec3), sizeof(tb_vec3));
    for (uint32_t level = 1; level <= level_count; level++) {
        size_t simpler = meshopt_simplify(indices, indices, count, points, centered.vertex_count, sizeof(tb_vec3),
                                          count / 6 * 3, ERROR_SHARE * (float)level, 0, NULL);
        if (simpler == 0 || simpler == count) {
            break;
        }
        count = simpler;
        if (!add_level(job, source, indices, count)) {
            return false;
        }
    }
    // One that cannot be simplified is its own level, so that it is not tried again when it is loaded.
    tb_msg_Mesh *own = &job->scene->meshes.items[source];
    return own->lods.count > 0 || tb_push_in(job->arena, &own->lods, own->name);
}

static bool add_wanted(detailer *job) {
    tb_msg_Scene *scene = job->scene;
    size_t count = scene->meshes.count;
    uint32_t *wanted = TB_NEW(job->arena, uint32_t, count);
    if (!wanted) {
        return false;
    }
    for (size_t i = 0; i < scene->bodies.count; i++) {
        const tb_msg_Body *body = &scene->bodies.items[i];
        const tb_msg_Mesh *mesh = asks_for_lod(body) ? tb_find_mesh(&job->names, body->mesh, NULL) : NULL;
        if (mesh && mesh->lods.count == 0 && mesh->indices.count > 0) {
            uint32_t *most = &wanted[mesh - scene->meshes.items];
            *most = body->collision.lod > *most ? body->collision.lod : *most;
        }
    }
    scene->meshes.items = tb_arena_copy(job->arena, scene->meshes.items, count * sizeof(tb_msg_Mesh));
    scene->meshes.capacity = count;
    bool has_memory = scene->meshes.items != NULL;
    for (size_t i = 0; has_memory && i < count; i++) {
        tb_arena_reset(&job->scratch);
        has_memory = !wanted[i] || add_levels(job, i, wanted[i] < MOST_LEVELS ? wanted[i] : MOST_LEVELS);
    }
    return has_memory;
}

bool tb_add_lods(tb_msg_Scene *scene, tb_arena *arena, tb_error *error) {
    bool is_asked = false;
    for (size_t i = 0; i < scene->bodies.count; i++) {
        is_asked |= asks_for_lod(&scene->bodies.items[i]);
    }
    if (!is_asked || scene->meshes.count == 0) {
        return true;
    }
    detailer job = {.scene = scene, .arena = arena};
    bool is_done = tb_index_meshes(scene, &job.names, error) && (add_wanted(&job) || tb_fail_memory(error));
    tb_table_free(&job.names);
    tb_arena_free(&job.scratch);
    return is_done;
}
