// A slow, lossy network on loopback, on a thread of its own. Each lane carries one client's TCP and UDP to a server.
//
// tests/relay.py does more, but would take most of a core for a match's datagrams.
#pragma once

#include "sim/base/error.h"

#include <stddef.h>
#include <stdint.h>

typedef struct network network;

typedef struct weather {
    double round_trip; // seconds
    double loss;       // each way; a lost piece of a TCP stream comes a round trip late, and holds up those behind it
    uint64_t seed;
} weather;

// Totals over all lanes, of what was sent, lost or not.
typedef struct traffic {
    uint64_t bytes_up, bytes_down;
    double processor_seconds;
} traffic;

// It lasts as long as the process. NULL on failure.
network *network_start(uint16_t server_port, size_t lane_count, weather forecast, tb_error *error);

uint16_t network_port(const network *self, size_t index);
traffic network_traffic(const network *self);
