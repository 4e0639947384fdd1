// glTF 2.0 and GLB: the scene's tree of nodes. Animation, skinning and morph targets are not applied.
#include "sim/import/gltf.h"

#include "sim/import/formats.h"
#include "sim/import/gltf_physics.h"
#include "sim/import/parts.h"

typedef struct visit {
    uint32_t node;
    uint32_t model_parent;
} visit;

typedef TB_ARRAY(visit) visit_stack;

bool tb_gltf_transform(tb_gltf *gltf, const cJSON *node, tb_affine *local) {
    double matrix[16] = {1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1};
    double translation[3] = {0, 0, 0};
    double rotation[4] = {0, 0, 0, 1};
    double scale[3] = {1, 1, 1};
    bool done = tb_gltf_numbers(gltf, node, "matrix", 16, matrix) &&
                tb_gltf_numbers(gltf, node, "translation", 3, translation) &&
                tb_gltf_numbers(gltf, node, "rotation", 4, rotation) && tb_gltf_numbers(gltf, node, "scale", 3, scale);
    *local = tb_gltf_member(node, "matrix") ? tb_affine_from_columns(matrix, 4)
                                            : tb_affine_compose(translation, rotation, scale);
    return done;
}

// EXT_mesh_gpu_instancing: the newest node hands its mesh to a child for each instance.
static bool add_instances(tb_gltf *gltf, const cJSON *attributes) {
    static const struct {
        const char *name;
        size_t width;
        double absent[4];
    } parts[] = {{"TRANSLATION", 3, {0, 0, 0}}, {"ROTATION", 4, {0, 0, 0, 1}}, {"SCALE", 3, {1, 1, 1}}};
    tb_gltf_values values[3] = {0};
    size_t count = 0;
    bool done = true;
    for (size_t i = 0; done && i < 3; i++) {
        const cJSON *accessor = tb_gltf_member(attributes, parts[i].name);
        done = !accessor || tb_gltf_read_accessor(gltf, accessor, parts[i].width, &values[i]);
        count = values[i].count > count ? values[i].count : count;
    }
    uint32_t parent = (uint32_t)gltf->model->nodes.count - 1;
    tb_model_node original = gltf->model->nodes.items[parent];
    gltf->model->nodes.items[parent].mesh = count > 0 ? TB_NONE : original.mesh;
    for (size_t instance = 0; done && instance < count; instance++) {
        const double *given[3];
        for (size_t i = 0; i < 3; i++) {
            given[i] = instance < values[i].count ? &values[i].numbers[instance * parts[i].width] : parts[i].absent;
        }
        tb_model_node *node = tb_model_add_node(gltf->reader, gltf->model, original.name, parent);
        done = node != NULL;
        if (done) {
            node->local = tb_affine_compose(given[0], given[1], given[2]);
            node->mesh = original.mesh;
            node->color = original.color;
        }
    }
    for (size_t i = 0; i < 3; i++) {
        free(values[i].numbers);
    }
    return done;
}

static bool read_node(tb_gltf *gltf, visit next) {
    const cJSON *source = gltf->nodes.items[next.node];
    gltf->model_node_of[next.node] = (uint32_t)gltf->model->nodes.count;
    tb_model_node *node = tb_model_add_node(gltf->reader, gltf->model, NULL, next.model_parent);
    if (!node || !tb_reader_keep(gltf->reader, tb_gltf_text(source, "name", ""), &node->name) ||
        !tb_gltf_transform(gltf, source, &node->local)) {
        return false;
    }
    const cJSON *reference = tb_gltf_member(source, "mesh");
    uint32_t mesh = 0;
    if (!reference) {
        return true;
    }
    if (!tb_gltf_index(gltf, reference, &gltf->meshes, &mesh) || !tb_gltf_mesh(gltf, mesh, &node->mesh)) {
        return false;
    }
    node->color = tb_gltf_mesh_color(gltf, mesh);
    return add_instances(gltf, tb_gltf_member(tb_gltf_extension(source, "EXT_mesh_gpu_instancing"), "attributes"));
}

// Pushes the nodes that a member lists, so that the first of them is on top.
static bool push_nodes(tb_gltf *gltf, const cJSON *owner, const char *key, uint32_t model_parent, visit_stack *stack) {
    const cJSON *list = tb_gltf_member(owner, key);
    if (list && !cJSON_IsArray(list)) {
        return tb_refuse(gltf->reader, "%s must be an array", key);
    }
    size_t top = stack->count + (size_t)cJSON_GetArraySize(list);
    if (!tb_reserve_in(gltf->reader->scratch, stack, top)) {
        return tb_fail_memory(gltf->reader->error);
    }
    stack->count = top;
    for (const cJSON *item = list ? list->child : NULL; item && top > 0; item = item->next) {
        visit *pushed = &stack->items[--top];
        pushed->model_parent = model_parent;
        if (!tb_gltf_index(gltf, item, &gltf->nodes, &pushed->node)) {
            return false;
        }
    }
    return true;
}

static const cJSON *lods_of(const tb_gltf *gltf, uint32_t node) {
    return tb_gltf_extension(gltf->nodes.items[node], "MSFT_lod");
}

// With no scene to name the roots, they are the nodes that are nobody's child or level of detail.
static bool push_parentless(tb_gltf *gltf, visit_stack *stack) {
    bool *is_child = TB_NEW(gltf->reader->scratch, bool, gltf->nodes.count);
    if (!is_child) {
        return tb_fail_memory(gltf->reader->error);
    }
    for (uint32_t i = 0; i < gltf->nodes.count; i++) {
        if (!push_nodes(gltf, gltf->nodes.items[i], "children", TB_NONE, stack) ||
            !push_nodes(gltf, lods_of(gltf, i), "ids", TB_NONE, stack)) {
            return tb_fail_at(gltf->reader->error, "nodes[%u]", i);
        }
        while (stack->count > 0) {
            is_child[stack->items[--stack->count].node] = true;
        }
    }
    for (uint32_t i = gltf->nodes.count; i-- > 0;) {
        if (!is_child[i] && !tb_push_in(gltf->reader->scratch, stack, (visit){i, TB_NONE})) {
            return tb_fail_memory(gltf->reader->error);
        }
    }
    return true;
}

static bool push_roots(tb_gltf *gltf, visit_stack *stack) {
    if (gltf->scenes.count == 0) {
        return push_parentless(gltf, stack);
    }
    const cJSON *chosen = tb_gltf_member(gltf->root, "scene");
    uint32_t scene = 0;
    return (!chosen || tb_gltf_index(gltf, chosen, &gltf->scenes, &scene)) &&
           (push_nodes(gltf, gltf->scenes.items[scene], "nodes", TB_NONE, stack) ||
            tb_fail_at(gltf->reader->error, "scenes[%u]", scene));
}

static bool read_trees(tb_gltf *gltf, visit_stack *stack) {
    while (stack->count > 0) {
        visit next = stack->items[--stack->count];
        if (gltf->model_node_of[next.node] != TB_NONE) {
            return tb_refuse(gltf->reader, "nodes[%u] is in a cycle, or has two parents", next.node);
        }
        if (!read_node(gltf, next) ||
            !push_nodes(gltf, gltf->nodes.items[next.node], "children", gltf->model_node_of[next.node], stack)) {
            return tb_fail_at(gltf->reader->error, "nodes[%u]", next.node);
        }
    }
    return true;
}

// MSFT_lod: a node lists the nodes that take its place, under its parent, at each level of detail.
typedef struct level {
    uint32_t fine, coarse; // of the model's nodes
    size_t number;
} level;

typedef TB_ARRAY(level) level_list;

// Each is read as a root, to keep it out of the subtrees that are already there.
static bool read_levels(tb_gltf *gltf, uint32_t node, const tb_affine *placements, level_list *levels) {
    tb_model *model = gltf->model;
    level next = {.fine = gltf->model_node_of[node], .number = 1};
    uint32_t parent = model->nodes.items[next.fine].parent;
    visit_stack ids = {0};
    if (!push_nodes(gltf, lods_of(gltf, node), "ids", TB_NONE, &ids)) {
        return false;
    }
    for (; ids.count > 0; next.number++) {
        visit root = ids.items[--ids.count];
        bool is_new = gltf->model_node_of[root.node] == TB_NONE;
        visit_stack stack = {0};
        if (is_new && !((tb_push_in(gltf->reader->scratch, &stack, root) || tb_fail_memory(gltf->reader->error)) &&
                        read_trees(gltf, &stack))) {
            return false;
        }
        next.coarse = gltf->model_node_of[root.node];
        if (is_new && parent != TB_NONE) {
            tb_affine *local = &model->nodes.items[next.coarse].local;
            *local = tb_affine_mul(placements[parent], *local);
        }
        if (next.coarse <= next.fine && next.fine < tb_model_subtree_end(model, next.coarse)) {
            return tb_refuse(gltf->reader, "nodes[%u] cannot be its own level of detail, or its descendant's",
                             root.node);
        }
        if (!tb_push_in(gltf->reader->scratch, levels, next)) {
            return tb_fail_memory(gltf->reader->error);
        }
    }
    return true;
}

static bool read_all_levels(tb_gltf *gltf, uint32_t scene_count) {
    tb_reader *reader = gltf->reader;
    const tb_affine *placements = NULL;
    level_list levels = {0};
    for (uint32_t i = 0; i < gltf->nodes.count; i++) {
        if (gltf->model_node_of[i] < scene_count && lods_of(gltf, i)) {
            placements = placements ? placements : tb_model_place_nodes(reader, gltf->model);
            if (!placements || !read_levels(gltf, i, placements, &levels)) {
                return tb_fail_at(reader->error, "nodes[%u].extensions.MSFT_lod", i);
            }
        }
    }
    placements = levels.count > 0 ? tb_model_place_nodes(reader, gltf->model) : NULL;
    bool done = placements || levels.count == 0;
    for (size_t i = 0; done && i < levels.count; i++) {
        const level *next = &levels.items[i];
        done = tb_fold_level_of_detail(reader, gltf->model, placements, next->fine, next->coarse, next->number);
    }
    return done;
}

static bool read_nodes(tb_gltf *gltf) {
    visit_stack stack = {0};
    if (!push_roots(gltf, &stack) || !read_trees(gltf, &stack)) {
        return false;
    }
    uint32_t scene_count = (uint32_t)gltf->model->nodes.count;
    if (!read_all_levels(gltf, scene_count)) {
        return false;
    }
    gltf->model->nodes.count = scene_count;
    for (uint32_t i = 0; i < gltf->nodes.count; i++) {
        if (gltf->scenes.count == 0 && gltf->model_node_of[i] == TB_NONE) {
            return tb_refuse(gltf->reader, "nodes[%u] is in a cycle, or under one", i);
        }
        gltf->model_node_of[i] = gltf->model_node_of[i] < scene_count ? gltf->model_node_of[i] : TB_NONE;
    }
    return true;
}

// A file with no nodes is a library of meshes.
static bool read_bare_meshes(tb_gltf *gltf) {
    for (uint32_t i = 0; i < gltf->meshes.count; i++) {
        tb_model_node *node = tb_model_add_node(gltf->reader, gltf->model, NULL, TB_NONE);
        if (!node || !tb_gltf_mesh(gltf, i, &node->mesh)) {
            return false;
        }
        node->color = tb_gltf_mesh_color(gltf, i);
    }
    return true;
}

bool tb_read_gltf(tb_reader *reader, tb_model *model) {
    tb_gltf gltf = {.reader = reader, .model = model};
    bool done = tb_gltf_open(&gltf) && read_nodes(&gltf) && (gltf.nodes.count > 0 || read_bare_meshes(&gltf)) &&
                tb_gltf_read_physics(&gltf);
    cJSON_Delete(gltf.root);
    return done;
}
