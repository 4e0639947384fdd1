#include "server/cli/files.h"

#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <string.h>
#include <strings.h>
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

static bool is_same_file(const struct stat *a, const struct stat *b) {
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

// `old` is NULL if there is no file yet.
static FILE *open_replacement(tb_output *output, const struct stat *old) {
    output->target = old ? realpath(output->path, NULL) : strdup(output->path); // a symbolic link stays one
    char *temporary = NULL;
    if (!output->target || asprintf(&temporary, "%s.%ld.part", output->target, (long)getpid()) < 0) {
        return NULL;
    }
    FILE *stream = fopen(temporary, "wbx");
    if (!stream) {
        free(temporary);
        return NULL;
    }
    if (old) {
        fchmod(fileno(stream), old->st_mode & (S_IRWXU | S_IRWXG | S_IRWXO));
    }
    output->temporary = temporary;
    return stream;
}

static bool fail_on_output(const tb_output *output, tb_error *error) {
    return fail_with_errno(error) || tb_fail_at(error, "%s", output->path);
}

bool tb_open_output(tb_output *output, const char *path, tb_error *error) {
    *output = (tb_output){.path = path};
    struct stat old;
    struct stat standard;
    if (stat(path, &old) != 0) {
        output->stream = open_replacement(output, NULL);
    } else if (fstat(STDOUT_FILENO, &standard) == 0 && is_same_file(&old, &standard)) {
        output->stream = stdout;
    } else {
        output->stream = S_ISREG(old.st_mode) ? open_replacement(output, &old) : fopen(path, "wb");
    }
    return output->stream || fail_on_output(output, error);
}

static bool close_stream(tb_output *output) {
    FILE *stream = output->stream;
    output->stream = NULL;
    return !stream || stream == stdout || fclose(stream) == 0;
}

bool tb_finish_output(tb_output *output, tb_error *error) {
    FILE *stream = output->stream;
    bool is_whole = fflush(stream) == 0 && !ferror(stream) && (!output->temporary || fsync(fileno(stream)) == 0) &&
                    close_stream(output) && (!output->temporary || rename(output->temporary, output->target) == 0);
    if (is_whole) {
        free(output->temporary);
        output->temporary = NULL;
    } else {
        fail_on_output(output, error);
    }
    tb_discard_output(output);
    return is_whole;
}

void tb_discard_output(tb_output *output) {
    close_stream(output);
    if (output->temporary) {
        unlink(output->temporary);
    }
    free(output->temporary);
    free(output->target);
    *output = (tb_output){0};
}

bool tb_save_file(const char *path, tb_file_writer *writer, const void *context, tb_error *error) {
    tb_output output;
    bool is_saved = tb_open_output(&output, path, error) &&
                    (writer(output.stream, context, error) || tb_fail_at(error, "%s", path)) &&
                    tb_finish_output(&output, error);
    tb_discard_output(&output);
    return is_saved;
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

// Gives the file's name, or NULL if its folder cannot be found.
static const char *find_folder(const char *path, struct stat *status) {
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%s", path);
    const char *slash = strrchr(path, '/');
    return stat(dirname(folder), status) != 0 ? NULL : slash ? slash + 1 : path;
}

bool tb_is_one_file(const char *path, const char *other) {
    struct stat a;
    struct stat b;
    if (!path || !other) {
        return false;
    }
    if (stat(path, &a) == 0) {
        return S_ISREG(a.st_mode) && stat(other, &b) == 0 && is_same_file(&a, &b);
    }
    const char *name = find_folder(path, &a);
    const char *other_name = find_folder(other, &b);
    return name && other_name && is_same_file(&a, &b) && strcmp(name, other_name) == 0;
}

bool tb_has_extension(const char *path, const char *extension) {
    const char *dot = strrchr(path, '.');
    return strcasecmp(dot && !strchr(dot, '/') ? dot : "", extension) == 0;
}
