// Applies an update to a message, field by field of the same name.
#pragma once

#include "proto/codec.h"

// An update's fields, which follow those that name its target and list what to clear.
typedef struct tb_message_patch {
    const tb_message_type *type;
    const void *message;
    const char *const *clear;
    size_t clear_count;
} tb_message_patch;

#define TB_PATCH(Type, update)                                                                                         \
    ((tb_message_patch){&tb_type_##Type, update, (update)->clear.items, (update)->clear.count})

// Whether it clears or sets the field of that name.
bool tb_patch_touches(tb_message_patch patch, const char *name);

// Whether it leaves alone every field but these.
bool tb_patch_touches_only(tb_message_patch patch, const char *const *names, size_t count);

// Clears, then sets. `message` then points into the patch. False, with `error` set, if `clear` has an unknown name.
bool tb_apply_patch(tb_message_patch patch, const tb_message_type *type, void *message, tb_error *error);
