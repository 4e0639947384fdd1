// The errands by which a world passes to another node. A node never calls another: the admin carries the messages.
//
//   source                                 target
//   release: stop, store a departure  ->   adopt: store the world and the outcome, then run it
//   settle: drop it, or let it go on  <-   decide: tell the outcome, storing "declined" if there is none
//
// The source runs the world again only on "declined", and the target only with "adopted", so never both.
#pragma once

#include "server/host/errand.h"

// Whether the request is any of the four.
bool tb_is_handover_request(const tb_request *request);

// Refuses one of them that is malformed, or not for this node.
bool tb_check_handover_request(const tb_node *self, const tb_request *request, tb_error *error);

// As tb_errand_plan, for one that has been checked.
void tb_plan_handover(tb_errand *errand);
