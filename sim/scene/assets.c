// Hulls are shared by their points and collider sets by what they were made from, each for as long as it has a user.
#include "sim/scene/assets.h"

#include "proto/codec.h"
#include "sim/scene/limits.h"
#include "sim/scene/scale.h"

typedef struct mesh_asset {
    tb_mesh *triangles; // built when a collider first needs it
    tb_vec3 origin;

    // By mode: what stands in when a body asks for collision that was not cooked.
    tb_msg_CookedCollision uncooked[_tb_msg_Collision_Mode_ARRAYSIZE];
} mesh_asset;

typedef struct shared_hull {
    tb_hull *hull;
    size_t users;
    tb_bytes key; // the points, stored after this struct
} shared_hull;

typedef struct shared_set {
    tb_collider_set set;
    size_t users;
    tb_bytes key; // stored after this struct
    size_t count;
    shared_hull **hulls; // for each collider; NULL where it is no hull
} shared_set;

struct tb_assets {
    tb_arena arena;     // lasts as long as the assets
    tb_arena scratch;   // for one acquisition
    tb_msg_Scene scene; // the meshes alone
    mesh_asset *meshes;
    tb_table mesh_names, hulls, sets;
    size_t collider_count;
};

// What the engine's form of one collider borrows.
typedef struct borrowing {
    tb_assets *assets;
    shared_hull *hull;
    const tb_msg_Mesh *mesh;
} borrowing;

static bool copy_meshes(tb_assets *assets, const tb_msg_Scene *scene, tb_error *error) {
    assets->meshes = TB_NEW(&assets->arena, mesh_asset, scene->meshes.count);
    tb_msg_Scene copy;
    if (!assets->meshes ||
        !tb_copy_message(&tb_type_Scene, &(tb_msg_Scene){.meshes = scene->meshes}, &assets->arena, &copy)) {
        return tb_fail_memory(error);
    }
    assets->scene = copy;
    return tb_index_meshes(&assets->scene, &assets->mesh_names, error);
}

tb_assets *tb_assets_create(const tb_msg_Scene *scene, tb_error *error) {
    tb_assets *assets = calloc(1, sizeof *assets);
    if (assets ? copy_meshes(assets, scene, error) : tb_fail_memory(error)) {
        return assets;
    }
    tb_assets_destroy(assets);
    return NULL;
}

void tb_assets_destroy(tb_assets *assets) {
    if (!assets) {
        return;
    }
    for (size_t i = 0; i < assets->scene.meshes.count; i++) {
        if (assets->meshes[i].triangles) {
            tb_mesh_release(assets->meshes[i].triangles);
        }
    }
    tb_table_free(&assets->mesh_names);
    tb_table_free(&assets->hulls);
    tb_table_free(&assets->sets);
    tb_arena_free(&assets->arena);
    tb_arena_free(&assets->scratch);
    free(assets);
}

void tb_assets_list_meshes(const tb_assets *assets, tb_msg_Scene *scene) {
    scene->meshes = assets->scene.meshes;
}

const tb_msg_Mesh *tb_assets_find_mesh(const tb_assets *assets, const char *name, tb_error *error) {
    return tb_find_mesh(&assets->mesh_names, name, error);
}

static mesh_asset *asset_of(const tb_assets *assets, const tb_msg_Mesh *mesh) {
    return &assets->meshes[mesh - assets->scene.meshes.items];
}

// A zeroed struct of `size` bytes, entered in `table` under a copy of `*key` that follows it. NULL when memory runs
// out.
static void *add_entry(tb_table *table, size_t size, tb_bytes *key) {
    uint8_t *entry = calloc(1, size + key->size);
    if (!entry) {
        return NULL;
    }
    key->data = memcpy(entry + size, key->size ? key->data : (const uint8_t *)"", key->size);
    if (!tb_table_set(table, *key, entry)) {
        free(entry);
        return NULL;
    }
    return entry;
}

static void release_hull(tb_assets *assets, shared_hull *shared) {
    if (shared && --shared->users == 0) {
        tb_table_remove(&assets->hulls, shared->key);
        if (shared->hull) {
            tb_hull_release(shared->hull);
        }
        free(shared);
    }
}

static tb_hull *borrow_hull(void *context, const tb_vec3 *points, size_t count, tb_error *error) {
    borrowing *borrowed = context;
    tb_bytes key = {(const uint8_t *)points, count * sizeof *points};
    shared_hull *shared = tb_table_get(&borrowed->assets->hulls, key);
    if (!shared) {
        shared = add_entry(&borrowed->assets->hulls, sizeof *shared, &key);
        if (!shared) {
            (void)tb_fail_memory(error);
            return NULL;
        }
        *shared = (shared_hull){.hull = tb_hull_create(points, count, TB_HULL_MAX_VERTICES, error), .key = key};
    }
    shared->users++;
    borrowed->hull = shared;
    return shared->hull;
}

static tb_mesh *borrow_mesh(void *context, const char *name, tb_vec3 *origin, tb_error *error) {
    borrowing *borrowed = context;
    const tb_msg_Mesh *mesh = borrowed->mesh = tb_assets_find_mesh(borrowed->assets, name, error);
    if (!mesh) {
        return NULL;
    }
    mesh_asset *asset = asset_of(borrowed->assets, mesh);
    tb_arena scratch = {0};
    tb_centered_mesh centered;
    if (!asset->triangles && tb_center_mesh(mesh, &scratch, &centered, error)) {
        asset->origin = centered.origin;
        asset->triangles = tb_mesh_create(centered.vertices, centered.vertex_count, mesh->indices.items,
                                          mesh->indices.count / 3, error);
    }
    tb_arena_free(&scratch);
    if (!asset->triangles) {
        tb_error_prefix(error, "mesh \"%s\"", name);
    }
    *origin = asset->origin;
    return asset->triangles;
}

// Makes `message` say what the engine has, and point only to what the set holds.
static void respell(tb_msg_Collider *message, const tb_collider *collider, const borrowing *borrowed) {
    TB_SET_VEC3(message, position, TB_GET_VEC3(message, position, tb_splat(0)));
    TB_SET_QUAT(message, rotation, collider->pose.rotation);
    if (collider->shape.kind == TB_HULL) {
        const tb_hull *hull = collider->shape.hull;
        message->shape.convex = (tb_msg_Convex){{(float *)hull->vertices, 3 * (size_t)hull->vertex_count, 0}};
    } else if (collider->shape.kind == TB_MESH) {
        message->shape.triangle_mesh.mesh = borrowed->mesh->name;
    } else if (collider->shape.kind == TB_PLANE) {
        TB_SET_VEC3(&message->shape.plane, normal, collider->shape.plane.normal);
        message->shape.plane.offset = collider->shape.plane.offset;
    }
}

// `scale` is NULL for colliders that were given, and not cooked.
static bool fill_set(tb_assets *assets, shared_set *shared, const tb_msg_Collider *sources, size_t count,
                     const tb_vec3 *scale, tb_error *error) {
    if (count > TB_MAX_BODY_COLLIDERS) {
        return tb_fail(error, TB_TOO_LARGE, "a body may have at most %d colliders", TB_MAX_BODY_COLLIDERS);
    }
    if (assets->collider_count + count > TB_MAX_WORLD_COLLIDERS) {
        return tb_fail(error, TB_TOO_LARGE, "a world may have at most %d different colliders", TB_MAX_WORLD_COLLIDERS);
    }
    tb_collider *colliders = TB_NEW(&assets->scratch, tb_collider, count);
    shared->set.messages = calloc(count ? count : 1, sizeof(tb_msg_Collider));
    shared->hulls = calloc(count ? count : 1, sizeof(shared_hull *));
    if (!colliders || !shared->set.messages || !shared->hulls) {
        return tb_fail_memory(error);
    }
    shared->count = count;
    assets->collider_count += count;
    for (size_t i = 0; i < count; i++) {
        tb_msg_Collider *message = &shared->set.messages[i];
        *message = sources[i];
        if (scale) {
            message->has_friction = message->has_restitution = message->has_density = false;
        }
        borrowing borrowed = {.assets = assets};
        tb_geometry_source source = {borrow_hull, borrow_mesh, &borrowed};
        bool is_read = (!scale || tb_scale_collider(message, *scale, &assets->scratch, error)) &&
                       tb_collider_from_message(message, &source, &colliders[i], error);
        shared->hulls[i] = borrowed.hull;
        if (!is_read) {
            return tb_fail_in(error, "colliders", i, NULL);
        }
        respell(message, &colliders[i], &borrowed);
    }
    shared->set.compound = tb_compound_create(colliders, count, error);
    return shared->set.compound != NULL;
}

static tb_collider_set *share_set(tb_assets *assets, tb_bytes key, const tb_msg_Collider *sources, size_t count,
                                  const tb_vec3 *scale, tb_error *error) {
    shared_set *shared = tb_table_get(&assets->sets, key);
    if (shared) {
        shared->users++;
        return &shared->set;
    }
    shared = add_entry(&assets->sets, sizeof *shared, &key);
    if (!shared) {
        (void)tb_fail_memory(error);
        return NULL;
    }
    *shared = (shared_set){.users = 1, .key = key};
    if (!fill_set(assets, shared, sources, count, scale, error)) {
        tb_assets_release(assets, &shared->set);
        return NULL;
    }
    return &shared->set;
}

// A body made on a running world may ask for anything, so what the cooker did not foresee gets the nearest plain mode.
static const tb_msg_CookedCollision *stand_in(tb_assets *assets, const tb_msg_Mesh *mesh,
                                              const tb_msg_CookedCollision *request, tb_error *error) {
    tb_msg_Collision options = {.mode = request->options.mode};
    if (options.mode != tb_msg_Collision_Mode_AABB && options.mode != tb_msg_Collision_Mode_MESH) {
        bool as_triangles = request->for_static && mesh->indices.count;
        options.mode = as_triangles ? tb_msg_Collision_Mode_MESH : tb_msg_Collision_Mode_HULL;
    }
    tb_msg_CookedCollision *cooked = &asset_of(assets, mesh)->uncooked[options.mode];
    if (cooked->colliders.count) {
        return cooked;
    }
    tb_arena scratch = {0};
    tb_centered_mesh centered;
    tb_msg_Collider collider;
    bool is_made = tb_center_mesh(mesh, &scratch, &centered, error) &&
                   tb_plain_collider(mesh, &centered, &options, &assets->arena, &collider, error) &&
                   (tb_push_in(&assets->arena, &cooked->colliders, collider) || tb_fail_memory(error));
    tb_arena_free(&scratch);
    return is_made ? cooked : NULL;
}

static const tb_collider_set *acquire_generated(tb_assets *assets, const tb_msg_Body *body, tb_error *error) {
    const tb_msg_Mesh *mesh = tb_assets_find_mesh(assets, body->mesh, error);
    if (!mesh) {
        return NULL;
    }
    tb_msg_CookedCollision request = tb_collision_request(body);
    const tb_msg_CookedCollision *cooked = tb_find_cooked(mesh, &request);
    cooked = cooked ? cooked : stand_in(assets, mesh, &request, error);

    // No encoded message starts with a 0, so this key is never that of given colliders.
    tb_vec3 scale = TB_GET_VEC3(body, scale, tb_splat(1));
    uintptr_t identity = (uintptr_t)cooked;
    uint8_t key[1 + sizeof identity + sizeof scale] = {0};
    memcpy(key + 1, &identity, sizeof identity);
    memcpy(key + 1 + sizeof identity, &scale, sizeof scale);
    tb_collider_set *set = cooked ? share_set(assets, (tb_bytes){key, sizeof key}, cooked->colliders.items,
                                              cooked->colliders.count, &scale, error)
                                  : NULL;
    if (!set) {
        tb_error_prefix(error, "collision from mesh \"%s\"", mesh->name);
        return NULL;
    }
    set->error = cooked->error;
    return set;
}

const tb_collider_set *tb_assets_acquire(tb_assets *assets, const tb_msg_Body *body, tb_error *error) {
    tb_arena_reset(&assets->scratch);
    if (tb_wants_generated_collision(body)) {
        return acquire_generated(assets, body, error);
    }
    tb_bytes key;
    if (!tb_encode(&tb_type_Body, &(tb_msg_Body){.colliders = body->colliders}, &assets->scratch, &key, error)) {
        return NULL;
    }
    return share_set(assets, key.size ? key : tb_name_key(NULL), body->colliders.items, body->colliders.count, NULL,
                     error);
}

void tb_assets_release(tb_assets *assets, const tb_collider_set *set) {
    shared_set *shared = (shared_set *)set;
    if (!shared || --shared->users > 0) {
        return;
    }
    tb_table_remove(&assets->sets, shared->key);
    for (size_t i = 0; i < shared->count; i++) {
        release_hull(assets, shared->hulls[i]);
    }
    if (shared->set.compound) {
        tb_compound_release(shared->set.compound);
    }
    assets->collider_count -= shared->count;
    free(shared->set.messages);
    free((void *)shared->hulls);
    free(shared);
}
