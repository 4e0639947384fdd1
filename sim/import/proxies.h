// Turns the meshes that an artist modelled as collision into colliders.
#pragma once

#include "sim/import/model.h"

// Appends the colliders, in `arena`, of a proxy of any kind but TB_MESH. `map` leads to the colliders' frame.
bool tb_add_proxy_colliders(tb_reader *reader, const tb_model_mesh *proxy, tb_shape_kind kind, const tb_affine *map,
                            tb_arena *arena, tb_msg_CookedCollision *collision);
