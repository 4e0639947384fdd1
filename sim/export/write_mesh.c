// Triangles, each set written once however many nodes show it or collide with it.
#include "sim/export/exporter.h"

#include "sim/scene/outline.h"

enum {
    OUTLINE_SEGMENTS = 32 // only for show: a round collider is written as the shape that it is
};

static tb_written_mesh *keep(tb_exporter *out, tb_bytes key, tb_written_mesh mesh) {
    tb_written_mesh *kept = tb_arena_copy(&out->arena, &mesh, sizeof mesh);
    key.data = tb_arena_copy(&out->arena, key.data, key.size);
    out->glb->failed |= !kept || !key.data || !tb_table_set(&out->written_meshes, key, kept);
    return kept;
}

static tb_written_mesh add_triangles(tb_glb *glb, const tb_vec3 *vertices, size_t vertex_count, const uint32_t *indices,
                                     size_t index_count) {
    tb_written_mesh mesh = {.data_node = TB_NONE};
    mesh.positions = tb_glb_add_floats(glb, (const float *)vertices, vertex_count, 3, TB_GLB_VERTICES);
    mesh.indices = tb_glb_add_indices(glb, indices, index_count);
    return mesh;
}

tb_written_mesh *tb_write_mesh(tb_exporter *out, const char *name) {
    const tb_msg_Mesh *source = tb_simulation_mesh(out->simulation, name);
    tb_bytes key = tb_name_key(name); // a shape's key has a NUL in it, so the two kinds never meet
    tb_written_mesh *known = tb_table_get(&out->written_meshes, key);
    if (known || source->indices.count == 0) {
        return known;
    }
    tb_arena_reset(&out->scratch);
    tb_centered_mesh centered;
    if (!tb_center_mesh(source, &out->scratch, &centered, NULL)) {
        out->glb->failed = true;
        return NULL;
    }
    tb_written_mesh mesh =
        add_triangles(out->glb, centered.vertices, centered.vertex_count, source->indices.items, source->indices.count);
    mesh.name = source->name;
    mesh.origin = centered.origin;
    return keep(out, key, mesh);
}

tb_look tb_look_of_mesh(tb_exporter *out, const tb_msg_Body *body) {
    const tb_written_mesh *mesh = body->mesh ? tb_write_mesh(out, body->mesh) : NULL;
    tb_vec3 scale = TB_GET_VEC3(body, scale, tb_splat(1));
    return (tb_look){mesh, {mesh ? tb_mul(mesh->origin, scale) : tb_splat(0), TB_QUAT_IDENTITY}, scale};
}

// A heightfield's outline is loose triangles, and other engines need to know which of them are neighbours.
// meshoptimizer could do this, but it throws when memory runs out, and this runs in the server.
static bool weld(tb_outline *outline, tb_arena *arena) {
    tb_vec3 *welded = TB_NEW_RAW(arena, tb_vec3, outline->vertices.count);
    if (!welded) {
        return false;
    }
    tb_table by_position = {0};
    size_t count = 0;
    bool has_room = true;
    for (size_t i = 0; has_room && i < outline->indices.count; i++) {
        const tb_vec3 *vertex = &outline->vertices.items[outline->indices.items[i]];
        tb_bytes key = {(const uint8_t *)vertex, sizeof *vertex};
        tb_vec3 *kept = tb_table_get(&by_position, key);
        if (!kept) {
            kept = &welded[count++];
            *kept = *vertex;
            has_room = tb_table_set(&by_position, key, kept);
        }
        outline->indices.items[i] = (uint32_t)(kept - welded);
    }
    tb_table_free(&by_position);
    outline->vertices.items = welded;
    outline->vertices.count = count;
    return has_room;
}

// What tells a shape from all others, without the bytes of the union that its kind leaves unset.
typedef struct shape_key {
    uint64_t kind, address;
    tb_vec3 sizes;
} shape_key;

static shape_key key_of(const tb_shape *shape) {
    static const size_t size_bytes[TB_SHAPE_KIND_COUNT] = {
        [TB_SPHERE] = sizeof(tb_sphere),
        [TB_CAPSULE] = sizeof(tb_capsule),
        [TB_TAPERED_CAPSULE] = sizeof(tb_tapered_capsule),
        [TB_CYLINDER] = sizeof(tb_cylinder),
        [TB_BOX] = sizeof(tb_box),
    };
    shape_key key = {.kind = shape->kind};
    memcpy(&key.sizes, &shape->box, size_bytes[shape->kind]);
    if (shape->kind == TB_HULL) {
        key.address = (uintptr_t)shape->hull;
    } else if (shape->kind == TB_HEIGHTFIELD) {
        key.address = (uintptr_t)shape->heightfield;
    }
    return key;
}

tb_written_mesh *tb_write_outline(tb_exporter *out, const tb_shape *shape) {
    shape_key identity = key_of(shape);
    tb_bytes key = {(const uint8_t *)&identity, offsetof(shape_key, sizes) + sizeof identity.sizes};
    tb_written_mesh *known = tb_table_get(&out->written_meshes, key);
    if (known || shape->kind == TB_PLANE) {
        return known;
    }
    tb_arena_reset(&out->scratch);
    tb_outline outline;
    if (!tb_shape_outline(shape, OUTLINE_SEGMENTS, &out->scratch, &outline) || !weld(&outline, &out->scratch)) {
        out->glb->failed = true;
        return NULL;
    }
    return keep(out, key,
                add_triangles(out->glb, outline.vertices.items, outline.vertices.count, outline.indices.items,
                              outline.indices.count));
}

// IEC 61966-2-1.
static float decode_srgb(double encoded) {
    return (float)(encoded <= 0.04045 ? encoded / 12.92 : pow((encoded + 0.055) / 1.055, 2.4));
}

static uint32_t write_material(tb_glb *glb, const tb_msg_Body *body) {
    cJSON *material = cJSON_CreateObject();
    cJSON *surface = tb_glb_object(glb, material, "pbrMetallicRoughness");
    if (body->color_count) {
        const float rgba[] = {decode_srgb(body->color[0]), decode_srgb(body->color[1]), decode_srgb(body->color[2]), 1};
        tb_glb_floats(glb, surface, "baseColorFactor", rgba, TB_COUNT(rgba));
    }
    tb_glb_float(glb, surface, "metallicFactor", 0);
    tb_glb_flag(glb, material, "doubleSided", true);
    return tb_glb_share(glb, TB_GLB_MATERIALS, material);
}

static void attach_mesh(tb_glb *glb, const tb_written_mesh *mesh, uint32_t material, cJSON *node) {
    cJSON *entry = cJSON_CreateObject();
    tb_glb_text(glb, entry, "name", mesh->name);
    cJSON *primitive = tb_glb_object(glb, tb_glb_list(glb, entry, "primitives"), NULL);
    tb_glb_whole(glb, tb_glb_object(glb, primitive, "attributes"), "POSITION", mesh->positions);
    tb_glb_whole(glb, primitive, "indices", mesh->indices);
    if (material != TB_NONE) {
        tb_glb_whole(glb, primitive, "material", material);
    }
    tb_glb_whole(glb, node, "mesh", tb_glb_share(glb, TB_GLB_MESHES, entry));
}

void tb_write_look(tb_exporter *out, const tb_msg_Body *body, const tb_written_mesh *mesh, cJSON *node) {
    attach_mesh(out->glb, mesh, write_material(out->glb, body), node);
}

uint32_t tb_write_data_node(tb_exporter *out, tb_written_mesh *mesh) {
    if (mesh->data_node == TB_NONE) {
        cJSON *node = tb_glb_node(out->glb, mesh->name, TB_TRANSFORM_IDENTITY, tb_splat(1));
        attach_mesh(out->glb, mesh, TB_NONE, node);
        mesh->data_node = tb_glb_append(out->glb, TB_GLB_NODES, node);
    }
    return mesh->data_node;
}
