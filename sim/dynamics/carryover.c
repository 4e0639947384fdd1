#include "sim/dynamics/carryover.h"

#include "sim/dynamics/broad_phase.h"
#include "sim/dynamics/character.h"
#include "sim/dynamics/check.h"
#include "sim/dynamics/contact.h"
#include "sim/dynamics/graph.h"
#include "sim/dynamics/sleep.h"

#include <string.h>

// The most that the solver leaves in anything that outlives a tick.
#define LARGEST_NUMBER 1e30f

tb_counters tb_world_counters(const tb_world *world) {
    return (tb_counters){world->tick, world->bodies.next_id, world->joints.next_id};
}

tb_body_carryover tb_body_carryover_of(const tb_world *world, tb_body_id body) {
    uint32_t slot = tb_slot_of(world, body);
    tb_body_carryover carryover = {
        .sleeping = tb_body_get_state(world, body).sleeping,
        .rest_time = world->bodies.velocities[slot].rest_time,
        .force = world->bodies.loads[slot].force,
        .torque = world->bodies.loads[slot].torque,
        .bounds = world->bodies.bounds[slot],
        .target = TB_TRANSFORM_IDENTITY,
    };
    for (size_t i = 0; world->bodies.records[slot].has_target && i < world->targets.count; i++) {
        if (world->targets.items[i].slot == slot) {
            carryover.target_ticks = world->targets.items[i].ticks_left;
            carryover.target = world->targets.items[i].pose;
        }
    }
    return carryover;
}

tb_joint_carryover tb_joint_carryover_of(const tb_world *world, tb_joint_id id) {
    const tb_joint *joint = tb_joint_of(world, id);
    const tb_joint_rows *rows = joint->rows;
    tb_joint_carryover carryover = {joint->color,         rows->outcome.twist,     rows->outcome.force,
                                    rows->outcome.torque, (size_t)rows->row_count, {0}};
    for (int i = 0; i < rows->row_count; i++) {
        carryover.impulses[i] = rows->rows[i].goal.impulse;
    }
    return carryover;
}

static tb_patch_carryover save_patch(const tb_patch *patch) {
    tb_patch_carryover saved = {
        .normal = patch->surface.normal,
        .friction = patch->surface.friction,
        .static_friction = patch->surface.static_friction,
        .restitution = patch->surface.restitution,
        .rolling_lever = patch->surface.rolling_lever,
        .point_count = (size_t)patch->surface.point_count,
        .friction_impulse = patch->impulses.friction,
        .rolling_impulse = patch->outcome.rolling,
        .twist_impulse = patch->impulses.twist,
    };
    for (size_t i = 0; i < saved.point_count; i++) {
        saved.points[i].on_b = patch->points[i].on_b;
        saved.points[i].offset = patch->points[i].offset;
        saved.points[i].impulse = patch->impulses.normal[i];
    }
    return saved;
}

static bool save_contact(const tb_world *world, const tb_contact *contact, tb_arena *arena,
                         tb_contact_carryover *saved) {
    *saved = (tb_contact_carryover){
        .body_a = world->bodies.records[contact->slots[0]].id,
        .body_b = world->bodies.records[contact->slots[1]].id,
        .touching = contact->is_touching,
        .a_senses_b = contact->senses[0],
        .b_senses_a = contact->senses[1],
        .collided_at = contact->collided_at,
        .gap = contact->gap,
        .colors = contact->colors,
        .hint = contact->hint,
        .patch_count = contact->patch_count,
        .patches = TB_NEW(arena, tb_patch_carryover, contact->patch_count),
    };
    for (size_t i = 0; saved->patches && i < saved->patch_count; i++) {
        saved->patches[i] = save_patch(&contact->patches[i]);
    }
    return saved->patches != NULL;
}

tb_contact_carryover *tb_contact_carryovers(const tb_world *world, tb_arena *arena, size_t *count) {
    const tb_contact *all = world->contacts.all.items;
    size_t end = world->contacts.all.count;
    tb_contact_carryover *saved = TB_NEW_RAW(arena, tb_contact_carryover, world->contacts.by_key.count);
    *count = 0;
    for (size_t i = 0; saved && i < end; i++) {
        if (i + 8 < end) {
            tb_prefetch(all[i + 8].patches, all[i + 8].patch_count * sizeof(tb_patch));
        }
        if (all[i].key != 0 && !save_contact(world, &all[i], arena, &saved[(*count)++])) {
            return NULL;
        }
    }
    return saved;
}

static uint64_t key_of(const tb_contact_carryover *contact) {
    return tb_key_of_ids(contact->body_a, contact->body_b);
}

static int compare_contacts(const void *one, const void *other) {
    return (key_of(one) > key_of(other)) - (key_of(one) < key_of(other));
}

void tb_sort_contact_carryovers(tb_contact_carryover *contacts, size_t count) {
    qsort(contacts, count, sizeof *contacts, compare_contacts);
}

bool tb_world_resume(tb_world *world, tb_counters counters, tb_error *error) {
    if (counters.next_body_id == 0 || counters.next_joint_id == 0) {
        return tb_fail(error, TB_INVALID, "the next body's and joint's ids cannot be 0");
    }
    world->tick = counters.tick;
    world->bodies.next_id = counters.next_body_id;
    world->joints.next_id = counters.next_joint_id;
    return true;
}

// For a value that is made of floats alone.
#define ARE_SOUND(value) are_sound(&(value), sizeof(value))

static bool are_sound(const void *floats, size_t size) {
    for (size_t at = 0; at < size; at += sizeof(float)) {
        float number = 0;
        memcpy(&number, (const char *)floats + at, sizeof number);
        if (!(fabsf(number) <= LARGEST_NUMBER)) {
            return false;
        }
    }
    return true;
}

static bool check_body_carryover(const tb_body_options *options, const tb_body_carryover *carryover, tb_error *error) {
    if (!ARE_SOUND(carryover->rest_time) || !ARE_SOUND(carryover->force) || !ARE_SOUND(carryover->torque)) {
        return tb_fail(error, TB_INVALID, "its rest time, force or torque is out of range");
    }
    tb_aabb bounds = carryover->bounds;
    if (options->colliders && options->colliders->count > 0 &&
        (!tb_aabb_contains(tb_aabb_around(tb_splat(0), tb_splat(100 * TB_MAX_DISTANCE)), bounds) ||
         !(tb_smallest(tb_sub(bounds.max, bounds.min)) >= 0))) {
        return tb_fail(error, TB_INVALID, "its bounds are not a box within the world");
    }
    if (carryover->target_ticks > 0 && (options->type != TB_KINEMATIC || carryover->sleeping)) {
        return tb_fail(error, TB_INVALID, "only a kinematic body that is awake can have a target");
    }
    return carryover->target_ticks == 0 || tb_check_pose(carryover->target, error);
}

bool tb_body_restore(tb_world *world, tb_body_id body, const tb_body_options *options,
                     const tb_body_carryover *carryover, tb_error *error) {
    if (body == 0 || body >= world->bodies.next_id || tb_body_exists(world, body)) {
        return tb_fail(error, TB_INVALID, "the id %u is taken or was never given", body);
    }
    if (!tb_body_check(options, error) || !check_body_carryover(options, carryover, error) ||
        !tb_world_reserve(world, 1, 0, error) ||
        !tb_world_reserve_characters(world, world->characters.count + options->is_character, error)) {
        return false;
    }
    uint32_t slot = tb_store_body(world, body, options);
    if (options->type != TB_STATIC && !carryover->sleeping) {
        tb_add_to_awake(world, slot);
    }
    if (carryover->target_ticks > 0) {
        tb_body_set_target(world, body, carryover->target, carryover->target_ticks);
    }
    if (world->bodies.records[slot].colliders) {
        world->bodies.bounds[slot] = carryover->bounds;
        tb_publish_bounds(world, slot);
    }
    world->bodies.velocities[slot].rest_time = carryover->rest_time;
    world->bodies.loads[slot].force = carryover->force;
    world->bodies.loads[slot].torque = carryover->torque;
    return true;
}

bool tb_joint_restore(tb_world *world, tb_joint_id id, const tb_joint_options *options,
                      const tb_joint_carryover *carryover, tb_error *error) {
    uint32_t a = tb_slot_of(world, options->body_a);
    uint32_t b = tb_slot_of(world, options->body_b);
    if (id == 0 || id >= world->joints.next_id || tb_joint_exists(world, id)) {
        return tb_fail(error, TB_INVALID, "the id %u is taken or was never given", id);
    }
    if (a == TB_NONE || b == TB_NONE ||
        (tb_is_dynamic(world, a) && tb_is_dynamic(world, b) && tb_is_awake(world, a) != tb_is_awake(world, b))) {
        return tb_fail(error, TB_INVALID, "one of its bodies is missing, or sleeps without the other");
    }
    if (!tb_joint_check(options, error) || !tb_world_reserve(world, 0, 1, error)) {
        return false;
    }
    tb_joint *joint = tb_store_joint(world, id, options);
    tb_joint_rows *rows = joint->rows;
    if (carryover->impulse_count != (size_t)rows->row_count ||
        !tb_claim_colors(world, joint->slots, TB_STAGE_JOINTS, carryover->color, 1)) {
        return tb_fail(error, TB_INVALID, "its impulses or its color do not fit it");
    }
    joint->color = carryover->color;
    rows->outcome =
        (struct tb_joint_outcome){.force = carryover->force, .twist = carryover->twist, .torque = carryover->torque};
    for (int i = 0; i < rows->row_count; i++) {
        rows->rows[i].goal.impulse = carryover->impulses[i];
    }
    return (ARE_SOUND(rows->outcome) && are_sound(carryover->impulses, carryover->impulse_count * sizeof(float))) ||
           tb_fail(error, TB_INVALID, "its impulses are out of range");
}

static bool restore_patch(const tb_patch_carryover *saved, tb_patch *patch) {
    *patch = (tb_patch){
        .surface = {saved->normal, (float)saved->point_count, saved->friction, saved->static_friction,
                    saved->restitution, saved->rolling_lever},
        .impulses = {.friction = saved->friction_impulse, .twist = saved->twist_impulse},
        .outcome.rolling = saved->rolling_impulse,
    };
    for (size_t i = 0; i < saved->point_count && i < TB_MAX_POINTS; i++) {
        patch->points[i] = (struct tb_patch_point){saved->points[i].on_b, saved->points[i].offset};
        patch->impulses.normal[i] = saved->points[i].impulse;
    }
    return saved->point_count >= 1 && saved->point_count <= TB_MAX_POINTS && ARE_SOUND(*patch) &&
           fabsf(tb_length(saved->normal) - 1) < 0.1f;
}

static bool can_have_contact(const tb_world *world, uint32_t a, uint32_t b) {
    return a != TB_NONE && b != TB_NONE && a != b && world->bodies.records[a].colliders &&
           world->bodies.records[b].colliders && tb_should_collide(world, a, b) &&
           tb_map_get(&world->contacts.by_key, tb_pair_key(world, a, b)) == TB_NONE;
}

bool tb_contact_restore(tb_world *world, const tb_contact_carryover *carryover, tb_error *error) {
    uint32_t a = tb_slot_of(world, carryover->body_a);
    uint32_t b = tb_slot_of(world, carryover->body_b);
    if (!can_have_contact(world, a, b) || carryover->patch_count > (tb_is_dynamic(world, b) ? TB_MAX_MANIFOLDS : 0)) {
        return tb_fail(error, TB_INVALID, "bodies %u and %u cannot have such a contact", carryover->body_a,
                       carryover->body_b);
    }
    tb_contact *contact = tb_contact_create(world, a, b);
    uint32_t count = (uint32_t)carryover->patch_count;
    if (!contact || !tb_contact_reserve_patches(contact, count)) {
        return tb_fail_memory(error);
    }
    bool is_sound = contact->slots[0] == a && ARE_SOUND(carryover->collided_at) && ARE_SOUND(carryover->gap);
    for (uint32_t i = 0; i < count; i++) {
        is_sound &= restore_patch(&carryover->patches[i], &contact->patches[i]);
    }
    if (!is_sound || !tb_claim_colors(world, contact->slots, tb_contact_kind(contact), carryover->colors, count)) {
        return tb_fail(error, TB_INVALID, "the contact of bodies %u and %u is damaged", carryover->body_a,
                       carryover->body_b);
    }
    contact->patch_count = (uint8_t)count;
    contact->is_touching = carryover->touching && count > 0;
    contact->senses[0] = carryover->a_senses_b;
    contact->senses[1] = carryover->b_senses_a;
    contact->collided_at = carryover->collided_at;
    contact->gap = carryover->gap;
    contact->colors = carryover->colors;
    contact->hint = carryover->hint;
    uint32_t index = (uint32_t)(contact - world->contacts.all.items);
    world->contacts.is_steady.items[index] = contact->is_touching;
    tb_contact_set_awake(world, index, contact->awake_index != TB_NONE);
    return true;
}
