// Runs a player's character ahead of the server, with the server's own mover, and stamps the inputs that move it.
//
// It does no I/O and reads no clock, so the same calls give the same bits natively and in WebAssembly. Times are in
// seconds, all by any one clock that does not run backwards. docs/prediction.md says how it works.
#pragma once

#include "proto/codec.h"

typedef struct tb_predictor tb_predictor;

typedef struct tb_prediction {
    // The player's character. The rest of this group is zeros while the id is 0, which means that it has none.
    uint32_t body_id;
    float position[3], rotation[4]; // to draw it at
    float velocity[3];
    uint32_t ground_id; // what it stands on; 0 in the air

    double tick;       // the one that the player lives in, ahead of the server
    double at_tick;    // the one at which other bodies are drawn, and so the one to judge a shot at
    double round_trip; // seconds from sending an input to hearing that it came

    bool is_checked;  // against a snapshot that has come since the last advance
    float correction; // how many metres that moved the character, before smoothing; a teleport is none

    // Totals.
    uint64_t late_inputs;    // that a snapshot showed to have missed their ticks
    uint64_t replayed_ticks; // that had to be predicted again
} tb_prediction;

// NULL when memory runs out.
tb_predictor *tb_predictor_create(void);
void tb_predictor_destroy(tb_predictor *predictor);

// Takes each message of a player's stream, with its poses unpacked, and the time at which it came. After a failure it
// predicts nothing until the next stream_start.
bool tb_predictor_apply(tb_predictor *predictor, const tb_msg_ServerMessage *message, double time, tb_error *error);

// See tb_player_command.
bool tb_predictor_command(tb_predictor *predictor, const tb_msg_Command *command, tb_error *error);

// Moves on to `time`, at which other bodies are drawn at `at_tick`. If that stamps any input, `inputs` gets it and
// the unconfirmed ones that still matter, to be sent at once. They last until the next call of any kind.
const tb_prediction *tb_predictor_advance(tb_predictor *predictor, double time, double at_tick, tb_msg_Inputs *inputs);
