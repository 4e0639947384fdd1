// Reads a subcommand's arguments by a table, which also writes its help.
//
// Flags may stand anywhere among the operands, as `--flag value` or `--flag=value`; all after `--` is an operand.
#pragma once

#include "server/cli/cli.h"

#include <stddef.h>
#include <stdint.h>

typedef struct tb_flag tb_flag;

// Stores `text` in the flag's target. `text` outlives the subcommand, and is NULL for a switch given on its own.
typedef bool tb_flag_setter(const tb_flag *flag, const char *text, tb_error *error);

struct tb_flag {
    const char *name;       // without its dashes
    const char *value_name; // for the help, such as "FILE"; NULL for a switch, which takes no value
    const char *help;
    tb_flag_setter *set;
    void *target;      // keeps its value if the flag is not given
    uint64_t min, max; // of a number
    char letter;       // a short form such as -o, or 0
    bool required;
};

tb_flag_setter tb_set_switch; // bool
tb_flag_setter tb_set_text;   // const char *
tb_flag_setter tb_set_number; // uint64_t

// For a setter whose error starts with a field's name, since the flag's is about to be put before it. Returns false.
bool tb_fail_without_place(tb_error *error);

// Rows for a table of flags.
#define TB_FLAG(flag, value, setter, address, about)                                                                   \
    { .name = (flag), .value_name = (value), .help = (about), .set = (setter), .target = (address) }
#define TB_SWITCH_FLAG(flag, address, about) TB_FLAG(flag, NULL, tb_set_switch, address, about)
#define TB_TEXT_FLAG(flag, value, address, about) TB_FLAG(flag, value, tb_set_text, address, about)
#define TB_NUMBER_FLAG(flag, address, low, high, about)                                                                \
    {                                                                                                                  \
        .name = (flag), .value_name = "N", .help = (about), .set = tb_set_number, .target = (address), .min = (low),   \
        .max = (high)                                                                                                  \
    }

typedef struct tb_syntax {
    const char *operands; // for the help, such as "SCENE" or "[SCENE...]"
    size_t min_operands, max_operands;
    const char *about;
    const tb_flag *flags; // at most 64
    size_t flag_count;
} tb_syntax;

typedef struct tb_operands {
    char **items;
    size_t count;
    uint64_t given_flags; // a bit for each
} tb_operands;

// Sets the flags' targets and gathers the operands, reusing `argv`. False if the subcommand should end at once with
// `*exit_code`: the help or a usage error has then been printed.
bool tb_parse_arguments(const tb_syntax *syntax, int argc, char **argv, tb_operands *operands, int *exit_code);
