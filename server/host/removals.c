#include "server/host/removals.h"

#include "server/host/limits.h"

#include <string.h>

static int compare_with_name(const void *name, const void *removed) {
    return strcmp(name, ((const tb_removed_player *)removed)->name);
}

static tb_removed_player *find(const tb_removals *removals, const char *name) {
    return removals->count ? bsearch(name, removals->items, removals->count, sizeof *removals->items, compare_with_name)
                           : NULL;
}

// NULL when memory runs out.
static tb_removed_player *insert(tb_removals *removals, const char *name) {
    if (!tb_reserve(removals, removals->count + 1)) {
        return NULL;
    }
    size_t place = removals->count++;
    for (; place > 0 && strcmp(removals->items[place - 1].name, name) > 0; place--) {
        removals->items[place] = removals->items[place - 1];
    }
    memcpy(removals->items[place].name, name, strlen(name) + 1);
    return &removals->items[place];
}

bool tb_removals_add(tb_removals *removals, const char *player, tb_error *error) {
    if (!player || strlen(player) >= TB_PLAYER_NAME_SIZE) {
        return tb_fail(error, TB_INVALID, "player: a name has from 1 to %d bytes", TB_PLAYER_NAME_SIZE - 1);
    }
    tb_removed_player *removed = find(removals, player);
    if (!removed && removals->count >= TB_LIMIT_REMOVALS) {
        return tb_fail(error, TB_UNAVAILABLE, "%d players have been removed from this world already",
                       TB_LIMIT_REMOVALS);
    }
    if (!removed && !(removed = insert(removals, player))) {
        return tb_fail_memory(error);
    }
    removed->time = tb_unix_microseconds();
    return true;
}

bool tb_removals_check(const tb_removals *removals, const tb_grant *grant, tb_error *error) {
    const tb_removed_player *removed = grant->role == TB_ROLE_PLAYER ? find(removals, grant->player) : NULL;
    return !removed || grant->issued > removed->time ||
           tb_fail(error, TB_UNAUTHORIZED, "the token is from before its player was removed");
}
