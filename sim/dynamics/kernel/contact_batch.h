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

typedef struct contact_batch {
    uint32_t a[TB_LANES], b[TB_LANES];
    int point_count;               // of the fullest lane
    bool bounces, resists_rolling; // whether any lane does
    lane3 normal;
    lane3 inverse_mass_a, inverse_mass_b;
    lane yields_a;
    lane load; // the impulse along the normal, summed over the sub-steps
    lane rolling_lever;
    contact_friction friction;
    contact_point points[TB_MAX_POINTS];
    lane couplings[TB_MAX_POINTS * (TB_MAX_POINTS - 1) / 2]; // how fast one point moves for an impulse on another
    contact_bounce bounce[TB_MAX_POINTS];
    contact_rolling rolling;
} contact_batch;

// Both bodies' velocities, or both their shifts.
typedef struct lane_pair {
    lane_screw a, b;
} lane_pair;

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

tb_pass_function TB_WIDE(tb_prepare_contacts), TB_WIDE(tb_prepare_static_contacts), TB_WIDE(tb_finish_contacts);
