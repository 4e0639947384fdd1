// Solving contacts: sequential impulses, with soft overlap and speculative gaps.
#include "sim/dynamics/kernel/contact_batch.h"
#include "sim/dynamics/tuning.h"

// A flat face that bounces needs its points to agree, or it leaves with a spin.
enum {
    BOUNCE_ITERATIONS = 6
};

LANE_INLINE void scatter_velocities(const tb_solver_view *view, const contact_batch *batch, const lane_pair *pair,
                                    bool paired) {
    if (paired) {
        scatter_velocity(view, batch->a, pair->a);
    }
    scatter_velocity(view, batch->b, pair->b);
}

// The same Jacobians that give a point's speed from the velocities give its travel from the shifts.
LANE_INLINE void update_separations(const tb_solver_view *view, contact_batch *batch, bool paired) {
    lane_screw still = {lane3_zero(), lane3_zero()};
    lane_pair shifts = {paired ? gather_shift(view, batch->a) : still, gather_shift(view, batch->b)};
    lane linear = lane3_dot(batch->normal, linear_difference(&shifts, paired));
    for (int i = 0; i < batch->point_count; i++) {
        contact_point *point = &batch->points[i];
        point->separation = point->first_separation + (linear + angular_difference(&shifts, &point->arms, paired));
    }
}

// What one point's impulse would be if the others kept theirs, and how much of their changes it must take back.
typedef struct point_goal {
    lane impulse;
    lane mass;
} point_goal;

// A gap may close within the sub-step but no faster. Overlap is pushed out by a spring if `soft`, else only held.
LANE_INLINE point_goal goal_of(const tb_solver_view *view, const contact_point *point, lane speed, bool soft) {
    lane bias = lane_max(point->separation, lane_zero()) * view->substep_rate;
    if (!soft) {
        return (point_goal){point->impulse - point->mass * (speed + bias), point->mass};
    }
    lane_mask apart = point->separation > 0.0f;
    lane push = lane_max(point->separation * view->contact_softness.bias_rate, lane_splat(-TB_MAX_PUSH_SPEED));
    lane share = lane_select(apart, lane_splat(1), lane_splat(view->contact_softness.share));
    return (point_goal){share * (point->impulse - point->mass * (speed + lane_select(apart, bias, push))),
                        share * point->mass};
}

// Sweeps the points twice before it touches the bodies. One sweep would favour the first point, and so lean a tower.
LANE_INLINE void solve_points_of(const tb_solver_view *view, contact_batch *batch, lane_pair *pair, int count,
                                 bool soft, bool paired) {
    lane linear = lane3_dot(batch->normal, linear_difference(pair, paired));
    point_goal goals[TB_MAX_POINTS];
    lane impulses[TB_MAX_POINTS];
    lane changes[TB_MAX_POINTS];
#pragma GCC unroll 4
    for (int i = 0; i < count; i++) {
        const contact_point *point = &batch->points[i];
        goals[i] = goal_of(view, point, linear + angular_difference(pair, &point->arms, paired), soft);
    }
#pragma GCC unroll 8
    for (int turn = 0; turn < 2 * count; turn++) {
        int i = turn % count;
        fetch_next((const char *)batch->points + turn * sizeof(contact_point) / 2, sizeof(contact_point) / 2);
        lane wanted = goals[i].impulse;
#pragma GCC unroll 4
        for (int j = 0; j < count; j++) {
            if (j != i && j < turn) {
                wanted -= goals[i].mass * batch->couplings[coupling_index(i, j)] * changes[j];
            }
        }
        impulses[i] = lane_max(wanted, lane_zero());
        changes[i] = impulses[i] - batch->points[i].impulse;
    }
    fetch_next(batch->couplings, count * (count - 1) / 2 * sizeof(lane));
    lane total = lane_zero();
#pragma GCC unroll 4
    for (int i = 0; i < count; i++) {
        batch->points[i].impulse = impulses[i];
        push_angular(batch, pair, &batch->points[i].arms, changes[i], paired);
        total += changes[i];
    }
    push_linear(batch, pair, lane3_scale(batch->normal, total), paired);
}

// Makes the count a constant, so that the loops unroll and everything stays in registers.
LANE_INLINE void solve_points(const tb_solver_view *view, contact_batch *batch, lane_pair *pair, bool soft,
                              bool paired) {
    if (batch->point_count == 4) {
        solve_points_of(view, batch, pair, 4, soft, paired);
    } else if (batch->point_count == 3) {
        solve_points_of(view, batch, pair, 3, soft, paired);
    } else if (batch->point_count == 2) {
        solve_points_of(view, batch, pair, 2, soft, paired);
    } else {
        solve_points_of(view, batch, pair, 1, soft, paired);
    }
}

LANE_INLINE void solve_twist(contact_batch *batch, lane_pair *pair, lane limit, bool paired) {
    contact_friction *friction = &batch->friction;
    lane speed = angular_difference(pair, &friction->twist_arms, paired);
    lane impulse = lane_clamp(friction->twist_impulse - friction->twist_mass * speed, -limit, limit);
    push_angular(batch, pair, &friction->twist_arms, impulse - friction->twist_impulse, paired);
    friction->twist_impulse = impulse;
}

// What to scale an impulse in the tangent plane by to keep it within `limit`.
LANE_INLINE lane share_within(lane impulse_0, lane impulse_1, lane limit) {
    lane size = lane_sqrt(impulse_0 * impulse_0 + impulse_1 * impulse_1);
    return lane_select(size > limit, limit / size, lane_splat(1));
}

LANE_INLINE void solve_rolling(contact_batch *batch, lane_pair *pair, lane limit, bool paired) {
    contact_rolling *rolling = &batch->annex->rolling;
    lane wanted[2];
    for (int i = 0; i < 2; i++) {
        wanted[i] = rolling->impulses[i] - rolling->mass * angular_difference(pair, &rolling->arms[i], paired);
    }
    lane share = lane_where(limit > 0.0f, share_within(wanted[0], wanted[1], limit));
    for (int i = 0; i < 2; i++) {
        push_angular(batch, pair, &rolling->arms[i], wanted[i] * share - rolling->impulses[i], paired);
        rolling->impulses[i] = wanted[i] * share;
    }
}

LANE_INLINE void solve_sliding(contact_batch *batch, lane_pair *pair, lane load, bool paired) {
    contact_friction *friction = &batch->friction;
    lane3 linear = linear_difference(pair, paired);
    lane speed_0 = lane3_dot(friction->tangents[0], linear) + angular_difference(pair, &friction->arms[0], paired);
    lane speed_1 = lane3_dot(friction->tangents[1], linear) + angular_difference(pair, &friction->arms[1], paired);

    // The impulse that would stop the sliding.
    lane stop_1 = friction->masses[1] * (speed_1 - friction->coupling * speed_0);
    lane stop_0 = friction->masses[0] * speed_0 - friction->coupling * stop_1;
    lane impulse_0 = friction->impulses[0] - stop_0;
    lane impulse_1 = friction->impulses[1] - stop_1;

    // Past the limit, friction must oppose the sliding, which that impulse does not where the two masses differ.
    fetch_next((const char *)friction + sizeof *friction / 2, sizeof *friction / 2);
    lane limit = friction->static_coefficient * load;
    lane_mask slips = impulse_0 * impulse_0 + impulse_1 * impulse_1 > limit * limit;
    lane slip_0 = friction->impulses[0] - friction->slip_mass * speed_0;
    lane slip_1 = friction->impulses[1] - friction->slip_mass * speed_1;
    lane share = share_within(slip_0, slip_1, friction->coefficient * load);
    impulse_0 = lane_select(slips, slip_0 * share, impulse_0);
    impulse_1 = lane_select(slips, slip_1 * share, impulse_1);

    lane change_0 = impulse_0 - friction->impulses[0];
    lane change_1 = impulse_1 - friction->impulses[1];
    friction->impulses[0] = impulse_0;
    friction->impulses[1] = impulse_1;
    push_angular(batch, pair, &friction->arms[0], change_0, paired);
    push_angular(batch, pair, &friction->arms[1], change_1, paired);
    push_linear(batch, pair,
                lane3_add_scaled(lane3_scale(friction->tangents[0], change_0), friction->tangents[1], change_1),
                paired);
}

LANE_INLINE void solve_friction(contact_batch *batch, lane_pair *pair, bool paired) {
    lane load = lane_zero();
    lane leverage = lane_zero();
    for (int i = 0; i < batch->point_count; i++) {
        load += batch->points[i].impulse;
        leverage += batch->points[i].impulse * batch->points[i].lever;
    }
    batch->load += load;
    if (batch->resists_rolling) {
        solve_rolling(batch, pair, batch->rolling_lever * load, paired);
    }
    fetch_next(&batch->friction, sizeof(contact_friction) / 2);
    solve_twist(batch, pair, batch->friction.coefficient * leverage + batch->rolling_lever * load, paired);
    solve_sliding(batch, pair, load, paired);
}

LANE_INLINE void note_loads(contact_batch *batch) {
    for (int i = 0; batch->bounces && i < batch->point_count; i++) {
        batch->annex->bounce[i].load += batch->points[i].impulse;
    }
}

// Friction waits for the relax pass. Solved here too, it rocks the bodies just before they move, and walls sway.
LANE_INLINE void solve(const tb_solver_view *view, contact_batch *batch, bool paired) {
    fetch_next(batch, offsetof(contact_batch, points));
    lane_pair pair = gather_velocities(view, batch, paired);
    solve_points(view, batch, &pair, true, paired);
    scatter_velocities(view, batch, &pair, paired);
    note_loads(batch);
}

LANE_INLINE void relax(const tb_solver_view *view, contact_batch *batch, bool paired) {
    fetch_next(batch, offsetof(contact_batch, points));
    update_separations(view, batch, paired);
    lane_pair pair = gather_velocities(view, batch, paired);
    solve_points(view, batch, &pair, false, paired);
    solve_friction(batch, &pair, paired);
    scatter_velocities(view, batch, &pair, paired);
    if (!view->is_last_substep) {
        add_to_warm_starts(view, batch, paired);
    }
    note_loads(batch);
}

// These impulses stay out of the next tick's warm start, where they would strike again.
LANE_INLINE void bounce(const tb_solver_view *view, contact_batch *batch, bool paired) {
    if (!batch->bounces) {
        return;
    }
    lane_pair pair = gather_velocities(view, batch, paired);
    lane load = lane_zero();
    for (int i = 0; i < batch->point_count; i++) {
        load += batch->annex->bounce[i].load;
    }
    for (int turn = 0; turn < BOUNCE_ITERATIONS * batch->point_count; turn++) {
        const contact_point *point = &batch->points[turn % batch->point_count];
        contact_bounce *rebound = &batch->annex->bounce[turn % batch->point_count];
        lane speed = lane3_dot(batch->normal, linear_difference(&pair, paired)) +
                     angular_difference(&pair, &point->arms, paired);
        lane_mask reached = (rebound->load > 0.0f) | ((load > 0.0f) & (point->separation < TB_SLOP));
        lane wanted = lane_max(rebound->impulse + point->mass * (rebound->speed - speed), lane_zero());
        lane change = lane_where(reached & (rebound->speed > 0.0f), wanted - rebound->impulse);
        rebound->impulse += change;
        batch->load += change;
        push_angular(batch, &pair, &point->arms, change, paired);
        push_linear(batch, &pair, lane3_scale(batch->normal, change), paired);
    }
    scatter_velocities(view, batch, &pair, paired);
}

// Defines the pass `name`, which calls `function` on each batch.
#define DEFINE_PASS(name, function, paired)                                                                            \
    static void name(const tb_solver_view *view, const tb_stage *stage, void *batches, size_t begin, size_t end) {     \
        (void)stage;                                                                                                   \
        for (size_t index = begin; index < end; index++) {                                                             \
            function(view, (contact_batch *)batches + index, paired);                                                  \
        }                                                                                                              \
    }

DEFINE_PASS(solve_paired, solve, true)
DEFINE_PASS(relax_paired, relax, true)
DEFINE_PASS(bounce_paired, bounce, true)
DEFINE_PASS(solve_static, solve, false)
DEFINE_PASS(relax_static, relax, false)
DEFINE_PASS(bounce_static, bounce, false)

static size_t annex_size(tb_needs needs) {
    return needs.bounces || needs.resists_rolling ? sizeof(contact_annex) : 0;
}

const tb_kernel_part TB_WIDE(tb_contact_part) = {
    .batch_size = sizeof(contact_batch),
    .annex_size = annex_size,
    .passes = {[TB_PASS_PREPARE] = TB_WIDE(tb_prepare_contacts),
               [TB_PASS_SOLVE] = solve_paired,
               [TB_PASS_RELAX] = relax_paired,
               [TB_PASS_BOUNCE] = bounce_paired,
               [TB_PASS_FINISH] = TB_WIDE(tb_finish_contacts)},
};

const tb_kernel_part TB_WIDE(tb_static_contact_part) = {
    .batch_size = sizeof(contact_batch),
    .annex_size = annex_size,
    .passes = {[TB_PASS_PREPARE] = TB_WIDE(tb_prepare_static_contacts),
               [TB_PASS_SOLVE] = solve_static,
               [TB_PASS_RELAX] = relax_static,
               [TB_PASS_BOUNCE] = bounce_static,
               [TB_PASS_FINISH] = TB_WIDE(tb_finish_contacts)},
};
