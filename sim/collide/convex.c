#include "sim/collide/convex.h"

#include "sim/base/prefetch.h"

// A cap that is tilted by less than this sine keeps its corners in place, so that they keep their impulses.
#define LEVEL_CAP 0.01f

static void from_taper(tb_taper taper, tb_convex *convex) {
    float centroid = tb_taper_centroid(&taper); // which a spin leaves on its own side of a triangle
    *convex = (tb_convex){.core = TB_CORE_TAPER,
                          .radius = tb_minf(taper.radii[0], taper.radii[1]),
                          .inner_radius = tb_taper_radius(&taper, centroid),
                          .center = {0, centroid, 0},
                          .taper = taper};
    convex->taper.radii[0] -= convex->radius;
    convex->taper.radii[1] -= convex->radius;
}

void tb_convex_from_shape(const tb_shape *shape, tb_convex *convex) {
    *convex = (tb_convex){.core = TB_CORE_POINT, .vertex_count = 1};
    switch (shape->kind) {
    case TB_SPHERE:
        convex->radius = convex->inner_radius = shape->sphere.radius;
        break;
    case TB_CAPSULE:
        convex->core = TB_CORE_SEGMENT;
        convex->vertex_count = 2;
        convex->radius = convex->inner_radius = shape->capsule.radius;
        convex->half_extents.y = shape->capsule.half_height;
        break;
    case TB_TAPERED_CAPSULE:
        from_taper(tb_taper_of(shape->tapered_capsule), convex);
        break;
    case TB_CYLINDER:
        convex->core = TB_CORE_CYLINDER;
        convex->vertex_count = 0;
        convex->half_extents = tb_v3(shape->cylinder.radius, shape->cylinder.half_height, shape->cylinder.radius);
        convex->inner_radius = tb_smallest(convex->half_extents);
        break;
    case TB_BOX:
        convex->core = TB_CORE_BOX;
        convex->vertex_count = 8;
        convex->half_extents = shape->box.half_extents;
        convex->inner_radius = tb_smallest(shape->box.half_extents);
        break;
    case TB_HULL:
        convex->core = TB_CORE_HULL;
        convex->vertex_count = shape->hull->vertex_count;
        convex->hull = shape->hull;
        convex->center = shape->hull->centroid;
        convex->inner_radius = shape->hull->inner_radius;
        break;
    default:
        convex->core = TB_CORE_PLANE;
        convex->plane = shape->plane;
        break;
    }
}

void tb_convex_prefetch_faces(const tb_convex *convex) {
    if (convex->core == TB_CORE_HULL) {
        const tb_hull *hull = convex->hull;
        tb_prefetch(hull->normal_quads, (size_t)hull->face_count * sizeof(tb_vec3));
        tb_prefetch(hull->offset_quads, (size_t)hull->face_count * sizeof(float));
        tb_prefetch(hull->face_starts, 2 * (size_t)(hull->edge_count + hull->face_count));
    }
}

// The largest value seen in each lane, and the quad that it came from.
typedef struct leaders {
    tb_quad values, quads;
    tb_quad next; // the quad that is to come
} leaders;

static inline leaders no_leaders(void) {
    return (leaders){.values = tb_quad_splat(-FLT_MAX)};
}

// Quads come in rising order, so the last to lead is the largest.
static inline void challenge(leaders *best, tb_quad values) {
    best->quads = tb_quad_max(best->quads, (tb_quad)((best->values < values) & (tb_quad_mask)best->next));
    best->values = tb_quad_max(best->values, values);
    best->next += 1;
}

// The first lane wins a tie, so an item wins over its copies in the padding of the same quad.
static inline int winner(const leaders *best, int count) {
    int lane = __builtin_ctz(tb_quad_bits(best->values == tb_quad_largest(best->values)) | 8U);
    int index = 4 * (int)best->quads[lane] + lane;
    return index < count ? index : count - 1;
}

int tb_hull_support(const tb_hull *hull, tb_vec3 direction) {
    tb_quad3 along = tb_quad3_splat(direction);
    leaders best = no_leaders();
    for (int quad = 0; 4 * quad < hull->vertex_count; quad++) {
        challenge(&best, tb_quad3_dot(hull->vertex_quads[quad], along));
    }
    return winner(&best, hull->vertex_count);
}

int tb_hull_highest_face(const tb_hull *hull, tb_vec3 point, float *height) {
    tb_quad3 wide = tb_quad3_splat(point);
    leaders best = no_leaders();
    for (int quad = 0; 4 * quad < hull->face_count; quad++) {
        challenge(&best, tb_quad3_dot(hull->normal_quads[quad], wide) - hull->offset_quads[quad]);
    }
    *height = tb_quad_largest(best.values)[0];
    return winner(&best, hull->face_count);
}

// The farthest vertex but for `first`, which is always a neighbour of the farthest.
static int runner_up(const tb_hull *hull, tb_vec3 direction, int first) {
    tb_quad3 along = tb_quad3_splat(direction);
    leaders best = no_leaders();
    tb_quad_mask indices = {0, 1, 2, 3};
    for (int quad = 0; 4 * quad < hull->vertex_count; quad++, indices += 4) {
        tb_quad_mask counts = (indices != first) & (indices < hull->vertex_count);
        tb_quad reach = tb_quad3_dot(hull->vertex_quads[quad], along);
        challenge(&best, tb_quad_select(counts, reach, tb_quad_splat(-FLT_MAX)));
    }
    return winner(&best, hull->vertex_count);
}

// The best aligned face of those on the leading edge. The best aligned of all may lack that edge, and a hull lying on
// it would then rock between its ends.
static tb_hull_face leading_face(const tb_hull *hull, tb_vec3 direction) {
    int first = tb_hull_support(hull, direction);
    int second = runner_up(hull, direction, first);
    tb_vec3 middle = tb_lerp(tb_hull_vertex(hull, first), tb_hull_vertex(hull, second), 0.5f);

    // From just outside the edge, a face loses far more by passing the edge by than by leaning.
    float height;
    int face = tb_hull_highest_face(hull, tb_add_scaled(middle, direction, hull->outer_radius / 200), &height);
    return tb_hull_face_at(hull, face);
}

static void hull_face(const tb_hull *hull, tb_vec3 direction, tb_feature *polygon) {
    tb_hull_face face = leading_face(hull, direction);
    int stride = (face.corner_count + TB_MAX_CORNERS - 1) / TB_MAX_CORNERS;
    int count = 0;
    for (int corner = 0; corner < face.corner_count; corner += stride) {
        polygon->corners[count++] = tb_quad_of(tb_hull_vertex(hull, face.corners[corner]));
    }
    polygon->normal = face.normal;
    polygon->count = count;
}

static void box_face(tb_vec3 half, tb_vec3 direction, tb_feature *face) {
    static const tb_quad corners[6][4] = {
        {{1, 1, 1}, {1, -1, 1}, {1, -1, -1}, {1, 1, -1}}, {{-1, 1, 1}, {-1, 1, -1}, {-1, -1, -1}, {-1, -1, 1}},
        {{1, 1, 1}, {1, 1, -1}, {-1, 1, -1}, {-1, 1, 1}}, {{1, -1, 1}, {-1, -1, 1}, {-1, -1, -1}, {1, -1, -1}},
        {{1, 1, 1}, {-1, 1, 1}, {-1, -1, 1}, {1, -1, 1}}, {{1, 1, -1}, {1, -1, -1}, {-1, -1, -1}, {-1, 1, -1}},
    };
    static const tb_vec3 normals[6] = {{1, 0, 0}, {-1, 0, 0}, {0, 1, 0}, {0, -1, 0}, {0, 0, 1}, {0, 0, -1}};
    tb_vec3 size = tb_abs(direction);
    int axis = size.z > tb_maxf(size.x, size.y) ? 2 : size.y > size.x;
    int side = 2 * axis + (tb_component(direction, axis) < 0);
    face->normal = normals[side];
    face->count = 4;
    for (int corner = 0; corner < 4; corner++) {
        face->corners[corner] = tb_quad_of(half) * corners[side][corner];
    }
}

static void triangle_face(const tb_convex *convex, tb_vec3 direction, tb_feature *face) {
    bool is_front = tb_dot(convex->plane.normal, direction) >= 0;
    face->normal = is_front ? convex->plane.normal : tb_negate(convex->plane.normal);
    face->count = 3;
    face->corners[0] = tb_quad_of(convex->triangle->vertices[0]);
    face->corners[1] = tb_quad_of(convex->triangle->vertices[is_front ? 1 : 2]);
    face->corners[2] = tb_quad_of(convex->triangle->vertices[is_front ? 2 : 1]);
}

// The farthest point of one of the two balls along a unit vector.
static tb_vec3 taper_end(const tb_taper *taper, int end, tb_vec3 direction) {
    return tb_add_scaled(tb_v3(0, taper->heights[end], 0), direction, taper->radii[end]);
}

tb_vec3 tb_curved_farthest(const tb_convex *convex, tb_vec3 direction) {
    if (convex->core == TB_CORE_TAPER) {
        direction = tb_normalize(direction);
        return taper_end(&convex->taper, direction.y < convex->taper.sine, direction);
    }
    tb_vec3 rim = tb_scale(tb_normalize_or(tb_v3(direction.x, 0, direction.z), tb_axis(0)), convex->half_extents.x);
    rim.y = direction.y < 0 ? -convex->half_extents.y : convex->half_extents.y;
    return rim;
}

// The line down the side, or a polygon in the cap with a corner on the rim's leading point.
static void cylinder_face(const tb_convex *convex, tb_vec3 direction, tb_feature *face) {
    static const float sines[16] = {
        0, 0.38268343f,  0.70710678f,  0.92387953f,  1,  0.92387953f,  0.70710678f,  0.38268343f,
        0, -0.38268343f, -0.70710678f, -0.92387953f, -1, -0.92387953f, -0.70710678f, -0.38268343f};
    float tilt = direction.x * direction.x + direction.z * direction.z;
    tb_vec3 lead = tb_curved_farthest(convex, tilt < LEVEL_CAP * LEVEL_CAP ? tb_v3(1, direction.y, 0) : direction);
    if (tilt > 0.5f) {
        face->normal = tb_splat(0);
        face->count = 2;
        face->corners[0] = tb_quad_of(tb_v3(lead.x, convex->half_extents.y, lead.z));
        face->corners[1] = tb_quad_of(tb_v3(lead.x, -convex->half_extents.y, lead.z));
        return;
    }
    face->normal = tb_v3(0, copysignf(1, lead.y), 0);
    face->count = 16;
    for (int corner = 0; corner < 16; corner++) {
        float sine = sines[corner] * face->normal.y;
        float cosine = sines[(corner + 4) % 16];
        face->corners[corner] =
            tb_quad_of(tb_v3(lead.x * cosine + lead.z * sine, lead.y, lead.z * cosine - lead.x * sine));
    }
}

void tb_convex_face(const tb_convex *convex, tb_vec3 direction, tb_feature *face) {
    switch (convex->core) {
    case TB_CORE_HULL:
        hull_face(convex->hull, direction, face);
        break;
    case TB_CORE_BOX:
        box_face(convex->half_extents, direction, face);
        break;
    case TB_CORE_CYLINDER:
        cylinder_face(convex, direction, face);
        break;
    case TB_CORE_TAPER:
        face->normal = tb_splat(0);
        face->count = 2;
        face->corners[0] = tb_quad_of(taper_end(&convex->taper, 0, direction));
        face->corners[1] = tb_quad_of(taper_end(&convex->taper, 1, direction));
        break;
    case TB_CORE_TRIANGLE:
        triangle_face(convex, direction, face);
        break;
    default:
        face->normal = tb_splat(0);
        face->count = convex->vertex_count;
        face->corners[0] = tb_quad_of(convex->half_extents);
        face->corners[1] = tb_quad_of(tb_negate(convex->half_extents));
        break;
    }
}
