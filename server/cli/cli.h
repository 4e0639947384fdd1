// What every subcommand shares: exit codes, and how a failure is told.
#pragma once

#include "sim/base/error.h"

enum {
    TB_EXIT_DONE = 0,
    TB_EXIT_FAILED = 1, // bad input or failure
    TB_EXIT_USAGE = 2,
};

// Prints one line on standard error, and returns TB_EXIT_FAILED.
int tb_exit_failed(const tb_error *error);

// The same for wrong usage of `subcommand`, which may be NULL. Returns TB_EXIT_USAGE.
int tb_exit_usage(const char *subcommand, const tb_error *error);

// Each subcommand takes its own name as `argv[0]`, and returns the exit code.
int tb_run_main(int argc, char **argv);
int tb_cook_main(int argc, char **argv);
int tb_watch_main(int argc, char **argv);
int tb_replay_main(int argc, char **argv);
int tb_token_main(int argc, char **argv);
int tb_drain_main(int argc, char **argv);
int tb_serve_main(int argc, char **argv);
int tb_import_upload_main(int argc, char **argv);
