#include "server/host/grant.h"

#include "proto/schema.h"

#include <string.h>
#include <time.h>

// Sets of roles.
enum {
    RULES = 1 << TB_ROLE_RULES,
    PLAYER = 1 << TB_ROLE_PLAYER,
    ANYONE = RULES | PLAYER | 1 << TB_ROLE_SPECTATOR,
};

enum {
    WHOLE_WORLD_PRICE = 20 // of a request that goes through every body
};

typedef struct right {
    uint8_t roles;
    uint8_t price; // beside 1 for each command
} right;

static const right rights[] = {
    [TB_ASK(hello)] = {ANYONE, 0},
    [TB_ASK(ping)] = {ANYONE, 0},
    [TB_ASK(open_udp)] = {ANYONE, 1},
    [TB_ASK(list_worlds)] = {ANYONE, 1},
    [TB_ASK(subscribe)] = {ANYONE, WHOLE_WORLD_PRICE},
    [TB_ASK(unsubscribe)] = {ANYONE, 0},
    [TB_ASK(get_state)] = {ANYONE, WHOLE_WORLD_PRICE},
    [TB_ASK(get_scene)] = {ANYONE, WHOLE_WORLD_PRICE},
    [TB_ASK(commands)] = {ANYONE, 1},
    [TB_ASK(inputs)] = {PLAYER, 0},
    [TB_ASK(send_message)] = {RULES | PLAYER, 1},
    [TB_ASK(put_world)] = {RULES, 0},
    [TB_ASK(put_asset)] = {RULES, 0},
    [TB_ASK(delete_world)] = {RULES, 0},
    [TB_ASK(step_world)] = {RULES, 0},
    [TB_ASK(answer_tick)] = {RULES, 0},
    [TB_ASK(get_checkpoint)] = {RULES, 0},
    [TB_ASK(get_history)] = {RULES, 0},
    [TB_ASK(get_recording)] = {RULES, 0},
    [TB_ASK(rewind_world)] = {RULES, 0},
    [TB_ASK(list_players)] = {RULES, 0},
    [TB_ASK(remove_player)] = {RULES, 0},
};

uint64_t tb_unix_microseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return (uint64_t)now.tv_sec * 1000000 + (uint64_t)now.tv_nsec / 1000;
}

static right right_to(const tb_msg_ClientMessage *message) {
    return message->which_request < TB_COUNT(rights) ? rights[message->which_request] : (right){0};
}

static bool refuse(const tb_grant *grant, const char *what, tb_error *error) {
    static const char *const holders[] = {
        [TB_ROLE_RULES] = "the rules'", [TB_ROLE_PLAYER] = "a player's", [TB_ROLE_SPECTATOR] = "a spectator's"};
    return tb_fail(error, TB_FORBIDDEN, "%s token does not allow %s", holders[grant->role], what);
}

static const char *name_of_request(const tb_msg_ClientMessage *message) {
    const tb_field *field = tb_field_numbered(&tb_type_ClientMessage, message->which_request);
    return field ? field->name : "this request";
}

static bool check_questions(const tb_grant *grant, const tb_msg_CommandBatch *batch, tb_error *error) {
    if (batch->commands.count > TB_LIMIT_GUEST_COMMANDS) {
        return tb_fail(error, TB_TOO_LARGE, "a batch from a player or a spectator may have at most %d commands",
                       TB_LIMIT_GUEST_COMMANDS);
    }
    for (size_t i = 0; i < batch->commands.count; i++) {
        if (!tb_is_question(&batch->commands.items[i])) {
            return refuse(grant, "any command but a query", error) || tb_fail_at(error, "commands[%zu]", i);
        }
    }
    return true;
}

// A guest looks, and only at the present.
static bool check_guest(const tb_grant *grant, const tb_msg_ClientMessage *message, tb_error *error) {
    const tb_msg_GetScene *scene = &message->request.get_scene;
    switch (message->which_request) {
    case TB_ASK(commands):
        return check_questions(grant, &message->request.commands, error);
    case TB_ASK(subscribe):
        return !message->request.subscribe.has_hold || refuse(grant, "hold", error);
    case TB_ASK(get_state):
        return !message->request.get_state.has_tick || refuse(grant, "tick", error);
    case TB_ASK(get_scene):
        return (!scene->has_tick && scene->format == tb_msg_GetScene_Format_MESSAGE) ||
               refuse(grant, "tick or format", error);
    default:
        return true;
    }
}

bool tb_check_grant_world(const tb_grant *grant, const char *world, tb_error *error) {
    return grant->role == TB_ROLE_ADMIN || !world || !world[0] || strcmp(world, grant->world) == 0 ||
           tb_fail(error, TB_FORBIDDEN, "the token is for world \"%s\" alone", grant->world);
}

bool tb_check_grant(const tb_grant *grant, const tb_msg_ClientMessage *message, tb_error *error) {
    if (grant->role == TB_ROLE_ADMIN) {
        return true;
    }
    return tb_check_grant_world(grant, message->world, error) &&
           (right_to(message).roles >> grant->role & 1 || refuse(grant, name_of_request(message), error)) &&
           (tb_grant_rules(grant) || check_guest(grant, message, error));
}

// A message also pays for each KiB, since the rules must read it.
size_t tb_price_of(const tb_msg_ClientMessage *message) {
    size_t price = right_to(message).price;
    if (message->which_request == TB_ASK(send_message)) {
        return price + message->request.send_message.data.size / TB_KIB;
    }
    return price + (message->which_request == TB_ASK(commands) ? message->request.commands.commands.count : 0);
}
