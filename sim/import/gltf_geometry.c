// The geometry of a collider or trigger: an implicit shape, or meshes as they are or as their hull.
#include "sim/base/hash.h"
#include "sim/import/gltf_physics.h"
#include "sim/import/parts.h"
#include "sim/scene/collision.h"
#include "sim/scene/fields.h"
#include "sim/shape/hull.h"

bool tb_gltf_join(tb_gltf_physics *physics, const tb_model_parts *pieces, const char *name, uint32_t *mesh) {
    tb_reader *reader = physics->gltf->reader;
    tb_model *model = physics->gltf->model;
    if (pieces->count == 1 && tb_affine_is_identity(&pieces->items[0].map)) {
        *mesh = pieces->items[0].mesh;
        return true;
    }
    uint64_t key = 0;
    for (size_t i = 0; i < pieces->count; i++) {
        key = tb_hash_bytes(tb_hash_mix(key + pieces->items[i].mesh), &pieces->items[i].map, sizeof(tb_affine));
    }
    *mesh = tb_map_get(&physics->joined_meshes, key);
    if (*mesh != TB_NONE) {
        return true;
    }
    return tb_join_parts(reader, model, pieces, name, mesh) &&
           (tb_map_set(&physics->joined_meshes, key, *mesh) || tb_fail_memory(reader->error));
}

// The meshes of a node and its descendants, in the node's own frame. The node need not be in the scene.
static bool find_pieces(tb_gltf *gltf, uint32_t root, tb_model_parts *pieces) {
    typedef struct visit {
        uint32_t node;
        tb_affine map;
    } visit;
    tb_reader *reader = gltf->reader;
    TB_ARRAY(visit) visits = {0};
    bool done =
        tb_push_in(reader->scratch, &visits, (visit){root, TB_AFFINE_IDENTITY}) || tb_fail_memory(reader->error);
    for (size_t i = 0; done && i < visits.count; i++) {
        visit next = visits.items[i];
        const cJSON *node = gltf->nodes.items[next.node];
        const cJSON *reference = tb_gltf_member(node, "mesh");
        tb_model_part piece = {.map = next.map};
        uint32_t mesh = 0;
        done = !reference ||
               (tb_gltf_index(gltf, reference, &gltf->meshes, &mesh) && tb_gltf_mesh(gltf, mesh, &piece.mesh) &&
                (tb_push_in(reader->scratch, pieces, piece) || tb_fail_memory(reader->error)));
        const cJSON *children = NULL;
        done = done && tb_gltf_list(gltf, node, "children", &children);
        for (; done && children; children = children->next) {
            visit child = {0};
            done = tb_gltf_index(gltf, children, &gltf->nodes, &child.node) &&
                   tb_gltf_transform(gltf, gltf->nodes.items[child.node], &child.map) &&
                   (visits.count < gltf->nodes.count || tb_refuse(reader, "it is in a cycle, or above one"));
            child.map = tb_affine_mul(next.map, child.map);
            done = done && (tb_push_in(reader->scratch, &visits, child) || tb_fail_memory(reader->error));
        }
        done = done || tb_fail_at(reader->error, "nodes[%u]", next.node);
    }
    return done;
}

static bool read_node_geometry(tb_gltf_physics *physics, const cJSON *geometry, uint32_t *mesh) {
    tb_gltf *gltf = physics->gltf;
    uint32_t node = 0;
    if (!tb_gltf_reference(gltf, geometry, "node", &gltf->nodes, &node)) {
        return false;
    }
    *mesh = tb_map_get(&physics->geometry_of, node);
    if (*mesh != TB_NONE) {
        return true;
    }
    tb_model_parts pieces = {0};
    const char *name = NULL;
    return find_pieces(gltf, node, &pieces) &&
           tb_reader_keep(gltf->reader, tb_gltf_text(gltf->nodes.items[node], "name", ""), &name) &&
           tb_gltf_join(physics, &pieces, name, mesh) &&
           (tb_map_set(&physics->geometry_of, node, *mesh) || tb_fail_memory(gltf->reader->error));
}

static bool read_mesh_geometry(tb_gltf *gltf, const cJSON *owner, uint32_t *mesh) {
    uint32_t index = 0;
    return tb_gltf_reference(gltf, owner, "mesh", &gltf->meshes, &index) && tb_gltf_mesh(gltf, index, mesh);
}

static bool make_hull(tb_reader *reader, const tb_model_mesh *mesh, tb_gltf_hull *result) {
    tb_vec3 *points = malloc(mesh->indices.count * sizeof *points);
    if (!points) {
        return tb_fail_memory(reader->error);
    }
    for (size_t i = 0; i < mesh->indices.count; i++) {
        const double *vertex = &mesh->vertices.items[3 * (size_t)mesh->indices.items[i]];
        points[i] = tb_v3((float)vertex[0], (float)vertex[1], (float)vertex[2]);
    }
    tb_msg_Collider hull = {0};
    bool done =
        tb_wrap_in_convex(points, mesh->indices.count, TB_HULL_MAX_VERTICES, reader->scratch, &hull, reader->error);
    free(points);
    *result = (tb_gltf_hull){hull.shape.convex.points.items, hull.shape.convex.points.count};
    return done;
}

static bool place_hull_of(tb_gltf_physics *physics, uint32_t mesh, const tb_affine *map, tb_msg_Collider *collider) {
    tb_gltf *gltf = physics->gltf;
    uint32_t index = tb_map_get(&physics->hull_of, mesh);
    if (index == TB_NONE) {
        tb_gltf_hull hull;
        index = (uint32_t)physics->hulls.count;
        if (!make_hull(gltf->reader, &gltf->model->meshes.items[mesh], &hull)) {
            return false;
        }
        if (!tb_push_in(gltf->reader->scratch, &physics->hulls, hull) || !tb_map_set(&physics->hull_of, mesh, index)) {
            return tb_fail_memory(gltf->reader->error);
        }
    }
    return tb_gltf_place_hull(gltf, physics->hulls.items[index], map, collider);
}

// A collider holds a scale and a pose, so only shear needs a copy of the mesh.
static bool place_triangles(tb_gltf_physics *physics, const tb_affine *map, tb_msg_Collider *collider, uint32_t *mesh) {
    tb_affine_parts parts;
    (void)tb_affine_split(map, &parts);
    collider->which_shape = tb_msg_Collider_triangle_mesh_tag;
    TB_SET_POSE(collider, tb_affine_pose_of(&parts));
    TB_SET_VEC3(&collider->shape.triangle_mesh, scale, tb_affine_scale_of(&parts));
    tb_model_part piece = {.mesh = *mesh, .map = parts.shear};
    const char *name = physics->gltf->model->meshes.items[*mesh].name;
    return tb_gltf_join(physics, &(tb_model_parts){.items = &piece, .count = 1}, name, mesh);
}

// Drafts of the extension kept meshes among the shapes, and files made to them are still about.
static const cJSON *mesh_in_shape(const cJSON *shape, bool *wants_hull) {
    const char *type = tb_gltf_text(shape, "type", "");
    const cJSON *fields = tb_gltf_member(shape, type);
    *wants_hull |= strcmp(type, "convex") == 0 || cJSON_IsTrue(tb_gltf_member(fields, "convexHull")) ||
                   cJSON_IsTrue(tb_gltf_member(tb_gltf_extension(shape, TB_GLTF_PHYSICS), "convexHull"));
    return tb_gltf_member(fields, "mesh") ? fields : NULL;
}

bool tb_gltf_geometry(tb_gltf_physics *physics, const cJSON *geometry, const tb_affine *map, bool is_dynamic,
                      tb_msg_Collider *collider, uint32_t *mesh) {
    tb_gltf *gltf = physics->gltf;
    bool wants_hull = false;
    bool has_shape = tb_gltf_member(geometry, "shape");
    bool has_node = tb_gltf_member(geometry, "node");
    if (has_shape + has_node + (tb_gltf_member(geometry, "mesh") != NULL) != 1) {
        return tb_refuse(gltf->reader, "it needs exactly one of shape, mesh and node");
    }
    uint32_t shape = 0;
    if (!tb_gltf_flag(gltf, geometry, "convexHull", &wants_hull) ||
        (has_shape && !tb_gltf_reference(gltf, geometry, "shape", &physics->shapes, &shape))) {
        return false;
    }
    const cJSON *mesh_owner = has_shape ? mesh_in_shape(physics->shapes.items[shape], &wants_hull) : geometry;
    if (!mesh_owner) {
        return tb_gltf_implicit_shape(gltf, physics->shapes.items[shape], map, is_dynamic, collider) ||
               tb_fail_at(gltf->reader->error, "shapes[%u]", shape);
    }
    if (!(has_node ? read_node_geometry(physics, geometry, mesh) : read_mesh_geometry(gltf, mesh_owner, mesh))) {
        return false;
    }
    if (!tb_model_has_faces(gltf->model, *mesh)) {
        return tb_refuse(gltf->reader, "its %s holds no faces", has_node ? "node" : "mesh");
    }
    return wants_hull ? place_hull_of(physics, *mesh, map, collider) : place_triangles(physics, map, collider, mesh);
}
