#include "sim/scene/patch.h"

#include "proto/fields.h"

#include <string.h>

enum {
    LEADING_FIELDS = 3 // the target's name, its id, and `clear`
};

// NULL unless the patch can change a field of that name.
static const tb_field *find_field(tb_message_patch patch, const char *name) {
    const tb_field *field = name ? tb_field_named(patch.type, name) : NULL;
    return field && field >= patch.type->fields + LEADING_FIELDS ? field : NULL;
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

static bool is_set(tb_message_patch patch, const tb_field *field) {
    return !tb_field_is_default(field, tb_field_values(field, patch.message));
}

static bool touches(tb_message_patch patch, const tb_field *field) {
    for (size_t i = 0; i < patch.clear_count; i++) {
        if (find_field(patch, patch.clear[i]) == field) {
            return true;
        }
    }
    return is_set(patch, field);
}

bool tb_patch_touches(tb_message_patch patch, const char *name) {
    return touches(patch, find_field(patch, name));
}

bool tb_patch_touches_only(tb_message_patch patch, const char *const *names, size_t count) {
    size_t others = 0;
    for (size_t i = LEADING_FIELDS; i < patch.type->field_count; i++) {
        others += touches(patch, &patch.type->fields[i]);
    }
    for (size_t i = 0; i < count; i++) {
        others -= tb_patch_touches(patch, names[i]);
    }
    return others == 0;
}

bool tb_apply_patch(tb_message_patch patch, const tb_message_type *type, void *message, tb_error *error) {
    for (size_t i = 0; i < patch.clear_count; i++) {
        const tb_field *field = find_field(patch, patch.clear[i]);
        if (!field) {
            return tb_fail(error, TB_INVALID, "clear[%zu]: \"%s\" is no field that this command can change", i,
                           patch.clear[i] ? patch.clear[i] : "");
        }
        set_field(tb_field_named(type, field->name), message, NULL);
    }
    for (size_t i = LEADING_FIELDS; i < patch.type->field_count; i++) {
        const tb_field *field = &patch.type->fields[i];
        if (is_set(patch, field)) {
            set_field(tb_field_named(type, field->name), message, (const unsigned char *)patch.message + field->offset);
        }
    }
    return true;
}
