#include "sim/import/model.h"

#include <math.h>

// Instancing lets a small file ask for any number of nodes.
enum {
    MOST_NODES = 1 << 21
};

tb_model_node *tb_model_add_node(tb_reader *reader, tb_model *model, const char *name, uint32_t parent) {
    if (model->nodes.count == MOST_NODES) {
        tb_error_set(reader->error, TB_TOO_LARGE, "it has more than the limit of %d nodes", MOST_NODES);
        return NULL;
    }
    tb_model_node node = {
        .name = name,
        .parent = parent,
        .local = TB_AFFINE_IDENTITY,
        .mesh = TB_NONE,
        .mesh_local = TB_AFFINE_IDENTITY,
    };
    if (!tb_push_in(reader->scratch, &model->nodes, node)) {
        (void)tb_fail_memory(reader->error);
        return NULL;
    }
    return &model->nodes.items[model->nodes.count - 1];
}

bool tb_model_add_mesh(tb_reader *reader, tb_model *model, const tb_model_mesh *mesh, uint32_t *index) {
    if (!tb_push_in(reader->scratch, &model->meshes, *mesh)) {
        return tb_fail_memory(reader->error);
    }
    *index = (uint32_t)model->meshes.count - 1;
    return true;
}

bool tb_model_add_object(tb_reader *reader, tb_model *model, const tb_model_mesh *mesh, tb_model_color color) {
    tb_model_node *node = tb_model_add_node(reader, model, mesh->name, TB_NONE);
    if (node) {
        node->color = color;
    }
    return node && tb_model_add_mesh(reader, model, mesh, &node->mesh);
}

const char *tb_model_label(const char *name) {
    return name && *name ? name : "(unnamed)";
}

bool tb_model_check_placement(tb_reader *reader, const tb_model_node *node, const tb_affine *placement) {
    return tb_affine_fits_float(placement) ||
           tb_refuse(reader, "node \"%s\": its transform is NaN, infinite or too large", tb_model_label(node->name));
}

void tb_model_warn_of_zero_scale(const tb_reader *reader, const tb_model_node *node) {
    tb_reader_warn(reader, "node \"%s\" is left out: its scale is zero", tb_model_label(node->name));
}

const tb_affine *tb_model_place_nodes(tb_reader *reader, const tb_model *model) {
    tb_affine *placements = TB_NEW(reader->scratch, tb_affine, model->nodes.count);
    if (!placements) {
        (void)tb_fail_memory(reader->error);
        return NULL;
    }
    for (size_t i = 0; i < model->nodes.count; i++) {
        const tb_model_node *node = &model->nodes.items[i];
        placements[i] = node->parent == TB_NONE ? node->local : tb_affine_mul(placements[node->parent], node->local);
    }
    return placements;
}

uint32_t tb_model_subtree_end(const tb_model *model, uint32_t root) {
    uint32_t end = root + 1;
    while (end < model->nodes.count && model->nodes.items[end].parent != TB_NONE &&
           model->nodes.items[end].parent >= root) {
        end++;
    }
    return end;
}

static double clamp_to_unit(double value) {
    return value > 0 ? fmin(value, 1) : 0;
}

tb_model_color tb_color_from_srgb(const double rgb[3]) {
    tb_model_color color = {.known = true};
    for (int i = 0; i < 3; i++) {
        color.srgb[i] = (float)clamp_to_unit(rgb[i]);
    }
    return color;
}

// IEC 61966-2-1. The power 1/2.4 is the cube root of the power 5/4, by Newton's method, since `pow` differs
// between machines and the result goes into cooked files.
static double encode_srgb(double linear) {
    if (linear <= 0.0031308) {
        return 12.92 * linear;
    }
    double cube = linear * sqrt(sqrt(linear));
    double root = 1;
    for (int i = 0; i < 16; i++) {
        root = (2 * root + cube / (root * root)) / 3;
    }
    return 1.055 * root - 0.055;
}

tb_model_color tb_color_from_linear(const double rgb[3]) {
    double encoded[3];
    for (int i = 0; i < 3; i++) {
        encoded[i] = encode_srgb(clamp_to_unit(rgb[i]));
    }
    return tb_color_from_srgb(encoded);
}
