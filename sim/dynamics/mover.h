// How a character moves in one tick. The step and a client that predicts run this same function.
//
// It reads a world and changes nothing, allocates nothing, and gives the same bits on every machine. Up is +Y.
#pragma once

#include "sim/dynamics/body.h"

// All that decides a character's next move.
typedef struct tb_character_state {
    tb_transform pose; // of its feet; it is turned about +Y alone
    tb_vec3 velocity;  // what it really made in the last tick; the next does not depend on it
    tb_vec3 drive;     // the level velocity that it was last given
    tb_vec3 momentum;  // from falls, jumps and blows: over its ground, or in the air over the world
    float jump;        // the speed at which it takes off in the next tick, if it stands
    tb_body_id ground; // 0 in the air
} tb_character_state;

typedef struct tb_character_input {
    tb_vec3 velocity; // a y above 0 is one jump at that speed
    bool jump;        // at its own jump speed
    bool has_heading;
    float heading; // about +Y
} tb_character_input;

// What stays the same from tick to tick.
typedef struct tb_mover {
    tb_body_id body; // its own, which it passes through; the world need not have it
    tb_character_options options;
    tb_filter filter;
    float mass, gravity_factor;
} tb_mover;

enum {
    TB_MAX_PUSHES = 4
};

// A body that a character walked into.
typedef struct tb_character_push {
    tb_body_id body;
    tb_vec3 point;
    tb_vec3 direction; // unit and level, into the body
    float speed;       // at which the drive closes on the body
    float force;       // to act throughout the next tick; 0 unless the body is dynamic and no character
} tb_character_push;

typedef struct tb_character_pushes {
    size_t count;
    tb_character_push items[TB_MAX_PUSHES];
} tb_character_pushes;

// From a character's pivot to where its round foot touches a surface with that normal. The ground carries it by this
// point: on a rolling ball any other has a speed of its own, on which the two would drive each other ever faster.
static inline tb_vec3 tb_foothold(const tb_character_options *options, tb_vec3 normal) {
    return tb_scale(tb_sub(tb_v3(0, 1, 0), normal), options->radius);
}

// From the checked options of a body that is a character.
tb_mover tb_mover_of(tb_body_id body, const tb_body_options *options);

// Notes an input, which takes effect in the next move. Its velocity is within TB_MAX_SPEED, and its heading finite.
void tb_mover_drive(const tb_character_options *options, tb_character_state *state, const tb_character_input *input);

// Moves for one of the world's ticks. The other bodies are taken to have made theirs already, at the velocities that
// they have: those are what carry a character on a platform. `pushes` may be NULL.
void tb_mover_step(const tb_world *world, const tb_mover *mover, tb_character_state *state,
                   tb_character_pushes *pushes);
