// Bodies in the solver: forces, damping, gyroscopic torque and integration.
#include "sim/dynamics/check.h"
#include "sim/dynamics/kernel/common.h"

typedef struct body_batch {
    uint32_t bodies[TB_LANES];
    lane_factor factor;
    lane3 center;
    lane_quat rotation;
    lane_screw shift;
    lane_screw gain; // of velocity in a sub-step
    lane linear_decay, angular_decay;
    lane3 late_wobble; // the second half of the tick's gyroscopic change, in the body's frame
} body_batch;

LANE_INLINE lane3 euler_rate(lane3 coefficients, lane3 spin) {
    return lane3_mul(coefficients, (lane3){spin.y * spin.z, spin.z * spin.x, spin.x * spin.y});
}

LANE_INLINE lane euler_coefficient(lane own, lane next, lane last) {
    return lane_clamp((next - last) / own, lane_splat(-1), lane_splat(1));
}

// Solves Euler's equations over one tick by the implicit midpoint rule, which keeps both energy and angular momentum.
// All is in principal axes. The body turns at the returned `middle` velocity and ends the tick with `*end`.
LANE_INLINE lane3 wobble(lane3 start, lane3 moments, float tick_time, lane3 *end) {
    lane3 coefficients = {euler_coefficient(moments.x, moments.y, moments.z),
                          euler_coefficient(moments.y, moments.z, moments.x),
                          euler_coefficient(moments.z, moments.x, moments.y)};

    // The midpoint rule turns by 2 atan(angle / 2), so it needs a longer step to match the true turn. Past a radian a
    // tick the iteration would not converge, and the wobble is slowed instead.
    lane angle = lane3_length(start) * tick_time;
    lane stretch = lane_min(1.0f + angle * angle * (1.0f / 12), 1.0f / lane_max(angle, lane_splat(0.5f)));
    lane half_time = stretch * (0.5f * tick_time);
    lane3 middle = start;
    for (int i = 0; i < 6; i++) {
        middle = lane3_add_scaled(start, euler_rate(coefficients, middle), half_time);
    }
    *end = lane3_add(middle, lane3_sub(middle, start));

    lane energy_before = lane3_dot(lane3_mul(moments, start), start);
    lane energy_after = lane3_dot(lane3_mul(moments, *end), *end);
    *end =
        lane3_scale(*end, lane_select(energy_after > 1e-30f, lane_sqrt(energy_before / energy_after), lane_splat(1)));
    return middle;
}

// The Cholesky factor of the inertia whose principal axes are the columns of `axes`. A locked axis is cut loose from
// the others, which leaves them the inertia that they have while it is held.
LANE_INLINE lane_factor inertia_factor(const lane_mat3 *axes, lane3 moments, lane3 is_free) {
    lane3 x = {axes->x.x, axes->y.x, axes->z.x};
    lane3 y = {axes->x.y, axes->y.y, axes->z.y};
    lane3 z = {axes->x.z, axes->y.z, axes->z.z};
    lane_factor f;
    f.xx = lane_sqrt(lane3_dot(lane3_mul(x, moments), x));
    f.yx = is_free.x * is_free.y * lane3_dot(lane3_mul(x, moments), y) / f.xx;
    f.zx = is_free.x * is_free.z * lane3_dot(lane3_mul(x, moments), z) / f.xx;
    f.yy = lane_sqrt(lane3_dot(lane3_mul(y, moments), y) - f.yx * f.yx);
    f.zy = (is_free.y * is_free.z * lane3_dot(lane3_mul(y, moments), z) - f.zx * f.yx) / f.yy;
    f.zz = lane_sqrt(lane3_dot(lane3_mul(z, moments), z) - f.zx * f.zx - f.zy * f.zy);
    return f;
}

LANE_INLINE lane_factor invert_factor(const lane_factor *f, lane3 is_free) {
    lane_factor inverse = {.xx = is_free.x / f->xx, .yy = is_free.y / f->yy, .zz = is_free.z / f->zz};
    inverse.yx = -f->yx * inverse.xx * inverse.yy;
    inverse.zy = -f->zy * inverse.yy * inverse.zz;
    inverse.zx = -(f->zx * inverse.xx + f->zy * inverse.yx) * inverse.zz;
    return inverse;
}

// Sets the batch's factor, and returns the scaled angular velocity that the bodies turn at.
LANE_INLINE lane3 prepare_spin(const tb_solver_view *view, body_batch *batch, lane_row inertia, lane3 is_free,
                               lane3 spin) {
    lane3 moments = ROW_VECTOR(inertia, tb_inertia, moments);
    lane_quat local_axes = ROW_QUAT(inertia, tb_inertia, axes);
    lane_mat3 axes = lane_mat3_from_quat(lane_quat_mul(batch->rotation, local_axes));

    batch->late_wobble = lane3_zero();
    lane_mask wobbles =
        ((moments.x != moments.y) | (moments.y != moments.z)) & (is_free.x * is_free.y * is_free.z > 0.0f);
    if (lane_any(wobbles)) {
        lane3 start = lane_mat3_apply_transposed(&axes, spin);
        lane3 end;
        lane3 middle = wobble(start, moments, view->tick_time, &end);
        spin = lane3_select(wobbles, lane3_add(spin, lane_mat3_apply(&axes, lane3_sub(middle, start))), spin);
        batch->late_wobble = lane3_select(wobbles, lane_rotate(local_axes, lane3_sub(end, middle)), lane3_zero());
    }

    lane_factor factor = inertia_factor(&axes, moments, is_free);
    batch->factor = invert_factor(&factor, is_free);
    return factor_apply_transposed(&factor, spin);
}

// exp(-rate * time), in a form that stays between 0 and 1.
LANE_INLINE lane decay(lane rate, float time) {
    lane x = rate * time;
    return 1.0f / (1.0f + x * (1.0f + 0.5f * x));
}

LANE_INLINE void prepare_loads(const tb_solver_view *view, body_batch *batch, lane_row load, lane_row freedom,
                               lane inverse_mass) {
    lane time = lane_where(inverse_mass > 0.0f, lane_splat(view->substep_time));
    lane3 gravity = lane3_scale(lane3_splat(view->gravity), ROW_FLOAT(freedom, tb_freedom, gravity_factor));
    lane3 acceleration = lane3_add_scaled(gravity, ROW_VECTOR(load, tb_load, force), inverse_mass);
    batch->gain.linear = lane3_scale(lane3_mul(acceleration, ROW_VECTOR(freedom, tb_freedom, linear)), time);
    batch->gain.angular = lane3_scale(factor_apply(&batch->factor, ROW_VECTOR(load, tb_load, torque)), time);
    batch->linear_decay = decay(ROW_FLOAT(load, tb_load, linear_damping), view->substep_time);
    batch->angular_decay = decay(ROW_FLOAT(load, tb_load, angular_damping), view->substep_time);
}

LANE_INLINE void publish_pose(const tb_solver_view *view, const body_batch *batch) {
    lane_quat q = batch->rotation;
    lane3 center = batch->center;
    scatter_indexed(&view->motions->shift, sizeof(tb_solver_motion), batch->bodies, row_from_screw(batch->shift));
    scatter_indexed(&view->poses->turn, sizeof(tb_solver_pose), batch->bodies,
                    (lane_row){{q.vector.x, q.vector.y, q.vector.z, q.w, center.x, center.y, center.z, center.z}});
}

LANE_INLINE void clear_warm_starts(const tb_solver_view *view, const body_batch *batch) {
    memset(&view->warm_starts[batch->bodies[0]], 0, TB_LANES * sizeof(tb_screw));
}

LANE_INLINE void fetch_bodies(const tb_solver_view *view, const uint32_t slots[TB_LANES]) {
    for (int i = 0; i < TB_LANES; i++) {
        __builtin_prefetch(&view->frames[slots[i]]);
        __builtin_prefetch(&view->inertias[slots[i]]);
        __builtin_prefetch(&view->velocities[slots[i]]);
        __builtin_prefetch(&view->freedoms[slots[i]]);
        __builtin_prefetch(&view->loads[slots[i]]);
    }
}

static void prepare(const tb_solver_view *view, const tb_stage *stage, void *batches, size_t begin, size_t end) {
    for (size_t index = begin; index < end; index++) {
        body_batch *batch = (body_batch *)batches + index;
        for (uint32_t i = 0; i < TB_LANES; i++) {
            batch->bodies[i] = stage->first_body + (uint32_t)index * TB_LANES + i;
        }
        const uint32_t *slots = view->slots + batch->bodies[0];
        fetch_bodies(view, slots + TB_LINKS_AHEAD);
        lane_row frame = gather_indexed(view->frames, sizeof(tb_frame), slots);
        batch->center = ROW_VECTOR(frame, tb_frame, center);
        batch->rotation = ROW_QUAT(frame, tb_frame, rotation);
        batch->shift = (lane_screw){lane3_zero(), lane3_zero()};
        publish_pose(view, batch);
        clear_warm_starts(view, batch);

        lane_row inertia = gather_indexed(view->inertias, sizeof(tb_inertia), slots);
        lane_row velocity = gather_indexed(view->velocities, sizeof(tb_velocity), slots);
        lane_row freedom = gather_indexed(view->freedoms, sizeof(tb_freedom), slots);
        lane3 spin = prepare_spin(view, batch, inertia, ROW_VECTOR(freedom, tb_freedom, angular),
                                  ROW_VECTOR(velocity, tb_velocity, angular));
        scatter_velocity(view, batch->bodies, (lane_screw){ROW_VECTOR(velocity, tb_velocity, linear), spin});

        lane inverse_mass = ROW_FLOAT(inertia, tb_inertia, inverse_mass);
        lane free_axes = lane3_dot(ROW_VECTOR(freedom, tb_freedom, linear), lane3_splat(tb_v3(1, 2, 4)));
        const lane_factor *f = &batch->factor;
        scatter_indexed(&view->poses->response, sizeof(tb_solver_pose), batch->bodies,
                        (lane_row){{f->xx, f->yx, f->yy, f->zx, f->zy, f->zz, inverse_mass, free_axes}});
        prepare_loads(view, batch, gather_indexed(view->loads, sizeof(tb_load), slots), freedom, inverse_mass);
    }
}

static void accelerate(const tb_solver_view *view, const tb_stage *stage, void *batches, size_t begin, size_t end) {
    (void)stage;
    for (const body_batch *batch = (body_batch *)batches + begin; batch < (body_batch *)batches + end; batch++) {
        lane_screw velocity = gather_velocity(view, batch->bodies);
        velocity.linear = lane3_add_scaled(batch->gain.linear, velocity.linear, batch->linear_decay);
        velocity.angular = lane3_add_scaled(batch->gain.angular, velocity.angular, batch->angular_decay);
        lane_screw warm = gather_warm_start(view, batch->bodies);
        scatter_velocity(
            view, batch->bodies,
            (lane_screw){lane3_add(velocity.linear, warm.linear), lane3_add(velocity.angular, warm.angular)});
        clear_warm_starts(view, batch);
    }
}

// What to scale a vector by to keep it within `limit`, rounding and all.
LANE_INLINE lane limiting_share(lane3 v, float limit) {
    lane squared = lane3_dot(v, v);
    lane_mask over = squared > limit * limit;
    return lane_any(over) ? lane_select(over, 0.9999f * limit / lane_sqrt(squared), lane_splat(1)) : lane_splat(1);
}

static void advance(const tb_solver_view *view, const tb_stage *stage, void *batches, size_t begin, size_t end) {
    (void)stage;
    for (body_batch *batch = (body_batch *)batches + begin; batch < (body_batch *)batches + end; batch++) {
        lane_screw velocity = gather_velocity(view, batch->bodies);
        lane3 spin = factor_apply_transposed(&batch->factor, velocity.angular);
        lane move_time = view->substep_time * limiting_share(velocity.linear, TB_MAX_SPEED);
        lane turn_time = view->substep_time * limiting_share(spin, TB_MAX_SPIN);
        batch->shift.linear = lane3_add_scaled(batch->shift.linear, velocity.linear, move_time);
        batch->shift.angular = lane3_add_scaled(batch->shift.angular, velocity.angular, turn_time);

        // The turn is the quaternion (tan(angle / 2) * axis, 1), with the tangent as a series.
        lane3 half = lane3_scale(spin, 0.5f * turn_time);
        lane square = lane3_dot(half, half);
        lane_quat turn = {lane3_scale(half, 1.0f + square * (1.0f / 3 + square * (2.0f / 15))), lane_splat(1)};
        batch->rotation = lane_quat_normalize(lane_quat_mul(turn, batch->rotation));
        publish_pose(view, batch);
    }
}

static void finish(const tb_solver_view *view, const tb_stage *stage, void *batches, size_t begin, size_t end) {
    (void)stage;
    for (body_batch *batch = (body_batch *)batches + begin; batch < (body_batch *)batches + end; batch++) {
        lane_screw velocity = gather_velocity(view, batch->bodies);
        lane3 spin = lane3_add(factor_apply_transposed(&batch->factor, velocity.angular),
                               lane_rotate(batch->rotation, batch->late_wobble));
        velocity.linear = settle3(lane3_scale(velocity.linear, limiting_share(velocity.linear, TB_MAX_SPEED)));
        velocity.angular = settle3(lane3_scale(spin, limiting_share(spin, TB_MAX_SPIN)));
        scatter_velocity(view, batch->bodies, velocity);

        batch->shift.linear = settle3(batch->shift.linear);
        batch->rotation = (lane_quat){settle3(batch->rotation.vector), settle(batch->rotation.w)};
        publish_pose(view, batch);
    }
}

const tb_kernel_part TB_WIDE(tb_body_part) = {
    .batch_size = sizeof(body_batch),
    .passes = {[TB_PASS_PREPARE] = prepare,
               [TB_PASS_WARM_START] = accelerate,
               [TB_PASS_ADVANCE] = advance,
               [TB_PASS_FINISH] = finish},
};
