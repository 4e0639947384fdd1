#include "server/host/revival.h"

#include "server/host/historian.h"
#include "server/host/log.h"
#include "sim/base/clock.h"

// A world that does not fit in memory breaks down again and again.
static const double SECONDS_BETWEEN_REVIVALS = 1;

bool tb_is_broken_down(const tb_hosted *world) {
    const tb_journal *journal = world->turn.timeline.journal;
    return world->is_outdated || (journal && (journal->has_gap || world->turn.has_failed));
}

void tb_cancel_revival(tb_hosted *world) {
    tb_request *request = world->revival;
    world->revival = NULL;
    world->is_outdated = false;
    tb_request_release(request);
}

static void refuse_requests(tb_hosted *world, const char *cause) {
    tb_error error;
    tb_error_set(&error, TB_UNAVAILABLE, "world \"%s\" ran out of memory, and cannot yet be restored: %s", world->name,
                 cause);
    tb_hosted_refuse_all(world, &error);
}

// One that succeeds is cancelled by the world that it loads, so it never comes here.
static void try_again_later(tb_hosted *world, const char *cause) {
    tb_log(TB_LOG_ERROR, "world \"%s\" cannot yet be restored: %s", world->name, cause);
    world->next_revival = tb_seconds() + SECONDS_BETWEEN_REVIVALS;
    tb_schedule_set(&world->facilities->schedule, &world->alarm, world->next_revival);
    refuse_requests(world, cause);
}

static void take_back(tb_request *request) {
    tb_hosted *world = request->owner;
    tb_error cause = request->error;
    world->revival = NULL;
    tb_request_release(request);
    try_again_later(world, cause.message);
}

// What has broken down goes first, since memory may not hold both.
static void let_go(tb_hosted *world) {
    if (world->turn.timeline.simulation) {
        tb_log(TB_LOG_ERROR, "world \"%s\" ran out of memory, and goes back to what is stored", world->name);
        tb_timeline_close(&world->turn.timeline, &world->facilities->workers, false);
        world->is_outdated = true;
    }
}

static void ask_historian(tb_hosted *world) {
    tb_request *request = tb_request_create(&world->facilities->metrics.buffered_bytes, take_back, world);
    if (!request || !(request->message.world = tb_arena_copy(&request->arena, world->name, strlen(world->name)))) {
        tb_request_release(request);
        try_again_later(world, "out of memory");
        return;
    }
    world->revival = request;
    world->next_revival = tb_seconds() + SECONDS_BETWEEN_REVIVALS;
    request->lent = request->is_revival = true;
    tb_historian_submit(world->facilities->historian, request);
}

// All that the journal has must be stored first. It wakes the world after each write.
void tb_revive(tb_hosted *world) {
    const tb_journal *journal = world->turn.timeline.journal;
    if (world->revival) {
        return;
    }
    if (journal && !tb_journal_is_idle(journal)) {
        if (journal->has_write_failed) {
            refuse_requests(world, journal->failure.message);
        }
    } else if (tb_seconds() < world->next_revival) {
        tb_schedule_set(&world->facilities->schedule, &world->alarm, world->next_revival);
    } else {
        let_go(world);
        ask_historian(world);
    }
}
