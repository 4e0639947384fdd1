// Patches into batches, and their impulses back again.
#include "sim/base/prefetch.h"
#include "sim/dynamics/kernel/contact_batch.h"
#include "sim/dynamics/tuning.h"

// Friction acts at the centre of the points that touch. One this far off (m) no longer counts towards it.
#define TOUCH_RANGE 0.004f

// The two bodies of each patch, while it is prepared.
typedef struct patch_bodies {
    lane_response a, b;
    lane_quat rotation_a;
    lane_mat3 rotation_b;
    lane3 a_to_b; // between their centres
} patch_bodies;

// Asks for part of each patch that is some links ahead, even in a later stage. Each call takes its quarter of them.
LANE_INLINE void fetch_patches(const tb_stage *stage, size_t index, size_t quarter, size_t from) {
    const tb_link *links = stage->links + index * TB_LANES + TB_LINKS_AHEAD;
#pragma GCC unroll 4
    for (size_t i = quarter * TB_LANES / 4; i < (quarter + 1) * TB_LANES / 4; i++) {
        tb_prefetch((const char *)links[i].record + from, sizeof(tb_patch) - from);
    }
}

LANE_INLINE void load_links(const tb_stage *stage, size_t index, contact_batch *batch, const void *patches[TB_LANES],
                            bool paired) {
    static const tb_patch no_patch = {.surface.normal = {0, 1, 0}};
    for (size_t i = 0, at = index * TB_LANES; i < TB_LANES; i++, at++) {
        bool used = at < stage->count;
        patches[i] = used ? stage->links[at].record : &no_patch;
        batch->a[i] = used ? stage->links[at].a : paired ? stage->idle_body : 0;
        batch->b[i] = used ? stage->links[at].b : stage->idle_body;
    }
}

LANE_INLINE void load_bodies(const tb_solver_view *view, contact_batch *batch, patch_bodies *bodies, bool paired) {
    lane3 center_a;
    if (paired) {
        lane_row turn = gather_turn(view, batch->a);
        center_a = ROW_VECTOR(turn, struct tb_solver_turn, center);
        bodies->rotation_a = ROW_QUAT(turn, struct tb_solver_turn, rotation);
        bodies->a = gather_response(view, batch->a);
        batch->inverse_mass_a = bodies->a.inverse_mass;
        batch->yields_a = bodies->a.yields;
    } else {
        lane_row frame = gather_indexed(view->frames, sizeof(tb_frame), batch->a);
        center_a = ROW_VECTOR(frame, tb_frame, center);
        bodies->rotation_a = ROW_QUAT(frame, tb_frame, rotation);
    }
    lane_row turn = gather_turn(view, batch->b);
    bodies->a_to_b = lane3_sub(ROW_VECTOR(turn, struct tb_solver_turn, center), center_a);
    bodies->rotation_b = lane_mat3_from_quat(ROW_QUAT(turn, struct tb_solver_turn, rotation));
    bodies->b = gather_response(view, batch->b);
    batch->inverse_mass_b = bodies->b.inverse_mass;
}

// For a push along `direction` at `from_b`, which is measured from B's centre.
LANE_INLINE void set_arms(lane_arms *arms, const patch_bodies *bodies, lane3 from_b, lane3 direction, bool paired) {
    arms->b = factor_apply(&bodies->b.factor, lane3_cross(from_b, direction));
    if (paired) {
        arms->a = factor_apply(&bodies->a.factor, lane3_cross(lane3_add(from_b, bodies->a_to_b), direction));
    }
}

// How fast one row moves for a unit of impulse on another, by turning alone.
LANE_INLINE lane angular_coupling(const contact_batch *batch, const lane_arms *one, const lane_arms *other,
                                  bool paired) {
    lane of_b = lane3_dot(one->b, other->b);
    return paired ? of_b + batch->yields_a * lane3_dot(one->a, other->a) : of_b;
}

// For a twist about `axis`. Returns the row's coupling with itself.
LANE_INLINE lane set_turning_arms(const contact_batch *batch, lane_arms *arms, const patch_bodies *bodies, lane3 axis,
                                  bool paired) {
    arms->b = factor_apply(&bodies->b.factor, axis);
    if (paired) {
        arms->a = factor_apply(&bodies->a.factor, axis);
    }
    return angular_coupling(batch, arms, arms, paired);
}

// How fast one row moves for a unit of impulse on another, by moving alone.
LANE_INLINE lane linear_coupling(const contact_batch *batch, lane3 one, lane3 other, bool paired) {
    lane3 inverse_mass = paired ? lane3_add(batch->inverse_mass_a, batch->inverse_mass_b) : batch->inverse_mass_b;
    return lane3_dot(lane3_mul(one, inverse_mass), other);
}

// A row that moves less than this is blocked by axis locks.
LANE_INLINE lane least_coupling(const contact_batch *batch, bool paired) {
    return 1e-4f * linear_coupling(batch, lane3_splat(tb_splat(1)), lane3_splat(tb_splat(1)), paired) + 1e-30f;
}

// Returns the centre of friction, from B's centre.
LANE_INLINE lane3 prepare_points(contact_batch *batch, const patch_bodies *bodies, const void *const patches[TB_LANES],
                                 lane point_count, lane_row impulses, bool paired) {
    lane3 places[TB_MAX_POINTS];
    lane3 weighted = lane3_zero();
    lane total_weight = lane_zero();
    lane_row two_points = gather_field(patches, offsetof(tb_patch, points));
    lane linear = linear_coupling(batch, batch->normal, batch->normal, paired);
    lane least = least_coupling(batch, paired);
    int count = 0;
    for (; count < TB_MAX_POINTS && lane_any(point_count > (float)count); count++) {
        if (count == 2) {
            two_points = gather_field(patches, offsetof(tb_patch, points[2]));
        }
        const lane *stored = two_points.at + (count % 2 ? 4 : 0);
        lane_mask present = point_count > (float)count;
        contact_point *point = &batch->points[count];
        places[count] = lane_mat3_apply(&bodies->rotation_b, lane3_from(stored));
        set_arms(&point->arms, bodies, places[count], batch->normal, paired);
        lane coupling = linear + angular_coupling(batch, &point->arms, &point->arms, paired);
        point->mass = lane_where(present & (coupling > least), 1.0f / coupling);
        lane separation = lane3_dot(batch->normal, lane3_add(places[count], bodies->a_to_b)) - stored[3];
        point->separation = lane_select(present, separation, lane_splat(TB_MAX_DISTANCE));
        point->first_separation = point->separation;
        point->impulse = impulses.at[count];

        lane closeness = lane_clamp(1.0f - point->separation * (1 / TOUCH_RANGE), lane_splat(1e-3f), lane_splat(1));
        weighted = lane3_add_scaled(weighted, places[count], lane_where(present, closeness));
        total_weight += lane_where(present, closeness);
    }
    batch->point_count = count;
    lane3 center = lane3_scale(weighted, lane_inverse(total_weight));
    for (int i = 0; i < count; i++) {
        batch->points[i].lever = lane3_length(lane3_sub(places[i], center));
        for (int j = 0; j < i; j++) {
            batch->couplings[coupling_index(i, j)] =
                linear + angular_coupling(batch, &batch->points[i].arms, &batch->points[j].arms, paired);
        }
    }
    return center;
}

LANE_INLINE void prepare_friction(contact_batch *batch, const patch_bodies *bodies, lane3 center, lane_row impulses,
                                  bool paired) {
    contact_friction *friction = &batch->friction;
    lane3_basis(batch->normal, friction->tangents);
    for (int i = 0; i < 2; i++) {
        set_arms(&friction->arms[i], bodies, center, friction->tangents[i], paired);
        friction->impulses[i] =
            lane3_dot(friction->tangents[i], ROW_VECTOR(impulses, struct tb_patch_impulses, friction));
    }
    const lane_arms *arms = friction->arms;
    const lane3 *along = friction->tangents;
    lane least = least_coupling(batch, paired);
    lane first =
        linear_coupling(batch, along[0], along[0], paired) + angular_coupling(batch, &arms[0], &arms[0], paired);
    lane between =
        linear_coupling(batch, along[0], along[1], paired) + angular_coupling(batch, &arms[0], &arms[1], paired);
    lane second =
        linear_coupling(batch, along[1], along[1], paired) + angular_coupling(batch, &arms[1], &arms[1], paired);
    friction->masses[0] = lane_inverse(lane_max(first, least));
    friction->coupling = between * friction->masses[0];
    friction->masses[1] =
        lane_inverse(lane_max(second - between * friction->coupling, lane_max(least, 1e-5f * second)));
    friction->slip_mass = lane_inverse(lane_max(first, second) + lane_abs(between));

    friction->twist_mass = lane_inverse(set_turning_arms(batch, &friction->twist_arms, bodies, batch->normal, paired));
    friction->twist_impulse = ROW_FLOAT(impulses, struct tb_patch_impulses, twist);
}

// A patch that is not sliding keeps its static friction for the whole tick. The solver's first guesses overshoot, and
// one that passed for a slip would start a real one.
LANE_INLINE void prepare_sticking(const tb_solver_view *view, contact_batch *batch, bool paired) {
    contact_friction *friction = &batch->friction;
    lane_pair velocities = gather_velocities(view, batch, paired);
    lane squared = lane_zero();
    for (int i = 0; i < 2; i++) {
        lane speed = lane3_dot(friction->tangents[i], linear_difference(&velocities, paired)) +
                     angular_difference(&velocities, &friction->arms[i], paired);
        squared += speed * speed;
    }
    lane_mask sticks =
        (squared < TB_STICK_SPEED * TB_STICK_SPEED) & (friction->static_coefficient > friction->coefficient);
    friction->coefficient = lane_select(sticks, friction->static_coefficient, friction->coefficient);
}

LANE_INLINE void prepare_rolling(contact_batch *batch, const patch_bodies *bodies, lane_row outcome, bool paired) {
    contact_rolling *rolling = &batch->annex->rolling;
    lane coupling = lane_zero();
    for (int i = 0; i < 2; i++) {
        lane3 axis = batch->friction.tangents[i];
        lane impulse = lane3_dot(axis, ROW_VECTOR(outcome, struct tb_patch_outcome, rolling));
        coupling += set_turning_arms(batch, &rolling->arms[i], bodies, axis, paired);
        rolling->impulses[i] = lane_where(batch->rolling_lever > 0.0f, impulse);
    }
    rolling->mass = lane_inverse(coupling);
}

// A point rebounds from the speed that it will have on arrival, which gravity adds to over the gap.
LANE_INLINE void prepare_bounce(const tb_solver_view *view, contact_batch *batch, lane restitution, bool paired) {
    lane_pair velocities = gather_velocities(view, batch, paired);
    lane linear = lane3_dot(batch->normal, linear_difference(&velocities, paired));
    uint32_t slots[TB_LANES];
    for (int i = 0; i < TB_LANES; i++) {
        slots[i] = view->slots[batch->b[i]];
    }
    lane_row freedom = gather_indexed(view->freedoms, sizeof(tb_freedom), slots);
    lane3 gravity = lane3_mul(lane3_splat(view->gravity), ROW_VECTOR(freedom, tb_freedom, linear));
    lane pull = -lane3_dot(batch->normal, gravity) * ROW_FLOAT(freedom, tb_freedom, gravity_factor);
    pull = paired ? pull * (1.0f - batch->yields_a) : pull;
    for (int i = 0; i < batch->point_count; i++) {
        const contact_point *point = &batch->points[i];
        lane approach = -(linear + angular_difference(&velocities, &point->arms, paired));
        lane arrival = lane_sqrt(lane_max(approach * approach + 2.0f * pull * point->separation, lane_zero()));
        lane speed = lane_where((approach > view->bounce_speed) & (point->mass > 0.0f), restitution * arrival);
        batch->annex->bounce[i] = (contact_bounce){speed, lane_zero(), lane_zero()};
        batch->bounces |= lane_any(speed > 0.0f);
    }
}

LANE_INLINE void prepare(const tb_solver_view *view, const tb_stage *stage, contact_batch *batches, size_t index,
                         bool paired) {
    contact_batch *batch = batches + index;
    batch->annex = annex_of(stage, batches + stage->batch_count, index);
    const void *patches[TB_LANES];
    patch_bodies bodies;
    load_links(stage, index, batch, patches, paired);
    fetch_patches(stage, index, 0, 0);
    load_bodies(view, batch, &bodies, paired);
    fetch_patches(stage, index, 1, 0);

    lane_row surface = gather_field(patches, offsetof(tb_patch, surface));
    lane_row impulses = gather_field(patches, offsetof(tb_patch, impulses));
    batch->normal = lane_rotate(bodies.rotation_a, ROW_VECTOR(surface, struct tb_patch_surface, normal));
    batch->friction.coefficient = ROW_FLOAT(surface, struct tb_patch_surface, friction);
    batch->friction.static_coefficient = ROW_FLOAT(surface, struct tb_patch_surface, static_friction);
    batch->load = lane_zero();
    lane point_count = ROW_FLOAT(surface, struct tb_patch_surface, point_count);
    lane3 center = prepare_points(batch, &bodies, patches, point_count, impulses, paired);
    fetch_patches(stage, index, 2, 0);
    prepare_friction(batch, &bodies, center, impulses, paired);
    fetch_patches(stage, index, 3, 0);
    if (lane_any(batch->friction.static_coefficient > batch->friction.coefficient)) {
        prepare_sticking(view, batch, paired);
    }

    batch->rolling_lever = ROW_FLOAT(surface, struct tb_patch_surface, rolling_lever);
    batch->resists_rolling = batch->annex && lane_any(batch->rolling_lever > 0.0f);
    if (batch->resists_rolling) {
        prepare_rolling(batch, &bodies, gather_field(patches, offsetof(tb_patch, outcome)), paired);
    }
    batch->bounces = false;
    lane restitution = ROW_FLOAT(surface, struct tb_patch_surface, restitution);
    if (batch->annex && lane_any(restitution > 0.0f)) {
        prepare_bounce(view, batch, restitution, paired);
    }
    add_to_warm_starts(view, batch, paired);
}

void TB_WIDE(tb_prepare_contacts)(const tb_solver_view *view, const tb_stage *stage, void *batches, size_t begin,
                                  size_t end) {
    for (size_t index = begin; index < end; index++) {
        prepare(view, stage, batches, index, true);
    }
}

void TB_WIDE(tb_prepare_static_contacts)(const tb_solver_view *view, const tb_stage *stage, void *batches, size_t begin,
                                         size_t end) {
    for (size_t index = begin; index < end; index++) {
        prepare(view, stage, batches, index, false);
    }
}

LANE_INLINE lane3 along_tangents(const contact_batch *batch, const lane impulses[2]) {
    const lane3 *tangents = batch->friction.tangents;
    return settle3(lane3_add_scaled(lane3_scale(tangents[0], impulses[0]), tangents[1], impulses[1]));
}

void TB_WIDE(tb_finish_contacts)(const tb_solver_view *view, const tb_stage *stage, void *batches, size_t begin,
                                 size_t end) {
    (void)view;
    for (size_t index = begin; index < end; index++) {
        const contact_batch *batch = (contact_batch *)batches + index;
        for (size_t quarter = 0; quarter < 4; quarter++) {
            fetch_patches(stage, index, quarter, offsetof(tb_patch, impulses));
        }
        lane3 sliding = along_tangents(batch, batch->friction.impulses);
        lane_row row = {{[TB_MAX_POINTS] = sliding.x, sliding.y, sliding.z, settle(batch->friction.twist_impulse)}};
        lane separation = lane_splat(TB_MAX_DISTANCE);
        for (int i = 0; i < batch->point_count; i++) {
            row.at[i] = settle(batch->points[i].impulse);
            separation = lane_min(separation, batch->points[i].separation);
        }
        scatter_field(stage, index, offsetof(tb_patch, impulses), row);

        lane3 rolling = batch->resists_rolling ? along_tangents(batch, batch->annex->rolling.impulses) : lane3_zero();
        scatter_field(stage, index, offsetof(tb_patch, outcome),
                      (lane_row){{rolling.x, rolling.y, rolling.z, settle(batch->load), separation}});
    }
}
