#include "server/cli/watch_output.h"

#include "proto/codec.h"
#include "proto/decimal.h"
#include "server/cli/events.h"

#include <inttypes.h>
#include <stdio.h>

static void print_numbers(const char *key, const float *numbers, size_t count) {
    printf(", \"%s\": [", key);
    for (size_t i = 0; i < count; i++) {
        char text[TB_DECIMAL_SIZE];
        fwrite(text, 1, tb_format_float(numbers[i], text), stdout);
        fputs(i + 1 < count ? ", " : "]", stdout);
    }
}

static bool print_json_events(const tb_msg_Snapshot *snapshot, tb_error *error) {
    tb_arena arena = {0};
    bool is_encoded = true;
    fputs(", \"events\": [", stdout);
    for (size_t i = 0; is_encoded && i < snapshot->events.count; i++) {
        tb_bytes text;
        tb_arena_reset(&arena);
        is_encoded = tb_encode_json(&tb_type_Event, &snapshot->events.items[i], TB_JSON_FULL, &arena, &text, error);
        printf("%s%s", i > 0 ? ", " : "", is_encoded ? (const char *)text.data : "null");
    }
    putchar(']');
    if (snapshot->events_dropped) {
        printf(", \"events_dropped\": %" PRIu64, snapshot->events_dropped);
    }
    tb_arena_free(&arena);
    return is_encoded;
}

bool tb_print_watch_line(const tb_mirror *mirror, size_t bytes, bool with_velocities, const tb_msg_Snapshot *events,
                         tb_error *error) {
    printf("{\"tick\": %" PRIu64 ", \"bytes\": %zu, \"bodies\": [", mirror->tick, bytes);
    for (size_t i = 0; i < mirror->bodies.count; i++) {
        const tb_mirror_body *body = &mirror->bodies.items[i];
        printf("%s{\"id\": %" PRIu32, i > 0 ? ", " : "", body->id);
        print_numbers("position", body->position, TB_COUNT(body->position));
        print_numbers("rotation", body->rotation, TB_COUNT(body->rotation));
        if (with_velocities) {
            print_numbers("linear_velocity", body->linear_velocity, TB_COUNT(body->linear_velocity));
            print_numbers("angular_velocity", body->angular_velocity, TB_COUNT(body->angular_velocity));
        }
        putchar('}');
    }
    putchar(']');
    bool is_printed = !events || print_json_events(events, error);
    puts("}");
    return is_printed;
}

void tb_print_watch_heading(void) {
    printf("%8s %6s %10s %10s %10s  %-27s  %-7s %s\n", "tick", "id", "x", "y", "z", " rotation", "state", "name");
}

void tb_print_watch_rows(const tb_mirror *mirror, const tb_msg_Snapshot *snapshot) {
    for (size_t i = 0; i < snapshot->changes.count; i++) {
        const tb_msg_Change *change = &snapshot->changes.items[i];
        bool has_left = change->which_kind == tb_msg_Change_body_left_tag;
        if (has_left || change->which_kind == tb_msg_Change_body_removed_tag) {
            printf("%8" PRIu64 " %6" PRIu32 " %70s\n", snapshot->tick, change->kind.body_removed,
                   has_left ? "left" : "removed");
        }
    }
    for (size_t i = 0; i < snapshot->bodies.count; i++) {
        const tb_mirror_body *body = tb_mirror_find_body(mirror, snapshot->bodies.items[i].id);
        const float *position = body->position;
        const float *rotation = body->rotation;
        const char *state = body->sleeping ? "asleep" : "awake";
        char name[128];
        snprintf(name, sizeof name, "%s", body->definition->name ? body->definition->name : "");
        tb_make_printable(name);
        printf("%8" PRIu64 " %6" PRIu32 " %10.3f %10.3f %10.3f  %6.3f %6.3f %6.3f %6.3f  %-7s %s\n", snapshot->tick,
               body->id, position[0], position[1], position[2], rotation[0], rotation[1], rotation[2], rotation[3],
               body->definition->type == tb_msg_Body_Type_STATIC ? "static" : state, name);
    }
    tb_print_events(snapshot->events.items, snapshot->events.count, snapshot->events_dropped);
}
