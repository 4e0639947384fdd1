// Recalls a tick by undoing the trail, from the present back, for just the bodies that it names.
#include "sim/dynamics/past.h"

#include "sim/dynamics/trail.h"
#include "sim/shape/boxes.h"

#include <string.h>

// A plane's box is held to this, in metres, so that sums with it stay finite.
#define LARGEST_RADIUS 1e12f

typedef struct tb_recalled_body {
    uint32_t slot;
    bool waits; // at its pose until the next tick
    tb_likeness likeness;
    tb_transform pose, next_pose;
} recalled_body;

// A body starts out as it is now.
static recalled_body *find_or_add(const tb_world *world, tb_recollection *recollection, uint32_t slot) {
    if (recollection->places[slot] == TB_NONE) {
        recollection->places[slot] = recollection->count;
        recollection->bodies[recollection->count++] =
            (recalled_body){.slot = slot,
                            .likeness = tb_likeness_of(&world->bodies.records[slot]),
                            .pose = tb_pose_of(world, slot),
                            .waits = true};
    }
    return &recollection->bodies[recollection->places[slot]];
}

static void undo_poses(const tb_world *world, const tb_pose_notes *poses, bool is_last, tb_recollection *recollection) {
    for (size_t i = 0; i < poses->count; i++) {
        if (poses->items[i].slot == TB_NONE) {
            continue;
        }
        recalled_body *body = find_or_add(world, recollection, poses->items[i].slot);
        body->next_pose = body->pose;
        body->pose = poses->items[i].pose;
        body->waits = !is_last;
    }
}

// Only the two oldest ticks need all of their poses: in any other, an ongoing one gives way to an earlier note.
static void undo_tick(const tb_world *world, uint64_t tick, tb_recollection *recollection) {
    const tb_tick_notes *notes = &world->trail->ticks[tb_ring_place(world->trail, tick)];
    bool is_last = tick == recollection->tick;
    undo_poses(world, &notes->fresh, is_last, recollection);
    if (tick <= recollection->tick + 1) {
        undo_poses(world, &notes->ongoing, is_last, recollection);
    }
    for (size_t i = notes->likenesses.count; i-- > 0;) {
        const tb_likeness_note *note = &notes->likenesses.items[i];
        recalled_body *body = find_or_add(world, recollection, note->slot);
        body->likeness = note->likeness;
        body->waits |= note->is_jump;
    }
}

static float radius_of(const tb_compound *compound) {
    return compound ? tb_length(tb_max(tb_negate(compound->bounds.min), compound->bounds.max)) : 0;
}

// However it turns, a body stays inside a ball round its pivot.
static tb_aabb bounds_of(const recalled_body *body) {
    tb_vec3 start = body->pose.position;
    tb_aabb path = tb_aabb_include((tb_aabb){start, start}, body->waits ? start : body->next_pose.position);
    float radius = tb_maxf(radius_of(body->likeness.colliders), radius_of(body->likeness.complex));
    float rounding = 4 * FLT_EPSILON * tb_largest(tb_max(tb_negate(path.min), path.max));
    return tb_aabb_grow(path, tb_minf(1.001f * radius, LARGEST_RADIUS) + rounding);
}

static bool recall(const tb_world *world, tb_recollection *recollection) {
    size_t slots = world->bodies.slot_count;
    tb_arena_reset(&recollection->memory);
    recollection->count = 0;
    recollection->places = TB_NEW_RAW(&recollection->memory, uint32_t, slots);
    recollection->bodies = TB_NEW_RAW(&recollection->memory, recalled_body, slots);
    if (!recollection->places || !recollection->bodies) {
        return false;
    }
    memset(recollection->places, 0xFF, slots * sizeof(uint32_t));
    for (uint64_t tick = world->trail->range.newest + 1; tick-- > recollection->tick;) {
        undo_tick(world, tick, recollection);
    }
    recollection->boxes = TB_NEW(&recollection->memory, tb_boxes, recollection->count / 4 + 1);
    for (uint32_t i = 0; recollection->boxes && i < recollection->count; i++) {
        tb_boxes_set(&recollection->boxes[i / 4], (int)(i % 4), bounds_of(&recollection->bodies[i]));
    }
    return recollection->boxes != NULL;
}

bool tb_world_recall(const tb_world *world, double tick, tb_recollection *recollection) {
    uint64_t whole = (uint64_t)tick;
    recollection->share = (float)(tick - (double)whole);
    if (recollection->tick != whole || recollection->version != world->trail->version) {
        recollection->tick = whole;
        recollection->version = recall(world, recollection) ? world->trail->version : 0;
    }
    return recollection->version != 0;
}

void tb_recollection_free(tb_recollection *recollection) {
    tb_arena_free(&recollection->memory);
    *recollection = (tb_recollection){0};
}

const tb_likeness *tb_recall_body(const tb_recollection *recollection, uint32_t slot, tb_transform *pose) {
    const recalled_body *body = &recollection->bodies[recollection->places[slot]];
    *pose = body->pose;
    if (!body->waits && recollection->share > 0) {
        tb_vec3 turn =
            tb_quat_to_rotation_vector(tb_quat_mul(body->next_pose.rotation, tb_quat_inverse(pose->rotation)));
        tb_quat part = tb_quat_from_axis_angle(tb_normalize(turn), recollection->share * tb_length(turn));
        *pose = (tb_transform){tb_lerp(pose->position, body->next_pose.position, recollection->share),
                               tb_quat_mul(part, pose->rotation)};
    }
    return &body->likeness;
}

// Returns the limit that the visits leave.
static float visit_lanes(const tb_recollection *recollection, uint32_t first, unsigned lanes, float limit,
                         float (*visit)(void *, uint32_t), void *context) {
    while (lanes) {
        uint32_t index = first + (uint32_t)tb_next_lane(&lanes);
        limit = index < recollection->count ? visit(context, recollection->bodies[index].slot | TB_RECALLED) : limit;
    }
    return limit;
}

void tb_recollection_cast(const tb_recollection *recollection, tb_ray ray, tb_vec3 half_extents,
                          float (*visit)(void *context, uint32_t item), void *context) {
    tb_box_sweep sweep;
    tb_box_sweep_init(&sweep, ray.origin, ray.direction, half_extents);
    float limit = ray.max_distance;
    for (uint32_t first = 0; first < recollection->count; first += 4) {
        tb_quad times;
        unsigned lanes = tb_boxes_swept(&recollection->boxes[first / 4], &sweep, limit, &times);
        limit = visit_lanes(recollection, first, lanes, limit, visit, context);
    }
}

void tb_recollection_nearest(const tb_recollection *recollection, tb_aabb box, float limit,
                             float (*visit)(void *context, uint32_t item), void *context) {
    for (uint32_t first = 0; first < recollection->count; first += 4) {
        tb_boxes reach = tb_boxes_splat(tb_aabb_grow(box, limit * (1 + 4 * FLT_EPSILON)));
        unsigned lanes = tb_boxes_overlap(&recollection->boxes[first / 4], &reach);
        limit = visit_lanes(recollection, first, lanes, limit, visit, context);
    }
}
