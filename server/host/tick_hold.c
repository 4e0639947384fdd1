#include "server/host/tick_hold.h"

#include "sim/base/clock.h"

void tb_hold_tick(tb_roster *roster, uint64_t tick) {
    roster->held_tick = tick;
    for (size_t i = 0; roster->holder_count && i < roster->attendees.count; i++) {
        tb_attendee *attendee = roster->attendees.items[i];
        attendee->held_until = attendee->hold_seconds > 0 ? tb_seconds() + attendee->hold_seconds : 0;
    }
}

// An abandoned request has outlived its attendee.
void tb_hold_note_request(tb_roster *roster, const tb_request *request) {
    const tb_msg_ClientMessage *message = &request->message;
    if (message->which_request == tb_msg_ClientMessage_answer_tick_tag && !request->abandoned && request->attendee &&
        request->attendee->roster == roster && message->request.answer_tick.tick == roster->held_tick) {
        request->attendee->held_until = 0;
    }
}

double tb_hold_deadline(tb_roster *roster, bool is_paused, double now) {
    double deadline = 0;
    for (size_t i = 0; roster->holder_count && i < roster->attendees.count; i++) {
        double *until = &roster->attendees.items[i]->held_until;
        if (*until > 0 && (is_paused || *until <= now)) {
            roster->metrics->hold_timeouts += !is_paused;
            *until = 0;
        } else if (*until > 0 && (deadline == 0 || *until < deadline)) {
            deadline = *until;
        }
    }
    return deadline;
}
