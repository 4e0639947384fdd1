// Meshes and their generated collision: what the cooker and the world builder must agree on.
#pragma once

#include "sim/scene/fields.h"
#include "sim/scene/table.h"
#include "sim/shape/compound.h"

#define TB_DEFAULT_TOLERANCE 0.02f

enum {
    // For a hull made on the spot, which has no time to choose its vertices as the cooker does.
    TB_GENERATED_HULL_VERTICES = 64
};

// Puts a place in front of the message: `bodies[3] ("crate")`, or `bodies[3]` if `name` is NULL. Always false.
bool tb_fail_in(tb_error *error, const char *list, size_t index, const char *name);

bool tb_check_triangle_count(size_t count, tb_error *error); // of one mesh

// False, with `error` naming the field, for text of more than TB_MAX_NAME_LENGTH bytes. NULL is empty.
bool tb_check_name_length(const char *field, const char *name, tb_error *error);

// False unless the mesh has whole, finite vertices within reach, whole triangles of them, and no `file`.
// It may have no triangle, but not no vertex.
bool tb_check_mesh(const tb_msg_Mesh *mesh, tb_error *error);

bool tb_check_mesh_name(const char *name, tb_error *error);

// False unless `index` has each of the mesh's levels of detail.
bool tb_check_lods(const tb_msg_Mesh *mesh, const tb_table *index, tb_error *error);

// Checks every mesh, and that their names differ. The caller frees `index` with tb_table_free, even on failure.
bool tb_index_meshes(const tb_msg_Scene *scene, tb_table *index, tb_error *error);

// NULL, with `error` set, if there is none of that name.
tb_msg_Mesh *tb_find_mesh(const tb_table *index, const char *name, tb_error *error);

// A mesh's vertices as floats. They are measured from `origin`, which is 0 unless the mesh lies far from its pivot.
typedef struct tb_centered_mesh {
    tb_vec3 origin;
    tb_vec3 *vertices; // one that no triangle uses is moved onto one that is used
    size_t vertex_count;
    tb_aabb bounds; // of `vertices`
} tb_centered_mesh;

// `mesh` must have passed tb_check_mesh.
bool tb_center_mesh(const tb_msg_Mesh *mesh, tb_arena *arena, tb_centered_mesh *centered, tb_error *error);

// The mesh that `options` (NULL for the defaults) make the complex collision of a body whose own is `own`, which may be
// NULL. It may have no triangle. NULL if there is none. The names must be those of meshes.
tb_msg_Mesh *tb_complex_mesh(const tb_table *index, const char *own, const tb_msg_Collision *options);

// Whether it has a mesh, no colliders of its own, and a mode other than `none`.
bool tb_wants_generated_collision(const tb_msg_Body *body);

bool tb_check_collision_options(const tb_msg_Collision *options, tb_error *error);

// An entry with no colliders yet, which says what `body` asks for, less what would make no difference to its mode.
// `options.tolerance` is always set.
tb_msg_CookedCollision tb_collision_request(const tb_msg_Body *body);

// The mesh's entry for that request, or NULL.
const tb_msg_CookedCollision *tb_find_cooked(const tb_msg_Mesh *mesh, const tb_msg_CookedCollision *request);

// The largest gap that `options` allow, in the mesh's own metres.
float tb_allowed_gap(const tb_msg_Collision *options, float longest_side);

// Those of the bounds, but a side of no length is given `thickness`.
tb_vec3 tb_solid_half_extents(tb_aabb bounds, float thickness);

// Gives `collider` the shape of the points' hull, whose vertices are put in `arena`. It fails as tb_hull_create does.
bool tb_wrap_in_convex(const tb_vec3 *points, size_t count, int max_vertices, tb_arena *arena,
                       tb_msg_Collider *collider, tb_error *error);

// The one collider, in the mesh's frame, that `options->mode` gives if it is aabb, hull, mesh or level_set.
bool tb_plain_collider(const tb_msg_Mesh *mesh, const tb_centered_mesh *centered, const tb_msg_Collision *options,
                       tb_arena *arena, tb_msg_Collider *collider, tb_error *error);

// The grid that the mesh holds for that resolution, or NULL.
const tb_msg_CookedLevelSet *tb_find_level_set(const tb_msg_Mesh *mesh, uint32_t resolution);

// Copies the set's grid into `cooked`, whose `resolution` it leaves. False when memory runs out.
bool tb_describe_level_set(const tb_level_set *set, tb_arena *arena, tb_msg_CookedLevelSet *cooked);

// Supplies the geometry that colliders borrow. Each returns NULL, with `error` set, on failure. A shape whose function
// is NULL is refused.
typedef struct tb_geometry_source {
    tb_hull *(*hull)(void *context, const tb_vec3 *points, size_t count, tb_error *error);
    tb_mesh *(*mesh)(void *context, const char *name, tb_vec3 *origin, tb_error *error); // see tb_centered_mesh
    tb_heightfield *(*heightfield)(void *context, const tb_msg_Heightfield *field, tb_error *error);
    tb_level_set *(*level_set)(void *context, const char *name, uint32_t resolution, tb_vec3 *origin, tb_error *error);
    void *context;
} tb_geometry_source;

// The engine's form of a collider. Its sizes and material are left for tb_compound_create to check.
bool tb_collider_from_message(const tb_msg_Collider *message, const tb_geometry_source *source, tb_collider *collider,
                              tb_error *error);

// Each component may be negative, but not 0.
bool tb_check_scale(tb_vec3 scale, tb_error *error);
