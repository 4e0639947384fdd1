// The C client against a scripted server, on a real socket of loopback.
#include "tests/unit/proto/fixture.h"

#include "clients/c/client.h"
#include "clients/c/mirror.h"
#include "proto/framing.h"

#include <netinet/in.h>
#include <pthread.h>
#include <sys/socket.h>
#include <unistd.h>

#define WELCOME "{'request_id': 1, 'welcome': {'protocol_version': 1}}"

// Sends its whole script as soon as a client connects, and then counts what it hears.
static struct {
    int listener;
    pthread_t thread;
    TB_ARRAY(uint8_t) script;
    bool hangs_up;
    bool is_redialled; // it then says the same to a second connection
    size_t heard;
    float share_sum; // of the progress that the client has passed on
} peer;

static tb_msg_ServerMessage parse(const char *json) {
    tb_msg_ServerMessage message;
    assert_true(tb_decode_json(&tb_type_ServerMessage, with_double_quotes(json), &arena, &message, &error));
    return message;
}

static void say(const char *json) {
    tb_msg_ServerMessage message = parse(json);
    tb_bytes bytes;
    assert_true(tb_encode(&tb_type_ServerMessage, &message, &arena, &bytes, &error));
    assert_true(tb_reserve_in(&arena, &peer.script, peer.script.count + TB_FRAME_PREFIX_MOST + bytes.size));
    peer.script.count += tb_frame_prefix(bytes.size, peer.script.items + peer.script.count);
    memcpy(peer.script.items + peer.script.count, bytes.data, bytes.size);
    peer.script.count += bytes.size;
}

static void converse(void) {
    int socket = accept(peer.listener, NULL, NULL);
    send(socket, peer.script.items, peer.script.count, MSG_NOSIGNAL);
    if (peer.hangs_up) {
        shutdown(socket, SHUT_WR);
    }
    char buffer[4096];
    for (ssize_t size = 0; (size = recv(socket, buffer, sizeof buffer, 0)) > 0;) {
        peer.heard += (size_t)size;
    }
    close(socket);
}

static void *run_peer(void *unused) {
    for (int left = 1 + peer.is_redialled; left > 0; left--) {
        converse();
    }
    return unused;
}

static void add_share(void *context, float share) {
    (void)context;
    peer.share_sum += share;
}

static tb_client *connect_to_peer(double timeout) {
    struct sockaddr_in bound = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    peer.listener = socket(AF_INET, SOCK_STREAM, 0);
    assert_int_equal(bind(peer.listener, (struct sockaddr *)&bound, sizeof bound), 0);
    assert_int_equal(getsockname(peer.listener, (struct sockaddr *)&bound, &(socklen_t){sizeof bound}), 0);
    assert_int_equal(listen(peer.listener, 1), 0);
    assert_int_equal(pthread_create(&peer.thread, NULL, run_peer, NULL), 0);
    tb_client_options options = tb_client_defaults();
    options.timeout = timeout;
    options.reconnect = peer.is_redialled ? 60 : 0;
    options.silence = peer.is_redialled ? 0.3 : 60;
    options.on_progress = add_share;
    return tb_client_connect(&(tb_address){.host = "127.0.0.1", .port = ntohs(bound.sin_port)}, &options, &error);
}

// Returns the bytes that the peer heard.
static size_t finish(tb_client *client) {
    tb_client_close(client);
    pthread_join(peer.thread, NULL);
    close(peer.listener);
    size_t heard = peer.heard;
    memset(&peer, 0, sizeof peer);
    return heard;
}

static const tb_msg_ClientMessage get_state = {.which_request = tb_msg_ClientMessage_get_state_tag};

TEST(the_stream_keeps_its_order_around_a_request) {
    say(WELCOME);
    say("{'snapshot': {'tick': 1}}");
    say("{'request_id': 99, 'done': {}}");
    say("{'snapshot': {'tick': 2}}");
    say("{'request_id': 2, 'state': {'hash': 'abc'}}");
    say("{}");
    say("{'snapshot': {'tick': 3}}");
    tb_client *client = connect_to_peer(60);
    tb_msg_ServerMessage reply;
    assert_true(tb_client_request(client, &get_state, &arena, &reply, &error));
    tb_client_event event;
    for (uint64_t tick = 1; tick <= 3; tick++) {
        assert_int_equal(tb_client_poll(client, INFINITY, &event, &error), TB_POLL_EVENT);
        assert_int_equal(event.message.content.snapshot.tick, tick);
        assert_int_equal(event.size, 4);
    }
    assert_int_equal(tb_client_poll(client, 0, &event, &error), TB_POLL_IDLE);
    finish(client);
    assert_string_equal(reply.content.state.hash, "abc");
}

TEST(an_upload_hears_its_own_progress_and_a_mirror_takes_the_mesh) {
    say(WELCOME);
    say("{'request_id': 99, 'progress': {'share': 0.125}}");
    say("{'request_id': 2, 'progress': {'share': 0.5}}");
    say("{'request_id': 2, 'progress': {'share': 1}}");
    say("{'snapshot': {'changes': [{'mesh_added': {'name': 'rock', 'vertices': [1, 2, 3]}}]}}");
    say("{'request_id': 2, 'asset_info': {'name': 'rock'}}");
    say("{'request_id': 3, 'results': {'tick': 7}}");
    say("{'request_id': 4, 'done': {}}");
    tb_client *client = connect_to_peer(60);
    tb_msg_AssetInfo info;
    tb_msg_BatchResult result;
    assert_true(tb_client_put_asset(client, "demo", &(tb_msg_PutAsset){.name = "rock"}, &arena, &info, &error));
    assert_true(tb_client_apply(client, "demo", &(tb_msg_CommandBatch){0}, &arena, &result, &error));
    assert_false(tb_client_put_world(client, "demo", &(tb_msg_PutWorld){0}, &arena, &(tb_msg_WorldInfo){0}, &error));
    assert_true(peer.share_sum == 1.5f && result.tick == 7 && strstr(error.message, "wrong kind"));
    assert_string_equal(info.name, "rock");

    tb_client_event event;
    tb_mirror mirror = {0};
    assert_int_equal(tb_client_poll(client, 0, &event, &error), TB_POLL_EVENT);
    assert_true(tb_mirror_apply(&mirror, &event.message, &error));
    finish(client);
    assert_true(tb_mirror_find_mesh(&mirror, "rock")->vertices.items[2] == 3);
    assert_null(tb_mirror_find_mesh(&mirror, "stone"));
    tb_mirror_free(&mirror);
}

TEST(a_session_outlives_a_refusal_and_a_time_out) {
    enum {
        UPLOAD = 8 << 20
    };
    say(WELCOME);
    say("{'request_id': 2, 'error': {'code': 'not_found', 'message': 'no such world'}}");
    tb_client *client = connect_to_peer(1);
    assert_false(tb_client_subscribe(client, "moon", NULL, &error));
    assert_int_equal(error.code, TB_NOT_FOUND);
    assert_string_equal(error.message, "no such world");
    tb_msg_ClientMessage upload = {.which_request = tb_msg_ClientMessage_put_world_tag,
                                   .request.put_world.file = {TB_NEW(&arena, uint8_t, UPLOAD), UPLOAD}};
    assert_false(tb_client_request(client, &upload, &arena, &(tb_msg_ServerMessage){0}, &error));
    assert_error_has("no answer");
    assert_int_equal(tb_client_poll(client, 0.2, &(tb_client_event){0}, &error), TB_POLL_IDLE);
    assert_true(finish(client) > UPLOAD);
}

TEST(a_lost_connection_fails_every_later_call) {
    say(WELCOME);
    say("{'snapshot': {'tick': 1}}");
    peer.script.count--;
    peer.hangs_up = true;
    tb_client *client = connect_to_peer(60);
    assert_int_equal(tb_client_poll(client, INFINITY, &(tb_client_event){0}, &error), TB_POLL_FAILED);
    assert_false(tb_client_subscribe(client, "moon", NULL, &error));
    assert_error_has("in the middle of a message");
    finish(client);
}

TEST(a_server_that_answers_no_ping_is_left_and_dialled_again) {
    say(WELCOME);
    say("{'snapshot': {'tick': 1}}");
    peer.is_redialled = true;
    tb_client *client = connect_to_peer(60);
    for (int session = 0; session < 2; session++) {
        assert_int_equal(tb_client_poll(client, 60, &(tb_client_event){0}, &error), TB_POLL_EVENT);
        assert_true(tb_client_is_connected(client));
    }
    finish(client);
}

TEST(a_failed_handshake_says_why) {
    say("{'error': {'code': 'unauthorized', 'message': 'wrong token'}}");
    assert_null(connect_to_peer(60));
    assert_int_equal(error.code, TB_UNAUTHORIZED);
    assert_string_equal(error.message, "wrong token");
    finish(NULL);
    say("{'request_id': 1, 'welcome': {'protocol_version': 99}}");
    assert_null(connect_to_peer(60));
    assert_int_equal(error.code, TB_UNSUPPORTED);
    finish(NULL);
}

static bool apply(tb_mirror *mirror, const char *json) {
    tb_msg_ServerMessage message = parse(json);
    bool applied = tb_mirror_apply(mirror, &message, &error);
    tb_arena_free(&arena);
    return applied;
}

TEST(the_mirror_follows_changes_in_order_and_starts_afresh) {
    tb_mirror mirror = {0};
    assert_true(apply(&mirror, "{'stream_start': {'scene': {'bodies': [{'id': 1}, {'id': 2, 'name': 'old'}]}}}"));
    assert_true(apply(&mirror, "{'snapshot': {'tick': 5, 'changes': [{'body_created': {'id': 3}}, {'body_removed': 1},"
                               "{'body_created': {'id': 4, 'name': 'new'}}, {'body_removed': 3}],"
                               "'bodies': [{'id': 4, 'position': [1, 2, 3], 'sleeping': true}]}}"));
    assert_int_equal(mirror.tick, 5);
    assert_int_equal(mirror.bodies.count, 2);
    assert_string_equal(mirror.bodies.items[0].definition->name, "old");
    assert_null(tb_mirror_find_body(&mirror, 3));
    const tb_mirror_body *added = tb_mirror_find_body(&mirror, 4);
    assert_string_equal(added->definition->name, "new");
    assert_true(added->position[2] == 3 && added->rotation[3] == 1 && added->sleeping);
    assert_false(apply(&mirror, "{'snapshot': {'bodies': [{'id': 1}]}}"));
    assert_true(apply(&mirror, "{'stream_start': {'world': {'epoch': 7}, 'scene': {'bodies': [{'id': 1}]}}}"));
    assert_true(mirror.tick == 0 && mirror.epoch == 7 && mirror.bodies.count == 1);
    tb_mirror_free(&mirror);
}

TEST(the_mirror_follows_joints_and_updates) {
    tb_mirror mirror = {0};
    assert_true(
        apply(&mirror, "{'stream_start': {'scene': {'bodies': [{'id': 1}], 'joints': [{'id': 1}, {'id': 4}]}}}"));
    assert_true(apply(&mirror, "{'snapshot': {'changes': [{'joint_created': {'id': 5}}, {'joint_removed': 1},"
                               "{'joint_updated': {'id': 5, 'name': 'door'}},"
                               "{'body_updated': {'id': 1, 'tags': ['hot'], 'position': [0, 2, 0]}}],"
                               "'bodies': [{'id': 1, 'position': [0, 2, 0]}]}}"));
    assert_int_equal(mirror.joints.count, 2);
    assert_null(tb_mirror_find_joint(&mirror, 1));
    assert_string_equal(tb_mirror_find_joint(&mirror, 5)->definition->name, "door");
    assert_string_equal(mirror.bodies.items[0].definition->tags.items[0], "hot");
    assert_true(mirror.bodies.items[0].position[1] == 2);
    assert_false(apply(&mirror, "{'snapshot': {'changes': [{'joint_updated': {'id': 1}}]}}"));
    assert_false(apply(&mirror, "{'snapshot': {'changes': [{'joint_created': {'id': 5}}]}}"));
    tb_mirror_free(&mirror);
}

TEST(bodies_enter_and_leave_the_mirror_in_any_order) {
    tb_mirror mirror = {0};
    assert_true(apply(&mirror, "{'stream_start': {'scene': {'bodies': [{'id': 4}, {'id': 6}, {'id': 8}]}}}"));
    assert_true(apply(&mirror,
                      "{'snapshot': {'changes': [{'body_entered': {'id': 7}}, {'body_left': 6},"
                      "{'body_entered': {'id': 2}}, {'body_left': 4}, {'body_entered': {'id': 4, 'name': 'back'}},"
                      "{'joint_created': {'id': 9}}, {'joint_created': {'id': 3}}],"
                      "'bodies': [{'id': 2, 'teleported': true, 'linear_velocity': [0, 0, 5]}]}}"));
    const uint32_t ids[] = {2, 4, 7, 8};
    assert_int_equal(mirror.bodies.count, TB_COUNT(ids));
    for (size_t i = 0; i < TB_COUNT(ids); i++) {
        assert_ptr_equal(tb_mirror_find_body(&mirror, ids[i]), &mirror.bodies.items[i]);
        assert_int_equal(mirror.bodies.items[i].id, ids[i]);
    }
    assert_true(mirror.bodies.items[0].teleported && mirror.bodies.items[0].linear_velocity[2] == 5);
    assert_string_equal(mirror.bodies.items[1].definition->name, "back");
    assert_int_equal(mirror.joints.items[0].id, 3);
    tb_mirror_free(&mirror);
}

TEST(urls_are_taken_apart_or_refused) {
    tb_address address;
    assert_true(tb_address_parse("tcp://[::1]:80/a%20b/", &address, &error));
    assert_string_equal(address.host, "::1");
    assert_int_equal(address.port, 80);
    assert_string_equal(address.world, "a b");
    assert_true(tb_address_parse("TCP://localhost", &address, &error));
    assert_int_equal(address.port, TB_DEFAULT_GAME_PORT);
    const char *const bad[] = {"host:1/a",     "tcp://:1/a",  "tcp://h:65536/a", "tcp://h:1x/a", "tcp://h:/a",
                               "tcp://[::1/a", "tcp://::1/a", "tcp://h/a/b",     "tcp://h/a%00", "http://h/a"};
    for (size_t i = 0; i < TB_COUNT(bad); i++) {
        assert_false(tb_address_parse(bad[i], &address, &error));
        assert_error_has(bad[i]);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_stream_keeps_its_order_around_a_request),
        cmocka_unit_test(an_upload_hears_its_own_progress_and_a_mirror_takes_the_mesh),
        cmocka_unit_test(a_session_outlives_a_refusal_and_a_time_out),
        cmocka_unit_test(a_lost_connection_fails_every_later_call),
        cmocka_unit_test(a_server_that_answers_no_ping_is_left_and_dialled_again),
        cmocka_unit_test(a_failed_handshake_says_why),
        cmocka_unit_test(the_mirror_follows_changes_in_order_and_starts_afresh),
        cmocka_unit_test(the_mirror_follows_joints_and_updates),
        cmocka_unit_test(bodies_enter_and_leave_the_mirror_in_any_order),
        cmocka_unit_test(urls_are_taken_apart_or_refused),
    };
    return cmocka_run_group_tests(tests, NULL, free_arena);
}
