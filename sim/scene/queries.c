#include "sim/scene/queries.h"

#include "sim/dynamics/check.h"
#include "sim/dynamics/query.h"

bool tb_check_raycast(tb_batch *batch, const tb_msg_Command *command, tb_plan *plan, tb_error *error) {
    (void)batch;
    const tb_msg_Raycast *cast = &command->action.raycast;
    if (cast->has_max_distance && !(cast->max_distance >= 0)) {
        return tb_fail(error, TB_INVALID, "max_distance is %g, and must not be negative", cast->max_distance);
    }
    // No two points within reach are farther apart than this.
    const float longest = 4 * TB_MAX_DISTANCE;
    plan->ray.origin = TB_GET_VEC3(cast, origin, tb_splat(0));
    plan->ray.max_distance = cast->has_max_distance ? tb_minf(cast->max_distance, longest) : longest;
    return tb_check_vector("origin", plan->ray.origin, TB_MAX_DISTANCE, error) &&
           tb_read_direction("direction", TB_GET_VEC3(cast, direction, tb_splat(0)), &plan->ray.direction, error);
}

void tb_answer_raycast(tb_batch *batch, const tb_msg_Command *command, const tb_plan *plan,
                       tb_msg_CommandResult *result) {
    (void)command;
    tb_ray_hit hit;
    tb_body_id body = tb_world_raycast(batch->simulation->world, plan->ray, &hit);
    if (body) {
        *result = (tb_msg_CommandResult){.has_hit = true, .hit = {.body_id = body, .distance = hit.distance}};
        TB_SET_VEC3(&result->hit, point, tb_add_scaled(plan->ray.origin, plan->ray.direction, hit.distance));
        TB_SET_VEC3(&result->hit, normal, hit.normal);
    }
}
