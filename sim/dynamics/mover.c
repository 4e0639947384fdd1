// A tick is cut into strides, each so short beside the radius that the capsule's axis cannot cross a surface. A stride
// goes where it wants to and then out of what it overlaps, so moving obstacles and bad spawns need nothing more.
#include "sim/dynamics/mover.h"

#include "sim/dynamics/check.h"
#include "sim/dynamics/stance.h"
#include "sim/dynamics/tuning.h"

// Overlap that is left alone, in metres, besides what rounding the position can cause.
#define TOLERANCE 2e-5f

// A character that makes less than this share of its fall is held up by something.
#define HELD_SHARE 0.05f

typedef struct move {
    tb_stance stance;
    tb_character_state *state;
    tb_character_pushes *pushes;
    tb_vec3 gravity;
    float time;    // of a stride
    float longest; // stride
} move;

tb_mover tb_mover_of(tb_body_id body, const tb_body_options *options) {
    return (tb_mover){body, options->character, options->colliders->colliders[0].filter,
                      tb_body_mass_from(options).mass, options->gravity_factor};
}

void tb_mover_drive(const tb_character_options *options, tb_character_state *state, const tb_character_input *input) {
    state->drive = tb_level_part(input->velocity);
    state->jump = tb_maxf(state->jump, tb_maxf(input->velocity.y, input->jump ? options->jump_speed : 0));
    if (input->has_heading) {
        state->pose.rotation =
            tb_quat_normalize((tb_quat){0, tb_sin(0.5f * input->heading), 0, tb_cos(0.5f * input->heading)});
    }
}

static tb_vec3 at_most(tb_vec3 v, float limit) {
    v = tb_max(tb_min(v, tb_splat(TB_MAX_MAGNITUDE)), tb_splat(-TB_MAX_MAGNITUDE));
    float length = tb_length(v);
    return length > limit ? tb_scale(v, limit / length) : v;
}

static bool is_standing(const move *m) {
    return m->stance.ground != TB_NONE;
}

// What a ground that tilts or rolls adds at the foothold. The character itself follows a turn about +Y.
static tb_vec3 rolling_velocity(const move *m, uint32_t ground) {
    const tb_world *world = m->stance.around.world;
    return tb_is_moving(world, ground)
               ? tb_cross(tb_level_part(world->bodies.velocities[ground].angular), m->stance.foothold)
               : tb_splat(0);
}

static tb_vec3 ground_velocity(const move *m, uint32_t ground) {
    return tb_add(tb_surface_velocity(&m->stance.around, ground, m->stance.feet), rolling_velocity(m, ground));
}

static void leave_ground(move *m, uint32_t ground) {
    m->state->momentum = tb_add(m->state->momentum, ground_velocity(m, ground));
    m->stance.ground = TB_NONE;
}

// It skids on with what the ground does not share of its momentum, but a moving ground never sweeps it off its feet.
static void try_to_land(move *m, bool is_held_up) {
    tb_stance_land(&m->stance, is_held_up);
    if (!is_standing(m)) {
        return;
    }
    tb_vec3 ground = ground_velocity(m, m->stance.ground);
    if (m->state->momentum.y > tb_maxf(ground.y, 0)) {
        m->stance.ground = TB_NONE;
        return;
    }
    tb_vec3 skid = tb_level_part(m->state->momentum);
    float squared = tb_length_squared(skid);
    m->state->momentum = tb_scale(skid, squared > 0 ? tb_clampf(1 - tb_dot(skid, ground) / squared, 0, 1) : 0);
}

static void keep_to_ground(move *m, float travel) {
    const tb_character_options *options = &m->stance.around.mover->options;
    float slope = tb_minf(tb_steepest_rise(&m->stance) / m->stance.least_up, TB_STEEPEST_DESCENT);
    uint32_t ground = m->stance.ground;
    tb_stance_keep_ground(&m->stance, tb_maxf(options->step_height, 0.1f * options->radius) + travel * slope +
                                          4 * m->stance.around.tolerance);
    if (!is_standing(m)) {
        leave_ground(m, ground);
    }
}

// The mass that a push meets.
static float mass_at(const tb_world *world, uint32_t slot, tb_vec3 arm, tb_vec3 direction) {
    const tb_inertia *inertia = &world->bodies.inertias[slot];
    tb_vec3 lever = tb_mul(tb_cross(arm, direction), world->bodies.freedoms[slot].angular);
    lever = tb_unrotate(tb_quat_mul(world->bodies.frames[slot].rotation, inertia->axes), lever);
    tb_vec3 turn = {lever.x / inertia->moments.x, lever.y / inertia->moments.y, lever.z / inertia->moments.z};
    return 1 / (inertia->inverse_mass + tb_dot(lever, turn));
}

// It pushes as near as it can to the height of the body's centre of mass, which topples the least, and no harder than
// brings the body to its own speed.
static void note_push(move *m, const tb_near_surface *surface) {
    const tb_surroundings *around = &m->stance.around;
    const tb_world *world = around->world;
    tb_character_push push = {.body = surface->body,
                              .direction = tb_normalize(tb_level_part(tb_negate(surface->normal)))};
    for (size_t i = 0; i < m->pushes->count; i++) {
        if (m->pushes->items[i].body == push.body) {
            return;
        }
    }
    bool yields = tb_is_dynamic(world, surface->slot) && !world->bodies.records[surface->slot].is_character;
    tb_vec3 center = tb_center_of(around, surface->slot);
    tb_vec3 point = surface->point;
    point.y =
        yields ? tb_clampf(center.y, m->stance.feet.y, m->stance.feet.y + around->mover->options.height) : point.y;
    tb_vec3 velocity = tb_add(m->state->drive, is_standing(m) ? ground_velocity(m, m->stance.ground) : tb_splat(0));
    push.point = tb_add(around->origin, point);
    push.speed = tb_dot(push.direction, tb_sub(velocity, tb_surface_velocity(around, surface->slot, point)));
    if (yields) {
        float acceleration = push.speed * world->options.tick_hz + TB_PUSH_FRICTION * tb_length(world->options.gravity);
        push.force = tb_clampf(mass_at(world, surface->slot, tb_sub(point, center), push.direction) * acceleration, 0,
                               around->mover->options.push_force);
    }
    if (tb_dot(push.direction, m->state->drive) > 0 && m->pushes->count < TB_MAX_PUSHES) {
        m->pushes->items[m->pushes->count++] = push;
    }
}

// Tries each gait from `gait` on. If none finds room, it stays where it is.
static void go(move *m, tb_vec3 travel, tb_gait gait, tb_near_surfaces *met) {
    tb_vec3 target = tb_add(m->stance.feet, at_most(travel, m->longest));
    for (; gait <= TB_SLIDE && !tb_stance_move(&m->stance, target, gait, met); gait++) {
        gait += gait == TB_GLIDE; // walking never turns into falling
    }
}

static void go_level(move *m, tb_vec3 travel, tb_gait gait) {
    tb_near_surfaces met;
    met.count = 0;
    go(m, travel, gait, &met);
    for (int i = 0; m->pushes && i < met.count; i++) {
        note_push(m, &met.items[i]);
    }
}

static void walk(move *m) {
    tb_character_state *state = m->state;
    tb_vec3 skid = state->momentum;
    state->momentum = tb_sub(skid, at_most(skid, TB_SKID_BRAKING * m->time));
    tb_vec3 travel = tb_scale(tb_add(state->drive, tb_lerp(skid, state->momentum, 0.5f)), m->time);
    if (!tb_is_zero(travel)) {
        go_level(m, travel, TB_WALK);
    }
    keep_to_ground(m, tb_length(travel));
    if (!tb_is_zero(state->momentum)) {
        state->momentum = tb_stance_clip(&m->stance, state->momentum);
    }
}

// The drive is kept apart from the fall, so that it cannot take a character up a steep slope.
static void fly(move *m) {
    tb_character_state *state = m->state;
    if (!tb_is_zero(state->drive)) {
        go_level(m, tb_scale(state->drive, m->time), TB_GLIDE);
    }
    tb_vec3 before = state->momentum;
    state->momentum = at_most(tb_add_scaled(before, m->gravity, m->time), TB_MAX_SPEED);
    tb_vec3 start = m->stance.feet;
    tb_vec3 fall = at_most(tb_scale(tb_lerp(before, state->momentum, 0.5f), m->time), m->longest);
    go(m, fall, TB_FALL, NULL);
    if (m->gravity.y <= 0) {
        try_to_land(m, fall.y < 0 && m->stance.feet.y - start.y > HELD_SHARE * fall.y);
    }
    bool is_stuck = tb_is_zero(tb_sub(m->stance.feet, start)) && m->stance.near.count > 1;
    state->momentum = is_stuck ? tb_splat(0) : tb_stance_clip(&m->stance, state->momentum);
}

// Moves and turns with the ground for one stride.
static void ride(move *m) {
    const tb_surroundings *around = &m->stance.around;
    uint32_t ground = m->stance.ground;
    if (!tb_is_moving(around->world, ground)) {
        return;
    }
    tb_quat turn = tb_turn_of(around->world, ground, m->time);
    tb_vec3 arm = tb_sub(m->stance.feet, tb_center_of(around, ground));
    tb_vec3 travel =
        tb_add_scaled(tb_sub(tb_rotate(turn, arm), arm), around->world->bodies.velocities[ground].linear, m->time);
    travel = at_most(tb_add_scaled(travel, rolling_velocity(m, ground), m->time), m->longest);
    m->stance.feet = tb_add(m->stance.feet, travel);
    m->stance.level += travel.y;
    if (turn.y != 0) {
        m->state->pose.rotation =
            tb_quat_normalize(tb_quat_mul((tb_quat){0, turn.y, 0, turn.w}, m->state->pose.rotation));
    }
}

// Finds where it really is as the tick begins, since it or its ground may have been put elsewhere.
static void settle(move *m) {
    tb_character_state *state = m->state;
    tb_stance_recover(&m->stance);
    if (is_standing(m)) {
        keep_to_ground(m, 0);
    } else {
        try_to_land(m, false);
    }
    if (is_standing(m)) {
        m->stance.around.carrier = m->stance.ground;
        state->momentum.y = tb_maxf(state->momentum.y, 0) + state->jump;
        if (state->momentum.y > 0 || m->gravity.y > 0) {
            leave_ground(m, m->stance.ground);
        }
    }
    state->jump = 0;
}

static void take_strides(move *m) {
    tb_surroundings *around = &m->stance.around;
    float tick_time = around->world->tick_time;
    float speed = tb_length(m->state->drive) + tb_length(m->state->momentum) + tb_length(m->gravity) * tick_time;
    float fastest = tb_fastest_nearby(around, tb_minf(speed * tick_time, TB_MAX_STRIDES * m->longest));
    int count = 1 + (int)tb_minf((speed + 2 * fastest) * tick_time / m->longest, TB_MAX_STRIDES - 1);
    m->time = tick_time / (float)count;
    for (int left = count - 1; left >= 0; left--) {
        if (is_standing(m)) {
            ride(m);
        }
        around->time_left = m->time * (float)left;
        if (fastest > 0) {
            tb_stance_recover(&m->stance);
        }
        if (is_standing(m)) {
            walk(m);
        } else {
            fly(m);
        }
    }
}

static void share_force(tb_character_pushes *pushes, float most) {
    tb_vec3 total = tb_splat(0);
    for (size_t i = 0; i < pushes->count; i++) {
        total = tb_add_scaled(total, pushes->items[i].direction, pushes->items[i].force);
    }
    for (size_t i = 0; i < pushes->count && tb_length(total) > most; i++) {
        pushes->items[i].force *= most / tb_length(total);
    }
}

void tb_mover_step(const tb_world *world, const tb_mover *mover, tb_character_state *state,
                   tb_character_pushes *pushes) {
    tb_vec3 origin = state->pose.position;
    uint32_t ground = state->ground != 0 && state->ground != mover->body ? tb_slot_of(world, state->ground) : TB_NONE;
    float tolerance = TOLERANCE + 2 * FLT_EPSILON * tb_largest(tb_abs(origin));
    move m = {
        .stance = {.around = {world, mover, origin, tolerance, world->tick_time, .carrier = ground},
                   .least_up = tb_maxf(tb_cos(mover->options.max_slope), 0.02f) - 1e-5f,
                   .ground = ground},
        .state = state,
        .pushes = pushes,
        .gravity =
            at_most(tb_scale(world->options.gravity, mover->gravity_factor), TB_MAX_SPEED * world->options.tick_hz),
        .longest = TB_STRIDE_SHARE * mover->options.radius,
    };
    if (pushes) {
        pushes->count = 0;
    }
    settle(&m);
    bool was_standing = is_standing(&m);
    tb_vec3 start = m.stance.feet;
    take_strides(&m);

    state->momentum = at_most(state->momentum, TB_MAX_SPEED);
    state->ground = is_standing(&m) ? world->bodies.records[m.stance.ground].id : 0;
    state->pose.position = tb_add(origin, m.stance.feet);
    state->velocity = tb_scale(tb_sub(m.stance.feet, start), world->options.tick_hz);
    if (!is_standing(&m) || !was_standing) {
        state->velocity.y = is_standing(&m) ? ground_velocity(&m, m.stance.ground).y : state->momentum.y;
    }
    if (pushes) {
        share_force(pushes, mover->options.push_force);
    }
}
