// Sleep. An island, meaning dynamic bodies joined by patches and joints, sleeps and wakes as one.
//
// Sleepers keep their contacts, so waking just follows those, and no record of islands has to be kept.
#pragma once

#include "sim/dynamics/store.h"

// Wakes the body's island, or the body alone if it is kinematic, and starts its rest afresh. Ignores a static body.
void tb_wake(tb_world *world, uint32_t slot);

// Wakes a sleeping dynamic body's island, and does nothing to any other body.
void tb_wake_if_dynamic(tb_world *world, uint32_t slot);

// The same, but a dynamic body that is awake starts its rest afresh.
void tb_disturb(tb_world *world, uint32_t slot);

// Wakes the dynamic bodies that share a joint or a contact with this one, touching or not.
void tb_wake_neighbours(tb_world *world, uint32_t slot);

// Wakes the bodies whose bounds overlap this one's.
void tb_wake_overlapping(tb_world *world, uint32_t slot);

// Puts one body in the awake list, with its contacts.
void tb_add_to_awake(tb_world *world, uint32_t slot);

// Takes one body out of the awake list, with the contacts that then have no awake body.
void tb_put_to_sleep(tb_world *world, uint32_t slot);

// Puts to sleep the islands that have rested for long enough. False when memory runs out.
bool tb_update_sleep(tb_world *world);
