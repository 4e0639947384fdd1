// Deep overlap: a polytope inside the difference of the cores grows until its nearest face is on the surface.
#include "sim/collide/simplex.h"

enum {
    MAX_VERTICES = 64,
    MAX_FACES = 2 * MAX_VERTICES,
};

typedef struct face {
    tb_precise normal; // inward
    double separation; // negative while the origin is inside
    uint8_t corners[3];
} face;

typedef struct polytope {
    int vertex_count, face_count;
    tb_difference vertices[MAX_VERTICES];
    face faces[MAX_FACES];
} polytope;

static bool add_face(polytope *solid, int first, int second, int third) {
    tb_precise origin = solid->vertices[first].point;
    tb_precise normal = tb_precise_normalize(tb_precise_cross(tb_precise_sub(solid->vertices[second].point, origin),
                                                              tb_precise_sub(solid->vertices[third].point, origin)));
    if (solid->face_count == MAX_FACES || tb_precise_dot(normal, normal) == 0) {
        return false;
    }
    solid->faces[solid->face_count++] =
        (face){normal, tb_precise_dot(normal, origin), {(uint8_t)first, (uint8_t)second, (uint8_t)third}};
    return true;
}

// A direction at right angles to all the vertices so far, of which there are one to three.
static tb_precise way_out(const polytope *solid) {
    if (solid->vertex_count == 1) {
        return (tb_precise){0, 1, 0};
    }
    tb_precise edge = tb_precise_sub(solid->vertices[1].point, solid->vertices[0].point);
    tb_precise other = solid->vertex_count == 2 ? tb_widen(tb_perpendicular(tb_narrow(tb_precise_normalize(edge))))
                                                : tb_precise_sub(solid->vertices[2].point, solid->vertices[0].point);
    tb_precise normal = tb_precise_normalize(tb_precise_cross(edge, other));
    return tb_precise_dot(normal, normal) > 0 ? normal : (tb_precise){0, 1, 0};
}

// Whether the vertex after the last, of one or two, is clear of their point or line. A sliver's normal is noise.
static bool adds_breadth(const polytope *solid, double least) {
    tb_precise offset = tb_precise_sub(solid->vertices[solid->vertex_count].point, solid->vertices[0].point);
    if (solid->vertex_count == 2) {
        offset = tb_precise_cross(
            offset, tb_precise_normalize(tb_precise_sub(solid->vertices[1].point, solid->vertices[0].point)));
    }
    return tb_precise_dot(offset, offset) > least * least;
}

// Grows the vertices into a tetrahedron, which need not hold the origin: faces that have it outside are expanded first.
// False if the difference is flat along `across`.
static bool seed(polytope *solid, const tb_couple *couple, double tolerance, tb_precise *across) {
    while (solid->vertex_count < 4) {
        *across = way_out(solid);
        tb_difference low = tb_difference_lowest(couple, *across);
        tb_difference high = tb_difference_lowest(couple, tb_precise_scale(*across, -1));
        double below = tb_precise_dot(*across, tb_precise_sub(solid->vertices[0].point, low.point));
        double above = tb_precise_dot(*across, tb_precise_sub(high.point, solid->vertices[0].point));
        if (!(below + above > tolerance)) {
            return false;
        }
        solid->vertices[solid->vertex_count++] = below > above ? low : high;
    }
    bool is_above = tb_precise_dot(*across, tb_precise_sub(solid->vertices[3].point, solid->vertices[0].point)) > 0;
    int left = is_above ? 1 : 2;
    int right = is_above ? 2 : 1;
    return add_face(solid, 0, left, right) && add_face(solid, left, 0, 3) && add_face(solid, right, left, 3) &&
           add_face(solid, 0, right, 3);
}

// Replaces the faces that `vertex` lies outside of by a fan from it to their rim.
static bool add_vertex(polytope *solid, tb_difference vertex, double tolerance) {
    uint64_t edges[MAX_VERTICES] = {0}; // bit `to` of word `from`, for each edge of a removed face
    for (int index = solid->face_count - 1; index >= 0; index--) {
        const face *old = &solid->faces[index];
        if (tb_precise_dot(old->normal, vertex.point) < old->separation - 0.1 * tolerance) {
            for (int corner = 0; corner < 3; corner++) {
                edges[old->corners[corner]] |= UINT64_C(1) << old->corners[(corner + 1) % 3];
            }
            solid->faces[index] = solid->faces[--solid->face_count];
        }
    }
    int apex = solid->vertex_count++;
    solid->vertices[apex] = vertex;
    for (int from = 0; from < apex; from++) {
        for (uint64_t rest = edges[from]; rest != 0; rest &= rest - 1) {
            int to = __builtin_ctzll(rest);
            if (!(edges[to] >> from & 1) && !add_face(solid, from, to, apex)) {
                return false;
            }
        }
    }
    return solid->face_count > 0;
}

static const face *nearest_face(const polytope *solid) {
    const face *best = &solid->faces[0];
    for (int index = 1; index < solid->face_count; index++) {
        best = solid->faces[index].separation > best->separation ? &solid->faces[index] : best;
    }
    return best;
}

// Several triangles may share the plane of `chosen`. Leaves in the simplex the one that the origin lies over.
static void locate(const polytope *solid, const face *chosen, tb_simplex *simplex) {
    tb_precise target = tb_precise_scale(chosen->normal, chosen->separation);
    double least = DBL_MAX;
    for (int index = -1; index < solid->face_count && least > 0; index++) {
        const face *candidate = index < 0 ? chosen : &solid->faces[index];
        if (tb_precise_dot(candidate->normal, chosen->normal) < 0.9999) {
            continue;
        }
        tb_simplex trial = {.count = 3};
        for (int corner = 0; corner < 3; corner++) {
            trial.vertices[corner] = solid->vertices[candidate->corners[corner]];
        }
        double distance = tb_simplex_reduce(&trial, target) ? trial.distance : 0;
        if (distance < least) {
            least = distance;
            *simplex = trial;
        }
    }
    simplex->normal = chosen->normal;
}

double tb_simplex_expand(tb_simplex *simplex, const tb_couple *couple, double tolerance) {
    polytope solid;
    solid.face_count = 0;
    solid.vertex_count = 1;
    solid.vertices[0] = simplex->vertices[0];
    for (int index = 1; index < simplex->count && solid.vertex_count < 3; index++) {
        solid.vertices[solid.vertex_count] = simplex->vertices[index];
        solid.vertex_count += adds_breadth(&solid, 10 * tolerance);
    }
    tb_precise across = {0, 1, 0};
    if (!seed(&solid, couple, tolerance, &across)) {
        simplex->count = simplex->count < 3 ? simplex->count : 3;
        tb_simplex_reduce(simplex, (tb_precise){0, 0, 0});
        simplex->normal = across;
        return tb_precise_dot(across, tb_difference_lowest(couple, across).point);
    }

    // Whatever stops the growth, the best direction tried is a true way out.
    face best = solid.faces[0];
    double separation = -DBL_MAX;
    for (bool is_growing = true; is_growing;) {
        face tried = *nearest_face(&solid);
        tb_difference lowest = tb_difference_lowest(couple, tried.normal);
        double height = tb_precise_dot(tried.normal, lowest.point);
        bool is_on_surface = tried.separation - height <= tolerance;
        if (height > separation || (is_on_surface && height > separation - tolerance)) {
            separation = height;
            best = tried;
        }
        is_growing = !is_on_surface && solid.vertex_count < MAX_VERTICES && add_vertex(&solid, lowest, tolerance);
    }
    locate(&solid, &best, simplex);
    return separation;
}
