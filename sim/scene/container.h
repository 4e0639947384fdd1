// The frame round a stored message, which shows what it is and whether it is whole. Numbers are little-endian.
//
//   8 bytes   the format's magic
//   4 bytes   the format's version
//   4 bytes   the payload's CRC-32, as in zlib
//   8 bytes   the payload's size
//   payload   the message in protobuf
#pragma once

#include "proto/codec.h"

typedef struct tb_container {
    const char *name; // for errors, such as "cooked scene"
    uint8_t magic[8]; // as in PNG, the first and last bytes show whether the file was mangled as text
    uint32_t version;
    const tb_message_type *type;
} tb_container;

// Whether `content` starts with the magic.
bool tb_container_matches(const tb_container *format, tb_bytes content);

// Checks the frame and decodes the message, which is then as untrusted as any other.
bool tb_container_open(const tb_container *format, tb_bytes content, tb_arena *arena, void *message, tb_error *error);

bool tb_container_seal(const tb_container *format, const void *message, tb_arena *arena, tb_bytes *content,
                       tb_error *error);
