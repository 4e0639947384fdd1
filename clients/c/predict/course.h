// A character's predicted states, from the last that the server confirmed to the player's present.
#pragma once

#include "clients/c/predict/input_log.h"
#include "clients/c/predict/scenery.h"

typedef struct tb_waypoint {
    tb_character_state state;
    bool is_stirred; // something moved nearby in the tick that led here
} tb_waypoint;

typedef struct tb_course {
    tb_body_id body; // 0 while there is no course
    uint64_t first, last;
    bool owes_jump; // an input that has missed its tick will make one at `first`
    tb_waypoint waypoints[TB_LOGGED_TICKS];
} tb_course;

// Forgets all but one state.
void tb_course_start(tb_course *course, tb_body_id body, uint64_t tick, const tb_character_state *state);

// Starts from a confirmed state at a tick that it has, and keeps as much of what follows as still holds.
void tb_course_confirm(tb_course *course, tb_scenery *scenery, uint64_t tick, const tb_character_state *state,
                       bool owes_jump);

// Predicts up to `tick`, which is less than TB_LOGGED_TICKS after the first. The scenery must have the character.
void tb_course_extend(tb_course *course, tb_scenery *scenery, const tb_input_log *inputs, uint64_t tick);

// The state at the nearest tick that it has.
const tb_character_state *tb_course_state(const tb_course *course, uint64_t tick);

// Between two ticks.
tb_transform tb_course_pose(const tb_course *course, double tick);
