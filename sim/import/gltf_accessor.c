// The way from a glTF accessor through its buffer view to a buffer, with every range checked.
#include "sim/import/gltf.h"

#include <math.h>
#include <meshoptimizer.h>

enum {
    // These two stop a few bytes of JSON from asking for gigabytes.
    MOST_ELEMENTS_WITHOUT_DATA = 1 << 22,
    BEST_MESHOPT_RATIO = 1024,
};

// How an array of elements lies in a buffer view.
typedef struct layout {
    tb_number_type component;
    bool normalized;
    size_t width;
} layout;

static bool load_buffer(tb_gltf *gltf, uint32_t index) {
    tb_reader *reader = gltf->reader;
    tb_bytes *bytes = &gltf->buffer_bytes[index];
    const char *uri = tb_gltf_text(gltf->buffers.items[index], "uri", NULL);
    size_t stated = 0;
    if (!tb_gltf_size(gltf, gltf->buffers.items[index], "byteLength", &stated)) {
        return false;
    }
    if (!uri && (index > 0 || !gltf->binary_chunk.data)) {
        return tb_refuse(reader, "it has no uri");
    }
    *bytes = gltf->binary_chunk;
    if (uri && !tb_files_read(&reader->files, uri, reader->scratch, bytes, reader->error)) {
        return false;
    }
    return bytes->size >= stated ||
           tb_refuse(reader, "it is cut short: it has %zu of its %zu bytes", bytes->size, stated);
}

// The bytes that the `buffer`, `byteOffset` and `byteLength` members of an object mark out.
static bool read_range(tb_gltf *gltf, const cJSON *object, tb_bytes *bytes) {
    uint32_t index = 0;
    size_t offset = 0;
    size_t length = 0;
    if (!tb_gltf_index(gltf, tb_gltf_member(object, "buffer"), &gltf->buffers, &index) ||
        !tb_gltf_size(gltf, object, "byteOffset", &offset) || !tb_gltf_size(gltf, object, "byteLength", &length)) {
        return false;
    }
    const tb_bytes *buffer = &gltf->buffer_bytes[index];
    if (!buffer->data && !load_buffer(gltf, index)) {
        return tb_fail_at(gltf->reader->error, "buffers[%u]", index);
    }
    if (offset > buffer->size || length > buffer->size - offset) {
        return tb_refuse(gltf->reader, "its range of %zu bytes from %zu runs past the buffer's %zu", length, offset,
                         buffer->size);
    }
    *bytes = (tb_bytes){buffer->data + offset, length};
    return true;
}

// The library asserts on sizes that the extension forbids, so they are checked first.
static bool decode_meshopt(const char *mode, tb_bytes packed, size_t count, size_t stride, void *out) {
    if (strcmp(mode, "ATTRIBUTES") == 0) {
        return stride % 4 == 0 && meshopt_decodeVertexBuffer(out, count, stride, packed.data, packed.size) == 0;
    }
    if (stride != 2 && stride != 4) {
        return false;
    }
    if (strcmp(mode, "TRIANGLES") == 0) {
        return count % 3 == 0 && meshopt_decodeIndexBuffer(out, count, stride, packed.data, packed.size) == 0;
    }
    return strcmp(mode, "INDICES") == 0 &&
           meshopt_decodeIndexSequence(out, count, stride, packed.data, packed.size) == 0;
}

static bool unfilter_meshopt(const char *filter, size_t count, size_t stride, void *data) {
    if (strcmp(filter, "EXPONENTIAL") == 0 && stride % 4 == 0) {
        meshopt_decodeFilterExp(data, count, stride);
    } else if (strcmp(filter, "QUATERNION") == 0 && stride == 8) {
        meshopt_decodeFilterQuat(data, count, stride);
    } else if (strcmp(filter, "OCTAHEDRAL") == 0 && (stride == 4 || stride == 8)) {
        meshopt_decodeFilterOct(data, count, stride);
    } else {
        return strcmp(filter, "NONE") == 0;
    }
    return true;
}

static bool decompress_view(tb_gltf *gltf, const cJSON *compression, tb_bytes *bytes) {
    tb_bytes packed;
    size_t count = 0;
    size_t stride = 0;
    if (!read_range(gltf, compression, &packed) || !tb_gltf_size(gltf, compression, "count", &count) ||
        !tb_gltf_size(gltf, compression, "byteStride", &stride)) {
        return false;
    }
    if (stride == 0 || stride > 256 || count * stride / BEST_MESHOPT_RATIO > packed.size) {
        return tb_refuse(gltf->reader, "its meshopt data cannot hold %zu elements of %zu bytes", count, stride);
    }
    uint8_t *data = TB_NEW(gltf->reader->scratch, uint8_t, count * stride);
    if (!data) {
        return tb_fail_memory(gltf->reader->error);
    }
    *bytes = (tb_bytes){data, count * stride};
    return (decode_meshopt(tb_gltf_text(compression, "mode", ""), packed, count, stride, data) &&
            unfilter_meshopt(tb_gltf_text(compression, "filter", "NONE"), count, stride, data)) ||
           tb_refuse(gltf->reader, "its meshopt data is damaged, or of a later version than this build decodes");
}

bool tb_gltf_view(tb_gltf *gltf, const cJSON *user, tb_bytes *bytes, size_t *stride) {
    uint32_t index = 0;
    if (!tb_gltf_index(gltf, tb_gltf_member(user, "bufferView"), &gltf->views, &index)) {
        return false;
    }
    const cJSON *view = gltf->views.items[index];
    const cJSON *compression = tb_gltf_extension(view, "EXT_meshopt_compression");
    compression = compression ? compression : tb_gltf_extension(view, "KHR_meshopt_compression");
    tb_bytes *loaded = &gltf->view_bytes[index];
    *stride = 0;
    bool done =
        tb_gltf_size(gltf, view, "byteStride", stride) &&
        (loaded->data || (compression ? decompress_view(gltf, compression, loaded) : read_range(gltf, view, loaded)));
    *bytes = *loaded;
    return done || tb_fail_at(gltf->reader->error, "bufferViews[%u]", index);
}

static bool read_component_type(tb_gltf *gltf, const cJSON *object, tb_number_type *type) {
    static const struct {
        size_t code;
        tb_number_type type;
    } types[] = {
        {5120, {TB_SIGNED, 1}}, {5121, {TB_UNSIGNED, 1}}, {5122, {TB_SIGNED, 2}},   {5123, {TB_UNSIGNED, 2}},
        {5124, {TB_SIGNED, 4}}, {5125, {TB_UNSIGNED, 4}}, {5126, {TB_FLOATING, 4}}, {5130, {TB_FLOATING, 8}},
    };
    size_t code = 0;
    if (!tb_gltf_size(gltf, object, "componentType", &code)) {
        return false;
    }
    for (size_t i = 0; i < TB_COUNT(types); i++) {
        if (types[i].code == code) {
            *type = types[i].type;
            return true;
        }
    }
    return tb_refuse(gltf->reader, "unknown componentType %zu", code);
}

static double read_component(const uint8_t *bytes, const layout *format) {
    tb_number_type type = format->component;
    double value = tb_read_number(bytes, type);
    if (!format->normalized || type.kind == TB_FLOATING) {
        return value;
    }
    uint64_t largest = (UINT64_C(1) << (8 * type.size - (type.kind == TB_SIGNED))) - 1;
    return fmax(value / (double)largest, -1);
}

// Reads `values->count` elements from the `bufferView` and `byteOffset` of `user`.
static bool read_elements(tb_gltf *gltf, const cJSON *user, const layout *format, tb_gltf_values *values) {
    tb_bytes view;
    size_t stride = 0;
    size_t offset = 0;
    if (!tb_gltf_view(gltf, user, &view, &stride) || !tb_gltf_size(gltf, user, "byteOffset", &offset)) {
        return false;
    }
    size_t element = format->width * format->component.size;
    stride = stride ? stride : element;
    if (stride < element) {
        return tb_refuse(gltf->reader, "a byteStride of %zu is less than its elements' %zu bytes", stride, element);
    }
    if (values->count > 0 &&
        (offset + element > view.size || values->count - 1 > (view.size - offset - element) / stride)) {
        return tb_refuse(gltf->reader, "its %zu elements run past the buffer view's %zu bytes", values->count,
                         view.size);
    }
    values->numbers = calloc(values->count * format->width + 1, sizeof(double));
    if (!values->numbers) {
        return tb_fail_memory(gltf->reader->error);
    }
    for (size_t i = 0; i < values->count; i++) {
        for (size_t j = 0; j < format->width; j++) {
            double number = read_component(view.data + offset + i * stride + j * format->component.size, format);
            if (!isfinite(number)) {
                return tb_refuse(gltf->reader, "element %zu is not finite (NaN or infinity)", i);
            }
            values->numbers[i * format->width + j] = number;
        }
    }
    return true;
}

static bool apply_sparse(tb_gltf *gltf, const cJSON *sparse, const layout *format, tb_gltf_values *values) {
    const cJSON *indices = tb_gltf_member(sparse, "indices");
    layout index_format = {.width = 1};
    tb_gltf_values places = {0};
    bool done = tb_gltf_size(gltf, sparse, "count", &places.count);
    tb_gltf_values replacements = {.count = places.count};
    done = done && read_component_type(gltf, indices, &index_format.component) &&
           read_elements(gltf, indices, &index_format, &places) &&
           read_elements(gltf, tb_gltf_member(sparse, "values"), format, &replacements);
    for (size_t i = 0; done && i < places.count; i++) {
        double place = places.numbers[i];
        if (place >= 0 && place < (double)values->count) {
            memcpy(&values->numbers[(size_t)place * format->width], &replacements.numbers[i * format->width],
                   format->width * sizeof(double));
        } else {
            done = tb_refuse(gltf->reader, "index %.17g is out of range: there are %zu elements", place, values->count);
        }
    }
    free(places.numbers);
    free(replacements.numbers);
    return done || tb_fail_at(gltf->reader->error, "sparse");
}

static bool read_accessor(tb_gltf *gltf, const cJSON *accessor, size_t width, tb_gltf_values *values) {
    static const char *const type_names[] = {"", "SCALAR", "VEC2", "VEC3", "VEC4"};
    const char *type = tb_gltf_text(accessor, "type", "");
    if (strcmp(type, type_names[width]) != 0) {
        return tb_refuse(gltf->reader, "its type is \"%s\", but %s is needed", type, type_names[width]);
    }
    layout format = {.normalized = cJSON_IsTrue(tb_gltf_member(accessor, "normalized")), .width = width};
    if (!read_component_type(gltf, accessor, &format.component) ||
        !tb_gltf_size(gltf, accessor, "count", &values->count)) {
        return false;
    }
    if (values->count == 0 && !tb_gltf_member(accessor, "count")) {
        return tb_refuse(gltf->reader, "it has no count");
    }
    if (tb_gltf_member(accessor, "bufferView")) {
        if (!read_elements(gltf, accessor, &format, values)) {
            return false;
        }
    } else if (values->count > MOST_ELEMENTS_WITHOUT_DATA) {
        return tb_fail(gltf->reader->error, TB_TOO_LARGE, "it has %zu elements but no bufferView", values->count);
    } else {
        values->numbers = calloc(values->count * width + 1, sizeof(double));
    }
    if (!values->numbers) {
        return tb_fail_memory(gltf->reader->error);
    }
    const cJSON *sparse = tb_gltf_member(accessor, "sparse");
    return !sparse || apply_sparse(gltf, sparse, &format, values);
}

bool tb_gltf_read_accessor(tb_gltf *gltf, const cJSON *reference, size_t width, tb_gltf_values *values) {
    *values = (tb_gltf_values){0};
    uint32_t index = 0;
    return tb_gltf_index(gltf, reference, &gltf->accessors, &index) &&
           (read_accessor(gltf, gltf->accessors.items[index], width, values) ||
            tb_fail_at(gltf->reader->error, "accessors[%u]", index));
}
