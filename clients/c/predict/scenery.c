#include "clients/c/predict/scenery.h"

#include "clients/c/predict/drift.h"
#include "clients/c/predict/ties.h"
#include "sim/base/keyed.h"
#include "sim/dynamics/carryover.h"
#include "sim/dynamics/check.h"
#include "sim/scene/characters.h"
#include "sim/scene/geometry.h"

// No body is carried on for longer than this many seconds, nor taken to have moved evenly between poses further apart.
static const float LONGEST_DRIFT = 0.5f;

// A survey goes this much further than it is asked to, so that one mostly serves until the next snapshot.
static const float SURVEY_METRES = 1;
static const uint64_t SURVEY_TICKS = 4;

// A tie's key is a joint's id, or else this plus the id of a held body.
#define HOLD_KEY (UINT64_C(1) << 32)

typedef struct neighbour {
    tb_body_id id;
    tb_drift drift;
    tb_vec3 placed_at;   // its pivot in the world
    uint64_t placed_for; // a tick
    tb_vec3 detour;      // from its drift
    float reach;         // of its colliders, from the pivot
    bool is_static;
    bool is_exact;    // its pose is that of its description, which no grid has rounded
    bool is_moving;   // the world may have it anywhere along its way
    tb_walker walker; // all zeros unless it is a character
    TB_ARRAY(tb_shared_shape *) shapes;
} neighbour;

struct tb_scenery {
    tb_world *world;
    tb_geometry geometry;
    tb_arena scratch;
    float tick_hz;
    tb_blur blur;
    uint64_t newest, earlier; // the ticks of the last two frames

    TB_KEYED(neighbour) bodies;
    TB_KEYED(tb_body_id) moving;
    TB_ARRAY(neighbour *) near; // it has room for all of those
    struct {
        tb_body_id own; // 0 if `near` is out of date
        tb_aabb region;
        uint64_t tick;
    } surveyed;
    tb_aabb disturbance;
    size_t walker_count;
    tb_ties ties;
};

static tb_aabb bounds_at(const neighbour *body, tb_vec3 pivot) {
    return tb_aabb_around(pivot, tb_splat(body->reach));
}

static void note_disturbance(tb_scenery *self, const neighbour *body) {
    self->disturbance = tb_aabb_union(self->disturbance, bounds_at(body, body->placed_at));
}

static float ticks_until(const tb_scenery *self, const neighbour *body, uint64_t tick) {
    return tick > body->drift.tick ? tb_minf((float)(tick - body->drift.tick), LONGEST_DRIFT * self->tick_hz) : 0;
}

static void place(tb_scenery *self, neighbour *body, uint64_t tick) {
    tb_transform pose = tb_drift_pose(&body->drift, ticks_until(self, body, tick));
    pose.position = body->placed_at = tb_held_within(tb_add(pose.position, body->detour), TB_MAX_DISTANCE);
    body->placed_for = tick;
    tb_body_set_pose(self->world, body->id, pose);
    tb_body_set_velocity(self->world, body->id, tb_scale(body->drift.travel, self->tick_hz),
                         tb_scale(body->drift.turn, self->tick_hz));
}

static void settle(tb_scenery *self, neighbour *body, tb_transform pose, uint64_t tick) {
    note_disturbance(self, body);
    body->drift = (tb_drift){.pose = pose, .tick = tick};
    body->is_moving = false;
    tb_keyed_remove(&self->moving, body->id);
    body->detour = tb_splat(0);
    place(self, body, tick);
    note_disturbance(self, body);
}

// Reading a collider normalizes it, which may change the last bit of what the server has normalized already.
static bool read_collider(tb_scenery *self, neighbour *body, const tb_msg_Collider *given, tb_collider *collider,
                          tb_error *error) {
    tb_msg_Collider message = *given;
    tb_shared_shape **shared = &body->shapes.items[body->shapes.count++];
    if (!tb_geometry_lend(&self->geometry, &message, &self->scratch, collider, shared, error)) {
        return false;
    }
    collider->pose.rotation = tb_quat_restore(TB_GET_QUAT(given, rotation, TB_QUAT_IDENTITY));
    if (collider->shape.kind == TB_PLANE) {
        collider->shape.plane.normal = TB_GET_VEC3(&given->shape.plane, normal, tb_axis(1));
        collider->shape.plane.offset = given->shape.plane.offset;
    }
    return true;
}

static tb_compound *read_colliders(tb_scenery *self, neighbour *body, const tb_msg_Body *description, tb_error *error) {
    size_t count = description->colliders.count;
    tb_arena_reset(&self->scratch);
    tb_collider *colliders = TB_NEW(&self->scratch, tb_collider, count);
    bool is_read = (colliders && tb_reserve(&body->shapes, count)) || tb_fail_memory(error);
    for (size_t i = 0; is_read && i < count; i++) {
        is_read = read_collider(self, body, &description->colliders.items[i], &colliders[i], error);
    }
    return is_read ? tb_compound_create(colliders, count, error) : NULL;
}

// A drift is that of the pivot, so that is the centre of mass here. Mass decides whether it can shove a character.
static tb_body_options options_of(const tb_msg_Body *description) {
    tb_body_options options = tb_body_defaults();
    bool is_dynamic = description->type == tb_msg_Body_Type_DYNAMIC && !description->infinite_mass;
    options.type = description->type == tb_msg_Body_Type_STATIC ? TB_STATIC : is_dynamic ? TB_DYNAMIC : TB_KINEMATIC;
    options.has_center_of_mass = true;
    options.mass = TB_GET(description, mass, 0);
    options.gravity_factor = TB_GET(description, gravity_factor, 1);
    if (description->which_controller == tb_msg_Body_character_tag) {
        options.type = TB_DYNAMIC;
        tb_set_character_options(description, &options);
    }
    return options;
}

static bool create_body(tb_scenery *self, neighbour *body, const tb_msg_Body *description, tb_error *error) {
    tb_body_options options = options_of(description);
    options.pose = body->drift.pose;
    options.colliders = read_colliders(self, body, description, error);
    // The server may have a mass for it, from its mesh, that its colliders alone do not give.
    if (options.type == TB_DYNAMIC && !options.is_character && !tb_body_check(&options, NULL)) {
        options.type = TB_KINEMATIC;
    }
    bool is_created =
        options.colliders &&
        (!options.is_character || tb_world_reserve_characters(self->world, self->walker_count + 1, error)) &&
        tb_body_restore(self->world, body->id, &options, &(tb_body_carryover){0}, error);
    if (is_created) {
        body->reach = tb_compound_reach(options.colliders, tb_splat(0));
    }
    if (is_created && options.is_character) {
        body->walker = (tb_walker){tb_mover_of(body->id, &options), description->controller.character};
        self->walker_count++;
    }
    tb_compound_release(options.colliders);
    return is_created;
}

static void release_parts(tb_scenery *self, neighbour *body) {
    for (size_t i = 0; i < body->shapes.count; i++) {
        tb_geometry_return(&self->geometry, body->shapes.items[i]);
    }
    free((void *)body->shapes.items);
    self->walker_count -= body->walker.mover.body != 0;
}

static void remove_body(tb_scenery *self, tb_body_id id) {
    neighbour *body = tb_keyed_find(&self->bodies, id);
    if (body) {
        note_disturbance(self, body);
        tb_body_remove(self->world, id);
        release_parts(self, body);
        tb_ties_remove(&self->ties, self->world, HOLD_KEY + id);
        tb_keyed_remove(&self->moving, id);
        tb_keyed_remove(&self->bodies, id);
    }
}

// What a character carries moves out of its way on the server, but here it would trail by a round trip.
static bool note_holder(tb_scenery *self, const tb_msg_Body *description, tb_error *error) {
    uint64_t key = HOLD_KEY + description->id;
    tb_ties_remove(&self->ties, self->world, key);
    return description->holder_id == 0 || tb_ties_add(&self->ties, key, description->holder_id, description->id) ||
           tb_fail_memory(error);
}

// One that is described again keeps its motion, and is built before its old shapes go, as it mostly shares them.
static bool add_body(tb_scenery *self, const tb_msg_Body *description, uint64_t tick, tb_error *error) {
    neighbour *body = tb_keyed_add(&self->bodies, description->id);
    if (!body) {
        return tb_fail_memory(error);
    }
    neighbour old = *body;
    if (old.id) {
        note_disturbance(self, &old);
        tb_body_remove(self->world, old.id);
    }
    bool is_static = description->type == tb_msg_Body_Type_STATIC;
    tb_drift described = {.pose = TB_GET_POSE(description, TB_TRANSFORM_IDENTITY), .tick = tick};
    bool is_moving = old.is_moving && !is_static;
    if (!is_moving) {
        tb_keyed_remove(&self->moving, old.id);
    }
    *body = (neighbour){
        .id = description->id,
        .drift = is_moving ? old.drift : described,
        .is_static = is_static,
        .is_exact = !is_moving,
        .is_moving = is_moving,
    };
    bool is_created = create_body(self, body, description, error);
    release_parts(self, &old);
    if (!is_created) {
        return tb_fail_at(error, "the stream's body %u", description->id);
    }
    place(self, body, tick);
    note_disturbance(self, body);
    return note_holder(self, description, error);
}

static bool add_joint(tb_scenery *self, const tb_msg_Joint *joint, tb_error *error) {
    tb_ties_remove(&self->ties, self->world, joint->id);
    bool has_walker = tb_scenery_walker(self, joint->body_a_id) || tb_scenery_walker(self, joint->body_b_id);
    return joint->collide || !has_walker || tb_ties_add(&self->ties, joint->id, joint->body_a_id, joint->body_b_id) ||
           tb_fail_memory(error);
}

static bool apply_change(tb_scenery *self, const tb_msg_Change *change, uint64_t tick, tb_error *error) {
    switch (change->which_kind) {
    case tb_msg_Change_body_created_tag:
    case tb_msg_Change_body_entered_tag:
    case tb_msg_Change_body_updated_tag:
        return add_body(self, &change->kind.body_created, tick, error);
    case tb_msg_Change_body_removed_tag:
    case tb_msg_Change_body_left_tag:
        remove_body(self, change->kind.body_removed);
        return true;
    case tb_msg_Change_joint_created_tag:
    case tb_msg_Change_joint_updated_tag:
        return add_joint(self, &change->kind.joint_created, error);
    case tb_msg_Change_joint_removed_tag:
        tb_ties_remove(&self->ties, self->world, change->kind.joint_removed);
        return true;
    case tb_msg_Change_mesh_added_tag:
        return tb_mesh_list_add(&self->geometry.meshes, &change->kind.mesh_added, error);
    default:
        return true;
    }
}

// One that was at rest set off after the frame before, unless it is so slow that its poses are some frames apart.
static bool follow(tb_scenery *self, neighbour *body, tb_transform pose, uint64_t tick) {
    uint64_t since = body->drift.tick;
    bool has_rested = (float)(tick - since) > LONGEST_DRIFT * self->tick_hz && !body->is_moving;
    tb_drift_follow(&body->drift, pose, has_rested && self->earlier < tick ? self->earlier : since, tick, self->blur);
    body->detour = tb_splat(0);
    if (body->is_moving) {
        return true;
    }
    tb_body_id *listed = tb_reserve(&self->near, self->moving.count + 1) ? tb_keyed_add(&self->moving, body->id) : NULL;
    if (listed) {
        *listed = body->id;
        body->is_moving = true;
    }
    return listed != NULL;
}

// False when memory runs out.
static bool apply_pose(tb_scenery *self, const tb_msg_BodyPose *given, uint64_t tick) {
    neighbour *body = tb_keyed_find(&self->bodies, given->id);
    tb_transform pose = TB_GET_POSE(given, TB_TRANSFORM_IDENTITY);
    if (!body || (body->is_exact && tb_blur_hides(self->blur, pose, body->drift.pose))) {
        return true;
    }
    body->is_exact = false;
    pose.position = tb_held_within(pose.position, TB_MAX_DISTANCE);
    if (body->is_static || given->sleeping || given->teleported || tick <= body->drift.tick) {
        settle(self, body, pose, tick);
        return true;
    }
    return follow(self, body, pose, tick);
}

bool tb_scenery_apply(tb_scenery *scenery, const tb_msg_Snapshot *snapshot, tb_error *error) {
    if (snapshot->tick > scenery->newest) {
        scenery->earlier = scenery->newest;
        scenery->newest = snapshot->tick;
    }
    scenery->near.count = 0;
    scenery->surveyed.own = 0;
    bool is_applied = true;
    for (size_t i = 0; is_applied && i < snapshot->changes.count; i++) {
        is_applied = apply_change(scenery, &snapshot->changes.items[i], snapshot->tick, error);
    }
    for (size_t i = 0; is_applied && i < snapshot->bodies.count; i++) {
        is_applied = apply_pose(scenery, &snapshot->bodies.items[i], snapshot->tick) || tb_fail_memory(error);
    }
    return is_applied && tb_ties_bind(&scenery->ties, scenery->world, error);
}

bool tb_scenery_set_gravity(tb_scenery *scenery, tb_vec3 gravity, tb_error *error) {
    if (!tb_check_vector("gravity", gravity, TB_MAX_MAGNITUDE, error)) {
        return false;
    }
    if (!tb_is_zero(tb_sub(gravity, tb_world_get_options(scenery->world).gravity))) {
        tb_world_set_gravity(scenery->world, gravity);
        scenery->disturbance = tb_aabb_around(tb_splat(0), tb_splat(FLT_MAX));
    }
    return true;
}

// The world takes the stream's ids, as they decide between hits at equal distances.
static bool build(tb_scenery *self, const tb_msg_StreamStart *start, tb_error *error) {
    tb_world_options options = tb_world_defaults();
    options.tick_hz = self->tick_hz = start->world.tick_hz;
    self->newest = self->earlier = start->world.tick;
    self->disturbance = TB_AABB_EMPTY;
    if (start->has_grid) {
        self->blur = (tb_blur){start->grid.position_step, 2.5f / (float)start->grid.rotation_scale};
    }
    self->world = tb_world_create(&options, error);
    bool is_built = self->world && tb_mesh_list_load(&self->geometry.meshes, &start->scene, error) &&
                    tb_world_resume(self->world, (tb_counters){0, TB_NONE - 1, 1}, error);
    for (size_t i = 0; is_built && i < start->scene.bodies.count; i++) {
        is_built = add_body(self, &start->scene.bodies.items[i], self->newest, error);
    }
    for (size_t i = 0; is_built && i < start->scene.joints.count; i++) {
        is_built = add_joint(self, &start->scene.joints.items[i], error);
    }
    return is_built;
}

tb_scenery *tb_scenery_create(const tb_msg_StreamStart *start, tb_error *error) {
    tb_scenery *scenery = calloc(1, sizeof *scenery);
    if (scenery ? build(scenery, start, error) : tb_fail_memory(error)) {
        return scenery;
    }
    tb_scenery_destroy(scenery);
    return NULL;
}

void tb_scenery_destroy(tb_scenery *scenery) {
    if (!scenery) {
        return;
    }
    tb_world_destroy(scenery->world);
    for (size_t i = 0; i < scenery->bodies.count; i++) {
        release_parts(scenery, &scenery->bodies.items[i]);
    }
    tb_keyed_free(&scenery->bodies);
    tb_keyed_free(&scenery->moving);
    tb_keyed_free(&scenery->ties);
    free((void *)scenery->near.items);
    tb_geometry_free(&scenery->geometry);
    tb_arena_free(&scenery->scratch);
    free(scenery);
}

// A stream says nothing of a body that stands still, so one has stopped when two of its poses have failed to come.
static bool has_stopped(const tb_scenery *self, const neighbour *body) {
    return self->newest >= body->drift.tick + 2 * body->drift.interval;
}

static tb_vec3 pivot_at(const tb_scenery *self, const neighbour *body, uint64_t tick) {
    return tb_add_scaled(body->drift.pose.position, body->drift.travel, ticks_until(self, body, tick));
}

void tb_scenery_survey(tb_scenery *scenery, tb_body_id own, tb_aabb region, uint64_t tick) {
    if (scenery->surveyed.own == own && scenery->surveyed.tick >= tick &&
        tb_aabb_contains(scenery->surveyed.region, region)) {
        return;
    }
    scenery->surveyed.own = own;
    scenery->surveyed.region = region = tb_aabb_grow(region, SURVEY_METRES);
    scenery->surveyed.tick = tick += SURVEY_TICKS;
    scenery->near.count = 0;
    for (size_t i = scenery->moving.count; i-- > 0;) {
        neighbour *body = tb_keyed_find(&scenery->bodies, scenery->moving.items[i]);
        if (body->id == own) {
            continue;
        }
        tb_aabb way =
            tb_aabb_union(bounds_at(body, body->drift.pose.position), bounds_at(body, pivot_at(scenery, body, tick)));
        if (has_stopped(scenery, body)) {
            settle(scenery, body, body->drift.pose, body->drift.tick);
        } else if (tb_aabb_overlaps(region, way) || tb_aabb_overlaps(region, bounds_at(body, body->placed_at))) {
            scenery->near.items[scenery->near.count++] = body;
        }
    }
}

// One character never shoves another, so carrying it on must not either.
static void step_round(neighbour *body, tb_vec3 pivot, const tb_mover *own, tb_vec3 feet) {
    const tb_mover *other = &body->walker.mover;
    tb_vec3 apart = tb_sub(tb_add(pivot, body->detour), feet);
    float radii = own->options.radius + other->options.radius;
    bool is_level = apart.y < own->options.height - radii && -apart.y < other->options.height - radii;
    apart.y = 0;
    if (is_level && tb_length(apart) < radii && tb_filters_agree(own->filter, other->filter)) {
        body->detour = tb_add_scaled(body->detour, tb_normalize(apart), radii - tb_length(apart));
    }
}

bool tb_scenery_arrange(tb_scenery *scenery, tb_aabb box, uint64_t tick, const tb_mover *own, tb_vec3 feet) {
    bool is_stirred = false;
    for (size_t i = 0; i < scenery->near.count; i++) {
        neighbour *body = scenery->near.items[i];
        tb_vec3 pivot = pivot_at(scenery, body, tick);
        bool is_there = tb_aabb_overlaps(box, bounds_at(body, pivot));
        if (is_there || tb_aabb_overlaps(box, bounds_at(body, body->placed_at))) {
            body->detour = tick == body->placed_for + 1 ? body->detour : tb_splat(0);
            if (body->walker.mover.body != 0) {
                step_round(body, pivot, own, feet);
            }
            place(scenery, body, tick);
        }
        is_stirred |= is_there;
    }
    return is_stirred;
}

tb_aabb tb_scenery_take_disturbance(tb_scenery *scenery) {
    tb_aabb disturbance = scenery->disturbance;
    scenery->disturbance = TB_AABB_EMPTY;
    return disturbance;
}

const tb_world *tb_scenery_world(const tb_scenery *scenery) {
    return scenery->world;
}

const tb_walker *tb_scenery_walker(const tb_scenery *scenery, tb_body_id id) {
    const neighbour *body = tb_keyed_find(&scenery->bodies, id);
    return body && body->walker.mover.body ? &body->walker : NULL;
}

tb_vec3 tb_scenery_velocity(const tb_scenery *scenery, tb_body_id id, tb_vec3 point, uint64_t tick) {
    const neighbour *body = tb_keyed_find(&scenery->bodies, id);
    if (!body) {
        return tb_splat(0);
    }
    tb_vec3 arm = tb_sub(point, pivot_at(scenery, body, tick));
    return tb_scale(tb_add(body->drift.travel, tb_cross(body->drift.turn, arm)), scenery->tick_hz);
}
