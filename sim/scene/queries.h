// The handlers of the commands that ask where bodies are. For this folder's sources alone.
#pragma once

#include "sim/scene/command.h"

bool tb_check_raycast(tb_batch *batch, const tb_msg_Command *command, tb_plan *plan, tb_error *error);
bool tb_check_shape_cast(tb_batch *batch, const tb_msg_Command *command, tb_plan *plan, tb_error *error);
bool tb_check_overlap(tb_batch *batch, const tb_msg_Command *command, tb_plan *plan, tb_error *error);
bool tb_check_closest_point(tb_batch *batch, const tb_msg_Command *command, tb_plan *plan, tb_error *error);

// For any of the four.
void tb_answer_query(tb_batch *batch, const tb_msg_Command *command, const tb_plan *plan, tb_msg_CommandResult *result);

void tb_free_queries(tb_batch *batch);
