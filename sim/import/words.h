// Scans text made of statements, each a line of words: OBJ, MTL, STL and PLY. '#' starts a comment.
#pragma once

#include "sim/import/model.h"

typedef struct tb_scanner {
    const char *at; // in text that ends with a NUL
    size_t line;
} tb_scanner;

typedef struct tb_word {
    const char *start;
    size_t length;
} tb_word;

// The arguments for "%.*s" in a message.
#define TB_SHOWN(word) (int)((word).length < 40 ? (word).length : 40), (word).start

// Empty at the end of the statement.
tb_word tb_next_word(tb_scanner *scan);

// Empty only at the end of the text.
tb_word tb_next_word_on_any_line(tb_scanner *scan);

// For names, which may hold spaces and '#'.
tb_word tb_rest_of_line(tb_scanner *scan);
bool tb_keep_rest_of_line(tb_reader *reader, tb_scanner *scan, const char **copy);

void tb_next_statement(tb_scanner *scan);

bool tb_word_is(tb_word given, const char *keyword);
bool tb_word_to_number(tb_word given, double *number);

// Appends the statement's next three words, which must be finite numbers, to the mesh's vertices.
bool tb_read_vertex(tb_reader *reader, tb_scanner *scan, tb_model_mesh *mesh);
