// The parts of the reader of KHR_physics_rigid_bodies and KHR_implicit_shapes.
#pragma once

#include "sim/import/gltf.h"

#define TB_GLTF_PHYSICS "KHR_physics_rigid_bodies"

typedef struct tb_gltf_filter {
    uint32_t layers, mask;
} tb_gltf_filter;

// The hull of one of the model's meshes.
typedef struct tb_gltf_hull {
    const float *points; // x, y, z of each
    size_t count;        // of those numbers
} tb_gltf_hull;

typedef struct tb_gltf_physics {
    tb_gltf *gltf;
    tb_gltf_table shapes, materials, filters, joints;
    tb_gltf_filter *filter_bits; // for each of `filters`
    tb_map geometry_of;          // the model's mesh for a node and its descendants, by the node's index
    tb_map joined_meshes;        // the model's mesh, by the hash of its pieces
    tb_map hull_of;              // an index into `hulls`, by the model's mesh
    TB_ARRAY(tb_gltf_hull) hulls;
} tb_gltf_physics;

// gltf_physics.c

// If the file uses the extensions, replaces the model's tree of nodes by its bodies and joints.
bool tb_gltf_read_physics(tb_gltf *gltf);

// gltf_geometry.c

// One mesh of all the pieces. Equal lists of pieces share it.
bool tb_gltf_join(tb_gltf_physics *physics, const tb_model_parts *pieces, const char *name, uint32_t *mesh);

// Gives `collider` the shape and pose of a `geometry` object. `map` goes from the node to its body's pivot, and must
// not flatten space. `mesh` is set to the model's mesh if the shape is a triangle mesh.
bool tb_gltf_geometry(tb_gltf_physics *physics, const cJSON *geometry, const tb_affine *map, bool is_dynamic,
                      tb_msg_Collider *collider, uint32_t *mesh);

// gltf_shape.c

// The same for an implicit shape.
bool tb_gltf_implicit_shape(tb_gltf *gltf, const cJSON *shape, const tb_affine *map, bool is_dynamic,
                            tb_msg_Collider *collider);

// Makes `collider` the hull of some points, moved by `map`.
bool tb_gltf_place_hull(tb_gltf *gltf, tb_gltf_hull hull, const tb_affine *map, tb_msg_Collider *collider);

// gltf_surface.c

// Fills `filter_bits`.
bool tb_gltf_read_filters(tb_gltf_physics *physics);

// These apply the `physicsMaterial` and the `collisionFilter` that `owner` names, if it does.
bool tb_gltf_apply_material(tb_gltf_physics *physics, const cJSON *owner, tb_msg_Collider *collider);
bool tb_gltf_apply_filter(tb_gltf_physics *physics, const cJSON *owner, tb_msg_Collider *collider);

// gltf_joint.c

// Gives `joint` the frames, limits and drives of one of `physicsJoints`. The maps go from its two nodes to their
// bodies' pivots, and must not flatten space.
bool tb_gltf_joint(tb_gltf *gltf, const cJSON *description, tb_affine map_a, tb_affine map_b, tb_msg_Joint *joint);
