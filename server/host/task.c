#include "server/host/task.h"

static void finish_returned(uv_async_t *handle) {
    tb_workers *workers = handle->data;
    pthread_mutex_lock(&workers->lock);
    tb_task *next = workers->returned;
    workers->returned = NULL;
    workers->returned_end = &workers->returned;
    pthread_mutex_unlock(&workers->lock);

    while (next) {
        tb_task *task = next;
        next = task->next;
        if (task->has_thread) {
            pthread_join(task->thread, NULL);
        }
        workers->tasks_out--;
        task->finish(task->context);
    }
    if (workers->tasks_out == 0) {
        uv_unref((uv_handle_t *)handle);
    }
}

bool tb_workers_open(tb_workers *workers, uv_loop_t *loop, int thread_count, tb_error *error) {
    *workers = (tb_workers){.pool = tb_pool_create(thread_count, error), .returned_end = &workers->returned};
    if (!workers->pool) {
        return false;
    }
    int status = uv_async_init(loop, &workers->wake_loop, finish_returned);
    if (status < 0) {
        tb_pool_destroy(workers->pool);
        return tb_fail(error, TB_INTERNAL, "cannot start the workers: %s", uv_strerror(status));
    }
    workers->wake_loop.data = workers;
    uv_unref((uv_handle_t *)&workers->wake_loop);
    pthread_mutex_init(&workers->lock, NULL);
    return true;
}

void tb_workers_close(tb_workers *workers) {
    tb_pool_destroy(workers->pool);
    pthread_mutex_destroy(&workers->lock);
    uv_close((uv_handle_t *)&workers->wake_loop, NULL);
}

static void run(void *context) {
    tb_task *task = context;
    tb_workers *workers = task->workers;
    task->work(task->context);

    pthread_mutex_lock(&workers->lock);
    *workers->returned_end = task;
    workers->returned_end = &task->next;
    pthread_mutex_unlock(&workers->lock);
    uv_async_send(&workers->wake_loop);
}

static void *run_thread(void *task) {
    run(task);
    return NULL;
}

static void start(tb_workers *workers, tb_task *task, bool apart) {
    task->workers = workers;
    task->next = NULL;
    task->job = (tb_job){.run = run, .context = task};
    workers->tasks_out++;
    uv_ref((uv_handle_t *)&workers->wake_loop);
    task->has_thread = apart && pthread_create(&task->thread, NULL, run_thread, task) == 0;
    if (!task->has_thread) {
        tb_pool_submit(workers->pool, &task->job);
    }
}

void tb_task_start(tb_workers *workers, tb_task *task) {
    start(workers, task, false);
}

void tb_task_start_apart(tb_workers *workers, tb_task *task) {
    start(workers, task, true);
}
