// Parallel loops: one thread leads, and the pool's idle workers help.
//
// The leader never waits for a helper to arrive, so a busy pool costs speed and nothing else.
#pragma once

#include "sim/base/pool.h"

#include <stddef.h>

typedef struct tb_team tb_team;

// Handles the items from `begin` up to `end`. `seat` is below the team's size and is held by one thread at a time,
// so it can index scratch memory. Which seat gets which items varies from run to run.
typedef void tb_loop_body(void *context, size_t begin, size_t end, int seat);

// `size` counts the leader, and is 1 if `pool` is NULL. NULL when memory runs out.
tb_team *tb_team_create(tb_pool *pool, int size);
void tb_team_destroy(tb_team *team);
int tb_team_size(const tb_team *team);

// Runs `body` over `count` items, in pieces of about `grain`, and returns when all are done. Loops do not nest.
// Helpers stay and spin for the next loop until they are dismissed.
void tb_team_for(tb_team *team, size_t count, size_t grain, tb_loop_body *body, void *context);

// Gives the helpers back to the pool.
void tb_team_dismiss(tb_team *team);
