#include "clients/c/predict/scenery.h"

#include "clients/c/predict/neighbour.h"
#include "sim/dynamics/carryover.h"
#include "sim/dynamics/check.h"

// A tie's key is a joint's id, or else this plus the id of a held body.
#define HOLD_KEY (UINT64_C(1) << 32)

static void remove_body(tb_scenery *self, tb_body_id id) {
    tb_neighbour *body = tb_keyed_find(&self->bodies, id);
    if (body) {
        tb_neighbour_disturb(self, body);
        tb_body_remove(self->world, id);
        tb_neighbour_release(self, body);
        tb_ties_remove(&self->ties, self->world, HOLD_KEY + id);
        tb_keyed_remove(&self->moving, id);
        tb_keyed_remove(&self->bodies, id);
    }
}

// What a character carries moves out of its way on the server, but here it would trail by a round trip.
static bool note_holder(tb_scenery *self, const tb_msg_Body *description, tb_error *error) {
    uint64_t key = HOLD_KEY + description->id;
    tb_ties_remove(&self->ties, self->world, key);
    return description->holder_id == 0 || tb_ties_add(&self->ties, key, description->holder_id, description->id) ||
           tb_fail_memory(error);
}

// One that is described again keeps its motion, and is built before its old shapes go, as it mostly shares them.
static bool add_body(tb_scenery *self, const tb_msg_Body *description, uint64_t tick, tb_error *error) {
    tb_neighbour *body = tb_keyed_add(&self->bodies, description->id);
    if (!body) {
        return tb_fail_memory(error);
    }
    tb_neighbour old = *body;
    if (old.id) {
        tb_neighbour_disturb(self, &old);
        tb_body_remove(self->world, old.id);
    }
    bool is_static = description->type == tb_msg_Body_Type_STATIC;
    tb_drift described = {.pose = TB_GET_POSE(description, TB_TRANSFORM_IDENTITY), .tick = tick};
    bool is_moving = old.is_moving && !is_static;
    if (!is_moving) {
        tb_keyed_remove(&self->moving, old.id);
    }
    *body = (tb_neighbour){
        .id = description->id,
        .drift = is_moving ? old.drift : described,
        .is_static = is_static,
        .is_exact = !is_moving,
        .is_moving = is_moving,
    };
    bool is_created = tb_neighbour_build(self, body, description, error);
    tb_neighbour_release(self, &old);
    if (!is_created) {
        return tb_fail_at(error, "the stream's body %u", description->id);
    }
    tb_neighbour_place(self, body, tick);
    tb_neighbour_disturb(self, body);
    return note_holder(self, description, error);
}

static bool add_joint(tb_scenery *self, const tb_msg_Joint *joint, tb_error *error) {
    tb_ties_remove(&self->ties, self->world, joint->id);
    bool has_walker = tb_scenery_walker(self, joint->body_a_id) || tb_scenery_walker(self, joint->body_b_id);
    return joint->collide || !has_walker || tb_ties_add(&self->ties, joint->id, joint->body_a_id, joint->body_b_id) ||
           tb_fail_memory(error);
}

static bool apply_change(tb_scenery *self, const tb_msg_Change *change, uint64_t tick, tb_error *error) {
    switch (change->which_kind) {
    case tb_msg_Change_body_created_tag:
    case tb_msg_Change_body_entered_tag:
    case tb_msg_Change_body_updated_tag:
        return add_body(self, &change->kind.body_created, tick, error);
    case tb_msg_Change_body_removed_tag:
    case tb_msg_Change_body_left_tag:
        remove_body(self, change->kind.body_removed);
        return true;
    case tb_msg_Change_joint_created_tag:
    case tb_msg_Change_joint_updated_tag:
        return add_joint(self, &change->kind.joint_created, error);
    case tb_msg_Change_joint_removed_tag:
        tb_ties_remove(&self->ties, self->world, change->kind.joint_removed);
        return true;
    case tb_msg_Change_mesh_added_tag:
        return tb_mesh_list_add(&self->geometry.meshes, &change->kind.mesh_added, error);
    default:
        return true;
    }
}

bool tb_scenery_apply(tb_scenery *scenery, const tb_msg_Snapshot *snapshot, tb_error *error) {
    if (snapshot->tick > scenery->newest) {
        scenery->earlier = scenery->newest;
        scenery->newest = snapshot->tick;
    }
    scenery->near.count = 0;
    scenery->surveyed.own = 0;
    bool is_applied = true;
    for (size_t i = 0; is_applied && i < snapshot->changes.count; i++) {
        is_applied = apply_change(scenery, &snapshot->changes.items[i], snapshot->tick, error);
    }
    for (size_t i = 0; is_applied && i < snapshot->bodies.count; i++) {
        is_applied =
            tb_neighbour_take_pose(scenery, &snapshot->bodies.items[i], snapshot->tick) || tb_fail_memory(error);
    }
    return is_applied && tb_ties_bind(&scenery->ties, scenery->world, error);
}

bool tb_scenery_set_gravity(tb_scenery *scenery, tb_vec3 gravity, tb_error *error) {
    if (!tb_check_vector("gravity", gravity, TB_MAX_MAGNITUDE, error)) {
        return false;
    }
    if (!tb_is_zero(tb_sub(gravity, tb_world_get_options(scenery->world).gravity))) {
        tb_world_set_gravity(scenery->world, gravity);
        scenery->disturbance = tb_aabb_around(tb_splat(0), tb_splat(FLT_MAX));
    }
    return true;
}

// The world takes the stream's ids, as they decide between hits at equal distances.
static bool build(tb_scenery *self, const tb_msg_StreamStart *start, tb_error *error) {
    tb_world_options options = tb_world_defaults();
    options.tick_hz = self->tick_hz = start->world.tick_hz;
    self->newest = self->earlier = start->world.tick;
    self->disturbance = TB_AABB_EMPTY;
    if (start->has_grid) {
        self->blur = (tb_blur){start->grid.position_step, 2.5f / (float)start->grid.rotation_scale};
    }
    self->world = tb_world_create(&options, error);
    bool is_built = self->world && tb_mesh_list_load(&self->geometry.meshes, &start->scene, error) &&
                    tb_world_resume(self->world, (tb_counters){0, TB_NONE - 1, 1}, error);
    for (size_t i = 0; is_built && i < start->scene.bodies.count; i++) {
        is_built = add_body(self, &start->scene.bodies.items[i], self->newest, error);
    }
    for (size_t i = 0; is_built && i < start->scene.joints.count; i++) {
        is_built = add_joint(self, &start->scene.joints.items[i], error);
    }
    return is_built;
}

tb_scenery *tb_scenery_create(const tb_msg_StreamStart *start, tb_error *error) {
    tb_scenery *scenery = calloc(1, sizeof *scenery);
    if (scenery ? build(scenery, start, error) : tb_fail_memory(error)) {
        return scenery;
    }
    tb_scenery_destroy(scenery);
    return NULL;
}

void tb_scenery_destroy(tb_scenery *scenery) {
    if (!scenery) {
        return;
    }
    tb_world_destroy(scenery->world);
    for (size_t i = 0; i < scenery->bodies.count; i++) {
        tb_neighbour_release(scenery, &scenery->bodies.items[i]);
    }
    tb_keyed_free(&scenery->bodies);
    tb_keyed_free(&scenery->moving);
    tb_keyed_free(&scenery->ties);
    free((void *)scenery->near.items);
    tb_geometry_free(&scenery->geometry);
    tb_arena_free(&scenery->scratch);
    free(scenery);
}

const tb_world *tb_scenery_world(const tb_scenery *scenery) {
    return scenery->world;
}

const tb_walker *tb_scenery_walker(const tb_scenery *scenery, tb_body_id id) {
    const tb_neighbour *body = tb_keyed_find(&scenery->bodies, id);
    return body && body->walker.mover.body ? &body->walker : NULL;
}
