#include "sim/dynamics/store.h"

#include "sim/dynamics/trail.h"
#include "sim/dynamics/vehicle.h"

#include <string.h>

// Columns start on a cache line, so that no row straddles two.
static bool grow_column(void *address, size_t item_size, size_t count, size_t capacity) {
    void *old = NULL;
    memcpy(&old, address, sizeof old);
    void *grown = aligned_alloc(64, capacity * item_size);
    if (!grown) {
        return false;
    }
    if (count > 0) {
        memcpy(grown, old, count * item_size);
    }
    free(old);
    memcpy(address, &grown, sizeof grown);
    return true;
}

#define GROW(column) grow_column(&bodies->column, sizeof *bodies->column, bodies->slot_count, capacity)

bool tb_bodies_reserve(tb_world *world, size_t more) {
    tb_bodies *bodies = &world->bodies;
    size_t needed = bodies->slot_count - bodies->free_slots.count + more;
    if (needed > bodies->capacity) {
        size_t capacity = bodies->capacity + bodies->capacity / 2;
        capacity = ((capacity > needed ? capacity : needed) + 15) / 16 * 16;
        bool grown = GROW(records) && GROW(frames) && GROW(velocities) && GROW(inertias) && GROW(freedoms) &&
                     GROW(loads) && GROW(bounds) && GROW(awake_indices) && tb_reserve(&bodies->free_slots, capacity) &&
                     tb_reserve(&bodies->awake, capacity) && tb_reserve(&bodies->unpaired, capacity) &&
                     tb_reserve(&bodies->touched, capacity) && tb_reserve(&world->targets, capacity) &&
                     tb_tree_reserve(&world->static_tree, capacity) && tb_tree_reserve(&world->moving_tree, capacity);
        if (!grown || !tb_trail_reserve(world, capacity)) {
            return false;
        }
        bodies->capacity = capacity;
    }
    return tb_map_reserve(&bodies->slots_by_id, needed);
}

void tb_bodies_free(tb_bodies *bodies) {
    for (size_t slot = 0; slot < bodies->slot_count; slot++) {
        tb_compound_release(bodies->records[slot].colliders);
        tb_compound_release(bodies->records[slot].complex);
        tb_vehicle_destroy(bodies->records[slot].vehicle);
    }
    free(bodies->records);
    free(bodies->frames);
    free(bodies->velocities);
    free(bodies->inertias);
    free(bodies->freedoms);
    free(bodies->loads);
    free(bodies->bounds);
    free(bodies->awake_indices);
    tb_array_free(&bodies->free_slots);
    tb_array_free(&bodies->awake);
    tb_array_free(&bodies->unpaired);
    tb_array_free(&bodies->touched);
    tb_map_free(&bodies->slots_by_id);
}

void tb_place_body(tb_world *world, uint32_t slot, tb_transform pose) {
    tb_body *body = &world->bodies.records[slot];
    tb_note_pose(world, slot);
    body->pivot = pose.position;
    world->bodies.frames[slot].center = tb_transform_point(pose, body->local_center);
    world->bodies.frames[slot].rotation = pose.rotation;
}

void tb_touch_body(tb_world *world, uint32_t slot) {
    if (!world->bodies.records[slot].is_touched) {
        world->bodies.records[slot].is_touched = true;
        tb_append_index(&world->bodies.touched, slot);
    }
}

// Shell's sort, with Sedgewick's gaps: unlike qsort, it never allocates.
void tb_sort_keyed(tb_keyed *items, size_t count) {
    static const size_t gaps[] = {4197377, 1050113, 262913, 65921, 16577, 4193, 1073, 281, 77, 23, 8, 1};
    for (const size_t *gap = gaps; gap < gaps + TB_COUNT(gaps); gap++) {
        for (size_t i = *gap; i < count; i++) {
            tb_keyed item = items[i];
            size_t at = i;
            for (; at >= *gap && items[at - *gap].key > item.key; at -= *gap) {
                items[at] = items[at - *gap];
            }
            items[at] = item;
        }
    }
}

tb_keyed *tb_collect_found(tb_world *world, size_t *count) {
    const tb_seat *end = world->seats + tb_team_size(world->team);
    size_t total = 0;
    for (const tb_seat *seat = world->seats; seat < end; seat++) {
        if (seat->failed) {
            return NULL;
        }
        total += seat->found.count;
    }
    tb_keyed *all = TB_NEW_RAW(&world->scratch, tb_keyed, total);
    if (!all) {
        return NULL;
    }
    *count = 0;
    for (tb_seat *seat = world->seats; seat < end; seat++) {
        for (size_t i = 0; i < seat->found.count; i++) {
            all[(*count)++] = seat->found.items[i];
        }
        seat->found.count = 0;
    }
    tb_sort_keyed(all, total);
    return all;
}
