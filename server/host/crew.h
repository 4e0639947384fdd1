// The pilots that take part in a turn. It belongs to the worker during one, and to the loop thread between them.
#pragma once

#include "server/host/pilot.h"

// All zeros is an empty one.
typedef struct tb_crew {
    TB_ARRAY(tb_pilot *) pilots; // by name
    TB_ARRAY(tb_pilot *) leavers;
    bool has_absentees; // the world came from storage, where it may have had players that it now lacks
} tb_crew;

// Stops the bodies of those who have gone, and opens their hands.
void tb_crew_see_off(tb_crew *crew, tb_simulation *simulation, tb_arena *scratch);

// Once before each tick.
void tb_crew_act(tb_crew *crew, tb_simulation *simulation, tb_arena *scratch);

void tb_crew_report(tb_crew *crew, const tb_simulation *simulation);
