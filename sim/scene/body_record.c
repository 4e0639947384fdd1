// A body's record: made from its message, and turned into the engine's options or back into a message.
#include "sim/scene/records.h"

#include "sim/dynamics/character.h"
#include "sim/dynamics/check.h"
#include "sim/dynamics/tuning.h"
#include "sim/dynamics/vehicle.h"
#include "sim/scene/characters.h"
#include "sim/scene/limits.h"
#include "sim/scene/vehicles.h"

// What stands for infinity. No load that a scene can hold moves this mass, in kg, or turns this moment, in kg m^2.
#define IMMENSE 1e17f

#define SAME_MASS_SHARE 1e-5f

// An infinite moment beside finite ones is as large as the engine can hold without raising those.
static tb_mat3 inertia_of(const tb_msg_Body *body) {
    float least = IMMENSE;
    float most = 0;
    for (int axis = 0; axis < 3; axis++) {
        least = body->inertia[axis] > 0 ? tb_minf(least, body->inertia[axis]) : least;
        most = tb_maxf(most, body->inertia[axis]);
    }
    float moments[3];
    for (int axis = 0; axis < 3; axis++) {
        moments[axis] = body->inertia[axis] > 0 ? body->inertia[axis] : tb_maxf(most, least / TB_MIN_MOMENT_SHARE);
    }
    tb_quat axes = TB_GET_QUAT(body, inertia_rotation, TB_QUAT_IDENTITY);
    (void)tb_normalize_rotation(&axes, NULL);
    return tb_mat3_rotate_tensor(axes, tb_mat3_diagonal(tb_v3(moments[0], moments[1], moments[2])));
}

static void set_mass(const tb_msg_Body *body, tb_body_options *options) {
    options->mass = TB_GET(body, mass, 0);
    options->has_center_of_mass = body->center_of_mass_count > 0;
    options->center_of_mass = TB_GET_VEC3(body, center_of_mass, tb_splat(0));
    if (!body->inertia_count && !body->infinite_mass) {
        return;
    }
    options->distribution = tb_body_mass_from(options);
    options->mass = 0;
    if (body->inertia_count) {
        options->distribution.inertia = inertia_of(body);
    }
    if (body->infinite_mass) {
        options->distribution.mass = IMMENSE;
        options->gravity_factor = 0;
    }
}

tb_body_options tb_options_of(const tb_body_record *record) {
    static const tb_body_type types[] = {
        [tb_msg_Body_Type_DYNAMIC] = TB_DYNAMIC,
        [tb_msg_Body_Type_STATIC] = TB_STATIC,
        [tb_msg_Body_Type_KINEMATIC] = TB_KINEMATIC,
    };
    const tb_msg_Body *body = &record->message;
    tb_body_options options = tb_body_defaults();
    options.type = types[body->type];
    options.pose = TB_GET_POSE(body, TB_TRANSFORM_IDENTITY);
    options.linear_velocity = TB_GET_VEC3(body, linear_velocity, tb_splat(0));
    options.angular_velocity = TB_GET_VEC3(body, angular_velocity, tb_splat(0));
    options.linear_damping = body->linear_damping;
    options.angular_damping = body->angular_damping;
    options.colliders = record->colliders->compound;
    options.complex = record->complex ? record->complex->compound : NULL;
    options.gravity_factor = TB_GET(body, gravity_factor, 1);
    options.locked_linear = body->has_locks ? TB_GET_AXES(&body->locks, linear) : 0;
    options.locked_angular = body->has_locks ? TB_GET_AXES(&body->locks, angular) : 0;
    options.distribution = record->colliders->mass;
    set_mass(body, &options);
    if (tb_is_character(body)) {
        tb_set_character_options(body, &options);
    }
    return options;
}

void tb_simulation_body(const tb_simulation *simulation, tb_body_id id, tb_msg_Body *body) {
    tb_describe_body(simulation, tb_body_with_id(simulation, id), body);
}

tb_body_options tb_simulation_body_options(const tb_simulation *simulation, tb_body_id id) {
    return tb_options_of(tb_body_with_id(simulation, id));
}

static bool check_labels(const tb_msg_Body *body, tb_error *error) {
    if (!tb_check_name_length("name", body->name, error) || !tb_check_name_length("owner", body->owner, error)) {
        return false;
    }
    if (tb_name_key(body->user_data).size > TB_MAX_USER_DATA) {
        return tb_fail(error, TB_TOO_LARGE, "user_data is longer than %d bytes", TB_MAX_USER_DATA);
    }
    if (body->tags.count > TB_MAX_BODY_TAGS) {
        return tb_fail(error, TB_TOO_LARGE, "a body may have at most %d tags", TB_MAX_BODY_TAGS);
    }
    for (size_t i = 0; i < body->tags.count; i++) {
        if (tb_name_key(body->tags.items[i]).size > TB_MAX_NAME_LENGTH) {
            return tb_fail(error, TB_TOO_LARGE, "tags[%zu] is longer than %d bytes", i, TB_MAX_NAME_LENGTH);
        }
    }
    return true;
}

static bool check_mass(const tb_msg_Body *body, tb_error *error) {
    if (body->has_mass && body->mass == 0 && body->type == tb_msg_Body_Type_DYNAMIC) {
        return tb_fail(error, TB_INVALID, "mass is 0; a body that never moves has the type \"static\"");
    }
    for (size_t i = 0; i < body->inertia_count; i++) {
        if (!tb_check_range("inertia", body->inertia[i], 0, TB_MAX_MAGNITUDE, error)) {
            return false;
        }
    }
    tb_quat axes = TB_GET_QUAT(body, inertia_rotation, TB_QUAT_IDENTITY);
    return tb_check_range("mass", TB_GET(body, mass, 0), 0, TB_MAX_MAGNITUDE, error) &&
           (tb_normalize_rotation(&axes, error) || tb_fail_at(error, "inertia_rotation"));
}

// Checks what the engine does not, or would read differently.
static bool check_message(const tb_msg_Body *body, tb_error *error) {
    if (!check_labels(body, error) || !check_mass(body, error) || !tb_check_hand(body, error)) {
        return false;
    }
    for (size_t i = 0; i < body->color_count; i++) {
        if (!tb_check_range("color", body->color[i], 0, 1, error)) {
            return false;
        }
    }
    if (body->has_collision && !tb_check_collision_options(&body->collision, error)) {
        return tb_fail_at(error, "collision");
    }
    return tb_check_scale(TB_GET_VEC3(body, scale, tb_splat(1)), error);
}

static const char *append_text(char **end, const char *text) {
    tb_bytes bytes = tb_name_key(text);
    const char *copy = memcpy(*end, bytes.data, bytes.size + 1);
    *end += bytes.size + 1;
    return bytes.size ? copy : NULL;
}

// One block holds the tags' pointers, their text, and the user data.
static bool keep_labels(tb_body_record *record, tb_error *error) {
    tb_msg_Body *body = &record->message;
    size_t count = body->tags.count;
    size_t size = count * sizeof(char *) + tb_name_key(body->user_data).size + 1;
    for (size_t i = 0; i < count; i++) {
        size += tb_name_key(body->tags.items[i]).size + 1;
    }
    const char **tags = NULL;
    if (count || body->user_data) {
        record->labels = malloc(size);
        if (!record->labels) {
            return tb_fail_memory(error);
        }
        tags = (const char **)record->labels;
        char *end = (char *)(tags + count);
        for (size_t i = 0; i < count; i++) {
            tags[i] = append_text(&end, body->tags.items[i]);
        }
        body->user_data = append_text(&end, body->user_data);
    }
    body->tags.items = tags;
    body->tags.capacity = 0;
    return true;
}

static bool keep_mesh_name(const tb_assets *assets, const char **name, tb_error *error) {
    if (!*name) {
        return true;
    }
    const tb_msg_Mesh *mesh = tb_assets_find_mesh(assets, *name, error);
    *name = mesh ? mesh->name : NULL;
    return mesh != NULL;
}

// Points the record's message away from the caller's memory, and checks it.
static bool fill_record(tb_assets *assets, tb_body_record *record, tb_error *error) {
    tb_msg_Body *body = &record->message;
    body->name = record->name[0] ? record->name : NULL;
    body->has_holder_id = false;
    if (body->has_locks) {
        TB_KEEP_AXES(&body->locks, linear);
        TB_KEEP_AXES(&body->locks, angular);
    }
    if (body->has_collision && !keep_mesh_name(assets, &body->collision.complex_mesh, error)) {
        return tb_fail_at(error, "collision: complex_mesh");
    }
    tb_quat rotation = TB_GET_QUAT(body, rotation, TB_QUAT_IDENTITY);
    if (!keep_mesh_name(assets, &body->mesh, error) || !keep_labels(record, error) ||
        !tb_normalize_rotation(&rotation, error)) {
        return false;
    }
    TB_SET_QUAT(body, rotation, rotation);
    record->colliders = tb_assets_acquire(assets, body, error);
    if (!record->colliders || !tb_assets_acquire_complex(assets, body, record->colliders, &record->complex, error)) {
        return false;
    }
    body->colliders.items = record->colliders->messages;
    body->colliders.count = body->colliders.capacity = record->colliders->compound->count;
    tb_body_options options = tb_options_of(record);
    return tb_body_check(&options, error);
}

static tb_body_record *make_record(tb_simulation *simulation, const tb_msg_Body *body, tb_error *error) {
    if (!check_message(body, error)) {
        return NULL;
    }
    tb_bytes name = tb_name_key(body->name);
    tb_body_record *record = calloc(1, sizeof *record + name.size + 1);
    if (!record) {
        (void)tb_fail_memory(error);
        return NULL;
    }
    record->message = *body;
    simulation->character_records += tb_is_character(body);
    memcpy(record->name, name.data, name.size);
    if (!tb_prepare_vehicle(record, error) || !fill_record(simulation->assets, record, error) ||
        !tb_join_estate(simulation, record, error)) {
        tb_free_body(simulation, record);
        return NULL;
    }
    return record;
}

tb_body_record *tb_prepare_body(tb_simulation *simulation, const tb_msg_Body *body, tb_error *error) {
    if (!tb_is_character(body)) {
        return make_record(simulation, body, error);
    }
    tb_arena scratch = {0};
    tb_msg_Body shaped = *body;
    bool is_ready = tb_shape_character(&shaped, &scratch, error) &&
                    tb_world_reserve_characters(simulation->world, simulation->character_records + 1, error);
    tb_body_record *record = is_ready ? make_record(simulation, &shaped, error) : NULL;
    tb_arena_free(&scratch);
    return record;
}

void tb_free_body(tb_simulation *simulation, tb_body_record *record) {
    if (record) {
        simulation->character_records -= tb_is_character(&record->message);
        tb_assets_release(simulation->assets, record->colliders);
        tb_assets_release(simulation->assets, record->complex);
        tb_leave_estate(simulation, record);
        tb_vehicle_destroy(record->vehicle);
        free(record->wheels);
        free(record->labels);
        free(record);
    }
}

void tb_describe_body(const tb_simulation *simulation, const tb_body_record *record, tb_msg_Body *body) {
    *body = record->message;
    tb_describe_holder(simulation, body);
    tb_body_state state = {.pose = record->reported_pose};
    if (!record->is_removed) {
        state = tb_body_get_state(simulation->world, body->id);
    }
    // A pivot may lie beyond the bounds that hold its centre of mass, and the scene must still load.
    TB_SET_VEC3(body, position, tb_held_within(state.pose.position, TB_MAX_DISTANCE));
    TB_SET_QUAT(body, rotation, state.pose.rotation);
    TB_SET_VEC3(body, linear_velocity, tb_held_within(state.linear_velocity, TB_MAX_SPEED));
    TB_SET_VEC3(body, angular_velocity, tb_held_within(state.angular_velocity, TB_MAX_SPIN));
}

void tb_state_cooked_mass(const tb_body_record *record, tb_msg_Body *body) {
    float cooked = record->colliders->mass.mass;
    if (cooked == 0 || fabsf(cooked - record->colliders->compound->mass.mass) <= SAME_MASS_SHARE * cooked) {
        return;
    }
    tb_body_options options = tb_options_of(record);
    tb_mass mass = tb_body_mass_from(&options);
    tb_quat axes;
    tb_vec3 moments = tb_mat3_eigenvalues(mass.inertia, &axes);
    if (body->type != tb_msg_Body_Type_DYNAMIC || !(tb_largest(moments) <= TB_MAX_MAGNITUDE)) {
        return;
    }
    if (!body->infinite_mass) {
        body->has_mass = true;
        body->mass = mass.mass;
    }
    TB_SET_VEC3(body, center_of_mass, mass.center);
    if (!body->inertia_count) {
        TB_SET_VEC3(body, inertia, tb_max(moments, tb_splat(TB_MIN_MOMENT_SHARE * tb_largest(moments))));
        TB_SET_QUAT(body, inertia_rotation, axes);
    }
}

bool tb_define_body(const tb_body_record *record, tb_arena *arena, tb_msg_Body *body, tb_error *error) {
    tb_msg_Body given;
    if (!tb_decode(&tb_type_Body, record->colliders->given, arena, &given, error)) {
        return false;
    }
    *body = record->message;
    body->colliders = given.colliders;
    return true;
}
