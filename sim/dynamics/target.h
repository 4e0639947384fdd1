// Kinematic bodies on their way to a target.
#pragma once

#include "sim/dynamics/store.h"

// Before a tick: gives each the velocity that gets it there in time.
bool tb_steer_to_targets(tb_world *world);

// After a tick: stops those whose time is up, exactly on their targets.
bool tb_arrive_at_targets(tb_world *world);

// Leaves the body's velocity as it is.
void tb_cancel_target(tb_world *world, uint32_t slot);
