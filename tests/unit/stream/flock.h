// Made-up bodies that fly, spin, are struck, jump and sleep, and the server's own ledger to send them with.
#pragma once

#include "tests/unit/check.h"

#include "server/stream/ledger.h"

#define MILLIMETRE 0.001f
#define TENTH_OF_A_DEGREE (0.1f * TB_PI / 180)

enum {
    FLOCK_MOST = 40
};

typedef struct flier {
    uint32_t id;
    tb_transform pose;
    tb_vec3 velocity, spin;
    bool sleeping;
    tb_grid_pose placed;
} flier;

typedef struct flock {
    uint64_t seed, frame, tick;
    float metres, radians;
    tb_msg_Grid grid;
    flier bodies[FLOCK_MOST];
    size_t count;
    tb_ledger ledger;
} flock;

// A snapshot, and the poses that went into it.
typedef struct parcel {
    tb_msg_Snapshot snapshot;
    flier bodies[FLOCK_MOST];
    size_t count;
} parcel;

static inline void strike(flock *self, flier *body) {
    float speed = powf(10, random_between(&self->seed, -2, 1.5f));
    body->velocity = random_point(&self->seed, speed);
    body->spin = random_point(&self->seed, speed);
    body->sleeping = false;
}

static inline flock make_flock(uint64_t seed, size_t count, float reach, float metres, float radians, bool velocities) {
    flock self = {.seed = seed, .metres = metres, .radians = radians, .count = count};
    self.grid = tb_grid_for(metres, radians, velocities);
    for (uint32_t i = 0, id = 0; i < count; i++) {
        id += 1 + (uint32_t)(i % 3 == 2 ? random_bits(&self.seed) % 70000 : 0);
        self.bodies[i] = (flier){.id = id, .pose.position = random_point(&self.seed, reach)};
        self.bodies[i].pose.rotation = random_rotation(&self.seed);
        strike(&self, &self.bodies[i]);
    }
    return self;
}

static inline void fly(flock *self, uint64_t ticks) {
    float seconds = (float)ticks / 60;
    self->tick += ticks;
    for (flier *body = self->bodies; body < self->bodies + self->count; body++) {
        uint64_t luck = random_bits(&self->seed) % 24;
        if (luck < 2) {
            strike(self, body);
        } else if (luck == 2) {
            body->pose.position = tb_add(body->pose.position, random_point(&self->seed, 100));
            body->placed.teleports = (uint8_t)((body->placed.teleports + 1) % TB_TELEPORT_CYCLE);
        } else if (luck == 3) {
            body->sleeping = true;
            body->velocity = body->spin = tb_splat(0);
        }
        if (!body->sleeping) {
            tb_quat turn = tb_quat_from_axis_angle(tb_normalize(body->spin), tb_length(body->spin) * seconds);
            body->pose.position = tb_add(body->pose.position, tb_scale(body->velocity, seconds));
            body->pose.rotation = tb_quat_normalize(tb_quat_mul(turn, body->pose.rotation));
        }
    }
}

static inline tb_msg_BodyPose pose_of(const flier *body) {
    tb_vec3 at = body->pose.position;
    tb_quat turn = body->pose.rotation;
    return (tb_msg_BodyPose){.position = {at.x, at.y, at.z},
                             .rotation = {turn.x, turn.y, turn.z, turn.w},
                             .linear_velocity = {body->velocity.x, body->velocity.y, body->velocity.z},
                             .angular_velocity = {body->spin.x, body->spin.y, body->spin.z},
                             .sleeping = body->sleeping};
}

static inline tb_entry_coder begin_parcel(const flock *self, tb_arena *memory, parcel **made) {
    size_t room = (self->count + 1) * TB_LARGEST_ENTRY;
    uint8_t *run = TB_NEW_RAW(memory, uint8_t, room);
    *made = TB_NEW(memory, parcel, 1);
    (*made)->snapshot = (tb_msg_Snapshot){.frame = self->frame, .tick = self->tick, .compact.data = run};
    return tb_entry_writer(&self->grid, self->frame, self->tick, run, room);
}

// The next frame, with the bodies that have news. As a datagram, its sequence is its frame.
static inline parcel *send_news(flock *self, bool in_datagram, tb_arena *memory) {
    self->frame++;
    parcel *made = NULL;
    tb_entry_coder coder = begin_parcel(self, memory, &made);
    assert_true(!in_datagram || tb_ledger_launch(&self->ledger, self->frame, self->frame));
    for (flier *body = self->bodies; body < self->bodies + self->count; body++) {
        tb_msg_BodyPose pose = pose_of(body);
        tb_grid_place(&self->grid, self->metres, self->radians, &pose, &body->placed);
        if (!tb_ledger_has_told(&self->ledger, body->id, &body->placed)) {
            assert_true(tb_ledger_write(&self->ledger, &coder, body->id, &body->placed, in_datagram));
            made->bodies[made->count++] = *body;
        }
    }
    made->snapshot.compact.size = tb_finish_entries(&coder);
    return made;
}

// The last frame again, whole, for one who joins.
static inline parcel *send_opening(flock *self, tb_arena *memory) {
    parcel *made = NULL;
    tb_entry_coder coder = begin_parcel(self, memory, &made);
    for (size_t i = 0; i < self->count; i++) {
        tb_ledger_write_held(&self->ledger, &coder, self->bodies[i].id);
        made->bodies[made->count++] = self->bodies[i];
    }
    made->snapshot.compact.size = tb_finish_entries(&coder);
    return made;
}

static inline bool look_again(void *context, uint32_t id) {
    (void)context, (void)id; // send_news looks at every body anyway
    return true;
}

static inline void acknowledge(flock *self, uint64_t frame) {
    tb_ledger_acknowledge(&self->ledger, &(tb_msg_Receipt){.newest = frame});
    assert_true(tb_ledger_give_up(&self->ledger, false, look_again, NULL));
}
