// GJK for the distance, and conservative advancement for the travel (Mirtich, 1996; van den Bergen, 2004).
#include "sim/collide/gap.h"

#include "sim/collide/simplex.h"

enum {
    MAX_STEPS = 64,    // of GJK; a curved core gains two bits with each
    MAX_ADVANCES = 64, // even the most grazing approach halves what is left with each
};

// The sine of the flattest approach for which the last TB_TOUCH of a gap is still turned into travel in full.
#define LEAST_CLOSING 1e-3

static tb_couple couple_at(const tb_convex_pair *pieces, tb_vec3 position) {
    return (tb_couple){.a = pieces->a, .b = pieces->b, .turn = pieces->turn, .position = position};
}

static tb_gap gap_to_plane(const tb_convex_pair *pieces, tb_precise normal, double offset) {
    tb_couple couple = couple_at(pieces, tb_splat(0));
    tb_precise lowest = tb_precise_add(pieces->position, tb_widen(tb_couple_lowest(&couple, tb_narrow(normal))));
    double height = tb_precise_dot(normal, lowest) - offset;
    return (tb_gap){height - pieces->b->radius, normal, tb_precise_add_scaled(lowest, normal, -height)};
}

// Starts from `simplex`, which holds for any position. False, leaving `gap` as it was, if the cores overlap.
static bool measure(const tb_convex_pair *pieces, tb_simplex *simplex, tb_gap *gap) {
    if (pieces->a->core == TB_CORE_PLANE) {
        *gap = gap_to_plane(pieces, tb_widen(pieces->a->plane.normal), pieces->a->plane.offset);
        return true;
    }
    tb_couple couple = couple_at(pieces, tb_splat(0));
    tb_precise target = tb_precise_scale(pieces->position, -1);
    if (simplex->count == 0) {
        tb_precise guess = tb_precise_sub(pieces->position, tb_widen(pieces->a->center));
        simplex->vertices[simplex->count++] = tb_difference_lowest(&couple, tb_precise_normalize(guess));
    }
    double previous = DBL_MAX;
    for (int step = 1;; step++) {
        if (!tb_simplex_reduce(simplex, target)) {
            return false;
        }
        tb_difference lowest = tb_difference_lowest(&couple, simplex->normal);
        double gain = tb_precise_dot(simplex->normal, tb_precise_sub(simplex->vertices[0].point, lowest.point));
        if (gain <= TB_TOUCH / 8 || simplex->distance >= previous || step == MAX_STEPS) {
            break;
        }
        previous = simplex->distance;
        simplex->vertices[simplex->count++] = lowest;
    }
    gap->distance = simplex->distance - pieces->a->radius - pieces->b->radius;
    gap->normal = simplex->normal;
    gap->on_a = tb_precise_scale(simplex->normal, pieces->a->radius);
    for (int index = 0; index < simplex->count; index++) {
        const tb_difference *vertex = &simplex->vertices[index];
        tb_precise on_a = tb_precise_sub(tb_widen(vertex->on_b), vertex->point);
        gap->on_a = tb_precise_add_scaled(gap->on_a, on_a, simplex->weights[index]);
    }
    return true;
}

// To the plane of a triangle, on the side that b's centre is on.
static tb_gap gap_to_face(const tb_convex_pair *pieces) {
    const tb_vec3 *vertices = pieces->a->triangle->vertices;
    tb_precise corner = tb_widen(vertices[0]);
    tb_precise normal = tb_precise_normalize(tb_precise_area(corner, tb_widen(vertices[1]), tb_widen(vertices[2])));
    tb_precise center = tb_precise_add(pieces->position, tb_widen(tb_mat3_apply(pieces->turn, pieces->b->center)));
    normal = tb_precise_scale(normal, tb_precise_dot(normal, tb_precise_sub(center, corner)) < 0 ? -1 : 1);
    return gap_to_plane(pieces, normal, tb_precise_dot(normal, corner));
}

// For cores that overlap.
static tb_gap way_out(const tb_convex_pair *pieces) {
    tb_couple couple = couple_at(pieces, tb_narrow(pieces->position));
    float size_a = pieces->a->inner_radius;
    float size_b = pieces->b->inner_radius;
    couple.size = size_a > 0 && size_b > 0 ? tb_minf(size_a, size_b) : size_a + size_b;
    if (couple.size == 0) {
        return gap_to_face(pieces); // a point on a triangle
    }
    couple.margin = FLT_MAX;
    tb_parting parting = tb_search_parting(&couple, tb_splat(0));
    return (tb_gap){tb_minf(parting.separation, 0), tb_widen(parting.normal),
                    tb_widen(tb_add_scaled(parting.on_b, parting.normal, -parting.separation))};
}

// Where a corner lands on a seam, many normals fit. The face's is the one that the surface has.
static void prefer_face(const tb_convex_pair *pieces, tb_gap *gap) {
    if (pieces->a->core == TB_CORE_TRIANGLE) {
        tb_gap face = gap_to_face(pieces);
        gap->normal = face.distance >= gap->distance - TB_TOUCH ? face.normal : gap->normal;
    }
}

tb_gap tb_gap_between(const tb_convex_pair *pieces) {
    tb_simplex simplex = {0};
    tb_gap gap;
    if (!measure(pieces, &simplex, &gap)) {
        gap = way_out(pieces);
    }
    if (gap.distance <= TB_TOUCH) {
        prefer_face(pieces, &gap);
    }
    return gap;
}

bool tb_pieces_touch(const tb_convex_pair *pieces) {
    tb_simplex simplex = {0};
    tb_gap gap;
    return !measure(pieces, &simplex, &gap) || gap.distance <= TB_TOUCH;
}

bool tb_close_gap(const tb_convex_pair *pieces, tb_precise direction, float limit, tb_gap *contact) {
    tb_simplex simplex = {0};
    if (!measure(pieces, &simplex, contact) || contact->distance <= TB_TOUCH) {
        *contact = tb_gap_between(pieces);
        contact->distance = fmin(contact->distance, 0);
        return true;
    }
    // Each advance stops just short of the plane that parts the two, so that there is still a normal to be found.
    tb_convex_pair later = *pieces;
    double travel = 0;
    double closing = 1;
    for (int advance = 0; advance < MAX_ADVANCES && contact->distance > TB_TOUCH; advance++) {
        closing = -tb_precise_dot(contact->normal, direction);
        double step = contact->distance - TB_TOUCH / 2;
        if (step > closing * ((double)limit * (1 + FLT_EPSILON) - travel) || closing <= 0) {
            return false;
        }
        travel += step / closing;
        later.position = tb_precise_add_scaled(pieces->position, direction, travel);
        if (!measure(&later, &simplex, contact)) {
            contact->distance = 0;
        }
    }
    prefer_face(&later, contact);
    contact->distance = travel + tb_clampf((float)contact->distance, 0, TB_TOUCH) / fmax(closing, LEAST_CLOSING);
    return true;
}
