// Every kind of shape comes to rest on every other, at the height that their sizes give.
#include "tests/unit/dynamics/rig.h"
#include "tests/unit/shape/solids.h"

#include "sim/shape/kind.h"

#define BASE_HALF 0.5f
#define RIDER_HALF 0.2f

// One of each kind, each reaching `half` above and below its pivot along Y.
typedef struct shape_set {
    tb_collider of_kind[TB_SHAPE_KIND_COUNT];
    tb_hull *hull;
    tb_heightfield *field;
} shape_set;

static shape_set make_set(float half) {
    shape_set set = {.hull = tb_hull_create(cuboid(half, half, half)->vertices, 36, 8, NULL),
                     .field = tb_heightfield_create(9, 9, half / 2, (const float[81]){0}, NULL)};
    const tb_shape shapes[TB_SHAPE_KIND_COUNT] = {
        {.kind = TB_SPHERE, .sphere = {half}},
        {.kind = TB_CAPSULE, .capsule = {0.6f * half, 0.4f * half}},
        {.kind = TB_TAPERED_CAPSULE, .tapered_capsule = {0.4f * half, 0.6f * half, 0.5f * half}},
        {.kind = TB_CYLINDER, .cylinder = {half, half}},
        {.kind = TB_BOX, .box = {{half, half, half}}},
        {.kind = TB_HULL, .hull = set.hull},
        {.kind = TB_PLANE, .plane = {{0, 1, 0}, half}},
        solid_of(cuboid(half, half, half), 0),
        {.kind = TB_HEIGHTFIELD, .heightfield = set.field},
        solid_of(cuboid(half, half, half), 8),
    };
    for (int i = 0; i < TB_SHAPE_KIND_COUNT; i++) {
        set.of_kind[shapes[i].kind] = collider_of(shapes[i]);
    }
    set.of_kind[TB_TAPERED_CAPSULE].pose.position.y = 0.1f * half;
    set.of_kind[TB_HEIGHTFIELD].pose.position = tb_v3(-2 * half, half, -2 * half);
    return set;
}

static void release_set(shape_set *set) {
    tb_hull_release(set->hull);
    tb_heightfield_release(set->field);
}

// What is round would roll off, so it is guided, and so is whatever stands on it.
static tb_body_options standing_at(tb_body_type type, float height, bool is_guided) {
    tb_body_options options = body_at(type, 0, height, 0);
    options.locked_linear = is_guided ? TB_X | TB_Z : 0;
    options.locked_angular = is_guided ? TB_XYZ : 0;
    return options;
}

static void drop(tb_collider rider, tb_collider base, tb_body_type base_type, float speed) {
    bool is_base_round = base.shape.kind < TB_CYLINDER;
    bool is_guided = is_base_round || rider.shape.kind < TB_CYLINDER;
    tb_world *world = make_world(GRAVITY, true);
    add_floor(world);
    add_body(world, standing_at(base_type, BASE_HALF, is_base_round), base);
    tb_body_options options = standing_at(TB_DYNAMIC, 2, is_guided || speed > 0);
    options.pose.rotation = tb_quat_from_axis_angle(tb_axis(1), 0.4f);
    options.linear_velocity.y = -speed;
    tb_body_id body = add_body(world, options, rider);
    step(world, 150);
    float height = position_of(world, body).y;
    if (!is_asleep(world, body) || !(fabsf(height - 2 * BASE_HALF - RIDER_HALF) < 0.002f)) {
        fail_msg("a %s at %g m/s onto a %s %s is at %g, and %s", tb_kind_of(&rider.shape)->name, speed,
                 base_type == TB_STATIC ? "static" : "dynamic", tb_kind_of(&base.shape)->name, height,
                 is_asleep(world, body) ? "asleep" : "awake");
    }
    tb_world_destroy(world);
}

static void drop_each_on_each(tb_body_type base_type, float speed) {
    shape_set riders = make_set(RIDER_HALF);
    shape_set bases = make_set(BASE_HALF);
    for (int i = 0; i < TB_SHAPE_KIND_COUNT * TB_SHAPE_KIND_COUNT; i++) {
        tb_collider rider = riders.of_kind[i % TB_SHAPE_KIND_COUNT];
        tb_collider base = bases.of_kind[i / TB_SHAPE_KIND_COUNT];
        if (tb_kind_of(&rider.shape)->can_be_dynamic &&
            (base_type == TB_STATIC || tb_kind_of(&base.shape)->can_be_dynamic)) {
            drop(rider, base, base_type, speed);
        }
    }
    release_set(&riders);
    release_set(&bases);
}

static void each_kind_rests_on_each_static_kind(void **state) {
    (void)state;
    drop_each_on_each(TB_STATIC, 0);
}

static void each_kind_rests_on_each_dynamic_kind(void **state) {
    (void)state;
    drop_each_on_each(TB_DYNAMIC, 0);
}

static void each_kind_stops_each_kind_that_is_fast(void **state) {
    (void)state;
    drop_each_on_each(TB_STATIC, 200);
    drop_each_on_each(TB_DYNAMIC, 100);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_kind_rests_on_each_static_kind),
        cmocka_unit_test(each_kind_rests_on_each_dynamic_kind),
        cmocka_unit_test(each_kind_stops_each_kind_that_is_fast),
    };
    return cmocka_run_group_tests(tests, NULL, release_solids);
}
