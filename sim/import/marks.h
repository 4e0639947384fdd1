// What artists say in a node's name: Unreal's prefixes, Godot's suffixes, and the level of detail.
#pragma once

#include "sim/import/words.h"

typedef enum tb_mark_meaning {
    TB_UNMARKED,
    TB_MARK_PROXY,    // it is the collision of the node that it names
    TB_MARK_SOLID,    // it is static, and collides as `kind`
    TB_MARK_UNSEEN,   // the same, and it is not drawn
    TB_MARK_RIGID,    // it is dynamic
    TB_MARK_LEFT_OUT, // it is not imported
    TB_MARK_LEVEL,    // it is a level of detail
} tb_mark_meaning;

typedef struct tb_mark {
    tb_mark_meaning meaning;
    tb_shape_kind kind;
    int level;

    // "Crate_LOD1.002" has the stem "Crate" and the copy ".002", which Blender adds to a name that is taken.
    tb_word stem, copy;
} tb_mark;

enum {
    TB_LAST_MARKED_LEVEL = 9
};

tb_mark tb_read_mark(tb_word name);

// Takes one "_01" or ".001" off the end. False if there is none.
bool tb_drop_number(tb_word *name);

// A hash of a stem and a copy together, in any case, that differs from scope to scope.
uint64_t tb_hash_name_in(uint64_t scope, tb_word stem, tb_word copy);
