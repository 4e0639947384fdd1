#include "server/cli/settings.h"

#include "proto/json_syntax.h"
#include "server/cli/files.h"
#include "sim/base/nearest.h"

#include <ctype.h>
#include <string.h>

#define OPERANDS_KEY "scenes"

// "game-port" is game_port as a key, and TUMBLE_GAME_PORT as a variable. NULL when memory runs out.
static char *spell(const tb_flag *flag, bool is_variable, tb_arena *arena) {
    char *name = tb_arena_format(arena, "%s%s", is_variable ? "TUMBLE_" : "", flag->name);
    for (char *at = name; at && *at; at++) {
        *at = (char)(*at == '-' ? '_' : is_variable ? toupper((unsigned char)*at) : *at);
    }
    return name;
}

// Marks it as given, and returns whether it was not before.
static bool claim(const tb_syntax *syntax, const tb_flag *flag, tb_operands *operands) {
    uint64_t bit = UINT64_C(1) << (flag - syntax->flags);
    bool is_free = !(operands->given_flags & bit);
    operands->given_flags |= bit;
    return is_free;
}

// An empty variable counts as unset, as Compose and systemd files expect.
static bool read_variables(const tb_syntax *syntax, tb_arena *arena, tb_operands *operands, tb_error *error) {
    for (const tb_flag *flag = syntax->flags; flag < syntax->flags + syntax->flag_count; flag++) {
        const char *name = spell(flag, true, arena);
        if (!name) {
            return tb_fail_memory(error);
        }
        const char *value = getenv(name);
        if (value && *value && claim(syntax, flag, operands) && !flag->set(flag, value, error)) {
            return tb_fail_at(error, "%s", name);
        }
    }
    return true;
}

// As a flag would give it. NULL, with `error` set, on failure.
static char *text_of(const cJSON *value, tb_arena *arena, tb_error *error) {
    if (!cJSON_IsString(value) && !cJSON_IsNumber(value) && !cJSON_IsBool(value)) {
        tb_error_set(error, TB_INVALID, "it must be a string, a number, true or false");
        return NULL;
    }
    char *text = cJSON_IsNumber(value)   ? tb_arena_format(arena, "%.17g", value->valuedouble)
                 : cJSON_IsString(value) ? tb_arena_format(arena, "%s", value->valuestring)
                                         : tb_arena_format(arena, "%s", cJSON_IsTrue(value) ? "true" : "false");
    if (!text) {
        (void)tb_fail_memory(error);
    }
    return text;
}

static bool read_operands(const tb_syntax *syntax, const cJSON *list, tb_arena *arena, tb_operands *operands,
                          tb_error *error) {
    size_t count = (size_t)cJSON_GetArraySize(list);
    if (!cJSON_IsArray(list) || count > syntax->max_operands) {
        return tb_fail(error, TB_INVALID, "it must be a list of at most %zu paths", syntax->max_operands);
    }
    if (operands->count > 0) {
        return true;
    }
    operands->items = TB_NEW(arena, char *, count);
    if (!operands->items) {
        return tb_fail_memory(error);
    }
    for (const cJSON *path = list->child; path; path = path->next) {
        if (!(operands->items[operands->count++] = text_of(path, arena, error))) {
            return false;
        }
    }
    return true;
}

// As game_port, gamePort or game-port.
static bool is_key_of(const tb_flag *flag, const char *key) {
    for (const char *name = flag->name; *name; name++, key++) {
        if (*name == '-' && *key == toupper((unsigned char)name[1])) {
            name++;
        } else if (*key != *name && !(*name == '-' && *key == '_')) {
            return false;
        }
    }
    return *key == '\0';
}

static const tb_flag *find_key(const tb_syntax *syntax, const char *key, tb_arena *arena, tb_error *error) {
    tb_nearest nearest = {.wanted = key};
    tb_nearest_offer(&nearest, OPERANDS_KEY);
    for (const tb_flag *flag = syntax->flags; flag < syntax->flags + syntax->flag_count; flag++) {
        const char *name = spell(flag, false, arena);
        if (!name) {
            (void)tb_fail_memory(error);
            return NULL;
        }
        if (is_key_of(flag, key)) {
            return flag;
        }
        tb_nearest_offer(&nearest, name);
    }
    tb_error_set(error, TB_INVALID, "unknown key; the nearest is \"%s\"", nearest.best);
    return NULL;
}

static bool read_member(const tb_syntax *syntax, const cJSON *member, tb_arena *arena, tb_operands *operands,
                        tb_error *error) {
    if (strcmp(member->string, OPERANDS_KEY) == 0) {
        return read_operands(syntax, member, arena, operands, error);
    }
    const tb_flag *flag = find_key(syntax, member->string, arena, error);
    if (!flag || cJSON_IsNull(member) || !claim(syntax, flag, operands)) {
        return flag != NULL;
    }
    if (flag->value_name && cJSON_IsBool(member)) {
        return tb_fail(error, TB_INVALID, "it is not a switch; leave it out, or give null, for the default");
    }
    const char *text = text_of(member, arena, error);
    return text && flag->set(flag, text, error);
}

static bool read_object(const tb_syntax *syntax, const cJSON *object, tb_arena *arena, tb_operands *operands,
                        tb_error *error) {
    if (!cJSON_IsObject(object)) {
        return tb_fail(error, TB_INVALID, "the settings must be a JSON object");
    }
    for (const cJSON *member = object->child; member; member = member->next) {
        bool is_first = cJSON_GetObjectItemCaseSensitive(object, member->string) == member;
        if (is_first ? !read_member(syntax, member, arena, operands, error)
                     : !tb_fail(error, TB_INVALID, "it is given twice")) {
            return tb_fail_at(error, "%.100s", member->string);
        }
    }
    return true;
}

static bool read_file(const tb_syntax *syntax, const char *path, tb_arena *arena, tb_operands *operands,
                      tb_error *error) {
    tb_bytes content;
    if (!tb_load_file(path, arena, &content, error)) {
        return false;
    }
    cJSON *tree = tb_parse_json(content, arena, error);
    bool is_read = tree && read_object(syntax, tree, arena, operands, error);
    cJSON_Delete(tree);
    return is_read || tb_fail_at(error, "%s", path);
}

bool tb_read_settings(const tb_syntax *syntax, const char *const *path, tb_arena *arena, tb_operands *operands,
                      tb_error *error) {
    return read_variables(syntax, arena, operands, error) &&
           (!*path || read_file(syntax, *path, arena, operands, error));
}
