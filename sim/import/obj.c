// Wavefront OBJ. Each `o` is a body; groups and materials only divide its surface, unless some group's name holds an
// artist's mark: Maya and 3ds Max write their objects as groups.
//
// This does not go through Assimp, which reads coordinates as floats (a surveyed building 2,600 km from the origin
// would snap to a 25 cm grid), names no line in its errors, and cannot tell objects from groups.
#include "sim/base/hash.h"
#include "sim/import/faces.h"
#include "sim/import/formats.h"
#include "sim/import/marks.h"

typedef struct obj_reader {
    tb_reader *reader;
    tb_model *model;
    tb_scanner scan;
    tb_model_mesh object; // the one being read; all objects share the file's vertices
    size_t vertices_so_far;
    bool has_marked_groups;
    const char *object_name; // of the last `o`, or NULL
    tb_model_color object_color, current_color;
    TB_ARRAY(uint32_t) corners;
    TB_ARRAY(tb_model_color) colors;
    tb_map color_by_material;
} obj_reader;

static uint64_t key_of(tb_word name) {
    return tb_hash_bytes(0, name.start, name.length);
}

bool tb_is_obj(const char *text) {
    for (tb_scanner scan = {text, 1}; *scan.at; tb_next_statement(&scan)) {
        tb_word keyword = tb_next_word(&scan);
        if (tb_word_is(keyword, "v") || tb_word_is(keyword, "f")) {
            tb_word first = tb_next_word(&scan);
            double number = 0;
            if (tb_word_to_number(first, &number) || (first.length > 0 && strchr("0123456789-", first.start[0]))) {
                return true;
            }
        }
    }
    return false;
}

// "7", "7/2", "7//3" or "7/2/3", of which only the first number matters. A negative one counts back from here.
static bool read_corner(obj_reader *obj, tb_word text) {
    char *end = NULL;
    long long index = strtoll(text.start, &end, 10);
    if (end == text.start || end + strspn(end, "0123456789/+-") != text.start + text.length ||
        (end < text.start + text.length && *end != '/')) {
        return tb_refuse(obj->reader, "\"%.*s\" is not a vertex index", TB_SHOWN(text));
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
    for (tb_word text = tb_next_word(&obj->scan); text.length > 0; text = tb_next_word(&obj->scan)) {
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
    if (obj->object.indices.count > 0 &&
        !tb_model_add_object(obj->reader, obj->model, &obj->object, obj->object_color)) {
        return false;
    }
    obj->object = (tb_model_mesh){.vertices = obj->object.vertices};
    obj->object_color.known = false;
    return true;
}

static bool read_colors(obj_reader *obj, const char *text) {
    tb_word material = {"", 0};
    for (tb_scanner scan = {text, 1}; *scan.at; tb_next_statement(&scan)) {
        tb_word keyword = tb_next_word(&scan);
        double rgb[3];
        if (tb_word_is(keyword, "newmtl")) {
            material = tb_rest_of_line(&scan);
        } else if (tb_word_is(keyword, "Kd") && tb_word_to_number(tb_next_word(&scan), &rgb[0]) &&
                   tb_word_to_number(tb_next_word(&scan), &rgb[1]) && tb_word_to_number(tb_next_word(&scan), &rgb[2])) {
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
    const char *path = NULL;
    if (!tb_keep_rest_of_line(obj->reader, &obj->scan, &path)) {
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

// A face may be in several groups, so the mark may be on any word of the line. Empty if there is none.
static tb_word marked_group(tb_scanner scan) {
    tb_scanner words = scan;
    tb_word name = tb_rest_of_line(&scan);
    while (name.length > 0 && tb_read_mark(name).meaning == TB_UNMARKED) {
        name = tb_next_word(&words);
    }
    return name;
}

// An unmarked group stays part of its `o`, if it has one.
static bool read_group(obj_reader *obj) {
    tb_word name = marked_group(obj->scan);
    const char *chosen = obj->object_name;
    if (name.length > 0 || !chosen) {
        name = name.length > 0 ? name : tb_rest_of_line(&obj->scan);
        chosen = tb_arena_copy(obj->reader->scratch, name.start, name.length);
    }
    if (!chosen) {
        return tb_fail_memory(obj->reader->error);
    }
    bool done = (obj->object.name && strcmp(obj->object.name, chosen) == 0) || finish_object(obj);
    obj->object.name = chosen;
    return done;
}

// Faces may come before the vertices that they use, so vertices have a pass of their own.
static bool read_definition(obj_reader *obj, tb_word keyword) {
    if (tb_word_is(keyword, "v")) {
        return tb_read_vertex(obj->reader, &obj->scan, &obj->object); // a weight or a colour may follow
    }
    // Passing over a vertex that lost its space would shift every later index.
    if (keyword.length > 1 && strchr("vf", keyword.start[0]) && strchr("0123456789+-.,;", keyword.start[1])) {
        return tb_refuse(obj->reader, "\"%.*s\" needs a space after its first letter", TB_SHOWN(keyword));
    }
    if (tb_word_is(keyword, "surf")) {
        return tb_fail(obj->reader->error, TB_UNSUPPORTED, "free-form surfaces are not read; export them as polygons");
    }
    obj->has_marked_groups |= tb_word_is(keyword, "g") && marked_group(obj->scan).length > 0;
    return !tb_word_is(keyword, "mtllib") || read_material_library(obj);
}

static bool read_use(obj_reader *obj, tb_word keyword) {
    if (tb_word_is(keyword, "f")) {
        return read_face(obj);
    }
    if (tb_word_is(keyword, "o")) {
        bool done = finish_object(obj) && tb_keep_rest_of_line(obj->reader, &obj->scan, &obj->object_name);
        obj->object.name = obj->object_name;
        return done;
    }
    if (tb_word_is(keyword, "g") && obj->has_marked_groups) {
        return read_group(obj);
    }
    if (tb_word_is(keyword, "usemtl")) {
        uint32_t color = tb_map_get(&obj->color_by_material, key_of(tb_rest_of_line(&obj->scan)));
        obj->current_color = color == TB_NONE ? (tb_model_color){0} : obj->colors.items[color];
    }
    obj->vertices_so_far += tb_word_is(keyword, "v");
    return true;
}

static bool read_pass(obj_reader *obj, tb_bytes text, bool (*read_statement)(obj_reader *, tb_word)) {
    for (obj->scan = (tb_scanner){(const char *)text.data, 1}; *obj->scan.at; tb_next_statement(&obj->scan)) {
        if (!read_statement(obj, tb_next_word(&obj->scan))) {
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
