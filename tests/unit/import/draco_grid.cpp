#include "tests/unit/import/draco_grid.h"

#include <cstdlib>
#include <cstring>
#include <draco/compression/encode.h>

uint8_t *encode_draco_grid(uint32_t side, size_t *size) {
    uint32_t row = side + 1;
    draco::Mesh mesh;
    mesh.set_num_points(row * row);
    draco::GeometryAttribute layout;
    layout.Init(draco::GeometryAttribute::POSITION, nullptr, 3, draco::DT_FLOAT32, false, 3 * sizeof(float), 0);
    draco::PointAttribute *positions = mesh.attribute(mesh.AddAttribute(layout, true, row * row));
    positions->set_unique_id(7);
    for (uint32_t i = 0; i < row * row; i++) {
        uint32_t x = i % row;
        uint32_t y = i / row;
        const float point[3] = {static_cast<float>(x), static_cast<float>(y), 0};
        positions->SetAttributeValue(draco::AttributeValueIndex(i), point);
        if (x < side && y < side) {
            draco::PointIndex corner(i);
            mesh.AddFace({corner, corner + 1, corner + row + 1});
            mesh.AddFace({corner, corner + row + 1, corner + row});
        }
    }
    draco::EncoderBuffer buffer;
    *size = draco::Encoder().EncodeMeshToBuffer(mesh, &buffer).ok() ? buffer.size() : 0;
    return static_cast<uint8_t *>(std::memcpy(std::malloc(*size + 1), buffer.data(), *size));
}
