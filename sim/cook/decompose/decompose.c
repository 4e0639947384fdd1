#include "sim/cook/decompose/decompose.h"

#include "sim/cook/decompose/bore.h"
#include "sim/cook/decompose/finish.h"
#include "sim/cook/decompose/merge.h"
#include "sim/cook/decompose/split.h"

enum {
    MOST_PARTS = 1024,
    BORE_PARTS = 12,      // may be added to keep bores open
    TRIANGLE_STEPS = 200, // added to a stage for each, so that a dense mesh is cut as finely as a light one
};

// These are shares of the model's size.
#define FINEST_TOLERANCE 5e-4f // the cost of a search grows with the inverse square of the tolerance
#define SHEET_SHARE 1e-3f
#define THINNEST_SHEET_SHARE 5e-5f

#define THINNEST_SHEET (4 * TB_MIN_SIZE) // in metres
#define BLUR_SHARE 0.02f                 // of the tolerance
#define HOPELESS_MISS 6                  // times the tolerance
#define NEARER_AIM 0.4f                  // of the gap that was reached
#define BORE_SHARE 0.27f                 // of its radius: with this gap, a ball of 70% of its width passes
#define LIMIT_GROWTH 1.15f               // from one round of joining to the next, while there are too many parts

// Parts, and a gap that none of their shells passes.
typedef struct attempt {
    tb_part_list parts;
    float limit;
    bool was_hurried; // time ran out while cutting
} attempt;

static void start_stage(tb_workshop *shop) {
    shop->last_step = shop->air.steps + TB_STAGE_STEPS + TRIANGLE_STEPS * (uint64_t)shop->model.surface.triangle_count;
}

static bool has_sheets(const tb_prepared_model *model) {
    for (size_t i = 0; i < model->surface.triangle_count; i++) {
        if (model->pieces[i] == 0) {
            return true;
        }
    }
    return false;
}

// Starts with a part for each piece of the model if there may be that many, or else with one for them all.
static bool make_pieces(tb_workshop *shop, size_t most, tb_part_list *parts) {
    const tb_prepared_model *model = &shop->model;
    size_t first = has_sheets(model) ? 0 : 1;
    bool is_divided = model->piece_count - first <= most;
    do {
        if (!tb_push(parts, (tb_part){0})) {
            return false;
        }
    } while (is_divided && parts->count < model->piece_count - first);
    for (size_t i = 0; i < model->surface.triangle_count; i++) {
        tb_vec3 corners[] = {tb_prepared_corner(model, i, 0), tb_prepared_corner(model, i, 1),
                             tb_prepared_corner(model, i, 2)};
        if (!tb_skin_add(&parts->items[is_divided ? model->pieces[i] - first : 0].skin, corners, 3)) {
            return false;
        }
    }
    return true;
}

// A large ball needs more vertices than one hull has, but is not to be cut if a primitive will do.
static bool assess(tb_workshop *shop, tb_part *part) {
    tb_primitive primitive;
    if (!tb_part_measure(shop, part)) {
        return false;
    }
    if (part->shell.overhangs && shop->spares_primitives &&
        !tb_find_primitive(shop, part, shop->tolerance, &primitive, &part->is_final)) {
        return false;
    }
    part->shell.gap = part->is_final ? 0 : part->shell.gap;
    shop->has_spared |= part->is_final;
    return true;
}

static tb_part *find_worst(const tb_part_list *parts) {
    tb_part *worst = NULL;
    for (size_t i = 0; i < parts->count; i++) {
        tb_part *part = &parts->items[i];
        worst = !part->is_final && part->shell.gap > (worst ? worst->shell.gap : 0) ? part : worst;
    }
    return worst;
}

static bool split_part(tb_workshop *shop, tb_part_list *parts, tb_part *part) {
    tb_part halves[2];
    bool has_memory = tb_split(shop, part, halves);
    part->is_final = halves[0].skin.sizes.count == 0 || halves[1].skin.sizes.count == 0;
    if (has_memory && !part->is_final) {
        tb_part_free(part);
        *part = halves[0];
        halves[0] = (tb_part){0};
        has_memory = assess(shop, part) && assess(shop, &halves[1]) && tb_push(parts, halves[1]);
        halves[1] = has_memory ? (tb_part){0} : halves[1];
    }
    tb_part_free(&halves[0]);
    tb_part_free(&halves[1]);
    return has_memory;
}

// Cuts the worst part until all fit, there are `most`, or time is up.
static bool cut_up(tb_workshop *shop, size_t most, attempt *result) {
    tb_part_list *parts = &result->parts;
    most = most < MOST_PARTS ? most : MOST_PARTS;
    start_stage(shop);
    bool has_memory = make_pieces(shop, most, parts);
    for (size_t i = 0; has_memory && i < parts->count; i++) {
        has_memory = assess(shop, &parts->items[i]);
    }
    for (tb_part *worst; has_memory && parts->count < most && tb_has_time(shop) && (worst = find_worst(parts));) {
        has_memory = split_part(shop, parts, worst);
        tb_report_steps(shop);
    }
    result->was_hurried = !tb_has_time(shop);
    result->limit = shop->tolerance;
    for (size_t i = 0; i < parts->count; i++) {
        result->limit = tb_maxf(result->limit, parts->items[i].shell.gap);
    }
    return has_memory;
}

// Joins all the parts that it can, and then loosens the limit until there are at most `wanted`, or time is up.
static bool join_up(tb_workshop *shop, size_t wanted, attempt *result) {
    tb_part_list *parts = &result->parts;
    start_stage(shop);
    for (;;) {
        size_t enough = result->limit > shop->tolerance && wanted < MOST_PARTS ? wanted : 1;
        if (parts->count > enough && !tb_merge_pairs(shop, parts, result->limit, enough)) {
            return false;
        }
        if (parts->count > enough && !tb_dissolve_parts(shop, parts, result->limit)) {
            return false;
        }
        if (parts->count <= wanted || !tb_has_time(shop)) {
            return true;
        }
        result->limit *= LIMIT_GROWTH;
    }
}

// Replaces `best` if cutting into at most `most` parts, and joining those, does better.
static bool make_attempt(tb_workshop *shop, size_t most, size_t wanted, attempt *best) {
    attempt trial = {0};
    bool has_memory = cut_up(shop, most, &trial) && join_up(shop, wanted, &trial);
    bool is_better = trial.limit != best->limit ? trial.limit < best->limit : trial.parts.count < best->parts.count;
    if (has_memory && trial.parts.count <= wanted && is_better) {
        attempt beaten = *best;
        *best = trial;
        trial = beaten;
    }
    tb_part_list_free(&trial.parts);
    return has_memory;
}

static void aim_at(tb_workshop *shop, float tolerance) {
    shop->tolerance = tolerance;
    shop->blur = BLUR_SHARE * tolerance;
}

// Cutting finely and joining again mostly beats stopping at `wanted` parts, but only the latter is sure to end with
// so few. So while the tolerance is missed, ever fewer cuts are tried.
static bool find_parts(tb_workshop *shop, size_t wanted, attempt *best) {
    const size_t caps[] = {4 * wanted + 16, 2 * wanted, wanted};
    best->limit = INFINITY;
    for (size_t i = wanted < MOST_PARTS ? 0 : 2; i < TB_COUNT(caps) && best->limit > shop->tolerance; i++) {
        if (!make_attempt(shop, caps[i], wanted, best)) {
            return false;
        }
    }
    // The halves of a spared part might have gone to its neighbours, and primitives must never cost more parts.
    if (shop->has_spared && !best->was_hurried && best->parts.count > 2) {
        shop->spares_primitives = false;
        if (!make_attempt(shop, caps[0], wanted, best)) {
            return false;
        }
    }
    // A hopeless tolerance spends the time on proving that a few parts fit. A nearer aim then gets further.
    if (best->was_hurried && best->limit > HOPELESS_MISS * shop->tolerance) {
        aim_at(shop, NEARER_AIM * best->limit);
        return make_attempt(shop, wanted, wanted, best);
    }
    return true;
}

// The tolerance may choke a hole that is plain to see. A nearer aim is taken if a few more parts reach it.
static bool open_bores(tb_workshop *shop, size_t wanted, attempt *best) {
    float tolerance = shop->tolerance;
    float aim = BORE_SHARE * tb_narrowest_bore(&shop->air, tolerance, tolerance / BORE_SHARE);
    if (aim >= tolerance || aim < 2 * shop->sheet) {
        return true;
    }
    size_t most = best->parts.count + BORE_PARTS < wanted ? best->parts.count + BORE_PARTS : wanted;
    attempt finer = {0};
    aim_at(shop, aim);
    bool has_memory = cut_up(shop, 4 * most + 16, &finer) && (finer.limit > aim || join_up(shop, MOST_PARTS, &finer));
    if (has_memory && finer.limit <= aim && finer.parts.count <= most) {
        attempt beaten = *best;
        *best = finer;
        finer = beaten;
    } else {
        aim_at(shop, tolerance);
    }
    tb_part_list_free(&finer.parts);
    return has_memory;
}

static bool make_colliders(tb_workshop *shop, attempt *best, tb_msg_CookedCollision *entry, double *gap,
                           tb_error *error) {
    tb_part_list *parts = &best->parts;
    tb_sort_parts(parts);
    float widest = 0;
    for (size_t i = 0; i < parts->count; i++) {
        tb_msg_Collider collider;
        if (!tb_finish_part(shop, &parts->items[i], best->limit, &collider, &widest, error)) {
            return false;
        }
        if (!tb_push_in(shop->job->arena, &entry->colliders, collider)) {
            return tb_fail_memory(error);
        }
    }
    *gap = widest;
    return true;
}

static bool open_workshop(tb_workshop *shop, tb_arena *arena) {
    const tb_cooking *job = shop->job;
    float size = job->longest_side;
    shop->allows_primitives = shop->spares_primitives = job->request->options.mode == tb_msg_Collision_Mode_AUTO;
    aim_at(shop, tb_maxf(job->allowed_gap, tb_maxf(FINEST_TOLERANCE * size, 2 * THINNEST_SHEET)));
    float sheet = tb_clampf(job->thickest_sheet, THINNEST_SHEET_SHARE * size, SHEET_SHARE * size);
    shop->sheet = tb_maxf(sheet, THINNEST_SHEET);
    return tb_prepare_model(&job->surface, job->centered.bounds, arena, &shop->model) &&
           tb_air_build(&shop->air, &shop->model, shop->tolerance);
}

bool tb_decompose(tb_cooking *job, tb_msg_CookedCollision *entry, double *gap, tb_error *error) {
    const tb_msg_Collision *options = &job->request->options;
    size_t wanted = options->has_max_parts && options->max_parts < MOST_PARTS ? options->max_parts : MOST_PARTS;
    tb_arena arena = {0};
    tb_workshop shop = {.job = job};
    attempt best = {0};
    bool has_memory = open_workshop(&shop, &arena) && find_parts(&shop, wanted, &best);
    // Whoever loosens the tolerance wants fewer parts, even at the cost of a hole.
    if (has_memory && best.limit <= job->allowed_gap && options->tolerance <= TB_DEFAULT_TOLERANCE) {
        has_memory = open_bores(&shop, wanted, &best);
    }
    bool is_done = (has_memory || tb_fail_memory(error)) && make_colliders(&shop, &best, entry, gap, error);
    tb_part_list_free(&best.parts);
    tb_air_free(&shop.air);
    tb_surface_free(&shop.model.surface);
    tb_arena_free(&shop.scratch);
    tb_arena_free(&arena);
    return is_done;
}
