#include "server/host/historian.h"

#include "server/host/handover.h"

static tb_facilities *facilities_of(const tb_errand *errand) {
    return tb_host_facilities(errand->host);
}

static void take_step(tb_errand *errand);

static void start_waiting_errands(tb_historian *historian) {
    while (historian->waiting_count && historian->heavy_count < TB_LIMIT_REPLAYS) {
        tb_errand *errand = historian->oldest;
        while (!errand->is_waiting) {
            errand = errand->next;
        }
        errand->is_waiting = false;
        historian->waiting_count--;
        historian->heavy_count++;
        take_step(errand);
    }
}

static void return_awaiting(tb_historian *historian) {
    while (historian->awaiting_foundings && historian->founding_count == 0) {
        tb_request *request = historian->awaiting_foundings;
        historian->awaiting_foundings = request->next;
        tb_request_return(request);
    }
}

static void end(tb_errand *errand) {
    tb_historian *historian = errand->historian;
    tb_request *request = errand->request;
    if (request->error.code == TB_OK && errand->step->run && !errand->step->run(errand, &request->error) &&
        errand->step->place != TB_STEP_LAST) {
        take_step(errand);
        return;
    }
    tb_errand **link = &historian->oldest;
    while (*link != errand) {
        link = &(*link)->next;
    }
    *link = errand->next;
    historian->founding_count -= errand->new_name != NULL;
    historian->heavy_count -= errand->is_heavy;
    tb_discard_simulation(&facilities_of(errand)->workers, errand->simulation);
    tb_replayer_free(&errand->replayer);
    tb_answers_free(&errand->answers);
    free(errand);
    tb_request_return(request);
    return_awaiting(historian);
    start_waiting_errands(historian);
}

static void finish_step(void *context) {
    tb_errand *errand = context;
    if (errand->job.error.code != TB_OK) {
        errand->request->error = errand->job.error;
    }
    errand->step++;
    if (errand->request->error.code != TB_OK || errand->step->place == TB_STEP_LAST) {
        end(errand);
    } else {
        take_step(errand);
    }
}

// What has reached the store is carried through, so only the steps up to there heed `stop`.
static bool run_step(tb_errand *errand, tb_error *error) {
    return errand->stop ? tb_fail(error, TB_UNAVAILABLE, "the request was cancelled")
                        : errand->step->run(errand, error);
}

static void run_apart(void *context) {
    tb_errand *errand = context;
    run_step(errand, &errand->request->error);
}

static bool run_in_store(void *context, tb_store *store, tb_error *error) {
    tb_errand *errand = context;
    errand->store = store;
    return errand->step->place == TB_STEP_WRITE ? errand->step->run(errand, error) : run_step(errand, error);
}

static void take_step(tb_errand *errand) {
    if (errand->step->place == TB_STEP_APART) {
        errand->task = (tb_task){.work = run_apart, .finish = finish_step, .context = errand};
        tb_task_start_apart(&facilities_of(errand)->workers, &errand->task);
        return;
    }
    tb_store_job_kind kind = errand->step->place == TB_STEP_READ ? TB_JOB_READ : TB_JOB_WRITE;
    errand->job = (tb_store_job){.kind = kind, .work = run_in_store, .finish = finish_step, .context = errand};
    tb_scribe_submit(&facilities_of(errand)->scribe, &errand->job);
}

static void abandon(void *errand) {
    ((tb_errand *)errand)->stop = true;
}

static bool check_welcome(const tb_historian *historian, const tb_errand *errand, tb_error *error) {
    if (errand->put_kind == TB_PUT_FORK && !errand->new_name[0]) {
        return tb_fail(error, TB_INVALID, "name: a fork needs one");
    }
    if (errand->is_heavy && historian->waiting_count >= TB_LIMIT_RECALLS) {
        return tb_fail(error, TB_UNAVAILABLE, "%d requests for history are already waiting", TB_LIMIT_RECALLS);
    }
    return errand->new_name ? tb_host_check_room(historian->host, errand->new_name, error)
                            : tb_host_check_running(historian->host, error);
}

void tb_historian_found(tb_historian *historian, tb_request *request, const tb_delivery *delivery) {
    tb_errand *errand = calloc(1, sizeof *errand);
    if (errand) {
        *errand = (tb_errand){.host = historian->host, .request = request, .historian = historian};
        errand->simulation = delivery->simulation;
        errand->notes = delivery->notes;
        errand->stop = request->abandoned;
        (tb_is_handover_request(request) ? tb_plan_handover : tb_errand_plan)(errand);
    }
    if (!(errand ? check_welcome(historian, errand, &request->error) : tb_fail_memory(&request->error))) {
        tb_discard_simulation(&tb_host_facilities(historian->host)->workers, delivery->simulation);
        free(errand);
        tb_request_return(request);
        return;
    }
    request->on_abandon = abandon;
    request->borrower = errand;
    tb_errand **link = &historian->oldest;
    while (*link) {
        link = &(*link)->next;
    }
    *link = errand;
    historian->founding_count += errand->new_name != NULL;
    if (errand->is_heavy) {
        errand->is_waiting = true;
        historian->waiting_count++;
        start_waiting_errands(historian);
    } else {
        take_step(errand);
    }
}

void tb_historian_submit(tb_historian *historian, tb_request *request) {
    tb_historian_found(historian, request, &(tb_delivery){0});
}

void tb_historian_await_foundings(tb_historian *historian, tb_request *request) {
    request->next = historian->awaiting_foundings;
    historian->awaiting_foundings = request;
    return_awaiting(historian);
}

void tb_historian_cancel_all(tb_historian *historian) {
    for (tb_errand *errand = historian->oldest; errand; errand = errand->next) {
        errand->stop = true;
    }
}
