#include "server/net/router.h"

#include "proto/schema.h"
#include "server/net/routes.h"
#include "server/net/websocket.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>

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

static bool has_method(const tb_routing *self, const char *method) {
    return strcmp(strcmp(self->head->method, "HEAD") == 0 ? "GET" : self->head->method, method) == 0;
}

static bool check_token(tb_routing *self, tb_guard needed) {
    static const char scheme[] = "Bearer ";
    const char *header = tb_http_header(self->head, "Authorization");
    const char *token = header && strncasecmp(header, scheme, strlen(scheme)) == 0 ? header + strlen(scheme) : NULL;
    bool may_wait = needed == TB_BY_HEADER_OR_HELLO && !token && tb_is_websocket_handshake(self->head);
    self->plan->session.is_trusted = token || !self->site->access.needs_token;
    tb_grant *grant = &self->plan->session.grant;
    if (needed != TB_OPEN_TO_ALL && !may_wait &&
        !tb_access_check_token(&self->site->access, token ? token + strspn(token, " ") : NULL, grant, self->error)) {
        return false;
    }
    tb_request_set_grant(self->request, grant);
    return true;
}

// It is checked again once the body has come, but no body should be waited for in vain.
static bool check_grant(tb_routing *self, const tb_route *row) {
    const tb_request *request = self->request;
    return row->request ? tb_check_grant(&request->grant, &request->message, self->error)
                        : tb_check_grant_world(&request->grant, request->message.world, self->error);
}

static bool read_world_name(tb_routing *self, const tb_route *row) {
    const char *star = strchr(row->pattern, '*');
    if (!star) {
        return true;
    }
    char *rest = self->path + (star - row->pattern);
    char *name = tb_cut(&rest, '/');
    self->request->message.world = name;
    return tb_percent_decode(name, self->error) && tb_check_world_name(name, self->error);
}

static bool read_second_name(tb_routing *self, const tb_route *row) {
    bool is_asset = row->request == TB_ASK(put_asset);
    if (!is_asset && row->request != TB_ASK(remove_player)) {
        return true;
    }
    char *name = strrchr(self->path, '/') + 1;
    return tb_percent_decode(name, self->error) &&
           tb_set_field(is_asset ? &tb_type_PutAsset : &tb_type_RemovePlayer, &self->request->message.request,
                        is_asset ? "name" : "player", name, &self->request->arena, self->error);
}

static bool read_query(tb_routing *self, const tb_route *row) {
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
            return tb_refuse_parameter(self, name, "none");
        }
        if (!row->set_parameter(self, name, value ? value : "")) {
            return false;
        }
    }
    return true;
}

static bool follow(tb_routing *self, const tb_route *row) {
    self->request->message.which_request = row->request;
    self->plan->action = row->request ? TB_ACTION_ASK_HOST : TB_ACTION_RESPOND;
    return check_token(self, row->guard) && read_second_name(self, row) && read_world_name(self, row) &&
           read_query(self, row) && check_grant(self, row) && (!row->prepare || row->prepare(self));
}

static const tb_static_file *find_file(const tb_routing *self) {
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
static bool list_methods(tb_routing *self, const char *methods) {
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

static bool dispatch(tb_routing *self) {
    char methods[64] = "";
    for (const tb_route *row = tb_routes; row < tb_routes + tb_route_count; row++) {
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

bool tb_plan_request(const tb_site *site, const tb_http_head *head, tb_request *request, tb_route_plan *plan) {
    tb_routing self = {.site = site, .head = head, .request = request, .plan = plan, .error = &request->error};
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
