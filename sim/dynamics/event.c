#include "sim/dynamics/event.h"

#include "sim/dynamics/store.h"

void tb_world_watch(tb_world *world, uint32_t kinds) {
    world->watched = kinds | 1U << TB_EVENT_JOINT_BROKEN | 1U << TB_EVENT_OUT_OF_BOUNDS | 1U << TB_EVENT_GRAB |
                     1U << TB_EVENT_RELEASE;
}

void tb_record_event(tb_world *world, tb_event event) {
    if (tb_is_watched(world, event.kind)) {
        event.tick = world->tick;
        world->failed |= !tb_push(&world->events, event);
    }
}

static int compare_events(const void *first, const void *second) {
    const tb_event *a = first;
    const tb_event *b = second;
    const uint64_t keys[][2] = {
        {a->tick, b->tick}, {a->kind, b->kind}, {a->body_a, b->body_a}, {a->body_b, b->body_b}, {a->joint, b->joint}};
    for (size_t i = 0; i < TB_COUNT(keys); i++) {
        if (keys[i][0] != keys[i][1]) {
            return keys[i][0] < keys[i][1] ? -1 : 1;
        }
    }
    return 0;
}

void tb_sort_events(tb_world *world) {
    size_t fresh = world->events.count - world->sorted_events;
    if (fresh > 1) {
        qsort(world->events.items + world->sorted_events, fresh, sizeof(tb_event), compare_events);
    }
    world->sorted_events = world->events.count;
}

const tb_event *tb_world_events(tb_world *world, size_t *count) {
    tb_sort_events(world);
    *count = world->events.count;
    return world->events.items;
}

void tb_world_clear_events(tb_world *world) {
    world->events.count = world->sorted_events = 0;
}
