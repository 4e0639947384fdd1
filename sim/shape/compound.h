// A body's colliders as one immutable whole, which any number of bodies can share.
#pragma once

#include "sim/base/prefetch.h"
#include "sim/shape/shape.h"

// How two colliders' values become the pair's. As in glTF, the earlier of the two modes that are set wins.
typedef enum tb_combine {
    TB_COMBINE_UNSET, // the other's mode, or else the average
    TB_COMBINE_AVERAGE,
    TB_COMBINE_MINIMUM,
    TB_COMBINE_MAXIMUM,
    TB_COMBINE_MULTIPLY,
} tb_combine;

typedef struct tb_material {
    float friction;        // while sliding
    float static_friction; // before sliding starts; a compound raises it to `friction` if it is less
    float restitution;
    float rolling_resistance; // the torque against rolling, over the load and the radius; a pair takes the larger
    tb_combine friction_combine, restitution_combine;
} tb_material;

// Two colliders meet only if each is on a layer that is in the other's mask.
typedef struct tb_filter {
    uint32_t layers, mask;
} tb_filter;

static inline bool tb_filters_agree(tb_filter a, tb_filter b) {
    return (a.layers & b.mask) != 0 && (b.layers & a.mask) != 0;
}

typedef struct tb_collider {
    tb_shape shape;
    tb_transform pose; // from the body's pivot
    tb_material material;
    float density; // kg/m^3
    tb_filter filter;
    bool is_sensor; // it notices what overlaps it, but has no mass and pushes nothing
} tb_collider;

// Shared by reference count between any threads. Everything is in the frame of the body's pivot.
typedef struct tb_compound {
    uint32_t count;
    const tb_collider *colliders;
    const tb_aabb *collider_bounds;
    tb_aabb bounds; // empty if there is no collider
    tb_mass mass;
    float inner_radius; // of the largest ball inside the thinnest collider; 0 if one has no volume
    bool is_polyhedral; // no collider has a curved surface
    bool can_be_dynamic;
    bool has_sensor, has_mesh;
    tb_filter filter;              // all of the colliders' layers, and all of their masks
    uint64_t hash;                 // of the geometry and materials, the same on every machine
    struct tb_collider_tree *tree; // NULL if there are few colliders
    atomic_int references;
} tb_compound;

// Returns false to end the search.
typedef bool tb_collider_visitor(void *context, uint32_t index);

// No shape yet, at the pivot, with friction 0.6, no restitution and the density of water. It is on
// layer 1 and meets every layer.
tb_collider tb_collider_defaults(void);

// Copies and checks the colliders, of which there may be none, and retains their hulls and meshes. The result has one
// reference. NULL, with `error` naming the collider and the field, if one is wrong.
tb_compound *tb_compound_create(const tb_collider *colliders, size_t count, tb_error *error);

tb_compound *tb_compound_retain(tb_compound *compound);
void tb_compound_release(tb_compound *compound);

// Fetches a compound and its first collider, which lies just behind it.
static inline void tb_compound_prefetch(const tb_compound *compound) {
    tb_prefetch(compound, sizeof(tb_compound) + sizeof(tb_collider));
}

// Once those have arrived, fetches what they lead to: the other colliders, or else the first `hull_size` bytes of a
// hull.
static inline void tb_compound_prefetch_shapes(const tb_compound *compound, size_t hull_size) {
    if (compound->count > 1 && !compound->tree) {
        tb_prefetch(compound->colliders, compound->count * (sizeof(tb_collider) + sizeof(tb_aabb)));
    } else if (compound->count == 1 && compound->colliders[0].shape.kind == TB_HULL) {
        tb_prefetch(compound->colliders[0].shape.hull, hull_size);
    }
}

// Never too small, and tight for a single convex collider.
tb_aabb tb_compound_bounds(const tb_compound *compound, tb_transform pose);

// How fast a spin about `center` changes what the compound occupies, in rad/s: a turn about the axis of a lone capsule
// or cylinder changes nothing. `spin` is in the axes in which the compound has `rotation`.
float tb_compound_tumble(const tb_compound *compound, tb_vec3 center, tb_quat rotation, tb_vec3 spin);

// The distance from `point` to the farthest point of any collider, or a little more.
float tb_compound_reach(const tb_compound *compound, tb_vec3 point);

// Visits each collider whose bounds overlap `box`, in an order that depends on the compound alone.
void tb_compound_visit(const tb_compound *compound, tb_aabb box, tb_collider_visitor *visit, void *context);

// Visits each collider that a box swept along the ray may touch. `visit` returns the distance beyond which nothing more
// is wanted; what lies at just that distance is still visited.
void tb_compound_sweep(const tb_compound *compound, tb_ray ray, tb_vec3 half_extents,
                       float (*visit)(void *context, uint32_t index), void *context);
