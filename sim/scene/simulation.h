// A world together with what its scene said about it: names, meshes and looks. It is driven by commands alone.
//
// A simulation is for one thread at a time. Messages that it fills live in the caller's arena, but may also point into
// the simulation, so encode or copy them before its next change.
#pragma once

#include "proto/codec.h"
#include "sim/dynamics/body.h"
#include "sim/dynamics/world.h"

typedef struct tb_simulation tb_simulation;

// Checks a cooked scene, trusting none of it, and builds its world. It copies what it needs and generates nothing.
// NULL, with `error` naming the place, on failure.
tb_simulation *tb_simulation_create(const tb_msg_Scene *scene, tb_compute compute, tb_error *error);
void tb_simulation_destroy(tb_simulation *simulation);

// For its tick, counts and options.
const tb_world *tb_simulation_world(const tb_simulation *simulation);

// See tb_world_take_profile.
tb_profile tb_simulation_take_profile(tb_simulation *simulation);

// False when memory runs out.
bool tb_describe_profile(const tb_profile *profile, tb_arena *arena, tb_msg_StepProfile *message);

// Set by the pause and resume commands. Whoever keeps the clock decides when to step.
bool tb_simulation_is_paused(const tb_simulation *simulation);

// The same as those commands, but unseen by the witness.
void tb_simulation_set_paused(tb_simulation *simulation, bool is_paused);

// The same two for the set_speed command.
float tb_simulation_speed(const tb_simulation *simulation);
void tb_simulation_set_speed(tb_simulation *simulation, float speed);

// Is told of all that changes a simulation. The same commands, between the same ticks, change another in the same way.
typedef struct tb_witness {
    void (*on_command)(void *context, const tb_msg_Command *command, bool opens_batch); // never a query or a step
    void (*on_tick)(void *context);
    void *context;
} tb_witness;

// All zeros is none.
void tb_simulation_set_witness(tb_simulation *simulation, tb_witness witness);

// Whether it only asks, and changes nothing.
bool tb_is_question(const tb_msg_Command *command);

// Whether it is a query with an `at_tick`. A simulation keeps its last second for those, unless it is told not to.
bool tb_asks_about_past(const tb_msg_Command *command);
void tb_simulation_keep_no_past(tb_simulation *simulation);

// Checks the whole batch, then applies it in order; if any command is wrong, nothing changes. Later commands see the
// effects of earlier ones. Steps and queries give up early, with TB_UNAVAILABLE, once `*stop` (which may be NULL) is
// set.
bool tb_simulation_apply(tb_simulation *simulation, const tb_msg_CommandBatch *batch, const atomic_bool *stop,
                         tb_arena *arena, tb_msg_BatchResult *result, tb_error *error);

// One tick, paused or not.
bool tb_simulation_step(tb_simulation *simulation, tb_error *error);

bool tb_simulation_state(const tb_simulation *simulation, tb_arena *arena, tb_msg_State *state, tb_error *error);

// The world as it is now, as a cooked scene: each body with its id and its colliders as the engine has them.
bool tb_simulation_scene(const tb_simulation *simulation, tb_arena *arena, tb_msg_Scene *scene, tb_error *error);

// The same, but generated colliders are left to the meshes that hold them, as in a cooked file.
bool tb_simulation_given_scene(const tb_simulation *simulation, tb_arena *arena, tb_msg_Scene *scene, tb_error *error);

// One body or joint of that scene, which must exist.
void tb_simulation_body(const tb_simulation *simulation, tb_body_id id, tb_msg_Body *body);
void tb_simulation_joint(const tb_simulation *simulation, uint32_t id, tb_msg_Joint *joint);
tb_msg_JointState tb_simulation_joint_state(const tb_simulation *simulation, uint32_t id);

// NULL if it has no mesh of that name.
const tb_msg_Mesh *tb_simulation_mesh(const tb_simulation *simulation, const char *name);

// What the engine made a body from, which must exist. Its pose and velocities are not kept up to date.
tb_body_options tb_simulation_body_options(const tb_simulation *simulation, tb_body_id id);

// The pose of every body.
bool tb_simulation_poses(const tb_simulation *simulation, tb_arena *arena, tb_msg_Snapshot *snapshot, tb_error *error);

// What has changed since the last call, or since the simulation was created. Its cost follows the amount of change.
// With a NULL `snapshot` it only forgets the changes.
bool tb_simulation_take_changes(tb_simulation *simulation, tb_arena *arena, tb_msg_Snapshot *snapshot, tb_error *error);
