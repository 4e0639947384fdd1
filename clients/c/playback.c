#include "clients/c/playback.h"

#include <math.h>
#include <string.h>

// Poses are kept for this long, and then two more, which is what a low rate needs.
static const double KEPT_SECONDS = 1;

typedef struct tb_pose_sample {
    double tick;
    float position[3], rotation[4];
    bool sleeping, teleported;
} sample;

typedef tb_pose_history history;

static double oldest_wanted(const tb_playback *playback) {
    return playback->clock.newest - KEPT_SECONDS * playback->clock.tick_hz;
}

static sample make_sample(double tick, const float *position, const float *rotation) {
    sample made = {.tick = tick};
    memcpy(made.position, position ? position : (float[3]){0}, sizeof made.position);
    memcpy(made.rotation, rotation ? rotation : (float[4]){0, 0, 0, 1}, sizeof made.rotation);
    return made;
}

// Old samples go only when room is needed, so that most additions move nothing.
static bool append(const tb_playback *playback, history *body, sample added) {
    sample *samples = body->samples.items;
    size_t count = body->samples.count;
    size_t spent = 0;
    while (count == body->samples.capacity && spent + 2 < count && samples[spent + 2].tick < oldest_wanted(playback)) {
        spent++;
    }
    if (spent > count / 4) {
        body->samples.count -= spent;
        memmove(samples, samples + spent, body->samples.count * sizeof added);
    }
    return tb_push(&body->samples, added);
}

static bool add_body(tb_playback *playback, const tb_msg_Body *description, double tick, double came) {
    sample first = make_sample(tick, description->position_count ? description->position : NULL,
                               description->rotation_count ? description->rotation : NULL);
    history *body = tb_keyed_add(&playback->bodies, description->id);
    if (!body) {
        return false;
    }
    body->came = came;
    body->went = INFINITY;
    body->samples.count = 0;
    if (!tb_push(&body->samples, first)) {
        tb_keyed_remove(&playback->bodies, description->id);
        return false;
    }
    return true;
}

// A body that has not been heard of was still for as long as snapshots vouch for that. Where they do not, it moves on
// from where it is being drawn, so as not to jump.
static bool add_pose(tb_playback *playback, const tb_msg_BodyPose *pose, double tick) {
    history *body = tb_keyed_find(&playback->bodies, pose->id);
    if (!body) {
        return true;
    }
    sample *last = &body->samples.items[body->samples.count - 1];
    sample added = make_sample(fmax(tick, last->tick), pose->position_count ? pose->position : NULL,
                               pose->rotation_count ? pose->rotation : NULL);
    added.sleeping = pose->sleeping;
    added.teleported = pose->teleported;
    if (added.tick == last->tick) {
        added.teleported |= last->teleported;
        *last = added;
        return true;
    }
    sample still = *last;
    still.tick = fmax(last->sleeping ? playback->earlier_tick : playback->settled_tick, playback->clock.shown);
    bool was_still = still.tick > last->tick && still.tick < tick;
    return (!was_still || append(playback, body, still)) && append(playback, body, added);
}

static bool apply_change(tb_playback *playback, const tb_msg_Change *change, double tick) {
    if (change->which_kind == tb_msg_Change_body_created_tag || change->which_kind == tb_msg_Change_body_entered_tag) {
        return add_body(playback, &change->kind.body_created, tick, tick);
    }
    bool departs =
        change->which_kind == tb_msg_Change_body_removed_tag || change->which_kind == tb_msg_Change_body_left_tag;
    history *body = departs ? tb_keyed_find(&playback->bodies, change->kind.body_removed) : NULL;
    if (body) {
        body->went = tick;
    }
    return !body || tb_push(&playback->departed, change->kind.body_removed);
}

// A paused world's tick may never move on, so it keeps none.
static void forget_departed(tb_playback *playback, bool all) {
    size_t done = 0;
    for (; done < playback->departed.count; done++) {
        history *body = tb_keyed_find(&playback->bodies, playback->departed.items[done]);
        if (body && body->went != INFINITY) {
            if (!all && body->went >= fmin(oldest_wanted(playback), playback->earlier_tick)) {
                break;
            }
            tb_array_free(&body->samples);
            tb_keyed_remove(&playback->bodies, playback->departed.items[done]);
        }
    }
    if (done > 0) {
        playback->departed.count -= done;
        memmove(playback->departed.items, playback->departed.items + done, playback->departed.count * sizeof(uint32_t));
    }
}

static bool apply_snapshot(tb_playback *playback, const tb_msg_Snapshot *snapshot, double time) {
    double tick = (double)snapshot->tick;
    playback->earlier_tick = tick > playback->clock.newest ? playback->clock.newest : playback->earlier_tick;
    bool has_speed = snapshot->has_speed && snapshot->speed > 0;
    tb_render_clock_set_rate(&playback->clock, playback->tick_hz * (has_speed ? snapshot->speed : 1));
    tb_render_clock_hear(&playback->clock, snapshot->tick, snapshot->paused, time);
    bool done = true;
    for (size_t i = 0; done && i < snapshot->changes.count; i++) {
        done = apply_change(playback, &snapshot->changes.items[i], tick);
    }
    for (size_t i = 0; done && i < snapshot->bodies.count; i++) {
        done = add_pose(playback, &snapshot->bodies.items[i], tick);
    }
    playback->settled_tick = snapshot->partial ? playback->settled_tick : tick;
    forget_departed(playback, snapshot->paused);
    return done;
}

static bool restart(tb_playback *playback, const tb_msg_StreamStart *start, double time) {
    double tick = (double)start->world.tick;
    double shown = start->world.epoch == playback->epoch ? fmax(playback->clock.shown, tick) : tick;
    tb_playback last = *playback;
    *playback = (tb_playback){.epoch = start->world.epoch, .tick_hz = start->world.tick_hz};
    tb_playback_free(&last);
    playback->clock =
        (tb_render_clock){.tick_hz = start->world.tick_hz, .newest = shown, .shown = shown, .shown_at = time};
    for (size_t i = 0; i < start->scene.bodies.count; i++) {
        if (!add_body(playback, &start->scene.bodies.items[i], tick, -INFINITY)) {
            return false;
        }
    }
    return true;
}

bool tb_playback_apply(tb_playback *playback, const tb_msg_ServerMessage *message, double time, tb_error *error) {
    if (message->which_content == tb_msg_ServerMessage_stream_start_tag) {
        return restart(playback, &message->content.stream_start, time) || tb_fail_memory(error);
    }
    return message->which_content != tb_msg_ServerMessage_snapshot_tag || !(playback->clock.tick_hz > 0) ||
           apply_snapshot(playback, &message->content.snapshot, time) || tb_fail_memory(error);
}

double tb_playback_advance(tb_playback *playback, double time) {
    return tb_render_clock_advance(&playback->clock, time);
}

double tb_playback_server_tick(const tb_playback *playback, double time) {
    return tb_render_clock_present(&playback->clock, time);
}

// At a steady rate, the short way round.
static void turn_between(const float from[4], const float to[4], double share, float rotation[4]) {
    double cosine = 0;
    for (int i = 0; i < 4; i++) {
        cosine += (double)from[i] * to[i];
    }
    double angle = acos(fmin(fabs(cosine), 1));
    double from_weight = angle > 1e-3 ? sin((1 - share) * angle) / sin(angle) : 1 - share;
    double to_weight = angle > 1e-3 ? sin(share * angle) / sin(angle) : share;
    for (int i = 0; i < 4; i++) {
        rotation[i] = (float)(from_weight * from[i] + copysign(to_weight, cosine) * to[i]);
    }
}

bool tb_playback_pose(const tb_playback *playback, uint32_t id, double tick, float position[3], float rotation[4]) {
    const history *body = tb_keyed_find(&playback->bodies, id);
    if (!body || tick < body->came || (tick >= body->went && body->went != INFINITY)) {
        return false;
    }
    const sample *from = &body->samples.items[body->samples.count - 1];
    const sample *to = from;
    while (from > body->samples.items && from->tick > tick) {
        to = from--;
    }
    double share =
        to == from || to->teleported || tick < from->tick ? 0 : (tick - from->tick) / (to->tick - from->tick);
    for (int axis = 0; axis < 3; axis++) {
        position[axis] = (float)(from->position[axis] + share * ((double)to->position[axis] - from->position[axis]));
    }
    turn_between(from->rotation, to->rotation, share, rotation);
    return true;
}

void tb_playback_free(tb_playback *playback) {
    for (size_t i = 0; i < playback->bodies.count; i++) {
        tb_array_free(&playback->bodies.items[i].samples);
    }
    tb_keyed_free(&playback->bodies);
    tb_array_free(&playback->departed);
    *playback = (tb_playback){0};
}

tb_playback *tb_playback_create(void) {
    return calloc(1, sizeof(tb_playback));
}

void tb_playback_destroy(tb_playback *playback) {
    if (playback) {
        tb_playback_free(playback);
        free(playback);
    }
}
