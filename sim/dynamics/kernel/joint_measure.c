// A joint's geometry: what each row measures, and its Jacobian.
#include "sim/dynamics/kernel/joint_batch.h"

// A row that the rows before it leave less than this share of its own mobility is redundant, and gets no impulse.
#define REDUNDANT_SHARE 1e-6f

// A value, and the direction in A's frame along or about which it grows.
typedef struct reading {
    lane value;
    lane3 gradient;
} reading;

typedef struct joint_pose {
    lane_mat3 axes_a;
    lane3 arm_a, arm_b; // from each centre to its own anchor
    lane3 offset;       // between the anchors, in world axes
    lane_quat turn;     // of B's frame in A's, by the shorter way
    reading angles[3];  // twist, and swing about Y and Z
} joint_pose;

LANE_INLINE lane wrap_angle(lane angle) {
    return angle - (2 * TB_PI) * lane_round(angle * (0.5f / TB_PI));
}

// Splits the turn into a twist about X followed by a swing, and gives the swing as a rotation vector.
LANE_INLINE void measure_angles(joint_batch *batch, joint_pose *pose) {
    lane3 v = pose->turn.vector;
    lane w = pose->turn.w;
    lane cosine_squared = lane_max(w * w + v.x * v.x, lane_splat(1e-4f)); // of half the swing
    lane3 tangent = lane3_scale((lane3){lane_zero(), w * v.y - v.x * v.z, w * v.z + v.x * v.y}, 1.0f / cosine_squared);
    batch->twist += wrap_angle(2.0f * lane_atan2(v.x, w) - batch->twist);
    pose->angles[0] = (reading){batch->twist, {lane_splat(1), tangent.z, -tangent.y}};

    lane size = lane3_length(tangent);
    lane swing = 2.0f * lane_atan2(size, lane_splat(1));
    lane_mask swung = size > 1e-6f;
    lane3 axis = lane3_select(swung, lane3_scale(tangent, 1.0f / size), lane3_splat(tb_axis(1)));

    // Turning about `across` moves the swing's axis round X: it is (swing / sin swing) * (B's X cross the axis).
    lane cotangent_term = lane_select(swung, swing * (1.0f - size * size) / (2.0f * size), lane_splat(1));
    lane3 across = {swing, -axis.z * cotangent_term, axis.y * cotangent_term};
    pose->angles[1] = (reading){swing * axis.y, lane3_sub_scaled(lane3_scale(axis, axis.y), across, axis.z)};
    pose->angles[2] = (reading){swing * axis.z, lane3_add_scaled(lane3_scale(axis, axis.z), across, axis.y)};
}

LANE_INLINE void measure_pose(const tb_solver_view *view, joint_batch *batch, joint_pose *pose) {
    lane3 centers[2];
    lane3 shifts[2];
    lane3 arms[2];
    lane_quat frames[2];
    for (int i = 0; i < 2; i++) {
        lane_row turn = gather_turn(view, batch->bodies[i]);
        lane_quat rotation = ROW_QUAT(turn, struct tb_solver_turn, rotation);
        centers[i] = ROW_VECTOR(turn, struct tb_solver_turn, center);
        shifts[i] = gather_shift(view, batch->bodies[i]).linear;
        arms[i] = lane_rotate(rotation, batch->ends[i].anchor);
        frames[i] = lane_quat_mul(rotation, batch->ends[i].rotation);
    }
    pose->axes_a = lane_mat3_from_quat(frames[0]);
    pose->offset = lane3_add(lane3_add(lane3_sub(centers[1], centers[0]), lane3_sub(arms[1], arms[0])),
                             lane3_sub(shifts[1], shifts[0]));
    pose->arm_a = arms[0];
    pose->arm_b = arms[1];

    lane_quat turn = lane_quat_mul(lane_quat_inverse(frames[0]), frames[1]);
    lane sign = lane_select(turn.w < 0.0f, lane_splat(-1), lane_splat(1));
    pose->turn = (lane_quat){lane3_scale(turn.vector, sign), turn.w * sign};
}

LANE_INLINE reading length_of(lane3 v) {
    lane length = lane3_length(v);
    return (reading){length, lane3_scale(v, lane_where(length > 1e-9f, 1.0f / length))};
}

LANE_INLINE reading read_measure(const joint_pose *pose, lane3 axes, tb_measure measure) {
    if (measure == TB_MEASURE_OFFSET) {
        return (reading){lane3_dot(lane_mat3_apply_transposed(&pose->axes_a, pose->offset), axes), axes};
    }
    if (measure == TB_MEASURE_DISTANCE) {
        return length_of(lane3_mul(lane_mat3_apply_transposed(&pose->axes_a, pose->offset), axes));
    }
    if (measure == TB_MEASURE_ANGLE) {
        const reading *angles = pose->angles;
        lane_mat3 gradients = {angles[0].gradient, angles[1].gradient, angles[2].gradient};
        return (reading){lane3_dot((lane3){angles[0].value, angles[1].value, angles[2].value}, axes),
                         lane_mat3_apply(&gradients, axes)};
    }
    if (measure == TB_MEASURE_CONE) {
        lane3 turned = lane_rotate(pose->turn, axes);
        reading sine = length_of(lane3_cross(axes, turned));
        return (reading){lane_atan2(sine.value, lane3_dot(axes, turned)), sine.gradient};
    }
    reading sine = length_of(pose->turn.vector);
    return (reading){2.0f * lane_atan2(sine.value, pose->turn.w), sine.gradient};
}

LANE_INLINE void measure_row(const joint_batch *batch, const joint_pose *pose, joint_row *row, bool is_lock) {
    row->value = lane3_dot(pose->offset, row->axes);
    row->direction = row->axes;
#pragma GCC unroll 8
    for (tb_measure measure = TB_MEASURE_OFFSET; measure <= TB_MEASURE_TURN; measure++) {
        lane_mask wanted = row->measure == (float)measure;
        if (lane_any(wanted)) {
            reading read = read_measure(pose, row->axes, measure);
            if (is_lock && measure == TB_MEASURE_ANGLE) {
                read.value = row->min + wrap_angle(read.value - row->min);
            }
            row->value = lane_select(wanted, read.value, row->value);
            row->direction = lane3_select(wanted, lane_mat3_apply(&pose->axes_a, read.gradient), row->direction);
        }
    }
    lane_mask angular = row->measure >= (float)TB_MEASURE_ANGLE;
    row->linear = lane3_select(angular, lane3_zero(), row->direction);

    // An axis of A's frame turns with A, so its lever reaches to B's anchor. A world axis must do without that, or the
    // gap of an overloaded joint would become a lever and throw the load.
    lane_mask is_shared_point = row->measure == (float)TB_MEASURE_WORLD_OFFSET;
    lane3 arm_a = lane3_select(is_shared_point, pose->arm_a, lane3_add(pose->arm_a, pose->offset));
    row->arm_a = factor_apply(&batch->ends[0].response.factor,
                              lane3_select(angular, row->direction, lane3_cross(arm_a, row->direction)));
    row->arm_b = factor_apply(&batch->ends[1].response.factor,
                              lane3_select(angular, row->direction, lane3_cross(pose->arm_b, row->direction)));
}

// Fills row `index` of the coupling, and eliminates the locks before it.
LANE_INLINE void factor_row(joint_batch *batch, int index) {
    joint_row *row = &batch->rows[index];
    const lane_response *a = &batch->ends[0].response;
    const lane_response *b = &batch->ends[1].response;
    lane3 linear = lane3_mul(row->linear, lane3_add(a->inverse_mass, b->inverse_mass));
    lane3 arm_a = lane3_scale(row->arm_a, a->yields);
    lane3 arm_b = lane3_scale(row->arm_b, b->yields);

    lane *entries = coupling_at(batch, index, 0);
    lane reduced[TB_MAX_LOCKS];
    lane own = lane_zero();
    for (int column = 0; column <= index; column++) {
        const joint_row *other = &batch->rows[column];
        own = lane3_dot(linear, other->linear) + (lane3_dot(arm_a, other->arm_a) + lane3_dot(arm_b, other->arm_b));
        lane entry = own;
        for (int lock = 0; lock < column && lock < batch->lock_count; lock++) {
            entry -= reduced[lock] * *coupling_at(batch, column, lock);
        }
        if (column < index && column < batch->lock_count) {
            reduced[column] = entry;
            entry *= other->inverse_pivot;
        }
        entries[column] = entry;
    }
    row->inverse_pivot = lane_where(entries[index] > REDUNDANT_SHARE * own, lane_inverse(entries[index]));
}

void TB_WIDE(tb_measure_joints)(const tb_solver_view *view, joint_batch *batch) {
    joint_pose pose;
    measure_pose(view, batch, &pose);
    if (batch->has_angles) {
        measure_angles(batch, &pose);
    } else {
        memset(pose.angles, 0, sizeof pose.angles);
    }
    for (int i = 0; i < batch->row_count; i++) {
        measure_row(batch, &pose, &batch->rows[i], i < batch->lock_count);
        factor_row(batch, i);
    }
}
