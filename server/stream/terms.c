#include "server/stream/terms.h"

#include "proto/compact/grid.h"
#include "server/host/limits.h"
#include "sim/base/ids.h"
#include "sim/dynamics/check.h"
#include "sim/scene/fields.h"

static const tb_precision DEFAULT_PRECISION = {.metres = 0.001f, .radians = 0.1f * TB_PI / 180};

static bool read_region(const tb_msg_Aabb *asked, tb_aabb *region, tb_error *error) {
    *region = (tb_aabb){TB_GET_VEC3(asked, min, tb_splat(-FLT_MAX)), TB_GET_VEC3(asked, max, tb_splat(FLT_MAX))};
    return tb_aabb_overlaps(*region, *region) || tb_fail(error, TB_INVALID, "region: min is above max");
}

static bool read_interest(tb_msg_Interest *asked, tb_interest *interest, tb_error *error) {
    if (asked->body_ids.count > TB_LIMIT_INTEREST_IDS) {
        return tb_fail(error, TB_TOO_LARGE, "body_ids: there are more than the limit of %d", TB_LIMIT_INTEREST_IDS);
    }
    if ((asked->around_body_id != 0) != asked->has_radius) {
        return tb_fail(error, TB_INVALID, "around_body_id and radius go together");
    }
    tb_sort_ids(asked->body_ids.items, asked->body_ids.count);
    *interest = (tb_interest){
        .is_narrowed = true,
        .has_conditions = asked->has_region || asked->has_layers || asked->has_radius,
        .has_region = asked->has_region,
        .has_layers = asked->has_layers,
        .layers = asked->layers,
        .center_body = asked->around_body_id,
        .radius = asked->radius,
        .ids = asked->body_ids.items,
        .id_count = asked->body_ids.count,
    };
    return tb_check_range("radius", asked->radius, 0, FLT_MAX, error) &&
           (!asked->has_region || read_region(&asked->region, &interest->region, error));
}

bool tb_read_terms(tb_msg_Subscribe *asked, tb_encoding encoding, tb_terms *terms, tb_error *error) {
    *terms = (tb_terms){
        .encoding = encoding,
        .is_compact = asked->encoding == tb_msg_Subscribe_Encoding_COMPACT,
        .event_kinds = tb_event_kinds_of(asked->events.items, asked->events.count),
        .rate = asked->rate,
        .budget = asked->budget,
        .hold = asked->hold,
        .precision = {TB_GET(asked, position_precision, DEFAULT_PRECISION.metres),
                      TB_GET(asked, rotation_precision, DEFAULT_PRECISION.radians), asked->velocities},
    };
    if (asked->has_budget && asked->budget < TB_LIMIT_LEAST_BUDGET) {
        return tb_fail(error, TB_INVALID, "budget is %u bytes a second, but must be at least %d", asked->budget,
                       TB_LIMIT_LEAST_BUDGET);
    }
    if (asked->has_hold && (asked->has_rate || asked->has_budget)) {
        return tb_fail(error, TB_INVALID, "hold needs a snapshot of every tick, so it goes with no rate or budget");
    }
    return (!asked->has_hold || tb_check_range("hold", asked->hold, 0.001f, TB_LIMIT_HOLD_SECONDS, error)) &&
           (!asked->has_rate || tb_check_range("rate", asked->rate, 0.1f, 10000, error)) &&
           tb_check_range("position_precision", terms->precision.metres, TB_FINEST_POSITION, TB_COARSEST_POSITION,
                          error) &&
           tb_check_range("rotation_precision", terms->precision.radians, TB_FINEST_ROTATION, TB_COARSEST_ROTATION,
                          error) &&
           (!asked->has_interest || read_interest(&asked->interest, &terms->interest, error) ||
            tb_fail_at(error, "interest"));
}

tb_terms *tb_copy_terms(const tb_terms *terms) {
    size_t size = terms->interest.id_count * sizeof(tb_body_id);
    tb_terms *copy = malloc(sizeof *copy + size);
    if (copy) {
        *copy = *terms;
        copy->interest.ids = size > 0 ? memcpy(copy + 1, terms->interest.ids, size) : NULL;
    }
    return copy;
}

bool tb_same_precision(tb_precision a, tb_precision b) {
    return a.metres == b.metres && a.radians == b.radians && a.has_velocities == b.has_velocities;
}

static bool same_interest(const tb_interest *a, const tb_interest *b) {
    return a->is_narrowed == b->is_narrowed && a->has_region == b->has_region && a->has_layers == b->has_layers &&
           tb_aabb_contains(a->region, b->region) && tb_aabb_contains(b->region, a->region) && a->layers == b->layers &&
           a->center_body == b->center_body && a->radius == b->radius && tb_same_sight(&a->sight, &b->sight) &&
           a->id_count == b->id_count &&
           (a->id_count == 0 || memcmp(a->ids, b->ids, a->id_count * sizeof *a->ids) == 0);
}

bool tb_same_terms(const tb_terms *a, const tb_terms *b) {
    return a->encoding == b->encoding && a->is_compact == b->is_compact && a->event_kinds == b->event_kinds &&
           a->rate == b->rate && a->budget == b->budget && tb_same_precision(a->precision, b->precision) &&
           same_interest(&a->interest, &b->interest);
}

bool tb_is_wanted(const tb_interest *interest, const tb_vec3 *center, tb_body_id id, tb_aabb bounds, uint32_t layers) {
    if (!interest->is_narrowed || id == interest->center_body ||
        (interest->id_count > 0 && bsearch(&id, interest->ids, interest->id_count, sizeof id, tb_compare_ids))) {
        return true;
    }
    return interest->has_conditions && (!interest->has_region || tb_aabb_overlaps(interest->region, bounds)) &&
           (!interest->has_layers || (interest->layers & layers) != 0) &&
           (!interest->center_body ||
            (center && tb_aabb_distance(bounds, (tb_aabb){*center, *center}) <= interest->radius));
}
