#include "sim/dynamics/hits.h"

static bool comes_before(const tb_hit *a, const tb_hit *b) {
    if (a->distance != b->distance) {
        return a->distance < b->distance;
    }
    if (a->body != b->body) {
        return a->body < b->body;
    }
    return a->collider != b->collider ? a->collider < b->collider : a->triangle < b->triangle;
}

static void replace_top(tb_hit *heap, size_t count, tb_hit hit) {
    size_t place = 0;
    for (size_t child = 1; child < count; place = child, child = 2 * child + 1) {
        child += child + 1 < count && comes_before(&heap[child], &heap[child + 1]);
        if (!comes_before(&hit, &heap[child])) {
            break;
        }
        heap[place] = heap[child];
    }
    heap[place] = hit;
}

void tb_offer_hit(tb_hits *hits, const tb_hit *hit) {
    if (!(hit->distance <= hits->limit)) {
        return;
    }
    if (hits->count < hits->capacity) {
        size_t place = hits->count++;
        for (; place > 0 && comes_before(&hits->items[(place - 1) / 2], hit); place = (place - 1) / 2) {
            hits->items[place] = hits->items[(place - 1) / 2];
        }
        hits->items[place] = *hit;
    } else if (comes_before(hit, &hits->items[0])) {
        replace_top(hits->items, hits->count, *hit);
    }
    if (hits->count == hits->capacity) {
        hits->limit = hits->items[0].distance;
    }
}

size_t tb_sort_hits(tb_hits *hits) {
    for (size_t left = hits->count; left > 1; left--) {
        tb_hit last = hits->items[0];
        replace_top(hits->items, left - 1, hits->items[left - 1]);
        hits->items[left - 1] = last;
    }
    return hits->count;
}
