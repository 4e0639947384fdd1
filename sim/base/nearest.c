#include "sim/base/nearest.h"

#include <ctype.h>
#include <string.h>

enum {
    LONGEST_COMPARED = 64,
    SHORTEST_PART = 3,
    PART_DISTANCE = 2,
};

static size_t smaller(size_t a, size_t b) {
    return a < b ? a : b;
}

// Levenshtein's distance, ignoring case, one row at a time.
static size_t edit_distance(const char *from, const char *to) {
    size_t from_length = strnlen(from, LONGEST_COMPARED);
    size_t to_length = strnlen(to, LONGEST_COMPARED);
    size_t row[LONGEST_COMPARED + 1];
    for (size_t j = 0; j <= to_length; j++) {
        row[j] = j;
    }
    for (size_t i = 0; i < from_length; i++) {
        size_t diagonal = row[0]++;
        for (size_t j = 0; j < to_length; j++) {
            size_t replaced = diagonal + (tolower((unsigned char)from[i]) != tolower((unsigned char)to[j]));
            diagonal = row[j + 1];
            row[j + 1] = smaller(replaced, smaller(row[j], row[j + 1]) + 1);
        }
    }
    return row[to_length];
}

void tb_nearest_offer(tb_nearest *nearest, const char *known) {
    size_t distance = edit_distance(nearest->wanted, known);
    // People shorten names as often as they garble them: "velocity" is near "linear_velocity".
    if (strlen(nearest->wanted) >= SHORTEST_PART && strcasestr(known, nearest->wanted)) {
        distance = smaller(distance, PART_DISTANCE);
    }
    if (!nearest->best || distance < nearest->distance) {
        nearest->best = known;
        nearest->distance = distance;
    }
}
