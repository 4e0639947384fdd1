#include "server/cli/flags.h"

#include "sim/base/nearest.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct parser {
    const tb_syntax *syntax;
    char **next, **end;
    uint64_t given; // a bit for each flag
} parser;

bool tb_set_switch(const tb_flag *flag, const char *text, tb_error *error) {
    if (text && strcmp(text, "true") != 0 && strcmp(text, "false") != 0) {
        return tb_fail(error, TB_INVALID, "\"%s\" is not true or false", text);
    }
    *(bool *)flag->target = !text || strcmp(text, "true") == 0;
    return true;
}

bool tb_fail_without_place(tb_error *error) {
    const char *cause = strstr(error->message, ": ");
    return cause && tb_fail(error, error->code, "%s", cause + 2);
}

bool tb_set_text(const tb_flag *flag, const char *text, tb_error *error) {
    if (!*text) {
        return tb_fail(error, TB_INVALID, "the value is empty");
    }
    *(const char **)flag->target = text;
    return true;
}

bool tb_set_number(const tb_flag *flag, const char *text, tb_error *error) {
    errno = 0;
    uint64_t value = strtoull(text, NULL, 10);
    bool all_digits = *text && !text[strspn(text, "0123456789")];
    if (!all_digits || errno || value < flag->min || value > flag->max) {
        return tb_fail(error, TB_INVALID, "\"%s\" is not a whole number from %" PRIu64 " to %" PRIu64, text, flag->min,
                       flag->max);
    }
    *(uint64_t *)flag->target = value;
    return true;
}

static void print_help(const tb_syntax *syntax, const char *subcommand) {
    printf("Usage: tumble %s %s", subcommand, syntax->operands);
    for (size_t i = 0; i < syntax->flag_count; i++) {
        if (syntax->flags[i].required) {
            printf(" --%s %s", syntax->flags[i].name, syntax->flags[i].value_name);
        }
    }
    printf(" [options]\n\n%s\n\nOptions:\n", syntax->about);
    for (size_t i = 0; i < syntax->flag_count; i++) {
        const tb_flag *flag = &syntax->flags[i];
        const char short_form[] = {'-', flag->letter, ',', ' ', '\0'};
        char form[64];
        snprintf(form, sizeof form, "%s--%s %s", flag->letter ? short_form : "", flag->name,
                 flag->value_name ? flag->value_name : "");
        printf("  %-24s %s\n", form, flag->help);
    }
    printf("  %-24s %s\n", "-h, --help", "show this help");
}

// `spelling` is "--name" or "-x".
static const tb_flag *find_flag(const tb_syntax *syntax, const char *spelling, tb_error *error) {
    const char *name = spelling + strspn(spelling, "-");
    tb_nearest nearest = {.wanted = name};
    for (size_t i = 0; i < syntax->flag_count; i++) {
        const tb_flag *flag = &syntax->flags[i];
        bool is_long = name == spelling + 2 && strcmp(name, flag->name) == 0;
        bool is_short = name == spelling + 1 && flag->letter && name[0] == flag->letter && !name[1];
        if (is_long || is_short) {
            return flag;
        }
        tb_nearest_offer(&nearest, flag->name);
    }
    tb_nearest_offer(&nearest, "help");
    tb_error_set(error, TB_INVALID, "unknown flag %s; the nearest is --%s", spelling, nearest.best);
    return NULL;
}

static bool parse_flag(parser *state, const char *argument, tb_error *error) {
    size_t length = strcspn(argument, "=");
    const char *value = argument[length] ? argument + length + 1 : NULL;
    char spelling[80];
    snprintf(spelling, sizeof spelling, "%.*s", (int)length, argument);
    const tb_flag *flag = find_flag(state->syntax, spelling, error);
    if (!flag) {
        return false;
    }
    if (flag->value_name && !value) {
        // A forgotten value must not swallow the next flag.
        if (state->next == state->end || strncmp(*state->next, "--", 2) == 0) {
            return tb_fail(error, TB_INVALID, "%s needs a value (%s)", spelling, flag->value_name);
        }
        value = *state->next++;
    }
    state->given |= UINT64_C(1) << (flag - state->syntax->flags);
    return flag->set(flag, value, error) || tb_fail_at(error, "%s", spelling);
}

static bool check_complete(const parser *state, tb_operands operands, tb_error *error) {
    const tb_syntax *syntax = state->syntax;
    if (operands.count < syntax->min_operands) {
        return tb_fail(error, TB_INVALID, "%s is missing", syntax->operands);
    }
    if (operands.count > syntax->max_operands) {
        return tb_fail(error, TB_INVALID, "unexpected argument \"%s\"", operands.items[syntax->max_operands]);
    }
    for (size_t i = 0; i < syntax->flag_count; i++) {
        if (syntax->flags[i].required && !(state->given >> i & 1)) {
            return tb_fail(error, TB_INVALID, "--%s is missing", syntax->flags[i].name);
        }
    }
    return true;
}

static bool parse(parser *state, tb_operands *operands, tb_error *error) {
    *operands = (tb_operands){.items = state->next};
    bool flags_ended = false;
    while (state->next != state->end) {
        char *argument = *state->next++;
        if (flags_ended || argument[0] != '-' || !argument[1]) {
            operands->items[operands->count++] = argument;
        } else if (strcmp(argument, "--") == 0) {
            flags_ended = true;
        } else if (!parse_flag(state, argument, error)) {
            return false;
        }
    }
    operands->given_flags = state->given;
    return check_complete(state, *operands, error);
}

bool tb_parse_arguments(const tb_syntax *syntax, int argc, char **argv, tb_operands *operands, int *exit_code) {
    *exit_code = TB_EXIT_DONE;
    for (int i = 1; i < argc && strcmp(argv[i], "--") != 0; i++) {
        if (strcmp(argv[i], "--help") == 0 || strcmp(argv[i], "-h") == 0) {
            print_help(syntax, argv[0]);
            return false;
        }
    }
    parser state = {.syntax = syntax, .next = argv + 1, .end = argv + argc};
    tb_error error;
    if (!parse(&state, operands, &error)) {
        *exit_code = tb_exit_usage(argv[0], &error);
        return false;
    }
    return true;
}
