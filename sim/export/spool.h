// Many lists of animation keys that grow side by side, kept in a scratch file so that memory does not grow with them.
#pragma once

#include "sim/base/error.h"
#include "sim/math/transform.h"

#include <stddef.h>
#include <stdint.h>

typedef struct tb_key {
    float time;
    tb_transform pose;
} tb_key;

// All zeros is an empty spool. Its file is made when first needed, in TMPDIR, and has no name.
typedef struct tb_spool {
    bool is_open;
    int file;
    uint64_t page_count;
} tb_spool;

// All zeros is an empty list.
typedef struct tb_key_list {
    size_t count;
    float first_time;
    uint64_t first_page, last_page;
    struct tb_key_page *newest; // the last page, which is in memory
} tb_key_list;

bool tb_spool_add(tb_spool *spool, tb_key_list *list, tb_key key, tb_error *error);

// Calls `visit` for each key of a list, in order.
bool tb_spool_read(const tb_spool *spool, const tb_key_list *list, void (*visit)(void *context, const tb_key *key),
                   void *context, tb_error *error);

void tb_key_list_free(tb_key_list *list);
void tb_spool_free(tb_spool *spool);
