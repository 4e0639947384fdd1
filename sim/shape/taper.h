// A tapered capsule as two balls on the Y axis and the cone that touches both.
#pragma once

#include "sim/shape/shape.h"

typedef struct tb_taper {
    float heights[2], radii[2]; // of the top ball, then the bottom one
    float sine, cosine;         // the side's normal, along the axis and away from it
} tb_taper;

// A ball that swallows the other stands for both.
static inline tb_taper tb_taper_of(tb_tapered_capsule capsule) {
    float half = capsule.half_height;
    float excess = capsule.radius_bottom - capsule.radius_top;
    if (fabsf(excess) >= 2 * half) {
        float height = excess > 0 ? -half : half;
        float radius = tb_maxf(capsule.radius_top, capsule.radius_bottom);
        return (tb_taper){{height, height}, {radius, radius}, 0, 1};
    }
    float sine = excess / (2 * half);
    return (tb_taper){{half, -half}, {capsule.radius_top, capsule.radius_bottom}, sine, sqrtf((1 - sine) * (1 + sine))};
}

// The height of the centre of the ball, of all those that fill the shape, whose surface is nearest to `point`.
static inline float tb_taper_nearest(const tb_taper *taper, tb_vec3 point) {
    float out = sqrtf(point.x * point.x + point.z * point.z);
    return tb_clampf(point.y - out * taper->sine / tb_maxf(taper->cosine, 1e-6f), taper->heights[1], taper->heights[0]);
}

// The radius of the ball whose centre is at `height`.
static inline float tb_taper_radius(const tb_taper *taper, float height) {
    return taper->radii[0] + (taper->heights[0] - height) * taper->sine;
}

// The height of the centre of mass. Lines at right angles to the surface divide the shape into a sector of each ball
// and a stack of hollow cones between them, for which Simpson's rule is exact.
static inline float tb_taper_centroid(const tb_taper *taper) {
    double sine = taper->sine;
    double top = taper->radii[0];
    double bottom = taper->radii[1];
    double half = ((double)taper->heights[0] - taper->heights[1]) / 2;
    double upper = top * top * top * (1 - sine);
    double lower = bottom * bottom * bottom * (1 + sine);
    double stack = half * (1 - sine * sine);
    double volume = upper + lower + stack * (top * top + top * bottom + bottom * bottom);
    double moment = upper * (half + 0.375 * top * (1 + sine)) - lower * (half + 0.375 * bottom * (1 - sine)) +
                    stack * (top + bottom) * (half * (top - bottom) + sine * (top * top + bottom * bottom)) / 2;
    return tb_clampf((float)(taper->heights[1] + half + moment / volume), taper->heights[1], taper->heights[0]);
}
