#include "sim/import/opengex_object.h"

#include "sim/import/faces.h"

#include <math.h>

const double *tb_opengex_numbers(tb_reader *reader, const tb_ddl *structure, size_t count) {
    const tb_ddl *data = tb_ddl_data(structure);
    size_t given = data && data->numbers ? data->count : 0;
    if (!data || given != count) {
        (void)tb_refuse_line(reader, structure->line, "this %s needs %zu number%s, but has %zu", structure->identifier,
                             count, count == 1 ? "" : "s", given);
        return NULL;
    }
    return data->numbers;
}

static bool holds_positions(const tb_ddl *array) {
    const char *attribute = tb_ddl_text_property(array, "attrib", "");
    return tb_ddl_is(array, "VertexArray") &&
           (strcmp(attribute, "position") == 0 || strcmp(attribute, "position[0]") == 0) &&
           tb_ddl_number_property(array, "morph", 0) == 0 && tb_ddl_number_property(array, "index", 0) == 0;
}

static bool read_positions(tb_reader *reader, const tb_ddl *level, tb_model_mesh *mesh) {
    const tb_ddl *array = level->first_child;
    while (array && !holds_positions(array)) {
        array = array->next;
    }
    if (!array) {
        return tb_refuse_line(reader, level->line, "the Mesh has no VertexArray of positions");
    }
    const tb_ddl *data = tb_ddl_data(array);
    if (!data || !data->numbers || data->width < 2 || data->width > 4) {
        return tb_refuse_line(reader, array->line, "positions must be of a type such as float[3]");
    }
    size_t count = data->count / data->width;
    mesh->vertices.items = TB_NEW(reader->scratch, double, 3 * count);
    if (!mesh->vertices.items) {
        return tb_fail_memory(reader->error);
    }
    for (size_t i = 0; i < count; i++) {
        for (size_t axis = 0; axis < 3; axis++) {
            mesh->vertices.items[mesh->vertices.count++] =
                axis < data->width ? data->numbers[i * data->width + axis] : 0;
        }
    }
    return true;
}

static bool read_indices(tb_reader *reader, const tb_ddl *array, tb_topology topology, tb_model_mesh *mesh) {
    const tb_ddl *data = tb_ddl_data(array);
    if (!data || !data->numbers) {
        return tb_refuse(reader, "the IndexArray holds no integers");
    }
    uint32_t *corners = TB_NEW(reader->scratch, uint32_t, data->count);
    if (!corners) {
        return tb_fail_memory(reader->error);
    }
    double restart = topology == TB_TRIANGLE_STRIP ? tb_ddl_number_property(array, "restart", NAN) : NAN;
    size_t vertex_count = mesh->vertices.count / 3;
    size_t first_new = mesh->indices.count;
    size_t count = 0;
    for (size_t i = 0; i <= data->count; i++) {
        double index = i < data->count ? data->numbers[i] : 0;
        if (i == data->count || index == restart) {
            if (!tb_add_faces(reader, mesh, topology, corners, count)) {
                return false;
            }
            count = 0;
        } else if (index >= 0 && index < (double)vertex_count && index == floor(index)) {
            corners[count++] = (uint32_t)index;
        } else {
            return tb_refuse(reader, "index %.17g is out of range: the mesh has %zu vertices", index, vertex_count);
        }
    }
    bool clockwise = strcmp(tb_ddl_text_property(array, "front", "ccw"), "cw") == 0;
    for (size_t i = first_new; clockwise && i < mesh->indices.count; i += 3) {
        uint32_t second = mesh->indices.items[i + 1];
        mesh->indices.items[i + 1] = mesh->indices.items[i + 2];
        mesh->indices.items[i + 2] = second;
    }
    return true;
}

static bool use_vertices_in_order(tb_reader *reader, tb_topology topology, tb_model_mesh *mesh) {
    size_t count = mesh->vertices.count / 3;
    uint32_t *corners = TB_NEW(reader->scratch, uint32_t, count);
    if (!corners) {
        return tb_fail_memory(reader->error);
    }
    for (size_t i = 0; i < count; i++) {
        corners[i] = (uint32_t)i;
    }
    return tb_add_faces(reader, mesh, topology, corners, count);
}

static bool read_faces(tb_reader *reader, const tb_ddl *level, tb_topology topology, tb_model_mesh *mesh) {
    bool indexed = false;
    for (const tb_ddl *array = level->first_child; array; array = array->next) {
        if (tb_ddl_is(array, "IndexArray")) {
            indexed = true;
            if (!read_indices(reader, array, topology, mesh)) {
                reader->error_line = array->line;
                return false;
            }
        }
    }
    if (!indexed && !use_vertices_in_order(reader, topology, mesh)) {
        reader->error_line = level->line;
        return false;
    }
    return true;
}

static bool read_level(tb_reader *reader, const tb_ddl *level, tb_model_mesh *mesh) {
    static const struct {
        const char *name;
        bool has_faces;
        tb_topology topology;
    } primitives[] = {
        {"triangles", true, TB_TRIANGLES},
        {"triangle_strip", true, TB_TRIANGLE_STRIP},
        {"quads", true, TB_QUADS},
        {.name = "points"},
        {.name = "lines"},
        {.name = "line_strip"},
    };
    const char *primitive = tb_ddl_text_property(level, "primitive", "triangles");
    for (size_t i = 0; i < TB_COUNT(primitives); i++) {
        if (strcmp(primitive, primitives[i].name) == 0) {
            return !primitives[i].has_faces ||
                   (read_positions(reader, level, mesh) && read_faces(reader, level, primitives[i].topology, mesh));
        }
    }
    return tb_refuse_line(reader, level->line, "unknown primitive \"%s\"", primitive);
}

// Of the object's meshes whose `lod` is above a number, the first with the lowest.
static const tb_ddl *level_after(const tb_ddl *object, double *lod) {
    const tb_ddl *level = NULL;
    double least = INFINITY;
    for (const tb_ddl *child = object->first_child; child; child = child->next) {
        double number = tb_ddl_number_property(child, "lod", 0);
        if (tb_ddl_is(child, "Mesh") && number > *lod && number < least) {
            level = child;
            least = number;
        }
    }
    *lod = least;
    return level;
}

bool tb_opengex_read_mesh(tb_reader *reader, const tb_ddl *object, tb_model *model, tb_model_mesh *mesh) {
    double lod = -INFINITY;
    const tb_ddl *level = level_after(object, &lod);
    bool done = !level || read_level(reader, level, mesh);
    for (level = level_after(object, &lod); done && level; level = level_after(object, &lod)) {
        tb_model_mesh coarse = {.name = mesh->name};
        tb_model_part part = {.map = TB_AFFINE_IDENTITY};
        done = read_level(reader, level, &coarse) && tb_model_add_mesh(reader, model, &coarse, &part.mesh) &&
               (coarse.indices.count == 0 || tb_push_in(reader->scratch, &mesh->lods, part) ||
                tb_fail_memory(reader->error));
    }
    return done;
}

// Each of these is false if its numbers describe no solid.
static bool make_sphere(const double *numbers, tb_msg_Collider *collider) {
    collider->which_shape = tb_msg_Collider_sphere_tag;
    collider->shape.sphere.radius = (float)numbers[0];
    return numbers[0] > 0;
}

static bool make_box(const double *numbers, tb_msg_Collider *collider) {
    // A floor is often given no thickness at all, which the extension's own engine accepts.
    static const double thinnest_half_extent = 1e-4;
    double largest = fmax(numbers[0], fmax(numbers[1], numbers[2]));
    collider->which_shape = tb_msg_Collider_box_tag;
    collider->shape.box.half_extents_count = 3;
    for (int i = 0; i < 3; i++) {
        collider->shape.box.half_extents[i] = (float)(numbers[i] == 0 ? thinnest_half_extent * largest : numbers[i]);
    }
    return largest > 0 && numbers[0] >= 0 && numbers[1] >= 0 && numbers[2] >= 0;
}

static bool make_plane(const double *numbers, tb_msg_Collider *collider) {
    double length = sqrt(numbers[0] * numbers[0] + numbers[1] * numbers[1] + numbers[2] * numbers[2]);
    if (!(length > 0)) {
        return false;
    }
    collider->which_shape = tb_msg_Collider_plane_tag;
    collider->shape.plane.normal_count = 3;
    for (int i = 0; i < 3; i++) {
        collider->shape.plane.normal[i] = (float)(numbers[i] / length);
    }
    collider->shape.plane.offset = (float)(numbers[3] / length);
    return true;
}

// The extension comes from GameEngineFromScratch, where a sphere is a moving body of 1 kg and the rest stand still.
typedef struct collision_shape {
    const char *name;
    size_t number_count;
    const char *needs;
    bool (*make)(const double *numbers, tb_msg_Collider *collider);
    tb_msg_Body body;
} collision_shape;

static const collision_shape collision_shapes[] = {
    {"sphere", 1, "a radius above 0", make_sphere, {.type = tb_msg_Body_Type_DYNAMIC, .has_mass = true, .mass = 1}},
    {"box", 3, "three positive half extents", make_box, {.type = tb_msg_Body_Type_STATIC}},
    {"plane", 4, "a normal that is not zero, and an offset", make_plane, {.type = tb_msg_Body_Type_STATIC}},
};

static bool read_shape(tb_reader *reader, const tb_ddl *extension, const collision_shape *shape,
                       const tb_msg_Body **physics) {
    const tb_ddl *data = extension->last_child;
    tb_msg_Collider collider = {0};
    if (!data->numbers || data->count != shape->number_count || !shape->make(data->numbers, &collider)) {
        return tb_refuse_line(reader, extension->line, "a collision %s needs %s", shape->name, shape->needs);
    }
    tb_msg_Body *body = tb_arena_copy(reader->scratch, &shape->body, sizeof shape->body);
    *physics = body;
    return (body && tb_push_in(reader->scratch, &body->colliders, collider)) || tb_fail_memory(reader->error);
}

bool tb_opengex_read_collision(tb_reader *reader, const tb_ddl *object, const tb_msg_Body **physics) {
    const tb_ddl *extension = object->first_child;
    while (extension && !(tb_ddl_is(extension, "Extension") &&
                          strcmp(tb_ddl_text_property(extension, "type", ""), "collision") == 0)) {
        extension = extension->next;
    }
    if (!extension) {
        return true;
    }
    const char *name = tb_ddl_first_text(extension);
    for (size_t i = 0; name && i < TB_COUNT(collision_shapes); i++) {
        if (strcmp(name, collision_shapes[i].name) == 0) {
            return read_shape(reader, extension, &collision_shapes[i], physics);
        }
    }
    tb_reader_warn(reader, "line %zu: unknown collision shape \"%s\"; collision is generated from the mesh instead",
                   extension->line, name ? name : "");
    return true;
}
