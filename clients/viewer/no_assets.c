#include "clients/viewer/assets.h"

// C has no empty arrays.
const tb_asset tb_viewer_assets[1] = {0};
const size_t tb_viewer_asset_count = 0;
