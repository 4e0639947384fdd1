// Where a world is: tcp://HOST[:PORT][/WORLD], or the same with udp://.
#pragma once

#include "sim/base/error.h"

#include <stdint.h>

enum {
    TB_DEFAULT_GAME_PORT = 7401
};

typedef struct tb_address {
    char host[256]; // a name, or an IPv4 or IPv6 address without brackets
    uint16_t port;
    char world[256]; // empty if the URL names none
    bool has_udp;    // the session is TCP all the same, and compact poses go beside it by UDP when they can
} tb_address;

// An IPv6 address goes in brackets, and %XX escapes are decoded. Another scheme is TB_UNSUPPORTED.
bool tb_address_parse(const char *url, tb_address *address, tb_error *error);
