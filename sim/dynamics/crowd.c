#include "sim/dynamics/crowd.h"

#include "sim/base/hash.h"
#include "sim/dynamics/contact.h"
#include "sim/dynamics/tuning.h"

typedef struct census {
    const tb_world *world;
    uint32_t slot;
    uint32_t neighbours, missing;
} census;

static bool count_neighbour(void *context, uint32_t other) {
    census *around = context;
    const tb_world *world = around->world;
    around->neighbours++;
    around->missing += other != around->slot && tb_should_collide(world, around->slot, other) &&
                       tb_map_get(&world->contacts.by_key, tb_pair_key(world, around->slot, other)) == TB_NONE;
    return true;
}

static bool is_deep(const tb_world *world, const tb_contact *contact) {
    const tb_frame *a = &world->bodies.frames[contact->slots[0]];
    const tb_frame *b = &world->bodies.frames[contact->slots[1]];
    float depth = TB_BURIED_SHARE * tb_minf(a->reach, b->reach);
    for (size_t at = 0; at < contact->patch_count; at++) {
        const tb_patch *patch = &contact->patches[at];
        tb_vec3 normal = tb_rotate(a->rotation, patch->surface.normal);
        for (int i = 0; i < (int)patch->surface.point_count; i++) {
            tb_vec3 point = tb_add(tb_sub(b->center, a->center), tb_rotate(b->rotation, patch->points[i].on_b));
            if (tb_dot(normal, point) - patch->points[i].offset < -depth) {
                return true;
            }
        }
    }
    // Two meshes in the very same place find no way out of each other, and so have no patch.
    return contact->patch_count == 0 && tb_distance(a->center, b->center) < depth;
}

static bool is_buried(const tb_world *world, uint32_t slot) {
    int count = 0;
    uint32_t edge = world->bodies.records[slot].first_contact;
    while (edge != TB_NONE && count < TB_BURIED_CONTACTS) {
        const tb_contact *contact = &world->contacts.all.items[edge / 2];
        count += is_deep(world, contact);
        edge = contact->edges[edge % 2].next;
    }
    return count == TB_BURIED_CONTACTS;
}

float tb_appetite_of(const tb_world *world, uint32_t slot) {
    // A sensor must miss nothing, and nothing may sink into a body that cannot give way.
    if (!tb_is_dynamic(world, slot) || world->bodies.records[slot].colliders->has_sensor) {
        return 1;
    }
    census around = {.world = world, .slot = slot};
    tb_tree_query(&world->moving_tree, world->bodies.bounds[slot], count_neighbour, &around);
    if (around.neighbours > TB_CROWD && is_buried(world, slot)) {
        return 0;
    }
    float share = around.missing > TB_CROWD ? (float)TB_CROWD / (float)around.missing : 1;
    return share * tb_maxf(share, (float)TB_LEAST_RATION / TB_CROWD);
}

bool tb_is_pair_admitted(const tb_world *world, uint64_t key, float appetite) {
    return (float)(tb_hash_mix(tb_hash_mix(key) + world->tick) >> 40) < appetite * (float)(1 << 24);
}
