// The part of a world that an interest takes in, and what has happened there since it was last told.
#pragma once

#include "server/host/audience.h"
#include "server/stream/census.h"

typedef struct tb_view_member {
    bool is_waiting;   // its pose may have changed since it was last told
    uint8_t teleports; // as last told
    float urgency;     // grows while it waits under a budget
} tb_view_member;

// Set the first three and zero the rest. Failure, which is running out of memory, leaves it fit only to be freed.
typedef struct tb_view {
    const tb_interest *interest;
    tb_census *census;
    tb_event_log events; // untold

    TB_KEYED(tb_view_member) bodies;
    TB_KEYED(bool) joints; // those whose bodies are all in the view
    tb_outlook outlook;    // during a frame
    bool has_center;
    tb_vec3 center;

    // Untold.
    TB_ARRAY(tb_body_id) waiting; // it may name bodies that have since gone
    TB_ARRAY(tb_msg_Change) changes;
    size_t detached_count; // of those, the ones that no longer point into a frame
    tb_arena memory;
} tb_view;

// Takes in the world as it is, with nothing untold.
bool tb_view_open(tb_view *view);

// Takes a frame that has changes, after the census has.
bool tb_view_follow(tb_view *view, const tb_turn_frame *frame);

// Keeps the untold changes beyond the present frame.
bool tb_view_detach(tb_view *view);

// Lists a body as waiting, if it is in the view.
bool tb_view_touch(tb_view *view, tb_body_id id);

// Forgets the untold changes and events.
void tb_view_clear_news(tb_view *view);

// Cuts a description of the whole world down to the view.
void tb_view_narrow(const tb_view *view, tb_msg_Scene *scene);

void tb_view_free(tb_view *view);
