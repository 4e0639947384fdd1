#include "sim/dynamics/query.h"

#include "sim/dynamics/store.h"

typedef struct ray_search {
    const tb_world *world;
    tb_ray ray;
    tb_body_id body;
    tb_ray_hit hit;
} ray_search;

static float try_body(void *context, uint32_t slot) {
    ray_search *search = context;
    const tb_body *body = &search->world->bodies.records[slot];
    tb_transform pose = tb_pose_of(search->world, slot);
    tb_ray local = {tb_untransform_point(pose, search->ray.origin), tb_unrotate(pose.rotation, search->ray.direction),
                    search->ray.max_distance};
    tb_ray_hit hit;
    if (tb_compound_raycast(body->colliders, local, &hit)) {
        // A tie goes to the lower id, so that the order of the search does not show.
        bool is_nearer = search->body == 0 || hit.distance < search->hit.distance ||
                         (hit.distance == search->hit.distance && body->id < search->body);
        if (is_nearer) {
            search->body = body->id;
            search->hit = hit;
            search->hit.normal = tb_rotate(pose.rotation, hit.normal);
        }
    }
    return search->body != 0 ? search->hit.distance : search->ray.max_distance;
}

tb_body_id tb_world_raycast(const tb_world *world, tb_ray ray, tb_ray_hit *hit) {
    ray_search search = {.world = world, .ray = ray};
    tb_tree_cast(&world->static_tree, ray, tb_splat(0), try_body, &search);
    ray.max_distance = search.body != 0 ? search.hit.distance : ray.max_distance;
    tb_tree_cast(&world->moving_tree, ray, tb_splat(0), try_body, &search);
    *hit = search.hit;
    return search.body;
}
