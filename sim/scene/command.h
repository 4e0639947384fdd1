// How a batch and the handlers of its commands work together. For this folder's sources alone.
//
// Every command is checked before any is applied. A check changes only the batch, which shows later checks the
// simulation as it will be by then.
#pragma once

#include "sim/base/map.h"
#include "sim/dynamics/past.h"
#include "sim/scene/records.h"
#include "sim/scene/sight.h"

#define TB_CHECK_VECTOR(message, field, limit, error)                                                                  \
    tb_check_vector(#field, TB_GET_VEC3(message, field, tb_splat(0)), limit, error)

// What a batch's queries share.
typedef struct tb_batch_queries {
    tb_arena memory;
    TB_ARRAY(tb_hull *) hulls;
    TB_ARRAY(struct tb_hit) hits; // room for the longest list that any asks for
    size_t listed_count;          // of the hits in the results so far
    tb_recollection past;         // of the last that had an `at_tick`
} tb_batch_queries;

// The bodies, or the joints, that the commands checked so far will create, update and remove.
typedef struct tb_staging {
    TB_ARRAY(void *) records; // one for each creation and update; the batch owns it until it is taken, and then NULL
    tb_map latest;            // from an id to its last record's index
    tb_table names;           // of those created
    tb_map removed;
    uint32_t first_id; // that the batch gives
    uint32_t created_count;
} tb_staging;

// What the commands checked so far will do to holds.
typedef struct tb_batch_holds {
    size_t grab_count;
    bool is_unsettled;      // one of them may move a body or end a hold
    tb_map bodies, holders; // of the grabs before that
} tb_batch_holds;

typedef struct tb_batch_prefabs {
    TB_ARRAY(struct tb_prefab *) given; // the batch owns each until it is installed, and then NULL
    tb_table latest;                    // by name
    tb_prefab_totals totals, spawned;
} tb_batch_prefabs;

typedef struct tb_batch {
    tb_simulation *simulation;
    const tb_outlook *outlook; // of whoever asks; NULL if every body is seen
    const atomic_bool *stop;
    tb_arena *arena; // of the results
    tb_batch_queries queries;
    tb_arena scratch; // for one check

    // What the commands checked so far will do.
    tb_staging bodies, joints;
    tb_batch_holds holds;
    tb_batch_prefabs prefabs;
    size_t answer_size; // bytes
    bool is_paused;
    uint64_t ticks;

    bool is_witnessed; // whether any command has been
    size_t kept_mark;  // of the assets: what the commands applied so far have added

    // The id that each created joint got, which is 0 if a step had removed one of its bodies.
    TB_ARRAY(tb_joint_id) joint_ids;
    tb_error step_error; // its code is TB_OK unless a step or a question was stopped or ran out of memory
} tb_batch;

// What a check leaves for its command's application. If a step of the same batch removes its body or its joint, the
// command is passed over.
typedef struct tb_command_plan {
    tb_body_id body;
    tb_joint_id joint;
    size_t assets_mark; // after its check, which is when meshes and their collision are added
    union {
        size_t record;      // its index in a staging
        const void *answer; // in the results' arena
        tb_quat rotation;   // normalized
        const struct tb_query *query;
        tb_body_id holder;
        struct tb_spawning *spawning;
    };
} tb_command_plan;

typedef bool tb_command_check(tb_batch *batch, const tb_msg_Command *command, tb_command_plan *plan, tb_error *error);
typedef void tb_command_action(tb_batch *batch, const tb_msg_Command *command, const tb_command_plan *plan,
                               tb_msg_CommandResult *result);

typedef struct tb_command_handler {
    tb_command_check *check;
    tb_command_action *apply;
} tb_command_handler;

// NULL if the command has no action.
const tb_command_handler *tb_handler_of(const tb_msg_Command *command);

// The body of that name after the commands checked so far, or NULL.
const tb_body_record *tb_batch_body_named(const tb_batch *batch, const char *name);

// The same for a command's `body` and `body_id`. NULL, with `error` set, if there is none.
const tb_body_record *tb_batch_find_body(const tb_batch *batch, const char *name, tb_body_id id, tb_error *error);

// The same two for joints.
const tb_joint_record *tb_batch_joint_named(const tb_batch *batch, const char *name);
const tb_joint_record *tb_batch_find_joint(const tb_batch *batch, const char *name, tb_joint_id id, tb_error *error);

// These take a prepared record, even on failure: as the update of `id`, or as a creation if that is 0.
bool tb_batch_stage_body(tb_batch *batch, tb_body_record *record, tb_body_id id, tb_command_plan *plan,
                         tb_error *error);
bool tb_batch_stage_joint(tb_batch *batch, tb_joint_record *record, tb_joint_id id, tb_command_plan *plan,
                          tb_error *error);

// Adds to the size of the bodies that the batch asks for. False once that is too much.
bool tb_batch_count_answer(tb_batch *batch, size_t size, tb_error *error);

// Hands over the record that was staged for a plan.
void *tb_take_staged(tb_staging *staging, const tb_command_plan *plan);

// body_commands.c
tb_command_check tb_check_create_body, tb_check_remove_body, tb_check_update_body, tb_check_get_body;
tb_command_action tb_apply_create_body, tb_apply_remove_body, tb_apply_update_body, tb_answer_get_body;

// motion_commands.c

tb_command_check tb_check_set_pose, tb_check_set_velocity, tb_check_apply_force, tb_check_apply_impulse,
    tb_check_apply_radial_impulse, tb_check_set_kinematic_target;
tb_command_action tb_apply_set_pose, tb_apply_set_velocity, tb_apply_force, tb_apply_impulse, tb_apply_radial_impulse,
    tb_apply_set_kinematic_target;

// world_commands.c

tb_command_check tb_check_set_gravity, tb_check_set_bounds, tb_check_add_mesh, tb_check_pause_or_resume,
    tb_check_set_speed, tb_check_step;
tb_command_action tb_apply_set_gravity, tb_apply_set_bounds, tb_apply_pause_or_resume, tb_apply_set_speed,
    tb_apply_step, tb_apply_add_mesh;

// queries.c

tb_command_check tb_check_raycast, tb_check_shape_cast, tb_check_overlap, tb_check_closest_point;
tb_command_action tb_answer_query;
void tb_free_queries(tb_batch *batch);

// vehicles.c
tb_command_check tb_check_drive_vehicle;
tb_command_action tb_apply_drive_vehicle;

// characters.c
tb_command_check tb_check_drive_character;
tb_command_action tb_apply_drive_character;

// inspection.c
tb_command_check tb_check_get_measures, tb_check_get_contacts, tb_check_get_level_sets;
tb_command_action tb_answer_get_measures, tb_answer_get_contacts, tb_answer_get_level_sets;

// hold_commands.c
tb_command_check tb_check_grab, tb_check_move_hold, tb_check_release;
tb_command_action tb_apply_grab, tb_apply_move_hold, tb_apply_release;

// prefab_commands.c
tb_command_check tb_check_set_prefab, tb_check_spawn;
tb_command_action tb_apply_set_prefab, tb_apply_spawn;
void tb_free_staged_prefabs(tb_batch *batch);

// joint_commands.c
tb_command_check tb_check_create_joint, tb_check_remove_joint, tb_check_update_joint, tb_check_get_joint;
tb_command_action tb_apply_create_joint, tb_apply_remove_joint, tb_apply_update_joint, tb_answer_get_joint;
