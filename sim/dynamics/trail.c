#include "sim/dynamics/trail.h"

// Beyond this many bytes of notes the oldest ticks go early. At 60 Hz it is half a second of 500,000 awake bodies.
#define MOST_NOTES_SIZE ((size_t)512 << 20)

enum {
    // A mark's low bits: what its tick's notes say of the slot beside its pose.
    HAS_LIKENESS = 1,
    HAS_JUMP = 2,
    MARK_TICK = 4,

    SPARE_NOTES = 16, // for which a list keeps room in any case
};

static tb_tick_notes *present_notes(tb_trail *trail) {
    return &trail->ticks[tb_ring_place(trail, trail->range.newest)];
}

static size_t size_of(const tb_tick_notes *notes) {
    return (notes->ongoing.count + notes->fresh.count) * sizeof(tb_pose_note) +
           notes->likenesses.count * sizeof(tb_likeness_note);
}

static void empty_poses(tb_pose_notes *poses, size_t kept_room) {
    poses->count = 0;
    if (poses->capacity > kept_room) {
        tb_array_free(poses);
    }
}

static void empty_notes(tb_tick_notes *notes, size_t kept_room) {
    for (size_t i = 0; i < notes->likenesses.count; i++) {
        tb_compound_release(notes->likenesses.items[i].likeness.colliders);
        tb_compound_release(notes->likenesses.items[i].likeness.complex);
    }
    tb_array_free(&notes->likenesses);
    empty_poses(&notes->ongoing, kept_room);
    empty_poses(&notes->fresh, kept_room < SPARE_NOTES ? kept_room : SPARE_NOTES);
}

static void destroy_trail(tb_world *world) {
    tb_trail *trail = world->trail;
    if (trail) {
        for (size_t i = 0; i <= trail->kept_ticks; i++) {
            empty_notes(&trail->ticks[i], 0);
        }
        tb_array_free(&trail->marks);
        free(trail);
        world->trail = NULL;
    }
}

bool tb_world_keep_past(tb_world *world, uint32_t ticks, tb_error *error) {
    destroy_trail(world);
    if (ticks == 0) {
        return true;
    }
    world->trail = calloc(1, sizeof(tb_trail) + ((size_t)ticks + 1) * sizeof(tb_tick_notes));
    if (!world->trail || !tb_trail_reserve(world, world->bodies.capacity)) {
        free(world->trail);
        world->trail = NULL;
        return tb_fail_memory(error);
    }
    world->trail->range = (tb_tick_range){world->tick, world->tick};
    world->trail->kept_ticks = ticks;
    world->trail->version = 1;
    world->trail->present_mark = (uint64_t)2 * MARK_TICK; // so that 0 is not even the tick before
    return true;
}

tb_tick_range tb_world_past_range(const tb_world *world, uint64_t more_ticks) {
    const tb_trail *trail = world->trail;
    if (!trail) {
        return (tb_tick_range){1, 0};
    }
    tb_tick_range range = {trail->range.oldest, trail->range.newest + more_ticks};
    range.oldest = range.oldest + trail->kept_ticks < range.newest ? range.newest - trail->kept_ticks : range.oldest;
    return range;
}

bool tb_trail_reserve(tb_world *world, size_t slots) {
    tb_trail *trail = world->trail;
    while (trail && trail->marks.count < slots) {
        if (!tb_reserve(&trail->marks, slots)) {
            return false;
        }
        trail->marks.items[trail->marks.count++] = 0;
    }
    return true;
}

// A note that is missing spoils its own tick, and all before it.
static void forget_all(tb_trail *trail) {
    trail->range.oldest = trail->range.newest + 1;
}

void tb_add_pose_note(tb_world *world, uint32_t slot) {
    tb_trail *trail = world->trail;
    tb_tick_notes *notes = present_notes(trail);
    tb_pose_notes *poses =
        trail->marks.items[slot] >= trail->present_mark - MARK_TICK ? &notes->ongoing : &notes->fresh;
    trail->marks.items[slot] = trail->present_mark;
    trail->version++;
    tb_transform pose = world->bodies.records[slot].id != 0 ? tb_pose_of(world, slot) : TB_TRANSFORM_IDENTITY;
    if (!tb_push(poses, (tb_pose_note){slot, pose})) {
        forget_all(trail);
    }
}

// A body that has a note already gets a blank in its place, so that each thread knows where to write.
tb_pose_note *tb_prepare_awake_notes(tb_world *world) {
    tb_trail *trail = world->trail;
    if (!trail) {
        return NULL;
    }
    const tb_indices *awake = &world->bodies.awake;
    tb_pose_notes *ongoing = &present_notes(trail)->ongoing;
    bool has_room = tb_reserve(ongoing, ongoing->count + awake->count);
    uint64_t last_tick = has_room ? trail->present_mark / MARK_TICK - 1 : UINT64_MAX;
    for (size_t i = 0; i < awake->count; i++) {
        if (trail->marks.items[awake->items[i]] / MARK_TICK != last_tick) {
            tb_note_pose(world, awake->items[i]);
        }
    }
    if (!has_room || awake->count == 0) {
        return NULL;
    }
    ongoing->count += awake->count;
    return &ongoing->items[ongoing->count - awake->count];
}

void tb_note_likeness(tb_world *world, uint32_t slot, bool is_jump) {
    tb_trail *trail = world->trail;
    tb_note_pose(world, slot);
    uint64_t bits = is_jump ? HAS_LIKENESS | HAS_JUMP : HAS_LIKENESS;
    if (!trail || (trail->marks.items[slot] & bits) == bits) {
        return;
    }
    trail->marks.items[slot] |= bits;
    trail->version++;
    tb_likeness likeness = tb_likeness_of(&world->bodies.records[slot]);
    if (!tb_push(&present_notes(trail)->likenesses, (tb_likeness_note){slot, is_jump, likeness})) {
        forget_all(trail);
        return;
    }
    if (likeness.colliders) {
        tb_compound_retain(likeness.colliders);
    }
    if (likeness.complex) {
        tb_compound_retain(likeness.complex);
    }
}

static void drop_tick(tb_trail *trail, uint64_t tick, size_t kept_room) {
    tb_tick_notes *notes = &trail->ticks[tb_ring_place(trail, tick)];
    trail->size -= size_of(notes);
    empty_notes(notes, kept_room);
}

// The new tick takes over the room of the oldest, unless far fewer bodies are awake now.
void tb_advance_trail(tb_world *world) {
    tb_trail *trail = world->trail;
    if (!trail || trail->range.newest == world->tick) {
        return;
    }
    trail->size += size_of(present_notes(trail));
    trail->range = tb_world_past_range(world, 1);
    trail->version++;
    trail->present_mark += MARK_TICK;
    drop_tick(trail, trail->range.newest, 2 * world->bodies.awake.count + SPARE_NOTES);
    while (trail->size > MOST_NOTES_SIZE && trail->range.oldest < trail->range.newest) {
        drop_tick(trail, trail->range.oldest++, 0);
    }
}
