#include "clients/c/predict/course.h"

#include "sim/scene/characters.h"

static tb_waypoint *waypoint_at(tb_course *course, uint64_t tick) {
    return &course->waypoints[tick % TB_LOGGED_TICKS];
}

void tb_course_start(tb_course *course, tb_body_id body, uint64_t tick, const tb_character_state *state) {
    course->body = body;
    course->first = course->last = tick;
    course->owes_jump = false;
    *waypoint_at(course, tick) = (tb_waypoint){.state = *state};
}

// All that a character may touch or feel for in some ticks from this state, if it is driven no faster than `drive`.
static tb_aabb range_of(const tb_scenery *scenery, const tb_mover *mover, const tb_character_state *state, float drive,
                        uint64_t ticks) {
    tb_world_options world = tb_world_get_options(tb_scenery_world(scenery));
    const tb_character_options *size = &mover->options;
    float time = (float)ticks / world.tick_hz;
    float speed = drive + size->jump_speed + tb_maxf(tb_length(state->momentum), tb_length(state->velocity)) +
                  tb_length(world.gravity) * fabsf(mover->gravity_factor) * time;
    tb_aabb axis = tb_aabb_sweep(tb_aabb_around(state->pose.position, tb_splat(0)), tb_v3(0, size->height, 0));
    return tb_aabb_grow(axis, size->radius + size->step_height + speed * time);
}

// Readies the scenery for the ticks after `from`, up to `to`.
static void survey(tb_course *course, tb_scenery *scenery, const tb_walker *walker, uint64_t from, uint64_t to) {
    const tb_character_state *state = &waypoint_at(course, from)->state;
    float drive = tb_maxf(tb_top_speed_of(&walker->limits), tb_length(state->drive));
    tb_scenery_survey(scenery, course->body, range_of(scenery, &walker->mover, state, drive, to - from + 1), to);
}

// The velocity is only a report of the last move.
static bool is_same(const tb_character_state *a, const tb_character_state *b) {
    return tb_is_zero(tb_sub(a->pose.position, b->pose.position)) && a->pose.rotation.y == b->pose.rotation.y &&
           a->pose.rotation.w == b->pose.rotation.w && tb_is_zero(tb_sub(a->drive, b->drive)) &&
           tb_is_zero(tb_sub(a->momentum, b->momentum)) && a->jump == b->jump && a->ground == b->ground;
}

void tb_course_confirm(tb_course *course, tb_scenery *scenery, uint64_t tick, const tb_character_state *state,
                       bool owes_jump) {
    tb_waypoint *confirmed = waypoint_at(course, tick);
    bool is_as_predicted = is_same(&confirmed->state, state) && !owes_jump && !course->owes_jump;
    uint64_t last = is_as_predicted ? course->last : tick;
    tb_course_start(course, course->body, tick, state);
    course->owes_jump = owes_jump;

    const tb_walker *walker = tb_scenery_walker(scenery, course->body);
    if (last > tick) {
        survey(course, scenery, walker, tick, last);
    }
    tb_aabb disturbance = tb_scenery_take_disturbance(scenery);
    for (; course->last < last; course->last++) {
        const tb_waypoint *next = waypoint_at(course, course->last + 1);
        const tb_character_state *from = &waypoint_at(course, course->last)->state;
        tb_aabb range = range_of(scenery, &walker->mover, from, tb_length(next->state.drive), 1);
        if (next->is_stirred || tb_aabb_overlaps(range, disturbance) ||
            tb_scenery_arrange(scenery, range, course->last + 1, &walker->mover, from->pose.position)) {
            break;
        }
    }
}

// As the server does with a player's input.
static void drive(const tb_walker *walker, tb_msg_DriveCharacter command, tb_character_state *state) {
    tb_limit_drive(&walker->limits, &command);
    tb_character_input input = tb_character_input_of(&command);
    tb_mover_drive(&walker->mover.options, state, &input);
}

void tb_course_extend(tb_course *course, tb_scenery *scenery, const tb_input_log *inputs, uint64_t tick) {
    const tb_walker *walker = tb_scenery_walker(scenery, course->body);
    if (tick > course->last) {
        survey(course, scenery, walker, course->last, tick);
    }
    for (; course->last < tick; course->last++) {
        tb_waypoint next = *waypoint_at(course, course->last);
        const tb_input *input = tb_input_log_find(inputs, course->last);
        if (input && input->has_drive && input->drive.body_id == course->body) {
            drive(walker, input->drive, &next.state);
        }
        if (course->owes_jump && course->last == course->first) {
            next.state.jump = walker->mover.options.jump_speed;
        }
        tb_aabb range = range_of(scenery, &walker->mover, &next.state, tb_length(next.state.drive), 1);
        next.is_stirred =
            tb_scenery_arrange(scenery, range, course->last + 1, &walker->mover, next.state.pose.position);
        tb_mover_step(tb_scenery_world(scenery), &walker->mover, &next.state, NULL);
        *waypoint_at(course, course->last + 1) = next;
    }
}

const tb_character_state *tb_course_state(const tb_course *course, uint64_t tick) {
    tick = tick < course->first ? course->first : tick > course->last ? course->last : tick;
    return &course->waypoints[tick % TB_LOGGED_TICKS].state;
}

tb_transform tb_course_pose(const tb_course *course, double tick) {
    uint64_t whole = (uint64_t)tick;
    float share = (float)(tick - (double)whole);
    tb_transform from = tb_course_state(course, whole)->pose;
    tb_transform to = tb_course_state(course, whole + 1)->pose;
    float turned = copysignf(share, tb_quat_dot(from.rotation, to.rotation));
    tb_quat heading = {0, (1 - share) * from.rotation.y + turned * to.rotation.y, 0,
                       (1 - share) * from.rotation.w + turned * to.rotation.w};
    return (tb_transform){tb_lerp(from.position, to.position, share), tb_quat_normalize(heading)};
}
