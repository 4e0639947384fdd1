// The contacts between two triangles of surfaces: vertex on face, and edge on edge.
#include "sim/collide/approach.h"

#define EDGE_LEEWAY 0.1f // the sine of the angle by which a face may dip from an edge that still leads
#define ACROSS 0.3f      // faces whose normals have a smaller cosine than this meet at a corner
#define PARALLEL 1e-3f   // the squared sine of the angle up to which edges do not cross; their ends serve instead
#define SHORTER 0.7f     // a way out that is under this share of a depth overrules it
#define BACKING 1.5f     // an overlap is real only if one of the solids is this many times as thick

// When, as a share of the travel, a gap along `normal` is least. Negative if it is of no interest.
static float meeting_share(const tb_approach *approach, tb_vec3 normal, float separation) {
    float closing = -tb_dot(approach->travel, normal);
    if (separation < approach->least_separation || (approach->is_digging && separation > -approach->graze)) {
        return -1;
    }
    if (separation > 0 && closing > separation) {
        return separation / closing;
    }
    return separation <= approach->margin ? 0 : -1;
}

static tb_tip mover_tip(const tb_approach *approach, uint32_t vertex, tb_vec3 normal) {
    tb_tip tip = tb_surface_tip(approach->mover, vertex, tb_mat3_apply_transposed(approach->turn, normal));
    tip.inward = tb_mat3_apply(approach->turn, tip.inward);
    return tip;
}

// The far sides of two thin walls also face each other with a negative gap, but nothing solid fills it. `inward` leads
// from the point into the mover, and `target_inward`, which may be zero, from its match into the target.
static bool is_backed(const tb_approach *approach, tb_vec3 point, tb_vec3 normal, float depth, tb_vec3 inward,
                      tb_vec3 target_inward) {
    float nudge = 0.25f * approach->graze;
    tb_vec3 in_target = tb_add_scaled(tb_add_scaled(point, normal, depth - nudge), tb_normalize(target_inward), nudge);
    tb_vec3 in_mover = tb_add_scaled(point, tb_add(normal, tb_normalize(inward)), nudge);
    return tb_surface_is_solid_along(approach->target, in_target, tb_negate(normal), BACKING * depth) ||
           tb_surface_is_solid_along(approach->mover,
                                     tb_mat3_apply_transposed(approach->turn, tb_sub(in_mover, approach->position)),
                                     tb_mat3_apply_transposed(approach->turn, normal), BACKING * depth);
}

// The part of `offset` that is at right angles to a unit vector, made unit.
static tb_vec3 direction_across(tb_vec3 offset, tb_vec3 along) {
    return tb_normalize(tb_add_scaled(offset, along, -tb_dot(offset, along)));
}

typedef struct landing {
    uint32_t vertex;
    tb_vec3 point, landed; // now, and where it meets the plane
    tb_vec3 normal;
    float separation;
} landing;

// Whether a vertex that comes down by a ridge only brushes it, as it slides along the face beyond.
static bool skims_beyond(const tb_approach *approach, const landing *at, tb_vec3 start, tb_vec3 beyond) {
    return tb_dot(beyond, at->normal) < ACROSS && tb_dot(beyond, tb_sub(at->point, start)) > -approach->graze &&
           mover_tip(approach, at->vertex, beyond).leads;
}

// The same for the faces that share only a corner with this one.
static bool skims_past_corners(const tb_approach *approach, const tb_placed_triangle *face, const landing *at) {
    const tb_mesh *mesh = approach->target->mesh;
    tb_vec3 middle = tb_scale(tb_add(tb_add(face->corners[0], face->corners[1]), face->corners[2]), 1.0f / 3);
    for (int corner = 0; mesh && corner < 3; corner++) {
        uint32_t vertex = face->stored->vertices[corner];
        for (uint32_t i = mesh->fan_starts[vertex]; i < mesh->fan_starts[vertex + 1]; i++) {
            const tb_mesh_triangle *other = &mesh->triangles[mesh->fans[i]];
            tb_vec3 start = tb_surface_vertex(approach->target, other->vertices[0]);
            tb_vec3 beyond = tb_cross(tb_sub(tb_surface_vertex(approach->target, other->vertices[1]), start),
                                      tb_sub(tb_surface_vertex(approach->target, other->vertices[2]), start));
            float along = tb_dot(beyond, at->normal);
            if (along * along < ACROSS * ACROSS * tb_length_squared(beyond) &&
                skims_beyond(approach, at, start,
                             tb_normalize(tb_dot(beyond, tb_sub(middle, start)) < 0 ? beyond : tb_negate(beyond)))) {
                return true;
            }
        }
    }
    return false;
}

// A vertex that is deep under one face is not held by it if there is a much shorter way out. The side of an equal box
// that it is flush with is no way out, which shows a little further into the mover.
static bool has_shorter_way_out(const tb_approach *approach, const landing *at, tb_vec3 inward) {
    float depth = -at->separation;
    if (!tb_surface_is_within(approach->target, at->point, SHORTER * depth)) {
        return false;
    }
    tb_vec3 within = tb_add_scaled(at->point, direction_across(inward, at->normal), 2 * depth);
    return tb_surface_is_within(approach->target, within, SHORTER * depth) ||
           !tb_surface_is_solid_along(approach->target, within, at->normal, SHORTER * depth);
}

// A triangle reaches a little past its edges, so that no vertex falls between two, or off a rim that it is flush with.
static bool lands_within(const tb_approach *approach, const tb_placed_triangle *face, const landing *at) {
    tb_vec3 front = tb_cross(tb_sub(face->corners[1], face->corners[0]), tb_sub(face->corners[2], face->corners[0]));
    float graze = approach->graze;
    tb_vec3 outward[3];
    float past[3];
    for (int edge = 0; edge < 3; edge++) {
        outward[edge] = tb_normalize(tb_cross(tb_sub(face->corners[(edge + 1) % 3], face->corners[edge]), front));
        past[edge] = tb_dot(outward[edge], tb_sub(at->landed, face->corners[edge]));
        if (past[edge] > graze - tb_minf(at->separation, 0)) {
            return false;
        }
    }
    for (int edge = 0; edge < 3; edge++) {
        if (past[edge] < -3 * graze) {
            continue;
        }
        tb_vec3 beyond = outward[edge];
        float allowed = graze;
        if (face->stored->wings[edge] != TB_NONE) {
            tb_vec3 wing = tb_sub(tb_surface_vertex(approach->target, face->stored->wings[edge]), face->corners[edge]);
            float rise = tb_dot(wing, at->normal);
            float run = tb_dot(wing, outward[edge]);
            beyond = tb_normalize(tb_add_scaled(tb_scale(at->normal, run), outward[edge], -rise));

            // Past a gentle ridge the neighbour takes over at once. Under a valley, neither is straight above.
            float cosine = tb_dot(beyond, at->normal);
            allowed = rise >= 0
                          ? 0.1f * graze - tb_minf(at->separation, 0) * tb_minf(2 * sqrtf(tb_maxf(1 - cosine, 0)), 1)
                          : graze * (cosine < ACROSS ? 1 : 0.1f);
            beyond = rise >= 0 ? at->normal : beyond;
        }
        if (past[edge] > allowed || skims_beyond(approach, at, face->corners[edge], beyond)) {
            return false;
        }
    }

    // The lines of two edges reach far past a sharp corner.
    tb_vec3 foot = tb_add_scaled(at->landed, at->normal, tb_dot(at->normal, tb_sub(face->corners[0], at->landed)));
    tb_aabb bounds = tb_aabb_grow(tb_aabb_of_triangle(face->corners), 1.5f * graze - tb_minf(at->separation, 0));
    return tb_aabb_contains(bounds, (tb_aabb){foot, foot});
}

static bool land_vertex(tb_approach *approach, const tb_placed_triangle *face, uint32_t vertex, tb_vec3 point,
                        tb_vec3 normal) {
    float height = tb_dot(normal, tb_sub(point, face->corners[0]));
    float share = meeting_share(approach, normal, height - approach->skin);
    landing at = {vertex, point, tb_add_scaled(point, approach->travel, share), normal, height};
    if (share < 0 || !lands_within(approach, face, &at)) {
        return false;
    }
    tb_tip tip = mover_tip(approach, vertex, normal);
    bool is_deep = height < -approach->graze;
    if (!tip.faces || !(tip.leads || (is_deep && approach->is_digging))) {
        return false;
    }
    if (skims_past_corners(approach, face, &at)) {
        return false;
    }
    if (is_deep && (has_shorter_way_out(approach, &at, tip.inward) ||
                    !is_backed(approach, point, normal, -height, tip.inward, tb_splat(0)))) {
        return false;
    }
    tb_approach_report(approach, normal, point, height - approach->skin);
    return true;
}

static void meet_face(tb_approach *approach, const tb_placed_triangle *face, uint32_t vertex, tb_vec3 point) {
    if (approach->target->outward != 0) {
        land_vertex(approach, face, vertex, point, face->normal);
        return;
    }
    // A vertex that is all but in a sheet belongs on the side of its neighbours.
    float height = tb_dot(face->normal, tb_sub(point, face->corners[0]));
    if (fabsf(height) < approach->graze) {
        height += tb_dot(face->normal, mover_tip(approach, vertex, face->normal).inward);
    }
    tb_vec3 normal = height < 0 ? tb_negate(face->normal) : face->normal;
    if (!land_vertex(approach, face, vertex, point, normal) && approach->mover->outward != 0) {
        land_vertex(approach, face, vertex, point, tb_negate(normal));
    }
}

static tb_wedge wedge_of(const tb_approach *approach, const tb_placed_triangle *facet, int edge, bool is_mover) {
    tb_vec3 start = facet->corners[edge];
    tb_vec3 span = tb_sub(facet->corners[(edge + 1) % 3], start);
    tb_wedge made = {.ends = {facet->stored->vertices[edge], facet->stored->vertices[(edge + 1) % 3]},
                     .start = start,
                     .along = tb_normalize(span),
                     .length = tb_length(span)};
    made.faces[0] = made.faces[1] = direction_across(tb_sub(facet->corners[(edge + 2) % 3], start), made.along);
    uint32_t wing = facet->stored->wings[edge];
    if (wing != TB_NONE) {
        tb_vec3 tip = is_mover ? tb_mover_vertex(approach, wing) : tb_surface_vertex(approach->target, wing);
        made.faces[1] = direction_across(tb_sub(tip, start), made.along);
    }
    float outward = (is_mover ? approach->mover : approach->target)->outward;
    made.outward = tb_scale(tb_cross(made.along, tb_sub(made.faces[0], made.faces[1])), outward);
    return made;
}

static bool leads_along(const tb_wedge *edge, tb_vec3 direction) {
    return tb_dot(edge->faces[0], direction) < EDGE_LEEWAY && tb_dot(edge->faces[1], direction) < EDGE_LEEWAY &&
           tb_dot(edge->outward, direction) > -EDGE_LEEWAY;
}

// Whether a crossing only clips the end of an edge where the surface ends too.
static bool clips_end(const tb_approach *approach, const tb_wedge *edge, float distance, bool is_mover) {
    bool is_last = distance > 0.5f * edge->length;
    if ((is_last ? edge->length - distance : distance) > approach->graze) {
        return false;
    }
    tb_vec3 back = is_last ? tb_negate(edge->along) : edge->along;
    uint32_t end = edge->ends[is_last];
    return (is_mover ? mover_tip(approach, end, back) : tb_surface_tip(approach->target, end, back)).leads;
}

// How far along each edge the two cross, seen along `across`, which is their cross product.
static void find_crossing(const tb_wedge *fixed, const tb_wedge *moving, tb_vec3 offset, tb_vec3 across,
                          float distances[2]) {
    tb_vec3 turned = tb_scale(tb_cross(across, offset), 1 / tb_length_squared(across));
    distances[0] = tb_dot(turned, moving->along);
    distances[1] = tb_dot(turned, fixed->along);
}

// Some third face may offer a shorter way out. It is sought from the middle of the wedge, clear of the wedge's own two.
static bool holds_deep_edge(const tb_approach *approach, const tb_wedge *fixed, const tb_wedge *moving, tb_vec3 point,
                            tb_vec3 normal, float depth) {
    tb_vec3 inward = tb_add(fixed->faces[0], fixed->faces[1]);
    tb_vec3 middle = tb_normalize_or(tb_sub(inward, fixed->outward), tb_negate(normal));
    tb_vec3 within = tb_add_scaled(point, tb_add_scaled(normal, middle, 1.4f), depth);
    return (approach->target->outward == 0 || !tb_surface_is_within(approach->target, within, 0.1f * depth)) &&
           is_backed(approach, point, normal, depth, tb_add(moving->faces[0], moving->faces[1]), inward);
}

static void meet_edges(tb_approach *approach, const tb_wedge *fixed, const tb_wedge *moving) {
    tb_vec3 across = tb_cross(fixed->along, moving->along);
    if (tb_length_squared(across) < PARALLEL) {
        return;
    }
    tb_vec3 offset = tb_sub(moving->start, fixed->start);
    tb_vec3 normal = tb_normalize(tb_dot(across, offset) < 0 ? tb_negate(across) : across);
    if (!leads_along(fixed, normal) || !leads_along(moving, tb_negate(normal))) {
        normal = tb_negate(normal);
        if (!leads_along(fixed, normal) || !leads_along(moving, tb_negate(normal))) {
            return;
        }
    }
    float height = tb_dot(normal, offset);
    float share = meeting_share(approach, normal, height - approach->skin);
    float met[2];
    find_crossing(fixed, moving, tb_add_scaled(offset, approach->travel, share), across, met);
    if (share < 0 || met[0] < 0 || met[0] > fixed->length || met[1] < 0 || met[1] > moving->length) {
        return;
    }

    // The travel holds a tick's fall that whatever the mover slides on is about to undo.
    float now[2];
    find_crossing(fixed, moving, offset, across, now);
    if (clips_end(approach, fixed, fabsf(met[0] - now[0]) < 2 * approach->graze ? now[0] : met[0], false) ||
        clips_end(approach, moving, fabsf(met[1] - now[1]) < 2 * approach->graze ? now[1] : met[1], true)) {
        return;
    }
    tb_vec3 point = tb_add_scaled(moving->start, moving->along, met[1]);
    if (height >= -approach->graze || holds_deep_edge(approach, fixed, moving, point, normal, -height)) {
        tb_approach_report(approach, normal, point, height - approach->skin);
    }
}

static void note_crossing(tb_approach *approach, const tb_placed_triangle *face, tb_vec3 start, tb_vec3 end) {
    float first = tb_dot(face->normal, tb_sub(start, face->corners[0]));
    float second = tb_dot(face->normal, tb_sub(end, face->corners[0]));
    if ((first < 0) == (second < 0) || fabsf(first - second) < 0.1f * approach->graze) {
        return;
    }
    tb_vec3 point = tb_lerp(start, end, first / (first - second));
    int turns = 0;
    for (int edge = 0; edge < 3; edge++) {
        tb_vec3 span = tb_sub(face->corners[(edge + 1) % 3], face->corners[edge]);
        turns += tb_dot(tb_cross(span, tb_sub(point, face->corners[edge])), face->normal) < 0;
    }
    if (turns % 3 == 0) {
        approach->is_crossed = true;
        approach->crossings = tb_aabb_include(approach->crossings, point);
    }
}

void tb_meet_facets(tb_approach *approach, const tb_placed_triangle *target, const tb_placed_triangle *mover) {
    for (unsigned corners = mover->stored->own_corners; corners;) {
        int corner = tb_next_lane(&corners);
        meet_face(approach, target, mover->stored->vertices[corner], mover->corners[corner]);
    }
    tb_wedge fixed[3];
    int fixed_count = 0;
    for (unsigned edges = approach->pairs_edges && mover->stored->own_edges ? target->stored->own_edges : 0; edges;) {
        fixed[fixed_count++] = wedge_of(approach, target, tb_next_lane(&edges), false);
    }
    for (unsigned edges = mover->stored->own_edges; edges;) {
        int edge = tb_next_lane(&edges);
        note_crossing(approach, target, mover->corners[edge], mover->corners[(edge + 1) % 3]);
        for (int i = 0; i < fixed_count; i++) {
            meet_edges(approach, &fixed[i], &mover->wedges[edge]);
        }
    }
}

void tb_find_wedges(const tb_approach *approach, tb_placed_triangle *mover) {
    for (unsigned edges = approach->pairs_edges ? mover->stored->own_edges : 0; edges;) {
        int edge = tb_next_lane(&edges);
        mover->wedges[edge] = wedge_of(approach, mover, edge, true);
    }
}
