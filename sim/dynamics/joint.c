// Creating and removing joints.
#include "sim/dynamics/joint.h"

#include "sim/dynamics/broad_phase.h"
#include "sim/dynamics/check.h"
#include "sim/dynamics/contact.h"
#include "sim/dynamics/graph.h"
#include "sim/dynamics/joint_rows.h"
#include "sim/dynamics/sleep.h"

#include <string.h>

tb_joint_options tb_joint_defaults(void) {
    return (tb_joint_options){.frame_a = TB_TRANSFORM_IDENTITY, .frame_b = TB_TRANSFORM_IDENTITY};
}

static bool check_spring(float stiffness, float damping, tb_error *error) {
    return tb_check_range("stiffness", stiffness, 0, TB_MAX_MAGNITUDE, error) &&
           tb_check_range("damping", damping, 0, TB_MAX_MAGNITUDE, error);
}

static bool check_limit(const tb_joint_limit *limit, tb_error *error) {
    if (limit->axes == 0 || limit->axes > TB_XYZ) {
        return tb_fail(error, TB_INVALID, "a limit needs one, two or three axes");
    }
    if (limit->min > limit->max) {
        return tb_fail(error, TB_INVALID, "min is %g, which is above max, %g", limit->min, limit->max);
    }
    return tb_check_range("min", limit->min, -FLT_MAX, TB_MAX_DISTANCE, error) &&
           tb_check_range("max", limit->max, -TB_MAX_DISTANCE, FLT_MAX, error) &&
           check_spring(limit->stiffness, limit->damping, error);
}

static bool check_drive(const tb_joint_drive *drive, tb_error *error) {
    return tb_check_range("position", drive->position, -TB_MAX_DISTANCE, TB_MAX_DISTANCE, error) &&
           tb_check_range("velocity", drive->velocity, -TB_MAX_SPEED, TB_MAX_SPEED, error) &&
           tb_check_range("max_force", drive->max_force, 0, FLT_MAX, error) &&
           check_spring(drive->stiffness, drive->damping, error);
}

bool tb_joint_check(const tb_joint_options *options, tb_error *error) {
    if (options->body_a == options->body_b) {
        return tb_fail(error, TB_INVALID, "a joint needs two different bodies");
    }
    if (options->limit_count < 0 || options->limit_count > TB_MAX_JOINT_LIMITS) {
        return tb_fail(error, TB_INVALID, "a joint has at most %d limits", TB_MAX_JOINT_LIMITS);
    }
    if (!tb_check_pose(options->frame_a, error) || !tb_check_pose(options->frame_b, error)) {
        return tb_fail_at(error, "anchor");
    }
    if (!tb_check_range("break_force", options->break_force, 0, FLT_MAX, error) ||
        !tb_check_range("break_torque", options->break_torque, 0, FLT_MAX, error)) {
        return false;
    }
    for (int i = 0; i < options->limit_count; i++) {
        if (!check_limit(&options->limits[i], error)) {
            return tb_fail_at(error, "limits");
        }
    }
    for (int axis = 0; axis < 3; axis++) {
        if (!check_drive(&options->linear_drives[axis], error) || !check_drive(&options->angular_drives[axis], error)) {
            return tb_fail_at(error, "drive");
        }
    }
    return true;
}

static size_t joint_size(int row_count) {
    return sizeof(tb_joint_options) + TB_JOINT_ROWS_SIZE(row_count);
}

// A joint's rows are set aside at their largest, and cut down once their number is known.
bool tb_joints_reserve(tb_world *world, size_t more) {
    tb_joints *joints = &world->joints;
    size_t total = tb_stored_joint_count(world) + more;
    if (!tb_reserve(&joints->all, total) || !tb_reserve(&joints->free, total) ||
        !tb_map_reserve(&joints->by_id, total) || !tb_map_reserve(&joints->excluded_pairs, total) ||
        !tb_reserve(&joints->spares, more)) {
        return false;
    }
    while (joints->spares.count < more) {
        tb_joint_options *spare = malloc(joint_size(TB_MAX_JOINT_ROWS));
        if (!spare) {
            return false;
        }
        joints->spares.items[joints->spares.count++] = spare;
    }
    return true;
}

void tb_joints_free(tb_joints *joints) {
    for (size_t i = 0; i < joints->all.count; i++) {
        free(joints->all.items[i].options);
    }
    for (size_t i = 0; i < joints->spares.count; i++) {
        free(joints->spares.items[i]);
    }
    tb_array_free(&joints->all);
    tb_array_free(&joints->free);
    tb_array_free(&joints->spares);
    tb_map_free(&joints->by_id);
    tb_map_free(&joints->excluded_pairs);
}

// Rows that measure what they did before keep their impulses, so that a changed motor does not drop its load.
static void inherit_impulses(tb_joint_rows *rows, const tb_joint_rows *old) {
    rows->outcome = old->outcome;
    rows->outcome.twist = rows->twist_axis == old->twist_axis ? old->outcome.twist : 0;
    for (int i = 0; i < rows->row_count && i < old->row_count; i++) {
        const struct tb_row_goal *before = &old->rows[i].goal;
        struct tb_row_goal *goal = &rows->rows[i].goal;
        if (goal->measure == before->measure && tb_is_zero(tb_sub(goal->axes, before->axes))) {
            goal->impulse = before->impulse;
        }
    }
}

static void raise_to(int *value, int least) {
    *value = *value > least ? *value : least;
}

void tb_rebuild_joint(tb_world *world, tb_joint *joint, const tb_joint_options *options) {
    union {
        tb_joint_rows rows;
        char room[TB_JOINT_ROWS_SIZE(TB_MAX_JOINT_ROWS)];
    } built;
    const tb_body *bodies = world->bodies.records;
    tb_joint_options wanted = *options;
    tb_vec3 centers[] = {bodies[joint->slots[0]].local_center, bodies[joint->slots[1]].local_center};
    tb_build_joint_rows(&wanted, centers, &built.rows);
    if (joint->rows) {
        inherit_impulses(&built.rows, joint->rows);
    }
    tb_joint_options *resized = realloc(joint->options, joint_size(built.rows.row_count));
    if (!resized && joint->rows && joint->rows->row_count < built.rows.row_count) {
        world->failed = true;
        return;
    }
    joint->options = resized ? resized : joint->options;
    *joint->options = wanted;
    joint->row_count = built.rows.row_count;
    raise_to(&world->needs.joint_locks, built.rows.lock_count);
    raise_to(&world->needs.other_joint_rows, built.rows.row_count - built.rows.lock_count);
    joint->rows = memcpy(joint->options + 1, &built.rows, TB_JOINT_ROWS_SIZE(built.rows.row_count));
    world->plan_is_stale = true;
}

static void exclude_pair(tb_world *world, const uint32_t slots[2]) {
    uint64_t key = tb_pair_key(world, slots[0], slots[1]);
    uint32_t count = tb_map_get(&world->joints.excluded_pairs, key);
    tb_map_set(&world->joints.excluded_pairs, key, count == TB_NONE ? 1 : count + 1);
    uint32_t contact = tb_map_get(&world->contacts.by_key, key);
    if (contact != TB_NONE) {
        tb_contact_destroy(world, contact);
    }
}

static void readmit_pair(tb_world *world, const uint32_t slots[2]) {
    uint64_t key = tb_pair_key(world, slots[0], slots[1]);
    uint32_t count = tb_map_get(&world->joints.excluded_pairs, key);
    if (count > 1) {
        tb_map_set(&world->joints.excluded_pairs, key, count - 1);
    } else {
        tb_map_remove(&world->joints.excluded_pairs, key);
        tb_mark_unpaired(world, slots[0]);
    }
}

static void wake_ends(tb_world *world, const uint32_t slots[2]) {
    tb_disturb(world, slots[0]);
    tb_disturb(world, slots[1]);
}

static bool is_breakable(const tb_joint_options *options) {
    return options->break_force > 0 || options->break_torque > 0;
}

tb_joint *tb_store_joint(tb_world *world, tb_joint_id id, const tb_joint_options *options) {
    tb_joints *joints = &world->joints;
    uint32_t index = joints->free.count > 0 ? joints->free.items[--joints->free.count] : (uint32_t)joints->all.count++;
    tb_joint *joint = &joints->all.items[index];
    *joint = (tb_joint){
        .id = id,
        .slots = {tb_slot_of(world, options->body_a), tb_slot_of(world, options->body_b)},
        .options = joints->spares.items[--joints->spares.count],
    };
    tb_rebuild_joint(world, joint, options);
    if (id != 0) {
        tb_map_set(&joints->by_id, id, index);
    }
    for (uint32_t side = 0; side < 2; side++) {
        tb_link_edge(world, tb_joint_edge, &world->bodies.records[joint->slots[side]].first_joint, 2 * index + side);
    }
    if (!options->collide) {
        exclude_pair(world, joint->slots);
    }
    joints->breakable_count += is_breakable(options);
    return joint;
}

tb_joint_id tb_joint_create(tb_world *world, const tb_joint_options *options, tb_error *error) {
    uint32_t slots[2] = {tb_slot_of(world, options->body_a), tb_slot_of(world, options->body_b)};
    if (slots[0] == TB_NONE || slots[1] == TB_NONE) {
        tb_error_set(error, TB_NOT_FOUND, "there is no body %u",
                     slots[0] == TB_NONE ? options->body_a : options->body_b);
        return 0;
    }
    if (!tb_joint_check(options, error) || !tb_world_reserve(world, 0, 1, error)) {
        return 0;
    }
    wake_ends(world, slots);
    tb_joint *joint = tb_store_joint(world, world->joints.next_id++, options);
    joint->color = tb_take_colors(world, slots, TB_STAGE_JOINTS, 1);
    return joint->id;
}

bool tb_joint_exists(const tb_world *world, tb_joint_id joint) {
    return tb_map_get(&world->joints.by_id, joint) != TB_NONE;
}

tb_joint_id tb_world_next_joint_id(const tb_world *world) {
    return world->joints.next_id;
}

const tb_joint_options *tb_joint_get_options(const tb_world *world, tb_joint_id joint) {
    return tb_joint_of(world, joint)->options;
}

void tb_joint_update(tb_world *world, tb_joint_id id, const tb_joint_options *options) {
    tb_joint *joint = tb_joint_of(world, id);
    wake_ends(world, joint->slots);
    if (options->collide != joint->options->collide) {
        (options->collide ? readmit_pair : exclude_pair)(world, joint->slots);
    }
    world->joints.breakable_count += (size_t)is_breakable(options) - is_breakable(joint->options);
    tb_rebuild_joint(world, joint, options);
}

void tb_discard_joint(tb_world *world, uint32_t index) {
    tb_joints *joints = &world->joints;
    tb_joint *joint = &joints->all.items[index];
    wake_ends(world, joint->slots);
    if (!joint->options->collide) {
        readmit_pair(world, joint->slots);
    }
    for (uint32_t side = 0; side < 2; side++) {
        tb_unlink_edge(world, tb_joint_edge, &world->bodies.records[joint->slots[side]].first_joint, 2 * index + side);
    }
    tb_return_colors(world, joint->slots, joint->color);
    joints->breakable_count -= is_breakable(joint->options);
    free(joint->options);
    *joint = (tb_joint){0};
    tb_append_index(&joints->free, index);
}

void tb_joint_remove(tb_world *world, tb_joint_id id) {
    tb_discard_joint(world, tb_map_get(&world->joints.by_id, id));
    tb_map_remove(&world->joints.by_id, id);
}

void tb_body_visit_joints(const tb_world *world, tb_body_id body, void (*visit)(void *context, tb_joint_id joint),
                          void *context) {
    for (uint32_t edge = world->bodies.records[tb_slot_of(world, body)].first_joint; edge != TB_NONE;) {
        const tb_joint *joint = &world->joints.all.items[edge / 2];
        if (joint->id != 0) {
            visit(context, joint->id);
        }
        edge = joint->edges[edge % 2].next;
    }
}
