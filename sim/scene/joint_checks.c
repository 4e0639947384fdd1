// Checks a joint's message against what its kind takes.
#include "sim/scene/joint_presets.h"

#include "sim/dynamics/check.h"

static bool check_fields(const tb_msg_Joint *joint, const tb_joint_preset *kind, tb_error *error) {
    const struct {
        const char *name;
        unsigned needs;
        bool is_given;
    } fields[] = {
        {"limits", TB_TAKES_LIMITS, joint->has_limits},
        {"spring", TB_TAKES_SPRING, joint->has_spring},
        {"motor", TB_TAKES_MOTOR, joint->has_motor},
        {"cone", TB_TAKES_CONE, joint->has_cone},
        {"twist", TB_TAKES_CONE, joint->has_twist},
        {"anchor_b", TB_TAKES_ANCHOR_B, joint->anchor_b_count > 0},
        {"axis_limits", TB_TAKES_LISTS, joint->axis_limits.count > 0},
        {"drives", TB_TAKES_LISTS, joint->drives.count > 0},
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

static bool check_placement(const tb_msg_Joint *joint, const tb_joint_preset *kind, tb_error *error) {
    if (tb_has_frames(joint)) {
        if (joint->anchor_count || joint->anchor_b_count || joint->axis_count || joint->rotation_count) {
            return tb_fail(error, TB_INVALID, "a joint with frame_a or frame_b takes no anchor, axis or rotation");
        }
        return (!joint->has_frame_a || check_frame("frame_a", &joint->frame_a, error)) &&
               (!joint->has_frame_b || check_frame("frame_b", &joint->frame_b, error));
    }
    if (joint->axis_count && joint->rotation_count) {
        return tb_fail(error, TB_INVALID, "a joint takes an axis or a rotation, not both");
    }
    if (tb_is_distance_joint(joint) && !joint->body_b_id && !joint->anchor_b_count) {
        return tb_fail(error, TB_INVALID, "a distance joint to the world needs anchor_b");
    }
    if (tb_is_distance_joint(joint) && !joint->body_a_id && !joint->anchor_count) {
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
    if (spring->stiffness == 0 && tb_is_spring_a_limit(joint)) {
        return tb_fail(error, TB_INVALID, "stiffness must be above 0 on a distance joint or beside a motor");
    }
    float least = tb_is_distance_joint(joint) ? 0 : -TB_MAX_DISTANCE;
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
    return check_range(tb_range_of(limit), (axes & (axes - 1)) == 0, error);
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
    const tb_joint_preset *kind = &tb_joint_presets[joint->type];
    return check_fields(joint, kind, error) &&
           (!joint->has_limits || check_range(joint->limits, !tb_is_distance_joint(joint), error) ||
            tb_fail_at(error, "limits")) &&
           (!joint->has_twist || check_range(joint->twist, true, error) || tb_fail_at(error, "twist")) &&
           (!joint->has_spring || check_spring(joint, error) || tb_fail_at(error, "spring")) &&
           (!joint->has_motor || check_drive(&joint->motor, false, error) || tb_fail_at(error, "motor")) &&
           tb_check_range("cone", TB_GET(joint, cone, 0), 0, TB_PI, error) && check_lists(joint, error) &&
           check_placement(joint, kind, error) &&
           check_threshold("break_force", TB_GET(joint, break_force, 1), error) &&
           check_threshold("break_torque", TB_GET(joint, break_torque, 1), error);
}
