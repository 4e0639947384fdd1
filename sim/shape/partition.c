#include "sim/shape/partition.h"

enum {
    MOST_BINS = 16,
    LAST_CHOSEN_DEPTH = TB_PARTITION_MAX_DEPTH - 18, // below it parts are equal, which ends any tree in 16 levels
};

typedef struct bin {
    tb_quad min, max;
    uint32_t count;
} bin;

static const bin empty_bin = {{FLT_MAX, FLT_MAX, FLT_MAX, 0}, {-FLT_MAX, -FLT_MAX, -FLT_MAX, 0}, 0};

// Maps the centre of a box along one axis to a bin.
typedef struct binning {
    int axis, count;
    float start, scale;
} binning;

static inline void merge(bin *into, tb_quad min, tb_quad max, uint32_t count) {
    *into = (bin){tb_quad_min(min, into->min), tb_quad_max(max, into->max), into->count + count};
}

static inline float cost_of(const bin *part) {
    tb_quad size = part->max - part->min;
    return (size[0] * size[1] + size[1] * size[2] + size[2] * size[0]) * (float)part->count;
}

static inline int bin_of(const binning *bins, const tb_boxed *item) {
    float place = (item->min[bins->axis] + item->max[bins->axis] - bins->start) * bins->scale;
    return (int)tb_clampf(place, 0, (float)(bins->count - 1));
}

// Along the axis on which the centres are most spread.
static binning choose_binning(const tb_boxed *items, uint32_t count) {
    bin centers = empty_bin;
    for (uint32_t i = 0; i < count; i++) {
        merge(&centers, items[i].min + items[i].max, items[i].min + items[i].max, 1);
    }
    tb_quad spread = centers.max - centers.min;
    int axis = spread[1] > spread[0] ? 1 : 0;
    axis = spread[2] > spread[axis] ? 2 : axis;
    int bin_count = count < MOST_BINS ? (int)count : MOST_BINS;
    return (binning){axis, bin_count, centers.min[axis], spread[axis] > 0 ? (float)bin_count / spread[axis] : 0};
}

// The first bin of the cheapest upper part; 0 if no cut has items on both sides.
static int cheapest_cut(const tb_boxed *items, uint32_t count, const binning *layout) {
    bin bins[MOST_BINS];
    float upper_costs[MOST_BINS];
    for (int i = 0; i < MOST_BINS; i++) {
        bins[i] = empty_bin;
    }
    for (uint32_t i = 0; i < count; i++) {
        merge(&bins[bin_of(layout, &items[i])], items[i].min, items[i].max, items[i].weight);
    }
    bin upper = empty_bin;
    for (int i = layout->count - 1; i > 0; i--) {
        merge(&upper, bins[i].min, bins[i].max, bins[i].count);
        upper_costs[i] = cost_of(&upper);
    }
    uint32_t total = upper.count + bins[0].count;
    bin lower = empty_bin;
    int best = 0;
    float least = INFINITY;
    for (int i = 1; i < layout->count; i++) {
        merge(&lower, bins[i - 1].min, bins[i - 1].max, bins[i - 1].count);
        float cost = cost_of(&lower) + upper_costs[i];
        // Boxes with no area cost the same wherever they are cut, and then the middle is best.
        if (lower.count > 0 && lower.count < total && (cost < least || (cost == least && 2 * i <= layout->count))) {
            least = cost;
            best = i;
        }
    }
    return best;
}

// Returns the size of the first half, which is never none or all.
static uint32_t halve(tb_boxed *items, uint32_t count) {
    binning bins = choose_binning(items, count);
    int cut = cheapest_cut(items, count, &bins);
    if (cut == 0) {
        return count / 2;
    }
    // Always swapping is faster than a branch that cannot be predicted.
    uint32_t lower = 0;
    for (uint32_t i = 0; i < count; i++) {
        bool is_lower = bin_of(&bins, &items[i]) < cut;
        tb_boxed item = items[i];
        items[i] = items[lower];
        items[lower] = item;
        lower += is_lower;
    }
    return lower;
}

tb_parts tb_partition(tb_boxed *items, uint32_t count, uint32_t leaf_size, int depth) {
    if (leaf_size == 1 && count <= 4) {
        return (tb_parts){(int)count, {0, 1, 2, 3, 4}};
    }
    tb_parts parts = {1, {0, count}};
    uint32_t *starts = parts.starts;
    for (; parts.count < 4; parts.count++) {
        int largest = 0;
        for (int i = 1; i < parts.count; i++) {
            largest = starts[i + 1] - starts[i] > starts[largest + 1] - starts[largest] ? i : largest;
        }
        uint32_t size = starts[largest + 1] - starts[largest];
        if (size <= leaf_size) {
            break;
        }
        uint32_t first = size == 2 || depth > LAST_CHOSEN_DEPTH ? size / 2 : halve(&items[starts[largest]], size);
        for (int i = parts.count; i > largest; i--) {
            starts[i + 1] = starts[i];
        }
        starts[largest + 1] = starts[largest] + first;
    }
    return parts;
}
