// How a hosted world keeps up with its clock: it catches up, gives up time, or dozes. For the loop thread.
#pragma once

#include "server/host/world.h"

// The ticks that the world should run, after giving up those that are too late.
uint64_t tb_pace_ticks_owed(tb_hosted *world, double now);

// For a running world that has nothing to do now: wakes it for its next tick, or later if it can doze.
void tb_pace_set_alarm(tb_hosted *world, double now);

// Counts the ticks of the turn that has just ended, with their time and lateness.
void tb_pace_record_turn(tb_hosted *world);
