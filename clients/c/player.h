// Playing a game: say what the player wants in each frame, and draw its character where this predicts it.
//
// It runs the input clock, sends the inputs, and keeps a mirror and a playback. See docs/prediction.md.
#pragma once

#include "clients/c/client.h"
#include "clients/c/mirror.h"
#include "clients/c/playback.h"
#include "clients/c/predict/predictor.h"

typedef struct tb_player tb_player;

// Subscribes to the world of the client's token, which must be a player's. The default `terms`, for NULL, are compact
// poses. The client must outlive the player, and be polled only through it. NULL on failure.
tb_player *tb_player_join(tb_client *client, const tb_msg_Subscribe *terms, tb_error *error);

// The server sees it leave when the client closes or unsubscribes. NULL is allowed.
void tb_player_destroy(tb_player *player);

// As tb_client_poll, and the mirror, the playback and the prediction have then taken the event.
tb_poll_status tb_player_poll(tb_player *player, double seconds, tb_client_event *event, tb_error *error);

// The character keeps this velocity, and this turn about +Y, until it is given others.
bool tb_player_drive(tb_player *player, const float velocity[3], float heading, tb_error *error);

// With the next input, if it stands then.
void tb_player_jump(tb_player *player);

// Puts a drive_character, drive_vehicle, grab, move_hold or release in the next input, in place of one of that kind for
// the same character, vehicle or holder. Bodies go by id. The default character is the player's first, and the default
// holder is that character. It fails only for a malformed command: the server's objections come as `refusal` events.
bool tb_player_command(tb_player *player, const tb_msg_Command *command, tb_error *error);

// Call this in each frame, with tb_seconds(), after polling and commanding. It sends the inputs that are due. The
// result is overwritten by the next call.
const tb_prediction *tb_player_advance(tb_player *player, double time);

// Both last as long as the player. Draw other bodies from the playback, at the prediction's `at_tick`.
const tb_mirror *tb_player_mirror(const tb_player *player);
const tb_playback *tb_player_playback(const tb_player *player);
