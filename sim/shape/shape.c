#include "sim/shape/kind.h"

static const tb_kind *const kinds[TB_SHAPE_KIND_COUNT] = {
    [TB_SPHERE] = &tb_sphere_kind,
    [TB_CAPSULE] = &tb_capsule_kind,
    [TB_TAPERED_CAPSULE] = &tb_tapered_capsule_kind,
    [TB_CYLINDER] = &tb_cylinder_kind,
    [TB_BOX] = &tb_box_kind,
    [TB_HULL] = &tb_hull_kind,
    [TB_PLANE] = &tb_plane_kind,
    [TB_MESH] = &tb_mesh_kind,
    [TB_LEVEL_SET] = &tb_level_set_kind,
    [TB_HEIGHTFIELD] = &tb_heightfield_kind,
};

const tb_kind *tb_kind_of(const tb_shape *shape) {
    return kinds[shape->kind];
}

bool tb_shape_check(const tb_shape *shape, tb_error *error) {
    if ((unsigned)shape->kind >= TB_SHAPE_KIND_COUNT) {
        return tb_fail(error, TB_INVALID, "there is no kind of shape numbered %d", (int)shape->kind);
    }
    return tb_kind_of(shape)->check(shape, error) || tb_fail_at(error, "%s", tb_kind_of(shape)->name);
}

tb_aabb tb_shape_bounds(const tb_shape *shape, tb_transform pose) {
    return tb_kind_of(shape)->bounds(shape, pose);
}

tb_mass tb_shape_mass(const tb_shape *shape, float density) {
    if (!tb_kind_of(shape)->mass) {
        return (tb_mass){0};
    }
    tb_mass unit = tb_kind_of(shape)->mass(shape);
    return (tb_mass){unit.mass * density, unit.center, tb_mat3_scale(unit.inertia, density)};
}

bool tb_shape_raycast(const tb_shape *shape, tb_ray ray, tb_ray_hit *hit) {
    return tb_kind_of(shape)->raycast(shape, ray, hit);
}

void tb_visit_triangles(const tb_shape *shape, tb_aabb box, tb_triangle_visitor *visit, void *context) {
    if (shape->kind == TB_HEIGHTFIELD) {
        tb_heightfield_visit(shape->heightfield, box, visit, context);
    } else if (tb_has_triangles(shape)) {
        tb_scaled_mesh mesh = tb_mesh_of(shape);
        tb_mesh_visit(&mesh, box, visit, context);
    }
}

typedef struct triangle_batch {
    tb_triangles_visitor *visit;
    void *context;
    int count;
    tb_triangle triangles[TB_MAX_TRIANGLE_BATCH];
} triangle_batch;

static bool flush(triangle_batch *batch) {
    int count = batch->count;
    batch->count = 0;
    return count == 0 || batch->visit(batch->context, batch->triangles, count);
}

static bool add_to_batch(void *context, const tb_triangle *triangle) {
    triangle_batch *batch = context;
    batch->triangles[batch->count++] = *triangle;
    return batch->count < TB_MAX_TRIANGLE_BATCH || flush(batch);
}

void tb_visit_triangle_batches(const tb_shape *shape, tb_aabb box, tb_triangles_visitor *visit, void *context) {
    if (shape->kind == TB_HEIGHTFIELD) {
        triangle_batch batch;
        batch.visit = visit;
        batch.context = context;
        batch.count = 0;
        tb_heightfield_visit(shape->heightfield, box, add_to_batch, &batch);
        flush(&batch);
    } else {
        tb_scaled_mesh mesh = tb_mesh_of(shape);
        tb_mesh_visit_batches(&mesh, box, visit, context);
    }
}
