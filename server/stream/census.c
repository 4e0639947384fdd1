#include "server/stream/census.h"

#include "sim/scene/fields.h"

// A body that came and went within the frame is never seen.
static bool enrol(tb_census *census, tb_body_id id) {
    if (!tb_body_exists(tb_simulation_world(census->simulation), id)) {
        return true;
    }
    tb_sighting *body = tb_keyed_add(&census->bodies, id);
    if (body) {
        body->id = id;
        body->colliders = tb_simulation_body_options(census->simulation, id).colliders;
        body->layers = tb_layers_for_sight(body->colliders);
        body->has_bounds = false;
    }
    return body != NULL;
}

static bool take_change(tb_census *census, const tb_msg_Change *change) {
    if (change->which_kind == tb_msg_Change_body_created_tag) {
        return enrol(census, change->kind.body_created.id);
    }
    if (change->which_kind == tb_msg_Change_body_updated_tag) {
        return enrol(census, change->kind.body_updated.id);
    }
    if (change->which_kind == tb_msg_Change_body_removed_tag) {
        tb_keyed_remove(&census->bodies, change->kind.body_removed);
        for (size_t i = 0; i < census->placings.count; i++) {
            tb_keyed_remove(&census->placings.items[i]->bodies, change->kind.body_removed);
        }
    }
    return true;
}

static bool enrol_all(tb_census *census, tb_arena *scratch) {
    tb_msg_Snapshot all;
    bool done = tb_simulation_poses(census->simulation, scratch, &all, NULL);
    for (size_t i = 0; done && i < all.bodies.count; i++) {
        done = enrol(census, all.bodies.items[i].id);
    }
    return done;
}

bool tb_census_update(tb_census *census, const tb_simulation *simulation, const tb_msg_Snapshot *changes,
                      tb_arena *scratch) {
    census->simulation = simulation;
    census->moved.count = 0;
    if (census->frame++ == 0) {
        return enrol_all(census, scratch);
    }
    for (size_t i = 0; changes && i < changes->changes.count; i++) {
        if (!take_change(census, &changes->changes.items[i])) {
            return false;
        }
    }
    for (size_t i = 0; changes && i < changes->bodies.count; i++) {
        tb_sighting *body = tb_keyed_find(&census->bodies, changes->bodies.items[i].id);
        body->teleports = (uint8_t)((body->teleports + changes->bodies.items[i].teleported) % TB_TELEPORT_CYCLE);
        body->has_bounds = false;
        if (!tb_push(&census->moved, body)) {
            return false;
        }
    }
    return true;
}

tb_aabb tb_census_bounds(const tb_census *census, tb_sighting *body) {
    if (!body->has_bounds) {
        tb_transform pose = tb_body_get_state(tb_simulation_world(census->simulation), body->id).pose;
        body->bounds = tb_bounds_for_sight(body->colliders, pose);
        body->has_bounds = true;
    }
    return body->bounds;
}

tb_msg_BodyPose tb_census_pose(const tb_census *census, tb_body_id id, bool with_velocities) {
    tb_body_state state = tb_body_get_state(tb_simulation_world(census->simulation), id);
    tb_msg_BodyPose pose = {.id = id, .sleeping = state.sleeping};
    TB_SET_POSE(&pose, state.pose);
    if (with_velocities) {
        TB_SET_VEC3(&pose, linear_velocity, state.linear_velocity);
        TB_SET_VEC3(&pose, angular_velocity, state.angular_velocity);
    }
    return pose;
}

tb_placing *tb_census_borrow_placing(tb_census *census, tb_precision precision) {
    for (size_t i = 0; i < census->placings.count; i++) {
        if (tb_same_precision(census->placings.items[i]->precision, precision)) {
            census->placings.items[i]->users++;
            return census->placings.items[i];
        }
    }
    tb_placing *placing = malloc(sizeof *placing);
    if (!placing || !tb_push(&census->placings, placing)) {
        free(placing);
        return NULL;
    }
    *placing = (tb_placing){.precision = precision,
                            .grid = tb_grid_for(precision.metres, precision.radians, precision.has_velocities),
                            .users = 1};
    return placing;
}

void tb_census_return_placing(tb_census *census, tb_placing *placing) {
    if (--placing->users > 0) {
        return;
    }
    tb_placing **place = census->placings.items;
    while (*place != placing) {
        place++;
    }
    *place = census->placings.items[--census->placings.count];
    tb_keyed_free(&placing->bodies);
    free(placing);
}

const tb_grid_pose *tb_census_place(const tb_census *census, tb_placing *placing, tb_body_id id) {
    tb_placed *placed = tb_keyed_find(&placing->bodies, id);
    placed = placed ? placed : tb_keyed_add(&placing->bodies, id);
    if (placed && placed->frame != census->frame) {
        tb_msg_BodyPose pose = tb_census_pose(census, id, placing->precision.has_velocities);
        tb_grid_place(&placing->grid, placing->precision.metres, placing->precision.radians, &pose, &placed->pose);
        placed->pose.teleports = tb_keyed_find(&census->bodies, id)->teleports;
        placed->frame = census->frame;
    }
    return placed ? &placed->pose : NULL;
}

bool tb_census_complete(tb_census *census) {
    for (size_t i = 0; i < census->bodies.count; i++) {
        tb_sighting *body = &census->bodies.items[i];
        (void)tb_census_bounds(census, body);
        for (size_t j = 0; j < census->placings.count; j++) {
            if (!tb_census_place(census, census->placings.items[j], body->id)) {
                return false;
            }
        }
    }
    return true;
}

void tb_census_free(tb_census *census) {
    tb_keyed_free(&census->bodies);
    tb_array_free(&census->moved);
    tb_array_free(&census->placings);
    census->frame = 0;
}
