// The pairs of bodies that pass through each other, such as a character and what it wears.
#pragma once

#include "sim/base/keyed.h"
#include "sim/dynamics/joint.h"

typedef struct tb_tie {
    tb_body_id bodies[2];
    tb_joint_id joint; // in the world, which drops it with either body
} tb_tie;

// By any keys. All zeros is empty; free it with tb_keyed_free.
typedef TB_KEYED(tb_tie) tb_ties;

// False when memory runs out.
bool tb_ties_add(tb_ties *ties, uint64_t key, tb_body_id a, tb_body_id b);

// Takes any key.
void tb_ties_remove(tb_ties *ties, tb_world *world, uint64_t key);

// Gives the world those that it lacks, and has both bodies for.
bool tb_ties_bind(tb_ties *ties, tb_world *world, tb_error *error);
