// The file is an array of pages. Each names its list's next one, whose place is set aside before it is filled.
#include "sim/export/spool.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    PAGE_KEYS = 31 // a page is then about a kilobyte, which each moving body keeps in memory
};

typedef struct tb_key_page {
    uint64_t next;
    tb_key keys[PAGE_KEYS];
} tb_key_page;

static const char *scratch_folder(void) {
    const char *folder = getenv("TMPDIR");
    return folder && *folder ? folder : "/tmp";
}

static bool fail_on_file(tb_error *error) {
    return tb_fail(error, TB_INTERNAL, "a scratch file in %s: %s", scratch_folder(), strerror(errno));
}

static bool open_file(tb_spool *spool) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/tumble-XXXXXX", scratch_folder());
    spool->file = mkstemp(path);
    spool->is_open = spool->file >= 0;
    return spool->is_open && unlink(path) == 0;
}

static bool turn_page(tb_spool *spool, tb_key_list *list, tb_error *error) {
    list->newest->next = spool->page_count++;
    errno = ENOSPC; // what a short write means
    if ((!spool->is_open && !open_file(spool)) ||
        pwrite(spool->file, list->newest, sizeof(tb_key_page), (off_t)(list->last_page * sizeof(tb_key_page))) !=
            sizeof(tb_key_page)) {
        return fail_on_file(error);
    }
    list->last_page = list->newest->next;
    return true;
}

bool tb_spool_add(tb_spool *spool, tb_key_list *list, tb_key key, tb_error *error) {
    if (list->count == 0) {
        list->newest = calloc(1, sizeof(tb_key_page));
        if (!list->newest) {
            return tb_fail_memory(error);
        }
        list->first_time = key.time;
        list->first_page = list->last_page = spool->page_count++;
    } else if (list->count % PAGE_KEYS == 0 && !turn_page(spool, list, error)) {
        return false;
    }
    list->newest->keys[list->count++ % PAGE_KEYS] = key;
    return true;
}

bool tb_spool_read(const tb_spool *spool, const tb_key_list *list, void (*visit)(void *context, const tb_key *key),
                   void *context, tb_error *error) {
    tb_key_page page = {.next = list->first_page};
    for (size_t i = 0; i < list->count; i++) {
        if (i % PAGE_KEYS == 0 && page.next == list->last_page) {
            page = *list->newest;
        } else if (i % PAGE_KEYS == 0 &&
                   pread(spool->file, &page, sizeof page, (off_t)(page.next * sizeof page)) != sizeof page) {
            return fail_on_file(error);
        }
        visit(context, &page.keys[i % PAGE_KEYS]);
    }
    return true;
}

void tb_key_list_free(tb_key_list *list) {
    free(list->newest);
    *list = (tb_key_list){0};
}

void tb_spool_free(tb_spool *spool) {
    if (spool->is_open) {
        close(spool->file);
    }
    *spool = (tb_spool){0};
}
