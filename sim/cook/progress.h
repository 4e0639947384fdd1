// Tells someone how far a long job has come.
#pragma once

// All zeros tells no one.
typedef struct tb_progress {
    void (*report)(void *context, float share); // from 0 to 1
    void *context;
} tb_progress;

static inline void tb_report_progress(tb_progress progress, float share) {
    if (progress.report) {
        progress.report(progress.context, share);
    }
}
