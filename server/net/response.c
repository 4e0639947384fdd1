#include "server/net/response.h"

#include <stdio.h>
#include <string.h>
#include <time.h>

typedef struct status_row {
    int status;
    tb_code code; // that it is the usual status for, or TB_OK
    const char *phrase;
    const char *error_name; // in place of the code's, if it has its own
    const char *headers;
} status_row;

static const status_row statuses[] = {
    {TB_HTTP_OK, TB_OK, "OK", NULL, ""},
    {TB_HTTP_CREATED, TB_OK, "Created", NULL, ""},
    {TB_HTTP_NO_CONTENT, TB_OK, "No Content", NULL, ""},
    {307, TB_MOVED, "Temporary Redirect", NULL, ""},
    {400, TB_INVALID, "Bad Request", NULL, ""},
    {401, TB_UNAUTHORIZED, "Unauthorized", NULL, "WWW-Authenticate: Bearer\r\n"},
    {403, TB_FORBIDDEN, "Forbidden", NULL, ""},
    {404, TB_NOT_FOUND, "Not Found", NULL, ""},
    {TB_HTTP_METHOD_NOT_ALLOWED, TB_OK, "Method Not Allowed", "method_not_allowed", ""},
    {TB_HTTP_TIMEOUT, TB_OK, "Request Timeout", NULL, ""},
    {409, TB_CONFLICT, "Conflict", NULL, ""},
    {413, TB_TOO_LARGE, "Content Too Large", NULL, ""},
    {415, TB_UNSUPPORTED, "Unsupported Media Type", NULL, ""},
    {TB_HTTP_UPGRADE_REQUIRED, TB_OK, "Upgrade Required", NULL, "Upgrade: websocket\r\nSec-WebSocket-Version: 13\r\n"},
    {429, TB_RATE_LIMITED, "Too Many Requests", NULL, "Retry-After: 1\r\n"},
    {TB_HTTP_HEAD_TOO_LARGE, TB_OK, "Request Header Fields Too Large", NULL, ""},
    {503, TB_UNAVAILABLE, "Service Unavailable", NULL, "Retry-After: 1\r\n"},
    {500, TB_INTERNAL, "Internal Server Error", NULL, ""},
};

static const status_row *find_status(int status, tb_code code) {
    const status_row *row = statuses;
    while (row < &statuses[TB_COUNT(statuses) - 1] && (status ? row->status != status : row->code != code)) {
        row++;
    }
    return row;
}

// `content` is the headers that describe the body.
static void send_with_head(tb_peer *peer, const tb_response *response, const status_row *row, const char *content) {
    struct tm calendar;
    char date[32];
    strftime(date, sizeof date, "%a, %d %b %Y %H:%M:%S GMT", gmtime_r(&(time_t){time(NULL)}, &calendar));

    // A browser never adds a bearer token by itself, so any page may try: only one that has the token gets anywhere.
    const char *sharing = peer->site->access.needs_token ? "Access-Control-Allow-Origin: *\r\n" : "";
    char head[TB_LIMIT_HTTP_HEAD + TB_KIB]; // a Location repeats the request's URL
    int size = snprintf(head, sizeof head,
                        "HTTP/1.1 %d %s\r\nDate: %s\r\n%sCache-Control: no-store\r\nX-Content-Type-Options: nosniff\r\n"
                        "Connection: %s\r\n%s%s%s\r\n",
                        row->status, row->phrase, date, content, response->is_kept_alive ? "keep-alive" : "close",
                        sharing, row->headers, response->headers ? response->headers : "");
    if (size >= (int)sizeof head) {
        tb_peer_drop(peer);
        return;
    }
    tb_peer_send(peer, (tb_bytes){(uint8_t *)head, (size_t)size}, response->omits_body ? (tb_bytes){0} : response->body,
                 response->holder);
}

static void send_line(tb_peer *peer, tb_bytes line, tb_packet *holder, const char *ending) {
    char size[24];
    int length = snprintf(size, sizeof size, "%zx\r\n", line.size + 1);
    tb_peer_send(peer, (tb_bytes){(uint8_t *)size, (size_t)length}, line, holder);
    tb_peer_send(peer, (tb_bytes){(const uint8_t *)ending, strlen(ending)}, (tb_bytes){0}, NULL);
}

void tb_send_early_line(tb_peer *peer, tb_response *response, tb_packet *line) {
    if (!response->has_begun) {
        // The last header asks a proxy not to gather the lines.
        send_with_head(peer, response, find_status(TB_HTTP_OK, TB_OK),
                       "Content-Type: application/x-ndjson\r\nTransfer-Encoding: chunked\r\nX-Accel-Buffering: no\r\n");
        response->has_begun = true;
    }
    send_line(peer, (tb_bytes){line->data, line->size}, line, "\n\r\n");
}

void tb_send_response(tb_peer *peer, const tb_response *response) {
    const status_row *row = find_status(response->status, TB_OK);
    char content[256] = "";
    if (row->status != TB_HTTP_NO_CONTENT) {
        snprintf(content, sizeof content, "Content-Type: %s\r\nContent-Length: %zu\r\n",
                 response->content_type ? response->content_type : "application/json", response->body.size);
    }
    if (response->has_begun) {
        send_line(peer, response->body, response->holder, "\n\r\n0\r\n\r\n");
    } else {
        send_with_head(peer, response, row, content);
    }
    peer->site->facilities->metrics.requests++;
    if (!response->is_kept_alive) {
        tb_peer_finish(peer);
    }
}

void tb_send_error_response(tb_peer *peer, tb_response response, const tb_error *error) {
    const status_row *row = find_status(response.status, error->code);
    tb_msg_Error told = tb_describe_error(error, response.moved_to);
    told.code = row->error_name ? row->error_name : told.code;
    response.status = row->status;
    response.content_type = NULL;
    response.holder = tb_packet_error(0, &told, TB_ENCODING_JSON);
    response.body = response.holder ? (tb_bytes){response.holder->data, response.holder->size} : (tb_bytes){0};
    peer->site->facilities->metrics.refusals++;
    tb_send_response(peer, &response);
    tb_packet_release(response.holder);
}
