// A tyre's grip, which its motor, its brakes and its cornering share.
#include "sim/dynamics/chassis.h"
#include "sim/dynamics/tuning.h"

// The impulse along the wheel that its motor and brakes would give, each asking for a share of what the `grip` allows.
static float wanted_along(const tb_vehicle *vehicle, const tb_tyre *t, const tb_solver_view *view, float grip,
                          float response) {
    const tb_wheel_options *options = &t->wheel->options;
    const float *impulses = t->wheel->impulses;
    float per_torque = view->substep_time / options->radius;
    float handbrake = tb_handbrake_of(vehicle, t->wheel);
    float throttle = vehicle->controls.throttle * (1 - vehicle->controls.brake) * (1 - handbrake);
    float motor = tb_minf(options->drive_torque * per_torque, grip);
    float drag = TB_ROLLING_RESISTANCE * (impulses[TB_SPRING] + impulses[TB_STOP]) +
                 vehicle->controls.brake * tb_minf(options->brake_torque * per_torque, grip) +
                 handbrake * tb_minf(options->handbrake_torque * per_torque, grip) +
                 (throttle == 0 ? TB_ENGINE_BRAKING * motor : 0);
    float drive = fabsf(throttle) * options->drive_torque * per_torque;
    float speed = tb_row_speed(t, TB_ALONG);
    if (drive <= drag) {
        return tb_clampf(impulses[TB_ALONG] - speed / response, drive - drag, drag - drive);
    }
    float way = throttle > 0 ? 1 : -1;
    float goal = tb_minf(fabsf(throttle) * vehicle->top_speed * (throttle > 0 ? 1 : TB_REVERSE_SHARE),
                         way * t->first_speed + TB_WHEEL_SPIN_UP * view->tick_time);
    return way * tb_clampf(way * impulses[TB_ALONG] + (goal - way * speed) / response, -drag, drive - drag);
}

// What a circle of that radius has left at right angles to `used`.
static float left_of(float grip, float used) {
    float share = tb_minf(fabsf(used) / grip, 1);
    return grip * sqrtf(1 - share * share);
}

// A wheel on its handbrake slides as any surface does, and so holds no line.
static void solve_locked_tyre(const tb_chassis *c, const tb_tyre *t, const tb_solver_view *view, float grip) {
    float response = tb_maxf(t->rows[TB_ALONG].response, t->rows[TB_ACROSS].response);
    float along = wanted_along(c->vehicle, t, view, grip, response);
    float across = t->wheel->impulses[TB_ACROSS] - tb_row_speed(t, TB_ACROSS) / response;
    float unbraked = t->wheel->impulses[TB_ALONG] - tb_row_speed(t, TB_ALONG) / response;
    float excess = tb_maxf(tb_length(tb_v3(unbraked / grip, across / grip, 0)), 1);
    along = tb_clampf(along, -fabsf(unbraked) / excess, fabsf(unbraked) / excess);
    tb_set_row(t, TB_ALONG, along);
    tb_set_row(t, TB_ACROSS, tb_clampf(across, -left_of(grip, along), left_of(grip, along)));
}

// A rolling tyre creeps sideways in proportion to its speed and its side force. Where the circle of its grip cannot
// give all that is asked, trailing wheels hold their line better than leading ones, so the vehicle runs wide and does
// not spin.
static void solve_rolling_tyre(const tb_chassis *c, const tb_tyre *t, const tb_solver_view *view, float grip) {
    float speed = tb_row_speed(t, TB_ALONG);
    float creep = TB_SLIP_ANGLE * fabsf(speed) / grip;
    float response = t->rows[TB_ACROSS].response;
    float across = (t->wheel->impulses[TB_ACROSS] * response - tb_row_speed(t, TB_ACROSS)) / (response + creep);
    bool is_leading = t->hub.z * speed > 0 && fabsf(speed) > TB_STICK_SPEED;
    float kept = tb_minf(fabsf(across), grip * (is_leading ? TB_LEADING_KEPT_SHARE : TB_TRAILING_KEPT_SHARE));

    float most = left_of(grip, kept);
    float along = tb_clampf(wanted_along(c->vehicle, t, view, grip, t->rows[TB_ALONG].response), -most, most);
    most = tb_minf(left_of(grip, along), is_leading ? TB_LEADING_GRIP_SHARE * grip : grip);
    tb_set_row(t, TB_ALONG, along);
    tb_set_row(t, TB_ACROSS, tb_clampf(across, -most, most));
}

void tb_solve_tyre(const tb_chassis *c, const tb_tyre *t, const tb_solver_view *view) {
    const tb_wheel *wheel = t->wheel;
    float grip = wheel->footing.friction * (wheel->impulses[TB_SPRING] + wheel->impulses[TB_STOP]);
    if (!(grip > 1e-20f)) {
        tb_set_row(t, TB_ALONG, 0);
        tb_set_row(t, TB_ACROSS, 0);
    } else if (tb_handbrake_of(c->vehicle, wheel) > 0) {
        solve_locked_tyre(c, t, view, grip);
    } else {
        solve_rolling_tyre(c, t, view, grip);
    }
}
