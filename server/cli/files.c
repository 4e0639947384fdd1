#include "server/cli/files.h"

#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    READ_SIZE = 65536
};

// An endless device must end in an error before it ends in the kernel's killing something.
#define LARGEST_FILE ((size_t)4 << 30)

static bool fail_with_errno(tb_error *error) {
    return tb_fail(error, errno == ENOENT ? TB_NOT_FOUND : TB_INVALID, "%s", strerror(errno));
}

static bool read_stream(FILE *stream, tb_arena *arena, tb_bytes *content, tb_error *error) {
    struct stat status;
    size_t expected = fstat(fileno(stream), &status) == 0 && S_ISREG(status.st_mode) ? (size_t)status.st_size : 0;
    TB_ARRAY(uint8_t) bytes = {0};
    while (!feof(stream) && !ferror(stream)) {
        size_t wanted = (bytes.count > expected ? bytes.count : expected) + READ_SIZE;
        if (wanted > LARGEST_FILE) {
            return tb_fail(error, TB_TOO_LARGE, "the file is larger than %zu GiB", LARGEST_FILE >> 30);
        }
        if (!tb_reserve_in(arena, &bytes, wanted)) {
            return tb_fail_memory(error);
        }
        bytes.count += fread(bytes.items + bytes.count, 1, wanted - bytes.count, stream);
    }
    *content = (tb_bytes){bytes.items, bytes.count};
    return !ferror(stream) || fail_with_errno(error);
}

bool tb_load_file(const char *path, tb_arena *arena, tb_bytes *content, tb_error *error) {
    FILE *stream = fopen(path, "rb");
    bool is_read = stream ? read_stream(stream, arena, content, error) : fail_with_errno(error);
    if (stream) {
        fclose(stream);
    }
    return is_read || tb_fail_at(error, "%s", path);
}

bool tb_write_bytes(FILE *stream, const void *context, tb_error *error) {
    const tb_bytes *bytes = context;
    return fwrite(bytes->data, 1, bytes->size, stream) == bytes->size || fail_with_errno(error);
}

// Closes `stream`, which is NULL if opening it has just failed.
static bool fill(FILE *stream, bool durable, tb_file_writer *writer, const void *context, tb_error *error) {
    if (!stream) {
        return fail_with_errno(error);
    }
    bool is_written = writer(stream, context, error);
    if (is_written && (fflush(stream) != 0 || ferror(stream) || (durable && fsync(fileno(stream)) != 0))) {
        is_written = fail_with_errno(error);
    }
    bool is_closed = fclose(stream) == 0;
    return is_written && (is_closed || fail_with_errno(error));
}

// `old` is NULL if there is no file yet.
static bool replace(const char *path, const struct stat *old, tb_file_writer *writer, const void *context,
                    tb_error *error) {
    char temporary[PATH_MAX + 32];
    snprintf(temporary, sizeof temporary, "%s.%ld.part", path, (long)getpid());
    FILE *stream = fopen(temporary, "wbx");
    if (!stream) {
        return fail_with_errno(error);
    }
    if (old) {
        fchmod(fileno(stream), old->st_mode & (S_IRWXU | S_IRWXG | S_IRWXO));
    }
    if (fill(stream, true, writer, context, error) && (rename(temporary, path) == 0 || fail_with_errno(error))) {
        return true;
    }
    unlink(temporary);
    return false;
}

static bool is_same_file(const struct stat *a, const struct stat *b) {
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

static bool save(const char *path, tb_file_writer *writer, const void *context, tb_error *error) {
    struct stat old;
    if (stat(path, &old) != 0) {
        return replace(path, NULL, writer, context, error);
    }
    struct stat output;
    if (fstat(STDOUT_FILENO, &output) == 0 && is_same_file(&old, &output)) {
        return writer(stdout, context, error);
    }
    if (!S_ISREG(old.st_mode)) {
        return fill(fopen(path, "wb"), false, writer, context, error);
    }
    // A symbolic link stays one.
    char target[PATH_MAX];
    return realpath(path, target) ? replace(target, &old, writer, context, error) : fail_with_errno(error);
}

bool tb_save_file(const char *path, tb_file_writer *writer, const void *context, tb_error *error) {
    return save(path, writer, context, error) || tb_fail_at(error, "%s", path);
}

static bool check_output(const char *path, const char *input_path, tb_error *error) {
    struct stat output;
    if (stat(path, &output) != 0) {
        char folder[PATH_MAX];
        snprintf(folder, sizeof folder, "%s", path);
        return access(dirname(folder), W_OK | X_OK) == 0 || fail_with_errno(error);
    }
    struct stat input;
    if (S_ISREG(output.st_mode) && stat(input_path, &input) == 0 && is_same_file(&input, &output)) {
        return tb_fail(error, TB_INVALID, "this is the scene itself, which writing would destroy");
    }
    if (S_ISDIR(output.st_mode)) {
        return tb_fail(error, TB_INVALID, "%s", strerror(EISDIR));
    }
    return access(path, W_OK) == 0 || fail_with_errno(error);
}

bool tb_check_output(const char *path, const char *input_path, tb_error *error) {
    return !path || check_output(path, input_path, error) || tb_fail_at(error, "%s", path);
}
