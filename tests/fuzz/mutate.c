#include "tests/fuzz/mutate.h"

#include "proto/fields.h"
#include "tests/fuzz/input.h"
#include "tests/fuzz/seal.h"

#include <ctype.h>
#include <float.h>
#include <math.h>

enum {
    MOST_GROWTH = 256 // of bytes, in one mutation
};

typedef struct node {
    const tb_message_type *type;
    void *message;
} node;

typedef struct mutator {
    unsigned short random[3];
    tb_arena *arena;
} mutator;

// All the messages and texts of one input, from which a change may borrow.
typedef struct tree {
    mutator *owner;
    TB_ARRAY(node) nodes;
    TB_ARRAY(const char *) texts;
} tree;

static const double reals[] = {0,     -0.0, 1,  -1,  0.5, 2,   3,    0.1, 0.01, 1e-3, 1e-5, 1e-9, 1e-20,   1e-38,
                               1e-45, M_PI, 10, 100, 1e3, 1e4, -1e4, 1e5, 1e6,  1e9,  1e12, 1e19, FLT_MAX, -FLT_MAX};
static const uint64_t integers[] = {0,  1,   2,   3,     4,         5,          8,          31,        32,
                                    64, 127, 255, 65536, INT32_MAX, UINT32_MAX, 1ULL << 53, INT64_MAX, UINT64_MAX};

static size_t below(mutator *self, size_t count) {
    return (size_t)nrand48(self->random) % count;
}

#define PICK(self, choices) ((choices)[below(self, TB_COUNT(choices))])

static tb_bytes mutate_bytes(mutator *self, tb_bytes bytes) {
    uint8_t *room = TB_NEW(self->arena, uint8_t, bytes.size + MOST_GROWTH);
    REQUIRE(room);
    memcpy(room, bytes.size ? bytes.data : room, bytes.size);
    return (tb_bytes){room, LLVMFuzzerMutate(room, bytes.size, bytes.size + MOST_GROWTH)};
}

static tb_bytes replace(mutator *self, tb_bytes whole, size_t start, size_t end, tb_bytes with) {
    return fuzz_join(fuzz_join((tb_bytes){whole.data, start}, with, self->arena),
                     (tb_bytes){whole.data + end, whole.size - end}, self->arena);
}

static tb_bytes mutate_number_in(mutator *self, tb_bytes text) {
    size_t start = below(self, text.size + 1);
    while (start < text.size && !(isdigit(text.data[start]) && (start == 0 || !isalnum(text.data[start - 1])))) {
        start++;
    }
    size_t end = start;
    while (end < text.size && (isdigit(text.data[end]) || text.data[end] == '.')) {
        end++;
    }
    double number = below(self, 2) ? PICK(self, reals) : (double)PICK(self, integers);
    return replace(self, text, start, end, fuzz_text(tb_arena_format(self->arena, "%.17g", number)));
}

static void add_to_tree(void *context, const tb_message_type *type, void *message) {
    tree *all = context;
    REQUIRE(tb_push_in(all->owner->arena, &all->nodes, ((node){type, message})));
    for (size_t index = 0; index < type->field_count; index++) {
        const tb_field *field = &type->fields[index];
        tb_values values = field->kind == TB_FIELD_STRING ? tb_field_values(field, message) : (tb_values){0};
        const char *text = values.count ? *(const char *const *)values.first : NULL;
        REQUIRE(!text || tb_push_in(all->owner->arena, &all->texts, text));
    }
}

static void change_real(mutator *self, const tb_field *field, void *value) {
    double old = field->kind == TB_FIELD_FLOAT ? *(float *)value : *(double *)value;
    const double choices[] = {PICK(self, reals), PICK(self, reals), old * PICK(self, reals), old + PICK(self, reals),
                              4 * erand48(self->random) - 2};
    tb_store_real(field, PICK(self, choices), value, NULL, NULL);
}

static void change_integer(mutator *self, const tb_field *field, void *value) {
    uint64_t old = tb_load_integer(field, value);
    const uint64_t choices[] = {PICK(self, integers), PICK(self, integers) - 1, old + 1, old - 1, below(self, 12)};
    tb_store_integer(field, field->kind == TB_FIELD_BOOL ? !old : PICK(self, choices), value, NULL, NULL);
}

// A field's name is what `clear` takes.
static const char *any_text(tree *all) {
    mutator *self = all->owner;
    if (all->texts.count && below(self, 4)) {
        return all->texts.items[below(self, all->texts.count)];
    }
    const tb_message_type *type = below(self, 2) ? &tb_type_Body : &tb_type_Joint;
    return type->fields[below(self, type->field_count)].name;
}

static void change_field(tree *all, node parent);
static tb_bytes mutate_sealed(mutator *self, tb_bytes container);

// It becomes a copy of another of its type, or gains a few fields.
static void change_message(tree *all, node child) {
    mutator *self = all->owner;
    for (size_t i = below(self, 2 * all->nodes.count); i < all->nodes.count; i++) {
        if (all->nodes.items[i].type == child.type) {
            REQUIRE(tb_copy_message(child.type, all->nodes.items[i].message, self->arena, child.message));
            return;
        }
    }
    for (size_t count = below(self, 4); count > 0; count--) {
        change_field(all, child);
    }
}

static void change_value(tree *all, const tb_field *field, void *value) {
    mutator *self = all->owner;
    if (field->kind == TB_FIELD_FLOAT || field->kind == TB_FIELD_DOUBLE) {
        change_real(self, field, value);
    } else if (field->kind == TB_FIELD_MESSAGE) {
        change_message(all, (node){field->message, value});
    } else if (field->kind == TB_FIELD_BYTES) {
        *(tb_bytes *)value = mutate_sealed(self, *(tb_bytes *)value);
    } else if (field->kind == TB_FIELD_STRING) {
        tb_bytes text = below(self, 4) ? fuzz_text(any_text(all)) : mutate_bytes(self, tb_load_bytes(field, value));
        tb_store_bytes(field, text, self->arena, value);
    } else {
        change_integer(self, field, value);
    }
}

static void drop_value(mutator *self, const tb_field *field, uint8_t *message) {
    if (field->form == TB_FORM_LIST) {
        TB_ARRAY(uint8_t) *list = (void *)(message + field->offset);
        uint8_t *item = list->items + below(self, list->count--) * field->value_size;
        memmove(item, list->items + list->count * field->value_size, field->value_size);
    } else if (field->form == TB_FORM_PLAIN) {
        memset(message + field->offset, 0, field->value_size);
    } else {
        memset(message + field->presence_offset, 0, field->form == TB_FORM_OPTIONAL ? sizeof(bool) : sizeof(pb_size_t));
    }
}

static void change_field(tree *all, node parent) {
    mutator *self = all->owner;
    if (parent.type->field_count == 0) {
        return;
    }
    const tb_field *field = &parent.type->fields[below(self, parent.type->field_count)];
    tb_values values = tb_field_values(field, parent.message);
    if (values.count && below(self, 8) == 0) {
        drop_value(self, field, parent.message);
    } else if (values.count && (field->form != TB_FORM_LIST || below(self, 2))) {
        change_value(all, field, (void *)(values.first + below(self, values.count) * field->value_size));
    } else {
        size_t count = field->form == TB_FORM_VECTOR ? field->length : 1;
        uint8_t *added = tb_field_add(field, parent.message, count, self->arena);
        REQUIRE(added);
        memset(added, 0, count * field->value_size);
        change_value(all, field, added + below(self, count) * field->value_size);
    }
}

// False if the bytes are no message of that type.
static bool mutate_message(mutator *self, const tb_message_type *type, bool is_json, tb_bytes *bytes) {
    void *message = type ? tb_arena_alloc(self->arena, 1, type->size) : NULL;
    if (!message || !(is_json ? tb_decode_json : tb_decode)(type, *bytes, self->arena, message, NULL)) {
        return false;
    }
    // Changes borrow from a copy, since one member of a oneof overwrites another.
    void *copy = tb_arena_alloc(self->arena, 1, type->size);
    REQUIRE(copy && tb_copy_message(type, message, self->arena, copy));
    tree own = {.owner = self};
    tree lender = {.owner = self};
    fuzz_walk(type, message, add_to_tree, &own);
    fuzz_walk(type, copy, add_to_tree, &lender);
    change_field(&lender, own.nodes.items[below(self, own.nodes.count)]);
    return is_json ? tb_encode_json(type, message, TB_JSON_SPARSE, self->arena, bytes, NULL)
                   : tb_encode(type, message, self->arena, bytes, NULL);
}

static tb_bytes mutate_sealed(mutator *self, tb_bytes container) {
    const tb_message_type *type = fuzz_payload_type(container);
    if (!type) {
        return mutate_bytes(self, container);
    }
    tb_bytes payload = {container.data + FUZZ_HEADER_SIZE, container.size - FUZZ_HEADER_SIZE};
    if (!mutate_message(self, type, false, &payload)) {
        payload = mutate_bytes(self, payload);
    }
    return fuzz_reseal(replace(self, container, FUZZ_HEADER_SIZE, container.size, payload), self->arena);
}

// Changes one of the input's messages, or puts a changed copy of it at the end.
static tb_bytes mutate_sequence(mutator *self, const fuzz_target *target, tb_bytes input) {
    bool is_json = target->layout == FUZZ_JSON;
    tb_bytes rest = input;
    tb_bytes chosen = {0};
    size_t start = 0;
    size_t end = 0;
    for (size_t count = 1; rest.size; count++) {
        size_t at = input.size - rest.size;
        tb_bytes message = is_json ? fuzz_cut(&rest, FUZZ_SEPARATOR) : (tb_bytes){0};
        if (!is_json && !fuzz_cut_frame(&rest, &message)) {
            break;
        }
        if (below(self, count) == 0) {
            chosen = message;
            start = at;
            end = (size_t)(message.data - input.data) + message.size;
        }
    }
    if (!chosen.size || below(self, 8) == 0 ||
        !(mutate_message(self, target->types[0], is_json, &chosen) ||
          mutate_message(self, target->types[1], is_json, &chosen))) {
        chosen = mutate_bytes(self, chosen);
    }
    if (below(self, 16) == 0) {
        start = end = input.size;
        chosen = is_json ? fuzz_join(fuzz_text(FUZZ_SEPARATOR), chosen, self->arena) : chosen;
    }
    return replace(self, input, start, end, is_json ? chosen : fuzz_frame(chosen, self->arena));
}

tb_bytes fuzz_mutate(const fuzz_target *target, tb_bytes input, uint64_t seed, tb_arena *arena) {
    mutator self = {{0x330E, (unsigned short)seed, (unsigned short)(seed >> 16)}, arena};
    if (below(&self, target->layout == FUZZ_TEXT ? 2 : 6) == 0) {
        return mutate_bytes(&self, input);
    }
    if (target->layout == FUZZ_TEXT) {
        return mutate_number_in(&self, input);
    }
    return target->layout == FUZZ_SEALED ? mutate_sealed(&self, input) : mutate_sequence(&self, target, input);
}
