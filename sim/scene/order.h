// Cooking for a running world. A simulation cannot cook, so a batch that needs collision which its meshes lack gives an
// order instead: a scene to be cooked elsewhere. The result comes back as commands, and so is part of the history.
#pragma once

#include "sim/scene/simulation.h"

// As tb_simulation_apply, but nothing stands in for collision that has not been cooked. If the batch is right but
// for that, it fails and leaves bodies in `order`, which lives wholly in `arena`. Otherwise `order` has none.
bool tb_simulation_apply_or_order(tb_simulation *simulation, const tb_msg_CommandBatch *batch, const atomic_bool *stop,
                                  tb_arena *arena, tb_msg_BatchResult *result, tb_msg_Scene *order, tb_error *error);

// Copies a cooked order's collision into `arena`: into `batch` for the meshes that it adds itself, and for the rest
// into `additions`, which is to be applied before it. False when memory runs out.
bool tb_deliver_order(const tb_msg_Scene *cooked, tb_msg_CommandBatch *batch, tb_arena *arena,
                      tb_msg_CommandBatch *additions);
