#include "server/host/handover.h"

#include "server/host/log.h"

static const char *name_of(const tb_errand *errand) {
    return errand->request->message.world;
}

// The source's first part.

// A live world brings its checkpoint with it.
static bool read_belongings(tb_errand *errand, tb_error *error) {
    tb_replayer *replayer = &errand->replayer;
    return tb_store_find(errand->store, name_of(errand), &errand->stored, error) &&
           tb_store_read_answers(errand->store, errand->stored.branch, &errand->answers, error) &&
           (errand->request->copy.size || tb_store_read(errand->store, &errand->stored, (tb_span){0, UINT64_MAX, true},
                                                        &replayer->arena, &replayer->recording, error));
}

static bool pack_answers(const tb_answers *answers, tb_arena *arena, tb_msg_Parcel *parcel) {
    for (const tb_answer *answer = NULL; (answer = tb_answers_after(answers, answer));) {
        tb_msg_KeptAnswer kept = {answer->key, answer->tick, answer->fingerprint, answer->reply};
        if (!tb_push_in(arena, &parcel->answers, kept)) {
            return false;
        }
    }
    return true;
}

// The reply goes out only if the step after this one succeeds.
static bool pack(tb_errand *errand, tb_error *error) {
    tb_request *request = errand->request;
    tb_arena *arena = &errand->replayer.arena;
    tb_draw_handover_id(errand->departure.id);
    tb_msg_ServerMessage reply = TB_SERVER_MESSAGE(parcel, .has_handover = true, .file = request->copy);
    tb_msg_Parcel *parcel = &reply.content.parcel;
    parcel->handover = tb_describe_departure(&errand->departure);
    if (!tb_node_read(&errand->departure.to, &request->message.request.release_world.to, error) ||
        !(parcel->file.size || tb_seal_recording(&errand->replayer.recording, arena, &parcel->file, error)) ||
        !(pack_answers(&errand->answers, arena, parcel) || tb_fail_memory(error))) {
        return false;
    }
    tb_request_set_reply(request, &reply);
    return request->reply && (request->reply->size <= TB_LIMIT_MESSAGE - TB_KIB ||
                              tb_fail(error, TB_TOO_LARGE, "world \"%s\" is over the %d MiB of one message",
                                      name_of(errand), (int)(TB_LIMIT_MESSAGE / TB_MIB)));
}

static bool store_departure(tb_errand *errand, tb_error *error) {
    return tb_store_release(errand->store, name_of(errand), errand->request->branch, &errand->departure, error);
}

static bool fence(tb_errand *errand, tb_error *error) {
    tb_hosted *world = tb_host_find(errand->host, name_of(errand), error);
    if (world) {
        tb_hosted_fence(world, &errand->departure);
    }
    return world != NULL;
}

// The target's part.

static bool unpack_answers(const tb_msg_Parcel *parcel, tb_errand *errand, tb_error *error) {
    for (size_t i = 0; i < parcel->answers.count; i++) {
        const tb_msg_KeptAnswer *kept = &parcel->answers.items[i];
        if (!kept->key || strlen(kept->key) > TB_MOST_KEY_LENGTH || tb_answers_find(&errand->answers, kept->key)) {
            return tb_fail(error, TB_INVALID, "answers[%zu]: its key is empty, too long or repeated", i);
        }
        if (!tb_answers_add(&errand->answers, &(tb_answer){i, kept->tick, kept->key, kept->fingerprint, kept->reply})) {
            return tb_fail_memory(error);
        }
    }
    return true;
}

// A recording arrives as it would come back after a restart: at its start, and paused.
static bool unpack(tb_errand *errand, tb_error *error) {
    const tb_msg_Parcel *parcel = &errand->request->message.request.adopt_world;
    if (errand->put_kind == TB_PUT_RECORDING) {
        return tb_errand_open_recording(errand, parcel->file, true, error);
    }
    tb_compute compute = tb_host_facilities(errand->host)->compute;
    size_t memory = tb_checkpoint_memory(TB_LIMIT_DECODED, parcel->file.size);
    errand->simulation = tb_simulation_restore(parcel->file, memory, compute, error);
    return errand->simulation && unpack_answers(parcel, errand, error) &&
           tb_record_start(errand->simulation, &errand->replayer.arena, &errand->written, error);
}

static bool store_answers(tb_errand *errand, tb_error *error) {
    tb_appendix appendix = {.kept = errand->answers.kept};
    for (const tb_answer *answer = NULL; (answer = tb_answers_after(&errand->answers, answer));) {
        if (!tb_push_in(&errand->replayer.arena, &appendix.answers, *answer)) {
            return tb_fail_memory(error);
        }
    }
    return tb_store_append(errand->store, errand->stored.branch, &appendix, error);
}

static bool store_adoption(tb_errand *errand, tb_error *error) {
    const char *id = errand->request->message.request.adopt_world.handover.id;
    return tb_store_adopt(errand->store, name_of(errand), id, error) && tb_errand_put(errand, error) &&
           store_answers(errand, error);
}

static bool host_adopted_world(tb_errand *errand, tb_error *error) {
    tb_hosted *world = tb_errand_install(errand, name_of(errand), error);
    if (world) {
        world->roster.has_absentees = true;
        tb_log(TB_LOG_INFO, "world \"%s\" adopted, with %u bodies", world->name, world->info.body_count);
    }
    return world != NULL;
}

static bool store_decision(tb_errand *errand, tb_error *error) {
    const char *id = errand->request->message.request.decide_handover.id;
    return tb_store_decide(errand->store, id, &errand->is_adopted, error);
}

static bool tell_decision(tb_errand *errand, tb_error *error) {
    (void)error;
    tb_msg_ServerMessage reply = TB_SERVER_MESSAGE(handover, 0);
    reply.content.handover = errand->request->message.request.decide_handover;
    reply.content.handover.outcome =
        errand->is_adopted ? tb_msg_Handover_Outcome_ADOPTED : tb_msg_Handover_Outcome_DECLINED;
    tb_request_set_reply(errand->request, &reply);
    return true;
}

// The source's second part.

static bool store_settlement(tb_errand *errand, tb_error *error) {
    const tb_msg_Handover *handover = &errand->request->message.request.settle_handover;
    errand->is_adopted = handover->outcome == tb_msg_Handover_Outcome_ADOPTED;
    return tb_store_settle(errand->store, name_of(errand), handover->id, errand->is_adopted, &errand->was_pending,
                           error);
}

static bool settle(tb_errand *errand, tb_error *error) {
    (void)error;
    tb_hosted *world = errand->was_pending ? tb_host_find(errand->host, name_of(errand), NULL) : NULL;
    if (world && errand->is_adopted) {
        tb_host_remove(errand->host, name_of(errand));
    } else if (world) {
        tb_log(TB_LOG_INFO, "world \"%s\" was declined by %s, and goes on", world->name, world->departure.to.url);
        tb_hosted_lift_fence(world);
    }
    tb_request_set_reply(errand->request, &TB_SERVER_MESSAGE(done, 0));
    return true;
}

// clang-format off
static const tb_errand_step
    releasing[] = {{TB_STEP_READ, read_belongings}, {TB_STEP_APART, pack}, {TB_STEP_WRITE, store_departure},
                   {TB_STEP_LAST, fence}},
    adopting[] = {{TB_STEP_APART, unpack}, {TB_STEP_WRITE, store_adoption}, {TB_STEP_LAST, host_adopted_world}},
    deciding[] = {{TB_STEP_WRITE, store_decision}, {TB_STEP_LAST, tell_decision}},
    settling[] = {{TB_STEP_WRITE, store_settlement}, {TB_STEP_LAST, settle}};
// clang-format on

bool tb_is_handover_request(const tb_request *request) {
    pb_size_t kind = request->message.which_request;
    return kind == TB_ASK(release_world) || kind == TB_ASK(adopt_world) || kind == TB_ASK(decide_handover) ||
           kind == TB_ASK(settle_handover);
}

static bool check_target(const tb_node *self, const tb_msg_Node *to, tb_error *error) {
    return (tb_node_read(&(tb_node){0}, to, error) || tb_fail_at(error, "to")) &&
           (strcmp(to->id, self->id) != 0 || tb_fail(error, TB_INVALID, "to: it is this node"));
}

static bool check_addressee(const tb_node *self, const tb_msg_Handover *handover, tb_error *error) {
    return tb_check_id(handover->id, error) &&
           ((handover->to.id && strcmp(handover->to.id, self->id) == 0) ||
            tb_fail(error, TB_CONFLICT, "hand-over %s is for a node with another data folder", handover->id));
}

static bool check_decided(const tb_msg_Handover *handover, tb_error *error) {
    return tb_check_id(handover->id, error) &&
           (handover->outcome == tb_msg_Handover_Outcome_ADOPTED ||
            handover->outcome == tb_msg_Handover_Outcome_DECLINED ||
            tb_fail(error, TB_INVALID, "outcome: it must be the one that the target decided"));
}

bool tb_check_handover_request(const tb_node *self, const tb_request *request, tb_error *error) {
    const tb_msg_ClientMessage *message = &request->message;
    if (!self->id[0]) {
        return tb_fail(error, TB_CONFLICT, "a hand-over needs a node that was started with --data");
    }
    switch (message->which_request) {
    case TB_ASK(release_world):
        return check_target(self, &message->request.release_world.to, error);
    case TB_ASK(adopt_world):
        return check_addressee(self, &message->request.adopt_world.handover, error) &&
               tb_check_world_name(message->world, error);
    case TB_ASK(decide_handover):
        return check_addressee(self, &message->request.decide_handover, error);
    default:
        return check_decided(&message->request.settle_handover, error) && tb_check_world_name(message->world, error);
    }
}

void tb_plan_handover(tb_errand *errand) {
    const tb_msg_ClientMessage *message = &errand->request->message;
    switch (message->which_request) {
    case TB_ASK(release_world):
        errand->step = releasing;
        break;
    case TB_ASK(adopt_world):
        errand->step = adopting;
        errand->is_heavy = true;
        errand->new_name = message->world;
        errand->put_kind = tb_is_recording(message->request.adopt_world.file) ? TB_PUT_RECORDING : TB_PUT_WORLD;
        break;
    case TB_ASK(decide_handover):
        errand->step = deciding;
        break;
    default:
        errand->step = settling;
    }
}
