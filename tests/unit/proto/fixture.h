// One arena and one error for all the tests of a program.
#pragma once

#include "tests/unit/check.h"

#include "proto/codec.h"

#include <string.h>

#define BYTES(literal) ((tb_bytes){(const uint8_t *)(literal), sizeof(literal) - 1})

static tb_arena arena;
static tb_error error;

static inline tb_bytes bytes_of(const char *text) {
    return (tb_bytes){(const uint8_t *)text, strlen(text)};
}

// Lets a test write JSON with single quotes, which need no escapes.
static inline tb_bytes with_double_quotes(const char *text) {
    char *json = tb_arena_format(&arena, "%s", text);
    for (char *quote = strchr(json, '\''); quote; quote = strchr(quote, '\'')) {
        *quote = '"';
    }
    return bytes_of(json);
}

static inline void assert_same_bytes(tb_bytes actual, tb_bytes expected) {
    assert_int_equal(actual.size, expected.size);
    assert_memory_equal(actual.data, expected.data, expected.size);
}

static inline void assert_error_has(const char *part) {
    if (!strstr(error.message, part)) {
        fail_msg("\"%s\" lacks \"%s\"", error.message, part);
    }
}

static inline int free_arena(void **state) {
    tb_arena_free(&arena);
    (void)state;
    return 0;
}

#define TEST(name) static void name(__attribute__((unused)) void **state)
