#include "sim/shape/compound.h"

#include "sim/base/hash.h"
#include "sim/shape/bvh.h"
#include "sim/shape/kind.h"
#include "sim/shape/precise.h"

#include <stdlib.h>

enum {
    FEW_COLLIDERS = 8 // up to this many, trying each is faster than a tree
};

#define MOST_FRICTION 1e6f
#define MOST_DENSITY 1e12f // kg/m^3

// What a compound with many colliders is searched by.
typedef struct tb_collider_tree {
    tb_bvh bvh;
    uint32_t order[]; // the collider at each of its places
} tb_collider_tree;

tb_collider tb_collider_defaults(void) {
    return (tb_collider){
        .pose = TB_TRANSFORM_IDENTITY, .material = {.friction = 0.6f}, .density = 1000, .filter = {1, UINT32_MAX}};
}

static bool check_collider(const tb_collider *collider, tb_error *error) {
    float squared = tb_quat_dot(collider->pose.rotation, collider->pose.rotation);
    if (!tb_is_in_range(collider->pose.position)) {
        return tb_fail(error, TB_INVALID, "position is not finite or is over %g m out", TB_MAX_DISTANCE);
    }
    if (!(squared > 1e-12f && squared <= FLT_MAX)) {
        return tb_fail(error, TB_INVALID, "rotation is not finite or has no length");
    }
    if ((unsigned)collider->material.friction_combine > TB_COMBINE_MULTIPLY ||
        (unsigned)collider->material.restitution_combine > TB_COMBINE_MULTIPLY) {
        return tb_fail(error, TB_INVALID, "friction_combine or restitution_combine is not a tb_combine");
    }
    return tb_shape_check(&collider->shape, error) &&
           tb_check_range("friction", collider->material.friction, 0, MOST_FRICTION, error) &&
           tb_check_range("static_friction", collider->material.static_friction, 0, MOST_FRICTION, error) &&
           tb_check_range("rolling_resistance", collider->material.rolling_resistance, 0, MOST_FRICTION, error) &&
           tb_check_range("restitution", collider->material.restitution, 0, 1, error) &&
           tb_check_range("density", collider->density, 0, MOST_DENSITY, error);
}

static tb_mass placed_mass(const tb_collider *collider) {
    tb_mass own = tb_shape_mass(&collider->shape, collider->is_sensor ? 0 : collider->density);
    return (tb_mass){own.mass, tb_transform_point(collider->pose, own.center),
                     tb_mat3_rotate_tensor(collider->pose.rotation, own.inertia)};
}

// The inertia of a point mass about somewhere `arm` away: the parallel-axis term.
static tb_mat3 point_inertia(float mass, tb_vec3 arm) {
    tb_vec3 squares = tb_mul(arm, arm);
    tb_mat3 unit = {{squares.y + squares.z, -arm.x * arm.y, -arm.x * arm.z},
                    {-arm.x * arm.y, squares.x + squares.z, -arm.y * arm.z},
                    {-arm.x * arm.z, -arm.y * arm.z, squares.x + squares.y}};
    return tb_mat3_scale(unit, mass);
}

static tb_mass total_mass(const tb_collider *colliders, uint32_t count) {
    double mass = 0;
    tb_precise moment = {0};
    for (uint32_t i = 0; i < count; i++) {
        tb_mass part = placed_mass(&colliders[i]);
        mass += part.mass;
        moment = tb_precise_add_scaled(moment, tb_widen(part.center), part.mass);
    }
    if (!(mass > 0)) {
        return (tb_mass){0};
    }
    tb_mass total = {.mass = (float)mass, .center = tb_narrow(tb_precise_scale(moment, 1 / mass))};
    for (uint32_t i = 0; i < count; i++) {
        tb_mass part = placed_mass(&colliders[i]);
        tb_mat3 shift = point_inertia(part.mass, tb_sub(part.center, total.center));
        total.inertia = tb_mat3_add(total.inertia, tb_mat3_add(part.inertia, shift));
    }
    return total;
}

static uint64_t hash_collider(uint64_t hash, const tb_collider *collider) {
    hash = tb_hash_mix(hash + tb_kind_of(&collider->shape)->hash(&collider->shape));
    hash = tb_hash_bytes(hash, &collider->pose, sizeof collider->pose);
    hash = tb_hash_bytes(hash, &collider->material, sizeof collider->material);
    hash = tb_hash_bytes(hash + collider->is_sensor, &collider->filter, sizeof collider->filter);
    return tb_hash_bytes(hash, &collider->density, sizeof collider->density);
}

// Takes in a collider that is already in the compound's array, and returns its bounds.
static tb_aabb adopt(tb_compound *compound, tb_collider *collider) {
    const tb_kind *kind = tb_kind_of(&collider->shape);
    if (kind->retain) {
        kind->retain(&collider->shape);
    }
    collider->material.static_friction = tb_maxf(collider->material.static_friction, collider->material.friction);
    // A unit rotation keeps its bits, so that a compound made from another's colliders is the same.
    if (fabsf(tb_quat_dot(collider->pose.rotation, collider->pose.rotation) - 1) > 1e-6f) {
        collider->pose.rotation = tb_quat_normalize(collider->pose.rotation);
    }
    tb_aabb bounds = kind->bounds(&collider->shape, collider->pose);
    float inner_radius = kind->inner_radius ? kind->inner_radius(&collider->shape) : 0;
    compound->inner_radius = compound->count == 0 ? inner_radius : tb_minf(compound->inner_radius, inner_radius);
    compound->bounds = tb_aabb_union(compound->bounds, bounds);
    compound->is_polyhedral &= !kind->is_curved;
    compound->can_be_dynamic &= kind->can_be_dynamic;
    compound->has_mesh |= collider->shape.kind == TB_MESH;
    compound->has_sensor |= collider->is_sensor;
    compound->filter.layers |= collider->filter.layers;
    compound->filter.mask |= collider->filter.mask;
    compound->hash = hash_collider(compound->hash, collider);
    compound->count++;
    return bounds;
}

static bool build_tree(tb_compound *compound) {
    uint32_t count = compound->count;
    tb_boxed *items = calloc(count, sizeof *items);
    compound->tree = calloc(1, sizeof *compound->tree + count * sizeof(uint32_t));
    for (uint32_t i = 0; items && i < count; i++) {
        items[i] = tb_boxed_make(compound->collider_bounds[i], i);
    }
    bool is_built = items && compound->tree && tb_bvh_build(&compound->tree->bvh, items, count, 1);
    for (uint32_t i = 0; is_built && i < count; i++) {
        compound->tree->order[i] = items[i].item;
    }
    free(items);
    return is_built;
}

static tb_compound *assemble(const tb_collider *colliders, size_t count) {
    tb_compound *compound = malloc(sizeof *compound + count * (sizeof(tb_collider) + sizeof(tb_aabb)));
    if (!compound) {
        return NULL;
    }
    tb_collider *copies = (tb_collider *)(compound + 1);
    tb_aabb *bounds = (tb_aabb *)(copies + count);
    *compound = (tb_compound){.colliders = copies,
                              .collider_bounds = bounds,
                              .bounds = TB_AABB_EMPTY,
                              .is_polyhedral = true,
                              .can_be_dynamic = true,
                              .references = 1};
    for (size_t i = 0; i < count; i++) {
        copies[i] = colliders[i];
        bounds[i] = adopt(compound, &copies[i]);
    }
    compound->mass = total_mass(copies, compound->count);

    // A slab as wide as the world overflows its inertia, but is still good ground.
    tb_mat3 inertia = compound->mass.inertia;
    if (!isfinite(compound->mass.mass) || !tb_is_finite(tb_add(tb_add(inertia.x, inertia.y), inertia.z))) {
        compound->mass = (tb_mass){0};
        compound->can_be_dynamic = false;
    }
    if (count > FEW_COLLIDERS && !build_tree(compound)) {
        tb_compound_release(compound);
        return NULL;
    }
    return compound;
}

tb_compound *tb_compound_create(const tb_collider *colliders, size_t count, tb_error *error) {
    if (count > TB_BVH_MAX_ITEMS) {
        tb_error_set(error, TB_TOO_LARGE, "a body may have at most %d colliders", TB_BVH_MAX_ITEMS);
        return NULL;
    }
    for (size_t i = 0; i < count; i++) {
        if (!check_collider(&colliders[i], error)) {
            tb_error_prefix(error, "colliders[%zu]", i);
            return NULL;
        }
    }
    tb_compound *compound = assemble(colliders, count);
    if (!compound) {
        (void)tb_fail_memory(error);
    }
    return compound;
}

tb_compound *tb_compound_retain(tb_compound *compound) {
    atomic_fetch_add(&compound->references, 1);
    return compound;
}

void tb_compound_release(tb_compound *compound) {
    if (!compound || atomic_fetch_sub(&compound->references, 1) != 1) {
        return;
    }
    for (uint32_t i = 0; i < compound->count; i++) {
        const tb_shape *shape = &compound->colliders[i].shape;
        if (tb_kind_of(shape)->release) {
            tb_kind_of(shape)->release(shape);
        }
    }
    if (compound->tree) {
        tb_bvh_free(&compound->tree->bvh);
        free(compound->tree);
    }
    free(compound);
}

tb_aabb tb_compound_bounds(const tb_compound *compound, tb_transform pose) {
    if (compound->tree) {
        return tb_aabb_transform(compound->bounds, pose);
    }
    if (compound->count == 1) {
        return tb_shape_bounds(&compound->colliders->shape, tb_transform_mul(pose, compound->colliders->pose));
    }
    tb_mat3 turn = tb_mat3_from_quat(pose.rotation);
    tb_mat3 spread = tb_mat3_abs(turn);
    tb_aabb bounds = TB_AABB_EMPTY;
    for (const tb_aabb *own = compound->collider_bounds; own < compound->collider_bounds + compound->count; own++) {
        tb_vec3 center = tb_add(tb_mat3_apply(turn, tb_aabb_center(*own)), pose.position);
        bounds = tb_aabb_union(bounds, tb_aabb_around(center, tb_mat3_apply(spread, tb_aabb_half_extents(*own))));
    }
    return bounds;
}

float tb_compound_tumble(const tb_compound *compound, tb_vec3 center, tb_quat rotation, tb_vec3 spin) {
    const tb_collider *only = compound->colliders;
    if (compound->count != 1 || only->shape.kind < TB_CAPSULE || only->shape.kind > TB_CYLINDER) {
        return tb_length(spin);
    }
    tb_vec3 axis = tb_rotate(only->pose.rotation, tb_axis(1));
    float off_axis = tb_length_squared(tb_cross(axis, tb_sub(center, only->pose.position)));
    bool is_balanced = off_axis < 1e-6f * compound->inner_radius * compound->inner_radius;
    return tb_length(is_balanced ? tb_cross(tb_rotate(rotation, axis), spin) : spin);
}

float tb_compound_reach(const tb_compound *compound, tb_vec3 point) {
    float reach = 0;
    for (uint32_t i = 0; i < compound->count; i++) {
        const tb_collider *collider = &compound->colliders[i];
        tb_vec3 local = tb_untransform_point(collider->pose, point);
        reach = tb_maxf(reach, tb_kind_of(&collider->shape)->reach(&collider->shape, local));
    }
    return reach;
}

typedef struct box_search {
    const uint32_t *order;
    tb_collider_visitor *visit;
    void *context;
} box_search;

static bool offer_collider(void *context, uint32_t place) {
    const box_search *search = context;
    return search->visit(search->context, search->order[place]);
}

void tb_compound_visit(const tb_compound *compound, tb_aabb box, tb_collider_visitor *visit, void *context) {
    if (compound->tree) {
        tb_bvh_query(&compound->tree->bvh, box, offer_collider, &(box_search){compound->tree->order, visit, context});
        return;
    }
    for (uint32_t i = 0; i < compound->count; i++) {
        if (tb_aabb_overlaps(compound->collider_bounds[i], box) && !visit(context, i)) {
            return;
        }
    }
}

typedef struct sweep_search {
    const uint32_t *order;
    tb_bvh_ranger *visit;
    void *context;
} sweep_search;

static float offer_swept_collider(void *context, uint32_t place) {
    const sweep_search *search = context;
    return search->visit(search->context, search->order[place]);
}

void tb_compound_sweep(const tb_compound *compound, tb_ray ray, tb_vec3 half_extents,
                       float (*visit)(void *context, uint32_t index), void *context) {
    if (compound->tree) {
        tb_box_sweep sweep;
        tb_box_sweep_init(&sweep, ray.origin, ray.direction, half_extents);
        tb_bvh_sweep(&compound->tree->bvh, &sweep, ray.max_distance, offer_swept_collider,
                     &(sweep_search){compound->tree->order, visit, context});
        return;
    }
    for (uint32_t i = 0; i < compound->count; i++) {
        visit(context, i);
    }
}
