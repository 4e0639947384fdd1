// A checkpoint within a history. Its meshes are kept apart, in parts that never change, so each is stored once.
#pragma once

#include "server/store/recording.h"
#include "sim/base/map.h"
#include "sim/scene/checkpoint.h"

// The parts of one simulation's meshes that have been sealed. All zeros is empty.
typedef struct tb_mesh_index {
    tb_map places; // from a mesh's index and a part's
    TB_ARRAY(struct tb_mesh_key) keys;
} tb_mesh_index;

void tb_mesh_index_free(tb_mesh_index *index);

// Adds a keyframe to `recording`, with all but its meshes and its place among the pages.
bool tb_seal_keyframe(tb_capture *capture, tb_arena *arena, tb_msg_Recording *recording, tb_error *error);

// Gives that keyframe its meshes, and adds the parts that `index` lacks to both. Free the index if they are not stored.
bool tb_seal_meshes(const tb_capture *capture, tb_mesh_index *index, tb_arena *arena, tb_msg_Recording *recording,
                    tb_error *error);

// A whole recording of one keyframe.
bool tb_record_start(const tb_simulation *simulation, tb_arena *arena, tb_msg_Recording *recording, tb_error *error);

// Checks that each part has the key that it states, and that no keyframe needs any other.
bool tb_check_mesh_parts(const tb_msg_Recording *recording, tb_error *error);

// The world at the recording's first keyframe, trusting none of it. NULL, with `error` set, on failure.
tb_simulation *tb_restore_start(const tb_msg_Recording *recording, tb_compute compute, tb_error *error);
