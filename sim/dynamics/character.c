#include "sim/dynamics/character.h"

#include "sim/base/hash.h"
#include "sim/base/ids.h"
#include "sim/dynamics/character_step.h"
#include "sim/dynamics/check.h"
#include "sim/dynamics/graph.h"
#include "sim/dynamics/sleep.h"
#include "sim/dynamics/surroundings.h"
#include "sim/dynamics/tuning.h"

#include <string.h>

tb_character_options tb_character_defaults(void) {
    return (tb_character_options){
        .radius = 0.3f, .height = 1.8f, .step_height = 0.35f, .max_slope = 0.8f, .jump_speed = 5, .push_force = 500};
}

bool tb_check_character_options(const tb_character_options *options, tb_error *error) {
    if (!tb_check_range("radius", options->radius, 0.01f, 100, error) ||
        !tb_check_range("height", options->height, 0.02f, 1000, error)) {
        return false;
    }
    if (options->height < 2 * options->radius) {
        return tb_fail(error, TB_INVALID, "height is %g, and must be at least twice the radius, %g", options->height,
                       options->radius);
    }
    return tb_check_range("step_height", options->step_height, 0, options->height, error) &&
           tb_check_range("max_slope", options->max_slope, 0, 1.571f, error) &&
           tb_check_range("jump_speed", options->jump_speed, 0, TB_MAX_SPEED, error) &&
           tb_check_range("push_force", options->push_force, 0, TB_MAX_MAGNITUDE, error);
}

bool tb_check_character(const tb_body_options *options, tb_error *error) {
    if (options->type != TB_DYNAMIC || !options->colliders || options->colliders->count == 0 ||
        options->colliders->colliders[0].shape.kind != TB_CAPSULE) {
        return tb_fail(error, TB_INVALID, "a character must be a dynamic body whose first collider is a capsule");
    }
    if (options->locked_linear != 0) {
        return tb_fail(error, TB_INVALID, "locks: a character cannot be locked along an axis");
    }
    return tb_check_character_options(&options->character, error) || tb_fail_at(error, "character");
}

bool tb_world_reserve_characters(tb_world *world, size_t total, tb_error *error) {
    return tb_reserve(&world->characters, total) || tb_fail_memory(error);
}

// Where the character with this id is, or would be.
static tb_character *find(const tb_world *world, tb_body_id body) {
    return &world->characters.items[TB_PLACE_BY_ID(&world->characters, mover.body, body)];
}

static tb_character *in_slot(const tb_world *world, uint32_t slot) {
    return find(world, world->bodies.records[slot].id);
}

void tb_configure_character(tb_world *world, uint32_t slot, const tb_body_options *options) {
    tb_body *body = &world->bodies.records[slot];
    bool is_character = options && options->is_character;
    if (!is_character && !body->is_character) {
        return;
    }
    tb_character *character = in_slot(world, slot);
    size_t later = world->characters.count - (size_t)(character - world->characters.items);
    if (!is_character) {
        memmove(character, character + 1, (later - 1) * sizeof *character);
        world->characters.count--;
    } else if (!body->is_character) {
        memmove(character + 1, character, later * sizeof *character);
        world->characters.count++;
        *character = (tb_character){.slot = slot, .state.momentum = options->linear_velocity};
    }
    if (is_character) {
        character->mover = tb_mover_of(body->id, options);
    }
    body->is_character = is_character;
}

static tb_character_state state_of(const tb_world *world, const tb_character *character) {
    tb_character_state state = character->state;
    state.pose = tb_pose_of(world, character->slot);
    state.velocity = world->bodies.velocities[character->slot].linear;
    return state;
}

tb_character_state tb_character_get_state(const tb_world *world, tb_body_id body) {
    return state_of(world, find(world, body));
}

float tb_character_radius(const tb_world *world, tb_body_id body) {
    return find(world, body)->mover.options.radius;
}

// An input that changes nothing leaves it asleep.
void tb_character_drive(tb_world *world, tb_body_id body, const tb_character_input *input) {
    tb_character *character = find(world, body);
    tb_character_state *state = &character->state;
    *state = state_of(world, character);
    tb_quat rotation = state->pose.rotation;
    tb_mover_drive(&character->mover.options, state, input);
    bool is_turned = rotation.y != state->pose.rotation.y || rotation.w != state->pose.rotation.w;
    if (is_turned || state->jump > 0 || !tb_is_zero(state->drive)) {
        tb_place_body(world, character->slot, state->pose);
        tb_wake(world, character->slot);
    }
}

bool tb_character_restore(tb_world *world, tb_body_id body, const tb_character_state *state, tb_error *error) {
    if (!tb_check_vector("drive", state->drive, TB_MAX_SPEED, error) ||
        !tb_check_vector("momentum", state->momentum, 2 * TB_MAX_SPEED, error) ||
        !tb_check_range("jump", state->jump, 0, TB_MAX_SPEED, error)) {
        return false;
    }
    find(world, body)->state = *state;
    return true;
}

// In world axes, towards the body that the edge belongs to.
static tb_vec3 normal_of(const tb_world *world, uint32_t edge, const tb_patch *patch) {
    uint32_t first = world->contacts.all.items[edge / 2].slots[0];
    tb_vec3 normal = tb_rotate(world->bodies.frames[first].rotation, patch->surface.normal);
    return edge % 2 ? normal : tb_negate(normal);
}

// The most level normal of its contact with the ground, or straight up if there is none.
static tb_vec3 ground_normal(const tb_world *world, uint32_t slot, uint32_t ground) {
    uint32_t index = tb_map_get(&world->contacts.by_key, tb_pair_key(world, slot, ground));
    const tb_contact *contact = index == TB_NONE ? NULL : &world->contacts.all.items[index];
    tb_vec3 best = tb_splat(0);
    for (size_t at = 0; contact && at < contact->patch_count; at++) {
        tb_vec3 normal = normal_of(world, 2 * index + (contact->slots[1] == slot), &contact->patches[at]);
        best = normal.y > best.y ? normal : best;
    }
    return best.y > 0 ? best : tb_v3(0, 1, 0);
}

static tb_vec3 ground_velocity(const tb_world *world, const tb_character *character) {
    uint32_t ground = tb_slot_of(world, character->state.ground);
    if (ground == TB_NONE || !tb_is_moving(world, ground)) {
        return tb_splat(0);
    }
    tb_vec3 foothold = tb_foothold(&character->mover.options, ground_normal(world, character->slot, ground));
    return tb_velocity_at(world, ground, tb_add(world->bodies.records[character->slot].pivot, foothold));
}

static void set_momentum(tb_character *character, tb_vec3 momentum) {
    character->state.momentum = tb_max(tb_min(momentum, tb_splat(TB_MAX_SPEED)), tb_splat(-TB_MAX_SPEED));
}

void tb_uproot_character(tb_world *world, uint32_t slot) {
    in_slot(world, slot)->state.ground = 0;
}

void tb_set_character_velocity(tb_world *world, uint32_t slot, tb_vec3 velocity) {
    tb_character *character = in_slot(world, slot);
    character->state.ground = 0;
    set_momentum(character, velocity);
}

void tb_knock_character(tb_world *world, uint32_t slot, tb_vec3 change) {
    tb_character *character = in_slot(world, slot);
    set_momentum(character, tb_add(character->state.momentum, change));
}

uint64_t tb_hash_characters(const tb_world *world) {
    uint64_t sum = 0;
    for (size_t i = 0; i < world->characters.count; i++) {
        const tb_character *character = &world->characters.items[i];
        uint64_t hash = tb_hash_bytes(5, &character->mover, sizeof character->mover);
        size_t skipped = offsetof(tb_character_state, drive); // the body has the pose and the velocity
        sum += tb_hash_bytes(hash, (const char *)&character->state + skipped, sizeof character->state - skipped);
    }
    return sum;
}

static bool is_plain_dynamic(const tb_world *world, uint32_t slot) {
    return tb_is_dynamic(world, slot) && !world->bodies.records[slot].is_character;
}

// The solver could not hold a far lighter body still under a character's whole weight, and would shoot it out.
static float solver_inverse_mass(tb_world *world, const tb_character *character) {
    float inverse_mass = 1 / character->mover.mass;
    for (uint32_t edge = world->bodies.records[character->slot].first_contact; edge != TB_NONE;
         edge = tb_contact_edge(world, edge)->next) {
        const tb_contact *contact = &world->contacts.all.items[edge / 2];
        uint32_t other = contact->slots[1 - edge % 2];
        if (contact->patch_count > 0 && is_plain_dynamic(world, other) &&
            normal_of(world, edge, contact->patches).y >= TB_UNDERFOOT) {
            inverse_mass = tb_maxf(inverse_mass, world->bodies.inertias[other].inverse_mass / TB_MOST_BURDEN);
        }
    }
    return inverse_mass;
}

bool tb_brace_characters(tb_world *world) {
    for (size_t i = 0; i < world->characters.count; i++) {
        const tb_character *character = &world->characters.items[i];
        if (tb_is_awake(world, character->slot)) {
            tb_vec3 velocity = tb_add(character->state.momentum, ground_velocity(world, character));
            world->bodies.velocities[character->slot].linear = velocity;
            world->bodies.inertias[character->slot].inverse_mass = solver_inverse_mass(world, character);
        }
    }
    return true;
}

// The impulse of the dynamic body across a contact, where it came at the character from anywhere but below. It is in
// whole units, which can be summed in any order.
static void add_blow(const tb_world *world, const tb_character *character, uint32_t edge, int64_t sum[3]) {
    const tb_contact *contact = &world->contacts.all.items[edge / 2];
    uint32_t other = contact->slots[1 - edge % 2];
    if (!is_plain_dynamic(world, other) || world->bodies.records[other].id == character->state.ground) {
        return;
    }
    const tb_hold_options *hold = tb_hold_on(world, world->bodies.records[other].id);
    if (hold && hold->holder == character->mover.body) {
        return;
    }
    tb_vec3 center = world->bodies.frames[character->slot].center;
    tb_vec3 approach = tb_sub(tb_velocity_at(world, other, center), ground_velocity(world, character));
    for (size_t at = 0; at < contact->patch_count; at++) {
        const tb_patch *patch = &contact->patches[at];
        tb_vec3 normal = normal_of(world, edge, patch);
        float closing = tb_minf(tb_dot(normal, approach), TB_MAX_SPEED);
        if (normal.y < TB_UNDERFOOT && closing > TB_HIT_SPEED) {
            // A body that is jammed against it bears a load far beyond that of the bounciest blow.
            float speed = tb_clampf(patch->outcome.load / character->mover.mass, 0, 2 * closing);
            for (int axis = 0; axis < 3; axis++) {
                sum[axis] += (int64_t)(tb_component(normal, axis) * speed * TB_BLOW_UNITS);
            }
        }
    }
}

bool tb_take_blows(tb_world *world) {
    for (size_t i = 0; i < world->characters.count; i++) {
        tb_character *character = &world->characters.items[i];
        if (!tb_is_awake(world, character->slot)) {
            continue;
        }
        int64_t sum[3] = {0};
        for (uint32_t edge = world->bodies.records[character->slot].first_contact; edge != TB_NONE;
             edge = tb_contact_edge(world, edge)->next) {
            add_blow(world, character, edge, sum);
        }
        world->bodies.inertias[character->slot].inverse_mass = 1 / character->mover.mass;
        tb_vec3 change = tb_scale(tb_v3((float)sum[0], (float)sum[1], (float)sum[2]), 1 / TB_BLOW_UNITS);
        change =
            tb_add_scaled(change, world->bodies.loads[character->slot].force, world->tick_time / character->mover.mass);
        // On the ground, it takes more than its weight to lift it.
        if (character->state.ground != 0 &&
            change.y < -world->options.gravity.y * character->mover.gravity_factor * world->tick_time) {
            change.y = 0;
        }
        set_momentum(character, tb_add(character->state.momentum, change));
    }
    return true;
}

static void update_rest(tb_world *world, const tb_character *character, tb_vec3 from) {
    const tb_character_state *state = &character->state;
    float speed = tb_maxf(tb_distance(from, state->pose.position) * world->options.tick_hz, tb_length(state->momentum));
    bool is_resting = tb_is_zero(state->drive) && speed < (state->ground != 0 ? TB_REST_SPEED : TB_FREE_REST_SPEED);
    float *rest_time = &world->bodies.velocities[character->slot].rest_time;
    *rest_time = is_resting && world->options.sleep ? tb_minf(*rest_time + world->tick_time, TB_REST_TIME) : 0;
}

// In order of id, so that each meets the earlier ones where they have gone.
bool tb_move_characters(tb_world *world) {
    for (size_t i = 0; i < world->characters.count; i++) {
        tb_character *character = &world->characters.items[i];
        tb_character_state *state = &character->state;
        character->pushes.count = 0;
        if (tb_is_awake(world, character->slot)) {
            *state = state_of(world, character);
            tb_vec3 from = state->pose.position;
            tb_mover_step(world, &character->mover, state, &character->pushes);
            tb_place_body(world, character->slot, state->pose);
            tb_set_velocity(world, character->slot, state->velocity, tb_splat(0));
            update_rest(world, character, from);
        }
    }
    return true;
}

// The solver sees no drive, and so no hit where a character walks into something.
static void record_bump(tb_world *world, const tb_character *character, const tb_character_push *push) {
    uint64_t key = tb_pair_key(world, character->slot, tb_slot_of(world, push->body));
    uint32_t index = tb_map_get(&world->contacts.by_key, key);
    if (push->speed > TB_HIT_SPEED && (index == TB_NONE || !world->contacts.all.items[index].is_touching)) {
        bool is_first = character->mover.body < push->body;
        float inverse_mass = world->bodies.inertias[tb_slot_of(world, push->body)].inverse_mass;
        tb_record_event(world, (tb_event){.kind = TB_EVENT_HIT,
                                          .body_a = (tb_body_id)(key >> 32),
                                          .body_b = (tb_body_id)key,
                                          .point = push->point,
                                          .normal = is_first ? push->direction : tb_negate(push->direction),
                                          .speed = push->speed,
                                          .impulse = push->speed / (1 / character->mover.mass + inverse_mass)});
    }
}

bool tb_apply_pushes(tb_world *world) {
    for (size_t i = 0; i < world->characters.count; i++) {
        const tb_character *character = &world->characters.items[i];
        for (size_t n = 0; n < character->pushes.count; n++) {
            const tb_character_push *push = &character->pushes.items[n];
            record_bump(world, character, push);
            if (push->force > 0) {
                tb_body_apply_force(world, push->body, tb_scale(push->direction, push->force), &push->point,
                                    tb_splat(0));
            }
        }
    }
    return true;
}
