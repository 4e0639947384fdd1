// What chosen bodies do over a run, as the rows of a sheet.
#pragma once

#include "sim/export/selection.h"
#include "sim/export/sheet.h"

typedef struct tb_series {
    const tb_column *columns;

    // Adds the present tick's rows to a sheet with those columns, in order of id. False when memory runs out.
    bool (*add_rows)(const tb_sheet *sheet, const tb_simulation *simulation, const tb_selection *selection);
} tb_series;

extern const tb_series tb_trajectory_series, tb_contact_series, tb_joint_series;
