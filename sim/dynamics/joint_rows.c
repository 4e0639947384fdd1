#include "sim/dynamics/joint_rows.h"

// Stands for no bound, and still leaves room to multiply by a rate and a mass.
#define UNBOUNDED 1e12f

typedef struct row_builder {
    tb_joint_rows *out;
    int twist_axis;     // the joint's axis that the solver sees as X
    unsigned locked[2]; // linear and angular axes
    tb_vec3 locked_at[2];
    tb_joint_row others[TB_MAX_JOINT_ROWS - TB_MAX_LOCKS];
    int other_count;
} row_builder;

static bool is_single(unsigned axes) {
    return (axes & (axes - 1)) == 0;
}

static bool is_hard(const tb_joint_limit *limit) {
    return limit->stiffness == 0;
}

// Holding several axes to a distance or angle of 0 is the same as holding each of them there.
static bool is_per_axis(const tb_joint_limit *limit) {
    return is_single(limit->axes) || limit->max <= 0;
}

// Twist is well defined at any angle, and swing only short of half a turn, so the freest axis must be the twist.
static int choose_twist_axis(const tb_joint_options *options) {
    float ranges[3] = {FLT_MAX, FLT_MAX, FLT_MAX};
    for (const tb_joint_limit *limit = options->limits; limit < options->limits + options->limit_count; limit++) {
        if (limit->angular && __builtin_popcount(limit->axes) == 2) {
            return __builtin_ctz(TB_XYZ & ~limit->axes);
        }
        if (limit->angular && is_single(limit->axes)) {
            ranges[__builtin_ctz(limit->axes)] = tb_maxf(fabsf(limit->min), fabsf(limit->max));
        }
    }
    int best = 0;
    for (int axis = 1; axis < 3; axis++) {
        bool is_driven = options->angular_drives[axis].max_force > 0 && options->angular_drives[best].max_force == 0;
        best = ranges[axis] > ranges[best] || (ranges[axis] == ranges[best] && is_driven) ? axis : best;
    }
    return best;
}

static tb_vec3 solver_axes(const row_builder *builder, unsigned axes) {
    axes = (axes | axes << 3) >> builder->twist_axis;
    return tb_v3((float)(axes & 1), (float)(axes >> 1 & 1), (float)(axes >> 2 & 1));
}

static struct tb_row_goal make_goal(const row_builder *builder, tb_measure measure, unsigned axes, float min,
                                    float max) {
    return (struct tb_row_goal){
        .axes = solver_axes(builder, axes),
        .measure = (float)measure,
        .min = tb_maxf(min, -UNBOUNDED),
        .max = tb_minf(max, UNBOUNDED),
    };
}

static void add_other(row_builder *builder, struct tb_row_goal goal, struct tb_row_strength strength) {
    if (builder->other_count < TB_MAX_JOINT_ROWS - TB_MAX_LOCKS) {
        builder->others[builder->other_count++] = (tb_joint_row){goal, strength};
    }
}

static void add_axis_limit(row_builder *builder, const tb_joint_limit *limit, int axis,
                           struct tb_row_strength strength) {
    float min = is_single(limit->axes) ? limit->min : 0;
    float max = is_single(limit->axes) ? limit->max : 0;
    unsigned *locked = &builder->locked[limit->angular];
    if (is_hard(limit) && min == max && !(*locked >> axis & 1)) {
        *locked |= 1U << axis;
        builder->locked_at[limit->angular] = tb_add_scaled(builder->locked_at[limit->angular], tb_axis(axis), min);
    } else {
        tb_measure measure = limit->angular ? TB_MEASURE_ANGLE : TB_MEASURE_OFFSET;
        add_other(builder, make_goal(builder, measure, 1U << axis, min, max), strength);
    }
}

static void add_limit(row_builder *builder, const tb_joint_limit *limit) {
    struct tb_row_strength strength = {
        .stiffness = limit->stiffness,
        .damping = is_hard(limit) ? 0 : limit->damping,
        .max_force = 1e30f,
    };
    if (is_per_axis(limit)) {
        for (unsigned axes = limit->axes; axes != 0; axes &= axes - 1) {
            add_axis_limit(builder, limit, __builtin_ctz(axes), strength);
        }
        return;
    }
    // A length cannot go below 0, so a bound there would only get in the way.
    float min = limit->min > 0 ? limit->min : -UNBOUNDED;
    bool is_cone = limit->angular && limit->axes != TB_XYZ;
    tb_measure measure = is_cone ? TB_MEASURE_CONE : limit->angular ? TB_MEASURE_TURN : TB_MEASURE_DISTANCE;
    unsigned axes = is_cone ? TB_XYZ & ~limit->axes : limit->axes;
    add_other(builder, make_goal(builder, measure, axes, min, limit->max), strength);
}

static void add_drives(row_builder *builder, const tb_joint_drive drives[3], tb_measure measure) {
    for (int axis = 0; axis < 3; axis++) {
        const tb_joint_drive *drive = &drives[axis];
        if (drive->max_force > 0) {
            struct tb_row_goal goal = make_goal(builder, measure, 1U << axis, drive->position, drive->position);
            goal.velocity = drive->velocity;
            add_other(builder, goal,
                      (struct tb_row_strength){.stiffness = drive->stiffness,
                                               .damping = drive->damping,
                                               .per_mass = drive->acceleration ? 1.0f : 0.0f,
                                               .is_drive = 1,
                                               .max_force = tb_minf(drive->max_force, 1e30f)});
        }
    }
}

static void add_locks(const row_builder *builder, bool angular, tb_measure measure) {
    for (unsigned axes = builder->locked[angular]; axes != 0; axes &= axes - 1) {
        int axis = __builtin_ctz(axes);
        float at = tb_component(builder->locked_at[angular], axis);
        builder->out->rows[builder->out->lock_count++] =
            (tb_joint_row){.goal = make_goal(builder, measure, 1U << axis, at, at)};
    }
}

void tb_build_joint_rows(const tb_joint_options *options, const tb_vec3 centers[2], tb_joint_rows *rows) {
    // These take X to the twist axis, and the other two along in their order.
    static const tb_quat cycles[] = {{0, 0, 0, 1}, {0.5f, 0.5f, 0.5f, 0.5f}, {-0.5f, -0.5f, -0.5f, 0.5f}};
    row_builder builder = {.out = rows, .twist_axis = choose_twist_axis(options)};
    *rows = (tb_joint_rows){.twist_axis = builder.twist_axis};
    for (int side = 0; side < 2; side++) {
        tb_transform frame = side == 0 ? options->frame_a : options->frame_b;
        rows->ends[side].anchor = tb_sub(frame.position, centers[side]);
        rows->ends[side].rotation = tb_quat_mul(tb_quat_restore(frame.rotation), cycles[builder.twist_axis]);
    }

    // Limits come after drives, so that they have the last word.
    add_drives(&builder, options->linear_drives, TB_MEASURE_OFFSET);
    add_drives(&builder, options->angular_drives, TB_MEASURE_ANGLE);
    for (int i = 0; i < options->limit_count; i++) {
        add_limit(&builder, &options->limits[i]);
    }

    // A shared point is held along world axes, where a steady load needs a steady impulse however the bodies turn.
    bool shares_point = builder.locked[0] == TB_XYZ && tb_is_zero(builder.locked_at[0]);
    add_locks(&builder, false, shares_point ? TB_MEASURE_WORLD_OFFSET : TB_MEASURE_OFFSET);
    add_locks(&builder, true, TB_MEASURE_ANGLE);
    rows->row_count = rows->lock_count;
    for (int i = 0; i < builder.other_count; i++) {
        rows->rows[rows->row_count++] = builder.others[i];
    }
}
