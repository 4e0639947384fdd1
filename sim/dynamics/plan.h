// The plan for a tick's solving: which bodies and constraints go together, and in what order.
//
// Islands do not affect each other, and a colour's constraints do not either, so any packing gives the same bits. Small
// islands are packed into groups that one core can solve within its cache, with no hand-over between threads. A larger
// island is a group that the whole team shares, one colour at a time.
//
// An island too large for any cache is cut into a train of bands, each a group that touches only its two neighbours.
// That does change the order of solving, so the cut follows from the island's graph and ids alone.
#pragma once

#include "sim/base/arena.h"
#include "sim/dynamics/kernel/kernel.h"
#include "sim/dynamics/world.h"

typedef struct tb_group {
    tb_stage *stages; // its bodies, then its constraints in the order of solving
    size_t stage_count;
    size_t memory_size; // of all the stages' batches
} tb_group;

typedef struct tb_train {
    size_t first_group, group_count;
} tb_train;

typedef struct tb_plan {
    tb_arena memory;

    tb_group *groups; // those of the trains, those that the team shares, and those that one thread has to itself
    size_t first_shared, first_own, group_count;
    tb_train *trains;
    size_t train_count;
    size_t patch_count;

    // By index in the awake list.
    uint32_t *islands; // the index of one body of its island
    uint32_t *solver_bodies;

    // By solver body. Each constraint on a body that is not dynamic gets a copy of that body to itself.
    uint32_t *slots;
    tb_solver_motion *motions;
    tb_solver_pose *poses;
    tb_screw *warm_starts;
} tb_plan;

// Plans for what is awake now. False when memory runs out.
bool tb_make_plan(tb_world *world);
