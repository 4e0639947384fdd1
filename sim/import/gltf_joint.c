// A glTF joint's frames, limits and drives, as a generic joint.
#include "sim/import/gltf_physics.h"
#include "sim/scene/fields.h"

#include <float.h>

enum {
    NO_MIRROR = -1
};

typedef struct joint_reader {
    tb_gltf *gltf;
    tb_msg_Joint *joint;
    int mirror; // the axis of A's frame that points the other way in the file, or NO_MIRROR
} joint_reader;

// A mirror reverses travel along its own axis, and turns about the other two.
static bool is_reversed(const joint_reader *read, bool is_angular, tb_msg_Axis axis) {
    return read->mirror != NO_MIRROR && ((int)axis == read->mirror) != is_angular;
}

static bool read_axis(tb_gltf *gltf, const cJSON *value, const char *key, tb_msg_Axis *axis) {
    double number = cJSON_GetNumberValue(value);
    if (number != 0 && number != 1 && number != 2) {
        return tb_refuse(gltf->reader, "%s takes only 0, 1 and 2", key);
    }
    *axis = (tb_msg_Axis)(int)number;
    return true;
}

static bool read_axes(tb_gltf *gltf, const cJSON *source, const char *key, tb_msg_Axis **axes, size_t *count) {
    const cJSON *item = NULL;
    bool is_listed[3] = {false};
    *axes = TB_NEW(gltf->reader->scratch, tb_msg_Axis, 3);
    bool done = *axes ? tb_gltf_list(gltf, source, key, &item) : tb_fail_memory(gltf->reader->error);
    for (tb_msg_Axis axis; done && item; item = item->next) {
        done = read_axis(gltf, item, key, &axis);
        if (done && !is_listed[axis]) {
            is_listed[axis] = true;
            (*axes)[(*count)++] = axis;
        }
    }
    return done;
}

static void reverse_limit(tb_msg_AxisLimit *limit) {
    tb_msg_AxisLimit before = *limit;
    limit->has_min = before.has_max;
    limit->min = -before.max;
    limit->has_max = before.has_min;
    limit->max = -before.min;
}

static bool read_limit(const joint_reader *read, const cJSON *source) {
    tb_gltf *gltf = read->gltf;
    tb_reader *reader = gltf->reader;
    tb_msg_AxisLimit limit = {.has_min = tb_gltf_member(source, "min"), .has_max = tb_gltf_member(source, "max")};
    if (!read_axes(gltf, source, "linearAxes", &limit.linear.items, &limit.linear.count) ||
        !read_axes(gltf, source, "angularAxes", &limit.angular.items, &limit.angular.count) ||
        !tb_gltf_number(gltf, source, "min", &limit.min) || !tb_gltf_number(gltf, source, "max", &limit.max) ||
        !tb_gltf_amount(gltf, source, "stiffness", &limit.stiffness) ||
        !tb_gltf_amount(gltf, source, "damping", &limit.damping)) {
        return false;
    }
    bool is_angular = limit.angular.count > 0;
    if (is_angular == (limit.linear.count > 0)) {
        return tb_refuse(reader, "it needs exactly one of linearAxes and angularAxes");
    }
    if (limit.has_min && limit.has_max && limit.min > limit.max) {
        return tb_refuse(reader, "min is %g, which is above the max of %g", limit.min, limit.max);
    }
    // Our stiffness of 0 is a hard stop, which glTF spells by giving none. Its own 0 leaves only the damping.
    if (limit.stiffness == 0 && tb_gltf_member(source, "stiffness")) {
        limit.stiffness = FLT_EPSILON;
    }
    if (limit.linear.count + limit.angular.count == 1 &&
        is_reversed(read, is_angular, is_angular ? limit.angular.items[0] : limit.linear.items[0])) {
        reverse_limit(&limit);
    }
    return (!limit.has_min && !limit.has_max) || tb_push_in(reader->scratch, &read->joint->axis_limits, limit) ||
           tb_fail_memory(reader->error);
}

static float weighted_mean(float a, float weight_a, float b, float weight_b) {
    return weight_b == 0 ? a : a + (b - a) * (weight_b / (weight_a + weight_b));
}

// A joint has one drive for each axis, and two springs side by side are one spring.
static bool add_drive(const joint_reader *read, tb_msg_Drive drive) {
    tb_reader *reader = read->gltf->reader;
    for (size_t i = 0; i < read->joint->drives.count; i++) {
        tb_msg_Drive *held = &read->joint->drives.items[i];
        if (held->which_axis != drive.which_axis || held->axis.linear != drive.axis.linear) {
            continue;
        }
        held->position = weighted_mean(held->position, held->stiffness, drive.position, drive.stiffness);
        held->velocity = weighted_mean(held->velocity, held->damping, drive.velocity, drive.damping);
        held->stiffness += drive.stiffness;
        held->damping += drive.damping;
        held->max_force += drive.max_force;
        held->has_max_force &= drive.has_max_force;
        return held->acceleration == drive.acceleration ||
               tb_fail(reader->error, TB_UNSUPPORTED, "an earlier drive of the same axis has the other mode");
    }
    return tb_push_in(reader->scratch, &read->joint->drives, drive) || tb_fail_memory(reader->error);
}

static bool read_drive(const joint_reader *read, const cJSON *source) {
    static const char *const types[] = {"linear", "angular", NULL};
    static const char *const modes[] = {"force", "acceleration", NULL};
    tb_gltf *gltf = read->gltf;
    tb_msg_Drive drive = {.has_max_force = tb_gltf_member(source, "maxForce")};
    int type = -1;
    int mode = 0;
    if (!tb_gltf_choice(gltf, source, "type", types, &type) || !tb_gltf_choice(gltf, source, "mode", modes, &mode) ||
        !read_axis(gltf, tb_gltf_member(source, "axis"), "axis", &drive.axis.linear) ||
        !tb_gltf_number(gltf, source, "positionTarget", &drive.position) ||
        !tb_gltf_number(gltf, source, "velocityTarget", &drive.velocity) ||
        !tb_gltf_amount(gltf, source, "stiffness", &drive.stiffness) ||
        !tb_gltf_amount(gltf, source, "damping", &drive.damping) ||
        !tb_gltf_amount(gltf, source, "maxForce", &drive.max_force)) {
        return false;
    }
    if (type < 0) {
        return tb_refuse(gltf->reader, "type is missing");
    }
    bool is_angular = type == 1;
    drive.which_axis = is_angular ? tb_msg_Drive_angular_tag : tb_msg_Drive_linear_tag;
    drive.acceleration = mode == 1;
    if (is_reversed(read, is_angular, drive.axis.linear)) {
        drive.position = -drive.position;
        drive.velocity = -drive.velocity;
    }
    // With neither, glTF's drive does nothing, while ours would hold its velocity.
    return (drive.stiffness == 0 && drive.damping == 0) || add_drive(read, drive);
}

// A frame cannot be mirrored, so a mirrored node has one axis reversed: `mirror` if it names one. Returns that axis.
static int set_frame(tb_affine map, int mirror, tb_msg_Frame *frame) {
    if (mirror != NO_MIRROR && tb_affine_determinant(&map) < 0) {
        double signs[3] = {1, 1, 1};
        signs[mirror] = -1;
        map = tb_affine_mul(map, tb_affine_scaling(signs));
    }
    tb_affine_parts parts;
    (void)tb_affine_split(&map, &parts);
    TB_SET_POSE(frame, tb_affine_pose_of(&parts));
    for (int axis = 0; axis < 3; axis++) {
        if (parts.scale[axis] * parts.shear.columns[axis][axis] < 0) {
            return axis;
        }
    }
    return NO_MIRROR;
}

static bool read_each(const joint_reader *read, const cJSON *description, const char *key,
                      bool (*read_one)(const joint_reader *, const cJSON *)) {
    tb_gltf_table table;
    if (!tb_gltf_make_table(read->gltf, description, key, &table)) {
        return false;
    }
    for (uint32_t i = 0; i < table.count; i++) {
        if (!read_one(read, table.items[i])) {
            return tb_fail_at(read->gltf->reader->error, "%s[%u]", key, i);
        }
    }
    return true;
}

bool tb_gltf_joint(tb_gltf *gltf, const cJSON *description, tb_affine map_a, tb_affine map_b, tb_msg_Joint *joint) {
    joint->type = tb_msg_Joint_Type_GENERIC;
    joint->has_frame_a = joint->has_frame_b = true;
    joint_reader read = {gltf, joint, set_frame(map_a, NO_MIRROR, &joint->frame_a)};
    set_frame(map_b, read.mirror, &joint->frame_b);
    return read_each(&read, description, "limits", read_limit) && read_each(&read, description, "drives", read_drive);
}
