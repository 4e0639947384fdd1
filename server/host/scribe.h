// The one way to the store while the loop runs. For the loop thread.
//
// Jobs run on another thread, one round at a time. The writes that gather during a round share the next one's commit.
#pragma once

#include "server/host/metrics.h"
#include "server/host/schedule.h"
#include "server/host/task.h"
#include "server/store/store.h"

typedef enum tb_store_job_kind {
    TB_JOB_READ,
    TB_JOB_WRITE,      // someone waits for it
    TB_JOB_LAZY_WRITE, // it may wait a moment for company
    TB_JOB_RETRY,      // a write that has failed; it waits longer, and runs alone so as to fail no other
} tb_store_job_kind;

// The caller sets the first four, and keeps the job alive until `finish` is called.
typedef struct tb_store_job {
    tb_store_job_kind kind;
    bool (*work)(void *context, tb_store *store, tb_error *error); // off the loop; a write may be run twice
    void (*finish)(void *context);                                 // on the loop, in the order of the commits
    void *context;

    tb_error error; // its code is TB_OK if the job is done, and a write on disk
    double due_time;
    struct tb_store_job *next;
} tb_store_job;

// Set the first four and zero the rest.
typedef struct tb_scribe {
    tb_store *store;
    tb_workers *workers;
    tb_schedule *schedule;
    tb_metrics *metrics;

    tb_store_job *queue, **queue_end;
    tb_store_job *round;
    bool is_busy;
    double round_time;
    tb_task task;
    tb_alarm alarm;
} tb_scribe;

void tb_scribe_submit(tb_scribe *scribe, tb_store_job *job);

// Someone has begun to wait for a job that was submitted. Only a lazy one that has yet to start is affected.
void tb_scribe_hurry(tb_scribe *scribe, tb_store_job *job);
