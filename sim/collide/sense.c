// Sensors, which ask only whether two pieces overlap at any time in the tick.
#include "sim/collide/couples.h"

static float notice(void *context, const tb_couple *couple, const tb_couple_source *source) {
    (void)source;
    bool *is_sensed = context;
    if (!*is_sensed) {
        tb_parting parting = tb_find_parting(couple);
        float share;
        *is_sensed = tb_cast(couple, 0, 1e-4f * tb_minf(couple->size, 1), &share, &parting);
    }
    return 0;
}

bool tb_sense(const tb_pair *pair) {
    bool is_sensed = false;
    if (pair->a->has_sensor) {
        tb_pair touching = *pair;
        touching.margin = 0;
        tb_visit_sensed_couples(&touching, notice, &is_sensed);
    }
    return is_sensed;
}
