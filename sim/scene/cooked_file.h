// A cooked scene as a self-contained `.tumble` file. Numbers are little-endian.
//
//   8 bytes   0x89 "TUMBLE" 0x0A
//   4 bytes   the format's version: 1
//   4 bytes   the payload's CRC-32, as in zlib
//   8 bytes   the payload's size
//   payload   a tumble.v1.Scene in protobuf
#pragma once

#include "proto/codec.h"

// Whether `content` starts as a cooked file does.
bool tb_is_cooked_file(tb_bytes content);

// Checks the envelope and decodes the scene, which is then as untrusted as any other.
bool tb_decode_cooked_file(tb_bytes content, tb_arena *arena, tb_msg_Scene *scene, tb_error *error);

bool tb_encode_cooked_file(const tb_msg_Scene *scene, tb_arena *arena, tb_bytes *content, tb_error *error);
