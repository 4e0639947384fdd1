// Worker threads that run jobs in the order given, and sleep when there are none.
#pragma once

#include "sim/base/error.h"

enum {
    TB_MAX_THREADS = 64
};

typedef struct tb_pool tb_pool;

// The caller owns a job, and must keep it alive until `run` is called. From then on the pool does not touch it.
typedef struct tb_job {
    void (*run)(void *context);
    void *context;
    struct tb_job *next; // the pool's
} tb_job;

// `worker_count` is from 0 to TB_MAX_THREADS. With none, no job ever runs.
tb_pool *tb_pool_create(int worker_count, tb_error *error);

// Finishes the submitted jobs first. NULL is allowed.
void tb_pool_destroy(tb_pool *pool);

// Any thread may submit.
void tb_pool_submit(tb_pool *pool, tb_job *job);

// Offers a job to workers that have no submitted job to do.
void tb_pool_offer(tb_pool *pool, tb_job *job);

// Takes back an offered job. False if a worker has taken it.
bool tb_pool_withdraw(tb_pool *pool, tb_job *job);

// Whether a submitted job is waiting, in which case an offered one should end soon.
bool tb_pool_has_backlog(const tb_pool *pool);
