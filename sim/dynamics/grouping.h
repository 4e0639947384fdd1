// Sorts the awake bodies into the groups of a plan.
#pragma once

#include "sim/dynamics/store.h"

// A patch or a joint that is to be solved.
typedef struct tb_constraint {
    void *record;
    uint32_t slots[2];
    uint32_t members[2]; // the awake indices of the dynamic bodies that it acts on; one alone is given twice
    uint32_t owner;      // the index of its contact or joint
    uint16_t bin;
    uint8_t kind;
    uint8_t copies; // bit n is set if side n needs a copy of its body
} tb_constraint;

// Takes a plan that has its islands, and fills in its trains and its counts of groups. Returns each awake body's group,
// in the scratch arena, or NULL when memory runs out.
uint32_t *tb_form_groups(tb_world *world, const tb_constraint *constraints, size_t count);

// A constraint between two bands belongs to the later one.
static inline uint32_t tb_group_of(const uint32_t *groups, const tb_constraint *constraint) {
    uint32_t a = groups[constraint->members[0]];
    uint32_t b = groups[constraint->members[1]];
    return a > b ? a : b;
}
