// What the kernel's parts share: moving bodies in and out of lanes, and scaling by inertia.
#pragma once

#include "sim/dynamics/kernel/kernel.h"
#include "sim/math/lane_vector.h"

// Each width's copy of a symbol has the width at its end.
#define TB_PASTE(name, width) name##_##width
#define TB_WITH_WIDTH(name, width) TB_PASTE(name, width)
#define TB_WIDE(name) TB_WITH_WIDTH(name, TB_LANES)

extern const tb_kernel_part TB_WIDE(tb_body_part), TB_WIDE(tb_joint_part), TB_WIDE(tb_contact_part),
    TB_WIDE(tb_static_contact_part);

typedef struct lane_screw {
    lane3 linear, angular;
} lane_screw;

// A lower triangular matrix.
typedef struct lane_factor {
    lane xx, yx, yy, zx, zy, zz;
} lane_factor;

// How a body answers an impulse.
typedef struct lane_response {
    lane_factor factor;
    lane3 inverse_mass; // along each world axis
    lane yields;        // 1 for a dynamic body, else 0
} lane_response;

// The row at `first`, in the records that are `indices` strides further on.
LANE_INLINE lane_row gather_indexed(const void *first, size_t stride, const uint32_t indices[TB_LANES]) {
    const void *records[TB_LANES];
#pragma GCC unroll 16
    for (int i = 0; i < TB_LANES; i++) {
        records[i] = (const char *)first + indices[i] * stride;
    }
    return lane_gather(records);
}

LANE_INLINE void scatter_indexed(void *first, size_t stride, const uint32_t indices[TB_LANES], lane_row row) {
    void *records[TB_LANES];
#pragma GCC unroll 16
    for (int i = 0; i < TB_LANES; i++) {
        records[i] = (char *)first + indices[i] * stride;
    }
    lane_scatter(records, row);
}

// The row `offset` bytes into each record.
LANE_INLINE lane_row gather_field(const void *const records[TB_LANES], size_t offset) {
    const void *fields[TB_LANES];
#pragma GCC unroll 16
    for (int i = 0; i < TB_LANES; i++) {
        fields[i] = (const char *)records[i] + offset;
    }
    return lane_gather(fields);
}

// Writes a row `offset` bytes into the record of each link in a batch.
LANE_INLINE void scatter_field(const tb_stage *stage, size_t batch, size_t offset, lane_row row) {
    float spare[8];
    void *fields[TB_LANES];
    for (size_t i = 0, link = batch * TB_LANES; i < TB_LANES; i++, link++) {
        fields[i] = link < stage->count ? (void *)((char *)stage->links[link].record + offset) : spare;
    }
    lane_scatter(fields, row);
}

LANE_INLINE lane_screw screw_from_row(lane_row row) {
    return (lane_screw){ROW_VECTOR(row, tb_screw, linear), ROW_VECTOR(row, tb_screw, angular)};
}

// The unused fields repeat their neighbours, which costs nothing.
LANE_INLINE lane_row row_from_screw(lane_screw s) {
    return (lane_row){
        {s.linear.x, s.linear.y, s.linear.z, s.linear.z, s.angular.x, s.angular.y, s.angular.z, s.angular.z}};
}

LANE_INLINE lane_screw gather_velocity(const tb_solver_view *view, const uint32_t bodies[TB_LANES]) {
    return screw_from_row(gather_indexed(&view->motions->velocity, sizeof(tb_solver_motion), bodies));
}

LANE_INLINE void scatter_velocity(const tb_solver_view *view, const uint32_t bodies[TB_LANES], lane_screw velocity) {
    scatter_indexed(&view->motions->velocity, sizeof(tb_solver_motion), bodies, row_from_screw(velocity));
}

LANE_INLINE lane_screw gather_warm_start(const tb_solver_view *view, const uint32_t bodies[TB_LANES]) {
    return screw_from_row(gather_indexed(view->warm_starts, sizeof(tb_screw), bodies));
}

LANE_INLINE void scatter_warm_start(const tb_solver_view *view, const uint32_t bodies[TB_LANES], lane_screw change) {
    scatter_indexed(view->warm_starts, sizeof(tb_screw), bodies, row_from_screw(change));
}

LANE_INLINE lane_screw gather_shift(const tb_solver_view *view, const uint32_t bodies[TB_LANES]) {
    return screw_from_row(gather_indexed(&view->motions->shift, sizeof(tb_solver_motion), bodies));
}

LANE_INLINE lane_row gather_turn(const tb_solver_view *view, const uint32_t bodies[TB_LANES]) {
    return gather_indexed(&view->poses->turn, sizeof(tb_solver_pose), bodies);
}

LANE_INLINE lane_response gather_response(const tb_solver_view *view, const uint32_t bodies[TB_LANES]) {
    lane_row row = gather_indexed(&view->poses->response, sizeof(tb_solver_pose), bodies);
    lane inverse_mass = ROW_FLOAT(row, struct tb_solver_response, inverse_mass);
    lane xyz = ROW_FLOAT(row, struct tb_solver_response, free_axes);
    lane xy = lane_select(xyz >= 4.0f, xyz - 4.0f, xyz);
    lane x = lane_select(xy >= 2.0f, xy - 2.0f, xy);
    return (lane_response){
        {row.at[0], row.at[1], row.at[2], row.at[3], row.at[4], row.at[5]},
        {x * inverse_mass, lane_where(xy >= 2.0f, inverse_mass), lane_where(xyz >= 4.0f, inverse_mass)},
        lane_where(inverse_mass > 0.0f, lane_splat(1))};
}

// With a response's factor, this takes a torque or an angular Jacobian to the solver's scaled terms.
LANE_INLINE lane3 factor_apply(const lane_factor *f, lane3 v) {
    return (lane3){f->xx * v.x, f->yx * v.x + f->yy * v.y, f->zx * v.x + f->zy * v.y + f->zz * v.z};
}

// With a response's factor, this takes a scaled angular velocity back to radians a second.
LANE_INLINE lane3 factor_apply_transposed(const lane_factor *f, lane3 v) {
    return (lane3){f->xx * v.x + f->yx * v.y + f->zx * v.z, f->yy * v.y + f->zy * v.z, f->zz * v.z};
}

// For whatever outlives the tick. A batch does the work of its fullest lane, so other lanes add zeros that a narrower
// batch would not, and that can change the sign of a zero. This clears the sign, and with it denormals and overflow.
LANE_INLINE lane settle(lane value) {
    lane size = lane_abs(value);
    return lane_where((size > 1e-25f) & (size < 1e30f), value);
}

LANE_INLINE lane3 settle3(lane3 v) {
    return (lane3){settle(v.x), settle(v.y), settle(v.z)};
}

// `after_batches` is the end of the stage's batches.
LANE_INLINE void *annex_of(const tb_stage *stage, void *after_batches, size_t index) {
    return stage->annex_size > 0 ? (char *)after_batches + index * stage->annex_size : NULL;
}
