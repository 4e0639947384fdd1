// Who is asking, and so what they may do.
#pragma once

#include "server/host/limits.h"
#include "sim/scene/sight.h"

// The tag of a kind of request.
#define TB_ASK(member) tb_msg_ClientMessage_##member##_tag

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
    tb_sight sight;   // all zeros unless it is partial, so that players who see everything can share a stream
    uint64_t issued;  // by tb_unix_microseconds
    uint64_t account; // whose allowance its requests are paid from
} tb_grant;

// The time of day, as a grant's `issued` is.
uint64_t tb_unix_microseconds(void);

// Whether it may do everything in its world. Players and spectators, who may not, are guests.
static inline bool tb_grant_rules(const tb_grant *grant) {
    return grant->role == TB_ROLE_ADMIN || grant->role == TB_ROLE_RULES;
}

// Whether it is for the world of that name, or the name is NULL or empty.
bool tb_check_grant_world(const tb_grant *grant, const char *world, tb_error *error);

// Whether it allows the request, as far as that has been filled in. What is not listed in grant.c is the admin's alone.
bool tb_check_grant(const tb_grant *grant, const tb_msg_ClientMessage *message, tb_error *error);

// The points that a request which a guest may make takes from its allowance.
size_t tb_price_of(const tb_msg_ClientMessage *message);
