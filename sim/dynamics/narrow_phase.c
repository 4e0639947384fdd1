#include "sim/dynamics/narrow_phase.h"

#include "sim/dynamics/broad_phase.h"
#include "sim/dynamics/contact.h"
#include "sim/dynamics/graph.h"
#include "sim/dynamics/patch.h"
#include "sim/dynamics/sleep.h"
#include "sim/dynamics/tuning.h"

enum {
    CONTACT_GRAIN = 128,
};

// What is left for the leading thread to do about a contact, as bits.
enum {
    SENSED_BY_A = 1, // that side's sensing has changed; the next bit is for B
    RECOLOR = 4,     // it has a different number of patches, or touches a sleeper
    PARTED = 8,
};

// A contact whose manifolds must be found afresh.
typedef struct stale_contact {
    tb_contact *contact;
    tb_vec3 travel;
    float margin;
    unsigned outcome; // so far
} stale_contact;

// How far B is about to move against A, in world axes. A much larger body's spin counts as travel at the smaller one.
static tb_vec3 relative_travel(const tb_world *world, const uint32_t slots[2]) {
    const tb_frame *a = &world->bodies.frames[slots[0]];
    const tb_frame *b = &world->bodies.frames[slots[1]];
    const tb_velocity *of_a = &world->bodies.velocities[slots[0]];
    const tb_velocity *of_b = &world->bodies.velocities[slots[1]];
    tb_vec3 velocity = tb_sub(of_b->linear, of_a->linear);
    if (a->reach > 3 * b->reach || b->reach > 3 * a->reach) {
        tb_vec3 spin = a->reach > b->reach ? of_a->angular : of_b->angular;
        velocity = tb_sub(velocity, tb_cross(spin, tb_sub(b->center, a->center)));
    }
    return tb_scale(velocity, world->tick_time);
}

// The farthest that any point of a body can be from where it was, between two poses.
static float distance_moved(tb_transform from, tb_transform to, float reach) {
    tb_quat turn = tb_quat_mul(tb_quat_inverse(from.rotation), to.rotation);
    return tb_distance(from.position, to.position) + 2 * reach * tb_length(tb_quat_vector(turn));
}

static bool is_still_valid(const tb_world *world, const tb_contact *contact, tb_transform now, float travel,
                           float margin) {
    float moved = distance_moved(contact->collided_at, now, world->bodies.frames[contact->slots[1]].reach);
    if (contact->patch_count == 0) {
        return moved + travel + margin < contact->gap;
    }
    return travel < 0.5f * margin && moved < margin * (contact->is_polyhedral ? TB_REUSE_SHARE : TB_CURVED_REUSE_SHARE);
}

// The pair as the body on `side` sees it.
static tb_pair pair_from(const tb_world *world, const tb_contact *contact, int side, tb_vec3 travel, float margin) {
    tb_transform pose = tb_pose_of(world, contact->slots[side]);
    return (tb_pair){
        .a = world->bodies.records[contact->slots[side]].colliders,
        .b = world->bodies.records[contact->slots[1 - side]].colliders,
        .b_in_a = tb_transform_relative(pose, tb_pose_of(world, contact->slots[1 - side])),
        .travel = tb_unrotate(pose.rotation, side == 0 ? travel : tb_negate(travel)),
        .margin = margin,
    };
}

static bool collide(const tb_world *world, tb_contact *contact, tb_vec3 travel, float margin) {
    tb_pair pair = pair_from(world, contact, 0, travel, margin);
    tb_pair_contacts found;
    tb_collide(&pair, &contact->hint, &found);
    contact->gap = found.count == 0 ? found.gap : 0;
    world->contacts.is_steady.items[contact - world->contacts.all.items] = false;
    return tb_replace_patches(world, contact, &pair, &found);
}

static unsigned sense(const tb_world *world, tb_contact *contact, tb_vec3 travel) {
    unsigned changes = 0;
    for (int side = 0; side < 2; side++) {
        tb_pair pair = pair_from(world, contact, side, travel, 0);
        bool senses = pair.a->has_sensor && tb_sense(&pair);
        changes |= senses != contact->senses[side] ? SENSED_BY_A << side : 0;
        contact->senses[side] = senses;
    }
    return changes;
}

static bool is_sleeper(const tb_world *world, uint32_t slot) {
    return !tb_is_awake(world, slot) && tb_is_dynamic(world, slot);
}

static void report(const tb_world *world, tb_seat *seat, const tb_contact *contact, unsigned outcome) {
    if (outcome != 0) {
        uint32_t index = (uint32_t)(contact - world->contacts.all.items);
        seat->failed |= !tb_push(&seat->found, (tb_keyed){contact->key, index, outcome});
    }
}

static unsigned wakes_a_sleeper(const tb_world *world, const tb_contact *contact) {
    bool pushes = contact->patch_count > 0 && !contact->is_static;
    return pushes && (is_sleeper(world, contact->slots[0]) || is_sleeper(world, contact->slots[1])) ? RECOLOR : 0;
}

// Does all that needs no shape. Returns true, with `stale` filled in, if that is not enough.
static bool review(const tb_world *world, tb_seat *seat, tb_contact *contact, stale_contact *stale) {
    const uint32_t *slots = contact->slots;
    if (!tb_aabb_overlaps(world->bodies.bounds[slots[0]], world->bodies.bounds[slots[1]])) {
        report(world, seat, contact, PARTED);
        return false;
    }
    const tb_frame *a = &world->bodies.frames[slots[0]];
    const tb_frame *b = &world->bodies.frames[slots[1]];
    tb_transform now =
        tb_transform_relative((tb_transform){a->center, a->rotation}, (tb_transform){b->center, b->rotation});
    tb_vec3 travel = relative_travel(world, slots);
    unsigned outcome = contact->has_sensor ? sense(world, contact, travel) : 0;
    if (contact->has_sensor && !tb_is_dynamic(world, slots[1])) {
        report(world, seat, contact, outcome);
        return false;
    }
    float margin =
        tb_body_margin(world, contact->is_static || b->reach < a->reach ? slots[1] : slots[0]) +
        tb_maxf(world->bodies.velocities[slots[0]].spin_margin, world->bodies.velocities[slots[1]].spin_margin);
    if (is_still_valid(world, contact, now, tb_length(travel), margin)) {
        report(world, seat, contact, outcome | wakes_a_sleeper(world, contact));
        return false;
    }
    contact->collided_at = now;
    *stale = (stale_contact){contact, travel, margin, outcome};
    return true;
}

static void renew(const tb_world *world, tb_seat *seat, const stale_contact *stale) {
    tb_contact *contact = stale->contact;
    uint32_t old_count = contact->patch_count;
    seat->failed |= !collide(world, contact, stale->travel, stale->margin);
    unsigned recolors = contact->patch_count != old_count ? RECOLOR : wakes_a_sleeper(world, contact);
    report(world, seat, contact, stale->outcome | recolors);
}

static void fetch_for_review(const tb_bodies *bodies, const tb_contact *contact) {
    for (int side = 0; side < 2; side++) {
        tb_prefetch(&bodies->bounds[contact->slots[side]], 1);
        tb_prefetch(&bodies->frames[contact->slots[side]], 1);
        tb_prefetch(&bodies->velocities[contact->slots[side]], 1);
    }
}

// Each step of the way from a contact to its shapes is fetched two contacts before the next.
static void fetch_for_renewal(const tb_body *bodies, const stale_contact *stale, ptrdiff_t at, ptrdiff_t count) {
    for (int side = 0; side < 2; side++) {
        if (at + 6 < count) {
            tb_prefetch(&bodies[stale[at + 6].contact->slots[side]], offsetof(tb_body, colors));
        }
        if (at + 4 >= 0 && at + 4 < count) {
            tb_compound_prefetch(bodies[stale[at + 4].contact->slots[side]].colliders);
        }
        if (at + 2 >= 0 && at + 2 < count) {
            tb_compound_prefetch_shapes(bodies[stale[at + 2].contact->slots[side]].colliders, TB_HULL_SEARCH_BYTES);
        }
    }
    if (at + 2 >= 0 && at + 2 < count) {
        const tb_contact *contact = stale[at + 2].contact;
        __builtin_prefetch(&contact->key);
        tb_prefetch(contact->patches, contact->patch_count * sizeof(tb_patch));
    }
}

static void update_range(void *context, size_t begin, size_t end, int seat_index) {
    const tb_world *world = context;
    const tb_contacts *contacts = &world->contacts;
    tb_seat *seat = &world->seats[seat_index];
    while (begin < end) {
        stale_contact stale[CONTACT_GRAIN];
        ptrdiff_t count = 0;
        for (; begin < end && count < CONTACT_GRAIN; begin++) {
            if (begin + 6 < contacts->awake.count) {
                fetch_for_review(&world->bodies, &contacts->all.items[contacts->awake.items[begin + 6]]);
            }
            count += review(world, seat, tb_awake_contact(world, begin, contacts->awake.count), &stale[count]);
        }
        for (ptrdiff_t at = -6; at < count; at++) {
            fetch_for_renewal(world->bodies.records, stale, at, count);
            if (at >= 0) {
                renew(world, seat, &stale[at]);
            }
        }
    }
}

static void apply_outcome(tb_world *world, uint32_t index, unsigned outcome) {
    tb_contact *contact = &world->contacts.all.items[index];
    if (outcome == PARTED) {
        tb_contact_destroy(world, index);
        return;
    }
    for (int side = 0; side < 2; side++) {
        if (outcome & SENSED_BY_A << side) {
            tb_record_sensing(world, contact, side,
                              contact->senses[side] ? TB_EVENT_SENSOR_ENTER : TB_EVENT_SENSOR_LEAVE);
        }
    }
    if (outcome & RECOLOR) {
        tb_return_colors(world, contact->slots, contact->colors);
        contact->colors = tb_take_colors(world, contact->slots, tb_contact_kind(contact), contact->patch_count);
        tb_contact_set_awake(world, index, true);
    }
    if (contact->is_touching && contact->patch_count == 0) {
        contact->is_touching = false;
        tb_record_event(world, tb_contact_event(contact, TB_EVENT_CONTACT_END));
    }
}

bool tb_update_contacts(tb_world *world) {
    tb_team_for(world->team, world->contacts.awake.count, CONTACT_GRAIN, update_range, world);
    size_t count = 0;
    const tb_keyed *changed = tb_collect_found(world, &count);
    if (!changed) {
        return false;
    }
    for (size_t i = 0; i < count; i++) {
        __builtin_prefetch(&world->contacts.all.items[changed[i + 4 < count ? i + 4 : i].index].colors);
        apply_outcome(world, changed[i].index, changed[i].other);
    }
    for (size_t i = 0; i < count; i++) {
        const tb_contact *contact = &world->contacts.all.items[changed[i].index];
        if (changed[i].other & RECOLOR && contact->patch_count > 0) {
            tb_wake_if_dynamic(world, contact->slots[0]);
            tb_wake_if_dynamic(world, contact->slots[1]);
        }
    }
    return true;
}
