#include "server/store/tally.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    DIGITS = 20
};

tb_tally tb_tally_read(const char *path) {
    tb_tally tally = {.path = path, .descriptor = open(path, O_RDWR | O_CLOEXEC)};
    char text[DIGITS + 1] = "";
    char *end = text;
    uint64_t count = pread(tally.descriptor, text, DIGITS, 0) == DIGITS ? strtoull(text, &end, 10) : 0;
    tally.count = end == text + DIGITS ? count : 0;
    return tally;
}

bool tb_tally_check(const tb_tally *tally, uint64_t count, const char *place, tb_error *error) {
    return count >= tally->count ||
           tb_fail(error, TB_INTERNAL,
                   "%s: the store is damaged, or is an older copy: it has %" PRIu64 " of the %" PRIu64
                   " commits that were made; to go on without the rest, remove %s",
                   place, count, tally->count, tally->path);
}

void tb_tally_write(tb_tally *tally, uint64_t count) {
    if (tally->path && tally->descriptor < 0) {
        tally->descriptor = open(tally->path, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
    }
    char text[DIGITS + 2];
    snprintf(text, sizeof text, "%0*" PRIu64 "\n", DIGITS, count);
    (void)(tally->descriptor >= 0 && pwrite(tally->descriptor, text, DIGITS + 1, 0) > 0);
}

void tb_tally_close(const tb_tally *tally) {
    if (tally->descriptor >= 0) {
        close(tally->descriptor);
    }
}
