// Snapshots: every pose, or what has changed since the last one.
#include "sim/scene/records.h"

#include "sim/base/ids.h"

// `snapshot` has room for it.
static void add_pose(tb_msg_Snapshot *snapshot, tb_body_id id, tb_body_state state) {
    tb_msg_BodyPose *pose = &snapshot->bodies.items[snapshot->bodies.count++];
    *pose = (tb_msg_BodyPose){.id = id, .sleeping = state.sleeping};
    TB_SET_POSE(pose, state.pose);
}

bool tb_simulation_poses(const tb_simulation *simulation, tb_arena *arena, tb_msg_Snapshot *snapshot, tb_error *error) {
    *snapshot = (tb_msg_Snapshot){.tick = tb_world_tick(simulation->world)};
    if (!tb_reserve_in(arena, &snapshot->bodies, tb_world_count(simulation->world).bodies)) {
        return tb_fail_memory(error);
    }
    for (size_t i = 0; i < simulation->slots.count; i++) {
        if (tb_body_in_slot(simulation, i)) {
            tb_body_id id = simulation->slots.items[i].id;
            add_pose(snapshot, id, tb_body_get_state(simulation->world, id));
        }
    }
    return true;
}

static void list_as_moved(void *context, tb_body_id id) {
    tb_simulation *simulation = context;
    tb_body_record *record = tb_body_with_id(simulation, id);
    if (record && !record->is_listed_as_moved) {
        record->is_listed_as_moved = true;
        simulation->moved.items[simulation->moved.count++] = id;
    }
}

static bool is_as_reported(const tb_body_record *record, tb_body_state state) {
    tb_transform was = record->reported_pose;
    tb_transform is = state.pose;
    return state.sleeping == record->reported_sleeping && tb_is_zero(tb_sub(is.position, was.position)) &&
           tb_is_zero(tb_sub(tb_quat_vector(is.rotation), tb_quat_vector(was.rotation))) &&
           is.rotation.w == was.rotation.w;
}

static void take_poses(tb_simulation *simulation, tb_msg_Snapshot *snapshot) {
    for (size_t i = 0; i < simulation->moved.count; i++) {
        tb_body_id id = simulation->moved.items[i];
        tb_body_record *record = tb_body_with_id(simulation, id);
        if (!record) {
            continue;
        }
        tb_body_state state = tb_body_get_state(simulation->world, id);
        if (snapshot && (record->is_listed_as_updated || !is_as_reported(record, state))) {
            add_pose(snapshot, id, state);
            snapshot->bodies.items[snapshot->bodies.count - 1].teleported = record->is_teleported;
        }
        record->reported_pose = state.pose;
        record->reported_sleeping = state.sleeping;
        record->is_listed_as_moved = record->is_listed_as_updated = record->is_teleported = false;
    }
    simulation->moved.count = 0;
}

// `snapshot` has room for it.
static tb_msg_Change *add_change(tb_msg_Snapshot *snapshot, pb_size_t kind) {
    tb_msg_Change *change = &snapshot->changes.items[snapshot->changes.count++];
    *change = (tb_msg_Change){.which_kind = kind};
    return change;
}

static size_t count_gone_joints(const tb_simulation *simulation) {
    return simulation->joints.count - tb_world_count(simulation->world).joints;
}

// A joint that came and went since the last snapshot is left out.
static void list_removed_joints(const tb_simulation *simulation, size_t first_new, tb_msg_Snapshot *snapshot) {
    size_t left = count_gone_joints(simulation);
    for (size_t i = 0; left > 0 && i < first_new; i++) {
        if (!tb_joint_at(simulation, i)) {
            add_change(snapshot, tb_msg_Change_joint_removed_tag)->kind.joint_removed =
                simulation->joints.items[i]->message.id;
            left--;
        }
    }
}

// Merges the creations, which are the slots from `slot` on, with the removals. The updates follow.
static void list_bodies(const tb_simulation *simulation, size_t slot, tb_msg_Snapshot *snapshot) {
    for (size_t i = 0; i <= simulation->removals.count; i++) {
        const tb_removal *removal = i < simulation->removals.count ? &simulation->removals.items[i] : NULL;
        for (; slot < simulation->slots.count && (!removal || simulation->slots.items[slot].id < removal->next_id);
             slot++) {
            const tb_body_record *record = simulation->slots.items[slot].record;
            if (record) {
                tb_describe_body(simulation, record,
                                 &add_change(snapshot, tb_msg_Change_body_created_tag)->kind.body_created);
            }
        }
        if (removal) {
            add_change(snapshot, tb_msg_Change_body_removed_tag)->kind.body_removed = removal->id;
        }
    }
    for (size_t i = 0; i < simulation->updated_bodies.count; i++) {
        const tb_body_record *record = tb_body_with_id(simulation, simulation->updated_bodies.items[i]);
        if (record) {
            tb_describe_body(simulation, record,
                             &add_change(snapshot, tb_msg_Change_body_updated_tag)->kind.body_updated);
        }
    }
}

static void list_present_joints(const tb_simulation *simulation, size_t first_new, tb_msg_Snapshot *snapshot) {
    for (size_t i = 0; i < simulation->updated_joints.count; i++) {
        const tb_joint_record *record = tb_joint_with_id(simulation, simulation->updated_joints.items[i]);
        if (record) {
            tb_describe_joint(simulation, record,
                              &add_change(snapshot, tb_msg_Change_joint_updated_tag)->kind.joint_updated);
        }
    }
    for (size_t i = first_new; i < simulation->joints.count; i++) {
        const tb_joint_record *record = tb_joint_at(simulation, i);
        if (record) {
            tb_describe_joint(simulation, record,
                              &add_change(snapshot, tb_msg_Change_joint_created_tag)->kind.joint_created);
        }
    }
}

static tb_msg_Scene meshes_of(const tb_simulation *simulation) {
    tb_msg_Scene scene = {0};
    tb_assets_list_meshes(simulation->assets, &scene);
    return scene;
}

// In this order, no joint is ever without its bodies, nor a body without its meshes.
static bool list_changes(const tb_simulation *simulation, size_t first_new_slot, tb_arena *arena,
                         tb_msg_Snapshot *snapshot) {
    size_t first_new_joint = tb_find_joint_index(simulation, simulation->first_new_joint);
    size_t bodies =
        simulation->slots.count - first_new_slot + simulation->removals.count + simulation->updated_bodies.count;
    size_t joints =
        simulation->joints.count - first_new_joint + count_gone_joints(simulation) + simulation->updated_joints.count;
    tb_msg_Scene held = meshes_of(simulation);
    if (!tb_reserve_in(arena, &snapshot->changes, held.meshes.count - simulation->first_new_mesh + bodies + joints)) {
        return false;
    }
    for (size_t i = simulation->first_new_mesh; i < held.meshes.count; i++) {
        add_change(snapshot, tb_msg_Change_mesh_added_tag)->kind.mesh_added = held.meshes.items[i];
    }
    list_removed_joints(simulation, first_new_joint, snapshot);
    list_bodies(simulation, first_new_slot, snapshot);
    list_present_joints(simulation, first_new_joint, snapshot);
    return true;
}

// A short-lived body's record is about to be freed, so its message must not point into it.
static bool detach_short_lived(const tb_simulation *simulation, tb_arena *arena, tb_msg_Snapshot *snapshot) {
    for (size_t i = 0; i < snapshot->changes.count; i++) {
        tb_msg_Change *change = &snapshot->changes.items[i];
        if (change->which_kind == tb_msg_Change_body_created_tag &&
            !tb_body_with_id(simulation, change->kind.body_created.id)) {
            tb_msg_Body borrowed = change->kind.body_created;
            if (!tb_copy_message(&tb_type_Body, &borrowed, arena, &change->kind.body_created)) {
                return false;
            }
        }
    }
    return true;
}

static void forget_changes(tb_simulation *simulation, size_t first_new_slot) {
    for (size_t i = first_new_slot; i < simulation->slots.count; i++) {
        tb_body_slot *slot = &simulation->slots.items[i];
        if (slot->record && slot->record->is_removed) {
            tb_empty_slot(simulation, slot);
        }
    }
    tb_close_gaps(simulation);
    simulation->first_new_mesh = meshes_of(simulation).meshes.count;
    simulation->first_new_id = tb_world_next_body_id(simulation->world);
    simulation->removals.count = 0;
    simulation->short_lived_count = 0;
    simulation->updated_bodies.count = 0;

    for (size_t i = 0; i < simulation->updated_joints.count; i++) {
        tb_joint_record *record = tb_joint_with_id(simulation, simulation->updated_joints.items[i]);
        if (record) {
            record->is_listed_as_updated = false;
        }
    }
    tb_sweep_joints(simulation, 0);
    simulation->first_new_joint = tb_world_next_joint_id(simulation->world);
    simulation->updated_joints.count = 0;
}

// Nothing is forgotten until nothing can fail, so a call that runs out of memory loses no change.
bool tb_simulation_take_changes(tb_simulation *simulation, tb_arena *arena, tb_msg_Snapshot *snapshot,
                                tb_error *error) {
    if (!tb_reserve(&simulation->moved, simulation->moved.count + tb_world_count(simulation->world).bodies)) {
        return tb_fail_memory(error);
    }
    tb_world_drain_moved(simulation->world, list_as_moved, simulation);
    for (size_t i = 0; i < simulation->updated_bodies.count; i++) {
        list_as_moved(simulation, simulation->updated_bodies.items[i]);
    }
    size_t first_new_slot = tb_find_slot(simulation, simulation->first_new_id);
    if (snapshot) {
        *snapshot = (tb_msg_Snapshot){.tick = tb_world_tick(simulation->world)};
        if (!tb_reserve_in(arena, &snapshot->bodies, simulation->moved.count) ||
            !list_changes(simulation, first_new_slot, arena, snapshot) ||
            !detach_short_lived(simulation, arena, snapshot)) {
            return tb_fail_memory(error);
        }
        tb_sort_ids(simulation->moved.items, simulation->moved.count);
    }
    take_poses(simulation, snapshot);
    forget_changes(simulation, first_new_slot);
    return true;
}
