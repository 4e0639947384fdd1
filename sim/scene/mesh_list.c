#include "sim/scene/mesh_list.h"

#include "proto/codec.h"
#include "sim/scene/limits.h"

typedef struct tb_mesh_addition {
    size_t index;
    tb_msg_Mesh before; // all zeros for a new mesh
    tb_arena arena;     // holds what was added
} addition;

// The array is on the heap, so that it can grow.
static bool reserve_meshes(tb_mesh_list *list, size_t total) {
    size_t capacity = list->scene.meshes.capacity;
    if (!tb_table_reserve(&list->names, total) || !tb_reserve(&list->scene.meshes, total)) {
        return false;
    }
    for (size_t i = 0; capacity != list->scene.meshes.capacity && i < list->scene.meshes.count; i++) {
        tb_table_set(&list->names, tb_name_key(list->scene.meshes.items[i].name), &list->scene.meshes.items[i]);
    }
    return true;
}

bool tb_mesh_list_load(tb_mesh_list *list, const tb_msg_Scene *scene, tb_error *error) {
    bool is_copied = tb_reserve(&list->scene.meshes, scene->meshes.count);
    for (size_t i = 0; is_copied && i < scene->meshes.count; i++, list->scene.meshes.count++) {
        is_copied = tb_copy_message(&tb_type_Mesh, &scene->meshes.items[i], &list->arena, &list->scene.meshes.items[i]);
    }
    return is_copied ? tb_index_meshes(&list->scene, &list->names, error) : tb_fail_memory(error);
}

// Takes `made`'s arena, even on failure, and puts `mesh` at its index.
static bool commit(tb_mesh_list *list, addition *made, const tb_msg_Mesh *mesh, tb_error *error) {
    bool is_allowed = list->added_bytes + made->arena.reserved <= TB_MAX_ADDED_MESH_BYTES ||
                      tb_fail(error, TB_TOO_LARGE, "a world may take at most %d MiB of meshes after it is made",
                              TB_MAX_ADDED_MESH_BYTES >> 20);
    if (!is_allowed || !reserve_meshes(list, made->index + 1) || !tb_push(&list->additions, *made)) {
        tb_arena_free(&made->arena);
        return is_allowed && tb_fail_memory(error);
    }
    list->added_bytes += made->arena.reserved;
    list->scene.meshes.count += made->index == list->scene.meshes.count;
    list->scene.meshes.items[made->index] = *mesh;
    return tb_table_set(&list->names, tb_name_key(mesh->name), &list->scene.meshes.items[made->index]);
}

static bool add_new(tb_mesh_list *list, const tb_msg_Mesh *mesh, tb_error *error) {
    if (!tb_check_mesh_name(mesh->name, error) || !tb_check_mesh(mesh, error) ||
        !tb_check_lods(mesh, &list->names, error)) {
        return false;
    }
    addition made = {.index = list->scene.meshes.count};
    tb_msg_Mesh copy;
    if (!tb_copy_message(&tb_type_Mesh, mesh, &made.arena, &copy)) {
        tb_arena_free(&made.arena);
        return tb_fail_memory(error);
    }
    return commit(list, &made, &copy, error);
}

static bool add_cooked(tb_mesh_list *list, const tb_msg_Mesh *held, const tb_msg_CookedCollision *cooked,
                       tb_error *error) {
    size_t count = held->cooked.count;
    if (count >= TB_MAX_COOKED_VARIANTS) {
        return tb_fail(error, TB_TOO_LARGE, "it would be cooked in more than %d ways", TB_MAX_COOKED_VARIANTS);
    }
    addition made = {.index = tb_place_of_mesh(list, held), .before = *held};
    tb_msg_Mesh grown = *held;
    grown.cooked.items = TB_NEW(&made.arena, tb_msg_CookedCollision, count + 1);
    grown.cooked.count = grown.cooked.capacity = count + 1;
    if (!grown.cooked.items ||
        !tb_copy_message(&tb_type_CookedCollision, cooked, &made.arena, &grown.cooked.items[count])) {
        tb_arena_free(&made.arena);
        return tb_fail_memory(error);
    }
    for (size_t i = 0; i < count; i++) {
        grown.cooked.items[i] = held->cooked.items[i];
    }
    return commit(list, &made, &grown, error);
}

static bool check_equal(const tb_message_type *type, const void *given, const void *held, const char *difference,
                        tb_error *error) {
    tb_arena scratch = {0};
    tb_bytes one, other;
    bool is_equal =
        tb_encode(type, given, &scratch, &one, error) && tb_encode(type, held, &scratch, &other, error) &&
        ((one.size == other.size && (one.size == 0 || memcmp(one.data, other.data, one.size) == 0)) ||
         tb_fail(error, TB_CONFLICT, "the world has a mesh of this name with %s; choose another name", difference));
    tb_arena_free(&scratch);
    return is_equal;
}

static bool add_to_held(tb_mesh_list *list, const tb_msg_Mesh *held, const tb_msg_Mesh *mesh, tb_error *error) {
    bool is_whole = mesh->vertices.count || mesh->indices.count || mesh->file;
    tb_msg_Mesh given_shape = {.file = mesh->file, .vertices = mesh->vertices, .indices = mesh->indices};
    tb_msg_Mesh held_shape = {.vertices = held->vertices, .indices = held->indices};
    if (is_whole && !check_equal(&tb_type_Mesh, &given_shape, &held_shape, "other triangles", error)) {
        return false;
    }
    for (size_t i = 0; i < mesh->cooked.count; i++) {
        const tb_msg_CookedCollision *cooked = &mesh->cooked.items[i];
        const tb_msg_CookedCollision *old = tb_find_cooked(held, cooked);
        if (old ? is_whole && !check_equal(&tb_type_CookedCollision, cooked, old, "other collision", error)
                : !add_cooked(list, held, cooked, error)) {
            return false;
        }
    }
    return true;
}

bool tb_mesh_list_add(tb_mesh_list *list, const tb_msg_Mesh *mesh, tb_error *error) {
    const tb_msg_Mesh *held = tb_find_mesh(&list->names, mesh->name, NULL);
    return held ? add_to_held(list, held, mesh, error) : add_new(list, mesh, error);
}

void tb_mesh_list_rewind(tb_mesh_list *list, size_t count) {
    while (list->additions.count > count) {
        addition *last = &list->additions.items[--list->additions.count];
        tb_msg_Mesh *mesh = &list->scene.meshes.items[last->index];
        if (!last->before.name) {
            tb_table_remove(&list->names, tb_name_key(mesh->name));
            list->scene.meshes.count--;
        }
        *mesh = last->before;
        list->added_bytes -= last->arena.reserved;
        tb_arena_free(&last->arena);
    }
}

void tb_mesh_list_free(tb_mesh_list *list) {
    tb_mesh_list_rewind(list, 0);
    tb_array_free(&list->additions);
    tb_array_free(&list->scene.meshes);
    tb_table_free(&list->names);
    tb_arena_free(&list->arena);
}
