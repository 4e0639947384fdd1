// Brings each awake contact's patches up to date.
#pragma once

#include "sim/dynamics/store.h"

// Also ends contacts whose bounds have parted, recolours, and wakes what has been touched. False when memory runs out.
bool tb_update_contacts(tb_world *world);
