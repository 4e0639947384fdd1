#include "sim/scene/events.h"

#include "sim/scene/records.h"

// The protocol's kinds are the engine's in the same order, after ALL. Those of players follow, and are the server's.
_Static_assert((int)tb_msg_Event_Kind_OUT_OF_BOUNDS == TB_EVENT_OUT_OF_BOUNDS + 1 &&
                   (int)tb_msg_Event_Kind_PLAYER_JOINED == TB_EVENT_KIND_COUNT + 1,
               "event.proto and event.h must agree");

static bool includes(tb_event_kinds kinds, tb_event_kind kind) {
    return kinds >> kind & 1;
}

tb_event_kinds tb_event_kinds_of(const tb_msg_Event_Kind *list, size_t count) {
    tb_event_kinds kinds = 0;
    for (size_t i = 0; i < count; i++) {
        kinds |= list[i] == tb_msg_Event_Kind_ALL ? (1U << _tb_msg_Event_Kind_MAX) - 1 : 1U << (list[i] - 1);
    }
    return kinds;
}

void tb_simulation_listen(tb_simulation *simulation, tb_listener listener) {
    simulation->listener = listener;
    tb_world_watch(simulation->world, listener.kinds);
}

// A broken joint needs nothing here, since its record is kept until the changes are next taken.
void tb_drain_events(tb_simulation *simulation) {
    const tb_listener *listener = &simulation->listener;
    size_t count = 0;
    const tb_event *events = tb_world_events(simulation->world, &count);
    for (size_t i = 0; i < count; i++) {
        if (events[i].kind == TB_EVENT_OUT_OF_BOUNDS) {
            tb_remove_body(simulation, events[i].body_a);
        } else if (events[i].kind == TB_EVENT_GRAB || events[i].kind == TB_EVENT_RELEASE) {
            tb_list_as_updated(simulation, events[i].body_a);
        }
        if (includes(listener->kinds, events[i].kind)) {
            listener->hear(listener->context, &events[i]);
        }
    }
    tb_world_clear_events(simulation->world);
}

void tb_event_log_add(void *log, const tb_event *event) {
    tb_event_log *self = log;
    if (includes(self->kinds, event->kind) && ++self->heard[event->kind] <= self->limit) {
        (void)tb_push(&self->kept, *event);
    }
}

uint64_t tb_event_log_count(const tb_event_log *log, tb_event_kinds kinds) {
    uint64_t count = 0;
    for (tb_event_kind kind = 0; kind < TB_EVENT_KIND_COUNT; kind++) {
        count += includes(kinds, kind) ? log->heard[kind] : 0;
    }
    return count;
}

void tb_event_log_clear(tb_event_log *log) {
    tb_array_free(&log->kept);
    memset(log->heard, 0, sizeof log->heard);
}

static tb_msg_Event describe(const tb_event *event) {
    tb_msg_Event message = {
        .tick = event->tick,
        .kind = (tb_msg_Event_Kind)(event->kind + 1),
        .body_a_id = event->body_a,
        .has_body_b_id = event->body_b != 0,
        .body_b_id = event->body_b,
        .has_joint_id = event->joint != 0,
        .joint_id = event->joint,
    };
    if (event->kind == TB_EVENT_CONTACT_BEGIN || event->kind == TB_EVENT_HIT) {
        TB_SET_VEC3(&message, point, event->point);
        TB_SET_VEC3(&message, normal, event->normal);
        message.has_speed = message.has_impulse = true;
        message.speed = event->speed;
        message.impulse = event->impulse;
    }
    return message;
}

bool tb_put_events_in_snapshot(const tb_event_log *log, tb_event_kinds kinds, tb_arena *arena,
                               tb_msg_Snapshot *snapshot, tb_error *error) {
    uint64_t heard = tb_event_log_count(log, kinds);
    size_t room = heard < log->kept.count ? (size_t)heard : log->kept.count;
    tb_msg_Event *events = TB_NEW_RAW(arena, tb_msg_Event, room);
    if (!events) {
        return tb_fail_memory(error);
    }
    size_t count = 0;
    for (size_t i = 0; i < log->kept.count; i++) {
        if (includes(kinds, log->kept.items[i].kind)) {
            events[count++] = describe(&log->kept.items[i]);
        }
    }
    snapshot->events.items = events;
    snapshot->events.count = snapshot->events.capacity = count;
    snapshot->events_dropped = heard - count;
    snapshot->has_events_dropped = heard > count;
    return true;
}

bool tb_put_events_in_state(const tb_event_log *log, tb_arena *arena, tb_msg_State *state, tb_error *error) {
    tb_msg_Snapshot holder = {0};
    if (!tb_put_events_in_snapshot(log, log->kinds, arena, &holder, error)) {
        return false;
    }
    state->events.items = holder.events.items;
    state->events.count = state->events.capacity = holder.events.count;
    state->events_dropped = holder.events_dropped;
    state->has_events_dropped = holder.has_events_dropped;
    return true;
}
