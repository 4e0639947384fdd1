// The viewer's files, embedded in the program. The table is empty when built with -DTUMBLE_VIEWER=OFF.
#pragma once

#include "sim/base/array.h"

typedef struct tb_asset {
    const char *path; // such as "/index.html"
    const char *content_type;
    tb_bytes content;
} tb_asset;

extern const tb_asset tb_viewer_assets[];
extern const size_t tb_viewer_asset_count;
