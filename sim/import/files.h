// The files that a scene names: those on disk for the command line, and only its own zip's for an upload.
#pragma once

#include "sim/import/archive.h"

// With neither a folder nor an archive there are no files, and only data URIs can be read.
typedef struct tb_files {
    const char *folder;
    tb_archive *archive;
    const char *base; // the folder in the archive that paths start from; NULL for its top
} tb_files;

// Reads a path, with either kind of slash and with or without percent-escapes, or a base64 data URI.
// A missing file is TB_NOT_FOUND; a path that leaves an upload is TB_INVALID.
bool tb_files_read(const tb_files *files, const char *reference, tb_arena *arena, tb_bytes *content, tb_error *error);

// The files as the one at `path` sees them. False when memory runs out.
bool tb_files_beside(const tb_files *files, const char *path, tb_arena *arena, tb_files *beside);

bool tb_is_data_uri(const char *reference);
