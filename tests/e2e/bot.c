// A player for the end-to-end tests: `tumble_bot URL TOKEN`. Each line of its input is a Command as JSON, or else text
// for the rules. It prints a line of JSON for each frame, and for each message, refusal or reply.
#include "clients/c/player.h"
#include "sim/base/clock.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#define FRAME_SECONDS (1 / 60.0)

static tb_arena arena;
static tb_error error;

// False at the end of the input, too.
static bool obey(tb_client *client, tb_player *player) {
    for (char line[1024]; poll(&(struct pollfd){.events = POLLIN}, 1, 0) > 0;) {
        if (!fgets(line, sizeof line, stdin)) {
            return false;
        }
        tb_bytes text = {(const uint8_t *)line, strcspn(line, "\n")};
        tb_msg_Command command;
        if (line[0] == '{' ? !tb_decode_json(&tb_type_Command, text, &arena, &command, &error) ||
                                 !tb_player_command(player, &command, &error)
                           : !tb_client_send_message(client, tb_client_welcome(client)->world,
                                                     &(tb_msg_GameMessage){.data = text}, &error)) {
            return false;
        }
    }
    return true;
}

static bool listen_until(tb_player *player, double deadline) {
    tb_client_event event;
    tb_poll_status status = TB_POLL_EVENT;
    while ((status = tb_player_poll(player, fmax(deadline - tb_seconds(), 0), &event, &error)) == TB_POLL_EVENT) {
        tb_bytes json;
        if (event.message.which_content != tb_msg_ServerMessage_snapshot_tag &&
            tb_encode_json(&tb_type_ServerMessage, &event.message, TB_JSON_SPARSE, &arena, &json, &error)) {
            puts((const char *)json.data);
        }
    }
    return status == TB_POLL_IDLE;
}

static void play(tb_client *client, tb_player *player) {
    while (listen_until(player, tb_seconds() + FRAME_SECONDS) && obey(client, player)) {
        const tb_prediction *now = tb_player_advance(player, tb_seconds());
        printf("{\"id\": %" PRIu32 ", \"position\": [%.9g, %.9g, %.9g], \"tick\": %f, \"at_tick\": %f, "
               "\"round_trip\": %f, \"checked\": %d, \"correction\": %g, \"late\": %" PRIu64 "}\n",
               now->body_id, now->position[0], now->position[1], now->position[2], now->tick, now->at_tick,
               now->round_trip, now->is_checked, now->correction, now->late_inputs);
        fflush(stdout);
        tb_arena_reset(&arena);
    }
}

int main(int argc, char **argv) {
    setvbuf(stdin, NULL, _IONBF, 0);
    tb_address address;
    tb_client_options options = tb_client_defaults();
    options.token = argc == 3 ? argv[2] : NULL;
    tb_client *client = tb_address_parse(argc == 3 ? argv[1] : "", &address, &error)
                            ? tb_client_connect(&address, &options, &error)
                            : NULL;
    tb_player *player = client ? tb_player_join(client, NULL, &error) : NULL;
    if (player) {
        play(client, player);
    }
    tb_player_destroy(player);
    tb_client_close(client);
    tb_arena_free(&arena);
    if (!feof(stdin)) {
        fprintf(stderr, "%s\n", error.message);
    }
    return !feof(stdin);
}
