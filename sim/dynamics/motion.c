#include "sim/dynamics/motion.h"

#include "sim/dynamics/broad_phase.h"
#include "sim/dynamics/sweep.h"
#include "sim/dynamics/trail.h"
#include "sim/dynamics/tuning.h"
#include "sim/dynamics/wheels.h"

enum {
    BODY_GRAIN = 128,
    HULL_VERTEX_BYTES = 576, // a hull of 32 vertices, as far as its bounds need
};

typedef struct move_job {
    tb_world *world;
    tb_move *moves;
    tb_pose_note *notes; // may be NULL
} move_job;

// Notes a move that the body's contacts did not foresee, and keeps it out of static bodies.
static tb_vec3 clear_travel(const tb_world *world, uint32_t slot, tb_vec3 travel, tb_move *move) {
    const tb_body *body = &world->bodies.records[slot];
    const tb_frame *frame = &world->bodies.frames[slot];
    *move = (tb_move){.old_center = frame->center, .old_rotation = frame->rotation};
    if (body->type != TB_DYNAMIC || !body->colliders || body->is_character) {
        return travel;
    }
    const tb_velocity *velocity = &world->bodies.velocities[slot];
    float surprise = tb_distance(travel, tb_scale(velocity->linear, world->tick_time)) +
                     tb_length(velocity->angular) * world->tick_time * frame->reach;
    float allowed = TB_FAST_SHARE * body->colliders->inner_radius;
    move->is_wayward = surprise > 2 * allowed; // a moving obstacle has a thickness of its own
    return surprise > allowed && tb_length_squared(travel) > allowed * allowed ? tb_sweep_static(world, slot, travel)
                                                                               : travel;
}

static float next_rest_time(const tb_world *world, uint32_t slot, tb_vec3 travel) {
    const tb_body *body = &world->bodies.records[slot];
    const tb_velocity *velocity = &world->bodies.velocities[slot];
    if (body->type == TB_KINEMATIC) {
        return tb_is_zero(velocity->linear) && tb_is_zero(velocity->angular) && !body->has_target ? TB_REST_TIME : 0;
    }
    // Being pushed out of an overlap leaves no velocity, so the travel counts too.
    float speed = tb_maxf(tb_length(velocity->linear), tb_length(travel) * world->options.tick_hz) +
                  tb_length(velocity->angular) * world->bodies.frames[slot].reach;
    bool is_supported = body->colors || (body->vehicle && tb_standing_wheels(body->vehicle) > 0);
    bool is_resting = speed < (is_supported ? TB_REST_SPEED : TB_FREE_REST_SPEED);
    return is_resting ? tb_minf(velocity->rest_time + world->tick_time, TB_REST_TIME) : 0;
}

static void move_body(tb_world *world, uint32_t slot, uint32_t solver_body, tb_move *move) {
    tb_bodies *bodies = &world->bodies;
    const tb_solver_motion *motion = &world->plan.motions[solver_body];
    tb_vec3 travel = clear_travel(world, slot, motion->shift.linear, move);
    bodies->loads[slot].force = bodies->loads[slot].torque = tb_splat(0);
    if (bodies->records[slot].is_character) {
        return; // the mover places it
    }

    // The body turns about its centre of mass, which swings the pivot.
    tb_transform pose = tb_pose_of(world, slot);
    tb_quat rotation = world->plan.poses[solver_body].turn.rotation;
    rotation = tb_quat_dot(rotation, rotation) > 0.5f ? rotation : pose.rotation;
    tb_vec3 center = bodies->records[slot].local_center;
    tb_vec3 swing = tb_sub(tb_rotate(pose.rotation, center), tb_rotate(rotation, center));
    tb_place_body(world, slot, (tb_transform){tb_add(pose.position, tb_add(travel, swing)), rotation});

    bodies->velocities[slot].linear = motion->velocity.linear;
    bodies->velocities[slot].angular = motion->velocity.angular;
    if (world->options.sleep) {
        bodies->velocities[slot].rest_time = next_rest_time(world, slot, travel);
    }
}

static bool is_in_bounds(const tb_world *world, uint32_t slot) {
    tb_vec3 center = world->bodies.frames[slot].center;
    return tb_aabb_contains(world->options.bounds, (tb_aabb){center, center}) &&
           tb_largest(tb_abs(world->bodies.records[slot].pivot)) <= TB_MAX_DISTANCE;
}

static void fetch_ahead(const tb_world *world, size_t at, size_t end) {
    const uint32_t *slots = world->bodies.awake.items;
    if (at + 6 < end && world->bodies.records[slots[at + 6]].colliders) {
        tb_compound_prefetch(world->bodies.records[slots[at + 6]].colliders);
    }
    if (at + 3 < end && world->bodies.records[slots[at + 3]].colliders) {
        tb_compound_prefetch_shapes(world->bodies.records[slots[at + 3]].colliders, HULL_VERTEX_BYTES);
    }
}

static void move_range(void *context, size_t begin, size_t end, int seat_index) {
    const move_job *job = context;
    tb_seat *seat = &job->world->seats[seat_index];
    for (size_t i = begin; i < end; i++) {
        uint32_t slot = job->world->bodies.awake.items[i];
        fetch_ahead(job->world, i, end);
        if (job->notes) {
            tb_note_awake_pose(job->world, slot, &job->notes[i]);
        }
        move_body(job->world, slot, job->world->plan.solver_bodies[i], &job->moves[i]);
        job->moves[i].is_refitted = tb_refit_bounds(job->world, slot);
        if (!is_in_bounds(job->world, slot)) {
            seat->failed |= !tb_push(&seat->found, (tb_keyed){.key = job->world->bodies.records[slot].id});
        }
    }
}

bool tb_move_bodies(tb_world *world) {
    const tb_indices *awake = &world->bodies.awake;
    move_job job = {world, TB_NEW_RAW(&world->scratch, tb_move, awake->count), NULL};
    if (!job.moves) {
        return false;
    }
    job.notes = tb_prepare_awake_notes(world);
    tb_team_for(world->team, awake->count, BODY_GRAIN, move_range, &job);
    if (!tb_sweep_moving(world, job.moves)) {
        return false;
    }
    for (size_t i = 0; i < awake->count; i++) {
        if (job.moves[i].is_refitted) {
            tb_publish_bounds(world, awake->items[i]);
        }
    }
    return true;
}

bool tb_remove_strays(tb_world *world) {
    size_t count = 0;
    const tb_keyed *strays = tb_collect_found(world, &count);
    for (size_t i = 0; strays && i < count; i++) {
        tb_record_event(world, (tb_event){.kind = TB_EVENT_OUT_OF_BOUNDS, .body_a = (tb_body_id)strays[i].key});
        tb_body_remove(world, (tb_body_id)strays[i].key);
    }
    return strays != NULL;
}
