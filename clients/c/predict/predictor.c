#include "clients/c/predict/predictor.h"

#include "clients/c/predict/course.h"
#include "clients/c/predict/input_clock.h"
#include "sim/scene/characters.h"
#include "sim/scene/fields.h"

// What is left of a correction falls to about a third in this many seconds. One of more metres than this is not hidden.
static const float SMOOTHING_SECONDS = 0.1f;
static const float LONGEST_SMOOTHED = 2;

// A slow frame stamps every tick that it has passed, as far back as this many seconds.
static const double CATCH_UP_SECONDS = 0.1;

// An input that is still unconfirmed this many seconds after its tick is given up.
static const double PATIENCE_SECONDS = 0.5;

// Ticks are held in doubles.
#define LAST_TICK (UINT64_C(1) << 53)

// The newest PlayerStatus.
typedef struct confirmation {
    uint64_t tick;
    tb_body_id body; // 0 if it has no character
    tb_character_state state;
    bool is_new; // the course does not start from it yet
} confirmation;

struct tb_predictor {
    tb_scenery *scenery; // NULL unless a stream is running
    uint64_t epoch;
    float tick_hz;
    bool is_paused; // as the last snapshot said; the clock also stands until a tick has risen
    bool is_heard;  // a snapshot has told of an input
    tb_input_clock clock;
    tb_input_log inputs;
    confirmation confirmed;
    tb_course course;
    tb_arena scratch;

    // How far from its course the character is drawn: to hide corrections, and to stay on ground that is drawn late.
    tb_vec3 offset, lag;
    tb_vec3 ground_velocity; // where it last stood
    bool is_teleported;
    uint64_t teleport_tick;

    tb_prediction prediction;
};

tb_predictor *tb_predictor_create(void) {
    return calloc(1, sizeof(tb_predictor));
}

static void stop(tb_predictor *self) {
    tb_scenery_destroy(self->scenery);
    self->scenery = NULL;
    self->course.body = 0;
}

void tb_predictor_destroy(tb_predictor *predictor) {
    if (predictor) {
        stop(predictor);
        tb_arena_free(&predictor->scratch);
        free(predictor);
    }
}

// Within an epoch the server may still hold inputs that were sent, and would ignore others with the same stamps.
static bool restart(tb_predictor *self, const tb_msg_StreamStart *start, double time, tb_error *error) {
    uint64_t tick = start->world.tick;
    if (start->world.epoch != self->epoch || tick < self->confirmed.tick) {
        tb_input_log_clear(&self->inputs);
        tb_input_clock_start(&self->clock, (double)tick, time);
    }
    stop(self);
    self->epoch = start->world.epoch;
    self->tick_hz = start->world.tick_hz;
    self->inputs.oldest = tick;
    self->confirmed = (confirmation){.tick = tick};
    self->is_teleported = false;
    self->scenery = tb_scenery_create(start, error);
    return self->scenery != NULL;
}

// The newest input to arrive did so in the tick before the snapshot's, or near enough.
static void judge_timing(tb_predictor *self, uint64_t tick, const tb_msg_PlayerStatus *status, double time) {
    const tb_input *newest = tb_input_log_find(&self->inputs, tick - 1 + (uint64_t)(int64_t)status->lead);
    self->is_heard |= status->has_lead;
    if (status->has_lead && newest) {
        tb_input_clock_measure(&self->clock, newest->sent_at, (double)(tick - 1), time);
    }
    const tb_input *due = tb_input_log_find(&self->inputs, tick - 1);
    if (due && !(status->has_last_input && status->last_input >= tick - 1)) {
        self->prediction.late_inputs++;
        tb_input_clock_miss(&self->clock, due->sent_at);
    }
}

static bool take_status(tb_predictor *self, uint64_t tick, const tb_msg_PlayerStatus *status, tb_error *error) {
    const tb_msg_CharacterState *character = status->characters.count > 0 ? status->characters.items : NULL;
    for (size_t i = 0; i < status->characters.count; i++) {
        if (status->characters.items[i].body_id == self->inputs.wish.drive.body_id) {
            character = &status->characters.items[i];
        }
    }
    self->confirmed = (confirmation){.tick = tick, .is_new = true};
    if (character) {
        self->confirmed.body = character->body_id;
        self->confirmed.state = tb_character_state_of(character);
    }
    uint64_t patience = (uint64_t)fmin(PATIENCE_SECONDS * self->tick_hz, TB_MOST_TICKS_AHEAD);
    uint64_t oldest = tick > patience ? tick - patience : 0;
    oldest = status->has_last_input && status->last_input >= oldest ? status->last_input + 1 : oldest;
    self->inputs.oldest = oldest > self->inputs.oldest ? oldest : self->inputs.oldest;
    return !character ||
           tb_scenery_set_gravity(self->scenery, TB_GET_VEC3(character, gravity, tb_world_defaults().gravity), error);
}

static bool follow(tb_predictor *self, const tb_msg_Snapshot *snapshot, double time, tb_error *error) {
    if (snapshot->tick >= LAST_TICK) {
        return tb_fail(error, TB_UNSUPPORTED, "the world's tick is too high to predict");
    }
    self->is_paused = snapshot->paused;
    double rate = snapshot->paused ? 0 : self->tick_hz * fmax(TB_GET(snapshot, speed, 1), 0);
    tb_input_clock_hear(&self->clock, (double)snapshot->tick, rate, time);
    if (snapshot->has_player && snapshot->tick > self->confirmed.tick) {
        judge_timing(self, snapshot->tick, &snapshot->player, time);
    }
    if (snapshot->has_player && snapshot->tick >= self->confirmed.tick &&
        !take_status(self, snapshot->tick, &snapshot->player, error)) {
        return false;
    }
    for (size_t i = 0; i < snapshot->bodies.count; i++) {
        if (snapshot->bodies.items[i].teleported && snapshot->bodies.items[i].id == self->course.body) {
            self->is_teleported = true;
            self->teleport_tick = snapshot->tick;
        }
    }
    return tb_scenery_apply(self->scenery, snapshot, error);
}

bool tb_predictor_apply(tb_predictor *predictor, const tb_msg_ServerMessage *message, double time, tb_error *error) {
    bool is_applied = true;
    if (message->which_content == tb_msg_ServerMessage_stream_start_tag) {
        is_applied = restart(predictor, &message->content.stream_start, time, error);
    } else if (message->which_content == tb_msg_ServerMessage_snapshot_tag && predictor->scenery) {
        is_applied = follow(predictor, &message->content.snapshot, time, error);
    }
    if (!is_applied || message->which_content == tb_msg_ServerMessage_stream_end_tag) {
        stop(predictor);
    }
    return is_applied;
}

bool tb_predictor_command(tb_predictor *predictor, const tb_msg_Command *command, tb_error *error) {
    tb_arena_reset(&predictor->scratch);
    return tb_input_log_wish(&predictor->inputs, command, &predictor->scratch, error);
}

// Inputs that have missed their ticks are folded into the next, where only their jumps still count.
static bool owes_jump(const tb_predictor *self) {
    for (uint64_t tick = self->inputs.oldest; tick < self->confirmed.tick; tick++) {
        const tb_input *input = tb_input_log_find(&self->inputs, tick);
        if (input && input->has_drive && input->drive.jump) {
            return true;
        }
    }
    return false;
}

// Predicts the present again from the confirmed state, and draws the character where it was all the same.
static void correct(tb_predictor *self) {
    tb_course *course = &self->course;
    uint64_t last = course->last;
    double tick = fmax(self->clock.tick, (double)self->confirmed.tick);
    tb_vec3 was_drawn = tb_course_pose(course, tick).position;
    tb_vec3 was_last = tb_course_state(course, last)->pose.position;
    tb_course_confirm(course, self->scenery, self->confirmed.tick, &self->confirmed.state, owes_jump(self));
    self->prediction.replayed_ticks += last - course->last;
    tb_course_extend(course, self->scenery, &self->inputs, last);
    self->offset = tb_add(self->offset, tb_sub(was_drawn, tb_course_pose(course, tick).position));
    self->prediction.is_checked = true;
    self->prediction.correction = tb_distance(was_last, tb_course_state(course, last)->pose.position);
}

// Over UDP a status may come before its character's description, or after its removal.
static void reconcile(tb_predictor *self) {
    confirmation *confirmed = &self->confirmed;
    if (!tb_scenery_walker(self->scenery, confirmed->body)) {
        self->course.body = 0;
    } else if (self->course.body != confirmed->body || self->course.last < confirmed->tick) {
        tb_course_start(&self->course, confirmed->body, confirmed->tick, &confirmed->state);
        self->offset = self->lag = self->ground_velocity = tb_splat(0);
    } else if (confirmed->is_new) {
        correct(self);
    }
    confirmed->is_new = false;
    if (self->is_teleported && confirmed->tick >= self->teleport_tick) {
        self->is_teleported = false;
        self->offset = self->lag = tb_splat(0);
        self->prediction.correction = 0;
    }
}

// The ticks of a leap get none, as theirs would come too late. Without memory none is sent until the next time.
// Until the server has told of an input, one may be late by any amount, so commands wait.
static void stamp_inputs(tb_predictor *self, bool has_leapt, double time, tb_msg_Inputs *inputs) {
    double tick = self->clock.tick;
    uint64_t first = (uint64_t)fmax(has_leapt ? tick : tick - CATCH_UP_SECONDS * self->clock.rate, self->clock.newest);
    first = first > self->inputs.next ? first : self->inputs.next;
    for (uint64_t stamp = first; stamp <= (uint64_t)tick; stamp++) {
        if (!self->is_paused && !self->is_heard) {
            tb_input_log_stamp_blank(&self->inputs, stamp, time);
        } else {
            tb_input_log_stamp(&self->inputs, stamp, self->course.body, time);
        }
    }
    uint64_t timely = (uint64_t)fmin(tb_input_clock_timely(&self->clock), (double)first);
    tb_arena_reset(&self->scratch);
    if (first <= (uint64_t)tick && !tb_input_log_list(&self->inputs, timely, &self->scratch, inputs)) {
        inputs->inputs.count = 0;
    }
}

static void predict(tb_predictor *self, double leap) {
    tb_course *course = &self->course;
    uint64_t farthest = course->first + TB_LOGGED_TICKS - 1;
    tb_course_extend(course, self->scenery, &self->inputs, self->inputs.next < farthest ? self->inputs.next : farthest);
    if (leap > 0 && self->clock.rate > 0) {
        tb_vec3 skipped = tb_sub(tb_course_pose(course, self->clock.tick).position,
                                 tb_course_pose(course, self->clock.tick - leap).position);
        self->offset = tb_sub(self->offset, skipped);
    }
}

static void show(tb_predictor *self, float elapsed) {
    tb_prediction *shown = &self->prediction;
    uint64_t tick = (uint64_t)shown->tick + (self->clock.rate > 0);
    const tb_character_state *state = tb_course_state(&self->course, tick);
    if (state->ground != 0) {
        self->ground_velocity = tb_scenery_velocity(self->scenery, state->ground, state->pose.position, tick);
    }
    float kept = 1 / (1 + elapsed / SMOOTHING_SECONDS);
    tb_vec3 lag = tb_scale(self->ground_velocity, (float)(shown->at_tick - shown->tick) / self->tick_hz);
    self->lag = tb_lerp(lag, self->lag, kept);
    self->offset = tb_scale(self->offset, tb_length(self->offset) > LONGEST_SMOOTHED ? 0 : kept);

    tb_transform pose = tb_course_pose(&self->course, shown->tick);
    tb_store_vec3(shown->position, tb_add(pose.position, tb_add(self->offset, self->lag)));
    tb_store_vec3(shown->velocity, state->velocity);
    tb_store_quat(shown->rotation, pose.rotation);
    shown->body_id = self->course.body;
    shown->ground_id = state->ground;
}

const tb_prediction *tb_predictor_advance(tb_predictor *predictor, double time, double at_tick, tb_msg_Inputs *inputs) {
    tb_prediction *prediction = &predictor->prediction;
    *inputs = (tb_msg_Inputs){.epoch = predictor->epoch};
    *prediction = (tb_prediction){
        .at_tick = at_tick, .late_inputs = prediction->late_inputs, .replayed_ticks = prediction->replayed_ticks};
    if (!predictor->scenery) {
        return prediction;
    }
    reconcile(predictor);
    float elapsed = (float)fmax(time - predictor->clock.ticked_at, 0);
    double leap = tb_input_clock_advance(&predictor->clock, time);
    prediction->tick = predictor->clock.tick;
    prediction->round_trip = predictor->clock.round_trip;
    stamp_inputs(predictor, leap > 0, time, inputs);
    if (predictor->course.body != 0) {
        predict(predictor, leap);
        show(predictor, elapsed);
    }
    return prediction;
}
