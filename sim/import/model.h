// What every geometry format is read into: nodes and meshes, still in the file's own units and axes.
#pragma once

#include "sim/base/map.h"
#include "sim/import/affine.h"
#include "sim/import/reader.h"

// One of the model's meshes, placed in the frame of another.
typedef struct tb_model_part {
    uint32_t mesh;
    tb_affine map;
    tb_shape_kind kind; // of the collider that a proxy stands for
} tb_model_part;

typedef TB_ARRAY(tb_model_part) tb_model_parts;

// Counter-clockwise triangles. Vertices that no triangle uses are ignored, so meshes may share one list of them.
typedef struct tb_model_mesh {
    const char *name;
    TB_ARRAY(double) vertices; // x, y, z of each
    TB_ARRAY(uint32_t) indices;
    tb_model_parts lods;    // ever coarser; only their triangles count
    tb_model_parts proxies; // what an artist modelled as its collision; likewise
    bool is_only_seen;      // another node collides in its place
} tb_model_mesh;

typedef struct tb_model_color {
    bool known;
    float srgb[3];
} tb_model_color;

// A node with a mesh or physics becomes a body. The others only place their children.
// Each node is followed at once by all its descendants.
typedef struct tb_model_node {
    const char *name;     // any bytes, or NULL
    uint32_t parent;      // an earlier node, or TB_NONE
    tb_affine local;      // from its own frame to its parent's
    uint32_t mesh;        // or TB_NONE
    tb_affine mesh_local; // moves the mesh, but neither the pivot nor the children
    tb_model_color color;
    const tb_msg_Body *physics; // what the file says of its type, mass and colliders; the node's scale does not apply
    const uint32_t *collider_meshes; // for each of those colliders that is made from a mesh, the model's mesh
} tb_model_node;

typedef struct tb_model {
    TB_ARRAY(tb_model_node) nodes;
    TB_ARRAY(tb_model_mesh) meshes;
    double metres_per_unit;
    tb_affine axes; // swaps and negates the file's axes to give ours

    // The file states a whole physical scene, in metres with +Y up: each node is a body with `physics` in that body's
    // own frame, and what has no collider is only there to be seen.
    bool is_physical;
    tb_msg_Scene setting;          // its gravity and the like, with no list
    TB_ARRAY(tb_msg_Joint) joints; // a body's id is its node's index plus 1
} tb_model;

#define TB_MODEL_EMPTY ((tb_model){.metres_per_unit = 1, .axes = TB_AFFINE_IDENTITY})

// Appends a node with no mesh at its parent's origin. The pointer holds until the next call; NULL is an error.
tb_model_node *tb_model_add_node(tb_reader *reader, tb_model *model, const char *name, uint32_t parent);

// Appends a mesh and gives its index, which is left as it was on failure.
bool tb_model_add_mesh(tb_reader *reader, tb_model *model, const tb_model_mesh *mesh, uint32_t *index);

// Appends a mesh, and a node of the same name that holds it at the file's origin.
bool tb_model_add_object(tb_reader *reader, tb_model *model, const tb_model_mesh *mesh, tb_model_color color);

// The vertex at a corner of the mesh's triangles, which a mirror needs in the opposite order.
static inline uint32_t tb_model_corner(const tb_model_mesh *mesh, size_t corner, bool mirrored) {
    return mesh->indices.items[mirrored ? corner - corner % 3 + (3 - corner % 3) % 3 : corner];
}

static inline bool tb_model_has_faces(const tb_model *model, uint32_t mesh) {
    return mesh != TB_NONE && model->meshes.items[mesh].indices.count > 0;
}

// For each node, the map from its frame to the file's. NULL is an error.
const tb_affine *tb_model_place_nodes(tb_reader *reader, const tb_model *model);

// The first node after `root` that is not under it.
uint32_t tb_model_subtree_end(const tb_model *model, uint32_t root);

// A name for messages.
const char *tb_model_label(const char *name);

// What is said of a node whose transform is too large, or flattens it.
bool tb_model_check_placement(tb_reader *reader, const tb_model_node *node, const tb_affine *placement);
void tb_model_warn_of_zero_scale(const tb_reader *reader, const tb_model_node *node);

tb_model_color tb_color_from_srgb(const double rgb[3]);
tb_model_color tb_color_from_linear(const double rgb[3]);

// These two convert to metres and +Y up, and put their results in `arena`.
// A body for each node with a mesh or physics; those without physics are of `plain_type`.
bool tb_model_to_scene(tb_reader *reader, const tb_model *model, tb_msg_Body_Type plain_type, tb_arena *arena,
                       tb_msg_Scene *scene);
// Fills one of the scene's meshes with every node, round the file's origin, and appends the meshes that it refers to.
bool tb_model_to_mesh(tb_reader *reader, tb_model *model, tb_arena *arena, tb_msg_Scene *scene, size_t index);
