#include "sim/cook/lod.h"

#include "sim/base/text.h"
#include "sim/scene/members.h"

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
static bool extract(const tb_msg_Mesh *source, const uint32_t *indices, size_t count, tb_arena *arena,
                    tb_msg_Mesh *part) {
    size_t vertex_count = source->vertices.count / 3;
    uint32_t *places = malloc(vertex_count * sizeof *places);
    size_t used = places ? meshopt_optimizeVertexFetchRemap(places, indices, count, vertex_count) : 0;
    bool has_memory =
        places && tb_reserve_in(arena, &part->vertices, 3 * used) && tb_reserve_in(arena, &part->indices, count);
    if (has_memory) {
        meshopt_remapVertexBuffer(part->vertices.items, source->vertices.items, vertex_count, 3 * sizeof(double),
                                  places);
        meshopt_remapIndexBuffer(part->indices.items, indices, count, places);
        part->vertices.count = 3 * used;
        part->indices.count = count;
    }
    free(places);
    return has_memory;
}

// Corners at one place must be one vertex, or the simplifier takes every edge for a seam.
static bool weld(const tb_msg_Mesh *mesh, tb_arena *arena, tb_msg_Mesh *welded) {
    tb_centered_mesh centered;
    uint32_t *indices = TB_NEW_RAW(arena, uint32_t, mesh->indices.count);
    if (!indices || !tb_center_mesh(mesh, arena, &centered, NULL)) {
        return false;
    }
    for (size_t i = 0; i < centered.vertex_count; i++) {
        centered.vertices[i] = tb_add(centered.vertices[i], tb_splat(0)); // without negative zeros
    }
    meshopt_generateShadowIndexBuffer(indices, mesh->indices.items, mesh->indices.count, centered.vertices,
                                      centered.vertex_count, sizeof(tb_vec3), sizeof(tb_vec3));
    return extract(mesh, indices, mesh->indices.count, arena, welded);
}

static bool add_level(detailer *job, size_t source, tb_msg_Mesh level) {
    tb_msg_Mesh *mesh = &job->scene->meshes.items[source];
    int length = (int)tb_utf8_span((tb_bytes){(const uint8_t *)mesh->name, strnlen(mesh->name, LONGEST_STEM)});
    level.name = tb_arena_format(job->arena, "%.*s_lod%zu", length, mesh->name, mesh->lods.count + 1);
    for (size_t twin = 2; level.name && tb_table_get(&job->names, tb_name_key(level.name)); twin++) {
        level.name = tb_arena_format(job->arena, "%.*s_lod%zu_%zu", length, mesh->name, mesh->lods.count + 1, twin);
    }
    return level.name && tb_table_set(&job->names, tb_name_key(level.name), job) &&
           tb_push_in(job->arena, &mesh->lods, level.name) && tb_push_in(job->arena, &job->scene->meshes, level);
}

static bool add_levels(detailer *job, size_t source, uint32_t level_count) {
    tb_msg_Mesh welded = {0};
    tb_centered_mesh centered;
    if (!weld(&job->scene->meshes.items[source], &job->scratch, &welded) ||
        !tb_center_mesh(&welded, &job->scratch, &centered, NULL)) {
        return false;
    }
    uint32_t *indices = welded.indices.items;
    size_t count = welded.indices.count;
    const float *points = (const float *)centered.vertices;
    for (uint32_t level = 1; level <= level_count; level++) {
        size_t simpler = meshopt_simplify(indices, indices, count, points, centered.vertex_count, sizeof(tb_vec3),
                                          count / 6 * 3, ERROR_SHARE * (float)level, 0, NULL);
        if (simpler == 0 || simpler == count) {
            break;
        }
        count = simpler;
        tb_msg_Mesh simplified = {0};
        if (!extract(&welded, indices, count, job->arena, &simplified) || !add_level(job, source, simplified)) {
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
    tb_scene_cursor bodies = {0};
    for (const tb_msg_Body *body; (body = tb_next_body(scene, &bodies));) {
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
    tb_scene_cursor bodies = {0};
    for (const tb_msg_Body *body; (body = tb_next_body(scene, &bodies));) {
        is_asked |= asks_for_lod(body);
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
