// Which bodies someone may know of, and a simulation as they see it.
#pragma once

#include "sim/scene/simulation.h"

enum {
    TB_PLAYER_NAME_SIZE = 65 // with its terminator
};

// A player's own bodies, and any others that meet both conditions. All zeros sees everything.
typedef struct tb_sight {
    char player[TB_PLAYER_NAME_SIZE];
    bool has_layers, has_radius;
    uint32_t layers; // a body has a collider on one of these
    float radius;    // its bounds come this near to the pivot of one of the player's
} tb_sight;

static inline bool tb_is_partial(const tb_sight *sight) {
    return sight->has_layers || sight->has_radius;
}

bool tb_same_sight(const tb_sight *a, const tb_sight *b);

// A sight in one simulation, until that next changes.
typedef struct tb_outlook {
    const tb_simulation *simulation;
    const tb_sight *sight;
    const tb_body_id *owned; // rising
    size_t owned_count;
} tb_outlook;

tb_outlook tb_outlook_of(const tb_simulation *simulation, const tb_sight *sight);

bool tb_outlook_owns(const tb_outlook *outlook, tb_body_id id);

// False if there is no such body.
bool tb_sees(const tb_outlook *outlook, tb_body_id id);

// The same for a body with these bounds and layers.
bool tb_would_see(const tb_outlook *outlook, tb_body_id id, tb_aabb bounds, uint32_t layers);

// Those by which a body is judged. One with no colliders is a point on the default layers.
tb_aabb tb_bounds_for_sight(const tb_compound *colliders, tb_transform pose);
uint32_t tb_layers_for_sight(const tb_compound *colliders);

// These leave out the bodies that are not seen, and their joints. A state's hash, which covers them all, goes too.
void tb_narrow_state(const tb_outlook *outlook, tb_msg_State *state);
void tb_narrow_scene(const tb_outlook *outlook, tb_msg_Scene *scene);

// As tb_simulation_apply, for a batch of questions alone. It is answered as if what is not seen did not exist.
bool tb_simulation_ask(tb_simulation *simulation, const tb_sight *sight, const tb_msg_CommandBatch *batch,
                       const atomic_bool *stop, tb_arena *arena, tb_msg_BatchResult *result, tb_error *error);
