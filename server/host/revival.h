// Brings a world that has broken down back from the store, as a restart of the server would. For the loop thread.
//
// A world breaks down when memory runs out in the middle of a tick, of its journal, or of its replacement. It then
// takes no turns, so its requests wait for the world that comes back.
#pragma once

#include "server/host/world.h"

bool tb_is_broken_down(const tb_hosted *world);

// Between turns. Does whatever is next, and has the world woken when there is more to do.
void tb_revive(tb_hosted *world);

// For a world that is being replaced or closed.
void tb_cancel_revival(tb_hosted *world);
