#include "sim/import/collada_text.h"

#include "sim/base/hash.h"
#include "sim/import/words.h"

static const char spaces[] = " \t\r\n";

static bool starts_with(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

// Each of these stops at the end of the text if it is cut short, which Assimp then reports.
static const char *past(const char *text, const char *ending) {
    while (*text && !starts_with(text, ending)) {
        text++;
    }
    return *text ? text + strlen(ending) : text;
}

static const char *past_tag(const char *tag) {
    if (starts_with(tag, "<![CDATA[")) {
        return past(tag, "]]>");
    }
    const char *c = tag + strcspn(tag, "\"'>");
    while (*c && *c != '>') {
        c = past(c + 1, *c == '"' ? "\"" : "'");
        c += strcspn(c, "\"'>");
    }
    return c + (*c != '\0');
}

static size_t tidy(const char *text, char *out) {
    size_t length = 0;
    bool is_after_tag = true;
    while (*text) {
        const char *start = is_after_tag ? text + strspn(text, spaces) : text;
        if (starts_with(start, "<!--")) {
            text = past(start + 4, "-->");
            continue;
        }
        is_after_tag = *start == '<';
        while (is_after_tag && length > 0 && strchr(spaces, out[length - 1])) {
            length--;
        }
        text = is_after_tag ? past_tag(start) : start + strcspn(start, "<");
        memcpy(out + length, start, (size_t)(text - start));
        length += (size_t)(text - start);
    }
    out[length] = '\0';
    return length;
}

// Empty if the tag is not of that element, or lacks the attribute.
static tb_word attribute_of(const char *tag, const char *element, const char *name) {
    const char *c = starts_with(tag + 1, element) ? tag + 1 + strlen(element) : "";
    while (*c && strchr(spaces, *c)) {
        c += strspn(c, spaces);
        tb_word key = {c, strcspn(c, "= \t\r\n>")};
        c += key.length;
        c += strspn(c, "= \t\r\n");
        if (*c != '"' && *c != '\'') {
            break;
        }
        tb_word value = {c + 1, strcspn(c + 1, *c == '"' ? "\"" : "'")};
        if (tb_word_is(key, name)) {
            return value;
        }
        c = value.start + value.length + (value.start[value.length] != '\0');
    }
    return (tb_word){"", 0};
}

static bool warn_of_missing_geometry(tb_reader *reader, const char *text) {
    tb_map ids = {0};
    bool done = true;
    for (const char *tag = strchr(text, '<'); done && tag; tag = strchr(tag + 1, '<')) {
        tb_word id = attribute_of(tag, "geometry", "id");
        done = id.length == 0 || tb_map_set(&ids, tb_hash_bytes(0, id.start, id.length), 0);
    }
    for (const char *tag = strchr(text, '<'); done && tag; tag = strchr(tag + 1, '<')) {
        tb_word url = attribute_of(tag, "instance_geometry", "url");
        if (url.length > 0 && tb_map_get(&ids, tb_hash_bytes(0, url.start + 1, url.length - 1)) == TB_NONE) {
            tb_reader_warn(reader, "the geometry \"%.*s\" is left out: it is not in the file", TB_SHOWN(url));
        }
    }
    tb_map_free(&ids);
    return done || tb_fail_memory(reader->error);
}

bool tb_tidy_collada(tb_reader *reader, tb_bytes *tidied) {
    tb_bytes text;
    if (!tb_reader_text(reader, &text)) {
        return false;
    }
    char *out = TB_NEW(reader->scratch, char, text.size + 1);
    if (!out) {
        return tb_fail_memory(reader->error);
    }
    *tidied = (tb_bytes){(const uint8_t *)out, tidy((const char *)text.data, out)};
    return warn_of_missing_geometry(reader, out);
}
