// A world's geometry: its meshes, and the colliders that equal bodies share.
#pragma once

#include "sim/scene/collision.h"

typedef struct tb_assets tb_assets;

// A body's colliders, as the engine has them and as a scene spells them, in the same order.
typedef struct tb_collider_set {
    tb_compound *compound;
    tb_msg_Collider *messages;
    tb_bytes given; // an encoded Body, whose `colliders` are as they were given; none if they were cooked
    float error;    // the gap that cooking measured; 0 for colliders that were given
    tb_mass mass;   // of the mesh that they were cooked from; all zeros if it is the sum of the colliders
} tb_collider_set;

// Checks and copies the scene's meshes. NULL, with `error` set, on failure.
tb_assets *tb_assets_create(const tb_msg_Scene *scene, tb_error *error);

// Every collider set must have been released. NULL is allowed.
void tb_assets_destroy(tb_assets *assets);

// Points `scene` at the meshes.
void tb_assets_list_meshes(const tb_assets *assets, tb_msg_Scene *scene);

// As the add_mesh command. It may move the meshes, but not their names.
bool tb_assets_add_mesh(tb_assets *assets, const tb_msg_Mesh *mesh, tb_error *error);

// Rewinding takes back the meshes and collision added since the mark, whose collider sets must have been released.
size_t tb_assets_mark(const tb_assets *assets);
void tb_assets_rewind(tb_assets *assets, size_t mark);

// Until it is called again with NULL, collision that needs the cooker is added to `order` (see order.h). What is
// acquired in its place is of no use, and must be rewound.
void tb_assets_take_order(tb_assets *assets, tb_msg_Scene *order, tb_arena *arena);

// NULL, with `error` set, if there is none of that name.
const tb_msg_Mesh *tb_assets_find_mesh(const tb_assets *assets, const char *name, tb_error *error);

// The body's own colliders, or those cooked from its mesh, at its scale. NULL, with `error` set, on failure.
const tb_collider_set *tb_assets_acquire(tb_assets *assets, const tb_msg_Body *body, tb_error *error);

// The triangles that are the body's complex collision, on the layers of its `simple` colliders. `*complex` is NULL if
// it has none.
bool tb_assets_acquire_complex(tb_assets *assets, const tb_msg_Body *body, const tb_collider_set *simple,
                               const tb_collider_set **complex, tb_error *error);

// NULL is allowed.
void tb_assets_release(tb_assets *assets, const tb_collider_set *set);
