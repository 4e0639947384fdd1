// The bodies that a record of a run is about, kept up to date as bodies come and go.
#pragma once

#include "sim/scene/simulation.h"

typedef struct tb_choice {
    const char *pattern; // a name, or one with a shell's wildcards; NULL to choose by id
    tb_body_id id;
    bool has_matched;
} tb_choice;

typedef struct tb_selection_member {
    tb_body_id id;
    bool is_chosen;
    char *name; // NULL if it has none
} tb_selection_member;

// Fill `choices` and zero the rest. With no choice, every body that is not static is chosen.
typedef struct tb_selection {
    TB_ARRAY(tb_choice) choices; // on the heap

    TB_ARRAY(tb_selection_member) bodies; // all of them, by id
    TB_ARRAY(uint32_t) joints;            // the ids of those that hold a chosen body, in order
    tb_body_id last_body;                 // the newest ids that have been looked at
    uint32_t last_joint;
} tb_selection;

// Catches up with the simulation. False when memory runs out.
bool tb_selection_update(tb_selection *selection, const tb_simulation *simulation);

// A body that existed at the last update.
const tb_selection_member *tb_selection_find(const tb_selection *selection, tb_body_id id);

void tb_selection_free(tb_selection *selection);
