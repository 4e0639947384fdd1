#include "sim/scene/characters.h"

#include "sim/dynamics/check.h"
#include "sim/scene/command.h"

#define DEFAULT_MAX_SPEED 10.0f // m/s
#define DEFAULT_MASS 80.0f      // kg
#define LARGEST_HEADING 1e6f    // up to which tb_sin is good

tb_character_options tb_character_options_of(const tb_msg_Character *character) {
    tb_character_options defaults = tb_character_defaults();
    float radius = TB_GET(character, radius, defaults.radius);
    float height = TB_GET(character, height, tb_maxf(defaults.height, 2 * radius));
    return (tb_character_options){
        .radius = character->has_radius ? radius : tb_minf(radius, 0.5f * height),
        .height = height,
        .step_height = TB_GET(character, step_height, tb_minf(defaults.step_height, height)),
        .max_slope = TB_GET(character, max_slope, defaults.max_slope),
        .jump_speed = TB_GET(character, jump_speed, defaults.jump_speed),
        .push_force = TB_GET(character, push_force, defaults.push_force),
    };
}

void tb_set_character_options(const tb_msg_Body *body, tb_body_options *options) {
    options->is_character = true;
    options->character = tb_character_options_of(&body->controller.character);
    options->locked_angular = TB_XYZ;
    if (!body->has_mass && !body->has_density && options->distribution.mass == 0) {
        options->mass = DEFAULT_MASS;
    }
}

static bool check_character(const tb_msg_Body *body, tb_error *error) {
    const tb_msg_Character *character = &body->controller.character;
    tb_character_options options = tb_character_options_of(character);
    if (body->type == tb_msg_Body_Type_STATIC) {
        return tb_fail(error, TB_INVALID, "a static body cannot be a character");
    }
    return (tb_check_character_options(&options, error) &&
            tb_check_range("max_speed", TB_GET(character, max_speed, 0), 0, TB_MAX_SPEED, error)) ||
           tb_fail_at(error, "character");
}

// The capsule takes the place of the solid colliders, with the first one's material and filter. Sensors stay.
bool tb_shape_character(tb_msg_Body *body, tb_arena *arena, tb_error *error) {
    if (!check_character(body, error)) {
        return false;
    }
    tb_msg_Collider *colliders = TB_NEW(arena, tb_msg_Collider, body->colliders.count + 1);
    if (!colliders) {
        return tb_fail_memory(error);
    }
    size_t count = 1;
    bool has_solid = false;
    for (size_t i = 0; i < body->colliders.count; i++) {
        const tb_msg_Collider *given = &body->colliders.items[i];
        if (given->has_sensor && given->sensor) {
            colliders[count++] = *given;
        } else if (!has_solid) {
            colliders[0] = *given;
            has_solid = true;
        }
    }
    tb_character_options options = tb_character_options_of(&body->controller.character);
    colliders->which_shape = tb_msg_Collider_capsule_tag;
    colliders->shape.capsule =
        (tb_msg_Capsule){.radius = options.radius, .half_height = 0.5f * options.height - options.radius};
    colliders->rotation_count = 0;
    TB_SET_VEC3(colliders, position, tb_v3(0, 0.5f * options.height, 0));
    body->colliders.items = colliders;
    body->colliders.count = body->colliders.capacity = count;
    body->type = tb_msg_Body_Type_DYNAMIC;
    return true;
}

tb_msg_CharacterState tb_character_state_message(tb_body_id id, const tb_character_state *state) {
    tb_msg_CharacterState message = {.body_id = id, .ground_id = state->ground, .jump = state->jump};
    TB_SET_POSE(&message, state->pose);
    TB_SET_VEC3(&message, velocity, state->velocity);
    TB_SET_VEC3(&message, drive, state->drive);
    TB_SET_VEC3(&message, momentum, state->momentum);
    return message;
}

tb_character_state tb_character_state_of(const tb_msg_CharacterState *message) {
    return (tb_character_state){
        .pose = TB_GET_POSE(message, TB_TRANSFORM_IDENTITY),
        .velocity = TB_GET_VEC3(message, velocity, tb_splat(0)),
        .drive = TB_GET_VEC3(message, drive, tb_splat(0)),
        .momentum = TB_GET_VEC3(message, momentum, tb_splat(0)),
        .jump = message->jump,
        .ground = message->ground_id,
    };
}

bool tb_simulation_character(const tb_simulation *simulation, tb_body_id id, tb_msg_CharacterState *state) {
    const tb_body_record *record = tb_body_with_id(simulation, id);
    if (!record || !tb_is_character(&record->message)) {
        return false;
    }
    tb_character_state now = tb_character_get_state(simulation->world, id);
    *state = tb_character_state_message(id, &now);
    tb_vec3 gravity = tb_world_get_options(simulation->world).gravity;
    if (!tb_is_zero(tb_sub(gravity, tb_world_defaults().gravity))) {
        TB_SET_VEC3(state, gravity, gravity);
    }
    return true;
}

tb_character_input tb_character_input_of(const tb_msg_DriveCharacter *drive) {
    return (tb_character_input){TB_GET_VEC3(drive, velocity, tb_splat(0)), drive->jump, drive->has_heading,
                                drive->heading};
}

float tb_top_speed_of(const tb_msg_Character *character) {
    return TB_GET(character, max_speed, DEFAULT_MAX_SPEED);
}

bool tb_check_drive(const tb_msg_DriveCharacter *drive, tb_error *error) {
    return tb_check_vector("velocity", TB_GET_VEC3(drive, velocity, tb_splat(0)), TB_MAX_SPEED, error) &&
           tb_check_range("heading", TB_GET(drive, heading, 0), -LARGEST_HEADING, LARGEST_HEADING, error);
}

void tb_limit_drive(const tb_msg_Character *character, tb_msg_DriveCharacter *drive) {
    tb_vec3 velocity = TB_GET_VEC3(drive, velocity, tb_splat(0));
    if (drive->velocity_count == 0 || !tb_is_finite(velocity)) {
        return;
    }
    double speed = tb_precise_length(tb_v3(velocity.x, 0, velocity.z));
    double limit = tb_top_speed_of(character);
    double share = speed > limit ? limit / speed : 1;
    float rise = tb_clampf(velocity.y, 0, tb_character_options_of(character).jump_speed);
    TB_SET_VEC3(drive, velocity, tb_v3((float)(velocity.x * share), rise, (float)(velocity.z * share)));
}

bool tb_check_drive_character(tb_batch *batch, const tb_msg_Command *command, tb_command_plan *plan, tb_error *error) {
    const tb_msg_DriveCharacter *drive = &command->action.drive_character;
    const tb_body_record *record = tb_batch_find_body(batch, drive->body, drive->body_id, error);
    if (!record) {
        return false;
    }
    plan->body = record->message.id;
    if (!tb_is_character(&record->message)) {
        return tb_fail(error, TB_INVALID, "body %u (\"%s\") is no character", plan->body, record->name);
    }
    return tb_check_drive(drive, error);
}

void tb_apply_drive_character(tb_batch *batch, const tb_msg_Command *command, const tb_command_plan *plan,
                              tb_msg_CommandResult *result) {
    (void)result;
    tb_character_input input = tb_character_input_of(&command->action.drive_character);
    tb_character_drive(batch->simulation->world, plan->body, &input);
}
