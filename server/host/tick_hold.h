// Lets a game's rules hold each tick of a running world until they have answered it. For the loop thread.
#pragma once

#include "server/host/request.h"
#include "server/host/roster.h"

// After a tick that the clock has called for, and before anyone is told of it.
void tb_hold_tick(tb_roster *roster, uint64_t tick);

// For any request that the world has served. An AnswerTick ends its sender's hold on that tick.
void tb_hold_note_request(tb_roster *roster, const tb_request *request);

// The time of the next time-out, or 0 if the world may go on. A pause ends every hold.
double tb_hold_deadline(tb_roster *roster, bool is_paused, double now);
