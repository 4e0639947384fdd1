#include "server/host/roster.h"

#include <string.h>

static const char *name_of(const tb_seat *seat) {
    return seat->pilot.grant.player;
}

// Where the seat of that name is, or would go.
static size_t place_of(const tb_roster *roster, const char *player) {
    size_t place = 0;
    while (place < roster->seats.count && strcmp(name_of(roster->seats.items[place]), player) < 0) {
        place++;
    }
    return place;
}

tb_seat *tb_roster_find(const tb_roster *roster, const char *player) {
    size_t place = place_of(roster, player);
    tb_seat *seat = place < roster->seats.count ? roster->seats.items[place] : NULL;
    return seat && strcmp(name_of(seat), player) == 0 ? seat : NULL;
}

static void announce(const tb_roster *roster, tb_msg_Event_Kind kind, const tb_seat *seat) {
    for (size_t i = 0; i < roster->attendees.count; i++) {
        if (tb_grant_rules(roster->attendees.items[i]->grant)) {
            tb_attendee_announce(roster->attendees.items[i], kind, name_of(seat));
        }
    }
}

static void vacate(tb_roster *roster, tb_seat *seat) {
    size_t place = place_of(roster, name_of(seat));
    roster->seats.count--;
    for (size_t i = place; i < roster->seats.count; i++) {
        roster->seats.items[i] = roster->seats.items[i + 1];
    }
    seat->attendee = NULL;
    seat->next = roster->vacated;
    roster->vacated = seat;
    roster->metrics->players--;
    if (!seat->is_replaced) {
        announce(roster, tb_msg_Event_Kind_PLAYER_LEFT, seat);
    }
}

static void set_hold(tb_roster *roster, tb_attendee *attendee, float seconds) {
    roster->holder_count -= attendee->hold_seconds > 0;
    roster->holder_count += seconds > 0;
    attendee->hold_seconds = seconds;
    attendee->held_until = 0;
}

static void strike_off(tb_roster *roster, tb_attendee *attendee) {
    tb_attendee *last = roster->attendees.items[--roster->attendees.count];
    roster->attendees.items[attendee->place] = last;
    last->place = attendee->place;
    set_hold(roster, attendee, 0);
    tb_attendee_drop_letters(attendee);
    if (attendee->seat) {
        vacate(roster, attendee->seat);
    }
    attendee->roster = NULL;
    attendee->seat = NULL;
}

void tb_roster_leave(tb_attendee *attendee) {
    tb_roster *roster = attendee->roster;
    if (!roster) {
        return;
    }
    bool is_news = attendee->seat || attendee->held_until > 0;
    strike_off(roster, attendee);
    if (is_news) {
        roster->wake(roster->world);
    }
}

static void fill_seat(tb_roster *roster, tb_seat *seat, tb_attendee *attendee) {
    seat->pilot.grant = *attendee->grant;
    seat->attendee = attendee;
    attendee->seat = seat;
    tb_seat *former = tb_roster_find(roster, name_of(seat));
    if (former) {
        tb_attendee *replaced = former->attendee;
        seat->has_played = seat->pilot.is_active = former->has_played;
        former->is_replaced = true;
        strike_off(roster, replaced);
        replaced->calls->expel(replaced->context, &(tb_error){TB_CONFLICT, "the player has joined by another session"});
    }
    size_t place = place_of(roster, name_of(seat));
    for (size_t i = roster->seats.count++; i > place; i--) {
        roster->seats.items[i] = roster->seats.items[i - 1];
    }
    roster->seats.items[place] = seat;
    roster->seat_count++;
    roster->metrics->players++;
    if (!former) {
        announce(roster, tb_msg_Event_Kind_PLAYER_JOINED, seat);
    }
}

// Vacated seats pile up only while the world cannot take a turn.
static bool check_room(const tb_roster *roster, const char *player, tb_error *error) {
    return ((roster->seats.count < TB_LIMIT_PLAYERS || tb_roster_find(roster, player)) &&
            roster->seat_count < (size_t)2 * TB_LIMIT_PLAYERS) ||
           tb_fail(error, TB_UNAVAILABLE, "the world is full: it takes %d players", TB_LIMIT_PLAYERS);
}

static bool enter(tb_roster *roster, tb_attendee *attendee, tb_error *error) {
    bool is_player = attendee->grant->role == TB_ROLE_PLAYER;
    if (is_player && !check_room(roster, attendee->grant->player, error)) {
        return false;
    }
    tb_seat *seat = is_player && tb_reserve(&roster->seats, roster->seats.count + 1) ? calloc(1, sizeof *seat) : NULL;
    if ((is_player && !seat) || !tb_reserve(&roster->attendees, roster->attendees.count + 1)) {
        free(seat);
        return tb_fail_memory(error);
    }
    tb_roster_leave(attendee);
    attendee->roster = roster;
    attendee->place = roster->attendees.count++;
    roster->attendees.items[attendee->place] = attendee;
    if (seat) {
        fill_seat(roster, seat, attendee);
    }
    return true;
}

bool tb_roster_admit(tb_roster *roster, tb_attendee *attendee, tb_event_kinds event_kinds, float hold_seconds,
                     tb_error *error) {
    if (hold_seconds > 0 && !tb_grant_rules(attendee->grant)) {
        return tb_fail(error, TB_FORBIDDEN, "hold: only the rules may hold a world's ticks");
    }
    if (!tb_removals_check(&roster->removals, attendee->grant, error) ||
        (attendee->roster != roster && !enter(roster, attendee, error))) {
        return false;
    }
    attendee->event_kinds = event_kinds;
    attendee->has_stream = false;
    set_hold(roster, attendee, hold_seconds);
    return true;
}

void tb_roster_hand_over(tb_attendee *lost, tb_attendee *heir) {
    const tb_grant *grant = heir->grant;
    if (lost->seat && grant->role == TB_ROLE_PLAYER && strcmp(grant->player, lost->grant->player) == 0 &&
        strcmp(grant->world, lost->grant->world) == 0) {
        (void)tb_roster_admit(lost->roster, heir, 0, 0, NULL);
    }
}

void tb_roster_take_inputs(tb_attendee *attendee, const tb_msg_Inputs *inputs) {
    if (attendee->seat && (inputs->epoch == 0 || inputs->epoch == attendee->roster->epoch)) {
        attendee->seat->has_played |= inputs->inputs.count > 0;
        tb_inbox_add(&attendee->seat->inbox, inputs, attendee->roster->next_tick);
    }
}

// A world that is loaded paused is there to be looked at or stepped, so it is left exactly as it was.
void tb_roster_restart(tb_roster *roster, const tb_msg_WorldInfo *info) {
    roster->epoch = info->epoch;
    roster->next_tick = info->tick;
    roster->has_absentees = !info->paused;
    for (size_t i = 0; i < roster->seats.count; i++) {
        tb_seat *seat = roster->seats.items[i];
        tb_inbox_free(&seat->inbox);
        tb_pilot_free(&seat->pilot);
        seat->pilot.is_active = seat->has_played;
    }
    for (size_t i = 0; i < roster->attendees.count; i++) {
        roster->attendees.items[i]->held_until = 0;
    }
}

// The stream takes the lead away once a snapshot has told it. Inputs that there is no memory for wait a turn.
static void brief_pilot(tb_seat *seat) {
    tb_pilot *pilot = &seat->pilot;
    if (seat->inbox.has_lead) {
        pilot->status.has_lead = true;
        pilot->status.lead = seat->inbox.lead;
        seat->inbox.has_lead = false;
    }
    pilot->inputs.count = pilot->taken_count = 0;
    while (pilot->inputs.count < seat->inbox.inputs.count &&
           tb_push(&pilot->inputs, seat->inbox.inputs.items[pilot->inputs.count])) {
    }
}

tb_crew *tb_roster_begin_turn(tb_roster *roster, uint64_t ticks, bool may_change) {
    tb_crew *crew = &roster->crew;
    roster->next_tick += ticks;
    crew->pilots.count = crew->leavers.count = 0;
    for (size_t i = 0; i < roster->seats.count && tb_push(&crew->pilots, &roster->seats.items[i]->pilot); i++) {
        brief_pilot(roster->seats.items[i]);
    }
    while (may_change && roster->vacated &&
           (roster->vacated->is_replaced || tb_push(&crew->leavers, &roster->vacated->pilot))) {
        tb_seat *seat = roster->vacated;
        roster->vacated = seat->next;
        seat->next = roster->departing;
        roster->departing = seat;
    }
    crew->has_absentees = may_change && roster->has_absentees;
    roster->has_absentees &= !may_change;
    return crew;
}

static void debrief_pilot(tb_seat *seat) {
    tb_pilot *pilot = &seat->pilot;
    if (pilot->status.has_last_input) {
        tb_inbox_spend(&seat->inbox, pilot->status.last_input);
    }
    for (size_t i = 0; i < pilot->refusals.count; i++) {
        const tb_refusal *refusal = &pilot->refusals.items[i];
        tb_msg_ServerMessage message =
            TB_SERVER_MESSAGE(refusal, .tick = refusal->stamp, .code = tb_code_name(refusal->cause.code),
                              .message = refusal->cause.message);
        tb_packet *packet = tb_packet_encode(&message, seat->attendee->encoding, NULL);
        tb_attendee_post(seat->attendee, packet);
        tb_packet_release(packet);
    }
    pilot->refusals.count = 0;
}

static void free_seats(tb_roster *roster, tb_seat **list) {
    while (*list) {
        tb_seat *seat = *list;
        *list = seat->next;
        roster->seat_count--;
        tb_inbox_free(&seat->inbox);
        tb_pilot_free(&seat->pilot);
        free(seat);
    }
}

void tb_roster_end_turn(tb_roster *roster, uint64_t tick) {
    roster->next_tick = tick;
    for (size_t i = 0; i < roster->seats.count; i++) {
        debrief_pilot(roster->seats.items[i]);
    }
    free_seats(roster, &roster->departing);
}

void tb_roster_free(tb_roster *roster) {
    for (size_t i = 0; i < roster->attendees.count; i++) {
        roster->attendees.items[i]->event_kinds = 0;
    }
    while (roster->attendees.count) {
        strike_off(roster, roster->attendees.items[roster->attendees.count - 1]);
    }
    free_seats(roster, &roster->vacated);
    tb_array_free(&roster->attendees);
    tb_array_free(&roster->seats);
    tb_array_free(&roster->removals);
    tb_array_free(&roster->crew.pilots);
    tb_array_free(&roster->crew.leavers);
}
