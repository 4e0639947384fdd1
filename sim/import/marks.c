#include "sim/import/marks.h"

#include "sim/base/hash.h"

#include <ctype.h>
#include <strings.h>

typedef struct convention {
    const char *text;
    tb_mark_meaning meaning;
    tb_shape_kind kind;
} convention;

static const convention unreal_prefixes[] = {
    {"UCX_", TB_MARK_PROXY, TB_HULL},
    {"UBX_", TB_MARK_PROXY, TB_BOX},
    {"USP_", TB_MARK_PROXY, TB_SPHERE},
    {"UCP_", TB_MARK_PROXY, TB_CAPSULE},
};

static const convention godot_suffixes[] = {
    {"col", TB_MARK_SOLID, TB_MESH},      {"convcol", TB_MARK_SOLID, TB_HULL},
    {"colonly", TB_MARK_UNSEEN, TB_MESH}, {"convcolonly", TB_MARK_UNSEEN, TB_HULL},
    {"rigid", .meaning = TB_MARK_RIGID},  {"noimp", .meaning = TB_MARK_LEFT_OUT},
};

static tb_word without_any(tb_word name, const char *characters) {
    while (name.length > 0 && strchr(characters, name.start[name.length - 1])) {
        name.length--;
    }
    return name;
}

static bool drop_number_after(tb_word *name, const char *separators) {
    tb_word rest = without_any(*name, "0123456789");
    if (rest.length == name->length || rest.length < 2 || !strchr(separators, rest.start[rest.length - 1])) {
        return false;
    }
    name->length = rest.length - 1;
    return true;
}

bool tb_drop_number(tb_word *name) {
    return drop_number_after(name, "._");
}

static bool drop_suffix(tb_word *name, const char *separators, const char *suffix) {
    size_t length = strlen(suffix);
    if (name->length <= length || strncasecmp(name->start + name->length - length, suffix, length) != 0 ||
        !strchr(separators, name->start[name->length - length - 1])) {
        return false;
    }
    name->length -= length + 1;
    return true;
}

static bool read_prefix(tb_mark *mark) {
    for (size_t i = 0; i < TB_COUNT(unreal_prefixes); i++) {
        const convention *prefix = &unreal_prefixes[i];
        size_t length = strlen(prefix->text);
        if (mark->stem.length >= length && memcmp(mark->stem.start, prefix->text, length) == 0) {
            mark->meaning = prefix->meaning;
            mark->kind = prefix->kind;
            mark->stem = (tb_word){mark->stem.start + length, mark->stem.length - length};
            return true;
        }
    }
    return false;
}

// As in Godot, a suffix follows any of three signs, may be in any case, and may have a number after it.
static bool read_suffix(tb_mark *mark) {
    tb_word stem = without_any(mark->stem, "0123456789._ ");
    for (size_t i = 0; i < TB_COUNT(godot_suffixes); i++) {
        if (drop_suffix(&stem, "-_$", godot_suffixes[i].text)) {
            mark->meaning = godot_suffixes[i].meaning;
            mark->kind = godot_suffixes[i].kind;
            mark->stem = stem;
            return true;
        }
    }
    return false;
}

static bool read_level(tb_mark *mark) {
    tb_word stem = without_any(mark->stem, "0123456789");
    size_t digit_count = mark->stem.length - stem.length;
    if (digit_count != 1 || !drop_suffix(&stem, "_", "lod")) {
        return false;
    }
    mark->meaning = TB_MARK_LEVEL;
    mark->level = mark->stem.start[mark->stem.length - 1] - '0';
    mark->stem = stem;
    return true;
}

tb_mark tb_read_mark(tb_word name) {
    // Maya puts a namespace in front of what it takes from another file.
    for (size_t i = name.length; i-- > 0;) {
        if (name.start[i] == ':') {
            name = (tb_word){name.start + i + 1, name.length - i - 1};
            break;
        }
    }
    tb_mark mark = {.stem = name};
    (void)drop_number_after(&mark.stem, ".");
    mark.copy = (tb_word){name.start + mark.stem.length, name.length - mark.stem.length};
    (void)(read_prefix(&mark) || read_suffix(&mark) || read_level(&mark));
    return mark;
}

uint64_t tb_hash_name_in(uint64_t scope, tb_word stem, tb_word copy) {
    uint64_t key = tb_hash_mix(scope + 1);
    for (size_t i = 0; i < stem.length + copy.length; i++) {
        unsigned char letter = (unsigned char)(i < stem.length ? stem.start[i] : copy.start[i - stem.length]);
        key = tb_hash_mix(key + (uint64_t)tolower(letter));
    }
    return key;
}
