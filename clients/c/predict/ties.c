#include "clients/c/predict/ties.h"

#include "sim/dynamics/body.h"

bool tb_ties_add(tb_ties *ties, uint64_t key, tb_body_id a, tb_body_id b) {
    tb_tie *tie = tb_keyed_add(ties, key);
    if (tie) {
        *tie = (tb_tie){.bodies = {a, b}};
    }
    return tie != NULL;
}

void tb_ties_remove(tb_ties *ties, tb_world *world, uint64_t key) {
    const tb_tie *tie = tb_keyed_find(ties, key);
    if (tie && tb_joint_exists(world, tie->joint)) {
        tb_joint_remove(world, tie->joint);
    }
    tb_keyed_remove(ties, key);
}

// The world never steps, so what a joint would hold does not matter.
bool tb_ties_bind(tb_ties *ties, tb_world *world, tb_error *error) {
    for (size_t i = 0; i < ties->count; i++) {
        tb_tie *tie = &ties->items[i];
        if (!tb_joint_exists(world, tie->joint) && tb_body_exists(world, tie->bodies[0]) &&
            tb_body_exists(world, tie->bodies[1])) {
            tb_joint_options options = tb_joint_defaults();
            options.body_a = tie->bodies[0];
            options.body_b = tie->bodies[1];
            tie->joint = tb_joint_create(world, &options, error);
            if (tie->joint == 0) {
                return false;
            }
        }
    }
    return true;
}
