// A sphere, box, capsule, tapered capsule or cylinder, with its place.
#pragma once

#include "sim/scene/fields.h"
#include "sim/shape/precise.h"
#include "sim/shape/shape.h"

typedef struct tb_primitive {
    tb_shape shape;
    tb_transform pose;
} tb_primitive;

// How far a point is from the surface, in metres; negative inside.
float tb_primitive_distance(const tb_primitive *primitive, tb_vec3 point);

// The point that is farthest in a direction, which is a unit vector.
tb_vec3 tb_primitive_support(const tb_primitive *primitive, tb_vec3 direction);

// Half of its width along each of its own axes.
tb_vec3 tb_primitive_half_size(const tb_primitive *primitive);

// Moves every side outwards by `margin` metres, or inwards if that is negative. No size falls below TB_MIN_SIZE.
void tb_primitive_grow(tb_primitive *primitive, float margin);

// The collider of that shape and pose, moved by `origin`.
tb_msg_Collider tb_primitive_collider(const tb_primitive *primitive, tb_vec3 origin);
