// Turns a joint's limits and drives into the rows that the solver takes.
#pragma once

#include "sim/dynamics/joint.h"
#include "sim/dynamics/records.h"

#define TB_JOINT_ROWS_SIZE(row_count) (sizeof(tb_joint_rows) + (size_t)(row_count) * sizeof(tb_joint_row))

// `rows` needs room for TB_MAX_JOINT_ROWS. The centres of mass are from each body's pivot.
void tb_build_joint_rows(const tb_joint_options *options, const tb_vec3 centers[2], tb_joint_rows *rows);
