// Contact patches in lanes. Each has a row for each point, and friction at its centre: two rows along the surface and
// one about the normal.
//
// Functions take `paired`, a constant that is false where A is static, and the compiler drops A's half of the work.
#pragma once

#include "sim/dynamics/kernel/common.h"

// The angular Jacobians of one row, scaled by inertia.
typedef struct lane_arms {
    lane3 a, b;
} lane_arms;

typedef struct contact_point {
    lane_arms arms;
    lane mass; // 0 in a lane that lacks this point
    lane first_separation, separation;
    lane impulse;
    lane lever; // from the centre of friction
} contact_point;

typedef struct contact_friction {
    lane coefficient, static_coefficient;
    lane3 tangents[2];
    lane_arms arms[2];
    lane masses[2], coupling; // the factors of the two rows' mass matrix
    lane slip_mass;           // no more than the mass in any direction
    lane impulses[2];
    lane_arms twist_arms;
    lane twist_mass, twist_impulse;
} contact_friction;

// Two rows about the tangents.
typedef struct contact_rolling {
    lane_arms arms[2];
    lane mass;
    lane impulses[2];
} contact_rolling;

typedef struct contact_bounce {
    lane speed; // at which the point should part; 0 for no bounce
    lane load;  // the sum of its impulses, which says whether it was reached at all
    lane impulse;
} contact_bounce;

typedef struct contact_annex {
    contact_bounce bounce[TB_MAX_POINTS];
    contact_rolling rolling;
} contact_annex;

typedef struct contact_batch {
    uint32_t a[TB_LANES], b[TB_LANES];
    int point_count;               // of the fullest lane
    bool bounces, resists_rolling; // whether any lane does
    contact_annex *annex;          // NULL in a world where none can
    lane3 normal;
    lane3 inverse_mass_a, inverse_mass_b;
    lane yields_a;
    lane load; // the impulse along the normal, summed over the sub-steps
    lane rolling_lever;
    contact_point points[TB_MAX_POINTS];
    lane couplings[TB_MAX_POINTS * (TB_MAX_POINTS - 1) / 2]; // how fast one point moves for an impulse on another
    contact_friction friction;
} contact_batch;

// Both bodies' velocities, or both their shifts.
typedef struct lane_pair {
    lane_screw a, b;
} lane_pair;

// A large island's batches outgrow every cache, and the processor cannot guess the order in which a pass reads them.
// Each step of a pass therefore asks for its own part of the next batch, which spreads the fetching over the work.
LANE_INLINE void fetch_next(const void *part, size_t size) {
#pragma GCC unroll 64
    for (size_t at = 0; TB_LANES > 1 && at < size; at += 64) {
        __builtin_prefetch((const char *)part + sizeof(contact_batch) + at, 0, 2);
    }
}

LANE_INLINE int coupling_index(int one, int other) {
    return one > other ? one * (one - 1) / 2 + other : other * (other - 1) / 2 + one;
}

LANE_INLINE lane_pair gather_velocities(const tb_solver_view *view, const contact_batch *batch, bool paired) {
    lane_screw still = {lane3_zero(), lane3_zero()};
    return (lane_pair){paired ? gather_velocity(view, batch->a) : still, gather_velocity(view, batch->b)};
}

LANE_INLINE lane3 linear_difference(const lane_pair *pair, bool paired) {
    return paired ? lane3_sub(pair->b.linear, pair->a.linear) : pair->b.linear;
}

LANE_INLINE lane angular_difference(const lane_pair *pair, const lane_arms *arms, bool paired) {
    lane of_b = lane3_dot(arms->b, pair->b.angular);
    return paired ? of_b - lane3_dot(arms->a, pair->a.angular) : of_b;
}

LANE_INLINE void push_linear(const contact_batch *batch, lane_pair *pair, lane3 impulse, bool paired) {
    if (paired) {
        pair->a.linear = lane3_sub(pair->a.linear, lane3_mul(impulse, batch->inverse_mass_a));
    }
    pair->b.linear = lane3_add(pair->b.linear, lane3_mul(impulse, batch->inverse_mass_b));
}

LANE_INLINE void push_angular(const contact_batch *batch, lane_pair *pair, const lane_arms *arms, lane impulse,
                              bool paired) {
    if (paired) {
        pair->a.angular = lane3_sub_scaled(pair->a.angular, arms->a, impulse * batch->yields_a);
    }
    pair->b.angular = lane3_add_scaled(pair->b.angular, arms->b, impulse);
}

// Leaves the batch's impulses for its bodies to take at the start of the next sub-step. Summing them now, while the
// batch is at hand, saves a pass over all contacts.
LANE_INLINE void add_to_warm_starts(const tb_solver_view *view, const contact_batch *batch, bool paired) {
    lane_screw still = {lane3_zero(), lane3_zero()};
    lane_pair pair = {paired ? gather_warm_start(view, batch->a) : still, gather_warm_start(view, batch->b)};
    const contact_friction *friction = &batch->friction;
    lane total = lane_zero();
    for (int i = 0; i < batch->point_count; i++) {
        push_angular(batch, &pair, &batch->points[i].arms, batch->points[i].impulse, paired);
        total += batch->points[i].impulse;
    }
    lane3 impulse = lane3_scale(batch->normal, total);
    for (int i = 0; i < 2; i++) {
        push_angular(batch, &pair, &friction->arms[i], friction->impulses[i], paired);
        impulse = lane3_add_scaled(impulse, friction->tangents[i], friction->impulses[i]);
    }
    push_angular(batch, &pair, &friction->twist_arms, friction->twist_impulse, paired);
    for (int i = 0; batch->resists_rolling && i < 2; i++) {
        push_angular(batch, &pair, &batch->annex->rolling.arms[i], batch->annex->rolling.impulses[i], paired);
    }
    push_linear(batch, &pair, impulse, paired);
    if (paired) {
        scatter_warm_start(view, batch->a, pair.a);
    }
    scatter_warm_start(view, batch->b, pair.b);
}

tb_pass_function TB_WIDE(tb_prepare_contacts), TB_WIDE(tb_prepare_static_contacts), TB_WIDE(tb_finish_contacts);
