// Growable arrays of any type, on the heap or in an arena.
#pragma once

#include "sim/base/arena.h"

#include <stdint.h>
#include <stdlib.h>

// Bytes that someone else owns.
typedef struct tb_bytes {
    const uint8_t *data;
    size_t size;
} tb_bytes;

#define TB_COUNT(fixed_array) (sizeof(fixed_array) / sizeof((fixed_array)[0]))

// All zeros is an empty array. The macros below may evaluate `array` more than once.
#define TB_ARRAY(type)                                                                                                 \
    struct {                                                                                                           \
        __typeof__(type) *items;                                                                                       \
        size_t count, capacity;                                                                                        \
    }

// The analyzer would take an array with room for nothing to be one that is then filled through NULL.
#ifdef __clang_analyzer__
#define TB_HAS_ROOM(array, total) ((array)->items && (total) <= (array)->capacity)
#else
#define TB_HAS_ROOM(array, total) ((total) <= (array)->capacity)
#endif

// Makes room for `total` items in `arena`, or on the heap if that is NULL. False, with the array as it was, when
// memory runs out.
#define tb_reserve_in(arena, array, total)                                                                             \
    (TB_HAS_ROOM(array, total) || tb_array_grow(arena, &(array)->items, &(array)->capacity, (array)->count, total,     \
                                                sizeof(__typeof__(*(array)->items))))

// Appends a value; false when memory runs out.
#define tb_push_in(arena, array, ...)                                                                                  \
    (tb_reserve_in(arena, array, (array)->count + 1) &&                                                                \
     ((array)->items[(array)->count] = (__VA_ARGS__), (array)->count++, true))

#define tb_reserve(array, total) tb_reserve_in(NULL, array, total)
#define tb_push(array, ...) tb_push_in(NULL, array, __VA_ARGS__)

// For heap arrays only.
#define tb_array_free(array) (free((array)->items), (array)->items = NULL, (array)->count = (array)->capacity = 0)

bool tb_array_grow(tb_arena *arena, void *items_address, size_t *capacity, size_t count, size_t total,
                   size_t item_size);
