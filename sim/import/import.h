// Reads a scene file of any supported format into a Scene.
#pragma once

#include "proto/codec.h"
#include "sim/shape/shape.h"

// Gives `collider` the shape and pose of the tightest primitive of one kind round some points.
typedef bool tb_primitive_fitter(tb_shape_kind kind, const tb_vec3 *points, size_t count, tb_msg_Collider *collider,
                                 tb_error *error);

typedef struct tb_import_source {
    const char *name; // for messages, and a hint at the format; may be NULL
    tb_bytes content;
    const char *folder;       // where the files that it names are; NULL for an upload, which sees only its own zip
    tb_primitive_fitter *fit; // the cooker's; without it, a mesh that is named as a primitive becomes a hull
} tb_import_source;

// Receives one line for each thing that was read in a way that the user may not expect.
typedef struct tb_warnings {
    void (*add)(void *context, const char *message);
    void *context;
} tb_warnings;

// Loads the libraries that some formats need, for a process that is about to lose the right to open files.
void tb_preload_import_libraries(void);

// The scene is in metres with +Y up, has the options applied and names no file; it has yet to be cooked.
// An error names the file, the place and the cause.
bool tb_import(const tb_import_source *source, const tb_msg_ImportOptions *options, tb_warnings warnings,
               tb_arena *arena, tb_msg_Scene *scene, tb_error *error);
