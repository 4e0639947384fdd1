// A subscribed session as its world's game knows it, and the letters that must reach it whatever its stream skips.
// For the loop thread.
#pragma once

#include "server/host/grant.h"
#include "server/host/packet.h"
#include "sim/scene/events.h"

typedef struct tb_attendee_calls {
    void (*send)(void *context, tb_packet *packet); // NULL ends the session, but later
    size_t (*unsent_bytes)(void *context);
    void (*expel)(void *context, const tb_error *cause); // ends its subscription at once, and then its session
} tb_attendee_calls;

// A packet, or else an event about a player, whose snapshot can be made only when it is sent.
typedef struct tb_letter {
    tb_packet *packet;
    tb_msg_Event_Kind kind;
    char player[TB_PLAYER_NAME_SIZE];
} tb_letter;

// Set the first four and zero the rest.
typedef struct tb_attendee {
    const tb_attendee_calls *calls;
    void *context;
    const tb_grant *grant;
    tb_encoding encoding;

    struct tb_roster *roster; // NULL while it attends no world
    size_t place;             // among the roster's attendees
    struct tb_seat *seat;     // NULL unless it is a player
    tb_event_kinds event_kinds;
    float hold_seconds; // 0 if it holds no ticks
    double held_until;  // 0 unless the world waits for it

    bool has_stream; // letters wait until its subscription's first snapshot
    uint64_t told_tick;
    bool was_paused;
    TB_ARRAY(tb_letter) letters;
    size_t waiting_bytes, sent_bytes; // of letters; those sent may or may not have left
} tb_attendee;

// The stream calls this after each snapshot that it sends.
void tb_attendee_note_snapshot(tb_attendee *attendee, uint64_t tick, bool is_paused);

// How many bytes of letters it has yet to take, at most.
size_t tb_attendee_backlog(tb_attendee *attendee);

// An attendee that cannot be given one of these is disconnected. A NULL packet is one that memory ran out for.
void tb_attendee_post(tb_attendee *attendee, tb_packet *packet);
void tb_attendee_announce(tb_attendee *attendee, tb_msg_Event_Kind kind, const char *player);

void tb_attendee_drop_letters(tb_attendee *attendee);
