// Decides when a world needs a keyframe, and makes it with the least hold on the world. For the loop thread, but for
// tb_saver_capture.
#pragma once

#include "server/host/facilities.h"
#include "server/store/keyframe.h"

typedef enum tb_saver_stage {
    TB_SAVER_IDLE,
    TB_SAVER_SEALING,
    TB_SAVER_SEALED, // `recording` waits to be written
    TB_SAVER_WRITING,
} tb_saver_stage;

// What a replay from the last keyframe would take.
typedef struct tb_backlog {
    double seconds;
    uint64_t ticks, bytes;
} tb_backlog;

// Set the first three and zero the rest.
typedef struct tb_saver {
    tb_facilities *facilities;
    void (*on_sealed)(void *context); // with `error` set if it failed
    void *context;

    tb_backlog backlog; // the owner adds to it
    tb_saver_stage stage;
    tb_arena arena;
    tb_msg_Recording recording;
    tb_error error;

    tb_capture capture;
    tb_mesh_index meshes;
    bool follows_commands;
    uint64_t next_page;
    double capture_seconds;
    double cost;        // seconds, of the whole of the last keyframe
    uint64_t last_size; // bytes
    tb_task task;
} tb_saver;

bool tb_saver_is_due(const tb_saver *saver, float tick_hz);

// For whichever thread has the simulation.
void tb_saver_capture(tb_saver *saver, const tb_simulation *simulation, bool follows_commands);

// Seals what was captured, off the loop. The simulation may go on, but must not be destroyed.
void tb_saver_seal(tb_saver *saver, uint64_t next_page);

// Leaves it idle.
void tb_saver_finish(tb_saver *saver, bool is_stored);

void tb_saver_free(tb_saver *saver);
