// Drops a ball on the ground with the engine library, and prints its height at each half second.
#include <tumble/engine.h>

#include <stdio.h>

// Returns its id, or 0 on failure.
static tb_body_id add_body(tb_world *world, tb_body_type type, tb_shape shape, float height, tb_error *error) {
    tb_collider collider = tb_collider_defaults();
    collider.shape = shape;

    tb_body_options options = tb_body_defaults();
    options.type = type;
    options.pose.position.y = height;
    options.colliders = tb_compound_create(&collider, 1, error);
    if (!options.colliders) {
        return 0;
    }
    tb_body_id body = tb_body_create(world, &options, error);
    tb_compound_release(options.colliders); // the body has its own reference
    return body;
}

static bool drop(tb_world *world, tb_error *error) {
    tb_shape plane = {.kind = TB_PLANE, .plane = {.normal = {0, 1, 0}}};
    tb_shape sphere = {.kind = TB_SPHERE, .sphere = {.radius = 0.5f}};
    tb_body_id ball = add_body(world, TB_DYNAMIC, sphere, 5, error);
    if (!ball || !add_body(world, TB_STATIC, plane, 0, error)) {
        return false;
    }
    while (tb_world_tick(world) < 120) {
        if (!tb_world_step(world, error)) {
            return false;
        }
        if (tb_world_tick(world) % 30 == 0) {
            printf("%.3f\n", tb_body_get_state(world, ball).pose.position.y);
        }
    }
    return true;
}

int main(void) {
    tb_error error;
    tb_world_options options = tb_world_defaults();
    tb_world *world = tb_world_create(&options, &error);
    bool is_done = world && drop(world, &error);
    if (!is_done) {
        fprintf(stderr, "%s\n", error.message);
    }
    tb_world_destroy(world);
    return is_done ? 0 : 1;
}
