// The scene's tree: a root for each body, with its mesh, colliders and joint frames under it.
#include "sim/export/exporter.h"

#include "sim/dynamics/tuning.h"

static tb_node_list *children_of(const tb_exporter *out, tb_body_id body) {
    return &out->children[body ? tb_map_get(&out->list_of_body, body) : 0];
}

uint32_t tb_write_child(tb_exporter *out, tb_body_id body, cJSON *node) {
    uint32_t index = tb_glb_append(out->glb, TB_GLB_NODES, node);
    tb_node_list *siblings = children_of(out, body);
    out->glb->failed |= !tb_push_in(&out->arena, siblings, index);
    return index;
}

static void list_children(const tb_exporter *out, tb_body_id body, cJSON *owner, const char *key) {
    const tb_node_list *children = children_of(out, body);
    for (size_t i = 0; i < children->count; i++) {
        tb_glb_whole(out->glb, tb_glb_list(out->glb, owner, key), NULL, children->items[i]);
    }
}

// glTF has no density, so the mass is always spelled out. As with us, a moment of 0 is infinite.
static void write_mass(tb_glb *glb, const tb_msg_Body *body, const tb_mass *mass, cJSON *motion) {
    tb_quat axes;
    tb_vec3 moments = tb_mat3_eigenvalues(mass->inertia, &axes);
    moments = tb_max(moments, tb_splat(TB_MIN_MOMENT_SHARE * tb_largest(moments)));
    if (body->inertia_count) {
        axes = TB_GET_QUAT(body, inertia_rotation, TB_QUAT_IDENTITY);
    }
    (void)tb_normalize_rotation(&axes, NULL);
    tb_glb_float(glb, motion, "mass", body->infinite_mass ? 0 : mass->mass);
    tb_glb_vector(glb, motion, "inertiaDiagonal", TB_GET_VEC3(body, inertia, moments));
    tb_glb_rotation(glb, motion, "inertiaOrientation", axes);
    if (body->has_gravity_factor) {
        tb_glb_float(glb, motion, "gravityFactor", body->gravity_factor);
    }
}

static void write_velocity(tb_glb *glb, cJSON *motion, const char *key, tb_quat rotation, tb_vec3 velocity) {
    if (!tb_is_zero(velocity)) {
        tb_glb_vector(glb, motion, key, tb_unrotate(rotation, velocity));
    }
}

static void write_motion(const tb_exporter *out, const tb_msg_Body *body, cJSON *node) {
    tb_glb *glb = out->glb;
    cJSON *motion = tb_glb_object(glb, tb_glb_extension(glb, node, TB_GLTF_PHYSICS), "motion");
    tb_body_options options = tb_simulation_body_options(out->simulation, body->id);
    tb_mass mass = tb_body_mass_from(&options);
    if (body->type == tb_msg_Body_Type_KINEMATIC) {
        tb_glb_flag(glb, motion, "isKinematic", true);
    } else {
        write_mass(glb, body, &mass, motion);
    }
    tb_glb_vector(glb, motion, "centerOfMass", mass.center);
    tb_quat rotation = TB_GET_QUAT(body, rotation, TB_QUAT_IDENTITY);
    write_velocity(glb, motion, "linearVelocity", rotation, TB_GET_VEC3(body, linear_velocity, tb_splat(0)));
    write_velocity(glb, motion, "angularVelocity", rotation, TB_GET_VEC3(body, angular_velocity, tb_splat(0)));
}

// The scale goes on a child, since engines disagree on what a body's own does to its mass and its joints.
static void write_render_mesh(tb_exporter *out, const tb_msg_Body *body, cJSON *body_node) {
    tb_look look = tb_look_of_mesh(out, body);
    if (!look.mesh) {
        return;
    }
    if (tb_is_unmoved(look.pose, look.scale)) {
        tb_write_look(out, body, look.mesh, body_node);
        return;
    }
    cJSON *node = tb_glb_node(out->glb, look.mesh->name, look.pose, look.scale);
    tb_write_look(out, body, look.mesh, node);
    tb_write_child(out, body->id, node);
}

static cJSON *make_body(tb_exporter *out, const tb_msg_Body *body) {
    cJSON *node = tb_glb_node(out->glb, body->name, TB_GET_POSE(body, TB_TRANSFORM_IDENTITY), tb_splat(1));
    tb_msg_Body extras = {0};
    if (body->type == tb_msg_Body_Type_STATIC) {
        extras.type = body->type;
    } else {
        write_motion(out, body, node);
    }
    write_render_mesh(out, body, node);
    tb_write_colliders(out, body, node);
    list_children(out, body->id, node, "children");
    tb_copy_body_extras(body, &extras);
    tb_glb_extras(out->glb, node, &tb_type_Body, &extras);
    return node;
}

static void write_tree(tb_exporter *out) {
    tb_glb *glb = out->glb;
    tb_survey_filters(out);
    for (size_t i = 0; i < out->scene.joints.count; i++) {
        tb_write_joint(out, &out->scene.joints.items[i]);
    }
    for (size_t i = 0; i < out->scene.bodies.count; i++) {
        tb_write_child(out, 0, make_body(out, &out->scene.bodies.items[i]));
    }
    cJSON *scene = cJSON_CreateObject();
    list_children(out, 0, scene, "nodes");
    tb_glb_whole(glb, glb->root, "scene", tb_glb_append(glb, TB_GLB_SCENES, scene));
    tb_msg_Scene extras = {0};
    tb_copy_scene_extras(&out->scene, &extras);
    tb_glb_extras(glb, glb->root, &tb_type_Scene, &extras);
}

static bool index_bodies(tb_exporter *out) {
    out->children = TB_NEW(&out->arena, tb_node_list, 1 + out->scene.bodies.count);
    bool has_memory = out->children != NULL;
    for (uint32_t i = 0; has_memory && i < out->scene.bodies.count; i++) {
        has_memory = tb_map_set(&out->list_of_body, out->scene.bodies.items[i].id, 1 + i);
    }
    return has_memory;
}

void tb_exporter_free(tb_exporter *out) {
    tb_map_free(&out->list_of_body);
    tb_table_free(&out->written_meshes);
    tb_arena_free(&out->scratch);
    tb_arena_free(&out->arena);
}

static bool write_scene(const tb_simulation *simulation, tb_glb *glb, tb_error *error) {
    tb_exporter out = {.simulation = simulation, .glb = glb};
    bool done =
        tb_simulation_scene(simulation, &out.arena, &out.scene, error) && (index_bodies(&out) || tb_fail_memory(error));
    if (done) {
        write_tree(&out);
    }
    tb_exporter_free(&out);
    return done;
}

bool tb_export_glb(const tb_simulation *simulation, FILE *stream, tb_error *error) {
    tb_glb glb;
    tb_glb_init(&glb);
    bool is_done = write_scene(simulation, &glb, error) && tb_glb_write(&glb, stream, error);
    tb_glb_free(&glb);
    return is_done;
}
