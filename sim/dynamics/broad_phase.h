// Keeps a contact for just those pairs of bodies whose bounds overlap, touching only what moved. crowd.h has
// the one exception.
//
// Since that set follows from the world's state alone, nothing depends on the shape of the trees.
#pragma once

#include "sim/dynamics/store.h"
#include "sim/dynamics/tuning.h"

// How near two of a body's points must be to count as a contact, apart from its spin.
static inline float tb_body_margin(const tb_world *world, uint32_t slot) {
    return tb_maxf(tb_minf(TB_MARGIN_SHARE * world->bodies.frames[slot].reach, TB_MARGIN), world->fall_in_a_tick);
}

void tb_enter_broad_phase(tb_world *world, uint32_t slot);
void tb_leave_broad_phase(tb_world *world, uint32_t slot);

// Sets a body's spin margin, gives it new bounds if its pose and velocity call for them, and says whether it did.
// Threads may do this for different bodies at once, so it is left to tb_publish_bounds to tell the trees.
bool tb_refit_bounds(tb_world *world, uint32_t slot);
void tb_publish_bounds(tb_world *world, uint32_t slot);

// Has the next search look for this body's pairs again.
void tb_mark_unpaired(tb_world *world, uint32_t slot);

// Creates the contacts that are missing. False when memory runs out.
bool tb_find_pairs(tb_world *world);
