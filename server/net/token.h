// Signed tokens: JSON Web Tokens (RFC 7519) under HMAC-SHA-256, whose claims are a TokenClaims.
#pragma once

#include "server/host/grant.h"

#include <sodium.h>

// All zeros signs nothing, and so believes nothing.
typedef struct tb_signer {
    bool has_key;
    crypto_auth_hmacsha256_state keyed;
} tb_signer;

// The key is the admin's token, unless that is too short. If it is NULL the key is a random one.
bool tb_signer_init(tb_signer *signer, const char *secret, tb_error *error);

// Whether it has the three parts of a signed token.
bool tb_looks_signed(const char *token);

bool tb_mint_token(const tb_signer *signer, const char *world, const tb_msg_MintToken *terms, tb_arena *arena,
                   tb_msg_Token *token, tb_error *error);

// Nothing of a token is parsed until its signature has been found right. Any fault is TB_UNAUTHORIZED.
bool tb_read_token(const tb_signer *signer, const char *token, tb_grant *grant, tb_error *error);

// What a grant that is not the admin's allows. It points into the grant.
tb_msg_MintToken tb_describe_grant(const tb_grant *grant);
