#include "sim/dynamics/target.h"

#include "sim/dynamics/sleep.h"

void tb_body_set_target(tb_world *world, tb_body_id body, tb_transform target, uint32_t ticks) {
    uint32_t slot = tb_slot_of(world, body);
    if (world->bodies.records[slot].type != TB_KINEMATIC) {
        return;
    }
    tb_cancel_target(world, slot);
    target.rotation = tb_quat_restore(target.rotation);
    world->targets.items[world->targets.count++] = (tb_target){slot, ticks > 0 ? ticks : 1, target};
    world->bodies.records[slot].has_target = true;
    tb_wake(world, slot);
}

static void drop_target(tb_world *world, size_t index) {
    world->bodies.records[world->targets.items[index].slot].has_target = false;
    world->targets.items[index] = world->targets.items[--world->targets.count];
}

void tb_cancel_target(tb_world *world, uint32_t slot) {
    for (size_t i = 0; world->bodies.records[slot].has_target; i++) {
        if (world->targets.items[i].slot == slot) {
            drop_target(world, i);
        }
    }
}

bool tb_steer_to_targets(tb_world *world) {
    for (size_t i = 0; i < world->targets.count; i++) {
        const tb_target *target = &world->targets.items[i];
        const tb_frame *frame = &world->bodies.frames[target->slot];
        float rate = world->options.tick_hz / (float)target->ticks_left;
        tb_vec3 center = tb_transform_point(target->pose, world->bodies.records[target->slot].local_center);
        tb_quat turn = tb_quat_mul(target->pose.rotation, tb_quat_inverse(frame->rotation));
        tb_set_velocity(world, target->slot, tb_scale(tb_sub(center, frame->center), rate),
                        tb_scale(tb_quat_to_rotation_vector(turn), rate));
    }
    return true;
}

bool tb_arrive_at_targets(tb_world *world) {
    for (size_t i = world->targets.count; i-- > 0;) {
        tb_target *target = &world->targets.items[i];
        if (--target->ticks_left == 0) {
            tb_place_body(world, target->slot, target->pose);
            tb_set_velocity(world, target->slot, tb_splat(0), tb_splat(0));
            drop_target(world, i);
        }
    }
    return true;
}
