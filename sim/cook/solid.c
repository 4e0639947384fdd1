// Summing cones over a sealed mesh counts each point as often as the surface winds round it, which is wrong only where
// parts overlap. A grid of rays finds those places and takes the surplus off, so a sound mesh comes out exact.
#include "sim/cook/solid.h"

#include "sim/cook/seal.h"

enum {
    MOST_RAYS = 192, // along each side of the grid
    FEWEST_RAYS = 12,
    MOST_CROSSINGS = 1 << 21, // the grid is coarser where the triangles' bounds would cover more rays than this
};

#define LEAST_THICKNESS_SHARE 1e-6 // of the longest side; a closed mesh that is thinner is a sheet with two faces

#define OPEN_SHEET_SHARE 0.1 // of a shell's volume; an open mesh that encloses less is a sheet that is not quite flat

// The rays' axes. They are askew, so that a model's faces cut the grid at every offset and the errors cancel.
static const tb_precise across = {0.840710323, -0.173674285, -0.512877564};
static const tb_precise upward = {-0.271296552, 0.684612290, -0.676538390};
static const tb_precise forward = {0.468619605, 0.707914723, 0.528443385};

typedef struct crossing {
    float depth;
    int32_t step;  // 1 on the way in, and -1 on the way out
    uint32_t next; // on the same ray; 0 ends the list
} crossing;

typedef struct ray_grid {
    tb_precise *points; // the mesh's vertices in the rays' axes, with x and y in cells
    tb_precise low, cell;
    uint32_t side;
    uint32_t *lists; // for each ray
    TB_ARRAY(crossing) crossings;
    TB_ARRAY(crossing) sorted; // of one ray
} ray_grid;

static void corners_from(const tb_sealed *mesh, size_t first_index, tb_precise origin, tb_precise corners[3]) {
    for (size_t i = 0; i < 3; i++) {
        corners[i] = tb_precise_sub(tb_widen(mesh->vertices.items[mesh->indices.items[first_index + i]]), origin);
    }
}

static tb_precise lower(tb_precise a, tb_precise b) {
    return (tb_precise){a.x < b.x ? a.x : b.x, a.y < b.y ? a.y : b.y, 0};
}

static tb_precise higher(tb_precise a, tb_precise b) {
    return (tb_precise){a.x > b.x ? a.x : b.x, a.y > b.y ? a.y : b.y, 0};
}

static void lay_out(ray_grid *grid, const tb_sealed *mesh, tb_precise origin, tb_precise half) {
    tb_precise high = {-INFINITY, -INFINITY, 0};
    grid->low = (tb_precise){INFINITY, INFINITY, 0};
    for (size_t i = 0; i < mesh->vertices.count; i++) {
        tb_precise p = tb_precise_sub(tb_widen(mesh->vertices.items[i]), origin);
        p = (tb_precise){p.x / half.x, p.y / half.y, p.z / half.z};
        grid->points[i] =
            (tb_precise){tb_precise_dot(p, across), tb_precise_dot(p, upward), tb_precise_dot(p, forward)};
        grid->low = lower(grid->low, grid->points[i]);
        high = higher(high, grid->points[i]);
    }
    tb_precise size = higher(tb_precise_sub(high, grid->low), (tb_precise){FLT_EPSILON, FLT_EPSILON, 0});
    double layers = 0;
    for (const uint32_t *at = mesh->indices.items; at < mesh->indices.items + mesh->indices.count; at += 3) {
        tb_precise a = grid->points[at[0]];
        tb_precise b = grid->points[at[1]];
        tb_precise c = grid->points[at[2]];
        tb_precise span = tb_precise_sub(higher(a, higher(b, c)), lower(a, lower(b, c)));
        layers += span.x * span.y / (size.x * size.y);
    }
    grid->side = (uint32_t)fmax(fmin(sqrt(MOST_CROSSINGS / layers), MOST_RAYS), FEWEST_RAYS);
    grid->cell = tb_precise_scale(size, 1.0 / grid->side);
    for (size_t i = 0; i < mesh->vertices.count; i++) {
        grid->points[i].x = (grid->points[i].x - grid->low.x) / grid->cell.x - 0.5;
        grid->points[i].y = (grid->points[i].y - grid->low.y) / grid->cell.y - 0.5;
    }
}

// Where an edge meets a row of rays. Both triangles on the edge get the same bits, so no ray slips between them.
static tb_precise meet_row(tb_precise low, tb_precise high, double row) {
    return tb_precise_add_scaled(low, tb_precise_sub(high, low), (row - low.y) / (high.y - low.y));
}

static bool cross_triangle(ray_grid *grid, const uint32_t corners[3], tb_arena *arena) {
    const tb_precise points[] = {grid->points[corners[0]], grid->points[corners[1]], grid->points[corners[2]]};
    int last_row = (int)ceil(higher(points[0], higher(points[1], points[2])).y) - 1;
    for (int row = (int)ceil(lower(points[0], lower(points[1], points[2])).y); row <= last_row; row++) {
        tb_precise ends[2] = {0}; // on the edge that falls through the row, and on the one that rises
        for (int i = 0; i < 3; i++) {
            tb_precise from = points[i];
            tb_precise to = points[(i + 1) % 3];
            if ((from.y <= row) != (to.y <= row)) {
                ends[from.y < to.y] = from.y < to.y ? meet_row(from, to, row) : meet_row(to, from, row);
            }
        }
        int32_t step = ends[1].x < ends[0].x ? 1 : -1;
        int last = (int)ceil(fmax(ends[0].x, ends[1].x)) - 1;
        for (int column = (int)ceil(fmin(ends[0].x, ends[1].x)); column <= last; column++) {
            double depth = ends[0].z + (ends[1].z - ends[0].z) * (column - ends[0].x) / (ends[1].x - ends[0].x);
            uint32_t *list = &grid->lists[(size_t)row * grid->side + (size_t)column];
            if (!tb_push_in(arena, &grid->crossings, (crossing){(float)depth, step, *list})) {
                return false;
            }
            *list = (uint32_t)grid->crossings.count - 1;
        }
    }
    return true;
}

static int by_depth(const void *a, const void *b) {
    float first = ((const crossing *)a)->depth;
    float second = ((const crossing *)b)->depth;
    return (first > second) - (first < second);
}

// Two points give a stretch of a ray its first and second moments exactly.
static void add_stretch(tb_moments *sum, tb_precise start, tb_precise way, double near, double far, double weight) {
    static const double shares[] = {0.21132486540518713, 0.7886751345948129};
    for (int i = 0; i < 2; i++) {
        tb_moments_add_point(sum, tb_precise_add_scaled(start, way, near + shares[i] * (far - near)),
                             weight * (far - near) / 2);
    }
}

static tb_precise stretched(tb_precise v, tb_precise half) {
    return (tb_precise){v.x * half.x, v.y * half.y, v.z * half.z};
}

static bool correct_ray(ray_grid *grid, uint32_t ray, tb_precise half, tb_arena *arena, tb_moments *sum) {
    grid->sorted.count = 0;
    for (uint32_t at = grid->lists[ray]; at; at = grid->crossings.items[at].next) {
        if (!tb_push_in(arena, &grid->sorted, grid->crossings.items[at])) {
            return false;
        }
    }
    if (grid->sorted.count < 2) {
        return true;
    }
    crossing *hits = grid->sorted.items;
    qsort(hits, grid->sorted.count, sizeof *hits, by_depth);
    uint32_t row = ray / grid->side;
    tb_precise start = tb_precise_scale(across, grid->low.x + (ray % grid->side + 0.5) * grid->cell.x);
    start = stretched(tb_precise_add_scaled(start, upward, grid->low.y + (row + 0.5) * grid->cell.y), half);
    double section = grid->cell.x * grid->cell.y * half.x * half.y * half.z;
    int32_t winding = 0;
    for (size_t i = 0; i + 1 < grid->sorted.count; i++) {
        winding += hits[i].step;
        if (winding < 0 || winding > 1) {
            add_stretch(sum, start, stretched(forward, half), hits[i].depth, hits[i + 1].depth,
                        section * (1 - winding));
        }
    }
    return true;
}

// The grid is laid over the mesh as if its bounds were a cube, so that a long or a flat one gets as many rays.
static bool count_overlaps_once(const tb_sealed *mesh, tb_aabb bounds, tb_arena *arena, tb_moments *sum) {
    tb_vec3 size = tb_aabb_half_extents(bounds);
    tb_precise half = tb_widen(tb_max(size, tb_splat(FLT_EPSILON * tb_largest(size))));
    ray_grid grid = {.points = TB_NEW_RAW(arena, tb_precise, mesh->vertices.count)};
    if (!grid.points) {
        return false;
    }
    lay_out(&grid, mesh, tb_widen(tb_aabb_center(bounds)), half);
    grid.lists = TB_NEW(arena, uint32_t, (size_t)grid.side * grid.side);
    bool has_memory = grid.lists && tb_push_in(arena, &grid.crossings, (crossing){0});
    for (size_t i = 0; has_memory && i < mesh->indices.count; i += 3) {
        has_memory = cross_triangle(&grid, &mesh->indices.items[i], arena);
    }
    for (uint32_t ray = 0; has_memory && ray < grid.side * grid.side; ray++) {
        has_memory = correct_ray(&grid, ray, half, arena, sum);
    }
    return has_memory;
}

// Whether the centre of `bounds` is behind every triangle, and is wound round once. No overlap is possible then, which
// spares the rays for a level's many plain props.
static bool is_star(const tb_sealed *mesh, tb_aabb bounds) {
    tb_precise center = tb_widen(tb_aabb_center(bounds));
    int exits = 0;
    for (size_t i = 0; i < mesh->indices.count; i += 3) {
        tb_precise corners[3];
        corners_from(mesh, i, center, corners);
        if (tb_precise_dot(corners[0], tb_precise_cross(corners[1], corners[2])) <= 0) {
            return false;
        }
        bool is_hit = true;
        for (int corner = 0; corner < 3; corner++) {
            is_hit &= tb_precise_dot(forward, tb_precise_cross(corners[corner], corners[(corner + 1) % 3])) >= 0;
        }
        exits += is_hit;
    }
    return exits == 1;
}

// All moments here are from the centre of `bounds`.
static bool sum_enclosed(const tb_surface *surface, tb_aabb bounds, bool drops_twins, tb_moments *sum, bool *is_open) {
    tb_arena arena = {0};
    tb_sealed mesh;
    bool has_memory = tb_seal(surface, drops_twins, &arena, &mesh);
    *sum = (tb_moments){0};
    double swept = 0; // with no cone cancelling another
    for (size_t i = 0; has_memory && i < mesh.indices.count; i += 3) {
        tb_precise corners[3];
        corners_from(&mesh, i, tb_widen(tb_aabb_center(bounds)), corners);
        double before = sum->volume;
        tb_moments_add_cone(sum, corners[0], corners[1], corners[2], 1);
        swept += fabs(sum->volume - before);
    }
    double side = 2 * tb_largest(tb_aabb_half_extents(bounds));
    bool is_flat = swept < LEAST_THICKNESS_SHARE * side * side * side;
    has_memory = has_memory && (is_flat || is_star(&mesh, bounds) || count_overlaps_once(&mesh, bounds, &arena, sum));
    *is_open = 3 * mesh.first_cap < mesh.indices.count;
    tb_arena_free(&arena);
    return has_memory;
}

// Rounding and the rays can leave sums that no real solid has, if the mesh encloses next to nothing.
static bool is_plausible(const tb_moments *sum, tb_aabb bounds, double least_volume) {
    if (!(sum->volume > least_volume)) {
        return false;
    }
    tb_quat axes;
    tb_vec3 spreads = tb_mat3_eigenvalues(tb_moments_spread(sum), &axes);
    tb_vec3 offset = tb_abs(tb_narrow(tb_precise_scale(sum->first, 1 / sum->volume)));
    return tb_smallest(tb_sub(tb_aabb_half_extents(bounds), offset)) >= 0 &&
           tb_smallest(spreads) > -1e-5f * tb_largest(spreads);
}

static bool sum_solid(const tb_surface *surface, tb_aabb bounds, double sheet_thickness, tb_moments *sum) {
    tb_precise center = tb_widen(tb_aabb_center(bounds));
    tb_moments shell = tb_surface_shell(surface, center, sheet_thickness);
    double thinnest = LEAST_THICKNESS_SHARE * 2 * tb_largest(tb_aabb_half_extents(bounds));
    bool is_open;
    if (!sum_enclosed(surface, bounds, false, sum, &is_open)) {
        return false;
    }
    if (is_plausible(sum, bounds, shell.volume * (is_open ? OPEN_SHEET_SHARE : thinnest / sheet_thickness))) {
        return true;
    }
    if (is_open) {
        *sum = shell;
        return true;
    }
    // It is closed and yet empty, so each face has a twin that looks the other way.
    shell = tb_surface_shell(surface, center, sheet_thickness / 2);
    if (!sum_enclosed(surface, bounds, true, sum, &is_open)) {
        return false;
    }
    *sum = is_plausible(sum, bounds, OPEN_SHEET_SHARE * shell.volume) ? *sum : shell;
    return true;
}

bool tb_measure_solid(const tb_surface *surface, tb_aabb bounds, tb_vec3 origin, float sheet_thickness,
                      tb_msg_Solid *solid) {
    tb_moments sum;
    if (!sum_solid(surface, bounds, sheet_thickness, &sum)) {
        return false;
    }
    tb_precise center = tb_precise_add(tb_widen(origin), tb_widen(tb_aabb_center(bounds)));
    tb_mat3 spread = tb_moments_spread(&sum);
    *solid = (tb_msg_Solid){.volume = (float)sum.volume};
    TB_SET_VEC3(solid, center, tb_narrow(tb_precise_add_scaled(center, sum.first, 1 / sum.volume)));
    TB_SET_VEC3(solid, squares, tb_v3(spread.x.x, spread.y.y, spread.z.z));
    TB_SET_VEC3(solid, products, tb_v3(spread.y.z, spread.z.x, spread.x.y));
    return true;
}
