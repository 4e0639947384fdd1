// Events on the command line: the flag that asks for them, and their rows in a table.
#pragma once

#include "server/cli/flags.h"
#include "sim/scene/events.h"

tb_flag_setter tb_set_event_kinds; // tb_event_kinds

#define TB_EVENTS_FLAG(address)                                                                                        \
    TB_FLAG("events", "KINDS", tb_set_event_kinds, address, "report events: all, or a list such as hit,contact_begin")

// A line for each, and one more if any were dropped.
void tb_print_events(const tb_msg_Event *events, size_t count, uint64_t dropped);
