#include "proto/compact/grid.h"

#include <math.h>
#include <string.h>

// The nearest point of the grid is at most about one step from any quaternion, and a turn is twice that distance.
static const double STEPS_IN_A_ROTATION = 2.04;

tb_msg_Grid tb_grid_for(float metres, float radians, bool with_velocities) {
    int exponent = 0;
    (void)frexpf(metres, &exponent);
    float step = ldexpf(1, exponent);
    return (tb_msg_Grid){
        .position_step = step,
        .rotation_scale = (uint32_t)ceil(STEPS_IN_A_ROTATION / radians) + 1,
        .velocity_step = with_velocities ? 4 * step : 0,
    };
}

bool tb_check_grid(const tb_msg_Grid *grid, tb_error *error) {
    tb_msg_Grid finest = tb_grid_for(TB_FINEST_POSITION, TB_FINEST_ROTATION, false);
    tb_msg_Grid coarsest = tb_grid_for(TB_COARSEST_POSITION, TB_COARSEST_ROTATION, true);
    return (grid->position_step >= finest.position_step && grid->position_step <= coarsest.position_step &&
            grid->rotation_scale >= coarsest.rotation_scale && grid->rotation_scale <= finest.rotation_scale &&
            grid->velocity_step >= 0 && grid->velocity_step <= coarsest.velocity_step) ||
           tb_fail(error, TB_INVALID, "the stream's grid is out of range");
}

// The square of the largest component, in steps.
static double room_for_largest(const tb_msg_Grid *grid, const int32_t rotation[4], int largest) {
    double room = (double)grid->rotation_scale * grid->rotation_scale;
    for (int i = 0; i < 4; i++) {
        room -= i == largest ? 0 : (double)rotation[i] * rotation[i];
    }
    return room;
}

bool tb_grid_complete_rotation(const tb_msg_Grid *grid, tb_grid_pose *pose) {
    double room = room_for_largest(grid, pose->rotation, pose->largest);
    pose->rotation[pose->largest] = room > 0 ? (int32_t)sqrt(room) : 0;
    return room > 0;
}

// How near a point is to a unit quaternion, as the cosine of half the turn between them.
static double nearness(const tb_msg_Grid *grid, const int32_t rotation[4], int largest, const double unit[4]) {
    double dot = 0;
    for (int i = 0; i < 4; i++) {
        dot += unit[i] * (i == largest ? sqrt(room_for_largest(grid, rotation, largest)) : rotation[i]);
    }
    return fabs(dot) / grid->rotation_scale;
}

// Rounding each component can be 1.7 times as far off as the best corner of the cell, which would cost two more bits.
static void place_rotation(const tb_msg_Grid *grid, const double unit[4], tb_grid_pose *placed) {
    int largest = 0;
    for (int i = 1; i < 4; i++) {
        largest = fabs(unit[i]) > fabs(unit[largest]) ? i : largest;
    }
    int32_t lowest[4];
    for (int i = 0; i < 4; i++) {
        lowest[i] = (int32_t)floor(unit[i] * copysign(grid->rotation_scale, unit[largest]));
    }
    double best = -1;
    for (int corner = 0; corner < 16; corner++) {
        if (corner >> largest & 1) {
            continue;
        }
        int32_t tried[4] = {lowest[0] + (corner & 1), lowest[1] + (corner >> 1 & 1), lowest[2] + (corner >> 2 & 1),
                            lowest[3] + (corner >> 3)};
        double near = nearness(grid, tried, largest, unit);
        if (near > best) {
            best = near;
            memcpy(placed->rotation, tried, sizeof tried);
        }
    }
    placed->largest = (uint8_t)largest;
    (void)tb_grid_complete_rotation(grid, placed);
}

static void follow_rotation(const tb_msg_Grid *grid, float radians, const float rotation[4], tb_grid_pose *placed) {
    double unit[4] = {rotation[0], rotation[1], rotation[2], rotation[3]};
    double scale = 1 / sqrt(unit[0] * unit[0] + unit[1] * unit[1] + unit[2] * unit[2] + unit[3] * unit[3]);
    for (int i = 0; i < 4; i++) {
        unit[i] *= scale;
    }
    double half_turn = 0.49 * radians; // the rest is for rounding the result to floats
    if (placed->rotation[placed->largest] == 0 ||
        nearness(grid, placed->rotation, placed->largest, unit) < 1 - half_turn * half_turn / 2) {
        place_rotation(grid, unit, placed);
    }
}

void tb_grid_place(const tb_msg_Grid *grid, float metres, float radians, const tb_msg_BodyPose *pose,
                   tb_grid_pose *placed) {
    follow_rotation(grid, radians, pose->rotation, placed);
    double step = grid->position_step;
    for (int axis = 0; axis < 3; axis++) {
        if (fabs((double)placed->position[axis] * step - pose->position[axis]) > fmax(0.999 * metres, step / 2)) {
            placed->position[axis] = (int64_t)floor(pose->position[axis] / step + 0.5);
        }
    }
    for (int i = 0; grid->velocity_step > 0 && i < 6; i++) {
        double steps = (i < 3 ? pose->linear_velocity[i] : pose->angular_velocity[i - 3]) / grid->velocity_step;
        if (fabs(steps - placed->velocity[i]) > 0.75) {
            placed->velocity[i] = (int32_t)floor(steps + 0.5);
        }
    }
    placed->sleeping = pose->sleeping;
}

void tb_grid_read(const tb_msg_Grid *grid, const tb_grid_pose *placed, tb_msg_BodyPose *pose) {
    double largest = sqrt(room_for_largest(grid, placed->rotation, placed->largest));
    for (int i = 0; i < 4; i++) {
        pose->rotation[i] = (float)((i == placed->largest ? largest : placed->rotation[i]) / grid->rotation_scale);
    }
    for (int axis = 0; axis < 3; axis++) {
        pose->position[axis] = (float)((double)placed->position[axis] * grid->position_step);
        pose->linear_velocity[axis] = (float)placed->velocity[axis] * grid->velocity_step;
        pose->angular_velocity[axis] = (float)placed->velocity[3 + axis] * grid->velocity_step;
    }
    pose->position_count = 3;
    pose->rotation_count = 4;
    pose->linear_velocity_count = pose->angular_velocity_count = grid->velocity_step > 0 ? 3 : 0;
    pose->sleeping = placed->sleeping;
}
