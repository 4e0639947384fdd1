// Takes out of a cooked scene the triangles that are only there to be looked at.
#pragma once

#include "sim/scene/collision.h"

// A mesh keeps its triangles if a collider is made of them, or if a body picks them by `complex_mesh` or `lod`. Any
// other keeps its cooked collision, and a few outermost vertices in `arena`.
bool tb_strip_render_meshes(tb_msg_Scene *scene, tb_arena *arena, tb_error *error);
