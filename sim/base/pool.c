#include "sim/base/pool.h"

#include "sim/base/cpu.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

// Some tens of microseconds: long enough to bridge two steps run back to back, which saves a wake-up.
enum {
    SPINS_BEFORE_SLEEP = 2000
};

typedef struct queue {
    tb_job *first;
    tb_job **end;
    atomic_int count; // may be read without the lock
} queue;

struct tb_pool {
    pthread_mutex_t lock;
    pthread_cond_t work_arrived;
    queue submitted;
    queue offered;
    bool stopping;
    int worker_count;
    pthread_t workers[TB_MAX_THREADS];
};

static bool is_empty(const queue *jobs) {
    return atomic_load_explicit(&jobs->count, memory_order_relaxed) == 0;
}

static void enqueue(tb_pool *pool, queue *jobs, tb_job *job) {
    pthread_mutex_lock(&pool->lock);
    job->next = NULL;
    *jobs->end = job;
    jobs->end = &job->next;
    jobs->count++;
    pthread_mutex_unlock(&pool->lock);
    pthread_cond_signal(&pool->work_arrived);
}

static tb_job unlink_job(queue *jobs, tb_job **link) {
    tb_job job = **link;
    *link = job.next;
    if (!job.next) {
        jobs->end = link;
    }
    jobs->count--;
    return job;
}

// False once the pool is stopping and has nothing left.
static bool wait_for_job(tb_pool *pool, tb_job *job) {
    for (int spin = 0; spin < SPINS_BEFORE_SLEEP && is_empty(&pool->submitted) && is_empty(&pool->offered); spin++) {
        tb_spin_pause();
    }
    pthread_mutex_lock(&pool->lock);
    while (!pool->submitted.first && !pool->offered.first && !pool->stopping) {
        pthread_cond_wait(&pool->work_arrived, &pool->lock);
    }
    queue *jobs = pool->submitted.first ? &pool->submitted : &pool->offered;
    bool found = jobs->first != NULL;
    if (found) {
        *job = unlink_job(jobs, &jobs->first);
    }
    pthread_mutex_unlock(&pool->lock);
    return found;
}

static void *work(void *pool) {
    tb_job job;
    while (wait_for_job(pool, &job)) {
        job.run(job.context);
    }
    return NULL;
}

tb_pool *tb_pool_create(int worker_count, tb_error *error) {
    if (worker_count < 0 || worker_count > TB_MAX_THREADS) {
        tb_error_set(error, TB_INVALID, "a pool has from 0 to %d workers, not %d", TB_MAX_THREADS, worker_count);
        return NULL;
    }
    tb_pool *pool = calloc(1, sizeof *pool);
    if (!pool) {
        (void)tb_fail_memory(error);
        return NULL;
    }
    pthread_mutex_init(&pool->lock, NULL);
    pthread_cond_init(&pool->work_arrived, NULL);
    pool->submitted.end = &pool->submitted.first;
    pool->offered.end = &pool->offered.first;
    for (; pool->worker_count < worker_count; pool->worker_count++) {
        if (pthread_create(&pool->workers[pool->worker_count], NULL, work, pool) != 0) {
            tb_error_set(error, TB_UNAVAILABLE, "the system refused to start %d threads", worker_count);
            tb_pool_destroy(pool);
            return NULL;
        }
    }
    return pool;
}

void tb_pool_destroy(tb_pool *pool) {
    if (!pool) {
        return;
    }
    pthread_mutex_lock(&pool->lock);
    pool->stopping = true;
    pthread_mutex_unlock(&pool->lock);
    pthread_cond_broadcast(&pool->work_arrived);
    for (int i = 0; i < pool->worker_count; i++) {
        pthread_join(pool->workers[i], NULL);
    }
    pthread_cond_destroy(&pool->work_arrived);
    pthread_mutex_destroy(&pool->lock);
    free(pool);
}

void tb_pool_submit(tb_pool *pool, tb_job *job) {
    enqueue(pool, &pool->submitted, job);
}

void tb_pool_offer(tb_pool *pool, tb_job *job) {
    enqueue(pool, &pool->offered, job);
}

bool tb_pool_withdraw(tb_pool *pool, tb_job *job) {
    pthread_mutex_lock(&pool->lock);
    tb_job **link = &pool->offered.first;
    while (*link && *link != job) {
        link = &(*link)->next;
    }
    bool found = *link != NULL;
    if (found) {
        unlink_job(&pool->offered, link);
    }
    pthread_mutex_unlock(&pool->lock);
    return found;
}

bool tb_pool_has_backlog(const tb_pool *pool) {
    return !is_empty(&pool->submitted);
}
