// The files that the command line names. Every error starts with the path.
#pragma once

#include "sim/base/array.h"

#include <stdio.h>

// Takes pipes as well as files.
bool tb_load_file(const char *path, tb_arena *arena, tb_bytes *content, tb_error *error);

// Need not check its writes: the stream remembers a failure.
typedef bool tb_file_writer(FILE *stream, const void *context, tb_error *error);

// The file is replaced whole or left as it was. A device or a pipe is simply written to.
bool tb_save_file(const char *path, tb_file_writer *writer, const void *context, tb_error *error);

// Writes the tb_bytes that `context` points to.
tb_file_writer tb_write_bytes;

// Finds a path that cannot or must not be saved to before the work starts. `path` may be NULL, for no output.
bool tb_check_output(const char *path, const char *input_path, tb_error *error);
