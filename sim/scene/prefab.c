#include "sim/scene/prefab.h"

#include "sim/scene/limits.h"

// The place of the body that an end of a joint means, from 1; 0 for the world. Ids are read as in a scene.
static bool find_end(const tb_prefab *prefab, const tb_table *names, const char *field, const char *name,
                     tb_body_id *id, tb_error *error) {
    const tb_msg_Body *bodies = prefab->message.bodies.items;
    if (name) {
        const tb_msg_Body *body = tb_table_get(names, tb_name_key(name));
        *id = body ? (tb_body_id)(body - bodies + 1) : 0;
        return body || tb_fail(error, TB_INVALID, "%s: the prefab has no body named \"%s\"", field, name);
    }
    for (tb_body_id place = 1; *id && place <= prefab->message.bodies.count; place++) {
        if (*id == (bodies[place - 1].id ? bodies[place - 1].id : place)) {
            *id = place;
            return true;
        }
    }
    return !*id || tb_fail(error, TB_INVALID, "%s_id: the prefab has no body with the id %u", field, *id);
}

static bool take_name(tb_table *names, const char *name, void *owner, tb_error *error) {
    if (name && tb_table_get(names, tb_name_key(name))) {
        return tb_fail(error, TB_INVALID, "another has the same name");
    }
    return !name || tb_table_set(names, tb_name_key(name), owner) || tb_fail_memory(error);
}

static bool prepare_bodies(tb_simulation *simulation, tb_prefab *prefab, tb_table *names, tb_error *error) {
    for (size_t i = 0; i < prefab->message.bodies.count; i++) {
        tb_msg_Body *body = &prefab->message.bodies.items[i];
        prefab->bodies[i] = take_name(names, body->name, body, error) ? tb_prepare_body(simulation, body, error) : NULL;
        if (!prefab->bodies[i]) {
            return tb_fail_in(error, "bodies", i, body->name);
        }
    }
    return true;
}

static tb_transform pose_of(const tb_prefab *prefab, tb_body_id place) {
    return place ? TB_GET_POSE(&prefab->bodies[place - 1]->message, TB_TRANSFORM_IDENTITY) : TB_TRANSFORM_IDENTITY;
}

static tb_joint_record *prepare_joint(const tb_prefab *prefab, const tb_table *bodies, tb_msg_Joint joint,
                                      tb_error *error) {
    bool has_ends = find_end(prefab, bodies, "body_a", joint.body_a, &joint.body_a_id, error) &&
                    find_end(prefab, bodies, "body_b", joint.body_b, &joint.body_b_id, error);
    tb_joint_record *record = has_ends ? tb_prepare_joint(&joint, error) : NULL;
    if (record) {
        tb_place_joint(&record->message, pose_of(prefab, joint.body_a_id), pose_of(prefab, joint.body_b_id));
    }
    return record;
}

static bool prepare_members(tb_simulation *simulation, tb_prefab *prefab, tb_error *error) {
    tb_table bodies = {0};
    tb_table joints = {0};
    bool is_prepared = prepare_bodies(simulation, prefab, &bodies, error);
    for (size_t i = 0; is_prepared && i < prefab->message.joints.count; i++) {
        tb_msg_Joint *joint = &prefab->message.joints.items[i];
        prefab->joints[i] =
            take_name(&joints, joint->name, joint, error) ? prepare_joint(prefab, &bodies, *joint, error) : NULL;
        is_prepared = prefab->joints[i] || tb_fail_in(error, "joints", i, joint->name);
    }
    tb_table_free(&bodies);
    tb_table_free(&joints);
    return is_prepared;
}

static bool check_outline(const tb_msg_Prefab *given, tb_error *error) {
    if (!given->name || !*given->name) {
        return tb_fail(error, TB_INVALID, "a prefab needs a name");
    }
    if (!tb_check_name_length("name", given->name, error)) {
        return false;
    }
    return given->bodies.count + given->joints.count <= TB_MAX_PREFAB_MEMBERS ||
           tb_fail(error, TB_TOO_LARGE, "a prefab may have at most %d bodies and joints", TB_MAX_PREFAB_MEMBERS);
}

static bool copy_given(tb_prefab *prefab, const tb_msg_Prefab *given, tb_error *error) {
    tb_arena scratch = {0};
    tb_bytes encoded = {0};
    bool is_measured = tb_encode(&tb_type_Prefab, given, &scratch, &encoded, error);
    tb_arena_free(&scratch);
    prefab->size = encoded.size;
    prefab->bodies = TB_NEW(&prefab->arena, tb_body_record *, given->bodies.count);
    prefab->joints = TB_NEW(&prefab->arena, tb_joint_record *, given->joints.count);
    return is_measured && ((prefab->bodies && prefab->joints &&
                            tb_copy_message(&tb_type_Prefab, given, &prefab->arena, &prefab->message)) ||
                           tb_fail_memory(error));
}

tb_prefab *tb_prepare_prefab(tb_simulation *simulation, const tb_msg_Prefab *given, tb_error *error) {
    if (!check_outline(given, error)) {
        return NULL;
    }
    tb_prefab *prefab = calloc(1, sizeof *prefab);
    if (prefab ? copy_given(prefab, given, error) && prepare_members(simulation, prefab, error)
               : tb_fail_memory(error)) {
        return prefab;
    }
    tb_free_prefab(simulation, prefab);
    return NULL;
}

void tb_free_prefab(tb_simulation *simulation, tb_prefab *prefab) {
    if (!prefab) {
        return;
    }
    for (size_t i = 0; i < prefab->message.bodies.count; i++) {
        tb_free_body(simulation, prefab->bodies[i]);
    }
    for (size_t i = 0; i < prefab->message.joints.count; i++) {
        tb_free_joint(prefab->joints[i]);
    }
    tb_arena_free(&prefab->arena);
    free(prefab);
}

static tb_prefab_totals totals_of(const tb_prefab *prefab) {
    if (!prefab || prefab->message.bodies.count == 0) {
        return (tb_prefab_totals){0};
    }
    return (tb_prefab_totals){prefab->message.bodies.count + prefab->message.joints.count, prefab->size};
}

bool tb_count_prefab(tb_prefab_totals *totals, const tb_prefab *old, const tb_prefab *prefab, tb_error *error) {
    totals->members += totals_of(prefab).members - totals_of(old).members;
    totals->bytes += totals_of(prefab).bytes - totals_of(old).bytes;
    return (totals->members <= TB_MAX_WORLD_PREFAB_MEMBERS && totals->bytes <= TB_MAX_WORLD_PREFAB_BYTES) ||
           tb_fail(error, TB_TOO_LARGE, "a world's prefabs may have at most %d bodies and joints, in %d MiB",
                   TB_MAX_WORLD_PREFAB_MEMBERS, TB_MAX_WORLD_PREFAB_BYTES >> 20);
}

bool tb_reserve_prefabs(tb_simulation *simulation, size_t more, tb_error *error) {
    return more == 0 || tb_reserve(&simulation->prefabs, simulation->prefabs.count + more) || tb_fail_memory(error);
}

// The index of the first prefab whose name does not come before this one.
static size_t place_of(const tb_simulation *simulation, const char *name) {
    size_t low = 0;
    for (size_t high = simulation->prefabs.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (strcmp(simulation->prefabs.items[middle]->message.name, name) < 0) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

const tb_prefab *tb_prefab_named(const tb_simulation *simulation, const char *name) {
    size_t at = place_of(simulation, name);
    bool is_there = at < simulation->prefabs.count && strcmp(simulation->prefabs.items[at]->message.name, name) == 0;
    return is_there ? simulation->prefabs.items[at] : NULL;
}

void tb_install_prefab(tb_simulation *simulation, tb_prefab *prefab) {
    const tb_prefab *old = tb_prefab_named(simulation, prefab->message.name);
    size_t at = place_of(simulation, prefab->message.name);
    tb_prefab **place = &simulation->prefabs.items[at];
    (void)tb_count_prefab(&simulation->prefab_totals, old, prefab, NULL);
    if (old) {
        tb_free_prefab(simulation, *place);
        memmove((void *)place, (void *)(place + 1), (--simulation->prefabs.count - at) * sizeof(tb_prefab *));
    }
    if (prefab->message.bodies.count == 0) {
        tb_free_prefab(simulation, prefab);
        return;
    }
    memmove((void *)(place + 1), (void *)place, (simulation->prefabs.count++ - at) * sizeof(tb_prefab *));
    *place = prefab;
}

static bool load_prefab(tb_simulation *simulation, const tb_msg_Prefab *given, tb_error *error) {
    if (given->bodies.count == 0) {
        return tb_fail(error, TB_INVALID, "it has no bodies");
    }
    if (given->name && tb_prefab_named(simulation, given->name)) {
        return tb_fail(error, TB_INVALID, "another has the same name");
    }
    tb_prefab *prefab = tb_prepare_prefab(simulation, given, error);
    tb_prefab_totals totals = simulation->prefab_totals;
    if (!prefab || !tb_count_prefab(&totals, NULL, prefab, error) || !tb_reserve_prefabs(simulation, 1, error)) {
        tb_free_prefab(simulation, prefab);
        return false;
    }
    tb_install_prefab(simulation, prefab);
    return true;
}

bool tb_load_prefabs(tb_simulation *simulation, const tb_msg_Scene *scene, tb_error *error) {
    for (size_t i = 0; i < scene->prefabs.count; i++) {
        if (!load_prefab(simulation, &scene->prefabs.items[i], error)) {
            return tb_fail_in(error, "prefabs", i, scene->prefabs.items[i].name);
        }
    }
    return true;
}

void tb_free_prefabs(tb_simulation *simulation) {
    for (size_t i = 0; i < simulation->prefabs.count; i++) {
        tb_free_prefab(simulation, simulation->prefabs.items[i]);
    }
    free((void *)simulation->prefabs.items);
}

bool tb_list_prefabs(const tb_simulation *simulation, bool copied, tb_arena *arena, tb_msg_Scene *scene) {
    for (size_t i = 0; i < simulation->prefabs.count; i++) {
        const tb_msg_Prefab *kept = &simulation->prefabs.items[i]->message;
        tb_msg_Prefab listed = *kept;
        if ((copied && !tb_copy_message(&tb_type_Prefab, kept, arena, &listed)) ||
            !tb_push_in(arena, &scene->prefabs, listed)) {
            return false;
        }
    }
    return true;
}
