#include "tests/bench/bots/bot.h"

#include "sim/base/clock.h"
#include "sim/scene/fields.h"
#include "tests/bench/bots/chance.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

// As in examples/arena/terms.ts.
static const float RUN_SPEED = 7;
static const float THROW_SPEED = 20;
static const float EYE_HEIGHT = 1.4f;

static const float GRABBING_RANGE = 2.5f;
static const float BOARDING_RANGE = 4;
static const float CIRCLING_RANGE = 8;
static const float SAFE_RADIUS = 27; // from the middle
static const char *const ERRANDS[] = {"runner", "runner", "runner", "crate", "crate", "barrel", "ball", "car"};

// What a bot sees in a frame. Any of the bodies may be NULL.
typedef struct view {
    double time;
    const tb_prediction *me;
    tb_vec3 position;
    const tb_mirror_body *car, *held, *wanted, *rival;
} view;

bool bot_join(bot *self, uint16_t port, const char *token, tb_error *error) {
    char url[32];
    snprintf(url, sizeof url, "udp://127.0.0.1:%u", port);
    tb_address address;
    tb_client_options options = tb_client_defaults();
    options.token = token;
    options.reconnect = 0;
    self->errand = ERRANDS[0];
    self->client = tb_address_parse(url, &address, error) ? tb_client_connect(&address, &options, error) : NULL;
    self->player = self->client ? tb_player_join(self->client, NULL, error) : NULL;
    return self->player != NULL;
}

void bot_leave(bot *self) {
    tb_player_destroy(self->player);
    tb_client_close(self->client);
}

static tb_vec3 place_of(const tb_mirror_body *body) {
    return body ? tb_v3(body->position[0], body->position[1], body->position[2]) : tb_splat(0);
}

static bool is_a(const tb_mirror_body *body, const char *tag) {
    return body->definition->tags.count > 0 && strcmp(body->definition->tags.items[0], tag) == 0;
}

static const tb_mirror_body *nearer(tb_vec3 to, const tb_mirror_body *best, const tb_mirror_body *other) {
    return best && tb_distance(place_of(best), to) <= tb_distance(place_of(other), to) ? best : other;
}

static view look(const bot *self, const tb_prediction *me, double time) {
    view seen = {.time = time, .me = me, .position = tb_v3(me->position[0], me->position[1], me->position[2])};
    const tb_mirror *mirror = tb_player_mirror(self->player);
    const char *name = tb_client_welcome(self->client)->grant.player;
    for (size_t i = 0; i < mirror->bodies.count; i++) {
        const tb_mirror_body *body = &mirror->bodies.items[i];
        const tb_msg_Body *about = body->definition;
        if (about->owner && strcmp(about->owner, name) == 0) {
            seen.car = is_a(body, "car") ? body : seen.car;
        } else if (about->owner) {
            seen.rival = nearer(seen.position, seen.rival, body);
        } else if (about->holder_id != 0) {
            seen.held = about->holder_id == me->body_id ? body : seen.held;
        } else if (is_a(body, self->errand)) {
            seen.wanted = nearer(seen.position, seen.wanted, body);
        }
    }
    return seen;
}

static bool ask(bot *self, const char *wish, tb_error *error) {
    tb_msg_GameMessage message = {.data = {(const uint8_t *)wish, strlen(wish)}};
    return tb_client_send_message(self->client, tb_client_welcome(self->client)->world, &message, error);
}

// It aims at where its rival is drawn.
static bool shoot(bot *self, const view *seen, tb_error *error) {
    float at[3] = {0};
    float rotation[4];
    tb_playback_pose(tb_player_playback(self->player), seen->rival->id, seen->me->at_tick, at, rotation);
    tb_vec3 from = tb_add(seen->position, tb_v3(0, EYE_HEIGHT, 0));
    tb_vec3 aim = tb_sub(tb_v3(at[0] + 2 * chance(&self->luck) - 1, at[1] + 1, at[2]), from);
    char wish[256];
    snprintf(wish, sizeof wish,
             "{\"kind\":\"shoot\",\"from\":[%.2f,%.2f,%.2f],\"direction\":[%.2f,%.2f,%.2f],\"atTick\":%.2f}", from.x,
             from.y, from.z, aim.x, aim.y, aim.z, seen->me->at_tick);
    return ask(self, wish, error);
}

// Throws, boards, grabs or shoots, about once a second.
static bool act(bot *self, const view *seen, tally *counts, tb_error *error) {
    bool wants_car = strcmp(self->errand, "car") == 0;
    bool is_near = seen->wanted &&
                   tb_distance(place_of(seen->wanted), seen->position) < (wants_car ? BOARDING_RANGE : GRABBING_RANGE);
    if (seen->time < self->ready_at) {
        return true;
    }
    self->ready_at = seen->time + 0.5 + chance(&self->luck);
    tb_msg_Command command = {0};
    if (seen->held) {
        command.which_action = tb_msg_Command_release_tag;
        command.action.release.velocity_count = 3;
        tb_vec3 aim = tb_normalize(tb_sub(place_of(seen->rival), seen->position));
        tb_store_vec3(command.action.release.velocity, tb_scale(aim, THROW_SPEED));
        counts->throws++;
    } else if (is_near && wants_car) {
        return ask(self, "{\"kind\":\"car\"}", error);
    } else if (is_near) {
        command.which_action = tb_msg_Command_grab_tag;
        command.action.grab = (tb_msg_Grab){.body_id = seen->wanted->id, .target_count = 3, .target = {0, 2.6f, 0}};
    } else {
        counts->shots += seen->rival != NULL;
        return !seen->rival || shoot(self, seen, error);
    }
    return tb_player_command(self->player, &command, error);
}

// It goes for what it wants, or else circles its rival.
static bool run(bot *self, const view *seen, tally *counts, tb_error *error) {
    const tb_mirror_body *goal = seen->wanted && !seen->held ? seen->wanted : seen->rival;
    bool is_astray = tb_length(seen->position) > SAFE_RADIUS;
    tb_vec3 ahead = tb_sub(place_of(is_astray ? NULL : goal), seen->position);
    float heading = atan2f(ahead.x, ahead.z);
    float range = tb_length(ahead);
    float course = heading + (range < (goal == seen->rival ? CIRCLING_RANGE : GRABBING_RANGE - 0.5f) ? 1.6f : 0);
    if (seen->time > self->jumps_at && seen->me->ground_id != 0) {
        self->jumps_at = seen->time + 1 + 4 * chance(&self->luck);
        tb_player_jump(self->player);
        counts->jumps++;
    }
    return tb_player_drive(self->player, (float[]){RUN_SPEED * sinf(course), 0, RUN_SPEED * cosf(course)}, heading,
                           error);
}

// It heads for the far side of the middle, and backs off for one second in four, in case it is stuck.
static bool drive(bot *self, const view *seen, tb_error *error) {
    const float *turn = seen->car->rotation;
    tb_vec3 inwards = tb_scale(place_of(seen->car), -1);
    float bearing = atan2f(inwards.x, inwards.z) + 1 - 2 * atan2f(turn[1], turn[3]);
    tb_msg_Command command = {.which_action = tb_msg_Command_drive_vehicle_tag};
    command.action.drive_vehicle = (tb_msg_DriveVehicle){
        .body_id = seen->car->id, .throttle = fmod(seen->time, 4) < 1 ? -1 : 1, .steering = -sinf(bearing)};
    return tb_player_command(self->player, &command, error);
}

static bool hear(bot *self, tb_error *error) {
    tb_client_event event;
    tb_poll_status status = TB_POLL_EVENT;
    while (status == TB_POLL_EVENT) {
        status = tb_player_poll(self->player, 0, &event, error);
    }
    return status == TB_POLL_IDLE;
}

bool bot_play(bot *self, tally *counts, tb_error *error) {
    if (!hear(self, error)) {
        return false;
    }
    double time = tb_seconds();
    const tb_prediction *me = tb_player_advance(self->player, time);
    counts->frames++;
    counts->late_inputs += me->late_inputs - self->late_inputs;
    self->late_inputs = me->late_inputs;
    if (me->is_checked && !tb_push(&counts->corrections, me->correction)) {
        return tb_fail_memory(error);
    }
    view seen = look(self, me, time);
    counts->grabs += seen.held && seen.held->id != self->held_id;
    self->held_id = seen.held ? seen.held->id : 0;
    if (time > self->bored_at) {
        self->errand = ERRANDS[self->luck % TB_COUNT(ERRANDS)];
        self->bored_at = time + 4 + 8 * chance(&self->luck);
        return !seen.car || ask(self, "{\"kind\":\"car\"}", error);
    }
    if (seen.car) {
        counts->driven_frames++;
        return drive(self, &seen, error);
    }
    return me->body_id == 0 || (run(self, &seen, counts, error) && act(self, &seen, counts, error));
}
