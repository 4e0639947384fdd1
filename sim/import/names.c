#include "sim/import/names.h"

#include "sim/base/hash.h"
#include "sim/base/map.h"
#include "sim/base/text.h"

#include <string.h>

enum {
    LONGEST_NAME = 200 // bytes, before the number is added
};

static uint64_t key_of(const char *name) {
    return tb_hash_bytes(0, name, strlen(name));
}

// A name that is not UTF-8 is taken as Latin-1, which is what older Windows tools write.
static char *printable_copy(const char *name, tb_arena *arena) {
    tb_bytes bytes = {(const uint8_t *)name, strlen(name)};
    bool is_utf8 = tb_utf8_span(bytes) == bytes.size;
    bytes.size = bytes.size < LONGEST_NAME ? bytes.size : LONGEST_NAME;
    bytes.size = is_utf8 ? tb_utf8_span(bytes) : bytes.size;
    char copy[2 * LONGEST_NAME + 1] = "";
    size_t length = 0;
    for (size_t i = 0; i < bytes.size; i++) {
        uint8_t byte = bytes.data[i];
        if (!is_utf8 && byte >= 0x80) {
            copy[length++] = (char)(0xC0 | byte >> 6);
            byte &= 0xBF;
        }
        copy[length++] = (char)byte;
    }
    tb_make_printable(copy);
    return tb_arena_copy(arena, copy, length);
}

// `uses` holds, for every name that is spoken for, the last number given to it; 0 until its first bearer claims it.
static bool claim(tb_map *uses, const char **name, tb_arena *arena) {
    const char *stem = *name;
    uint32_t number = tb_map_get(uses, key_of(stem)) + 1;
    while (number > 1) {
        *name = tb_arena_format(arena, "%s_%u", stem, number);
        if (!*name) {
            return false;
        }
        if (tb_map_get(uses, key_of(*name)) == TB_NONE) {
            break;
        }
        number++;
    }
    return tb_map_set(uses, key_of(*name), 1) && tb_map_set(uses, key_of(stem), number);
}

bool tb_make_names_unique(const char **names, size_t count, tb_arena *arena) {
    tb_map uses = {0};
    bool done = true;
    for (size_t i = 0; done && i < count; i++) {
        if (names[i] && *names[i]) {
            names[i] = printable_copy(names[i], arena);
            done = names[i] && tb_map_set(&uses, key_of(names[i]), 0);
        } else {
            names[i] = NULL;
        }
    }
    for (size_t i = 0; done && i < count; i++) {
        done = !names[i] || claim(&uses, &names[i], arena);
    }
    tb_map_free(&uses);
    return done;
}
