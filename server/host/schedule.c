#include "server/host/schedule.h"

#include "sim/base/clock.h"

#include <math.h>

uint64_t tb_clock_owed(const tb_tick_clock *clock, double now) {
    uint64_t due = (uint64_t)(fmax(now - clock->origin, 0) * clock->hz);
    return due > clock->spent ? due - clock->spent : 0;
}

double tb_clock_next_due(const tb_tick_clock *clock) {
    return clock->origin + (double)(clock->spent + 1) / clock->hz;
}

void tb_clock_set_rate(tb_tick_clock *clock, double hz, double now) {
    double unspent = (now - clock->origin) * clock->hz - (double)clock->spent;
    *clock = (tb_tick_clock){.origin = now - unspent / hz, .hz = hz};
}

static void put(tb_schedule *schedule, size_t index, tb_alarm *alarm) {
    schedule->heap.items[index] = alarm;
    alarm->place = index + 1;
}

// Fills the hole at `index` with `alarm`, moving it up or down to where it belongs.
static void settle(tb_schedule *schedule, size_t index, tb_alarm *alarm) {
    tb_alarm **heap = schedule->heap.items;
    size_t count = schedule->heap.count;
    for (; index > 0 && alarm->time < heap[(index - 1) / 2]->time; index = (index - 1) / 2) {
        put(schedule, index, heap[(index - 1) / 2]);
    }
    for (size_t child = 2 * index + 1; child < count; child = 2 * index + 1) {
        child += child + 1 < count && heap[child + 1]->time < heap[child]->time;
        if (heap[child]->time >= alarm->time) {
            break;
        }
        put(schedule, index, heap[child]);
        index = child;
    }
    put(schedule, index, alarm);
}

static void ring_due_alarms(uv_timer_t *timer);

// Never for 0 ms, which libuv would run again in the same turn of the loop, ahead of all input.
static void arm_timer(tb_schedule *schedule) {
    if (schedule->heap.count) {
        double milliseconds = ceil((schedule->heap.items[0]->time - tb_seconds()) * 1000);
        uv_update_time(schedule->timer.loop);
        uv_timer_start(&schedule->timer, ring_due_alarms, (uint64_t)fmax(milliseconds, 1), 0);
    }
}

void tb_schedule_ring(tb_schedule *schedule) {
    double now = tb_seconds();
    while (schedule->heap.count && schedule->heap.items[0]->time < now) {
        tb_alarm *alarm = schedule->heap.items[0];
        tb_schedule_cancel(schedule, alarm);
        alarm->ring(alarm->context);
    }
}

static void ring_due_alarms(uv_timer_t *timer) {
    tb_schedule_ring(timer->data);
    arm_timer(timer->data);
}

bool tb_schedule_open(tb_schedule *schedule, uv_loop_t *loop, size_t capacity) {
    *schedule = (tb_schedule){0};
    uv_timer_init(loop, &schedule->timer);
    schedule->timer.data = schedule;
    return tb_reserve(&schedule->heap, capacity);
}

void tb_schedule_close(tb_schedule *schedule) {
    tb_array_free(&schedule->heap);
    uv_close((uv_handle_t *)&schedule->timer, NULL);
}

void tb_schedule_set(tb_schedule *schedule, tb_alarm *alarm, double time) {
    alarm->time = time;
    settle(schedule, alarm->place ? alarm->place - 1 : schedule->heap.count++, alarm);
    if (alarm->place == 1) {
        arm_timer(schedule);
    }
}

void tb_schedule_cancel(tb_schedule *schedule, tb_alarm *alarm) {
    if (!alarm->place) {
        return;
    }
    tb_alarm *last = schedule->heap.items[--schedule->heap.count];
    if (last != alarm) {
        settle(schedule, alarm->place - 1, last);
    }
    alarm->place = 0;
    if (schedule->heap.count == 0) {
        uv_timer_stop(&schedule->timer);
    }
}
