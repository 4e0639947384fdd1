#include "server/store/keyframe.h"

#include "sim/scene/table.h"

#include <inttypes.h>
#include <sodium.h>

typedef struct tb_mesh_key {
    uint8_t bytes[TB_MESH_KEY_SIZE];
} mesh_key;

static const tb_container state_format = {
    "keyframe", {0x89, 'T', 'U', 'M', 'K', 'E', 'Y', '\n'}, 1, &tb_type_Checkpoint};
static const tb_container part_format = {"mesh", {0x89, 'T', 'U', 'M', 'M', 'S', 'H', '\n'}, 1, &tb_type_Mesh};

void tb_mesh_index_free(tb_mesh_index *index) {
    tb_map_free(&index->places);
    tb_array_free(&index->keys);
    *index = (tb_mesh_index){0};
}

// A strong hash, since worlds share parts and no upload may pass for another's mesh.
static mesh_key key_of(tb_bytes content) {
    mesh_key key;
    crypto_generichash(key.bytes, sizeof key.bytes, content.data, content.size, NULL, 0);
    return key;
}

bool tb_seal_keyframe(tb_capture *capture, tb_arena *arena, tb_msg_Recording *recording, tb_error *error) {
    if (!tb_capture_finish(capture, error)) {
        return false;
    }
    tb_msg_Checkpoint state = capture->checkpoint;
    state.scene.meshes.count = 0;
    tb_msg_Keyframe keyframe = {.tick = state.tick, .engine_version = TUMBLE_VERSION};
    return tb_container_seal(&state_format, &state, arena, &keyframe.content, error) &&
           (tb_push_in(arena, &recording->keyframes, keyframe) || tb_fail_memory(error));
}

// Part 0 is the mesh itself, and the rest are its cooked entries.
static bool seal_part(const tb_msg_Mesh *mesh, size_t number, tb_arena *arena, tb_msg_Recording *recording,
                      mesh_key *key, tb_error *error) {
    tb_msg_Mesh piece = number ? (tb_msg_Mesh){.cooked = {&mesh->cooked.items[number - 1], 1, 0}} : *mesh;
    piece.cooked.count = number > 0;
    tb_msg_MeshPart part = {.key = {key->bytes, sizeof key->bytes}};
    if (!tb_container_seal(&part_format, &piece, arena, &part.content, error)) {
        return false;
    }
    *key = key_of(part.content);
    return tb_push_in(arena, &recording->mesh_parts, part) || tb_fail_memory(error);
}

bool tb_seal_meshes(const tb_capture *capture, tb_mesh_index *index, tb_arena *arena, tb_msg_Recording *recording,
                    tb_error *error) {
    const tb_msg_Scene *scene = &capture->checkpoint.scene;
    size_t count = scene->meshes.count;
    for (size_t i = 0; i < scene->meshes.count; i++) {
        count += scene->meshes.items[i].cooked.count;
    }
    mesh_key *key = TB_NEW(arena, mesh_key, count);
    if (!key || !tb_reserve(&index->keys, count) || !tb_map_reserve(&index->places, count)) {
        return tb_fail_memory(error);
    }
    recording->keyframes.items[recording->keyframes.count - 1].mesh_keys =
        (tb_bytes){(const uint8_t *)key, count * sizeof *key};
    for (size_t i = 0; i < scene->meshes.count; i++) {
        for (size_t part = 0; part <= scene->meshes.items[i].cooked.count; part++, key++) {
            uint64_t place = (uint64_t)i << 32 | part;
            uint32_t known = tb_map_get(&index->places, place);
            if (known != TB_NONE) {
                *key = index->keys.items[known];
            } else if (seal_part(&scene->meshes.items[i], part, arena, recording, key, error)) {
                tb_map_set(&index->places, place, (uint32_t)index->keys.count);
                index->keys.items[index->keys.count++] = *key;
            } else {
                return false;
            }
        }
    }
    return true;
}

bool tb_record_start(const tb_simulation *simulation, tb_arena *arena, tb_msg_Recording *recording, tb_error *error) {
    tb_capture capture = {0};
    tb_mesh_index index = {0};
    *recording = (tb_msg_Recording){0};
    bool is_recorded = tb_simulation_capture(simulation, &capture, error) &&
                       tb_seal_keyframe(&capture, arena, recording, error) &&
                       tb_seal_meshes(&capture, &index, arena, recording, error);
    tb_mesh_index_free(&index);
    tb_arena_free(&capture.arena);
    return is_recorded;
}

static bool index_parts(const tb_msg_Recording *recording, tb_table *parts, tb_error *error) {
    for (size_t i = 0; i < recording->mesh_parts.count; i++) {
        if (!tb_table_set(parts, recording->mesh_parts.items[i].key, &recording->mesh_parts.items[i])) {
            return tb_fail_memory(error);
        }
    }
    return true;
}

// NULL, with `error` set, if it is missing.
static const tb_msg_MeshPart *find_part(const tb_table *parts, tb_bytes keys, size_t at, tb_error *error) {
    const tb_msg_MeshPart *part =
        keys.size - at >= TB_MESH_KEY_SIZE ? tb_table_get(parts, (tb_bytes){keys.data + at, TB_MESH_KEY_SIZE}) : NULL;
    if (!part) {
        tb_error_set(error, TB_INVALID, "part of a mesh is missing");
    }
    return part;
}

bool tb_check_mesh_parts(const tb_msg_Recording *recording, tb_error *error) {
    for (size_t i = 0; i < recording->mesh_parts.count; i++) {
        const tb_msg_MeshPart *part = &recording->mesh_parts.items[i];
        mesh_key key = key_of(part->content);
        if (part->key.size != sizeof key || memcmp(part->key.data, &key, sizeof key) != 0) {
            return tb_fail(error, TB_INVALID, "mesh_parts[%zu]: its key is not the hash of its content", i);
        }
    }
    tb_table parts = {0};
    bool is_whole = index_parts(recording, &parts, error);
    for (size_t i = 0; is_whole && i < recording->keyframes.count; i++) {
        tb_bytes keys = recording->keyframes.items[i].mesh_keys;
        for (size_t at = 0; is_whole && at < keys.size; at += TB_MESH_KEY_SIZE) {
            is_whole = find_part(&parts, keys, at, error) || tb_fail_at(error, "keyframes[%zu]", i);
        }
    }
    tb_table_free(&parts);
    return is_whole;
}

static bool add_part(const tb_msg_MeshPart *part, tb_arena *arena, tb_msg_Scene *scene, tb_error *error) {
    tb_msg_Mesh piece;
    if (!tb_container_open(&part_format, part->content, arena, &piece, error)) {
        return false;
    }
    if (piece.cooked.count == 0 || scene->meshes.count == 0) {
        return tb_push_in(arena, &scene->meshes, piece) || tb_fail_memory(error);
    }
    tb_msg_Mesh *mesh = &scene->meshes.items[scene->meshes.count - 1];
    return tb_push_in(arena, &mesh->cooked, piece.cooked.items[0]) || tb_fail_memory(error);
}

static bool open_start(const tb_msg_Recording *recording, tb_arena *arena, tb_msg_Checkpoint *state, tb_error *error) {
    const tb_msg_Keyframe *keyframe = &recording->keyframes.items[0];
    tb_table parts = {0};
    bool is_open = tb_container_open(&state_format, keyframe->content, arena, state, error) &&
                   (state->tick == keyframe->tick || tb_fail(error, TB_INVALID, "the keyframe is of another tick")) &&
                   index_parts(recording, &parts, error);
    for (size_t at = 0; is_open && at < keyframe->mesh_keys.size; at += TB_MESH_KEY_SIZE) {
        const tb_msg_MeshPart *part = find_part(&parts, keyframe->mesh_keys, at, error);
        is_open = part && add_part(part, arena, &state->scene, error);
    }
    tb_table_free(&parts);
    return is_open;
}

tb_simulation *tb_restore_start(const tb_msg_Recording *recording, tb_compute compute, tb_error *error) {
    tb_arena arena = {.limit = tb_checkpoint_memory(TB_MOST_DECODED, recording->keyframes.items[0].content.size)};
    tb_msg_Checkpoint state;
    tb_simulation *simulation =
        open_start(recording, &arena, &state, error) ? tb_simulation_resume(&state, compute, error) : NULL;
    if (!simulation) {
        tb_error_prefix(error, "tick %" PRIu64, recording->keyframes.items[0].tick);
    }
    tb_arena_free(&arena);
    return simulation;
}
