#include "server/cli/recorder.h"

#include "server/cli/offline.h"

#include <errno.h>
#include <string.h>

static const tb_series *const series_of[TB_RECORD_COUNT] = {
    [TB_RECORD_TRAJECTORY] = &tb_trajectory_series,
    [TB_RECORD_CONTACTS] = &tb_contact_series,
    [TB_RECORD_JOINTS] = &tb_joint_series,
};

// A device or a pipe has no extension.
static bool is_sheet(const char *path) {
    return tb_has_extension(path, ".csv") || tb_has_extension(path, ".jsonl") || tb_has_extension(path, ".ndjson") ||
           tb_has_extension(path, "");
}

bool tb_set_sheet_path(const tb_flag *flag, const char *text, tb_error *error) {
    return is_sheet(text) ? tb_set_text(flag, text, error)
                          : tb_fail(error, TB_INVALID, "\"%s\" does not end in .csv or .jsonl", text);
}

bool tb_set_trajectory_path(const tb_flag *flag, const char *text, tb_error *error) {
    return is_sheet(text) || tb_has_extension(text, ".glb")
               ? tb_set_text(flag, text, error)
               : tb_fail(error, TB_INVALID, "\"%s\" does not end in .csv, .jsonl or .glb", text);
}

static bool add_choice(const tb_flag *flag, tb_choice choice, tb_error *error) {
    tb_selection *selection = flag->target;
    return tb_push(&selection->choices, choice) || tb_fail_memory(error);
}

bool tb_choose_body(const tb_flag *flag, const char *text, tb_error *error) {
    return add_choice(flag, (tb_choice){.pattern = text}, error);
}

bool tb_choose_body_id(const tb_flag *flag, const char *text, tb_error *error) {
    uint64_t id = 0;
    return tb_set_number(&(tb_flag){.target = &id, .min = 1, .max = UINT32_MAX}, text, error) &&
           add_choice(flag, (tb_choice){.id = (tb_body_id)id}, error);
}

static bool open_record(tb_record *record, const tb_series *series, const tb_simulation *simulation, tb_error *error) {
    if (!tb_open_output(&record->output, record->path, error)) {
        return false;
    }
    if (series && tb_has_extension(record->path, ".glb")) {
        record->animation = tb_animation_create(simulation);
        return record->animation || tb_fail_memory(error);
    }
    if (series) {
        tb_sheet_format format = tb_has_extension(record->path, ".csv") ? TB_SHEET_CSV : TB_SHEET_JSON_LINES;
        record->sheet = (tb_sheet){record->output.stream, format, series->columns};
        tb_sheet_begin(&record->sheet);
    }
    return true;
}

bool tb_recorder_open(tb_recorder *recorder, const tb_simulation *simulation, tb_error *error) {
    for (int i = 0; i < TB_RECORD_COUNT; i++) {
        if (recorder->records[i].path && !open_record(&recorder->records[i], series_of[i], simulation, error)) {
            return false;
        }
    }
    return recorder->selection.choices.count == 0 || tb_selection_update(&recorder->selection, simulation) ||
           tb_fail_memory(error);
}

bool tb_recorder_check_choices(const tb_recorder *recorder, tb_error *error) {
    const tb_selection *selection = &recorder->selection;
    for (size_t i = 0; i < selection->choices.count; i++) {
        const tb_choice *choice = &selection->choices.items[i];
        if (!choice->has_matched) {
            return choice->pattern ? tb_fail(error, TB_NOT_FOUND, "there is no body named \"%s\"", choice->pattern)
                                   : tb_fail(error, TB_NOT_FOUND, "there is no body with the id %u", choice->id);
        }
    }
    return true;
}

// A full disk or a closed pipe should end a long run now, and not when it is over.
static bool check_stream(FILE *stream, tb_error *error) {
    return !ferror(stream) || tb_fail(error, TB_INTERNAL, "%s", strerror(errno));
}

static bool sample(tb_recorder *recorder, tb_record_kind kind, const tb_simulation *simulation, tb_error *error) {
    tb_record *record = &recorder->records[kind];
    if (record->animation) {
        return tb_animation_sample(record->animation, &recorder->selection, error);
    }
    return (series_of[kind]->add_rows(&record->sheet, simulation, &recorder->selection) || tb_fail_memory(error)) &&
           check_stream(record->output.stream, error);
}

bool tb_recorder_sample(tb_recorder *recorder, const tb_simulation *simulation, tb_error *error) {
    bool is_selected = false;
    for (tb_record_kind kind = 0; kind < TB_RECORD_COUNT; kind++) {
        if (!recorder->records[kind].path || !series_of[kind]) {
            continue;
        }
        is_selected = is_selected || tb_selection_update(&recorder->selection, simulation) || tb_fail_memory(error);
        if (!is_selected || !sample(recorder, kind, simulation, error)) {
            recorder->has_failed = true;
            return tb_fail_at(error, "%s", recorder->records[kind].path);
        }
    }
    return true;
}

bool tb_recorder_write_result(tb_recorder *recorder, const tb_msg_BatchResult *result, tb_error *error) {
    const tb_record *record = &recorder->records[TB_RECORD_RESULTS];
    FILE *stream = record->path ? record->output.stream : stdout;
    tb_arena_reset(&recorder->scratch);
    tb_bytes line;
    if (tb_json_line(&tb_type_BatchResult, result, &recorder->scratch, &line, error) &&
        tb_write_bytes(stream, &line, error)) {
        return true;
    }
    recorder->has_failed = true;
    return tb_fail_at(error, "%s", record->path ? record->path : "standard output");
}

bool tb_recorder_finish(tb_recorder *recorder, tb_error *error) {
    for (int i = 0; !recorder->has_failed && i < TB_RECORD_COUNT; i++) {
        tb_record *record = &recorder->records[i];
        if (record->animation && !tb_animation_write(record->animation, record->output.stream, error)) {
            return tb_fail_at(error, "%s", record->path);
        }
        if (record->path && !tb_finish_output(&record->output, error)) {
            return false;
        }
    }
    return true;
}

void tb_recorder_free(tb_recorder *recorder) {
    for (int i = 0; i < TB_RECORD_COUNT; i++) {
        tb_discard_output(&recorder->records[i].output);
        tb_animation_destroy(recorder->records[i].animation);
    }
    tb_selection_free(&recorder->selection);
    tb_arena_free(&recorder->scratch);
}
