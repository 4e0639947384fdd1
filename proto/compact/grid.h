// Poses as whole numbers. A pose's place on the grid does not depend on who is told it, or on what they held before.
#pragma once

#include "proto/codec.h"

#define TB_FINEST_POSITION 1e-5f // m
#define TB_COARSEST_POSITION 10.0f
#define TB_FINEST_ROTATION 1e-4f // rad
#define TB_COARSEST_ROTATION 0.1f

enum {
    TB_TELEPORT_CYCLE = 16,
};

typedef struct tb_grid_pose {
    int64_t position[3];
    int32_t rotation[4]; // the largest is positive, and follows from the other three
    int32_t velocity[6]; // linear, then angular; zeros if the grid has none
    uint8_t largest;
    bool sleeping;
    uint8_t teleports; // how many there have been, modulo TB_TELEPORT_CYCLE
} tb_grid_pose;

// The coarsest grid that is within `metres` on each axis and `radians` in all. Both must be in the ranges above.
tb_msg_Grid tb_grid_for(float metres, float radians, bool with_velocities);

// False, with `error` set, for a grid that tb_grid_for could not have made.
bool tb_check_grid(const tb_msg_Grid *grid, tb_error *error);

// Moves `placed` to the nearest point, but leaves a position or a rotation that is near enough already, so that a
// trembling body is not sent again and again. A first `placed` is all zeros. `teleports` is left to the caller.
void tb_grid_place(const tb_msg_Grid *grid, float metres, float radians, const tb_msg_BodyPose *pose,
                   tb_grid_pose *placed);

// Fills in the largest component. False if the other three leave no room for one.
bool tb_grid_complete_rotation(const tb_msg_Grid *grid, tb_grid_pose *pose);

// Sets all of `pose` but `id` and `teleported`.
void tb_grid_read(const tb_msg_Grid *grid, const tb_grid_pose *placed, tb_msg_BodyPose *pose);
