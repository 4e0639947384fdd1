#include "sim/import/proxies.h"

#include "sim/base/hash.h"
#include "sim/base/sets.h"
#include "sim/import/weld.h"
#include "sim/scene/collision.h"
#include "sim/scene/fields.h"
#include "sim/shape/hull.h"

// A proxy's vertices, measured from the first of them so that floats keep their shape far from the pivot.
typedef struct cloud {
    tb_vec3 origin;
    tb_vec3 *points;
    size_t count;
} cloud;

// Whether every edge has an even number of faces.
static bool is_closed(const tb_msg_Mesh *mesh) {
    uint64_t unpaired = 0;
    for (size_t i = 0; i < mesh->indices.count; i++) {
        uint64_t from = mesh->indices.items[i];
        uint64_t to = mesh->indices.items[i - i % 3 + (i + 1) % 3];
        unpaired ^= from == to ? 0 : tb_hash_mix(from < to ? from << 32 | to : to << 32 | from);
    }
    return unpaired == 0;
}

// Gives each vertex a leader that it shares with all that it is connected to.
static void find_islands(const tb_msg_Mesh *mesh, uint32_t *leaders) {
    size_t vertex_count = mesh->vertices.count / 3;
    for (uint32_t i = 0; i < vertex_count; i++) {
        leaders[i] = i;
    }
    for (size_t i = 0; i < mesh->indices.count; i++) {
        uint32_t first = tb_set_of(leaders, mesh->indices.items[i - i % 3]);
        leaders[tb_set_of(leaders, mesh->indices.items[i])] = first;
    }
    for (uint32_t i = 0; i < vertex_count; i++) {
        leaders[i] = tb_set_of(leaders, i);
    }
}

// Fills the cloud of each leader, and leaves the other vertices' empty.
static bool gather_clouds(const tb_msg_Mesh *mesh, const uint32_t *leaders, tb_arena *arena, cloud *clouds) {
    size_t vertex_count = mesh->vertices.count / 3;
    for (size_t i = 0; i < vertex_count; i++) {
        clouds[leaders[i]].count++;
    }
    for (size_t i = 0; i < vertex_count; i++) {
        cloud *island = &clouds[leaders[i]];
        const double *v = &mesh->vertices.items[3 * i];
        if (!island->points) {
            tb_vec3 *points = TB_NEW(arena, tb_vec3, island->count);
            if (!points) {
                return false;
            }
            *island = (cloud){tb_v3((float)v[0], (float)v[1], (float)v[2]), points, 0};
        }
        tb_vec3 origin = island->origin;
        island->points[island->count++] =
            tb_v3((float)(v[0] - origin.x), (float)(v[1] - origin.y), (float)(v[2] - origin.z));
    }
    return true;
}

static bool add_collider(tb_reader *reader, const cloud *island, tb_shape_kind kind, tb_arena *arena,
                         tb_msg_CookedCollision *collision) {
    tb_msg_Collider collider = {0};
    bool is_primitive = kind != TB_HULL && reader->fit;
    if (!(is_primitive ? reader->fit(kind, island->points, island->count, &collider, reader->error)
                       : tb_wrap_in_convex(island->points, island->count, TB_HULL_MAX_VERTICES, arena, &collider,
                                           reader->error))) {
        return false;
    }
    tb_vec3 position = tb_add(island->origin, TB_GET_VEC3(&collider, position, tb_splat(0)));
    TB_SET_VEC3(&collider, position, position);
    return tb_push_in(arena, &collision->colliders, collider) || tb_fail_memory(reader->error);
}

// Artists often join several solids into one object. An open mesh stays whole, since its pieces may be loose faces.
static bool add_islands(tb_reader *reader, const tb_msg_Mesh *mesh, tb_shape_kind kind, tb_arena *scratch,
                        tb_arena *arena, tb_msg_CookedCollision *collision) {
    size_t vertex_count = mesh->vertices.count / 3;
    uint32_t *leaders = TB_NEW(scratch, uint32_t, vertex_count);
    cloud *clouds = TB_NEW(scratch, cloud, vertex_count);
    if (leaders && is_closed(mesh)) {
        find_islands(mesh, leaders);
    }
    bool done = (leaders && clouds && gather_clouds(mesh, leaders, scratch, clouds)) || tb_fail_memory(reader->error);
    for (size_t i = 0; done && i < vertex_count; i++) {
        done = clouds[i].count < 2 || add_collider(reader, &clouds[i], kind, arena, collision);
    }
    return done;
}

bool tb_add_proxy_colliders(tb_reader *reader, const tb_model_mesh *proxy, tb_shape_kind kind, const tb_affine *map,
                            tb_arena *arena, tb_msg_CookedCollision *collision) {
    tb_arena scratch = {.limit = arena->limit};
    tb_msg_Mesh welded = {0};
    bool done = tb_weld_mesh(reader, proxy, map, &scratch, &welded) &&
                (add_islands(reader, &welded, kind, &scratch, arena, collision) ||
                 tb_fail_at(reader->error, "mesh \"%s\"", tb_model_label(proxy->name)));
    tb_arena_free(&scratch);
    return done;
}
