#include "server/net/http.h"

#include "server/host/dispatch.h"
#include "server/host/log.h"
#include "server/net/router.h"
#include "server/net/websocket.h"

#include <llhttp.h>
#include <math.h>
#include <string.h>

// A body of no use is read and thrown away up to this size, which keeps the connection. A larger one ends it.
enum {
    MOST_DISCARDED = TB_MIB
};

// What a parser's callback returns.
enum {
    GO_ON = 0,
    STOP = -1,
};

typedef enum phase {
    BETWEEN_REQUESTS,
    READING_HEAD,
    READING_BODY,
    DECODING,
    ASKING_HOST,
} phase;

typedef struct http {
    tb_peer *peer;
    llhttp_t parser;
    phase phase;
    tb_http_head head;
    tb_request *request; // NULL between requests
    tb_route_plan plan;
    uint64_t body_size;
} http;

static void forget_request(http *self) {
    tb_request_release(self->request);
    tb_array_free(&self->head.text);
    self->request = NULL;
    self->head.method = NULL;
    self->plan = (tb_route_plan){0};
    self->body_size = 0;
    self->phase = BETWEEN_REQUESTS;
}

static void destroy(void *state) {
    forget_request(state);
    free(state);
}

static void log_request(const http *self, const char *outcome) {
    if (self->head.method) {
        tb_log(TB_LOG_DEBUG, "%s %.200s: %s", self->head.method, self->head.text.items, outcome);
    }
}

// The same request is to be sent to the world's owner.
static void redirect_if_moved(http *self, const tb_error *error) {
    tb_request *request = self->request;
    const tb_node *to = request ? tb_host_destination(self->peer->site->host, request->message.world, error) : NULL;
    if (to) {
        self->plan.response.moved_to = to;
        self->plan.response.headers =
            tb_arena_format(&request->arena, "Location: %s%s\r\n", to->url, self->head.text.items);
    }
}

// Answers a request that has not been read to its end, which must end the connection too.
static int break_off(http *self, int status, const tb_error *cause) {
    redirect_if_moved(self, cause);
    tb_response response = self->plan.response;
    response.status = status;
    response.is_kept_alive = false;
    log_request(self, cause->message);
    tb_send_error_response(self->peer, response, cause);
    return STOP;
}

static void respond(http *self) {
    const tb_request *request = self->request;
    tb_response *response = &self->plan.response;
    response->is_kept_alive &= !self->peer->site->is_stopping;
    if (request->error.code != TB_OK) {
        log_request(self, request->error.message);
        redirect_if_moved(self, &request->error);
        tb_send_error_response(self->peer, *response, &request->error);
    } else {
        if (request->reply) {
            response->status = request->created ? TB_HTTP_CREATED : TB_HTTP_OK;
            response->holder = request->reply;
            response->body = (tb_bytes){request->reply->data, request->reply->size};
        }
        log_request(self, "done");
        tb_send_response(self->peer, response);
    }
    forget_request(self);
    tb_peer_set_deadline(self->peer, TB_LIMIT_IDLE_SECONDS);
    tb_peer_resume(self->peer);
}

static void ask_host(http *self) {
    tb_site *site = self->peer->site;
    tb_request *request = self->request;
    self->phase = ASKING_HOST;
    if (!tb_host_permit(site->host, &request->grant, &request->message, &request->error)) {
        respond(self);
    } else if (request->message.which_request == tb_msg_ClientMessage_mint_token_tag) {
        tb_access_mint(&site->access, request);
        respond(self);
    } else {
        tb_dispatch(site->host, request);
    }
}

static void take_back(tb_request *request) {
    http *self = request->owner;
    if (self->phase == DECODING && request->error.code == TB_OK) {
        ask_host(self);
    } else {
        respond(self);
    }
}

static void send_progress(tb_request *request, tb_packet *progress) {
    http *self = request->owner;
    if (self->parser.http_major == 1 && self->parser.http_minor == 1) {
        tb_send_early_line(self->peer, &self->plan.response, progress);
    }
}

static bool is_blank(tb_bytes text) {
    size_t i = 0;
    while (i < text.size && text.data[i] && strchr(" \t\r\n", text.data[i])) {
        i++;
    }
    return i == text.size;
}

static void act_on_request(http *self) {
    tb_request *request = self->request;
    tb_bytes body = tb_buffer_view(&request->body);
    pb_size_t kind = request->message.which_request;
    tb_peer_set_deadline(self->peer, INFINITY);
    if (request->error.code != TB_OK || self->plan.action == TB_ACTION_RESPOND) {
        respond(self);
    } else if (self->plan.action == TB_ACTION_UPGRADE) {
        log_request(self, "now a WebSocket");
        if (tb_speak_websocket(self->peer, &self->head, &self->plan.session)) {
            destroy(self);
        } else {
            tb_peer_drop(self->peer);
        }
    } else if (kind == tb_msg_ClientMessage_commands_tag ||
               (kind == tb_msg_ClientMessage_step_world_tag && !is_blank(body))) {
        self->phase = DECODING;
        tb_request_decode(request, &self->peer->site->facilities->workers);
    } else {
        if (kind == tb_msg_ClientMessage_put_world_tag) {
            request->message.request.put_world.file = body;
        } else if (kind == tb_msg_ClientMessage_put_asset_tag) {
            request->message.request.put_asset.file = body;
        } else if (kind == tb_msg_ClientMessage_send_message_tag) {
            request->message.request.send_message.data = body;
        }
        ask_host(self);
    }
}

static int begin_request(llhttp_t *parser) {
    http *self = parser->data;
    self->phase = READING_HEAD;
    tb_peer_set_deadline(self->peer, TB_LIMIT_OPENING_SECONDS);
    self->request = tb_request_create(&self->peer->site->facilities->metrics.buffered_bytes, take_back, self);
    if (!self->request) {
        return break_off(self, 0, &(tb_error){TB_UNAVAILABLE, "out of memory"});
    }
    self->request->on_progress = send_progress;
    return GO_ON;
}

static int add_to_head(llhttp_t *parser, const char *text, size_t size) {
    http *self = parser->data;
    if (self->phase != READING_HEAD || size == 0) {
        return GO_ON; // a trailer, which we have no use for
    }
    if (self->head.text.count + size > TB_LIMIT_HTTP_HEAD) {
        tb_error cause;
        tb_error_set(&cause, TB_TOO_LARGE, "the URL and headers are over the limit of %d bytes", TB_LIMIT_HTTP_HEAD);
        return break_off(self, TB_HTTP_HEAD_TOO_LARGE, &cause);
    }
    if (!tb_reserve(&self->head.text, self->head.text.count + size)) {
        return break_off(self, 0, &(tb_error){TB_UNAVAILABLE, "out of memory"});
    }
    memcpy(self->head.text.items + self->head.text.count, text, size);
    self->head.text.count += size;
    return GO_ON;
}

static int end_head_item(llhttp_t *parser) {
    tb_http_head *head = &((http *)parser->data)->head;
    while (head->text.count && is_blank((tb_bytes){(uint8_t *)&head->text.items[head->text.count - 1], 1})) {
        head->text.count--;
    }
    return add_to_head(parser, "", 1);
}

// False if the body has grown, or is going to grow, past what we will read.
static bool check_body_size(http *self, uint64_t size) {
    tb_error *error = &self->request->error;
    size_t limit = error->code == TB_OK && self->plan.body_limit ? self->plan.body_limit : MOST_DISCARDED;
    if (size > limit && error->code == TB_OK) {
        tb_error_set(error, TB_TOO_LARGE, "the body is over the limit of %zu %s",
                     limit / (limit < TB_MIB ? TB_KIB : TB_MIB), limit < TB_MIB ? "KiB" : "MiB");
        self->plan.response.status = 0;
    }
    return size <= limit;
}

static int end_head(llhttp_t *parser) {
    http *self = parser->data;
    tb_error *error = &self->request->error;
    self->phase = READING_BODY;
    self->head.method = llhttp_method_name(parser->method);
    self->plan.response.omits_body = parser->method == HTTP_HEAD;
    self->plan.response.is_kept_alive = llhttp_should_keep_alive(parser);

    // The routes decide what is upgraded. Other offers, such as curl's of HTTP/2, are ordinary requests.
    parser->upgrade = 0;
    bool is_current = parser->http_major == 1 && parser->http_minor == 1;
    if (is_current && !tb_http_header(&self->head, "Host")) {
        tb_error_set(error, TB_INVALID, "the request has no Host header");
    } else {
        tb_plan_request(self->peer->site, &self->head, self->request, &self->plan);
    }
    bool is_waiting = is_current && tb_http_header_lists(&self->head, "Expect", "100-continue");
    if (!check_body_size(self, parser->content_length) || (is_waiting && error->code != TB_OK)) {
        return break_off(self, self->plan.response.status, error);
    }
    if (is_waiting) {
        static const uint8_t go_ahead[] = "HTTP/1.1 100 Continue\r\n\r\n";
        tb_peer_send(self->peer, (tb_bytes){go_ahead, sizeof go_ahead - 1}, (tb_bytes){0}, NULL);
    }
    tb_peer_set_deadline(self->peer, TB_LIMIT_SILENCE_SECONDS);
    return GO_ON;
}

static int add_to_body(llhttp_t *parser, const char *data, size_t size) {
    http *self = parser->data;
    tb_request *request = self->request;
    self->body_size += size;
    tb_peer_note_progress(self->peer, size);
    bool is_wanted = self->plan.body_limit && request->error.code == TB_OK;
    if (!check_body_size(self, self->body_size) ||
        (is_wanted && !tb_buffer_append(&request->body, (tb_bytes){(const uint8_t *)data, size}, &request->error))) {
        tb_buffer_clear(&request->body);
        return break_off(self, self->plan.response.status, &request->error);
    }
    return GO_ON;
}

static int end_request(llhttp_t *parser) {
    (void)parser;
    return HPE_PAUSED;
}

static bool owes_reply(void *state) {
    return ((http *)state)->phase >= DECODING;
}

static size_t receive(void *state, tb_bytes input) {
    http *self = state;
    if (owes_reply(self) || (self->phase == BETWEEN_REQUESTS && tb_peer_is_congested(self->peer))) {
        return 0;
    }
    llhttp_errno_t outcome = llhttp_execute(&self->parser, (const char *)input.data, input.size);
    if (outcome == HPE_PAUSED) {
        size_t taken = (size_t)(llhttp_get_error_pos(&self->parser) - (const char *)input.data);
        llhttp_resume(&self->parser);
        act_on_request(self);
        return taken;
    }
    if (outcome != HPE_OK && !self->peer->is_finished) {
        tb_error cause;
        tb_error_set(&cause, TB_INVALID, "the request is not valid HTTP/1.1: %s",
                     llhttp_get_error_reason(&self->parser));
        break_off(self, 0, &cause);
    }
    return input.size;
}

static void end(void *state, const tb_error *cause) {
    http *self = state;
    if (cause) {
        break_off(self, 0, cause);
    } else if (self->phase == BETWEEN_REQUESTS) {
        tb_peer_finish(self->peer);
    } else if (self->peer->site->is_stopping) {
        break_off(self, 0, &(tb_error){TB_UNAVAILABLE, "the server is stopping"});
    } else {
        break_off(self, 0, &(tb_error){TB_INVALID, "the client closed the connection before the request was done"});
    }
}

static void on_deadline(void *state) {
    http *self = state;
    if (self->phase == BETWEEN_REQUESTS) {
        tb_peer_finish(self->peer);
    } else {
        break_off(self, TB_HTTP_TIMEOUT, &(tb_error){TB_INVALID, "the request was arriving too slowly"});
    }
}

bool tb_speak_http(tb_peer *peer) {
    static const tb_protocol protocol = {receive, NULL, on_deadline, owes_reply, end, destroy};
    static const llhttp_settings_t callbacks = {
        .on_message_begin = begin_request,
        .on_url = add_to_head,
        .on_url_complete = end_head_item,
        .on_header_field = add_to_head,
        .on_header_field_complete = end_head_item,
        .on_header_value = add_to_head,
        .on_header_value_complete = end_head_item,
        .on_headers_complete = end_head,
        .on_body = add_to_body,
        .on_message_complete = end_request,
    };
    http *self = calloc(1, sizeof *self);
    if (!self) {
        return false;
    }
    self->peer = peer;
    llhttp_init(&self->parser, HTTP_REQUEST, &callbacks);
    self->parser.data = self;
    peer->protocol = &protocol;
    peer->state = self;
    return true;
}
