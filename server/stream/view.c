#include "server/stream/view.h"

// A walk over the joints of a body that enters or leaves.
typedef struct crossing {
    tb_view *view;
    bool is_told;
    bool failed;
} crossing;

static const tb_world *world_of(const tb_view *view) {
    return tb_simulation_world(view->census->simulation);
}

static bool holds(const tb_view *view, tb_body_id id) {
    return tb_keyed_find(&view->bodies, id) != NULL;
}

static bool holds_both(const tb_view *view, tb_body_id a, tb_body_id b) {
    return (a == 0 || holds(view, a)) && (b == 0 || holds(view, b));
}

static bool wants(const tb_view *view, tb_sighting *body) {
    const tb_interest *interest = view->interest;
    if (!interest->is_narrowed && !tb_is_partial(&interest->sight)) {
        return true;
    }
    if (!body) {
        return false;
    }
    tb_aabb bounds = tb_census_bounds(view->census, body);
    return tb_is_wanted(interest, view->has_center ? &view->center : NULL, body->id, bounds, body->layers) &&
           tb_would_see(&view->outlook, body->id, bounds, body->layers);
}

static bool wants_id(const tb_view *view, tb_body_id id) {
    return wants(view, tb_keyed_find(&view->census->bodies, id));
}

static bool set_waiting(tb_view *view, tb_view_member *member, tb_body_id id) {
    if (member->is_waiting) {
        return true;
    }
    member->is_waiting = true;
    return tb_push(&view->waiting, id);
}

bool tb_view_touch(tb_view *view, tb_body_id id) {
    tb_view_member *member = tb_keyed_find(&view->bodies, id);
    return !member || set_waiting(view, member, id);
}

static bool admit(tb_view *view, tb_body_id id) {
    tb_view_member *member = tb_keyed_add(&view->bodies, id);
    const tb_sighting *body = tb_keyed_find(&view->census->bodies, id);
    if (member && body) {
        member->teleports = body->teleports;
    }
    return member != NULL;
}

static void admit_joint(void *context, tb_joint_id id) {
    crossing *walk = context;
    tb_view *view = walk->view;
    const tb_joint_options *joint = tb_joint_get_options(world_of(view), id);
    if (holds_both(view, joint->body_a, joint->body_b) && !tb_keyed_find(&view->joints, id)) {
        tb_msg_Change change = {.which_kind = tb_msg_Change_joint_created_tag};
        tb_simulation_joint(view->census->simulation, id, &change.kind.joint_created);
        walk->failed |= !tb_keyed_add(&view->joints, id) || (walk->is_told && !tb_push(&view->changes, change));
    }
}

static void dismiss_joint(void *context, tb_joint_id id) {
    crossing *walk = context;
    tb_msg_Change change = {.which_kind = tb_msg_Change_joint_removed_tag, .kind.joint_removed = id};
    walk->failed |= tb_keyed_remove(&walk->view->joints, id) && !tb_push(&walk->view->changes, change);
}

static bool enter(tb_view *view, tb_body_id id, bool is_told) {
    if (!admit(view, id)) {
        return false;
    }
    if (is_told) {
        tb_msg_Change change = {.which_kind = tb_msg_Change_body_entered_tag};
        tb_simulation_body(view->census->simulation, id, &change.kind.body_entered);
        if (!tb_push(&view->changes, change) || !tb_view_touch(view, id)) {
            return false;
        }
    }
    crossing walk = {view, is_told, false};
    tb_body_visit_joints(world_of(view), id, admit_joint, &walk);
    return !walk.failed;
}

static bool leave(tb_view *view, tb_body_id id) {
    crossing walk = {view, true, false};
    tb_body_visit_joints(world_of(view), id, dismiss_joint, &walk);
    tb_keyed_remove(&view->bodies, id);
    return !walk.failed &&
           tb_push(&view->changes, (tb_msg_Change){.which_kind = tb_msg_Change_body_left_tag, .kind.body_left = id});
}

static bool review(tb_view *view, tb_body_id id) {
    bool is_wanted = wants_id(view, id);
    return is_wanted == holds(view, id) || (is_wanted ? enter(view, id, true) : leave(view, id));
}

static bool admit_all_wanted(tb_view *view, bool is_told) {
    for (size_t i = 0; i < view->census->bodies.count; i++) {
        tb_sighting *body = &view->census->bodies.items[i];
        if (wants(view, body) && !holds(view, body->id) && !enter(view, body->id, is_told)) {
            return false;
        }
    }
    return true;
}

static bool review_all(tb_view *view) {
    for (size_t i = view->bodies.count; i-- > 0;) {
        if (!review(view, (tb_body_id)view->bodies.index.keys.items[i])) {
            return false;
        }
    }
    return admit_all_wanted(view, true);
}

// This runs for every moving body in every view, so it looks each up only once.
static bool follow_body(tb_view *view, tb_sighting *body) {
    tb_view_member *member = tb_keyed_find(&view->bodies, body->id);
    if (wants(view, body)) {
        return member ? set_waiting(view, member, body->id) : enter(view, body->id, true);
    }
    return !member || leave(view, body->id);
}

// Returns whether it has moved, come or gone. One that is not seen would give itself away by what is around it.
static bool find_center(tb_view *view) {
    tb_body_id id = view->interest->center_body;
    bool had_center = view->has_center;
    tb_vec3 before = view->center;
    view->has_center = id != 0 && tb_sees(&view->outlook, id);
    view->center = view->has_center ? tb_body_get_state(world_of(view), id).pose.position : before;
    return view->has_center != had_center || !tb_is_zero(tb_sub(view->center, before));
}

// Whether a body that has not moved may have come into sight or gone out of it.
static bool has_sight_shifted(const tb_view *view, const tb_msg_Snapshot *changes) {
    const tb_sight *sight = &view->interest->sight;
    for (size_t i = 0; sight->has_radius && i < changes->bodies.count; i++) {
        if (tb_outlook_owns(&view->outlook, changes->bodies.items[i].id)) {
            return true;
        }
    }
    return tb_is_partial(sight) && changes->changes.count > 0;
}

bool tb_view_open(tb_view *view) {
    view->outlook = tb_outlook_of(view->census->simulation, &view->interest->sight);
    find_center(view);
    return admit_all_wanted(view, false);
}

static bool take_change(tb_view *view, const tb_msg_Change *change) {
    const tb_msg_Joint *joint = &change->kind.joint_created;
    bool passes = true;
    switch (change->which_kind) {
    case tb_msg_Change_body_created_tag:
        passes = wants_id(view, change->kind.body_created.id);
        if (passes && !admit(view, change->kind.body_created.id)) {
            return false;
        }
        break;
    case tb_msg_Change_body_updated_tag:
        passes = holds(view, change->kind.body_updated.id) && wants_id(view, change->kind.body_updated.id);
        break;
    case tb_msg_Change_body_removed_tag:
        passes = tb_keyed_remove(&view->bodies, change->kind.body_removed);
        break;
    case tb_msg_Change_joint_created_tag:
        passes = holds_both(view, joint->body_a_id, joint->body_b_id);
        if (passes && !tb_keyed_add(&view->joints, joint->id)) {
            return false;
        }
        break;
    case tb_msg_Change_joint_updated_tag:
        passes = tb_keyed_find(&view->joints, change->kind.joint_updated.id) != NULL;
        break;
    case tb_msg_Change_joint_removed_tag:
        passes = tb_keyed_remove(&view->joints, change->kind.joint_removed);
        break;
    default:
        break;
    }
    return !passes || tb_push(&view->changes, *change);
}

static bool concerns(const tb_view *view, tb_body_id id) {
    return id != 0 && (holds(view, id) || wants_id(view, id));
}

// A body that has just been removed may be spoken of by those who held it.
static bool may_name(const tb_view *view, tb_body_id id) {
    return id == 0 || !tb_is_partial(&view->interest->sight) ||
           (tb_body_exists(world_of(view), id) ? tb_sees(&view->outlook, id) : holds(view, id));
}

// Events that the frame had no room for might have concerned anyone, so they count as dropped in every view.
static void take_events(tb_view *view, const tb_event_log *events) {
    uint64_t kept[TB_EVENT_KIND_COUNT] = {0};
    for (size_t i = 0; view->events.kinds && i < events->kept.count; i++) {
        const tb_event *event = &events->kept.items[i];
        kept[event->kind]++;
        if ((concerns(view, event->body_a) || concerns(view, event->body_b)) && may_name(view, event->body_a) &&
            may_name(view, event->body_b)) {
            tb_event_log_add(&view->events, event);
        }
    }
    for (tb_event_kind kind = 0; view->events.kinds && kind < TB_EVENT_KIND_COUNT; kind++) {
        view->events.heard[kind] += events->heard[kind] - kept[kind];
    }
}

bool tb_view_follow(tb_view *view, const tb_turn_frame *frame) {
    const tb_msg_Snapshot *changes = frame->changes;
    view->outlook = tb_outlook_of(view->census->simulation, &view->interest->sight);
    bool has_moved = find_center(view) || has_sight_shifted(view, changes);
    take_events(view, frame->events);
    for (size_t i = 0; i < changes->changes.count; i++) {
        if (!take_change(view, &changes->changes.items[i])) {
            return false;
        }
    }
    if (has_moved && !review_all(view)) {
        return false;
    }
    for (size_t i = 0; i < view->census->moved.count; i++) {
        if (!follow_body(view, view->census->moved.items[i])) {
            return false;
        }
    }
    return true;
}

bool tb_view_detach(tb_view *view) {
    for (; view->detached_count < view->changes.count; view->detached_count++) {
        tb_msg_Change borrowed = view->changes.items[view->detached_count];
        if (!tb_copy_message(&tb_type_Change, &borrowed, &view->memory, &view->changes.items[view->detached_count])) {
            return false;
        }
    }
    return true;
}

void tb_view_clear_news(tb_view *view) {
    tb_array_free(&view->changes);
    view->detached_count = 0;
    tb_arena_free(&view->memory);
    tb_event_log_clear(&view->events);
}

void tb_view_narrow(const tb_view *view, tb_msg_Scene *scene) {
    size_t bodies = 0;
    for (size_t i = 0; i < scene->bodies.count; i++) {
        if (holds(view, scene->bodies.items[i].id)) {
            scene->bodies.items[bodies++] = scene->bodies.items[i];
        }
    }
    size_t joints = 0;
    for (size_t i = 0; i < scene->joints.count; i++) {
        if (tb_keyed_find(&view->joints, scene->joints.items[i].id)) {
            scene->joints.items[joints++] = scene->joints.items[i];
        }
    }
    scene->bodies.count = bodies;
    scene->joints.count = joints;
}

void tb_view_free(tb_view *view) {
    tb_view_clear_news(view);
    tb_keyed_free(&view->bodies);
    tb_keyed_free(&view->joints);
    tb_array_free(&view->waiting);
}
