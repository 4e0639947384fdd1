// A world of rigid bodies, stepped at a fixed tick.
//
// A world is for one thread at a time. The same calls give the same bits on any machine, with any thread count.
#pragma once

#include "sim/base/cpu.h"
#include "sim/base/pool.h"
#include "sim/shape/compound.h"

typedef struct tb_world tb_world;

// Ids rise from 1 in order of creation and are never used again. 0 is no body.
typedef uint32_t tb_body_id;

// What a world may use to step. None of it changes a result.
typedef struct tb_compute {
    tb_pool *pool;    // may be NULL; it must outlive the world
    int thread_count; // the most that work on one step, the caller included
    tb_simd simd;     // the widest instruction set to use
} tb_compute;

// Bits for a set of axes.
enum {
    TB_X = 1,
    TB_Y = 2,
    TB_Z = 4,
    TB_XYZ = 7,
};

typedef struct tb_world_options {
    tb_vec3 gravity;
    float tick_hz;  // from 1 to 10,000
    bool sleep;     // whether bodies at rest fall asleep
    tb_aabb bounds; // a body whose centre of mass moves out of them is removed
    tb_compute compute;
} tb_world_options;

typedef struct tb_world_counts {
    size_t bodies, awake_bodies, joints;
    size_t manifolds; // solved in the last tick
} tb_world_counts;

typedef enum tb_phase {
    TB_PHASE_BROAD,
    TB_PHASE_NARROW,
    TB_PHASE_PLAN, // islands, and the order of solving
    TB_PHASE_SOLVE,
    TB_PHASE_MOVE, // sweeps, new poses and new bounds
    TB_PHASE_SLEEP,
    TB_PHASE_EVENTS,
    TB_PHASE_COUNT,
} tb_phase;

// Where the steps' wall time went.
typedef struct tb_profile {
    double seconds[TB_PHASE_COUNT];
} tb_profile;

// Earth's gravity along -Y, 60 Hz, sleep, bounds of TB_MAX_DISTANCE, one thread and the widest instruction set.
tb_world_options tb_world_defaults(void);

// NULL, with `error` naming the field, if an option is out of range.
tb_world *tb_world_create(const tb_world_options *options, tb_error *error);
void tb_world_destroy(tb_world *world);

// Advances one tick. False only when memory ran out; the world can then be read and destroyed, but steps no more.
bool tb_world_step(tb_world *world, tb_error *error);

// Whether memory has run out in a step, or in a call that has no way to say so.
bool tb_world_has_failed(const tb_world *world);

uint64_t tb_world_tick(const tb_world *world);
tb_world_counts tb_world_count(const tb_world *world);

// Returns the time since the last call, or since the world was created.
tb_profile tb_world_take_profile(tb_world *world);

void tb_add_profile(tb_profile *total, const tb_profile *more);

// Such as "broad_phase".
const char *tb_phase_name(tb_phase phase);

// Covers all that decides later ticks, solver caches included.
uint64_t tb_world_hash(const tb_world *world);

// Covers little but where the awake bodies are and how they move, and so is cheap enough for every tick.
uint32_t tb_world_digest(const tb_world *world);

// The options as they now are.
tb_world_options tb_world_get_options(const tb_world *world);

// Wakes every body. `gravity` must pass tb_check_vector.
void tb_world_set_gravity(tb_world *world, tb_vec3 gravity);

// False, with `error` naming the corner, for bounds that a world cannot have.
bool tb_check_bounds(tb_aabb bounds, tb_error *error);

// Takes checked bounds, and wakes the bodies outside them, so that the next tick removes those.
void tb_world_set_bounds(tb_world *world, tb_aabb bounds);

// Calls `visit` once, in no fixed order, for each body whose pose, velocity or sleep may have changed since the last
// call. New bodies count, and removed ones do not. `visit` may read the world but not change it.
void tb_world_drain_moved(tb_world *world, void (*visit)(void *context, tb_body_id body), void *context);
