// One mesh, and the entry that is being made for it: what every mode works from.
#pragma once

#include "sim/cook/gap.h"
#include "sim/cook/progress.h"
#include "sim/scene/collision.h"

// The scales of the bodies that will use an entry. None stands for a scale of 1.
typedef TB_ARRAY(tb_vec3) tb_scales;

typedef struct tb_cooking {
    const tb_msg_Mesh *mesh;
    const tb_table *meshes;    // the scene's, by name
    tb_centered_mesh centered; // these two leave out triangles of no area, unless there are no others
    tb_surface surface;
    bool has_area;
    float longest_side;
    tb_arena *arena; // for what the entry points to
    tb_arena scratch;

    const tb_msg_CookedCollision *request;
    tb_scales scales;
    float allowed_gap;    // in the mesh's own metres, and narrow enough for each of those scales
    float thickest_sheet; // likewise: the thickness that a flat part is given
    tb_progress progress; // of this entry
} tb_cooking;

// Fills in the mesh's part of a job whose `mesh` is set. Call tb_cooking_end even on failure.
bool tb_cooking_begin(tb_cooking *job, tb_error *error);
void tb_cooking_end(tb_cooking *job);

// Fills in the entry's part.
void tb_cooking_aim(tb_cooking *job, const tb_msg_CookedCollision *request, tb_scales scales);

// False if some body's scale would turn the primitive into a hull of many vertices.
bool tb_cooking_allows(const tb_cooking *job, const tb_primitive *primitive);

// Whether the mesh is too small to have a hull.
static inline bool tb_cooking_is_speck(const tb_cooking *job) {
    return job->longest_side < 4 * TB_MIN_SIZE;
}
