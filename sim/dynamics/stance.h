// Where a character's capsule fits, and what it can stand on there. For the mover alone.
#pragma once

#include "sim/dynamics/surroundings.h"

enum {
    TB_MAX_SQUEEZES = 4
};

// How the capsule leaves the surfaces that it overlaps. In all but the last, walkable ones lift it straight up.
typedef enum tb_gait {
    TB_WALK,  // steps lift it too, and what is steeper turns it aside without lifting it
    TB_GLIDE, // the same without steps
    TB_FALL,  // steps that are under it lift it, and it slides along what is steeper
    TB_SLIDE, // along everything
} tb_gait;

typedef struct tb_stance {
    tb_surroundings around;
    float least_up; // the y of the steepest walkable normal

    tb_vec3 feet;
    tb_near_surfaces near; // at `feet`
    uint32_t ground;       // a slot, or TB_NONE in the air
    tb_vec3 foothold;      // from `feet` to where it last touched its ground
    float level;           // the height that steps are measured from

    // Bodies that it had no room to get out of, and how deep it may be in them until it next recovers.
    int squeeze_count;
    struct {
        uint32_t key;
        float depth;
    } squeezes[TB_MAX_SQUEEZES];
} tb_stance;

// The sine of the steepest walkable slope.
static inline float tb_steepest_rise(const tb_stance *stance) {
    return sqrtf(1 - stance->least_up * stance->least_up);
}

// How near a surface is known, as a share of the radius.
#define TB_NEAR_SHARE 0.1f

static inline float tb_near_margin(const tb_stance *stance) {
    return TB_NEAR_SHARE * stance->around.mover->options.radius + stance->around.tolerance;
}

// The surfaces within `margin`, each with its gap widened by its body's squeeze.
void tb_look_around(const tb_stance *stance, tb_vec3 feet, float margin, tb_near_surfaces *found);

// Of the deepest overlap, or 0.
float tb_depth_in(const tb_near_surfaces *surfaces);

// Goes to `target`, which is a small part of a radius away, and from there out of all overlaps. False, with nothing
// changed, if there is no room. `met`, unless it is NULL, is given what turned it aside at the target.
bool tb_stance_move(tb_stance *stance, tb_vec3 target, tb_gait gait, tb_near_surfaces *met);

// Gets out of what overlaps it where it is. Where there is no room, it stoops, or else the flimsiest bodies give way.
void tb_stance_recover(tb_stance *stance);

// In the air, stands on what it touches if it can. If something holds it up, what it nearly touches counts too.
void tb_stance_land(tb_stance *stance, bool is_held_up);

// Stands on what it touches, or else on what it can step down to within `reach`, or else is in the air.
void tb_stance_keep_ground(tb_stance *stance, float reach);

// Takes from a velocity what would go into the surfaces that it touches and cannot stand on.
tb_vec3 tb_stance_clip(const tb_stance *stance, tb_vec3 velocity);

static inline tb_vec3 tb_level_part(tb_vec3 v) {
    return tb_v3(v.x, 0, v.z);
}
