// The commands that show what the engine has worked out: bodies' measures, their level sets, and contacts.
#include "sim/scene/command.h"

#include "sim/dynamics/contact_state.h"
#include "sim/scene/limits.h"

enum {
    DEFAULT_MAX_POINTS = 1024
};

// Leaves the plan without a body if the command names none.
static bool plan_subject(const tb_batch *batch, const char *name, tb_body_id id, tb_command_plan *plan,
                         tb_error *error) {
    if (!name && !id) {
        return true;
    }
    const tb_body_record *record = tb_batch_find_body(batch, name, id, error);
    plan->body = record ? record->message.id : 0;
    return record != NULL;
}

static bool check_sees_all(const tb_batch *batch, tb_error *error) {
    return !batch->outlook || tb_fail(error, TB_FORBIDDEN, "it may tell of any body, and the token sees only some");
}

bool tb_check_get_measures(tb_batch *batch, const tb_msg_Command *command, tb_command_plan *plan, tb_error *error) {
    const tb_msg_GetMeasures *get = &command->action.get_measures;
    if (!plan_subject(batch, get->body, get->body_id, plan, error) || (!plan->body && !check_sees_all(batch, error))) {
        return false;
    }
    size_t count = plan->body ? 1 : tb_world_count(batch->simulation->world).bodies + batch->bodies.created_count;
    return tb_batch_count_answer(batch, count * sizeof(tb_msg_BodyMeasures), error);
}

// The name of a mesh lasts as long as the simulation.
static tb_msg_BodyMeasures measure(const tb_simulation *simulation, const tb_body_record *record) {
    tb_mass mass = tb_reported_mass(record);
    tb_msg_BodyMeasures measures = {
        .body_id = record->message.id,
        .mass = mass.mass,
        .error = record->colliders->error,
        .complex_triangles = tb_count_complex_triangles(record),
        .complex_mesh = record->complex ? record->complex->messages[0].shape.triangle_mesh.mesh : NULL,
    };
    tb_transform pose = tb_body_get_state(simulation->world, record->message.id).pose;
    TB_SET_VEC3(&measures, center_of_mass, mass.center);
    TB_SET_VEC3(&measures, world_center_of_mass, tb_transform_point(pose, mass.center));
    return measures;
}

void tb_answer_get_measures(tb_batch *batch, const tb_msg_Command *command, const tb_command_plan *plan,
                            tb_msg_CommandResult *result) {
    (void)command;
    const tb_simulation *simulation = batch->simulation;
    size_t first = plan->body ? tb_find_slot(simulation, plan->body) : 0;
    size_t end = plan->body ? first + 1 : simulation->slots.count;
    if (!tb_reserve_in(batch->arena, &result->measures, end > first ? end - first : 1)) {
        (void)tb_fail_memory(&batch->step_error);
        return;
    }
    for (size_t i = first; i < end; i++) {
        const tb_body_record *record = tb_body_in_slot(simulation, i);
        if (record) {
            result->measures.items[result->measures.count++] = measure(simulation, record);
        }
    }
}

bool tb_check_get_level_sets(tb_batch *batch, const tb_msg_Command *command, tb_command_plan *plan, tb_error *error) {
    const tb_msg_GetLevelSets *get = &command->action.get_level_sets;
    const tb_body_record *record = tb_batch_find_body(batch, get->body, get->body_id, error);
    if (!record) {
        return false;
    }
    plan->body = record->message.id;
    const tb_compound *compound = record->colliders->compound;
    size_t size = 0;
    for (uint32_t i = 0; i < compound->count; i++) {
        const tb_shape *shape = &compound->colliders[i].shape;
        if (shape->kind == TB_LEVEL_SET) {
            const uint32_t *counts = tb_level_set_grid(shape->level_set.set)->counts;
            size += sizeof(float) * counts[0] * counts[1] * counts[2];
        }
    }
    return tb_batch_count_answer(batch, size, error);
}

void tb_answer_get_level_sets(tb_batch *batch, const tb_msg_Command *command, const tb_command_plan *plan,
                              tb_msg_CommandResult *result) {
    (void)command;
    const tb_body_record *record = tb_body_with_id(batch->simulation, plan->body);
    for (uint32_t i = 0; record && i < record->colliders->compound->count; i++) {
        const tb_shape *shape = &record->colliders->compound->colliders[i].shape;
        if (shape->kind != TB_LEVEL_SET) {
            continue;
        }
        tb_msg_CookedLevelSet grid = {.resolution = record->colliders->messages[i].shape.level_set.resolution};
        if (!tb_describe_level_set(shape->level_set.set, batch->arena, &grid) ||
            !tb_push_in(batch->arena, &result->level_sets, grid)) {
            (void)tb_fail_memory(&batch->step_error);
            return;
        }
    }
}

bool tb_check_get_contacts(tb_batch *batch, const tb_msg_Command *command, tb_command_plan *plan, tb_error *error) {
    const tb_msg_GetContacts *get = &command->action.get_contacts;
    if (get->has_max_points && (get->max_points < 1 || get->max_points > TB_MAX_BATCH_HITS)) {
        return tb_fail(error, TB_INVALID, "max_points is %u, but must be from 1 to %d", get->max_points,
                       TB_MAX_BATCH_HITS);
    }
    return check_sees_all(batch, error) && plan_subject(batch, get->body, get->body_id, plan, error);
}

static tb_msg_ContactPoint describe_point(const tb_touch_point *touch) {
    tb_msg_ContactPoint point = {.body_a_id = touch->body_a,
                                 .body_b_id = touch->body_b,
                                 .impulse = touch->impulse,
                                 .separation = touch->separation};
    TB_SET_VEC3(&point, point, touch->point);
    TB_SET_VEC3(&point, normal, tb_add(touch->normal, tb_splat(0))); // with no negative zero
    return point;
}

// It looks for one point more than it may list, which tells whether there are more.
static bool list_contacts(tb_batch *batch, tb_body_id body, size_t most, tb_msg_ContactList *list) {
    tb_arena_reset(&batch->scratch);
    tb_touch_point *found = TB_NEW_RAW(&batch->scratch, tb_touch_point, most + 1);
    size_t count = 0;
    if (!found || !tb_world_list_touch_points(batch->simulation->world, body, found, most + 1, &count) ||
        !tb_reserve_in(batch->arena, &list->points, count)) {
        return false;
    }
    list->truncated = count > most;
    for (size_t i = 0; i < count - list->truncated; i++) {
        list->points.items[list->points.count++] = describe_point(&found[i]);
    }
    batch->queries.listed_count += list->points.count;
    return true;
}

void tb_answer_get_contacts(tb_batch *batch, const tb_msg_Command *command, const tb_command_plan *plan,
                            tb_msg_CommandResult *result) {
    size_t asked = TB_GET(&command->action.get_contacts, max_points, DEFAULT_MAX_POINTS);
    size_t room = TB_MAX_BATCH_HITS - batch->queries.listed_count;
    result->has_contacts = true;
    if (batch->stop && atomic_load(batch->stop)) {
        tb_error_set(&batch->step_error, TB_UNAVAILABLE, "stopped before this query");
    } else if (!list_contacts(batch, plan->body, asked < room ? asked : room, &result->contacts)) {
        (void)tb_fail_memory(&batch->step_error);
    }
}
