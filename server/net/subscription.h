// Joins a session to a world's stream and game, by the session itself and by its UDP channel.
#pragma once

#include "server/net/session.h"

// Sets up the subscriber and the attendee of a session that has its options.
void tb_prepare_subscription(tb_session *session);

// A world's own WebSocket subscribes by its URL, under the same rules as by a message.
bool tb_subscribe_by_url(tb_session *session, tb_error *error);

// These give a request of that kind its outcome.
void tb_answer_subscribe(tb_session *session, tb_request *request);
void tb_answer_unsubscribe(tb_session *session, tb_request *request);
void tb_answer_inputs(tb_session *session, tb_request *request);
void tb_answer_open_udp(tb_session *session, tb_request *request);
