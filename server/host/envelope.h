// What passes between the server and an importer: a short message, then a file.
//
//   the message's size, in four bytes | the message | the file, to the end of the stream
//
// To the importer go a ClientMessage, which is a PutWorld or a PutAsset without its file, and the upload. Back come a
// byte for each percentage that the cook reaches, a byte for the outcome, and then an envelope: a ServerMessage, which
// is an error or a WorldInfo that holds the warnings, and the cooked file. Both ends are one executable, so there is no
// version.
#pragma once

#include "proto/codec.h"

// The hidden subcommand that runs an importer. Its one argument is a thread count.
#define TB_IMPORTER_COMMAND "import-upload"

enum {
    TB_IMPORTER_ALL_DONE = 100, // the last percentage
    TB_IMPORTER_COOKED,
    TB_IMPORTER_FAILED,
};

// All that goes before the file.
bool tb_envelope_head(const tb_message_type *type, const void *message, tb_arena *arena, tb_bytes *head,
                      tb_error *error);

// `file` points into `envelope`.
bool tb_envelope_open(tb_bytes envelope, const tb_message_type *type, tb_arena *arena, void *message, tb_bytes *file,
                      tb_error *error);
