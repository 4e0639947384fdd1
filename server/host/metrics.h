// What the server counts, and its Prometheus text. For the loop thread.
#pragma once

#include "proto/codec.h"
#include "sim/dynamics/world.h"

enum {
    TB_HISTOGRAM_BOUNDS = 13
};

// Of times. Each bucket holds those past the bound before its own, and the last has no bound.
typedef struct tb_histogram {
    uint64_t buckets[TB_HISTOGRAM_BOUNDS + 1];
    double sum;
} tb_histogram;

// Counts `count` times of `seconds` each.
void tb_histogram_add(tb_histogram *histogram, double seconds, uint64_t count);

typedef struct tb_metrics {
    uint64_t connections, subscribers, uploads, buffered_bytes;
    uint64_t ticks, requests, refusals, sent_bytes, stream_skips, importer_failures;
    uint64_t refused_datagrams, udp_fallbacks;
    uint64_t players, hold_timeouts;
    uint64_t cooks, cooks_saved, cook_cache_bytes;
    uint64_t commits, stored_bytes, keyframes, unstored_worlds;
    double dropped_seconds, capture_seconds;
    double unwritable_until; // by tb_seconds
    tb_histogram step_time, lateness;
    tb_profile profile;
    bool is_draining;
} tb_metrics;

// NULL when memory runs out.
const char *tb_metrics_text(const tb_metrics *metrics, const tb_msg_WorldList *list, tb_arena *arena);
