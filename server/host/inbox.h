// One player's inputs, from their arrival until their ticks. For the loop thread.
#pragma once

#include "server/host/packet.h"

typedef struct tb_waiting_input {
    uint64_t stamp;
    tb_packet *encoded; // an Input; NULL if it was over the limits
} tb_waiting_input;

// All zeros is an empty one.
typedef struct tb_inbox {
    TB_ARRAY(tb_waiting_input) inputs; // by stamp
    uint64_t least_stamp;              // lower ones have had their ticks
    bool has_lead;
    int32_t lead; // see PlayerStatus
} tb_inbox;

// Keeps those that are new and not too early. `next_tick` is the first at which any could be applied.
void tb_inbox_add(tb_inbox *inbox, const tb_msg_Inputs *inputs, uint64_t next_tick);

// Forgets the inputs up to this one, and takes none of them again.
void tb_inbox_spend(tb_inbox *inbox, uint64_t stamp);

// It can then start again.
void tb_inbox_free(tb_inbox *inbox);
