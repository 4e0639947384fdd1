#include "sim/dynamics/surroundings.h"

#include "sim/collide/probe.h"
#include "sim/dynamics/tuning.h"

// One walk over the colliders in a box.
typedef struct survey {
    const tb_surroundings *around;
    tb_aabb box; // in world space
    void (*examine)(struct survey *state, const tb_shape *shape);
    void *context;

    // What is being examined.
    uint32_t slot;
    tb_transform body_pose, collider_pose;
} survey;

typedef struct surface_search {
    tb_probe capsule; // in world space
    float margin;
    tb_near_surfaces *found;
    tb_near_surfaces of_body; // not yet among them

    // In the frame of the collider that is being examined.
    tb_convex target, moving;
    tb_convex_pair pieces;
    tb_vec3 ends[2]; // of the capsule's axis
    tb_aabb axis_bounds;
} surface_search;

typedef struct ray_search {
    tb_probe ray; // in world space
    float length;
    tb_ray_hit *best;
    bool is_found;
} ray_search;

tb_quat tb_turn_of(const tb_world *world, uint32_t slot, float time) {
    tb_vec3 spin = world->bodies.velocities[slot].angular;
    return tb_is_zero(spin) ? TB_QUAT_IDENTITY : tb_quat_from_axis_angle(tb_normalize(spin), tb_length(spin) * time);
}

bool tb_is_moving(const tb_world *world, uint32_t slot) {
    const tb_velocity *velocity = &world->bodies.velocities[slot];
    return !world->bodies.records[slot].is_character &&
           !(tb_is_zero(velocity->linear) && tb_is_zero(velocity->angular));
}

static bool can_shove(const tb_surroundings *around, uint32_t slot) {
    return tb_is_moving(around->world, slot) &&
           (slot == around->carrier || around->world->bodies.inertias[slot].inverse_mass * around->mover->mass < 1);
}

static tb_vec3 setback_of(const tb_surroundings *around, uint32_t slot) {
    return tb_scale(around->world->bodies.velocities[slot].linear, can_shove(around, slot) ? -around->time_left : 0);
}

tb_vec3 tb_center_of(const tb_surroundings *around, uint32_t slot) {
    return tb_add(tb_sub(around->world->bodies.frames[slot].center, around->origin), setback_of(around, slot));
}

tb_vec3 tb_surface_velocity(const tb_surroundings *around, uint32_t slot, tb_vec3 point) {
    const tb_velocity *velocity = &around->world->bodies.velocities[slot];
    return !tb_is_moving(around->world, slot)
               ? tb_splat(0)
               : tb_add(velocity->linear, tb_cross(velocity->angular, tb_sub(point, tb_center_of(around, slot))));
}

static tb_transform pose_of(const tb_surroundings *around, uint32_t slot) {
    tb_transform pose = tb_pose_of(around->world, slot);
    if (around->time_left == 0 || !can_shove(around, slot)) {
        return pose;
    }
    tb_vec3 center = around->world->bodies.records[slot].local_center;
    tb_quat rotation = tb_quat_mul(tb_turn_of(around->world, slot, -around->time_left), pose.rotation);
    tb_vec3 swing = tb_sub(tb_rotate(pose.rotation, center), tb_rotate(rotation, center));
    return (tb_transform){tb_add(pose.position, tb_add(swing, setback_of(around, slot))), rotation};
}

static bool is_obstacle(const tb_surroundings *around, uint32_t slot) {
    const tb_body *body = &around->world->bodies.records[slot];
    tb_body_id own = around->mover->body;
    uint64_t key = tb_key_of_ids(own, body->id);
    return body->id != own && tb_filters_agree(body->colliders->filter, around->mover->filter) &&
           (body->first_joint == TB_NONE || tb_map_get(&around->world->joints.excluded_pairs, key) == TB_NONE);
}

static bool survey_collider(void *context, uint32_t index) {
    survey *state = context;
    const tb_collider *collider = &state->around->world->bodies.records[state->slot].colliders->colliders[index];
    if (!collider->is_sensor && tb_filters_agree(collider->filter, state->around->mover->filter)) {
        state->collider_pose = collider->pose;
        state->examine(state, &collider->shape);
    }
    return true;
}

static bool survey_body(void *context, uint32_t slot) {
    survey *state = context;
    if (is_obstacle(state->around, slot)) {
        state->slot = slot;
        state->body_pose = pose_of(state->around, slot);
        tb_aabb box = tb_aabb_transform(state->box, tb_transform_inverse(state->body_pose));
        tb_compound_visit(state->around->world->bodies.records[slot].colliders, box, survey_collider, state);
    }
    return true;
}

// The tree of moving bodies has them where they end the tick.
static void run_survey(survey *state) {
    const tb_surroundings *around = state->around;
    state->box = tb_aabb_grow(state->box, 4 * around->tolerance);
    tb_tree_query(&around->world->static_tree, state->box, survey_body, state);
    tb_tree_query(&around->world->moving_tree, tb_aabb_grow(state->box, TB_SHOVE_SPEED * around->time_left),
                  survey_body, state);
}

static tb_probe seen_by_collider(const survey *state, const tb_probe *probe) {
    tb_probe from_body = tb_probe_seen_from(probe, state->body_pose);
    return tb_probe_seen_from(&from_body, state->collider_pose);
}

static void drop_hidden(tb_near_surfaces *found, float tolerance) {
    int kept = 0;
    for (int i = 0; i < found->count; i++) {
        bool is_hidden = false;
        for (const tb_near_surface *shield = found->items; shield < found->items + kept; shield++) {
            is_hidden |= tb_dot(shield->normal, found->items[i].normal) > 0 &&
                         tb_dot(shield->normal, tb_sub(found->items[i].point, shield->point)) < tolerance;
        }
        if (!is_hidden) {
            found->items[kept++] = found->items[i];
        }
    }
    found->count = kept;
}

static bool is_nearer(const tb_near_surface *a, const tb_near_surface *b) {
    return a->gap != b->gap ? a->gap < b->gap : a->body < b->body;
}

// Keeps the nearest, in order.
static void insert(tb_near_surfaces *list, const tb_near_surface *surface) {
    if (list->count == TB_MAX_SURFACES && !is_nearer(surface, &list->items[TB_MAX_SURFACES - 1])) {
        return;
    }
    int place = list->count < TB_MAX_SURFACES ? list->count++ : TB_MAX_SURFACES - 1;
    for (; place > 0 && is_nearer(surface, &list->items[place - 1]); place--) {
        list->items[place] = list->items[place - 1];
    }
    list->items[place] = *surface;
}

// Bodies are met in no fixed order, but one body's pieces are. So each is thinned out alone before it joins the rest.
static void finish_body(surface_search *search, float tolerance) {
    drop_hidden(&search->of_body, tolerance);
    for (int i = 0; i < search->of_body.count; i++) {
        insert(search->found, &search->of_body.items[i]);
    }
    search->of_body.count = 0;
}

static void offer(survey *state, tb_gap gap) {
    surface_search *search = state->context;
    const tb_surroundings *around = state->around;
    if (!(gap.distance <= search->margin)) {
        return;
    }
    if (search->of_body.count > 0 && search->of_body.items[0].slot != state->slot) {
        finish_body(search, around->tolerance);
    } else if (search->of_body.count == TB_MAX_SURFACES) {
        drop_hidden(&search->of_body, around->tolerance);
    }
    tb_probe_hit hit = {.gap = gap};
    tb_place_probe_hit(&hit, state->collider_pose);
    tb_place_probe_hit(&hit, state->body_pose);
    insert(&search->of_body,
           &(tb_near_surface){(float)gap.distance, tb_narrow(tb_precise_sub(hit.gap.on_a, tb_widen(around->origin))),
                              tb_narrow(hit.gap.normal), state->slot, around->world->bodies.records[state->slot].id});
}

// From a plane to the end of the capsule that is lower over it.
static tb_gap gap_to_plane(const surface_search *search, tb_vec3 normal, tb_vec3 on_plane) {
    tb_vec3 end = search->ends[tb_dot(normal, tb_sub(search->ends[1], search->ends[0])) < 0];
    float height = tb_dot(normal, tb_sub(end, on_plane));
    return (tb_gap){height - search->moving.radius, tb_widen(normal), tb_widen(tb_add_scaled(end, normal, -height))};
}

static bool is_over_triangle(const tb_convex *target, tb_vec3 point) {
    const tb_vec3 *corners = target->triangle->vertices;
    for (int i = 0; i < 3; i++) {
        tb_vec3 edge = tb_sub(corners[(i + 1) % 3], corners[i]);
        if (tb_dot(tb_cross(edge, tb_sub(point, corners[i])), target->plane.normal) < 0) {
            return false;
        }
    }
    return true;
}

// One that the axis passes through pushes the capsule to the side where its centre is, however small it is.
static bool examine_triangle(void *context, const tb_triangle *triangle) {
    survey *state = context;
    surface_search *search = state->context;
    const tb_vec3 *corners = triangle->vertices;
    if (tb_aabb_distance(tb_aabb_of_triangle(corners), search->axis_bounds) > search->moving.radius + search->margin ||
        !tb_convex_from_triangle(triangle, &search->target)) {
        return true;
    }
    tb_vec3 normal = search->target.plane.normal;
    bool is_behind = tb_dot(normal, tb_sub(tb_narrow(search->pieces.position), corners[0])) < 0;
    tb_gap face = gap_to_plane(search, is_behind ? tb_negate(normal) : normal, corners[0]);
    if (face.distance > search->margin) {
        return true;
    }
    if (face.distance > -search->moving.radius && is_over_triangle(&search->target, tb_narrow(face.on_a))) {
        offer(state, face);
    } else {
        tb_gap gap = tb_gap_between(&search->pieces);
        offer(state, gap.distance < TB_TOUCH - search->moving.radius ? face : gap);
    }
    return true;
}

// Some triangles bound a solid, which the capsule can be in without touching any of them.
static bool offer_burial(survey *state, const tb_shape *shape) {
    surface_search *search = state->context;
    tb_vec3 low = search->ends[0];
    tb_triangle cover;
    if (shape->kind == TB_HEIGHTFIELD && tb_heightfield_buries(shape->heightfield, low, &cover) &&
        tb_convex_from_triangle(&cover, &search->target)) {
        offer(state, gap_to_plane(search, search->target.plane.normal, cover.vertices[0]));
        return true;
    }
    tb_vec3 normal;
    float distance = shape->kind == TB_LEVEL_SET ? tb_level_set_distance(&shape->level_set, low, &normal) : 0;
    if (distance < 0) {
        offer(state, gap_to_plane(search, normal, tb_add_scaled(low, normal, -distance)));
    }
    return distance < 0;
}

static void examine_shape(survey *state, const tb_shape *shape) {
    surface_search *search = state->context;
    tb_probe capsule = seen_by_collider(state, &search->capsule);
    search->pieces =
        (tb_convex_pair){&search->target, &search->moving, tb_mat3_from_quat(capsule.rotation), capsule.position};
    if (!tb_has_triangles(shape)) {
        tb_convex_from_shape(shape, &search->target);
        offer(state, tb_gap_between(&search->pieces));
        return;
    }
    tb_vec3 half = tb_scale(search->pieces.turn.y, capsule.shape->capsule.half_height);
    search->ends[0] = tb_sub(tb_narrow(capsule.position), half);
    search->ends[1] = tb_add(tb_narrow(capsule.position), half);
    search->axis_bounds = tb_aabb_around(tb_narrow(capsule.position), tb_abs(half));
    if (!offer_burial(state, shape)) {
        tb_aabb box = tb_aabb_grow(search->axis_bounds, search->moving.radius + search->margin);
        tb_visit_triangles(shape, box, examine_triangle, state);
    }
}

void tb_find_surfaces(const tb_surroundings *around, tb_vec3 feet, float margin, tb_near_surfaces *found) {
    const tb_character_options *options = &around->mover->options;
    float half = tb_maxf(0.5f * (options->height - around->stoop), options->radius);
    tb_shape shape = {.kind = TB_CAPSULE, .capsule = {options->radius, half - options->radius}};
    tb_precise center = tb_precise_add(tb_widen(around->origin), tb_widen(feet));
    center.y += half;
    surface_search search = {
        .capsule = {&shape, center, .rotation = TB_QUAT_IDENTITY}, .margin = margin, .found = found};
    tb_convex_from_shape(&shape, &search.moving);
    tb_aabb box = tb_aabb_around(tb_narrow(center), tb_v3(options->radius, half, options->radius));
    found->count = 0;
    run_survey(&(survey){around, tb_aabb_grow(box, margin), examine_shape, .context = &search});
    finish_body(&search, around->tolerance);
    drop_hidden(found, around->tolerance);
}

// Of hits at the same distance the steepest wins, whichever is met first.
static void shoot_shape(survey *state, const tb_shape *shape) {
    ray_search *search = state->context;
    tb_probe local = seen_by_collider(state, &search->ray);
    tb_ray ray = {tb_narrow(local.position), tb_narrow(local.direction), search->length};
    tb_ray_hit hit;
    if (tb_shape_raycast(shape, ray, &hit)) {
        hit.normal = tb_rotate(state->body_pose.rotation, tb_rotate(state->collider_pose.rotation, hit.normal));
        const tb_ray_hit *best = search->best;
        if (!search->is_found ||
            (hit.distance != best->distance ? hit.distance < best->distance : hit.normal.y < best->normal.y)) {
            *search->best = hit;
            search->is_found = true;
        }
    }
}

bool tb_feel_along(const tb_surroundings *around, tb_ray ray, tb_ray_hit *hit) {
    tb_precise start = tb_precise_add(tb_widen(around->origin), tb_widen(ray.origin));
    ray_search search = {{NULL, start, TB_QUAT_IDENTITY, tb_widen(ray.direction)}, ray.max_distance, hit, false};
    tb_aabb box =
        tb_aabb_sweep((tb_aabb){tb_narrow(start), tb_narrow(start)}, tb_scale(ray.direction, ray.max_distance));
    run_survey(&(survey){around, box, shoot_shape, .context = &search});
    return search.is_found;
}

typedef struct speed_search {
    const tb_surroundings *around;
    tb_aabb box;
    float fastest;
} speed_search;

static bool time_body(void *context, uint32_t slot) {
    speed_search *search = context;
    const tb_surroundings *around = search->around;
    if (can_shove(around, slot) && is_obstacle(around, slot)) {
        float speed = tb_length(tb_surface_velocity(around, slot, tb_splat(0)));
        tb_aabb bounds =
            tb_compound_bounds(around->world->bodies.records[slot].colliders, tb_pose_of(around->world, slot));
        if (tb_aabb_overlaps(tb_aabb_grow(search->box, tb_minf(speed, TB_SHOVE_SPEED) * around->time_left), bounds)) {
            search->fastest = tb_maxf(search->fastest, speed);
        }
    }
    return true;
}

float tb_fastest_nearby(const tb_surroundings *around, float reach) {
    const tb_character_options *options = &around->mover->options;
    tb_aabb axis = tb_aabb_sweep((tb_aabb){around->origin, around->origin}, tb_v3(0, options->height, 0));
    speed_search search = {around, tb_aabb_grow(axis, options->radius + reach), 0};
    tb_tree_query(&around->world->moving_tree, tb_aabb_grow(search.box, TB_SHOVE_SPEED * around->time_left), time_body,
                  &search);
    return search.fastest;
}
