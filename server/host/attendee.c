#include "server/host/attendee.h"

#include "server/host/limits.h"

#include <stdio.h>

// What a letter is taken to cost beside its bytes, so that empty ones are bounded too.
enum {
    LETTER_COST = 256
};

static tb_packet *encode_event(const tb_attendee *attendee, const tb_letter *letter) {
    tb_msg_Event event = {.tick = attendee->told_tick, .kind = letter->kind, .player = letter->player};
    tb_msg_ServerMessage message = TB_SERVER_MESSAGE(snapshot, .tick = attendee->told_tick, .partial = true,
                                                     .paused = attendee->was_paused, .events = {&event, 1, 1});
    return tb_packet_encode(&message, attendee->encoding, NULL);
}

static void send_letters(tb_attendee *attendee) {
    for (size_t i = 0; i < attendee->letters.count; i++) {
        tb_letter *letter = &attendee->letters.items[i];
        letter->packet = letter->packet ? letter->packet : encode_event(attendee, letter);
        attendee->calls->send(attendee->context, letter->packet);
    }
    attendee->sent_bytes += attendee->waiting_bytes;
    tb_attendee_drop_letters(attendee);
}

void tb_attendee_note_snapshot(tb_attendee *attendee, uint64_t tick, bool is_paused) {
    attendee->has_stream = true;
    attendee->told_tick = tick;
    attendee->was_paused = is_paused;
    send_letters(attendee);
}

size_t tb_attendee_backlog(tb_attendee *attendee) {
    size_t unsent = attendee->calls->unsent_bytes(attendee->context);
    attendee->sent_bytes = unsent < attendee->sent_bytes ? unsent : attendee->sent_bytes;
    return attendee->waiting_bytes + attendee->sent_bytes;
}

static void add_letter(tb_attendee *attendee, const tb_letter *letter) {
    if (tb_attendee_backlog(attendee) > TB_LIMIT_UNREAD_LETTERS || !tb_push(&attendee->letters, *letter)) {
        attendee->calls->send(attendee->context, NULL);
        return;
    }
    attendee->waiting_bytes += LETTER_COST + (letter->packet ? letter->packet->size : 0);
    tb_packet_hold(letter->packet);
    if (attendee->has_stream) {
        send_letters(attendee);
    }
}

void tb_attendee_post(tb_attendee *attendee, tb_packet *packet) {
    if (packet) {
        add_letter(attendee, &(tb_letter){.packet = packet});
    } else {
        attendee->calls->send(attendee->context, NULL);
    }
}

void tb_attendee_announce(tb_attendee *attendee, tb_msg_Event_Kind kind, const char *player) {
    if (attendee->event_kinds & tb_event_kinds_of(&kind, 1)) {
        tb_letter letter = {.kind = kind};
        snprintf(letter.player, sizeof letter.player, "%s", player);
        add_letter(attendee, &letter);
    }
}

void tb_attendee_drop_letters(tb_attendee *attendee) {
    for (size_t i = 0; i < attendee->letters.count; i++) {
        tb_packet_release(attendee->letters.items[i].packet);
    }
    tb_array_free(&attendee->letters);
    attendee->waiting_bytes = 0;
}
