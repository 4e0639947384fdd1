#include "tests/unit/predict/match.h"

#include "proto/compact/grid.h"
#include "sim/scene/characters.h"
#include "sim/scene/fields.h"
#include "tests/unit/proto/fixture.h"

#define MOMENT 0.001 // seconds
#define METRES 0.001f
#define RADIANS 0.00175f

#define MUST(call)                                                                                                     \
    if (!(call)) {                                                                                                     \
        fail_msg("%s", error.message);                                                                                 \
    }

static double draw(match *self) {
    return random_between(&self->random, 0, 1);
}

static uint64_t tick_of(const match *self) {
    return tb_world_tick(tb_simulation_world(self->server));
}

static void read_json(const tb_message_type *type, const char *json, void *message) {
    MUST(tb_decode_json(type, with_double_quotes(json), &arena, message, &error))
}

static void post(match *self, lane *way, const tb_message_type *type, const void *message, bool is_reliable) {
    parcel sent = {.due = self->time + self->delay + (is_reliable ? 0 : self->jitter * draw(self))};
    MUST(tb_encode(type, message, &arena, &sent.bytes, &error))
    assert_true((!is_reliable && draw(self) < self->loss) || tb_push(&way->parcels, sent));
}

static bool collect(match *self, lane *way, const tb_message_type *type, void *message) {
    for (size_t i = 0; self->time >= way->blocked_until && i < way->parcels.count; i++) {
        parcel *found = &way->parcels.items[i];
        if (found->due <= self->time) {
            MUST(tb_decode(type, found->bytes, &arena, message, &error))
            memmove(found, found + 1, (--way->parcels.count - i) * sizeof *found);
            return true;
        }
    }
    return false;
}

static void publish(match *self, bool is_first) {
    tb_msg_ServerMessage message = {.which_content = tb_msg_ServerMessage_snapshot_tag};
    tb_msg_Snapshot *snapshot = &message.content.snapshot;
    MUST(is_first ? tb_simulation_poses(self->server, &arena, snapshot, &error)
                  : tb_simulation_take_changes(self->server, &arena, snapshot, &error))
    tb_msg_Grid grid = tb_grid_for(METRES, RADIANS, false);
    for (size_t i = 0; self->is_compact && i < snapshot->bodies.count; i++) {
        tb_grid_pose placed = {0};
        tb_grid_place(&grid, METRES, RADIANS, &snapshot->bodies.items[i], &placed);
        tb_grid_read(&grid, &placed, &snapshot->bodies.items[i]);
    }
    tb_msg_CharacterState hero;
    snapshot->paused = self->speed == 0;
    snapshot->has_speed = snapshot->has_player = true;
    snapshot->speed = self->speed;
    snapshot->player = self->status;
    snapshot->player.characters.items = &hero;
    snapshot->player.characters.count = tb_simulation_character(self->server, HERO, &hero);
    self->status.has_lead = false;
    post(self, &self->down, &tb_type_ServerMessage, &message, is_first || snapshot->paused || snapshot->changes.count);
}

void start_stream(match *self) {
    tb_msg_ServerMessage message = {.which_content = tb_msg_ServerMessage_stream_start_tag};
    tb_msg_StreamStart *start = &message.content.stream_start;
    MUST(tb_simulation_scene(self->server, &arena, &start->scene, &error))
    start->has_world = start->has_scene = true;
    start->world = (tb_msg_WorldInfo){.tick = tick_of(self), .epoch = self->epoch, .tick_hz = start->scene.tick_hz};
    start->has_grid = self->is_compact;
    start->grid = tb_grid_for(METRES, RADIANS, false);
    self->status = (tb_msg_PlayerStatus){0};
    self->inputs.count = self->highest_stamp = self->down.parcels.count = self->up.parcels.count = 0;
    post(self, &self->down, &tb_type_ServerMessage, &message, true);
    publish(self, true);
}

void replace_world(match *self, const char *scene) {
    tb_msg_Scene read;
    read_json(&tb_type_Scene, scene, &read);
    tb_simulation_destroy(self->server);
    MUST(self->server = tb_simulation_create(&read, tb_world_defaults().compute, &error))
    self->epoch++;
    start_stream(self);
}

match *open_match(const char *scene, bool is_compact) {
    match *self = calloc(1, sizeof *self);
    assert_non_null(self);
    *self = (match){.delay = 0.05, .frame_seconds = 1 / 60.0, .speed = 1, .is_compact = is_compact, .random = 1};
    assert_non_null(self->predictor = tb_predictor_create());
    replace_world(self, scene);
    return self;
}

void close_match(match *self) {
    tb_predictor_destroy(self->predictor);
    tb_simulation_destroy(self->server);
    tb_array_free(&self->up.parcels);
    tb_array_free(&self->down.parcels);
    tb_array_free(&self->inputs);
    free(self);
    free_arena(NULL);
}

static void apply(match *self, tb_msg_Command *commands, size_t count) {
    tb_msg_CommandBatch batch = {.commands = {commands, count}};
    MUST(tb_simulation_apply(self->server, &batch, NULL, &arena, &(tb_msg_BatchResult){0}, &error))
}

void wish(match *self, const char *json) {
    tb_msg_Command command;
    read_json(&tb_type_Command, json, &command);
    MUST(tb_predictor_command(self->predictor, &command, &error))
}

void rule(match *self, const char *json) {
    tb_msg_Command command;
    read_json(&tb_type_Command, json, &command);
    apply(self, &command, 1);
}

// As docs/players.md says.
static void take_inputs(match *self) {
    for (tb_msg_Inputs came; collect(self, &self->up, &tb_type_Inputs, &came);) {
        for (size_t i = 0; came.epoch == self->epoch && i < came.inputs.count; i++) {
            tb_msg_Input input = came.inputs.items[i];
            if (input.tick > self->highest_stamp) {
                self->highest_stamp = input.tick;
                self->status.has_lead = true;
                self->status.lead = (int32_t)(input.tick - tick_of(self));
                assert_true(self->status.lead <= 127 && tb_push(&self->inputs, input));
            }
        }
    }
}

static void run_tick(match *self) {
    for (tb_msg_Input *first = self->inputs.items; self->inputs.count > 0 && first->tick <= tick_of(self);) {
        if (first->commands.count > 0) {
            tb_limit_drive(&(tb_msg_Character){0}, &first->commands.items->action.drive_character);
            apply(self, first->commands.items, first->commands.count);
        }
        self->status.has_last_input = true;
        self->status.last_input = first->tick;
        memmove(first, first + 1, --self->inputs.count * sizeof *first);
    }
    const tb_world *world = tb_simulation_world(self->server);
    tb_body_id ground = tb_character_get_state(world, HERO).ground;
    MUST(tb_simulation_step(self->server, &error))
    self->tally.jumps += ground != 0 && tb_character_get_state(world, HERO).momentum.y > 1;
    publish(self, false);
}

// It keeps near the origin, where the obstacles are.
static void act_erratically(match *self) {
    tb_msg_Command command = {.which_action = tb_msg_Command_drive_character_tag};
    tb_msg_DriveCharacter *drive = &command.action.drive_character;
    *drive = (tb_msg_DriveCharacter){.jump = draw(self) < 0.01, .has_heading = true, .heading = (float)self->time};
    if (draw(self) < 0.08) {
        tb_vec3 goal = {(float)(12 * draw(self) - 6), 0, (float)(12 * draw(self) - 6)};
        goal = tb_sub(goal, tb_mul(drawn_position(self), tb_v3(1, 0, 1)));
        TB_SET_VEC3(drive, velocity, tb_scale(tb_normalize(goal), (float)(2 + 10 * draw(self))));
    }
    MUST(tb_predictor_command(self->predictor, &command, &error))
}

static void run_frame(match *self) {
    if (self->is_erratic) {
        act_erratically(self);
    }
    tb_prediction before = self->seen;
    tb_vec3 was_drawn = drawn_position(self);
    tb_msg_Inputs inputs;
    double at_tick = (double)tick_of(self) + self->ticks_owed - 60 * self->delay * self->speed - 2;
    self->seen = *tb_predictor_advance(self->predictor, self->time, at_tick, &inputs);
    if (inputs.inputs.count > 0) {
        post(self, &self->up, &tb_type_Inputs, &inputs, false);
    }
    tally *sum = &self->tally;
    sum->checks += self->seen.is_checked;
    sum->corrections += self->seen.correction != 0;
    sum->late_inputs += self->seen.late_inputs - before.late_inputs;
    sum->replayed_ticks += self->seen.replayed_ticks - before.replayed_ticks;
    sum->summed_correction += self->seen.correction;
    sum->largest_correction = tb_maxf(sum->largest_correction, self->seen.correction);
    sum->longest_stride = tb_maxf(sum->longest_stride, tb_distance(was_drawn, drawn_position(self)));
    sum->most_ahead = fmax(sum->most_ahead, self->seen.tick - (double)tick_of(self));
}

tally play(match *self, double seconds) {
    self->tally = (tally){0};
    if (self->speed == 0) {
        publish(self, false);
    }
    double tick_hz = tb_world_get_options(tb_simulation_world(self->server)).tick_hz;
    for (double end = self->time + seconds; self->time < end;) {
        self->time += MOMENT;
        take_inputs(self);
        self->ticks_owed += MOMENT * tick_hz * self->speed;
        while (self->ticks_owed >= 1) {
            self->ticks_owed--;
            run_tick(self);
        }
        for (tb_msg_ServerMessage came; collect(self, &self->down, &tb_type_ServerMessage, &came);) {
            MUST(tb_predictor_apply(self->predictor, &came, self->time, &error))
        }
        if (self->time >= self->frame_at + self->frame_seconds) {
            self->frame_at = fmax(self->frame_at + self->frame_seconds, self->time - MOMENT);
            run_frame(self);
        }
    }
    return self->tally;
}

tb_vec3 true_position(const match *self, tb_body_id body) {
    return tb_body_get_state(tb_simulation_world(self->server), body).pose.position;
}

tb_vec3 drawn_position(const match *self) {
    return tb_v3(self->seen.position[0], self->seen.position[1], self->seen.position[2]);
}
