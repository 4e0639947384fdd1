// The named kinds of joint, as presets of the engine's six axes. A hinge turns about X, and a slider moves along it.
#include "sim/scene/records.h"

#include "sim/dynamics/check.h"

// The fields that only some kinds take.
enum {
    LIMITS = 1 << 0,
    SPRING = 1 << 1,
    MOTOR = 1 << 2,
    CONE = 1 << 3,
    ANCHOR_B = 1 << 4,
    LISTS = 1 << 5,
};

typedef struct preset {
    const char *name;
    unsigned takes;
    uint8_t locked_linear, locked_angular;
    uint8_t free_axes; // what its limits, spring and motor act on
    bool is_angular;   // whether those are
    bool needs_axis;
} preset;

static const preset presets[] = {
    [tb_msg_Joint_Type_BALL] = {"ball", CONE | SPRING | MOTOR, .locked_linear = TB_XYZ, .free_axes = TB_X,
                                .is_angular = true},
    [tb_msg_Joint_Type_HINGE] = {"hinge", LIMITS | SPRING | MOTOR, .locked_linear = TB_XYZ,
                                 .locked_angular = TB_Y | TB_Z, .free_axes = TB_X, .is_angular = true,
                                 .needs_axis = true},
    [tb_msg_Joint_Type_SLIDER] = {"slider", LIMITS | SPRING | MOTOR, .locked_linear = TB_Y | TB_Z,
                                  .locked_angular = TB_XYZ, .free_axes = TB_X, .needs_axis = true},
    [tb_msg_Joint_Type_FIXED] = {"fixed", 0, .locked_linear = TB_XYZ, .locked_angular = TB_XYZ},
    [tb_msg_Joint_Type_DISTANCE] = {"distance", LIMITS | SPRING | ANCHOR_B, .free_axes = TB_XYZ},
    [tb_msg_Joint_Type_GENERIC] = {"generic", .takes = LISTS},
};

static bool has_frames(const tb_msg_Joint *joint) {
    return joint->has_frame_a || joint->has_frame_b;
}

static bool is_distance(const tb_msg_Joint *joint) {
    return joint->type == tb_msg_Joint_Type_DISTANCE;
}

// An axis has one drive, and a length has none. A spring that cannot be a drive is a soft limit.
static bool is_spring_a_limit(const tb_msg_Joint *joint) {
    return joint->has_motor || is_distance(joint);
}

static tb_msg_Range range_of(const tb_msg_AxisLimit *limit) {
    return (tb_msg_Range){.has_min = limit->has_min,
                          .min = limit->min,
                          .has_max = limit->has_max,
                          .max = limit->max,
                          .stiffness = limit->stiffness,
                          .damping = limit->damping};
}

static bool check_fields(const tb_msg_Joint *joint, const preset *kind, tb_error *error) {
    const struct {
        const char *name;
        unsigned needs;
        bool is_given;
    } fields[] = {
        {"limits", LIMITS, joint->has_limits},
        {"spring", SPRING, joint->has_spring},
        {"motor", MOTOR, joint->has_motor},
        {"cone", CONE, joint->has_cone},
        {"twist", CONE, joint->has_twist},
        {"anchor_b", ANCHOR_B, joint->anchor_b_count > 0},
        {"axis_limits", LISTS, joint->axis_limits.count > 0},
        {"drives", LISTS, joint->drives.count > 0},
    };
    for (size_t i = 0; i < TB_COUNT(fields); i++) {
        if (fields[i].is_given && !(kind->takes & fields[i].needs)) {
            return tb_fail(error, TB_INVALID, "a %s joint takes no %s", kind->name, fields[i].name);
        }
    }
    return true;
}

static bool check_frame(const char *field, const tb_msg_Frame *frame, tb_error *error) {
    tb_transform pose = TB_GET_POSE(frame, TB_TRANSFORM_IDENTITY);
    return (tb_normalize_rotation(&pose.rotation, error) && tb_check_pose(pose, error)) ||
           tb_fail_at(error, "%s", field);
}

static bool check_placement(const tb_msg_Joint *joint, const preset *kind, tb_error *error) {
    if (has_frames(joint)) {
        if (joint->anchor_count || joint->anchor_b_count || joint->axis_count || joint->rotation_count) {
            return tb_fail(error, TB_INVALID, "a joint with frame_a or frame_b takes no anchor, axis or rotation");
        }
        return (!joint->has_frame_a || check_frame("frame_a", &joint->frame_a, error)) &&
               (!joint->has_frame_b || check_frame("frame_b", &joint->frame_b, error));
    }
    if (joint->axis_count && joint->rotation_count) {
        return tb_fail(error, TB_INVALID, "a joint takes an axis or a rotation, not both");
    }
    if (is_distance(joint) && !joint->body_b_id && !joint->anchor_b_count) {
        return tb_fail(error, TB_INVALID, "a distance joint to the world needs anchor_b");
    }
    if (is_distance(joint) && !joint->body_a_id && !joint->anchor_count) {
        return tb_fail(error, TB_INVALID, "a distance joint from the world needs anchor");
    }
    tb_vec3 axis = TB_GET_VEC3(joint, axis, tb_splat(0));
    tb_quat rotation = TB_GET_QUAT(joint, rotation, TB_QUAT_IDENTITY);
    bool reads_axis = joint->axis_count || (kind->needs_axis && !joint->rotation_count);
    return (!reads_axis || tb_read_direction("axis", axis, &axis, error)) && tb_normalize_rotation(&rotation, error) &&
           tb_check_vector("anchor", TB_GET_VEC3(joint, anchor, tb_splat(0)), TB_MAX_DISTANCE, error) &&
           tb_check_vector("anchor_b", TB_GET_VEC3(joint, anchor_b, tb_splat(0)), TB_MAX_DISTANCE, error);
}

static bool check_softness(float stiffness, float damping, tb_error *error) {
    return tb_check_range("stiffness", stiffness, 0, TB_MAX_MAGNITUDE, error) &&
           tb_check_range("damping", damping, 0, TB_MAX_MAGNITUDE, error);
}

// On several axes, a range holds a length or an angle that has no sign.
static bool check_range(tb_msg_Range range, bool is_signed, tb_error *error) {
    if (range.has_min && range.has_max && range.min > range.max) {
        return tb_fail(error, TB_INVALID, "min (%g) is above max (%g)", range.min, range.max);
    }
    if (!is_signed && range.has_max && range.max < 0) {
        return tb_fail(error, TB_INVALID, "max is %g, and no length is below 0", range.max);
    }
    return tb_check_range("min", TB_GET(&range, min, 0), -FLT_MAX, TB_MAX_DISTANCE, error) &&
           tb_check_range("max", TB_GET(&range, max, 0), -TB_MAX_DISTANCE, FLT_MAX, error) &&
           check_softness(range.stiffness, range.damping, error);
}

static bool check_spring(const tb_msg_Joint *joint, tb_error *error) {
    const tb_msg_Spring *spring = &joint->spring;
    if (spring->stiffness == 0 && is_spring_a_limit(joint)) {
        return tb_fail(error, TB_INVALID, "stiffness must be above 0 on a distance joint or beside a motor");
    }
    float least = is_distance(joint) ? 0 : -TB_MAX_DISTANCE;
    return check_softness(spring->stiffness, spring->damping, error) &&
           tb_check_range("rest", TB_GET(spring, rest, 0), least, TB_MAX_DISTANCE, error);
}

static bool check_drive(const tb_msg_Drive *drive, bool needs_axis, tb_error *error) {
    if (needs_axis != (drive->which_axis != 0)) {
        return tb_fail(error, TB_INVALID, "it %s linear or angular axis", needs_axis ? "needs a" : "takes no");
    }
    return tb_check_range("position", drive->position, -TB_MAX_DISTANCE, TB_MAX_DISTANCE, error) &&
           tb_check_range("velocity", drive->velocity, -TB_MAX_SPEED, TB_MAX_SPEED, error) &&
           tb_check_range("max_force", TB_GET(drive, max_force, 0), 0, FLT_MAX, error) &&
           check_softness(drive->stiffness, drive->damping, error);
}

static bool check_axis_limit(const tb_msg_AxisLimit *limit, tb_error *error) {
    if ((limit->linear.count > 0) == (limit->angular.count > 0)) {
        return tb_fail(error, TB_INVALID, "it needs linear axes or angular axes, and not both");
    }
    unsigned axes = TB_GET_AXES(limit, linear) | TB_GET_AXES(limit, angular);
    return check_range(range_of(limit), (axes & (axes - 1)) == 0, error);
}

static bool check_lists(const tb_msg_Joint *joint, tb_error *error) {
    if (joint->axis_limits.count > TB_MAX_JOINT_LIMITS) {
        return tb_fail(error, TB_TOO_LARGE, "a joint may have at most %d axis_limits", TB_MAX_JOINT_LIMITS);
    }
    for (size_t i = 0; i < joint->axis_limits.count; i++) {
        if (!check_axis_limit(&joint->axis_limits.items[i], error)) {
            return tb_fail_at(error, "axis_limits[%zu]", i);
        }
    }
    unsigned driven = 0;
    for (size_t i = 0; i < joint->drives.count; i++) {
        const tb_msg_Drive *drive = &joint->drives.items[i];
        if (!check_drive(drive, true, error)) {
            return tb_fail_at(error, "drives[%zu]", i);
        }
        unsigned bit =
            drive->which_axis == tb_msg_Drive_angular_tag ? 8U << drive->axis.angular : 1U << drive->axis.linear;
        if (driven & bit) {
            return tb_fail(error, TB_INVALID, "drives[%zu]: an earlier drive has the same axis", i);
        }
        driven |= bit;
    }
    return true;
}

static bool check_threshold(const char *field, float value, tb_error *error) {
    return value > 0 ||
           tb_fail(error, TB_INVALID, "%s is %g, and must be above 0; without it the joint never breaks", field, value);
}

bool tb_check_joint(const tb_msg_Joint *joint, tb_error *error) {
    if (!joint->body_a_id && !joint->body_b_id) {
        return tb_fail(error, TB_INVALID, "body_a is missing");
    }
    if (joint->body_a_id == joint->body_b_id) {
        return tb_fail(error, TB_INVALID, "body_a and body_b are both the same body");
    }
    const preset *kind = &presets[joint->type];
    return check_fields(joint, kind, error) &&
           (!joint->has_limits || check_range(joint->limits, !is_distance(joint), error) ||
            tb_fail_at(error, "limits")) &&
           (!joint->has_twist || check_range(joint->twist, true, error) || tb_fail_at(error, "twist")) &&
           (!joint->has_spring || check_spring(joint, error) || tb_fail_at(error, "spring")) &&
           (!joint->has_motor || check_drive(&joint->motor, false, error) || tb_fail_at(error, "motor")) &&
           tb_check_range("cone", TB_GET(joint, cone, 0), 0, TB_PI, error) && check_lists(joint, error) &&
           check_placement(joint, kind, error) &&
           check_threshold("break_force", TB_GET(joint, break_force, 1), error) &&
           check_threshold("break_torque", TB_GET(joint, break_torque, 1), error);
}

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
    tb_vec3 anchor_b = is_distance(joint) ? TB_GET_VEC3(joint, anchor_b, pose_b.position) : anchor;
    store_frame(&joint->frame_a, tb_transform_relative(pose_a, (tb_transform){anchor, rotation}));
    store_frame(&joint->frame_b, tb_transform_relative(pose_b, (tb_transform){anchor_b, rotation}));
    joint->anchor_count = joint->anchor_b_count = joint->axis_count = joint->rotation_count = 0;
}

static tb_transform pose_of(const tb_msg_Frame *frame) {
    return TB_GET_POSE(frame, TB_TRANSFORM_IDENTITY);
}

void tb_place_joint(tb_msg_Joint *joint, tb_transform pose_a, tb_transform pose_b) {
    if (has_frames(joint)) {
        store_frame(&joint->frame_a, joint->has_frame_a ? pose_of(&joint->frame_a) : TB_TRANSFORM_IDENTITY);
        store_frame(&joint->frame_b, joint->has_frame_b ? pose_of(&joint->frame_b) : TB_TRANSFORM_IDENTITY);
    } else {
        frames_from_world(joint, pose_a, pose_b);
    }
    joint->has_frame_a = joint->has_frame_b = true;
    if (!is_distance(joint)) {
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

static void add_spring(tb_joint_options *options, const tb_msg_Joint *joint, const preset *kind) {
    tb_msg_Drive pull = {.stiffness = joint->spring.stiffness, .damping = joint->spring.damping};
    if (pull.stiffness == 0 && pull.damping == 0) {
        return; // as a drive, it would be a brake
    }
    if (joint->type == tb_msg_Joint_Type_BALL) {
        set_drive(options, true, tb_msg_Axis_Y, pull);
        set_drive(options, true, tb_msg_Axis_Z, pull);
    }
    pull.position = TB_GET(&joint->spring, rest, 0);
    if (is_spring_a_limit(joint)) {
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
                  range_of(limit));
    }
    for (size_t i = 0; i < joint->drives.count; i++) {
        const tb_msg_Drive *drive = &joint->drives.items[i];
        bool angular = drive->which_axis == tb_msg_Drive_angular_tag;
        set_drive(options, angular, angular ? drive->axis.angular : drive->axis.linear, *drive);
    }
}

tb_joint_options tb_joint_options_of(const tb_msg_Joint *joint) {
    const preset *kind = &presets[joint->type];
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
