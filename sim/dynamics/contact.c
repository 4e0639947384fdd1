#include "sim/dynamics/contact.h"

#include "sim/dynamics/graph.h"

bool tb_should_collide(const tb_world *world, uint32_t slot_a, uint32_t slot_b) {
    const tb_body *a = &world->bodies.records[slot_a];
    const tb_body *b = &world->bodies.records[slot_b];
    bool can_sense =
        (a->colliders->has_sensor || b->colliders->has_sensor) && (a->type != TB_STATIC || b->type != TB_STATIC);
    if ((a->type != TB_DYNAMIC && b->type != TB_DYNAMIC && !can_sense) ||
        !tb_filters_agree(a->colliders->filter, b->colliders->filter)) {
        return false;
    }
    return a->first_joint == TB_NONE || b->first_joint == TB_NONE ||
           tb_map_get(&world->joints.excluded_pairs, tb_pair_key(world, slot_a, slot_b)) == TB_NONE;
}

static uint32_t take_index(tb_contacts *contacts) {
    if (contacts->free.count > 0) {
        return contacts->free.items[--contacts->free.count];
    }
    size_t total = contacts->all.count + 1;
    bool has_room = tb_reserve(&contacts->all, total) && tb_reserve(&contacts->free, total) &&
                    tb_reserve(&contacts->awake, total) && tb_reserve(&contacts->is_steady, total);
    if (!has_room) {
        return TB_NONE;
    }
    contacts->all.items[contacts->all.count] = (tb_contact){0};
    return (uint32_t)contacts->all.count++;
}

static uint64_t rank(const tb_body *body) {
    return (uint64_t)(body->type == TB_STATIC ? 0 : body->type == TB_KINEMATIC ? 1 : 2) << 32 | body->id;
}

// A mesh that moves may roll from one small face to the next, as if it were curved.
static bool is_polyhedral(const tb_body *body) {
    return body->colliders->is_polyhedral && !(body->colliders->has_mesh && body->type == TB_DYNAMIC);
}

tb_contact *tb_contact_create(tb_world *world, uint32_t slot_a, uint32_t slot_b) {
    tb_contacts *contacts = &world->contacts;
    tb_body *bodies = world->bodies.records;
    uint64_t key = tb_pair_key(world, slot_a, slot_b);
    uint32_t index = take_index(contacts);
    if (index == TB_NONE || !tb_map_set(&contacts->by_key, key, index)) {
        return NULL;
    }
    bool swap = rank(&bodies[slot_b]) < rank(&bodies[slot_a]);
    tb_contact *contact = &contacts->all.items[index];
    *contact = (tb_contact){
        .slots = {swap ? slot_b : slot_a, swap ? slot_a : slot_b},
        .gap = -1,
        .has_sensor = bodies[slot_a].colliders->has_sensor || bodies[slot_b].colliders->has_sensor,
        .is_polyhedral = is_polyhedral(&bodies[slot_a]) && is_polyhedral(&bodies[slot_b]),
        .is_static = bodies[swap ? slot_b : slot_a].type == TB_STATIC,
        .awake_index = TB_NONE,
        .key = key,
    };
    contacts->is_steady.items[index] = false;
    for (uint32_t side = 0; side < 2; side++) {
        tb_link_edge(world, tb_contact_edge, &bodies[contact->slots[side]].first_contact, 2 * index + side);
    }
    tb_contact_set_awake(world, index, tb_is_awake(world, slot_a) || tb_is_awake(world, slot_b));
    return contact;
}

void tb_record_sensing(tb_world *world, const tb_contact *contact, int side, tb_event_kind kind) {
    const tb_body *bodies = world->bodies.records;
    tb_record_event(world, (tb_event){.kind = kind,
                                      .body_a = bodies[contact->slots[side]].id,
                                      .body_b = bodies[contact->slots[1 - side]].id});
}

void tb_contact_destroy(tb_world *world, uint32_t index) {
    tb_contacts *contacts = &world->contacts;
    tb_contact *contact = &contacts->all.items[index];
    if (contact->patch_count > 0 || contact->colors != 0) {
        tb_return_colors(world, contact->slots, contact->colors);
    }
    if (contact->is_touching) {
        tb_record_event(world, tb_contact_event(contact, TB_EVENT_CONTACT_END));
    }
    for (uint32_t side = 0; side < 2; side++) {
        if (contact->senses[side]) {
            tb_record_sensing(world, contact, (int)side, TB_EVENT_SENSOR_LEAVE);
        }
        uint32_t *first = &world->bodies.records[contact->slots[side]].first_contact;
        tb_unlink_edge(world, tb_contact_edge, first, 2 * index + side);
    }
    tb_contact_set_awake(world, index, false);
    tb_map_remove(&contacts->by_key, contact->key);
    free(contact->patches);
    *contact = (tb_contact){0};
    tb_append_index(&contacts->free, index);
}

static void swap_awake(tb_contacts *contacts, size_t one, size_t other) {
    uint32_t *list = contacts->awake.items;
    uint32_t moved = list[one];
    list[one] = list[other];
    list[other] = moved;
    contacts->all.items[list[one]].awake_index = (uint32_t)one;
    contacts->all.items[list[other]].awake_index = (uint32_t)other;
}

static void set_patched(tb_contacts *contacts, const tb_contact *contact, bool patched) {
    if (patched && contact->awake_index >= contacts->patched_count) {
        swap_awake(contacts, contact->awake_index, contacts->patched_count++);
    } else if (!patched && contact->awake_index < contacts->patched_count) {
        swap_awake(contacts, contact->awake_index, --contacts->patched_count);
    }
}

void tb_contact_set_awake(tb_world *world, uint32_t index, bool awake) {
    tb_contacts *contacts = &world->contacts;
    tb_contact *contact = &contacts->all.items[index];
    if (awake && contact->awake_index == TB_NONE) {
        contact->awake_index = (uint32_t)contacts->awake.count;
        tb_append_index(&contacts->awake, index);
    }
    if (contact->awake_index != TB_NONE) {
        set_patched(contacts, contact, awake && contact->patch_count > 0);
    }
    if (!awake && contact->awake_index != TB_NONE) {
        swap_awake(contacts, contact->awake_index, --contacts->awake.count);
        contact->awake_index = TB_NONE;
    }
}

bool tb_contact_reserve_patches(tb_contact *contact, uint32_t count) {
    if (count > contact->patch_capacity) {
        tb_patch *patches = realloc(contact->patches, count * sizeof *patches);
        if (!patches) {
            return false;
        }
        contact->patches = patches;
        contact->patch_capacity = (uint8_t)count;
    }
    return true;
}

void tb_contact_trim_patches(tb_contact *contact) {
    uint32_t kept = contact->patch_count + 1U;
    tb_patch *patches = contact->patch_capacity > kept + 1 ? realloc(contact->patches, kept * sizeof *patches) : NULL;
    if (patches) {
        contact->patches = patches;
        contact->patch_capacity = (uint8_t)kept;
    }
}

void tb_contacts_free(tb_contacts *contacts) {
    for (size_t i = 0; i < contacts->all.count; i++) {
        free(contacts->all.items[i].patches);
    }
    tb_array_free(&contacts->all);
    tb_array_free(&contacts->free);
    tb_array_free(&contacts->awake);
    tb_array_free(&contacts->is_steady);
    tb_map_free(&contacts->by_key);
}
