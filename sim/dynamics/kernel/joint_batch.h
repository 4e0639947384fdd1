// Joints in lanes. A batch has as many locks, and as many other rows, as its fullest lane; the rest are zeros.
#pragma once

#include "sim/dynamics/kernel/common.h"

typedef struct joint_row {
    // From the joint's record.
    lane3 axes;
    lane measure;
    lane min, max, velocity;
    lane impulse;

    // At the present pose.
    lane value;
    lane3 direction; // of the force on B, or of the torque in an angular row
    lane3 linear;    // the direction, or zeros in an angular row
    lane3 arm_a, arm_b;
    lane inverse_pivot; // the mass that the row moves once the locks before it hold

    // For rows that are not locks.
    lane earlier_value; // at the start of the sub-step
    lane stiffness, damping, per_mass, is_drive, max_impulse;
} joint_row;

typedef struct joint_end {
    lane3 anchor;
    lane_quat rotation;
    lane_response response;
} joint_end;

typedef struct joint_batch {
    uint32_t bodies[2][TB_LANES];
    int lock_count, row_count;
    bool has_angles;
    joint_row *rows; // in the annex, as is the coupling
    joint_end ends[2];
    lane twist;
    lane3 force, torque; // impulses, summed over the sub-steps

    // The lower triangle of how fast each row moves for an impulse on another, with the locks eliminated: their columns
    // hold Gauss's multipliers, and the rest is the coupling that is left between the other rows.
    lane *coupling;
} joint_batch;

LANE_INLINE lane *coupling_at(joint_batch *batch, int row, int column) {
    return &batch->coupling[row > column ? row * (row + 1) / 2 + column : column * (column + 1) / 2 + row];
}

// Measures every row at the bodies' present poses, and factors the coupling.
void TB_WIDE(tb_measure_joints)(const tb_solver_view *view, joint_batch *batch);
