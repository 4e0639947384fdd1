#include "tests/bench/crowd/audit.h"

#include "proto/compact/decoder.h"
#include "tests/bench/load.h"

#include <math.h>

static const double MOVING_METRES = 0.001;
static const double MOVING_RADIANS = 0.1 * 3.14159265358979323846 / 180;

static bool trace_tick(const tb_simulation *simulation, tb_arena *arena, trace *exact, tb_error *error) {
    tb_msg_Snapshot all;
    tb_arena_reset(arena);
    bool done = tb_simulation_poses(simulation, arena, &all, error);
    for (size_t i = 0; done && i < all.bodies.count; i++) {
        exact->body_count = all.bodies.count;
        done = tb_push(&exact->poses, all.bodies.items[i]) || tb_fail_memory(error);
    }
    return done;
}

bool trace_scene(const char *path, const window *measured, trace *exact, tb_error *error) {
    tb_arena arena = {0};
    tb_arena scratch = {0};
    tb_simulation *simulation = load_simulation(path, &arena, error);
    bool done = simulation && trace_tick(simulation, &scratch, exact, error);
    for (uint64_t tick = 0; done && tick < measured->last_tick; tick++) {
        done = tb_simulation_step(simulation, error) && trace_tick(simulation, &scratch, exact, error);
    }
    if (simulation) {
        tb_simulation_destroy(simulation);
    }
    tb_arena_free(&scratch);
    tb_arena_free(&arena);
    return done || tb_fail_at(error, "%s", path);
}

static double dot(const float a[4], const float b[4]) {
    return (double)a[0] * b[0] + (double)a[1] * b[1] + (double)a[2] * b[2] + (double)a[3] * b[3];
}

static double angle_between(const tb_msg_BodyPose *a, const tb_msg_BodyPose *b) {
    double lengths = sqrt(dot(a->rotation, a->rotation) * dot(b->rotation, b->rotation));
    return 2 * acos(fmin(fabs(dot(a->rotation, b->rotation)) / lengths, 1));
}

static double gap_on(int axis, const tb_msg_BodyPose *a, const tb_msg_BodyPose *b) {
    return fabs((double)a->position[axis] - b->position[axis]);
}

uint64_t count_moves(const trace *exact, const window *measured) {
    uint64_t moves = 0;
    for (size_t i = (measured->first_tick + 1) * exact->body_count; i < exact->poses.count; i++) {
        const tb_msg_BodyPose *now = &exact->poses.items[i];
        const tb_msg_BodyPose *before = now - exact->body_count;
        moves +=
            hypot(hypot(gap_on(0, now, before), gap_on(1, now, before)), gap_on(2, now, before)) >= MOVING_METRES ||
            angle_between(now, before) >= MOVING_RADIANS;
    }
    return moves;
}

typedef struct replay {
    const trace *exact;
    tb_decoder decoder;
    tb_decoded_list entries;
    TB_KEYED(tb_msg_BodyPose) held;
    verdict found;
} replay;

static bool compare(replay *self, uint64_t tick, const tb_msg_BodyPose *pose, tb_error *error) {
    if (pose->id < 1 || pose->id > self->exact->body_count) {
        return tb_fail(error, TB_INVALID, "the scene has no body %u", pose->id);
    }
    const tb_msg_BodyPose *truth = &self->exact->poses.items[tick * self->exact->body_count + pose->id - 1];
    for (int axis = 0; axis < 3; axis++) {
        self->found.metres = fmax(self->found.metres, gap_on(axis, pose, truth));
    }
    self->found.radians = fmax(self->found.radians, angle_between(pose, truth));
    self->found.poses++;
    return true;
}

static bool take_pose(replay *self, const tb_msg_Snapshot *snapshot, const tb_msg_BodyPose *pose, tb_error *error) {
    tb_msg_BodyPose *place = tb_keyed_add(&self->held, pose->id);
    if (!place) {
        return tb_fail_memory(error);
    }
    *place = *pose;
    return !snapshot->partial || compare(self, snapshot->tick, pose, error);
}

// A snapshot that is not partial also vouches for the bodies that it leaves out.
static bool take_snapshot(replay *self, const tb_msg_Snapshot *snapshot, tb_error *error) {
    for (size_t i = 0; i < snapshot->changes.count; i++) {
        const tb_msg_Change *change = &snapshot->changes.items[i];
        if (change->which_kind == tb_msg_Change_body_left_tag) {
            tb_decoder_forget(&self->decoder, change->kind.body_left, snapshot->frame);
            tb_keyed_remove(&self->held, change->kind.body_left);
        }
    }
    bool done = tb_decode_compact(&self->decoder, snapshot, &self->entries, error);
    for (size_t i = 0; done && i < self->entries.count; i++) {
        tb_msg_BodyPose pose = {.id = self->entries.items[i].id};
        tb_grid_read(&self->decoder.grid, &self->entries.items[i].track.pose, &pose);
        done = take_pose(self, snapshot, &pose, error);
    }
    for (size_t i = 0; done && i < snapshot->bodies.count; i++) {
        done = take_pose(self, snapshot, &snapshot->bodies.items[i], error);
    }
    for (size_t i = 0; done && !snapshot->partial && i < self->held.count; i++) {
        done = compare(self, snapshot->tick, &self->held.items[i], error);
    }
    return done;
}

bool audit(const follower *subject, const trace *exact, verdict *found, tb_error *error) {
    replay self = {.exact = exact, .decoder.grid = subject->grid};
    bool done = true;
    for (size_t i = 0; done && i < subject->record.count; i++) {
        const tb_msg_Snapshot *snapshot = &subject->record.items[i];
        done = snapshot->tick > subject->window->last_tick || take_snapshot(&self, snapshot, error) ||
               tb_fail_at(error, "tick %llu", (unsigned long long)snapshot->tick);
    }
    *found = self.found;
    tb_decoder_free(&self.decoder);
    tb_array_free(&self.entries);
    tb_keyed_free(&self.held);
    return done;
}
