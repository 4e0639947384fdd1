#include "server/stream/edition.h"

#include "server/host/limits.h"
#include "server/stream/poses.h"

// What a pose is taken to cost until some have been sent.
enum {
    PLAIN_POSE_BYTES = 38,
    COMPACT_POSE_BYTES = 6,
};

tb_edition *tb_edition_create(const tb_terms *terms, tb_census *census) {
    tb_edition *edition = calloc(1, sizeof *edition);
    if (!edition) {
        return NULL;
    }
    edition->terms = tb_copy_terms(terms);
    edition->placing = terms->is_compact ? tb_census_borrow_placing(census, terms->precision) : NULL;
    edition->budget = (tb_budget){terms->budget, terms->is_compact ? COMPACT_POSE_BYTES : PLAIN_POSE_BYTES, 0};
    edition->view = (tb_view){.interest = edition->terms ? &edition->terms->interest : NULL,
                              .census = census,
                              .events = {.kinds = terms->event_kinds, .limit = TB_LIMIT_EVENTS}};
    if (!edition->terms || (terms->is_compact && !edition->placing)) {
        tb_edition_destroy(edition);
        return NULL;
    }
    return edition;
}

void tb_edition_clear_mail(tb_edition *edition) {
    tb_mail *mail = &edition->mail;
    tb_packet_release(mail->start);
    tb_packet_release(mail->poses);
    tb_packet_release(mail->snapshot);
    for (size_t i = 0; i < mail->datagrams.count; i++) {
        tb_packet_release(mail->datagrams.items[i]);
    }
    tb_array_free(&mail->datagrams);
    *mail = (tb_mail){0};
}

void tb_edition_destroy(tb_edition *edition) {
    tb_edition_clear_mail(edition);
    if (edition->placing) {
        tb_census_return_placing(edition->view.census, edition->placing);
    }
    tb_ledger_free(&edition->ledger);
    tb_view_free(&edition->view);
    tb_array_free(&edition->receipts);
    free(edition->terms);
    free(edition);
}

// A body's creation brings its pose, but neither a track nor its velocities as a subscriber reads them.
static bool update_accounts(tb_edition *edition) {
    bool needs_poses = edition->placing || edition->terms->precision.has_velocities;
    for (size_t i = 0; needs_poses && i < edition->view.changes.count; i++) {
        const tb_msg_Change *change = &edition->view.changes.items[i];
        if (change->which_kind == tb_msg_Change_body_removed_tag) {
            tb_ledger_forget(&edition->ledger, change->kind.body_removed);
        } else if (change->which_kind == tb_msg_Change_body_left_tag) {
            tb_ledger_forget(&edition->ledger, change->kind.body_left);
        } else if (change->which_kind == tb_msg_Change_body_created_tag &&
                   !tb_view_touch(&edition->view, change->kind.body_created.id)) {
            return false;
        }
    }
    return true;
}

static bool resend(void *view, uint32_t id) {
    return tb_view_touch(view, id);
}

static bool take_receipts(tb_edition *edition, bool by_datagram) {
    for (size_t i = 0; i < edition->receipts.count; i++) {
        tb_ledger_acknowledge(&edition->ledger, &edition->receipts.items[i]);
    }
    edition->receipts.count = 0;
    return tb_ledger_give_up(&edition->ledger, !by_datagram, resend, &edition->view);
}

// The changes and events.
static bool fill_news(tb_edition *edition, tb_arena *arena, tb_msg_Snapshot *snapshot, tb_error *error) {
    const tb_view *view = &edition->view;
    snapshot->changes.items = view->changes.items;
    snapshot->changes.count = view->changes.count;
    for (size_t i = 0; i < view->changes.count; i++) {
        edition->mail.has_meshes |= view->changes.items[i].which_kind == tb_msg_Change_mesh_added_tag;
    }
    edition->mail.event_count = tb_event_log_count(&view->events, view->events.kinds);
    return edition->mail.event_count == 0 ||
           tb_put_events_in_snapshot(&view->events, view->events.kinds, arena, snapshot, error);
}

// A paused world may have no later frame, so it holds nothing back. Changes take a pose along, or none might ever go.
static size_t room_for_poses(const tb_edition *edition, const tb_turn_frame *frame, bool by_datagram, bool has_news) {
    size_t room = frame->info->paused ? SIZE_MAX : tb_budget_room(&edition->budget);
    room = by_datagram && room > TB_LIMIT_DATAGRAM_POSES ? TB_LIMIT_DATAGRAM_POSES : room;
    return room == 0 && has_news ? 1 : room;
}

static size_t size_of_mail(const tb_mail *mail) {
    size_t size = mail->snapshot ? mail->snapshot->size : 0;
    for (size_t i = 0; i < mail->datagrams.count; i++) {
        size += mail->datagrams.items[i]->size + TB_DATAGRAM_OVERHEAD;
    }
    return size;
}

static tb_msg_ServerMessage empty_snapshot(const tb_msg_WorldInfo *info) {
    return TB_SERVER_MESSAGE(snapshot, .tick = info->tick, .paused = info->paused, .has_speed = info->speed != 1,
                             .speed = info->speed);
}

// Whether a paused world has something to say about its clock.
static bool has_clock_news(const tb_edition *edition, const tb_msg_WorldInfo *info) {
    return info->paused && (!edition->was_paused || info->speed != edition->last_speed);
}

static void note_clock(tb_edition *edition, const tb_msg_WorldInfo *info) {
    edition->was_paused = info->paused;
    edition->last_speed = info->speed;
}

static bool publish(tb_edition *edition, const tb_turn_frame *frame, tb_error *error) {
    bool by_datagram = edition->may_use_datagrams && !frame->info->paused;
    tb_msg_ServerMessage message = empty_snapshot(frame->info);
    tb_msg_Snapshot *snapshot = &message.content.snapshot;
    if (!update_accounts(edition) || !take_receipts(edition, by_datagram) ||
        !fill_news(edition, frame->arena, snapshot, error)) {
        return tb_fail_memory(error);
    }
    bool has_news = snapshot->changes.count > 0 || edition->mail.event_count > 0;
    bool is_worth_a_snapshot = has_news || snapshot->tick != edition->told_tick || has_clock_news(edition, frame->info);
    tb_budget_earn(&edition->budget, (double)(snapshot->tick - edition->told_tick) / tb_pace_of(frame->info));
    edition->told_tick = snapshot->tick;

    size_t room = room_for_poses(edition, frame, by_datagram, has_news);
    tb_chosen chosen;
    if (!tb_choose_poses(edition, room, frame->arena, &chosen)) {
        return tb_fail_memory(error);
    }
    if (room == 0 || (!is_worth_a_snapshot && chosen.count == 0)) {
        return true;
    }
    snapshot->frame = edition->placing ? ++edition->numbering.frame : 0;
    snapshot->partial = by_datagram || chosen.is_partial;
    if (by_datagram ? !tb_write_datagrams(edition, snapshot, chosen, frame->arena)
                    : !tb_write_poses(edition, chosen, frame->arena, snapshot)) {
        return tb_fail_memory(error);
    }
    if ((has_news || !by_datagram) &&
        !(edition->mail.snapshot = tb_packet_encode(&message, edition->terms->encoding, error))) {
        return false;
    }
    tb_budget_spend(&edition->budget, size_of_mail(&edition->mail), has_news ? 0 : chosen.count);
    tb_view_clear_news(&edition->view);
    return true;
}

static bool write_opening(tb_edition *edition, const tb_turn_frame *frame, tb_error *error) {
    tb_msg_ServerMessage start = TB_SERVER_MESSAGE(stream_start, .has_world = true, .world = *frame->info,
                                                   .has_scene = true, .has_grid = edition->placing != NULL);
    tb_msg_ServerMessage poses = empty_snapshot(frame->info);
    tb_msg_Scene *scene = &start.content.stream_start.scene;
    if (!tb_simulation_scene(frame->simulation, frame->arena, scene, error)) {
        return false;
    }
    tb_view_narrow(&edition->view, scene);
    scene->prefabs.count = 0; // a stream would not keep them up to date
    if (edition->placing) {
        start.content.stream_start.grid = edition->placing->grid;
        poses.content.snapshot.frame = edition->numbering.frame;
        poses.content.snapshot.partial = edition->terms->budget > 0 && edition->view.waiting.count > 0;
    }
    return (tb_write_all_poses(edition, scene, frame->arena, &poses.content.snapshot) || tb_fail_memory(error)) &&
           (edition->mail.start = tb_packet_encode(&start, edition->terms->encoding, error)) != NULL &&
           (edition->mail.poses = tb_packet_encode(&poses, edition->terms->encoding, error)) != NULL;
}

static bool is_on_beat(const tb_edition *edition, const tb_msg_WorldInfo *info) {
    double rate = edition->terms->rate > 0 ? fmin(edition->terms->rate / tb_pace_of(info), 1) : 1;
    return floor((double)info->tick * rate) != floor((double)edition->told_tick * rate);
}

static bool open_edition(tb_edition *edition, const tb_turn_frame *frame, tb_error *error) {
    edition->told_tick = frame->info->tick;
    note_clock(edition, frame->info);
    edition->numbering.frame++;
    edition->is_open = (tb_view_open(&edition->view) || tb_fail_memory(error)) && write_opening(edition, frame, error);
    return edition->is_open;
}

// Whoever joins must start from what the others hold, so those are first told all that is owed to them.
static bool is_due(const tb_edition *edition, const tb_turn_frame *frame) {
    return edition->has_joiners || (frame->info->paused ? frame->changes || has_clock_news(edition, frame->info)
                                                        : is_on_beat(edition, frame->info));
}

bool tb_edition_capture(tb_edition *edition, const tb_turn_frame *frame, tb_error *error) {
    if (!edition->is_open) {
        return open_edition(edition, frame, error);
    }
    if (frame->changes && !tb_view_follow(&edition->view, frame)) {
        return tb_fail_memory(error);
    }
    bool done = is_due(edition, frame) ? publish(edition, frame, error)
                                       : tb_view_detach(&edition->view) || tb_fail_memory(error);
    note_clock(edition, frame->info);
    return done && (!edition->has_joiners || write_opening(edition, frame, error));
}
