#include "server/host/crew.h"

#include "server/host/controls.h"
#include "sim/scene/owners.h"

#include <string.h>

static int compare_with_pilot(const void *name, const void *pilot) {
    return strcmp(name, (*(tb_pilot *const *)pilot)->grant.player);
}

static bool is_present(const tb_crew *crew, const char *name) {
    return crew->pilots.count > 0 &&
           bsearch(name, (const void *)crew->pilots.items, crew->pilots.count, sizeof(tb_pilot *), compare_with_pilot);
}

static void see_off(tb_simulation *simulation, const char *player, tb_arena *scratch) {
    tb_stop_owned(simulation, player, scratch);
    tb_open_hands(simulation, player, scratch);
}

static void see_off_absentees(const tb_crew *crew, tb_simulation *simulation, tb_arena *scratch) {
    size_t slot = 0;
    for (const char *owner; (owner = tb_simulation_next_owner(simulation, &slot));) {
        if (!is_present(crew, owner)) {
            see_off(simulation, owner, scratch);
        }
    }
}

void tb_crew_see_off(tb_crew *crew, tb_simulation *simulation, tb_arena *scratch) {
    for (size_t i = 0; i < crew->leavers.count; i++) {
        tb_pilot_disown(crew->leavers.items[i], simulation, scratch);
        see_off(simulation, crew->leavers.items[i]->grant.player, scratch);
    }
    if (crew->has_absentees) {
        see_off_absentees(crew, simulation, scratch);
    }
    crew->leavers.count = 0;
    crew->has_absentees = false;
}

void tb_crew_act(tb_crew *crew, tb_simulation *simulation, tb_arena *scratch) {
    for (size_t i = 0; i < crew->pilots.count; i++) {
        tb_pilot_disown(crew->pilots.items[i], simulation, scratch);
    }
    for (size_t i = 0; i < crew->pilots.count; i++) {
        tb_pilot_act(crew->pilots.items[i], simulation, scratch);
    }
}

void tb_crew_report(tb_crew *crew, const tb_simulation *simulation) {
    for (size_t i = 0; i < crew->pilots.count; i++) {
        tb_pilot_report(crew->pilots.items[i], simulation);
    }
}
