// A failure that another process has told of.
#pragma once

#include "proto/messages.h"
#include "sim/base/error.h"

// Fails with its code and words. A code that is not known is TB_INTERNAL.
bool tb_fail_as_told(const tb_msg_Error *told, tb_error *error);
