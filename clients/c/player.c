#include "clients/c/player.h"

struct tb_player {
    tb_client *client;
    tb_predictor *predictor;
    tb_mirror mirror;
    tb_playback playback;
};

static bool subscribe(tb_client *client, const tb_msg_Subscribe *terms, tb_error *error) {
    const tb_msg_Welcome *welcome = tb_client_welcome(client);
    if (!welcome->has_grant || welcome->grant.role != tb_msg_MintToken_Role_PLAYER) {
        return tb_fail(error, TB_FORBIDDEN, "playing takes a token that was minted for a player");
    }
    // A request may reconnect, and so replace the welcome.
    tb_arena arena = {0};
    const char *world = tb_arena_format(&arena, "%s", welcome->world ? welcome->world : "");
    const tb_msg_Subscribe compact = {.encoding = tb_msg_Subscribe_Encoding_COMPACT};
    bool is_done = world ? tb_client_subscribe(client, world, terms ? terms : &compact, error) : tb_fail_memory(error);
    tb_arena_free(&arena);
    return is_done;
}

tb_player *tb_player_join(tb_client *client, const tb_msg_Subscribe *terms, tb_error *error) {
    tb_player *player = calloc(1, sizeof *player);
    if (player) {
        player->client = client;
        player->predictor = tb_predictor_create();
    }
    if (player && player->predictor ? subscribe(client, terms, error) : tb_fail_memory(error)) {
        return player;
    }
    tb_player_destroy(player);
    return NULL;
}

void tb_player_destroy(tb_player *player) {
    if (player) {
        tb_predictor_destroy(player->predictor);
        tb_mirror_free(&player->mirror);
        tb_playback_free(&player->playback);
        free(player);
    }
}

tb_poll_status tb_player_poll(tb_player *player, double seconds, tb_client_event *event, tb_error *error) {
    tb_poll_status status = tb_client_poll(player->client, seconds, event, error);
    bool is_taken =
        status != TB_POLL_EVENT || (tb_mirror_apply(&player->mirror, &event->message, error) &&
                                    tb_playback_apply(&player->playback, &event->message, event->time, error) &&
                                    tb_predictor_apply(player->predictor, &event->message, event->time, error));
    return is_taken ? status : TB_POLL_FAILED;
}

bool tb_player_drive(tb_player *player, const float velocity[3], float heading, tb_error *error) {
    tb_msg_Command command = {.which_action = tb_msg_Command_drive_character_tag};
    command.action.drive_character = (tb_msg_DriveCharacter){.velocity_count = 3,
                                                             .velocity = {velocity[0], velocity[1], velocity[2]},
                                                             .has_heading = true,
                                                             .heading = heading};
    return tb_player_command(player, &command, error);
}

void tb_player_jump(tb_player *player) {
    tb_msg_Command command = {.which_action = tb_msg_Command_drive_character_tag, .action.drive_character.jump = true};
    (void)tb_player_command(player, &command, NULL);
}

bool tb_player_command(tb_player *player, const tb_msg_Command *command, tb_error *error) {
    return tb_predictor_command(player->predictor, command, error);
}

const tb_prediction *tb_player_advance(tb_player *player, double time) {
    tb_msg_Inputs inputs;
    double at_tick = tb_playback_advance(&player->playback, time);
    const tb_prediction *prediction = tb_predictor_advance(player->predictor, time, at_tick, &inputs);
    if (inputs.inputs.count > 0) {
        tb_client_send_inputs(player->client, &inputs);
    }
    return prediction;
}

const tb_mirror *tb_player_mirror(const tb_player *player) {
    return &player->mirror;
}

const tb_playback *tb_player_playback(const tb_player *player) {
    return &player->playback;
}
