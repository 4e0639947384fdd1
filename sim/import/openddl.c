#include "sim/import/openddl.h"

#include "sim/base/hash.h"
#include "sim/import/openddl_literal.h"

#include <ctype.h>

enum {
    DEEPEST_NESTING = 2000
};

typedef struct parser {
    tb_ddl_lexer lexer;
    tb_ddl_document *document;
    tb_bytes uncounted; // the text whose lines have not been counted yet
    size_t line;        // the line on which that starts
    TB_ARRAY(double) numbers;
    TB_ARRAY(const char *) texts;
} parser;

static const struct {
    const char *spellings[4];
    tb_ddl_type type;
} primitive_types[] = {
    {{"bool", "b"}, {TB_DDL_BOOL, 8}},
    {{"int8", "i8"}, {TB_DDL_SIGNED, 8}},
    {{"int16", "i16"}, {TB_DDL_SIGNED, 16}},
    {{"int32", "i32"}, {TB_DDL_SIGNED, 32}},
    {{"int64", "i64"}, {TB_DDL_SIGNED, 64}},
    {{"unsigned_int8", "uint8", "u8"}, {TB_DDL_UNSIGNED, 8}},
    {{"unsigned_int16", "uint16", "u16"}, {TB_DDL_UNSIGNED, 16}},
    {{"unsigned_int32", "uint32", "u32"}, {TB_DDL_UNSIGNED, 32}},
    {{"unsigned_int64", "uint64", "u64"}, {TB_DDL_UNSIGNED, 64}},
    {{"half", "float16", "h", "f16"}, {TB_DDL_FLOAT, 16}},
    {{"float", "float32", "f", "f32"}, {TB_DDL_FLOAT, 32}},
    {{"double", "float64", "d", "f64"}, {TB_DDL_FLOAT, 64}},
    {{"string", "s", "ref", "r"}, {TB_DDL_TEXT, 0}},
    {{"type", "t", "base64", "z"}, {TB_DDL_TEXT, 0}},
};

static const tb_ddl_type *find_primitive_type(const char *identifier) {
    for (size_t i = 0; i < TB_COUNT(primitive_types); i++) {
        for (size_t j = 0; j < 4 && primitive_types[i].spellings[j]; j++) {
            if (strcmp(primitive_types[i].spellings[j], identifier) == 0) {
                return &primitive_types[i].type;
            }
        }
    }
    return NULL;
}

static size_t current_line(parser *parse) {
    size_t passed = (size_t)((const uint8_t *)parse->lexer.at - parse->uncounted.data);
    parse->line += tb_line_at(parse->uncounted, passed) - 1;
    parse->uncounted = (tb_bytes){parse->uncounted.data + passed, parse->uncounted.size - passed};
    return parse->line;
}

static bool expect(tb_ddl_lexer *lexer, char mark, const char *what) {
    return tb_ddl_accept(lexer, mark) || tb_ddl_expected(lexer, what);
}

static bool parse_value(parser *parse, tb_ddl_type type) {
    tb_ddl_lexer *lexer = &parse->lexer;
    if (type.kind == TB_DDL_TEXT) {
        const char *text = NULL;
        return tb_ddl_read_text(lexer, &text) && (tb_push(&parse->texts, text) || tb_fail_memory(lexer->reader->error));
    }
    double number = 0;
    return tb_ddl_read_number(lexer, type, &number) &&
           (tb_push(&parse->numbers, number) || tb_fail_memory(lexer->reader->error));
}

// The values after an opening brace, and the closing one.
static bool parse_values(parser *parse, tb_ddl_type type, size_t *count) {
    for (*count = 0; *parse->lexer.at != '}';) {
        if (!parse_value(parse, type)) {
            return false;
        }
        ++*count;
        if (!tb_ddl_accept(&parse->lexer, ',')) {
            break;
        }
    }
    return expect(&parse->lexer, '}', "',' or '}'");
}

static bool parse_subarrays(parser *parse, tb_ddl_type type, tb_ddl *data, bool has_states) {
    tb_ddl_lexer *lexer = &parse->lexer;
    while (*lexer->at != '}') {
        const char *state = NULL;
        size_t count = 0;
        if ((has_states && *lexer->at != '{' && !tb_ddl_read_identifier(lexer, &state)) || !expect(lexer, '{', "'{'") ||
            !parse_values(parse, type, &count)) {
            return false;
        }
        if (count != data->width) {
            return tb_refuse(lexer->reader, "an element of %s[%zu] has %zu values", data->identifier, data->width,
                             count);
        }
        data->count += count;
        if (!tb_ddl_accept(lexer, ',')) {
            break;
        }
    }
    return expect(lexer, '}', "',' or '}'");
}

static bool parse_name(tb_ddl_lexer *lexer, tb_ddl *structure) {
    return (*lexer->at != '$' && *lexer->at != '%') || tb_ddl_read_text(lexer, &structure->name);
}

static bool parse_primitive(parser *parse, tb_ddl_type type, tb_ddl *data) {
    tb_ddl_lexer *lexer = &parse->lexer;
    data->primitive = true;
    if (tb_ddl_accept(lexer, '[')) {
        double width = 0;
        if (!tb_ddl_read_number(lexer, (tb_ddl_type){TB_DDL_UNSIGNED, 32}, &width) || !expect(lexer, ']', "']'")) {
            return false;
        }
        data->width = (size_t)width;
    }
    bool has_states = data->width > 0 && tb_ddl_accept(lexer, '*');
    parse->numbers.count = parse->texts.count = 0;
    if (!parse_name(lexer, data) || !expect(lexer, '{', "'{'") ||
        !(data->width ? parse_subarrays(parse, type, data, has_states) : parse_values(parse, type, &data->count))) {
        return false;
    }
    tb_arena *scratch = lexer->reader->scratch;
    if (type.kind == TB_DDL_TEXT) {
        data->texts =
            (const char **)tb_arena_copy(scratch, (const void *)parse->texts.items, data->count * sizeof(char *));
    } else {
        data->numbers = tb_arena_copy(scratch, parse->numbers.items, data->count * sizeof(double));
    }
    return data->texts || data->numbers || tb_fail_memory(lexer->reader->error);
}

static bool parse_property(tb_ddl_lexer *lexer, tb_ddl *structure) {
    tb_ddl_property property = {.number = 1}; // a key alone means true
    if (!tb_ddl_read_identifier(lexer, &property.key)) {
        return false;
    }
    if (tb_ddl_accept(lexer, '=')) {
        const char *c = lexer->at;
        bool is_bool = strncmp(c, "true", 4) == 0 || strncmp(c, "false", 5) == 0;
        bool is_text = !is_bool && (*c == '"' || *c == '$' || *c == '%' || isalpha((unsigned char)*c));
        if (!(is_text ? tb_ddl_read_text(lexer, &property.text)
                      : tb_ddl_read_number(lexer, (tb_ddl_type){TB_DDL_FLOAT, 0}, &property.number))) {
            return false;
        }
    }
    return tb_push_in(lexer->reader->scratch, &structure->properties, property) || tb_fail_memory(lexer->reader->error);
}

static bool parse_properties(tb_ddl_lexer *lexer, tb_ddl *structure) {
    if (!tb_ddl_accept(lexer, '(') || tb_ddl_accept(lexer, ')')) {
        return true;
    }
    do {
        if (!parse_property(lexer, structure)) {
            return false;
        }
    } while (tb_ddl_accept(lexer, ','));
    return expect(lexer, ')', "',' or ')'");
}

static bool record_structure(parser *parse, tb_ddl *structure) {
    tb_reader *reader = parse->lexer.reader;
    tb_ddl_document *document = parse->document;
    if (structure->name && structure->name[0] == '$') {
        uint64_t key = tb_hash_bytes(0, structure->name, strlen(structure->name));
        if (tb_map_get(&document->globals, key) != TB_NONE) {
            return tb_refuse(reader, "the name %s is used twice", structure->name);
        }
        if (!tb_map_set(&document->globals, key, (uint32_t)document->structures.count)) {
            return tb_fail_memory(reader->error);
        }
    }
    return tb_push_in(reader->scratch, &document->structures, structure) || tb_fail_memory(reader->error);
}

// Parses a whole primitive structure, or any other up to its opening brace, as the last child of `parent`.
static bool parse_child(parser *parse, tb_ddl *parent) {
    tb_ddl_lexer *lexer = &parse->lexer;
    tb_ddl *child = TB_NEW(lexer->reader->scratch, tb_ddl, 1);
    if (!child) {
        return tb_fail_memory(lexer->reader->error);
    }
    *child = (tb_ddl){.parent = parent, .line = current_line(parse)};
    *(parent->last_child ? &parent->last_child->next : &parent->first_child) = child;
    parent->last_child = child;
    if (!tb_ddl_read_identifier(lexer, &child->identifier)) {
        return false;
    }
    const tb_ddl_type *type = find_primitive_type(child->identifier);
    if (type) {
        return parse_primitive(parse, *type, child);
    }
    return parse_name(lexer, child) && record_structure(parse, child) && parse_properties(lexer, child) &&
           expect(lexer, '{', "'{'");
}

static bool parse_document(parser *parse) {
    tb_ddl_lexer *lexer = &parse->lexer;
    tb_ddl *open = &parse->document->root;
    int depth = 0;
    while (*lexer->at) {
        if (depth > 0 && tb_ddl_accept(lexer, '}')) {
            open = open->parent;
            depth--;
        } else if (!parse_child(parse, open)) {
            return false;
        } else if (!open->last_child->primitive) {
            open = open->last_child;
            if (++depth > DEEPEST_NESTING) {
                return tb_refuse(lexer->reader, "structures are nested more than %d deep", DEEPEST_NESTING);
            }
        }
    }
    return depth == 0 ||
           tb_refuse(lexer->reader, "the file ends inside the %s of line %zu", open->identifier, open->line);
}

bool tb_ddl_parse(tb_reader *reader, tb_ddl_document *document) {
    *document = (tb_ddl_document){.root.identifier = ""};
    tb_bytes text;
    if (!tb_reader_text(reader, &text)) {
        return false;
    }
    parser parse = {{reader, tb_ddl_skip_space((const char *)text.data)}, document, text, .line = 1};
    bool done = parse_document(&parse);
    if (!done) {
        reader->error_line = current_line(&parse);
    }
    tb_array_free(&parse.numbers);
    free((void *)parse.texts.items);
    return done;
}

void tb_ddl_free(tb_ddl_document *document) {
    tb_map_free(&document->globals);
}

bool tb_ddl_is(const tb_ddl *structure, const char *identifier) {
    return strcmp(structure->identifier, identifier) == 0;
}

const tb_ddl *tb_ddl_data(const tb_ddl *structure) {
    const tb_ddl *child = structure->first_child;
    while (child && !child->primitive) {
        child = child->next;
    }
    return child;
}

const char *tb_ddl_first_text(const tb_ddl *structure) {
    const tb_ddl *data = tb_ddl_data(structure);
    return data && data->texts && data->count > 0 ? data->texts[0] : NULL;
}

// The last of a key's values is the one that counts.
static const tb_ddl_property *find_property(const tb_ddl *structure, const char *key) {
    for (size_t i = structure->properties.count; i-- > 0;) {
        if (strcmp(structure->properties.items[i].key, key) == 0) {
            return &structure->properties.items[i];
        }
    }
    return NULL;
}

const char *tb_ddl_text_property(const tb_ddl *structure, const char *key, const char *fallback) {
    const tb_ddl_property *property = find_property(structure, key);
    return property && property->text ? property->text : fallback;
}

double tb_ddl_number_property(const tb_ddl *structure, const char *key, double fallback) {
    const tb_ddl_property *property = find_property(structure, key);
    return property && !property->text ? property->number : fallback;
}

static const tb_ddl *child_named(const tb_ddl *parent, const char *name, size_t length) {
    const tb_ddl *child = parent->first_child;
    while (child && !(child->name && strncmp(child->name, name, length) == 0 && !child->name[length])) {
        child = child->next;
    }
    return child;
}

const tb_ddl *tb_ddl_resolve(const tb_ddl_document *document, const tb_ddl *from, const char *reference) {
    if (*reference != '$' && *reference != '%') {
        return NULL;
    }
    size_t length = 1 + strcspn(reference + 1, "%");
    const tb_ddl *found = NULL;
    if (*reference == '$') {
        uint32_t index = tb_map_get(&document->globals, tb_hash_bytes(0, reference, length));
        found = index == TB_NONE ? NULL : document->structures.items[index];
    }
    for (const tb_ddl *scope = from; *reference == '%' && scope && !found; scope = scope->parent) {
        found = child_named(scope, reference, length);
    }
    while (found && reference[length]) {
        reference += length;
        length = 1 + strcspn(reference + 1, "%");
        found = child_named(found, reference, length);
    }
    return found;
}
