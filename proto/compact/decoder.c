#include "proto/compact/decoder.h"

#include <string.h>

// Tracks before a baseline are kept for this many frames more, for datagrams that have been overtaken.
enum {
    OVERTAKEN_FRAMES = 8
};

static size_t count_up_to(const tb_body_tracks *body, uint64_t frame) {
    size_t count = body ? body->tracks.count : 0;
    while (count > 0 && body->tracks.items[count - 1].frame > frame) {
        count--;
    }
    return count;
}

static void drop_oldest(tb_body_tracks *body, size_t count) {
    if (count > 0) {
        body->dropped_frame = body->tracks.items[count - 1].frame;
        body->tracks.count -= count;
        memmove(body->tracks.items, body->tracks.items + count, body->tracks.count * sizeof(tb_track));
    }
}

static bool keep(tb_decoder *decoder, const tb_decoded *entry) {
    tb_body_tracks *body = tb_keyed_add(&decoder->bodies, entry->id);
    if (!body || !tb_reserve(&body->tracks, body->tracks.count + 1)) {
        return false;
    }
    tb_track *tracks = body->tracks.items;
    size_t at = count_up_to(body, entry->track.frame);
    if (entry->track.frame > (at == 0 ? body->dropped_frame : tracks[at - 1].frame)) {
        memmove(tracks + at + 1, tracks + at, (body->tracks.count++ - at) * sizeof *tracks);
        tracks[at] = entry->track;
    }
    size_t spent = body->tracks.count > TB_TRACKS_KEPT;
    while (spent + 1 < body->tracks.count && tracks[spent + 1].frame + OVERTAKEN_FRAMES <= entry->baseline_frame) {
        spent++;
    }
    drop_oldest(body, spent);
    return true;
}

static bool read_entries(const tb_decoder *decoder, const tb_msg_Snapshot *snapshot, tb_decoded_list *entries,
                         tb_error *error) {
    tb_entry_coder coder = tb_entry_reader(&decoder->grid, snapshot->frame, snapshot->tick, snapshot->compact);
    for (bool has_baseline = false; tb_read_entry_head(&coder, &has_baseline);) {
        tb_decoded entry = {.id = coder.id};
        if (has_baseline) {
            const tb_body_tracks *body = tb_keyed_find(&decoder->bodies, coder.id);
            size_t count = count_up_to(body, coder.horizon);
            if (count == 0) {
                return tb_fail(error, TB_NOT_FOUND, "a snapshot builds on a pose of body %u that is not held",
                               coder.id);
            }
            entry.track = body->tracks.items[count - 1];
            entry.baseline_frame = entry.track.frame;
        }
        tb_read_entry_track(&coder, has_baseline, &entry.track);
        if (!tb_push(entries, entry)) {
            return tb_fail_memory(error);
        }
    }
    return !coder.is_bad || tb_fail(error, TB_INVALID, "a compact snapshot is damaged after body %u", coder.id);
}

bool tb_decode_compact(tb_decoder *decoder, const tb_msg_Snapshot *snapshot, tb_decoded_list *entries,
                       tb_error *error) {
    entries->count = 0;
    bool done = snapshot->compact.size == 0 || read_entries(decoder, snapshot, entries, error);
    for (size_t i = 0; done && i < entries->count; i++) {
        done = keep(decoder, &entries->items[i]) || tb_fail_memory(error);
    }
    entries->count = done ? entries->count : 0;
    return done;
}

const tb_track *tb_decoder_newest(const tb_decoder *decoder, uint32_t id) {
    const tb_body_tracks *body = tb_keyed_find(&decoder->bodies, id);
    return body && body->tracks.count > 0 ? &body->tracks.items[body->tracks.count - 1] : NULL;
}

void tb_decoder_forget(tb_decoder *decoder, uint32_t id, uint64_t frame) {
    tb_body_tracks *body = tb_keyed_find(&decoder->bodies, id);
    drop_oldest(body, count_up_to(body, frame));
    if (body && body->tracks.count == 0) {
        tb_array_free(&body->tracks);
        tb_keyed_remove(&decoder->bodies, id);
    }
}

void tb_decoder_free(tb_decoder *decoder) {
    for (size_t i = 0; i < decoder->bodies.count; i++) {
        tb_array_free(&decoder->bodies.items[i].tracks);
    }
    tb_keyed_free(&decoder->bodies);
}
