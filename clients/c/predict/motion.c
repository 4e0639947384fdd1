// Carries a scenery's bodies on from their last poses, and puts those near the character in their places.
#include "clients/c/predict/neighbour.h"

#include "sim/dynamics/check.h"

// No body is carried on for longer than this many seconds, nor taken to have moved evenly between poses further apart.
static const float LONGEST_DRIFT = 0.5f;

// A survey goes this much further than it is asked to, so that one mostly serves until the next snapshot.
static const float SURVEY_METRES = 1;
static const uint64_t SURVEY_TICKS = 4;

static tb_aabb bounds_at(const tb_neighbour *body, tb_vec3 pivot) {
    return tb_aabb_around(pivot, tb_splat(body->reach));
}

void tb_neighbour_disturb(tb_scenery *self, const tb_neighbour *body) {
    self->disturbance = tb_aabb_union(self->disturbance, bounds_at(body, body->placed_at));
}

static float ticks_until(const tb_scenery *self, const tb_neighbour *body, uint64_t tick) {
    return tick > body->drift.tick ? tb_minf((float)(tick - body->drift.tick), LONGEST_DRIFT * self->tick_hz) : 0;
}

void tb_neighbour_place(tb_scenery *self, tb_neighbour *body, uint64_t tick) {
    tb_transform pose = tb_drift_pose(&body->drift, ticks_until(self, body, tick));
    pose.position = body->placed_at = tb_held_within(tb_add(pose.position, body->detour), TB_MAX_DISTANCE);
    body->placed_for = tick;
    tb_body_set_pose(self->world, body->id, pose);
    tb_body_set_velocity(self->world, body->id, tb_scale(body->drift.travel, self->tick_hz),
                         tb_scale(body->drift.turn, self->tick_hz));
}

static void settle(tb_scenery *self, tb_neighbour *body, tb_transform pose, uint64_t tick) {
    tb_neighbour_disturb(self, body);
    body->drift = (tb_drift){.pose = pose, .tick = tick};
    body->is_moving = false;
    tb_keyed_remove(&self->moving, body->id);
    body->detour = tb_splat(0);
    tb_neighbour_place(self, body, tick);
    tb_neighbour_disturb(self, body);
}

// One that was at rest set off after the frame before, unless it is so slow that its poses are some frames apart.
static bool follow(tb_scenery *self, tb_neighbour *body, tb_transform pose, uint64_t tick) {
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

bool tb_neighbour_take_pose(tb_scenery *self, const tb_msg_BodyPose *given, uint64_t tick) {
    tb_neighbour *body = tb_keyed_find(&self->bodies, given->id);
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

// A stream says nothing of a body that stands still, so one has stopped when two of its poses have failed to come.
static bool has_stopped(const tb_scenery *self, const tb_neighbour *body) {
    return self->newest >= body->drift.tick + 2 * body->drift.interval;
}

static tb_vec3 pivot_at(const tb_scenery *self, const tb_neighbour *body, uint64_t tick) {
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
        tb_neighbour *body = tb_keyed_find(&scenery->bodies, scenery->moving.items[i]);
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
static void step_round(tb_neighbour *body, tb_vec3 pivot, const tb_mover *own, tb_vec3 feet) {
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
        tb_neighbour *body = scenery->near.items[i];
        tb_vec3 pivot = pivot_at(scenery, body, tick);
        bool is_there = tb_aabb_overlaps(box, bounds_at(body, pivot));
        if (is_there || tb_aabb_overlaps(box, bounds_at(body, body->placed_at))) {
            body->detour = tick == body->placed_for + 1 ? body->detour : tb_splat(0);
            if (body->walker.mover.body != 0) {
                step_round(body, pivot, own, feet);
            }
            tb_neighbour_place(scenery, body, tick);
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

tb_vec3 tb_scenery_velocity(const tb_scenery *scenery, tb_body_id id, tb_vec3 point, uint64_t tick) {
    const tb_neighbour *body = tb_keyed_find(&scenery->bodies, id);
    if (!body) {
        return tb_splat(0);
    }
    tb_vec3 arm = tb_sub(point, pivot_at(scenery, body, tick));
    return tb_scale(tb_add(body->drift.travel, tb_cross(body->drift.turn, arm)), scenery->tick_hz);
}
