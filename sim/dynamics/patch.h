// Turns fresh manifolds into a contact's patches, and carries the old patches' impulses over to them.
#pragma once

#include "sim/dynamics/store.h"

// The centres of mass are from each body's pivot. False when memory runs out.
bool tb_replace_patches(tb_contact *contact, const tb_pair *pair, const tb_pair_contacts *found, tb_vec3 center_a,
                        tb_vec3 center_b);
