#include "server/cli/events.h"

#include "proto/fields.h"

#include <inttypes.h>
#include <stdio.h>

bool tb_set_event_kinds(const tb_flag *flag, const char *text, tb_error *error) {
    tb_msg_Subscribe asked = {0};
    tb_arena scratch = {0};
    bool is_read = tb_set_field(&tb_type_Subscribe, &asked, "events", text, &scratch, error);
    *(tb_event_kinds *)flag->target |= tb_event_kinds_of(asked.events.items, asked.events.count);
    tb_arena_free(&scratch);
    return is_read || tb_fail_without_place(error);
}

static void print_event(const tb_msg_Event *event) {
    const tb_field *kind = tb_field_numbered(&tb_type_Event, tb_msg_Event_kind_tag);
    printf("%8" PRIu64 " %6" PRIu32 "  %s", event->tick, event->body_a_id, tb_enum_name(kind, event->kind));
    if (event->has_body_b_id) {
        printf(" with %" PRIu32, event->body_b_id);
    }
    if (event->player) {
        printf(" %s", event->player);
    }
    if (event->has_joint_id) {
        printf(", joint %" PRIu32, event->joint_id);
    }
    if (event->point_count) {
        printf(" at %.3f %.3f %.3f, %.3f m/s, %.4g N s", event->point[0], event->point[1], event->point[2],
               event->speed, event->impulse);
    }
    putchar('\n');
}

void tb_print_events(const tb_msg_Event *events, size_t count, uint64_t dropped) {
    for (size_t i = 0; i < count; i++) {
        print_event(&events[i]);
    }
    if (dropped) {
        printf("events dropped: %" PRIu64 "\n", dropped);
    }
}
