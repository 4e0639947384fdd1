// Prefabs: bodies and joints that are checked once, and spawned by name. For this folder's sources alone.
#pragma once

#include "sim/scene/records.h"

typedef struct tb_prefab {
    tb_msg_Prefab message; // as it was given
    size_t size;           // of that, encoded
    tb_arena arena;

    // One for each of the message's. The bodies keep their colliders built for the next spawn. The joints are placed,
    // and give their bodies by their places in the prefab, from 1.
    tb_body_record **bodies;
    tb_joint_record **joints;
} tb_prefab;

// Checks and copies a prefab, which may be empty. NULL, with `error` set, on failure.
tb_prefab *tb_prepare_prefab(tb_simulation *simulation, const tb_msg_Prefab *given, tb_error *error);

// NULL is allowed.
void tb_free_prefab(tb_simulation *simulation, tb_prefab *prefab);

// Changes `totals` for one prefab in place of another, which may be NULL. False if that is more than a world may have.
bool tb_count_prefab(tb_prefab_totals *totals, const tb_prefab *old, const tb_prefab *prefab, tb_error *error);

// Makes room, so that installing that many cannot fail.
bool tb_reserve_prefabs(tb_simulation *simulation, size_t more, tb_error *error);

// Takes a prefab in place of any with its name. An empty one only removes that.
void tb_install_prefab(tb_simulation *simulation, tb_prefab *prefab);

// NULL if there is none.
const tb_prefab *tb_prefab_named(const tb_simulation *simulation, const char *name);

bool tb_load_prefabs(tb_simulation *simulation, const tb_msg_Scene *scene, tb_error *error);
void tb_free_prefabs(tb_simulation *simulation);

// Gives `scene` the prefabs, by name. They point into the simulation, unless they are `copied` into the arena whole.
// False when memory runs out.
bool tb_list_prefabs(const tb_simulation *simulation, bool copied, tb_arena *arena, tb_msg_Scene *scene);
