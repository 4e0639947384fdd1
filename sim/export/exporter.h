// The parts of tb_export_glb, some of which an animation shares. For this folder's sources alone.
#pragma once

#include "sim/dynamics/body.h"
#include "sim/export/export.h"
#include "sim/export/glb.h"
#include "sim/import/gltf_extras.h"
#include "sim/import/gltf_physics.h"
#include "sim/scene/collision.h"

// Triangles that are in the buffer.
typedef struct tb_written_mesh {
    const char *name;
    uint32_t positions, indices; // accessors
    tb_vec3 origin;              // what the positions are measured from
    uint32_t data_node;          // for colliders to name; TB_NONE until one does
} tb_written_mesh;

// Something that a body shows, and where that is from its pivot.
typedef struct tb_look {
    const tb_written_mesh *mesh; // NULL for nothing
    tb_transform pose;
    tb_vec3 scale;
} tb_look;

typedef TB_ARRAY(uint32_t) tb_node_list;

typedef struct tb_exporter {
    const tb_simulation *simulation;
    tb_glb *glb; // whose `failed` also stands for our own lack of memory
    tb_arena arena, scratch;
    tb_msg_Scene scene;
    tb_table written_meshes; // by what they were made from
    tb_filter all_filters;   // the layers that some collider is on, and those that every collider meets
    tb_map list_of_body;     // an index into `children`, by id
    tb_node_list *children;  // the scene's own nodes, and then those of each body
} tb_exporter;

static inline bool tb_is_unmoved(tb_transform pose, tb_vec3 scale) {
    return tb_is_zero(pose.position) && tb_is_zero(tb_quat_vector(pose.rotation)) &&
           tb_is_zero(tb_sub(scale, tb_splat(1)));
}

// write_mesh.c. Each gives NULL if there is no triangle.

tb_written_mesh *tb_write_mesh(tb_exporter *out, const char *name);
tb_written_mesh *tb_write_outline(tb_exporter *out, const tb_shape *shape); // of any but a mesh or a level set

tb_look tb_look_of_mesh(tb_exporter *out, const tb_msg_Body *body);

// Has `node` show the triangles in the body's colour.
void tb_write_look(tb_exporter *out, const tb_msg_Body *body, const tb_written_mesh *mesh, cJSON *node);

// A node outside the scene that holds the triangles.
uint32_t tb_write_data_node(tb_exporter *out, tb_written_mesh *mesh);

// write_collider.c

// Fills `all_filters`.
void tb_survey_filters(tb_exporter *out);

// As in the viewer, a body with no mesh looks like its colliders.
tb_look tb_look_of_collider(tb_exporter *out, const tb_msg_Body *body, uint32_t index);

// A new node for each collider, but that a lone one at the pivot goes on `body_node` itself.
void tb_write_colliders(tb_exporter *out, const tb_msg_Body *body, cJSON *body_node);

// write_joint.c

void tb_write_joint(tb_exporter *out, const tb_msg_Joint *joint);

// write_scene.c

// Takes a new node as a child of a body, or of the scene if the id is 0, and gives its index.
uint32_t tb_write_child(tb_exporter *out, tb_body_id body, cJSON *node);

void tb_exporter_free(tb_exporter *out);
