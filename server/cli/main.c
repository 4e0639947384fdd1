// The `tumble` program: picks a subcommand and hands over.
#include "server/cli/cli.h"

#include "server/host/envelope.h"
#include "server/host/log.h"
#include "sim/base/nearest.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

typedef struct subcommand {
    const char *name;
    int (*main)(int argc, char **argv);
    const char *summary; // NULL for one that only the program itself starts
} subcommand;

static int help_main(int argc, char **argv);

static const subcommand subcommands[] = {
    {"serve", tb_serve_main, "host worlds over HTTP, WebSocket, TCP and UDP"},
    {"run", tb_run_main, "step a scene as fast as it can, with no network"},
    {"cook", tb_cook_main, "generate collision for a scene"},
    {"watch", tb_watch_main, "subscribe to a world and print its bodies as they move"},
    {"replay", tb_replay_main, "check that a recording replays to the same bits"},
    {"token", tb_token_main, "sign a token for a player, a spectator or a game's rules"},
    {"drain", tb_drain_main, "stop a node taking new worlds, and hand its worlds to others"},
    {"help", help_main, "show this help, or that of a command"},
    {TB_IMPORTER_COMMAND, tb_import_upload_main, NULL},
};

static const subcommand *const subcommands_end = subcommands + sizeof subcommands / sizeof subcommands[0];

int tb_exit_failed(const tb_error *error) {
    if (tb_log_is_json()) {
        tb_log(TB_LOG_ERROR, "%s", error->message);
    } else {
        fprintf(stderr, "tumble: %s\n", error->message);
    }
    return TB_EXIT_FAILED;
}

int tb_exit_usage(const char *subcommand_name, const tb_error *error) {
    fprintf(stderr, "tumble: %s (see `tumble %s%s--help`)\n", error->message, subcommand_name ? subcommand_name : "",
            subcommand_name ? " " : "");
    return TB_EXIT_USAGE;
}

static int dispatch(int argc, char **argv) {
    tb_nearest nearest = {.wanted = argv[0]};
    for (const subcommand *row = subcommands; row != subcommands_end; row++) {
        if (strcmp(argv[0], row->name) == 0) {
            return row->main(argc, argv);
        }
        if (row->summary) {
            tb_nearest_offer(&nearest, row->name);
        }
    }
    tb_nearest_offer(&nearest, "--version");
    tb_error error;
    tb_error_set(&error, TB_INVALID, "unknown command \"%s\"; the nearest is \"%s\"", argv[0], nearest.best);
    return tb_exit_usage(NULL, &error);
}

static int help_main(int argc, char **argv) {
    if (argc > 1 && argv[1][0] != '-') {
        return dispatch(2, (char *[]){argv[1], "--help", NULL});
    }
    printf("Usage: tumble COMMAND [arguments]\n\nA deterministic physics server.\n\nCommands:\n");
    for (const subcommand *row = subcommands; row != subcommands_end; row++) {
        if (row->summary) {
            printf("  %-11s %s\n", row->name, row->summary);
        }
    }
    printf("\nOptions:\n  -h, --help  show this help\n  --version   show the version\n");
    return TB_EXIT_DONE;
}

static int run(int argc, char **argv) {
    if (argc < 1) {
        return tb_exit_usage(NULL, &(tb_error){TB_INVALID, "no command was given"});
    }
    if (strcmp(argv[0], "--version") == 0) {
        printf("tumble %s\n", TUMBLE_VERSION);
        return TB_EXIT_DONE;
    }
    bool wants_help = strcmp(argv[0], "--help") == 0 || strcmp(argv[0], "-h") == 0;
    return wants_help ? help_main(argc, argv) : dispatch(argc, argv);
}

int main(int argc, char **argv) {
    int exit_code = run(argc - 1, argv + 1);

    // A result that never reached a full disk is not a success.
    if (exit_code == TB_EXIT_DONE && (fflush(stdout) != 0 || ferror(stdout))) {
        tb_error error;
        tb_error_set(&error, TB_INTERNAL, "standard output: %s", strerror(errno));
        return tb_exit_failed(&error);
    }
    return exit_code;
}
