// The optional members of a glTF object, each checked against its type.
#include "sim/import/gltf.h"

#include <float.h>
#include <math.h>
#include <stdio.h>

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
