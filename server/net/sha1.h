// SHA-1 (FIPS 180-4), for the WebSocket handshake alone, which uses it as a checksum. It protects nothing.
#pragma once

#include "sim/base/array.h"

enum {
    TB_SHA1_SIZE = 20
};

void tb_sha1(tb_bytes input, uint8_t digest[TB_SHA1_SIZE]);
