// The named kinds of joint, as presets of the engine's six axes. A hinge turns about X, and a slider moves along it.
#pragma once

#include "sim/scene/records.h"

// The fields that only some kinds take.
enum {
    TB_TAKES_LIMITS = 1 << 0,
    TB_TAKES_SPRING = 1 << 1,
    TB_TAKES_MOTOR = 1 << 2,
    TB_TAKES_CONE = 1 << 3,
    TB_TAKES_ANCHOR_B = 1 << 4,
    TB_TAKES_LISTS = 1 << 5,
};

typedef struct tb_joint_preset {
    const char *name;
    unsigned takes;
    uint8_t locked_linear, locked_angular;
    uint8_t free_axes; // what its limits, spring and motor act on
    bool is_angular;   // whether those are
    bool needs_axis;
} tb_joint_preset;

// By tb_msg_Joint_Type.
extern const tb_joint_preset tb_joint_presets[];

static inline bool tb_has_frames(const tb_msg_Joint *joint) {
    return joint->has_frame_a || joint->has_frame_b;
}

static inline bool tb_is_distance_joint(const tb_msg_Joint *joint) {
    return joint->type == tb_msg_Joint_Type_DISTANCE;
}

// An axis has one drive, and a length has none. A spring that cannot be a drive is a soft limit.
static inline bool tb_is_spring_a_limit(const tb_msg_Joint *joint) {
    return joint->has_motor || tb_is_distance_joint(joint);
}

static inline tb_msg_Range tb_range_of(const tb_msg_AxisLimit *limit) {
    return (tb_msg_Range){.has_min = limit->has_min,
                          .min = limit->min,
                          .has_max = limit->has_max,
                          .max = limit->max,
                          .stiffness = limit->stiffness,
                          .damping = limit->damping};
}
