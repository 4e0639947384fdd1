// Follows a world with the client library until it is deleted, and prints where its bodies would be drawn.
#include <tumble/client.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static void draw(const tb_mirror *mirror, tb_playback *playback) {
    double tick = tb_playback_advance(playback, tb_seconds());
    for (size_t i = 0; i < mirror->bodies.count; i++) {
        uint32_t id = mirror->bodies.items[i].id;
        float position[3], rotation[4];
        if (tb_playback_pose(playback, id, tick, position, rotation)) {
            printf("body %u is at height %.3f\n", id, position[1]);
        }
    }
}

static bool follow(tb_client *client, tb_mirror *mirror, tb_playback *playback, tb_error *error) {
    tb_client_event event;
    while (tb_client_poll(client, INFINITY, &event, error) == TB_POLL_EVENT) {
        if (event.message.which_content == tb_msg_ServerMessage_stream_end_tag) {
            return true;
        }
        if (!tb_mirror_apply(mirror, &event.message, error) ||
            !tb_playback_apply(playback, &event.message, event.time, error)) {
            return false;
        }
        draw(mirror, playback);
        fflush(stdout);
    }
    return false;
}

int main(int argc, char **argv) {
    tb_error error = {TB_UNAVAILABLE, "out of memory"};
    tb_client_options options = tb_client_defaults();
    options.token = getenv("TUMBLE_TOKEN");

    tb_address address;
    tb_client *client = NULL;
    if (tb_address_parse(argc > 1 ? argv[1] : "tcp://localhost/demo", &address, &error)) {
        client = tb_client_connect(&address, &options, &error);
    }
    tb_mirror mirror = {0};
    tb_playback *playback = tb_playback_create();
    bool is_done = client && playback && tb_client_subscribe(client, address.world, NULL, &error) &&
                   follow(client, &mirror, playback, &error);
    if (!is_done) {
        fprintf(stderr, "%s\n", error.message);
    }
    tb_playback_destroy(playback);
    tb_mirror_free(&mirror);
    tb_client_close(client);
    return is_done ? 0 : 1;
}
