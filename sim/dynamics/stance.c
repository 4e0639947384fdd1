#include "sim/dynamics/stance.h"

#include "sim/dynamics/tuning.h"
#include "sim/math/half_spaces.h"

enum {
    MAX_CORRECTIONS = 8, // of one move; each finds the surfaces afresh
    MAX_DROPS = 10,      // likewise, of one step down
    NOSE_RAYS = 4,       // across a step's edge, in the search for its top
};

// A normal whose y is less than this bears nothing, and one whose level part is less turns nothing aside.
#define LEAST_LEAN 0.01f

// The least y of the normal at which a falling character catches an edge.
#define LEAST_CATCH 0.3f

// As shares of the radius: how far behind a step's edge its top is looked for.
#define EDGE_SHARE 0.02f
#define BEVEL_SHARE 0.7f

// In radii: how far up a flight of stairs is told from a cliff.
#define FLIGHT_SHARE 4.0f

static const tb_vec3 down = {0, -1, 0};

static const tb_character_options *options_of(const tb_stance *stance) {
    return &stance->around.mover->options;
}

static bool is_touching(const tb_stance *stance, const tb_near_surface *surface) {
    return surface->gap <= 2 * stance->around.tolerance;
}

// Whether a ray straight down from `start` meets walkable ground within `reach`. Sets `height` if it meets anything.
static bool finds_ground(const tb_stance *stance, tb_vec3 start, float reach, float *height) {
    tb_ray_hit hit;
    if (!tb_feel_along(&stance->around, (tb_ray){start, down, reach}, &hit)) {
        return false;
    }
    *height = start.y - hit.distance;
    return hit.distance > 0 && hit.normal.y >= stance->least_up;
}

// Lowers the capsule until something is in its way. Each piece lies behind its plane, so no drop can pass one.
static bool descend(tb_stance *stance, float reach) {
    float margin = tb_near_margin(stance);
    for (int round = 0; round < MAX_DROPS; round++) {
        float drop = margin;
        for (const tb_near_surface *surface = stance->near.items; surface < stance->near.items + stance->near.count;
             surface++) {
            if (surface->normal.y > LEAST_LEAN) {
                if (is_touching(stance, surface)) {
                    return true;
                }
                drop = tb_minf(drop, surface->gap / surface->normal.y);
            }
        }
        if (reach <= 0) {
            return false;
        }
        margin = drop < margin ? tb_near_margin(stance) : tb_maxf(0.3f * reach, 4 * tb_near_margin(stance));
        stance->feet.y -= tb_minf(drop, reach);
        reach -= drop;
        tb_look_around(stance, stance->feet, margin, &stance->near);
    }
    return false;
}

// The most level of the surfaces within `slack` whose normal's y is above `least_up`; or NULL.
static const tb_near_surface *most_level(const tb_near_surfaces *near, float slack, float least_up) {
    const tb_near_surface *best = NULL;
    for (const tb_near_surface *surface = near->items; surface < near->items + near->count; surface++) {
        if (surface->gap <= slack && surface->normal.y > (best ? best->normal.y : least_up)) {
            best = surface;
        }
    }
    return best;
}

// Whether the capsule, lowered from `start`, comes to stand within `reach`. Sets `height` to that of what bears it.
static bool finds_perch(const tb_stance *stance, tb_vec3 start, float reach, float *height) {
    tb_stance trial = *stance;
    trial.feet = start;
    tb_look_around(&trial, start, tb_near_margin(stance), &trial.near);
    if (tb_depth_in(&trial.near) > stance->around.tolerance || !descend(&trial, reach)) {
        return false;
    }
    const tb_near_surface *perch = most_level(&trial.near, 2 * stance->around.tolerance, stance->least_up);
    *height = perch ? perch->point.y : 0;
    return perch != NULL;
}

static float edge_width(const tb_stance *stance) {
    return EDGE_SHARE * options_of(stance)->radius + 4 * stance->around.tolerance;
}

// Whether a walk from `start` up the steepest walkable slope would clear what lies that way, as it does a flight of
// stairs.
static bool leads_on(const tb_stance *stance, tb_vec3 start, tb_vec3 inward) {
    tb_vec3 climb = tb_scale(inward, stance->least_up);
    climb.y = tb_steepest_rise(stance);
    return !tb_feel_along(&stance->around, (tb_ray){start, climb, FLIGHT_SHARE * options_of(stance)->radius},
                          &(tb_ray_hit){0});
}

// Looks down from further and further `across` a rounded nose for a level tread. A rough cliff has such spots too, so
// one counts only if it leads on.
static bool finds_tread(const tb_stance *stance, tb_vec3 start, tb_vec3 across, float reach, float *top) {
    float level_up = sqrtf(0.5f + 0.5f * stance->least_up); // at half the steepest angle
    for (int ray = 1; ray <= NOSE_RAYS; ray++) {
        tb_vec3 from = tb_add_scaled(start, across, (float)ray / NOSE_RAYS);
        tb_ray_hit hit;
        if (!tb_feel_along(&stance->around, (tb_ray){from, down, reach}, &hit) || hit.distance <= 0) {
            return false;
        }
        if (hit.normal.y >= level_up) {
            *top = start.y - hit.distance;
            tb_vec3 brink = tb_add_scaled(start, across, 0.5f * (float)(ray - 1) / NOSE_RAYS);
            brink.y = *top + edge_width(stance);
            return leads_on(stance, brink, tb_normalize(across));
        }
    }
    return false;
}

// Whether a surface is the edge or the side of something that can be stood on no higher than `limit`. Sets `top`.
// Rays find a flat top just behind the edge or a tread behind a nose, and the capsule itself a round or sharp top.
static bool is_step(const tb_stance *stance, const tb_near_surface *surface, float limit, float *top) {
    float radius = options_of(stance)->radius;
    float edge = edge_width(stance);
    limit += 0.25f * edge;
    // The capsule's side touches a wall along a line, of which the lowest point counts.
    float base = surface->normal.y > LEAST_LEAN ? surface->point.y : tb_minf(surface->point.y, stance->feet.y + radius);
    if (surface->normal.y < -LEAST_LEAN || base > limit) {
        return false;
    }
    tb_vec3 inward = tb_normalize(tb_level_part(tb_negate(surface->normal)));
    tb_vec3 above = tb_v3(surface->point.x, limit + edge, surface->point.z);
    float reach = above.y - base + 2 * edge;
    float bevel = BEVEL_SHARE * radius * tb_steepest_rise(stance);
    if (finds_ground(stance, tb_add_scaled(above, inward, edge), reach, top) && *top <= limit) {
        return true;
    }
    float least = base - edge;
    return (finds_perch(stance, tb_add_scaled(above, inward, bevel), reach + 0.3f * radius, top) && *top <= limit &&
            *top >= least) ||
           (finds_tread(stance, above, tb_scale(inward, bevel), reach, top) && *top <= limit && *top >= least);
}

// A capsule's round foot makes a gentle slope of any edge that is low beside its radius.
static bool is_too_high(const tb_stance *stance, const tb_near_surface *surface) {
    const tb_character_options *options = options_of(stance);
    float edge = edge_width(stance);
    if (surface->point.y <= stance->level + options->step_height + edge) {
        return false;
    }
    tb_vec3 before = tb_add_scaled(surface->point, tb_normalize(tb_level_part(surface->normal)), edge);
    float height = 0;
    return !finds_ground(stance, tb_add_scaled(before, down, -edge), edge * (2 + 1 / stance->least_up), &height);
}

// What it can push along the ground it does not climb.
static bool is_loose(const tb_stance *stance, uint32_t slot) {
    const tb_world *world = stance->around.world;
    float strength = options_of(stance)->push_force * world->bodies.inertias[slot].inverse_mass;
    return slot != stance->ground && world->bodies.records[slot].first_joint == TB_NONE &&
           strength > TB_PUSH_FRICTION * tb_length(world->options.gravity);
}

// Whether a surface lifts the capsule, and by how much.
static bool lifts(const tb_stance *stance, const tb_near_surface *surface, tb_vec3 feet, tb_gait gait, float *lift) {
    if (surface->normal.y >= stance->least_up) {
        *lift = -surface->gap / surface->normal.y;
        return gait != TB_WALK || surface->gap >= 0 || !is_too_high(stance, surface);
    }
    const tb_character_options *options = options_of(stance);
    bool may_step =
        gait == TB_WALK ? !is_loose(stance, surface->slot) : gait == TB_FALL && surface->normal.y > LEAST_CATCH;
    float limit = (gait == TB_WALK ? stance->level : surface->point.y) + options->step_height;
    float top = 0;
    if (!may_step || surface->gap >= -stance->around.tolerance || !is_step(stance, surface, limit, &top)) {
        return false;
    }
    float room = options->radius * options->radius - tb_length_squared(tb_level_part(tb_sub(surface->point, feet)));
    *lift =
        (surface->normal.y > LEAST_LEAN ? surface->point.y : top) + sqrtf(tb_maxf(room, 0)) - options->radius - feet.y;
    return true;
}

// The corrections that take the capsule out of a surface. False if it is lifted, and true if it is turned aside.
static bool way_out(const tb_stance *stance, const tb_near_surface *surface, tb_vec3 feet, tb_gait gait,
                    tb_half_space *space) {
    float lift = 0;
    if (gait != TB_SLIDE && lifts(stance, surface, feet, gait, &lift)) {
        *space = (tb_half_space){{0, 1, 0}, lift};
        return false;
    }
    tb_vec3 level = tb_level_part(surface->normal);
    float lean = tb_length(level);
    bool stays_level = (gait == TB_WALK || gait == TB_GLIDE) && surface->normal.y > 0 && lean > LEAST_LEAN;
    *space = stays_level ? (tb_half_space){tb_scale(level, 1 / lean), -surface->gap / lean}
                         : (tb_half_space){surface->normal, -surface->gap};
    return true;
}

bool tb_stance_move(tb_stance *stance, tb_vec3 target, tb_gait gait, tb_near_surfaces *met) {
    const tb_character_options *options = options_of(stance);
    float tolerance = stance->around.tolerance;
    float stride = tb_distance(target, stance->feet);
    tb_near_surfaces near;
    for (int round = 0; round <= MAX_CORRECTIONS; round++) {
        tb_look_around(stance, target, tb_near_margin(stance), &near);
        float depth = tb_depth_in(&near);
        if (depth <= tolerance) {
            // No wedge may shoot it out much faster than it went in.
            if (stride > 0 && tb_length(tb_level_part(tb_sub(target, stance->feet))) > 2 * stride + 4 * tolerance) {
                return false;
            }
            stance->feet = target;
            stance->near = near;
            return true;
        }
        tb_half_space spaces[TB_MAX_SURFACES];
        for (int i = 0; i < near.count; i++) {
            bool is_turned = way_out(stance, &near.items[i], target, gait, &spaces[i]);
            if (met && is_turned && near.items[i].gap < 0 && met->count < TB_MAX_SURFACES) {
                met->items[met->count++] = near.items[i];
            }
        }
        // Between surfaces that nearly face each other, the planes meet far beyond where they describe them.
        tb_vec3 correction = tb_splat(0);
        if (!tb_enter_half_spaces(spaces, near.count, 0.25f * tolerance, &correction) ||
            tb_length(correction) > options->radius + options->step_height + 3 * depth) {
            return false;
        }
        target = tb_add(target, correction);
    }
    return false;
}

// Steep surfaces hold a character if the crease between them is walkable.
static bool is_wedged(const tb_stance *stance, float slack) {
    tb_half_space spaces[TB_MAX_SURFACES];
    int count = 0;
    for (int i = 0; i < stance->near.count; i++) {
        if (stance->near.items[i].gap <= slack) {
            spaces[count++] = (tb_half_space){stance->near.items[i].normal, 0};
        }
    }
    tb_vec3 slide = down;
    return count > 1 && tb_enter_half_spaces(spaces, count, FLT_EPSILON, &slide) &&
           tb_length_squared(slide) < 1 - stance->least_up * stance->least_up;
}

// Stands on the most level of the surfaces within `slack` that can bear it, and returns that; or NULL.
static const tb_near_surface *take_footing(tb_stance *stance, float slack, float least_catch) {
    const tb_near_surface *best = most_level(&stance->near, slack, LEAST_LEAN);
    if (!best) {
        return NULL;
    }
    float top = 0;
    bool is_steep = best->normal.y < stance->least_up;
    bool is_on_step = is_steep && best->normal.y > least_catch &&
                      is_step(stance, best, best->point.y + options_of(stance)->step_height, &top);
    if (is_steep && !is_on_step && !is_wedged(stance, slack)) {
        return NULL;
    }
    stance->ground = best->slot;
    stance->foothold = tb_foothold(options_of(stance), best->normal);
    stance->level = is_on_step ? top : best->point.y;
    return best;
}

// It follows an edge down only where that is a stair, and not the brink of a drop.
static bool step_down(tb_stance *stance, float reach) {
    const tb_near_surface *footing =
        descend(stance, reach) ? take_footing(stance, tb_near_margin(stance), LEAST_LEAN) : NULL;
    float height = -FLT_MAX;
    return footing && (footing->normal.y >= stance->least_up || stance->near.count > 1 ||
                       finds_ground(stance, tb_add_scaled(stance->feet, down, -tb_near_margin(stance)),
                                    reach + tb_near_margin(stance), &height));
}

void tb_stance_land(tb_stance *stance, bool is_held_up) {
    take_footing(stance, is_held_up ? tb_near_margin(stance) : 2 * stance->around.tolerance, LEAST_CATCH);
}

void tb_stance_keep_ground(tb_stance *stance, float reach) {
    stance->ground = TB_NONE;
    if (take_footing(stance, 2 * stance->around.tolerance, LEAST_LEAN)) {
        return;
    }
    tb_stance lower = *stance;
    if (step_down(&lower, reach)) {
        *stance = lower;
    }
}

tb_vec3 tb_stance_clip(const tb_stance *stance, tb_vec3 velocity) {
    tb_half_space spaces[TB_MAX_SURFACES];
    int count = 0;
    for (const tb_near_surface *surface = stance->near.items; surface < stance->near.items + stance->near.count;
         surface++) {
        if (is_touching(stance, surface) && surface->normal.y < stance->least_up) {
            tb_vec3 normal = stance->ground == TB_NONE ? surface->normal : tb_normalize(tb_level_part(surface->normal));
            float retreat = tb_dot(normal, tb_surface_velocity(&stance->around, surface->slot, surface->point));
            spaces[count++] = (tb_half_space){normal, tb_minf(retreat, 0)};
        }
    }
    float tolerance = 16 * FLT_EPSILON * tb_length(velocity);
    return tb_enter_half_spaces(spaces, count, tolerance, &velocity) ? velocity : tb_splat(0);
}
