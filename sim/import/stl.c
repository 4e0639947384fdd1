// STL, as text or binary. Each `solid` of a text file is a body.
//
// This does not go through Assimp, which reads text as floats and names no line in its errors.
#include "sim/import/faces.h"
#include "sim/import/formats.h"
#include "sim/import/words.h"

#include <math.h>
#include <strings.h>

enum {
    TITLE_SIZE = 80,
    HEADER_SIZE = 84,
    FACET_SIZE = 50,
    NORMAL_SIZE = 12
};

static size_t stated_size(tb_bytes content) {
    return HEADER_SIZE + FACET_SIZE * (content.size < HEADER_SIZE ? 0 : tb_little_endian(content.data + TITLE_SIZE, 4));
}

// There is no signature, and the title may well start with "solid". But the size follows from the count of facets,
// give or take the padding that some exporters add.
bool tb_is_binary_stl(tb_bytes content) {
    size_t stated = stated_size(content);
    return stated > HEADER_SIZE && content.size >= stated && content.size - stated < FACET_SIZE &&
           memchr(content.data + TITLE_SIZE, 0, 4);
}

bool tb_is_text_stl(const char *text) {
    return strncasecmp(text, "solid", 5) == 0;
}

// Makes a face of the vertices from `first` on.
static bool close_facet(tb_reader *reader, tb_model_mesh *mesh, size_t first) {
    uint32_t corners[16];
    size_t count = mesh->vertices.count / 3 - first;
    if (count < 3 || count > TB_COUNT(corners)) {
        return tb_refuse(reader, "a facet needs 3 vertices, but this has %zu", count);
    }
    for (size_t i = 0; i < count; i++) {
        corners[i] = (uint32_t)(first + i);
    }
    return tb_add_polygon(reader, mesh, corners, count);
}

static bool read_binary(tb_reader *reader, tb_model *model) {
    size_t stated = stated_size(reader->content);
    if (stated > reader->content.size) {
        return tb_refuse(reader, "the STL is cut short: it has %zu of its %zu bytes", reader->content.size, stated);
    }
    size_t count = (stated - HEADER_SIZE) / FACET_SIZE;
    tb_model_mesh mesh = {0};
    mesh.vertices.items = TB_NEW_RAW(reader->scratch, double, 9 * count);
    if (!mesh.vertices.items) {
        return tb_fail_memory(reader->error);
    }
    for (size_t facet = 0; facet < count; facet++) {
        const uint8_t *corners = reader->content.data + HEADER_SIZE + facet * FACET_SIZE + NORMAL_SIZE;
        for (size_t i = 0; i < 9; i++) {
            double coordinate = tb_read_number(corners + 4 * i, (tb_number_type){TB_FLOATING, 4});
            if (!isfinite(coordinate)) {
                return tb_refuse(reader, "facet %zu: a coordinate is not finite (NaN or infinity)", facet);
            }
            mesh.vertices.items[mesh.vertices.count++] = coordinate;
        }
        if (!close_facet(reader, &mesh, 3 * facet)) {
            return false;
        }
    }
    return tb_model_add_object(reader, model, &mesh, (tb_model_color){0});
}

// STL's keywords come in either case.
static bool is_keyword(tb_word given, const char *keyword) {
    return given.length == strlen(keyword) && strncasecmp(given.start, keyword, given.length) == 0;
}

// From after the solid's name to the end of its "endsolid" line.
static bool read_facets(tb_reader *reader, tb_scanner *scan, tb_model_mesh *mesh) {
    size_t first = 0;
    for (tb_word word = tb_next_word_on_any_line(scan); word.length > 0; word = tb_next_word_on_any_line(scan)) {
        if (is_keyword(word, "vertex") && !tb_read_vertex(reader, scan, mesh)) {
            return false;
        }
        if (is_keyword(word, "endloop")) {
            if (!close_facet(reader, mesh, first)) {
                return false;
            }
            first = mesh->vertices.count / 3;
        }
        if (is_keyword(word, "endsolid") || (is_keyword(word, "end") && is_keyword(tb_next_word(scan), "solid"))) {
            tb_rest_of_line(scan);
            return first == mesh->vertices.count / 3 || tb_refuse(reader, "the last facet has no \"endloop\"");
        }
    }
    return tb_refuse(reader, "the STL is cut short: there is no \"endsolid\"");
}

static bool read_solids(tb_reader *reader, tb_scanner *scan, tb_model *model) {
    for (tb_word word = tb_next_word_on_any_line(scan); word.length > 0; word = tb_next_word_on_any_line(scan)) {
        if (!tb_is_text_stl(word.start)) {
            return tb_refuse(reader, "expected \"solid\", but found \"%.*s\"", TB_SHOWN(word));
        }
        tb_model_mesh mesh = {0};
        if (!tb_keep_rest_of_line(reader, scan, &mesh.name) || !read_facets(reader, scan, &mesh) ||
            !tb_model_add_object(reader, model, &mesh, (tb_model_color){0})) {
            return false;
        }
    }
    return true;
}

bool tb_read_stl(tb_reader *reader, tb_model *model) {
    tb_bytes text;
    if (tb_is_binary_stl(reader->content) || !tb_reader_text(reader, &text)) {
        reader->error_line = 0;
        return read_binary(reader, model);
    }
    tb_scanner scan = {(const char *)text.data, 1};
    bool done = read_solids(reader, &scan, model);
    reader->error_line = done ? 0 : scan.line;
    return done;
}
