// Assimp's C functions. The library is loaded when a file first needs it, since it is larger than all the rest of the
// program and most runs never do.
#pragma once

#include "sim/base/error.h"

#include <assimp/cimport.h>
#include <assimp/material.h>

#define TB_ASSIMP_FUNCTIONS(X)                                                                                         \
    X(aiCreatePropertyStore)                                                                                           \
    X(aiSetImportPropertyInteger)                                                                                      \
    X(aiReleasePropertyStore)                                                                                          \
    X(aiImportFileExWithProperties)                                                                                    \
    X(aiReleaseImport)                                                                                                 \
    X(aiGetErrorString)                                                                                                \
    X(aiGetMaterialString)                                                                                             \
    X(aiGetMaterialColor)

typedef struct tb_assimp {
#define TB_ASSIMP_POINTER(name) __typeof__(name) *(name);
    TB_ASSIMP_FUNCTIONS(TB_ASSIMP_POINTER)
#undef TB_ASSIMP_POINTER
} tb_assimp;

// It stays loaded. NULL is an error, which is the same on every call.
const tb_assimp *tb_load_assimp(tb_error *error);
