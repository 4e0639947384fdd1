// Which player owns which bodies.
#pragma once

#include "sim/scene/simulation.h"

// The body with that name or, if `name` is NULL, with that id, as a command means it. 0 if there is none.
tb_body_id tb_simulation_find_body(const tb_simulation *simulation, const char *name, tb_body_id id);

// NULL if the body has no owner, or does not exist.
const char *tb_simulation_owner(const tb_simulation *simulation, tb_body_id id);

// The ids of a player's bodies, rising. They are valid until the simulation next changes. It costs one hash lookup.
const tb_body_id *tb_simulation_owned(const tb_simulation *simulation, const char *owner, size_t *count);

// Walks the owners in the order of their first bodies, from a `*place` of 0, and ends with NULL. No body may come, go
// or change its owner meanwhile.
const char *tb_simulation_next_owner(const tb_simulation *simulation, size_t *place);
