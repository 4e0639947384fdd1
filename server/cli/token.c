// `tumble token`: signs a token, with no server.
#include "server/cli/flags.h"

#include "server/net/token.h"

#include <stdio.h>

typedef struct settings {
    tb_msg_MintToken terms;
    tb_arena arena;
} settings;

static bool set_term(const tb_flag *flag, const char *text, tb_error *error) {
    settings *chosen = flag->target;
    return tb_set_field(&tb_type_MintToken, &chosen->terms, flag->name, text, &chosen->arena, error) ||
           tb_fail_without_place(error);
}

static int print_token(settings *chosen, const char *secret, const char *world) {
    if (!secret) {
        return tb_exit_usage("token", &(tb_error){TB_INVALID, "give the admin's token by --token or TUMBLE_TOKEN"});
    }
    tb_signer signer;
    tb_msg_Token token;
    tb_error error;
    if (!tb_signer_init(&signer, secret, &error) ||
        !tb_mint_token(&signer, world, &chosen->terms, &chosen->arena, &token, &error)) {
        return tb_exit_failed(&error);
    }
    puts(token.token);
    return TB_EXIT_DONE;
}

int tb_token_main(int argc, char **argv) {
    settings chosen = {0};
    const char *secret = getenv("TUMBLE_TOKEN");
    const tb_flag flags[] = {
        TB_FLAG("role", "ROLE", set_term, &chosen, "spectator, player or rules (default: spectator)"),
        TB_FLAG("player", "NAME", set_term, &chosen, "a player's name, which bodies give as their owner"),
        TB_FLAG("seconds", "N", set_term, &chosen, "until it expires (default: 3600)"),
        TB_FLAG("layers", "N", set_term, &chosen, "see only bodies on these layers, and one's own"),
        TB_FLAG("radius", "METRES", set_term, &chosen, "see only this far from one's own bodies"),
        TB_TEXT_FLAG("token", "TOKEN", &secret, "the admin's token (default: TUMBLE_TOKEN)"),
    };
    const tb_syntax syntax = {
        .operands = "WORLD",
        .min_operands = 1,
        .max_operands = 1,
        .about = "Prints a signed token for one world. It needs no server.",
        .flags = flags,
        .flag_count = TB_COUNT(flags),
    };
    tb_operands operands;
    int exit_code = TB_EXIT_DONE;
    if (tb_parse_arguments(&syntax, argc, argv, &operands, &exit_code)) {
        exit_code = print_token(&chosen, secret, operands.items[0]);
    }
    tb_arena_free(&chosen.arena);
    return exit_code;
}
