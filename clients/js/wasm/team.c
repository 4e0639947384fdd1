// In place of sim/base/team.c, where there are no threads: a team is its leader alone.
#include "sim/base/team.h"

struct tb_team {
    int size;
};

tb_team *tb_team_create(tb_pool *pool, int size) {
    (void)pool, (void)size;
    static tb_team alone = {1};
    return &alone;
}

void tb_team_destroy(tb_team *team) {
    (void)team;
}

int tb_team_size(const tb_team *team) {
    return team->size;
}

void tb_team_for(tb_team *team, size_t count, size_t grain, tb_loop_body *body, void *context) {
    (void)team, (void)grain;
    body(context, 0, count, 0);
}

void tb_team_dismiss(tb_team *team) {
    (void)team;
}
