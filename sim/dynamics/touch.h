// Decides from the solver's results which bodies touch, and which have hit each other.
#pragma once

#include "sim/dynamics/store.h"

// Runs between solving and moving, while bodies still have the velocities that they met with. False when memory runs
// out.
bool tb_observe_contacts(tb_world *world);
