// Mends the checksums and signatures that would keep a mutated input from the parser behind them.
#pragma once

#include "proto/codec.h"

enum {
    FUZZ_HEADER_SIZE = 24 // of a container
};

#define FUZZ_ADMIN_TOKEN "the admin's token, which is long enough to sign with"

// The type of a container's payload, by its magic. NULL if it is no container.
const tb_message_type *fuzz_payload_type(tb_bytes container);

// A copy whose header has the right size and checksum. A checkpoint with a fine grid, which would take minutes to
// restore here, is cut short instead.
tb_bytes fuzz_reseal(tb_bytes container, tb_arena *arena);

// The same for a recording and all the containers within it, and the keys of its meshes.
tb_bytes fuzz_reseal_recording(tb_bytes container, tb_arena *arena);

// Makes a signed token from its header's JSON and its claims' JSON, which follow one another.
const char *fuzz_sign(tb_bytes header_and_claims, tb_arena *arena);
