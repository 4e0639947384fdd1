// Takes vehicles through the same passes and sub-steps as contacts and joints, and solves their suspension.
#include "sim/dynamics/chassis.h"
#include "sim/dynamics/tuning.h"

static uint32_t solver_body_of(const tb_world *world, uint32_t slot) {
    return world->plan.solver_bodies[world->bodies.awake_indices[slot]];
}

static bool is_in_group(const tb_world *world, const tb_vehicle *vehicle, const tb_group *group) {
    const tb_stage *bodies = &group->stages[0];
    return tb_is_rolling(world, vehicle) && solver_body_of(world, vehicle->slot) - bodies->first_body < bodies->count;
}

bool tb_gather_fleet(const tb_world *world, const tb_group *group, tb_arena *arena, tb_fleet *fleet) {
    TB_ARRAY(tb_keyed) order = {0};
    for (const tb_vehicle *vehicle = world->vehicles; vehicle; vehicle = vehicle->next) {
        if (is_in_group(world, vehicle, group) &&
            !tb_push_in(arena, &order, (tb_keyed){world->bodies.records[vehicle->slot].id, vehicle->slot, 0})) {
            return false;
        }
    }
    tb_sort_keyed(order.items, order.count);
    *fleet = (tb_fleet){order.count ? TB_NEW_RAW(arena, tb_chassis, order.count) : NULL, order.count};
    for (size_t i = 0; i < order.count; i++) {
        tb_vehicle *vehicle = world->bodies.records[order.items[i].index].vehicle;
        tb_tyre *tyres = TB_NEW_RAW(arena, tb_tyre, vehicle->wheel_count);
        if (!fleet->members || !tyres) {
            return false;
        }
        fleet->members[i] = (tb_chassis){world, vehicle, solver_body_of(world, vehicle->slot), .tyres = tyres};
    }
    return true;
}

static tb_party dynamic_party(const tb_world *world, const tb_solver_view *view, uint32_t slot) {
    uint32_t index = solver_body_of(world, slot);
    const float *f = view->poses[index].response.factor;
    return (tb_party){&view->motions[index],
                      {{f[0], f[1], f[3]}, {0, f[2], f[4]}, {0, 0, f[5]}},
                      tb_scale(view->freedoms[slot].linear, view->inertias[slot].inverse_mass),
                      1};
}

// A body whose axes are all locked gives no response, and the least one keeps the sums finite.
static tb_wheel_row make_row(const tb_tyre *t, tb_vec3 axis, tb_vec3 body_arm, tb_vec3 ground_arm) {
    tb_wheel_row r = {axis, tb_mat3_apply(t->body->factor, tb_cross(body_arm, axis)),
                      tb_mat3_apply(t->ground.factor, tb_cross(ground_arm, axis)), 1e-3f / t->wheel->mass};
    float linear = tb_dot(tb_mul(axis, axis), tb_add(t->body->inverse_mass, t->ground.inverse_mass));
    float angular = tb_length_squared(r.body_lever) + t->ground.yields * tb_length_squared(r.ground_lever);
    r.response = tb_maxf(linear + angular, r.response);
    return r;
}

// Builds the rows for where the body is now, so that a turn's pull is spread evenly over the sub-steps.
static void aim(const tb_chassis *c, const tb_solver_view *view) {
    tb_mat3 turn = tb_mat3_from_quat(view->poses[c->solver_body].turn.rotation);
    tb_vec3 shift = c->body.motion->shift.linear;
    float lever_share = c->vehicle->is_in_line ? 0 : TB_WHEEL_LEVER_SHARE;
    for (tb_tyre *t = c->tyres; t < c->tyres + c->tyre_count; t++) {
        const tb_wheel_options *options = &t->wheel->options;
        tb_vec3 normal = t->wheel->footing.normal;
        tb_vec3 hub = tb_mat3_apply(turn, t->hub);
        t->gap = tb_dot(tb_add(hub, shift), normal) - t->plane;

        float lift = tb_clampf(-t->gap, -options->travel, options->travel);
        tb_vec3 arm = tb_add_scaled(tb_add_scaled(hub, turn.y, lift), normal, -options->radius);
        tb_vec3 ground_arm = tb_sub(tb_add(arm, shift), tb_add(t->ground_center, t->ground.motion->shift.linear));
        tb_vec3 raised = tb_add_scaled(arm, turn.y, (1 - lever_share) * tb_maxf(-tb_dot(arm, turn.y), 0));
        tb_vec3 along = tb_normalize(tb_cross(tb_mat3_apply(turn, t->axle), normal));
        t->rows[TB_SPRING] = make_row(t, normal, raised, ground_arm);
        t->rows[TB_STOP] = make_row(t, normal, arm, ground_arm);
        t->rows[TB_ACROSS] = make_row(t, tb_cross(normal, along), raised, ground_arm);
        t->rows[TB_ALONG] = make_row(t, along, raised, ground_arm);
    }
}

static void prepare_tyre(const tb_chassis *c, const tb_solver_view *view, tb_wheel *wheel, tb_tyre *t) {
    const tb_frame *frame = &view->frames[c->vehicle->slot];
    uint32_t ground = wheel->footing.slot;
    *t = (tb_tyre){
        .wheel = wheel,
        .body = &c->body,
        .ground = {.motion = &t->steady, .factor = tb_mat3_diagonal(tb_splat(1))},
        .steady.velocity = {.linear = view->velocities[ground].linear, .angular = view->velocities[ground].angular},
        .hub = tb_sub(wheel->options.position, c->world->bodies.records[c->vehicle->slot].local_center),
        .axle = {tb_cos(wheel->heading), 0, -tb_sin(wheel->heading)},
        .ground_center = tb_sub(view->frames[ground].center, frame->center),
    };
    t->plane = tb_dot(tb_rotate(frame->rotation, t->hub), wheel->footing.normal) - wheel->footing.gap;
    if (wheel->partner != TB_NONE) {
        t->ground = dynamic_party(c->world, view, ground);
    }
}

static void prepare(tb_chassis *c, const tb_solver_view *view) {
    tb_vehicle *vehicle = c->vehicle;
    c->body = dynamic_party(c->world, view, vehicle->slot);
    c->gravity = tb_gravity_on(c->world, vehicle);
    for (tb_wheel *wheel = vehicle->wheels; wheel < vehicle->wheels + vehicle->wheel_count; wheel++) {
        uint32_t ground = wheel->footing.slot;
        if (ground != TB_NONE) {
            prepare_tyre(c, view, wheel, &c->tyres[c->tyre_count++]);
        }
        // What one ground bore could throw a lighter one.
        bool is_new = ground == TB_NONE ||
                      (wheel->partner != TB_NONE && c->world->bodies.records[ground].id != wheel->state.ground);
        for (int i = 0; is_new && i < TB_WHEEL_IMPULSES; i++) {
            wheel->impulses[i] = 0;
        }
    }
    aim(c, view);
    for (tb_tyre *t = c->tyres; t < c->tyres + c->tyre_count; t++) {
        t->first_speed = tb_row_speed(t, TB_ALONG);
    }
}

static void warm_start(tb_chassis *c, const tb_solver_view *view) {
    (void)view;
    for (const tb_tyre *t = c->tyres; t < c->tyres + c->tyre_count; t++) {
        for (int i = 0; i < TB_WHEEL_IMPULSES; i++) {
            tb_push_row(t, i, t->wheel->impulses[i]);
        }
    }
}

// The spring is preloaded with the wheel's share of the weight. It is integrated implicitly: `foresight` is the time
// that the body has yet to move for in this sub-step.
static void solve_spring(const tb_chassis *c, const tb_tyre *t, float time, float foresight) {
    const tb_wheel *wheel = t->wheel;
    float rate = 2 * TB_PI * wheel->options.frequency;
    float damping = wheel->mass * rate * (2 * wheel->options.damping_ratio + rate * foresight);
    float force = wheel->mass * (c->gravity - rate * rate * t->gap) - damping * tb_row_speed(t, TB_SPRING);
    float change = (force * time - wheel->impulses[TB_SPRING]) / (1 + time * damping * t->rows[TB_SPRING].response);
    tb_set_row(t, TB_SPRING, t->gap < wheel->options.travel ? tb_maxf(wheel->impulses[TB_SPRING] + change, 0) : 0);
}

// As a contact is solved.
static void solve_stop(const tb_tyre *t, const tb_solver_view *view, bool is_relaxing) {
    float room = t->gap + t->wheel->options.travel;
    float bias = room > 0 ? room * view->substep_rate : 0;
    float share = 1;
    if (room <= 0 && !is_relaxing) {
        bias = tb_maxf(view->contact_softness.bias_rate * room, -TB_MAX_PUSH_SPEED);
        share = view->contact_softness.share;
    }
    float impulse =
        share * (t->wheel->impulses[TB_STOP] - (tb_row_speed(t, TB_STOP) + bias) / t->rows[TB_STOP].response);
    tb_set_row(t, TB_STOP, tb_maxf(impulse, 0));
}

static void solve_rows(const tb_chassis *c, const tb_solver_view *view, bool is_relaxing) {
    for (const tb_tyre *t = c->tyres; t < c->tyres + c->tyre_count; t++) {
        solve_spring(c, t, view->substep_time, is_relaxing ? 0 : view->substep_time);
        solve_stop(t, view, is_relaxing);
    }
    for (const tb_tyre *t = c->tyres; t < c->tyres + c->tyre_count; t++) {
        tb_solve_tyre(c, t, view);
    }
}

static void solve(tb_chassis *c, const tb_solver_view *view) {
    tb_keep_upright(c, view);
    solve_rows(c, view, false);
}

static void advance(tb_chassis *c, const tb_solver_view *view) {
    for (tb_tyre *t = c->tyres; t < c->tyres + c->tyre_count; t++) {
        t->plane +=
            view->substep_time * tb_party_speed(&t->ground, t->rows[TB_STOP].axis, t->rows[TB_STOP].ground_lever);
        t->steady.shift.linear = tb_add_scaled(t->steady.shift.linear, t->steady.velocity.linear, view->substep_time);
    }
    aim(c, view);
}

// Clears what should not outlive a tick: the sign of a zero, denormals and overflow.
static float settle(float value) {
    return fabsf(value) > 1e-25f && fabsf(value) < 1e30f ? value : 0;
}

static void report_tyre(const tb_chassis *c, const tb_tyre *t, const tb_solver_view *view) {
    tb_wheel *wheel = t->wheel;
    const tb_wheel_options *options = &wheel->options;
    for (int i = 0; i < TB_WHEEL_IMPULSES; i++) {
        wheel->impulses[i] = settle(wheel->impulses[i]);
    }
    tb_vec3 up = tb_rotate(view->poses[c->solver_body].turn.rotation, tb_axis(1));
    float lift = -t->gap / tb_maxf(tb_dot(up, wheel->footing.normal), TB_STEEPEST_ROAD);
    if (!(lift > -options->travel)) {
        return;
    }
    float load = (wheel->impulses[TB_SPRING] + wheel->impulses[TB_STOP]) * view->substep_rate;
    float handbrake = tb_handbrake_of(c->vehicle, wheel);
    bool is_locked = handbrake == 1 && options->handbrake_torque >= wheel->footing.friction * load * options->radius;
    float speed = tb_row_speed(t, TB_ALONG);
    wheel->state = (tb_wheel_state){
        .lift = settle(tb_minf(lift, options->travel)),
        .turn = wheel->state.turn,
        .spin = is_locked ? 0 : settle(speed / options->radius),
        .ground = c->world->bodies.records[wheel->footing.slot].id,
        .load = settle(load),
        .skid = settle(tb_length(tb_v3(is_locked ? speed : 0, tb_row_speed(t, TB_ACROSS), 0))),
    };
}

// A wheel in the air hangs at the end of its travel, and spins on unless it is braked.
static void report(const tb_chassis *c, const tb_solver_view *view) {
    tb_vehicle *vehicle = c->vehicle;
    for (tb_wheel *wheel = vehicle->wheels; wheel < vehicle->wheels + vehicle->wheel_count; wheel++) {
        bool is_braked = vehicle->controls.brake > 0 || tb_handbrake_of(vehicle, wheel) > 0;
        wheel->state = (tb_wheel_state){.lift = -wheel->options.travel,
                                        .turn = settle(wheel->state.turn),
                                        .spin = is_braked ? 0 : wheel->state.spin};
    }
    for (const tb_tyre *t = c->tyres; t < c->tyres + c->tyre_count; t++) {
        report_tyre(c, t, view);
    }
}

// The report is made here, since by the last pass the bodies' spins are no longer scaled.
static void relax(tb_chassis *c, const tb_solver_view *view) {
    solve_rows(c, view, true);
    if (view->is_last_substep) {
        report(c, view);
    }
}

void tb_run_fleet(const tb_fleet *fleet, const tb_solver_view *view, tb_pass pass) {
    static void (*const passes[TB_PASS_COUNT])(tb_chassis *, const tb_solver_view *) = {
        [TB_PASS_PREPARE] = prepare, [TB_PASS_WARM_START] = warm_start, [TB_PASS_SOLVE] = solve,
        [TB_PASS_ADVANCE] = advance, [TB_PASS_RELAX] = relax,
    };
    for (size_t i = 0; passes[pass] && i < fleet->count; i++) {
        passes[pass](&fleet->members[i], view);
    }
}
