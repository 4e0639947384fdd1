// Does what the names of a model's nodes ask for. See marks.h.
#pragma once

#include "sim/import/model.h"

// A file that states its own physics is left as it is.
bool tb_apply_conventions(tb_reader *reader, tb_model *model);
