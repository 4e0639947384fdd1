#include "sim/cook/asset.h"

#include "sim/import/adjust.h"
#include "sim/import/affine.h"
#include "sim/scene/assets.h"
#include "sim/scene/checkpoint.h"
#include "sim/scene/outline.h"

// What every name starts with until tb_name_asset, so that one cook serves for any name.
#define UNNAMED "asset"

enum {
    OUTLINE_SEGMENTS = 24
};

typedef struct merging {
    tb_msg_Scene *file;
    tb_arena *arena;
    tb_error *error;
    tb_msg_Mesh whole;
    tb_msg_CookedCollision own; // the file's colliders
    tb_msg_Scene *asset;
    tb_table borrowed; // the names of the file's meshes that the asset has taken
    bool has_left_out;
} merging;

static tb_affine map_of(tb_transform pose, tb_vec3 scale) {
    tb_vec3 at = pose.position;
    tb_quat turn = pose.rotation;
    return tb_affine_compose((double[]){at.x, at.y, at.z}, (double[]){turn.x, turn.y, turn.z, turn.w},
                             (double[]){scale.x, scale.y, scale.z});
}

static bool append_triangles(merging *self, const tb_msg_Mesh *part, tb_affine map) {
    tb_msg_Mesh *whole = &self->whole;
    size_t first = whole->vertices.count / 3;
    if (first + part->vertices.count / 3 > UINT32_MAX ||
        !tb_reserve_in(self->arena, &whole->vertices, whole->vertices.count + part->vertices.count) ||
        !tb_reserve_in(self->arena, &whole->indices, whole->indices.count + part->indices.count)) {
        return tb_fail_memory(self->error);
    }
    for (size_t i = 0; i < part->vertices.count; i += 3, whole->vertices.count += 3) {
        tb_affine_apply(&map, &part->vertices.items[i], &whole->vertices.items[whole->vertices.count]);
    }
    bool is_mirrored = tb_affine_determinant(&map) < 0;
    for (size_t i = 0; i < part->indices.count; i++) {
        size_t corner = is_mirrored ? i - i % 3 + (3 - i % 3) % 3 : i;
        whole->indices.items[whole->indices.count++] = (uint32_t)first + part->indices.items[corner];
    }
    return true;
}

static bool append_outline(merging *self, const tb_shape *shape, tb_transform pose) {
    tb_outline outline;
    bool is_made = tb_shape_outline(shape, OUTLINE_SEGMENTS, self->arena, &outline);
    tb_msg_Mesh part = {.vertices.items = is_made ? TB_NEW(self->arena, double, 3 * outline.vertices.count) : NULL};
    if (!part.vertices.items) {
        return tb_fail_memory(self->error);
    }
    for (size_t i = 0; i < outline.vertices.count; i++, part.vertices.count += 3) {
        tb_vec3 vertex = outline.vertices.items[i];
        memcpy(&part.vertices.items[3 * i], (double[]){vertex.x, vertex.y, vertex.z}, 3 * sizeof(double));
    }
    part.indices.items = outline.indices.items;
    part.indices.count = outline.indices.count;
    return append_triangles(self, &part, map_of(pose, tb_splat(1)));
}

// NULL if the collider names no mesh.
static const char **mesh_name_in(tb_msg_Collider *collider) {
    if (collider->which_shape == tb_msg_Collider_level_set_tag) {
        return &collider->shape.level_set.mesh;
    }
    return collider->which_shape == tb_msg_Collider_triangle_mesh_tag ? &collider->shape.triangle_mesh.mesh : NULL;
}

static bool borrow_mesh(merging *self, const tb_assets *assets, const char **name) {
    const tb_msg_Mesh *mesh = tb_assets_find_mesh(assets, *name, NULL);
    tb_msg_Mesh part = {.vertices = mesh->vertices, .indices = mesh->indices, .level_sets = mesh->level_sets};
    *name = part.name = tb_arena_format(self->arena, UNNAMED "/%s", mesh->name);
    tb_msg_Mesh copy;
    return part.name && (tb_table_get(&self->borrowed, tb_name_key(part.name)) ||
                         (tb_copy_message(&tb_type_Mesh, &part, self->arena, &copy) &&
                          tb_push_in(self->arena, &self->asset->meshes, copy) &&
                          tb_table_set(&self->borrowed, tb_name_key(part.name), self)));
}

static bool append_collider(merging *self, const tb_assets *assets, const tb_msg_Collider *given, tb_transform pose) {
    tb_msg_Collider placed = {.which_shape = given->which_shape, .shape = given->shape};
    TB_SET_POSE(&placed, tb_transform_mul(pose, TB_GET_POSE(given, TB_TRANSFORM_IDENTITY)));
    tb_msg_Collider copy;
    return ((!mesh_name_in(&placed) || borrow_mesh(self, assets, mesh_name_in(&placed))) &&
            tb_copy_message(&tb_type_Collider, &placed, self->arena, &copy) &&
            tb_push_in(self->arena, &self->own.colliders, copy)) ||
           tb_fail_memory(self->error);
}

static bool append_colliders(merging *self, tb_assets *assets, const tb_msg_Body *body, bool needs_outline) {
    tb_transform pose = TB_GET_POSE(body, TB_TRANSFORM_IDENTITY);
    const tb_collider_set *set =
        tb_normalize_rotation(&pose.rotation, self->error) ? tb_assets_acquire(assets, body, self->error) : NULL;
    bool is_appended = set != NULL;
    for (uint32_t i = 0; is_appended && i < set->compound->count; i++) {
        const tb_collider *collider = &set->compound->colliders[i];
        if (collider->is_sensor || collider->shape.kind == TB_PLANE || collider->shape.kind == TB_HEIGHTFIELD) {
            self->has_left_out = true;
            continue;
        }
        self->own.error = tb_maxf(self->own.error, set->error);
        is_appended =
            append_collider(self, assets, &set->messages[i], pose) &&
            (!needs_outline || append_outline(self, &collider->shape, tb_transform_mul(pose, collider->pose)));
    }
    tb_assets_release(assets, set);
    return is_appended;
}

// A mass that was measured from a mesh still holds if that mesh is the whole asset, just as it stands.
static void keep_measurements(merging *self, const tb_assets *assets) {
    const tb_msg_Body *body = self->file->bodies.items;
    if (self->file->bodies.count != 1 || !tb_wants_generated_collision(body)) {
        return;
    }
    tb_affine map = map_of(TB_GET_POSE(body, TB_TRANSFORM_IDENTITY), TB_GET_VEC3(body, scale, tb_splat(1)));
    tb_msg_CookedCollision request = tb_collision_request(body);
    const tb_msg_CookedCollision *cooked = tb_find_cooked(tb_assets_find_mesh(assets, body->mesh, NULL), &request);
    if (cooked && tb_affine_is_identity(&map)) {
        self->own.has_solid = cooked->has_solid;
        self->own.solid = cooked->solid;
    }
}

// The file must be cooked. One that has no triangles looks like its colliders.
static bool merge_colliders(merging *self) {
    bool needs_outline = self->whole.vertices.count == 0;
    tb_assets *assets = tb_assets_create(self->file, self->error);
    bool is_merged = assets != NULL;
    for (size_t i = 0; is_merged && i < self->file->bodies.count; i++) {
        const tb_msg_Body *body = &self->file->bodies.items[i];
        is_merged =
            append_colliders(self, assets, body, needs_outline) || tb_fail_in(self->error, "bodies", i, body->name);
    }
    if (is_merged) {
        keep_measurements(self, assets);
    }
    tb_assets_destroy(assets);
    tb_table_free(&self->borrowed);
    return is_merged;
}

static bool append_body(merging *self, const tb_table *meshes, const tb_msg_Body *body) {
    const tb_msg_Mesh *mesh = tb_find_mesh(meshes, body->mesh, self->error);
    tb_vec3 scale = TB_GET_VEC3(body, scale, tb_splat(1));
    return mesh && tb_check_scale(scale, self->error) &&
           append_triangles(self, mesh, map_of(TB_GET_POSE(body, TB_TRANSFORM_IDENTITY), scale));
}

static bool merge_meshes(merging *self) {
    tb_msg_Scene *file = self->file;
    if (file->bodies.count == 0 && file->meshes.count == 1 &&
        !tb_push_in(self->arena, &file->bodies, (tb_msg_Body){.mesh = file->meshes.items[0].name})) {
        return tb_fail_memory(self->error);
    }
    tb_table meshes;
    bool is_merged = tb_index_meshes(file, &meshes, self->error);
    for (size_t i = 0; is_merged && i < file->bodies.count; i++) {
        const tb_msg_Body *body = &file->bodies.items[i];
        is_merged = !body->mesh || append_body(self, &meshes, body) || tb_fail_in(self->error, "bodies", i, body->name);
    }
    tb_table_free(&meshes);
    return is_merged;
}

// Whether someone has already decided how any of it collides.
static bool has_own_collision(const tb_msg_Scene *file) {
    bool has_own = false;
    for (size_t i = 0; i < file->bodies.count; i++) {
        const tb_msg_Body *body = &file->bodies.items[i];
        has_own |=
            body->colliders.count > 0 || (body->has_collision && body->collision.mode != tb_msg_Collision_Mode_AUTO &&
                                          body->collision.mode != tb_msg_Collision_Mode_NONE);
    }
    for (size_t i = 0; i < file->meshes.count; i++) {
        has_own |= file->meshes.items[i].cooked.count > 0;
    }
    return has_own;
}

// Makes `cooked` what a body of that type gets when it states no options.
static bool set_default(merging *self, tb_msg_Body_Type type, tb_msg_CookedCollision cooked) {
    tb_msg_Mesh *mesh = &self->asset->meshes.items[0];
    tb_msg_CookedCollision plain = tb_collision_request(&(tb_msg_Body){.type = type});
    cooked.has_options = true;
    cooked.options = plain.options;
    cooked.for_static = plain.for_static;
    return tb_find_cooked(mesh, &plain) || tb_push_in(self->arena, &mesh->cooked, cooked) ||
           tb_fail_memory(self->error);
}

static bool generate(merging *self, const tb_msg_ImportOptions *options, tb_team *team, tb_warnings warnings,
                     tb_progress progress) {
    tb_msg_Body uses[] = {{.mesh = UNNAMED}, {.mesh = UNNAMED, .type = tb_msg_Body_Type_STATIC}};
    tb_msg_Scene scene = {.meshes = {&self->whole, 1, 1}, .bodies = {uses, TB_COUNT(uses), TB_COUNT(uses)}};
    tb_default_collision(&scene, options);
    if (!tb_cook(&scene, team, warnings, progress, self->arena, self->error)) {
        return false;
    }
    self->asset->meshes.count = 1;
    self->asset->meshes.items[0] = scene.meshes.items[0];
    for (size_t i = 0; i < TB_COUNT(uses); i++) {
        tb_msg_CookedCollision request = tb_collision_request(&uses[i]);
        const tb_msg_CookedCollision *cooked = tb_find_cooked(&scene.meshes.items[0], &request);
        request = cooked ? *cooked : request;
        request.authored = options->mode != tb_msg_Collision_Mode_AUTO;
        if (!set_default(self, uses[i].type, request)) {
            return false;
        }
    }
    return true;
}

static bool merge(merging *self, const tb_msg_ImportOptions *options, tb_team *team, tb_warnings warnings,
                  tb_progress progress) {
    if (!merge_meshes(self) ||
        !(tb_push_in(self->arena, &self->asset->meshes, self->whole) || tb_fail_memory(self->error))) {
        return false;
    }
    bool reads_colliders = self->whole.vertices.count == 0 || (!options->has_mode && has_own_collision(self->file));
    if (reads_colliders &&
        (!tb_cook(self->file, team, warnings, progress, self->arena, self->error) || !merge_colliders(self))) {
        return false;
    }
    if (self->has_left_out && warnings.add) {
        warnings.add(warnings.context, "an asset leaves out planes, heightfields and sensors");
    }
    if (self->whole.vertices.count == 0) {
        return tb_fail(self->error, TB_INVALID,
                       "none of its bodies has a mesh or a solid collider to make an asset of");
    }
    if (options->has_mode || self->own.colliders.count == 0) {
        return generate(self, options, team, warnings, progress);
    }
    self->asset->meshes.items[0] = self->whole;
    self->own.authored = true;
    return set_default(self, tb_msg_Body_Type_DYNAMIC, self->own);
}

bool tb_cook_asset(const tb_import_source *source, const tb_msg_ImportOptions *options, tb_team *team,
                   tb_warnings warnings, tb_progress progress, tb_arena *arena, tb_msg_Scene *asset, tb_error *error) {
    if (tb_is_checkpoint(source->content)) {
        return tb_fail(error, TB_INVALID, "a checkpoint is a whole world, and cannot be an asset");
    }
    if (options->ground || options->lod) {
        return tb_fail(error, TB_INVALID, "the option %s is for a world, not an asset",
                       options->lod ? "lod" : "ground");
    }
    tb_msg_ImportOptions as_dynamic = *options;
    as_dynamic.dynamic = true;
    tb_msg_Scene file;
    if (!tb_import_and_fit(source, &as_dynamic, warnings, arena, &file, error)) {
        return false;
    }
    *asset = (tb_msg_Scene){0};
    merging self = {.file = &file, .arena = arena, .error = error, .whole = {.name = UNNAMED}, .asset = asset};
    return merge(&self, options, team, warnings, progress) || (source->name && tb_fail_at(error, "%s", source->name));
}

static bool rename_mesh(const char **mesh, const char *name, tb_arena *arena, tb_error *error) {
    if (!*mesh || strncmp(*mesh, UNNAMED, strlen(UNNAMED)) != 0) {
        return tb_fail(error, TB_INTERNAL, "the cooked asset names a mesh that is not its own");
    }
    *mesh = tb_arena_format(arena, "%s%s", name, *mesh + strlen(UNNAMED));
    return *mesh || tb_fail_memory(error);
}

bool tb_name_asset(tb_msg_Scene *asset, const char *name, tb_arena *arena, tb_error *error) {
    bool is_named = asset->meshes.count > 0 || tb_fail(error, TB_INTERNAL, "the cooked asset has no mesh");
    for (size_t i = 0; is_named && i < asset->meshes.count; i++) {
        tb_msg_Mesh *mesh = &asset->meshes.items[i];
        is_named = rename_mesh(&mesh->name, name, arena, error);
        for (size_t entry = 0; entry < mesh->cooked.count; entry++) {
            tb_msg_CookedCollision *cooked = &mesh->cooked.items[entry];
            for (size_t k = 0; is_named && k < cooked->colliders.count; k++) {
                const char **borrowed = mesh_name_in(&cooked->colliders.items[k]);
                is_named = !borrowed || rename_mesh(borrowed, name, arena, error);
            }
        }
    }
    return is_named;
}
