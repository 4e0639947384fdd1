// Who is asking, and so what they may do.
#pragma once

#include "server/host/limits.h"
#include "sim/base/array.h"

enum {
    TB_PLAYER_NAME_SIZE = 65 // with its terminator
};

typedef enum tb_role {
    TB_ROLE_ADMIN,
    TB_ROLE_RULES,
    TB_ROLE_PLAYER,
    TB_ROLE_SPECTATOR,
} tb_role;

// All zeros is the admin's.
typedef struct tb_grant {
    tb_role role;
    char world[TB_LIMIT_WORLD_NAME + 1];
    char player[TB_PLAYER_NAME_SIZE];
    uint64_t issued; // by tb_unix_microseconds
} tb_grant;

// Whether it may do everything in its world.
static inline bool tb_grant_rules(const tb_grant *grant) {
    return grant->role == TB_ROLE_ADMIN || grant->role == TB_ROLE_RULES;
}
