// The files that `tumble run` writes as it goes: trajectories, contacts, joint forces and commands' results.
#pragma once

#include "server/cli/files.h"
#include "server/cli/flags.h"
#include "sim/export/animation.h"
#include "sim/export/series.h"

typedef enum tb_record_kind {
    TB_RECORD_TRAJECTORY,
    TB_RECORD_CONTACTS,
    TB_RECORD_JOINTS,
    TB_RECORD_RESULTS,
    TB_RECORD_COUNT,
} tb_record_kind;

typedef struct tb_record {
    const char *path; // NULL if it is not wanted
    tb_output output;
    tb_sheet sheet;          // has no stream unless the record is one
    tb_animation *animation; // likewise NULL
} tb_record;

// Set the paths and choices by the flags below, and leave the rest zero.
typedef struct tb_recorder {
    tb_record records[TB_RECORD_COUNT];
    tb_selection selection;
    bool has_failed; // so that a file may be incomplete
    tb_arena scratch;
} tb_recorder;

tb_flag_setter tb_set_sheet_path, tb_set_trajectory_path; // const char *
tb_flag_setter tb_choose_body, tb_choose_body_id;         // tb_selection

#define TB_RECORDER_FLAGS(recorder)                                                                                    \
    TB_FLAG("results", "FILE", tb_set_text, &(recorder)->records[TB_RECORD_RESULTS].path,                              \
            "write the result of each batch of commands, as JSON Lines"),                                              \
        TB_FLAG("trajectory", "FILE", tb_set_trajectory_path, &(recorder)->records[TB_RECORD_TRAJECTORY].path,         \
                "record poses and velocities: .csv, .jsonl, or .glb for an animation"),                                \
        TB_FLAG("contacts", "FILE", tb_set_sheet_path, &(recorder)->records[TB_RECORD_CONTACTS].path,                  \
                "record contacts and their forces: .csv or .jsonl"),                                                   \
        TB_FLAG("joints", "FILE", tb_set_sheet_path, &(recorder)->records[TB_RECORD_JOINTS].path,                      \
                "record joints and their forces: .csv or .jsonl"),                                                     \
        TB_FLAG("body", "NAME", tb_choose_body, &(recorder)->selection,                                                \
                "record this body; takes wildcards, and may be repeated (default: all but static ones)"),              \
        TB_FLAG("body-id", "ID", tb_choose_body_id, &(recorder)->selection, "the same by id")

bool tb_recorder_open(tb_recorder *recorder, const tb_simulation *simulation, tb_error *error);

// False, with `error` naming it, if a choice has matched no body so far.
bool tb_recorder_check_choices(const tb_recorder *recorder, tb_error *error);

// Adds the present tick to all but the results.
bool tb_recorder_sample(tb_recorder *recorder, const tb_simulation *simulation, tb_error *error);

// Writes a line to the file of results, or to standard output if there is none.
bool tb_recorder_write_result(tb_recorder *recorder, const tb_msg_BatchResult *result, tb_error *error);

// Puts each file in its place, unless recording has failed.
bool tb_recorder_finish(tb_recorder *recorder, tb_error *error);

// Discards the files that are not finished.
void tb_recorder_free(tb_recorder *recorder);
