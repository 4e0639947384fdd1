#include "sim/cook/decompose/skin.h"

#include "sim/base/hash.h"

#include <string.h>

enum {
    MOST_RECENT = 1 << 14, // corners that are remembered when repeats are left out
};

bool tb_skin_add(tb_skin *skin, const tb_vec3 *corners, uint32_t count) {
    if (!tb_reserve(&skin->corners, skin->corners.count + count) || !tb_push(&skin->sizes, count)) {
        return false;
    }
    memcpy(&skin->corners.items[skin->corners.count], corners, count * sizeof *corners);
    skin->corners.count += count;
    return true;
}

bool tb_skin_append(tb_skin *skin, const tb_skin *more) {
    for (size_t i = 0; i < more->core.count; i++) {
        if (!tb_push(&skin->core, more->core.items[i])) {
            return false;
        }
    }
    const tb_vec3 *corners = more->corners.items;
    for (size_t i = 0; i < more->sizes.count; corners += more->sizes.items[i++]) {
        if (!tb_skin_add(skin, corners, more->sizes.items[i])) {
            return false;
        }
    }
    return true;
}

void tb_skin_free(tb_skin *skin) {
    tb_array_free(&skin->corners);
    tb_array_free(&skin->sizes);
    tb_array_free(&skin->core);
}

tb_precise tb_polygon_area(const tb_vec3 *corners, uint32_t count) {
    tb_precise sum = {0};
    for (uint32_t i = 2; i < count; i++) {
        sum =
            tb_precise_add(sum, tb_precise_area(tb_widen(corners[0]), tb_widen(corners[i - 1]), tb_widen(corners[i])));
    }
    return sum;
}

// Adds what is left of a polygon on the side of the plane that `sign` picks.
static bool clip(const tb_vec3 *corners, uint32_t count, tb_plane plane, float blur, float sign, tb_skin *half) {
    size_t first = half->corners.count;
    if (!tb_reserve(&half->corners, first + 2 * (size_t)count)) {
        return false;
    }
    tb_vec3 last = corners[count - 1];
    float last_height = tb_plane_height(plane, last);
    for (uint32_t i = 0; i < count; i++) {
        float height = tb_plane_height(plane, corners[i]);
        if (tb_minf(height, last_height) < -blur && tb_maxf(height, last_height) > blur) {
            half->corners.items[half->corners.count++] = tb_edge_crossing(last, last_height, corners[i], height);
        }
        if (sign * height >= -blur) {
            half->corners.items[half->corners.count++] = corners[i];
        }
        last = corners[i];
        last_height = height;
    }
    return tb_push(&half->sizes, (uint32_t)(half->corners.count - first));
}

static bool cut_polygon(const tb_vec3 *corners, uint32_t count, tb_plane plane, float blur, tb_skin halves[2]) {
    bool is_below = false;
    bool is_above = false;
    for (uint32_t i = 0; i < count; i++) {
        is_below |= tb_plane_height(plane, corners[i]) < -blur;
        is_above |= tb_plane_height(plane, corners[i]) > blur;
    }
    if (is_below && is_above) {
        return clip(corners, count, plane, blur, -1, &halves[0]) && clip(corners, count, plane, blur, 1, &halves[1]);
    }
    if (!is_below && !is_above) {
        is_above = tb_precise_dot(tb_polygon_area(corners, count), tb_widen(plane.normal)) < 0;
    }
    return tb_skin_add(&halves[is_above], corners, count);
}

bool tb_skin_cut(const tb_skin *skin, tb_plane plane, float blur, tb_skin halves[2]) {
    for (size_t i = 0; i < skin->core.count; i++) {
        if (!tb_push(&halves[tb_plane_height(plane, skin->core.items[i]) > 0].core, skin->core.items[i])) {
            return false;
        }
    }
    const tb_vec3 *corners = skin->corners.items;
    for (size_t i = 0; i < skin->sizes.count; corners += skin->sizes.items[i++]) {
        if (!cut_polygon(corners, skin->sizes.items[i], plane, blur, halves)) {
            return false;
        }
    }
    return true;
}

tb_vec3 *tb_skin_points(const tb_skin *skin, tb_arena *arena, uint32_t *count) {
    size_t slot_count = 16;
    while (slot_count < skin->corners.count && slot_count < MOST_RECENT) {
        slot_count *= 2;
    }
    uint32_t *recent = TB_NEW(arena, uint32_t, slot_count);
    tb_vec3 *points = TB_NEW_RAW(arena, tb_vec3, skin->corners.count + skin->core.count);
    if (!recent || !points) {
        return NULL;
    }
    *count = 0;
    for (size_t i = 0; i < skin->corners.count; i++) {
        tb_vec3 corner = skin->corners.items[i];
        uint32_t *slot = &recent[tb_hash_bytes(0, &corner, sizeof corner) & (slot_count - 1)];
        if (*count == 0 || !tb_is_zero(tb_sub(points[*slot], corner))) {
            *slot = (*count)++;
            points[*slot] = corner;
        }
    }
    for (size_t i = 0; i < skin->core.count; i++) {
        points[(*count)++] = skin->core.items[i];
    }
    return points;
}
