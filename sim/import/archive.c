#include "sim/import/archive.h"

#include <string.h>
#include <strings.h>
#include <zip.h>

enum {
    MOST_ENTRIES = 10000,
    MOST_INFLATED_MEGABYTES = 1024, // over all that is read; textures are never read, so they do not count
};

bool tb_is_archive(tb_bytes content) {
    return content.size >= 4 && (memcmp(content.data, "PK\3\4", 4) == 0 || memcmp(content.data, "PK\5\6", 4) == 0);
}

bool tb_tidy_path(char *path) {
    size_t kept = 0;
    for (const char *part = path; *part;) {
        size_t length = strcspn(part, "/\\");
        const char *next = part + length + (part[length] != '\0');
        if (length == 2 && part[0] == '.' && part[1] == '.') {
            if (kept == 0) {
                return false;
            }
            while (kept > 0 && path[--kept] != '/') {
            }
        } else if (length > 1 || (length == 1 && part[0] != '.')) {
            if (kept > 0) {
                path[kept++] = '/';
            }
            memmove(path + kept, part, length);
            kept += length;
        }
        part = next;
    }
    path[kept] = '\0';
    return true;
}

static bool is_system_clutter(const char *path) {
    const char *slash = strrchr(path, '/');
    return (slash ? slash[1] : path[0]) == '.' || strncmp(path, "__MACOSX/", 9) == 0 || strstr(path, "/__MACOSX/");
}

static bool list_entry(tb_archive *archive, uint64_t index, tb_arena *arena, tb_error *error) {
    zip_stat_t status;
    if (zip_stat_index(archive->zip, index, ZIP_FL_ENC_GUESS, &status) != 0) {
        return tb_fail(error, TB_INVALID, "the zip is damaged: %s", zip_strerror(archive->zip));
    }
    size_t length = strlen(status.name);
    if (length == 0 || strchr("/\\", status.name[length - 1])) {
        return true;
    }
    char *path = tb_arena_copy(arena, status.name, length);
    if (!path) {
        return tb_fail_memory(error);
    }
    if (!tb_tidy_path(path)) {
        return tb_fail(error, TB_INVALID, "the path of the zip's entry \"%s\" leaves the upload", status.name);
    }
    return is_system_clutter(path) ||
           tb_push_in(arena, &archive->entries, (tb_archive_entry){path, index, status.size}) || tb_fail_memory(error);
}

bool tb_archive_open(tb_archive *archive, tb_bytes content, tb_arena *arena, tb_error *error) {
    *archive = (tb_archive){0};
    zip_error_t cause;
    zip_error_init(&cause);
    zip_source_t *source = zip_source_buffer_create(content.data, content.size, 0, &cause);
    archive->zip = source ? zip_open_from_source(source, ZIP_RDONLY, &cause) : NULL;
    if (!archive->zip) {
        tb_error_set(error, TB_INVALID, "the zip is damaged or cut short: %s", zip_error_strerror(&cause));
        zip_source_free(source);
    }
    zip_error_fini(&cause);
    if (!archive->zip) {
        return false;
    }
    zip_int64_t count = zip_get_num_entries(archive->zip, 0);
    if (count > MOST_ENTRIES) {
        return tb_fail(error, TB_TOO_LARGE, "the zip has %lld entries; the limit is %d", (long long)count,
                       MOST_ENTRIES);
    }
    for (zip_int64_t i = 0; i < count; i++) {
        if (!list_entry(archive, (uint64_t)i, arena, error)) {
            return false;
        }
    }
    return true;
}

void tb_archive_close(tb_archive *archive) {
    if (archive->zip) {
        zip_discard(archive->zip);
    }
    *archive = (tb_archive){0};
}

const tb_archive_entry *tb_archive_find(const tb_archive *archive, const char *path) {
    const tb_archive_entry *similar = NULL;
    for (size_t i = 0; i < archive->entries.count; i++) {
        const tb_archive_entry *entry = &archive->entries.items[i];
        if (strcmp(entry->path, path) == 0) {
            return entry;
        }
        if (!similar && strcasecmp(entry->path, path) == 0) {
            similar = entry;
        }
    }
    return similar;
}

bool tb_archive_read(tb_archive *archive, const tb_archive_entry *entry, tb_arena *arena, tb_bytes *content,
                     tb_error *error) {
    if (entry->size > ((uint64_t)MOST_INFLATED_MEGABYTES << 20) - archive->inflated) {
        return tb_fail(error, TB_TOO_LARGE, "with \"%s\" the zip inflates to more than the limit of %d MiB",
                       entry->path, MOST_INFLATED_MEGABYTES);
    }
    archive->inflated += entry->size;
    uint8_t *bytes = TB_NEW_RAW(arena, uint8_t, entry->size + 1);
    if (!bytes) {
        return tb_fail_memory(error);
    }
    zip_file_t *file = zip_fopen_index(archive->zip, entry->index, 0);
    if (!file) {
        return tb_fail(error, TB_INVALID, "cannot open \"%s\" in the zip: %s", entry->path, zip_strerror(archive->zip));
    }
    // Reading on to the end is what tests the checksum, and shows an entry that is larger than it claims.
    bool whole =
        zip_fread(file, bytes, entry->size) == (zip_int64_t)entry->size && zip_fread(file, bytes + entry->size, 1) == 0;
    zip_fclose(file);
    *content = (tb_bytes){bytes, entry->size};
    return whole || tb_fail(error, TB_INVALID, "\"%s\" is damaged in the zip", entry->path);
}
