// Finds round holes that go right through a model. Something is usually meant to pass through them.
#pragma once

#include "sim/cook/decompose/air.h"

// The radius of the narrowest that is from `least` to `most` in radius, or INFINITY.
float tb_narrowest_bore(tb_air *air, float least, float most);
