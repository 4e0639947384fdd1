// The handlers of the commands that only ask. For this folder's sources alone.
#pragma once

#include "sim/scene/command.h"

bool tb_check_raycast(tb_batch *batch, const tb_msg_Command *command, tb_plan *plan, tb_error *error);
void tb_answer_raycast(tb_batch *batch, const tb_msg_Command *command, const tb_plan *plan,
                       tb_msg_CommandResult *result);
