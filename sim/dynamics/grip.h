// What the rest of the engine needs of holds.
//
// A hold pulls through its grip: a joint to the world that has no id and no colour. So it is solved in every sub-step
// together with the body's contacts and joints, and bears whatever hangs from the body. Grips share no dynamic body,
// and so their order does not matter.
#pragma once

#include "sim/dynamics/store.h"

// Before a tick: ends the holds that are over, and sets the others' grips for it.
bool tb_steer_holds(tb_world *world);

// Ends the hold on this body, and the one that it has.
void tb_end_holds_of(tb_world *world, uint32_t slot);

// Gives a grip the force and impulses that a state has.
void tb_set_grip_load(tb_joint_rows *grip, const tb_hold_state *state);

// A grip that has yet to be steered.
tb_joint_options tb_grip_options(tb_body_id body);

// Whether the holder has no force for this hold at present.
bool tb_is_limp(const tb_world *world, const tb_hold_options *hold);

// The reaction to a holder's force or impulse, which keeps it from lifting itself.
typedef struct tb_recoil {
    uint32_t slot; // a dynamic holder's, that of a character's dynamic ground, or else the world's
    tb_vec3 linear, angular;
} tb_recoil;

tb_recoil tb_recoil_of(const tb_world *world, tb_body_id holder, tb_vec3 push);
