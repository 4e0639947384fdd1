// The commands that ask where bodies are.
#include "sim/scene/command.h"

#include "sim/base/ids.h"
#include "sim/dynamics/check.h"
#include "sim/dynamics/query.h"
#include "sim/scene/limits.h"

#include <inttypes.h>

enum {
    DEFAULT_MAX_HITS = 1024
};

// No two points within reach are farther apart than this.
#define LONGEST_QUERY (8 * TB_MAX_DISTANCE)

// A checked query.
typedef struct tb_query {
    tb_query_filter filter;
    tb_ray path; // its origin is that of the shape, or the point
    tb_shape shape;
    tb_quat rotation;
    uint32_t max_hits; // 0 if only the nearest is wanted
    double tick;       // if the filter has a past
} tb_query;

static bool read_ignored(tb_batch *batch, const tb_msg_QueryFilter *message, tb_query_filter *filter, tb_error *error) {
    size_t count = message->ignore.count + message->ignore_ids.count;
    if (count == 0) {
        return true;
    }
    tb_body_id *ids = TB_NEW(&batch->queries.memory, tb_body_id, count);
    if (!ids) {
        return tb_fail_memory(error);
    }
    for (size_t i = 0; i < message->ignore.count; i++) {
        const char *name = message->ignore.items[i];
        const tb_body_record *record = tb_batch_find_body(batch, name ? name : "", 0, error);
        if (!record) {
            return tb_fail_at(error, "filter.ignore[%zu]", i);
        }
        ids[i] = record->message.id;
    }
    for (size_t i = 0; i < message->ignore_ids.count; i++) {
        ids[message->ignore.count + i] = message->ignore_ids.items[i];
    }
    tb_sort_ids(ids, count);
    filter->ignored = ids;
    filter->ignored_count = count;
    return true;
}

static bool read_types(const tb_msg_QueryFilter *message, tb_query_filter *filter, tb_error *error) {
    static const uint8_t bits[] = {
        [tb_msg_Body_Type_DYNAMIC] = 1 << TB_DYNAMIC,
        [tb_msg_Body_Type_STATIC] = 1 << TB_STATIC,
        [tb_msg_Body_Type_KINEMATIC] = 1 << TB_KINEMATIC,
    };
    filter->types = message->types.count ? 0 : filter->types;
    for (size_t i = 0; i < message->types.count; i++) {
        unsigned type = message->types.items[i];
        if (type >= TB_COUNT(bits)) {
            return tb_fail(error, TB_INVALID, "filter.types[%zu]: there is no type of body numbered %u", i, type);
        }
        filter->types |= bits[type];
    }
    return true;
}

// A body of the past must be seen both as it is and as it was.
static bool is_seen(const void *outlook, tb_body_id body, const tb_compound *colliders, tb_transform pose) {
    return tb_sees(outlook, body) &&
           tb_would_see(outlook, body, tb_bounds_for_sight(colliders, pose), tb_layers_for_sight(colliders));
}

// Gives the plan a query with this filter. NULL, with `error` set, on failure.
static tb_query *begin_query(tb_batch *batch, const tb_msg_QueryFilter *filter, bool complex, tb_command_plan *plan,
                             tb_error *error) {
    tb_query *query = TB_NEW(&batch->queries.memory, tb_query, 1);
    if (!query) {
        (void)tb_fail_memory(error);
        return NULL;
    }
    plan->query = query;
    query->filter = tb_query_defaults();
    query->filter.mask = filter->has_mask ? filter->mask : query->filter.mask;
    query->filter.sensors = filter->sensors;
    query->filter.complex = complex;
    query->filter.admits = batch->outlook ? is_seen : NULL;
    query->filter.context = batch->outlook;
    return read_types(filter, &query->filter, error) && read_ignored(batch, filter, &query->filter, error) ? query
                                                                                                           : NULL;
}

static bool read_max_distance(bool is_given, float distance, tb_query *query, tb_error *error) {
    query->path.max_distance = is_given ? tb_minf(distance, LONGEST_QUERY) : LONGEST_QUERY;
    return !is_given || distance >= 0 ||
           tb_fail(error, TB_INVALID, "max_distance is %g, and must not be negative", distance);
}

// Makes room for one hit more, which tells whether there are more.
static bool read_max_hits(tb_batch *batch, bool all, bool is_given, uint32_t most, tb_query *query, tb_error *error) {
    if (!all) {
        return !is_given || tb_fail(error, TB_INVALID, "max_hits means nothing without \"all\": true");
    }
    query->max_hits = is_given ? most : DEFAULT_MAX_HITS;
    if (query->max_hits < 1 || query->max_hits > TB_MAX_BATCH_HITS) {
        return tb_fail(error, TB_INVALID, "max_hits is %u, but must be from 1 to %d", most, TB_MAX_BATCH_HITS);
    }
    return tb_reserve_in(&batch->queries.memory, &batch->queries.hits, (size_t)query->max_hits + 1) ||
           tb_fail_memory(error);
}

static bool check_recent(tb_tick_range range, double tick, tb_code code, tb_error *error) {
    if (range.oldest > range.newest) {
        return tb_fail(error, TB_UNAVAILABLE, "at_tick: the world has no past to ask about");
    }
    return (tick >= (double)range.oldest && tick <= (double)range.newest) ||
           tb_fail(error, code, "at_tick is %.15g, but must be from %" PRIu64 " to the present, %" PRIu64, tick,
                   range.oldest, range.newest);
}

static bool read_tick(tb_batch *batch, bool is_given, double tick, tb_query *query, tb_error *error) {
    query->filter.past = is_given ? &batch->queries.past : NULL;
    query->tick = tick;
    return !is_given ||
           check_recent(tb_world_past_range(batch->simulation->world, batch->ticks), tick, TB_INVALID, error);
}

static bool read_origin(const char *field, tb_vec3 origin, tb_query *query, tb_error *error) {
    query->path.origin = origin;
    return tb_check_vector(field, origin, TB_MAX_DISTANCE, error);
}

static tb_hull *make_hull(void *context, const tb_vec3 *points, size_t count, tb_error *error) {
    tb_batch_queries *queries = context;
    if (!tb_reserve_in(&queries->memory, &queries->hulls, queries->hulls.count + 1)) {
        (void)tb_fail_memory(error);
        return NULL;
    }
    tb_hull *hull = tb_hull_create(points, count, TB_HULL_MAX_VERTICES, error);
    if (hull) {
        queries->hulls.items[queries->hulls.count++] = hull;
    }
    return hull;
}

static bool read_collider(tb_batch *batch, const tb_msg_Collider *message, tb_collider *collider, tb_error *error) {
    const uint32_t convex = 1U << tb_msg_Collider_sphere_tag | 1U << tb_msg_Collider_box_tag |
                            1U << tb_msg_Collider_capsule_tag | 1U << tb_msg_Collider_tapered_capsule_tag |
                            1U << tb_msg_Collider_cylinder_tag | 1U << tb_msg_Collider_convex_tag;
    if (message->which_shape >= 32 || !(convex >> message->which_shape & 1)) {
        return tb_fail(error, TB_INVALID, "it must be a sphere, box, capsule, tapered_capsule, cylinder or convex");
    }
    tb_geometry_source source = {.hull = make_hull, .context = &batch->queries};
    return tb_collider_from_message(message, &source, collider, error) && tb_check_pose(collider->pose, error) &&
           tb_check_query_shape(&collider->shape, error);
}

static bool read_shape(tb_batch *batch, const tb_msg_Collider *message, tb_transform pose, tb_query *query,
                       tb_error *error) {
    tb_collider collider;
    if (!read_collider(batch, message, &collider, error)) {
        return tb_fail_at(error, "shape");
    }
    if (!tb_normalize_rotation(&pose.rotation, error) || !tb_check_pose(pose, error)) {
        return false;
    }
    pose = tb_transform_mul(pose, collider.pose);
    query->shape = collider.shape;
    query->rotation = pose.rotation;
    return read_origin("position", pose.position, query, error);
}

bool tb_check_raycast(tb_batch *batch, const tb_msg_Command *command, tb_command_plan *plan, tb_error *error) {
    const tb_msg_Raycast *ask = &command->action.raycast;
    tb_query *query = begin_query(batch, &ask->filter, ask->complex, plan, error);
    return query && read_tick(batch, ask->has_at_tick, ask->at_tick, query, error) &&
           read_origin("origin", TB_GET_VEC3(ask, origin, tb_splat(0)), query, error) &&
           tb_read_direction("direction", TB_GET_VEC3(ask, direction, tb_splat(0)), &query->path.direction, error) &&
           read_max_distance(ask->has_max_distance, ask->max_distance, query, error) &&
           read_max_hits(batch, ask->all, ask->has_max_hits, ask->max_hits, query, error);
}

bool tb_check_shape_cast(tb_batch *batch, const tb_msg_Command *command, tb_command_plan *plan, tb_error *error) {
    const tb_msg_ShapeCast *ask = &command->action.shape_cast;
    tb_query *query = begin_query(batch, &ask->filter, ask->complex, plan, error);
    return query && read_tick(batch, ask->has_at_tick, ask->at_tick, query, error) &&
           read_shape(batch, &ask->shape, TB_GET_POSE(ask, TB_TRANSFORM_IDENTITY), query, error) &&
           tb_read_direction("direction", TB_GET_VEC3(ask, direction, tb_splat(0)), &query->path.direction, error) &&
           read_max_distance(ask->has_max_distance, ask->max_distance, query, error) &&
           read_max_hits(batch, ask->all, ask->has_max_hits, ask->max_hits, query, error);
}

bool tb_check_overlap(tb_batch *batch, const tb_msg_Command *command, tb_command_plan *plan, tb_error *error) {
    const tb_msg_Overlap *ask = &command->action.overlap;
    tb_query *query = begin_query(batch, &ask->filter, ask->complex, plan, error);
    return query && read_tick(batch, ask->has_at_tick, ask->at_tick, query, error) &&
           read_shape(batch, &ask->shape, TB_GET_POSE(ask, TB_TRANSFORM_IDENTITY), query, error) &&
           read_max_hits(batch, true, ask->has_max_hits, ask->max_hits, query, error);
}

bool tb_check_closest_point(tb_batch *batch, const tb_msg_Command *command, tb_command_plan *plan, tb_error *error) {
    const tb_msg_ClosestPoint *ask = &command->action.closest_point;
    tb_query *query = begin_query(batch, &ask->filter, ask->complex, plan, error);
    return query && read_tick(batch, ask->has_at_tick, ask->at_tick, query, error) &&
           read_origin("point", TB_GET_VEC3(ask, point, tb_splat(0)), query, error) &&
           read_max_distance(ask->has_max_distance, ask->max_distance, query, error) &&
           read_max_hits(batch, ask->all, ask->has_max_hits, ask->max_hits, query, error);
}

static size_t find_hits(const tb_world *world, pb_size_t action, const tb_query *query, tb_hit *hits, size_t capacity) {
    const tb_query_filter *filter = &query->filter;
    tb_ray path = query->path;
    switch (action) {
    case tb_msg_Command_raycast_tag:
        return tb_world_raycast(world, path, filter, hits, capacity);
    case tb_msg_Command_shape_cast_tag:
        return tb_world_shape_cast(world, &query->shape, query->rotation, path, filter, hits, capacity);
    case tb_msg_Command_overlap_tag:
        return tb_world_overlap(world, &query->shape, (tb_transform){path.origin, query->rotation}, filter, hits,
                                capacity);
    default:
        return tb_world_closest_point(world, path.origin, path.max_distance, filter, hits, capacity);
    }
}

// Adding 0 turns a negative zero, which JSON would spell out, into a plain one.
static tb_msg_Hit describe_hit(const tb_hit *hit) {
    tb_msg_Hit message = {.body_id = hit->body, .distance = hit->distance + 0.0f, .collider = hit->collider};
    message.has_triangle = hit->triangle != TB_NONE;
    message.triangle = message.has_triangle ? hit->triangle : 0;
    if (!tb_is_zero(hit->normal)) {
        TB_SET_VEC3(&message, point, tb_add(hit->point, tb_splat(0)));
        TB_SET_VEC3(&message, normal, tb_add(hit->normal, tb_splat(0)));
    }
    return message;
}

static void list_hits(tb_batch *batch, pb_size_t action, const tb_query *query, tb_msg_HitList *list) {
    size_t room = TB_MAX_BATCH_HITS - batch->queries.listed_count;
    size_t most = query->max_hits < room ? query->max_hits : room;
    tb_hit *hits = batch->queries.hits.items;
    size_t count = find_hits(batch->simulation->world, action, query, hits, most + 1);
    list->truncated = count > most;
    count -= list->truncated;
    if (!tb_reserve_in(batch->arena, &list->hits, count)) {
        (void)tb_fail_memory(&batch->step_error);
        return;
    }
    for (size_t i = 0; i < count; i++) {
        list->hits.items[list->hits.count++] = describe_hit(&hits[i]);
    }
    batch->queries.listed_count += count;
}

// Steps of the same batch may have used up the memory for the past.
static bool recall(tb_batch *batch, double tick) {
    const tb_world *world = batch->simulation->world;
    return check_recent(tb_world_past_range(world, 0), tick, TB_UNAVAILABLE, &batch->step_error) &&
           (tb_world_recall(world, tick, &batch->queries.past) || tb_fail_memory(&batch->step_error));
}

void tb_answer_query(tb_batch *batch, const tb_msg_Command *command, const tb_command_plan *plan,
                     tb_msg_CommandResult *result) {
    tb_hit hit;
    if (batch->stop && atomic_load(batch->stop)) {
        tb_error_set(&batch->step_error, TB_UNAVAILABLE, "stopped before this query");
    } else if (plan->query->filter.past && !recall(batch, plan->query->tick)) {
        return;
    } else if (plan->query->max_hits) {
        result->has_all = true;
        list_hits(batch, command->which_action, plan->query, &result->all);
    } else if (find_hits(batch->simulation->world, command->which_action, plan->query, &hit, 1)) {
        result->has_hit = true;
        result->hit = describe_hit(&hit);
    }
}

bool tb_asks_about_past(const tb_msg_Command *command) {
    switch (command->which_action) {
    case tb_msg_Command_raycast_tag:
        return command->action.raycast.has_at_tick;
    case tb_msg_Command_shape_cast_tag:
        return command->action.shape_cast.has_at_tick;
    case tb_msg_Command_overlap_tag:
        return command->action.overlap.has_at_tick;
    default:
        return command->which_action == tb_msg_Command_closest_point_tag && command->action.closest_point.has_at_tick;
    }
}

void tb_free_queries(tb_batch *batch) {
    for (size_t i = 0; i < batch->queries.hulls.count; i++) {
        tb_hull_release(batch->queries.hulls.items[i]);
    }
    tb_arena_free(&batch->queries.memory);
    tb_recollection_free(&batch->queries.past);
}
