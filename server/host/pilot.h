// Acts for one player in its world: turns its inputs into commands, tick by tick.
//
// It belongs to the world's worker during a turn, and to the loop thread between turns.
#pragma once

#include "server/host/grant.h"
#include "server/host/inbox.h"
#include "server/host/limits.h"
#include "sim/scene/simulation.h"

// A command of an input. It names its bodies by id, and so points to nothing.
typedef struct tb_intent {
    uint64_t stamp;
    tb_msg_Command command;
} tb_intent;

typedef struct tb_refusal {
    uint64_t stamp;
    tb_error cause;
} tb_refusal;

// Set the grant and zero the rest.
typedef struct tb_pilot {
    tb_grant grant;

    // Set before a turn.
    TB_ARRAY(tb_waiting_input) inputs; // borrowed from the inbox, by stamp
    size_t taken_count;

    // Read after it.
    tb_msg_PlayerStatus status;
    TB_ARRAY(tb_refusal) refusals;

    tb_msg_CharacterState characters[TB_LIMIT_STATUS_CHARACTERS];
    TB_ARRAY(tb_intent) intents;     // oldest first; between ticks, those that wait for a later one
    TB_ARRAY(tb_msg_Command) drives; // the last that it gave each body
    bool is_active;                  // its bodies are to stop if it stays silent
    uint32_t silent_ticks;
    float refusal_debt; // each refusal that is told adds 1, and time pays it off
} tb_pilot;

// Stops the bodies that it was driving and no longer owns. It comes before any pilot's next act.
void tb_pilot_disown(tb_pilot *pilot, tb_simulation *simulation, tb_arena *scratch);

// Once before each tick.
void tb_pilot_act(tb_pilot *pilot, tb_simulation *simulation, tb_arena *scratch);

// Brings the characters of its status up to date.
void tb_pilot_report(tb_pilot *pilot, const tb_simulation *simulation);

// It keeps its grant, and can start again.
void tb_pilot_free(tb_pilot *pilot);
