// Changes to a finished scene and its parts: those that the import options ask for, and those that a file's units need.
#pragma once

#include "sim/import/affine.h"
#include "sim/import/import.h"

// Multiplies the lengths in a body's colliders, centre of mass, velocity, hand and controller.
void tb_resize_physics(tb_msg_Body *body, float factor);

// Restates a collider in other axes. `axes` only swaps and negates; it may mirror a sphere, a box or a plane.
void tb_swap_collider_axes(tb_msg_Collider *collider, const tb_affine *axes);

// Multiplies every length in a scene. Gravity and stated masses stay.
void tb_resize_scene(tb_msg_Scene *scene, float factor);

// Turns a whole scene so that its +Z points up.
void tb_stand_scene_up(tb_msg_Scene *scene);

// Gives the options' `mode`, `tolerance` and `max_parts` to the bodies with generated colliders that lack their own,
// and its `lod` to every such body with a mesh.
void tb_default_collision(tb_msg_Scene *scene, const tb_msg_ImportOptions *options);

// Appends a static plane at the lowest point of the bodies' meshes and colliders. False when memory runs out.
bool tb_add_ground(tb_msg_Scene *scene, tb_arena *arena);
