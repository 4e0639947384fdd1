// Wavefront OBJ. Each `o` is a body; groups and materials only divide its surface.
//
// This does not go through Assimp, which reads coordinates as floats (a surveyed building 2,600 km from the origin
// would snap to a 25 cm grid), names no line in its errors, and cannot tell objects from groups.
#include "sim/base/hash.h"
#include "sim/import/faces.h"
#include "sim/import/formats.h"

#include <math.h>

// Walks a file of statements, each a keyword and its words. OBJ and MTL are both written so.
typedef struct scanner {
    const char *at;
    size_t line;
} scanner;

typedef struct word {
    const char *start;
    size_t length;
} word;

typedef struct obj_reader {
    tb_reader *reader;
    tb_model *model;
    scanner scan;
    tb_model_mesh object; // the one being read; all objects share the file's vertices
    size_t vertices_so_far;
    tb_model_color object_color, current_color;
    TB_ARRAY(uint32_t) corners;
    TB_ARRAY(tb_model_color) colors;
    tb_map color_by_material;
} obj_reader;

// For "%.*s" in a message.
#define SHOWN(text) (int)((text).length < 40 ? (text).length : 40), (text).start

static size_t line_break_at(const char *c) {
    return c[0] == '\r' && c[1] == '\n' ? 2 : c[0] == '\r' || c[0] == '\n';
}

// A backslash with nothing after it joins its line to the next.
static size_t continuation_at(const char *c) {
    if (*c != '\\') {
        return 0;
    }
    size_t length = 1 + strspn(c + 1, " \t");
    return line_break_at(c + length) ? length + line_break_at(c + length) : 0;
}

// Beside ASCII's: the no-break space that pasted text brings, and the byte order mark of a file joined to another.
static size_t space_at(const char *c) {
    if (c[0] == '\xC2' && c[1] == '\xA0') {
        return 2;
    }
    if (c[0] == '\xEF' && c[1] == '\xBB' && c[2] == '\xBF') {
        return 3;
    }
    return *c == ' ' || *c == '\t' || *c == '\f' || *c == '\v';
}

static void skip_spaces(scanner *scan) {
    for (size_t length = 1; length > 0; scan->at += length) {
        length = continuation_at(scan->at);
        scan->line += length > 0;
        length += length ? 0 : space_at(scan->at);
    }
}

// Empty at the end of the statement.
static word next_word(scanner *scan) {
    skip_spaces(scan);
    const char *start = scan->at;
    const char *c = start;
    while (*c && *c != '#' && !line_break_at(c) && !space_at(c) && !continuation_at(c)) {
        c++;
    }
    scan->at = c;
    return (word){start, (size_t)(c - start)};
}

// For names, which may hold spaces and '#'.
static word rest_of_line(scanner *scan) {
    skip_spaces(scan);
    word rest = {scan->at, strcspn(scan->at, "\r\n")};
    scan->at += rest.length;
    while (rest.length > 0 && space_at(&rest.start[rest.length - 1])) {
        rest.length--;
    }
    return rest;
}

static void next_statement(scanner *scan) {
    while (!line_break_at(scan->at) && next_word(scan).length > 0) {
    }
    scan->at += strcspn(scan->at, "\r\n");
    scan->at += line_break_at(scan->at);
    scan->line++;
}

static bool is(word given, const char *keyword) {
    return given.length == strlen(keyword) && memcmp(given.start, keyword, given.length) == 0;
}

static bool to_number(word given, double *number) {
    char *end = NULL;
    *number = given.length > 0 ? strtod(given.start, &end) : 0;
    return end == given.start + given.length;
}

static uint64_t key_of(word name) {
    return tb_hash_bytes(0, name.start, name.length);
}

bool tb_is_obj(const char *text) {
    for (scanner scan = {text, 1}; *scan.at; next_statement(&scan)) {
        word keyword = next_word(&scan);
        if (is(keyword, "v") || is(keyword, "f")) {
            word first = next_word(&scan);
            double number = 0;
            if (to_number(first, &number) || (first.length > 0 && strchr("0123456789-", first.start[0]))) {
                return true;
            }
        }
    }
    return false;
}

// A weight or a colour may follow the three coordinates.
static bool read_vertex(obj_reader *obj) {
    for (int axis = 0; axis < 3; axis++) {
        word text = next_word(&obj->scan);
        double number = 0;
        if (text.length == 0) {
            return tb_refuse(obj->reader, "a vertex needs 3 coordinates, but this has %d", axis);
        }
        if (!to_number(text, &number)) {
            const char *hint = memchr(text.start, ',', text.length) ? "; OBJ has decimal points and no commas" : "";
            return tb_refuse(obj->reader, "the coordinate \"%.*s\" is not a number%s", SHOWN(text), hint);
        }
        if (!isfinite(number)) {
            return tb_refuse(obj->reader, "the coordinate \"%.*s\" is not finite (NaN or infinity)", SHOWN(text));
        }
        if (!tb_push_in(obj->reader->scratch, &obj->object.vertices, number)) {
            return tb_fail_memory(obj->reader->error);
        }
    }
    return true;
}

// "7", "7/2", "7//3" or "7/2/3", of which only the first number matters. A negative one counts back from here.
static bool read_corner(obj_reader *obj, word text) {
    char *end = NULL;
    long long index = strtoll(text.start, &end, 10);
    if (end == text.start || end + strspn(end, "0123456789/+-") != text.start + text.length ||
        (end < text.start + text.length && *end != '/')) {
        return tb_refuse(obj->reader, "\"%.*s\" is not a vertex index", SHOWN(text));
    }
    if (index == 0) {
        return tb_refuse(obj->reader, "index 0 is out of range: OBJ counts vertices from 1");
    }
    long long count = (long long)(index < 0 ? obj->vertices_so_far : obj->object.vertices.count / 3);
    if (index > count || index < -count) {
        return tb_refuse(obj->reader, "index %lld is out of range: there are %lld vertices", index, count);
    }
    uint32_t vertex = (uint32_t)(index < 0 ? count + index : index - 1);
    return tb_push_in(obj->reader->scratch, &obj->corners, vertex) || tb_fail_memory(obj->reader->error);
}

static bool read_face(obj_reader *obj) {
    obj->corners.count = 0;
    for (word text = next_word(&obj->scan); text.length > 0; text = next_word(&obj->scan)) {
        if (!read_corner(obj, text)) {
            return false;
        }
    }
    if (obj->corners.count < 3) {
        return tb_refuse(obj->reader, "a face needs at least 3 corners, but this has %zu", obj->corners.count);
    }
    if (!obj->object_color.known) {
        obj->object_color = obj->current_color;
    }
    return tb_add_polygon(obj->reader, &obj->object, obj->corners.items, obj->corners.count);
}

static bool finish_object(obj_reader *obj) {
    if (obj->object.indices.count > 0) {
        tb_model_node *node = tb_model_add_node(obj->reader, obj->model, obj->object.name, TB_NONE);
        if (!node || !tb_model_add_mesh(obj->reader, obj->model, &obj->object, &node->mesh)) {
            return false;
        }
        node->color = obj->object_color;
    }
    obj->object = (tb_model_mesh){.vertices = obj->object.vertices};
    obj->object_color.known = false;
    return true;
}

static const char *copy_word(obj_reader *obj, word text) {
    const char *copy = tb_arena_copy(obj->reader->scratch, text.start, text.length);
    if (!copy) {
        (void)tb_fail_memory(obj->reader->error);
    }
    return copy;
}

static bool start_object(obj_reader *obj) {
    if (!finish_object(obj)) {
        return false;
    }
    obj->object.name = copy_word(obj, rest_of_line(&obj->scan));
    return obj->object.name != NULL;
}

static bool read_colors(obj_reader *obj, const char *text) {
    word material = {"", 0};
    for (scanner scan = {text, 1}; *scan.at; next_statement(&scan)) {
        word keyword = next_word(&scan);
        double rgb[3];
        if (is(keyword, "newmtl")) {
            material = rest_of_line(&scan);
        } else if (is(keyword, "Kd") && to_number(next_word(&scan), &rgb[0]) && to_number(next_word(&scan), &rgb[1]) &&
                   to_number(next_word(&scan), &rgb[2])) {
            if (!tb_map_set(&obj->color_by_material, key_of(material), (uint32_t)obj->colors.count) ||
                !tb_push_in(obj->reader->scratch, &obj->colors, tb_color_from_srgb(rgb))) {
                return tb_fail_memory(obj->reader->error);
            }
        }
    }
    return true;
}

// Materials only give colour, so a library that is missing or out of reach is no reason to refuse the geometry.
static bool read_material_library(obj_reader *obj) {
    const char *path = copy_word(obj, rest_of_line(&obj->scan));
    if (!path) {
        return false;
    }
    tb_error cause = {0};
    tb_reader library = {.scratch = obj->reader->scratch, .error = &cause};
    tb_bytes text;
    if (*path && tb_files_read(&obj->reader->files, path, library.scratch, &library.content, &cause) &&
        tb_reader_text(&library, &text)) {
        return read_colors(obj, (const char *)text.data);
    }
    if (*path && cause.code != TB_NOT_FOUND) {
        tb_reader_warn(obj->reader, "its materials are not read: %s", cause.message);
    }
    return true;
}

// Faces may come before the vertices that they use, so vertices have a pass of their own.
static bool read_definition(obj_reader *obj, word keyword) {
    if (is(keyword, "v")) {
        return read_vertex(obj);
    }
    // Passing over a vertex that lost its space would shift every later index.
    if (keyword.length > 1 && strchr("vf", keyword.start[0]) && strchr("0123456789+-.,;", keyword.start[1])) {
        return tb_refuse(obj->reader, "\"%.*s\" needs a space after its first letter", SHOWN(keyword));
    }
    if (is(keyword, "surf")) {
        return tb_fail(obj->reader->error, TB_UNSUPPORTED, "free-form surfaces are not read; export them as polygons");
    }
    return !is(keyword, "mtllib") || read_material_library(obj);
}

static bool read_use(obj_reader *obj, word keyword) {
    if (is(keyword, "f")) {
        return read_face(obj);
    }
    if (is(keyword, "o")) {
        return start_object(obj);
    }
    if (is(keyword, "usemtl")) {
        uint32_t color = tb_map_get(&obj->color_by_material, key_of(rest_of_line(&obj->scan)));
        obj->current_color = color == TB_NONE ? (tb_model_color){0} : obj->colors.items[color];
    }
    obj->vertices_so_far += is(keyword, "v");
    return true;
}

static bool read_pass(obj_reader *obj, tb_bytes text, bool (*read_statement)(obj_reader *, word)) {
    for (obj->scan = (scanner){(const char *)text.data, 1}; *obj->scan.at; next_statement(&obj->scan)) {
        if (!read_statement(obj, next_word(&obj->scan))) {
            obj->reader->error_line = obj->scan.line;
            return false;
        }
    }
    return true;
}

bool tb_read_obj(tb_reader *reader, tb_model *model) {
    tb_bytes text;
    if (!tb_reader_text(reader, &text)) {
        return false;
    }
    obj_reader obj = {.reader = reader, .model = model};
    bool done = read_pass(&obj, text, read_definition) && read_pass(&obj, text, read_use) && finish_object(&obj);
    tb_map_free(&obj.color_by_material);
    return done;
}
