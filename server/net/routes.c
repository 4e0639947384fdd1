#include "server/net/routes.h"

#include "proto/schema.h"
#include "server/net/websocket.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>

static const char PROTOBUF_TYPE[] = "application/x-protobuf";

static bool set_progress(tb_routing *self, const char *name, const char *value) {
    return tb_set_field(&tb_type_ClientMessage, &self->request->message, name, value, &self->request->arena,
                        self->error);
}

static bool set_import_parameter(tb_routing *self, tb_msg_ImportOptions *options, const char *name, const char *value) {
    return strcmp(name, "progress") == 0
               ? set_progress(self, name, value)
               : tb_set_field(&tb_type_ImportOptions, options, name, value, &self->request->arena, self->error);
}

static bool set_asset_parameter(tb_routing *self, const char *name, const char *value) {
    tb_msg_PutAsset *put = &self->request->message.request.put_asset;
    put->has_options = true;
    return set_import_parameter(self, &put->options, name, value);
}

static bool set_upload_parameter(tb_routing *self, const char *name, const char *value) {
    tb_msg_PutWorld *put = &self->request->message.request.put_world;
    if (strcmp(name, "paused") == 0) {
        return tb_set_field(&tb_type_PutWorld, put, name, value, &self->request->arena, self->error);
    }
    put->has_options = true;
    return set_import_parameter(self, &put->options, name, value);
}

bool tb_refuse_parameter(tb_routing *self, const char *name, const char *taken) {
    return tb_fail(self->error, TB_INVALID, "unknown parameter \"%.100s\"; this route takes %s", name, taken);
}

static bool set_step_parameter(tb_routing *self, const char *name, const char *value) {
    tb_msg_StepWorld *step = &self->request->message.request.step_world;
    return strcmp(name, "ticks") == 0 || strcmp(name, "events") == 0
               ? tb_set_field(&tb_type_StepWorld, step, name, value, &self->request->arena, self->error)
               : tb_refuse_parameter(self, name, "\"ticks\" and \"events\"");
}

// For a route whose parameters are just the fields of its request.
static bool set_request_field(tb_routing *self, const char *name, const char *value) {
    tb_msg_ClientMessage *message = &self->request->message;
    const tb_message_type *type = tb_field_numbered(&tb_type_ClientMessage, message->which_request)->message;
    return tb_set_field(type, &message->request, name, value, &self->request->arena, self->error);
}

static bool set_sole_parameter(tb_routing *self, const tb_message_type *type, const char *sole, const char *name,
                               const char *value) {
    tb_request *request = self->request;
    return strcmp(name, sole) == 0
               ? tb_set_field(type, &request->message.request, name, value, &request->arena, self->error)
               : tb_refuse_parameter(self, name, sole);
}

static bool set_removal_parameter(tb_routing *self, const char *name, const char *value) {
    return set_sole_parameter(self, &tb_type_RemovePlayer, "reason", name, value);
}

static bool set_message_parameter(tb_routing *self, const char *name, const char *value) {
    return set_sole_parameter(self, &tb_type_GameMessage, "recipients", name, value);
}

static bool set_session_parameter(tb_routing *self, const char *name, const char *value) {
    if (strcmp(name, "encoding") != 0) {
        return tb_refuse_parameter(self, name, "\"encoding\"");
    }
    bool is_json = strcasecmp(value, "json") == 0;
    self->plan->session.encoding = is_json ? TB_ENCODING_JSON : TB_ENCODING_PROTOBUF;
    return is_json || strcasecmp(value, "plain") == 0 ||
           tb_fail(self->error, TB_INVALID, "encoding: \"%.100s\" is not supported; use \"plain\"%s or \"json\"", value,
                   self->request->message.world ? ", \"compact\"" : "");
}

static bool set_stream_parameter(tb_routing *self, const char *name, const char *value) {
    if (strcmp(name, "encoding") == 0 && strcasecmp(value, "compact") != 0) {
        return set_session_parameter(self, name, value);
    }
    return tb_set_field(&tb_type_Subscribe, &self->request->message.request.subscribe, name, value,
                        &self->request->arena, self->error);
}

static bool prepare_health(tb_routing *self) {
    self->plan->response.body = TB_TEXT_BYTES("{\"alive\":true}");
    return true;
}

static bool prepare_readiness(tb_routing *self) {
    self->plan->response.body = TB_TEXT_BYTES("{\"ready\":true}");
    return tb_host_check_ready(self->site->host, self->error);
}

static bool prepare_drain(tb_routing *self) {
    self->request->message.request.set_draining.draining = true;
    return true;
}

static bool prepare_metrics(tb_routing *self) {
    self->plan->response.content_type = "text/plain; version=0.0.4; charset=utf-8";
    return true;
}

static bool prepare_upload(tb_routing *self) {
    self->plan->body_limit = TB_LIMIT_UPLOAD;
    return true;
}

// A missing world is told before its upload is sent.
static bool prepare_asset(tb_routing *self) {
    return tb_host_find(self->site->host, self->request->message.world, self->error) && prepare_upload(self);
}

static bool prepare_commands(tb_routing *self) {
    self->plan->body_limit = tb_grant_rules(&self->request->grant) ? TB_LIMIT_JSON : TB_LIMIT_GUEST_MESSAGE;
    self->request->body_kind = TB_BODY_COMMANDS_JSON;
    tb_msg_ClientMessage *message = &self->request->message;
    const tb_message_type *type =
        message->which_request == TB_ASK(commands) ? &tb_type_CommandBatch : &tb_type_StepWorld;
    const char *key = tb_http_header(self->head, "Idempotency-Key");
    return !key || tb_set_field(type, &message->request, "idempotency_key", key, &self->request->arena, self->error);
}

static bool prepare_message(tb_routing *self) {
    self->plan->body_limit = TB_LIMIT_GAME_MESSAGE;
    return true;
}

static bool prepare_download(tb_routing *self) {
    if (tb_http_header_lists(self->head, "Accept", PROTOBUF_TYPE) ||
        tb_http_header_lists(self->head, "Accept", "application/protobuf")) {
        self->request->encoding = TB_ENCODING_PROTOBUF;
        self->plan->response.content_type = PROTOBUF_TYPE;
    }
    return true;
}

static bool prepare_file(tb_routing *self) {
    self->plan->response.content_type = "application/octet-stream";
    return true;
}

static bool prepare_scene(tb_routing *self) {
    tb_msg_GetScene_Format format = self->request->message.request.get_scene.format;
    if (format == tb_msg_GetScene_Format_GLB) {
        self->plan->response.content_type = "model/gltf-binary";
        return true;
    }
    return format == tb_msg_GetScene_Format_MESSAGE ? prepare_download(self) : prepare_file(self);
}

// A peer that has yet to show its token learns nothing of which worlds exist.
static bool prepare_session(tb_routing *self) {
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

const tb_route tb_routes[] = {
    {"GET", "/healthz", 0, TB_OPEN_TO_ALL, NULL, prepare_health},
    {"GET", "/readyz", 0, TB_OPEN_TO_ALL, NULL, prepare_readiness},
    {"GET", "/metrics", TB_ASK(get_status), TB_BY_HEADER, NULL, prepare_metrics},
    {"POST", "/v1/drain", TB_ASK(set_draining), TB_BY_HEADER, NULL, prepare_drain},
    {"DELETE", "/v1/drain", TB_ASK(set_draining), TB_BY_HEADER, NULL, NULL},
    {"GET", "/v1/session", 0, TB_BY_HEADER_OR_HELLO, set_session_parameter, prepare_session},
    {"GET", "/v1/worlds", TB_ASK(list_worlds), TB_BY_HEADER, NULL, NULL},
    {"PUT", "/v1/worlds/*", TB_ASK(put_world), TB_BY_HEADER, set_upload_parameter, prepare_upload},
    {"DELETE", "/v1/worlds/*", TB_ASK(delete_world), TB_BY_HEADER, NULL, NULL},
    {"PUT", "/v1/worlds/*/assets/*", TB_ASK(put_asset), TB_BY_HEADER, set_asset_parameter, prepare_asset},
    {"GET", "/v1/worlds/*/state", TB_ASK(get_state), TB_BY_HEADER, set_request_field, prepare_download},
    {"GET", "/v1/worlds/*/scene", TB_ASK(get_scene), TB_BY_HEADER, set_request_field, prepare_scene},
    {"GET", "/v1/worlds/*/checkpoint", TB_ASK(get_checkpoint), TB_BY_HEADER, set_request_field, prepare_file},
    {"GET", "/v1/worlds/*/history", TB_ASK(get_history), TB_BY_HEADER, NULL, NULL},
    {"GET", "/v1/worlds/*/recording", TB_ASK(get_recording), TB_BY_HEADER, set_request_field, prepare_file},
    {"POST", "/v1/worlds/*/rewind", TB_ASK(rewind_world), TB_BY_HEADER, set_request_field, NULL},
    {"POST", "/v1/worlds/*/fork", TB_ASK(fork_world), TB_BY_HEADER, set_request_field, NULL},
    {"POST", "/v1/worlds/*/step", TB_ASK(step_world), TB_BY_HEADER, set_step_parameter, prepare_commands},
    {"POST", "/v1/worlds/*/commands", TB_ASK(commands), TB_BY_HEADER, NULL, prepare_commands},
    {"POST", "/v1/worlds/*/tokens", TB_ASK(mint_token), TB_BY_HEADER, set_request_field, NULL},
    {"GET", "/v1/worlds/*/players", TB_ASK(list_players), TB_BY_HEADER, NULL, NULL},
    {"DELETE", "/v1/worlds/*/players/*", TB_ASK(remove_player), TB_BY_HEADER, set_removal_parameter, NULL},
    {"POST", "/v1/worlds/*/messages", TB_ASK(send_message), TB_BY_HEADER, set_message_parameter, prepare_message},
    {"GET", "/v1/worlds/*/stream", 0, TB_BY_HEADER_OR_HELLO, set_stream_parameter, prepare_session},
};

const size_t tb_route_count = TB_COUNT(tb_routes);
