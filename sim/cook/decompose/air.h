// Measures how far a surface reaches into the open air round a model.
//
// A point is in the air unless the model winds round it, so nothing needs the model to be closed. Distances are exact.
// What has been found at the nodes of a lattice is kept, and spares nearly all searches of the triangles.
#pragma once

#include "sim/base/map.h"
#include "sim/cook/decompose/model.h"
#include "sim/cook/decompose/winding.h"

typedef struct tb_air {
    tb_prepared_model *model;
    tb_winding winding;
    float spacing; // of the lattice
    tb_map nodes;  // to places in `soundings`
    TB_ARRAY(struct tb_sounding) soundings;
    uint64_t steps; // taken so far, each of about one point against one triangle
} tb_air;

// The model must have a triangle. Free the result even after a failure, which is for memory.
bool tb_air_build(tb_air *air, tb_prepared_model *model, float spacing);
void tb_air_free(tb_air *air);

// How far a point is from the model; negative in the solid.
float tb_air_height(tb_air *air, tb_vec3 point);

// Whether a point is at least `depth` inside, and far from any hole that would put that in doubt.
bool tb_air_is_deep(tb_air *air, tb_vec3 point, float depth);

// A search can miss a gap only by this factor over the one that it is told to ignore.
#define TB_AIR_SLACK 1.04f

typedef struct tb_air_search {
    float ignored; // only a gap wider than this is sought
    float slack;   // once one is found, only one wider by this factor; INFINITY ends the search there

    float gap;       // the widest so far, or 0
    tb_vec3 at;      // where that is
    tb_vec3 nearest; // to there, on the model
} tb_air_search;

// Searches every point of some triangles.
void tb_air_search_in(tb_air *air, const tb_surface *surface, tb_air_search *search);
