// The named kinds of joint, as presets of the engine's six axes. A hinge turns about X, and a slider moves along it.
#include "sim/scene/records.h"

#include "sim/dynamics/check.h"

typedef struct preset {
    const char *name;
    uint8_t locked_linear, locked_angular;
    uint8_t limited_axes; // what `limits` bounds; 0 if it takes none
    bool limit_is_angular;
    bool needs_axis;
    bool has_two_anchors;
} preset;

static const preset presets[] = {
    [tb_msg_Joint_Type_BALL] = {"ball", .locked_linear = TB_XYZ},
    [tb_msg_Joint_Type_HINGE] = {"hinge", .locked_linear = TB_XYZ, .locked_angular = TB_Y | TB_Z, .limited_axes = TB_X,
                                 .limit_is_angular = true, .needs_axis = true},
    [tb_msg_Joint_Type_SLIDER] = {"slider", .locked_linear = TB_Y | TB_Z, .locked_angular = TB_XYZ,
                                  .limited_axes = TB_X, .needs_axis = true},
    [tb_msg_Joint_Type_FIXED] = {"fixed", .locked_linear = TB_XYZ, .locked_angular = TB_XYZ},
    [tb_msg_Joint_Type_DISTANCE] = {"distance", .limited_axes = TB_XYZ, .has_two_anchors = true},
};

// The world, which is body 0, lies at the origin.
static tb_transform pose_of(const tb_simulation *simulation, tb_body_id body) {
    return body ? tb_body_get_state(simulation->world, body).pose : TB_TRANSFORM_IDENTITY;
}

static bool find_body(const tb_simulation *simulation, const char *field, const char *name, tb_body_id *id,
                      tb_error *error) {
    const tb_body_record *record = tb_table_get(&simulation->names, tb_name_key(name));
    *id = record ? record->message.id : 0;
    return record || !name || tb_fail(error, TB_INVALID, "%s: there is no body named \"%s\"", field, name);
}

static bool check_fields(const tb_msg_Joint *joint, const preset *kind, tb_error *error) {
    if (!joint->body_a) {
        return tb_fail(error, TB_INVALID, "body_a is missing");
    }
    if (joint->body_b && strcmp(joint->body_a, joint->body_b) == 0) {
        return tb_fail(error, TB_INVALID, "body_a and body_b are both \"%s\"", joint->body_a);
    }
    if (joint->has_limits && !kind->limited_axes) {
        return tb_fail(error, TB_INVALID, "a %s joint takes no limits", kind->name);
    }
    if (joint->anchor_b_count && !kind->has_two_anchors) {
        return tb_fail(error, TB_INVALID, "a %s joint takes no anchor_b", kind->name);
    }
    if (kind->has_two_anchors && !joint->body_b && !joint->anchor_b_count) {
        return tb_fail(error, TB_INVALID, "a %s joint to the world needs anchor_b", kind->name);
    }
    const tb_msg_Range *limits = &joint->limits;
    if (joint->has_limits && limits->has_min && limits->has_max && limits->min > limits->max) {
        return tb_fail(error, TB_INVALID, "limits: min (%g) is above max (%g)", limits->min, limits->max);
    }
    if (joint->has_limits && kind->has_two_anchors && limits->has_max && limits->max < 0) {
        return tb_fail(error, TB_INVALID, "limits: max is %g, and no length is below 0", limits->max);
    }
    return true;
}

static bool place_frames(const tb_simulation *simulation, const tb_msg_Joint *joint, const preset *kind,
                         tb_joint_record *record, tb_error *error) {
    tb_vec3 axis = tb_axis(0);
    if ((kind->needs_axis || joint->axis_count) &&
        !tb_read_direction("axis", TB_GET_VEC3(joint, axis, tb_splat(0)), &axis, error)) {
        return false;
    }
    tb_transform pose_a = pose_of(simulation, record->body_a);
    tb_transform pose_b = pose_of(simulation, record->body_b);
    tb_vec3 anchor = TB_GET_VEC3(joint, anchor, pose_a.position);
    tb_vec3 anchor_b = kind->has_two_anchors ? TB_GET_VEC3(joint, anchor_b, pose_b.position) : anchor;
    if (!tb_check_vector("anchor", anchor, TB_MAX_DISTANCE, error) ||
        !tb_check_vector("anchor_b", anchor_b, TB_MAX_DISTANCE, error)) {
        return false;
    }
    tb_quat along_axis = tb_quat_between(tb_axis(0), axis);
    record->frame_a = tb_transform_relative(pose_a, (tb_transform){anchor, along_axis});
    record->frame_b = tb_transform_relative(pose_b, (tb_transform){anchor_b, along_axis});

    // Without limits, a distance joint is a rod.
    if (kind->has_two_anchors && !record->has_limits) {
        float length = tb_distance(anchor, anchor_b);
        record->has_limits = true;
        record->limits = (tb_msg_Range){.has_min = true, .min = length, .has_max = true, .max = length};
    }
    return true;
}

static void lock_axes(tb_joint_options *options, bool angular, uint8_t axes) {
    for (int axis = 0; axis < 3; axis++) {
        if (axes >> axis & 1) {
            options->limits[options->limit_count++] = (tb_joint_limit){.angular = angular, .axes = 1 << axis};
        }
    }
}

static tb_joint_options options_of(const tb_joint_record *record, const preset *kind) {
    tb_joint_options options = tb_joint_defaults();
    options.body_a = record->body_a;
    options.body_b = record->body_b;
    options.frame_a = record->frame_a;
    options.frame_b = record->frame_b;
    options.collide = record->collide;
    lock_axes(&options, false, kind->locked_linear);
    lock_axes(&options, true, kind->locked_angular);
    if (record->has_limits && (record->limits.has_min || record->limits.has_max)) {
        options.limits[options.limit_count++] = (tb_joint_limit){
            .angular = kind->limit_is_angular,
            .axes = kind->limited_axes,
            .min = record->limits.has_min ? record->limits.min : -FLT_MAX,
            .max = record->limits.has_max ? record->limits.max : FLT_MAX,
        };
    }
    return options;
}

bool tb_add_joint(tb_simulation *simulation, const tb_msg_Joint *joint, tb_error *error) {
    if (joint->type >= TB_COUNT(presets)) {
        return tb_fail(error, TB_INVALID, "this build has no such type of joint");
    }
    const preset *kind = &presets[joint->type];
    tb_joint_record record = {
        .type = joint->type, .has_limits = joint->has_limits, .limits = joint->limits, .collide = joint->collide};
    if (!check_fields(joint, kind, error) || !find_body(simulation, "body_a", joint->body_a, &record.body_a, error) ||
        !find_body(simulation, "body_b", joint->body_b, &record.body_b, error) ||
        !place_frames(simulation, joint, kind, &record, error)) {
        return false;
    }
    tb_joint_options options = options_of(&record, kind);
    record.id = tb_joint_create(simulation->world, &options, error);
    return record.id && (tb_push(&simulation->joints, record) || tb_fail_memory(error));
}

// How far a hinge has turned or a slider has moved, given B's frame as seen from A's.
static float travel_of(const preset *kind, tb_transform relative) {
    tb_quat turn = relative.rotation;
    return kind->limit_is_angular ? 2 * tb_atan2(turn.w < 0 ? -turn.x : turn.x, fabsf(turn.w)) : relative.position.x;
}

void tb_describe_joint(const tb_simulation *simulation, const tb_joint_record *record, tb_msg_Joint *joint) {
    const preset *kind = &presets[record->type];
    *joint = (tb_msg_Joint){
        .type = record->type,
        .body_a = tb_body_with_id(simulation, record->body_a)->name,
        .body_b = record->body_b ? tb_body_with_id(simulation, record->body_b)->name : NULL,
        .has_limits = record->has_limits,
        .limits = record->limits,
        .collide = record->collide,
    };
    tb_transform frame_a = tb_transform_mul(pose_of(simulation, record->body_a), record->frame_a);
    tb_transform frame_b = tb_transform_mul(pose_of(simulation, record->body_b), record->frame_b);
    TB_SET_VEC3(joint, anchor, tb_held_within(frame_a.position, TB_MAX_DISTANCE));
    if (kind->has_two_anchors) {
        TB_SET_VEC3(joint, anchor_b, tb_held_within(frame_b.position, TB_MAX_DISTANCE));
    }
    if (kind->needs_axis) {
        TB_SET_VEC3(joint, axis, tb_rotate(frame_a.rotation, tb_axis(0)));

        // Travel counts from the pose at load, so the limits move by what has been travelled.
        float travel = travel_of(kind, tb_transform_relative(frame_a, frame_b));
        joint->limits.min -= travel;
        joint->limits.max -= travel;
    }
}
