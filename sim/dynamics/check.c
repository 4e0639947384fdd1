#include "sim/dynamics/check.h"

#include "sim/shape/shape.h"

bool tb_check_vector(const char *field, tb_vec3 value, float limit, tb_error *error) {
    return (tb_is_finite(value) && tb_largest(tb_abs(value)) <= limit) ||
           tb_fail(error, TB_INVALID, "%s is [%g, %g, %g], but each number must be from %g to %g", field, value.x,
                   value.y, value.z, -limit, limit);
}

bool tb_check_pose(tb_transform pose, tb_error *error) {
    tb_quat q = pose.rotation;
    float squared = tb_quat_dot(q, q);
    if (!(squared > 1e-20f && squared < 1e20f)) {
        return tb_fail(error, TB_INVALID, "rotation is [%g, %g, %g, %g], which is not a unit quaternion", q.x, q.y, q.z,
                       q.w);
    }
    return tb_check_vector("position", pose.position, TB_MAX_DISTANCE, error);
}
