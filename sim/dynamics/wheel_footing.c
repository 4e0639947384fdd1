// Finds the ground under a wheel, by lowering a ball of its radius from the top of its travel.
#include "sim/collide/probe.h"
#include "sim/dynamics/graph.h"
#include "sim/dynamics/tuning.h"
#include "sim/dynamics/wheels.h"

typedef struct search {
    const tb_world *world;
    const tb_wheel_options *wheel;
    const tb_compound *chassis;
    tb_vec3 hub, up, velocity; // in world space, with the hub not lifted

    // The body that is being searched.
    uint32_t slot;
    float reach; // of the cast

    tb_footing best;
    float best_lift;
    uint64_t best_key; // its body's id and its collider, which settle a tie
} search;

// The wheel in the frame of one collider.
typedef struct approach {
    const tb_shape *shape;
    tb_vec3 hub, up;
    tb_vec3 stride; // how far it goes over the collider in this tick
} approach;

typedef struct tread {
    tb_vec3 normal;
    float lift;
} tread;

// A ball that rests on a kerb's edge or a pebble has a steep normal that holds for a moment only, and a fast wheel that
// kept to it for a whole tick would be thrown. So it takes the surface that it is about to be on, if that is flatter.
static tb_vec3 lasting_normal(const approach *at, float radius, tb_vec3 point, tb_vec3 normal) {
    tb_vec3 uphill = tb_sub(tb_scale(at->up, tb_dot(normal, at->up)), normal);
    if (tb_length_squared(uphill) < 1e-6f) {
        return normal;
    }
    uphill = tb_normalize(uphill);
    float ahead = 0.05f * radius + tb_maxf(tb_dot(at->stride, uphill), 0);
    float height = ahead / TB_STEEPEST_EDGE;
    tb_ray ray = {tb_add_scaled(tb_add_scaled(point, uphill, ahead), at->up, height), tb_negate(at->up), 2 * height};
    tb_ray_hit hit;
    if (!tb_shape_raycast(at->shape, ray, &hit)) {
        return at->up;
    }
    return hit.distance > 0 && tb_dot(hit.normal, at->up) > tb_dot(normal, at->up) ? hit.normal : normal;
}

// For a wheel whose ball is caught on a wall, which may be one mesh with the floor.
static bool find_under_hub(const search *state, const approach *at, tread *found) {
    const tb_wheel_options *wheel = state->wheel;
    tb_ray ray = {tb_add_scaled(at->hub, at->up, wheel->travel), tb_negate(at->up), state->reach + wheel->radius};
    tb_ray_hit hit;
    if (!tb_shape_raycast(at->shape, ray, &hit) || hit.distance <= 0 || tb_dot(hit.normal, at->up) < TB_STEEPEST_ROAD) {
        return false;
    }
    *found = (tread){hit.normal, wheel->travel - hit.distance + wheel->radius / tb_dot(hit.normal, at->up)};
    return true;
}

static bool find_tread(const search *state, const approach *at, tread *found) {
    const tb_wheel_options *wheel = state->wheel;
    tb_shape ball = {.kind = TB_SPHERE, .sphere = {wheel->radius}};
    tb_probe probe = {&ball, tb_widen(tb_add_scaled(at->hub, at->up, wheel->travel)), TB_QUAT_IDENTITY,
                      tb_widen(tb_negate(at->up))};
    tb_probe_hit hit;
    if (!tb_probe_cast(&probe, at->shape, state->reach, &hit) || hit.gap.distance > state->reach) {
        return false;
    }
    tb_vec3 point = tb_narrow(hit.gap.on_a);
    tb_vec3 touched = tb_narrow(hit.gap.normal);
    if (tb_dot(touched, at->up) < TB_STEEPEST_EDGE) {
        return find_under_hub(state, at, found);
    }
    tb_vec3 normal = lasting_normal(at, wheel->radius, point, touched);
    if (tb_dot(normal, at->up) < TB_STEEPEST_ROAD) {
        return find_under_hub(state, at, found);
    }
    float distance = (float)hit.gap.distance;
    *found = (tread){normal, wheel->travel - distance};
    if (distance < 0) {
        float to_clear_point = (wheel->radius - tb_dot(tb_sub(at->hub, point), normal)) / tb_dot(normal, at->up);
        found->lift = tb_minf(wheel->travel - distance / tb_dot(touched, at->up), to_clear_point);
    }
    return true;
}

static bool can_touch(const tb_compound *chassis, const tb_collider *ground) {
    for (uint32_t i = 0; !ground->is_sensor && i < chassis->count; i++) {
        if (!chassis->colliders[i].is_sensor && tb_filters_agree(chassis->colliders[i].filter, ground->filter)) {
            return true;
        }
    }
    return false;
}

static tb_vec3 stride_over(const search *state, uint32_t slot) {
    return tb_scale(tb_sub(state->velocity, tb_velocity_at(state->world, slot, state->hub)), state->world->tick_time);
}

static bool search_collider(void *context, uint32_t index) {
    search *state = context;
    const tb_body *body = &state->world->bodies.records[state->slot];
    const tb_collider *collider = &body->colliders->colliders[index];
    if (!can_touch(state->chassis, collider)) {
        return true;
    }
    tb_transform pose = tb_transform_mul(tb_pose_of(state->world, state->slot), collider->pose);
    approach at = {&collider->shape, tb_untransform_point(pose, state->hub), tb_unrotate(pose.rotation, state->up),
                   tb_unrotate(pose.rotation, stride_over(state, state->slot))};
    tread found;
    uint64_t key = (uint64_t)body->id << 32 | index;
    if (find_tread(state, &at, &found) &&
        (found.lift > state->best_lift || (found.lift == state->best_lift && key < state->best_key))) {
        state->best = (tb_footing){.slot = state->slot,
                                   .normal = tb_rotate(pose.rotation, found.normal),
                                   .gap = -found.lift * tb_dot(found.normal, at.up),
                                   .friction = state->wheel->grip * collider->material.friction};
        state->best_lift = found.lift;
        state->best_key = key;
    }
    return true;
}

// The cast goes on for as far as the two are about to close, so that a landing is met in the tick in which it happens.
static void search_body(search *state, uint32_t slot) {
    const tb_wheel_options *wheel = state->wheel;
    tb_transform pose = tb_pose_of(state->world, slot);
    state->slot = slot;
    state->reach = 2 * wheel->travel + tb_length(stride_over(state, slot));
    tb_vec3 up = tb_unrotate(pose.rotation, state->up);
    tb_vec3 top = tb_add_scaled(tb_untransform_point(pose, state->hub), up, wheel->travel);
    tb_aabb swept = tb_aabb_sweep(tb_aabb_around(top, tb_splat(wheel->radius)), tb_scale(up, -state->reach));
    tb_compound_visit(state->world->bodies.records[slot].colliders, swept, search_collider, state);
}

static bool is_litter(const tb_world *world, uint32_t slot, uint32_t chassis) {
    const tb_inertia *inertias = world->bodies.inertias;
    return world->bodies.records[slot].first_joint == TB_NONE &&
           TB_LITTER_SHARE * inertias[slot].inverse_mass > inertias[chassis].inverse_mass;
}

tb_footing tb_find_footing(tb_world *world, uint32_t slot, const tb_wheel_options *wheel) {
    const tb_body *body = &world->bodies.records[slot];
    tb_transform pose = tb_pose_of(world, slot);
    tb_vec3 hub = tb_transform_point(pose, wheel->position);
    search state = {
        .world = world,
        .wheel = wheel,
        .chassis = body->colliders,
        .hub = hub,
        .up = tb_rotate(pose.rotation, tb_axis(1)),
        .velocity = tb_velocity_at(world, slot, hub),
        .best.slot = TB_NONE,
        .best_lift = -FLT_MAX,
    };
    for (uint32_t edge = body->first_contact; edge != TB_NONE; edge = tb_contact_edge(world, edge)->next) {
        uint32_t other = world->contacts.all.items[edge / 2].slots[1 - edge % 2];
        if (!is_litter(world, other, slot)) {
            search_body(&state, other);
        }
    }
    return state.best;
}
