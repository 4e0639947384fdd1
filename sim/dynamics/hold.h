// Holds: a point of a dynamic body is pulled towards a target, with limited force, until it is released.
//
// A body has at most one holder, and a holder at most one body. Holder 0 is the world, which may hold many. A hold ends
// by itself when it times out, when the body stays out of reach or is stood on by its holder, or when either body is
// removed or changes its type.
#pragma once

#include "sim/dynamics/body.h"

enum {
    TB_MAX_HOLDS = 4096
};

// No point or target is farther off than this, in metres: it spans any world.
#define TB_MAX_HOLD_DISTANCE (8 * TB_MAX_DISTANCE)

typedef struct tb_hold_options {
    tb_body_id body, holder;
    tb_vec3 point;  // from the body's pivot, in its frame
    tb_vec3 target; // from the holder's pivot, in world axes
    float max_force;
    float max_speed;        // over the holder's own
    float reach;            // from the holder's pivot; the target is kept within it
    uint32_t timeout_ticks; // without a move; 0 for never
} tb_hold_options;

// All that a hold carries from one tick to the next.
typedef struct tb_hold_state {
    tb_hold_options options;
    tb_vec3 aim;             // where the target was in the last tick, in world space
    uint32_t idle_ticks;     // since it was last moved
    uint32_t strained_ticks; // for which the point has been out of reach
    tb_vec3 force;           // on the body, over the last tick in which it was awake
    tb_vec3 impulse, angular_impulse;
} tb_hold_state;

// A throw spends the holder's force in advance, and leaves it none for this long.
typedef struct tb_recovery {
    tb_body_id holder;
    uint32_t ticks;
} tb_recovery;

// Makes room, so that creating that many holds and that many joints cannot fail.
bool tb_world_reserve_holds(tb_world *world, size_t more_holds, size_t more_joints, tb_error *error);

// Needs room, a dynamic body that is neither held nor a character, and another as the holder that holds none.
void tb_hold_create(tb_world *world, const tb_hold_options *options);

// The hold on a body, which need not exist, or NULL. It is valid until the world next changes.
const tb_hold_options *tb_hold_on(const tb_world *world, tb_body_id body);

// The body that a holder other than the world has, or 0.
tb_body_id tb_held_by(const tb_world *world, tb_body_id holder);

// These three need a body that is held.
void tb_hold_move(tb_world *world, tb_body_id body, tb_vec3 target);
void tb_hold_release(tb_world *world, tb_body_id body);

// Releases it at `velocity` over the holder's own, or as near to that as TB_THROW_TIME of a holder's force takes it.
void tb_hold_throw(tb_world *world, tb_body_id body, tb_vec3 velocity);

// For saving. Holds are in order of their bodies' ids.
size_t tb_world_hold_count(const tb_world *world);
tb_hold_state tb_world_hold_at(const tb_world *world, size_t index);
const tb_recovery *tb_world_recoveries(const tb_world *world, size_t *count);

// These follow the bodies and joints, and check everything.
bool tb_hold_restore(tb_world *world, const tb_hold_state *state, tb_error *error);
bool tb_recovery_restore(tb_world *world, tb_recovery recovery, tb_error *error);
