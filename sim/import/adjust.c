#include "sim/import/adjust.h"

#include "sim/scene/fields.h"
#include "sim/scene/members.h"
#include "sim/shape/shape.h"

#include <string.h>

static void multiply(float *numbers, size_t count, float factor) {
    for (size_t i = 0; i < count; i++) {
        numbers[i] *= factor;
    }
}

// An absent scale is 1, not 0.
static void multiply_scale(float scale[3], pb_size_t *count, float factor) {
    for (int i = 0; i < 3; i++) {
        scale[i] = *count ? scale[i] * factor : factor;
    }
    *count = 3;
}

static void resize_collider(tb_msg_Collider *collider, float factor) {
    multiply(collider->position, 3, factor);
    switch (collider->which_shape) {
    case tb_msg_Collider_sphere_tag:
        collider->shape.sphere.radius *= factor;
        break;
    case tb_msg_Collider_box_tag:
        multiply(collider->shape.box.half_extents, 3, factor);
        break;
    case tb_msg_Collider_capsule_tag:
        collider->shape.capsule.radius *= factor;
        collider->shape.capsule.half_height *= factor;
        break;
    case tb_msg_Collider_tapered_capsule_tag:
        collider->shape.tapered_capsule.radius_top *= factor;
        collider->shape.tapered_capsule.radius_bottom *= factor;
        collider->shape.tapered_capsule.half_height *= factor;
        break;
    case tb_msg_Collider_cylinder_tag:
        collider->shape.cylinder.radius *= factor;
        collider->shape.cylinder.half_height *= factor;
        break;
    case tb_msg_Collider_heightfield_tag:
        collider->shape.heightfield.cell_size *= factor;
        multiply(collider->shape.heightfield.heights.items, collider->shape.heightfield.heights.count, factor);
        break;
    case tb_msg_Collider_level_set_tag:
        multiply_scale(collider->shape.level_set.scale, &collider->shape.level_set.scale_count, factor);
        break;
    case tb_msg_Collider_convex_tag:
        multiply(collider->shape.convex.points.items, collider->shape.convex.points.count, factor);
        break;
    case tb_msg_Collider_plane_tag:
        collider->shape.plane.offset *= factor;
        break;
    case tb_msg_Collider_triangle_mesh_tag:
        multiply_scale(collider->shape.triangle_mesh.scale, &collider->shape.triangle_mesh.scale_count, factor);
        break;
    default:
        break;
    }
}

static void resize_vehicle(tb_msg_Vehicle *vehicle, float factor) {
    vehicle->top_speed *= factor;
    for (size_t i = 0; i < vehicle->wheels.count; i++) {
        tb_msg_Wheel *wheel = &vehicle->wheels.items[i];
        multiply(wheel->position, 3, factor);
        wheel->radius *= factor;
        wheel->travel *= factor;
    }
}

static void resize_character(tb_msg_Character *character, float factor) {
    character->radius *= factor;
    character->height *= factor;
    character->step_height *= factor;
    character->max_speed *= factor;
    character->jump_speed *= factor;
}

void tb_resize_physics(tb_msg_Body *body, float factor) {
    multiply(body->center_of_mass, 3, factor);
    body->hand.reach *= factor;
    body->hand.max_throw_speed *= factor;
    multiply(body->linear_velocity, 3, factor);
    // A stated mass stays as it is, and a computed one grows with the volume.
    multiply(body->inertia, 3, factor * factor * (body->has_mass ? 1 : factor * factor * factor));
    for (size_t i = 0; i < body->colliders.count; i++) {
        resize_collider(&body->colliders.items[i], factor);
    }
    if (tb_is_vehicle(body)) {
        resize_vehicle(&body->controller.vehicle, factor);
    } else if (tb_is_character(body)) {
        resize_character(&body->controller.character, factor);
    }
}

static void resize_drive(tb_msg_Drive *drive, float factor) {
    drive->position *= factor;
    drive->velocity *= factor;
}

// Lengths and speeds change; angles, stiffnesses and forces do not.
static void resize_joint(tb_msg_Joint *joint, float factor) {
    multiply(joint->anchor, 3, factor);
    multiply(joint->anchor_b, 3, factor);
    multiply(joint->frame_a.position, 3, factor);
    multiply(joint->frame_b.position, 3, factor);
    if (joint->type == tb_msg_Joint_Type_SLIDER || joint->type == tb_msg_Joint_Type_DISTANCE) {
        joint->limits.min *= factor;
        joint->limits.max *= factor;
        joint->spring.rest *= factor;
        resize_drive(&joint->motor, factor);
    }
    for (size_t i = 0; i < joint->axis_limits.count; i++) {
        tb_msg_AxisLimit *limit = &joint->axis_limits.items[i];
        limit->min *= limit->linear.count ? factor : 1;
        limit->max *= limit->linear.count ? factor : 1;
    }
    for (size_t i = 0; i < joint->drives.count; i++) {
        tb_msg_Drive *drive = &joint->drives.items[i];
        resize_drive(drive, drive->which_axis == tb_msg_Drive_linear_tag ? factor : 1);
    }
}

void tb_resize_scene(tb_msg_Scene *scene, float factor) {
    multiply(scene->bounds.min, 3, factor);
    multiply(scene->bounds.max, 3, factor);
    tb_scene_cursor bodies = {0};
    for (tb_msg_Body *body; (body = tb_next_body(scene, &bodies));) {
        multiply(body->position, 3, factor);
        tb_resize_physics(body, factor);
        if (body->mesh) {
            multiply_scale(body->scale, &body->scale_count, factor);
        }
    }
    tb_scene_cursor joints = {0};
    for (tb_msg_Joint *joint; (joint = tb_next_joint(scene, &joints));) {
        resize_joint(joint, factor);
    }
}

static void turn_vector(float vector[3], const tb_affine *axes) {
    tb_affine_apply_floats(axes, vector, vector);
}

static void turn_rotation(float rotation[4], pb_size_t *count, const tb_affine *axes) {
    tb_affine_parts parts;
    if (tb_affine_split(axes, &parts)) {
        const double *q = parts.rotation;
        tb_quat turn = {(float)q[0], (float)q[1], (float)q[2], (float)q[3]};
        if (*count) {
            turn = tb_quat_mul(turn, (tb_quat){rotation[0], rotation[1], rotation[2], rotation[3]});
        }
        memcpy(rotation, &turn, sizeof turn);
        *count = 4;
    }
}

void tb_swap_collider_axes(tb_msg_Collider *collider, const tb_affine *axes) {
    turn_vector(collider->position, axes);
    // A shape that can be restated without a rotation is, since it reads better in reports.
    bool upright = collider->rotation_count == 0;
    if (upright && collider->which_shape == tb_msg_Collider_box_tag) {
        float *half_extents = collider->shape.box.half_extents;
        turn_vector(half_extents, axes);
        for (int i = 0; i < 3; i++) {
            half_extents[i] = fabsf(half_extents[i]);
        }
    } else if (upright && collider->which_shape == tb_msg_Collider_plane_tag && collider->shape.plane.normal_count) {
        turn_vector(collider->shape.plane.normal, axes);
    } else if (collider->which_shape != tb_msg_Collider_sphere_tag) {
        turn_rotation(collider->rotation, &collider->rotation_count, axes);
    }
}

static void turn_bounds(tb_msg_Aabb *bounds, const tb_affine *axes) {
    for (int i = 0; i < 3; i++) {
        bounds->min[i] = bounds->min_count ? bounds->min[i] : -TB_MAX_DISTANCE;
        bounds->max[i] = bounds->max_count ? bounds->max[i] : TB_MAX_DISTANCE;
    }
    bounds->min_count = bounds->max_count = 3;
    turn_vector(bounds->min, axes);
    turn_vector(bounds->max, axes);

    // Z is what was -Y.
    float least = bounds->max[2];
    bounds->max[2] = bounds->min[2];
    bounds->min[2] = least;
}

static void swap_y_and_z(tb_msg_Axis *axes, size_t count) {
    for (size_t i = 0; i < count; i++) {
        axes[i] = axes[i] == tb_msg_Axis_X ? tb_msg_Axis_X : axes[i] == tb_msg_Axis_Y ? tb_msg_Axis_Z : tb_msg_Axis_Y;
    }
}

static void turn_frame(tb_msg_Frame *frame, bool *has_frame, const tb_affine *axes) {
    turn_vector(frame->position, axes);
    turn_rotation(frame->rotation, &frame->rotation_count, axes);
    *has_frame = true;
}

// A frame on a body turns with the body, so only one on the world needs turning.
static void turn_joint(tb_msg_Joint *joint, const tb_affine *axes) {
    if (joint->has_frame_a || joint->has_frame_b) {
        if (!joint->body_a && !joint->body_a_id) {
            turn_frame(&joint->frame_a, &joint->has_frame_a, axes);
        }
        if (!joint->body_b && !joint->body_b_id) {
            turn_frame(&joint->frame_b, &joint->has_frame_b, axes);
        }
        return;
    }
    turn_vector(joint->anchor, axes);
    turn_vector(joint->anchor_b, axes);

    // A generic joint's Y and Z matter too, and an axis alone does not say where they go.
    bool is_generic = joint->type == tb_msg_Joint_Type_GENERIC;
    tb_vec3 axis = tb_v3(joint->axis[0], joint->axis[1], joint->axis[2]);
    if (is_generic && joint->axis_count && !joint->rotation_count && tb_length(axis) > 0) {
        tb_quat rotation = tb_quat_between(tb_axis(0), tb_scale(axis, 1 / tb_length(axis)));
        memcpy(joint->rotation, &rotation, sizeof rotation);
        joint->rotation_count = 4;
        joint->axis_count = 0;
    }
    turn_vector(joint->axis, axes);
    if (joint->rotation_count || (is_generic && !joint->axis_count)) {
        turn_rotation(joint->rotation, &joint->rotation_count, axes);
    }
}

void tb_stand_scene_up(tb_msg_Scene *scene) {
    const tb_affine axes = TB_AFFINE_Z_UP_TO_Y_UP;
    turn_vector(scene->gravity, &axes);
    if (scene->has_bounds) {
        turn_bounds(&scene->bounds, &axes);
    }
    tb_scene_cursor bodies = {0};
    for (tb_msg_Body *body; (body = tb_next_body(scene, &bodies));) {
        turn_vector(body->position, &axes);
        turn_rotation(body->rotation, &body->rotation_count, &axes);
        turn_vector(body->linear_velocity, &axes);
        turn_vector(body->angular_velocity, &axes);
        swap_y_and_z(body->locks.linear.items, body->locks.linear.count);
        swap_y_and_z(body->locks.angular.items, body->locks.angular.count);
    }
    tb_scene_cursor joints = {0};
    for (tb_msg_Joint *joint; (joint = tb_next_joint(scene, &joints));) {
        turn_joint(joint, &axes);
    }
}

void tb_default_collision(tb_msg_Scene *scene, const tb_msg_ImportOptions *options) {
    if (!options->has_mode && !options->has_tolerance && !options->has_max_parts && !options->lod) {
        return;
    }
    tb_scene_cursor bodies = {0};
    for (tb_msg_Body *body; (body = tb_next_body(scene, &bodies));) {
        tb_msg_Collision *collision = &body->collision;
        if (body->mesh && options->lod && !collision->lod) {
            body->has_collision = true;
            collision->lod = options->lod;
        }
        if (!body->mesh || body->colliders.count > 0) {
            continue;
        }
        body->has_collision = true;
        if (options->has_mode && !collision->has_mode) {
            collision->has_mode = true;
            collision->mode = options->mode;
        }
        if (!collision->has_tolerance) {
            collision->has_tolerance = options->has_tolerance;
            collision->tolerance = options->tolerance;
        }
        if (!collision->has_max_parts) {
            collision->has_max_parts = options->has_max_parts;
            collision->max_parts = options->max_parts;
        }
    }
}
