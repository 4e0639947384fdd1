// What a simulation remembers beside its world. For this folder's sources alone.
#pragma once

#include "sim/dynamics/body.h"
#include "sim/dynamics/joint.h"
#include "sim/scene/assets.h"
#include "sim/scene/events.h"

typedef struct tb_body_record {
    tb_msg_Body message; // with its id and the engine's colliders; its pose and velocity are not kept up to date
    const tb_collider_set *colliders;
    const tb_collider_set *complex; // NULL if it has none
    void *labels;                   // holds the message's tags and user data
    struct tb_estate *estate;       // the bodies of its owner; NULL if it has none
    tb_msg_Wheel *wheels;           // holds the message's
    struct tb_vehicle *vehicle;     // until the engine takes it

    // What the last snapshot, or else its creation, said about it.
    tb_transform reported_pose;
    bool reported_sleeping;

    bool is_listed_as_moved, is_listed_as_updated;
    bool is_teleported; // since the last snapshot
    bool is_removed;    // and kept only until its creation has been reported
    char name[];
} tb_body_record;

typedef struct tb_body_slot {
    tb_body_id id;
    tb_body_record *record; // NULL where a body was
} tb_body_slot;

typedef struct tb_removal {
    tb_body_id id;
    tb_body_id next_id; // at the time, which places the removal among the creations
} tb_removal;

// The engine alone knows whether the joint still exists. A record outlives it until its removal has been reported.
typedef struct tb_joint_record {
    tb_msg_Joint message; // with its id, its bodies by id alone and, once it is added, both frames
    void *lists;          // holds the message's axis limits and drives
    bool is_listed_as_updated;
    char name[];
} tb_joint_record;

typedef struct tb_prefab_totals {
    size_t members, bytes;
} tb_prefab_totals;

struct tb_simulation {
    tb_world *world;
    tb_assets *assets;
    bool is_paused;
    float speed;
    tb_listener listener;
    tb_witness witness;

    TB_ARRAY(tb_body_slot) slots; // by id
    size_t empty_slots;
    size_t character_records; // prepared ones too; the world has room for as many
    tb_table names;
    TB_ARRAY(tb_joint_record *) joints; // by id
    tb_table joint_names;
    tb_table estates;                     // by owner
    TB_ARRAY(struct tb_prefab *) prefabs; // by name
    tb_prefab_totals prefab_totals;

    // What tb_simulation_take_changes has yet to report.
    size_t first_new_mesh;
    tb_body_id first_new_id;
    TB_ARRAY(tb_removal) removals;
    size_t short_lived_count; // bodies that are both new and removed
    TB_ARRAY(tb_body_id) moved, updated_bodies;
    tb_joint_id first_new_joint;
    TB_ARRAY(tb_joint_id) updated_joints;
};

// simulation.c

// A corner that is left out is as far out as a world reaches.
tb_aabb tb_bounds_of(const tb_msg_Aabb *given);

// False, with `error` set, for a speed at which no world may run.
bool tb_check_speed(float speed, tb_error *error);

// From the present on. False when memory runs out.
bool tb_keep_past(tb_simulation *simulation, tb_error *error);

// description.c

// The scene without its bodies, joints and prefabs.
tb_msg_Scene tb_describe_setting(const tb_simulation *simulation);

// events.c

// Passes on the engine's events, and catches up with the bodies that it has removed. It follows every step and command.
void tb_drain_events(tb_simulation *simulation);

// body_record.c

// Checks a body and makes its record, which is not yet part of the simulation. NULL, with `error` set, on failure.
tb_body_record *tb_prepare_body(tb_simulation *simulation, const tb_msg_Body *body, tb_error *error);

// NULL is allowed.
void tb_free_body(tb_simulation *simulation, tb_body_record *record);

// With the pose and velocity that the record was prepared with.
tb_body_options tb_options_of(const tb_body_record *record);

// The body as it is now, with its colliders as the engine has them.
void tb_describe_body(const tb_simulation *simulation, const tb_body_record *record, tb_msg_Body *body);

// Adds to a description the mass of the body's mesh, if its colliders would give another when it is loaded.
void tb_state_cooked_mass(const tb_body_record *record, tb_msg_Body *body);

// The body with its colliders as they were given, and with the record's pose and velocity. Preparing it again gives the
// same options to the bit, but for the body's own rotation. It points into `arena` and the record.
bool tb_define_body(const tb_body_record *record, tb_arena *arena, tb_msg_Body *body, tb_error *error);

// bodies.c

// Makes room, so that that many additions and updates, and any removal, cannot fail.
bool tb_reserve_bodies(tb_simulation *simulation, size_t additions, size_t updates, size_t removals, tb_error *error);

// Takes a prepared record whose name is free, and gives it the next id.
void tb_add_prepared_body(tb_simulation *simulation, tb_body_record *record);

// Takes the record of a body that the engine has just been given, with the highest id so far.
void tb_enter_body(tb_simulation *simulation, tb_body_record *record);

// Takes a prepared record in place of the one with its id and name. The body keeps its pose and velocity. If the
// two differ `only_in_labels`, the engine is not told.
void tb_replace_body(tb_simulation *simulation, tb_body_record *record, bool only_in_labels);

// Has the body's description sent again, if it still exists.
void tb_list_as_updated(tb_simulation *simulation, tb_body_id id);

// The engine may have removed it already.
void tb_remove_body(tb_simulation *simulation, tb_body_id id);

// Frees a slot's record. Slots keep their places until tb_close_gaps.
void tb_empty_slot(tb_simulation *simulation, tb_body_slot *slot);
void tb_close_gaps(tb_simulation *simulation);

// The index of the first slot whose id is at least `id`.
size_t tb_find_slot(const tb_simulation *simulation, tb_body_id id);

// The body in a slot, or with an id; NULL if there is none now.
tb_body_record *tb_body_in_slot(const tb_simulation *simulation, size_t index);
tb_body_record *tb_body_with_id(const tb_simulation *simulation, tb_body_id id);

// holds.c

// With its defaults filled in.
tb_msg_Hand tb_hand_of(const tb_msg_Body *body);
bool tb_check_hand(const tb_msg_Body *body, tb_error *error);

// Sets `holder_id` in a description that has its id.
void tb_describe_holder(const tb_simulation *simulation, tb_msg_Body *body);

// False when memory runs out.
bool tb_save_holds(const tb_world *world, tb_arena *arena, tb_msg_Checkpoint *saved);
bool tb_restore_holds(tb_simulation *simulation, const tb_msg_Checkpoint *saved, tb_error *error);

// owners.c

// Gives a prepared record its estate, with room for it. Every record that has one must leave it before it is freed.
bool tb_join_estate(tb_simulation *simulation, tb_body_record *record, tb_error *error);
void tb_leave_estate(tb_simulation *simulation, tb_body_record *record);

// Starts or stops counting the body among its owner's. Neither can fail.
void tb_list_as_owned(const tb_body_record *record);
void tb_unlist_as_owned(const tb_body_record *record);

// characters.c

// Checks a character's message, and gives it its colliders, which are in `arena`.
bool tb_shape_character(tb_msg_Body *body, tb_arena *arena, tb_error *error);

// report.c

// A body that does not move is reported as it would be if it did, unless nothing gives it a mass.
tb_mass tb_reported_mass(const tb_body_record *record);

// Without complex collision, a query for it sees the simple colliders.
uint32_t tb_count_complex_triangles(const tb_body_record *record);

// joint_checks.c

// Checks all but the joint's name and whether its bodies exist.
bool tb_check_joint(const tb_msg_Joint *joint, tb_error *error);

// joint_options.c

// Turns what a checked joint says in world space, or leaves to the present, into frames and lengths. Placing it again
// changes nothing. The poses are those of its two bodies.
void tb_place_joint(tb_msg_Joint *joint, tb_transform pose_a, tb_transform pose_b);

// Of a placed joint.
tb_joint_options tb_joint_options_of(const tb_msg_Joint *joint);

// joints.c

// Checks a joint that gives its bodies by id, and makes its record. NULL, with `error` set, on failure.
tb_joint_record *tb_prepare_joint(const tb_msg_Joint *joint, tb_error *error);

// NULL is allowed.
void tb_free_joint(tb_joint_record *record);

// Makes room, so that that many additions and updates cannot fail.
bool tb_reserve_joints(tb_simulation *simulation, size_t additions, size_t updates, tb_error *error);

// Takes a prepared record whose name is free and whose bodies exist, and gives it the next id.
void tb_add_prepared_joint(tb_simulation *simulation, tb_joint_record *record);

// Takes the record of a joint that the engine has just been given, with the highest id so far.
void tb_enter_joint(tb_simulation *simulation, tb_joint_record *record);

// Makes the joint with `joint`'s id that. Takes `record`, which was prepared with the same name and lists.
void tb_replace_joint(tb_simulation *simulation, tb_joint_record *record, const tb_msg_Joint *joint);

// Frees the records of joints that are gone, from that id on.
void tb_sweep_joints(tb_simulation *simulation, tb_joint_id first);

// The index of the first record whose id is at least `id`.
size_t tb_find_joint_index(const tb_simulation *simulation, tb_joint_id id);

// The joint at an index, with an id or with a name; NULL if there is none now.
tb_joint_record *tb_joint_at(const tb_simulation *simulation, size_t index);
tb_joint_record *tb_joint_with_id(const tb_simulation *simulation, tb_joint_id id);
tb_joint_record *tb_joint_named(const tb_simulation *simulation, const char *name);

// These two need a joint that exists. The description is also its definition: preparing it again gives the same options
// to the bit.
void tb_describe_joint(const tb_simulation *simulation, const tb_joint_record *record, tb_msg_Joint *joint);
tb_msg_JointState tb_joint_state_of(const tb_simulation *simulation, const tb_joint_record *record);
