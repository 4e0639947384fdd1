// One convex part of a decomposition, and the test of whether its hull is close enough to the model.
#pragma once

#include "sim/cook/cooking.h"
#include "sim/cook/decompose/air.h"
#include "sim/cook/decompose/skin.h"
#include "sim/cook/fit_hull.h"

enum {
    TB_SHELL_INDICES = 3 * 2 * TB_COOKED_HULL_VERTICES,
    TB_STAGE_STEPS = 100 * 1000 * 1000, // a few seconds' work: for cutting, and again for joining
};

// What every stage of one decomposition shares.
typedef struct tb_workshop {
    const tb_cooking *job;
    tb_prepared_model model;
    tb_air air;
    float tolerance;        // in metres, as are the next two
    float blur;             // points this near to a plane are in it
    float sheet;            // how thick a flat part is made
    bool allows_primitives; // in place of finished hulls
    bool spares_primitives; // a part that a primitive fits is not cut, though no hull fits it
    bool has_spared;

    uint64_t last_step; // the count of the air's steps, which every stage adds to, at which the present one must end
    tb_arena scratch;   // any function that takes the workshop may reset it, unless it says that it does not
} tb_workshop;

static inline bool tb_has_time(const tb_workshop *shop) {
    return shop->air.steps < shop->last_step;
}

// How much is left to do is not known, so the share that is reported creeps towards 1.
static inline void tb_report_steps(const tb_workshop *shop) {
    float done = (float)shop->air.steps;
    tb_report_progress(shop->job->progress, done / (done + 0.5f * TB_STAGE_STEPS));
}

// A hull that is small enough to be a collider, and how it fits.
typedef struct tb_shell {
    tb_vec3 vertices[TB_COOKED_HULL_VERTICES];
    uint32_t vertex_count;
    float bulk;
    float gap;      // 0 if it is within the limit that it was tested against
    bool overhangs; // the gap is to points that the hull left out; otherwise it is from `at` to `nearest`
    tb_vec3 at, nearest;
} tb_shell;

// All zeros is empty.
typedef struct tb_part {
    tb_skin skin;
    TB_ARRAY(tb_vec3) points; // the vertices of the skin's whole hull
    tb_aabb bounds;
    tb_shell shell;
    bool is_final; // it is not to be cut
} tb_part;

typedef TB_ARRAY(tb_part) tb_part_list;

// Those that return a bool return false when memory runs out.

// The hull of at most `limit` of some points, of which there is at least one, thickened if they are flat. It is made in
// the scratch, with no reset.
bool tb_wrap(tb_workshop *shop, const tb_vec3 *points, uint32_t count, uint32_t limit, tb_quickhull *hull);

// The volume of a hull with a thin coat on it, so that flat ones can be compared too.
float tb_bulk(const tb_workshop *shop, const tb_quickhull *hull);

// The triangles of a hull of up to TB_COOKED_HULL_VERTICES.
tb_surface tb_hull_surface(const tb_quickhull *hull, uint32_t indices[TB_SHELL_INDICES]);

// Searches those.
void tb_search_hull(tb_workshop *shop, const tb_quickhull *hull, tb_air_search *search);

// Makes a shell round some points, with no reset. If it fits worse than `limit`, its gap is within a factor of `slack`
// of the widest; INFINITY takes the first that is found.
bool tb_make_shell(tb_workshop *shop, const tb_vec3 *points, uint32_t count, float limit, float slack, tb_shell *shell);

// Sets a part's points and bounds from a cloud, with no reset.
bool tb_part_set_points(tb_workshop *shop, tb_part *part, const tb_vec3 *points, uint32_t count);

// The same from its skin, which is not empty.
bool tb_part_outline(tb_workshop *shop, tb_part *part);

// That, and its shell for the tolerance.
bool tb_part_measure(tb_workshop *shop, tb_part *part);

// The bulkiest first.
void tb_sort_parts(tb_part_list *parts);

void tb_part_free(tb_part *part);
void tb_part_list_free(tb_part_list *parts);
