// Chooses the bodies to send when there is no room for all. Each gains urgency for as long as it waits, the near and
// the fast more quickly, so none starves (Fiedler, "State Synchronization", 2015).
#pragma once

#include "server/stream/view.h"

// Set the first two and zero the rest.
typedef struct tb_budget {
    uint32_t rate;     // bytes a second; 0 for no limit
    double pose_bytes; // what one has lately cost
    double credit;     // bytes
} tb_budget;

void tb_budget_earn(tb_budget *budget, double seconds);

// How many poses the credit covers.
size_t tb_budget_room(const tb_budget *budget);

// `pose_count` is 0 if the bytes say nothing of what a pose costs.
void tb_budget_spend(tb_budget *budget, size_t bytes, size_t pose_count);

// Puts the most urgent of the view's waiting bodies first. They must all exist. False when memory runs out.
bool tb_rank_waiting(tb_view *view, tb_arena *scratch);
