// A world's name, which is safe as it stands in a URL, a file name, a log and a metric's label.
#pragma once

#include "sim/base/error.h"

bool tb_is_world_name_character(char character);

// NULL is allowed, and refused.
bool tb_check_world_name(const char *name, tb_error *error);
