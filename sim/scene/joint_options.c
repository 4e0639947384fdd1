// From a joint's message to its frames, and to the engine's limits and drives.
#include "sim/scene/joint_presets.h"

#include "sim/dynamics/check.h"

const tb_joint_preset tb_joint_presets[] = {
    [tb_msg_Joint_Type_BALL] = {"ball", TB_TAKES_CONE | TB_TAKES_SPRING | TB_TAKES_MOTOR, .locked_linear = TB_XYZ,
                                .free_axes = TB_X, .is_angular = true},
    [tb_msg_Joint_Type_HINGE] = {"hinge", TB_TAKES_LIMITS | TB_TAKES_SPRING | TB_TAKES_MOTOR, .locked_linear = TB_XYZ,
                                 .locked_angular = TB_Y | TB_Z, .free_axes = TB_X, .is_angular = true,
                                 .needs_axis = true},
    [tb_msg_Joint_Type_SLIDER] = {"slider", TB_TAKES_LIMITS | TB_TAKES_SPRING | TB_TAKES_MOTOR,
                                  .locked_linear = TB_Y | TB_Z, .locked_angular = TB_XYZ, .free_axes = TB_X,
                                  .needs_axis = true},
    [tb_msg_Joint_Type_FIXED] = {"fixed", 0, .locked_linear = TB_XYZ, .locked_angular = TB_XYZ},
    [tb_msg_Joint_Type_DISTANCE] = {"distance", TB_TAKES_LIMITS | TB_TAKES_SPRING | TB_TAKES_ANCHOR_B,
                                    .free_axes = TB_XYZ},
    [tb_msg_Joint_Type_GENERIC] = {"generic", .takes = TB_TAKES_LISTS},
};

// A rotation that is already a unit one keeps its bits, so that a joint can be made again from its description.
static void store_frame(tb_msg_Frame *frame, tb_transform pose) {
    if (!(fabsf(tb_quat_dot(pose.rotation, pose.rotation) - 1) < 1e-5f)) {
        (void)tb_normalize_rotation(&pose.rotation, NULL);
    }
    pose.position = tb_held_within(pose.position, TB_MAX_DISTANCE);
    TB_SET_POSE(frame, pose);
}

static void frames_from_world(tb_msg_Joint *joint, tb_transform pose_a, tb_transform pose_b) {
    tb_quat rotation = TB_GET_QUAT(joint, rotation, TB_QUAT_IDENTITY);
    (void)tb_normalize_rotation(&rotation, NULL);
    tb_vec3 axis;
    if (tb_read_direction("axis", TB_GET_VEC3(joint, axis, tb_splat(0)), &axis, NULL)) {
        rotation = tb_quat_between(tb_axis(0), axis);
    }
    tb_vec3 anchor = TB_GET_VEC3(joint, anchor, joint->body_a_id ? pose_a.position : pose_b.position);
    tb_vec3 anchor_b = tb_is_distance_joint(joint) ? TB_GET_VEC3(joint, anchor_b, pose_b.position) : anchor;
    store_frame(&joint->frame_a, tb_transform_relative(pose_a, (tb_transform){anchor, rotation}));
    store_frame(&joint->frame_b, tb_transform_relative(pose_b, (tb_transform){anchor_b, rotation}));
    joint->anchor_count = joint->anchor_b_count = joint->axis_count = joint->rotation_count = 0;
}

static tb_transform pose_of(const tb_msg_Frame *frame) {
    return TB_GET_POSE(frame, TB_TRANSFORM_IDENTITY);
}

void tb_place_joint(tb_msg_Joint *joint, tb_transform pose_a, tb_transform pose_b) {
    if (tb_has_frames(joint)) {
        store_frame(&joint->frame_a, joint->has_frame_a ? pose_of(&joint->frame_a) : TB_TRANSFORM_IDENTITY);
        store_frame(&joint->frame_b, joint->has_frame_b ? pose_of(&joint->frame_b) : TB_TRANSFORM_IDENTITY);
    } else {
        frames_from_world(joint, pose_a, pose_b);
    }
    joint->has_frame_a = joint->has_frame_b = true;
    if (!tb_is_distance_joint(joint)) {
        return;
    }
    tb_vec3 end_a = tb_transform_point(pose_a, pose_of(&joint->frame_a).position);
    tb_vec3 end_b = tb_transform_point(pose_b, pose_of(&joint->frame_b).position);
    float length = tb_minf(tb_distance(end_a, end_b), TB_MAX_DISTANCE);
    if (joint->has_spring) {
        joint->spring.rest = TB_GET(&joint->spring, rest, length);
        joint->spring.has_rest = true;
    } else if (!joint->has_limits) { // it is a rod
        joint->has_limits = true;
        joint->limits = (tb_msg_Range){.has_min = true, .min = length, .has_max = true, .max = length};
    }
}

static void add_limit(tb_joint_options *options, bool angular, uint8_t axes, tb_msg_Range range) {
    if (range.has_min || range.has_max) {
        options->limits[options->limit_count++] = (tb_joint_limit){
            angular, axes, TB_GET(&range, min, -FLT_MAX), TB_GET(&range, max, FLT_MAX), range.stiffness, range.damping};
    }
}

static void lock_axes(tb_joint_options *options, bool angular, uint8_t axes) {
    for (int axis = 0; axis < 3; axis++) {
        if (axes >> axis & 1) {
            add_limit(options, angular, (uint8_t)(1 << axis), (tb_msg_Range){.has_min = true, .has_max = true});
        }
    }
}

static void set_drive(tb_joint_options *options, bool angular, tb_msg_Axis axis, tb_msg_Drive drive) {
    (angular ? options->angular_drives : options->linear_drives)[axis] = (tb_joint_drive){
        drive.position,    drive.velocity, drive.stiffness, drive.damping, TB_GET(&drive, max_force, FLT_MAX),
        drive.acceleration};
}

static void add_spring(tb_joint_options *options, const tb_msg_Joint *joint, const tb_joint_preset *kind) {
    tb_msg_Drive pull = {.stiffness = joint->spring.stiffness, .damping = joint->spring.damping};
    if (pull.stiffness == 0 && pull.damping == 0) {
        return; // as a drive, it would be a brake
    }
    if (joint->type == tb_msg_Joint_Type_BALL) {
        set_drive(options, true, tb_msg_Axis_Y, pull);
        set_drive(options, true, tb_msg_Axis_Z, pull);
    }
    pull.position = TB_GET(&joint->spring, rest, 0);
    if (tb_is_spring_a_limit(joint)) {
        add_limit(options, kind->is_angular, kind->free_axes,
                  (tb_msg_Range){true, pull.position, true, pull.position, pull.stiffness, pull.damping});
    } else {
        set_drive(options, kind->is_angular, tb_msg_Axis_X, pull);
    }
}

static void add_lists(tb_joint_options *options, const tb_msg_Joint *joint) {
    for (size_t i = 0; i < joint->axis_limits.count; i++) {
        const tb_msg_AxisLimit *limit = &joint->axis_limits.items[i];
        add_limit(options, limit->angular.count > 0, TB_GET_AXES(limit, linear) | TB_GET_AXES(limit, angular),
                  tb_range_of(limit));
    }
    for (size_t i = 0; i < joint->drives.count; i++) {
        const tb_msg_Drive *drive = &joint->drives.items[i];
        bool angular = drive->which_axis == tb_msg_Drive_angular_tag;
        set_drive(options, angular, angular ? drive->axis.angular : drive->axis.linear, *drive);
    }
}

tb_joint_options tb_joint_options_of(const tb_msg_Joint *joint) {
    const tb_joint_preset *kind = &tb_joint_presets[joint->type];
    tb_joint_options options = tb_joint_defaults();
    options.body_a = joint->body_a_id;
    options.body_b = joint->body_b_id;
    options.frame_a = pose_of(&joint->frame_a);
    options.frame_b = pose_of(&joint->frame_b);
    options.collide = joint->collide;
    options.break_force = tb_minf(TB_GET(joint, break_force, 0), TB_MAX_MAGNITUDE);
    options.break_torque = tb_minf(TB_GET(joint, break_torque, 0), TB_MAX_MAGNITUDE);
    lock_axes(&options, false, kind->locked_linear);
    lock_axes(&options, true, kind->locked_angular);
    add_limit(&options, kind->is_angular, kind->free_axes, TB_GET(joint, limits, (tb_msg_Range){0}));
    add_limit(&options, true, TB_X, TB_GET(joint, twist, (tb_msg_Range){0}));
    add_limit(&options, true, TB_Y | TB_Z, (tb_msg_Range){.has_max = joint->has_cone, .max = joint->cone});
    if (joint->has_spring) {
        add_spring(&options, joint, kind);
    }
    if (joint->has_motor) {
        set_drive(&options, kind->is_angular, tb_msg_Axis_X, joint->motor);
    }
    add_lists(&options, joint);
    return options;
}
