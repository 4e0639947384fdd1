// A run as an animated GLB: the chosen bodies and the static ones, as they look, with no physics.
#pragma once

#include "sim/export/selection.h"

#include <stdio.h>

typedef struct tb_animation tb_animation;

// Its time starts at its first sample. NULL when memory runs out.
tb_animation *tb_animation_create(const tb_simulation *simulation);
void tb_animation_destroy(tb_animation *animation);

// Adds the present tick, as of which `selection` is up to date.
bool tb_animation_sample(tb_animation *animation, const tb_selection *selection, tb_error *error);

// Call it once. The caller checks the stream for errors.
bool tb_animation_write(tb_animation *animation, FILE *stream, tb_error *error);
