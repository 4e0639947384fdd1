#include "server/host/dispatch.h"

#include "server/host/handover.h"
#include "server/host/historian.h"
#include "server/host/lobby.h"
#include "server/host/log.h"
#include "server/host/upload.h"
#include "sim/scene/collision.h"

#include <string.h>

static void pass_to_world(tb_host *host, tb_request *request) {
    tb_hosted *world = tb_host_find(host, request->message.world, &request->error);
    if (world) {
        tb_hosted_submit(world, request);
    } else {
        tb_request_return(request);
    }
}

void tb_dispatch_built(void *context, tb_request *request, const tb_delivery *delivery) {
    if (delivery->simulation) {
        tb_historian_found(tb_host_facilities(context)->historian, request, delivery);
        return;
    }
    // The reply to a batch has no place for them.
    for (size_t i = 0; request->order_count && i < delivery->notes.warnings.count; i++) {
        const char *warning = delivery->notes.warnings.items[i];
        tb_log(TB_LOG_WARNING, "world \"%s\": %s", request->message.world, warning ? warning : "");
    }
    pass_to_world(context, request);
}

static void list_worlds(tb_host *host, tb_request *request) {
    tb_msg_ServerMessage reply = TB_SERVER_MESSAGE(worlds, .worlds = {0});
    if (tb_host_describe_worlds(host, request, &reply.content.worlds)) {
        tb_request_set_reply(request, &reply);
    }
    tb_request_return(request);
}

static void report_status(tb_host *host, tb_request *request) {
    tb_msg_WorldList list = {0};
    const char *text = tb_host_describe_worlds(host, request, &list)
                           ? tb_metrics_text(&tb_host_facilities(host)->metrics, &list, &request->arena)
                           : NULL;
    if (!text) {
        (void)tb_fail_memory(&request->error);
    } else if (request->content_only) {
        request->reply = tb_packet_copy((tb_bytes){(const uint8_t *)text, strlen(text)});
        (void)(request->reply || tb_fail_memory(&request->error));
    } else {
        tb_request_set_reply(request, &TB_SERVER_MESSAGE(status, .ready = tb_host_check_ready(host, NULL),
                                                         .metrics = text, .has_node = true,
                                                         .node = tb_describe_node(&tb_host_facilities(host)->node)));
    }
    tb_request_return(request);
}

// The reply waits for the worlds that were let in before, so that a list made after it has them all.
static void set_draining(tb_host *host, tb_request *request) {
    bool draining = request->message.request.set_draining.draining;
    if (draining != tb_host_facilities(host)->metrics.is_draining) {
        tb_log(TB_LOG_INFO, "%s", draining ? "draining" : "no longer draining");
    }
    tb_host_facilities(host)->metrics.is_draining = draining;
    tb_request_set_reply(request, &TB_SERVER_MESSAGE(done, 0));
    tb_historian_await_foundings(tb_host_facilities(host)->historian, request);
}

static void end_release(void *host, tb_request *request) {
    tb_hosted *world = tb_host_find(host, request->message.world, NULL);
    if (world) {
        tb_hosted_end_release(world, request);
    }
}

static void submit_handover(tb_host *host, tb_request *request) {
    if (!tb_check_handover_request(&tb_host_facilities(host)->node, request, &request->error)) {
        tb_request_return(request);
    } else if (tb_request_releases(request)) {
        request->before_return = end_release;
        request->host = host;
        pass_to_world(host, request);
    } else {
        tb_historian_submit(tb_host_facilities(host)->historian, request);
    }
}

static void submit_world(tb_host *host, tb_request *request) {
    const char *name = request->message.world;
    if (!tb_host_check_not_moved(host, name, &request->error) || !tb_host_check_room(host, name, &request->error)) {
        tb_request_return(request);
    } else if (tb_is_recording(request->message.request.put_world.file)) {
        tb_historian_submit(tb_host_facilities(host)->historian, request);
    } else {
        tb_uploads_submit(tb_host_facilities(host)->uploads, request);
    }
}

static void submit_asset(tb_host *host, tb_request *request) {
    if (tb_host_find(host, request->message.world, &request->error) &&
        tb_check_mesh_name(request->message.request.put_asset.name, &request->error)) {
        tb_uploads_submit(tb_host_facilities(host)->uploads, request);
    } else {
        tb_request_return(request);
    }
}

static void submit_deletion(tb_host *host, tb_request *request) {
    if (tb_host_find(host, request->message.world, &request->error)) {
        tb_historian_submit(tb_host_facilities(host)->historian, request);
    } else {
        tb_request_return(request);
    }
}

static void pass_to_lobby(tb_host *host, tb_request *request) {
    tb_hosted *world = tb_host_find(host, request->message.world, &request->error);
    if (world) {
        tb_lobby_serve(&world->roster, request);
    }
    tb_request_return(request);
}

// Each returns the request, or passes its loan on.
static void (*const handlers[])(tb_host *host, tb_request *request) = {
    [TB_ASK(list_worlds)] = list_worlds,         [TB_ASK(get_status)] = report_status,
    [TB_ASK(set_draining)] = set_draining,       [TB_ASK(put_world)] = submit_world,
    [TB_ASK(put_asset)] = submit_asset,          [TB_ASK(delete_world)] = submit_deletion,
    [TB_ASK(get_state)] = pass_to_world,         [TB_ASK(get_scene)] = pass_to_world,
    [TB_ASK(get_checkpoint)] = pass_to_world,    [TB_ASK(get_history)] = pass_to_world,
    [TB_ASK(get_recording)] = pass_to_world,     [TB_ASK(rewind_world)] = pass_to_world,
    [TB_ASK(fork_world)] = pass_to_world,        [TB_ASK(step_world)] = pass_to_world,
    [TB_ASK(commands)] = pass_to_world,          [TB_ASK(answer_tick)] = pass_to_world,
    [TB_ASK(list_players)] = pass_to_lobby,      [TB_ASK(remove_player)] = pass_to_lobby,
    [TB_ASK(send_message)] = pass_to_lobby,      [TB_ASK(release_world)] = submit_handover,
    [TB_ASK(adopt_world)] = submit_handover,     [TB_ASK(decide_handover)] = submit_handover,
    [TB_ASK(settle_handover)] = submit_handover,
};

void tb_dispatch(tb_host *host, tb_request *request) {
    pb_size_t kind = request->message.which_request;
    request->lent = true;
    if (!tb_grant_rules(&request->grant) && kind == TB_ASK(commands)) {
        request->message.request.commands.idempotency_key = NULL; // a guest only asks, and may store nothing
    }
    if (kind < TB_COUNT(handlers) && handlers[kind]) {
        handlers[kind](host, request);
    } else {
        tb_request_refuse(request, TB_UNSUPPORTED, "the message holds no request that this server knows");
    }
}
