#include "sim/cook/decompose/part.h"

enum {
    OVERHANG_STEPS = 6,         // for each point
    WHOLE_HULL_VERTICES = 1024, // these leave out a thirty-second of what a shell does, which is within its slack
};

#define COAT_SHARE 0.1f  // of the tolerance
#define ROUGH_SLACK 1.2f // a part's gap only ranks it, and says where to cut

// Replaces a cloud with two copies of it, half a sheet to either side.
static bool thicken(tb_workshop *shop, const tb_vec3 **points, uint32_t *count, tb_vec3 direction) {
    tb_vec3 *doubled = TB_NEW_RAW(&shop->scratch, tb_vec3, 2 * (size_t)*count);
    if (!doubled) {
        return false;
    }
    for (uint32_t i = 0; i < *count; i++) {
        doubled[i] = tb_add_scaled((*points)[i], direction, 0.5f * shop->sheet);
        doubled[*count + i] = tb_add_scaled((*points)[i], direction, -0.5f * shop->sheet);
    }
    *points = doubled;
    *count *= 2;
    return true;
}

bool tb_wrap(tb_workshop *shop, const tb_vec3 *points, uint32_t count, uint32_t limit, tb_quickhull *hull) {
    tb_tetrahedron widest = tb_find_tetrahedron(points, count);
    float thin = 0.25f * shop->sheet;
    tb_vec3 axes[3];
    axes[0] = widest.spans[0] < thin ? tb_axis(0) : tb_narrow(widest.axes[0]);
    axes[1] = widest.spans[1] < thin ? tb_perpendicular(axes[0]) : tb_narrow(widest.axes[1]);
    axes[2] = tb_cross(axes[0], axes[1]);
    for (int i = 0; i < 3; i++) {
        if (widest.spans[i] < thin && !thicken(shop, &points, &count, axes[i])) {
            return false;
        }
    }
    tb_error error;
    if (!tb_quickhull_begin(hull, points, count, limit, &shop->scratch, &error)) {
        return false;
    }
    tb_quickhull_grow(hull);
    shop->air.steps += 4 * (uint64_t)count + hull->added * (10 + hull->added / 8);
    return true;
}

float tb_bulk(const tb_workshop *shop, const tb_quickhull *hull) {
    double volume = 0;
    double area = 0;
    for (uint32_t i = 0; i < hull->facet_count; i++) {
        const tb_facet *facet = &hull->facets[i];
        volume += facet->area * tb_precise_dot(facet->normal, hull->cells[facet->vertices[0]]) / 3;
        area += facet->area;
    }
    double cell = 1 / hull->cells_per_metre;
    return (float)((volume * cell + area * COAT_SHARE * shop->tolerance) * cell * cell);
}

tb_surface tb_hull_surface(const tb_quickhull *hull, uint32_t indices[TB_SHELL_INDICES]) {
    for (uint32_t i = 0; i < 3 * hull->facet_count; i++) {
        indices[i] = hull->facets[i / 3].vertices[i % 3];
    }
    return (tb_surface){.vertices = hull->points, .indices = indices, .triangle_count = hull->facet_count};
}

void tb_search_hull(tb_workshop *shop, const tb_quickhull *hull, tb_air_search *search) {
    uint32_t indices[TB_SHELL_INDICES];
    tb_surface surface = tb_hull_surface(hull, indices);
    tb_air_search_in(&shop->air, &surface, search);
}

// `vertices` has room for as many as the hull has added. Returns how many there are, or 0 when memory runs out.
static uint32_t list_vertices(tb_workshop *shop, const tb_quickhull *hull, tb_vec3 *vertices) {
    bool *is_listed = TB_NEW(&shop->scratch, bool, hull->point_count);
    return is_listed ? tb_list_hull_vertices(hull, is_listed, vertices) : 0;
}

bool tb_make_shell(tb_workshop *shop, const tb_vec3 *points, uint32_t count, float limit, float slack,
                   tb_shell *shell) {
    tb_quickhull hull;
    if (!tb_wrap(shop, points, count, TB_COOKED_HULL_VERTICES, &hull)) {
        return false;
    }
    tb_air_search search = {.ignored = limit / TB_AIR_SLACK, .slack = slack};
    float overhang = 0;
    if (hull.added == TB_COOKED_HULL_VERTICES) {
        overhang = (float)tb_overhang(points, count, &hull);
        shop->air.steps += OVERHANG_STEPS * (uint64_t)count;
    }
    bool overhangs = overhang > search.ignored;
    if (!overhangs || slack < INFINITY) {
        search.ignored = tb_maxf(search.ignored, overhang);
        tb_search_hull(shop, &hull, &search);
    }
    *shell = (tb_shell){.bulk = tb_bulk(shop, &hull), .gap = search.gap, .at = search.at, .nearest = search.nearest};
    shell->overhangs = overhangs && search.gap == 0;
    shell->gap = shell->overhangs ? overhang : search.gap;
    shell->vertex_count = list_vertices(shop, &hull, shell->vertices);
    return shell->vertex_count > 0;
}

bool tb_part_set_points(tb_workshop *shop, tb_part *part, const tb_vec3 *points, uint32_t count) {
    tb_quickhull hull;
    if (!tb_wrap(shop, points, count, WHOLE_HULL_VERTICES, &hull) || !tb_reserve(&part->points, hull.added)) {
        return false;
    }
    part->points.count = list_vertices(shop, &hull, part->points.items);
    part->bounds = TB_AABB_EMPTY;
    for (size_t i = 0; i < part->points.count; i++) {
        part->bounds = tb_aabb_include(part->bounds, part->points.items[i]);
    }
    return part->points.count > 0;
}

bool tb_part_outline(tb_workshop *shop, tb_part *part) {
    tb_arena_reset(&shop->scratch);
    uint32_t count = 0;
    const tb_vec3 *points = tb_skin_points(&part->skin, &shop->scratch, &count);
    return points && tb_part_set_points(shop, part, points, count);
}

static bool measure_whole(tb_workshop *shop, tb_part *part) {
    return tb_part_outline(shop, part) && tb_make_shell(shop, part->points.items, (uint32_t)part->points.count,
                                                        shop->tolerance, ROUGH_SLACK, &part->shell);
}

bool tb_part_measure(tb_workshop *shop, tb_part *part) {
    if (!measure_whole(shop, part)) {
        return false;
    }
    if (part->shell.gap == 0 || part->shell.overhangs || part->skin.core.count == 0) {
        return true;
    }
    // Cuts follow the skin, so they would never end if the core alone were at fault.
    tb_part hollow = {.skin = part->skin};
    hollow.skin.core.count = 0;
    bool has_memory = measure_whole(shop, &hollow);
    tb_array_free(&hollow.points);
    if (has_memory && hollow.shell.gap == 0) {
        part->skin.core.count = 0;
        return measure_whole(shop, part);
    }
    return has_memory;
}

// By insertion, since the order in which qsort leaves equals differs between C libraries.
void tb_sort_parts(tb_part_list *parts) {
    for (size_t i = 1; i < parts->count; i++) {
        tb_part part = parts->items[i];
        size_t place = i;
        for (; place > 0 && part.shell.bulk > parts->items[place - 1].shell.bulk; place--) {
            parts->items[place] = parts->items[place - 1];
        }
        parts->items[place] = part;
    }
}

void tb_part_free(tb_part *part) {
    tb_skin_free(&part->skin);
    tb_array_free(&part->points);
}

void tb_part_list_free(tb_part_list *parts) {
    for (size_t i = 0; i < parts->count; i++) {
        tb_part_free(&parts->items[i]);
    }
    tb_array_free(parts);
}
