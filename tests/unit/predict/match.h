// A predictor playing against a simulation, over a pretended network and in pretended time, so that a run repeats.
#pragma once

#include "clients/c/predict/predictor.h"
#include "sim/scene/simulation.h"

enum {
    HERO = 1 // the id of a scene's first body
};

#define HERO_AT(position) "{'character': {}, 'position': " position "}"
#define FLOOR "{'type': 'static', 'colliders': [{'plane': {}}]}"

typedef struct parcel {
    double due;
    tb_bytes bytes;
} parcel;

typedef struct lane {
    TB_ARRAY(parcel) parcels;
    double blocked_until; // all wait for this time, as in a stalled TCP stream
} lane;

// What the player saw in one call of `play`.
typedef struct tally {
    int checks, corrections, jumps; // the last are take-offs on the server
    uint64_t late_inputs, replayed_ticks;
    float largest_correction, summed_correction;
    float longest_stride; // of the drawn character, in a frame
    double most_ahead;    // ticks, of the server's own
} tally;

typedef struct match {
    // These may be changed between calls.
    double delay, jitter, loss; // each way
    double frame_seconds;       // INFINITY for a hidden tab
    float speed;                // 0 pauses
    double ticks_owed;          // below 0 stalls the server
    bool is_erratic;            // the player turns and jumps at random
    lane up, down;

    tb_prediction seen;
    tb_simulation *server;
    tb_predictor *predictor;

    bool is_compact;
    double time, frame_at;
    uint64_t epoch, random;
    TB_ARRAY(tb_msg_Input) inputs; // that the server holds
    tb_msg_PlayerStatus status;
    uint64_t highest_stamp;
    tally tally;
} match;

// With 50 ms of delay each way, and 60 frames a second.
match *open_match(const char *scene, bool is_compact);
void close_match(match *self);

// Replaces the world, in a new epoch.
void replace_world(match *self, const char *scene);

// Sends the scene again, as to a new session.
void start_stream(match *self);

tally play(match *self, double seconds);

// Each takes a Command as JSON with single quotes: from the player, or from the rules.
void wish(match *self, const char *json);
void rule(match *self, const char *json);

tb_vec3 true_position(const match *self, tb_body_id body);
tb_vec3 drawn_position(const match *self);
