#include "sim/import/parts.h"

// Corner by corner, since a part may use only a few of a list of vertices that it shares.
static bool join_triangles(tb_reader *reader, tb_model *model, const tb_model_parts *parts, const char *name,
                           uint32_t *mesh) {
    size_t count = 0;
    for (size_t i = 0; i < parts->count; i++) {
        count += model->meshes.items[parts->items[i].mesh].indices.count;
    }
    tb_model_mesh whole = {
        .name = name,
        .vertices.items = TB_NEW_RAW(reader->scratch, double, 3 * count),
        .indices.items = TB_NEW_RAW(reader->scratch, uint32_t, count),
    };
    if (count >= TB_NONE || !whole.vertices.items || !whole.indices.items) {
        return tb_fail_memory(reader->error);
    }
    for (size_t i = 0; i < parts->count; i++) {
        const tb_affine *map = &parts->items[i].map;
        const tb_model_mesh *source = &model->meshes.items[parts->items[i].mesh];
        bool mirrored = tb_affine_determinant(map) < 0;
        for (size_t corner = 0; corner < source->indices.count; corner++) {
            size_t vertex = tb_model_corner(source, corner, mirrored);
            tb_affine_apply(map, &source->vertices.items[3 * vertex], &whole.vertices.items[whole.vertices.count]);
            whole.indices.items[whole.indices.count++] = (uint32_t)(whole.vertices.count / 3);
            whole.vertices.count += 3;
        }
    }
    return tb_model_add_mesh(reader, model, &whole, mesh);
}

static bool add_moved(tb_reader *reader, tb_model_parts *list, tb_model_part part, tb_affine map) {
    part.map = tb_affine_mul(map, part.map);
    return tb_push_in(reader->scratch, list, part) || tb_fail_memory(reader->error);
}

// A part with fewer levels gives its coarsest.
static bool join_level(tb_reader *reader, tb_model *model, const tb_model_parts *parts, size_t level, uint32_t whole) {
    tb_model_parts chosen = {0};
    bool done = true;
    for (size_t i = 0; done && i < parts->count; i++) {
        tb_model_part part = parts->items[i];
        const tb_model_parts *lods = &model->meshes.items[part.mesh].lods;
        done = lods->count == 0
                   ? add_moved(reader, &chosen, part, TB_AFFINE_IDENTITY)
                   : add_moved(reader, &chosen, lods->items[(level < lods->count ? level : lods->count) - 1], part.map);
    }
    tb_model_part joined = {.map = TB_AFFINE_IDENTITY};
    return done && join_triangles(reader, model, &chosen, NULL, &joined.mesh) &&
           add_moved(reader, &model->meshes.items[whole].lods, joined, TB_AFFINE_IDENTITY);
}

bool tb_join_parts(tb_reader *reader, tb_model *model, const tb_model_parts *parts, const char *name, uint32_t *mesh) {
    bool done = join_triangles(reader, model, parts, name, mesh);
    size_t level_count = 0;
    for (size_t i = 0; done && i < parts->count; i++) {
        const tb_model_mesh *source = &model->meshes.items[parts->items[i].mesh];
        level_count = source->lods.count > level_count ? source->lods.count : level_count;
        for (size_t j = 0; done && j < source->proxies.count; j++) {
            done =
                add_moved(reader, &model->meshes.items[*mesh].proxies, source->proxies.items[j], parts->items[i].map);
        }
    }
    for (size_t level = 1; done && level <= level_count; level++) {
        done = join_level(reader, model, parts, level, *mesh);
    }
    return done;
}

bool tb_join_solid_parts(tb_reader *reader, tb_model *model, const tb_model_parts *parts, const char *name,
                         uint32_t *mesh) {
    tb_model_parts bare = {0};
    bool done = tb_join_parts(reader, model, parts, name, mesh);
    for (size_t i = 0; done && model->meshes.items[*mesh].proxies.count > 0 && i < parts->count; i++) {
        const tb_model_mesh *source = &model->meshes.items[parts->items[i].mesh];
        if (source->proxies.count == 0 && source->indices.count > 0 && !source->is_only_seen) {
            done = add_moved(reader, &bare, parts->items[i], TB_AFFINE_IDENTITY);
        }
    }
    tb_model_part rest = {.map = TB_AFFINE_IDENTITY, .kind = TB_MESH};
    return done &&
           (bare.count == 0 || (join_triangles(reader, model, &bare, NULL, &rest.mesh) &&
                                add_moved(reader, &model->meshes.items[*mesh].proxies, rest, TB_AFFINE_IDENTITY)));
}

bool tb_node_as_part(const tb_model *model, const tb_affine *placements, uint32_t node, uint32_t holder,
                     tb_model_part *part) {
    const tb_model_node *nodes = model->nodes.items;
    *part = (tb_model_part){.mesh = nodes[node].mesh, .map = tb_affine_mul(placements[node], nodes[node].mesh_local)};
    if (tb_affine_determinant(&part->map) == 0) {
        return false;
    }
    if (holder == TB_NONE) {
        return true;
    }
    tb_affine frame = tb_affine_mul(placements[holder], nodes[holder].mesh_local);
    part->map = node == holder ? TB_AFFINE_IDENTITY : tb_affine_mul(tb_affine_inverse(&frame), part->map);
    return tb_affine_determinant(&frame) != 0;
}

static size_t count_meshes(const tb_model *model, uint32_t begin, uint32_t end) {
    size_t count = 0;
    for (uint32_t i = begin; i < end; i++) {
        count += model->nodes.items[i].mesh != TB_NONE;
    }
    return count;
}

static bool add_level(tb_reader *reader, tb_model *model, const tb_affine *placements, uint32_t fine, uint32_t coarse,
                      size_t level) {
    tb_model_parts *lods = &model->meshes.items[model->nodes.items[fine].mesh].lods;
    tb_model_part part;
    return lods->count >= level || !tb_node_as_part(model, placements, coarse, fine, &part) ||
           !tb_model_has_faces(model, part.mesh) || add_moved(reader, lods, part, TB_AFFINE_IDENTITY);
}

bool tb_fold_level_of_detail(tb_reader *reader, tb_model *model, const tb_affine *placements, uint32_t fine,
                             uint32_t coarse, size_t level) {
    tb_model_node *nodes = model->nodes.items;
    uint32_t fine_end = tb_model_subtree_end(model, fine);
    uint32_t coarse_end = tb_model_subtree_end(model, coarse);
    size_t count = count_meshes(model, coarse, coarse_end);
    bool done = true;
    if (count == count_meshes(model, fine, fine_end)) {
        for (uint32_t i = fine, j = coarse; done && count > 0; i++, j++, count--) {
            while (nodes[i].mesh == TB_NONE) {
                i++;
            }
            while (nodes[j].mesh == TB_NONE) {
                j++;
            }
            done = add_level(reader, model, placements, i, j, level);
        }
    } else if (nodes[fine].mesh != TB_NONE && nodes[coarse].mesh != TB_NONE) {
        done = add_level(reader, model, placements, fine, coarse, level);
    } else if (count > 0) {
        tb_reader_warn(reader, "level of detail %zu of node \"%s\" is left out: it is not made of the same parts",
                       level, tb_model_label(nodes[fine].name));
    }
    for (uint32_t i = coarse; i < coarse_end; i++) {
        nodes[i].mesh = TB_NONE;
        nodes[i].physics = NULL;
    }
    return done;
}
