// Questions about where bodies are, all in world space.
//
// They change nothing and allocate nothing, so any number of threads may ask while none steps. No answer depends on
// the world's history. Positions must pass tb_check_pose, directions and rotations be unit, and distances be finite.
#pragma once

#include "sim/dynamics/past.h"

// Which colliders a query sees.
typedef struct tb_query_filter {
    uint32_t mask;             // those on any of these layers
    uint8_t types;             // a bit, 1 << type, for each tb_body_type
    bool sensors;              // sensors too
    bool complex;              // a body's complex colliders instead of its simple ones, where it has any
    const tb_body_id *ignored; // in rising order
    size_t ignored_count;
    const tb_recollection *past; // the bodies as they were then; NULL for the present

    // If it is not NULL, only the bodies for which it is true. It is given their simple colliders.
    bool (*admits)(const void *context, tb_body_id body, const tb_compound *colliders, tb_transform pose);
    const void *context;
} tb_query_filter;

typedef struct tb_hit {
    tb_body_id body;
    uint32_t collider; // among the body's simple or complex ones, whichever were tested
    uint32_t triangle; // as numbered in the source of a mesh or heightfield; TB_NONE for other shapes
    float distance;
    tb_vec3 point;  // on the collider
    tb_vec3 normal; // unit, out of the collider
} tb_hit;

// The simple colliders of every body, but no sensor.
tb_query_filter tb_query_defaults(void);

// False, with `error` set, unless the shape is bounded and convex, with its sizes in range.
bool tb_check_query_shape(const tb_shape *shape, tb_error *error);

// Each of these fills `hits` with the first `capacity` (at least 1) by distance, body, collider and triangle, and
// returns how many there are. A collider gives one hit at most, except to a ray.

// A mesh gives a hit for each crossing. From inside a solid, the distance is 0 and the normal is
// against the ray.
size_t tb_world_raycast(const tb_world *world, tb_ray ray, const tb_query_filter *filter, tb_hit *hits,
                        size_t capacity);

// Moves a shape, whose origin follows `path`, without turning it. Where it overlaps from the start, the distance is 0
// and the normal is its shortest way out.
size_t tb_world_shape_cast(const tb_world *world, const tb_shape *shape, tb_quat rotation, tb_ray path,
                           const tb_query_filter *filter, tb_hit *hits, size_t capacity);

// Distances, points and normals are all zeros. A triangle is one of those that the shape touches.
size_t tb_world_overlap(const tb_world *world, const tb_shape *shape, tb_transform pose, const tb_query_filter *filter,
                        tb_hit *hits, size_t capacity);

// From inside a solid, the distance is 0, the point is the given one and the normal is its shortest way out.
size_t tb_world_closest_point(const tb_world *world, tb_vec3 point, float max_distance, const tb_query_filter *filter,
                              tb_hit *hits, size_t capacity);

// The same for one body's simple colliders, at any distance. False if it has none but sensors.
bool tb_body_closest_point(const tb_world *world, tb_body_id body, tb_vec3 point, tb_hit *hit);
