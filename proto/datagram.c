#include "proto/datagram.h"

#include <sodium.h>
#include <string.h>

enum {
    COUNTER_SIZE = 8,
    HEAD_SIZE = TB_CHANNEL_ID_SIZE + COUNTER_SIZE,
    REPLAY_WINDOW = 64,
};

typedef struct nonce {
    uint8_t bytes[crypto_aead_chacha20poly1305_ietf_NPUBBYTES];
} nonce;

static nonce nonce_of(bool is_from_server, const uint8_t *datagram) {
    nonce made = {{is_from_server}};
    memcpy(made.bytes + sizeof made - COUNTER_SIZE, datagram + TB_CHANNEL_ID_SIZE, COUNTER_SIZE);
    return made;
}

size_t tb_seal_datagram(tb_channel *channel, tb_bytes message, uint8_t datagram[TB_LARGEST_DATAGRAM]) {
    if (message.size > TB_LARGEST_DATAGRAM - TB_DATAGRAM_OVERHEAD) {
        return 0;
    }
    channel->sent++;
    memcpy(datagram, channel->id, TB_CHANNEL_ID_SIZE);
    for (int i = 0; i < COUNTER_SIZE; i++) {
        datagram[TB_CHANNEL_ID_SIZE + i] = (uint8_t)(channel->sent >> 8 * i);
    }
    nonce once = nonce_of(channel->end == TB_SERVER_END, datagram);
    crypto_aead_chacha20poly1305_ietf_encrypt(datagram + HEAD_SIZE, NULL, message.data, message.size, datagram,
                                              HEAD_SIZE, NULL, once.bytes, channel->key);
    return message.size + TB_DATAGRAM_OVERHEAD;
}

static bool is_fresh(const tb_channel *channel, uint64_t counter) {
    uint64_t age = channel->newest - counter;
    return counter > channel->newest || (age < REPLAY_WINDOW && !(channel->seen >> age & 1));
}

static void note_counter(tb_channel *channel, uint64_t counter) {
    if (counter > channel->newest) {
        channel->seen = counter - channel->newest < REPLAY_WINDOW ? channel->seen << (counter - channel->newest) : 0;
        channel->newest = counter;
    }
    channel->seen |= UINT64_C(1) << (channel->newest - counter);
}

bool tb_open_datagram(tb_channel *channel, tb_bytes datagram, uint8_t room[TB_LARGEST_DATAGRAM], tb_bytes *message) {
    if (datagram.size < TB_DATAGRAM_OVERHEAD || datagram.size > TB_LARGEST_DATAGRAM) {
        return false;
    }
    uint64_t counter = 0;
    for (int i = 0; i < COUNTER_SIZE; i++) {
        counter |= (uint64_t)datagram.data[TB_CHANNEL_ID_SIZE + i] << 8 * i;
    }
    nonce once = nonce_of(channel->end != TB_SERVER_END, datagram.data);
    if (!is_fresh(channel, counter) || crypto_aead_chacha20poly1305_ietf_decrypt(
                                           room, NULL, NULL, datagram.data + HEAD_SIZE, datagram.size - HEAD_SIZE,
                                           datagram.data, HEAD_SIZE, once.bytes, channel->key) != 0) {
        return false;
    }
    note_counter(channel, counter);
    *message = (tb_bytes){room, datagram.size - TB_DATAGRAM_OVERHEAD};
    return true;
}
