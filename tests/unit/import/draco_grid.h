// Test data from Draco's own encoder.
#pragma once

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

// A square of `side` by `side` unit cells in the plane z = 0, whose positions have the unique id 7. The caller frees
// it.
uint8_t *encode_draco_grid(uint32_t side, size_t *size);

#ifdef __cplusplus
}
#endif
