// A binary range coder (Martin, "Range encoding", 1979). Each call either writes the value that it is given or reads
// one in its place, so one description of a format serves both ends.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// Inlined, these leave a caller's own copy of the coder in registers.
#define TB_RANGE_STEP static inline __attribute__((always_inline))

typedef struct tb_range_coder {
    bool is_reading;
    uint8_t *bytes;
    size_t size, at; // `at` goes on past the end, where nothing is written and zeros are read
    uint32_t range;
    uint32_t value; // the writer's lower bound, or how far above it the reader's number is
} tb_range_coder;

// How likely a bit is to be set, learnt quickly at first and then slowly. All zeros is even odds.
typedef struct tb_odds {
    int16_t bias; // in 4096ths
    uint8_t seen;
} tb_odds;

TB_RANGE_STEP void tb_range_shift(tb_range_coder *coder) {
    if (!coder->is_reading && coder->at < coder->size) {
        coder->bytes[coder->at] = (uint8_t)(coder->value >> 24);
    }
    coder->value = coder->value << 8 | (coder->is_reading && coder->at < coder->size ? coder->bytes[coder->at] : 0U);
    coder->at++;
}

static inline tb_range_coder tb_range_write(uint8_t *bytes, size_t size) {
    return (tb_range_coder){.bytes = bytes, .size = size, .range = UINT32_MAX};
}

static inline tb_range_coder tb_range_read(const uint8_t *bytes, size_t size) {
    tb_range_coder coder = {.is_reading = true, .bytes = (uint8_t *)bytes, .size = size, .range = UINT32_MAX};
    while (coder.at < 4) {
        tb_range_shift(&coder);
    }
    return coder;
}

TB_RANGE_STEP void tb_range_raise(tb_range_coder *coder, uint32_t amount) {
    coder->value += amount;
    if (coder->value < amount && coder->at <= coder->size) {
        for (size_t at = coder->at; at > 0 && ++coder->bytes[at - 1] == 0; at--) {
        }
    }
}

// A set bit takes the lower `bound` of the range. No processor can predict well-coded bits, so masks stand in for
// branches.
TB_RANGE_STEP bool tb_range_split(tb_range_coder *coder, uint32_t bound, bool bit) {
    bit = coder->is_reading ? coder->value < bound : bit;
    uint32_t if_clear = (uint32_t)bit - 1;
    uint32_t skipped = bound & if_clear;
    if (coder->is_reading) {
        coder->value -= skipped;
    } else {
        tb_range_raise(coder, skipped);
    }
    coder->range = bound + ((coder->range - 2 * bound) & if_clear);
    for (; coder->range < 1U << 24; coder->range <<= 8) {
        tb_range_shift(coder);
    }
    return bit;
}

TB_RANGE_STEP bool tb_code_bit(tb_range_coder *coder, tb_odds *odds, bool bit) {
    static const uint8_t rates[] = {2, 2, 2, 3, 3, 3, 3, 3, 3, 4, 4, 4, 4, 4, 4, 4, 4, 4, 4, 4, 4, 5};
    int chance = 2048 + odds->bias;
    bit = tb_range_split(coder, (coder->range >> 12) * (uint32_t)chance, bit);
    int rate = rates[odds->seen];
    odds->bias = (int16_t)(odds->bias + (((4096 - chance) >> rate) & -bit) - ((chance >> rate) & (bit - 1)));
    odds->seen += rate < 5;
    return bit;
}

// At even odds, the highest first.
TB_RANGE_STEP uint64_t tb_code_bits(tb_range_coder *coder, int count, uint64_t bits) {
    uint64_t coded = 0;
    while (count-- > 0) {
        coded = coded << 1 | tb_range_split(coder, coder->range >> 1, bits >> count & 1);
    }
    return coded;
}

// One more byte is enough, since zeros follow it. Returns the size, which may be more than there was room for.
static inline size_t tb_range_finish(tb_range_coder *coder) {
    tb_range_raise(coder, (1U << 24) - 1);
    tb_range_shift(coder);
    return coder->at;
}

// A reader runs three bytes ahead of what the writer wrote.
static inline ptrdiff_t tb_range_unread(const tb_range_coder *coder) {
    return (ptrdiff_t)coder->size + 3 - (ptrdiff_t)coder->at;
}
