// Joints, from the engine's limits and drives, which are glTF's own model.
#include "sim/export/exporter.h"

#include "sim/dynamics/joint.h"

#include <float.h>

// glTF has no drive that holds its velocity exactly. One with this damping, in 1/s, falls short by 0.01 mm/s under 1 g.
static const float MOTOR_DAMPING = 1e6f;

static void write_limit(tb_glb *glb, const tb_joint_limit *limit, cJSON *description) {
    cJSON *entry = tb_glb_object(glb, tb_glb_list(glb, description, "limits"), NULL);
    cJSON *axes = tb_glb_list(glb, entry, limit->angular ? "angularAxes" : "linearAxes");
    for (size_t axis = 0; axis < 3; axis++) {
        if (limit->axes >> axis & 1) {
            tb_glb_whole(glb, axes, NULL, axis);
        }
    }
    if (limit->min > -FLT_MAX) {
        tb_glb_float(glb, entry, "min", limit->min);
    }
    if (limit->max < FLT_MAX) {
        tb_glb_float(glb, entry, "max", limit->max);
    }
    if (limit->stiffness > 0) {
        tb_glb_float(glb, entry, "stiffness", limit->stiffness);
        tb_glb_float(glb, entry, "damping", limit->damping);
    }
}

static void write_drives(tb_glb *glb, const char *type, const tb_joint_drive drives[3], cJSON *description) {
    for (size_t axis = 0; axis < 3; axis++) {
        const tb_joint_drive *drive = &drives[axis];
        if (drive->max_force == 0) {
            continue;
        }
        bool is_motor = drive->stiffness == 0 && drive->damping == 0;
        cJSON *entry = tb_glb_object(glb, tb_glb_list(glb, description, "drives"), NULL);
        tb_glb_text(glb, entry, "type", type);
        tb_glb_text(glb, entry, "mode", drive->acceleration || is_motor ? "acceleration" : "force");
        tb_glb_whole(glb, entry, "axis", axis);
        tb_glb_float(glb, entry, "positionTarget", drive->position);
        tb_glb_float(glb, entry, "velocityTarget", drive->velocity);
        tb_glb_float(glb, entry, "stiffness", drive->stiffness);
        tb_glb_float(glb, entry, "damping", is_motor ? MOTOR_DAMPING : drive->damping);
        if (drive->max_force < FLT_MAX) {
            tb_glb_float(glb, entry, "maxForce", drive->max_force);
        }
    }
}

static uint32_t write_description(tb_glb *glb, const tb_joint_options *options) {
    cJSON *description = cJSON_CreateObject();
    for (int i = 0; i < options->limit_count; i++) {
        write_limit(glb, &options->limits[i], description);
    }
    write_drives(glb, "linear", options->linear_drives, description);
    write_drives(glb, "angular", options->angular_drives, description);
    return tb_glb_share(glb, TB_GLB_JOINTS, description);
}

void tb_write_joint(tb_exporter *out, const tb_msg_Joint *joint) {
    tb_glb *glb = out->glb;
    const tb_joint_options *options = tb_joint_get_options(tb_simulation_world(out->simulation), joint->id);
    uint32_t frame_b = tb_write_child(out, options->body_b, tb_glb_node(glb, NULL, options->frame_b, tb_splat(1)));
    cJSON *frame_a = tb_glb_node(glb, joint->name, options->frame_a, tb_splat(1));
    cJSON *entry = tb_glb_object(glb, tb_glb_extension(glb, frame_a, TB_GLTF_PHYSICS), "joint");
    tb_glb_whole(glb, entry, "connectedNode", frame_b);
    tb_glb_whole(glb, entry, "joint", write_description(glb, options));
    tb_glb_flag(glb, entry, "enableCollision", options->collide);
    tb_msg_Joint extras = {0};
    tb_copy_joint_extras(joint, &extras);
    tb_glb_extras(glb, entry, &tb_type_Joint, &extras);
    tb_write_child(out, options->body_a, frame_a);
}
