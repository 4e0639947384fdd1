// Rations the new contacts of bodies that are heaped in one spot. A thousand of them make half a million pairs, which
// would take minutes to collide and then burst apart, while a few dozen contacts each are enough to part them.
//
// All of it follows from the world's state, whichever bodies happen to be searching for pairs.
#pragma once

#include "sim/dynamics/store.h"

// The share of its missing pairs that a body takes on in this tick. It is 1 unless the body's bounds overlap more than
// TB_CROWD others.
float tb_appetite_of(const tb_world *world, uint32_t slot);

// Whether a pair gets its contact in this tick, given the larger of its bodies' appetites.
bool tb_is_pair_admitted(const tb_world *world, uint64_t key, float appetite);
