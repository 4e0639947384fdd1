// What all the worlds of a host share.
#pragma once

#include "server/host/metrics.h"
#include "server/host/node.h"
#include "server/host/schedule.h"
#include "server/host/scribe.h"

typedef struct tb_facilities {
    uv_loop_t *loop;
    tb_workers workers;
    tb_schedule schedule;
    tb_metrics metrics;
    tb_compute compute;
    tb_scribe scribe;
    tb_retention retention;
    bool is_durable; // the store is on disk
    tb_node node;    // this one; whoever listens sets its addresses
    struct tb_uploads *uploads;
    struct tb_historian *historian;
} tb_facilities;
