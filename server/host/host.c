#include "server/host/host.h"

#include "server/host/allowance.h"
#include "server/host/dispatch.h"
#include "server/host/historian.h"
#include "server/host/log.h"
#include "server/host/upload.h"
#include "sim/base/clock.h"

#include <string.h>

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

bool tb_host_check_not_moved(const tb_host *host, const char *name, tb_error *error) {
    const tb_node *to = name ? tb_forwardings_find(&host->forwardings, name) : NULL;
    return !to || tb_fail(error, TB_MOVED, "world \"%s\" has moved to %s", name, to->url);
}

tb_hosted *tb_host_find(const tb_host *host, const char *name, tb_error *error) {
    if (!tb_host_check_running(host, error) || !tb_check_world_name(name, error)) {
        return NULL;
    }
    tb_hosted *world = look_up(host, name);
    if (!world && tb_host_check_not_moved(host, name, error)) {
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
    if (tb_seconds() < host->facilities.metrics.unwritable_until) {
        return tb_fail(error, TB_UNAVAILABLE, "the last write to the store failed");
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

bool tb_host_describe_worlds(const tb_host *host, tb_request *request, tb_msg_WorldList *list) {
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
    host->uploads = (tb_uploads){.facilities = facilities, .on_built = tb_dispatch_built, .context = host};
    host->uploads.cache.limit = TB_LIMIT_COOK_CACHE;
    facilities->uploads = &host->uploads;

    // Epochs count up from the time in microseconds, so those of a restarted server are new too.
    host->last_epoch = tb_unix_microseconds();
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
