#include "server/net/sha1.h"

enum {
    BLOCK_SIZE = 64,
    ROUNDS = 80,
};

static uint32_t rotate_left(uint32_t word, int bits) {
    return word << bits | word >> (32 - bits);
}

// The input is followed by a one bit, zeros, and its length in bits as eight bytes.
static uint8_t padded_byte(tb_bytes input, size_t padded_size, size_t index) {
    if (index <= input.size) {
        return index < input.size ? input.data[index] : 0x80;
    }
    size_t from_end = padded_size - 1 - index;
    return from_end < 8 ? (uint8_t)((uint64_t)input.size * 8 >> (8 * from_end)) : 0;
}

static uint32_t round_function(int round, uint32_t b, uint32_t c, uint32_t d) {
    if (round < 20) {
        return ((b & c) | (~b & d)) + 0x5A827999;
    }
    if (round >= 40 && round < 60) {
        return ((b & c) | (b & d) | (c & d)) + 0x8F1BBCDC;
    }
    return (b ^ c ^ d) + (round < 40 ? 0x6ED9EBA1 : 0xCA62C1D6);
}

static void absorb(uint32_t state[5], uint32_t words[ROUNDS]) {
    uint32_t a = state[0], b = state[1], c = state[2], d = state[3], e = state[4];
    for (int round = 0; round < ROUNDS; round++) {
        if (round >= 16) {
            words[round] = rotate_left(words[round - 3] ^ words[round - 8] ^ words[round - 14] ^ words[round - 16], 1);
        }
        uint32_t next = rotate_left(a, 5) + round_function(round, b, c, d) + e + words[round];
        e = d;
        d = c;
        c = rotate_left(b, 30);
        b = a;
        a = next;
    }
    state[0] += a;
    state[1] += b;
    state[2] += c;
    state[3] += d;
    state[4] += e;
}

void tb_sha1(tb_bytes input, uint8_t digest[TB_SHA1_SIZE]) {
    uint32_t state[5] = {0x67452301, 0xEFCDAB89, 0x98BADCFE, 0x10325476, 0xC3D2E1F0};
    size_t padded_size = (input.size + 8) / BLOCK_SIZE * BLOCK_SIZE + BLOCK_SIZE;
    for (size_t block = 0; block < padded_size; block += BLOCK_SIZE) {
        uint32_t words[ROUNDS] = {0};
        for (size_t i = 0; i < BLOCK_SIZE; i++) {
            words[i / 4] = words[i / 4] << 8 | padded_byte(input, padded_size, block + i);
        }
        absorb(state, words);
    }
    for (size_t i = 0; i < TB_SHA1_SIZE; i++) {
        digest[i] = (uint8_t)(state[i / 4] >> (24 - 8 * (i % 4)));
    }
}
