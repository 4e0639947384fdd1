#include "server/stream/budget.h"

#include "sim/base/ids.h"

// What is not spent lapses after this long, so that a quiet spell earns no burst.
static const double SAVING_SECONDS = 0.1;

// Urgency grows twice as fast at this speed (m/s), and half as fast at this distance (m), up to ten times either.
static const float BRISK_SPEED = 2;
static const float NEAR_DISTANCE = 10;
static const float MOST_FACTOR = 10;

typedef struct candidate {
    float urgency;
    tb_body_id id;
} candidate;

void tb_budget_earn(tb_budget *budget, double seconds) {
    budget->credit = fmin(budget->credit + budget->rate * seconds, budget->rate * fmax(seconds, SAVING_SECONDS));
}

size_t tb_budget_room(const tb_budget *budget) {
    return budget->rate == 0 ? SIZE_MAX : (size_t)ceil(fmax(budget->credit, 0) / budget->pose_bytes);
}

// Changes cannot wait, so they run up a debt. It is forgiven beyond a second's worth.
void tb_budget_spend(tb_budget *budget, size_t bytes, size_t pose_count) {
    budget->credit = fmax(budget->credit - (double)bytes, -(double)budget->rate);
    if (pose_count > 0) {
        budget->pose_bytes += ((double)bytes / (double)pose_count - budget->pose_bytes) / 2;
    }
}

static float weight_of(const tb_view *view, tb_body_id id) {
    tb_body_state state = tb_body_get_state(tb_simulation_world(view->census->simulation), id);
    const tb_interest *interest = view->interest;
    tb_vec3 focus = view->has_center       ? view->center
                    : interest->has_region ? tb_aabb_center(interest->region)
                                           : state.pose.position;
    float speed = tb_length(state.linear_velocity) + tb_length(state.angular_velocity) / 2;
    return tb_minf(1 + speed / BRISK_SPEED, MOST_FACTOR) /
           tb_minf(1 + tb_distance(state.pose.position, focus) / NEAR_DISTANCE, MOST_FACTOR);
}

static int compare_candidates(const void *one, const void *other) {
    const candidate *a = one;
    const candidate *b = other;
    return a->urgency != b->urgency ? (a->urgency < b->urgency ? 1 : -1) : tb_compare_ids(&a->id, &b->id);
}

bool tb_rank_waiting(tb_view *view, tb_arena *scratch) {
    candidate *ranked = TB_NEW_RAW(scratch, candidate, view->waiting.count);
    if (!ranked) {
        return false;
    }
    for (size_t i = 0; i < view->waiting.count; i++) {
        tb_body_id id = view->waiting.items[i];
        tb_view_member *member = tb_keyed_find(&view->bodies, id);
        member->urgency += weight_of(view, id);
        ranked[i] = (candidate){member->urgency, id};
    }
    qsort(ranked, view->waiting.count, sizeof *ranked, compare_candidates);
    for (size_t i = 0; i < view->waiting.count; i++) {
        view->waiting.items[i] = ranked[i].id;
    }
    return true;
}
