#include "sim/cook/decompose/sketch.h"

#include "sim/base/hash.h"

enum {
    EXACT_CORNERS = 1500, // a skin with more has its nearby vertices joined
    ROUGH_STEPS = 14,     // along the longest side, of the lattice that joins them
    EXACT_STEPS = 2000,
    NORMAL_STEPS = 50, // polygons whose normals round to the same are parallel
    FACES_TRIED = 60,
    MANY_FACES = 20000, // past these, only a polygon of four times the mean size so far is weighed
};

typedef struct face {
    tb_plane plane; // that of its largest polygon
    double area, largest;
    uint32_t first_corner, corner_count; // of that polygon
} face;

typedef TB_ARRAY(face) face_list;

// The number of a key, counting in the order in which they are first seen; TB_NONE when memory runs out.
static uint32_t number_of(tb_map *numbers, uint64_t key) {
    uint32_t number = tb_map_get(numbers, key);
    if (number == TB_NONE && tb_map_set(numbers, key, (uint32_t)numbers->count)) {
        return (uint32_t)numbers->count - 1;
    }
    return number;
}

typedef struct tracer {
    tb_sketch *sketch;
    tb_arena *arena;
    tb_map vertices, edges;
    tb_vec3 center;
    float steps_per_metre;
} tracer;

static uint32_t add_vertex(tracer *state, tb_vec3 point) {
    uint64_t key = tb_lattice_key(tb_scale(tb_sub(point, state->center), state->steps_per_metre));
    uint32_t number = number_of(&state->vertices, key);
    bool is_new = number == state->sketch->vertices.count;
    return !is_new || tb_push_in(state->arena, &state->sketch->vertices, point) ? number : TB_NONE;
}

static bool add_edge(tracer *state, uint32_t from, uint32_t to) {
    if (from == to) {
        return true;
    }
    uint32_t number = number_of(&state->edges, from < to ? (uint64_t)from << 32 | to : (uint64_t)to << 32 | from);
    if (number != state->sketch->edges.count / 2) {
        return number != TB_NONE;
    }
    return tb_push_in(state->arena, &state->sketch->edges, from) && tb_push_in(state->arena, &state->sketch->edges, to);
}

static bool trace(const tb_part *part, tb_arena *arena, tb_sketch *sketch) {
    const tb_skin *skin = &part->skin;
    float steps = skin->corners.count > EXACT_CORNERS ? ROUGH_STEPS : EXACT_STEPS;
    tracer state = {sketch, arena, .center = tb_aabb_center(part->bounds),
                    .steps_per_metre = 0.5f * steps / tb_largest(tb_aabb_half_extents(part->bounds))};
    bool has_memory = true;
    const tb_vec3 *corners = skin->corners.items;
    for (size_t i = 0; has_memory && i < skin->sizes.count; corners += skin->sizes.items[i++]) {
        uint32_t first = add_vertex(&state, corners[0]);
        uint32_t last = first;
        for (uint32_t corner = 1; has_memory && corner <= skin->sizes.items[i]; corner++) {
            uint32_t next = corner < skin->sizes.items[i] ? add_vertex(&state, corners[corner]) : first;
            has_memory = last != TB_NONE && next != TB_NONE && add_edge(&state, last, next);
            last = next;
        }
    }
    tb_map_free(&state.vertices);
    tb_map_free(&state.edges);
    return has_memory;
}

static bool gather_faces(const tb_workshop *shop, const tb_skin *skin, tb_arena *arena, face_list *faces) {
    tb_map numbers = {0};
    bool has_memory = true;
    double total = 0;
    uint32_t first = 0;
    for (size_t i = 0; has_memory && i < skin->sizes.count; first += skin->sizes.items[i++]) {
        tb_precise area = tb_polygon_area(&skin->corners.items[first], skin->sizes.items[i]);
        double size = tb_precise_norm(area);
        total += size;
        if (size == 0 || (faces->count > MANY_FACES && size * (double)i < 4 * total)) {
            continue;
        }
        tb_vec3 normal = tb_narrow(tb_precise_scale(area, 1 / size));
        tb_plane plane = {normal, tb_dot(normal, skin->corners.items[first])};
        uint64_t level = (uint64_t)(int64_t)floorf(4 * plane.offset / shop->tolerance + 0.5f);
        uint32_t number = number_of(&numbers, tb_lattice_key(tb_scale(normal, NORMAL_STEPS)) ^ tb_hash_mix(level));
        has_memory = number != TB_NONE && (number < faces->count || tb_push_in(arena, faces, (face){.area = 0}));
        if (has_memory) {
            face *whole = &faces->items[number];
            if (size > whole->largest) {
                *whole = (face){plane, whole->area, size, first, skin->sizes.items[i]};
            }
            whole->area += size;
        }
    }
    tb_map_free(&numbers);
    return has_memory;
}

static int larger_first(const void *left, const void *right) {
    const face *a = left;
    const face *b = right;
    return a->area != b->area ? (a->area > b->area ? -1 : 1) : (a->first_corner > b->first_corner ? 1 : -1);
}

static bool passes_through(const tb_workshop *shop, const tb_part *part, tb_plane plane) {
    float lowest = 0;
    float highest = 0;
    for (size_t i = 0; i < part->points.count; i++) {
        lowest = tb_minf(lowest, tb_plane_height(plane, part->points.items[i]));
        highest = tb_maxf(highest, tb_plane_height(plane, part->points.items[i]));
    }
    return lowest < -shop->blur && highest > 0.5f * shop->tolerance;
}

// A second face that stands across the first gives the second axis. Failing that, an edge of the first does.
static tb_mat3 find_frame(const tb_skin *skin, const face_list *faces) {
    const face *first = &faces->items[0];
    const tb_vec3 *corners = &skin->corners.items[first->first_corner];
    tb_vec3 across = tb_sub(corners[1], corners[0]);
    for (size_t i = 1; i < faces->count && i < FACES_TRIED; i++) {
        if (fabsf(tb_dot(faces->items[i].plane.normal, first->plane.normal)) < 0.5f) {
            across = faces->items[i].plane.normal;
            break;
        }
    }
    tb_vec3 x = first->plane.normal;
    tb_vec3 z = tb_normalize_or(tb_cross(x, across), tb_perpendicular(x));
    return (tb_mat3){x, tb_cross(z, x), z};
}

bool tb_sketch_make(const tb_workshop *shop, const tb_part *part, tb_arena *arena, tb_sketch *sketch) {
    *sketch = (tb_sketch){.frame = tb_mat3_diagonal(tb_splat(1))};
    face_list faces = {0};
    if (!trace(part, arena, sketch) || !gather_faces(shop, &part->skin, arena, &faces)) {
        return false;
    }
    if (faces.count > 0) {
        qsort(faces.items, faces.count, sizeof *faces.items, larger_first);
        sketch->frame = find_frame(&part->skin, &faces);
    }
    for (size_t i = 0; i < faces.count && i < FACES_TRIED && sketch->face_count < TB_SKETCH_FACES; i++) {
        if (passes_through(shop, part, faces.items[i].plane)) {
            sketch->faces[sketch->face_count++] = faces.items[i].plane;
        }
    }
    return true;
}

bool tb_sketch_cut(tb_workshop *shop, const tb_sketch *sketch, tb_plane plane, tb_vec3 *sides[2], uint32_t counts[2]) {
    const tb_vec3 *vertices = sketch->vertices.items;
    size_t most = sketch->vertices.count + sketch->edges.count / 2;
    float *heights = TB_NEW_RAW(&shop->scratch, float, sketch->vertices.count);
    uint8_t *masks = TB_NEW_RAW(&shop->scratch, uint8_t, sketch->vertices.count); // a bit for each side that it is on
    sides[0] = TB_NEW_RAW(&shop->scratch, tb_vec3, most);
    sides[1] = TB_NEW_RAW(&shop->scratch, tb_vec3, most);
    if (!heights || !masks || !sides[0] || !sides[1]) {
        return false;
    }
    for (size_t i = 0; i < sketch->vertices.count; i++) {
        float height = tb_plane_height(plane, vertices[i]);
        heights[i] = fabsf(height) > shop->blur ? height : 0;
        masks[i] = (uint8_t)((heights[i] < 0) | (heights[i] > 0) << 1);
    }
    counts[0] = counts[1] = 0;
    for (size_t i = 0; i < sketch->edges.count; i += 2) {
        uint32_t a = sketch->edges.items[i];
        uint32_t b = sketch->edges.items[i + 1];
        if (heights[a] * heights[b] < 0) {
            sides[0][counts[0]++] = sides[1][counts[1]++] =
                tb_edge_crossing(vertices[a], heights[a], vertices[b], heights[b]);
        } else if ((heights[a] == 0) != (heights[b] == 0)) {
            // A vertex in the plane belongs to each side that an edge leads to.
            masks[a] |= heights[a] == 0 ? masks[b] : 0;
            masks[b] |= heights[b] == 0 ? masks[a] : 0;
        }
    }
    for (size_t i = 0; i < sketch->vertices.count; i++) {
        for (int side = 0; side < 2; side++) {
            if (masks[i] >> side & 1) {
                sides[side][counts[side]++] = vertices[i];
            }
        }
    }
    return true;
}
