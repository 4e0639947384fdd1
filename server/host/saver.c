#include "server/host/saver.h"

#include "sim/base/clock.h"

#include <math.h>

// A keyframe follows this much work, which is therefore the most that a seek or a recovery has to do again...
static const double REPLAY_SECONDS = 0.1;

// ...unless that would spend more than this share of the work on keyframes.
static const double COST_SHARE = 0.02;

// History is dropped a keyframe at a time, so what is retained has at least this many.
enum {
    KEYFRAMES_RETAINED = 8
};

// What took longer than this to capture is sealed on a thread of its own, so as to keep no worker from the ticks.
static const double QUICK_SECONDS = 0.0001;

bool tb_saver_is_due(const tb_saver *saver, float tick_hz) {
    const tb_backlog *backlog = &saver->backlog;
    tb_retention retention = saver->facilities->retention;
    return saver->stage == TB_SAVER_IDLE &&
           (backlog->seconds >= fmax(REPLAY_SECONDS, saver->cost / COST_SHARE) ||
            (double)backlog->ticks >= fmax((double)retention.seconds / KEYFRAMES_RETAINED, 1) * tick_hz ||
            (backlog->bytes > retention.bytes / KEYFRAMES_RETAINED && backlog->bytes > saver->last_size));
}

void tb_saver_capture(tb_saver *saver, const tb_simulation *simulation, bool follows_commands) {
    double start = tb_seconds();
    saver->error.code = TB_OK;
    saver->follows_commands = follows_commands;
    tb_simulation_capture(simulation, &saver->capture, &saver->error);
    saver->capture_seconds = tb_seconds() - start;
}

// Meshes are sealed only once, so they are no part of the cost.
static void seal(void *context) {
    tb_saver *saver = context;
    double start = tb_seconds();
    bool is_sealed = saver->error.code == TB_OK &&
                     tb_seal_keyframe(&saver->capture, &saver->arena, &saver->recording, &saver->error);
    saver->cost = saver->capture_seconds + tb_seconds() - start;
    if (is_sealed && tb_seal_meshes(&saver->capture, &saver->meshes, &saver->arena, &saver->recording, &saver->error)) {
        tb_msg_Keyframe *keyframe = &saver->recording.keyframes.items[0];
        keyframe->follows_commands = saver->follows_commands;
        keyframe->next_page = saver->next_page;
        saver->last_size = keyframe->content.size;
    }
    tb_arena_free(&saver->capture.arena);
    saver->capture = (tb_capture){0};
}

static void finish_sealing(void *context) {
    tb_saver *saver = context;
    saver->stage = TB_SAVER_SEALED;
    if (saver->error.code != TB_OK) {
        tb_saver_finish(saver, false);
    }
    saver->on_sealed(saver->context);
}

void tb_saver_seal(tb_saver *saver, uint64_t next_page) {
    saver->stage = TB_SAVER_SEALING;
    saver->next_page = next_page;
    saver->backlog = (tb_backlog){0};
    saver->facilities->metrics.capture_seconds += saver->capture_seconds;
    saver->task = (tb_task){.work = seal, .finish = finish_sealing, .context = saver};
    bool is_quick = saver->capture_seconds < QUICK_SECONDS && saver->capture.checkpoint.scene.meshes.count == 0;
    (is_quick ? tb_task_start : tb_task_start_apart)(&saver->facilities->workers, &saver->task);
}

void tb_saver_finish(tb_saver *saver, bool is_stored) {
    saver->stage = TB_SAVER_IDLE;
    saver->facilities->metrics.keyframes += is_stored;
    saver->recording = (tb_msg_Recording){0};
    tb_arena_free(&saver->arena);
    if (!is_stored) {
        tb_mesh_index_free(&saver->meshes);
    }
}

void tb_saver_free(tb_saver *saver) {
    tb_saver_finish(saver, false);
    tb_arena_free(&saver->capture.arena);
}
