// Turns a model into bodies and meshes, in metres with +Y up.
//
// Units and axes go into the vertices and positions, not into each body's scale and rotation: a crate that stands
// upright in a Z-up file in inches has no rotation and a scale of 1.
#include "sim/base/hash.h"
#include "sim/import/adjust.h"
#include "sim/import/model.h"
#include "sim/import/names.h"

#include <float.h>
#include <math.h>

// Gathers triangles, and gives all corners at one position one vertex: files split them for normals and textures.
typedef struct welder {
    tb_map vertex_at; // by the hash of a position
    TB_ARRAY(double) vertices;
    TB_ARRAY(uint32_t) indices;
} welder;

typedef struct converter {
    tb_reader *reader;
    const tb_model *model;
    tb_arena *arena;
    tb_msg_Scene *scene;
    tb_affine to_ours;
    tb_map mesh_for;                 // the scene's mesh, by the hash of a model's mesh and the map baked into it
    TB_ARRAY(uint32_t) mesh_of_body; // names are settled last
} converter;

static const char *label(const char *name) {
    return name && *name ? name : "(unnamed)";
}

static bool same_point(const double a[3], const double b[3]) {
    return a[0] == b[0] && a[1] == b[1] && a[2] == b[2];
}

static bool weld_corner(welder *weld, const double point[3]) {
    uint64_t key = tb_hash_bytes(0, point, 3 * sizeof *point);
    uint32_t vertex = tb_map_get(&weld->vertex_at, key);
    if (vertex >= weld->vertices.count / 3 || !same_point(&weld->vertices.items[3 * (size_t)vertex], point)) {
        vertex = (uint32_t)(weld->vertices.count / 3);
        if (!tb_push(&weld->vertices, point[0]) || !tb_push(&weld->vertices, point[1]) ||
            !tb_push(&weld->vertices, point[2]) || !tb_map_set(&weld->vertex_at, key, vertex)) {
            return false;
        }
    }
    return tb_push(&weld->indices, vertex);
}

static bool weld_mesh(tb_reader *reader, welder *weld, const tb_model_mesh *mesh, const tb_affine *map) {
    bool mirrored = tb_affine_determinant(map) < 0;
    for (size_t i = 0; i < mesh->indices.count; i++) {
        size_t corner = mirrored ? i - i % 3 + (3 - i % 3) % 3 : i;
        size_t vertex = mesh->indices.items[corner];
        double point[3];
        tb_affine_apply(map, &mesh->vertices.items[3 * vertex], point);
        if (!(fabs(point[0]) + fabs(point[1]) + fabs(point[2]) <= FLT_MAX)) {
            return tb_refuse(reader, "mesh \"%s\": vertex %zu is NaN, infinite or too large", label(mesh->name),
                             vertex);
        }
        if (!weld_corner(weld, point)) {
            return tb_fail_memory(reader->error);
        }
    }
    return true;
}

static bool copy_welded(const welder *weld, tb_arena *arena, tb_msg_Mesh *mesh, tb_error *error) {
    mesh->vertices.items = tb_arena_copy(arena, weld->vertices.items, weld->vertices.count * sizeof(double));
    mesh->vertices.count = mesh->vertices.capacity = weld->vertices.count;
    mesh->indices.items = tb_arena_copy(arena, weld->indices.items, weld->indices.count * sizeof(uint32_t));
    mesh->indices.count = mesh->indices.capacity = weld->indices.count;
    return (mesh->vertices.items && mesh->indices.items) || tb_fail_memory(error);
}

static void free_welder(welder *weld) {
    tb_map_free(&weld->vertex_at);
    tb_array_free(&weld->vertices);
    tb_array_free(&weld->indices);
}

static tb_affine conversion_to_ours(const tb_model *model) {
    double unit = model->metres_per_unit;
    return tb_affine_mul(model->axes, tb_affine_scaling((const double[]){unit, unit, unit}));
}

// For each node, the map from its frame to the file's. NULL is an error.
static tb_affine *place_nodes(tb_reader *reader, const tb_model *model) {
    tb_affine *placements = TB_NEW(reader->scratch, tb_affine, model->nodes.count);
    if (!placements) {
        (void)tb_fail_memory(reader->error);
        return NULL;
    }
    for (size_t i = 0; i < model->nodes.count; i++) {
        const tb_model_node *node = &model->nodes.items[i];
        placements[i] = node->parent == TB_NONE ? node->local : tb_affine_mul(placements[node->parent], node->local);
    }
    return placements;
}

static const tb_model_mesh *triangles_of(const tb_model *model, const tb_model_node *node) {
    const tb_model_mesh *mesh = node->mesh == TB_NONE ? NULL : &model->meshes.items[node->mesh];
    return mesh && mesh->indices.count > 0 ? mesh : NULL;
}

static bool refuse_empty(tb_reader *reader) {
    return tb_refuse(reader, "it holds no faces, so there is nothing to collide with");
}

bool tb_model_to_mesh(tb_reader *reader, const tb_model *model, tb_arena *arena, tb_msg_Mesh *mesh) {
    const tb_affine *placements = place_nodes(reader, model);
    welder weld = {0};
    bool done = placements != NULL;
    for (size_t i = 0; done && i < model->nodes.count; i++) {
        const tb_model_node *node = &model->nodes.items[i];
        const tb_model_mesh *part = triangles_of(model, node);
        tb_affine map = tb_affine_mul(conversion_to_ours(model), tb_affine_mul(placements[i], node->mesh_local));
        if (part && tb_affine_determinant(&map) == 0) {
            tb_reader_warn(reader, "node \"%s\" is left out: its scale is zero", label(node->name));
        } else if (part) {
            done = weld_mesh(reader, &weld, part, &map);
        }
    }
    done = done && (weld.indices.count > 0 || refuse_empty(reader)) && copy_welded(&weld, arena, mesh, reader->error);
    free_welder(&weld);
    return done;
}

// Finds or makes the scene's mesh for a node, with whatever a body cannot hold baked into it.
static bool share_mesh(converter *convert, const tb_model_node *node, tb_affine shear, uint32_t *index) {
    tb_affine baked = tb_affine_mul(shear, tb_affine_mul(convert->to_ours, node->mesh_local));
    uint64_t key = tb_hash_bytes(tb_hash_mix(node->mesh), &baked, sizeof baked);
    *index = tb_map_get(&convert->mesh_for, key);
    if (*index != TB_NONE) {
        return true;
    }
    tb_reader *reader = convert->reader;
    const tb_model_mesh *source = &convert->model->meshes.items[node->mesh];
    const char *name = source->name && *source->name ? source->name : node->name;
    tb_msg_Mesh mesh = {.name = name && *name ? name : "mesh"};
    welder weld = {0};
    bool done = weld_mesh(reader, &weld, source, &baked) && copy_welded(&weld, convert->arena, &mesh, reader->error);
    free_welder(&weld);
    *index = (uint32_t)convert->scene->meshes.count;
    return done && ((tb_push_in(convert->arena, &convert->scene->meshes, mesh) &&
                     tb_map_set(&convert->mesh_for, key, *index)) ||
                    tb_fail_memory(reader->error));
}

static bool copy_physics(const converter *convert, const tb_msg_Body *physics, const double scale[3],
                         tb_msg_Body *body) {
    if (!tb_copy_message(&tb_type_Body, physics, convert->arena, body)) {
        return tb_fail_memory(convert->reader->error);
    }
    const double mirror[3] = {copysign(1, scale[0]), copysign(1, scale[1]), copysign(1, scale[2])};
    tb_affine axes = tb_affine_mul(tb_affine_scaling(mirror), convert->model->axes);
    for (size_t i = 0; i < body->colliders.count; i++) {
        tb_swap_collider_axes(&body->colliders.items[i], &axes);
    }
    tb_resize_physics(body, (float)convert->model->metres_per_unit);
    return true;
}

static void set_pose(tb_msg_Body *body, const tb_affine_parts *parts, bool has_mesh) {
    bool scaled = false;
    for (int i = 0; i < 3; i++) {
        body->position[i] = (float)parts->position[i];
        // A rotation stored as floats leaves its axes a hair longer or shorter than 1.
        body->scale[i] = fabs(parts->scale[i] - 1) < 1e-6 ? 1 : (float)parts->scale[i];
        scaled |= body->scale[i] != 1;
    }
    for (int i = 0; i < 4; i++) {
        body->rotation[i] = (float)parts->rotation[i];
    }
    body->position_count = 3;
    body->rotation_count = 4;
    body->scale_count = scaled && has_mesh ? 3 : 0;
}

static bool add_body(converter *convert, const tb_model_node *node, tb_affine placement, tb_msg_Body_Type plain_type) {
    tb_reader *reader = convert->reader;
    const tb_model *model = convert->model;
    const tb_model_mesh *mesh = triangles_of(model, node);
    if (!mesh && !node->physics) {
        if (node->mesh != TB_NONE) {
            tb_reader_warn(reader, "node \"%s\" is left out: its mesh has no faces", label(node->name));
        }
        return true;
    }
    tb_affine world = tb_affine_mul(model->axes, tb_affine_mul(placement, tb_affine_transpose(model->axes)));
    for (int i = 0; i < 3; i++) {
        world.columns[3][i] *= model->metres_per_unit;
    }
    if (!tb_affine_fits_float(&world)) {
        return tb_refuse(reader, "node \"%s\": its transform is NaN, infinite or too large", label(node->name));
    }
    tb_affine_parts parts;
    if (!tb_affine_split(&world, &parts) || tb_affine_determinant(&node->mesh_local) == 0) {
        tb_reader_warn(reader, "node \"%s\" is left out: its scale is zero", label(node->name));
        return true;
    }

    tb_msg_Body body = {.type = plain_type};
    uint32_t mesh_index = TB_NONE;
    if ((node->physics && !copy_physics(convert, node->physics, parts.scale, &body)) ||
        (mesh && !share_mesh(convert, node, parts.shear, &mesh_index))) {
        return false;
    }
    body.name = (node->name && *node->name) || !mesh ? node->name : mesh->name;
    set_pose(&body, &parts, mesh != NULL);
    memcpy(body.color, node->color.srgb, sizeof body.color);
    body.color_count = node->color.known ? 3 : 0;
    return (tb_push_in(convert->arena, &convert->scene->bodies, body) &&
            tb_push_in(reader->scratch, &convert->mesh_of_body, mesh_index)) ||
           tb_fail_memory(reader->error);
}

static bool settle_names(const converter *convert) {
    tb_msg_Scene *scene = convert->scene;
    const char **mesh_names = TB_NEW(convert->reader->scratch, const char *, scene->meshes.count);
    const char **body_names = TB_NEW(convert->reader->scratch, const char *, scene->bodies.count);
    if (!mesh_names || !body_names) {
        return false;
    }
    for (size_t i = 0; i < scene->meshes.count; i++) {
        mesh_names[i] = scene->meshes.items[i].name;
    }
    for (size_t i = 0; i < scene->bodies.count; i++) {
        body_names[i] = scene->bodies.items[i].name;
    }
    if (!tb_make_names_unique(mesh_names, scene->meshes.count, convert->arena) ||
        !tb_make_names_unique(body_names, scene->bodies.count, convert->arena)) {
        return false;
    }
    for (size_t i = 0; i < scene->meshes.count; i++) {
        scene->meshes.items[i].name = mesh_names[i];
    }
    for (size_t i = 0; i < convert->mesh_of_body.count; i++) {
        uint32_t mesh = convert->mesh_of_body.items[i];
        scene->bodies.items[i].name = body_names[i];
        scene->bodies.items[i].mesh = mesh == TB_NONE ? NULL : mesh_names[mesh];
    }
    return true;
}

bool tb_model_to_scene(tb_reader *reader, const tb_model *model, tb_msg_Body_Type plain_type, tb_arena *arena,
                       tb_msg_Scene *scene) {
    *scene = (tb_msg_Scene){0};
    converter convert = {reader, model, arena, scene, .to_ours = conversion_to_ours(model)};
    const tb_affine *placements = place_nodes(reader, model);
    bool done = placements != NULL;
    for (size_t i = 0; done && i < model->nodes.count; i++) {
        done = add_body(&convert, &model->nodes.items[i], placements[i], plain_type);
    }
    tb_map_free(&convert.mesh_for);
    return done && (scene->bodies.count > 0 || refuse_empty(reader)) &&
           (settle_names(&convert) || tb_fail_memory(reader->error));
}
