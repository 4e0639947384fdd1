// Solving joints. A joint's locks are solved together, exactly; its limits and drives then push against the mass that
// the locks leave free, so that a motor on a long arm is as firm as one on a wheel.
#include "sim/dynamics/kernel/joint_batch.h"

typedef struct joint_goal_softness {
    lane bias;  // the speed that it allows towards the bound, or demands away from it
    lane share; // of the rigid impulse
} joint_goal_softness;

// Where row `index` of a batch is in one joint's record, or NULL if that joint lacks it.
static const tb_joint_row *stored_row(const tb_joint_rows *joint, const joint_batch *batch, int index) {
    bool is_lock = index < batch->lock_count;
    int at = is_lock ? index : index - batch->lock_count + joint->lock_count;
    return at < (is_lock ? joint->lock_count : joint->row_count) ? &joint->rows[at] : NULL;
}

static void load_row(const tb_solver_view *view, const void *const joints[TB_LANES], joint_batch *batch, int index) {
    static const tb_joint_row no_row;
    const void *stored[TB_LANES];
    for (int i = 0; i < TB_LANES; i++) {
        stored[i] = stored_row(joints[i], batch, index);
        stored[i] = stored[i] ? stored[i] : &no_row;
    }
    joint_row *row = &batch->rows[index];
    lane_row goal = gather_field(stored, offsetof(tb_joint_row, goal));
    row->axes = ROW_VECTOR(goal, struct tb_row_goal, axes);
    row->measure = ROW_FLOAT(goal, struct tb_row_goal, measure);
    row->min = ROW_FLOAT(goal, struct tb_row_goal, min);
    row->max = ROW_FLOAT(goal, struct tb_row_goal, max);
    row->velocity = ROW_FLOAT(goal, struct tb_row_goal, velocity);
    row->impulse = ROW_FLOAT(goal, struct tb_row_goal, impulse);
    batch->has_angles |= lane_any(row->measure == (float)TB_MEASURE_ANGLE);
    if (index >= batch->lock_count) {
        lane_row strength = gather_field(stored, offsetof(tb_joint_row, strength));
        row->stiffness = ROW_FLOAT(strength, struct tb_row_strength, stiffness);
        row->damping = ROW_FLOAT(strength, struct tb_row_strength, damping);
        row->per_mass = ROW_FLOAT(strength, struct tb_row_strength, per_mass);
        row->is_drive = ROW_FLOAT(strength, struct tb_row_strength, is_drive);
        row->max_impulse = ROW_FLOAT(strength, struct tb_row_strength, max_force) * view->substep_time;
    }
}

static void load_links(const tb_stage *stage, size_t index, joint_batch *batch, const void *joints[TB_LANES]) {
    static const tb_joint_rows no_joint = {.ends = {{.rotation.w = 1}, {.rotation.w = 1}}};
    int locks = 0;
    int others = 0;
    for (size_t i = 0, at = index * TB_LANES; i < TB_LANES; i++, at++) {
        bool used = at < stage->count;
        const tb_joint_rows *joint = used ? stage->links[at].record : &no_joint;
        joints[i] = joint;
        batch->bodies[0][i] = used ? stage->links[at].a : stage->idle_body;
        batch->bodies[1][i] = used ? stage->links[at].b : stage->idle_body;
        locks = joint->lock_count > locks ? joint->lock_count : locks;
        others = joint->row_count - joint->lock_count > others ? joint->row_count - joint->lock_count : others;
    }
    batch->lock_count = locks;
    batch->row_count = locks + others;
}

static void prepare(const tb_solver_view *view, const tb_stage *stage, void *batches, size_t begin, size_t end) {
    for (size_t index = begin; index < end; index++) {
        joint_batch *batch = (joint_batch *)batches + index;
        const void *joints[TB_LANES];
        load_links(stage, index, batch, joints);
        batch->rows = annex_of(stage, (joint_batch *)batches + stage->batch_count, index);
        batch->coupling = (lane *)(batch->rows + batch->row_count);
        for (size_t i = 0; i < 2; i++) {
            lane_row row = gather_field(joints, offsetof(tb_joint_rows, ends) + i * sizeof(struct tb_joint_end));
            batch->ends[i].anchor = ROW_VECTOR(row, struct tb_joint_end, anchor);
            batch->ends[i].rotation = ROW_QUAT(row, struct tb_joint_end, rotation);
            batch->ends[i].response = gather_response(view, batch->bodies[i]);
        }
        lane_row outcome = gather_field(joints, offsetof(tb_joint_rows, outcome));
        batch->twist = ROW_FLOAT(outcome, struct tb_joint_outcome, twist);
        batch->force = batch->torque = lane3_zero();
        batch->has_angles = false;
        for (int i = 0; i < batch->row_count; i++) {
            load_row(view, joints, batch, i);
        }
        TB_WIDE(tb_measure_joints)(view, batch);
    }
}

// Applies an impulse for each row, and writes the velocities back.
LANE_INLINE void push(const tb_solver_view *view, const joint_batch *batch, lane_screw a, lane_screw b,
                      const lane impulses[]) {
    lane3 linear = lane3_zero();
    lane3 angular_a = lane3_zero();
    lane3 angular_b = lane3_zero();
    for (int i = 0; i < batch->row_count; i++) {
        linear = lane3_add_scaled(linear, batch->rows[i].linear, impulses[i]);
        angular_a = lane3_add_scaled(angular_a, batch->rows[i].arm_a, impulses[i]);
        angular_b = lane3_add_scaled(angular_b, batch->rows[i].arm_b, impulses[i]);
    }
    const lane_response *of_a = &batch->ends[0].response;
    const lane_response *of_b = &batch->ends[1].response;
    scatter_velocity(view, batch->bodies[0],
                     (lane_screw){lane3_sub(a.linear, lane3_mul(linear, of_a->inverse_mass)),
                                  lane3_sub_scaled(a.angular, angular_a, of_a->yields)});
    scatter_velocity(view, batch->bodies[1],
                     (lane_screw){lane3_add(b.linear, lane3_mul(linear, of_b->inverse_mass)),
                                  lane3_add_scaled(b.angular, angular_b, of_b->yields)});
}

static void warm_start(const tb_solver_view *view, const tb_stage *stage, void *batches, size_t begin, size_t end) {
    (void)stage;
    for (joint_batch *batch = (joint_batch *)batches + begin; batch < (joint_batch *)batches + end; batch++) {
        lane impulses[TB_MAX_JOINT_ROWS];
        for (int i = 0; i < batch->row_count; i++) {
            impulses[i] = batch->rows[i].impulse;
        }
        push(view, batch, gather_velocity(view, batch->bodies[0]), gather_velocity(view, batch->bodies[1]), impulses);
    }
}

// How a row treats one of its bounds, which it is `room` inside of.
LANE_INLINE joint_goal_softness soften(const tb_solver_view *view, const joint_row *row, lane room, bool soft) {
    float time = view->substep_time;
    lane resistance = row->damping + time * row->stiffness;
    lane mobility = lane_select(row->per_mass > 0.0f, lane_splat(1), lane_inverse(row->inverse_pivot));
    lane_mask is_spring = resistance > 0.0f;
    lane_mask is_drive = row->is_drive > 0.0f;
    lane_mask inside = (room > 0.0f) & (row->is_drive == 0.0f);

    // A spring is integrated implicitly, so that no stiffness can make it explode.
    lane spring_rate = row->stiffness * lane_inverse(resistance);
    lane spring_share = 1.0f - 1.0f / (1.0f + time * resistance * mobility);
    lane hard_rate = lane_select(is_drive, lane_zero(), lane_splat(soft ? view->joint_softness.bias_rate : 0));
    lane hard_share = lane_select(is_drive | inside, lane_splat(1), lane_splat(soft ? view->joint_softness.share : 1));
    lane rate = lane_select(inside, lane_splat(view->substep_rate), lane_select(is_spring, spring_rate, hard_rate));
    return (joint_goal_softness){room * rate, lane_select(is_spring, spring_share, hard_share)};
}

// The impulse of a limit or a drive that is moving at `speed`.
LANE_INLINE lane solve_goal(const tb_solver_view *view, const joint_row *row, lane speed, bool soft) {
    lane value = lane_select(row->stiffness > 0.0f, row->earlier_value, row->value);
    joint_goal_softness low = soften(view, row, value - row->min, soft);
    joint_goal_softness high = soften(view, row, row->max - value, soft);
    speed -= row->velocity;
    lane from_low = low.share * (row->impulse - row->inverse_pivot * (speed + low.bias));
    lane from_high = high.share * (row->impulse - row->inverse_pivot * (speed - high.bias));
    lane impulse = lane_max(from_low, lane_zero()) + lane_min(from_high, lane_zero());
    return lane_where(row->inverse_pivot > 0.0f, lane_clamp(impulse, -row->max_impulse, row->max_impulse));
}

// Forward substitution. It leaves each lock's error once those before it hold, and each other row's speed once all do.
LANE_INLINE void reduce_speeds(const tb_solver_view *view, joint_batch *batch, lane_screw a, lane_screw b,
                               lane speeds[], bool soft) {
    lane3 linear = lane3_sub(b.linear, a.linear);
    for (int i = 0; i < batch->row_count; i++) {
        const joint_row *row = &batch->rows[i];
        lane speed =
            lane3_dot(row->linear, linear) + (lane3_dot(row->arm_b, b.angular) - lane3_dot(row->arm_a, a.angular));
        if (soft && i < batch->lock_count) {
            speed += (row->value - row->min) * view->joint_softness.bias_rate;
        }
        for (int lock = 0; lock < i && lock < batch->lock_count; lock++) {
            speed -= *coupling_at(batch, i, lock) * speeds[lock];
        }
        speeds[i] = speed;
    }
}

// A lock's impulse without its reaction to the rows after it. Only this part may give: a limit on a long arm counts on
// the whole reaction, and a small body that got less would be thrown about.
LANE_INLINE lane own_load(joint_batch *batch, int lock) {
    lane load = batch->rows[lock].impulse;
    for (int later = lock + 1; later < batch->row_count; later++) {
        load += *coupling_at(batch, later, lock) * batch->rows[later].impulse;
    }
    return load;
}

LANE_INLINE void solve_batch(const tb_solver_view *view, joint_batch *batch, bool soft) {
    lane_screw a = gather_velocity(view, batch->bodies[0]);
    lane_screw b = gather_velocity(view, batch->bodies[1]);
    lane speeds[TB_MAX_JOINT_ROWS];
    lane changes[TB_MAX_JOINT_ROWS];
    reduce_speeds(view, batch, a, b, speeds, soft);

    for (int i = batch->lock_count; i < batch->row_count; i++) {
        joint_row *row = &batch->rows[i];
        for (int earlier = batch->lock_count; earlier < i; earlier++) {
            speeds[i] += *coupling_at(batch, i, earlier) * changes[earlier];
        }
        if (soft) {
            row->earlier_value = row->value;
        }
        changes[i] = solve_goal(view, row, speeds[i], soft) - row->impulse;
    }
    for (int lock = batch->lock_count - 1; lock >= 0; lock--) {
        changes[lock] = -speeds[lock] * batch->rows[lock].inverse_pivot;
        if (soft) {
            lane load = own_load(batch, lock);
            changes[lock] = view->joint_softness.share * (load + changes[lock]) - load;
        }
        for (int later = lock + 1; later < batch->row_count; later++) {
            changes[lock] -= *coupling_at(batch, later, lock) * changes[later];
        }
    }
    for (int i = 0; i < batch->row_count; i++) {
        batch->rows[i].impulse += changes[i];
    }
    push(view, batch, a, b, changes);
}

static void solve(const tb_solver_view *view, const tb_stage *stage, void *batches, size_t begin, size_t end) {
    (void)stage;
    for (size_t index = begin; index < end; index++) {
        solve_batch(view, (joint_batch *)batches + index, true);
    }
}

static void relax(const tb_solver_view *view, const tb_stage *stage, void *batches, size_t begin, size_t end) {
    (void)stage;
    for (joint_batch *batch = (joint_batch *)batches + begin; batch < (joint_batch *)batches + end; batch++) {
        TB_WIDE(tb_measure_joints)(view, batch);
        solve_batch(view, batch, false);
        for (int i = 0; i < batch->row_count; i++) {
            const joint_row *row = &batch->rows[i];
            batch->force = lane3_add_scaled(batch->force, row->linear, row->impulse);
            batch->torque = lane3_add_scaled(batch->torque, lane3_sub(row->direction, row->linear), row->impulse);
        }
    }
}

static void store_impulses(const tb_stage *stage, size_t index, const joint_batch *batch, int row) {
    float impulses[TB_LANES];
    lane settled = settle(batch->rows[row].impulse);
    memcpy(impulses, &settled, sizeof impulses);
    for (size_t i = 0, at = index * TB_LANES; i < TB_LANES && at < stage->count; i++, at++) {
        tb_joint_row *stored = (tb_joint_row *)stored_row(stage->links[at].record, batch, row);
        if (stored) {
            stored->goal.impulse = impulses[i];
        }
    }
}

static void finish(const tb_solver_view *view, const tb_stage *stage, void *batches, size_t begin, size_t end) {
    for (size_t index = begin; index < end; index++) {
        const joint_batch *batch = (joint_batch *)batches + index;
        lane_mask has_angles = lane_zero() > 0.0f;
        for (int i = 0; i < batch->row_count; i++) {
            store_impulses(stage, index, batch, i);
            has_angles |= batch->rows[i].measure == (float)TB_MEASURE_ANGLE;
        }
        lane3 force = settle3(lane3_scale(batch->force, lane_splat(1 / view->tick_time)));
        lane3 torque = settle3(lane3_scale(batch->torque, lane_splat(1 / view->tick_time)));
        lane twist = settle(lane_where(has_angles, batch->twist));
        scatter_field(stage, index, offsetof(tb_joint_rows, outcome),
                      (lane_row){{force.x, force.y, force.z, twist, torque.x, torque.y, torque.z, lane_zero()}});
    }
}

static size_t annex_size(tb_needs needs) {
    size_t rows = (size_t)needs.joint_locks + (size_t)needs.other_joint_rows;
    return rows * sizeof(joint_row) + (rows * (rows + 1) / 2 + 1) * sizeof(lane);
}

const tb_kernel_part TB_WIDE(tb_joint_part) = {
    .batch_size = sizeof(joint_batch),
    .annex_size = annex_size,
    .passes = {[TB_PASS_PREPARE] = prepare,
               [TB_PASS_WARM_START] = warm_start,
               [TB_PASS_SOLVE] = solve,
               [TB_PASS_RELAX] = relax,
               [TB_PASS_FINISH] = finish},
};
