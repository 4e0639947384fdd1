// The joints of a simulation: making, adding, replacing and finding their records.
#include "sim/scene/records.h"

#include "sim/scene/limits.h"

#include <assert.h>

// Copies `joint` into a record that has room for its lists.
static void store(tb_joint_record *record, const tb_msg_Joint *joint) {
    tb_msg_Joint *kept = &record->message;
    *kept = *joint;
    kept->name = record->name[0] ? record->name : NULL;
    kept->body_a = kept->body_b = NULL;
    kept->axis_limits.items = record->lists;
    kept->drives.items = record->lists ? (tb_msg_Drive *)(kept->axis_limits.items + kept->axis_limits.count) : NULL;
    kept->axis_limits.capacity = kept->drives.capacity = 0;
    for (size_t i = 0; record->lists && i < kept->axis_limits.count; i++) {
        tb_msg_AxisLimit *limit = &kept->axis_limits.items[i];
        *limit = joint->axis_limits.items[i];
        TB_KEEP_AXES(limit, linear);
        TB_KEEP_AXES(limit, angular);
    }
    for (size_t i = 0; record->lists && i < kept->drives.count; i++) {
        kept->drives.items[i] = joint->drives.items[i];
    }
}

tb_joint_record *tb_prepare_joint(const tb_msg_Joint *joint, tb_error *error) {
    if (!tb_check_name_length("name", joint->name, error) || !tb_check_joint(joint, error)) {
        return NULL;
    }
    tb_bytes name = tb_name_key(joint->name);
    size_t list_size = joint->axis_limits.count * sizeof(tb_msg_AxisLimit) + joint->drives.count * sizeof(tb_msg_Drive);
    tb_joint_record *record = calloc(1, sizeof *record + name.size + 1);
    if (record && list_size) {
        record->lists = malloc(list_size);
    }
    if (!record || (list_size && !record->lists)) {
        free(record);
        (void)tb_fail_memory(error);
        return NULL;
    }
    memcpy(record->name, name.data, name.size);
    store(record, joint);
    return record;
}

void tb_free_joint(tb_joint_record *record) {
    if (record) {
        free(record->lists);
        free(record);
    }
}

bool tb_reserve_joints(tb_simulation *simulation, size_t additions, size_t updates, tb_error *error) {
    size_t most_joints = tb_world_count(simulation->world).joints + additions;
    if (most_joints > TB_MAX_JOINTS) {
        return tb_fail(error, TB_TOO_LARGE, "a world may have at most %d joints", TB_MAX_JOINTS);
    }
    // Joints that came and went unreported must not pile up when nobody takes the changes.
    size_t total = simulation->joints.count + additions;
    if (total > simulation->joints.capacity) {
        tb_sweep_joints(simulation, simulation->first_new_joint);
        total = 2 * simulation->joints.count + additions;
    }
    if (!tb_reserve(&simulation->joints, total) ||
        !tb_reserve(&simulation->updated_joints, simulation->updated_joints.count + updates) ||
        !tb_table_reserve(&simulation->joint_names, simulation->joint_names.count + additions)) {
        return tb_fail_memory(error);
    }
    return tb_world_reserve(simulation->world, 0, additions, error);
}

// The world, which is body 0, lies at the origin.
static tb_transform pose_of(const tb_simulation *simulation, tb_body_id body) {
    return body ? tb_body_get_state(simulation->world, body).pose : TB_TRANSFORM_IDENTITY;
}

static tb_joint_options place(const tb_simulation *simulation, tb_msg_Joint *joint) {
    tb_place_joint(joint, pose_of(simulation, joint->body_a_id), pose_of(simulation, joint->body_b_id));
    return tb_joint_options_of(joint);
}

// A joint that is gone may still hold the name.
static void take_name(tb_simulation *simulation, tb_joint_record *record) {
    if (record->message.name) {
        tb_table_remove(&simulation->joint_names, tb_name_key(record->name));
        tb_table_set(&simulation->joint_names, tb_name_key(record->name), record);
    }
}

void tb_add_prepared_joint(tb_simulation *simulation, tb_joint_record *record) {
    tb_joint_options options = place(simulation, &record->message);
    record->message.id = tb_joint_create(simulation->world, &options, NULL);
    assert(record->message.id != 0);
    tb_enter_joint(simulation, record);
}

void tb_enter_joint(tb_simulation *simulation, tb_joint_record *record) {
    take_name(simulation, record);
    simulation->joints.items[simulation->joints.count++] = record;
}

void tb_replace_joint(tb_simulation *simulation, tb_joint_record *record, const tb_msg_Joint *joint) {
    store(record, joint);
    tb_joint_id id = record->message.id;
    tb_joint_options options = place(simulation, &record->message);
    take_name(simulation, record);
    tb_joint_update(simulation->world, id, &options);

    tb_joint_record **slot = &simulation->joints.items[tb_find_joint_index(simulation, id)];
    record->is_listed_as_updated = id < simulation->first_new_joint;
    if (record->is_listed_as_updated && !(*slot)->is_listed_as_updated) {
        simulation->updated_joints.items[simulation->updated_joints.count++] = id;
    }
    tb_free_joint(*slot);
    *slot = record;
}

void tb_sweep_joints(tb_simulation *simulation, tb_joint_id first) {
    if (simulation->joints.count == tb_world_count(simulation->world).joints) {
        return;
    }
    size_t kept = tb_find_joint_index(simulation, first);
    for (size_t i = kept; i < simulation->joints.count; i++) {
        tb_joint_record *record = simulation->joints.items[i];
        if (tb_joint_at(simulation, i)) {
            simulation->joints.items[kept++] = record;
            continue;
        }
        if (tb_table_get(&simulation->joint_names, tb_name_key(record->message.name)) == record) {
            tb_table_remove(&simulation->joint_names, tb_name_key(record->message.name));
        }
        tb_free_joint(record);
    }
    simulation->joints.count = kept;
}

size_t tb_find_joint_index(const tb_simulation *simulation, tb_joint_id id) {
    size_t low = 0;
    size_t high = simulation->joints.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (simulation->joints.items[middle]->message.id < id) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

static tb_joint_record *unless_gone(const tb_simulation *simulation, tb_joint_record *record) {
    return record && tb_joint_exists(simulation->world, record->message.id) ? record : NULL;
}

tb_joint_record *tb_joint_at(const tb_simulation *simulation, size_t index) {
    return unless_gone(simulation, simulation->joints.items[index]);
}

tb_joint_record *tb_joint_with_id(const tb_simulation *simulation, tb_joint_id id) {
    return tb_joint_exists(simulation->world, id) ? simulation->joints.items[tb_find_joint_index(simulation, id)]
                                                  : NULL;
}

tb_joint_record *tb_joint_named(const tb_simulation *simulation, const char *name) {
    return unless_gone(simulation, tb_table_get(&simulation->joint_names, tb_name_key(name)));
}

static const char *name_of(const tb_simulation *simulation, tb_body_id body) {
    return body ? tb_body_with_id(simulation, body)->message.name : NULL;
}

void tb_describe_joint(const tb_simulation *simulation, const tb_joint_record *record, tb_msg_Joint *joint) {
    *joint = record->message;
    joint->body_a = name_of(simulation, joint->body_a_id);
    joint->body_b = name_of(simulation, joint->body_b_id);
}

static float position_of(tb_msg_Joint_Type type, const tb_joint_state *state) {
    switch (type) {
    case tb_msg_Joint_Type_HINGE:
        return state->angles.x;
    case tb_msg_Joint_Type_SLIDER:
        return state->offset.x;
    case tb_msg_Joint_Type_DISTANCE:
        return tb_length(state->offset);
    case tb_msg_Joint_Type_BALL:
        return tb_length(tb_v3(0, state->angles.y, state->angles.z));
    default:
        return 0;
    }
}

tb_msg_JointState tb_joint_state_of(const tb_simulation *simulation, const tb_joint_record *record) {
    const tb_msg_Joint *joint = &record->message;
    tb_joint_state now = tb_joint_get_state(simulation->world, joint->id);
    tb_msg_JointState state = {.id = joint->id, .name = joint->name, .position = position_of(joint->type, &now)};
    TB_SET_VEC3(&state, force, now.force);
    TB_SET_VEC3(&state, torque, now.torque);
    TB_SET_VEC3(&state, offset, now.offset);
    TB_SET_VEC3(&state, angles, now.angles);
    return state;
}

tb_msg_JointState tb_simulation_joint_state(const tb_simulation *simulation, uint32_t id) {
    return tb_joint_state_of(simulation, tb_joint_with_id(simulation, id));
}

void tb_simulation_joint(const tb_simulation *simulation, uint32_t id, tb_msg_Joint *joint) {
    tb_describe_joint(simulation, tb_joint_with_id(simulation, id), joint);
}
