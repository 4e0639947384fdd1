#include "sim/cook/decompose/model.h"

#include "sim/base/hash.h"
#include "sim/base/sets.h"
#include "sim/cook/seal.h"

enum {
    MOST_PIECES = 256 // the smaller ones beyond these join the sheets
};

#define SHEET_LEAN 0.3   // a sheet's area vectors add up to more than this share of its area; a closed solid's to none
#define VESSEL_LEAN 0.05 // the same for a wide opening: a tube that is ten times as long as its radius, with one end
#define DOWN_COSINE 0.7

// Triangles that are joined by their vertices.
typedef struct island {
    uint32_t root; // the vertex that names it
    double area, volume;
    tb_precise lean; // the sum of its area vectors
    uint64_t rim;    // a sum of hashes of its edges, which cancel if it is closed
} island;

// Gives each triangle its island's root as its piece.
static void survey_islands(tb_prepared_model *model, uint32_t *parents, island *islands) {
    const tb_surface *surface = &model->surface;
    for (size_t i = 0; i < 3 * surface->triangle_count; i++) {
        tb_sets_join(parents, surface->indices[i], surface->indices[i - i % 3]);
    }
    for (size_t i = 0; i < surface->triangle_count; i++) {
        const uint32_t *corners = &surface->indices[3 * i];
        model->pieces[i] = tb_set_of(parents, corners[0]);
        island *whole = &islands[model->pieces[i]];
        tb_precise area = tb_surface_area(surface, i);
        whole->root = model->pieces[i];
        whole->area += tb_precise_norm(area);
        whole->volume += tb_precise_dot(tb_surface_corner(surface, i, 0), area);
        whole->lean = tb_precise_add(whole->lean, area);
        for (int edge = 0; edge < 3; edge++) {
            uint64_t from = corners[edge];
            uint64_t to = corners[(edge + 1) % 3];
            whole->rim += tb_hash_mix(from << 32 | to) - tb_hash_mix(to << 32 | from);
        }
    }
}

// Each closed island is turned outwards, so a sealed hollow counts as solid. An open one may be the inner wall of a
// cup, so those are turned only all together.
static void turn_outwards(tb_prepared_model *model, const island *islands, uint32_t *indices) {
    double open_volume = 0;
    model->is_closed = true;
    for (size_t i = 0; i < model->surface.vertex_count; i++) {
        open_volume += islands[i].rim ? islands[i].volume : 0;
        model->is_closed &= islands[i].rim == 0;
    }
    for (size_t i = 0; i < model->surface.triangle_count; i++) {
        const island *whole = &islands[model->pieces[i]];
        if ((whole->rim ? open_volume : whole->volume) < 0) {
            uint32_t first = indices[3 * i];
            indices[3 * i] = indices[3 * i + 1];
            indices[3 * i + 1] = first;
        }
    }
}

static bool is_vessel(const tb_surface *surface) {
    tb_precise lean = {0}; // away from the opening
    double area = 0;
    for (size_t i = 0; i < surface->triangle_count; i++) {
        lean = tb_precise_add(lean, tb_surface_area(surface, i));
        area += tb_precise_norm(tb_surface_area(surface, i));
    }
    return tb_precise_norm(lean) > VESSEL_LEAN * area && lean.y < DOWN_COSINE * tb_precise_norm(lean);
}

static int larger_first(const void *left, const void *right) {
    const island *a = left;
    const island *b = right;
    return a->area != b->area ? (a->area > b->area ? -1 : 1) : (a->root > b->root) - (a->root < b->root);
}

// Uses up the islands. `numbers` is zeroed, with room for each vertex.
static void number_pieces(tb_prepared_model *model, island *islands, uint32_t *numbers) {
    size_t solid_count = 0;
    for (size_t i = 0; i < model->surface.vertex_count; i++) {
        if (tb_precise_norm(islands[i].lean) < SHEET_LEAN * islands[i].area) {
            islands[solid_count++] = islands[i];
        }
    }
    qsort(islands, solid_count, sizeof *islands, larger_first);
    model->piece_count = solid_count < MOST_PIECES ? (uint32_t)solid_count + 1 : MOST_PIECES;
    for (uint32_t i = 1; i < model->piece_count; i++) {
        numbers[islands[i - 1].root] = i;
    }
    for (size_t i = 0; i < model->surface.triangle_count; i++) {
        model->pieces[i] = numbers[model->pieces[i]];
    }
}

static bool make(const tb_sealed *mended, tb_arena *arena, tb_arena *scratch, tb_prepared_model *model) {
    size_t count = mended->vertices.count;
    tb_vec3 *vertices = TB_NEW_RAW(arena, tb_vec3, count);
    uint32_t *indices = tb_arena_copy(arena, mended->indices.items, mended->indices.count * sizeof *indices);
    model->surface = (tb_surface){
        .vertices = vertices, .vertex_count = count, .indices = indices, .triangle_count = mended->indices.count / 3};
    model->pieces = TB_NEW_RAW(arena, uint32_t, model->surface.triangle_count);
    uint32_t *parents = tb_sets_make(scratch, count);
    uint32_t *numbers = TB_NEW(scratch, uint32_t, count);
    island *islands = TB_NEW(scratch, island, count);
    if (!vertices || !indices || !model->pieces || !parents || !numbers || !islands) {
        return false;
    }
    for (size_t i = 0; i < count; i++) {
        vertices[i] = tb_sub(mended->vertices.items[i], model->center);
    }
    survey_islands(model, parents, islands);
    turn_outwards(model, islands, indices);
    number_pieces(model, islands, numbers);
    model->is_vessel = is_vessel(&model->surface);
    return true;
}

bool tb_prepare_model(const tb_surface *mesh, tb_aabb bounds, tb_arena *arena, tb_prepared_model *model) {
    tb_vec3 center = tb_aabb_center(bounds);
    *model = (tb_prepared_model){.center = center, .bounds = {tb_sub(bounds.min, center), tb_sub(bounds.max, center)}};
    tb_arena scratch = {0};
    tb_sealed mended;
    bool is_made = tb_weld_and_orient(mesh, &scratch, &mended) && make(&mended, arena, &scratch, model);
    tb_arena_free(&scratch);
    return is_made;
}
