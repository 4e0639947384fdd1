#include "proto/compact/entry.h"

#include <string.h>

enum {
    WIDEST_NUMBER = 48,         // bits; every sum and product then fits in a double's whole numbers
    LARGEST_SHIFT = 1 << 24,    // steps
    FIRST_GAUGE = 24,           // three bits
    LARGEST_VELOCITY = 1 << 30, // steps
};

static const int64_t LARGEST_POSITION = INT64_C(1) << 44;

enum {
    POSITION,
    ROTATION,
    VELOCITY,
    REST,
};

static int smaller(int a, int b) {
    return a < b ? a : b;
}

// A number's width in bits is coded as steps up or down from the width that the gauge expects. Its lower bits follow.
static uint64_t code_number(tb_entry_coder *coder, tb_number_odds *levels, uint16_t *gauge, uint64_t number) {
    tb_range_coder bits = coder->bits;
    int halves = (*gauge + 2) / 4;
    tb_number_odds *odds = &levels[halves < TB_GAUGE_LEVELS ? halves : TB_GAUGE_LEVELS - 2 + halves % 2];
    int actual = number ? 64 - __builtin_clzll(number) : 0;
    int width = smaller(halves / 2 + 1, WIDEST_NUMBER);
    if (tb_code_bit(&bits, &odds->reaches, actual >= width)) {
        for (int step = 0; width < WIDEST_NUMBER && tb_code_bit(&bits, &odds->rises[smaller(step, 2)], actual > width);
             step++) {
            width++;
        }
    } else {
        width--;
        for (int step = 0; width > 0 && tb_code_bit(&bits, &odds->falls[smaller(step, 1)], actual < width); step++) {
            width--;
        }
    }
    *gauge = (uint16_t)((3 * *gauge + 8 * width + 1) / 4);
    number = width < 1 ? 0 : UINT64_C(1) << (width - 1) | tb_code_bits(&bits, width - 1, number);
    coder->bits = bits;
    return number;
}

static int64_t code_signed(tb_entry_coder *coder, tb_number_odds *levels, uint16_t *gauge, int64_t number) {
    int64_t size = (int64_t)code_number(coder, levels, gauge, (uint64_t)llabs(number));
    return size == 0 ? 0 : size * (1 - 2 * (int64_t)tb_code_bits(&coder->bits, 1, number < 0));
}

// A value, as its difference from a guess. It must come out within `limit` of zero.
static int64_t code_near(tb_entry_coder *coder, tb_number_odds *levels, uint16_t *gauge, int64_t guess, int64_t value,
                         int64_t limit) {
    int64_t coded = guess + code_signed(coder, levels, gauge, value - guess);
    coder->is_bad |= llabs(coded) > limit;
    return coder->is_bad ? 0 : coded;
}

static void code_flags(tb_entry_coder *coder, tb_grid_pose *pose) {
    pose->sleeping = tb_code_bits(&coder->bits, 1, pose->sleeping);
    pose->teleports = (uint8_t)tb_code_bits(&coder->bits, 4, pose->teleports);
}

static void code_position(tb_entry_coder *coder, tb_number_odds *levels, uint16_t *gauge, const int64_t guess[3],
                          tb_grid_pose *pose) {
    for (int axis = 0; axis < 3; axis++) {
        pose->position[axis] = code_near(coder, levels, gauge, guess[axis], pose->position[axis], LARGEST_POSITION);
    }
}

// A quaternion and its negative are one rotation, so the guess takes the sign that makes the largest component agree.
static void code_rotation(tb_entry_coder *coder, tb_number_odds *levels, uint16_t *gauge, const int64_t guess[4],
                          tb_grid_pose *pose) {
    int expected = 0;
    for (int i = 1; i < 4; i++) {
        expected = llabs(guess[i]) > llabs(guess[expected]) ? i : expected;
    }
    bool changes = tb_code_bit(&coder->bits, &coder->changes_largest, pose->largest != expected);
    pose->largest = (uint8_t)(changes ? tb_code_bits(&coder->bits, 2, pose->largest) : (uint64_t)expected);
    int64_t sign = guess[pose->largest] < 0 ? -1 : 1;
    for (int i = 0; i < 4; i++) {
        if (i != pose->largest) {
            pose->rotation[i] = (int32_t)code_near(coder, levels, gauge, sign * guess[i], pose->rotation[i],
                                                   coder->grid.rotation_scale);
        }
    }
    coder->is_bad |= !tb_grid_complete_rotation(&coder->grid, pose);
}

static void code_velocity(tb_entry_coder *coder, uint16_t *gauge, const int32_t guess[6], tb_grid_pose *pose) {
    for (int i = 0; i < 6; i++) {
        pose->velocity[i] = coder->grid.velocity_step > 0 ? (int32_t)code_near(coder, coder->others, gauge, guess[i],
                                                                               pose->velocity[i], LARGEST_VELOCITY)
                                                          : 0;
    }
}

// To the nearest whole number, and upwards from a half.
static int64_t divide(int64_t dividend, int64_t divisor) {
    int64_t raised = 2 * dividend + divisor;
    return raised / (2 * divisor) - (raised % (2 * divisor) < 0);
}

static int64_t dot(const int32_t a[4], const int32_t b[4]) {
    return (int64_t)a[0] * b[0] + (int64_t)a[1] * b[1] + (int64_t)a[2] * b[2] + (int64_t)a[3] * b[3];
}

// Mirroring the earlier rotation in the present one continues a steady spin exactly.
static void extrapolate(const tb_msg_Grid *grid, const tb_track *track, int64_t ticks, int64_t position[3],
                        int64_t rotation[4]) {
    for (int axis = 0; axis < 3; axis++) {
        position[axis] += divide(track->shift[axis] * ticks, track->span);
    }
    const int32_t *now = track->pose.rotation;
    int64_t cosine = dot(now, track->earlier_rotation);
    int64_t one = (int64_t)grid->rotation_scale * grid->rotation_scale;
    for (int i = 0; i < 4; i++) {
        int64_t ahead = divide(2 * llabs(cosine) * now[i], one) - (cosine < 0 ? -1 : 1) * track->earlier_rotation[i];
        rotation[i] += divide((ahead - now[i]) * ticks, track->span);
    }
}

// What the writer goes by when it chooses between two guesses.
static int64_t miss(const tb_grid_pose *pose, const int64_t position[3], const int64_t rotation[4]) {
    int64_t sign = rotation[pose->largest] < 0 ? -1 : 1;
    int64_t sum = 0;
    for (int axis = 0; axis < 3; axis++) {
        sum += llabs(pose->position[axis] - position[axis]);
    }
    for (int i = 0; i < 4; i++) {
        sum += i == pose->largest ? 0 : llabs(pose->rotation[i] - sign * rotation[i]);
    }
    return sum;
}

typedef struct guess {
    int64_t position[3], rotation[4];
} guess;

// A body that creeps or has been struck is often nearer to where it was than to where it was heading.
static guess code_guess(tb_entry_coder *coder, const tb_track *track, int64_t ticks, const tb_grid_pose *pose) {
    const tb_grid_pose *held = &track->pose;
    guess still = {{held->position[0], held->position[1], held->position[2]},
                   {held->rotation[0], held->rotation[1], held->rotation[2], held->rotation[3]}};
    if (ticks == 0 || track->span == 0) {
        return still;
    }
    guess moved = still;
    extrapolate(&coder->grid, track, ticks, moved.position, moved.rotation);
    bool is_slow = labs(track->shift[0]) + labs(track->shift[1]) + labs(track->shift[2]) <= 2;
    tb_odds *odds = &coder->extrapolates[(ticks > 2 * (int64_t)track->span) + 2 * is_slow];
    bool is_nearer = !coder->bits.is_reading &&
                     miss(pose, moved.position, moved.rotation) < miss(pose, still.position, still.rotation);
    return tb_code_bit(&coder->bits, odds, is_nearer) ? moved : still;
}

static void advance(const tb_entry_coder *coder, int64_t ticks, const tb_grid_pose *pose, tb_track *track) {
    for (int axis = 0; axis < 3; axis++) {
        int64_t shift = pose->position[axis] - track->pose.position[axis];
        ticks = llabs(shift) > LARGEST_SHIFT ? 0 : ticks;
        track->shift[axis] = ticks ? (int32_t)shift : 0;
    }
    memcpy(track->earlier_rotation, track->pose.rotation, sizeof track->earlier_rotation);
    track->span = (uint8_t)ticks;
    track->pose = *pose;
    track->frame = coder->frame;
    track->tick = coder->tick;
}

static void code_change(tb_entry_coder *coder, tb_grid_pose pose, tb_track *track) {
    const tb_grid_pose *held = &track->pose;
    if (tb_code_bit(&coder->bits, &coder->changes_flags,
                    pose.sleeping != held->sleeping || pose.teleports != held->teleports)) {
        code_flags(coder, &pose);
    } else {
        pose.sleeping = held->sleeping;
        pose.teleports = held->teleports;
    }
    uint64_t age = coder->tick - track->tick;
    int64_t ticks = age < TB_TRACK_LIFE && pose.teleports == held->teleports ? (int64_t)age : 0;
    if (age >= TB_TRACK_LIFE) {
        track->gauges[POSITION] = track->gauges[ROTATION] = track->gauges[VELOCITY] = FIRST_GAUGE;
    }
    guess expected = code_guess(coder, track, ticks, &pose);

    // A blow that upsets the position upsets the rotation too.
    int before = track->gauges[POSITION];
    code_position(coder, coder->residuals[POSITION], &track->gauges[POSITION], expected.position, &pose);
    int raised = track->gauges[ROTATION] + track->gauges[POSITION] - before;
    track->gauges[ROTATION] = (uint16_t)(raised < 0 ? 0 : raised);
    code_rotation(coder, coder->residuals[ROTATION], &track->gauges[ROTATION], expected.rotation, &pose);
    code_velocity(coder, &track->gauges[VELOCITY], held->velocity, &pose);
    advance(coder, ticks, &pose, track);
}

static int64_t code_rest(tb_entry_coder *coder, int64_t guess_of_it, int64_t value, int64_t limit) {
    return code_near(coder, coder->others, &coder->whole_gauges[REST], guess_of_it, value, limit);
}

static void code_motion(tb_entry_coder *coder, tb_track *track) {
    for (int i = 0; i < 3; i++) {
        track->gauges[i] = (uint16_t)tb_code_bits(&coder->bits, 10, track->gauges[i]);
    }
    track->span = (uint8_t)tb_code_bits(&coder->bits, 6, track->span);
    for (int axis = 0; track->span > 0 && axis < 3; axis++) {
        track->shift[axis] = (int32_t)code_rest(coder, 0, track->shift[axis], LARGEST_SHIFT);
    }
    for (int i = 0; track->span > 0 && i < 4; i++) {
        track->earlier_rotation[i] =
            (int32_t)code_rest(coder, track->pose.rotation[i], track->earlier_rotation[i], coder->grid.rotation_scale);
    }
}

static bool has_past(const tb_entry_coder *coder, const tb_track *track) {
    return coder->tick - track->tick < TB_TRACK_LIFE;
}

// One with a past lets a late subscriber share the bits that others get.
static void code_whole(tb_entry_coder *coder, tb_track *track) {
    static const int64_t unturned[4] = {0, 0, 0, 1};
    static const int32_t still[6];
    uint16_t *gauges = coder->whole_gauges;
    code_flags(coder, &track->pose);
    code_position(coder, coder->others, &gauges[POSITION], coder->last_position, &track->pose);
    code_rotation(coder, coder->others, &gauges[ROTATION], unturned, &track->pose);
    code_velocity(coder, &gauges[VELOCITY], still, &track->pose);
    memcpy(coder->last_position, track->pose.position, sizeof coder->last_position);
    if (tb_code_bits(&coder->bits, 1, has_past(coder, track))) {
        track->tick = coder->tick - tb_code_bits(&coder->bits, 6, coder->tick - track->tick);
        code_motion(coder, track);
    } else {
        *track = tb_first_track(coder->frame, coder->tick, &track->pose);
    }
    track->frame = coder->frame;
}

tb_track tb_first_track(uint64_t frame, uint64_t tick, const tb_grid_pose *pose) {
    return (tb_track){.frame = frame, .tick = tick - TB_TRACK_LIFE, .pose = *pose};
}

static bool code_id(tb_entry_coder *coder, uint32_t id) {
    uint64_t gap = code_number(coder, coder->gaps, &coder->gap_gauge, id ? id - coder->id : 0);
    coder->is_bad |= gap > UINT32_MAX - coder->id;
    coder->id += (uint32_t)gap;
    return gap != 0;
}

static void code_horizon(tb_entry_coder *coder, uint64_t horizon) {
    if (tb_code_bit(&coder->bits, &coder->moves_horizon, horizon != coder->horizon)) {
        coder->horizon =
            coder->frame - 1 - code_number(coder, coder->others, &coder->age_gauge, coder->frame - 1 - horizon);
    }
    coder->is_bad |= coder->horizon >= coder->frame;
}

static tb_entry_coder start(const tb_msg_Grid *grid, uint64_t frame, uint64_t tick, tb_range_coder bits) {
    return (tb_entry_coder){.bits = bits, .grid = *grid, .frame = frame, .tick = tick, .horizon = frame - 1};
}

tb_entry_coder tb_entry_writer(const tb_msg_Grid *grid, uint64_t frame, uint64_t tick, uint8_t *bytes, size_t size) {
    return start(grid, frame, tick, tb_range_write(bytes, size));
}

void tb_write_whole(tb_entry_coder *coder, uint32_t id, const tb_track *track) {
    tb_track copy = *track;
    code_id(coder, id);
    tb_code_bit(&coder->bits, &coder->has_baseline, false);
    code_whole(coder, &copy);
}

void tb_write_change(tb_entry_coder *coder, uint32_t id, uint64_t next_sent, const tb_grid_pose *pose,
                     tb_track *track) {
    code_id(coder, id);
    tb_code_bit(&coder->bits, &coder->has_baseline, true);
    uint64_t horizon = coder->horizon >= next_sent ? next_sent - 1 : coder->horizon;
    code_horizon(coder, horizon < track->frame ? track->frame : horizon);
    code_change(coder, *pose, track);
}

size_t tb_finish_entries(tb_entry_coder *coder) {
    code_id(coder, 0);
    return tb_range_finish(&coder->bits);
}

tb_entry_coder tb_entry_reader(const tb_msg_Grid *grid, uint64_t frame, uint64_t tick, tb_bytes run) {
    return start(grid, frame, tick, tb_range_read(run.data, run.size));
}

bool tb_read_entry_head(tb_entry_coder *coder, bool *has_baseline) {
    if (!code_id(coder, 0)) {
        coder->is_bad |= tb_range_unread(&coder->bits) != 0;
        return false;
    }
    *has_baseline = tb_code_bit(&coder->bits, &coder->has_baseline, false);
    if (*has_baseline) {
        code_horizon(coder, 0);
    }
    coder->is_bad |= tb_range_unread(&coder->bits) < 0;
    return !coder->is_bad;
}

void tb_read_entry_track(tb_entry_coder *coder, bool has_baseline, tb_track *track) {
    if (has_baseline) {
        code_change(coder, track->pose, track);
    } else {
        *track = (tb_track){0};
        code_whole(coder, track);
    }
}
