#include "server/net/subscription.h"

static size_t count_unsent(void *session) {
    return ((tb_session *)session)->peer->unsent_bytes;
}

// A world's own WebSocket ends with its world.
static void note_stream_end(void *context) {
    tb_session *session = context;
    if (session->options.world[0] && session->pending.count == 0) {
        tb_session_end(session, NULL);
    }
}

static bool do_datagrams_arrive(void *session) {
    return tb_udp_is_passable(((tb_session *)session)->udp);
}

static void send_datagram(void *session, tb_packet *packet) {
    tb_udp_send(((tb_session *)session)->udp, (tb_bytes){packet->data, packet->size});
}

static void take_datagram(void *context, const tb_msg_ClientDatagram *datagram) {
    tb_session *session = context;
    if (tb_session_is_flooding(session, &session->datagrams)) {
        session->peer->site->facilities->metrics.refused_datagrams++;
        return;
    }
    if (datagram->has_receipt) {
        tb_subscriber_take_receipt(&session->subscriber, datagram->receipt);
    }
    tb_roster_take_inputs(&session->attendee, &datagram->inputs);
}

static void expel(void *context, const tb_error *cause) {
    tb_session *session = context;
    tb_end_subscription(&session->subscriber, &(tb_msg_StreamEnd){.reason = cause->message});
    tb_session_fail(session, 0, cause);
}

static bool subscribe(tb_session *session, const char *name, tb_terms terms, tb_error *error) {
    tb_hosted *world = tb_host_find(session->peer->site->host, name, error);
    terms.interest.sight = session->options.grant.sight;
    return world && tb_subscribe(&session->subscriber, world, &terms, session->udp != NULL, error);
}

bool tb_subscribe_by_url(tb_session *session, tb_error *error) {
    const tb_session_options *options = &session->options;
    tb_msg_ClientMessage message = {.world = options->world,
                                    .which_request = tb_msg_ClientMessage_subscribe_tag,
                                    .request.subscribe.has_hold = options->terms.hold > 0};
    return tb_host_permit(session->peer->site->host, &options->grant, &message, error) &&
           subscribe(session, options->world, options->terms, error);
}

void tb_answer_subscribe(tb_session *session, tb_request *request) {
    tb_terms terms;
    if (tb_read_terms(&request->message.request.subscribe, session->options.encoding, &terms, &request->error) &&
        subscribe(session, request->message.world, terms, &request->error)) {
        tb_request_set_reply(request, &TB_SERVER_MESSAGE(done, 0));
    }
}

void tb_answer_unsubscribe(tb_session *session, tb_request *request) {
    tb_unsubscribe(&session->subscriber);
    tb_request_set_reply(request, &TB_SERVER_MESSAGE(done, 0));
}

void tb_answer_inputs(tb_session *session, tb_request *request) {
    tb_roster_take_inputs(&session->attendee, &request->message.request.inputs);
    if (request->message.request_id) {
        tb_request_set_reply(request, &TB_SERVER_MESSAGE(done, 0));
    }
}

void tb_answer_open_udp(tb_session *session, tb_request *request) {
    if (!session->udp && !(session->udp = tb_udp_open_channel(&session->peer->site->udp, take_datagram, session))) {
        (void)tb_fail_memory(&request->error);
        return;
    }
    tb_msg_ServerMessage reply = TB_SERVER_MESSAGE(udp_channel, 0);
    reply.content.udp_channel = tb_udp_describe(session->udp);
    tb_request_set_reply(request, &reply);
}

void tb_prepare_subscription(tb_session *session) {
    static const tb_subscriber_calls calls = {tb_session_send, count_unsent, note_stream_end, do_datagrams_arrive,
                                              send_datagram};
    static const tb_attendee_calls attendee_calls = {tb_session_send, count_unsent, expel};
    session->subscriber = (tb_subscriber){.calls = &calls, .context = session, .attendee = &session->attendee};
    session->attendee = (tb_attendee){.calls = &attendee_calls,
                                      .context = session,
                                      .grant = &session->options.grant,
                                      .encoding = session->options.encoding};
}
