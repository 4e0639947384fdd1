// The files that the command line names. Every error starts with the path.
#pragma once

#include "sim/base/array.h"

#include <stdio.h>

// Takes pipes as well as files.
bool tb_load_file(const char *path, tb_arena *arena, tb_bytes *content, tb_error *error);

// A file that is written bit by bit, and takes its place only when it is finished. All zeros is one that is not open.
typedef struct tb_output {
    FILE *stream;
    const char *path;
    char *target, *temporary; // both NULL for a device or a pipe, which is simply written to
} tb_output;

// Follow it with one of the next two, whatever the result.
bool tb_open_output(tb_output *output, const char *path, tb_error *error);
bool tb_finish_output(tb_output *output, tb_error *error);
void tb_discard_output(tb_output *output);

// Need not check its writes: the stream remembers a failure.
typedef bool tb_file_writer(FILE *stream, const void *context, tb_error *error);

// The file is replaced whole or left as it was. A device or a pipe is simply written to.
bool tb_save_file(const char *path, tb_file_writer *writer, const void *context, tb_error *error);

// Writes the tb_bytes that `context` points to.
tb_file_writer tb_write_bytes;

// Finds a path that cannot or must not be saved to before the work starts. `path` may be NULL, for no output.
bool tb_check_output(const char *path, const char *input_path, tb_error *error);

// Whether two paths lead to one ordinary file, which need not exist yet. Either may be NULL.
bool tb_is_one_file(const char *path, const char *other);

// In any case. `extension` has its dot, and is empty for a name that has none.
bool tb_has_extension(const char *path, const char *extension);
