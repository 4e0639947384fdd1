// How a session opens: who its client is, its Welcome, and its place among the site's sessions.
#pragma once

#include "server/net/session.h"

// Gives a Hello its outcome.
void tb_greet(tb_session *session, tb_request *request);

// Follows the first Welcome.
void tb_admit_session(tb_session *session);

// Welcomes and admits a world's own WebSocket that needs no Hello.
void tb_welcome_unasked(tb_session *session);

// For a session that is ending, whether or not it was admitted.
void tb_forget_session(tb_session *session);
