#include "clients/c/predict/drift.h"

// A change of velocity that the blur could explain counts for this little, so that a steady platform does not tremble.
static const float DOUBTFUL_SHARE = 0.1f;

// Axis times angle, near enough for the turn between two snapshots.
static tb_vec3 turn_between(tb_quat from, tb_quat to) {
    tb_quat turn = tb_quat_mul(to, tb_quat_inverse(from));
    return tb_scale(tb_quat_vector(turn), turn.w < 0 ? -2 : 2);
}

bool tb_blur_hides(tb_blur blur, tb_transform a, tb_transform b) {
    return tb_largest(tb_abs(tb_sub(a.position, b.position))) < blur.metres &&
           tb_length(turn_between(a.rotation, b.rotation)) < blur.radians;
}

static tb_vec3 revise(tb_vec3 held, tb_vec3 change, float blur, float ticks) {
    tb_vec3 seen = tb_scale(change, 1 / ticks);
    return tb_largest(tb_abs(tb_sub(seen, held))) * ticks < 2 * blur ? tb_lerp(held, seen, DOUBTFUL_SHARE) : seen;
}

void tb_drift_follow(tb_drift *drift, tb_transform pose, uint64_t since, uint64_t tick, tb_blur blur) {
    float ticks = (float)(tick - since);
    *drift = (tb_drift){
        .pose = pose,
        .tick = tick,
        .interval = tick - since,
        .travel = revise(drift->travel, tb_sub(pose.position, drift->pose.position), blur.metres, ticks),
        .turn = revise(drift->turn, turn_between(drift->pose.rotation, pose.rotation), blur.radians, ticks),
    };
}

tb_transform tb_drift_pose(const tb_drift *drift, float ticks) {
    tb_transform pose = {tb_add_scaled(drift->pose.position, drift->travel, ticks), drift->pose.rotation};
    if (!tb_is_zero(drift->turn)) {
        tb_quat turn = tb_quat_from_axis_angle(tb_normalize(drift->turn), tb_length(drift->turn) * ticks);
        pose.rotation = tb_quat_mul(turn, pose.rotation);
    }
    return pose;
}
