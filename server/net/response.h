// Writes HTTP responses.
#pragma once

#include "server/net/peer.h"

// Those that no tb_code stands for.
enum {
    TB_HTTP_OK = 200,
    TB_HTTP_CREATED = 201,
    TB_HTTP_NO_CONTENT = 204,
    TB_HTTP_METHOD_NOT_ALLOWED = 405,
    TB_HTTP_TIMEOUT = 408,
    TB_HTTP_UPGRADE_REQUIRED = 426,
    TB_HTTP_HEAD_TOO_LARGE = 431,
};

typedef struct tb_response {
    int status;               // 0 for the usual one
    const char *content_type; // NULL for JSON
    const char *headers;      // more of them, each with its line end; may be NULL
    tb_bytes body;
    tb_packet *holder;       // of the body, unless that is static
    const tb_node *moved_to; // for an error that says so
    bool omits_body;         // as the answer to HEAD does
    bool is_kept_alive;      // otherwise the connection ends with it
    bool has_begun;          // as a 200 with lines of JSON, of which the body will be the last
} tb_response;

void tb_send_response(tb_peer *peer, const tb_response *response);

// Sends a line ahead of the body, and before the first of them the head. The peer must speak HTTP/1.1.
void tb_send_early_line(tb_peer *peer, tb_response *response, tb_packet *line);

// Sends `error` in place of the response's body.
void tb_send_error_response(tb_peer *peer, tb_response response, const tb_error *error);
