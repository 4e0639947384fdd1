#include "sim/scene/vehicles.h"

#include "sim/dynamics/check.h"
#include "sim/dynamics/vehicle.h"
#include "sim/scene/command.h"

#define DEFAULT_STEERING 0.6f   // rad
#define DEFAULT_TOP_SPEED 30.0f // m/s

size_t tb_wheel_count(const tb_msg_Body *body) {
    return tb_is_vehicle(body) ? body->controller.vehicle.wheels.count : 0;
}

static tb_wheel_options read_wheel(const tb_msg_Wheel *message) {
    tb_wheel_options wheel = tb_wheel_defaults(tb_wheel_radius(message));
    wheel.position = TB_GET_VEC3(message, position, tb_splat(0));
    wheel.travel = TB_GET(message, travel, wheel.travel);
    wheel.frequency = TB_GET(message, frequency, tb_wheel_frequency_for(wheel.travel));
    wheel.damping_ratio = TB_GET(message, damping_ratio, wheel.damping_ratio);
    wheel.grip = TB_GET(message, grip, wheel.grip);
    wheel.max_steering = TB_GET(message, max_steering, 0);
    wheel.drive_torque = message->drive_torque;
    wheel.brake_torque = TB_GET(message, brake_torque, wheel.brake_torque);
    wheel.handbrake_torque = TB_GET(message, handbrake_torque, 0);
    return wheel;
}

// Where no wheel says otherwise, the front axle steers and the handbrake is on the rear half. A lone axle is all rear.
static void assign_roles(const tb_msg_Vehicle *message, tb_wheel_options *wheels) {
    bool states_steering = false;
    bool states_handbrake = false;
    float front = -FLT_MAX;
    float back = FLT_MAX;
    for (size_t i = 0; i < message->wheels.count; i++) {
        states_steering |= message->wheels.items[i].has_max_steering;
        states_handbrake |= message->wheels.items[i].has_handbrake_torque;
        front = tb_maxf(front, wheels[i].position.z);
        back = tb_minf(back, wheels[i].position.z);
    }
    for (tb_wheel_options *wheel = wheels; wheel < wheels + message->wheels.count; wheel++) {
        bool is_rear = wheel->position.z < (front + back + wheel->radius) / 2;
        if (!states_steering && !is_rear && wheel->position.z > front - wheel->radius) {
            wheel->max_steering = DEFAULT_STEERING;
        }
        if (!states_handbrake && is_rear) {
            wheel->handbrake_torque = TB_MAX_MAGNITUDE;
        }
    }
}

static tb_vehicle *make_vehicle(const tb_msg_Vehicle *message, tb_error *error) {
    tb_wheel_options wheels[TB_MAX_WHEELS];
    tb_vehicle_options options = {wheels, message->wheels.count, TB_GET(message, top_speed, DEFAULT_TOP_SPEED),
                                  TB_GET(message, self_righting, true)};
    if (options.wheel_count <= TB_MAX_WHEELS) {
        for (size_t i = 0; i < options.wheel_count; i++) {
            wheels[i] = read_wheel(&message->wheels.items[i]);
        }
        assign_roles(message, wheels);
    }
    return tb_vehicle_create(&options, error);
}

bool tb_prepare_vehicle(tb_body_record *record, tb_error *error) {
    tb_msg_Body *body = &record->message;
    if (!tb_is_vehicle(body)) {
        return true;
    }
    if (!body->mesh && body->colliders.count == 0) {
        return tb_fail(error, TB_INVALID, "a vehicle needs colliders or a mesh");
    }
    tb_msg_Vehicle *message = &body->controller.vehicle;
    record->vehicle = make_vehicle(message, error);
    if (!record->vehicle) {
        return tb_fail_at(error, "vehicle");
    }
    size_t size = message->wheels.count * sizeof(tb_msg_Wheel);
    record->wheels = malloc(size);
    if (!record->wheels) {
        return tb_fail_memory(error);
    }
    message->wheels.items = memcpy(record->wheels, message->wheels.items, size);
    message->wheels.capacity = 0;
    return true;
}

static tb_vehicle *take_vehicle(tb_body_record *record) {
    tb_vehicle *vehicle = record->vehicle;
    record->vehicle = NULL;
    return vehicle;
}

void tb_install_vehicle(tb_world *world, tb_body_record *record) {
    tb_body_set_vehicle(world, record->message.id, take_vehicle(record));
}

static void write_wheels(const tb_vehicle_state *state, tb_msg_WheelState *wheels) {
    for (size_t i = 0; i < state->wheel_count; i++) {
        const tb_wheel_state *wheel = &state->wheels[i];
        wheels[i] = (tb_msg_WheelState){wheel->lift, wheel->turn, wheel->spin, wheel->ground, wheel->load, wheel->skid};
    }
}

void tb_describe_wheels(const tb_world *world, const tb_msg_Body *body, tb_msg_WheelState *wheels) {
    if (tb_is_vehicle(body)) {
        tb_vehicle_state state;
        tb_vehicle_get_state(world, body->id, &state);
        write_wheels(&state, wheels);
    }
}

static tb_vehicle_controls read_controls(const tb_msg_DriveVehicle *drive) {
    return (tb_vehicle_controls){drive->throttle, drive->steering, drive->brake, drive->handbrake};
}

bool tb_save_vehicle(const tb_world *world, const tb_msg_Body *body, tb_arena *arena, tb_msg_SavedBody *saved) {
    if (!tb_is_vehicle(body)) {
        return true;
    }
    tb_vehicle_state state;
    tb_vehicle_get_state(world, body->id, &state);
    size_t count = state.wheel_count;
    saved->has_vehicle = true;
    saved->vehicle = (tb_msg_SavedVehicle){
        .has_controls = true,
        .controls = {.throttle = state.controls.throttle,
                     .steering = state.controls.steering,
                     .brake = state.controls.brake,
                     .handbrake = state.controls.handbrake},
        .steering = state.steering,
        .wheels = {TB_NEW(arena, tb_msg_WheelState, count), count},
        .impulses = {tb_arena_copy(arena, state.impulses, count * sizeof state.impulses[0]), count * TB_WHEEL_IMPULSES},
    };
    if (!saved->vehicle.wheels.items || !saved->vehicle.impulses.items) {
        return false;
    }
    write_wheels(&state, saved->vehicle.wheels.items);
    return true;
}

bool tb_restore_vehicle(tb_world *world, tb_body_record *record, const tb_msg_SavedVehicle *saved, tb_error *error) {
    size_t count = tb_wheel_count(&record->message);
    if (count == 0) {
        return true;
    }
    if (saved->wheels.count != count || saved->impulses.count != count * TB_WHEEL_IMPULSES) {
        return tb_fail(error, TB_INVALID, "vehicle: it must have a state and %d impulses for each of its %zu wheels",
                       TB_WHEEL_IMPULSES, count);
    }
    tb_vehicle_state state = {read_controls(&saved->controls), saved->steering, .wheel_count = count};
    memcpy(state.impulses, saved->impulses.items, count * sizeof state.impulses[0]);
    for (size_t i = 0; i < count; i++) {
        const tb_msg_WheelState *from = &saved->wheels.items[i];
        state.wheels[i] = (tb_wheel_state){from->lift, from->turn, from->spin, from->ground_id, from->load, from->skid};
    }
    return tb_vehicle_restore(world, record->message.id, take_vehicle(record), &state, error) ||
           tb_fail_at(error, "vehicle");
}

bool tb_check_drive_vehicle(tb_batch *batch, const tb_msg_Command *command, tb_command_plan *plan, tb_error *error) {
    const tb_msg_DriveVehicle *drive = &command->action.drive_vehicle;
    const tb_body_record *record = tb_batch_find_body(batch, drive->body, drive->body_id, error);
    if (!record) {
        return false;
    }
    plan->body = record->message.id;
    if (!tb_is_vehicle(&record->message)) {
        return tb_fail(error, TB_INVALID, "body %u (\"%s\") is not a vehicle", plan->body, record->name);
    }
    return tb_vehicle_check_controls(read_controls(drive), error);
}

void tb_apply_drive_vehicle(tb_batch *batch, const tb_msg_Command *command, const tb_command_plan *plan,
                            tb_msg_CommandResult *result) {
    (void)result;
    tb_vehicle_drive(batch->simulation->world, plan->body, read_controls(&command->action.drive_vehicle));
}
