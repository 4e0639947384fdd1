// For every engine's runner, in C or C++, so that all are measured alike.
#pragma once

#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// The pages of heap and stack that the process holds, once it has given back what is free.
static inline long resident_bytes(void) {
    malloc_trim(0);
    FILE *status = fopen("/proc/self/status", "r");
    char line[256];
    long kilobytes = 0;
    while (status && fgets(line, sizeof line, status)) {
        if (strncmp(line, "RssAnon:", 8) == 0) {
            kilobytes = strtol(line + 8, NULL, 10);
        }
    }
    if (status) {
        fclose(status);
    }
    return 1024 * kilobytes;
}
