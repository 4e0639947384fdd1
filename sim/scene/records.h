// What a simulation remembers beside its world. For this folder's sources alone.
#pragma once

#include "sim/dynamics/body.h"
#include "sim/dynamics/joint.h"
#include "sim/scene/assets.h"
#include "sim/scene/simulation.h"

typedef struct tb_body_record {
    tb_msg_Body message; // as at its creation, with its id and the engine's colliders
    const tb_collider_set *colliders;

    // What the last snapshot, or else its creation, said about it.
    tb_transform reported_pose;
    bool reported_sleeping;

    bool is_listed_as_moved;
    bool is_removed; // and kept only until its creation has been reported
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

typedef struct tb_joint_record {
    tb_joint_id id;
    tb_msg_Joint_Type type;
    tb_body_id body_a, body_b;
    tb_transform frame_a, frame_b;
    bool has_limits, collide;
    tb_msg_Range limits;
} tb_joint_record;

struct tb_simulation {
    tb_world *world;
    tb_assets *assets;
    bool is_paused;

    TB_ARRAY(tb_body_slot) slots; // by id
    size_t empty_slots;
    tb_table names;
    TB_ARRAY(tb_joint_record) joints; // some may have gone with their bodies

    // What tb_simulation_take_changes has yet to report.
    tb_body_id first_new_id;
    TB_ARRAY(tb_removal) removals;
    size_t short_lived_count; // bodies that are both new and removed
    TB_ARRAY(tb_body_id) moved;
};

// bodies.c

// Checks a body and makes its record, which is not yet part of the simulation. NULL, with `error` set, on failure.
tb_body_record *tb_prepare_body(tb_simulation *simulation, const tb_msg_Body *body, tb_error *error);

// NULL is allowed.
void tb_free_body(tb_simulation *simulation, tb_body_record *record);

// Makes room, so that adding and removing that many cannot fail.
bool tb_reserve_bodies(tb_simulation *simulation, size_t additions, size_t removals, tb_error *error);

// Takes a prepared record whose name is free, and gives it the next id.
void tb_add_prepared_body(tb_simulation *simulation, tb_body_record *record);
void tb_remove_body(tb_simulation *simulation, tb_body_id id);

// Frees a slot's record. Slots keep their places until tb_close_gaps.
void tb_empty_slot(tb_simulation *simulation, tb_body_slot *slot);
void tb_close_gaps(tb_simulation *simulation);

// The index of the first slot whose id is at least `id`.
size_t tb_find_slot(const tb_simulation *simulation, tb_body_id id);

// The body in a slot, or with an id; NULL if there is none now.
tb_body_record *tb_body_in_slot(const tb_simulation *simulation, size_t index);
tb_body_record *tb_body_with_id(const tb_simulation *simulation, tb_body_id id);

tb_body_options tb_options_of(const tb_body_record *record);

// The body as it is now.
void tb_describe_body(const tb_simulation *simulation, const tb_body_record *record, tb_msg_Body *body);

// joints.c

bool tb_add_joint(tb_simulation *simulation, const tb_msg_Joint *joint, tb_error *error);

// The joint as a scene that starts from the present poses would spell it. It must still exist.
void tb_describe_joint(const tb_simulation *simulation, const tb_joint_record *record, tb_msg_Joint *joint);
