#include "sim/cook/decompose/winding.h"

enum {
    LEAF_SIZE = 4,
    STACK_SIZE = 3 * TB_PARTITION_MAX_DEPTH + 1,
};

#define FAR_RADII 2.2f // from this far away, a run of triangles counts as one small patch

// Four runs of triangles.
typedef struct tb_winding_node {
    tb_quad3 centers, areas;
    tb_quad near_squared; // below 0 in a lane that is not used
    uint32_t starts[5];
    uint32_t children[4]; // 0 for a leaf
} tb_winding_node;

static void summarize(const tb_surface *surface, const tb_boxed *items, tb_winding_node *node, int lane) {
    tb_precise sum = {0};
    tb_precise moment = {0};
    double weight = DBL_MIN;
    for (uint32_t i = node->starts[lane]; i < node->starts[lane + 1]; i++) {
        tb_precise a = tb_surface_corner(surface, items[i].item, 0);
        tb_precise b = tb_surface_corner(surface, items[i].item, 1);
        tb_precise c = tb_surface_corner(surface, items[i].item, 2);
        tb_precise area = tb_precise_area(a, b, c);
        double size = tb_precise_norm(area);
        sum = tb_precise_add(sum, area);
        moment = tb_precise_add_scaled(moment, tb_precise_add(tb_precise_add(a, b), c), size / 3);
        weight += size;
    }
    tb_vec3 center = tb_narrow(tb_precise_scale(moment, 1 / weight));
    float reach = 0;
    for (size_t i = 3 * (size_t)node->starts[lane]; i < 3 * (size_t)node->starts[lane + 1]; i++) {
        tb_vec3 corner = surface->vertices[surface->indices[3 * (size_t)items[i / 3].item + i % 3]];
        reach = tb_maxf(reach, tb_length_squared(tb_sub(corner, center)));
    }
    tb_quad3_set(&node->centers, lane, center);
    tb_quad3_set(&node->areas, lane, tb_narrow(tb_precise_scale(sum, 0.5)));
    node->near_squared[lane] = FAR_RADII * FAR_RADII * reach;
}

// NOLINTNEXTLINE(misc-no-recursion): no deeper than TB_PARTITION_MAX_DEPTH
static bool build_node(tb_winding *winding, tb_boxed *items, uint32_t first, uint32_t count, int depth) {
    tb_parts parts = tb_partition(&items[first], count, LEAF_SIZE, depth);
    tb_winding_node node = {.near_squared = tb_quad_splat(-1), .starts = {first}};
    size_t index = winding->nodes.count;
    if (!tb_push(&winding->nodes, node)) {
        return false;
    }
    for (int lane = 0; lane < parts.count; lane++) {
        node.starts[lane + 1] = first + parts.starts[lane + 1];
        summarize(winding->surface, items, &node, lane);
        uint32_t size = node.starts[lane + 1] - node.starts[lane];
        if (size > LEAF_SIZE) {
            node.children[lane] = (uint32_t)winding->nodes.count;
            if (!build_node(winding, items, node.starts[lane], size, depth + 1)) {
                return false;
            }
        }
    }
    winding->nodes.items[index] = node;
    return true;
}

bool tb_winding_build(tb_winding *winding, const tb_surface *surface) {
    uint32_t count = (uint32_t)surface->triangle_count;
    *winding = (tb_winding){.surface = surface, .triangles = calloc(count, sizeof(uint32_t))};
    tb_boxed *items = tb_surface_boxes(surface);
    bool is_built = items && winding->triangles && build_node(winding, items, 0, count, 0);
    for (uint32_t i = 0; is_built && i < count; i++) {
        winding->triangles[i] = items[i].item;
    }
    free(items);
    return is_built;
}

void tb_winding_free(tb_winding *winding) {
    tb_array_free(&winding->nodes);
    free(winding->triangles);
    winding->triangles = NULL;
}

// Good to about 1e-5, by Hastings' polynomial.
static tb_quad arctangents(tb_quad y, tb_quad x) {
    tb_quad rise = tb_quad_abs(y);
    tb_quad run = tb_quad_abs(x);
    tb_quad ratio = tb_quad_min(rise, run) / (tb_quad_max(rise, run) + FLT_MIN);
    tb_quad s = ratio * ratio;
    tb_quad angle = ratio * (0.999866f + s * (-0.3302995f + s * (0.180141f + s * (-0.085133f + s * 0.0208351f))));
    angle = tb_quad_select(rise > run, TB_PI / 2 - angle, angle);
    angle = tb_quad_select(x < 0, TB_PI - angle, angle);
    return tb_quad_select(y < 0, -angle, angle);
}

// Of up to four triangles (Van Oosterom and Strackee, "The Solid Angle of a Plane Triangle", 1983).
static tb_quad solid_angles(const tb_surface *surface, const uint32_t *triangles, int count, tb_quad3 eye) {
    tb_quad3 corners[3] = {eye, eye, eye};
    for (int lane = 0; lane < count; lane++) {
        for (int i = 0; i < 3; i++) {
            tb_quad3_set(&corners[i], lane, surface->vertices[surface->indices[3 * (size_t)triangles[lane] + i]]);
        }
    }
    tb_quad3 a = tb_quad3_sub(corners[0], eye);
    tb_quad3 b = tb_quad3_sub(corners[1], eye);
    tb_quad3 c = tb_quad3_sub(corners[2], eye);
    tb_quad3 lengths = {tb_quad_sqrt(tb_quad3_dot(a, a)), tb_quad_sqrt(tb_quad3_dot(b, b)),
                        tb_quad_sqrt(tb_quad3_dot(c, c))};
    tb_quad3 dots = {tb_quad3_dot(b, c), tb_quad3_dot(c, a), tb_quad3_dot(a, b)};
    tb_quad below = lengths.x * lengths.y * lengths.z + tb_quad3_dot(lengths, dots);
    return 2 * arctangents(tb_quad3_dot(a, tb_quad3_cross(b, c)), below);
}

float tb_winding_at(const tb_winding *winding, tb_vec3 point, uint64_t *steps) {
    tb_quad3 eye = tb_quad3_splat(point);
    tb_quad sum = tb_quad_splat(0);
    uint32_t stack[STACK_SIZE];
    stack[0] = 0;
    for (int size = 1; size > 0; ++*steps) {
        const tb_winding_node *node = &winding->nodes.items[stack[--size]];
        tb_quad3 offsets = tb_quad3_sub(node->centers, eye);
        tb_quad squared = tb_quad3_dot(offsets, offsets);
        tb_quad_mask is_near = squared <= node->near_squared;
        tb_quad angles = tb_quad3_dot(offsets, node->areas) / (squared * tb_quad_sqrt(squared) + FLT_MIN);
        sum += tb_quad_select(is_near, tb_quad_splat(0), angles);
        for (unsigned lanes = tb_quad_bits(is_near); lanes;) {
            int lane = tb_next_lane(&lanes);
            if (node->children[lane]) {
                stack[size++] = node->children[lane];
                continue;
            }
            int count = (int)(node->starts[lane + 1] - node->starts[lane]);
            sum += solid_angles(winding->surface, &winding->triangles[node->starts[lane]], count, eye);
            *steps += 2;
        }
    }
    return (sum[0] + sum[1] + sum[2] + sum[3]) / (4 * TB_PI);
}
