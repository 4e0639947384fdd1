// The notes from which the past is recalled: whatever is about to change is first noted as it is, once in each tick.
//
// Noting cannot fail. If memory runs out, the past is forgotten instead.
#pragma once

#include "sim/dynamics/past.h"
#include "sim/dynamics/store.h"

typedef struct tb_pose_note {
    uint32_t slot; // TB_NONE in a blank
    tb_transform pose;
} tb_pose_note;

typedef struct tb_likeness_note {
    uint32_t slot;
    bool is_jump;         // it did not travel to its next pose
    tb_likeness likeness; // holds a reference to each compound
} tb_likeness_note;

typedef TB_ARRAY(tb_pose_note) tb_pose_notes;

// How a tick left the bodies that changed between then and the end of the next.
typedef struct tb_tick_notes {
    tb_pose_notes ongoing; // of those that the tick before has too
    tb_pose_notes fresh;   // of the others, which are all that a search for older ticks needs
    TB_ARRAY(tb_likeness_note) likenesses;
} tb_tick_notes;

typedef struct tb_trail {
    tb_tick_range range; // the newest is being noted
    uint32_t kept_ticks;
    uint64_t version;         // rises with every note and tick
    uint64_t present_mark;    // the least of a slot that has been noted in the newest tick
    size_t size;              // of the notes before the newest tick's, in bytes
    TB_ARRAY(uint64_t) marks; // for each slot: when it was last noted, and how
    tb_tick_notes ticks[];    // a ring of one more than `kept_ticks`
} tb_trail;

static inline size_t tb_ring_place(const tb_trail *trail, uint64_t tick) {
    return tick % ((uint64_t)trail->kept_ticks + 1);
}

static inline tb_likeness tb_likeness_of(const tb_body *body) {
    return (tb_likeness){body->id, body->type, body->colliders, body->complex};
}

// For a body that has none in this tick.
void tb_add_pose_note(tb_world *world, uint32_t slot);

// Each of the following does nothing in a world that keeps no past.

// False when memory runs out.
bool tb_trail_reserve(tb_world *world, size_t slots);

// Threads may call this at once for bodies that have been noted already.
static inline void tb_note_pose(tb_world *world, uint32_t slot) {
    if (world->trail && world->trail->marks.items[slot] < world->trail->present_mark) {
        tb_add_pose_note(world, slot);
    }
}

// For threads that are about to move the awake bodies: a place for each, in their order, to be given to
// tb_note_awake_pose before that body moves. It may be NULL, and then nothing more is needed.
tb_pose_note *tb_prepare_awake_notes(tb_world *world);

static inline void tb_note_awake_pose(tb_world *world, uint32_t slot, tb_pose_note *note) {
    uint64_t *mark = &world->trail->marks.items[slot];
    bool is_noted = *mark >= world->trail->present_mark;
    *note = (tb_pose_note){is_noted ? TB_NONE : slot, tb_pose_of(world, slot)};
    *mark = is_noted ? *mark : world->trail->present_mark;
}

// Before a body is updated, or for a jump before it is created, removed or put elsewhere.
void tb_note_likeness(tb_world *world, uint32_t slot, bool is_jump);

// After each step.
void tb_advance_trail(tb_world *world);
