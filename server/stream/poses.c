#include "server/stream/poses.h"

#include "sim/base/ids.h"
#include "sim/scene/fields.h"

enum {
    // A datagram's run ends with the entry that passes the first size. The second leaves room for its other fields.
    FULL_RUN = 1040,
    LONGEST_RUN = TB_LARGEST_DATAGRAM - TB_DATAGRAM_OVERHEAD - 50,

    // Both are shorter by these in a datagram that has a player's status.
    LONGEST_STATUS = 26,
    LONGEST_CHARACTER = 100,
};

static bool has_speed(const tb_msg_BodyPose *pose) {
    return !tb_is_zero(TB_GET_VEC3(pose, linear_velocity, tb_splat(0))) ||
           !tb_is_zero(TB_GET_VEC3(pose, angular_velocity, tb_splat(0)));
}

// A body that stops dead changes its velocity and not its pose, so one with any speed is looked at again.
static bool stays_waiting(const tb_edition *edition, tb_body_id id) {
    if (!edition->terms->precision.has_velocities) {
        return false;
    }
    tb_msg_BodyPose pose = tb_census_pose(edition->view.census, id, true);
    return has_speed(&pose);
}

// Leaves waiting only those that are in the view and have news, each once. `again` gets those to look at next time.
static bool sift_waiting(tb_edition *edition, tb_body_id *again, size_t *again_count) {
    tb_view *view = &edition->view;
    size_t count = 0;
    for (size_t i = 0; i < view->waiting.count; i++) {
        tb_body_id id = view->waiting.items[i];
        tb_view_member *member = tb_keyed_find(&view->bodies, id);
        if (!member || !member->is_waiting) {
            continue;
        }
        member->is_waiting = false;
        const tb_grid_pose *placed = edition->placing ? tb_census_place(view->census, edition->placing, id) : NULL;
        if (edition->placing && !placed) {
            return false;
        }
        if (!placed || !tb_ledger_has_told(&edition->ledger, id, placed)) {
            view->waiting.items[count++] = id;
        }
        if (stays_waiting(edition, id)) {
            again[(*again_count)++] = id;
        }
    }
    view->waiting.count = count;
    return true;
}

bool tb_choose_poses(tb_edition *edition, size_t room, tb_arena *arena, tb_chosen *chosen) {
    tb_view *view = &edition->view;
    tb_body_id *again = TB_NEW_RAW(arena, tb_body_id, 2 * view->waiting.count);
    size_t again_count = 0;
    if (!again || !sift_waiting(edition, again, &again_count)) {
        return false;
    }
    size_t count = view->waiting.count;
    if (count > room && !tb_rank_waiting(view, arena)) {
        return false;
    }
    *chosen = (tb_chosen){tb_arena_copy(arena, view->waiting.items, count * sizeof(tb_body_id)),
                          count > room ? room : count, count > room};
    if (!chosen->ids) {
        return false;
    }
    for (size_t i = 0; i < count; i++) {
        if (i < chosen->count) {
            tb_keyed_find(&view->bodies, chosen->ids[i])->urgency = 0;
        } else {
            again[again_count++] = chosen->ids[i];
        }
    }
    tb_sort_ids(chosen->ids, chosen->count);
    view->waiting.count = 0;
    bool done = true;
    for (size_t i = 0; done && i < again_count; i++) {
        done = tb_view_touch(view, again[i]);
    }
    return done;
}

static bool write_plain(tb_edition *edition, tb_chosen chosen, bool is_opening, tb_arena *arena,
                        tb_msg_Snapshot *snapshot) {
    if (!tb_reserve_in(arena, &snapshot->bodies, chosen.count)) {
        return false;
    }
    const tb_census *census = edition->view.census;
    for (size_t i = 0; i < chosen.count; i++) {
        tb_msg_BodyPose *pose = &snapshot->bodies.items[snapshot->bodies.count++];
        *pose = tb_census_pose(census, chosen.ids[i], edition->terms->precision.has_velocities);
        if (!is_opening) {
            tb_view_member *member = tb_keyed_find(&edition->view.bodies, pose->id);
            uint8_t teleports = tb_keyed_find(&census->bodies, pose->id)->teleports;
            pose->teleported = member->teleports != teleports;
            member->teleports = teleports;
        }
    }
    return true;
}

static bool write_entry(tb_edition *edition, tb_entry_coder *coder, tb_body_id id, bool in_datagram) {
    const tb_grid_pose *pose = tb_census_place(edition->view.census, edition->placing, id);
    return pose && tb_ledger_write(&edition->ledger, coder, id, pose, in_datagram);
}

static bool write_compact(tb_edition *edition, tb_chosen chosen, bool is_opening, tb_arena *arena,
                          tb_msg_Snapshot *snapshot) {
    TB_ARRAY(uint8_t) run = {0};
    tb_entry_coder coder = tb_entry_writer(&edition->placing->grid, snapshot->frame, snapshot->tick, NULL, 0);
    for (size_t i = 0; i <= chosen.count; i++) {
        run.count = coder.bits.at;
        if (!tb_reserve_in(arena, &run, run.count + TB_LARGEST_ENTRY)) {
            return false;
        }
        coder.bits.bytes = run.items;
        coder.bits.size = run.capacity;
        if (i == chosen.count) {
            snapshot->compact = (tb_bytes){run.items, tb_finish_entries(&coder)};
        } else if (is_opening && edition->is_open) {
            tb_ledger_write_held(&edition->ledger, &coder, chosen.ids[i]);
        } else if (!write_entry(edition, &coder, chosen.ids[i], false)) {
            return false;
        }
    }
    edition->basis = snapshot->frame;
    return true;
}

bool tb_write_poses(tb_edition *edition, tb_chosen chosen, tb_arena *arena, tb_msg_Snapshot *snapshot) {
    return chosen.count == 0 ||
           (edition->placing ? write_compact : write_plain)(edition, chosen, false, arena, snapshot);
}

bool tb_write_all_poses(tb_edition *edition, const tb_msg_Scene *scene, tb_arena *arena, tb_msg_Snapshot *snapshot) {
    tb_chosen all = {.ids = TB_NEW_RAW(arena, tb_body_id, scene->bodies.count), .count = scene->bodies.count};
    for (size_t i = 0; all.ids && i < all.count; i++) {
        all.ids[i] = scene->bodies.items[i].id;
    }
    return all.ids && (edition->placing ? write_compact : write_plain)(edition, all, true, arena, snapshot);
}

// Writes the entries from `*next` on that fit. A run that overflows is left empty, and so comes to count as lost.
static bool write_run(tb_edition *edition, tb_chosen chosen, size_t *next, tb_arena *arena,
                      tb_msg_ServerDatagram *part) {
    tb_msg_Snapshot *snapshot = &part->snapshot;
    uint8_t *run = TB_NEW_RAW(arena, uint8_t, LONGEST_RUN);
    if (!run || !tb_ledger_launch(&edition->ledger, part->sequence, snapshot->frame)) {
        return false;
    }
    size_t taken = snapshot->has_player ? LONGEST_STATUS + LONGEST_CHARACTER * snapshot->player.characters.count : 0;
    tb_entry_coder coder = tb_entry_writer(&edition->placing->grid, snapshot->frame, snapshot->tick, run, LONGEST_RUN);
    for (; *next < chosen.count && coder.bits.at + taken < FULL_RUN; ++*next) {
        if (!write_entry(edition, &coder, chosen.ids[*next], true)) {
            return false;
        }
    }
    size_t size = chosen.count > 0 ? tb_finish_entries(&coder) : 0;
    part->has_snapshot = size + taken <= LONGEST_RUN;
    snapshot->compact = (tb_bytes){run, size};
    return true;
}

bool tb_write_datagrams(tb_edition *edition, const tb_msg_Snapshot *snapshot, tb_chosen chosen, tb_arena *arena) {
    size_t next = 0;
    uint32_t index = 0;
    do {
        tb_msg_ServerDatagram part = {
            .sequence = ++edition->numbering.sequence,
            .basis = edition->basis,
            .part = index++,
            .snapshot = {.tick = snapshot->tick,
                         .frame = snapshot->frame,
                         .has_speed = snapshot->has_speed,
                         .speed = snapshot->speed},
        };
        if (part.part == 0 && edition->status) {
            part.snapshot.has_player = true;
            part.snapshot.player = *edition->status;
        }
        tb_bytes bytes;
        if (!write_run(edition, chosen, &next, arena, &part)) {
            return false;
        }
        part.more = next < chosen.count;
        tb_packet *packet =
            tb_encode(&tb_type_ServerDatagram, &part, arena, &bytes, NULL) ? tb_packet_copy(bytes) : NULL;
        if (!packet || !tb_push(&edition->mail.datagrams, packet)) {
            tb_packet_release(packet);
            return false;
        }
    } while (next < chosen.count);
    return true;
}
