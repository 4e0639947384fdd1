// Torques from nowhere, which do for a vehicle what its rider would: balance it, and keep its wheels down.
#include "sim/dynamics/chassis.h"
#include "sim/dynamics/tuning.h"

// A critically damped spring that turns the body about a unit axis, by which it is `angle` too far round.
static void turn_back(const tb_chassis *c, tb_vec3 axis, float angle, float rate, float time) {
    tb_vec3 lever = tb_mat3_apply(c->body.factor, axis);
    float response = tb_length_squared(lever);
    if (response > 0) {
        float change = -rate * time * (rate * angle + 2 * tb_party_speed(&c->body, tb_splat(0), lever));
        tb_push_party(&c->body, tb_splat(0), lever, change / response);
    }
}

// A vehicle that has left its wheels levels itself in the air, and on the ground when it is asked to go.
static float righting_rate(const tb_chassis *c, tb_vec3 sky) {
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

void tb_keep_upright(const tb_chassis *c, const tb_solver_view *view) {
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
