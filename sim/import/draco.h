// Google's Draco decoder, which has no C interface of its own.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

// The caller frees both arrays, even on failure.
typedef struct tb_draco_mesh {
    double *positions; // x, y, z of each
    size_t vertex_count;
    double *indices; // three for each triangle, as an accessor would give them
    size_t index_count;
    char failure[160]; // empty on success
    bool lacks_memory;
} tb_draco_mesh;

// `attribute` is the unique id of the positions. `normalized` tells how to read them if they are integers.
void tb_decode_draco(const uint8_t *packed, size_t size, uint32_t attribute, bool normalized, tb_draco_mesh *mesh);

#ifdef __cplusplus
}
#endif
