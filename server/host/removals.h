// The players that have been removed from a world, whose earlier tokens are no longer good. For the loop thread.
#pragma once

#include "server/host/grant.h"

typedef struct tb_removed_player {
    char name[TB_PLAYER_NAME_SIZE];
    uint64_t time;
} tb_removed_player;

// All zeros is none.
typedef TB_ARRAY(tb_removed_player) tb_removals; // by name

// Voids the tokens that the player has been given until now.
bool tb_removals_add(tb_removals *removals, const char *player, tb_error *error);

bool tb_removals_check(const tb_removals *removals, const tb_grant *grant, tb_error *error);
