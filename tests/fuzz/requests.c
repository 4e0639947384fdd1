// The targets for what clients send to a server.
#include "proto/datagram.h"
#include "tests/fuzz/input.h"
#include "tests/fuzz/seal.h"
#include "tests/fuzz/stage.h"
#include "tests/fuzz/target.h"
#include "tests/fuzz/world.h"

// One connection's bytes, with FUZZ_SEPARATOR wherever the client waits. A bearer's token may be left as JSON, for us
// to sign.
static bool run_http(tb_bytes input, tb_arena *arena) {
    static const char bearer[] = "Bearer {";
    fuzz_stage stage;
    fuzz_open_stage(&stage, NULL, memmem(input.data, input.size, bearer, strlen(bearer)), arena);
    fuzz_caller *caller = fuzz_call(&stage, FUZZ_HTTP);
    while (input.size) {
        tb_bytes rest = fuzz_cut(&input, FUZZ_SEPARATOR);
        tb_bytes said = fuzz_cut(&rest, bearer);
        if (rest.size) {
            const char *token = fuzz_sign(fuzz_join(fuzz_text("{"), fuzz_cut(&rest, "\r\n"), arena), arena);
            said = fuzz_join(said, fuzz_text(tb_arena_format(arena, "Bearer %s\r\n", token)), arena);
        }
        fuzz_say(&stage, caller, fuzz_join(said, rest, arena));
    }
    fuzz_close_stage(&stage);
    tb_bytes heard = fuzz_heard(caller);
    REQUIRE(heard.size == 0 || fuzz_cut(&(tb_bytes){heard.data, heard.size}, "HTTP/1.1 ").size == 0);
    return heard.size > 0 && !memmem(heard.data, heard.size, "\"error\"", strlen("\"error\""));
}

// A seed has plain line ends and no Content-Length. Its pieces that start with "ws " become text frames.
static tb_bytes spell_http(tb_bytes seed, tb_arena *arena) {
    tb_bytes whole = {0};
    while (seed.size) {
        tb_bytes body = fuzz_cut(&seed, FUZZ_SEPARATOR);
        tb_bytes piece = fuzz_text("");
        if (body.size > 3 && memcmp(body.data, "ws ", 3) == 0) {
            fuzz_cut(&body, " ");
            REQUIRE(body.size < 126);
            piece = fuzz_join(piece, (tb_bytes){(uint8_t[]){0x81, 0x80 | body.size, 0, 0, 0, 0}, 6}, arena);
        } else {
            for (tb_bytes head = fuzz_cut(&body, "\n\n"); head.size;) {
                piece = fuzz_join(fuzz_join(piece, fuzz_cut(&head, "\n"), arena), fuzz_text("\r\n"), arena);
            }
            bool needs_length = body.size && !memmem(piece.data, piece.size, "chunked", strlen("chunked"));
            const char *end = needs_length ? tb_arena_format(arena, "Content-Length: %zu\r\n\r\n", body.size) : "\r\n";
            piece = fuzz_join(piece, fuzz_text(end), arena);
        }
        whole = fuzz_join(fuzz_join(whole, piece, arena), fuzz_join(body, fuzz_text(FUZZ_SEPARATOR), arena), arena);
    }
    return whole;
}

const fuzz_target fuzz_http = {"http", run_http, FUZZ_TEXT, .from_own_seed = spell_http};

static tb_bytes mend_message(tb_msg_ClientMessage *message, tb_arena *arena) {
    tb_msg_Hello *hello = &message->request.hello;
    if (message->which_request == tb_msg_ClientMessage_hello_tag && (!hello->token || hello->token[0] == '{')) {
        hello->token = hello->token ? fuzz_sign(fuzz_text(hello->token), arena) : FUZZ_ADMIN_TOKEN;
    }
    fuzz_lighten(&tb_type_ClientMessage, message);
    return fuzz_encode(&tb_type_ClientMessage, message, arena);
}

// ClientMessages. A request's id picks one of a few sessions, and a Hello's token is the admin's or JSON to be signed.
static bool run_protobuf(tb_bytes input, tb_arena *arena) {
    fuzz_stage stage;
    fuzz_open_stage(&stage, NULL, true, arena);
    fuzz_caller *callers[] = {fuzz_call(&stage, FUZZ_TCP), NULL, NULL};
    for (tb_bytes frame; fuzz_cut_frame(&input, &frame);) {
        tb_msg_ClientMessage message;
        bool is_sound = tb_decode(&tb_type_ClientMessage, frame, arena, &message, NULL);
        fuzz_caller **caller = &callers[is_sound ? message.request_id % TB_COUNT(callers) : 0];
        *caller = *caller ? *caller : fuzz_call(&stage, FUZZ_TCP);
        fuzz_say(&stage, *caller, fuzz_frame(is_sound ? mend_message(&message, arena) : frame, arena));
    }
    fuzz_say(&stage, callers[0], input);
    fuzz_close_stage(&stage);
    bool is_accepted = callers[0]->heard.count > 0;
    for (size_t i = 0; i < stage.caller_count; i++) {
        tb_msg_ServerMessage reply;
        if (fuzz_find_reply(fuzz_heard(&stage.callers[i]), tb_msg_ServerMessage_error_tag, arena, &reply)) {
            tb_error_set(&fuzz_last_refusal, TB_INVALID, "%s", reply.content.error.message);
            is_accepted = false;
        }
    }
    return is_accepted;
}

static tb_bytes frame_messages(tb_bytes seed, tb_arena *arena) {
    return fuzz_frame_lines(&tb_type_ClientMessage, seed, arena);
}

const fuzz_target fuzz_protobuf = {"protobuf", run_protobuf, FUZZ_FRAMED, .types = {&tb_type_ClientMessage},
                                   .from_own_seed = frame_messages};

// Subscribes as the player "ann", and returns her channel.
static tb_channel join(fuzz_stage *stage) {
    const char *token =
        fuzz_sign(fuzz_text("{\"alg\":\"HS256\"}{\"world\":\"w\",\"role\":\"player\",\"player\":\"ann\",\"exp\":1e11}"),
                  stage->arena);
    fuzz_caller *player = fuzz_call(stage, FUZZ_TCP);
    fuzz_ask(stage, player,
             tb_arena_format(stage->arena,
                             "{\"hello\": {\"protocol_version\": 1, \"token\": \"%s\"}}\n{\"open_udp\": {}}\n"
                             "{\"subscribe\": {\"encoding\": \"compact\"}}",
                             token));
    tb_msg_ServerMessage reply;
    REQUIRE(fuzz_find_reply(fuzz_heard(player), tb_msg_ServerMessage_udp_channel_tag, stage->arena, &reply));
    tb_channel channel = {.end = TB_CLIENT_END};
    memcpy(channel.id, reply.content.udp_channel.id.data, sizeof channel.id);
    memcpy(channel.key, reply.content.udp_channel.key.data, sizeof channel.key);
    return channel;
}

static void send_sealed(fuzz_stage *stage, fuzz_caller *caller, tb_channel *channel, tb_bytes message) {
    uint8_t datagram[TB_LARGEST_DATAGRAM];
    size_t size = tb_seal_datagram(channel, message.size ? message : fuzz_text(""), datagram);
    fuzz_say(stage, caller, (tb_bytes){datagram, size});
}

static void prove_address(fuzz_stage *stage, fuzz_caller *caller, tb_channel *channel) {
    tb_msg_ClientDatagram proof = {.challenge = {(uint8_t[TB_CHALLENGE_SIZE]){0}, TB_CHALLENGE_SIZE}};
    send_sealed(stage, caller, channel, fuzz_encode(&tb_type_ClientDatagram, &proof, stage->arena));
    fuzz_await(stage, caller, fuzz_text(""));
    uint8_t room[TB_LARGEST_DATAGRAM];
    tb_bytes message;
    tb_msg_ServerDatagram reply;
    REQUIRE(tb_open_datagram(channel, fuzz_heard(caller), room, &message) &&
            tb_decode(&tb_type_ServerDatagram, message, stage->arena, &reply, NULL));
    proof.challenge = reply.challenge;
    send_sealed(stage, caller, channel, fuzz_encode(&tb_type_ClientDatagram, &proof, stage->arena));
}

// A player's ClientDatagrams, each sealed and followed by a tick. What is left over goes unsealed to her channel.
static bool run_udp(tb_bytes input, tb_arena *arena) {
    fuzz_stage stage;
    fuzz_open_stage(&stage, NULL, true, arena);
    tb_channel channel = join(&stage);
    fuzz_caller *caller = fuzz_call(&stage, FUZZ_UDP);
    prove_address(&stage, caller, &channel);
    fuzz_caller *admin = fuzz_call(&stage, FUZZ_TCP);
    fuzz_ask(&stage, admin, "{\"hello\": {\"protocol_version\": 1, \"token\": \"" FUZZ_ADMIN_TOKEN "\"}}");
    for (tb_bytes frame; stage.turns_left > 0 && fuzz_cut_frame(&input, &frame);) {
        send_sealed(&stage, caller, &channel, frame);
        fuzz_ask(&stage, admin, "{\"world\": \"w\", \"step_world\": {}}");
    }
    bool is_accepted = tb_host_facilities(stage.host)->metrics.refused_datagrams == 0;
    fuzz_say(&stage, caller, fuzz_join((tb_bytes){channel.id, sizeof channel.id}, input, arena));
    fuzz_close_stage(&stage);
    return is_accepted;
}

static tb_bytes frame_datagrams(tb_bytes seed, tb_arena *arena) {
    return fuzz_frame_lines(&tb_type_ClientDatagram, seed, arena);
}

const fuzz_target fuzz_udp = {"udp", run_udp, FUZZ_FRAMED, .types = {&tb_type_ClientDatagram},
                              .from_own_seed = frame_datagrams};
