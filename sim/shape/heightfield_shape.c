// Heightfields as shapes. A ray marches over the tiles, and over the cells of those that it is level with (Amanatides
// and Woo, "A Fast Voxel Traversal Algorithm for Ray Tracing", 1987).
#include "sim/shape/kind.h"

// The ray's x and z are in cells; its y and its times are in metres.
typedef struct march {
    const tb_heightfield *field;
    tb_precise origin, way;

    // The last sample of the ray's height over the surface. Each stretch starts where the last one ended, so the ray
    // cannot slip between two triangles.
    double time, clearance;
    bool has_sample;
    tb_triangle triangle; // that was hit
} march;

// Given a square of the grid and the times for which the ray is over it, returns true for a hit.
typedef bool square_visitor(march *ray, uint32_t row, uint32_t column, double enter, double leave);

// A walk along one axis of the grid.
typedef struct stride {
    uint32_t square, last;
    double origin, speed; // in squares
} stride;

static stride begin_stride(double origin, double speed, double time, uint32_t size, uint32_t heights) {
    stride axis = {0, (heights - 2) / size, origin / size, speed / size};
    double place = axis.origin + axis.speed * time;
    axis.square = place <= 0 ? 0 : place >= axis.last ? axis.last : (uint32_t)place;
    return axis;
}

static double time_to_next(const stride *axis) {
    if (axis->speed == 0 || axis->square == (axis->speed > 0 ? axis->last : 0)) {
        return INFINITY;
    }
    return (axis->square + (axis->speed > 0) - axis->origin) / axis->speed;
}

static inline bool cross_squares(march *ray, uint32_t size, double enter, double leave, square_visitor *visit) {
    stride x = begin_stride(ray->origin.x, ray->way.x, enter, size, ray->field->columns);
    stride z = begin_stride(ray->origin.z, ray->way.z, enter, size, ray->field->rows);
    for (;;) {
        double next_x = time_to_next(&x);
        double next_z = time_to_next(&z);
        double next = next_x < next_z ? next_x : next_z;
        next = next < enter ? enter : next;
        if (visit(ray, z.square, x.square, enter, next < leave ? next : leave)) {
            return true;
        }
        if (next >= leave) {
            return false;
        }
        stride *axis = next_x < next_z ? &x : &z;
        axis->square = axis->speed > 0 ? axis->square + 1 : axis->square - 1;
        enter = next;
    }
}

// The ray at `time`, from the first corner of a cell.
static tb_precise within_cell(const march *ray, uint32_t row, uint32_t column, double time) {
    return tb_precise_sub(tb_precise_add_scaled(ray->origin, ray->way, time), (tb_precise){column, 0, row});
}

// Takes the ray on to `time`, over one triangle. If it meets the surface, leaves its time there and is true.
static bool advance(march *ray, uint32_t row, uint32_t column, double time) {
    const float *near = &ray->field->heights[row * ray->field->columns + column];
    const float *far = near + ray->field->columns;
    tb_precise at = within_cell(ray, row, column, time);
    double rise = at.x > at.z ? at.x * ((double)near[1] - near[0]) + at.z * ((double)far[1] - near[1])
                              : at.z * ((double)far[0] - near[0]) + at.x * ((double)far[1] - far[0]);
    double clearance = at.y - near[0] - rise;
    bool is_hit = clearance == 0 || (ray->has_sample && (clearance < 0) != (ray->clearance < 0));
    if (is_hit && clearance != 0) {
        time = ray->time + (time - ray->time) * ray->clearance / (ray->clearance - clearance);
    }
    if (is_hit) {
        at = within_cell(ray, row, column, time);
        ray->triangle = tb_heightfield_triangle(ray->field, row, column, at.x > at.z);
    }
    ray->time = time;
    ray->clearance = clearance;
    ray->has_sample = true;
    return is_hit;
}

static bool cross_cell(march *ray, uint32_t row, uint32_t column, double enter, double leave) {
    tb_precise start = within_cell(ray, row, column, enter);
    double closing = ray->way.z - ray->way.x;
    double diagonal = closing == 0 ? enter : enter + (start.x - start.z) / closing;
    return (!ray->has_sample && advance(ray, row, column, enter)) ||
           (diagonal > enter && diagonal < leave && advance(ray, row, column, diagonal)) ||
           advance(ray, row, column, leave);
}

static bool cross_tile(march *ray, uint32_t row, uint32_t column, double enter, double leave) {
    const double room = 1e-3; // in metres, so that no rounding hides a hit on level ground
    tb_height_range range = ray->field->tiles[row * ray->field->tile_columns + column];
    double first = ray->origin.y + ray->way.y * enter;
    double last = ray->origin.y + ray->way.y * leave;
    if ((first > range.high + room && last > range.high + room) ||
        (first < range.low - room && last < range.low - room)) {
        ray->has_sample = false;
        return false;
    }
    return cross_squares(ray, 1, enter, leave, cross_cell);
}

static bool clip_to_slab(double origin, double speed, double low, double high, double times[2]) {
    if (speed == 0) {
        return origin >= low && origin <= high;
    }
    double enter = ((speed > 0 ? low : high) - origin) / speed;
    double leave = ((speed > 0 ? high : low) - origin) / speed;
    times[0] = enter > times[0] ? enter : times[0];
    times[1] = leave < times[1] ? leave : times[1];
    return times[0] <= times[1];
}

static bool raycast_heightfield(const tb_shape *shape, tb_ray ray, tb_ray_hit *hit) {
    const tb_heightfield *field = shape->heightfield;
    double size = field->cell_size;
    march state = {.field = field,
                   .origin = {ray.origin.x / size, ray.origin.y, ray.origin.z / size},
                   .way = {ray.direction.x / size, ray.direction.y, ray.direction.z / size}};
    if (tb_heightfield_buries(field, ray.origin, &state.triangle)) {
        *hit = (tb_ray_hit){.normal = tb_negate(ray.direction), .triangle = state.triangle.index};
        return true;
    }
    tb_aabb box = field->bounds;
    double times[2] = {0, ray.max_distance};
    if (!clip_to_slab(ray.origin.x, ray.direction.x, 0, box.max.x, times) ||
        !clip_to_slab(ray.origin.z, ray.direction.z, 0, box.max.z, times) ||
        !clip_to_slab(ray.origin.y, ray.direction.y, box.min.y - size, box.max.y + size, times) ||
        !(times[1] <= FLT_MAX) || !cross_squares(&state, TB_HEIGHTFIELD_TILE, times[0], times[1], cross_tile)) {
        return false;
    }
    const tb_vec3 *corners = state.triangle.vertices;
    tb_vec3 up = tb_narrow(
        tb_precise_normalize(tb_precise_area(tb_widen(corners[0]), tb_widen(corners[1]), tb_widen(corners[2]))));
    *hit = (tb_ray_hit){.distance = (float)state.time,
                        .normal = tb_dot(up, ray.direction) > 0 ? tb_sub(tb_splat(0), up) : up,
                        .triangle = state.triangle.index};
    return true;
}

static bool check_heightfield(const tb_shape *shape, tb_error *error) {
    return shape->heightfield || tb_fail(error, TB_INVALID, "the heights are missing");
}

static tb_aabb heightfield_bounds(const tb_shape *shape, tb_transform pose) {
    tb_aabb solid = shape->heightfield->bounds;
    solid.min.y -= TB_HEIGHTFIELD_DEPTH;
    return tb_aabb_transform(solid, pose);
}

static float heightfield_reach(const tb_shape *shape, tb_vec3 point) {
    return tb_length(tb_aabb_reach(heightfield_bounds(shape, TB_TRANSFORM_IDENTITY), point));
}

static uint64_t hash_heightfield(const tb_shape *shape) {
    return shape->heightfield->hash;
}

static void retain_heightfield(const tb_shape *shape) {
    tb_heightfield_retain(shape->heightfield);
}

static void release_heightfield(const tb_shape *shape) {
    tb_heightfield_release(shape->heightfield);
}

const tb_kind tb_heightfield_kind = {
    .name = "heightfield",
    .check = check_heightfield,
    .bounds = heightfield_bounds,
    .raycast = raycast_heightfield,
    .reach = heightfield_reach,
    .hash = hash_heightfield,
    .retain = retain_heightfield,
    .release = release_heightfield,
};
