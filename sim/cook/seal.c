#include "sim/cook/seal.h"

#include "sim/base/hash.h"
#include "sim/base/map.h"
#include "sim/base/sets.h"

// Holes whose rims come about this near, as a share of the longest side, are the two sides of a crack.
#define CRACK_SHARE 0.01f

// A triangle's edge n runs from its corner n to the next, and has that corner's place among the indices.
typedef struct edge_use {
    uint32_t first, second; // edges that join the same two vertices
    uint32_t count;
    int32_t balance; // how many more run from the lower vertex than to it
} edge_use;

typedef struct mender {
    tb_sealed *mesh;
    tb_arena *arena;
    tb_map map; // for one stage at a time
    tb_aabb bounds;
    TB_ARRAY(edge_use) uses;
    uint32_t *use_of; // for each edge
} mender;

static size_t next_corner(size_t corner) {
    return corner % 3 == 2 ? corner - 2 : corner + 1;
}

static tb_precise corner_of(const tb_sealed *mesh, size_t corner) {
    return tb_widen(mesh->vertices.items[mesh->indices.items[corner]]);
}

static tb_precise area_of(const tb_sealed *mesh, size_t triangle) {
    return tb_precise_area(corner_of(mesh, 3 * triangle), corner_of(mesh, 3 * triangle + 1),
                           corner_of(mesh, 3 * triangle + 2));
}

static void turn_over(tb_sealed *mesh, size_t triangle) {
    uint32_t *corners = &mesh->indices.items[3 * triangle];
    uint32_t second = corners[1];
    corners[1] = corners[2];
    corners[2] = second;
}

static bool restart_map(mender *job, size_t total) {
    tb_map_free(&job->map);
    return tb_map_reserve(&job->map, total);
}

// The value that the map has for the key, which becomes `fresh` if it has none. It must have room.
static uint32_t claim(mender *job, uint64_t key, uint32_t fresh) {
    uint32_t held = tb_map_get(&job->map, key);
    return held != TB_NONE ? held : (tb_map_set(&job->map, key, fresh), fresh);
}

static bool weld(mender *job, const tb_surface *surface, bool drops_twins) {
    tb_sealed *mesh = job->mesh;
    uint32_t *same = TB_NEW_RAW(job->arena, uint32_t, surface->vertex_count);
    if (!same || !tb_reserve_in(job->arena, &mesh->vertices, surface->vertex_count) ||
        !tb_reserve_in(job->arena, &mesh->indices, 3 * surface->triangle_count) ||
        !restart_map(job, surface->vertex_count + (drops_twins ? surface->triangle_count : 0))) {
        return false;
    }
    for (size_t i = 0; i < surface->vertex_count; i++) {
        tb_vec3 point = tb_add(surface->vertices[i], tb_splat(0)); // without negative zeros
        same[i] = claim(job, tb_hash_bytes(0, &point, sizeof point), (uint32_t)mesh->vertices.count);
        mesh->vertices.items[same[i]] = point;
        mesh->vertices.count += same[i] == mesh->vertices.count;
        job->bounds = tb_aabb_include(job->bounds, point);
    }
    for (uint32_t i = 0; i < surface->triangle_count; i++) {
        uint64_t key = 0;
        for (size_t corner = 0; corner < 3; corner++) {
            uint32_t vertex = same[surface->indices[3 * (size_t)i + corner]];
            mesh->indices.items[mesh->indices.count + corner] = vertex;
            key += tb_hash_mix(vertex + 1);
        }
        mesh->indices.count += !drops_twins || claim(job, key, i) == i ? 3 : 0;
    }
    mesh->first_cap = mesh->indices.count / 3;
    return true;
}

static bool rises(const tb_sealed *mesh, size_t edge) {
    return mesh->indices.items[edge] < mesh->indices.items[next_corner(edge)];
}

static bool pair_edges(mender *job) {
    const tb_sealed *mesh = job->mesh;
    job->uses.count = 0;
    job->use_of = job->use_of ? job->use_of : TB_NEW_RAW(job->arena, uint32_t, mesh->indices.count);
    if (!job->use_of || !tb_reserve_in(job->arena, &job->uses, mesh->indices.count) ||
        !restart_map(job, mesh->indices.count)) {
        return false;
    }
    for (uint32_t edge = 0; edge < mesh->indices.count; edge++) {
        uint64_t from = mesh->indices.items[edge];
        uint64_t to = mesh->indices.items[next_corner(edge)];
        job->use_of[edge] = claim(job, from < to ? from << 32 | to : to << 32 | from, (uint32_t)job->uses.count);
        if (job->use_of[edge] == job->uses.count) {
            job->uses.items[job->uses.count++] = (edge_use){.first = edge};
        }
        edge_use *use = &job->uses.items[job->use_of[edge]];
        use->second = edge;
        use->count++;
        use->balance += from < to ? 1 : -1;
    }
    return true;
}

// Lists the triangles that are joined to `patch[0]` by edges that just two share, and returns how many there are.
// `sides` becomes 1 for each that agrees with it, and -1 for the rest.
static size_t spread(const mender *job, uint32_t *patch, int8_t *sides) {
    size_t count = 1;
    sides[patch[0]] = 1;
    for (size_t corner = 0; corner < 3 * count; corner++) {
        size_t edge = 3 * (size_t)patch[corner / 3] + corner % 3;
        const edge_use *use = &job->uses.items[job->use_of[edge]];
        uint32_t neighbor = (use->first == edge ? use->second : use->first) / 3;
        if (use->count == 2 && !sides[neighbor]) {
            sides[neighbor] = (int8_t)(use->balance == 0 ? sides[edge / 3] : -sides[edge / 3]);
            patch[count++] = neighbor;
        }
    }
    return count;
}

// Within each patch the greater area decides which way is out.
static bool orient(mender *job) {
    size_t total = job->mesh->first_cap;
    uint32_t *patch = TB_NEW_RAW(job->arena, uint32_t, total);
    int8_t *sides = TB_NEW(job->arena, int8_t, total);
    if (!patch || !sides) {
        return false;
    }
    bool has_turned = false;
    for (uint32_t first = 0; first < total; first++) {
        patch[0] = first;
        size_t count = sides[first] ? 0 : spread(job, patch, sides);
        double vote = 0;
        for (size_t i = 0; i < count; i++) {
            vote += sides[patch[i]] * tb_precise_norm(area_of(job->mesh, patch[i]));
        }
        for (size_t i = 0; i < count; i++) {
            if ((sides[patch[i]] < 0) != (vote < 0)) {
                turn_over(job->mesh, patch[i]);
                has_turned = true;
            }
        }
    }
    return !has_turned || pair_edges(job);
}

// Two vertices that are near share a cell in one of four staggered grids, as each axis can part them in only one.
static void join_near(mender *job, uint32_t *parents, uint32_t vertex) {
    float cell = CRACK_SHARE * tb_largest(tb_sub(job->bounds.max, job->bounds.min));
    tb_vec3 place = tb_scale(tb_sub(job->mesh->vertices.items[vertex], job->bounds.min), 1 / cell);
    for (uint64_t grid = 0; grid < 4; grid++) {
        tb_vec3 moved = tb_add(place, tb_splat(0.25f * (float)grid));
        uint64_t key = grid << 48 | (uint64_t)moved.x << 32 | (uint64_t)moved.y << 16 | (uint64_t)moved.z;
        tb_sets_join(parents, vertex, claim(job, key, vertex));
    }
}

typedef struct rim {
    tb_precise moment;
    double length;
    uint32_t hub; // the vertex at its centre, or 0 until that is made
} rim;

static bool add_caps(mender *job, const edge_use *use, rim *hole) {
    tb_sealed *mesh = job->mesh;
    if (!hole->hub) {
        hole->hub = (uint32_t)mesh->vertices.count;
        if (!tb_push_in(job->arena, &mesh->vertices, tb_narrow(tb_precise_scale(hole->moment, 1 / hole->length)))) {
            return false;
        }
    }
    uint32_t from = mesh->indices.items[use->first];
    uint32_t to = mesh->indices.items[next_corner(use->first)];
    bool is_forward = rises(mesh, use->first) == (use->balance > 0);
    const uint32_t corners[] = {is_forward ? to : from, is_forward ? from : to, hole->hub};
    for (int i = 0; i < 3 * abs(use->balance); i++) {
        if (!tb_push_in(job->arena, &mesh->indices, corners[i % 3])) {
            return false;
        }
    }
    return true;
}

// Each hole gets a fan from its centre. The two sides of a crack share a centre, so that their fans nearly cancel.
static bool close_holes(mender *job) {
    tb_sealed *mesh = job->mesh;
    size_t open_count = 0;
    for (size_t i = 0; i < job->uses.count; i++) {
        job->uses.items[open_count] = job->uses.items[i];
        open_count += job->uses.items[i].balance != 0;
    }
    uint32_t *parents = tb_sets_make(job->arena, mesh->vertices.count);
    rim *rims = TB_NEW(job->arena, rim, open_count ? mesh->vertices.count : 0);
    if (!parents || !rims || !restart_map(job, 8 * open_count)) {
        return false;
    }
    const edge_use *open = job->uses.items;
    for (size_t i = 0; i < open_count; i++) {
        uint32_t ends[] = {mesh->indices.items[open[i].first], mesh->indices.items[next_corner(open[i].first)]};
        tb_sets_join(parents, ends[0], ends[1]);
        join_near(job, parents, ends[0]);
        join_near(job, parents, ends[1]);
    }
    for (size_t i = 0; i < open_count; i++) {
        rim *hole = &rims[tb_set_of(parents, mesh->indices.items[open[i].first])];
        tb_precise from = corner_of(mesh, open[i].first);
        tb_precise to = corner_of(mesh, next_corner(open[i].first));
        double length = tb_precise_norm(tb_precise_sub(to, from));
        hole->moment = tb_precise_add_scaled(hole->moment, tb_precise_add(from, to), length / 2);
        hole->length += length;
    }
    for (size_t i = 0; i < open_count; i++) {
        if (!add_caps(job, &open[i], &rims[tb_set_of(parents, mesh->indices.items[open[i].first])])) {
            return false;
        }
    }
    return true;
}

typedef struct part {
    double volume; // six times
    tb_aabb bounds;
} part;

// The largest part says which way is out. One that faces the other way is a hollow if it lies within those that agree,
// and otherwise was mirrored.
static bool turn_parts_outward(mender *job) {
    tb_sealed *mesh = job->mesh;
    const uint32_t *indices = mesh->indices.items;
    uint32_t *parents = tb_sets_make(job->arena, mesh->vertices.count);
    part *parts = TB_NEW_RAW(job->arena, part, mesh->vertices.count);
    if (!parents || !parts) {
        return false;
    }
    for (size_t i = 0; i < mesh->vertices.count; i++) {
        parts[i] = (part){0, TB_AABB_EMPTY};
    }
    for (size_t corner = 0; corner < mesh->indices.count; corner++) {
        tb_sets_join(parents, indices[corner], indices[corner - corner % 3]);
    }
    tb_precise middle = tb_widen(tb_aabb_center(job->bounds));
    for (size_t corner = 0; corner < mesh->indices.count; corner++) {
        part *own = &parts[tb_set_of(parents, indices[corner])];
        own->bounds = tb_aabb_include(own->bounds, mesh->vertices.items[indices[corner]]);
        tb_precise arm = tb_precise_sub(corner_of(mesh, corner), middle);
        own->volume += corner % 3 ? 0 : tb_precise_dot(arm, area_of(mesh, corner / 3));
    }
    double largest = 0;
    for (size_t i = 0; i < mesh->vertices.count; i++) {
        largest = fabs(parts[i].volume) > fabs(largest) ? parts[i].volume : largest;
    }
    tb_aabb agreeing = TB_AABB_EMPTY;
    for (size_t i = 0; i < mesh->vertices.count; i++) {
        agreeing = parts[i].volume * largest > 0 ? tb_aabb_union(agreeing, parts[i].bounds) : agreeing;
    }
    for (size_t i = 0; i < mesh->indices.count / 3; i++) {
        const part *own = &parts[tb_set_of(parents, indices[3 * i])];
        bool is_hollow =
            own->volume * largest < 0 && tb_aabb_contains(agreeing, tb_aabb_grow(own->bounds, TB_MIN_SIZE));
        if ((own->volume < 0) != is_hollow) {
            turn_over(mesh, i);
        }
    }
    return true;
}

bool tb_seal(const tb_surface *surface, bool drops_twins, tb_arena *arena, tb_sealed *sealed) {
    *sealed = (tb_sealed){0};
    mender job = {.mesh = sealed, .arena = arena, .bounds = TB_AABB_EMPTY};
    bool has_memory = weld(&job, surface, drops_twins) && pair_edges(&job) && orient(&job) && close_holes(&job) &&
                      turn_parts_outward(&job);
    tb_map_free(&job.map);
    return has_memory;
}

bool tb_weld_and_orient(const tb_surface *surface, tb_arena *arena, tb_sealed *mended) {
    *mended = (tb_sealed){0};
    mender job = {.mesh = mended, .arena = arena, .bounds = TB_AABB_EMPTY};
    bool has_memory = weld(&job, surface, false) && pair_edges(&job) && orient(&job);
    tb_map_free(&job.map);
    return has_memory;
}
