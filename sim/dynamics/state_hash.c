// The hash of a world's state. Each body, contact and joint is hashed alone and the hashes are summed, so that the
// order in which they are stored does not show.
#include "sim/base/hash.h"
#include "sim/dynamics/character_step.h"
#include "sim/dynamics/joint_rows.h"
#include "sim/dynamics/store.h"
#include "sim/dynamics/wheels.h"

#include <string.h>

// For values without padding.
#define FOLD(hash, value) ((hash) = tb_hash_bytes(hash, &(value), sizeof(value)))

static uint64_t hash_body(const tb_world *world, uint32_t slot) {
    const tb_bodies *bodies = &world->bodies;
    const tb_body *body = &bodies->records[slot];
    uint64_t identity[] = {body->id, body->type, tb_is_awake(world, slot), body->colliders ? body->colliders->hash : 0};
    uint64_t hash = 1;
    FOLD(hash, identity);
    FOLD(hash, body->pivot);
    FOLD(hash, body->local_center);
    FOLD(hash, bodies->frames[slot].rotation);
    FOLD(hash, bodies->velocities[slot]);
    FOLD(hash, bodies->inertias[slot]);
    FOLD(hash, bodies->freedoms[slot]);
    FOLD(hash, bodies->loads[slot]);
    return FOLD(hash, bodies->bounds[slot]);
}

static uint64_t hash_contact(const tb_contact *contact) {
    uint64_t hash = 2;
    FOLD(hash, contact->key);
    FOLD(hash, contact->collided_at);
    FOLD(hash, contact->gap);
    FOLD(hash, contact->colors);
    FOLD(hash, contact->hint);
    FOLD(hash, contact->senses);
    FOLD(hash, contact->is_touching);
    for (int i = 0; i < contact->patch_count; i++) {
        hash = tb_hash_bytes(hash, &contact->patches[i], offsetof(tb_patch, outcome.load));
    }
    return hash;
}

static uint64_t hash_joint(const tb_world *world, const tb_joint *joint) {
    const tb_body *bodies = world->bodies.records;
    uint64_t identity[] = {joint->id, bodies[joint->slots[0]].id, bodies[joint->slots[1]].id, joint->color,
                           joint->options->collide};
    uint64_t hash = 3;
    FOLD(hash, identity);
    FOLD(hash, joint->options->break_force);
    FOLD(hash, joint->options->break_torque);
    return tb_hash_bytes(hash, joint->rows, TB_JOINT_ROWS_SIZE(joint->rows->row_count));
}

static uint64_t hash_target(const tb_world *world, const tb_target *target) {
    uint64_t hash = 4;
    FOLD(hash, world->bodies.records[target->slot].id);
    FOLD(hash, target->ticks_left);
    return FOLD(hash, target->pose);
}

static uint64_t hash_holds(const tb_world *world) {
    uint64_t sum = 0;
    for (size_t i = 0; i < world->holds.count; i++) {
        tb_hold_state hold = tb_world_hold_at(world, i);
        sum += tb_hash_bytes(10, &hold, sizeof hold);
    }
    for (size_t i = 0; i < world->recoveries.count; i++) {
        sum += tb_hash_bytes(11, &world->recoveries.items[i], sizeof(tb_recovery));
    }
    return sum;
}

uint64_t tb_world_hash(const tb_world *world) {
    uint64_t sum = tb_hash_characters(world);
    for (uint32_t slot = 0; slot < world->bodies.slot_count; slot++) {
        sum += world->bodies.records[slot].id != 0 ? hash_body(world, slot) : 0;
    }
    for (size_t i = 0; i < world->contacts.all.count; i++) {
        sum += world->contacts.all.items[i].key != 0 ? hash_contact(&world->contacts.all.items[i]) : 0;
    }
    for (size_t i = 0; i < world->joints.all.count; i++) {
        sum += world->joints.all.items[i].id != 0 ? hash_joint(world, &world->joints.all.items[i]) : 0;
    }
    for (size_t i = 0; i < world->targets.count; i++) {
        sum += hash_target(world, &world->targets.items[i]);
    }
    sum += tb_hash_vehicles(world);
    sum += hash_holds(world);
    uint64_t counters[] = {world->tick, world->bodies.next_id, world->joints.next_id, world->options.sleep};
    FOLD(sum, counters);
    FOLD(sum, world->options.gravity);
    FOLD(sum, world->options.bounds);
    return FOLD(sum, world->options.tick_hz);
}

// Each word has an odd factor of its own, so a change to any one shows, and the products do not wait for each other.
uint32_t tb_world_digest(const tb_world *world) {
    const tb_bodies *bodies = &world->bodies;
    uint64_t sum = (uint64_t)bodies->next_id << 32 | world->joints.next_id;
    for (size_t i = 0; i < bodies->awake.count; i++) {
        uint32_t slot = bodies->awake.items[i];
        uint64_t place[4], motion[4];
        _Static_assert(sizeof place == sizeof(tb_frame) && sizeof motion == sizeof(tb_velocity), "whole words");
        memcpy(place, &bodies->frames[slot], sizeof place);
        memcpy(motion, &bodies->velocities[slot], sizeof motion);
        sum += tb_hash_mix(place[0] + 3 * place[1] + 5 * place[2] + 7 * place[3] + 11 * motion[0] + 13 * motion[1] +
                           17 * motion[2] + 19 * motion[3]);
    }
    return (uint32_t)tb_hash_mix(sum);
}
