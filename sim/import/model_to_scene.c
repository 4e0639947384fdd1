// Turns a model into bodies and meshes, in metres with +Y up.
//
// Units and axes go into the vertices and positions, not into each body's scale and rotation: a crate that stands
// upright in a Z-up file in inches has no rotation and a scale of 1.
#include "sim/base/hash.h"
#include "sim/import/adjust.h"
#include "sim/import/names.h"
#include "sim/import/parts.h"
#include "sim/import/proxies.h"
#include "sim/import/weld.h"
#include "sim/scene/fields.h"

#include <math.h>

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
    tb_map mesh_for; // the scene's mesh, by the hash of a model's mesh and the map baked into it
    TB_ARRAY(mesh_use) mesh_uses;
} converter;

static tb_affine conversion_to_ours(const tb_model *model) {
    double unit = model->metres_per_unit;
    return tb_affine_mul(model->axes, tb_affine_scaling((const double[]){unit, unit, unit}));
}

static bool refuse_empty(tb_reader *reader) {
    return tb_refuse(reader, "it holds no faces, so there is nothing to collide with");
}

static bool note_use(converter *convert, const char **field, uint32_t mesh) {
    return tb_push_in(convert->reader->scratch, &convert->mesh_uses, (mesh_use){field, mesh}) ||
           tb_fail_memory(convert->reader->error);
}

static bool add_triangles(converter *convert, uint32_t model_mesh, const tb_affine *map, const char *name,
                          uint32_t *index) {
    tb_msg_Mesh mesh = {.name = name};
    *index = (uint32_t)convert->scene->meshes.count;
    return tb_weld_mesh(convert->reader, &convert->model->meshes.items[model_mesh], map, convert->arena, &mesh) &&
           ((name && tb_push_in(convert->arena, &convert->scene->meshes, mesh)) ||
            tb_fail_memory(convert->reader->error));
}

// Makes a mesh of a part, and has `field` name it.
static bool use_part(converter *convert, const tb_model_part *part, tb_affine baked, const char *name,
                     const char **field) {
    tb_affine map = tb_affine_mul(baked, part->map);
    uint32_t index = 0;
    return add_triangles(convert, part->mesh, &map, name, &index) && note_use(convert, field, index);
}

// Triangle meshes come last, when there is room for all and the list can no longer move from under `mesh_uses`.
static bool make_colliders(converter *convert, const tb_model_parts *proxies, tb_affine baked, const char *name,
                           tb_msg_CookedCollision *made) {
    tb_reader *reader = convert->reader;
    bool done = true;
    for (size_t i = 0; done && i < proxies->count; i++) {
        const tb_model_part *proxy = &proxies->items[i];
        tb_affine map = tb_affine_mul(baked, proxy->map);
        done = proxy->kind == TB_MESH || tb_add_proxy_colliders(reader, &convert->model->meshes.items[proxy->mesh],
                                                                proxy->kind, &map, convert->arena, made);
    }
    for (size_t i = 0; done && i < proxies->count; i++) {
        if (proxies->items[i].kind != TB_MESH) {
            continue;
        }
        if (!tb_reserve_in(convert->arena, &made->colliders, made->colliders.count + proxies->count - i)) {
            return tb_fail_memory(reader->error);
        }
        tb_msg_Collider *collider = &made->colliders.items[made->colliders.count++];
        *collider = (tb_msg_Collider){.which_shape = tb_msg_Collider_triangle_mesh_tag};
        done = use_part(convert, &proxies->items[i], baked, tb_arena_format(reader->scratch, "%s_collision", name),
                        &collider->shape.triangle_mesh.mesh);
    }
    return done;
}

// A mesh with its levels of detail and the artist's collision.
static bool add_mesh(converter *convert, uint32_t model_mesh, tb_affine baked, const char *name, uint32_t *index) {
    tb_reader *reader = convert->reader;
    const tb_model_mesh *source = &convert->model->meshes.items[model_mesh];
    tb_msg_CookedCollision collision = {.authored = true};
    if (!add_triangles(convert, model_mesh, &baked, name, index) ||
        !make_colliders(convert, &source->proxies, baked, name, &collision)) {
        return false;
    }
    tb_msg_Mesh *mesh = &convert->scene->meshes.items[*index];
    if (!tb_reserve_in(convert->arena, &mesh->lods, source->lods.count) ||
        (collision.colliders.count > 0 && !tb_push_in(convert->arena, &mesh->cooked, collision))) {
        return tb_fail_memory(reader->error);
    }
    mesh->lods.count = source->lods.count;
    const char **fields = mesh->lods.items;
    bool done = true;
    for (size_t i = 0; done && i < source->lods.count; i++) {
        done = use_part(convert, &source->lods.items[i], baked,
                        tb_arena_format(reader->scratch, "%s_lod%zu", name, i + 1), &fields[i]);
    }
    return done;
}

static const char *name_of_mesh(const tb_model *model, const tb_model_node *node, uint32_t mesh) {
    const char *own = model->meshes.items[mesh].name;
    return own && *own ? own : node->name && *node->name ? node->name : "mesh";
}

// Finds or makes the scene's mesh for a node, with whatever a body cannot hold baked into it.
static bool use_mesh(converter *convert, const tb_model_node *node, uint32_t mesh, tb_affine baked,
                     const char **field) {
    uint64_t key = tb_hash_bytes(tb_hash_mix(mesh), &baked, sizeof baked);
    uint32_t index = tb_map_get(&convert->mesh_for, key);
    if (index == TB_NONE && !add_mesh(convert, mesh, baked, name_of_mesh(convert->model, node, mesh), &index)) {
        return false;
    }
    return (tb_map_set(&convert->mesh_for, key, index) || tb_fail_memory(convert->reader->error)) &&
           note_use(convert, field, index);
}

// With nothing to draw, there is no mesh to hold the colliders and no scale to apply to them.
static bool use_proxies_alone(converter *convert, const tb_model_node *node, const double scale[3], tb_affine baked,
                              tb_msg_Body *body) {
    tb_msg_CookedCollision made = {0};
    bool done = make_colliders(convert, &convert->model->meshes.items[node->mesh].proxies,
                               tb_affine_mul(tb_affine_scaling(scale), baked),
                               name_of_mesh(convert->model, node, node->mesh), &made);
    body->colliders.items = made.colliders.items;
    body->colliders.count = body->colliders.capacity = made.colliders.count;
    return done;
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
    const tb_model_mesh *mesh = node->mesh == TB_NONE ? NULL : &model->meshes.items[node->mesh];
    bool is_drawn = mesh && mesh->indices.count > 0;
    bool is_unseen = mesh && !is_drawn && mesh->proxies.count > 0;
    if (!is_drawn && !is_unseen && !node->physics) {
        if (mesh) {
            tb_reader_warn(reader, "node \"%s\" is left out: its mesh has no faces", tb_model_label(node->name));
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
        (is_drawn && !use_mesh(convert, node, node->mesh, baked, &body->mesh)) ||
        (is_unseen && !use_proxies_alone(convert, node, parts.scale, baked, body)) ||
        !use_collider_meshes(convert, node, body)) {
        return false;
    }
    body->id = model->joints.count > 0 ? (uint32_t)(node - model->nodes.items) + 1 : 0;
    body->name = (node->name && *node->name) || !mesh ? node->name : mesh->name;
    set_pose(body, &parts, is_drawn);
    memcpy(body->color, node->color.srgb, sizeof body->color);
    body->color_count = node->color.known ? 3 : 0;
    return true;
}

static bool copy_joints(const converter *convert) {
    tb_msg_Scene *scene = convert->scene;
    bool done = tb_reserve_in(convert->arena, &scene->joints, convert->model->joints.count);
    for (size_t i = 0; done && i < convert->model->joints.count; i++, scene->joints.count++) {
        done =
            tb_copy_message(&tb_type_Joint, &convert->model->joints.items[i], convert->arena, &scene->joints.items[i]);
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

#define MAKE_UNIQUE(convert, list, type)                                                                               \
    make_unique(convert, (list).items, (list).count, sizeof(type), offsetof(type, name))

static void fill_mesh_uses(const converter *convert) {
    for (size_t i = 0; i < convert->mesh_uses.count; i++) {
        const mesh_use *use = &convert->mesh_uses.items[i];
        *use->field = convert->scene->meshes.items[use->mesh].name;
    }
}

static bool settle_names(const converter *convert) {
    tb_msg_Scene *scene = convert->scene;
    if (!MAKE_UNIQUE(convert, scene->meshes, tb_msg_Mesh) || !MAKE_UNIQUE(convert, scene->bodies, tb_msg_Body) ||
        !MAKE_UNIQUE(convert, scene->joints, tb_msg_Joint)) {
        return false;
    }
    fill_mesh_uses(convert);
    return true;
}

// With room for them all, the bodies stay where `mesh_uses` points.
static bool reserve_bodies(const converter *convert) {
    size_t count = 0;
    for (size_t i = 0; i < convert->model->nodes.count; i++) {
        const tb_model_node *node = &convert->model->nodes.items[i];
        const tb_model_mesh *mesh = node->mesh == TB_NONE ? NULL : &convert->model->meshes.items[node->mesh];
        count += node->physics || (mesh && mesh->indices.count + mesh->proxies.count > 0);
    }
    if (count == 0) {
        return refuse_empty(convert->reader);
    }
    return tb_reserve_in(convert->arena, &convert->scene->bodies, count) || tb_fail_memory(convert->reader->error);
}

bool tb_model_to_scene(tb_reader *reader, const tb_model *model, tb_msg_Body_Type plain_type, tb_arena *arena,
                       tb_msg_Scene *scene) {
    *scene = model->setting;
    converter convert = {reader, model, arena, scene, .to_ours = conversion_to_ours(model)};
    const tb_affine *placements = tb_model_place_nodes(reader, model);
    bool done = placements && reserve_bodies(&convert);
    for (size_t i = 0; done && i < model->nodes.count; i++) {
        done = add_body(&convert, &model->nodes.items[i], placements[i], plain_type);
    }
    tb_map_free(&convert.mesh_for);
    return done && (scene->bodies.count > 0 || refuse_empty(reader)) &&
           ((copy_joints(&convert) && settle_names(&convert)) || tb_fail_memory(reader->error));
}

// A file with nothing but proxies is drawn as them, since a mesh needs triangles.
static bool join_nodes(tb_reader *reader, tb_model *model, tb_model_part *whole) {
    const tb_affine *placements = tb_model_place_nodes(reader, model);
    tb_model_parts parts = {0};
    bool done = placements != NULL;
    for (uint32_t i = 0; done && i < model->nodes.count; i++) {
        if (model->nodes.items[i].mesh == TB_NONE) {
            continue;
        }
        if (tb_node_as_part(model, placements, i, TB_NONE, whole)) {
            done = tb_push_in(reader->scratch, &parts, *whole) || tb_fail_memory(reader->error);
        } else {
            tb_model_warn_of_zero_scale(reader, &model->nodes.items[i]);
        }
    }
    *whole = parts.count == 1 ? parts.items[0] : (tb_model_part){.map = TB_AFFINE_IDENTITY};
    done = done && (parts.count == 1 || tb_join_solid_parts(reader, model, &parts, NULL, &whole->mesh));
    if (done && !tb_model_has_faces(model, whole->mesh)) {
        tb_model_parts proxies = model->meshes.items[whole->mesh].proxies;
        done = tb_join_parts(reader, model, &proxies, NULL, &whole->mesh);
        model->meshes.items[whole->mesh].proxies = proxies;
    }
    return done && (tb_model_has_faces(model, whole->mesh) || refuse_empty(reader));
}

bool tb_model_to_mesh(tb_reader *reader, tb_model *model, tb_arena *arena, tb_msg_Scene *scene, size_t index) {
    tb_msg_Scene made = {0};
    converter convert = {reader, model, arena, &made, .to_ours = conversion_to_ours(model)};
    tb_msg_Mesh given = scene->meshes.items[index];
    tb_model_part whole;
    uint32_t first = 0;
    if (!join_nodes(reader, model, &whole)) {
        return false;
    }
    if (given.lods.count > 0) {
        model->meshes.items[whole.mesh].lods.count = 0;
    }
    if (!add_mesh(&convert, whole.mesh, tb_affine_mul(convert.to_ours, whole.map), "", &first)) {
        return false;
    }
    // The sign keeps these names apart from the scene's own.
    for (size_t i = 1; i < made.meshes.count; i++) {
        tb_msg_Mesh *mesh = &made.meshes.items[i];
        mesh->name = tb_arena_format(arena, "%s#%zu%s", given.name ? given.name : "", i, mesh->name);
        if (!mesh->name || !tb_push_in(arena, &scene->meshes, *mesh)) {
            return tb_fail_memory(reader->error);
        }
    }
    fill_mesh_uses(&convert);
    const tb_msg_Mesh *read = &made.meshes.items[first];
    given.vertices = read->vertices;
    given.indices = read->indices;
    given.lods = given.lods.count > 0 ? given.lods : read->lods;
    given.cooked = given.cooked.count > 0 ? given.cooked : read->cooked;
    scene->meshes.items[index] = given;
    return true;
}
