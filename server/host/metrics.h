// What the server counts, and its Prometheus text. For the loop thread.
#pragma once

#include "proto/codec.h"

typedef struct tb_metrics {
    uint64_t connections, subscribers, uploads, buffered_bytes;
    uint64_t ticks, requests, refusals, sent_bytes, stream_skips, importer_failures;
    double step_seconds, dropped_seconds;
} tb_metrics;

// NULL when memory runs out.
const char *tb_metrics_text(const tb_metrics *metrics, const tb_msg_WorldList *list, tb_arena *arena);
