// A closed mesh holds whatever is behind all of its triangles. So if the primitive, worn down a little, is behind them
// all, then the mesh lies between the two and the wear bounds the gap.
#include "sim/cook/gap_bound.h"

#include "sim/base/hash.h"

#include <string.h>

#define SAME_AREA_SHARE 2e-5 // leaves room for rounding, and for no hole that a search would find

static uint64_t hash_point(tb_vec3 point) {
    tb_vec3 plain = tb_add(point, tb_splat(0)); // without negative zeros
    uint32_t bits[3];
    memcpy(bits, &plain, sizeof bits);
    return tb_hash_mix(tb_hash_mix((uint64_t)bits[0] << 32 | bits[1]) + bits[2]);
}

// Whether every edge is run as often one way as the other.
static bool is_closed(const tb_surface *surface) {
    uint64_t sum = 0;
    for (size_t i = 0; i < surface->triangle_count; i++) {
        uint64_t ends[3];
        for (int corner = 0; corner < 3; corner++) {
            ends[corner] = hash_point(surface->vertices[surface->indices[3 * i + corner]]);
        }
        for (int corner = 0; corner < 3; corner++) {
            uint64_t from = ends[corner];
            uint64_t to = ends[(corner + 1) % 3];
            sum += tb_hash_mix(from + 2 * to) - tb_hash_mix(to + 2 * from);
        }
    }
    return sum == 0;
}

static double distance_to_mesh(const tb_surface *surface, tb_vec3 point) {
    double least = INFINITY;
    for (size_t i = 0; i < surface->triangle_count; i++) {
        least = fmin(least, tb_surface_distance_squared(surface, i, tb_widen(point)));
    }
    return sqrt(least);
}

// Notes how far the sides that most face a plane must move in, for the primitive to lose `excess` in that direction.
static void wear_down(const tb_primitive *primitive, tb_vec3 normal, float excess, float wear[3]) {
    tb_vec3 way = tb_abs(tb_unrotate(primitive->pose.rotation, normal));
    if (primitive->shape.kind == TB_CYLINDER) {
        way = tb_v3(sqrtf(way.x * way.x + way.z * way.z), way.y, 0);
    } else if (primitive->shape.kind != TB_BOX) {
        way = tb_axis(0);
    }
    float most = tb_largest(way);
    int sides = way.x == most ? 0 : way.y == most ? 1 : 2;
    wear[sides] = tb_maxf(wear[sides], excess / most);
}

static tb_gap_bounds bound_closed(const tb_surface *surface, const tb_primitive *primitive) {
    float wear[3] = {0};
    float most = -INFINITY;
    tb_vec3 farthest = tb_primitive_support(primitive, tb_axis(1));
    for (size_t i = 0; i < surface->triangle_count; i++) {
        tb_vec3 normal = tb_narrow(tb_precise_normalize(tb_surface_area(surface, i)));
        tb_vec3 point = tb_primitive_support(primitive, normal);
        float excess = tb_dot(tb_sub(point, tb_narrow(tb_surface_corner(surface, i, 0))), normal);
        if (!tb_is_zero(normal)) {
            wear_down(primitive, normal, excess, wear);
            farthest = excess > most ? point : farthest;
            most = tb_maxf(most, excess);
        }
    }
    tb_vec3 worn = tb_v3(wear[0], wear[1], wear[2]);
    tb_vec3 half = tb_primitive_half_size(primitive);
    bool has_flat_ends = primitive->shape.kind == TB_BOX || primitive->shape.kind == TB_CYLINDER;
    bool is_worn_away = tb_smallest(tb_sub(has_flat_ends ? half : tb_splat(tb_smallest(half)), worn)) <= 0;
    return (tb_gap_bounds){distance_to_mesh(surface, farthest), is_worn_away ? INFINITY : tb_length(worn)};
}

// Whether the mesh is a sheet that spans the middle of a box, across its thinnest way.
static bool spans(const tb_surface *surface, const tb_primitive *box) {
    tb_vec3 half = box->shape.box.half_extents;
    float thin = tb_smallest(half);
    tb_vec3 normal = tb_rotate(box->pose.rotation, tb_axis(half.x == thin ? 0 : half.y == thin ? 1 : 2));
    for (size_t i = 0; i < surface->vertex_count; i++) {
        if (fabsf(tb_dot(tb_sub(surface->vertices[i], box->pose.position), normal)) > 0.02f * thin) {
            return false;
        }
    }
    double area = 0;
    for (size_t i = 0; i < surface->triangle_count; i++) {
        area += fabs(tb_precise_dot(tb_surface_area(surface, i), tb_widen(normal))) / 2;
    }
    return fabs(area * thin / (4.0 * half.x * half.y * half.z) - 1) < SAME_AREA_SHARE;
}

tb_gap_bounds tb_bound_gap(const tb_surface *surface, const tb_primitive *primitive) {
    if (primitive->shape.kind == TB_BOX && spans(surface, primitive)) {
        double thin = tb_smallest(primitive->shape.box.half_extents);
        return (tb_gap_bounds){thin, thin};
    }
    return is_closed(surface) ? bound_closed(surface, primitive) : (tb_gap_bounds){0, INFINITY};
}
