// A cooked scene as a self-contained `.tumble` file: a tumble.v1.Scene in a container.
#pragma once

#include "proto/codec.h"

// Whether `content` starts as a cooked file does.
bool tb_is_cooked_file(tb_bytes content);

// Checks the container and decodes the scene, which is then as untrusted as any other.
bool tb_decode_cooked_file(tb_bytes content, tb_arena *arena, tb_msg_Scene *scene, tb_error *error);

bool tb_encode_cooked_file(const tb_msg_Scene *scene, tb_arena *arena, tb_bytes *content, tb_error *error);
