#include "sim/scene/geometry.h"

#include "proto/codec.h"
#include "sim/scene/limits.h"

typedef struct tb_mesh_triangles {
    tb_mesh *mesh; // built when a collider first needs it
    tb_vec3 origin;
    bool has_none;
} tb_mesh_triangles;

struct tb_shared_shape {
    tb_table *table;
    tb_bytes key; // stored after this struct
    size_t users;

    // One of these, unless making it failed.
    tb_hull *hull;
    tb_heightfield *heightfield;
    tb_level_set *level_set;

    tb_vec3 origin; // of a level set
    size_t cells;
};

// What the engine's form of one collider borrows.
typedef struct borrowing {
    tb_geometry *geometry;
    tb_arena *scratch;
    tb_shared_shape *shared;
    const tb_msg_Mesh *mesh;
} borrowing;

static void forget_triangles(tb_geometry *geometry, size_t kept) {
    while (geometry->triangles.count > kept) {
        tb_mesh *mesh = geometry->triangles.items[--geometry->triangles.count].mesh;
        if (mesh) {
            tb_mesh_release(mesh);
        }
    }
}

void tb_geometry_rewind(tb_geometry *geometry, size_t addition_count) {
    tb_mesh_list_rewind(&geometry->meshes, addition_count);
    forget_triangles(geometry, geometry->meshes.scene.meshes.count);
}

void tb_geometry_free(tb_geometry *geometry) {
    forget_triangles(geometry, 0);
    tb_array_free(&geometry->triangles);
    tb_mesh_list_free(&geometry->meshes);
    tb_table_free(&geometry->hulls);
    tb_table_free(&geometry->heightfields);
    tb_table_free(&geometry->level_sets);
}

static bool build_mesh(tb_geometry *geometry, const tb_msg_Mesh *mesh, tb_error *error) {
    size_t index = tb_place_of_mesh(&geometry->meshes, mesh);
    while (geometry->triangles.count <= index) {
        if (!tb_push(&geometry->triangles, (tb_mesh_triangles){0})) {
            return tb_fail_memory(error);
        }
    }
    tb_mesh_triangles *triangles = &geometry->triangles.items[index];
    if (triangles->mesh || triangles->has_none) {
        return triangles->mesh ||
               tb_fail(error, TB_INVALID, "mesh \"%s\": it has no triangle to collide with", mesh->name);
    }
    tb_arena scratch = {0};
    tb_centered_mesh centered;
    tb_error cause = {0};
    if (tb_center_mesh(mesh, &scratch, &centered, &cause)) {
        triangles->origin = centered.origin;
        triangles->mesh = tb_mesh_create(centered.vertices, centered.vertex_count, mesh->indices.items,
                                         mesh->indices.count / 3, &cause);
    }
    tb_arena_free(&scratch);
    triangles->has_none = cause.code == TB_INVALID;
    return triangles->mesh || tb_fail(error, cause.code, "mesh \"%s\": %s", mesh->name, cause.message);
}

static tb_mesh *borrow_mesh(void *context, const char *name, tb_vec3 *origin, tb_error *error) {
    borrowing *borrowed = context;
    tb_geometry *geometry = borrowed->geometry;
    borrowed->mesh = tb_find_mesh(&geometry->meshes.names, name, error);
    if (!borrowed->mesh || !build_mesh(geometry, borrowed->mesh, error)) {
        return NULL;
    }
    const tb_mesh_triangles *triangles =
        &geometry->triangles.items[tb_place_of_mesh(&geometry->meshes, borrowed->mesh)];
    *origin = triangles->origin;
    return triangles->mesh;
}

// Its first user has yet to make the shape. NULL, with `error` set, when memory runs out.
static tb_shared_shape *share(borrowing *borrowed, tb_table *table, tb_bytes key, tb_error *error) {
    tb_shared_shape *shared = tb_table_get(table, key);
    if (!shared) {
        shared = tb_table_add_owned(table, sizeof *shared, &key);
        if (!shared) {
            (void)tb_fail_memory(error);
            return NULL;
        }
        *shared = (tb_shared_shape){.table = table, .key = key};
    }
    shared->users++;
    borrowed->shared = shared;
    return shared;
}

static tb_hull *borrow_hull(void *context, const tb_vec3 *points, size_t count, tb_error *error) {
    borrowing *borrowed = context;
    tb_bytes key = {(const uint8_t *)points, count * sizeof *points};
    tb_shared_shape *shared = share(borrowed, &borrowed->geometry->hulls, key, error);
    if (shared && !shared->hull) {
        shared->hull = tb_hull_create(points, count, TB_HULL_MAX_VERTICES, error);
    }
    return shared ? shared->hull : NULL;
}

static tb_heightfield *borrow_heightfield(void *context, const tb_msg_Heightfield *field, tb_error *error) {
    borrowing *borrowed = context;
    tb_bytes key;
    tb_shared_shape *shared =
        tb_encode(&tb_type_Heightfield, field, borrowed->scratch, &key, error)
            ? share(borrowed, &borrowed->geometry->heightfields, key.size ? key : tb_name_key(NULL), error)
            : NULL;
    if (shared && !shared->heightfield) {
        shared->heightfield =
            tb_heightfield_create(field->rows, field->columns, field->cell_size, field->heights.items, error);
    }
    return shared ? shared->heightfield : NULL;
}

static tb_level_set *load_level_set(const tb_msg_CookedLevelSet *cooked, tb_error *error) {
    if (cooked->counts.count != 3) {
        tb_error_set(error, TB_INVALID, "its level set's counts has %zu numbers, and needs 3", cooked->counts.count);
        return NULL;
    }
    tb_distance_grid grid = {.origin = TB_GET_VEC3(cooked, origin, tb_splat(0)),
                             .spacing = TB_GET_VEC3(cooked, spacing, tb_splat(0)),
                             .values = cooked->distances.items};
    memcpy(grid.counts, cooked->counts.items, sizeof grid.counts);
    return tb_level_set_from_grid(&grid, cooked->distances.count, error);
}

// A body made on a running world may ask for a resolution that was not cooked.
static bool make_level_set(borrowing *borrowed, uint32_t resolution, tb_shared_shape *shared, tb_error *error) {
    const tb_msg_Mesh *mesh = borrowed->mesh;
    size_t side = resolution <= TB_LEVEL_SET_MAX_RESOLUTION ? resolution : 0;
    shared->cells = side * side * side;
    borrowed->geometry->level_set_cells += shared->cells;
    if (borrowed->geometry->level_set_cells > TB_MAX_LEVEL_SET_CELLS) {
        return tb_fail(error, TB_TOO_LARGE, "a world's level sets may have at most %d cells", TB_MAX_LEVEL_SET_CELLS);
    }
    tb_centered_mesh centered;
    if (!tb_center_mesh(mesh, borrowed->scratch, &centered, error)) {
        return false;
    }
    const tb_msg_CookedLevelSet *cooked = side ? tb_find_level_set(mesh, resolution) : NULL;
    shared->origin = centered.origin;
    shared->level_set = cooked ? load_level_set(cooked, error)
                               : tb_level_set_create(centered.vertices, centered.vertex_count, mesh->indices.items,
                                                     mesh->indices.count / 3, resolution, error);
    return shared->level_set || tb_fail_at(error, "mesh \"%s\"", mesh->name);
}

static tb_level_set *borrow_level_set(void *context, const char *name, uint32_t resolution, tb_vec3 *origin,
                                      tb_error *error) {
    borrowing *borrowed = context;
    tb_geometry *geometry = borrowed->geometry;
    borrowed->mesh = tb_find_mesh(&geometry->meshes.names, name, error);
    if (!borrowed->mesh) {
        return NULL;
    }
    const size_t key[] = {tb_place_of_mesh(&geometry->meshes, borrowed->mesh), resolution};
    tb_shared_shape *shared =
        share(borrowed, &geometry->level_sets, (tb_bytes){(const uint8_t *)key, sizeof key}, error);
    if (!shared || (!shared->level_set && !make_level_set(borrowed, resolution, shared, error))) {
        return NULL;
    }
    *origin = shared->origin;
    return shared->level_set;
}

static void respell(tb_msg_Collider *message, const tb_collider *collider, const tb_msg_Mesh *mesh) {
    TB_SET_VEC3(message, position, TB_GET_VEC3(message, position, tb_splat(0)));
    TB_SET_QUAT(message, rotation, collider->pose.rotation);
    const tb_shape *shape = &collider->shape;
    if (shape->kind == TB_HULL) {
        message->shape.convex =
            (tb_msg_Convex){{(float *)shape->hull->vertices, 3 * (size_t)shape->hull->vertex_count, 0}};
    } else if (shape->kind == TB_HEIGHTFIELD) {
        message->shape.heightfield.heights.items = (float *)shape->heightfield->heights;
    } else if (shape->kind == TB_PLANE) {
        TB_SET_VEC3(&message->shape.plane, normal, shape->plane.normal);
        message->shape.plane.offset = shape->plane.offset;
    } else if (mesh && shape->kind == TB_MESH) {
        message->shape.triangle_mesh.mesh = mesh->name;
    } else if (mesh) {
        tb_msg_LevelSet *set = &message->shape.level_set;
        set->mesh = mesh->name;
        set->resolution = TB_GET(set, resolution, TB_LEVEL_SET_DEFAULT_RESOLUTION);
        set->has_resolution = true;
    }
}

bool tb_geometry_lend(tb_geometry *geometry, tb_msg_Collider *message, tb_arena *scratch, tb_collider *collider,
                      tb_shared_shape **shared, tb_error *error) {
    borrowing borrowed = {.geometry = geometry, .scratch = scratch};
    tb_geometry_source source = {borrow_hull, borrow_mesh, borrow_heightfield, borrow_level_set, &borrowed};
    bool is_read = tb_collider_from_message(message, &source, collider, error);
    *shared = borrowed.shared;
    if (is_read) {
        respell(message, collider, borrowed.mesh);
    }
    return is_read;
}

void tb_geometry_return(tb_geometry *geometry, tb_shared_shape *shared) {
    if (!shared || --shared->users > 0) {
        return;
    }
    tb_table_remove(shared->table, shared->key);
    if (shared->hull) {
        tb_hull_release(shared->hull);
    } else if (shared->heightfield) {
        tb_heightfield_release(shared->heightfield);
    } else if (shared->level_set) {
        tb_level_set_release(shared->level_set);
    }
    geometry->level_set_cells -= shared->cells;
    free(shared);
}
