#include "server/net/access.h"

#include <arpa/inet.h>
#include <sodium.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

// Comparing digests hides the token's length too.
static void digest_of(const char *token, uint8_t digest[32]) {
    crypto_generichash(digest, 32, (const uint8_t *)token, strlen(token), NULL, 0);
}

// HTTP drops spaces at the ends of a header, and cannot carry a line break.
static bool fits_a_header(const char *token) {
    for (const char *at = token; *at; at++) {
        if ((unsigned char)*at < ' ' || *at == '\x7f' || (*at == ' ' && (at == token || !at[1]))) {
            return false;
        }
    }
    return true;
}

bool tb_access_init(tb_access *access, const char *token, tb_error *error) {
    if (token && !fits_a_header(token)) {
        return tb_fail(error, TB_INVALID, "the token has a line break, a control character, or a space at one end");
    }
    access->needs_token = token != NULL;
    if (!tb_signer_init(&access->signer, token, error)) {
        return false;
    }
    digest_of(token ? token : "", access->token_digest);
    return true;
}

static bool is_admin(const tb_access *access, const char *token) {
    if (!access->needs_token) {
        return !token || !tb_looks_signed(token);
    }
    uint8_t digest[sizeof access->token_digest];
    digest_of(token ? token : "", digest);
    return token && sodium_memcmp(digest, access->token_digest, sizeof digest) == 0;
}

bool tb_access_check_token(const tb_access *access, const char *token, tb_grant *grant, tb_error *error) {
    if (is_admin(access, token)) {
        *grant = (tb_grant){.role = TB_ROLE_ADMIN};
        return true;
    }
    return token ? tb_read_token(&access->signer, token, grant, error)
                 : tb_fail(error, TB_UNAUTHORIZED, "this server needs a token");
}

void tb_access_mint(const tb_access *access, tb_request *request) {
    const tb_msg_ClientMessage *message = &request->message;
    tb_msg_ServerMessage reply = TB_SERVER_MESSAGE(token, 0);
    if (tb_mint_token(&access->signer, message->world, &message->request.mint_token, &request->arena,
                      &reply.content.token, &request->error)) {
        tb_request_set_reply(request, &reply);
    }
}

bool tb_is_loopback_address(const char *address) {
    uint8_t four[4];
    struct in6_addr six;
    return (inet_pton(AF_INET, address, four) == 1 && four[0] == 127) ||
           (inet_pton(AF_INET6, address, &six) == 1 && IN6_IS_ADDR_LOOPBACK(&six));
}

// What follows the name in "name:port" or "[address]:port", if the name is loopback's; otherwise NULL.
static const char *port_on_loopback(const char *authority) {
    bool is_bracketed = authority[0] == '[';
    const char *start = authority + is_bracketed;
    size_t length = strcspn(start, is_bracketed ? "]" : ":");
    char name[INET6_ADDRSTRLEN];
    if (length >= sizeof name || (is_bracketed && !start[length])) {
        return NULL;
    }
    snprintf(name, sizeof name, "%.*s", (int)length, start);
    const char *port = start + length + is_bracketed;
    bool is_port = !port[0] || (port[0] == ':' && !port[1 + strspn(port + 1, "0123456789")]);
    return is_port && (strcasecmp(name, "localhost") == 0 || tb_is_loopback_address(name)) ? port : NULL;
}

bool tb_access_check_site(const tb_access *access, const char *host, const char *origin, tb_error *error) {
    if (access->needs_token) {
        return true;
    }
    const char *port = host ? port_on_loopback(host) : "";
    if (!port) {
        return tb_fail(error, TB_FORBIDDEN, "the Host \"%.100s\" is not loopback; serve with --token to allow it",
                       host);
    }
    if (!origin) {
        return true;
    }
    const char *scheme_end = strstr(origin, "://");
    const char *origin_port = scheme_end ? port_on_loopback(scheme_end + strlen("://")) : NULL;
    return (origin_port && strcmp(origin_port, port) == 0) ||
           tb_fail(error, TB_FORBIDDEN, "the Origin \"%.100s\" is not this server; serve with --token to allow it",
                   origin);
}
