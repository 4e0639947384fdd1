// The members of a glTF object, each checked against its type.
#include "sim/import/gltf.h"

#include <float.h>
#include <math.h>
#include <stdio.h>

const cJSON *tb_gltf_member(const cJSON *object, const char *key) {
    const cJSON *member = cJSON_IsObject(object) ? cJSON_GetObjectItemCaseSensitive(object, key) : NULL;
    return cJSON_IsNull(member) ? NULL : member;
}

const cJSON *tb_gltf_extension(const cJSON *object, const char *name) {
    return tb_gltf_member(tb_gltf_member(object, "extensions"), name);
}

const char *tb_gltf_text(const cJSON *object, const char *key, const char *fallback) {
    const char *text = cJSON_GetStringValue(tb_gltf_member(object, key));
    return text ? text : fallback;
}

bool tb_gltf_make_table(tb_gltf *gltf, const cJSON *object, const char *name, tb_gltf_table *table) {
    const cJSON *array = tb_gltf_member(object, name);
    if (array && !cJSON_IsArray(array)) {
        return tb_refuse(gltf->reader, "%s must be an array", name);
    }
    *table = (tb_gltf_table){name, TB_NEW(gltf->reader->scratch, const cJSON *, (size_t)cJSON_GetArraySize(array)), 0};
    if (!table->items) {
        return tb_fail_memory(gltf->reader->error);
    }
    for (const cJSON *item = array ? array->child : NULL; item; item = item->next) {
        if (!cJSON_IsObject(item)) {
            return tb_refuse(gltf->reader, "%s[%u] must be an object", name, table->count);
        }
        table->items[table->count++] = item;
    }
    return true;
}

static bool is_size(const cJSON *value) {
    double number = cJSON_GetNumberValue(value);
    return number >= 0 && number <= UINT32_MAX && number == floor(number);
}

bool tb_gltf_index(tb_gltf *gltf, const cJSON *value, const tb_gltf_table *table, uint32_t *index) {
    if (!cJSON_IsNumber(value)) {
        return tb_refuse(gltf->reader, "an index into %s is missing or is not a number", table->name);
    }
    if (!is_size(value) || value->valuedouble >= table->count) {
        return tb_refuse(gltf->reader, "index %.17g is out of range: there are %u %s", value->valuedouble, table->count,
                         table->name);
    }
    *index = (uint32_t)value->valuedouble;
    return true;
}

bool tb_gltf_size(tb_gltf *gltf, const cJSON *object, const char *key, size_t *size) {
    const cJSON *value = tb_gltf_member(object, key);
    if (value && !is_size(value)) {
        return tb_refuse(gltf->reader, "%s must be a whole number from 0 to %u", key, UINT32_MAX);
    }
    *size = value ? (size_t)value->valuedouble : *size;
    return true;
}

bool tb_gltf_numbers(tb_gltf *gltf, const cJSON *object, const char *key, int count, double *numbers) {
    const cJSON *array = tb_gltf_member(object, key);
    if (!array) {
        return true;
    }
    bool valid = cJSON_IsArray(array) && cJSON_GetArraySize(array) == count;
    for (const cJSON *item = array->child; valid && item; item = item->next) {
        *numbers = cJSON_GetNumberValue(item);
        valid = isfinite(*numbers++);
    }
    return valid || tb_refuse(gltf->reader, "%s must be %d finite numbers", key, count);
}

bool tb_gltf_object(tb_gltf *gltf, const cJSON *object, const char *key, const cJSON **member) {
    const cJSON *value = tb_gltf_member(object, key);
    *member = value ? value : *member;
    return !value || cJSON_IsObject(value) || tb_refuse(gltf->reader, "%s must be an object", key);
}

bool tb_gltf_list(tb_gltf *gltf, const cJSON *object, const char *key, const cJSON **first_item) {
    const cJSON *value = tb_gltf_member(object, key);
    *first_item = value ? value->child : *first_item;
    return !value || cJSON_IsArray(value) || tb_refuse(gltf->reader, "%s must be an array", key);
}

bool tb_gltf_flag(tb_gltf *gltf, const cJSON *object, const char *key, bool *flag) {
    const cJSON *value = tb_gltf_member(object, key);
    *flag = value ? cJSON_IsTrue(value) : *flag;
    return !value || cJSON_IsBool(value) || tb_refuse(gltf->reader, "%s must be true or false", key);
}

bool tb_gltf_number(tb_gltf *gltf, const cJSON *object, const char *key, float *number) {
    const cJSON *value = tb_gltf_member(object, key);
    if (value && !(fabs(cJSON_GetNumberValue(value)) <= FLT_MAX)) {
        return tb_refuse(gltf->reader, "%s must be a finite number", key);
    }
    *number = value ? (float)value->valuedouble : *number;
    return true;
}

bool tb_gltf_amount(tb_gltf *gltf, const cJSON *object, const char *key, float *amount) {
    return tb_gltf_number(gltf, object, key, amount) &&
           (*amount >= 0 || tb_refuse(gltf->reader, "%s is %g, but must not be negative", key, *amount));
}

bool tb_gltf_choice(tb_gltf *gltf, const cJSON *object, const char *key, const char *const *choices, int *chosen) {
    if (!tb_gltf_member(object, key)) {
        return true;
    }
    const char *text = tb_gltf_text(object, key, "");
    char known[128] = "";
    for (int i = 0; choices[i]; i++) {
        if (strcmp(text, choices[i]) == 0) {
            *chosen = i;
            return true;
        }
        size_t length = strlen(known);
        snprintf(known + length, sizeof known - length, "%s%s", i > 0 ? ", " : "", choices[i]);
    }
    return tb_refuse(gltf->reader, "%s is \"%.60s\", but must be one of %s", key, text, known);
}

bool tb_gltf_reference(tb_gltf *gltf, const cJSON *object, const char *key, const tb_gltf_table *table,
                       uint32_t *index) {
    return tb_gltf_index(gltf, tb_gltf_member(object, key), table, index) || tb_fail_at(gltf->reader->error, "%s", key);
}
