// The Stanford polygon format, as text or as binary of either byte order.
//
// This does not go through Assimp, whose version 5.2 loops for ever on a file cut inside its header, accepts one cut
// inside its data, and misreads binary data that starts with a line feed.
#include "sim/import/faces.h"
#include "sim/import/formats.h"
#include "sim/import/words.h"

#include <math.h>

typedef enum role {
    X,
    Y,
    Z,
    FACE,
    STRIPS,
    UNUSED
} role;

typedef struct property {
    role role;
    tb_number_type type;
    tb_number_type length_type; // its size is 0 unless the property is a list
} property;

typedef struct element {
    tb_word name;
    size_t count;
    TB_ARRAY(property) properties;
} element;

// Of many faces or strips, each ended by TB_NONE. They are kept, since they may come before their vertices.
typedef TB_ARRAY(uint32_t) corner_list;

typedef struct ply_reader {
    tb_reader *reader;
    enum {
        TEXT,
        LOW_BYTE_FIRST,
        HIGH_BYTE_FIRST
    } encoding;
    tb_scanner scan;
    tb_bytes binary; // what is left of it
    TB_ARRAY(element) elements;
    size_t vertex_count;
    corner_list faces, strips;
    tb_model_mesh mesh;
} ply_reader;

bool tb_is_ply(const char *text) {
    return strncmp(text, "ply", 3) == 0 && text[3] && strchr(" \t\r\n", text[3]);
}

// Where the data starts in a binary file; otherwise 0. Its first byte may look like part of a line's end.
static size_t binary_start(tb_bytes content) {
    const uint8_t *last =
        tb_bytes_start_with(content, "ply") ? memmem(content.data, content.size, "end_header", 10) : NULL;
    if (!last || !memmem(content.data, (size_t)(last - content.data), "format binary_", 14)) {
        return 0;
    }
    size_t at = (size_t)(last - content.data) + 10;
    while (at < content.size && content.data[at] == ' ') {
        at++;
    }
    at += last[-2] == '\r' && last[-1] == '\n' && at < content.size && content.data[at] == '\r' ? 2 : 1;
    return at < content.size ? at : content.size;
}

bool tb_is_binary_ply(tb_bytes content) {
    return binary_start(content) > 0;
}

static bool read_type(ply_reader *ply, tb_word name, tb_number_type *type) {
    static const struct {
        const char *name, *sized_name;
        tb_number_type type;
    } types[] = {
        {"char", "int8", {TB_SIGNED, 1}},       {"uchar", "uint8", {TB_UNSIGNED, 1}},
        {"short", "int16", {TB_SIGNED, 2}},     {"ushort", "uint16", {TB_UNSIGNED, 2}},
        {"int", "int32", {TB_SIGNED, 4}},       {"uint", "uint32", {TB_UNSIGNED, 4}},
        {"float", "float32", {TB_FLOATING, 4}}, {"double", "float64", {TB_FLOATING, 8}},
    };
    for (size_t i = 0; i < TB_COUNT(types); i++) {
        if (tb_word_is(name, types[i].name) || tb_word_is(name, types[i].sized_name)) {
            *type = types[i].type;
            return true;
        }
    }
    return tb_refuse(ply->reader, "unknown property type \"%.*s\"", TB_SHOWN(name));
}

static role role_of(tb_word owner, tb_word name, bool is_list) {
    if (!is_list && tb_word_is(owner, "vertex") && name.length == 1 && strchr("xyz", name.start[0])) {
        return (role)(name.start[0] - 'x');
    }
    if (!is_list || !(tb_word_is(name, "vertex_indices") || tb_word_is(name, "vertex_index"))) {
        return UNUSED;
    }
    return tb_word_is(owner, "face") ? FACE : tb_word_is(owner, "tristrips") ? STRIPS : UNUSED;
}

static bool declare_property(ply_reader *ply) {
    if (ply->elements.count == 0) {
        return tb_refuse(ply->reader, "a property comes before any element");
    }
    element *owner = &ply->elements.items[ply->elements.count - 1];
    property added = {0};
    tb_word type = tb_next_word(&ply->scan);
    bool is_list = tb_word_is(type, "list");
    if ((is_list && !read_type(ply, tb_next_word(&ply->scan), &added.length_type)) ||
        !read_type(ply, is_list ? tb_next_word(&ply->scan) : type, &added.type)) {
        return false;
    }
    added.role = role_of(owner->name, tb_next_word(&ply->scan), is_list);
    return tb_push_in(ply->reader->scratch, &owner->properties, added) || tb_fail_memory(ply->reader->error);
}

static bool is_count(double number) {
    return number >= 0 && number < TB_NONE && number == floor(number);
}

static bool declare_element(ply_reader *ply) {
    element added = {.name = tb_next_word(&ply->scan)};
    double count = 0;
    if (!tb_word_to_number(tb_next_word(&ply->scan), &count) || !is_count(count)) {
        return tb_refuse(ply->reader, "an element needs a name and a count");
    }
    added.count = (size_t)count;
    ply->vertex_count += tb_word_is(added.name, "vertex") ? added.count : 0;
    return tb_push_in(ply->reader->scratch, &ply->elements, added) || tb_fail_memory(ply->reader->error);
}

static bool read_header(ply_reader *ply) {
    for (;;) {
        tb_word keyword = tb_next_word_on_any_line(&ply->scan);
        if (keyword.length == 0) {
            return tb_refuse(ply->reader, "the PLY is cut short: there is no \"end_header\"");
        }
        if (tb_word_is(keyword, "end_header")) {
            return true;
        }
        if (tb_word_is(keyword, "format") && ply->binary.data) {
            ply->encoding =
                tb_word_is(tb_next_word(&ply->scan), "binary_big_endian") ? HIGH_BYTE_FIRST : LOW_BYTE_FIRST;
        }
        if ((tb_word_is(keyword, "element") && !declare_element(ply)) ||
            (tb_word_is(keyword, "property") && !declare_property(ply))) {
            return false;
        }
        tb_rest_of_line(&ply->scan);
    }
}

static bool read_value(ply_reader *ply, tb_number_type type, double *value) {
    if (ply->encoding == TEXT) {
        tb_word text = tb_next_word_on_any_line(&ply->scan);
        if (text.length == 0) {
            return tb_refuse(ply->reader, "the PLY is cut short");
        }
        return tb_word_to_number(text, value) || tb_refuse(ply->reader, "\"%.*s\" is not a number", TB_SHOWN(text));
    }
    if (ply->binary.size < type.size) {
        return tb_refuse(ply->reader, "the PLY is cut short");
    }
    uint8_t bytes[8];
    for (size_t i = 0; i < type.size; i++) {
        bytes[i] = ply->binary.data[ply->encoding == HIGH_BYTE_FIRST ? type.size - 1 - i : i];
    }
    ply->binary = (tb_bytes){ply->binary.data + type.size, ply->binary.size - type.size};
    *value = tb_read_number(bytes, type);
    return true;
}

static bool add_corner(ply_reader *ply, role use, uint32_t corner) {
    corner_list *list = use == STRIPS ? &ply->strips : &ply->faces;
    return tb_push_in(ply->reader->scratch, list, corner) || tb_fail_memory(ply->reader->error);
}

static bool read_list(ply_reader *ply, const property *list) {
    double length = 0;
    if (!read_value(ply, list->length_type, &length)) {
        return false;
    }
    if (!is_count(length)) {
        return tb_refuse(ply->reader, "%g is not a list's length", length);
    }
    for (size_t i = 0; i < (size_t)length; i++) {
        double index = 0;
        if (!read_value(ply, list->type, &index)) {
            return false;
        }
        bool restart = list->role == STRIPS && index == -1;
        if (list->role != UNUSED && !restart && !(is_count(index) && (size_t)index < ply->vertex_count)) {
            return tb_refuse(ply->reader, "index %.17g is out of range: there are %zu vertices", index,
                             ply->vertex_count);
        }
        if (list->role != UNUSED && !add_corner(ply, list->role, restart ? TB_NONE : (uint32_t)index)) {
            return false;
        }
    }
    return list->role == UNUSED || add_corner(ply, list->role, TB_NONE);
}

static bool read_item(ply_reader *ply, const element *kind) {
    double values[UNUSED + 1] = {NAN, NAN, NAN};
    for (size_t i = 0; i < kind->properties.count; i++) {
        const property *next = &kind->properties.items[i];
        if (!(next->length_type.size ? read_list(ply, next) : read_value(ply, next->type, &values[next->role]))) {
            return false;
        }
    }
    for (int axis = X; axis <= Z && tb_word_is(kind->name, "vertex"); axis++) {
        if (!isfinite(values[axis])) {
            return tb_refuse(ply->reader, "its %c is missing or not finite (NaN or infinity)", 'x' + axis);
        }
        if (!tb_push_in(ply->reader->scratch, &ply->mesh.vertices, values[axis])) {
            return tb_fail_memory(ply->reader->error);
        }
    }
    return true;
}

static bool read_data(ply_reader *ply) {
    for (size_t i = 0; i < ply->elements.count; i++) {
        const element *kind = &ply->elements.items[i];
        bool takes_no_room = kind->properties.count == 0 && !tb_word_is(kind->name, "vertex");
        for (size_t item = 0; item < kind->count && !takes_no_room; item++) {
            if (!read_item(ply, kind)) {
                return tb_fail_at(ply->reader->error, "%.*s %zu", TB_SHOWN(kind->name), item);
            }
        }
    }
    return true;
}

static bool add_faces(ply_reader *ply, const corner_list *list, bool are_strips) {
    size_t start = 0;
    for (size_t end = 0; end < list->count; end++) {
        const uint32_t *corners = &list->items[start];
        if (list->items[end] != TB_NONE) {
            continue;
        }
        if (!(are_strips ? tb_add_faces(ply->reader, &ply->mesh, TB_TRIANGLE_STRIP, corners, end - start)
                         : tb_add_polygon(ply->reader, &ply->mesh, corners, end - start))) {
            return false;
        }
        start = end + 1;
    }
    return true;
}

bool tb_read_ply(tb_reader *reader, tb_model *model) {
    ply_reader ply = {.reader = reader};
    size_t start = binary_start(reader->content);
    if (start > 0) {
        ply.binary = (tb_bytes){reader->content.data + start, reader->content.size - start};
        reader->content.size = start;
    }
    tb_bytes text;
    if (!tb_reader_text(reader, &text)) {
        return false;
    }
    ply.scan = (tb_scanner){(const char *)text.data, 1};
    bool has_header = read_header(&ply);
    if (!has_header || !read_data(&ply)) {
        reader->error_line = has_header && ply.encoding != TEXT ? 0 : ply.scan.line;
        return false;
    }
    return add_faces(&ply, &ply.faces, false) && add_faces(&ply, &ply.strips, true) &&
           tb_model_add_object(reader, model, &ply.mesh, (tb_model_color){0});
}
