// The table of HTTP's routes, and what each makes of its parameters and headers. For the router alone.
#pragma once

#include "server/net/router.h"

typedef struct tb_routing {
    const tb_site *site;
    const tb_http_head *head;
    tb_request *request;
    tb_route_plan *plan;
    tb_error *error;
    char *path, *query;
} tb_routing;

// How a client shows its token.
typedef enum tb_guard {
    TB_BY_HEADER,
    TB_BY_HEADER_OR_HELLO, // a browser cannot put a header on a WebSocket
    TB_OPEN_TO_ALL,
} tb_guard;

typedef struct tb_route {
    const char *method;
    const char *pattern; // '*' stands for a world's name, and a second one for an asset's or a player's
    pb_size_t request;   // the tag of what to ask the host, or 0
    tb_guard guard;
    bool (*set_parameter)(tb_routing *self, const char *name, const char *value); // NULL if it takes none
    bool (*prepare)(tb_routing *self);                                            // may be NULL
} tb_route;

extern const tb_route tb_routes[];
extern const size_t tb_route_count;

// Fails, and says what the route takes instead.
bool tb_refuse_parameter(tb_routing *self, const char *name, const char *taken);
