#include "server/host/scribe.h"

#include "sim/base/clock.h"

#include <math.h>

// However many worlds run, their ticks alone cause no more than one commit in this time.
static const double LAZY_SECONDS = 0.02;

static const double RETRY_SECONDS = 0.25;

// A node that is not ready may be given nothing more to write, so it cannot wait for a write to succeed.
static const double UNWRITABLE_SECONDS = 10;

static bool write_all(void *context, tb_store *store, tb_error *error) {
    for (tb_store_job *job = context; job; job = job->next) {
        if (!job->work(job->context, store, error)) {
            return false;
        }
    }
    return true;
}

// If a group fails, each of its jobs gets a commit of its own, so that only those at fault do.
static void run_round(void *context) {
    tb_scribe *scribe = context;
    tb_store_job *first = scribe->round;
    tb_error unused;
    if (first->kind == TB_JOB_READ) {
        first->work(first->context, scribe->store, &first->error);
    } else if (!first->next || !tb_store_commit(scribe->store, write_all, first, &unused)) {
        for (tb_store_job *job = first; job; job = job->next) {
            tb_store_commit(scribe->store, job->work, job->context, &job->error);
        }
    }
}

static void start_round(void *context);

static void note_outcome(tb_metrics *metrics, const tb_store_job *job) {
    if (job->kind != TB_JOB_READ && job->error.code == TB_OK) {
        metrics->unwritable_until = 0;
    } else if (job->kind != TB_JOB_READ && job->error.code == TB_UNAVAILABLE) {
        metrics->unwritable_until = tb_seconds() + UNWRITABLE_SECONDS;
    }
}

static void finish_round(void *context) {
    tb_scribe *scribe = context;
    scribe->metrics->commits += scribe->round->kind != TB_JOB_READ;
    while (scribe->round) {
        tb_store_job *job = scribe->round;
        scribe->round = job->next;
        note_outcome(scribe->metrics, job);
        job->finish(job->context);
    }
    scribe->is_busy = false;
    start_round(scribe);
}

static bool is_sociable(const tb_store_job *job) {
    return job->kind == TB_JOB_WRITE || job->kind == TB_JOB_LAZY_WRITE;
}

static void take_round(tb_scribe *scribe, const tb_store_job *leader) {
    tb_store_job **round_end = &scribe->round;
    tb_store_job **link = &scribe->queue;
    while (*link) {
        tb_store_job *job = *link;
        if (job == leader || (is_sociable(leader) && is_sociable(job))) {
            *link = job->next;
            *round_end = job;
            round_end = &job->next;
        } else {
            link = &job->next;
        }
    }
    *round_end = NULL;
    scribe->queue_end = link;
}

// The job that has been due the longest leads, so reads and writes cannot starve each other.
static void start_round(void *context) {
    tb_scribe *scribe = context;
    const tb_store_job *leader = scribe->queue;
    for (const tb_store_job *job = leader; job; job = job->next) {
        leader = job->due_time < leader->due_time ? job : leader;
    }
    tb_schedule_cancel(scribe->schedule, &scribe->alarm);
    double now = tb_seconds();
    if (leader && leader->due_time > now) {
        scribe->alarm = (tb_alarm){.ring = start_round, .context = scribe};
        tb_schedule_set(scribe->schedule, &scribe->alarm, leader->due_time);
    } else if (leader) {
        take_round(scribe, leader);
        scribe->is_busy = true;
        scribe->round_time = now;
        scribe->task = (tb_task){.work = run_round, .finish = finish_round, .context = scribe};
        tb_task_start_apart(scribe->workers, &scribe->task);
    }
}

void tb_scribe_submit(tb_scribe *scribe, tb_store_job *job) {
    double now = tb_seconds();
    job->due_time = job->kind == TB_JOB_RETRY        ? now + RETRY_SECONDS
                    : job->kind == TB_JOB_LAZY_WRITE ? fmax(now, scribe->round_time + LAZY_SECONDS)
                                                     : now;
    job->error.code = TB_OK;
    job->next = NULL;
    *(scribe->queue ? scribe->queue_end : &scribe->queue) = job;
    scribe->queue_end = &job->next;
    if (!scribe->is_busy && (!scribe->alarm.place || job->due_time < scribe->alarm.time)) {
        start_round(scribe);
    }
}

void tb_scribe_hurry(tb_scribe *scribe, tb_store_job *job) {
    if (job->kind == TB_JOB_LAZY_WRITE) {
        job->due_time = fmin(job->due_time, tb_seconds());
        if (!scribe->is_busy) {
            start_round(scribe);
        }
    }
}
