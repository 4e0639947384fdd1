// Building a heightfield, and finding its triangles.
#include "sim/shape/heightfield.h"

#include "sim/base/hash.h"
#include "sim/shape/kind.h"
#include "sim/shape/mesh_data.h"

#include <stdlib.h>
#include <string.h>

static inline tb_vec3 vertex_at(const tb_heightfield *field, uint32_t row, uint32_t column) {
    return (tb_vec3){(float)column * field->cell_size, field->heights[row * field->columns + column],
                     (float)row * field->cell_size};
}

static inline tb_triangle triangle_at(const tb_heightfield *field, uint32_t row, uint32_t column, uint32_t half) {
    uint32_t index = 2 * (row * (field->columns - 1) + column) + half;
    return (tb_triangle){
        .vertices = {vertex_at(field, row, column), vertex_at(field, row + 1, column + half),
                     vertex_at(field, row + 1 - half, column + 1)},
        .index = index,
        .front_ridges = field->ridges[index] & 7,
        .back_ridges = field->ridges[index] >> 3,
    };
}

tb_triangle tb_heightfield_triangle(const tb_heightfield *field, uint32_t row, uint32_t column, uint32_t half) {
    return triangle_at(field, row, column, half);
}

static uint8_t find_ridges(const tb_heightfield *field, uint32_t row, uint32_t column, uint32_t half) {
    // The steps in rows and columns to the far vertex of the neighbour across each edge.
    static const int wings[2][3][2] = {{{0, -1}, {2, 1}, {0, 1}}, {{1, 0}, {1, 2}, {-1, 0}}};
    tb_triangle triangle = triangle_at(field, row, column, half);
    const tb_vec3 *corners = triangle.vertices;
    unsigned ridges = 0;
    for (int edge = 0; edge < 3; edge++) {
        uint32_t wing_row = row + (uint32_t)wings[half][edge][0];
        uint32_t wing_column = column + (uint32_t)wings[half][edge][1];
        unsigned sides = wing_row < field->rows && wing_column < field->columns
                             ? tb_ridge_sides(corners[edge], corners[(edge + 1) % 3], corners[(edge + 2) % 3],
                                              vertex_at(field, wing_row, wing_column))
                             : TB_BOTH_SIDES;
        ridges |= ((sides & TB_FRONT ? 1U : 0) | (sides & TB_BACK ? 8U : 0)) << edge;
    }
    return (uint8_t)ridges;
}

static inline tb_height_range cell_range(const tb_heightfield *field, uint32_t row, uint32_t column) {
    const float *near = &field->heights[row * field->columns + column];
    const float *far = near + field->columns;
    return (tb_height_range){tb_minf(tb_minf(near[0], near[1]), tb_minf(far[0], far[1])),
                             tb_maxf(tb_maxf(near[0], near[1]), tb_maxf(far[0], far[1]))};
}

static inline uint32_t tile_of(const tb_heightfield *field, uint32_t row, uint32_t column) {
    return row / TB_HEIGHTFIELD_TILE * field->tile_columns + column / TB_HEIGHTFIELD_TILE;
}

// Fills in the tiles, the ridges and the bounds.
static void survey(tb_heightfield *field, tb_height_range *tiles, uint8_t *ridges) {
    field->bounds = (tb_aabb){vertex_at(field, 0, 0), vertex_at(field, field->rows - 1, field->columns - 1)};
    for (uint32_t row = 0; row + 1 < field->rows; row++) {
        for (uint32_t column = 0; column + 1 < field->columns; column++) {
            tb_height_range cell = cell_range(field, row, column);
            tb_height_range *tile = &tiles[tile_of(field, row, column)];
            bool is_first = row % TB_HEIGHTFIELD_TILE == 0 && column % TB_HEIGHTFIELD_TILE == 0;
            *tile = is_first ? cell : (tb_height_range){tb_minf(tile->low, cell.low), tb_maxf(tile->high, cell.high)};
            field->bounds.min.y = tb_minf(field->bounds.min.y, cell.low);
            field->bounds.max.y = tb_maxf(field->bounds.max.y, cell.high);
            *ridges++ = find_ridges(field, row, column, 0);
            *ridges++ = find_ridges(field, row, column, 1);
        }
    }
}

static bool check_grid(uint32_t rows, uint32_t columns, float cell_size, const float *heights, tb_error *error) {
    if (rows < 2 || columns < 2) {
        return tb_fail(error, TB_INVALID, "rows and columns are %u and %u, but each must be at least 2", rows, columns);
    }
    if ((uint64_t)rows * columns > TB_HEIGHTFIELD_MAX_HEIGHTS) {
        return tb_fail(error, TB_TOO_LARGE, "rows times columns may be at most %d", TB_HEIGHTFIELD_MAX_HEIGHTS);
    }
    float cells = (float)((rows > columns ? rows : columns) - 1);
    if (!tb_check_range("cell_size", cell_size, TB_MIN_SIZE, TB_MAX_DISTANCE / cells, error)) {
        return false;
    }
    for (uint32_t index = 0; index < rows * columns; index++) {
        if (!(fabsf(heights[index]) <= TB_MAX_DISTANCE)) {
            return tb_fail(error, TB_INVALID, "heights[%u] is not finite or is over %g m out", index, TB_MAX_DISTANCE);
        }
    }
    return true;
}

tb_heightfield *tb_heightfield_create(uint32_t rows, uint32_t columns, float cell_size, const float *heights,
                                      tb_error *error) {
    if (!check_grid(rows, columns, cell_size, heights, error)) {
        return NULL;
    }
    size_t count = (size_t)rows * columns;
    uint32_t tile_columns = (columns - 2) / TB_HEIGHTFIELD_TILE + 1;
    size_t tile_count = (size_t)tile_columns * ((rows - 2) / TB_HEIGHTFIELD_TILE + 1);
    tb_heightfield *field = calloc(1, sizeof *field + count * (sizeof(float) + 2) + tile_count * sizeof *field->tiles);
    if (!field) {
        (void)tb_fail_memory(error);
        return NULL;
    }
    float *copies = memcpy(field + 1, heights, count * sizeof *heights);
    tb_height_range *tiles = (tb_height_range *)(copies + count);
    uint8_t *ridges = (uint8_t *)(tiles + tile_count);
    uint64_t hash = tb_hash_bytes(columns, &cell_size, sizeof cell_size);
    *field = (tb_heightfield){.rows = rows,
                              .columns = columns,
                              .cell_size = cell_size,
                              .heights = copies,
                              .tile_columns = tile_columns,
                              .tiles = tiles,
                              .ridges = ridges,
                              .hash = tb_hash_bytes(hash, heights, count * sizeof *heights),
                              .references = 1};
    survey(field, tiles, ridges);
    return field;
}

tb_heightfield *tb_heightfield_retain(tb_heightfield *field) {
    atomic_fetch_add(&field->references, 1);
    return field;
}

void tb_heightfield_release(tb_heightfield *field) {
    if (field && atomic_fetch_sub(&field->references, 1) == 1) {
        free(field);
    }
}

// The cell that a coordinate is in, along a side of `count` heights, or the nearest one.
static inline uint32_t cell_of(float cells, uint32_t count) {
    uint32_t cell = (uint32_t)tb_clampf(cells, 0, TB_HEIGHTFIELD_MAX_HEIGHTS);
    return cell < count - 2 ? cell : count - 2;
}

static inline bool is_level_with(tb_height_range range, tb_aabb box) {
    return range.low <= box.max.y && range.high >= box.min.y;
}

void tb_heightfield_visit(const tb_heightfield *field, tb_aabb box, tb_triangle_visitor *visit, void *context) {
    if (!tb_aabb_overlaps(field->bounds, box)) {
        return;
    }
    float less = (1 - 4 * FLT_EPSILON) / field->cell_size;
    float more = (1 + 4 * FLT_EPSILON) / field->cell_size;
    uint32_t first_column = cell_of(box.min.x * less, field->columns);
    uint32_t last_column = cell_of(box.max.x * more, field->columns);
    uint32_t last_row = cell_of(box.max.z * more, field->rows);
    for (uint32_t row = cell_of(box.min.z * less, field->rows); row <= last_row; row++) {
        for (uint32_t column = first_column; column <= last_column; column++) {
            if (!is_level_with(field->tiles[tile_of(field, row, column)], box)) {
                column |= TB_HEIGHTFIELD_TILE - 1;
                continue;
            }
            for (uint32_t half = 0; half < 2 && is_level_with(cell_range(field, row, column), box); half++) {
                tb_triangle triangle = triangle_at(field, row, column, half);
                if (tb_aabb_overlaps(tb_aabb_of_triangle(triangle.vertices), box) && !visit(context, &triangle)) {
                    return;
                }
            }
        }
    }
}

bool tb_heightfield_buries(const tb_heightfield *field, tb_vec3 point, tb_triangle *cover) {
    tb_aabb solid = field->bounds;
    solid.min.y -= TB_HEIGHTFIELD_DEPTH;
    if (!tb_aabb_contains(solid, (tb_aabb){point, point})) {
        return false;
    }
    float x = point.x / field->cell_size;
    float z = point.z / field->cell_size;
    uint32_t column = cell_of(x, field->columns);
    uint32_t row = cell_of(z, field->rows);
    if (point.y >= cell_range(field, row, column).high) {
        return false;
    }
    *cover = triangle_at(field, row, column, x - (float)column > z - (float)row);
    const tb_vec3 *corners = cover->vertices;
    tb_vec3 up = tb_cross(tb_sub(corners[1], corners[0]), tb_sub(corners[2], corners[0]));
    return tb_dot(up, tb_sub(point, corners[0])) < 0;
}
