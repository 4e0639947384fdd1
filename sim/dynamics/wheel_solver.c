// Wheels in the solver. Each is four rows between its body and the ground, solved in the same sub-steps as contacts
// and joints: a spring, the stop at the end of its travel, and the tyre's grip across and along it.
#include "sim/dynamics/tuning.h"
#include "sim/dynamics/wheels.h"

enum {
    SPRING,
    STOP,
    ACROSS,
    ALONG,
};

// A body as the solver has it. Its angular terms are scaled, as kernel.h says.
typedef struct party {
    tb_solver_motion *motion;
    tb_mat3 factor;       // takes a torque to those terms
    tb_vec3 inverse_mass; // along each world axis
    float yields;         // 1 if it is dynamic, else 0
} party;

typedef struct row {
    tb_vec3 axis;
    tb_vec3 body_lever, ground_lever; // scaled
    float response;                   // the speed that a unit of impulse gives
} row;

// A wheel that has a footing.
typedef struct tyre {
    tb_wheel *wheel;
    const party *body;
    party ground;
    tb_solver_motion steady; // the motion of ground that is not dynamic
    tb_vec3 hub, axle;       // in the body's axes, from its centre of mass
    tb_vec3 ground_center;   // from where the body's was when the tick began
    float plane;             // the ground's height along its normal, from there too
    float gap;
    float first_speed; // at which it rolled when the tick began
    row rows[TB_WHEEL_IMPULSES];
} tyre;

typedef struct tb_chassis {
    const tb_world *world;
    tb_vehicle *vehicle;
    uint32_t solver_body;
    party body;
    float gravity;
    tyre *tyres;
    size_t tyre_count;
} chassis;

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
    *fleet = (tb_fleet){order.count ? TB_NEW_RAW(arena, chassis, order.count) : NULL, order.count};
    for (size_t i = 0; i < order.count; i++) {
        tb_vehicle *vehicle = world->bodies.records[order.items[i].index].vehicle;
        tyre *tyres = TB_NEW_RAW(arena, tyre, vehicle->wheel_count);
        if (!fleet->members || !tyres) {
            return false;
        }
        fleet->members[i] = (chassis){world, vehicle, solver_body_of(world, vehicle->slot), .tyres = tyres};
    }
    return true;
}

static party dynamic_party(const tb_world *world, const tb_solver_view *view, uint32_t slot) {
    uint32_t index = solver_body_of(world, slot);
    const float *f = view->poses[index].response.factor;
    return (party){&view->motions[index],
                   {{f[0], f[1], f[3]}, {0, f[2], f[4]}, {0, 0, f[5]}},
                   tb_scale(view->freedoms[slot].linear, view->inertias[slot].inverse_mass),
                   1};
}

static float speed_at(const party *of, tb_vec3 axis, tb_vec3 lever) {
    return tb_dot(of->motion->velocity.linear, axis) + tb_dot(of->motion->velocity.angular, lever);
}

static float speed_of(const tyre *t, int index) {
    const row *r = &t->rows[index];
    return speed_at(t->body, r->axis, r->body_lever) - speed_at(&t->ground, r->axis, r->ground_lever);
}

static void push_party(const party *on, tb_vec3 axis, tb_vec3 lever, float impulse) {
    tb_screw *velocity = &on->motion->velocity;
    velocity->linear = tb_add_scaled(velocity->linear, tb_mul(axis, on->inverse_mass), impulse);
    velocity->angular = tb_add_scaled(velocity->angular, lever, impulse * on->yields);
}

static void push(const tyre *t, int index, float impulse) {
    const row *r = &t->rows[index];
    push_party(t->body, r->axis, r->body_lever, impulse);
    push_party(&t->ground, r->axis, r->ground_lever, -impulse);
}

static void set_impulse(const tyre *t, int index, float impulse) {
    push(t, index, impulse - t->wheel->impulses[index]);
    t->wheel->impulses[index] = impulse;
}

// A body whose axes are all locked gives no response, and the least one keeps the sums finite.
static row make_row(const tyre *t, tb_vec3 axis, tb_vec3 body_arm, tb_vec3 ground_arm) {
    row r = {axis, tb_mat3_apply(t->body->factor, tb_cross(body_arm, axis)),
             tb_mat3_apply(t->ground.factor, tb_cross(ground_arm, axis)), 1e-3f / t->wheel->mass};
    float linear = tb_dot(tb_mul(axis, axis), tb_add(t->body->inverse_mass, t->ground.inverse_mass));
    float angular = tb_length_squared(r.body_lever) + t->ground.yields * tb_length_squared(r.ground_lever);
    r.response = tb_maxf(linear + angular, r.response);
    return r;
}

// Builds the rows for where the body is now, so that a turn's pull is spread evenly over the sub-steps.
static void aim(const chassis *c, const tb_solver_view *view) {
    tb_mat3 turn = tb_mat3_from_quat(view->poses[c->solver_body].turn.rotation);
    tb_vec3 shift = c->body.motion->shift.linear;
    float lever_share = c->vehicle->is_in_line ? 0 : TB_WHEEL_LEVER_SHARE;
    for (tyre *t = c->tyres; t < c->tyres + c->tyre_count; t++) {
        const tb_wheel_options *options = &t->wheel->options;
        tb_vec3 normal = t->wheel->footing.normal;
        tb_vec3 hub = tb_mat3_apply(turn, t->hub);
        t->gap = tb_dot(tb_add(hub, shift), normal) - t->plane;

        float lift = tb_clampf(-t->gap, -options->travel, options->travel);
        tb_vec3 arm = tb_add_scaled(tb_add_scaled(hub, turn.y, lift), normal, -options->radius);
        tb_vec3 ground_arm = tb_sub(tb_add(arm, shift), tb_add(t->ground_center, t->ground.motion->shift.linear));
        tb_vec3 raised = tb_add_scaled(arm, turn.y, (1 - lever_share) * tb_maxf(-tb_dot(arm, turn.y), 0));
        tb_vec3 along = tb_normalize(tb_cross(tb_mat3_apply(turn, t->axle), normal));
        t->rows[SPRING] = make_row(t, normal, raised, ground_arm);
        t->rows[STOP] = make_row(t, normal, arm, ground_arm);
        t->rows[ACROSS] = make_row(t, tb_cross(normal, along), raised, ground_arm);
        t->rows[ALONG] = make_row(t, along, raised, ground_arm);
    }
}

static void prepare_tyre(const chassis *c, const tb_solver_view *view, tb_wheel *wheel, tyre *t) {
    const tb_frame *frame = &view->frames[c->vehicle->slot];
    uint32_t ground = wheel->footing.slot;
    *t = (tyre){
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

static void prepare(chassis *c, const tb_solver_view *view) {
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
    for (tyre *t = c->tyres; t < c->tyres + c->tyre_count; t++) {
        t->first_speed = speed_of(t, ALONG);
    }
}

static void warm_start(chassis *c, const tb_solver_view *view) {
    (void)view;
    for (const tyre *t = c->tyres; t < c->tyres + c->tyre_count; t++) {
        for (int i = 0; i < TB_WHEEL_IMPULSES; i++) {
            push(t, i, t->wheel->impulses[i]);
        }
    }
}

// The spring is preloaded with the wheel's share of the weight. It is integrated implicitly: `foresight` is the time
// that the body has yet to move for in this sub-step.
static void solve_spring(const chassis *c, const tyre *t, float time, float foresight) {
    const tb_wheel *wheel = t->wheel;
    float rate = 2 * TB_PI * wheel->options.frequency;
    float damping = wheel->mass * rate * (2 * wheel->options.damping_ratio + rate * foresight);
    float force = wheel->mass * (c->gravity - rate * rate * t->gap) - damping * speed_of(t, SPRING);
    float change = (force * time - wheel->impulses[SPRING]) / (1 + time * damping * t->rows[SPRING].response);
    set_impulse(t, SPRING, t->gap < wheel->options.travel ? tb_maxf(wheel->impulses[SPRING] + change, 0) : 0);
}

// As a contact is solved.
static void solve_stop(const tyre *t, const tb_solver_view *view, bool is_relaxing) {
    float room = t->gap + t->wheel->options.travel;
    float bias = room > 0 ? room * view->substep_rate : 0;
    float share = 1;
    if (room <= 0 && !is_relaxing) {
        bias = tb_maxf(view->contact_softness.bias_rate * room, -TB_MAX_PUSH_SPEED);
        share = view->contact_softness.share;
    }
    float impulse = share * (t->wheel->impulses[STOP] - (speed_of(t, STOP) + bias) / t->rows[STOP].response);
    set_impulse(t, STOP, tb_maxf(impulse, 0));
}

static float handbrake_of(const tb_vehicle *vehicle, const tb_wheel *wheel) {
    return wheel->options.handbrake_torque > 0 ? vehicle->controls.handbrake : 0;
}

// The impulse along the wheel that its motor and brakes would give, each asking for a share of what the `grip` allows.
static float wanted_along(const tb_vehicle *vehicle, const tyre *t, const tb_solver_view *view, float grip,
                          float response) {
    const tb_wheel_options *options = &t->wheel->options;
    const float *impulses = t->wheel->impulses;
    float per_torque = view->substep_time / options->radius;
    float handbrake = handbrake_of(vehicle, t->wheel);
    float throttle = vehicle->controls.throttle * (1 - vehicle->controls.brake) * (1 - handbrake);
    float motor = tb_minf(options->drive_torque * per_torque, grip);
    float drag = TB_ROLLING_RESISTANCE * (impulses[SPRING] + impulses[STOP]) +
                 vehicle->controls.brake * tb_minf(options->brake_torque * per_torque, grip) +
                 handbrake * tb_minf(options->handbrake_torque * per_torque, grip) +
                 (throttle == 0 ? TB_ENGINE_BRAKING * motor : 0);
    float drive = fabsf(throttle) * options->drive_torque * per_torque;
    float speed = speed_of(t, ALONG);
    if (drive <= drag) {
        return tb_clampf(impulses[ALONG] - speed / response, drive - drag, drag - drive);
    }
    float way = throttle > 0 ? 1 : -1;
    float goal = tb_minf(fabsf(throttle) * vehicle->top_speed * (throttle > 0 ? 1 : TB_REVERSE_SHARE),
                         way * t->first_speed + TB_WHEEL_SPIN_UP * view->tick_time);
    return way * tb_clampf(way * impulses[ALONG] + (goal - way * speed) / response, -drag, drive - drag);
}

// What a circle of that radius has left at right angles to `used`.
static float left_of(float grip, float used) {
    float share = tb_minf(fabsf(used) / grip, 1);
    return grip * sqrtf(1 - share * share);
}

// A wheel on its handbrake slides as any surface does, and so holds no line.
static void solve_locked_tyre(const chassis *c, const tyre *t, const tb_solver_view *view, float grip) {
    float response = tb_maxf(t->rows[ALONG].response, t->rows[ACROSS].response);
    float along = wanted_along(c->vehicle, t, view, grip, response);
    float across = t->wheel->impulses[ACROSS] - speed_of(t, ACROSS) / response;
    float unbraked = t->wheel->impulses[ALONG] - speed_of(t, ALONG) / response;
    float excess = tb_maxf(tb_length(tb_v3(unbraked / grip, across / grip, 0)), 1);
    along = tb_clampf(along, -fabsf(unbraked) / excess, fabsf(unbraked) / excess);
    set_impulse(t, ALONG, along);
    set_impulse(t, ACROSS, tb_clampf(across, -left_of(grip, along), left_of(grip, along)));
}

// A rolling tyre creeps sideways in proportion to its speed and its side force. Where the circle of its grip cannot
// give all that is asked, trailing wheels hold their line better than leading ones, so the vehicle runs wide and does
// not spin.
static void solve_rolling_tyre(const chassis *c, const tyre *t, const tb_solver_view *view, float grip) {
    float speed = speed_of(t, ALONG);
    float creep = TB_SLIP_ANGLE * fabsf(speed) / grip;
    float response = t->rows[ACROSS].response;
    float across = (t->wheel->impulses[ACROSS] * response - speed_of(t, ACROSS)) / (response + creep);
    bool is_leading = t->hub.z * speed > 0 && fabsf(speed) > TB_STICK_SPEED;
    float kept = tb_minf(fabsf(across), grip * (is_leading ? TB_LEADING_KEPT_SHARE : TB_TRAILING_KEPT_SHARE));

    float most = left_of(grip, kept);
    float along = tb_clampf(wanted_along(c->vehicle, t, view, grip, t->rows[ALONG].response), -most, most);
    most = tb_minf(left_of(grip, along), is_leading ? TB_LEADING_GRIP_SHARE * grip : grip);
    set_impulse(t, ALONG, along);
    set_impulse(t, ACROSS, tb_clampf(across, -most, most));
}

static void solve_tyre(const chassis *c, const tyre *t, const tb_solver_view *view) {
    const tb_wheel *wheel = t->wheel;
    float grip = wheel->footing.friction * (wheel->impulses[SPRING] + wheel->impulses[STOP]);
    if (!(grip > 1e-20f)) {
        set_impulse(t, ALONG, 0);
        set_impulse(t, ACROSS, 0);
    } else if (handbrake_of(c->vehicle, wheel) > 0) {
        solve_locked_tyre(c, t, view, grip);
    } else {
        solve_rolling_tyre(c, t, view, grip);
    }
}

// A critically damped spring that turns the body about a unit axis, by which it is `angle` too far round.
static void turn_back(const chassis *c, tb_vec3 axis, float angle, float rate, float time) {
    tb_vec3 lever = tb_mat3_apply(c->body.factor, axis);
    float response = tb_length_squared(lever);
    if (response > 0) {
        float change = -rate * time * (rate * angle + 2 * speed_at(&c->body, tb_splat(0), lever));
        push_party(&c->body, tb_splat(0), lever, change / response);
    }
}

// A vehicle that has left its wheels levels itself in the air, and on the ground when it is asked to go.
static float righting_rate(const chassis *c, tb_vec3 sky) {
    const tb_vehicle *vehicle = c->vehicle;
    size_t standing = tb_standing_wheels(vehicle);
    if (!vehicle->is_self_righting || 2 * standing > vehicle->wheel_count) {
        return 0;
    }
    if (c->world->bodies.records[vehicle->slot].colors == 0) {
        return standing == 0 ? TB_LEVELLING_RATE : 0;
    }
    return vehicle->controls.throttle != 0 && sky.y < TB_TIPPED ? TB_RIGHTING_RATE : 0;
}

static void keep_upright(const chassis *c, const tb_solver_view *view) {
    tb_mat3 turn = tb_mat3_from_quat(view->poses[c->solver_body].turn.rotation);
    tb_vec3 up = tb_normalize(tb_scale(view->gravity, -view->freedoms[c->vehicle->slot].gravity_factor));
    tb_vec3 sky = tb_mat3_apply_transposed(turn, up);
    float pitch_rate = righting_rate(c, sky);
    float roll_rate = c->vehicle->is_in_line ? TB_BALANCE_RATE : pitch_rate;
    if (roll_rate == 0 || c->gravity == 0) {
        return;
    }
    float level = sqrtf(sky.x * sky.x + sky.y * sky.y); // the cosine of its pitch; on end, it has no roll to speak of
    turn_back(c, turn.z, level * tb_atan2(sky.x, sky.y), roll_rate, view->substep_time);
    turn_back(c, tb_normalize_or(tb_cross(turn.z, up), turn.x), tb_atan2(sky.z, level), pitch_rate, view->substep_time);
}

static void solve_rows(const chassis *c, const tb_solver_view *view, bool is_relaxing) {
    for (const tyre *t = c->tyres; t < c->tyres + c->tyre_count; t++) {
        solve_spring(c, t, view->substep_time, is_relaxing ? 0 : view->substep_time);
        solve_stop(t, view, is_relaxing);
    }
    for (const tyre *t = c->tyres; t < c->tyres + c->tyre_count; t++) {
        solve_tyre(c, t, view);
    }
}

static void solve(chassis *c, const tb_solver_view *view) {
    keep_upright(c, view);
    solve_rows(c, view, false);
}

static void advance(chassis *c, const tb_solver_view *view) {
    for (tyre *t = c->tyres; t < c->tyres + c->tyre_count; t++) {
        t->plane += view->substep_time * speed_at(&t->ground, t->rows[STOP].axis, t->rows[STOP].ground_lever);
        t->steady.shift.linear = tb_add_scaled(t->steady.shift.linear, t->steady.velocity.linear, view->substep_time);
    }
    aim(c, view);
}

// Clears what should not outlive a tick: the sign of a zero, denormals and overflow.
static float settle(float value) {
    return fabsf(value) > 1e-25f && fabsf(value) < 1e30f ? value : 0;
}

static void report_tyre(const chassis *c, const tyre *t, const tb_solver_view *view) {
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
    float load = (wheel->impulses[SPRING] + wheel->impulses[STOP]) * view->substep_rate;
    float handbrake = handbrake_of(c->vehicle, wheel);
    bool is_locked = handbrake == 1 && options->handbrake_torque >= wheel->footing.friction * load * options->radius;
    float speed = speed_of(t, ALONG);
    wheel->state = (tb_wheel_state){
        .lift = settle(tb_minf(lift, options->travel)),
        .turn = wheel->state.turn,
        .spin = is_locked ? 0 : settle(speed / options->radius),
        .ground = c->world->bodies.records[wheel->footing.slot].id,
        .load = settle(load),
        .skid = settle(tb_length(tb_v3(is_locked ? speed : 0, speed_of(t, ACROSS), 0))),
    };
}

// A wheel in the air hangs at the end of its travel, and spins on unless it is braked.
static void report(const chassis *c, const tb_solver_view *view) {
    tb_vehicle *vehicle = c->vehicle;
    for (tb_wheel *wheel = vehicle->wheels; wheel < vehicle->wheels + vehicle->wheel_count; wheel++) {
        bool is_braked = vehicle->controls.brake > 0 || handbrake_of(vehicle, wheel) > 0;
        wheel->state = (tb_wheel_state){.lift = -wheel->options.travel,
                                        .turn = settle(wheel->state.turn),
                                        .spin = is_braked ? 0 : wheel->state.spin};
    }
    for (const tyre *t = c->tyres; t < c->tyres + c->tyre_count; t++) {
        report_tyre(c, t, view);
    }
}

// The report is made here, since by the last pass the bodies' spins are no longer scaled.
static void relax(chassis *c, const tb_solver_view *view) {
    solve_rows(c, view, true);
    if (view->is_last_substep) {
        report(c, view);
    }
}

void tb_run_fleet(const tb_fleet *fleet, const tb_solver_view *view, tb_pass pass) {
    static void (*const passes[TB_PASS_COUNT])(chassis *, const tb_solver_view *) = {
        [TB_PASS_PREPARE] = prepare, [TB_PASS_WARM_START] = warm_start, [TB_PASS_SOLVE] = solve,
        [TB_PASS_ADVANCE] = advance, [TB_PASS_RELAX] = relax,
    };
    for (size_t i = 0; passes[pass] && i < fleet->count; i++) {
        passes[pass](&fleet->members[i], view);
    }
}
