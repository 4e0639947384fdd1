#include "sim/scene/patch.h"

#include "proto/fields.h"

#include <string.h>

enum {
    LEADING_FIELDS = 3 // the target's name, its id, and `clear`
};

static const tb_field *find_field(const tb_message_type *type, size_t first, const char *name) {
    for (size_t i = first; name && i < type->field_count; i++) {
        if (strcmp(type->fields[i].name, name) == 0 || strcmp(type->fields[i].camel_name, name) == 0) {
            return &type->fields[i];
        }
    }
    return NULL;
}

static size_t size_of(const tb_field *field) {
    if (field->form == TB_FORM_LIST) {
        return sizeof(TB_ARRAY(char));
    }
    return field->value_size * (field->form == TB_FORM_VECTOR ? field->length : 1);
}

// `value` is NULL for the default.
static void set_field(const tb_field *field, void *message, const void *value) {
    unsigned char *bytes = message;
    if (field->form == TB_FORM_ONEOF) {
        pb_size_t *which = (pb_size_t *)(bytes + field->presence_offset);
        if (!value && *which != field->number) {
            return; // the memory is another field's
        }
        *which = value ? (pb_size_t)field->number : 0;
    }
    if (value) {
        memcpy(bytes + field->offset, value, size_of(field));
    } else {
        memset(bytes + field->offset, 0, size_of(field));
    }
    if (field->form == TB_FORM_OPTIONAL) {
        *(bool *)(bytes + field->presence_offset) = value != NULL;
    } else if (field->form == TB_FORM_VECTOR) {
        *(pb_size_t *)(bytes + field->presence_offset) = value ? (pb_size_t)field->length : 0;
    }
}

static bool is_set(tb_patch patch, const tb_field *field) {
    return !tb_field_is_default(field, tb_field_values(field, patch.message));
}

static bool touches(tb_patch patch, const tb_field *field) {
    for (size_t i = 0; i < patch.clear_count; i++) {
        if (find_field(patch.type, LEADING_FIELDS, patch.clear[i]) == field) {
            return true;
        }
    }
    return is_set(patch, field);
}

bool tb_patch_touches(tb_patch patch, const char *name) {
    return touches(patch, find_field(patch.type, LEADING_FIELDS, name));
}

bool tb_patch_touches_only(tb_patch patch, const char *const *names, size_t count) {
    size_t others = 0;
    for (size_t i = LEADING_FIELDS; i < patch.type->field_count; i++) {
        others += touches(patch, &patch.type->fields[i]);
    }
    for (size_t i = 0; i < count; i++) {
        others -= tb_patch_touches(patch, names[i]);
    }
    return others == 0;
}

bool tb_apply_patch(tb_patch patch, const tb_message_type *type, void *message, tb_error *error) {
    for (size_t i = 0; i < patch.clear_count; i++) {
        const tb_field *field = find_field(patch.type, LEADING_FIELDS, patch.clear[i]);
        if (!field) {
            return tb_fail(error, TB_INVALID, "clear[%zu]: \"%s\" is no field that this command can change", i,
                           patch.clear[i] ? patch.clear[i] : "");
        }
        set_field(find_field(type, 0, field->name), message, NULL);
    }
    for (size_t i = LEADING_FIELDS; i < patch.type->field_count; i++) {
        const tb_field *field = &patch.type->fields[i];
        if (is_set(patch, field)) {
            set_field(find_field(type, 0, field->name), message, (const unsigned char *)patch.message + field->offset);
        }
    }
    return true;
}
