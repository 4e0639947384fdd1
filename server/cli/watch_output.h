// What `tumble watch` prints: lines of JSON, or a table.
#pragma once

#include "clients/c/mirror.h"

// Every body, and the events of `events` unless that is NULL. `bytes` is what the frame took on the wire.
bool tb_print_watch_line(const tb_mirror *mirror, size_t bytes, bool with_velocities, const tb_msg_Snapshot *events,
                         tb_error *error);

void tb_print_watch_heading(void);

// A row for each body and event of a snapshot that the mirror has taken, so a world at rest prints nothing.
void tb_print_watch_rows(const tb_mirror *mirror, const tb_msg_Snapshot *snapshot);
