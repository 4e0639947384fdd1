// Getting a character out of what it is in, and what it is allowed where there is no way out.
#include "sim/dynamics/stance.h"

enum {
    STOOP_HALVINGS = 7 // in the search for the tallest capsule that fits
};

// All characters share one, so that a crowd that was put in one spot can walk apart.
static uint32_t squeeze_key(const tb_stance *stance, uint32_t slot) {
    return stance->around.world->bodies.records[slot].is_character ? TB_NONE : slot;
}

// Static ground never gives way.
static float squeeze_of(const tb_stance *stance, const tb_near_surface *surface) {
    bool is_static = stance->around.world->bodies.records[surface->slot].type == TB_STATIC;
    for (int i = 0; i < stance->squeeze_count && !(is_static && surface->normal.y >= stance->least_up); i++) {
        if (stance->squeezes[i].key == squeeze_key(stance, surface->slot)) {
            return stance->squeezes[i].depth;
        }
    }
    return 0;
}

void tb_look_around(const tb_stance *stance, tb_vec3 feet, float margin, tb_near_surfaces *found) {
    tb_find_surfaces(&stance->around, feet, margin, found);
    for (int i = 0; i < found->count; i++) {
        found->items[i].gap += squeeze_of(stance, &found->items[i]);
    }
}

float tb_depth_in(const tb_near_surfaces *surfaces) {
    float depth = 0;
    for (int i = 0; i < surfaces->count; i++) {
        depth = tb_maxf(depth, -surfaces->items[i].gap);
    }
    return depth;
}

// Characters give way first, then dynamic bodies from the lightest, then kinematic ones.
static float flimsiness(const tb_stance *stance, uint32_t slot) {
    const tb_bodies *bodies = &stance->around.world->bodies;
    return bodies->records[slot].is_character        ? FLT_MAX
           : bodies->records[slot].type == TB_STATIC ? -1
                                                     : bodies->inertias[slot].inverse_mass;
}

// How deep it would be in static and kinematic bodies.
static float depth_when_stooping(tb_stance *stance, float stoop) {
    stance->around.stoop = stoop;
    tb_look_around(stance, stance->feet, tb_near_margin(stance), &stance->near);
    for (int i = 0; i < stance->near.count; i++) {
        if (!tb_is_dynamic(stance->around.world, stance->near.items[i].slot)) {
            return tb_maxf(-stance->near.items[i].gap, 0);
        }
    }
    return 0;
}

// Becomes as short as it takes to be clear of what is overhead. A level's ceilings and walls may be one body, which a
// squeeze would let it into as a whole. False, with nothing changed, if that does not help.
static bool stoop(tb_stance *stance) {
    float too_little = 0;
    float enough = stance->around.mover->options.height - 2 * stance->around.mover->options.radius;
    if (enough <= 0 || stance->around.stoop > 0) {
        return false;
    }
    tb_stance trial = *stance;
    float allowed = depth_when_stooping(&trial, enough) + stance->around.tolerance;
    if (allowed >= tb_near_margin(stance) || allowed >= depth_when_stooping(&trial, 0)) {
        return false;
    }
    for (int round = 0; round < STOOP_HALVINGS; round++) {
        float middle = 0.5f * (too_little + enough);
        *(depth_when_stooping(&trial, middle) <= allowed ? &enough : &too_little) = middle;
    }
    stance->around.stoop = enough;
    return true;
}

static bool squeeze(tb_stance *stance) {
    const tb_near_surface *flimsiest = NULL;
    float depth = tb_depth_in(&stance->near);
    for (const tb_near_surface *surface = stance->near.items; surface < stance->near.items + stance->near.count;
         surface++) {
        if (surface->gap <= depth && squeeze_of(stance, surface) == 0 &&
            (!flimsiest || flimsiness(stance, surface->slot) > flimsiness(stance, flimsiest->slot))) {
            flimsiest = surface;
        }
    }
    if (!flimsiest || stance->squeeze_count == TB_MAX_SQUEEZES) {
        return false;
    }
    stance->squeezes[stance->squeeze_count].key = squeeze_key(stance, flimsiest->slot);
    stance->squeezes[stance->squeeze_count++].depth = depth + tb_maxf(-flimsiest->gap, 0) * (flimsiest->gap > -depth);
    return true;
}

static bool gets_out(tb_stance *stance) {
    return tb_stance_move(stance, stance->feet, TB_FALL, NULL) || tb_stance_move(stance, stance->feet, TB_SLIDE, NULL);
}

void tb_stance_recover(tb_stance *stance) {
    stance->squeeze_count = 0;
    stance->around.stoop = 0;
    tb_vec3 start = stance->feet;
    if (gets_out(stance) && tb_distance(start, stance->feet) <= tb_near_margin(stance)) {
        return;
    }

    // What moves shoves it, but it would rather stoop under a roof than be put on top.
    stance->feet = start;
    tb_look_around(stance, start, tb_near_margin(stance), &stance->near);
    const tb_near_surface *deepest = stance->near.items;
    if (stance->near.count > 0 &&
        (deepest->slot == stance->ground || !tb_is_moving(stance->around.world, deepest->slot))) {
        stoop(stance);
    }
    while (!gets_out(stance)) {
        tb_look_around(stance, stance->feet, tb_near_margin(stance), &stance->near);
        if (!stoop(stance) && !squeeze(stance)) {
            return;
        }
    }
}
