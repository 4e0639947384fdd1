#include "server/net/routes.h"

#include "proto/schema.h"
#include "server/net/websocket.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>

#define ASK(member) tb_msg_ClientMessage_##member##_tag

static const char PROTOBUF_TYPE[] = "application/x-protobuf";

typedef struct routing {
    const tb_site *site;
    const tb_http_head *head;
    tb_request *request;
    tb_plan *plan;
    tb_error *error;
    char *path, *query;
} routing;

typedef enum guard {
    TOKEN_IN_HEADER,
    TOKEN_IN_HEADER_OR_HELLO, // a browser cannot put a header on a WebSocket
    OPEN_TO_ALL,
} guard;

typedef struct route {
    const char *method;
    const char *pattern; // '*' stands for a world's name, and a second one for an asset's or a player's
    pb_size_t request;   // the tag of what to ask the host, or 0
    guard guard;
    bool (*set_parameter)(routing *self, const char *name, const char *value); // NULL if it takes none
    bool (*prepare)(routing *self);                                            // may be NULL
} route;

static bool set_progress(routing *self, const char *name, const char *value) {
    return tb_set_field(&tb_type_ClientMessage, &self->request->message, name, value, &self->request->arena,
                        self->error);
}

static bool set_import_parameter(routing *self, tb_msg_ImportOptions *options, const char *name, const char *value) {
    return strcmp(name, "progress") == 0
               ? set_progress(self, name, value)
               : tb_set_field(&tb_type_ImportOptions, options, name, value, &self->request->arena, self->error);
}

static bool set_asset_parameter(routing *self, const char *name, const char *value) {
    tb_msg_PutAsset *put = &self->request->message.request.put_asset;
    put->has_options = true;
    return set_import_parameter(self, &put->options, name, value);
}

static bool set_upload_parameter(routing *self, const char *name, const char *value) {
    tb_msg_PutWorld *put = &self->request->message.request.put_world;
    if (strcmp(name, "paused") == 0) {
        return tb_set_field(&tb_type_PutWorld, put, name, value, &self->request->arena, self->error);
    }
    put->has_options = true;
    return set_import_parameter(self, &put->options, name, value);
}

static bool refuse_parameter(routing *self, const char *name, const char *taken) {
    return tb_fail(self->error, TB_INVALID, "unknown parameter \"%.100s\"; this route takes %s", name, taken);
}

static bool set_step_parameter(routing *self, const char *name, const char *value) {
    tb_msg_StepWorld *step = &self->request->message.request.step_world;
    return strcmp(name, "ticks") == 0 || strcmp(name, "events") == 0
               ? tb_set_field(&tb_type_StepWorld, step, name, value, &self->request->arena, self->error)
               : refuse_parameter(self, name, "\"ticks\" and \"events\"");
}

// For a route whose parameters are just the fields of its request.
static bool set_request_field(routing *self, const char *name, const char *value) {
    tb_msg_ClientMessage *message = &self->request->message;
    const tb_message_type *type = tb_field_numbered(&tb_type_ClientMessage, message->which_request)->message;
    return tb_set_field(type, &message->request, name, value, &self->request->arena, self->error);
}

static bool set_sole_parameter(routing *self, const tb_message_type *type, const char *sole, const char *name,
                               const char *value) {
    tb_request *request = self->request;
    return strcmp(name, sole) == 0
               ? tb_set_field(type, &request->message.request, name, value, &request->arena, self->error)
               : refuse_parameter(self, name, sole);
}

static bool set_removal_parameter(routing *self, const char *name, const char *value) {
    return set_sole_parameter(self, &tb_type_RemovePlayer, "reason", name, value);
}

static bool set_message_parameter(routing *self, const char *name, const char *value) {
    return set_sole_parameter(self, &tb_type_GameMessage, "recipients", name, value);
}

static bool set_session_parameter(routing *self, const char *name, const char *value) {
    if (strcmp(name, "encoding") != 0) {
        return refuse_parameter(self, name, "\"encoding\"");
    }
    bool is_json = strcasecmp(value, "json") == 0;
    self->plan->session.encoding = is_json ? TB_ENCODING_JSON : TB_ENCODING_PROTOBUF;
    return is_json || strcasecmp(value, "plain") == 0 ||
           tb_fail(self->error, TB_INVALID, "encoding: \"%.100s\" is not supported; use \"plain\"%s or \"json\"", value,
                   self->request->message.world ? ", \"compact\"" : "");
}

static bool set_stream_parameter(routing *self, const char *name, const char *value) {
    if (strcmp(name, "encoding") == 0 && strcasecmp(value, "compact") != 0) {
        return set_session_parameter(self, name, value);
    }
    return tb_set_field(&tb_type_Subscribe, &self->request->message.request.subscribe, name, value,
                        &self->request->arena, self->error);
}

static bool prepare_health(routing *self) {
    self->plan->response.body = TB_TEXT_BYTES("{\"alive\":true}");
    return true;
}

static bool prepare_readiness(routing *self) {
    self->plan->response.body = TB_TEXT_BYTES("{\"ready\":true}");
    return tb_host_check_ready(self->site->host, self->error);
}

static bool prepare_drain(routing *self) {
    self->request->message.request.set_draining.draining = true;
    return true;
}

static bool prepare_metrics(routing *self) {
    self->plan->response.content_type = "text/plain; version=0.0.4; charset=utf-8";
    return true;
}

static bool prepare_upload(routing *self) {
    self->plan->body_limit = TB_LIMIT_UPLOAD;
    return true;
}

// A missing world is told before its upload is sent.
static bool prepare_asset(routing *self) {
    return tb_host_find(self->site->host, self->request->message.world, self->error) && prepare_upload(self);
}

static bool prepare_commands(routing *self) {
    self->plan->body_limit = tb_grant_rules(&self->request->grant) ? TB_LIMIT_JSON : TB_LIMIT_GUEST_MESSAGE;
    self->request->body_kind = TB_BODY_COMMANDS_JSON;
    tb_msg_ClientMessage *message = &self->request->message;
    const tb_message_type *type = message->which_request == ASK(commands) ? &tb_type_CommandBatch : &tb_type_StepWorld;
    const char *key = tb_http_header(self->head, "Idempotency-Key");
    return !key || tb_set_field(type, &message->request, "idempotency_key", key, &self->request->arena, self->error);
}

static bool prepare_message(routing *self) {
    self->plan->body_limit = TB_LIMIT_GAME_MESSAGE;
    return true;
}

static bool prepare_download(routing *self) {
    if (tb_http_header_lists(self->head, "Accept", PROTOBUF_TYPE) ||
        tb_http_header_lists(self->head, "Accept", "application/protobuf")) {
        self->request->encoding = TB_ENCODING_PROTOBUF;
        self->plan->response.content_type = PROTOBUF_TYPE;
    }
    return true;
}

static bool prepare_file(routing *self) {
    self->plan->response.content_type = "application/octet-stream";
    return true;
}

static bool prepare_scene(routing *self) {
    tb_msg_GetScene_Format format = self->request->message.request.get_scene.format;
    if (format == tb_msg_GetScene_Format_GLB) {
        self->plan->response.content_type = "model/gltf-binary";
        return true;
    }
    return format == tb_msg_GetScene_Format_MESSAGE ? prepare_download(self) : prepare_file(self);
}

// A peer that has yet to show its token learns nothing of which worlds exist.
static bool prepare_session(routing *self) {
    tb_session_options *session = &self->plan->session;
    const char *world = self->request->message.world;
    if (world && session->is_trusted && !tb_host_find(self->site->host, world, self->error)) {
        return false;
    }
    if (!tb_read_terms(&self->request->message.request.subscribe, session->encoding, &session->terms, self->error)) {
        return false;
    }
    if (!tb_is_websocket_handshake(self->head)) {
        self->plan->response.status = TB_HTTP_UPGRADE_REQUIRED;
        return tb_fail(self->error, TB_INVALID, "this route is a WebSocket, of version 13");
    }
    snprintf(session->world, sizeof session->world, "%s", world ? world : "");
    self->plan->action = TB_ACTION_UPGRADE;
    return true;
}

static const route routes[] = {
    {"GET", "/healthz", 0, OPEN_TO_ALL, NULL, prepare_health},
    {"GET", "/readyz", 0, OPEN_TO_ALL, NULL, prepare_readiness},
    {"GET", "/metrics", ASK(get_status), TOKEN_IN_HEADER, NULL, prepare_metrics},
    {"POST", "/v1/drain", ASK(set_draining), TOKEN_IN_HEADER, NULL, prepare_drain},
    {"DELETE", "/v1/drain", ASK(set_draining), TOKEN_IN_HEADER, NULL, NULL},
    {"GET", "/v1/session", 0, TOKEN_IN_HEADER_OR_HELLO, set_session_parameter, prepare_session},
    {"GET", "/v1/worlds", ASK(list_worlds), TOKEN_IN_HEADER, NULL, NULL},
    {"PUT", "/v1/worlds/*", ASK(put_world), TOKEN_IN_HEADER, set_upload_parameter, prepare_upload},
    {"DELETE", "/v1/worlds/*", ASK(delete_world), TOKEN_IN_HEADER, NULL, NULL},
    {"PUT", "/v1/worlds/*/assets/*", ASK(put_asset), TOKEN_IN_HEADER, set_asset_parameter, prepare_asset},
    {"GET", "/v1/worlds/*/state", ASK(get_state), TOKEN_IN_HEADER, set_request_field, prepare_download},
    {"GET", "/v1/worlds/*/scene", ASK(get_scene), TOKEN_IN_HEADER, set_request_field, prepare_scene},
    {"GET", "/v1/worlds/*/checkpoint", ASK(get_checkpoint), TOKEN_IN_HEADER, set_request_field, prepare_file},
    {"GET", "/v1/worlds/*/history", ASK(get_history), TOKEN_IN_HEADER, NULL, NULL},
    {"GET", "/v1/worlds/*/recording", ASK(get_recording), TOKEN_IN_HEADER, set_request_field, prepare_file},
    {"POST", "/v1/worlds/*/rewind", ASK(rewind_world), TOKEN_IN_HEADER, set_request_field, NULL},
    {"POST", "/v1/worlds/*/fork", ASK(fork_world), TOKEN_IN_HEADER, set_request_field, NULL},
    {"POST", "/v1/worlds/*/step", ASK(step_world), TOKEN_IN_HEADER, set_step_parameter, prepare_commands},
    {"POST", "/v1/worlds/*/commands", ASK(commands), TOKEN_IN_HEADER, NULL, prepare_commands},
    {"POST", "/v1/worlds/*/tokens", ASK(mint_token), TOKEN_IN_HEADER, set_request_field, NULL},
    {"GET", "/v1/worlds/*/players", ASK(list_players), TOKEN_IN_HEADER, NULL, NULL},
    {"DELETE", "/v1/worlds/*/players/*", ASK(remove_player), TOKEN_IN_HEADER, set_removal_parameter, NULL},
    {"POST", "/v1/worlds/*/messages", ASK(send_message), TOKEN_IN_HEADER, set_message_parameter, prepare_message},
    {"GET", "/v1/worlds/*/stream", 0, TOKEN_IN_HEADER_OR_HELLO, set_stream_parameter, prepare_session},
};

static bool matches(const char *pattern, const char *path) {
    for (; *pattern; pattern++) {
        size_t length = *pattern == '*' ? strcspn(path, "/") : *path == *pattern;
        if (length == 0) {
            return false;
        }
        path += length;
    }
    return !*path;
}

static bool has_method(const routing *self, const char *method) {
    return strcmp(strcmp(self->head->method, "HEAD") == 0 ? "GET" : self->head->method, method) == 0;
}

static bool check_token(routing *self, guard needed) {
    static const char scheme[] = "Bearer ";
    const char *header = tb_http_header(self->head, "Authorization");
    const char *token = header && strncasecmp(header, scheme, strlen(scheme)) == 0 ? header + strlen(scheme) : NULL;
    bool may_wait = needed == TOKEN_IN_HEADER_OR_HELLO && !token && tb_is_websocket_handshake(self->head);
    self->plan->session.is_trusted = token || !self->site->access.needs_token;
    tb_grant *grant = &self->plan->session.grant;
    if (needed != OPEN_TO_ALL && !may_wait &&
        !tb_access_check_token(&self->site->access, token ? token + strspn(token, " ") : NULL, grant, self->error)) {
        return false;
    }
    tb_request_set_grant(self->request, grant);
    return true;
}

// It is checked again once the body has come, but no body should be waited for in vain.
static bool check_grant(routing *self, const route *row) {
    const tb_request *request = self->request;
    return row->request ? tb_check_grant(&request->grant, &request->message, self->error)
                        : tb_check_grant_world(&request->grant, request->message.world, self->error);
}

static bool read_world_name(routing *self, const route *row) {
    const char *star = strchr(row->pattern, '*');
    if (!star) {
        return true;
    }
    char *rest = self->path + (star - row->pattern);
    char *name = tb_cut(&rest, '/');
    self->request->message.world = name;
    return tb_percent_decode(name, self->error) && tb_check_world_name(name, self->error);
}

static bool read_second_name(routing *self, const route *row) {
    bool is_asset = row->request == ASK(put_asset);
    if (!is_asset && row->request != ASK(remove_player)) {
        return true;
    }
    char *name = strrchr(self->path, '/') + 1;
    return tb_percent_decode(name, self->error) &&
           tb_set_field(is_asset ? &tb_type_PutAsset : &tb_type_RemovePlayer, &self->request->message.request,
                        is_asset ? "name" : "player", name, &self->request->arena, self->error);
}

static bool read_query(routing *self, const route *row) {
    while (self->query) {
        char *value = tb_cut(&self->query, '&');
        char *name = tb_cut(&value, '=');
        if (!name[0] && !value) {
            continue;
        }
        if (!tb_percent_decode(name, self->error) || (value && !tb_percent_decode(value, self->error))) {
            return false;
        }
        if (!row->set_parameter) {
            return refuse_parameter(self, name, "none");
        }
        if (!row->set_parameter(self, name, value ? value : "")) {
            return false;
        }
    }
    return true;
}

static bool follow(routing *self, const route *row) {
    self->request->message.which_request = row->request;
    self->plan->action = row->request ? TB_ACTION_ASK_HOST : TB_ACTION_RESPOND;
    return check_token(self, row->guard) && read_second_name(self, row) && read_world_name(self, row) &&
           read_query(self, row) && check_grant(self, row) && (!row->prepare || row->prepare(self));
}

static const tb_static_file *find_file(const routing *self) {
    const char *path = strcmp(self->path, "/") == 0 ? "/index.html" : self->path;
    for (size_t i = 0; i < self->site->file_count; i++) {
        if (strcmp(self->site->files[i].path, path) == 0) {
            return &self->site->files[i];
        }
    }
    return NULL;
}

static void plan_file(tb_response *response, const tb_static_file *file) {
    response->content_type = file->content_type;
    response->body = file->content;
    // The viewer may open a WebSocket to any server, but runs and loads only its own files.
    response->headers = "Content-Security-Policy: default-src 'self'; connect-src 'self' ws: wss:; base-uri 'none'; "
                        "form-action 'none'; object-src 'none'; frame-ancestors 'self'; "
                        "require-trusted-types-for 'script'\r\nReferrer-Policy: no-referrer\r\n";
}

// Answers OPTIONS, which is how a browser asks before a cross-origin request, and refuses any other method.
static bool list_methods(routing *self, const char *methods) {
    tb_response *response = &self->plan->response;
    if (has_method(self, "OPTIONS")) {
        response->status = TB_HTTP_NO_CONTENT;
        response->headers = tb_arena_format(&self->request->arena,
                                            "Allow: %s\r\nAccess-Control-Allow-Methods: %s\r\nAccess-Control-Allow-"
                                            "Headers: Authorization, Content-Type, Idempotency-Key\r\n"
                                            "Access-Control-Max-Age: 600\r\n",
                                            methods, methods);
        return true;
    }
    response->status = TB_HTTP_METHOD_NOT_ALLOWED;
    response->headers = tb_arena_format(&self->request->arena, "Allow: %s\r\n", methods);
    return tb_fail(self->error, TB_INVALID, "%.200s takes %s, not %s", self->path, methods, self->head->method);
}

static void add_method(char *methods, size_t size, const char *method) {
    size_t length = strlen(methods);
    snprintf(methods + length, size - length, "%s%s%s", length ? ", " : "", method,
             strcmp(method, "GET") == 0 ? ", HEAD" : "");
}

static bool dispatch(routing *self) {
    char methods[64] = "";
    for (const route *row = routes; row < routes + TB_COUNT(routes); row++) {
        if (matches(row->pattern, self->path)) {
            if (has_method(self, row->method)) {
                return follow(self, row);
            }
            add_method(methods, sizeof methods, row->method);
        }
    }
    const tb_static_file *file = find_file(self);
    if (file && has_method(self, "GET")) {
        plan_file(&self->plan->response, file);
        return true;
    }
    if (file) {
        add_method(methods, sizeof methods, "GET");
    }
    return methods[0] ? list_methods(self, methods)
                      : tb_fail(self->error, TB_NOT_FOUND, "there is nothing at %.200s", self->path);
}

bool tb_route(const tb_site *site, const tb_http_head *head, tb_request *request, tb_plan *plan) {
    routing self = {.site = site, .head = head, .request = request, .plan = plan, .error = &request->error};
    request->encoding = TB_ENCODING_JSON;
    request->content_only = true;
    self.query = tb_arena_copy(&request->arena, head->text.items, strlen(head->text.items));
    if (!self.query) {
        return tb_fail_memory(self.error);
    }
    self.path = tb_cut(&self.query, '?');
    const char *host = tb_http_header(head, "Host");
    return tb_access_check_site(&site->access, host, tb_http_header(head, "Origin"), self.error) && dispatch(&self);
}
