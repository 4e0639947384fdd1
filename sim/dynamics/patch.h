// Turns fresh manifolds into a contact's patches, and carries the old patches' impulses over to them.
#pragma once

#include "sim/dynamics/store.h"

// False when memory runs out.
bool tb_replace_patches(const tb_world *world, tb_contact *contact, const tb_pair *pair, const tb_pair_contacts *found);
