#include "sim/dynamics/touch.h"

#include "sim/dynamics/contact.h"
#include "sim/dynamics/tuning.h"

enum {
    OBSERVE_GRAIN = 512
};

static bool is_within(const tb_contact *contact, float distance) {
    for (int i = 0; i < contact->patch_count; i++) {
        if (contact->patches[i].outcome.load > 0 || contact->patches[i].outcome.separation < distance) {
            return true;
        }
    }
    return false;
}

// Describes the contact by the point that would have gone deepest in this tick.
static tb_event describe(const tb_world *world, const tb_contact *contact, tb_event_kind kind) {
    const tb_frame *a = &world->bodies.frames[contact->slots[0]];
    const tb_frame *b = &world->bodies.frames[contact->slots[1]];
    tb_event event = tb_contact_event(contact, kind);
    bool is_reversed = world->bodies.records[contact->slots[0]].id != event.body_a;
    float deepest = FLT_MAX;
    for (size_t at = 0; at < contact->patch_count; at++) {
        const tb_patch *patch = &contact->patches[at];
        tb_vec3 normal = tb_rotate(a->rotation, patch->surface.normal);
        event.impulse += patch->outcome.load;
        for (int i = 0; i < (int)patch->surface.point_count; i++) {
            tb_vec3 point = tb_add(b->center, tb_rotate(b->rotation, patch->points[i].on_b));
            float separation = tb_dot(normal, tb_sub(point, a->center)) - patch->points[i].offset;
            float speed = tb_dot(normal, tb_sub(tb_velocity_at(world, contact->slots[0], point),
                                                tb_velocity_at(world, contact->slots[1], point)));
            if (separation - speed * world->tick_time < deepest) {
                deepest = separation - speed * world->tick_time;
                event.point = tb_add_scaled(point, normal, -separation);
                event.normal = is_reversed ? tb_negate(normal) : normal;
                event.speed = tb_maxf(speed, 0);
            }
        }
    }
    return event;
}

// Returns the kinds of event that it has, as bits.
static uint32_t observe(const tb_world *world, tb_contact *contact, bool *is_steady) {
    uint32_t kinds = 0;
    if (!*is_steady) {
        bool is_touching = is_within(contact, contact->is_touching ? TB_SLOP : TB_TOUCH_DISTANCE);
        if (is_touching != contact->is_touching) {
            kinds = 1U << (is_touching ? TB_EVENT_CONTACT_BEGIN : TB_EVENT_CONTACT_END);
        }
        contact->is_touching = *is_steady = is_touching;
    }
    if (contact->is_touching && tb_is_watched(world, TB_EVENT_HIT)) {
        tb_event hit = describe(world, contact, TB_EVENT_HIT);
        kinds |= hit.speed > TB_HIT_SPEED && hit.impulse > 0 ? 1U << TB_EVENT_HIT : 0;
    }
    return kinds & world->watched;
}

static void observe_range(void *context, size_t begin, size_t end, int seat_index) {
    const tb_world *world = context;
    tb_seat *seat = &world->seats[seat_index];
    for (size_t i = begin; i < end; i++) {
        uint32_t index = world->contacts.awake.items[i];
        bool *is_steady = &world->contacts.is_steady.items[index];
        if (*is_steady && !tb_is_watched(world, TB_EVENT_HIT)) {
            continue;
        }
        tb_contact *contact = tb_awake_contact(world, i, end);
        uint32_t kinds = observe(world, contact, is_steady);
        if (kinds != 0) {
            seat->failed |= !tb_push(&seat->found, (tb_keyed){contact->key, index, kinds});
        }
    }
}

bool tb_observe_contacts(tb_world *world) {
    tb_team_for(world->team, world->contacts.patched_count, OBSERVE_GRAIN, observe_range, world);
    size_t count = 0;
    const tb_keyed *found = tb_collect_found(world, &count);
    for (size_t i = 0; found && i < count; i++) {
        const tb_contact *contact = &world->contacts.all.items[found[i].index];
        for (uint32_t kinds = found[i].other; kinds != 0; kinds &= kinds - 1) {
            tb_event_kind kind = (tb_event_kind)__builtin_ctz(kinds);
            bool is_end = kind == TB_EVENT_CONTACT_END;
            tb_record_event(world, is_end ? tb_contact_event(contact, kind) : describe(world, contact, kind));
        }
    }
    return found != NULL;
}
