// Where a joint stands and what it bears, and breaking it when that is too much.
#include "sim/dynamics/store.h"
#include "sim/dynamics/tuning.h"

static tb_transform frame_in_world(const tb_world *world, uint32_t slot, tb_transform frame) {
    frame.rotation = tb_quat_restore(frame.rotation);
    return tb_transform_mul(tb_pose_of(world, slot), frame);
}

// A twist about the solver's twist axis, then a swing. The twist takes its whole turns from the solver's count.
static tb_vec3 split_turn(tb_quat turn, const tb_joint_rows *rows) {
    tb_vec3 axis = tb_axis(rows->twist_axis);
    float twist = 2 * tb_atan2(tb_dot(tb_quat_vector(turn), axis), turn.w);
    tb_vec3 swing = tb_quat_to_rotation_vector(tb_quat_mul(turn, tb_quat_from_axis_angle(axis, -twist)));
    twist -= 2 * TB_PI * floorf((twist - rows->outcome.twist) / (2 * TB_PI) + 0.5f);
    return tb_add_scaled(swing, axis, twist - tb_dot(swing, axis));
}

tb_joint_state tb_joint_get_state(const tb_world *world, tb_joint_id id) {
    const tb_joint *joint = tb_joint_of(world, id);
    tb_transform b_in_a = tb_transform_relative(frame_in_world(world, joint->slots[0], joint->options->frame_a),
                                                frame_in_world(world, joint->slots[1], joint->options->frame_b));
    return (tb_joint_state){
        .offset = b_in_a.position,
        .angles = split_turn(b_in_a.rotation, joint->rows),
        .force = joint->rows->outcome.force,
        .torque = joint->rows->outcome.torque,
    };
}

static bool makes_headway(const tb_joint_drive *drive, float position, float velocity) {
    float way = drive->position - position;
    if (drive->stiffness > 0) {
        return fabsf(velocity) > TB_FREE_REST_SPEED && velocity * way * TB_STALL_TIME > way * way;
    }
    return velocity * drive->velocity > TB_STALL_SHARE * drive->velocity * drive->velocity;
}

static bool any_makes_headway(const tb_joint_drive drives[3], tb_vec3 positions, tb_vec3 velocities) {
    for (int axis = 0; axis < 3; axis++) {
        if (drives[axis].max_force > 0 &&
            makes_headway(&drives[axis], tb_component(positions, axis), tb_component(velocities, axis))) {
            return true;
        }
    }
    return false;
}

bool tb_joint_is_driving(const tb_world *world, const tb_joint *joint) {
    const tb_joint_options *options = joint->options;
    tb_quat axes = frame_in_world(world, joint->slots[0], options->frame_a).rotation;
    tb_vec3 anchor = frame_in_world(world, joint->slots[1], options->frame_b).position;
    const tb_velocity *velocities = world->bodies.velocities;
    tb_vec3 linear =
        tb_sub(tb_velocity_at(world, joint->slots[1], anchor), tb_velocity_at(world, joint->slots[0], anchor));
    tb_vec3 angular = tb_sub(velocities[joint->slots[1]].angular, velocities[joint->slots[0]].angular);
    tb_joint_state now = tb_joint_get_state(world, joint->id);
    return any_makes_headway(options->linear_drives, now.offset, tb_unrotate(axes, linear)) ||
           any_makes_headway(options->angular_drives, now.angles, tb_unrotate(axes, angular));
}

static bool exceeds(tb_vec3 load, float threshold) {
    return threshold > 0 && tb_length(load) > threshold;
}

bool tb_break_joints(tb_world *world) {
    for (size_t i = 0; world->joints.breakable_count > 0 && i < world->joints.all.count; i++) {
        const tb_joint *joint = &world->joints.all.items[i];
        const tb_joint_options *options = joint->options;
        if (options && (exceeds(joint->rows->outcome.force, options->break_force) ||
                        exceeds(joint->rows->outcome.torque, options->break_torque))) {
            tb_record_event(world, (tb_event){.kind = TB_EVENT_JOINT_BROKEN,
                                              .body_a = options->body_a,
                                              .body_b = options->body_b,
                                              .joint = joint->id});
            tb_joint_remove(world, joint->id);
        }
    }
    return true;
}
