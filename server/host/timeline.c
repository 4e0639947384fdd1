#include "server/host/timeline.h"

typedef struct disposal {
    tb_task task;
    tb_simulation *simulation;
} disposal;

static void dispose(void *context) {
    tb_simulation_destroy(((disposal *)context)->simulation);
}

void tb_discard_simulation(tb_workers *workers, tb_simulation *simulation) {
    if (!simulation) {
        return;
    }
    disposal *job = malloc(sizeof *job);
    if (!job) {
        tb_simulation_destroy(simulation);
        return;
    }
    *job = (disposal){{.work = dispose, .finish = free, .context = job}, simulation};
    tb_task_start(workers, &job->task);
}

bool tb_timeline_open(tb_timeline *timeline, tb_facilities *facilities, const tb_stored_world *stored,
                      tb_simulation *simulation, tb_replayer *replayer, tb_answers *answers, tb_error *error) {
    *timeline = (tb_timeline){0};
    if (!stored->history.playback) {
        timeline->journal = tb_journal_create(facilities, simulation, stored, replayer, answers);
    } else if ((timeline->replayer = malloc(sizeof *replayer))) {
        *timeline->replayer = *replayer;
        *replayer = (tb_replayer){0};
    }
    if (!timeline->journal && !timeline->replayer) {
        tb_discard_simulation(&facilities->workers, simulation);
        return tb_fail_memory(error);
    }
    timeline->simulation = simulation;
    return true;
}

void tb_timeline_close(tb_timeline *timeline, tb_workers *workers, bool is_kept) {
    if (timeline->journal) {
        tb_journal_close(timeline->journal, is_kept);
    } else if (timeline->replayer) {
        tb_discard_simulation(workers, timeline->simulation);
        tb_replayer_free(timeline->replayer);
        free(timeline->replayer);
    }
    *timeline = (tb_timeline){0};
}
