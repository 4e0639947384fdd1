// Sealed datagrams: who can open one, and how often.
#include "tests/unit/proto/fixture.h"

#include "proto/datagram.h"

#include <sodium.h>

typedef struct datagram {
    uint8_t bytes[TB_LARGEST_DATAGRAM];
    size_t size;
} datagram;

static tb_channel end_of_channel(tb_channel_end end) {
    return (tb_channel){.end = end, .id = "channel", .key = "a key for these tests"};
}

static datagram seal(tb_channel *channel, tb_bytes message) {
    datagram made;
    made.size = tb_seal_datagram(channel, message, made.bytes);
    return made;
}

static bool opens(tb_channel *channel, const datagram *sealed) {
    uint8_t room[TB_LARGEST_DATAGRAM];
    tb_bytes message;
    bool is_open = tb_open_datagram(channel, (tb_bytes){sealed->bytes, sealed->size}, room, &message);
    if (is_open) {
        assert_same_bytes(message, BYTES("hello"));
    }
    return is_open;
}

TEST(only_the_other_end_opens_a_datagram_and_only_unaltered) {
    tb_channel client = end_of_channel(TB_CLIENT_END);
    tb_channel server = end_of_channel(TB_SERVER_END);
    tb_channel stranger = server;
    stranger.key[0] ^= 1;
    datagram sealed = seal(&client, BYTES("hello"));
    assert_false(opens(&client, &sealed) || opens(&stranger, &sealed));
    for (size_t bit = 0; bit < 8 * sealed.size; bit++) {
        datagram altered = sealed;
        altered.bytes[bit / 8] ^= (uint8_t)(1 << bit % 8);
        assert_false(opens(&server, &altered));
        altered = sealed;
        altered.size = bit / 8;
        assert_false(opens(&server, &altered));
    }
    assert_true(opens(&server, &sealed));
}

TEST(a_counter_opens_once_and_only_within_64_of_the_highest) {
    enum {
        COUNTERS = 3000
    };
    tb_channel client = end_of_channel(TB_CLIENT_END);
    tb_channel server = end_of_channel(TB_SERVER_END);
    const uint64_t start = (UINT64_C(1) << 32) - COUNTERS / 2;
    bool was_seen[COUNTERS + 100] = {0};
    uint64_t seed = 1, highest = 0;
    for (uint64_t front = 0; front < COUNTERS; front += random_bits(&seed) % 200 ? random_bits(&seed) % 2 : 70) {
        uint64_t counter = front + random_bits(&seed) % 100;
        server.sent = start + counter - 1;
        datagram sealed = seal(&server, BYTES("hello"));
        bool is_fresh = !was_seen[counter] && counter + 64 > highest;
        assert_int_equal(opens(&client, &sealed), is_fresh);
        was_seen[counter] = true;
        highest = counter > highest ? counter : highest;
    }
}

TEST(no_datagram_reaches_1200_bytes) {
    static const uint8_t zeros[1200];
    tb_channel server = end_of_channel(TB_SERVER_END);
    assert_int_equal(seal(&server, (tb_bytes){zeros, 1167}).size, 1199);
    assert_int_equal(seal(&server, (tb_bytes){zeros, 1168}).size, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_the_other_end_opens_a_datagram_and_only_unaltered),
        cmocka_unit_test(a_counter_opens_once_and_only_within_64_of_the_highest),
        cmocka_unit_test(no_datagram_reaches_1200_bytes),
    };
    return sodium_init() < 0 || cmocka_run_group_tests(tests, NULL, free_arena);
}
