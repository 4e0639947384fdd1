#include "sim/base/arena.h"

#include <errno.h>
#include <stdalign.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// ASan sees a block as one allocation, unless it is told of the parts and they have gaps between them.
#ifdef TB_GUARD_ARENAS
#include <sanitizer/asan_interface.h>
#define GAP 16
#else
#define GAP 0
#define ASAN_POISON_MEMORY_REGION(start, size) ((void)0)
#define ASAN_UNPOISON_MEMORY_REGION(start, size) ((void)0)
#endif

enum {
    CACHE_LINE = 64,
    SMALLEST_BLOCK = 1024,
};

typedef struct tb_arena_block {
    struct tb_arena_block *older;
    size_t size;
    size_t used;
    alignas(CACHE_LINE) unsigned char bytes[];
} block;

static size_t round_up(size_t size, size_t alignment) {
    return (size + alignment - 1) & ~(alignment - 1);
}

// Each block is at least half as large as all before it, which bounds both their number and the waste.
static block *add_block(tb_arena *arena, size_t needed) {
    size_t size = arena->reserved / 2 + SMALLEST_BLOCK;
    if (size < needed || (arena->limit && arena->reserved + size > arena->limit)) {
        size = needed;
    }
    size = round_up(size, CACHE_LINE);
    if (arena->limit && arena->reserved + size > arena->limit) {
        errno = EFBIG; // and not ENOMEM, as when the system has none
        return NULL;
    }
    block *added = aligned_alloc(CACHE_LINE, sizeof(block) + size);
    if (added) {
        *added = (block){.older = arena->newest, .size = size};
        arena->newest = added;
        arena->reserved += size;
        ASAN_POISON_MEMORY_REGION(added->bytes, size);
    }
    return added;
}

static void *take(tb_arena *arena, size_t count, size_t item_size, size_t alignment) {
    size_t size = 0;
    if (__builtin_mul_overflow(count, item_size, &size) || size > SIZE_MAX / 4) {
        errno = EFBIG;
        return NULL;
    }
    block *from = arena->newest;
    if (!from || round_up(from->used, alignment) + size > from->size) {
        from = add_block(arena, size);
        if (!from) {
            return NULL;
        }
    }
    size_t start = round_up(from->used, alignment);
    from->used = start + size + GAP;
    ASAN_UNPOISON_MEMORY_REGION(from->bytes + start, size);
    return from->bytes + start;
}

void *tb_arena_alloc(tb_arena *arena, size_t count, size_t item_size) {
    void *items = take(arena, count, item_size, alignof(max_align_t));
    return items ? memset(items, 0, count * item_size) : NULL;
}

void *tb_arena_alloc_raw(tb_arena *arena, size_t count, size_t item_size) {
    return take(arena, count, item_size, CACHE_LINE);
}

void *tb_arena_copy(tb_arena *arena, const void *data, size_t size) {
    char *copy = take(arena, size + 1, 1, alignof(max_align_t));
    if (copy) {
        memcpy(copy, size ? data : "", size);
        copy[size] = '\0';
    }
    return copy;
}

char *tb_arena_format(tb_arena *arena, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    char *text = length < 0 ? NULL : take(arena, (size_t)length + 1, 1, 1);
    if (text) {
        va_start(arguments, format);
        vsnprintf(text, (size_t)length + 1, format, arguments);
        va_end(arguments);
    }
    return text;
}

void tb_arena_reset(tb_arena *arena) {
    if (arena->newest && arena->newest->older) {
        size_t used = 0;
        for (const block *part = arena->newest; part; part = part->older) {
            used += round_up(part->used, CACHE_LINE);
        }
        size_t reserved = arena->reserved;
        tb_arena_free(arena);
        add_block(arena, used + used / 8 < reserved ? used + used / 8 : reserved);
    } else if (arena->newest) {
        arena->newest->used = 0;
        ASAN_POISON_MEMORY_REGION(arena->newest->bytes, arena->newest->size);
    }
}

void tb_arena_free(tb_arena *arena) {
    while (arena->newest) {
        block *older = arena->newest->older;
        free(arena->newest);
        arena->newest = older;
    }
    arena->reserved = 0;
}
