// The `ground` option: a plane that touches the scene from below.
#include "sim/import/adjust.h"
#include "sim/import/names.h"
#include "sim/scene/collision.h"
#include "sim/scene/scale.h"

#include <math.h>
#include <string.h>

static tb_affine pose_of(const float p[3], const float q[4]) {
    // Absent fields are zeros, which are the identity for both.
    return tb_affine_mul(tb_affine_translation((const double[]){p[0], p[1], p[2]}),
                         tb_affine_rotation((const double[]){q[0], q[1], q[2], q[3]}));
}

static double height_of(const tb_affine *pose, double x, double y, double z) {
    return pose->columns[0][1] * x + pose->columns[1][1] * y + pose->columns[2][1] * z + pose->columns[3][1];
}

// A mesh that does not exist has no lowest point; it is reported when the scene is checked.
static double lowest_of_mesh(const tb_table *meshes, const char *name, tb_affine pose, const float *scale) {
    const tb_msg_Mesh *mesh = name ? tb_find_mesh(meshes, name, NULL) : NULL;
    if (!mesh) {
        return INFINITY;
    }
    if (scale) {
        pose = tb_affine_mul(pose, tb_affine_scaling((const double[]){scale[0], scale[1], scale[2]}));
    }
    double lowest = INFINITY;
    for (size_t i = 0; i + 2 < mesh->vertices.count; i += 3) {
        const double *vertex = &mesh->vertices.items[i];
        lowest = fmin(lowest, height_of(&pose, vertex[0], vertex[1], vertex[2]));
    }
    return lowest;
}

static double lowest_of_box(const tb_affine *pose, const float half_extents[3]) {
    double lowest = pose->columns[3][1];
    for (int axis = 0; axis < 3; axis++) {
        lowest -= fabs(pose->columns[axis][1] * half_extents[axis]);
    }
    return lowest;
}

static double lowest_of_convex(const tb_affine *pose, const tb_msg_Convex *convex) {
    double lowest = INFINITY;
    for (size_t i = 0; i + 2 < convex->points.count; i += 3) {
        const float *point = &convex->points.items[i];
        lowest = fmin(lowest, height_of(pose, point[0], point[1], point[2]));
    }
    return lowest;
}

static double lowest_of_tapered_capsule(const tb_affine *pose, const tb_msg_TaperedCapsule *capsule) {
    return fmin(height_of(pose, 0, capsule->half_height, 0) - capsule->radius_top,
                height_of(pose, 0, -capsule->half_height, 0) - capsule->radius_bottom);
}

static double lowest_of_cylinder(const tb_affine *pose, const tb_msg_Cylinder *cylinder) {
    double upright = pose->columns[1][1];
    return lowest_of_box(pose, (const float[]){0, cylinder->half_height, 0}) -
           cylinder->radius * sqrt(fmax(1 - upright * upright, 0));
}

static double lowest_of_heightfield(const tb_affine *pose, const tb_msg_Heightfield *field) {
    double lowest = INFINITY;
    for (size_t i = 0; field->columns && i < field->heights.count; i++) {
        size_t row = i / field->columns;
        size_t column = i % field->columns;
        lowest = fmin(lowest, height_of(pose, (double)column * field->cell_size, field->heights.items[i],
                                        (double)row * field->cell_size));
    }
    return lowest;
}

static double lowest_of_collider(const tb_table *meshes, const tb_msg_Collider *collider, tb_affine body_pose) {
    tb_affine pose = tb_affine_mul(body_pose, pose_of(collider->position, collider->rotation));
    const tb_msg_Capsule *capsule = &collider->shape.capsule;
    const tb_msg_TriangleMesh *triangles = &collider->shape.triangle_mesh;
    const tb_msg_LevelSet *level_set = &collider->shape.level_set;
    switch (collider->which_shape) {
    case tb_msg_Collider_sphere_tag:
        return pose.columns[3][1] - collider->shape.sphere.radius;
    case tb_msg_Collider_box_tag:
        return lowest_of_box(&pose, collider->shape.box.half_extents);
    case tb_msg_Collider_capsule_tag:
        return lowest_of_box(&pose, (const float[]){0, capsule->half_height, 0}) - capsule->radius;
    case tb_msg_Collider_tapered_capsule_tag:
        return lowest_of_tapered_capsule(&pose, &collider->shape.tapered_capsule);
    case tb_msg_Collider_cylinder_tag:
        return lowest_of_cylinder(&pose, &collider->shape.cylinder);
    case tb_msg_Collider_heightfield_tag:
        return lowest_of_heightfield(&pose, &collider->shape.heightfield);
    case tb_msg_Collider_level_set_tag:
        return lowest_of_mesh(meshes, level_set->mesh, pose, level_set->scale_count ? level_set->scale : NULL);
    case tb_msg_Collider_convex_tag:
        return lowest_of_convex(&pose, &collider->shape.convex);
    case tb_msg_Collider_triangle_mesh_tag:
        return lowest_of_mesh(meshes, triangles->mesh, pose, triangles->scale_count ? triangles->scale : NULL);
    default:
        return INFINITY;
    }
}

// An artist's colliders may reach below the mesh.
static double lowest_of_authored(const tb_table *meshes, const tb_msg_Body *body, tb_affine pose, tb_arena *scratch) {
    const tb_msg_Mesh *mesh = tb_wants_generated_collision(body) ? tb_find_mesh(meshes, body->mesh, NULL) : NULL;
    tb_msg_CookedCollision request = tb_collision_request(body);
    const tb_msg_CookedCollision *cooked = mesh ? tb_find_cooked(mesh, &request) : NULL;
    double lowest = INFINITY;
    for (size_t i = 0; cooked && cooked->authored && i < cooked->colliders.count; i++) {
        tb_msg_Collider collider = cooked->colliders.items[i];
        tb_arena_reset(scratch);
        if (tb_scale_collider(&collider, TB_GET_VEC3(body, scale, tb_splat(1)), scratch, NULL)) {
            lowest = fmin(lowest, lowest_of_collider(meshes, &collider, pose));
        }
    }
    return lowest;
}

static double lowest_of_wheels(const tb_msg_Body *body, const tb_affine *pose) {
    double lowest = INFINITY;
    for (size_t i = 0; tb_is_vehicle(body) && i < body->controller.vehicle.wheels.count; i++) {
        const tb_msg_Wheel *wheel = &body->controller.vehicle.wheels.items[i];
        const float *hub = wheel->position;
        lowest = fmin(lowest, height_of(pose, hub[0], hub[1], hub[2]) - tb_wheel_radius(wheel));
    }
    return lowest;
}

static bool find_lowest(const tb_msg_Scene *scene, double *lowest) {
    tb_table meshes = {0};
    if (!tb_table_reserve(&meshes, scene->meshes.count)) {
        return false;
    }
    for (size_t i = 0; i < scene->meshes.count; i++) {
        (void)tb_table_set(&meshes, tb_name_key(scene->meshes.items[i].name), &scene->meshes.items[i]);
    }
    tb_arena scratch = {0};
    *lowest = INFINITY;
    for (size_t i = 0; i < scene->bodies.count; i++) {
        const tb_msg_Body *body = &scene->bodies.items[i];
        tb_affine pose = pose_of(body->position, body->rotation);
        *lowest = fmin(*lowest, lowest_of_mesh(&meshes, body->mesh, pose, body->scale_count ? body->scale : NULL));
        *lowest = fmin(*lowest, lowest_of_authored(&meshes, body, pose, &scratch));
        *lowest = fmin(*lowest, tb_is_character(body) ? body->position[1] : INFINITY); // its pivot is at its feet
        *lowest = fmin(*lowest, lowest_of_wheels(body, &pose));
        for (size_t j = 0; j < body->colliders.count; j++) {
            *lowest = fmin(*lowest, lowest_of_collider(&meshes, &body->colliders.items[j], pose));
        }
    }
    tb_arena_free(&scratch);
    tb_table_free(&meshes);
    return true;
}

// The scene's own bodies keep their names, since joints and commands may use them.
static const char *free_name(const tb_msg_Scene *scene, tb_arena *arena) {
    TB_ARRAY(const char *) names = {0};
    bool done = true;
    for (size_t i = 0; done && i < scene->bodies.count; i++) {
        const char *name = scene->bodies.items[i].name;
        done = !name || strncmp(name, "ground", 6) != 0 || tb_push_in(arena, &names, name);
    }
    done = done && tb_push_in(arena, &names, "ground") && tb_make_names_unique(names.items, names.count, arena);
    return done ? names.items[names.count - 1] : NULL;
}

bool tb_add_ground(tb_msg_Scene *scene, tb_arena *arena) {
    double lowest = 0;
    if (!find_lowest(scene, &lowest)) {
        return false;
    }
    tb_msg_Collider plane = {
        .which_shape = tb_msg_Collider_plane_tag,
        .shape.plane = {.normal = {0, 1, 0}, .normal_count = 3, .offset = isfinite(lowest) ? (float)lowest : 0},
    };
    tb_msg_Body ground = {.name = free_name(scene, arena), .type = tb_msg_Body_Type_STATIC};
    return ground.name && tb_push_in(arena, &ground.colliders, plane) && tb_push_in(arena, &scene->bodies, ground);
}
