// The fuzz targets. Each takes any bytes, and aborts if Tumble breaks a promise over them.
#pragma once

#include "proto/codec.h"

// How an input is laid out, for the mutator.
typedef enum fuzz_layout {
    FUZZ_TEXT,
    FUZZ_JSON,   // messages in JSON, with FUZZ_SEPARATOR between them
    FUZZ_SEALED, // a container; see sim/scene/container.h
    FUZZ_FRAMED, // messages in protobuf, each behind its length
} fuzz_layout;

#define FUZZ_SEPARATOR "\n---\n"

typedef tb_bytes fuzz_converter(tb_bytes source, tb_arena *arena);

typedef struct fuzz_target {
    const char *name;
    bool (*run)(tb_bytes input, tb_arena *arena); // whether the input was accepted
    fuzz_layout layout;
    const tb_message_type *types[2]; // that its messages may have
    fuzz_converter *from_own_seed;   // NULL if the files of seeds/NAME are inputs as they stand
    fuzz_converter *from_scene;      // makes a seed from each of scene_json's; may be NULL
} fuzz_target;

extern const fuzz_target fuzz_scene_json, fuzz_gltf, fuzz_opengex, fuzz_mesh, fuzz_cooked, fuzz_checkpoint,
    fuzz_recording, fuzz_http, fuzz_protobuf, fuzz_udp, fuzz_compact;

// Ends with NULL.
extern const fuzz_target *const fuzz_targets[];

// Call it first. A server starts its own program again as the importer, and that child must do nothing.
void fuzz_start(int argc, char **argv);

bool fuzz_run(const fuzz_target *target, tb_bytes input);

typedef void fuzz_visitor(const fuzz_target *target, const char *name, tb_bytes input);

// These two return how many there were. Cases are inputs that once broke something.
size_t fuzz_each_seed(const fuzz_target *target, fuzz_visitor *visit);
size_t fuzz_each_case(const fuzz_target *target, fuzz_visitor *visit);
