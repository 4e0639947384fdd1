// KHR_physics_rigid_bodies: which nodes are bodies, and what each takes from the nodes under it.
//
// A node with a motion carries all its descendants, down to the next motion, and so does one whose extras call it a
// static body. A compound trigger carries those that it lists. Any other node with a mesh, a collider or a trigger is a
// body of its own.
#include "sim/import/gltf_physics.h"

#include "sim/import/gltf_extras.h"
#include "sim/scene/fields.h"

// What is worked out for each of the model's nodes, which come parents first with no gaps in a subtree.
typedef struct node_role {
    uint32_t source; // its index in the document; TB_NONE for an instance
    const cJSON *motion, *collider, *trigger, *joint;
    bool is_whole;         // it is one body with its descendants
    const cJSON *compound; // the compound trigger that lists it
    uint32_t last_descendant;
    uint32_t carrier; // the nearest whole node, or else the outermost compound trigger; may be TB_NONE
    uint32_t holder;  // the nearest node with a static collider; may be TB_NONE
    uint32_t body;    // the node whose body it is part of
    tb_affine to_world, to_carrier;
    struct body_draft *draft; // of the body that has its pivot here
} node_role;

typedef struct body_draft {
    tb_msg_Body physics;
    bool has_physics;
    uint32_t id;
    tb_affine stretch; // from the node's frame to the body's, which has no scale
    TB_ARRAY(uint32_t) collider_meshes;
    tb_model_parts looks;
    tb_model_color color;
} body_draft;

typedef struct tree {
    tb_gltf_physics physics;
    tb_gltf *gltf;
    const tb_model_node *nodes;
    node_role *roles;
    uint32_t count, body_count;
} tree;

static bool blame(const tree *work, uint32_t node, const char *member) {
    return tb_fail_at(work->gltf->reader->error, "nodes[%u].extensions." TB_GLTF_PHYSICS "%s", work->roles[node].source,
                      member);
}

static bool has_volume(const tb_affine *map) {
    tb_affine_parts parts;
    return tb_affine_split(map, &parts);
}

static bool find_members(tree *work) {
    tb_gltf *gltf = work->gltf;
    for (uint32_t i = 0; i < work->count; i++) {
        work->roles[i] = (node_role){.source = TB_NONE, .last_descendant = i};
    }
    for (uint32_t i = work->count; i-- > 0;) {
        uint32_t parent = work->nodes[i].parent;
        if (parent != TB_NONE && work->roles[parent].last_descendant == parent) {
            work->roles[parent].last_descendant = work->roles[i].last_descendant;
        }
    }
    for (uint32_t source = 0; source < gltf->nodes.count; source++) {
        uint32_t node = gltf->model_node_of[source];
        if (node == TB_NONE) {
            continue;
        }
        node_role *role = &work->roles[node];
        const cJSON *extension = tb_gltf_extension(gltf->nodes.items[source], TB_GLTF_PHYSICS);
        role->source = source;
        if (!tb_gltf_object(gltf, extension, "motion", &role->motion) ||
            !tb_gltf_object(gltf, extension, "collider", &role->collider) ||
            !tb_gltf_object(gltf, extension, "trigger", &role->trigger) ||
            !tb_gltf_object(gltf, extension, "joint", &role->joint)) {
            return blame(work, node, "");
        }
        const char *type = tb_gltf_text(tb_gltf_extras(gltf->nodes.items[source]), "type", "");
        role->is_whole = role->motion || strcmp(type, "static") == 0;
    }
    return true;
}

static bool claim_triggers(tree *work, uint32_t node) {
    tb_gltf *gltf = work->gltf;
    const node_role *role = &work->roles[node];
    const cJSON *item = NULL;
    if (!tb_gltf_list(gltf, role->trigger, "nodes", &item)) {
        return false;
    }
    for (; item; item = item->next) {
        uint32_t source = 0;
        if (!tb_gltf_index(gltf, item, &gltf->nodes, &source)) {
            return false;
        }
        uint32_t part = gltf->model_node_of[source];
        if (part <= node || part > role->last_descendant || !work->roles[part].trigger) {
            return tb_refuse(gltf->reader, "nodes[%u] must be a descendant with a trigger", source);
        }
        work->roles[part].compound = role->trigger;
    }
    return true;
}

static void assign_body(tree *work, uint32_t node) {
    const node_role world = {.carrier = TB_NONE, .holder = TB_NONE, .to_world = TB_AFFINE_IDENTITY};
    const tb_model_node *given = &work->nodes[node];
    const node_role *parent = given->parent == TB_NONE ? &world : &work->roles[given->parent];
    node_role *role = &work->roles[node];
    bool carries = role->is_whole || (parent->carrier == TB_NONE && tb_gltf_member(role->trigger, "nodes"));
    role->to_world = tb_affine_mul(parent->to_world, given->local);
    role->to_carrier = carries ? TB_AFFINE_IDENTITY : tb_affine_mul(parent->to_carrier, given->local);
    role->carrier = carries ? node : parent->carrier;
    role->holder = role->collider ? node : parent->holder;
    bool is_carried = role->carrier != TB_NONE && (work->roles[role->carrier].is_whole || role->compound);
    role->body = is_carried ? role->carrier : node;
}

// From a node's frame to that of the node whose body it is part of.
static tb_affine to_body_node(const tree *work, uint32_t node) {
    return work->roles[node].body == node ? TB_AFFINE_IDENTITY : work->roles[node].to_carrier;
}

static bool read_vector(tb_gltf *gltf, const cJSON *motion, const char *key, const tb_affine *map, float field[3],
                        pb_size_t *count) {
    double vector[3] = {0};
    bool done = tb_gltf_numbers(gltf, motion, key, 3, vector);
    tb_affine_apply_floats(map, (const float[]){(float)vector[0], (float)vector[1], (float)vector[2]}, field);
    *count = tb_gltf_member(motion, key) ? 3 : 0;
    return done;
}

// `spin` takes an axis of rotation from the node's frame to the body's.
static bool read_mass(tb_gltf *gltf, const cJSON *motion, const tb_affine *spin, tb_msg_Body *body) {
    double turn[4] = {0, 0, 0, 1};
    if (!tb_gltf_amount(gltf, motion, "mass", &body->mass) ||
        !read_vector(gltf, motion, "inertiaDiagonal", &TB_AFFINE_IDENTITY, body->inertia, &body->inertia_count) ||
        !tb_gltf_numbers(gltf, motion, "inertiaOrientation", 4, turn) ||
        !tb_gltf_number(gltf, motion, "gravityFactor", &body->gravity_factor)) {
        return false;
    }
    if (tb_smallest(TB_GET_VEC3(body, inertia, tb_splat(0))) < 0) {
        return tb_refuse(gltf->reader, "inertiaDiagonal must not be negative");
    }
    if (body->inertia_count) {
        const float axis[3] = {(float)turn[0], (float)turn[1], (float)turn[2]};
        tb_affine_apply_floats(spin, axis, body->inertia_rotation);
        body->inertia_rotation[3] = (float)turn[3];
        body->inertia_rotation_count = 4;
    }
    body->has_gravity_factor = tb_gltf_member(motion, "gravityFactor");
    body->has_mass = body->mass > 0;
    body->infinite_mass = !body->has_mass && tb_gltf_member(motion, "mass");
    if (body->infinite_mass) {
        body->inertia_count = 3; // if it is not given, it follows from the mass and is infinite too
    }
    return true;
}

// Velocities turn with the node and its mirrors, but its scale does not change a speed.
static bool read_motion(tb_gltf *gltf, const cJSON *motion, const tb_affine_parts *parts, body_draft *draft) {
    tb_msg_Body *body = &draft->physics;
    double signs[3];
    double spin_signs[3];
    for (int i = 0; i < 3; i++) {
        signs[i] = copysign(1, draft->stretch.columns[i][i]);
        spin_signs[i] = tb_affine_determinant(&draft->stretch) < 0 ? -signs[i] : signs[i];
    }
    tb_affine spin = tb_affine_scaling(spin_signs);
    tb_affine linear = tb_affine_mul(tb_affine_rotation(parts->rotation), tb_affine_scaling(signs));
    tb_affine angular = tb_affine_mul(tb_affine_rotation(parts->rotation), spin);
    bool is_kinematic = false;
    bool done =
        tb_gltf_flag(gltf, motion, "isKinematic", &is_kinematic) &&
        read_vector(gltf, motion, "linearVelocity", &linear, body->linear_velocity, &body->linear_velocity_count) &&
        read_vector(gltf, motion, "angularVelocity", &angular, body->angular_velocity, &body->angular_velocity_count) &&
        read_vector(gltf, motion, "centerOfMass", &draft->stretch, body->center_of_mass, &body->center_of_mass_count);
    body->type = is_kinematic ? tb_msg_Body_Type_KINEMATIC : tb_msg_Body_Type_DYNAMIC;
    return done && (is_kinematic || read_mass(gltf, motion, &spin, body));
}

static bool read_body_extras(const tree *work, const node_role *role) {
    tb_gltf *gltf = work->gltf;
    tb_msg_Body extras = {0};
    if (role->is_whole && !tb_gltf_read_extras(gltf, gltf->nodes.items[role->source], &tb_type_Body, &extras)) {
        return tb_fail_at(gltf->reader->error, "nodes[%u]", role->source);
    }
    tb_copy_body_extras(&extras, &role->draft->physics);
    return true;
}

// A body whose scale is zero is switched off, with all that it carries, and gets no draft.
static bool start_body(tree *work, uint32_t node) {
    tb_reader *reader = work->gltf->reader;
    node_role *role = &work->roles[node];
    const tb_model_node *given = &work->nodes[node];
    bool has_physics = role->is_whole || role->collider || role->trigger;
    bool has_faces = tb_model_has_faces(work->gltf->model, given->mesh);
    tb_affine_parts parts;
    if (role->body != node || (!has_physics && !has_faces)) {
        return true;
    }
    if (!tb_model_check_placement(reader, given, &role->to_world)) {
        return false;
    }
    if (!tb_affine_split(&role->to_world, &parts)) {
        tb_model_warn_of_zero_scale(reader, given);
        return true;
    }
    role->draft = TB_NEW(reader->scratch, body_draft, 1);
    if (!role->draft) {
        return tb_fail_memory(reader->error);
    }
    tb_vec3 scale = tb_affine_scale_of(&parts);
    *role->draft = (body_draft){
        .physics.type = tb_msg_Body_Type_STATIC,
        .has_physics = has_physics,
        .id = ++work->body_count,
        .stretch = tb_affine_mul(tb_affine_scaling((const double[]){scale.x, scale.y, scale.z}), parts.shear),
    };
    return read_body_extras(work, role) &&
           (!role->motion || read_motion(work->gltf, role->motion, &parts, role->draft) ||
            blame(work, node, ".motion"));
}

static bool add_collider(tree *work, const node_role *role, bool is_sensor, const tb_affine *map, body_draft *draft) {
    tb_gltf_physics *physics = &work->physics;
    tb_reader *reader = work->gltf->reader;
    const cJSON *source = is_sensor ? role->trigger : role->collider;
    const cJSON *geometry = NULL;
    tb_msg_Collider collider = {0};
    tb_msg_Collider extras = {0};
    uint32_t mesh = TB_NONE;
    if (!tb_gltf_object(work->gltf, source, "geometry", &geometry) ||
        !tb_gltf_read_extras(work->gltf, source, &tb_type_Collider, &extras)) {
        return false;
    }
    bool is_dynamic = draft->physics.type == tb_msg_Body_Type_DYNAMIC;
    // Drafts of the extension put the geometry's members in the collider itself.
    if (!tb_gltf_geometry(physics, geometry ? geometry : source, map, is_dynamic, &collider, &mesh)) {
        return tb_fail_at(reader->error, "geometry");
    }
    tb_copy_collider_extras(&extras, &collider);
    collider.has_sensor = collider.sensor = is_sensor;
    return tb_gltf_apply_material(physics, source, &collider) &&
           (!is_sensor || tb_gltf_apply_filter(physics, role->compound, &collider)) &&
           tb_gltf_apply_filter(physics, source, &collider) &&
           ((tb_push_in(reader->scratch, &draft->physics.colliders, collider) &&
             tb_push_in(reader->scratch, &draft->collider_meshes, mesh)) ||
            tb_fail_memory(reader->error));
}

static bool contribute(tree *work, uint32_t node) {
    tb_reader *reader = work->gltf->reader;
    const node_role *role = &work->roles[node];
    const tb_model_node *given = &work->nodes[node];
    body_draft *draft = work->roles[role->body].draft;
    if (!draft) {
        return true;
    }
    tb_model_part piece = {.mesh = given->mesh, .map = to_body_node(work, node)};
    tb_affine map = tb_affine_mul(draft->stretch, piece.map);
    if (!tb_model_check_placement(reader, given, &map)) {
        return false;
    }
    if (!has_volume(&map)) {
        return true;
    }
    if (piece.mesh != TB_NONE && !tb_push_in(reader->scratch, &draft->looks, piece)) {
        return tb_fail_memory(reader->error);
    }
    draft->color = draft->color.known ? draft->color : given->color;
    bool has_sensor = role->trigger && !tb_gltf_member(role->trigger, "nodes");
    return (!role->collider || add_collider(work, role, false, &map, draft) || blame(work, node, ".collider")) &&
           (!has_sensor || add_collider(work, role, true, &map, draft) || blame(work, node, ".trigger"));
}

typedef struct joint_end {
    const body_draft *body; // NULL for the world
    tb_affine map;          // from the node to the body's pivot
} joint_end;

// A node that nothing moves is fixed to the nearest static collider above it, since `enableCollision` is about that
// one.
static joint_end find_end(const tree *work, uint32_t node) {
    const node_role *role = &work->roles[node];
    const node_role *body = &work->roles[role->body];
    if (body->is_whole && body->draft) {
        return (joint_end){body->draft, tb_affine_mul(body->draft->stretch, to_body_node(work, node))};
    }
    tb_affine_parts parts;
    body = role->holder == TB_NONE ? NULL : &work->roles[work->roles[role->holder].body];
    if (!body || !body->draft || !tb_affine_split(&body->to_world, &parts)) {
        return (joint_end){NULL, role->to_world};
    }
    tb_affine back =
        tb_affine_translation((const double[]){-parts.position[0], -parts.position[1], -parts.position[2]});
    tb_affine unturn = tb_affine_transpose(tb_affine_rotation(parts.rotation));
    return (joint_end){body->draft, tb_affine_mul(unturn, tb_affine_mul(back, role->to_world))};
}

static bool is_dynamic(joint_end end) {
    return end.body && end.body->physics.type == tb_msg_Body_Type_DYNAMIC;
}

static bool add_joint(tree *work, uint32_t node) {
    tb_gltf *gltf = work->gltf;
    tb_reader *reader = gltf->reader;
    const node_role *role = &work->roles[node];
    tb_msg_Joint joint = {.name = work->nodes[node].name};
    tb_msg_Joint extras = {0};
    uint32_t other = 0;
    uint32_t description = 0;
    if (!tb_gltf_reference(gltf, role->joint, "connectedNode", &gltf->nodes, &other) ||
        !tb_gltf_reference(gltf, role->joint, "joint", &work->physics.joints, &description) ||
        !tb_gltf_flag(gltf, role->joint, "enableCollision", &joint.collide) ||
        !tb_gltf_read_extras(gltf, role->joint, &tb_type_Joint, &extras)) {
        return false;
    }
    tb_copy_joint_extras(&extras, &joint);
    if (gltf->model_node_of[other] == TB_NONE) {
        tb_reader_warn(reader, "the joint of nodes[%u] is left out: nodes[%u] is not in the scene", role->source,
                       other);
        return true;
    }
    joint_end a = find_end(work, node);
    joint_end b = find_end(work, gltf->model_node_of[other]);
    if (a.body == b.body || (!is_dynamic(a) && !is_dynamic(b)) || !has_volume(&a.map) || !has_volume(&b.map)) {
        tb_reader_warn(reader, "the joint of nodes[%u] is left out: it can move nothing", role->source);
        return true;
    }
    joint.body_a_id = a.body ? a.body->id : 0;
    joint.body_b_id = b.body ? b.body->id : 0;
    if (!tb_gltf_joint(gltf, work->physics.joints.items[description], a.map, b.map, &joint)) {
        return tb_fail_at(reader->error, "physicsJoints[%u]", description);
    }
    return tb_push_in(reader->scratch, &gltf->model->joints, joint) || tb_fail_memory(reader->error);
}

static bool finish_body(tree *work, uint32_t node) {
    const body_draft *draft = work->roles[node].draft;
    tb_model_node *body = tb_model_add_node(work->gltf->reader, work->gltf->model, work->nodes[node].name, TB_NONE);
    if (!body) {
        return false;
    }
    body->local = work->roles[node].to_world;
    body->color = draft->color;
    body->physics = draft->has_physics ? &draft->physics : NULL;
    body->collider_meshes = draft->collider_meshes.items;
    return draft->looks.count == 0 || tb_gltf_join(&work->physics, &draft->looks, body->name, &body->mesh);
}

static bool read_tables(tb_gltf_physics *physics) {
    tb_gltf *gltf = physics->gltf;
    const cJSON *extension = tb_gltf_extension(gltf->root, TB_GLTF_PHYSICS);
    const cJSON *shapes = tb_gltf_extension(gltf->root, "KHR_implicit_shapes");
    shapes = shapes ? shapes : tb_gltf_extension(gltf->root, "KHR_collision_shapes"); // its name in drafts
    return tb_gltf_make_table(gltf, shapes, "shapes", &physics->shapes) &&
           tb_gltf_make_table(gltf, extension, "physicsMaterials", &physics->materials) &&
           tb_gltf_make_table(gltf, extension, "collisionFilters", &physics->filters) &&
           tb_gltf_make_table(gltf, extension, "physicsJoints", &physics->joints) && tb_gltf_read_filters(physics);
}

static bool read_tree(tree *work) {
    tb_msg_Scene extras = {0};
    bool done = tb_gltf_read_extras(work->gltf, work->gltf->root, &tb_type_Scene, &extras) &&
                read_tables(&work->physics) && find_members(work);
    tb_copy_scene_extras(&extras, &work->gltf->model->setting);
    for (uint32_t i = 0; done && i < work->count; i++) {
        assign_body(work, i);
        done =
            (claim_triggers(work, i) || blame(work, i, ".trigger.nodes")) && start_body(work, i) && contribute(work, i);
    }
    for (uint32_t i = 0; done && i < work->count; i++) {
        done = (!work->roles[i].joint || add_joint(work, i) || blame(work, i, ".joint")) &&
               (!work->roles[i].draft || finish_body(work, i));
    }
    return done;
}

static bool uses_physics(const tb_gltf *gltf) {
    for (uint32_t i = 0; i < gltf->nodes.count; i++) {
        if (tb_gltf_extension(gltf->nodes.items[i], TB_GLTF_PHYSICS)) {
            return true;
        }
    }
    return tb_gltf_extras(gltf->root) != NULL;
}

bool tb_gltf_read_physics(tb_gltf *gltf) {
    tb_model *model = gltf->model;
    if (!uses_physics(gltf)) {
        return true;
    }
    tree work = {
        .physics.gltf = gltf,
        .gltf = gltf,
        .nodes = model->nodes.items,
        .roles = TB_NEW(gltf->reader->scratch, node_role, model->nodes.count),
        .count = (uint32_t)model->nodes.count,
    };
    memset(&model->nodes, 0, sizeof model->nodes);
    model->is_physical = true;
    bool done = work.roles ? read_tree(&work) : tb_fail_memory(gltf->reader->error);
    tb_map_free(&work.physics.geometry_of);
    tb_map_free(&work.physics.joined_meshes);
    tb_map_free(&work.physics.hull_of);
    return done;
}
