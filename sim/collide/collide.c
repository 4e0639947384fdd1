// Gathers the patches of all couples into a few manifolds of a few points each.
#include "sim/collide/couples.h"

enum {
    GROUP_POINTS = 24 // held for a manifold before they are thinned out
};

// Patches whose normals have a larger cosine than this share a manifold: about 3 degrees.
#define SAME_NORMAL 0.9986f

// Points nearer than this share of the smaller piece's size to those already chosen add nothing.
#define SAME_PLACE 0.01f

// A mesh's vertices that are further off than this share of the graze get manifolds of their own. Those of a curved
// mesh spread wider as they rise, so they would crowd out the few that it stands on, and it would rock for ever.
#define BEARING 0.04f

typedef struct group {
    tb_vec3 normal;
    float deepest;
    float resolution; // in metres
    uint32_t collider_a, collider_b;
    bool is_ahead; // it holds only such vertices
    int count;
    tb_couple_point points[GROUP_POINTS];
} group;

typedef struct gathering {
    const tb_pair *pair;
    int count;
    group groups[TB_MAX_MANIFOLDS + 1]; // one more arrives before the least useful one leaves
} gathering;

static bool is_same_material(const tb_compound *compound, uint32_t first, uint32_t second) {
    const tb_material *one = &compound->colliders[first].material;
    const tb_material *other = &compound->colliders[second].material;
    return first == second ||
           (one->friction == other->friction && one->static_friction == other->static_friction &&
            one->restitution == other->restitution && one->rolling_resistance == other->rolling_resistance &&
            one->friction_combine == other->friction_combine && one->restitution_combine == other->restitution_combine);
}

// The group that a patch joins, or an empty one.
static group *find_group(gathering *state, tb_vec3 normal, float resolution, bool is_ahead,
                         const tb_couple_source *source) {
    float drift = tb_minf(TB_SLOP, 10 * resolution); // the most that a shared normal may misjudge the travel by
    for (int index = 0; index < state->count; index++) {
        group *candidate = &state->groups[index];
        if (candidate->is_ahead == is_ahead && tb_dot(candidate->normal, normal) > SAME_NORMAL &&
            fabsf(tb_dot(tb_sub(candidate->normal, normal), state->pair->travel)) < drift &&
            is_same_material(state->pair->a, candidate->collider_a, source->collider_a) &&
            is_same_material(state->pair->b, candidate->collider_b, source->collider_b)) {
            return candidate;
        }
    }
    group *fresh = &state->groups[state->count++];
    fresh->count = 0;
    fresh->is_ahead = is_ahead;
    fresh->resolution = FLT_MAX;
    return fresh;
}

// Where two finely curved surfaces touch, many groups say nearly the same. Keeping only the deepest would lose a second
// place of contact, so the one to go is that which is most like a deeper one, and least likely to bear weight.
static void drop_least_useful(gathering *state) {
    float size = tb_minf(tb_length_squared(tb_aabb_half_extents(state->pair->a->bounds)),
                         tb_length_squared(tb_aabb_half_extents(state->pair->b->bounds)));
    float per_area = 1 / tb_maxf(size, 1e-12f);
    group *victim = &state->groups[TB_MAX_MANIFOLDS];
    float least = FLT_MAX;
    for (group *first = state->groups; first < state->groups + state->count; first++) {
        for (group *second = state->groups; second < first; second++) {
            group *shallower = first->deepest < second->deepest ? second : first;
            float difference = tb_length_squared(tb_sub(first->normal, second->normal)) +
                               per_area * tb_length_squared(tb_sub(first->points[0].on_b, second->points[0].on_b));
            float distance = TB_SLOP + tb_maxf(shallower->deepest, 0);
            if (difference < least * distance) {
                least = difference / distance;
                victim = shallower;
            }
        }
    }
    *victim = state->groups[--state->count];
}

// From the couple's frame and order to the bodies'.
static void restate(tb_couple_patch *patch, const tb_couple_source *source) {
    tb_mat3 turn = tb_mat3_from_quat(source->pose.rotation);
    tb_quad x = tb_quad_of(turn.x);
    tb_quad y = tb_quad_of(turn.y);
    tb_quad z = tb_quad_of(turn.z);
    tb_quad normal = x * patch->normal.x + y * patch->normal.y + z * patch->normal.z;

    // The last lane carries the separation over. If the order is swapped, the point crosses it to the other surface.
    tb_quad across = (tb_quad){0, 0, 0, 1} - normal * (source->is_swapped ? 1.0f : 0.0f);
    tb_quad position = tb_quad_of(source->pose.position);
    for (int index = 0; index < patch->count; index++) {
        const tb_couple_point *point = &patch->points[index];
        tb_quad_store(&patch->points[index], x * point->on_b.x + y * point->on_b.y + z * point->on_b.z +
                                                 across * point->separation + position);
    }
    patch->normal = tb_quad_point(source->is_swapped ? -normal : normal);
}

static void add_patch(gathering *state, tb_couple_patch *patch, const tb_couple *couple,
                      const tb_couple_source *source) {
    float resolution = SAME_PLACE * tb_minf(couple->size, 1);
    if (!source->is_plain) {
        restate(patch, source);
    }
    float deepest = tb_patch_deepest(patch);
    bool is_ahead = couple->rivals_mesh && deepest > BEARING * tb_couple_graze(couple);
    group *into = find_group(state, patch->normal, resolution, is_ahead, source);
    if (into->count == 0 || deepest < into->deepest) {
        into->normal = patch->normal;
        into->deepest = deepest;
        into->collider_a = source->collider_a;
        into->collider_b = source->collider_b;
    }
    into->resolution = tb_minf(into->resolution, resolution);
    if (patch->count > GROUP_POINTS - TB_MAX_POINTS) {
        patch->count = tb_reduce_points(patch->points, patch->count, patch->normal, resolution);
    }
    if (into->count + patch->count > GROUP_POINTS) {
        into->count = tb_reduce_points(into->points, into->count, into->normal, into->resolution);
    }
    for (int index = 0; index < patch->count; index++) {
        into->points[into->count++] = patch->points[index];
    }
    if (state->count > TB_MAX_MANIFOLDS) {
        drop_least_useful(state);
    }
}

static float gather(void *context, const tb_couple *couple, const tb_couple_source *source) {
    tb_couple_patch patch;
    float gap = couple->a->core == TB_CORE_TRIANGLE ? tb_touch_triangle(couple, &patch) : tb_touch(couple, &patch);
    if (patch.count > 0) {
        add_patch(context, &patch, couple, source);
    }
    return gap;
}

static bool is_ball(const tb_compound *compound) {
    return compound->count == 1 && compound->colliders[0].shape.kind == TB_SPHERE;
}

// A ball that is kept out of one contact's plane cannot reach what lies behind that plane. More points would only cost
// time and resist rolling.
static void thin_for_ball(gathering *state, bool is_b) {
    tb_vec3 obstacles[TB_MAX_MANIFOLDS];
    for (int index = 0; index < state->count; index++) {
        group *own = &state->groups[index];
        for (; own->count > 1; own->count--) {
            if (own->points[own->count - 1].separation < own->points[0].separation) {
                own->points[0] = own->points[own->count - 1];
            }
        }
        obstacles[index] = tb_add_scaled(own->points[0].on_b, own->normal, is_b ? -own->points[0].separation : 0);
    }
    for (int index = state->count - 1; index >= 0; index--) {
        bool is_hidden = false;
        for (int other = 0; other < state->count; other++) {
            const group *shield = &state->groups[other];
            float height = tb_dot(shield->normal, tb_sub(obstacles[index], obstacles[other]));
            is_hidden |= shield->deepest < state->groups[index].deepest &&
                         (is_b ? height : -height) < 0.02f * shield->resolution;
        }
        // A contact that the travel closes may stand for something far ahead of its point.
        const group *own = &state->groups[index];
        if (is_hidden &&
            -tb_dot(own->normal, state->pair->travel) < tb_maxf(own->deepest, 0) + 0.02f * own->resolution) {
            state->count--;
            state->groups[index] = state->groups[state->count];
            obstacles[index] = obstacles[state->count];
        }
    }
}

void tb_collide(const tb_pair *pair, tb_pair_hint *hint, tb_pair_contacts *contacts) {
    gathering state;
    state.pair = pair;
    state.count = 0;
    contacts->gap = tb_visit_couples(pair, hint, gather, &state);
    if (state.count > 0 && (state.count > 1 || state.groups[0].count > 1) && (is_ball(pair->a) || is_ball(pair->b))) {
        thin_for_ball(&state, is_ball(pair->b));
    }
    contacts->count = state.count;

    // Those that bear weight come first, and so have the first claim on last tick's impulses.
    int ends[2] = {0, state.count};
    for (int index = 0; index < state.count; index++) {
        group *from = &state.groups[index];
        tb_manifold *manifold = &contacts->manifolds[from->is_ahead ? --ends[1] : ends[0]++];
        manifold->normal = from->normal;
        manifold->collider_a = from->collider_a;
        manifold->collider_b = from->collider_b;
        manifold->point_count =
            from->count > 1 ? tb_reduce_points(from->points, from->count, from->normal, from->resolution) : 1;
        for (int point = 0; point < manifold->point_count; point++) {
            manifold->points[point].on_b = from->points[point].on_b;
            manifold->points[point].separation = from->points[point].separation;
        }
    }
}
