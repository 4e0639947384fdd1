// One request and its reply, whichever transport it came by.
//
// The transport owns it, but lends it out: to be decoded, and then to the host. Each loan ends with one call of
// `on_return` on the loop thread, which may come before the lending function returns.
#pragma once

#include "server/host/buffer.h"
#include "server/host/grant.h"
#include "server/host/packet.h"
#include "server/host/task.h"
#include "server/store/store.h"

#include <stdatomic.h>

typedef struct tb_request tb_request;

// What a request's body holds.
typedef enum tb_body_kind {
    TB_BODY_MESSAGE,       // a ClientMessage
    TB_BODY_MESSAGE_JSON,  // the same as JSON
    TB_BODY_COMMANDS_JSON, // a CommandBatch, for a `message` that is already a step or a batch
} tb_body_kind;

struct tb_request {
    // Set by the transport.
    tb_msg_ClientMessage message;
    tb_arena arena; // holds what `message` points to
    tb_buffer body;
    tb_body_kind body_kind;
    tb_encoding encoding; // of the reply
    bool content_only;    // whether the reply goes without its ServerMessage
    void (*on_return)(tb_request *request);
    void (*on_progress)(tb_request *request, tb_packet *progress); // a ServerMessage, if `message` asks for them
    void *owner;
    tb_grant grant;               // by tb_request_set_grant
    struct tb_attendee *attendee; // of its session, if it has one; not to be used once it is abandoned

    // The outcome: a reply or an error.
    tb_packet *reply;
    tb_error error;
    bool created; // a world that did not exist before

    // On its way between the uploads and its world, in `arena`.
    tb_bytes order;       // a scene that must be cooked before its commands can be applied
    uint64_t order_epoch; // of the world that made it
    int order_count;
    tb_msg_CommandBatch additions; // what was cooked, to be applied first
    tb_msg_AssetInfo asset;        // the reply to a PutAsset

    // Set by its world's turn, for the journal and the historian.
    bool awaits_journal;  // its reply speaks of what may not be stored yet
    bool is_revival;      // it is no client's, and has no message but a world's name; see revival.h
    bool was_paused;      // its world, at the time
    uint64_t fingerprint; // of one with an idempotency key, as it came
    tb_bytes copy;        // a checkpoint of the present, for a fork or a release
    tb_branch branch;     // that the copy is of

    // For the borrower.
    bool lent;
    atomic_bool abandoned;
    void (*on_abandon)(void *borrower);
    void *borrower;
    void (*before_return)(void *host, tb_request *request); // the host's, whoever has it then
    void *host;
    tb_task decoding;
    tb_request *next;
};

// NULL when memory runs out. `buffered_bytes` is the body's budget.
tb_request *tb_request_create(uint64_t *buffered_bytes, void (*on_return)(tb_request *), void *owner);

// Before it is decoded, since a guest's may take less memory.
void tb_request_set_grant(tb_request *request, const tb_grant *grant);

// Ends the transport's ownership; NULL is allowed. If the request is lent out, an upload or a long step is cut short,
// and `on_return` is not called.
void tb_request_release(tb_request *request);

// Lends the request out to have its body decoded into `message`, off the loop if it is large. Failure sets `error`.
void tb_request_decode(tb_request *request, tb_workers *workers);

// Those of a batch, a step or an AnswerTick, and none for any other request.
tb_msg_CommandBatch tb_commands_of(const tb_request *request);

// Fails as a batch did, but without the command's place in it, for a client who never sent that batch.
bool tb_fail_outside_batch(const tb_error *cause, tb_error *error);

// Whether it asks for more than to look.
bool tb_request_may_change(const tb_request *request);

// Whether it is about its world's history, and so for the historian once its place in the world's queue has come.
bool tb_request_recalls(const tb_request *request);

// Whether it is a ReleaseWorld that has not failed.
bool tb_request_releases(const tb_request *request);

// Whether its commands may have to wait for a cook, and so be overtaken in their world's queue.
bool tb_request_may_order(const tb_request *request);

// For the borrower, on the loop thread.
void tb_request_report_progress(tb_request *request, float share);

// For the borrower, on any thread: encodes `reply` as the outcome.
void tb_request_set_reply(tb_request *request, tb_msg_ServerMessage *reply);

// For the borrower, on the loop thread: ends the loan.
void tb_request_return(tb_request *request);

// Sets the error and ends the loan.
#define tb_request_refuse(request, ...) (tb_error_set(&(request)->error, __VA_ARGS__), tb_request_return(request))
