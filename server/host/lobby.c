#include "server/host/lobby.h"

#include <string.h>

// A message, encoded at most once in each encoding.
typedef struct circular {
    tb_msg_ServerMessage message;
    tb_packet *packets[TB_ENCODING_COUNT];
} circular;

static bool list_players(const tb_roster *roster, tb_request *request, tb_msg_PlayerList *list) {
    for (size_t i = 0; i < roster->seats.count; i++) {
        tb_msg_PlayerInfo info = {.name = roster->seats.items[i]->pilot.grant.player};
        if (!tb_push_in(&request->arena, &list->players, info)) {
            return tb_fail_memory(&request->error);
        }
    }
    return true;
}

static bool remove_player(tb_roster *roster, const tb_msg_RemovePlayer *removal, tb_error *error) {
    if (!tb_removals_add(&roster->removals, removal->player, error)) {
        return false;
    }
    const tb_seat *seat = tb_roster_find(roster, removal->player);
    if (seat) {
        tb_error cause;
        tb_error_set(&cause, TB_UNAUTHORIZED, "%s", removal->reason ? removal->reason : "the player was removed");
        seat->attendee->calls->expel(seat->attendee->context, &cause);
    }
    return true;
}

static void hand_out(circular *copies, tb_attendee *attendee) {
    tb_packet **packet = &copies->packets[attendee->encoding];
    *packet = *packet ? *packet : tb_packet_encode(&copies->message, attendee->encoding, NULL);
    tb_attendee_post(attendee, *packet);
}

// Players are turned away well before their messages could get the rules disconnected.
static bool send_to_rules(const tb_roster *roster, const tb_request *request, circular *copies, tb_error *error) {
    if (!request->attendee || request->attendee->roster != roster) {
        return tb_fail(error, TB_CONFLICT, "a player must subscribe before it sends messages");
    }
    if (request->message.request.send_message.recipients.count > 0) {
        return tb_fail(error, TB_FORBIDDEN, "recipients: a player's messages go to the rules alone");
    }
    bool is_heard = false;
    for (size_t i = 0; i < roster->attendees.count; i++) {
        tb_attendee *attendee = roster->attendees.items[i];
        is_heard |= tb_grant_rules(attendee->grant) && tb_attendee_backlog(attendee) < TB_LIMIT_UNSENT;
    }
    if (!is_heard) {
        return tb_fail(error, TB_UNAVAILABLE, "no session of the rules is subscribed and keeping up");
    }
    copies->message.content.message.sender = request->grant.player;
    for (size_t i = 0; i < roster->attendees.count; i++) {
        if (tb_grant_rules(roster->attendees.items[i]->grant)) {
            hand_out(copies, roster->attendees.items[i]);
        }
    }
    return true;
}

static bool is_addressed(const tb_msg_GameMessage *message, const tb_attendee *attendee) {
    for (size_t i = 0; attendee->seat && i < message->recipients.count; i++) {
        if (strcmp(message->recipients.items[i], attendee->grant->player) == 0) {
            return true;
        }
    }
    return message->recipients.count == 0 && !tb_grant_rules(attendee->grant);
}

static bool send_to_players(const tb_roster *roster, const tb_msg_GameMessage *message, circular *copies,
                            tb_error *error) {
    if (message->recipients.count > TB_LIMIT_PLAYERS) {
        return tb_fail(error, TB_TOO_LARGE, "recipients: there are more than the limit of %d", TB_LIMIT_PLAYERS);
    }
    for (size_t i = 0; i < roster->attendees.count; i++) {
        if (is_addressed(message, roster->attendees.items[i])) {
            hand_out(copies, roster->attendees.items[i]);
        }
    }
    return true;
}

static bool send_message(const tb_roster *roster, tb_request *request) {
    const tb_msg_GameMessage *message = &request->message.request.send_message;
    if (message->data.size > TB_LIMIT_GAME_MESSAGE) {
        return tb_fail(&request->error, TB_TOO_LARGE, "data: %zu bytes is more than the limit of %d",
                       message->data.size, TB_LIMIT_GAME_MESSAGE);
    }
    circular copies = {.message = TB_SERVER_MESSAGE(message, .data = message->data)};
    bool is_sent = tb_grant_rules(&request->grant) ? send_to_players(roster, message, &copies, &request->error)
                                                   : send_to_rules(roster, request, &copies, &request->error);
    for (size_t i = 0; i < TB_COUNT(copies.packets); i++) {
        tb_packet_release(copies.packets[i]);
    }
    return is_sent;
}

void tb_lobby_serve(tb_roster *roster, tb_request *request) {
    tb_msg_ServerMessage reply = TB_SERVER_MESSAGE(done, 0);
    bool is_served = false;
    switch (request->message.which_request) {
    case tb_msg_ClientMessage_list_players_tag:
        reply = TB_SERVER_MESSAGE(players, .players = {0});
        is_served = list_players(roster, request, &reply.content.players);
        break;
    case tb_msg_ClientMessage_remove_player_tag:
        is_served = remove_player(roster, &request->message.request.remove_player, &request->error);
        break;
    default:
        is_served = send_message(roster, request);
    }
    if (is_served) {
        tb_request_set_reply(request, &reply);
    }
}
