// Who may use the server.
//
// With an admin's token, that or one that it has signed is all that counts. Without one the server is on loopback,
// where the danger is a web page in the user's own browser, so a request must be addressed to loopback and come from no
// other origin.
#pragma once

#include "server/host/request.h"
#include "server/net/token.h"

typedef struct tb_access {
    bool needs_token;
    uint8_t token_digest[32];
    tb_signer signer;
} tb_access;

// `token` is NULL for none.
bool tb_access_init(tb_access *access, const char *token, tb_error *error);

// Takes the same time however much of `token` is right. NULL is a missing token. A server that needs none still
// holds a signed one to what it allows.
bool tb_access_check_token(const tb_access *access, const char *token, tb_grant *grant, tb_error *error);

// Gives a MintToken its outcome. Its world need not exist yet.
void tb_access_mint(const tb_access *access, tb_request *request);

// Takes the values of the Host and Origin headers, each NULL if absent.
bool tb_access_check_site(const tb_access *access, const char *host, const char *origin, tb_error *error);

// Whether `address`, in numbers, is one of loopback.
bool tb_is_loopback_address(const char *address);
