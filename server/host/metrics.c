#include "server/host/metrics.h"

#include <inttypes.h>
#include <stdio.h>

static const double histogram_bounds[TB_HISTOGRAM_BOUNDS] = {0.0001, 0.00025, 0.0005, 0.001, 0.002, 0.003, 0.004,
                                                             0.008,  0.016,   0.032,  0.064, 0.25,  1};

// More than the text can take. A stream that grows would lose lines without a word when memory runs out.
enum {
    SHARED_TEXT_BYTES = 32768,
    WORLD_TEXT_BYTES = 256,
};

typedef struct series {
    const char *name, *type, *help;
    double value;
} series;

void tb_histogram_add(tb_histogram *histogram, double seconds, uint64_t count) {
    size_t bucket = 0;
    while (bucket < TB_HISTOGRAM_BOUNDS && seconds > histogram_bounds[bucket]) {
        bucket++;
    }
    histogram->buckets[bucket] += count;
    histogram->sum += seconds * (double)count;
}

static void describe(FILE *text, const series *row) {
    fprintf(text, "# HELP tumble_%s %s\n# TYPE tumble_%s %s\n", row->name, row->help, row->name, row->type);
}

static void write_totals(FILE *text, const tb_metrics *metrics, const tb_msg_WorldList *list) {
    double bodies = 0;
    double awake = 0;
    for (size_t i = 0; i < list->worlds.count; i++) {
        bodies += list->worlds.items[i].body_count;
        awake += list->worlds.items[i].awake_count;
    }
    const series rows[] = {
        {"worlds", "gauge", "Worlds hosted.", (double)list->worlds.count},
        {"bodies", "gauge", "Bodies in all worlds.", bodies},
        {"awake_bodies", "gauge", "Bodies that are awake.", awake},
        {"connections", "gauge", "Open connections.", (double)metrics->connections},
        {"subscribers", "gauge", "Sessions that subscribe to a world.", (double)metrics->subscribers},
        {"players", "gauge", "Players in all worlds.", (double)metrics->players},
        {"uploads", "gauge", "Uploads being imported or waiting for it.", (double)metrics->uploads},
        {"buffered_bytes", "gauge", "Bytes of requests held in memory.", (double)metrics->buffered_bytes},
        {"cook_cache_bytes", "gauge", "Bytes of cooked uploads kept for reuse.", (double)metrics->cook_cache_bytes},
        {"unstored_worlds", "gauge", "Worlds that wait because a write failed.", (double)metrics->unstored_worlds},
        {"draining", "gauge", "1 while the server is draining.", metrics->is_draining},
        {"commits_total", "counter", "Groups of writes to the store.", (double)metrics->commits},
        {"journal_bytes_total", "counter", "Bytes of journal stored.", (double)metrics->stored_bytes},
        {"checkpoints_total", "counter", "Checkpoints added to worlds' histories.", (double)metrics->keyframes},
        {"checkpoint_seconds_total", "counter", "Time that worlds were held for them.", metrics->capture_seconds},
        {"ticks_total", "counter", "Ticks run.", (double)metrics->ticks},
        {"dropped_seconds_total", "counter", "Time that worlds gave up to keep pace.", metrics->dropped_seconds},
        {"requests_total", "counter", "Requests answered.", (double)metrics->requests},
        {"request_errors_total", "counter", "Requests answered with an error.", (double)metrics->refusals},
        {"sent_bytes_total", "counter", "Bytes sent to clients.", (double)metrics->sent_bytes},
        {"stream_skips_total", "counter", "Times that a subscriber fell behind.", (double)metrics->stream_skips},
        {"hold_timeouts_total", "counter", "Held ticks that went unanswered.", (double)metrics->hold_timeouts},
        {"cooks_total", "counter", "Importers started.", (double)metrics->cooks},
        {"cook_cache_hits_total", "counter", "Uploads that used another's cook.", (double)metrics->cooks_saved},
        {"refused_datagrams_total", "counter", "Datagrams that were not a client's own, or came twice.",
         (double)metrics->refused_datagrams},
        {"udp_fallbacks_total", "counter", "Times that a UDP channel stopped answering.",
         (double)metrics->udp_fallbacks},
        {"importer_failures_total", "counter", "Importers that crashed or ran out of time.",
         (double)metrics->importer_failures},
    };
    for (size_t i = 0; i < TB_COUNT(rows); i++) {
        describe(text, &rows[i]);
        fprintf(text, "tumble_%s %.15g\n", rows[i].name, rows[i].value);
    }
}

static void write_histogram(FILE *text, const char *name, const char *help, const tb_histogram *histogram) {
    describe(text, &(series){name, "histogram", help, 0});
    uint64_t count = 0;
    for (size_t i = 0; i < TB_HISTOGRAM_BOUNDS; i++) {
        count += histogram->buckets[i];
        fprintf(text, "tumble_%s_bucket{le=\"%g\"} %" PRIu64 "\n", name, histogram_bounds[i], count);
    }
    count += histogram->buckets[TB_HISTOGRAM_BOUNDS];
    fprintf(text, "tumble_%s_bucket{le=\"+Inf\"} %" PRIu64 "\n", name, count);
    fprintf(text, "tumble_%s_sum %.15g\ntumble_%s_count %" PRIu64 "\n", name, histogram->sum, name, count);
}

static void write_timing(FILE *text, const tb_metrics *metrics) {
    write_histogram(text, "step_seconds", "Time that a tick takes.", &metrics->step_time);
    write_histogram(text, "tick_lateness_seconds", "Time from when a tick is due until it starts.", &metrics->lateness);
    const series row = {"step_stage_seconds_total", "counter", "Time spent in each stage of the step.", 0};
    describe(text, &row);
    for (tb_phase phase = 0; phase < TB_PHASE_COUNT; phase++) {
        fprintf(text, "tumble_%s{stage=\"%s\"} %.15g\n", row.name, tb_phase_name(phase),
                metrics->profile.seconds[phase]);
    }
}

// A world's name has no character that a label must escape.
static void write_worlds(FILE *text, const tb_msg_WorldList *list) {
    const series row = {"world_dropped_seconds_total", "counter", "Time that one world gave up to keep pace.", 0};
    describe(text, &row);
    for (size_t i = 0; i < list->worlds.count; i++) {
        const tb_msg_WorldInfo *world = &list->worlds.items[i];
        fprintf(text, "tumble_%s{world=\"%s\"} %.15g\n", row.name, world->name, world->dropped_seconds);
    }
}

const char *tb_metrics_text(const tb_metrics *metrics, const tb_msg_WorldList *list, tb_arena *arena) {
    size_t room = SHARED_TEXT_BYTES + list->worlds.count * WORLD_TEXT_BYTES;
    char *written = TB_NEW(arena, char, room + 1);
    FILE *text = written ? fmemopen(written, room, "w") : NULL;
    if (!text) {
        return NULL;
    }
    write_totals(text, metrics, list);
    write_timing(text, metrics);
    write_worlds(text, list);
    bool is_whole = !ferror(text);
    return fclose(text) == 0 && is_whole ? written : NULL;
}
