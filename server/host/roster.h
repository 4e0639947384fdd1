// Who attends a world, and a seat for each of its players. For the loop thread.
//
//   session -> inbox -> pilot -> commands -> journal
//              \__ seat __/
#pragma once

#include "server/host/attendee.h"
#include "server/host/crew.h"
#include "server/host/metrics.h"
#include "server/host/removals.h"

// One player's stay, by one session. It lasts until a turn has seen it off.
typedef struct tb_seat {
    tb_pilot pilot;
    tb_inbox inbox;
    tb_attendee *attendee; // NULL once it is vacated
    bool has_played;       // it has sent an input, by this session or one that it replaced
    bool is_replaced;      // its player has another now, and has not left
    struct tb_seat *next;  // among those vacated
} tb_seat;

// Set the first three and zero the rest.
typedef struct tb_roster {
    tb_metrics *metrics;
    void (*wake)(void *world);
    void *world;

    TB_ARRAY(tb_attendee *) attendees;
    TB_ARRAY(tb_seat *) seats; // by name
    tb_seat *vacated;          // those that wait for a turn
    tb_seat *departing;        // those that are in one
    size_t seat_count;         // of all three sorts
    bool has_absentees;        // for the crew
    size_t holder_count;       // attendees that hold each tick
    uint64_t held_tick;
    tb_removals removals;

    uint64_t epoch;
    uint64_t next_tick; // the first that an input could still be applied before
    tb_crew crew;
} tb_roster;

// Enters the attendee, who leaves any other world, or changes its terms. A player takes the place of any namesake.
bool tb_roster_admit(tb_roster *roster, tb_attendee *attendee, tb_event_kinds event_kinds, float hold_seconds,
                     tb_error *error);

// It need not attend any world.
void tb_roster_leave(tb_attendee *attendee);

// For a session that a client has lost, and its new one. If they are one player's, the seat goes to the new one until
// that subscribes or ends, so the player does not leave.
void tb_roster_hand_over(tb_attendee *lost, tb_attendee *heir);

// NULL unless the player is present.
tb_seat *tb_roster_find(const tb_roster *roster, const char *player);

// They are ignored unless it is a player's, and attends a world.
void tb_roster_take_inputs(tb_attendee *attendee, const tb_msg_Inputs *inputs);

// Between turns, for a world that has been loaded or replaced.
void tb_roster_restart(tb_roster *roster, const tb_msg_WorldInfo *info);

// Lends out the crew for a turn that runs that many ticks by the clock. It sees no one off unless the world
// `may_change`.
tb_crew *tb_roster_begin_turn(tb_roster *roster, uint64_t ticks, bool may_change);

// `tick` is the world's, after the turn.
void tb_roster_end_turn(tb_roster *roster, uint64_t tick);

// Between turns. Any who still attend are told nothing.
void tb_roster_free(tb_roster *roster);
