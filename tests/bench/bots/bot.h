// A player of examples/arena, on the public client. It runs, jumps, grabs, throws, shoots and drives.
#pragma once

#include "clients/c/player.h"

// What the bots have done and met. Grabs and driving count when the stream shows them.
typedef struct tally {
    uint64_t frames, jumps, shots, grabs, throws, driven_frames, late_inputs;
    TB_ARRAY(float) corrections; // one for each frame in which a snapshot checked a prediction
} tally;

typedef struct bot {
    tb_client *client;
    tb_player *player;
    uint64_t luck;
    const char *errand; // the tag of what it goes for
    uint32_t held_id;
    uint64_t late_inputs;
    double bored_at, ready_at, jumps_at; // times
} bot;

// Connects by UDP to that port of loopback. It then takes a while for the first snapshot to come.
bool bot_join(bot *self, uint16_t port, const char *token, tb_error *error);

// One frame.
bool bot_play(bot *self, tally *counts, tb_error *error);

void bot_leave(bot *self);
