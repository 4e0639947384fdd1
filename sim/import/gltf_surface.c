// How colliders meet: physics materials, and collision filters as layers and masks.
#include "sim/base/hash.h"
#include "sim/import/gltf_physics.h"

static bool read_combine(tb_gltf *gltf, const cJSON *material, const char *key, bool *has_mode,
                         tb_msg_Collider_Combine *mode) {
    static const char *const modes[] = {"average", "minimum", "maximum", "multiply", NULL}; // in the schema's order
    int chosen = -1;
    bool done = tb_gltf_choice(gltf, material, key, modes, &chosen);
    *has_mode = chosen >= 0;
    *mode = *has_mode ? (tb_msg_Collider_Combine)chosen : tb_msg_Collider_Combine_AVERAGE;
    return done;
}

static bool read_material(tb_gltf *gltf, const cJSON *material, tb_msg_Collider *collider) {
    collider->has_friction = collider->has_static_friction = collider->has_restitution = true;
    collider->friction = collider->static_friction = 0.6f;
    bool done =
        tb_gltf_amount(gltf, material, "dynamicFriction", &collider->friction) &&
        tb_gltf_amount(gltf, material, "staticFriction", &collider->static_friction) &&
        tb_gltf_amount(gltf, material, "restitution", &collider->restitution) &&
        read_combine(gltf, material, "frictionCombine", &collider->has_friction_combine, &collider->friction_combine) &&
        read_combine(gltf, material, "restitutionCombine", &collider->has_restitution_combine,
                     &collider->restitution_combine);
    if (collider->restitution > 1) {
        collider->restitution = 1;
    }
    return done;
}

bool tb_gltf_apply_material(tb_gltf_physics *physics, const cJSON *owner, tb_msg_Collider *collider) {
    tb_gltf *gltf = physics->gltf;
    uint32_t index = 0;
    return !tb_gltf_member(owner, "physicsMaterial") ||
           (tb_gltf_reference(gltf, owner, "physicsMaterial", &physics->materials, &index) &&
            (read_material(gltf, physics->materials.items[index], collider) ||
             tb_fail_at(gltf->reader->error, "physicsMaterials[%u]", index)));
}

// A filter names the systems that its colliders are in, and either those that they meet or those that they avoid.
// Systems that every filter treats alike share a layer. The first layer is for colliders in no system, as it is for
// those that are added later, and the specification lets those meet everything.
enum {
    MEMBER_OF,
    MEETS,
    AVOIDS,
    LIST_COUNT
};

enum {
    DEFAULT_LAYER = 1,
    LAYER_COUNT = 32
};

static const char *const list_keys[LIST_COUNT] = {"collisionSystems", "collideWithSystems", "notCollideWithSystems"};

typedef struct collision_system {
    uint64_t treatment; // a hash of the lists that meet or avoid it
    uint32_t layer;     // a bit; 0 if it has no members
} collision_system;

typedef struct mention {
    uint32_t filter, list, system;
} mention;

typedef struct system_index {
    tb_map by_name;
    TB_ARRAY(collision_system) systems;
    TB_ARRAY(mention) mentions;
} system_index;

static bool note_list(tb_gltf *gltf, system_index *index, const cJSON *filter, mention next) {
    tb_reader *reader = gltf->reader;
    const cJSON *name = NULL;
    if (!tb_gltf_list(gltf, filter, list_keys[next.list], &name)) {
        return false;
    }
    for (; name; name = name->next) {
        if (!cJSON_IsString(name)) {
            return tb_refuse(reader, "%s must hold only strings", list_keys[next.list]);
        }
        uint64_t key = tb_hash_bytes(0, name->valuestring, strlen(name->valuestring));
        next.system = tb_map_get(&index->by_name, key);
        if (next.system >= index->systems.count) {
            next.system = (uint32_t)index->systems.count;
            if (!tb_push_in(reader->scratch, &index->systems, (collision_system){0}) ||
                !tb_map_set(&index->by_name, key, next.system)) {
                return tb_fail_memory(reader->error);
            }
        }
        if (next.list != MEMBER_OF) {
            uint64_t *treatment = &index->systems.items[next.system].treatment;
            *treatment = tb_hash_bytes(*treatment, (const uint32_t[]){next.filter, next.list}, 2 * sizeof(uint32_t));
        }
        if (!tb_push_in(reader->scratch, &index->mentions, next)) {
            return tb_fail_memory(reader->error);
        }
    }
    return true;
}

static bool assign_layers(tb_reader *reader, system_index *index) {
    uint64_t treatments[LAYER_COUNT] = {0};
    uint32_t used = 1;
    for (size_t i = 0; i < index->mentions.count; i++) {
        const mention *next = &index->mentions.items[i];
        collision_system *system = &index->systems.items[next->system];
        if (next->list != MEMBER_OF) {
            continue;
        }
        uint32_t layer = 1;
        while (layer < used && treatments[layer] != system->treatment) {
            layer++;
        }
        if (layer == LAYER_COUNT) {
            return tb_fail(reader->error, TB_TOO_LARGE,
                           "collisionFilters[%u]: the filters tell more than the limit of %d systems apart",
                           next->filter, LAYER_COUNT - 1);
        }
        treatments[layer] = system->treatment;
        used += layer == used;
        system->layer = UINT32_C(1) << layer;
    }
    return true;
}

static void combine_layers(tb_gltf_physics *physics, const system_index *index) {
    for (uint32_t i = 0; i < physics->filters.count; i++) {
        const cJSON *meets = tb_gltf_member(physics->filters.items[i], list_keys[MEETS]);
        physics->filter_bits[i].mask = !meets ? UINT32_MAX : meets->child ? DEFAULT_LAYER : 0;
    }
    for (size_t i = 0; i < index->mentions.count; i++) {
        const mention *next = &index->mentions.items[i];
        uint32_t layer = index->systems.items[next->system].layer;
        tb_gltf_filter *bits = &physics->filter_bits[next->filter];
        bits->layers |= next->list == MEMBER_OF ? layer : 0;
        bits->mask |= next->list == MEETS ? layer : 0;
        bits->mask &= next->list == AVOIDS ? ~layer : UINT32_MAX;
    }
}

bool tb_gltf_read_filters(tb_gltf_physics *physics) {
    tb_reader *reader = physics->gltf->reader;
    system_index index = {0};
    physics->filter_bits = TB_NEW(reader->scratch, tb_gltf_filter, physics->filters.count);
    bool done = physics->filter_bits || tb_fail_memory(reader->error);
    for (uint32_t i = 0; done && i < physics->filters.count; i++) {
        for (uint32_t list = 0; done && list < LIST_COUNT; list++) {
            done = note_list(physics->gltf, &index, physics->filters.items[i], (mention){.filter = i, .list = list}) ||
                   tb_fail_at(reader->error, "collisionFilters[%u]", i);
        }
    }
    tb_map_free(&index.by_name);
    if (!done || !assign_layers(reader, &index)) {
        return false;
    }
    combine_layers(physics, &index);
    return true;
}

bool tb_gltf_apply_filter(tb_gltf_physics *physics, const cJSON *owner, tb_msg_Collider *collider) {
    uint32_t index = 0;
    if (!tb_gltf_member(owner, "collisionFilter")) {
        return true;
    }
    if (!tb_gltf_reference(physics->gltf, owner, "collisionFilter", &physics->filters, &index)) {
        return false;
    }
    tb_gltf_filter bits = physics->filter_bits[index];
    collider->has_layers = collider->has_mask = true;
    collider->layers = bits.layers ? bits.layers : DEFAULT_LAYER;
    collider->mask = bits.mask;
    return true;
}
