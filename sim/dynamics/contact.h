// The life of a contact, from when two bodies' bounds meet until they part.
#pragma once

#include "sim/dynamics/store.h"

// Whether two bodies with colliders may have a contact.
bool tb_should_collide(const tb_world *world, uint32_t slot_a, uint32_t slot_b);

// Takes the bodies in either order. NULL when memory runs out.
tb_contact *tb_contact_create(tb_world *world, uint32_t slot_a, uint32_t slot_b);

// Records the end of its touching and sensing, but wakes nothing.
void tb_contact_destroy(tb_world *world, uint32_t index);

void tb_record_sensing(tb_world *world, const tb_contact *contact, int side, tb_event_kind kind);

static inline tb_event tb_contact_event(const tb_contact *contact, tb_event_kind kind) {
    return (tb_event){.kind = kind, .body_a = (tb_body_id)(contact->key >> 32), .body_b = (tb_body_id)contact->key};
}

// A contact is awake while either of its bodies is. Call it again when an awake one gains or loses all its patches.
void tb_contact_set_awake(tb_world *world, uint32_t index, bool awake);

// The awake contact at `at`, for a loop up to `end`. It fetches ahead, since the list is in no order.
static inline tb_contact *tb_awake_contact(const tb_world *world, size_t at, size_t end) {
    tb_contact *all = world->contacts.all.items;
    const uint32_t *list = world->contacts.awake.items;
    if (at + 16 < end) {
        tb_prefetch(&all[list[at + 16]], offsetof(tb_contact, hint));
    }
    return &all[list[at]];
}

// False when memory runs out.
bool tb_contact_reserve_patches(tb_contact *contact, uint32_t count);

// Gives back the room that a landing took, but keeps enough for a count that flickers.
void tb_contact_trim_patches(tb_contact *contact);

void tb_contacts_free(tb_contacts *contacts);
