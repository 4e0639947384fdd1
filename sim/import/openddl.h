// Parses the Open Data Description Language (versions 1 to 3), in which OpenGEX is written, into a tree.
#pragma once

#include "sim/base/map.h"
#include "sim/import/reader.h"

typedef struct tb_ddl_property {
    const char *key;
    const char *text; // a string, reference or type; NULL for a number or bool
    double number;
} tb_ddl_property;

// Either a structure of the format's own, with properties and children, or a primitive one, with data.
typedef struct tb_ddl {
    const char *identifier; // "Mesh" or "float"
    const char *name;       // with its '$' or '%'; NULL if it has none
    size_t line;
    struct tb_ddl *parent, *first_child, *last_child, *next;
    TB_ARRAY(tb_ddl_property) properties;

    bool primitive;
    size_t width;          // the N of "float[N]"; 0 for a flat list
    size_t count;          // of single values
    const double *numbers; // for bools, integers and floats, all finite; otherwise NULL
    const char **texts;    // for the other types; a reference is spelled as in the file, and "null" if it has no target
} tb_ddl;

typedef struct tb_ddl_document {
    tb_ddl root;
    TB_ARRAY(tb_ddl *) structures; // those that are not primitive, in the file's order
    tb_map globals;                // indices of those, by the hash of their names
} tb_ddl_document;

// The tree is in the reader's scratch memory. Free the document even if this fails.
bool tb_ddl_parse(tb_reader *reader, tb_ddl_document *document);
void tb_ddl_free(tb_ddl_document *document);

// The first character at or after `text` that is neither space nor comment. A comment with no end is not skipped.
const char *tb_ddl_skip_space(const char *text);

bool tb_ddl_is(const tb_ddl *structure, const char *identifier);

// The first primitive child, or NULL.
const tb_ddl *tb_ddl_data(const tb_ddl *structure);

// The first value of that child, if it is a string or reference; otherwise NULL.
const char *tb_ddl_first_text(const tb_ddl *structure);

const char *tb_ddl_text_property(const tb_ddl *structure, const char *key, const char *fallback);
double tb_ddl_number_property(const tb_ddl *structure, const char *key, double fallback);

// What a reference such as "$node%part" means where `from` stands, or NULL.
const tb_ddl *tb_ddl_resolve(const tb_ddl_document *document, const tb_ddl *from, const char *reference);
