// Turns a model into bodies and meshes, in metres with +Y up.
//
// Units and axes go into the vertices and positions, not into each body's scale and rotation: a crate that stands
// upright in a Z-up file in inches has no rotation and a scale of 1.
#include "sim/base/hash.h"
#include "sim/import/adjust.h"
#include "sim/import/model.h"
#include "sim/import/names.h"
#include "sim/scene/fields.h"

#include <float.h>
#include <math.h>

// Gathers triangles, and gives all corners at one position one vertex: files split them for normals and textures.
typedef struct welder {
    tb_map vertex_at; // by the hash of a position
    TB_ARRAY(double) vertices;
    TB_ARRAY(uint32_t) indices;
} welder;

// A field that names one of the scene's meshes, to be filled once their names are settled.
typedef struct mesh_use {
    const char **field;
    uint32_t mesh;
} mesh_use;

typedef struct converter {
    tb_reader *reader;
    const tb_model *model;
    tb_arena *arena;
    tb_msg_Scene *scene;
    tb_affine to_ours;
    tb_map mesh_for;                 // the scene's mesh, by the hash of a model's mesh and the map baked into it
    TB_ARRAY(mesh_use) mesh_uses;
} converter;

static const char *label(const char *name) {
    return name && *name ? name : "(unnamed)";
}

bool tb_model_check_placement(tb_reader *reader, const tb_model_node *node, const tb_affine *placement) {
    return tb_affine_fits_float(placement) ||
           tb_refuse(reader, "node \"%s\": its transform is NaN, infinite or too large", label(node->name));
}

void tb_model_warn_of_zero_scale(const tb_reader *reader, const tb_model_node *node) {
    tb_reader_warn(reader, "node \"%s\" is left out: its scale is zero", label(node->name));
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
        size_t vertex = tb_model_corner(mesh, i, mirrored);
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
            tb_model_warn_of_zero_scale(reader, node);
        } else if (part) {
            done = weld_mesh(reader, &weld, part, &map);
        }
    }
    done = done && (weld.indices.count > 0 || refuse_empty(reader)) && copy_welded(&weld, arena, mesh, reader->error);
    free_welder(&weld);
    return done;
}

// Finds or makes the scene's mesh for a node, with whatever a body cannot hold baked into it.
static bool share_mesh(converter *convert, const tb_model_node *node, uint32_t model_mesh, tb_affine baked, uint32_t *index) {
    uint64_t key = tb_hash_bytes(tb_hash_mix(model_mesh), &baked, sizeof baked);
    *index = tb_map_get(&convert->mesh_for, key);
    if (*index != TB_NONE) {
        return true;
    }
    tb_reader *reader = convert->reader;
    const tb_model_mesh *source = &convert->model->meshes.items[model_mesh];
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
    if (convert->model->is_physical) {
        return true;
    }
    const double mirror[3] = {copysign(1, scale[0]), copysign(1, scale[1]), copysign(1, scale[2])};
    tb_affine axes = tb_affine_mul(tb_affine_scaling(mirror), convert->model->axes);
    for (size_t i = 0; i < body->colliders.count; i++) {
        tb_swap_collider_axes(&body->colliders.items[i], &axes);
    }
    tb_resize_physics(body, (float)convert->model->metres_per_unit);
    return true;
}

static bool use_mesh(converter *convert, const tb_model_node *node, uint32_t mesh, tb_affine map, const char **field) {
    mesh_use use = {.field = field};
    return share_mesh(convert, node, mesh, map, &use.mesh) &&
           (tb_push_in(convert->reader->scratch, &convert->mesh_uses, use) || tb_fail_memory(convert->reader->error));
}

static bool use_collider_meshes(converter *convert, const tb_model_node *node, tb_msg_Body *body) {
    for (size_t i = 0; node->collider_meshes && i < body->colliders.count; i++) {
        tb_msg_Collider *collider = &body->colliders.items[i];
        bool is_level_set = collider->which_shape == tb_msg_Collider_level_set_tag;
        const char **field = is_level_set ? &collider->shape.level_set.mesh : &collider->shape.triangle_mesh.mesh;
        if ((is_level_set || collider->which_shape == tb_msg_Collider_triangle_mesh_tag) &&
            !use_mesh(convert, node, node->collider_meshes[i], convert->to_ours, field)) {
            return false;
        }
    }
    return true;
}

static void set_pose(tb_msg_Body *body, const tb_affine_parts *parts, bool has_mesh) {
    tb_vec3 scale = tb_affine_scale_of(parts);
    TB_SET_POSE(body, tb_affine_pose_of(parts));
    TB_SET_VEC3(body, scale, scale);
    body->scale_count = has_mesh && (scale.x != 1 || scale.y != 1 || scale.z != 1) ? 3 : 0;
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
    if (!tb_model_check_placement(reader, node, &world)) {
        return false;
    }
    tb_affine_parts parts;
    if (!tb_affine_split(&world, &parts) || tb_affine_determinant(&node->mesh_local) == 0) {
        tb_model_warn_of_zero_scale(reader, node);
        return true;
    }

    tb_msg_Body *body = &convert->scene->bodies.items[convert->scene->bodies.count++];
    *body = (tb_msg_Body){.type = plain_type};
    tb_affine baked = tb_affine_mul(parts.shear, tb_affine_mul(convert->to_ours, node->mesh_local));
    if ((node->physics && !copy_physics(convert, node->physics, parts.scale, body)) ||
        (mesh && !use_mesh(convert, node, node->mesh, baked, &body->mesh)) ||
        !use_collider_meshes(convert, node, body)) {
        return false;
    }
    body->id = model->joints.count > 0 ? (uint32_t)(node - model->nodes.items) + 1 : 0;
    body->name = (node->name && *node->name) || !mesh ? node->name : mesh->name;
    set_pose(body, &parts, mesh != NULL);
    memcpy(body->color, node->color.srgb, sizeof body->color);
    body->color_count = node->color.known ? 3 : 0;
    return true;
}

static bool copy_joints(const converter *convert) {
    tb_msg_Scene *scene = convert->scene;
    bool done = tb_reserve_in(convert->arena, &scene->joints, convert->model->joints.count);
    for (size_t i = 0; done && i < convert->model->joints.count; i++, scene->joints.count++) {
        done = tb_copy_message(&tb_type_Joint, &convert->model->joints.items[i], convert->arena, &scene->joints.items[i]);
    }
    return done;
}

static bool make_unique(const converter *convert, void *items, size_t count, size_t stride, size_t name_offset) {
    const char **names = TB_NEW(convert->reader->scratch, const char *, count);
    for (size_t i = 0; names && i < count; i++) {
        memcpy(&names[i], (char *)items + i * stride + name_offset, sizeof *names);
    }
    bool done = names && tb_make_names_unique(names, count, convert->arena);
    for (size_t i = 0; done && i < count; i++) {
        memcpy((char *)items + i * stride + name_offset, &names[i], sizeof *names);
    }
    return done;
}

#define MAKE_UNIQUE(convert, list, type) make_unique(convert, (list).items, (list).count, sizeof(type), offsetof(type, name))

static bool settle_names(const converter *convert) {
    tb_msg_Scene *scene = convert->scene;
    if (!MAKE_UNIQUE(convert, scene->meshes, tb_msg_Mesh) || !MAKE_UNIQUE(convert, scene->bodies, tb_msg_Body) ||
        !MAKE_UNIQUE(convert, scene->joints, tb_msg_Joint)) {
        return false;
    }
    for (size_t i = 0; i < convert->mesh_uses.count; i++) {
        const mesh_use *use = &convert->mesh_uses.items[i];
        *use->field = scene->meshes.items[use->mesh].name;
    }
    return true;
}

// With room for them all, the bodies stay where `mesh_uses` points.
static bool reserve_bodies(const converter *convert) {
    size_t count = 0;
    for (size_t i = 0; i < convert->model->nodes.count; i++) {
        const tb_model_node *node = &convert->model->nodes.items[i];
        count += node->mesh != TB_NONE || node->physics;
    }
    return tb_reserve_in(convert->arena, &convert->scene->bodies, count) || tb_fail_memory(convert->reader->error);
}

bool tb_model_to_scene(tb_reader *reader, const tb_model *model, tb_msg_Body_Type plain_type, tb_arena *arena,
                       tb_msg_Scene *scene) {
    *scene = model->setting;
    converter convert = {reader, model, arena, scene, .to_ours = conversion_to_ours(model)};
    const tb_affine *placements = place_nodes(reader, model);
    bool done = placements && reserve_bodies(&convert);
    for (size_t i = 0; done && i < model->nodes.count; i++) {
        done = add_body(&convert, &model->nodes.items[i], placements[i], plain_type);
    }
    tb_map_free(&convert.mesh_for);
    return done && (scene->bodies.count > 0 || refuse_empty(reader)) &&
           ((copy_joints(&convert) && settle_names(&convert)) || tb_fail_memory(reader->error));
}
