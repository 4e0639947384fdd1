// The sub-stepping solver: runs the kernel's passes over the plan.
#pragma once

#include "sim/dynamics/store.h"

// Leaves each awake body's new velocity and pose in the plan. False when memory runs out.
bool tb_solve(tb_world *world);

// How many sub-steps a tick has.
int tb_substep_count(const tb_world *world);
