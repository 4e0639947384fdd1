// Work that leaves the loop thread and comes back to it.
#pragma once

#include "sim/base/pool.h"

#include <pthread.h>
#include <uv.h>

typedef struct tb_workers tb_workers;

// The caller sets the first three, and keeps the task alive until `finish` is called.
typedef struct tb_task {
    void (*work)(void *context);   // off the loop
    void (*finish)(void *context); // then on the loop
    void *context;

    tb_workers *workers;
    tb_job job;
    pthread_t thread;
    bool has_thread;
    struct tb_task *next;
} tb_task;

// Keeps the loop running for as long as a task is out.
struct tb_workers {
    tb_pool *pool;
    uv_async_t wake_loop;
    size_t tasks_out;
    pthread_mutex_t lock; // for the two below
    tb_task *returned;
    tb_task **returned_end;
};

bool tb_workers_open(tb_workers *workers, uv_loop_t *loop, int thread_count, tb_error *error);

// No task may be out. The loop must run once more before `workers` is freed.
void tb_workers_close(tb_workers *workers);

void tb_task_start(tb_workers *workers, tb_task *task);

// For long work that cannot be cut into slices. It gets a thread of its own, so it keeps no worker from the ticks.
void tb_task_start_apart(tb_workers *workers, tb_task *task);
