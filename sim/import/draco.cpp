#include "sim/import/draco.h"

#include <cstdio>
#include <cstdlib>
#include <draco/compression/decode.h>
#include <stdexcept>

namespace {

double *allocate(size_t count) {
    auto *numbers = static_cast<double *>(std::calloc(count + 1, sizeof(double)));
    if (!numbers) {
        throw std::bad_alloc();
    }
    return numbers;
}

void copy_positions(const draco::Mesh &source, const draco::PointAttribute &positions, tb_draco_mesh *mesh) {
    mesh->vertex_count = source.num_points();
    mesh->positions = allocate(3 * mesh->vertex_count);
    for (uint32_t i = 0; i < source.num_points(); i++) {
        draco::AttributeValueIndex value = positions.mapped_index(draco::PointIndex(i));
        if (value.value() >= positions.size() || !positions.ConvertValue(value, 3, &mesh->positions[3 * size_t{i}])) {
            throw std::runtime_error("a vertex has no position");
        }
    }
}

void copy_indices(const draco::Mesh &source, tb_draco_mesh *mesh) {
    mesh->index_count = 3 * size_t{source.num_faces()};
    mesh->indices = allocate(mesh->index_count);
    for (size_t i = 0; i < mesh->index_count; i++) {
        mesh->indices[i] = source.face(draco::FaceIndex(static_cast<uint32_t>(i / 3)))[i % 3].value();
    }
}

void decode(const uint8_t *packed, size_t size, uint32_t attribute, bool normalized, tb_draco_mesh *mesh) {
    draco::DecoderBuffer buffer;
    buffer.Init(reinterpret_cast<const char *>(packed), size);
    draco::Mesh source;
    draco::Status status = draco::Decoder().DecodeBufferToGeometry(&buffer, &source);
    if (!status.ok()) {
        throw std::runtime_error(status.error_msg_string());
    }
    int index = source.GetAttributeIdByUniqueId(attribute);
    if (index < 0 || source.attribute(index)->num_components() != 3) {
        throw std::runtime_error("it lacks the attribute that POSITION names");
    }
    source.attribute(index)->set_normalized(normalized);
    copy_positions(source, *source.attribute(index), mesh);
    copy_indices(source, mesh);
}

} // namespace

void tb_decode_draco(const uint8_t *packed, size_t size, uint32_t attribute, bool normalized, tb_draco_mesh *mesh) {
    *mesh = {};
    try {
        decode(packed, size, attribute, normalized, mesh);
    } catch (const std::exception &problem) {
        mesh->lacks_memory = dynamic_cast<const std::bad_alloc *>(&problem) != nullptr;
        std::snprintf(mesh->failure, sizeof mesh->failure, "%s", *problem.what() ? problem.what() : "no cause given");
    }
}
