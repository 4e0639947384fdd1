// OpenDDL's tokens: names, numbers and strings. For the parser alone.
#pragma once

#include "sim/import/reader.h"

typedef enum tb_ddl_kind {
    TB_DDL_BOOL,
    TB_DDL_SIGNED,
    TB_DDL_UNSIGNED,
    TB_DDL_FLOAT,
    TB_DDL_TEXT, // a string, reference, type or base64
} tb_ddl_kind;

typedef struct tb_ddl_type {
    tb_ddl_kind kind;
    int bits; // 0 for a property's value, which has no stated type
} tb_ddl_type;

// `at` always rests on a token, or on the NUL at the end.
typedef struct tb_ddl_lexer {
    tb_reader *reader;
    const char *at;
} tb_ddl_lexer;

// Moves past a mark, such as '{', if it is next.
bool tb_ddl_accept(tb_ddl_lexer *lexer, char mark);

// Fails, saying what should be next and what is.
bool tb_ddl_expected(tb_ddl_lexer *lexer, const char *what);

bool tb_ddl_read_identifier(tb_ddl_lexer *lexer, const char **identifier);
bool tb_ddl_read_number(tb_ddl_lexer *lexer, tb_ddl_type type, double *number);

// A string with its escapes decoded, or else a name, reference, type or base64 as it is spelled.
bool tb_ddl_read_text(tb_ddl_lexer *lexer, const char **text);
