#include "tests/unit/collide/bodies.h"

#include "sim/shape/precise.h"

enum {
    MAX_KEPT = 64,
    MAX_CELLS = 32,
    MAX_FEATURES = 128,
};

static tb_compound *compounds[MAX_KEPT];
static tb_shape shapes[MAX_KEPT];
static int compound_count, shape_count;

static tb_shape keep(tb_shape shape) {
    assert_true(shape_count < MAX_KEPT);
    return shapes[shape_count++] = shape;
}

int release_bodies(void **state) {
    (void)state;
    while (compound_count > 0) {
        tb_compound_release(compounds[--compound_count]);
    }
    while (shape_count > 0) {
        tb_shape shape = shapes[--shape_count];
        if (shape.kind == TB_HULL) {
            tb_hull_release(shape.hull);
        } else {
            tb_mesh_release(shape.mesh.mesh);
        }
    }
    return 0;
}

tb_shape sphere(float radius) {
    return (tb_shape){.kind = TB_SPHERE, .sphere = {radius}};
}

tb_shape capsule(float radius, float half_height) {
    return (tb_shape){.kind = TB_CAPSULE, .capsule = {radius, half_height}};
}

tb_shape tapered_capsule(float radius_top, float radius_bottom, float half_height) {
    return (tb_shape){.kind = TB_TAPERED_CAPSULE, .tapered_capsule = {radius_top, radius_bottom, half_height}};
}

tb_shape cylinder(float radius, float half_height) {
    return (tb_shape){.kind = TB_CYLINDER, .cylinder = {radius, half_height}};
}

tb_shape box(float x, float y, float z) {
    return (tb_shape){.kind = TB_BOX, .box = {{x, y, z}}};
}

tb_shape ground_plane(void) {
    return (tb_shape){.kind = TB_PLANE, .plane = {{0, 1, 0}, 0}};
}

static tb_shape hull(const tb_vec3 *points, size_t count) {
    tb_error error;
    tb_hull *made = tb_hull_create(points, count, TB_HULL_MAX_VERTICES, &error);
    assert_non_null(made);
    return keep((tb_shape){.kind = TB_HULL, .hull = made});
}

static tb_vec3 corner(tb_vec3 half, int index) {
    return tb_mul(half, tb_v3(index & 1 ? 1 : -1, index & 2 ? 1 : -1, index & 4 ? 1 : -1));
}

tb_shape box_hull(float x, float y, float z) {
    tb_vec3 points[8];
    for (int index = 0; index < 8; index++) {
        points[index] = corner(tb_v3(x, y, z), index);
    }
    return hull(points, 8);
}

tb_shape rock(uint64_t *seed, float radius) {
    tb_vec3 points[20];
    size_t count = 8 + random_bits(seed) % 13;
    for (size_t index = 0; index < count; index++) {
        points[index] = tb_mul(random_direction(seed), tb_scale(tb_v3(1, 0.7f, 0.85f), radius));
    }
    return hull(points, count);
}

tb_shape triangles(const tb_vec3 *vertices, size_t vertex_count, const uint32_t *indices, size_t triangle_count) {
    tb_error error;
    tb_mesh *mesh = tb_mesh_create(vertices, vertex_count, indices, triangle_count, &error);
    assert_non_null(mesh);
    return keep((tb_shape){.kind = TB_MESH, .mesh = {mesh, {1, 1, 1}}});
}

tb_shape grid(int cells, float cell, float slope) {
    static tb_vec3 vertices[(MAX_CELLS + 1) * (MAX_CELLS + 1)];
    static uint32_t indices[6 * MAX_CELLS * MAX_CELLS];
    assert_true(cells <= MAX_CELLS);
    uint32_t vertex_count = 0;
    size_t index_count = 0;
    for (int row = 0; row <= cells; row++) {
        for (int column = 0; column <= cells; column++) {
            float x = ((float)column - (float)cells / 2) * cell;
            uint32_t near = vertex_count++;
            uint32_t far = near + (uint32_t)cells + 1;
            vertices[near] = tb_v3(x, slope * fabsf(x), ((float)row - (float)cells / 2) * cell);
            const uint32_t square[6] = {near, far, near + 1, near + 1, far, far + 1};
            for (int index = 0; index < 6 && row < cells && column < cells; index++) {
                indices[index_count++] = square[index];
            }
        }
    }
    return triangles(vertices, vertex_count, indices, index_count / 3);
}

tb_shape random_shape(uint64_t *seed, tb_shape_kind kind, float size) {
    tb_vec3 sizes = tb_scale(tb_add(random_point(seed, 0.35f), tb_splat(0.65f)), size);
    switch (kind) {
    case TB_SPHERE:
        return sphere(sizes.x);
    case TB_CAPSULE:
        return capsule(0.5f * sizes.x, sizes.y);
    case TB_TAPERED_CAPSULE:
        return tapered_capsule(0.7f * sizes.x, 0.7f * sizes.z, sizes.y - 0.25f * size);
    case TB_CYLINDER:
        return cylinder(sizes.x, sizes.y);
    case TB_BOX:
        return box(sizes.x, sizes.y, sizes.z);
    default:
        return rock(seed, size);
    }
}

tb_transform at(float x, float y, float z) {
    return (tb_transform){{x, y, z}, TB_QUAT_IDENTITY};
}

tb_collider placed(tb_shape shape, tb_vec3 position) {
    tb_collider collider = tb_collider_defaults();
    collider.shape = shape;
    collider.pose.position = position;
    return collider;
}

const tb_compound *body_of(const tb_collider *colliders, size_t count) {
    tb_error error;
    assert_true(compound_count < MAX_KEPT);
    compounds[compound_count] = tb_compound_create(colliders, count, &error);
    assert_non_null(compounds[compound_count]);
    return compounds[compound_count++];
}

const tb_compound *body(tb_shape shape) {
    tb_collider collider = placed(shape, tb_splat(0));
    return body_of(&collider, 1);
}

tb_pair_contacts collide_hinted(const tb_pair *pair, tb_pair_hint *hint) {
    tb_pair_contacts contacts;
    tb_collide(pair, hint, &contacts);
    assert_in_range(contacts.count, 0, TB_MAX_MANIFOLDS);
    assert_true(contacts.gap >= 0);
    for (int index = 0; index < contacts.count; index++) {
        const tb_manifold *manifold = &contacts.manifolds[index];
        assert_near(tb_length(manifold->normal), 1, 1e-4);
        assert_in_range(manifold->point_count, 1, TB_MAX_POINTS);
        assert_true(manifold->collider_a < pair->a->count && manifold->collider_b < pair->b->count);
        for (int point = 0; point < manifold->point_count; point++) {
            assert_true(tb_is_finite(manifold->points[point].on_b) && isfinite(manifold->points[point].separation));
        }
    }
    return contacts;
}

tb_pair_contacts collide(const tb_compound *a, const tb_compound *b, tb_transform b_in_a, tb_vec3 travel) {
    return collide_hinted(&(tb_pair){a, b, b_in_a, travel, MARGIN}, &(tb_pair_hint){{0}});
}

float deepest(const tb_pair_contacts *contacts) {
    float least = FLT_MAX;
    for (int index = 0; index < contacts->count; index++) {
        for (int point = 0; point < contacts->manifolds[index].point_count; point++) {
            least = tb_minf(least, contacts->manifolds[index].points[point].separation);
        }
    }
    return least;
}

typedef struct solid {
    double radius;
    bool is_curved;
    double balls[2], disc; // the radii round the two vertices of a curved solid
    int vertex_count, edge_count, face_count;
    tb_precise vertices[MAX_FEATURES], faces[MAX_FEATURES];
    int edges[MAX_FEATURES][2];
} solid;

static void add_edge(solid *out, int from, int to) {
    out->edges[out->edge_count][0] = from;
    out->edges[out->edge_count++][1] = to;
}

static bool take_triangle(void *context, const tb_triangle *triangle) {
    solid *out = context;
    for (int index = 0; index < 3; index++) {
        out->vertices[out->vertex_count++] = tb_widen(triangle->vertices[index]);
        add_edge(out, index, (index + 1) % 3);
    }
    out->faces[out->face_count++] = tb_precise_area(out->vertices[0], out->vertices[1], out->vertices[2]);
    return false;
}

static void describe_hull(const tb_hull *source, tb_transform pose, solid *out) {
    for (int index = 0; index < source->vertex_count; index++) {
        out->vertices[out->vertex_count++] = tb_widen(tb_transform_point(pose, source->vertices[index]));
    }
    for (int index = 0; index < source->face_count; index++) {
        tb_hull_face face = tb_hull_face_at(source, index);
        for (int i = 0; i < face.corner_count; i++) {
            int next = face.corners[(i + 1) % face.corner_count];
            if (face.corners[i] < next) {
                add_edge(out, face.corners[i], next);
            }
        }
        out->faces[out->face_count++] = tb_widen(tb_rotate(pose.rotation, face.normal));
    }
}

static void describe_box(tb_vec3 half, tb_transform pose, solid *out) {
    for (int index = 0; index < 8; index++) {
        out->vertices[out->vertex_count++] = tb_widen(tb_transform_point(pose, corner(half, index)));
    }
    for (int axis = 0; axis < 3; axis++) {
        out->faces[out->face_count++] = tb_widen(tb_rotate(pose.rotation, tb_axis(axis)));
        for (int index = 0; index < 8; index++) {
            if (index >> axis & 1) {
                add_edge(out, index, index ^ 1 << axis);
            }
        }
    }
}

static void describe_curved(const tb_shape *shape, tb_transform pose, solid *out) {
    float half = shape->kind == TB_CYLINDER ? shape->cylinder.half_height : shape->tapered_capsule.half_height;
    out->vertices[out->vertex_count++] = tb_widen(tb_transform_point(pose, tb_v3(0, half, 0)));
    out->vertices[out->vertex_count++] = tb_widen(tb_transform_point(pose, tb_v3(0, -half, 0)));
    out->faces[out->face_count++] = tb_precise_normalize(tb_widen(tb_rotate(pose.rotation, tb_axis(1))));
    add_edge(out, 0, 1);
    if (shape->kind == TB_CYLINDER) {
        out->disc = shape->cylinder.radius;
    } else {
        out->balls[0] = shape->tapered_capsule.radius_top;
        out->balls[1] = shape->tapered_capsule.radius_bottom;
    }
}

static void describe(const tb_shape *shape, tb_transform pose, solid *out) {
    out->radius = out->vertex_count = out->edge_count = out->face_count = 0;
    out->disc = out->balls[0] = out->balls[1] = 0;
    out->is_curved = shape->kind == TB_CYLINDER || shape->kind == TB_TAPERED_CAPSULE;
    if (out->is_curved) {
        describe_curved(shape, pose, out);
    } else if (shape->kind == TB_HULL) {
        describe_hull(shape->hull, pose, out);
    } else if (shape->kind == TB_MESH) {
        tb_mesh_visit(&shape->mesh, tb_aabb_around(tb_splat(0), tb_splat(1e6f)), take_triangle, out);
    } else if (shape->kind == TB_BOX) {
        describe_box(shape->box.half_extents, pose, out);
    } else {
        bool is_sphere = shape->kind == TB_SPHERE;
        out->radius = is_sphere ? shape->sphere.radius : shape->capsule.radius;
        describe_box(tb_v3(0, is_sphere ? 0 : shape->capsule.half_height, 0), pose, out);
    }
}

static double lowest(const solid *shape, tb_precise axis) {
    double least = DBL_MAX;
    for (int index = 0; index < shape->vertex_count; index++) {
        double height = tb_precise_dot(shape->vertices[index], axis) - shape->balls[index & 1];
        least = height < least ? height : least;
    }
    double rim = shape->disc > 0 ? shape->disc * tb_precise_norm(tb_precise_cross(shape->faces[0], axis)) : 0;
    return least - shape->radius - rim;
}

typedef struct trial {
    solid a, b;
    double best;
    tb_precise normal;
} trial;

static double separation_along(trial *state, tb_precise axis) {
    double separation = lowest(&state->b, axis) + lowest(&state->a, tb_precise_scale(axis, -1));
    if (separation > state->best) {
        state->best = separation;
        state->normal = axis;
    }
    return separation;
}

static void try_axis(trial *state, tb_precise direction) {
    for (int side = -1; side <= 1 && tb_precise_norm(direction) > 0; side += 2) {
        separation_along(state, tb_precise_scale(tb_precise_normalize(direction), side));
    }
}

static tb_precise span(const solid *shape, int edge) {
    return tb_precise_sub(shape->vertices[shape->edges[edge][1]], shape->vertices[shape->edges[edge][0]]);
}

static void try_features(trial *state, const solid *own, const solid *other) {
    for (int face = 0; face < own->face_count; face++) {
        try_axis(state, own->faces[face]);
    }
    for (int vertex = 0; vertex < other->vertex_count; vertex++) {
        for (int index = 0; index < own->vertex_count; index++) {
            try_axis(state, tb_precise_sub(other->vertices[vertex], own->vertices[index]));
        }
        for (int edge = 0; edge < own->edge_count; edge++) {
            tb_precise offset = tb_precise_sub(other->vertices[vertex], own->vertices[own->edges[edge][0]]);
            try_axis(state, tb_precise_cross(tb_precise_cross(span(own, edge), offset), span(own, edge)));
        }
    }
}

// Climbs to where the separation is largest, among the directions whose cosine with `pole` is that of `axis`. With no
// pole, among all directions.
static void climb(trial *state, tb_precise axis, tb_precise pole) {
    double cosine = tb_precise_dot(axis, pole);
    double best = separation_along(state, axis);
    bool is_free = tb_precise_norm(pole) == 0;
    double stride = 0.4;
    for (int round = 0; round < 200 && stride > 2e-6; round++) {
        tb_precise flat = tb_precise_add_scaled(axis, pole, -cosine);
        tb_precise ways[2] = {tb_precise_cross(axis, is_free ? tb_widen(tb_perpendicular(tb_narrow(axis))) : pole)};
        ways[1] = tb_precise_cross(axis, ways[0]);
        double before = best;
        for (int way = 0; way < (is_free ? 4 : 2) && best == before; way++) {
            tb_precise next = tb_precise_add_scaled(flat, ways[way / 2], way % 2 ? stride : -stride);
            next = tb_precise_scale(tb_precise_normalize(next), sqrt(1 - cosine * cosine));
            next = tb_precise_add_scaled(next, pole, cosine);
            double separation = separation_along(state, next);
            axis = separation > best ? next : axis;
            best = fmax(separation, best);
        }
        stride /= best > before ? 1 : 3;
    }
}

// The separation has a crease along each circle of directions in which an edge of `own` leads as a whole.
static void climb_creases(trial *state, const solid *own, double side) {
    for (int edge = 0; edge < own->edge_count; edge++) {
        double length = tb_precise_norm(span(own, edge));
        if (length <= fabs(own->balls[0] - own->balls[1])) {
            continue;
        }
        double cosine = side * (own->balls[0] - own->balls[1]) / length;
        tb_precise pole = tb_precise_normalize(span(own, edge));
        tb_precise across = tb_widen(tb_perpendicular(tb_narrow(pole)));
        for (int start = 0; start < 4; start++, across = tb_precise_cross(across, pole)) {
            across = tb_precise_normalize(tb_precise_add_scaled(across, pole, -tb_precise_dot(across, pole)));
            climb(state, tb_precise_add_scaled(tb_precise_scale(pole, cosine), across, sqrt(1 - cosine * cosine)),
                  pole);
        }
    }
}

static void try_curves(trial *state) {
    climb_creases(state, &state->a, 1);
    climb_creases(state, &state->b, -1);
    for (int start = 0; start < 8; start++) {
        climb(state, tb_precise_normalize(tb_widen(corner(tb_splat(1), start))), (tb_precise){0});
    }
    climb(state, state->normal, (tb_precise){0});
}

double true_separation(const tb_shape *a, const tb_shape *b, tb_transform b_in_a, tb_vec3 *normal) {
    static trial state;
    describe(b, b_in_a, &state.b);
    if (a->kind == TB_PLANE) {
        *normal = a->plane.normal;
        return lowest(&state.b, tb_widen(*normal)) - a->plane.offset;
    }
    describe(a, TB_TRANSFORM_IDENTITY, &state.a);
    state.best = -DBL_MAX;
    try_features(&state, &state.a, &state.b);
    try_features(&state, &state.b, &state.a);
    for (int edge_a = 0; edge_a < state.a.edge_count; edge_a++) {
        for (int edge_b = 0; edge_b < state.b.edge_count; edge_b++) {
            try_axis(&state, tb_precise_cross(span(&state.a, edge_a), span(&state.b, edge_b)));
        }
    }
    if (state.a.is_curved || state.b.is_curved) {
        try_curves(&state);
    }
    *normal = tb_narrow(state.normal);
    return state.best;
}
