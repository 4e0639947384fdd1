// A stretch of history as a file, and the journal's pages. recording.proto describes both.
#pragma once

#include "sim/scene/container.h"

enum {
    TB_MESH_KEY_SIZE = 32,
    TB_ENGINE_VERSION_SIZE = 32, // with its NUL
    TB_MOST_DECODED = 1 << 30,   // bytes of memory for one page, or one keyframe with its meshes
};

// Whether `content` starts as a recording does.
bool tb_is_recording(tb_bytes content);

bool tb_seal_recording(const tb_msg_Recording *recording, tb_arena *arena, tb_bytes *content, tb_error *error);

// Checks that the parts are whole and fit together. What they say of a world is checked as that is built and played.
bool tb_open_recording(tb_bytes content, tb_arena *arena, tb_msg_Recording *recording, tb_error *error);

// An engine other than this one that wrote some of it, or NULL.
const char *tb_other_engine(const tb_msg_Recording *recording);

// Sets `warning` to the sentence that tells users of one.
void tb_warn_of_engine(tb_error *warning, const char *other_engine);

bool tb_seal_page(const tb_msg_JournalPage *page, tb_arena *arena, tb_msg_SealedPage *sealed, tb_error *error);
bool tb_open_page(const tb_msg_SealedPage *sealed, tb_arena *arena, tb_msg_JournalPage *page, tb_error *error);

// Drops whatever followed the tick, which must come after the page's first.
bool tb_cut_page(tb_msg_SealedPage *sealed, uint64_t tick, tb_arena *arena, tb_error *error);
