// Checking, finding and recentring a scene's meshes.
#include "sim/scene/collision.h"

#include "sim/scene/limits.h"

// A mesh's own unit may be far below a metre, so this only keeps floats finite. The engine checks the scaled result.
#define FARTHEST_VERTEX 1e15

// Within this many of its own lengths from the pivot, a mesh loses too little precision to be worth recentring.
#define NEAR_PIVOT 4.0

bool tb_fail_in(tb_error *error, const char *list, size_t index, const char *name) {
    return name ? tb_fail_at(error, "%s[%zu] (\"%.100s\")", list, index, name)
                : tb_fail_at(error, "%s[%zu]", list, index);
}

bool tb_check_triangle_count(size_t count, tb_error *error) {
    return count <= TB_MAX_MESH_TRIANGLES ||
           tb_fail(error, TB_TOO_LARGE, "a mesh may have at most %d triangles", TB_MAX_MESH_TRIANGLES);
}

bool tb_check_name_length(const char *field, const char *name, tb_error *error) {
    return tb_name_key(name).size <= TB_MAX_NAME_LENGTH ||
           tb_fail(error, TB_TOO_LARGE, "%s is longer than %d bytes", field, TB_MAX_NAME_LENGTH);
}

bool tb_check_mesh(const tb_msg_Mesh *mesh, tb_error *error) {
    if (mesh->file) {
        return tb_fail(error, TB_INVALID, "its file \"%s\" has not been imported", mesh->file);
    }
    if (mesh->vertices.count == 0 || mesh->vertices.count % 3) {
        return tb_fail(error, TB_INVALID, "vertices has %zu numbers, and needs three for each of at least one vertex",
                       mesh->vertices.count);
    }
    if (mesh->indices.count % 3) {
        return tb_fail(error, TB_INVALID, "indices has %zu numbers, and needs three for each triangle",
                       mesh->indices.count);
    }
    if (!tb_check_triangle_count(mesh->indices.count / 3, error)) {
        return false;
    }
    for (size_t i = 0; i < mesh->vertices.count; i++) {
        if (!(fabs(mesh->vertices.items[i]) <= FARTHEST_VERTEX)) {
            return tb_fail(error, TB_INVALID, "vertices[%zu] is %g, which is not a finite number within %g", i,
                           mesh->vertices.items[i], FARTHEST_VERTEX);
        }
    }
    for (size_t i = 0; i < mesh->indices.count; i++) {
        if (mesh->indices.items[i] >= mesh->vertices.count / 3) {
            return tb_fail(error, TB_INVALID, "indices[%zu]: index %u is past the mesh's %zu vertices", i,
                           mesh->indices.items[i], mesh->vertices.count / 3);
        }
    }
    if (mesh->cooked.count > TB_MAX_COOKED_VARIANTS || mesh->level_sets.count > TB_MAX_COOKED_VARIANTS) {
        return tb_fail(error, TB_TOO_LARGE, "it is cooked in more than %d ways", TB_MAX_COOKED_VARIANTS);
    }
    return true;
}

bool tb_check_mesh_name(const char *name, tb_error *error) {
    return name && *name ? tb_check_name_length("name", name, error) : tb_fail(error, TB_INVALID, "name is missing");
}

static bool index_mesh(tb_msg_Mesh *mesh, tb_table *index, tb_error *error) {
    tb_bytes key = tb_name_key(mesh->name);
    if (!tb_check_mesh_name(mesh->name, error)) {
        return false;
    }
    if (tb_table_get(index, key)) {
        return tb_fail(error, TB_INVALID, "another mesh has the same name");
    }
    return tb_check_mesh(mesh, error) && (tb_table_set(index, key, mesh) || tb_fail_memory(error));
}

bool tb_check_lods(const tb_msg_Mesh *mesh, const tb_table *index, tb_error *error) {
    for (size_t i = 0; i < mesh->lods.count; i++) {
        if (!tb_find_mesh(index, mesh->lods.items[i], error)) {
            return tb_fail_in(error, "lods", i, NULL);
        }
    }
    return true;
}

bool tb_index_meshes(const tb_msg_Scene *scene, tb_table *index, tb_error *error) {
    *index = (tb_table){0};
    for (size_t i = 0; i < scene->meshes.count; i++) {
        if (!index_mesh(&scene->meshes.items[i], index, error)) {
            return tb_fail_in(error, "meshes", i, scene->meshes.items[i].name);
        }
    }
    for (size_t i = 0; i < scene->meshes.count; i++) {
        if (!tb_check_lods(&scene->meshes.items[i], index, error)) {
            return tb_fail_in(error, "meshes", i, scene->meshes.items[i].name);
        }
    }
    return true;
}

tb_msg_Mesh *tb_find_mesh(const tb_table *index, const char *name, tb_error *error) {
    tb_msg_Mesh *mesh = tb_table_get(index, tb_name_key(name));
    if (!mesh) {
        tb_error_set(error, TB_INVALID, "there is no mesh named \"%s\"", name ? name : "");
    }
    return mesh;
}

tb_msg_Mesh *tb_complex_mesh(const tb_table *index, const char *own, const tb_msg_Collision *options) {
    if (options && options->complex_mesh) {
        return tb_find_mesh(index, options->complex_mesh, NULL);
    }
    tb_msg_Mesh *mesh = tb_table_get(index, tb_name_key(own));
    if (!mesh || !options || options->lod == 0 || mesh->lods.count == 0) {
        return mesh;
    }
    size_t level = options->lod < mesh->lods.count ? options->lod : mesh->lods.count;
    return tb_find_mesh(index, mesh->lods.items[level - 1], NULL);
}

const tb_msg_CookedLevelSet *tb_find_level_set(const tb_msg_Mesh *mesh, uint32_t resolution) {
    for (size_t i = 0; i < mesh->level_sets.count; i++) {
        if (mesh->level_sets.items[i].resolution == resolution) {
            return &mesh->level_sets.items[i];
        }
    }
    return NULL;
}

// The vertices that count are the triangles' corners, or all of them if there is no triangle.
static size_t corner_count(const tb_msg_Mesh *mesh) {
    return mesh->indices.count ? mesh->indices.count : mesh->vertices.count / 3;
}

static size_t corner_vertex(const tb_msg_Mesh *mesh, size_t corner) {
    return mesh->indices.count ? mesh->indices.items[corner] : corner;
}

static tb_vec3 choose_origin(const tb_msg_Mesh *mesh) {
    double low[3] = {DBL_MAX, DBL_MAX, DBL_MAX};
    double high[3] = {-DBL_MAX, -DBL_MAX, -DBL_MAX};
    for (size_t corner = 0; corner < corner_count(mesh); corner++) {
        const double *vertex = &mesh->vertices.items[3 * corner_vertex(mesh, corner)];
        for (int axis = 0; axis < 3; axis++) {
            low[axis] = vertex[axis] < low[axis] ? vertex[axis] : low[axis];
            high[axis] = vertex[axis] > high[axis] ? vertex[axis] : high[axis];
        }
    }
    double longest = fmax(high[0] - low[0], fmax(high[1] - low[1], high[2] - low[2]));
    tb_vec3 center =
        tb_v3((float)((low[0] + high[0]) / 2), (float)((low[1] + high[1]) / 2), (float)((low[2] + high[2]) / 2));
    return tb_largest(tb_abs(center)) > NEAR_PIVOT * longest ? center : tb_splat(0);
}

static tb_vec3 vertex_from(const tb_msg_Mesh *mesh, size_t index, tb_vec3 origin) {
    const double *vertex = &mesh->vertices.items[3 * index];
    return tb_v3((float)(vertex[0] - origin.x), (float)(vertex[1] - origin.y), (float)(vertex[2] - origin.z));
}

bool tb_center_mesh(const tb_msg_Mesh *mesh, tb_arena *arena, tb_centered_mesh *centered, tb_error *error) {
    size_t count = mesh->vertices.count / 3;
    *centered = (tb_centered_mesh){choose_origin(mesh), TB_NEW_RAW(arena, tb_vec3, count), count, TB_AABB_EMPTY};
    if (!centered->vertices) {
        return tb_fail_memory(error);
    }
    tb_vec3 first_used = vertex_from(mesh, corner_vertex(mesh, 0), centered->origin);
    for (size_t i = 0; i < count; i++) {
        centered->vertices[i] = first_used;
    }
    for (size_t corner = 0; corner < corner_count(mesh); corner++) {
        size_t index = corner_vertex(mesh, corner);
        centered->vertices[index] = vertex_from(mesh, index, centered->origin);
        centered->bounds = tb_aabb_include(centered->bounds, centered->vertices[index]);
    }
    return true;
}

bool tb_describe_level_set(const tb_level_set *set, tb_arena *arena, tb_msg_CookedLevelSet *cooked) {
    const tb_distance_grid *grid = tb_level_set_grid(set);
    TB_SET_VEC3(cooked, origin, grid->origin);
    TB_SET_VEC3(cooked, spacing, grid->spacing);
    cooked->counts.count = 3;
    cooked->counts.items = tb_arena_copy(arena, grid->counts, sizeof grid->counts);
    cooked->distances.count = (size_t)grid->counts[0] * grid->counts[1] * grid->counts[2];
    cooked->distances.items = tb_arena_copy(arena, grid->values, cooked->distances.count * sizeof(float));
    return cooked->counts.items && cooked->distances.items;
}
