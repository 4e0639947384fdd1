#include "sim/import/formats.h"

#include "sim/scene/cooked_file.h"

#include <stdio.h>
#include <strings.h>

static bool is_json(const char *text) {
    return text[0] == '{';
}

static bool read_cooked(tb_reader *reader, tb_arena *arena, tb_msg_Scene *scene) {
    return tb_decode_cooked_file(reader->content, arena, scene, reader->error);
}

// Where two could match the same content, the stricter comes first. A zip's scene is chosen in this order too.
static const tb_format formats[] = {
    {"tumble", .matches_bytes = tb_is_cooked_file, .read_scene = read_cooked},
    {"glb", .matches_bytes = tb_is_glb, .read_model = tb_read_gltf},
    {"gltf", .matches_text = tb_is_gltf, .read_model = tb_read_gltf},
    {"json", .matches_text = is_json, .read_scene = tb_read_scene_json},
    {"ogex", .matches_text = tb_is_opengex, .read_model = tb_read_opengex},
    {"fbx", .matches_bytes = tb_is_binary_fbx, .matches_text = tb_is_text_fbx, .read_model = tb_read_fbx},
    {"dae", .matches_text = tb_is_collada, .read_model = tb_read_collada},
    {"ply", .matches_bytes = tb_is_binary_ply, .matches_text = tb_is_ply, .read_model = tb_read_ply},
    {"stl", .matches_bytes = tb_is_binary_stl, .matches_text = tb_is_text_stl, .read_model = tb_read_stl},
    {"obj", .matches_text = tb_is_obj, .read_model = tb_read_obj},
};

static void fail_listing_formats(tb_error *error, const char *problem) {
    char list[128] = "";
    size_t length = 0;
    for (size_t i = 0; i < TB_COUNT(formats); i++) {
        length += (size_t)snprintf(list + length, sizeof list - length, "%s, ", formats[i].name);
    }
    tb_error_set(error, TB_INVALID, "%s; the formats are %sand a zip of one", problem, list);
}

static const tb_format *find_format(const char *name) {
    name = strcasecmp(name, "opengex") == 0 ? "ogex" : name;
    name = strcasecmp(name, "collada") == 0 ? "dae" : name;
    for (size_t i = 0; i < TB_COUNT(formats); i++) {
        if (strcasecmp(formats[i].name, name) == 0) {
            return &formats[i];
        }
    }
    return NULL;
}

static const tb_format *format_by_extension(const char *path) {
    const char *dot = strrchr(path, '.');
    return dot ? find_format(dot + 1) : NULL;
}

const tb_format *tb_format_named(const char *name, tb_error *error) {
    const tb_format *format = find_format(name + (name[0] == '.'));
    if (!format) {
        char problem[80];
        snprintf(problem, sizeof problem, "unknown format \"%.40s\"", name);
        fail_listing_formats(error, problem);
    }
    return format;
}

// The content from its first character that is not a space, or NULL if it is not text.
static const char *start_of_text(const tb_reader *reader, tb_arena *arena) {
    tb_reader trial = {.content = reader->content, .scratch = arena};
    tb_bytes text;
    if (!tb_reader_text(&trial, &text)) {
        return NULL;
    }
    const char *start = (const char *)text.data;
    return start + strspn(start, " \t\r\n");
}

static const tb_format *format_by_content(const tb_reader *reader, bool *blank) {
    for (size_t i = 0; i < TB_COUNT(formats); i++) {
        if (formats[i].matches_bytes && formats[i].matches_bytes(reader->content)) {
            return &formats[i];
        }
    }
    tb_arena arena = {0};
    const char *text = start_of_text(reader, &arena);
    const tb_format *found = NULL;
    for (size_t i = 0; text && !found && i < TB_COUNT(formats); i++) {
        found = formats[i].matches_text && formats[i].matches_text(text) ? &formats[i] : NULL;
    }
    *blank = text && !*text && !memchr(reader->content.data, 0, reader->content.size);
    tb_arena_free(&arena);
    return found;
}

const tb_format *tb_sniff_format(tb_reader *reader) {
    bool blank = reader->content.size == 0;
    const tb_format *format = blank ? NULL : format_by_content(reader, &blank);
    if (blank) {
        (void)tb_refuse(reader, "the file is empty");
        return NULL;
    }
    if (tb_bytes_start_with(reader->content, "version https://git-lfs")) {
        (void)tb_refuse(reader, "this is a Git LFS pointer, not the file itself; run \"git lfs pull\"");
        return NULL;
    }
    format = format ? format : format_by_extension(reader->name);
    if (!format) {
        fail_listing_formats(reader->error, "the file's format is not recognised");
    }
    return format;
}

bool tb_json_has_key(const char *text, const char *const *keys) {
    int depth = 0;
    for (const char *c = text; *c; c++) {
        depth += (*c == '{' || *c == '[') - (*c == '}' || *c == ']');
        if (*c != '"') {
            continue;
        }
        const char *start = ++c;
        while (*c && *c != '"') {
            c += c[0] == '\\' && c[1] ? 2 : 1;
        }
        if (!*c) {
            break;
        }
        size_t length = (size_t)(c - start);
        for (const char *const *key = keys; depth == 1 && *key; key++) {
            if (strlen(*key) == length && memcmp(*key, start, length) == 0 && c[1 + strspn(c + 1, " \t\r\n")] == ':') {
                return true;
            }
        }
    }
    return false;
}

// Downloads often come with a manifest or a licence in JSON.
static bool holds_bodies(tb_archive *archive, const tb_archive_entry *entry) {
    tb_arena arena = {0};
    tb_reader trial = {0};
    const char *text =
        tb_archive_read(archive, entry, &arena, &trial.content, NULL) ? start_of_text(&trial, &arena) : NULL;
    bool found = text && tb_json_has_key(text, (const char *const[]){"bodies", NULL});
    tb_arena_free(&arena);
    return found;
}

// Lower is likelier. Scene JSON may name any of the others, so it leads; then come files by their depth in folders.
static size_t rank_entry(tb_archive *archive, const tb_archive_entry *entry, const tb_format *format) {
    size_t depth = 0;
    for (const char *c = entry->path; *c; c++) {
        depth += *c == '/';
    }
    size_t class = 1;
    if (format->read_scene == tb_read_scene_json) {
        class = holds_bodies(archive, entry) ? 0 : 2;
    }
    return class << 28 | (depth * TB_COUNT(formats) + (size_t)(format - formats));
}

const tb_archive_entry *tb_find_main_entry(tb_reader *reader, tb_archive *archive, const tb_format *wanted) {
    const tb_archive_entry *best = NULL;
    const tb_archive_entry *rival = NULL;
    size_t best_rank = SIZE_MAX;
    for (size_t i = 0; i < archive->entries.count; i++) {
        const tb_archive_entry *entry = &archive->entries.items[i];
        const tb_format *format = format_by_extension(entry->path);
        if (!format || (wanted && format != wanted)) {
            continue;
        }
        size_t rank = rank_entry(archive, entry, format);
        if (rank < best_rank) {
            best = entry;
            best_rank = rank;
            rival = NULL;
        } else if (rank == best_rank) {
            rival = entry;
        }
    }
    if (rival) {
        (void)tb_refuse(reader,
                        "either \"%s\" or \"%s\" could be the zip's scene; keep one, or move the other into a folder",
                        best->path, rival->path);
        return NULL;
    }
    if (!best && archive->entries.count == 1) {
        return archive->entries.items;
    }
    if (!best && wanted) {
        (void)tb_refuse(reader, "the zip holds no .%s file", wanted->name);
    } else if (!best) {
        fail_listing_formats(reader->error, "the zip holds no scene file");
    }
    return best;
}
