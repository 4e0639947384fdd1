// Colliders and triggers: their geometry, materials and filters.
#include "sim/export/exporter.h"

enum {
    LAYER_COUNT = 32
};

static cJSON *name_shape(tb_glb *glb, cJSON *entry, const char *type) {
    tb_glb_text(glb, entry, "type", type);
    return tb_glb_object(glb, entry, type);
}

static void write_profile(tb_glb *glb, cJSON *entry, const char *type, tb_tapered_capsule profile) {
    if (profile.half_height == 0) { // glTF's capsule must have a height
        tb_glb_float(glb, name_shape(glb, entry, "sphere"), "radius",
                     tb_maxf(profile.radius_top, profile.radius_bottom));
        return;
    }
    cJSON *fields = name_shape(glb, entry, type);
    tb_glb_float(glb, fields, "height", 2 * profile.half_height);
    tb_glb_float(glb, fields, "radiusTop", profile.radius_top);
    tb_glb_float(glb, fields, "radiusBottom", profile.radius_bottom);
}

static void write_sphere(tb_glb *glb, const tb_shape *shape, cJSON *entry) {
    tb_glb_float(glb, name_shape(glb, entry, "sphere"), "radius", shape->sphere.radius);
}

static void write_box(tb_glb *glb, const tb_shape *shape, cJSON *entry) {
    tb_glb_vector(glb, name_shape(glb, entry, "box"), "size", tb_scale(shape->box.half_extents, 2));
}

static void write_capsule(tb_glb *glb, const tb_shape *shape, cJSON *entry) {
    tb_capsule capsule = shape->capsule;
    write_profile(glb, entry, "capsule", (tb_tapered_capsule){capsule.radius, capsule.radius, capsule.half_height});
}

static void write_tapered_capsule(tb_glb *glb, const tb_shape *shape, cJSON *entry) {
    write_profile(glb, entry, "capsule", shape->tapered_capsule);
}

static void write_cylinder(tb_glb *glb, const tb_shape *shape, cJSON *entry) {
    tb_cylinder cylinder = shape->cylinder;
    write_profile(glb, entry, "cylinder", (tb_tapered_capsule){cylinder.radius, cylinder.radius, cylinder.half_height});
}

static void write_plane(tb_glb *glb, const tb_shape *shape, cJSON *entry) {
    (void)shape; // its node holds the normal and the offset
    name_shape(glb, entry, "plane");
}

// The other kinds are written as triangles.
static void (*const shape_writers[TB_SHAPE_KIND_COUNT])(tb_glb *, const tb_shape *, cJSON *) = {
    [TB_SPHERE] = write_sphere,     [TB_BOX] = write_box,
    [TB_CAPSULE] = write_capsule,   [TB_TAPERED_CAPSULE] = write_tapered_capsule,
    [TB_CYLINDER] = write_cylinder, [TB_PLANE] = write_plane,
};

static tb_written_mesh *triangles_of(tb_exporter *out, const tb_shape *shape, const tb_msg_Collider *message) {
    if (shape->kind == TB_MESH) {
        return tb_write_mesh(out, message->shape.triangle_mesh.mesh);
    }
    return shape->kind == TB_LEVEL_SET ? tb_write_mesh(out, message->shape.level_set.mesh)
                                       : tb_write_outline(out, shape);
}

static void write_geometry(tb_exporter *out, const tb_shape *shape, const tb_msg_Collider *message, cJSON *geometry) {
    tb_glb *glb = out->glb;
    if (shape_writers[shape->kind]) {
        cJSON *entry = cJSON_CreateObject();
        shape_writers[shape->kind](glb, shape, entry);
        tb_glb_whole(glb, geometry, "shape", tb_glb_share(glb, TB_GLB_SHAPES, entry));
        return;
    }
    tb_written_mesh *mesh = triangles_of(out, shape, message);
    if (mesh) {
        tb_glb_whole(glb, geometry, "node", tb_write_data_node(out, mesh));
        tb_glb_flag(glb, geometry, "convexHull", shape->kind == TB_HULL);
    }
}

static uint32_t write_material(tb_glb *glb, const tb_material *material) {
    static const char *const modes[] = {
        [TB_COMBINE_UNSET] = NULL,        [TB_COMBINE_AVERAGE] = "average",   [TB_COMBINE_MINIMUM] = "minimum",
        [TB_COMBINE_MAXIMUM] = "maximum", [TB_COMBINE_MULTIPLY] = "multiply",
    };
    cJSON *entry = cJSON_CreateObject();
    tb_glb_float(glb, entry, "staticFriction", tb_maxf(material->static_friction, material->friction));
    tb_glb_float(glb, entry, "dynamicFriction", material->friction);
    tb_glb_float(glb, entry, "restitution", material->restitution);
    tb_glb_text(glb, entry, "frictionCombine", modes[material->friction_combine]);
    tb_glb_text(glb, entry, "restitutionCombine", modes[material->restitution_combine]);
    return tb_glb_share(glb, TB_GLB_PHYSICS_MATERIALS, entry);
}

void tb_survey_filters(tb_exporter *out) {
    out->all_filters = (tb_filter){.layers = 0, .mask = UINT32_MAX};
    for (size_t i = 0; i < out->scene.bodies.count; i++) {
        const tb_compound *compound =
            tb_simulation_body_options(out->simulation, out->scene.bodies.items[i].id).colliders;
        for (uint32_t index = 0; index < compound->count; index++) {
            tb_filter filter = compound->colliders[index].filter;
            out->all_filters.layers |= filter.layers;
            out->all_filters.mask &= filter.layers ? filter.mask : 0;
        }
    }
}

static void list_layers(tb_glb *glb, cJSON *entry, const char *key, uint32_t layers) {
    for (int bit = 0; bit < LAYER_COUNT; bit++) {
        if (layers >> bit & 1) {
            char name[sizeof "layer_32"];
            snprintf(name, sizeof name, "layer_%d", bit + 1);
            tb_glb_text(glb, tb_glb_list(glb, entry, key), NULL, name);
        }
    }
}

// A mask is written as what it leaves out. glTF then parts two colliders only if all the systems of one are left out,
// which is our rule too; with `collideWithSystems` they would all have to be listed.
static void write_filter(const tb_exporter *out, tb_filter filter, cJSON *owner) {
    tb_glb *glb = out->glb;
    uint32_t used = out->all_filters.layers;
    if (filter.layers && (used & ~out->all_filters.mask) == 0) {
        return; // everything meets everything
    }
    cJSON *entry = cJSON_CreateObject();
    list_layers(glb, entry, "collisionSystems", filter.layers);
    list_layers(glb, entry, "notCollideWithSystems", filter.layers ? used & ~filter.mask : used);
    if (!filter.layers) { // it meets nothing, while in glTF to be in no system is to meet everything
        tb_glb_text(glb, tb_glb_list(glb, entry, "collisionSystems"), NULL, "no_layer");
        tb_glb_text(glb, tb_glb_list(glb, entry, "notCollideWithSystems"), NULL, "no_layer");
    }
    tb_glb_whole(glb, owner, "collisionFilter", tb_glb_share(glb, TB_GLB_FILTERS, entry));
}

static void write_collider(tb_exporter *out, const tb_collider *collider, const tb_msg_Collider *message, cJSON *node) {
    tb_glb *glb = out->glb;
    cJSON *physics = tb_glb_extension(glb, node, TB_GLTF_PHYSICS);
    cJSON *entry = tb_glb_object(glb, physics, collider->is_sensor ? "trigger" : "collider");
    write_geometry(out, &collider->shape, message, tb_glb_object(glb, entry, "geometry"));
    if (!collider->is_sensor) {
        tb_glb_whole(glb, entry, "physicsMaterial", write_material(glb, &collider->material));
    }
    write_filter(out, collider->filter, entry);
    tb_msg_Collider extras = {0};
    tb_copy_collider_extras(message, &extras);
    tb_glb_extras(glb, entry, &tb_type_Collider, &extras);
}

// glTF's plane goes through its node's origin, and faces +Y.
static tb_transform pose_of(const tb_collider *collider) {
    if (collider->shape.kind != TB_PLANE) {
        return collider->pose;
    }
    tb_plane plane = collider->shape.plane;
    tb_transform surface = {tb_scale(plane.normal, plane.offset), tb_quat_between(tb_axis(1), plane.normal)};
    return tb_transform_mul(collider->pose, surface);
}

static tb_vec3 scale_of(const tb_shape *shape) {
    if (shape->kind == TB_MESH) {
        return shape->mesh.scale;
    }
    return shape->kind == TB_LEVEL_SET ? shape->level_set.scale : tb_splat(1);
}

tb_look tb_look_of_collider(tb_exporter *out, const tb_msg_Body *body, uint32_t index) {
    const tb_collider *collider = &tb_simulation_body_options(out->simulation, body->id).colliders->colliders[index];
    bool is_shown = !body->mesh && !collider->is_sensor;
    return (tb_look){is_shown ? triangles_of(out, &collider->shape, &body->colliders.items[index]) : NULL,
                     pose_of(collider), scale_of(&collider->shape)};
}

void tb_write_colliders(tb_exporter *out, const tb_msg_Body *body, cJSON *body_node) {
    const tb_compound *compound = tb_simulation_body_options(out->simulation, body->id).colliders;
    for (uint32_t i = 0; i < compound->count; i++) {
        tb_look look = tb_look_of_collider(out, body, i);
        bool is_the_body = compound->count == 1 && tb_is_unmoved(look.pose, look.scale);
        cJSON *node = is_the_body ? body_node : tb_glb_node(out->glb, NULL, look.pose, look.scale);
        write_collider(out, &compound->colliders[i], &body->colliders.items[i], node);
        if (look.mesh) {
            tb_write_look(out, body, look.mesh, node);
        }
        if (!is_the_body) {
            tb_write_child(out, body->id, node);
        }
    }
}
