// A zip in memory, with bounds on what it may inflate to.
#pragma once

#include "sim/base/array.h"

typedef struct tb_archive_entry {
    const char *path; // tidy, with forward slashes
    uint64_t index;
    uint64_t size;
} tb_archive_entry;

typedef struct tb_archive {
    struct zip *zip;
    TB_ARRAY(tb_archive_entry) entries; // its files, without folders and the hidden files that systems add
    uint64_t inflated;                  // bytes read so far
} tb_archive;

bool tb_is_archive(tb_bytes content);

// `content` and `arena` must outlive the archive. Close it even if this fails.
bool tb_archive_open(tb_archive *archive, tb_bytes content, tb_arena *arena, tb_error *error);
void tb_archive_close(tb_archive *archive);

// The entry of that path, or else one that differs only in case, as it may on Windows and macOS, or else NULL.
const tb_archive_entry *tb_archive_find(const tb_archive *archive, const char *path);

bool tb_archive_read(tb_archive *archive, const tb_archive_entry *entry, tb_arena *arena, tb_bytes *content,
                     tb_error *error);

// Takes ".", ".." and doubled slashes out of a path and turns backslashes round. False if it climbs above its start.
bool tb_tidy_path(char *path);
