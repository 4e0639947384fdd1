// What each HTTP request means. It is decided from the head alone, so that a refusal need not wait for the body.
#pragma once

#include "server/net/http_head.h"
#include "server/net/response.h"
#include "server/net/session.h"

typedef enum tb_action {
    TB_ACTION_RESPOND,  // with the plan's response as it stands
    TB_ACTION_ASK_HOST, // the request's message is ready but for what the body holds
    TB_ACTION_UPGRADE,  // to a WebSocket
} tb_action;

typedef struct tb_route_plan {
    tb_action action;
    tb_response response;
    size_t body_limit; // 0 if the body is of no use
    tb_session_options session;
} tb_route_plan;

// Fills `plan` and `request`. On a refusal it sets the request's error, and the response may have a status.
bool tb_plan_request(const tb_site *site, const tb_http_head *head, tb_request *request, tb_route_plan *plan);
