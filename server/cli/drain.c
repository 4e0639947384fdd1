// `tumble drain`: stops a node taking new worlds, and hands those that it has to others.
#include "server/cli/courier.h"
#include "server/cli/flags.h"
#include "sim/base/clock.h"

#include <stdlib.h>

enum {
    MOST_TARGETS = 256,
    RETRY_MILLISECONDS = 200,
};

// A world that cannot move holds back no other. Of several failures, one that may pass is told.
static bool make_round(tb_courier *courier, bool draining, tb_error *error) {
    tb_arena arena = {0};
    tb_msg_WorldList list;
    *error = (tb_error){0};
    bool is_listed = tb_courier_survey(courier, draining, &arena, &list, error);
    for (size_t i = 0; is_listed && i < list.worlds.count; i++) {
        tb_error cause;
        if (!tb_courier_carry(courier, &list.worlds.items[i], &cause) && error->code != TB_UNAVAILABLE) {
            *error = cause;
        }
    }
    tb_arena_free(&arena);
    return error->code == TB_OK;
}

static int drain(tb_courier *courier, bool draining, double patience) {
    tb_error error;
    double deadline = tb_seconds() + patience;
    while (!make_round(courier, draining, &error) && error.code == TB_UNAVAILABLE && tb_seconds() < deadline) {
        poll(NULL, 0, RETRY_MILLISECONDS);
    }
    tb_courier_hang_up(courier);
    return error.code == TB_OK ? TB_EXIT_DONE : tb_exit_failed(&error);
}

static bool check_nodes(tb_operands nodes, bool cancels, tb_error *error) {
    for (size_t i = 0; i < nodes.count; i++) {
        tb_address address;
        if (!tb_address_parse(nodes.items[i], &address, error)) {
            return false;
        }
        if (address.world[0]) {
            return tb_fail(error, TB_INVALID, "%s: a node's address names no world", nodes.items[i]);
        }
    }
    return !cancels || nodes.count == 1 || tb_fail(error, TB_INVALID, "--cancel takes no TARGET");
}

int tb_drain_main(int argc, char **argv) {
    tb_contact targets[MOST_TARGETS] = {0};
    tb_courier courier = {.options = tb_client_defaults(), .targets = targets};
    courier.options.token = getenv("TUMBLE_TOKEN");
    courier.options.silence = courier.options.timeout; // a Ping waits behind a large world
    courier.options.reconnect = 0;
    uint64_t patience = 30;
    bool cancels = false;
    const tb_flag flags[] = {
        TB_SWITCH_FLAG("cancel", &cancels, "have it take new worlds again"),
        TB_NUMBER_FLAG("reconnect", &patience, 0, UINT32_MAX, "seconds to try for while a node is away (default: 30)"),
        TB_TEXT_FLAG("token", "TOKEN", &courier.options.token, "the admin's token (default: TUMBLE_TOKEN)"),
    };
    const tb_syntax syntax = {
        .operands = "NODE [TARGET...]",
        .min_operands = 1,
        .max_operands = 1 + MOST_TARGETS,
        .about = "Stops NODE taking new worlds, and hands those that it has to the TARGETs that are ready.\n"
                 "Each is tcp://HOST:PORT. If it is cut short, run it again: it settles what was left.",
        .flags = flags,
        .flag_count = TB_COUNT(flags),
    };
    tb_operands nodes;
    int exit_code = TB_EXIT_DONE;
    tb_error error;
    if (!tb_parse_arguments(&syntax, argc, argv, &nodes, &exit_code)) {
        return exit_code;
    }
    if (!check_nodes(nodes, cancels, &error)) {
        return tb_exit_usage("drain", &error);
    }
    courier.source.url = nodes.items[0];
    for (size_t i = 1; i < nodes.count; i++) {
        targets[courier.target_count++].url = nodes.items[i];
    }
    return drain(&courier, !cancels, (double)patience);
}
