// Collider sets are shared by what they were made from, for as long as they have a user.
#include "sim/scene/assets.h"

#include "proto/codec.h"
#include "sim/scene/geometry.h"
#include "sim/scene/limits.h"
#include "sim/scene/scale.h"

#include <stdio.h>

typedef struct shared_set {
    tb_collider_set set;
    size_t users;
    tb_bytes key; // stored after this struct
    size_t count;
    tb_shared_shape **shapes; // for each collider; NULL where it shares none
} shared_set;

struct tb_assets {
    tb_geometry geometry;
    tb_arena scratch; // for one acquisition
    tb_table sets;
    size_t collider_count;
    tb_msg_Scene *order; // NULL unless one is being taken
    tb_arena *order_arena;
};

// What a set is made from.
typedef struct recipe {
    const tb_msg_Body *body;              // for its properties, and for its colliders unless they are cooked
    const tb_msg_CookedCollision *cooked; // NULL for colliders that were given
    const tb_msg_Mesh *mesh;              // that `cooked` belongs to
} recipe;

tb_assets *tb_assets_create(const tb_msg_Scene *scene, tb_error *error) {
    tb_assets *assets = calloc(1, sizeof *assets);
    if (assets ? tb_mesh_list_load(&assets->geometry.meshes, scene, error) : tb_fail_memory(error)) {
        return assets;
    }
    tb_assets_destroy(assets);
    return NULL;
}

void tb_assets_destroy(tb_assets *assets) {
    if (assets) {
        tb_geometry_free(&assets->geometry);
        tb_table_free(&assets->sets);
        tb_arena_free(&assets->scratch);
        free(assets);
    }
}

void tb_assets_list_meshes(const tb_assets *assets, tb_msg_Scene *scene) {
    scene->meshes = assets->geometry.meshes.scene.meshes;
}

bool tb_assets_add_mesh(tb_assets *assets, const tb_msg_Mesh *mesh, tb_error *error) {
    return tb_mesh_list_add(&assets->geometry.meshes, mesh, error);
}

size_t tb_assets_mark(const tb_assets *assets) {
    return assets->geometry.meshes.additions.count;
}

void tb_assets_rewind(tb_assets *assets, size_t mark) {
    tb_geometry_rewind(&assets->geometry, mark);
}

void tb_assets_take_order(tb_assets *assets, tb_msg_Scene *order, tb_arena *arena) {
    assets->order = order;
    assets->order_arena = arena;
}

const tb_msg_Mesh *tb_assets_find_mesh(const tb_assets *assets, const char *name, tb_error *error) {
    return tb_find_mesh(&assets->geometry.meshes.names, name, error);
}

// Only the shape and the pose of a cooked collider count.
static bool spell_collider(tb_assets *assets, recipe from, size_t index, tb_msg_Collider *message, tb_error *error) {
    *message = from.cooked ? from.cooked->colliders.items[index] : from.body->colliders.items[index];
#define INHERIT(field)                                                                                                 \
    if (from.cooked || !message->has_##field) {                                                                        \
        message->has_##field = from.body->has_##field;                                                                 \
        message->field = from.body->field;                                                                             \
    }
    TB_COLLIDER_PROPERTIES(INHERIT)
#undef INHERIT
    return !from.cooked ||
           tb_scale_collider(message, TB_GET_VEC3(from.body, scale, tb_splat(1)), &assets->scratch, error);
}

static void take_measurements(tb_collider_set *set, recipe from) {
    tb_vec3 scale = TB_GET_VEC3(from.body, scale, tb_splat(1));
    set->error = from.cooked->error * tb_gap_growth(TB_GET_VEC3(from.cooked, size, tb_splat(1)), scale);
    if (from.cooked->has_solid && set->compound->count > 0 && !set->compound->has_sensor) {
        set->mass = tb_scale_solid(&from.cooked->solid, scale, set->compound->colliders[0].density);
    }
}

static bool fill_set(tb_assets *assets, shared_set *shared, recipe from, tb_error *error) {
    size_t count = from.cooked ? from.cooked->colliders.count : from.body->colliders.count;
    if (count > TB_MAX_BODY_COLLIDERS) {
        return tb_fail(error, TB_TOO_LARGE, "a body may have at most %d colliders", TB_MAX_BODY_COLLIDERS);
    }
    if (assets->collider_count + count > TB_MAX_WORLD_COLLIDERS) {
        return tb_fail(error, TB_TOO_LARGE, "a world may have at most %d different colliders", TB_MAX_WORLD_COLLIDERS);
    }
    tb_collider *colliders = TB_NEW(&assets->scratch, tb_collider, count);
    shared->set.messages = calloc(count ? count : 1, sizeof(tb_msg_Collider));
    shared->shapes = calloc(count ? count : 1, sizeof(tb_shared_shape *));
    if (!colliders || !shared->set.messages || !shared->shapes) {
        return tb_fail_memory(error);
    }
    shared->count = count;
    assets->collider_count += count;
    for (size_t i = 0; i < count; i++) {
        tb_msg_Collider *message = &shared->set.messages[i];
        if (!spell_collider(assets, from, i, message, error) ||
            !tb_geometry_lend(&assets->geometry, message, &assets->scratch, &colliders[i], &shared->shapes[i], error)) {
            return tb_fail_in(error, "colliders", i, NULL);
        }
    }
    shared->set.given = (tb_bytes){shared->key.data, from.cooked ? 0 : shared->key.size};
    shared->set.compound = tb_compound_create(colliders, count, error);
    if (shared->set.compound && from.cooked) {
        take_measurements(&shared->set, from);
    }
    return shared->set.compound != NULL;
}

// A Body with only what decides the set. For cooked colliders, `user_data` tells which.
static bool key_of(tb_assets *assets, recipe from, tb_bytes *key, tb_error *error) {
    tb_msg_Body body = {.colliders = from.body->colliders};
#define COPY(field) body.has_##field = from.body->has_##field, body.field = from.body->field;
    TB_COLLIDER_PROPERTIES(COPY)
#undef COPY
    char identity[48];
    if (from.cooked) {
        snprintf(identity, sizeof identity, "%zu %td", tb_place_of_mesh(&assets->geometry.meshes, from.mesh),
                 from.cooked - from.mesh->cooked.items);
        body.user_data = identity;
        TB_SET_VEC3(&body, scale, TB_GET_VEC3(from.body, scale, tb_splat(1)));
    }
    if (!tb_encode(&tb_type_Body, &body, &assets->scratch, key, error)) {
        return false;
    }
    *key = key->size ? *key : tb_name_key(NULL);
    return true;
}

static const tb_collider_set *share_set(tb_assets *assets, recipe from, tb_error *error) {
    tb_arena_reset(&assets->scratch);
    tb_bytes key;
    if (!key_of(assets, from, &key, error)) {
        return NULL;
    }
    shared_set *shared = tb_table_get(&assets->sets, key);
    if (shared) {
        shared->users++;
        return &shared->set;
    }
    shared = tb_table_add_owned(&assets->sets, sizeof *shared, &key);
    if (!shared) {
        (void)tb_fail_memory(error);
        return NULL;
    }
    *shared = (shared_set){.users = 1, .key = key};
    if (!fill_set(assets, shared, from, error)) {
        tb_assets_release(assets, &shared->set);
        return NULL;
    }
    return &shared->set;
}

// The order holds a mesh's triangles alone, so that equal orders from any world are equal bytes.
static bool add_to_order(tb_assets *assets, const tb_msg_Mesh *mesh, const tb_msg_Body *body) {
    tb_msg_Scene *order = assets->order;
    size_t index = 0;
    while (index < order->meshes.count && strcmp(order->meshes.items[index].name, mesh->name) != 0) {
        index++;
    }
    tb_msg_Mesh bare = {.name = mesh->name, .vertices = mesh->vertices, .indices = mesh->indices};
    tb_msg_Mesh copy;
    if (index == order->meshes.count && !(tb_copy_message(&tb_type_Mesh, &bare, assets->order_arena, &copy) &&
                                          tb_push_in(assets->order_arena, &order->meshes, copy))) {
        return false;
    }
    tb_msg_Body user = {
        .type = body->type,
        .mesh = order->meshes.items[index].name,
        .has_collision = true,
        .collision = tb_collision_request(body).options,
    };
    TB_SET_VEC3(&user, scale, TB_GET_VEC3(body, scale, tb_splat(1)));
    return tb_push_in(assets->order_arena, &order->bodies, user);
}

static const tb_msg_Mesh *complex_mesh_of(const tb_assets *assets, const tb_msg_Body *body) {
    return tb_complex_mesh(&assets->geometry.meshes.names, body->mesh, body->has_collision ? &body->collision : NULL);
}

static bool add_entry(tb_assets *assets, const tb_msg_Mesh *mesh, tb_msg_CookedCollision entry, tb_error *error) {
    return tb_assets_add_mesh(assets, &(tb_msg_Mesh){.name = mesh->name, .cooked = {&entry, 1, 1}}, error);
}

static bool add_plain_entry(tb_assets *assets, const tb_msg_Mesh *mesh, const tb_msg_Body *body,
                            tb_msg_Collision_Mode mode, tb_error *error) {
    const tb_msg_Mesh *source = mode == tb_msg_Collision_Mode_MESH ? complex_mesh_of(assets, body) : mesh;
    tb_msg_Collider collider;
    tb_msg_CookedCollision entry = tb_collision_request(body);
    entry.colliders.items = &collider;
    entry.colliders.count = 1;
    tb_msg_Collision options = entry.options;
    options.mode = mode;
    tb_arena scratch = {0};
    tb_centered_mesh centered;
    bool is_added = tb_center_mesh(source, &scratch, &centered, error) &&
                    tb_plain_collider(source, &centered, &options, &scratch, &collider, error) &&
                    add_entry(assets, mesh, entry, error);
    tb_arena_free(&scratch);
    return is_added;
}

static tb_msg_Collision_Mode nearest_plain_mode(const tb_msg_Mesh *mesh, const tb_msg_CookedCollision *request) {
    tb_msg_Collision_Mode mode = request->options.mode;
    if (mode == tb_msg_Collision_Mode_AABB || mode == tb_msg_Collision_Mode_MESH ||
        mode == tb_msg_Collision_Mode_LEVEL_SET) {
        return mode;
    }
    return request->for_static && mesh->indices.count ? tb_msg_Collision_Mode_MESH : tb_msg_Collision_Mode_HULL;
}

// Gives the mesh an entry for what the cooker did not foresee, so that the body gets the same after a restore, whatever
// is cooked later. What was cooked for another kind of scale beats a plain mode, and beats a cook with no triangles to
// go by. If the entry is ordered, a box lets the batch's check go on.
static bool improvise(tb_assets *assets, const tb_msg_Mesh *mesh, const tb_msg_Body *body, tb_error *error) {
    tb_msg_CookedCollision request = tb_collision_request(body);
    tb_msg_CookedCollision other_scale = request;
    other_scale.for_stretched = !request.for_stretched;
    const tb_msg_CookedCollision *near = tb_find_cooked(mesh, &other_scale);
    if (near && (!assets->order || mesh->indices.count == 0)) {
        tb_msg_CookedCollision entry = *near;
        entry.for_stretched = request.for_stretched;
        return add_entry(assets, mesh, entry, error);
    }
    if (assets->order && request.options.mode != tb_msg_Collision_Mode_MESH) {
        return (add_to_order(assets, mesh, body) || tb_fail_memory(error)) &&
               add_plain_entry(assets, mesh, body, tb_msg_Collision_Mode_AABB, error);
    }
    return add_plain_entry(assets, mesh, body, nearest_plain_mode(mesh, &request), error);
}

const tb_collider_set *tb_assets_acquire(tb_assets *assets, const tb_msg_Body *body, tb_error *error) {
    if (!tb_wants_generated_collision(body)) {
        return share_set(assets, (recipe){.body = body}, error);
    }
    const tb_msg_Mesh *mesh = tb_assets_find_mesh(assets, body->mesh, error);
    if (!mesh) {
        return NULL;
    }
    tb_msg_CookedCollision request = tb_collision_request(body);
    const tb_collider_set *set = tb_find_cooked(mesh, &request) || improvise(assets, mesh, body, error)
                                     ? share_set(assets, (recipe){body, tb_find_cooked(mesh, &request), mesh}, error)
                                     : NULL;
    if (!set) {
        tb_error_prefix(error, "collision from mesh \"%s\"", mesh->name);
    }
    return set;
}

static bool is_all_sensor(const tb_compound *compound) {
    for (uint32_t i = 0; i < compound->count; i++) {
        if (!compound->colliders[i].is_sensor) {
            return false;
        }
    }
    return true;
}

bool tb_assets_acquire_complex(tb_assets *assets, const tb_msg_Body *body, const tb_collider_set *simple,
                               const tb_collider_set **complex, tb_error *error) {
    *complex = NULL;
    const tb_msg_Mesh *mesh = complex_mesh_of(assets, body);
    if (!mesh || simple->compound->count == 0) {
        return true;
    }
    tb_msg_Collider triangles = {.which_shape = tb_msg_Collider_triangle_mesh_tag,
                                 .shape.triangle_mesh.mesh = mesh->name};
    TB_SET_VEC3(&triangles.shape.triangle_mesh, scale, TB_GET_VEC3(body, scale, tb_splat(1)));
    tb_msg_Body holder = {
        .colliders = {&triangles, 1, 1},
        .has_layers = true,
        .layers = simple->compound->filter.layers,
        .has_mask = true,
        .mask = simple->compound->filter.mask,
        .has_sensor = true,
        .sensor = is_all_sensor(simple->compound),
    };
    tb_error cause;
    *complex = share_set(assets, (recipe){.body = &holder}, &cause);

    // A body may look like something that cannot be collided with, such as a cloud of points.
    bool is_asked_for = body->has_collision && body->collision.complex_mesh;
    return *complex || (cause.code == TB_INVALID && !is_asked_for) ||
           tb_fail(error, cause.code, "complex collision: %s", cause.message);
}

void tb_assets_release(tb_assets *assets, const tb_collider_set *set) {
    shared_set *shared = (shared_set *)set;
    if (!shared || --shared->users > 0) {
        return;
    }
    tb_table_remove(&assets->sets, shared->key);
    for (size_t i = 0; i < shared->count; i++) {
        tb_geometry_return(&assets->geometry, shared->shapes[i]);
    }
    if (shared->set.compound) {
        tb_compound_release(shared->set.compound);
    }
    assets->collider_count -= shared->count;
    free(shared->set.messages);
    free((void *)shared->shapes);
    free(shared);
}
