// The Open Game Engine Exchange format: metrics, nodes and their transforms. Animation and skinning are not applied.
#include "sim/import/formats.h"
#include "sim/import/opengex_object.h"
#include "sim/math/trigonometry.h"

#include <ctype.h>
#include <math.h>

typedef struct geometry {
    uint32_t mesh;
    const tb_msg_Body *physics;
} geometry;

typedef struct opengex_reader {
    tb_reader *reader;
    tb_model *model;
    tb_ddl_document document;
    double radians_per_unit;
    TB_ARRAY(geometry) geometries;
    tb_map made_from; // the index of the node or geometry that a structure became, by its address
} opengex_reader;

static bool is_one_of(const char *word, size_t length, const char *const *words) {
    while (*words && !(strlen(*words) == length && memcmp(*words, word, length) == 0)) {
        words++;
    }
    return *words != NULL;
}

static const char *const node_kinds[] = {"Node", "GeometryNode", "BoneNode", "CameraNode", "LightNode", NULL};

bool tb_is_opengex(const char *text) {
    static const char *const other_kinds[] = {"Metric",   "GeometryObject", "LightObject", "CameraObject",
                                              "Material", "Extension",      "Clip",        NULL};
    text = tb_ddl_skip_space(text);
    size_t length = 0;
    while (isalpha((unsigned char)text[length])) {
        length++;
    }
    return is_one_of(text, length, node_kinds) || is_one_of(text, length, other_kinds);
}

static bool read_metric(opengex_reader *opengex, const tb_ddl *metric) {
    tb_reader *reader = opengex->reader;
    const char *key = tb_ddl_text_property(metric, "key", "");
    if (strcmp(key, "up") == 0) {
        const char *up = tb_ddl_first_text(metric);
        if (!up || strlen(up) != 1 || !strchr("yzYZ", up[0])) {
            return tb_refuse_line(reader, metric->line, "the up axis must be \"y\" or \"z\"");
        }
        opengex->model->axes = tolower(up[0]) == 'z' ? TB_AFFINE_Z_UP_TO_Y_UP : TB_AFFINE_IDENTITY;
    } else if (strcmp(key, "distance") == 0 || strcmp(key, "angle") == 0) {
        const double *unit = tb_opengex_numbers(reader, metric, 1);
        if (!unit) {
            return false;
        }
        if (*unit <= 0) {
            return tb_refuse_line(reader, metric->line, "the %s metric is %g, but must be above 0", key, *unit);
        }
        *(key[0] == 'd' ? &opengex->model->metres_per_unit : &opengex->radians_per_unit) = *unit;
    }
    return true;
}

// 0, 1 or 2 for the kinds "x", "y" and "z"; otherwise negative.
static int axis_of(const char *kind) {
    return kind[0] >= 'x' && kind[0] <= 'z' && !kind[1] ? kind[0] - 'x' : -1;
}

static bool refuse_kind(tb_reader *reader, const tb_ddl *structure, const char *kind) {
    return tb_refuse_line(reader, structure->line, "unknown kind of %s \"%s\"", structure->identifier, kind);
}

// A Translation or a Scale sets one or all of the three numbers.
static bool read_components(tb_reader *reader, const tb_ddl *structure, double components[3]) {
    const char *kind = tb_ddl_text_property(structure, "kind", "xyz");
    int axis = axis_of(kind);
    if (axis < 0 && strcmp(kind, "xyz") != 0) {
        return refuse_kind(reader, structure, kind);
    }
    size_t count = axis < 0 ? 3 : 1;
    const double *numbers = tb_opengex_numbers(reader, structure, count);
    if (numbers) {
        memcpy(&components[axis < 0 ? 0 : axis], numbers, count * sizeof *numbers);
    }
    return numbers != NULL;
}

static bool read_translation(opengex_reader *opengex, const tb_ddl *structure, tb_affine *map) {
    double offset[3] = {0, 0, 0};
    bool done = read_components(opengex->reader, structure, offset);
    *map = tb_affine_translation(offset);
    return done;
}

static bool read_scale(opengex_reader *opengex, const tb_ddl *structure, tb_affine *map) {
    double factors[3] = {1, 1, 1};
    bool done = read_components(opengex->reader, structure, factors);
    *map = tb_affine_scaling(factors);
    return done;
}

static bool read_rotation(opengex_reader *opengex, const tb_ddl *structure, tb_affine *map) {
    const char *kind = tb_ddl_text_property(structure, "kind", "axis");
    int axis = axis_of(kind);
    bool is_quaternion = strcmp(kind, "quaternion") == 0;
    if (axis < 0 && !is_quaternion && strcmp(kind, "axis") != 0) {
        return refuse_kind(opengex->reader, structure, kind);
    }
    const double *numbers = tb_opengex_numbers(opengex->reader, structure, axis < 0 ? 4 : 1);
    if (!numbers) {
        return false;
    }
    if (is_quaternion) {
        *map = tb_affine_rotation(numbers);
        return true;
    }
    double angle = numbers[0] * opengex->radians_per_unit;
    if (!isfinite(angle)) {
        return tb_refuse_line(opengex->reader, structure->line, "the angle is too large");
    }
    const double along[3] = {axis == 0, axis == 1, axis == 2};
    const double *v = axis < 0 ? &numbers[1] : along;
    float half_angle = (float)fmod(angle / 2, 2 * M_PI);
    double sine = tb_sin(half_angle);
    double length = sqrt(v[0] * v[0] + v[1] * v[1] + v[2] * v[2]);
    *map = tb_affine_rotation((const double[]){v[0] * sine, v[1] * sine, v[2] * sine, length * tb_cos(half_angle)});
    return true;
}

// Column by column: 4 by 4, or the smaller matrices of version 3, which leave out what the identity would supply.
static bool read_matrix(opengex_reader *opengex, const tb_ddl *structure, tb_affine *map) {
    const tb_ddl *data = tb_ddl_data(structure);
    size_t size =
        data && (data->width == 12 || data->width == 9 || data->width == 6 || data->width == 4) ? data->width : 16;
    size = data && data->count == 16 ? 16 : size;
    const double *numbers = tb_opengex_numbers(opengex->reader, structure, size);
    size_t rows = size == 16 ? 4 : size >= 9 ? 3 : 2;
    *map = TB_AFFINE_IDENTITY;
    for (size_t i = 0; numbers && i < size; i++) {
        size_t column = rows == 2 && i >= 4 ? 3 : i / rows;
        if (i % rows < 3) {
            map->columns[column][i % rows] = numbers[i];
        }
    }
    return numbers != NULL;
}

// Does nothing for a structure that is not a transform.
static bool apply_transform(opengex_reader *opengex, const tb_ddl *structure, tb_model_node *node) {
    static const struct {
        const char *identifier;
        bool (*read)(opengex_reader *, const tb_ddl *, tb_affine *);
    } transforms[] = {
        {"Transform", read_matrix},
        {"Translation", read_translation},
        {"Rotation", read_rotation},
        {"Scale", read_scale},
    };
    for (size_t i = 0; i < TB_COUNT(transforms); i++) {
        if (tb_ddl_is(structure, transforms[i].identifier)) {
            tb_affine map;
            if (!transforms[i].read(opengex, structure, &map)) {
                return false;
            }
            tb_affine *target = tb_ddl_number_property(structure, "object", 0) != 0 ? &node->mesh_local : &node->local;
            *target = tb_affine_mul(*target, map);
        }
    }
    return true;
}

static const tb_ddl *follow(const opengex_reader *opengex, const tb_ddl *holder, const char *identifier) {
    const char *reference = tb_ddl_first_text(holder);
    const tb_ddl *target = reference ? tb_ddl_resolve(&opengex->document, holder, reference) : NULL;
    return target && tb_ddl_is(target, identifier) ? target : NULL;
}

static bool read_geometry(opengex_reader *opengex, const tb_ddl *object) {
    tb_reader *reader = opengex->reader;
    tb_model_mesh mesh = {.name = object->name + 1};
    geometry made = {0};
    if (!tb_opengex_read_mesh(reader, object, opengex->model, &mesh) ||
        !tb_opengex_read_collision(reader, object, &made.physics) ||
        !tb_model_add_mesh(reader, opengex->model, &mesh, &made.mesh)) {
        return false;
    }
    return (tb_map_set(&opengex->made_from, (uintptr_t)object, (uint32_t)opengex->geometries.count) &&
            tb_push_in(reader->scratch, &opengex->geometries, made)) ||
           tb_fail_memory(reader->error);
}

static bool attach_object(opengex_reader *opengex, const tb_ddl *holder, tb_model_node *node) {
    const char *reference = tb_ddl_first_text(holder);
    if (reference && strcmp(reference, "null") == 0) {
        return true;
    }
    const tb_ddl *object = follow(opengex, holder, "GeometryObject");
    if (!object) {
        return tb_refuse_line(opengex->reader, holder->line, "there is no GeometryObject named \"%s\"",
                              reference ? reference : "");
    }
    if (tb_map_get(&opengex->made_from, (uintptr_t)object) == TB_NONE && !read_geometry(opengex, object)) {
        return false;
    }
    geometry made = opengex->geometries.items[tb_map_get(&opengex->made_from, (uintptr_t)object)];
    node->mesh = made.mesh;
    node->physics = made.physics;
    return true;
}

static tb_model_color diffuse_color(const tb_ddl *material) {
    for (const tb_ddl *child = material ? material->first_child : NULL; child; child = child->next) {
        const tb_ddl *data = tb_ddl_data(child);
        if (tb_ddl_is(child, "Color") && strcmp(tb_ddl_text_property(child, "attrib", ""), "diffuse") == 0 && data &&
            data->numbers && data->count >= 3) {
            return tb_color_from_linear(data->numbers);
        }
    }
    return (tb_model_color){0};
}

static bool read_node(opengex_reader *opengex, const tb_ddl *structure) {
    tb_reader *reader = opengex->reader;
    uint32_t parent = tb_map_get(&opengex->made_from, (uintptr_t)structure->parent);
    if (structure->parent != &opengex->document.root &&
        (parent == TB_NONE || tb_ddl_is(structure->parent, "GeometryObject"))) {
        return true; // it belongs to some application's extension
    }
    if (!tb_map_set(&opengex->made_from, (uintptr_t)structure, (uint32_t)opengex->model->nodes.count)) {
        return tb_fail_memory(reader->error);
    }
    tb_model_node *node =
        tb_model_add_node(reader, opengex->model, structure->name ? structure->name + 1 : NULL, parent);
    bool done = node != NULL;
    for (const tb_ddl *child = structure->first_child; done && child; child = child->next) {
        if (tb_ddl_is(child, "Name") && tb_ddl_first_text(child)) {
            node->name = tb_ddl_first_text(child);
        } else if (tb_ddl_is(child, "ObjectRef") && tb_ddl_is(structure, "GeometryNode")) {
            done = attach_object(opengex, child, node);
        } else if (tb_ddl_is(child, "MaterialRef") && !node->color.known) {
            node->color = diffuse_color(follow(opengex, child, "Material"));
        } else {
            done = apply_transform(opengex, child, node);
        }
    }
    return done;
}

bool tb_read_opengex(tb_reader *reader, tb_model *model) {
    opengex_reader opengex = {.reader = reader, .model = model, .radians_per_unit = 1};
    model->axes = TB_AFFINE_Z_UP_TO_Y_UP;
    bool done = tb_ddl_parse(reader, &opengex.document);
    for (const tb_ddl *top = opengex.document.root.first_child; done && top; top = top->next) {
        done = !tb_ddl_is(top, "Metric") || read_metric(&opengex, top);
    }
    for (size_t i = 0; done && i < opengex.document.structures.count; i++) {
        const tb_ddl *structure = opengex.document.structures.items[i];
        done = !is_one_of(structure->identifier, strlen(structure->identifier), node_kinds) ||
               read_node(&opengex, structure);
    }
    tb_ddl_free(&opengex.document);
    tb_map_free(&opengex.made_from);
    return done;
}
