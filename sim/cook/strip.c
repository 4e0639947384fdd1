#include "sim/cook/strip.h"

#include "sim/scene/members.h"
#include "sim/shape/precise.h"

enum {
    WAYS = 27 // from the centre of a cube to its corners, edges and faces, and nowhere
};

typedef struct stripper {
    tb_msg_Scene *scene;
    tb_table names;
    bool *is_needed; // for each mesh
} stripper;

static void need(stripper *job, const tb_msg_Mesh *mesh) {
    if (mesh) {
        job->is_needed[mesh - job->scene->meshes.items] = true;
    }
}

static void need_for_colliders(stripper *job, const tb_msg_Collider *colliders, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (colliders[i].which_shape == tb_msg_Collider_triangle_mesh_tag) {
            need(job, tb_find_mesh(&job->names, colliders[i].shape.triangle_mesh.mesh, NULL));
        }
    }
}

static void find_needed(stripper *job) {
    tb_scene_cursor bodies = {0};
    for (const tb_msg_Body *body; (body = tb_next_body(job->scene, &bodies));) {
        need_for_colliders(job, body->colliders.items, body->colliders.count);
        if (body->has_collision && (body->collision.complex_mesh || body->collision.lod > 0)) {
            need(job, tb_complex_mesh(&job->names, body->mesh, &body->collision));
        }
    }
    for (size_t i = 0; i < job->scene->meshes.count; i++) {
        const tb_msg_Mesh *mesh = &job->scene->meshes.items[i];
        for (size_t entry = 0; entry < mesh->cooked.count; entry++) {
            need_for_colliders(job, mesh->cooked.items[entry].colliders.items,
                               mesh->cooked.items[entry].colliders.count);
        }
    }
}

static tb_precise vertex_of(const tb_msg_Mesh *mesh, uint32_t index) {
    const double *vertex = &mesh->vertices.items[3 * (size_t)index];
    return (tb_precise){vertex[0], vertex[1], vertex[2]};
}

static uint32_t outermost(const tb_msg_Mesh *mesh, tb_precise way) {
    uint32_t best = 0;
    double most = -INFINITY;
    for (size_t i = 0; i < mesh->indices.count; i++) {
        double reach = tb_precise_dot(vertex_of(mesh, mesh->indices.items[i]), way);
        best = reach > most ? mesh->indices.items[i] : best;
        most = reach > most ? reach : most;
    }
    return best;
}

// What is left has the same bounds, by which a level set is placed, and gives a command a rough hull to spawn.
static bool strip(tb_msg_Mesh *mesh, tb_arena *arena) {
    uint32_t kept[WAYS];
    tb_precise points[WAYS];
    size_t count = 0;
    for (int way = 0; way < WAYS; way++) {
        const int steps[] = {way % 3 - 1, way / 3 % 3 - 1, way / 9 - 1};
        kept[count] = outermost(mesh, (tb_precise){steps[0], steps[1], steps[2]});
        points[count] = vertex_of(mesh, kept[count]);
        size_t first = 0;
        while (kept[first] != kept[count]) {
            first++;
        }
        count += first == count;
    }
    double *vertices = tb_arena_copy(arena, points, count * sizeof *points);
    if (vertices) {
        mesh->vertices.items = vertices;
        mesh->vertices.count = mesh->vertices.capacity = 3 * count;
        mesh->indices.count = 0;
    }
    return vertices != NULL;
}

bool tb_strip_render_meshes(tb_msg_Scene *scene, tb_arena *arena, tb_error *error) {
    stripper job = {.scene = scene, .is_needed = TB_NEW(arena, bool, scene->meshes.count)};
    bool is_done = job.is_needed ? tb_index_meshes(scene, &job.names, error) : tb_fail_memory(error);
    if (is_done) {
        find_needed(&job);
    }
    for (size_t i = 0; is_done && i < scene->meshes.count; i++) {
        tb_msg_Mesh *mesh = &scene->meshes.items[i];
        is_done = job.is_needed[i] || mesh->indices.count == 0 || strip(mesh, arena) || tb_fail_memory(error);
    }
    tb_table_free(&job.names);
    return is_done;
}
