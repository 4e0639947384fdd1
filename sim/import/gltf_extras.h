// What a scene can state and glTF cannot. It travels as Scene JSON in the `extras` of the document, a body's node, a
// collider or a joint, where other engines pass over it.
#pragma once

#include "sim/import/gltf.h"

// The member of `extras`, named after the schema and its version.
#define TB_GLTF_EXTRAS "tumble.v1"

// Each copies just those fields, for the writer and the reader alike. The copy is shallow.
void tb_copy_scene_extras(const tb_msg_Scene *from, tb_msg_Scene *to);
void tb_copy_body_extras(const tb_msg_Body *from, tb_msg_Body *to);
void tb_copy_joint_extras(const tb_msg_Joint *from, tb_msg_Joint *to);

// A level set is a triangle mesh to glTF, so its resolution is also copied, to a `to` that is one or has no shape.
void tb_copy_collider_extras(const tb_msg_Collider *from, tb_msg_Collider *to);

// NULL if the owner has none.
const cJSON *tb_gltf_extras(const cJSON *owner);

// Decodes the owner's, if it has any, into the reader's scratch. Otherwise `message` is left as it was.
bool tb_gltf_read_extras(tb_gltf *gltf, const cJSON *owner, const tb_message_type *type, void *message);
