#include "sim/scene/report.h"

#include "sim/scene/outline.h"
#include "sim/scene/records.h"

enum {
    // A sphere's triangles then lie within 0.5% of its radius.
    OBJ_SEGMENTS = 48
};

static tb_transform pose_of(const tb_simulation *simulation, const tb_body_record *record) {
    return tb_body_get_state(simulation->world, record->message.id).pose;
}

// The engine's bounds of a turned mesh, heightfield or level set are loose, so those are taken from its vertices.
static bool include_collider(const tb_collider *collider, tb_transform body_pose, tb_arena *scratch, tb_aabb *bounds) {
    tb_transform pose = tb_transform_mul(body_pose, collider->pose);
    bool is_loose = tb_has_triangles(&collider->shape) || collider->shape.kind == TB_LEVEL_SET;
    if (!is_loose || tb_is_zero(tb_quat_vector(pose.rotation))) {
        *bounds = tb_aabb_union(*bounds, tb_shape_bounds(&collider->shape, pose));
        return true;
    }
    tb_arena_reset(scratch);
    tb_outline outline;
    if (!tb_shape_outline(&collider->shape, OBJ_SEGMENTS, scratch, &outline)) {
        return false;
    }
    for (size_t i = 0; i < outline.vertices.count; i++) {
        *bounds = tb_aabb_include(*bounds, tb_transform_point(pose, outline.vertices.items[i]));
    }
    return true;
}

static bool report_bounds(const tb_compound *compound, tb_transform pose, tb_arena *scratch, tb_msg_BodyReport *body) {
    tb_aabb bounds = TB_AABB_EMPTY;
    for (uint32_t i = 0; i < compound->count; i++) {
        if (compound->colliders[i].shape.kind == TB_PLANE) {
            return true;
        }
        if (!include_collider(&compound->colliders[i], pose, scratch, &bounds)) {
            return false;
        }
    }
    body->has_aabb = !tb_aabb_is_empty(bounds);
    TB_SET_VEC3(&body->aabb, min, bounds.min);
    TB_SET_VEC3(&body->aabb, max, bounds.max);
    return true;
}

tb_mass tb_reported_mass(const tb_body_record *record) {
    tb_body_options options = tb_options_of(record);
    tb_mass mass = tb_body_mass_from(&options);
    bool has_mass = options.type == TB_DYNAMIC || record->message.has_mass || options.colliders->mass.mass > 0;
    mass.mass = has_mass ? mass.mass : 0;
    return mass;
}

uint32_t tb_count_complex_triangles(const tb_body_record *record) {
    const tb_compound *compound = (record->complex ? record->complex : record->colliders)->compound;
    uint32_t count = 0;
    for (uint32_t i = 0; i < compound->count; i++) {
        const tb_shape *shape = &compound->colliders[i].shape;
        count += shape->kind == TB_MESH ? tb_mesh_triangle_count(shape->mesh.mesh) : 0;
    }
    return count;
}

bool tb_simulation_report(const tb_simulation *simulation, tb_arena *arena, tb_msg_Report *report, tb_error *error) {
    *report = (tb_msg_Report){0};
    tb_arena scratch = {0};
    bool has_memory = tb_reserve_in(arena, &report->bodies, tb_world_count(simulation->world).bodies);
    for (size_t i = 0; has_memory && i < simulation->slots.count; i++) {
        const tb_body_record *record = tb_body_in_slot(simulation, i);
        if (!record) {
            continue;
        }
        tb_msg_BodyReport *body = &report->bodies.items[report->bodies.count++];
        *body = (tb_msg_BodyReport){
            .name = record->message.name,
            .colliders = {.items = record->message.colliders.items, .count = record->message.colliders.count},
            .complex_triangles = tb_count_complex_triangles(record),
            .error = record->colliders->error,
        };
        tb_mass mass = tb_reported_mass(record);
        body->mass = mass.mass;
        TB_SET_VEC3(body, center_of_mass, mass.center);
        has_memory = report_bounds(record->colliders->compound, pose_of(simulation, record), &scratch, body);
    }
    tb_arena_free(&scratch);
    return has_memory || tb_fail_memory(error);
}

// NAME_ID_INDEX, without what would end the name or its line in an OBJ reader.
static void write_object_name(FILE *stream, const tb_body_record *record, uint32_t collider) {
    fputs("o ", stream);
    for (const char *at = record->name[0] ? record->name : "body"; *at; at++) {
        fputc((unsigned char)*at <= ' ' || strchr("#\\\x7F", *at) ? '_' : *at, stream);
    }
    fprintf(stream, "_%u_%u\n", record->message.id, collider);
}

// The offset is added in double, so that a small collider far away keeps its shape.
static void write_outline(FILE *stream, const tb_outline *outline, tb_transform pose, size_t first_vertex) {
    for (size_t i = 0; i < outline->vertices.count; i++) {
        tb_vec3 turned = tb_rotate(pose.rotation, outline->vertices.items[i]);
        fprintf(stream, "v %.13g %.13g %.13g\n", (double)pose.position.x + turned.x, (double)pose.position.y + turned.y,
                (double)pose.position.z + turned.z);
    }
    for (size_t i = 0; i < outline->indices.count; i += 3) {
        const uint32_t *corners = &outline->indices.items[i];
        fprintf(stream, "f %zu %zu %zu\n", first_vertex + corners[0], first_vertex + corners[1],
                first_vertex + corners[2]);
    }
}

bool tb_simulation_write_obj(const tb_simulation *simulation, FILE *stream, tb_error *error) {
    tb_arena scratch = {0};
    size_t next_vertex = 1;
    bool has_memory = true;
    for (size_t i = 0; has_memory && i < simulation->slots.count; i++) {
        const tb_body_record *record = tb_body_in_slot(simulation, i);
        for (uint32_t index = 0; has_memory && record && index < record->colliders->compound->count; index++) {
            const tb_collider *collider = &record->colliders->compound->colliders[index];
            tb_arena_reset(&scratch);
            tb_outline outline;
            has_memory = tb_shape_outline(&collider->shape, OBJ_SEGMENTS, &scratch, &outline);
            if (has_memory && outline.indices.count) {
                write_object_name(stream, record, index);
                write_outline(stream, &outline, tb_transform_mul(pose_of(simulation, record), collider->pose),
                              next_vertex);
                next_vertex += outline.vertices.count;
            }
        }
    }
    tb_arena_free(&scratch);
    return has_memory || tb_fail_memory(error);
}
