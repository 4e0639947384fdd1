// Memory for one step, request or import: many allocations, freed together.
#pragma once

#include "sim/base/error.h"

#include <stddef.h>

// All zeros is an empty arena with no limit. An arena is for one thread at a time.
typedef struct tb_arena {
    struct tb_arena_block *newest;
    size_t reserved; // bytes taken from the system
    size_t limit;    // allocation fails rather than reserve more than this; 0 for no limit
} tb_arena;

// `count` zeroed items, aligned for any type. NULL only when memory or the limit runs out, even for 0 items.
void *tb_arena_alloc(tb_arena *arena, size_t count, size_t item_size);
#define TB_NEW(arena, type, count) ((type *)tb_arena_alloc(arena, count, sizeof(type)))

// The same without the zeroing, and aligned to a cache line.
void *tb_arena_alloc_raw(tb_arena *arena, size_t count, size_t item_size);
#define TB_NEW_RAW(arena, type, count) ((type *)tb_arena_alloc_raw(arena, count, sizeof(type)))

// A copy with a NUL after it, so that it also serves for text.
void *tb_arena_copy(tb_arena *arena, const void *data, size_t size);
char *tb_arena_format(tb_arena *arena, const char *format, ...) TB_PRINTF(2);

// Forgets every allocation but keeps the memory, so that the same work again allocates nothing.
void tb_arena_reset(tb_arena *arena);
void tb_arena_free(tb_arena *arena);
