// Collider sets are shared by what they were made from, for as long as they have a user.
#include "sim/scene/assets.h"

#include "proto/codec.h"
#include "sim/scene/geometry.h"
#include "sim/scene/limits.h"
#include "sim/scene/scale.h"

#include <stdio.h>

// What stands in when a body asks for collision that was not cooked.
typedef struct stand_ins {
    tb_msg_CookedCollision by_mode[_tb_msg_Collision_Mode_ARRAYSIZE];
} stand_ins;

typedef struct shared_set {
    tb_collider_set set;
    size_t users;
    tb_bytes key; // stored after this struct
    size_t count;
    tb_shared_shape **shapes; // for each collider; NULL where it shares none
} shared_set;

struct tb_assets {
    tb_geometry geometry;
    tb_arena scratch;     // for one acquisition
    stand_ins *stand_ins; // for each mesh
    tb_table sets;
    size_t collider_count;
};

// What a set is made from.
typedef struct recipe {
    const tb_msg_Body *body;              // for its properties, and for its colliders unless they are cooked
    const tb_msg_CookedCollision *cooked; // NULL for colliders that were given
} recipe;

tb_assets *tb_assets_create(const tb_msg_Scene *scene, tb_error *error) {
    tb_assets *assets = calloc(1, sizeof *assets);
    if (assets) {
        assets->stand_ins = TB_NEW(&assets->geometry.arena, stand_ins, scene->meshes.count);
    }
    if (assets && assets->stand_ins ? tb_geometry_load(&assets->geometry, scene, error) : tb_fail_memory(error)) {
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
    scene->meshes = assets->geometry.scene.meshes;
}

const tb_msg_Mesh *tb_assets_find_mesh(const tb_assets *assets, const char *name, tb_error *error) {
    return tb_find_mesh(&assets->geometry.mesh_names, name, error);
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
    char identity[32];
    if (from.cooked) {
        snprintf(identity, sizeof identity, "%p", (const void *)from.cooked);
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

// A body made on a running world may ask for anything, so what the cooker did not foresee gets the nearest plain mode.
static const tb_msg_CookedCollision *stand_in(tb_assets *assets, const tb_msg_Mesh *mesh,
                                              const tb_msg_CookedCollision *request, tb_error *error) {
    tb_msg_Collision options = {.mode = request->options.mode};
    if (options.mode != tb_msg_Collision_Mode_AABB && options.mode != tb_msg_Collision_Mode_MESH &&
        options.mode != tb_msg_Collision_Mode_LEVEL_SET) {
        bool as_triangles = request->for_static && mesh->indices.count;
        options.mode = as_triangles ? tb_msg_Collision_Mode_MESH : tb_msg_Collision_Mode_HULL;
    }
    tb_msg_CookedCollision *cooked =
        &assets->stand_ins[mesh - assets->geometry.scene.meshes.items].by_mode[options.mode];
    if (cooked->colliders.count) {
        return cooked;
    }
    tb_arena scratch = {0};
    tb_centered_mesh centered;
    tb_msg_Collider collider;
    bool is_made = tb_center_mesh(mesh, &scratch, &centered, error) &&
                   tb_plain_collider(mesh, &centered, &options, &assets->geometry.arena, &collider, error) &&
                   (tb_push_in(&assets->geometry.arena, &cooked->colliders, collider) || tb_fail_memory(error));
    tb_arena_free(&scratch);
    return is_made ? cooked : NULL;
}

static const tb_msg_Mesh *complex_mesh_of(const tb_assets *assets, const tb_msg_Body *body) {
    return tb_complex_mesh(&assets->geometry.mesh_names, body->mesh, body->has_collision ? &body->collision : NULL);
}

const tb_collider_set *tb_assets_acquire(tb_assets *assets, const tb_msg_Body *body, tb_error *error) {
    if (!tb_wants_generated_collision(body)) {
        return share_set(assets, (recipe){body, NULL}, error);
    }
    const tb_msg_Mesh *mesh = tb_assets_find_mesh(assets, body->mesh, error);
    if (!mesh) {
        return NULL;
    }
    tb_msg_CookedCollision request = tb_collision_request(body);
    const tb_msg_CookedCollision *cooked = tb_find_cooked(mesh, &request);
    if (!cooked) {
        request.for_stretched = !request.for_stretched;
        cooked = tb_find_cooked(mesh, &request);
    }
    if (!cooked) {
        const tb_msg_Mesh *complex = complex_mesh_of(assets, body);
        mesh = request.options.mode == tb_msg_Collision_Mode_MESH && complex ? complex : mesh;
        cooked = stand_in(assets, mesh, &request, error);
    }
    const tb_collider_set *set = cooked ? share_set(assets, (recipe){body, cooked}, error) : NULL;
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
    *complex = share_set(assets, (recipe){&holder, NULL}, &cause);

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
