#include "server/host/world_name.h"

#include "server/host/limits.h"

#include <string.h>

bool tb_is_world_name_character(char character) {
    bool is_letter = (character >= 'a' && character <= 'z') || (character >= 'A' && character <= 'Z');
    return is_letter || (character >= '0' && character <= '9') || (character && strchr("._-", character));
}

bool tb_check_world_name(const char *name, tb_error *error) {
    if (!name || !name[0]) {
        return tb_fail(error, TB_INVALID, "the request names no world");
    }
    size_t length = 0;
    while (tb_is_world_name_character(name[length])) {
        length++;
    }
    if (name[length] || length > TB_LIMIT_WORLD_NAME || name[0] == '.') {
        return tb_fail(error, TB_INVALID,
                       "\"%.100s\" is not a world's name, which is up to %d of A-Z, a-z, 0-9, '_', '-' and '.', "
                       "and does not start with '.'",
                       name, TB_LIMIT_WORLD_NAME);
    }
    return true;
}
