// What a world is made of. Only the engine's own files see this.
//
// Slots, indices and the order of every list here depend on history, and none of them may sway a result. Wherever
// order matters, it is that of ids.
#pragma once

#include "sim/base/array.h"
#include "sim/base/map.h"
#include "sim/base/team.h"
#include "sim/collide/tree.h"
#include "sim/dynamics/body.h"
#include "sim/dynamics/event.h"
#include "sim/dynamics/hold.h"
#include "sim/dynamics/mover.h"
#include "sim/dynamics/plan.h"

#include <stdalign.h>

// This slot holds a static body with id 0 and no collider, which joints to the world are attached to.
#define TB_WORLD_SLOT 0

typedef TB_ARRAY(uint32_t) tb_indices;

// One end of a contact or a joint, in its body's doubly linked list. An edge's number is 2 * its owner's index + side.
typedef struct tb_edge {
    uint32_t previous, next;
} tb_edge;

typedef struct tb_body {
    tb_body_id id; // 0 in a free slot
    tb_body_type type;
    tb_compound *colliders;     // NULL if there is none
    tb_compound *complex;       // likewise; only a body with colliders has one, and its bounds cover both
    struct tb_vehicle *vehicle; // NULL if it has no wheels
    tb_vec3 pivot;
    tb_vec3 local_center; // of mass, from the pivot
    uint64_t colors;      // those of its constraints
    float depth;          // how much nearer to the centre its surface can be than its reach; 0 for a ball
    uint32_t first_contact, first_joint;
    bool is_unpaired; // it is in `unpaired`
    bool is_touched;  // it is in `touched`
    bool has_target;  // it is in `targets`
    bool is_character;
} tb_body;

// A structure of arrays, by slot.
typedef struct tb_bodies {
    tb_body *records;
    tb_frame *frames;
    tb_velocity *velocities;
    tb_inertia *inertias;
    tb_freedom *freedoms;
    tb_load *loads;
    tb_aabb *bounds;         // in the broad phase, with room to move
    uint32_t *awake_indices; // in `awake`, or TB_NONE
    size_t slot_count, capacity;

    // Each of these lists has room for every slot.
    tb_indices free_slots;
    tb_indices awake;
    tb_indices unpaired; // their bounds have changed since the last search for pairs
    tb_indices touched;  // changed since the last drain, though perhaps not awake now

    tb_map slots_by_id;
    tb_body_id next_id;
} tb_bodies;

// Two bodies whose bounds overlap. A comes first of the two: static, then kinematic, then dynamic, then by id.
typedef struct tb_contact {
    uint32_t slots[2];
    tb_transform collided_at; // B's frame in A's when the narrow phase last ran
    float gap;                // what it found then, if there was no patch; below 0 if it has never run
    uint8_t patch_count, patch_capacity;
    bool has_sensor, is_polyhedral, is_static; // the first two of either body, the last of A
    bool senses[2];                            // whether a sensor on each side overlaps the other body
    bool is_touching;
    uint32_t awake_index;  // in `awake`, or TB_NONE
    uint32_t point_counts; // two bits for each patch: its points less one. It only helps the plan to fill lanes.
    tb_patch *patches;
    uint64_t colors; // one for each patch, in order; any patches beyond them are solved serially
    tb_pair_hint hint;
    uint64_t key; // the two ids; 0 in a free contact
    tb_edge edges[2];
} tb_contact;

typedef struct tb_contacts {
    TB_ARRAY(tb_contact) all;
    tb_indices free, awake; // each has room for all
    size_t patched_count;   // the awake contacts with patches, which come first
    tb_map by_key;

    // For each of all: it touches, and the narrow phase has not run on it since. Kept apart, as that spares its fetch.
    TB_ARRAY(bool) is_steady;
} tb_contacts;

typedef struct tb_joint {
    tb_joint_id id; // 0 in a free joint, and in the grip of a hold
    uint32_t slots[2];
    tb_edge edges[2];
    uint64_t color; // one bit, or none if it is solved serially
    int row_count;  // a copy, which saves the plan a cache miss
    tb_joint_options *options;
    tb_joint_rows *rows; // in the same allocation, after the options
} tb_joint;

typedef struct tb_joints {
    TB_ARRAY(tb_joint) all;
    tb_indices free;
    tb_map by_id;
    tb_map excluded_pairs;               // for each pair's key, how many joints keep it from colliding
    TB_ARRAY(tb_joint_options *) spares; // allocations for joints to come
    size_t breakable_count;
    tb_joint_id next_id;
} tb_joints;

// Where a kinematic body is heading.
typedef struct tb_target {
    uint32_t slot;
    uint32_t ticks_left;
    tb_transform pose;
} tb_target;

typedef struct tb_character {
    uint32_t slot;
    tb_mover mover;
    tb_character_state state;   // its pose and velocity are not kept up to date
    tb_character_pushes pushes; // of the tick that is running
} tb_character;

typedef struct tb_hold {
    tb_hold_options options;
    uint32_t grip; // among the joints
    tb_vec3 aim;
    uint32_t idle_ticks, strained_ticks;
} tb_hold;

// An index to be put in a canonical order.
typedef struct tb_keyed {
    uint64_t key;
    uint32_t index, other;
} tb_keyed;

// What one thread of the team writes to.
typedef struct tb_seat {
    alignas(64) TB_ARRAY(tb_keyed) found;
    tb_arena memory; // for solving; the leading thread uses the world's scratch instead
    bool failed;     // memory ran out
} tb_seat;

struct tb_world {
    tb_world_options options;
    float tick_time;
    float fall_in_a_tick; // how far gravity can take a body from rest
    uint64_t tick;
    bool failed;
    tb_needs needs;

    tb_bodies bodies;
    tb_contacts contacts;
    tb_joints joints;
    TB_ARRAY(tb_target) targets;
    struct tb_vehicle *vehicles;       // the first of a list
    TB_ARRAY(tb_character) characters; // by id
    TB_ARRAY(tb_hold) holds;           // by their bodies' ids
    TB_ARRAY(tb_recovery) recoveries;
    tb_tree static_tree, moving_tree;

    uint32_t watched; // kinds of event
    TB_ARRAY(tb_event) events;
    size_t sorted_events;

    struct tb_trail *trail; // NULL unless it keeps its past

    tb_plan plan;
    bool plan_is_stale; // set by any change to what is awake or what is linked

    tb_profile profile;
    tb_team *team;
    tb_seat *seats;
    tb_arena scratch; // for one stage of a step
};

static inline uint32_t tb_slot_of(const tb_world *world, tb_body_id body) {
    return body == 0 ? TB_WORLD_SLOT : tb_map_get(&world->bodies.slots_by_id, body);
}

static inline tb_joint *tb_joint_of(const tb_world *world, tb_joint_id joint) {
    return &world->joints.all.items[tb_map_get(&world->joints.by_id, joint)];
}

static inline bool tb_is_awake(const tb_world *world, uint32_t slot) {
    return world->bodies.awake_indices[slot] != TB_NONE;
}

static inline bool tb_is_dynamic(const tb_world *world, uint32_t slot) {
    return world->bodies.inertias[slot].inverse_mass > 0;
}

static inline tb_vec3 tb_velocity_at(const tb_world *world, uint32_t slot, tb_vec3 point) {
    const tb_velocity *velocity = &world->bodies.velocities[slot];
    return tb_add(velocity->linear, tb_cross(velocity->angular, tb_sub(point, world->bodies.frames[slot].center)));
}

static inline tb_transform tb_pose_of(const tb_world *world, uint32_t slot) {
    return (tb_transform){world->bodies.records[slot].pivot, world->bodies.frames[slot].rotation};
}

static inline uint64_t tb_key_of_ids(uint64_t a, uint64_t b) {
    return a < b ? a << 32 | b : b << 32 | a;
}

static inline uint64_t tb_pair_key(const tb_world *world, uint32_t slot_a, uint32_t slot_b) {
    return tb_key_of_ids(world->bodies.records[slot_a].id, world->bodies.records[slot_b].id);
}

// For a list that is known to have room.
static inline void tb_append_index(tb_indices *list, uint32_t index) {
    list->items[list->count++] = index;
}

bool tb_bodies_reserve(tb_world *world, size_t more);
void tb_bodies_free(tb_bodies *bodies);

// Fills a reserved slot from checked options. The body is asleep.
uint32_t tb_store_body(tb_world *world, tb_body_id id, const tb_body_options *options);

// Sets the pivot, and the frame that follows from it.
void tb_place_body(tb_world *world, uint32_t slot, tb_transform pose);

// Holds both to their limits and locks, and refits the body's bounds.
void tb_set_velocity(tb_world *world, uint32_t slot, tb_vec3 linear, tb_vec3 angular);

// Adds to what acts on a dynamic body in the next solve, within what it can take, without waking it.
void tb_add_load(tb_world *world, uint32_t slot, tb_vec3 force, tb_vec3 torque);

// Notes a body for the next tb_world_drain_moved.
void tb_touch_body(tb_world *world, uint32_t slot);

static inline bool tb_is_watched(const tb_world *world, tb_event_kind kind) {
    return (world->watched >> kind & 1) != 0;
}

// Keeps the event, with the tick filled in, if its kind is watched. The world fails if memory runs out.
void tb_record_event(tb_world *world, tb_event event);

// Puts the events since the last call in their canonical order.
void tb_sort_events(tb_world *world);

// Adds a joint from checked options, in reserved memory. It has no colour yet, and wakes nothing.
tb_joint *tb_store_joint(tb_world *world, tb_joint_id id, const tb_joint_options *options);

// Removes the joint at an index, and wakes its bodies.
void tb_discard_joint(tb_world *world, uint32_t index);

// With the grips of holds.
static inline size_t tb_stored_joint_count(const tb_world *world) {
    return world->joints.all.count - world->joints.free.count;
}

// Builds a joint's rows again, for new options or a new centre of mass.
void tb_rebuild_joint(tb_world *world, tb_joint *joint, const tb_joint_options *options);

// Whether one of its drives is getting somewhere, however slowly.
bool tb_joint_is_driving(const tb_world *world, const tb_joint *joint);

// Removes the joints that bore too much in this tick.
bool tb_break_joints(tb_world *world);

bool tb_joints_reserve(tb_world *world, size_t more);
void tb_joints_free(tb_joints *joints);

// Moves what the seats have found to the scratch arena, sorted by key. NULL if memory ran out, here or in a seat.
tb_keyed *tb_collect_found(tb_world *world, size_t *count);
void tb_sort_keyed(tb_keyed *items, size_t count);
