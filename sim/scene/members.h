// All the bodies and joints that a scene describes: its own, and those of its prefabs.
#pragma once

#include "proto/messages.h"

// Part 0 is the scene's own, as a prefab with no name. Each shares its lists with the scene.
static inline tb_msg_Prefab tb_scene_part(const tb_msg_Scene *scene, size_t index) {
    if (index > 0) {
        return scene->prefabs.items[index - 1];
    }
    return (tb_msg_Prefab){.bodies = {scene->bodies.items, scene->bodies.count},
                           .joints = {scene->joints.items, scene->joints.count}};
}

// All zeros is before the first. `index` is one past that of the member that was last given.
typedef struct tb_scene_cursor {
    size_t part, index;
} tb_scene_cursor;

// These two give NULL after the last.
static inline tb_msg_Body *tb_next_body(const tb_msg_Scene *scene, tb_scene_cursor *at) {
    for (; at->part <= scene->prefabs.count; at->part++, at->index = 0) {
        if (at->index < tb_scene_part(scene, at->part).bodies.count) {
            return &tb_scene_part(scene, at->part).bodies.items[at->index++];
        }
    }
    return NULL;
}

static inline tb_msg_Joint *tb_next_joint(const tb_msg_Scene *scene, tb_scene_cursor *at) {
    for (; at->part <= scene->prefabs.count; at->part++, at->index = 0) {
        if (at->index < tb_scene_part(scene, at->part).joints.count) {
            return &tb_scene_part(scene, at->part).joints.items[at->index++];
        }
    }
    return NULL;
}
