// JSON to a message, and the text of a flag to one field.
#include "proto/base64.h"
#include "proto/codec.h"
#include "proto/fields.h"
#include "proto/json_syntax.h"
#include "sim/base/nearest.h"
#include "sim/base/text.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

enum {
    LONGEST_NAME = 64
};

typedef struct reader {
    tb_arena *arena;
    tb_error *error;
    int depth;
} reader;

static bool read_message(reader *self, const tb_message_type *type, const cJSON *json, void *message,
                         const tb_place *place);

static bool fail_type(reader *self, const char *expected, const cJSON *json, const tb_place *place) {
    if (cJSON_IsString(json)) {
        return tb_invalid_in(place, self->error, "expected %s, not \"%.60s\"", expected, json->valuestring);
    }
    if (cJSON_IsNumber(json)) {
        return tb_invalid_in(place, self->error, "expected %s, not %.15g", expected, json->valuedouble);
    }
    const char *found = cJSON_IsArray(json) ? "a list" : "an object";
    if (cJSON_IsBool(json)) {
        found = cJSON_IsTrue(json) ? "true" : "false";
    }
    return tb_invalid_in(place, self->error, "expected %s, not %s", expected, cJSON_IsNull(json) ? "null" : found);
}

static bool is_made_of(const char *text, const char *characters) {
    return text && text[0] && text[strspn(text, characters)] == '\0';
}

// Protobuf's JSON allows any number to be in quotes.
static bool get_number(const cJSON *json, double *number) {
    *number = json->valuedouble;
    if (!is_made_of(json->valuestring, "0123456789+-.eE")) {
        return cJSON_IsNumber(json);
    }
    char *end = NULL;
    *number = strtod(json->valuestring, &end);
    return *end == '\0';
}

static bool read_integer(reader *self, const tb_field *field, const cJSON *json, void *value, const tb_place *place) {
    double number = 0;
    if (!get_number(json, &number) || number != floor(number)) {
        return fail_type(self, "a whole number", json, place);
    }
    if (number < 0 && field->kind != TB_FIELD_INT32) {
        return fail_type(self, "a whole number that is not negative", json, place);
    }
    if (fabs(number) < 0x1p53) {
        return tb_store_integer(field, (uint64_t)(int64_t)number, value, place, self->error);
    }
    if (field->kind == TB_FIELD_UINT64 && is_made_of(json->valuestring, "0123456789")) {
        errno = 0;
        *(uint64_t *)value = strtoull(json->valuestring, NULL, 10);
        if (errno == 0) {
            return true;
        }
    } else if (field->kind == TB_FIELD_UINT64 && number < 0x1p64) {
        return tb_invalid_in(place, self->error, "a number of 2^53 or more loses digits; put it in quotes");
    }
    return tb_invalid_in(place, self->error, "%g is out of range", number);
}

static bool read_enum(reader *self, const tb_field *field, const cJSON *json, void *value, const tb_place *place) {
    for (const tb_enum_value *known = field->values; known->name; known++) {
        if (cJSON_IsString(json) ? strcasecmp(json->valuestring, known->name) == 0
                                 : cJSON_IsNumber(json) && json->valuedouble == known->number) {
            *(int32_t *)value = known->number;
            return true;
        }
    }
    char expected[320] = "one of";
    for (const tb_enum_value *known = field->values; known->name; known++) {
        size_t length = strlen(expected);
        snprintf(expected + length, sizeof expected - length, " %s%s", known->name, known[1].name ? "," : "");
    }
    return fail_type(self, expected, json, place);
}

static bool read_text(reader *self, const tb_field *field, const cJSON *json, void *value, const tb_place *place) {
    if (!cJSON_IsString(json)) {
        return fail_type(self, "a string", json, place);
    }
    tb_bytes text = {(const uint8_t *)json->valuestring, strlen(json->valuestring)};
    if (field->kind == TB_FIELD_STRING) {
        // A malformed \u escape, or a flag, can bring in what the check of the whole text did not see.
        if (tb_utf8_span(text) != text.size) {
            return tb_invalid_in(place, self->error, "the text is not UTF-8");
        }
        return tb_store_bytes(field, text, self->arena, value) || tb_fail_arena(place, self->arena, self->error);
    }
    uint8_t *data = TB_NEW(self->arena, uint8_t, text.size / 4 * 3 + 3);
    if (!data) {
        return tb_fail_arena(place, self->arena, self->error);
    }
    tb_bytes *bytes = value;
    bytes->data = data;
    return tb_base64_read(json->valuestring, data, &bytes->size) || fail_type(self, "base64", json, place);
}

static bool read_value(reader *self, const tb_field *field, const cJSON *json, void *value, const tb_place *place) {
    double number = 0;
    switch (field->kind) {
    case TB_FIELD_FLOAT:
    case TB_FIELD_DOUBLE:
        return get_number(json, &number) ? tb_store_real(field, number, value, place, self->error)
                                         : fail_type(self, "a number", json, place);
    case TB_FIELD_BOOL:
        *(bool *)value = cJSON_IsTrue(json);
        return cJSON_IsBool(json) || fail_type(self, "true or false", json, place);
    case TB_FIELD_ENUM:
        return read_enum(self, field, json, value, place);
    case TB_FIELD_STRING:
    case TB_FIELD_BYTES:
        return read_text(self, field, json, value, place);
    case TB_FIELD_MESSAGE:
        return read_message(self, field->message, json, value, place);
    default:
        return read_integer(self, field, json, value, place);
    }
}

static bool read_list(reader *self, const tb_field *field, const cJSON *json, void *message, tb_place place) {
    if (!cJSON_IsArray(json)) {
        return fail_type(self, field->form == TB_FORM_VECTOR ? "a list of numbers" : "a list", json, &place);
    }
    size_t count = (size_t)cJSON_GetArraySize(json);
    if (count == 0) {
        return true;
    }
    if (field->form == TB_FORM_VECTOR && count != field->length) {
        return tb_fail_vector_length(&place, field, count, self->error);
    }
    unsigned char *values = tb_field_add(field, message, count, self->arena);
    if (!values) {
        return tb_fail_arena(&place, self->arena, self->error);
    }
    place.index = 0;
    for (const cJSON *item = json->child; item; item = item->next, place.index++) {
        if (!read_value(self, field, item, values + place.index * field->value_size, &place)) {
            return false;
        }
    }
    return true;
}

static const char *nearest_name(const tb_message_type *type, const char *name) {
    tb_nearest nearest = {.wanted = name};
    for (size_t i = 0; i < type->field_count; i++) {
        tb_nearest_offer(&nearest, type->fields[i].name);
    }
    return nearest.best;
}

static bool fail_unknown_key(reader *self, const tb_message_type *type, const char *key, const tb_place *place) {
    const char *nearest = nearest_name(type, key);
    if (!nearest) {
        return tb_invalid_in(place, self->error, "unknown key \"%.60s\"; this object takes none", key);
    }
    return tb_invalid_in(place, self->error, "unknown key \"%.60s\"; did you mean \"%s\"?", key, nearest);
}

// The member of `field`'s oneof that the message already has, if any.
static const tb_field *find_rival(const tb_message_type *type, const tb_field *field, const void *message) {
    for (size_t i = 0; field->form == TB_FORM_ONEOF && i < type->field_count; i++) {
        const tb_field *other = &type->fields[i];
        if (other->form == TB_FORM_ONEOF && other->presence_offset == field->presence_offset &&
            tb_field_values(other, message).count > 0) {
            return other;
        }
    }
    return NULL;
}

static bool read_field(reader *self, const tb_message_type *type, const tb_field *field, const cJSON *json,
                       void *message, const tb_place *parent) {
    const tb_field *rival = find_rival(type, field, message);
    if (rival) {
        return tb_invalid_in(parent, self->error, "has both \"%s\" and \"%s\", and may have only one", rival->name,
                             field->name);
    }
    tb_place place = {parent, field->name, TB_NO_INDEX};
    return tb_is_repeated(field) ? read_list(self, field, json, message, place)
                                 : read_value(self, field, json, tb_field_add(field, message, 1, self->arena), &place);
}

static bool read_message(reader *self, const tb_message_type *type, const cJSON *json, void *message,
                         const tb_place *place) {
    if (!cJSON_IsObject(json)) {
        return fail_type(self, "an object", json, place);
    }
    if (++self->depth > TB_DEEPEST_MESSAGE) {
        return tb_invalid_in(place, self->error, "objects are nested too deeply");
    }
    uint64_t seen = 0;
    for (const cJSON *member = json->child; member; member = member->next) {
        const tb_field *field = tb_field_named(type, member->string);
        if (!field) {
            return fail_unknown_key(self, type, member->string, place);
        }
        uint64_t bit = (uint64_t)1 << (field - type->fields);
        if (seen & bit) {
            return tb_invalid_in(place, self->error, "the key \"%s\" appears twice", field->name);
        }
        seen |= bit;
        if (!cJSON_IsNull(member) && !read_field(self, type, field, member, message, place)) {
            return false;
        }
    }
    self->depth--;
    return true;
}

bool tb_decode_json(const tb_message_type *type, tb_bytes input, tb_arena *arena, void *message, tb_error *error) {
    memset(message, 0, type->size);
    cJSON *json = tb_parse_json(input, arena, error);
    bool read = json && read_message(&(reader){.arena = arena, .error = error}, type, json, message, NULL);
    cJSON_Delete(json);
    return read;
}

static void respell(const char *name, char from, char to, char spelled[LONGEST_NAME]) {
    snprintf(spelled, LONGEST_NAME, "%s", name);
    for (char *at = strchr(spelled, from); at; at = strchr(at, from)) {
        *at = to;
    }
}

// The cJSON type of a flag's text, where a bool is wanted.
static int type_of_switch(const char *text) {
    static const char *const words[] = {"false", "true", "0", "1", "no", "yes", "off", "on"};
    for (size_t i = 0; i < TB_COUNT(words); i++) {
        if (strcasecmp(text, words[i]) == 0) {
            return i % 2 ? cJSON_True : cJSON_False;
        }
    }
    return text[0] ? cJSON_String : cJSON_True;
}

// NULL, with `error` naming the nearest, if there is none.
static const tb_field *find_option(const tb_message_type *type, const char *name, tb_error *error) {
    char spelled[LONGEST_NAME];
    respell(name, '-', '_', spelled);
    const tb_field *field = tb_field_named(type, spelled);
    if (!field && type->field_count == 0) {
        tb_error_set(error, TB_INVALID, "unknown option \"%.60s\"", name);
    } else if (!field) {
        respell(nearest_name(type, spelled), '_', '-', spelled);
        tb_error_set(error, TB_INVALID, "unknown option \"%.60s\"; did you mean \"%s\"?", name, spelled);
    }
    return field;
}

static bool read_word(reader *self, const tb_field *field, const char *word, void *message, const tb_place *place) {
    cJSON json = {.type = field->kind == TB_FIELD_BOOL ? type_of_switch(word) : cJSON_String,
                  .valuestring = (char *)word};
    void *value = tb_field_add(field, message, 1, self->arena);
    return value ? read_value(self, field, &json, value, place) : tb_fail_arena(place, self->arena, self->error);
}

bool tb_set_field(const tb_message_type *type, void *message, const char *name, const char *text, tb_arena *arena,
                  tb_error *error) {
    const tb_field *field = find_option(type, name, error);
    if (!field) {
        return false;
    }
    tb_place place = {NULL, name, TB_NO_INDEX};
    reader self = {.arena = arena, .error = error};
    if (field->form == TB_FORM_VECTOR || field->kind == TB_FIELD_MESSAGE) {
        return tb_invalid_in(&place, error, "cannot be set from one word");
    }
    text = text ? text : "";
    if (field->form != TB_FORM_LIST) {
        return read_word(&self, field, text, message, &place);
    }
    do {
        text += strspn(text, " ");
        size_t length = strcspn(text, ",");
        const char *word = tb_arena_copy(arena, text, length);
        if (!(word ? read_word(&self, field, word, message, &place) : tb_fail_arena(&place, arena, error))) {
            return false;
        }
        text += length;
    } while (*text++ == ',');
    return true;
}
