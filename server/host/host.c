#include "server/host/host.h"

#include "server/host/allowance.h"
#include "server/host/handover.h"
#include "server/host/historian.h"
#include "server/host/lobby.h"
#include "server/host/log.h"
#include "server/host/upload.h"
#include "sim/scene/collision.h"

#include <string.h>
#include <time.h>

struct tb_host {
    tb_facilities facilities;
    tb_uploads uploads;
    tb_historian historian;
    TB_ARRAY(tb_hosted *) worlds; // by name
    tb_accounts accounts;
    tb_forwardings forwardings;
    uint64_t last_epoch;
    bool has_started, is_stopping;
};

bool tb_is_world_name_character(char character) {
    bool is_letter = (character >= 'a' && character <= 'z') || (character >= 'A' && character <= 'Z');
    return is_letter || (character >= '0' && character <= '9') || (character && strchr("._-", character));
}

bool tb_check_world_name(const char *name, tb_error *error) {
    if (!name || !name[0]) {
        return tb_fail(error, TB_INVALID, "the request names no world");
    }
    size_t length = 0;
    while (tb_is_world_name_character(name[length])) {
        length++;
    }
    if (name[length] || length > TB_LIMIT_WORLD_NAME || name[0] == '.') {
        return tb_fail(error, TB_INVALID,
                       "\"%.100s\" is not a world's name, which is up to %d of A-Z, a-z, 0-9, '_', '-' and '.', "
                       "and does not start with '.'",
                       name, TB_LIMIT_WORLD_NAME);
    }
    return true;
}

// Where the world of that name is, or would go.
static size_t place_of(const tb_host *host, const char *name) {
    size_t low = 0;
    for (size_t high = host->worlds.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (strcmp(host->worlds.items[middle]->name, name) < 0) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

static tb_hosted *look_up(const tb_host *host, const char *name) {
    size_t place = place_of(host, name);
    bool found = place < host->worlds.count && strcmp(host->worlds.items[place]->name, name) == 0;
    return found ? host->worlds.items[place] : NULL;
}

bool tb_host_check_running(const tb_host *host, tb_error *error) {
    return !host->is_stopping || tb_fail(error, TB_UNAVAILABLE, "the server is stopping");
}

bool tb_host_forward(tb_host *host, const char *name, const tb_node *to, tb_error *error) {
    return tb_forwardings_add(&host->forwardings, name, to) || tb_fail_memory(error);
}

const tb_node *tb_host_destination(const tb_host *host, const char *name, const tb_error *error) {
    return name && error->code == TB_MOVED ? tb_forwardings_find(&host->forwardings, name) : NULL;
}

static bool check_not_moved(const tb_host *host, const char *name, tb_error *error) {
    const tb_node *to = name ? tb_forwardings_find(&host->forwardings, name) : NULL;
    return !to || tb_fail(error, TB_MOVED, "world \"%s\" has moved to %s", name, to->url);
}

tb_hosted *tb_host_find(const tb_host *host, const char *name, tb_error *error) {
    if (!tb_host_check_running(host, error) || !tb_check_world_name(name, error)) {
        return NULL;
    }
    tb_hosted *world = look_up(host, name);
    if (!world && check_not_moved(host, name, error)) {
        tb_error_set(error, TB_NOT_FOUND, "there is no world \"%s\"", name);
    }
    return world;
}

bool tb_host_permit(tb_host *host, const tb_grant *grant, const tb_msg_ClientMessage *message, tb_error *error) {
    const tb_hosted *world = look_up(host, grant->world);
    return (!world || tb_removals_check(&world->roster.removals, grant, error)) &&
           tb_check_grant(grant, message, error) &&
           (tb_grant_rules(grant) || tb_charge(&host->accounts, grant->account, tb_price_of(message), error));
}

static bool check_room_for_more(const tb_host *host, tb_error *error) {
    if (host->facilities.metrics.is_draining) {
        return tb_fail(error, TB_UNAVAILABLE, "the server is draining, and takes no new worlds");
    }
    return host->worlds.count + host->historian.founding_count < TB_LIMIT_WORLDS ||
           tb_fail(error, TB_UNAVAILABLE, "the server already hosts %d worlds", TB_LIMIT_WORLDS);
}

bool tb_host_check_ready(const tb_host *host, tb_error *error) {
    if (host->facilities.metrics.unstored_worlds) {
        return tb_fail(error, TB_UNAVAILABLE, "worlds are waiting because the store cannot be written to");
    }
    return check_room_for_more(host, error) && tb_host_check_running(host, error);
}

bool tb_host_check_room(const tb_host *host, const char *name, tb_error *error) {
    return tb_check_world_name(name, error) && tb_host_check_running(host, error) &&
           (look_up(host, name) || check_room_for_more(host, error));
}

static tb_hosted *add_world(tb_host *host, const char *name, tb_error *error) {
    tb_hosted *world =
        tb_reserve(&host->worlds, host->worlds.count + 1) ? tb_hosted_create(&host->facilities, name) : NULL;
    if (!world) {
        (void)tb_fail_memory(error);
        return NULL;
    }
    size_t place = place_of(host, name);
    for (size_t i = host->worlds.count++; i > place; i--) {
        host->worlds.items[i] = host->worlds.items[i - 1];
    }
    host->worlds.items[place] = world;
    tb_forwardings_remove(&host->forwardings, name);
    return world;
}

tb_hosted *tb_host_put(tb_host *host, const char *name, tb_timeline timeline, tb_error *error) {
    tb_hosted *world = look_up(host, name);
    if (!world && tb_host_check_running(host, error)) {
        world = add_world(host, name, error);
    }
    if (world) {
        tb_hosted_load(world, timeline, ++host->last_epoch);
    } else {
        tb_timeline_close(&timeline, &host->facilities.workers, false);
    }
    return world;
}

static void pass_to_world(tb_host *host, tb_request *request) {
    tb_hosted *world = tb_host_find(host, request->message.world, &request->error);
    if (world) {
        tb_hosted_submit(world, request);
    } else {
        tb_request_return(request);
    }
}

static void pass_to_lobby(const tb_host *host, tb_request *request) {
    tb_hosted *world = tb_host_find(host, request->message.world, &request->error);
    if (world) {
        tb_lobby_serve(&world->roster, request);
    }
}

static void finish_upload(void *context, tb_request *request, const tb_delivery *delivery) {
    if (delivery->simulation) {
        tb_historian_found(&((tb_host *)context)->historian, request, delivery);
        return;
    }
    // The reply to a batch has no place for them.
    for (size_t i = 0; request->order_count && i < delivery->notes.warnings.count; i++) {
        const char *warning = delivery->notes.warnings.items[i];
        tb_log(TB_LOG_WARNING, "world \"%s\": %s", request->message.world, warning ? warning : "");
    }
    pass_to_world(context, request);
}

void tb_host_remove(tb_host *host, const char *name) {
    tb_hosted *world = look_up(host, name);
    if (!world) {
        return;
    }
    size_t place = place_of(host, world->name);
    host->worlds.count--;
    for (size_t i = place; i < host->worlds.count; i++) {
        host->worlds.items[i] = host->worlds.items[i + 1];
    }
    world->has_moved = world->departure.id[0];
    if (world->has_moved) {
        tb_log(TB_LOG_INFO, "world \"%s\" moved to %s", world->name, world->departure.to.url);
        tb_host_forward(host, world->name, &world->departure.to, NULL); // the store has it in any case
    } else {
        tb_log(TB_LOG_INFO, "world \"%s\" deleted", world->name);
    }
    tb_hosted_close(world, world->has_moved ? "the world has moved" : "the world was deleted", false);
}

static bool describe_worlds(const tb_host *host, tb_request *request, tb_msg_WorldList *list) {
    for (size_t i = 0; i < host->worlds.count; i++) {
        if (!tb_check_grant_world(&request->grant, host->worlds.items[i]->name, NULL)) {
            continue;
        }
        tb_msg_WorldInfo info = tb_hosted_info(host->worlds.items[i]);
        info.handover = tb_describe_departure(&host->worlds.items[i]->departure);
        info.has_handover = info.handover.id[0];
        info.has_profile = true;
        if (!tb_describe_profile(&host->worlds.items[i]->profile, &request->arena, &info.profile) ||
            !tb_push_in(&request->arena, &list->worlds, info)) {
            return tb_fail_memory(&request->error);
        }
    }
    return true;
}

static void list_worlds(tb_host *host, tb_request *request) {
    tb_msg_ServerMessage reply = TB_SERVER_MESSAGE(worlds, .worlds = {0});
    if (describe_worlds(host, request, &reply.content.worlds)) {
        tb_request_set_reply(request, &reply);
    }
}

static void report_status(tb_host *host, tb_request *request) {
    tb_msg_WorldList list = {0};
    const char *text = describe_worlds(host, request, &list)
                           ? tb_metrics_text(&host->facilities.metrics, &list, &request->arena)
                           : NULL;
    if (!text) {
        (void)tb_fail_memory(&request->error);
    } else if (request->content_only) {
        request->reply = tb_packet_copy((tb_bytes){(const uint8_t *)text, strlen(text)});
        (void)(request->reply || tb_fail_memory(&request->error));
    } else {
        tb_request_set_reply(request,
                             &TB_SERVER_MESSAGE(status, .ready = tb_host_check_ready(host, NULL), .metrics = text,
                                                .has_node = true, .node = tb_describe_node(&host->facilities.node)));
    }
}

// The reply waits for the worlds that were let in before, so that a list made after it has them all.
static void set_draining(tb_host *host, tb_request *request) {
    bool draining = request->message.request.set_draining.draining;
    if (draining != host->facilities.metrics.is_draining) {
        tb_log(TB_LOG_INFO, "%s", draining ? "draining" : "no longer draining");
    }
    host->facilities.metrics.is_draining = draining;
    tb_request_set_reply(request, &TB_SERVER_MESSAGE(done, 0));
    tb_historian_await_foundings(&host->historian, request);
}

static void end_release(void *host, tb_request *request) {
    tb_hosted *world = tb_host_find(host, request->message.world, NULL);
    if (world) {
        tb_hosted_end_release(world, request);
    }
}

static void submit_handover(tb_host *host, tb_request *request) {
    if (!tb_check_handover_request(&host->facilities.node, request, &request->error)) {
        tb_request_return(request);
    } else if (tb_request_releases(request)) {
        request->before_return = end_release;
        request->host = host;
        pass_to_world(host, request);
    } else {
        tb_historian_submit(&host->historian, request);
    }
}

static void submit_world(tb_host *host, tb_request *request) {
    const char *name = request->message.world;
    if (!check_not_moved(host, name, &request->error) || !tb_host_check_room(host, name, &request->error)) {
        tb_request_return(request);
    } else if (tb_is_recording(request->message.request.put_world.file)) {
        tb_historian_submit(&host->historian, request);
    } else {
        tb_uploads_submit(&host->uploads, request);
    }
}

void tb_host_submit(tb_host *host, tb_request *request) {
    request->lent = true;
    if (!tb_grant_rules(&request->grant) && request->message.which_request == tb_msg_ClientMessage_commands_tag) {
        request->message.request.commands.idempotency_key = NULL; // a guest only asks, and may store nothing
    }
    if (tb_is_handover_request(request)) {
        submit_handover(host, request);
        return;
    }
    switch (request->message.which_request) {
    case tb_msg_ClientMessage_list_worlds_tag:
        list_worlds(host, request);
        break;
    case tb_msg_ClientMessage_get_status_tag:
        report_status(host, request);
        break;
    case tb_msg_ClientMessage_delete_world_tag:
        if (tb_host_find(host, request->message.world, &request->error)) {
            tb_historian_submit(&host->historian, request);
            return;
        }
        break;
    case tb_msg_ClientMessage_put_world_tag:
        submit_world(host, request);
        return;
    case tb_msg_ClientMessage_set_draining_tag:
        set_draining(host, request);
        return;
    case tb_msg_ClientMessage_put_asset_tag:
        if (tb_host_find(host, request->message.world, &request->error) &&
            tb_check_mesh_name(request->message.request.put_asset.name, &request->error)) {
            tb_uploads_submit(&host->uploads, request);
            return;
        }
        break;
    case tb_msg_ClientMessage_get_state_tag:
    case tb_msg_ClientMessage_get_scene_tag:
    case tb_msg_ClientMessage_get_checkpoint_tag:
    case tb_msg_ClientMessage_get_history_tag:
    case tb_msg_ClientMessage_get_recording_tag:
    case tb_msg_ClientMessage_rewind_world_tag:
    case tb_msg_ClientMessage_fork_world_tag:
    case tb_msg_ClientMessage_step_world_tag:
    case tb_msg_ClientMessage_commands_tag:
    case tb_msg_ClientMessage_answer_tick_tag:
        pass_to_world(host, request);
        return;
    case tb_msg_ClientMessage_list_players_tag:
    case tb_msg_ClientMessage_remove_player_tag:
    case tb_msg_ClientMessage_send_message_tag:
        pass_to_lobby(host, request);
        break;
    default:
        tb_error_set(&request->error, TB_UNSUPPORTED, "the message holds no request that this server knows");
    }
    tb_request_return(request);
}

tb_host *tb_host_create(uv_loop_t *loop, const tb_host_options *options, tb_error *error) {
    tb_host *host = calloc(1, sizeof *host);
    if (!host) {
        (void)tb_fail_memory(error);
        return NULL;
    }
    tb_facilities *facilities = &host->facilities;
    if (!tb_workers_open(&facilities->workers, loop, options->thread_count, error)) {
        free(host);
        return NULL;
    }
    facilities->loop = loop;
    facilities->compute = (tb_compute){facilities->workers.pool, options->thread_count, options->simd};
    facilities->retention = options->retention;
    facilities->is_durable = options->data_folder != NULL;
    facilities->scribe = (tb_scribe){
        .workers = &facilities->workers, .schedule = &facilities->schedule, .metrics = &facilities->metrics};
    host->historian.host = host;
    facilities->historian = &host->historian;
    host->uploads = (tb_uploads){.facilities = facilities, .on_built = finish_upload, .context = host};
    host->uploads.cache.limit = TB_LIMIT_COOK_CACHE;
    facilities->uploads = &host->uploads;

    // Epochs count up from the time in microseconds, so those of a restarted server are new too.
    host->last_epoch = (uint64_t)time(NULL) * 1000000 + uv_hrtime() / 1000 % 1000000;
    size_t alarm_count = TB_LIMIT_WORLDS + 1; // the scribe has one too
    if (tb_schedule_open(&facilities->schedule, loop, alarm_count) || tb_fail_memory(error)) {
        facilities->scribe.store = tb_store_open(options->data_folder, options->retention, error);
    }
    if (!facilities->scribe.store ||
        (facilities->is_durable && !tb_store_read_id(facilities->scribe.store, facilities->node.id, error))) {
        tb_host_destroy(host);
        return NULL;
    }
    return host;
}

void tb_host_start(tb_host *host) {
    host->has_started = true;
    for (size_t i = 0; i < host->worlds.count; i++) {
        tb_hosted_start_clock(host->worlds.items[i]);
        tb_hosted_wake(host->worlds.items[i]);
    }
}

void tb_host_stop(tb_host *host) {
    host->is_stopping = true;
    while (host->worlds.count) {
        tb_hosted_close(host->worlds.items[--host->worlds.count], "the server is stopping", host->has_started);
    }
    tb_uploads_cancel_all(&host->uploads);
    tb_historian_cancel_all(&host->historian);
}

void tb_host_destroy(tb_host *host) {
    if (!host) {
        return;
    }
    tb_host_stop(host);
    uv_run(host->facilities.loop, UV_RUN_DEFAULT);
    tb_schedule_close(&host->facilities.schedule);
    tb_workers_close(&host->facilities.workers);
    uv_run(host->facilities.loop, UV_RUN_DEFAULT);
    tb_store_close(host->facilities.scribe.store);
    tb_cook_cache_free(&host->uploads.cache);
    tb_accounts_free(&host->accounts);
    tb_array_free(&host->forwardings);
    tb_array_free(&host->worlds);
    free(host);
}

tb_facilities *tb_host_facilities(tb_host *host) {
    return &host->facilities;
}
