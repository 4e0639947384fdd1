#include "server/cli/courier.h"

#include "proto/told.h"
#include "server/host/node.h"

#include <stdio.h>
#include <string.h>

#define REQUEST(name, member, ...)                                                                                     \
    (&(tb_msg_ClientMessage){                                                                                          \
        .world = (name), .which_request = tb_msg_ClientMessage_##member##_tag, .request.member = __VA_ARGS__})

// One world's journey.
typedef struct trip {
    tb_courier *courier;
    const char *world;
    tb_arena arena;
    bool has_arrived;
} trip;

static void hang_up(tb_contact *contact) {
    tb_client_close(contact->client);
    contact->client = NULL;
}

// It is posted, since a request that is waited for would follow a world that another courier has moved.
static bool await_reply(const tb_courier *courier, tb_contact *contact, const tb_msg_ClientMessage *request,
                        tb_client_event *reply, tb_error *error) {
    tb_address address;
    if (!contact->client && tb_address_parse(contact->url, &address, error)) {
        contact->client = tb_client_connect(&address, &courier->options, error);
    }
    if (!contact->client || !tb_client_post(contact->client, request, NULL, error)) {
        return false;
    }
    tb_poll_status status = tb_client_poll(contact->client, courier->options.timeout, reply, error);
    return status == TB_POLL_EVENT || (status == TB_POLL_IDLE && tb_fail(error, TB_UNAVAILABLE, "it gave no answer"));
}

static bool ask(const tb_courier *courier, tb_contact *contact, const tb_msg_ClientMessage *request, tb_arena *arena,
                tb_msg_ServerMessage *reply, tb_error *error) {
    tb_client_event event;
    if (!await_reply(courier, contact, request, &event, error)) {
        hang_up(contact);
    } else if (event.message.which_content == tb_msg_ServerMessage_error_tag) {
        tb_fail_as_told(&event.message.content.error, error);
    } else {
        return tb_copy_message(&tb_type_ServerMessage, &event.message, arena, reply) || tb_fail_memory(error);
    }
    return tb_fail_at(error, "%s", contact->url);
}

bool tb_courier_survey(tb_courier *courier, bool draining, tb_arena *arena, tb_msg_WorldList *list, tb_error *error) {
    tb_msg_ServerMessage reply = {0};
    bool is_listed = ask(courier, &courier->source, REQUEST(NULL, set_draining, {draining}), arena, &reply, error) &&
                     ask(courier, &courier->source, REQUEST(NULL, list_worlds, {0}), arena, &reply, error);
    *list = reply.content.worlds;
    return is_listed;
}

// Only the target's word counts, whatever seemed to become of the parcel.
static bool conclude(trip *self, tb_contact *target, tb_msg_Handover handover, tb_error *error) {
    tb_courier *courier = self->courier;
    tb_msg_ServerMessage reply;
    if (!ask(courier, target, REQUEST(self->world, decide_handover, handover), &self->arena, &reply, error)) {
        return false;
    }
    handover.outcome = reply.content.handover.outcome;
    if (!ask(courier, &courier->source, REQUEST(self->world, settle_handover, handover), &self->arena, &reply, error)) {
        return false;
    }
    self->has_arrived = handover.outcome == tb_msg_Handover_Outcome_ADOPTED;
    if (self->has_arrived) {
        printf("%s moved to %s\n", self->world, handover.to.url);
        fflush(stdout);
    }
    return true;
}

// Its target may be among ours by another address than its public one.
static bool conclude_earlier(trip *self, tb_msg_Handover handover, tb_error *error) {
    for (size_t i = 0; i < self->courier->target_count; i++) {
        if (conclude(self, &self->courier->targets[i], handover, error)) {
            return true;
        }
    }
    tb_contact target = {.url = handover.to.game_url ? handover.to.game_url : ""};
    bool is_concluded = conclude(self, &target, handover, error);
    hang_up(&target);
    return is_concluded || tb_fail_at(error, "it stays stopped until its target answers");
}

static bool check_willing(const tb_contact *target, const tb_msg_Status *status, tb_error *error) {
    return (status->node.id || tb_fail(error, TB_CONFLICT, "%s: a target needs --data", target->url)) &&
           (status->node.url || tb_fail(error, TB_CONFLICT, "%s: a target needs --public-url", target->url)) &&
           (status->ready || tb_fail(error, TB_UNAVAILABLE, "%s: it is not ready", target->url));
}

// A target that cannot write could neither adopt a world nor decline it. So it first declines one that never left.
static bool check_writable(trip *self, tb_contact *target, tb_msg_Node node, tb_error *error) {
    char id[TB_ID_SIZE];
    tb_draw_handover_id(id);
    tb_msg_Handover trial = {.id = id, .has_to = true, .to = node};
    tb_msg_ServerMessage reply;
    return ask(self->courier, target, REQUEST(self->world, decide_handover, trial), &self->arena, &reply, error);
}

// False if the world may be left stopped. Otherwise `error` says why it has not arrived, if it has not.
static bool offer(trip *self, tb_contact *target, tb_error *error) {
    tb_courier *courier = self->courier;
    tb_msg_ServerMessage reply;
    if (!ask(courier, target, REQUEST(NULL, get_status, {0}), &self->arena, &reply, error) ||
        !check_willing(target, &reply.content.status, error) ||
        !check_writable(self, target, reply.content.status.node, error)) {
        return true;
    }
    tb_msg_ReleaseWorld release = {.has_to = true, .to = reply.content.status.node};
    if (!ask(courier, &courier->source, REQUEST(self->world, release_world, release), &self->arena, &reply, error)) {
        return false;
    }
    tb_msg_Parcel parcel = reply.content.parcel;
    ask(courier, target, REQUEST(self->world, adopt_world, parcel), &self->arena, &reply, error);
    return conclude(self, target, parcel.handover, error);
}

// If none takes it, the error that may pass is the one to tell, so that it is tried again.
static bool deliver(trip *self, tb_error *error) {
    tb_courier *courier = self->courier;
    error->code = TB_OK;
    for (size_t tries = 0; tries < courier->target_count && !self->has_arrived; tries++) {
        tb_error cause = {TB_UNAVAILABLE, "its target declined it"};
        bool is_settled = offer(self, &courier->targets[courier->next_target++ % courier->target_count], &cause);
        if (!is_settled || error->code != TB_UNAVAILABLE) {
            *error = cause;
        }
        if (!is_settled) {
            return cause.code == TB_NOT_FOUND || cause.code == TB_MOVED; // it has gone meanwhile
        }
    }
    return self->has_arrived || courier->target_count == 0;
}

bool tb_courier_carry(tb_courier *courier, const tb_msg_WorldInfo *world, tb_error *error) {
    trip self = {.courier = courier, .world = world->name};
    bool is_done = (!world->has_handover || conclude_earlier(&self, world->handover, error)) && deliver(&self, error);
    tb_arena_free(&self.arena);
    return is_done || tb_fail_at(error, "world \"%s\"", world->name);
}

void tb_courier_hang_up(tb_courier *courier) {
    hang_up(&courier->source);
    for (size_t i = 0; i < courier->target_count; i++) {
        hang_up(&courier->targets[i]);
    }
}
