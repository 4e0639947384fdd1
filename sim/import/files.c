#include "sim/import/files.h"

#include "proto/base64.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

bool tb_is_data_uri(const char *reference) {
    return strncasecmp(reference, "data:", 5) == 0;
}

// A copy with "%20" and the like decoded. An escaped NUL stays as it is.
static char *unescape(const char *text, tb_arena *arena) {
    char *result = TB_NEW(arena, char, strlen(text) + 1);
    for (char *out = result; result && *text; out++) {
        long code = 0;
        if (text[0] == '%' && isxdigit((unsigned char)text[1]) && isxdigit((unsigned char)text[2])) {
            code = strtol((const char[]){text[1], text[2], '\0'}, NULL, 16);
        }
        *out = (char)(code ? code : *text);
        text += code ? 3 : 1;
    }
    return result;
}

static bool read_data_uri(const char *uri, tb_arena *arena, tb_bytes *content, tb_error *error) {
    char *text = unescape(uri, arena);
    if (!text) {
        return tb_fail_memory(error);
    }
    char *comma = strchr(text, ',');
    if (!comma || comma - text < 7 || strncasecmp(comma - 7, ";base64", 7) != 0) {
        return tb_fail(error, TB_INVALID, "the data URI is not base64");
    }
    uint8_t *bytes = TB_NEW_RAW(arena, uint8_t, strlen(comma));
    if (!bytes) {
        return tb_fail_memory(error);
    }
    content->data = bytes;
    return tb_base64_read(comma + 1, bytes, &content->size) ||
           tb_fail(error, TB_INVALID, "the data URI's base64 is damaged or cut short");
}

static bool read_descriptor(int file, const char *path, tb_arena *arena, tb_bytes *content, tb_error *error) {
    struct stat status;
    if (fstat(file, &status) != 0 || !S_ISREG(status.st_mode)) {
        return tb_fail(error, TB_INVALID, "\"%s\" is not an ordinary file", path);
    }
    size_t size = (size_t)status.st_size;
    uint8_t *bytes = TB_NEW_RAW(arena, uint8_t, size);
    if (!bytes) {
        return tb_fail_memory(error);
    }
    for (size_t done = 0; done < size;) {
        ssize_t got = read(file, bytes + done, size - done);
        if (got <= 0) {
            return tb_fail(error, TB_INVALID, "cannot read all of \"%s\"", path);
        }
        done += (size_t)got;
    }
    *content = (tb_bytes){bytes, size};
    return true;
}

static bool read_from_disk(const char *path, tb_arena *arena, tb_bytes *content, tb_error *error) {
    // Without O_NONBLOCK, opening a named pipe would wait for ever.
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0) {
        tb_code code = errno == ENOENT ? TB_NOT_FOUND : TB_INVALID;
        return tb_fail(error, code, "cannot open \"%s\": %s", path, strerror(errno));
    }
    bool done = read_descriptor(file, path, arena, content, error);
    close(file);
    return done;
}

// A path from a root, a drive or a URI's scheme.
static bool is_absolute(const char *path) {
    size_t first = strcspn(path, "/\\:");
    return path[0] == '/' || path[0] == '\\' || (path[first] == ':' && (first == 1 || path[first + 1] == '/'));
}

static char *join(const char *folder, const char *path, tb_arena *arena) {
    bool alone = !folder || !*folder || is_absolute(path);
    char *joined = tb_arena_format(arena, "%s%s%s", alone ? "" : folder, alone ? "" : "/", path);
    for (char *c = joined ? joined + strlen(joined) - strlen(path) : NULL; c && *c; c++) {
        if (*c == '\\') {
            *c = '/';
        }
    }
    return joined;
}

static bool read_path(const tb_files *files, const char *path, tb_arena *arena, tb_bytes *content, tb_error *error) {
    char *joined = join(files->folder ? files->folder : files->base, path, arena);
    if (!joined) {
        return tb_fail_memory(error);
    }
    if (files->folder) {
        return read_from_disk(joined, arena, content, error);
    }
    if (is_absolute(path)) {
        return tb_fail(error, TB_INVALID, "the path \"%s\" is absolute, so it leaves the upload", path);
    }
    if (!tb_tidy_path(joined)) {
        return tb_fail(error, TB_INVALID, "the path \"%s\" leaves the upload", path);
    }
    if (!files->archive) {
        return tb_fail(error, TB_NOT_FOUND, "\"%s\" is not in the upload; send a zip of the scene and its files", path);
    }
    const tb_archive_entry *entry = tb_archive_find(files->archive, joined);
    if (!entry) {
        return tb_fail(error, TB_NOT_FOUND, "\"%s\" is not in the zip", joined);
    }
    return tb_archive_read(files->archive, entry, arena, content, error);
}

bool tb_files_read(const tb_files *files, const char *reference, tb_arena *arena, tb_bytes *content, tb_error *error) {
    if (tb_is_data_uri(reference)) {
        return read_data_uri(reference, arena, content, error);
    }
    const char *unescaped = unescape(reference, arena);
    if (!unescaped) {
        return tb_fail_memory(error);
    }
    // Not every exporter escapes, so a name may hold a real percent sign.
    return read_path(files, unescaped, arena, content, error) ||
           (strcmp(unescaped, reference) != 0 && read_path(files, reference, arena, content, NULL));
}

bool tb_files_beside(const tb_files *files, const char *path, tb_arena *arena, tb_files *beside) {
    *beside = *files;
    if (tb_is_data_uri(path)) {
        return true;
    }
    const char **start = files->folder ? &beside->folder : &beside->base;
    const char *unescaped = unescape(path, arena);
    char *joined = unescaped ? join(*start, unescaped, arena) : NULL;
    char *slash = joined ? strrchr(joined, '/') : NULL;
    if (slash) {
        slash[slash == joined] = '\0';
        *start = joined;
    }
    return joined != NULL;
}
