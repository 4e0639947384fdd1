#include "server/net/token.h"

#include "proto/json_syntax.h"
#include "server/host/host.h"

#include <stdio.h>
#include <string.h>

enum {
    BASE64URL = sodium_base64_VARIANT_URLSAFE_NO_PADDING,
    SIGNATURE_SIZE = sodium_base64_ENCODED_LEN(crypto_auth_hmacsha256_BYTES, BASE64URL), // with its terminator

    // Whoever holds a token can guess at its key offline. RFC 7518 asks for this many bytes.
    SHORTEST_SECRET = 32,
    DEFAULT_SECONDS = 3600,
};

static const double MICROSECONDS = 1e6; // in a second

static const tb_role roles[] = {
    [tb_msg_MintToken_Role_SPECTATOR] = TB_ROLE_SPECTATOR,
    [tb_msg_MintToken_Role_PLAYER] = TB_ROLE_PLAYER,
    [tb_msg_MintToken_Role_RULES] = TB_ROLE_RULES,
};

bool tb_signer_init(tb_signer *signer, const char *secret, tb_error *error) {
    if (sodium_init() < 0) {
        return tb_fail(error, TB_INTERNAL, "libsodium cannot start");
    }
    uint8_t random[SHORTEST_SECRET];
    randombytes_buf(random, sizeof random);
    tb_bytes key = secret ? (tb_bytes){(const uint8_t *)secret, strlen(secret)} : (tb_bytes){random, sizeof random};
    signer->has_key = key.size >= SHORTEST_SECRET;
    crypto_auth_hmacsha256_init(&signer->keyed, key.data, key.size);
    return true;
}

bool tb_looks_signed(const char *token) {
    const char *first = strchr(token, '.');
    const char *second = first ? strchr(first + 1, '.') : NULL;
    return second && !strchr(second + 1, '.');
}

static void sign(const tb_signer *signer, const char *text, size_t length, char signature[SIGNATURE_SIZE]) {
    crypto_auth_hmacsha256_state state = signer->keyed;
    uint8_t code[crypto_auth_hmacsha256_BYTES];
    crypto_auth_hmacsha256_update(&state, (const uint8_t *)text, length);
    crypto_auth_hmacsha256_final(&state, code);
    sodium_bin2base64(signature, SIGNATURE_SIZE, code, sizeof code, BASE64URL);
}

static bool check_claims(const tb_msg_TokenClaims *claims, tb_error *error) {
    bool is_player = claims->role == tb_msg_MintToken_Role_PLAYER;
    if (!tb_check_world_name(claims->world, error)) {
        return false;
    }
    if (is_player && (!claims->player || !claims->player[0] || strlen(claims->player) >= TB_PLAYER_NAME_SIZE)) {
        return tb_fail(error, TB_INVALID, "player: a name has from 1 to %d bytes", TB_PLAYER_NAME_SIZE - 1);
    }
    if (!is_player && (claims->player || claims->has_radius)) {
        return tb_fail(error, TB_INVALID, "player and radius go only with the role \"player\"");
    }
    if (claims->role == tb_msg_MintToken_Role_RULES && claims->has_layers) {
        return tb_fail(error, TB_INVALID, "layers: the rules see every body");
    }
    return claims->radius >= 0 || tb_fail(error, TB_INVALID, "radius is %g, and must not be negative", claims->radius);
}

// NULL when memory runs out.
static const char *encode_part(tb_bytes part, tb_arena *arena) {
    size_t size = sodium_base64_encoded_len(part.size, BASE64URL);
    char *text = TB_NEW(arena, char, size);
    return text ? sodium_bin2base64(text, size, part.data, part.size, BASE64URL) : NULL;
}

// NULL when memory runs out.
static const char *seal(const tb_signer *signer, tb_bytes claims, tb_arena *arena) {
    const char *header = encode_part(TB_TEXT_BYTES("{\"alg\":\"HS256\",\"typ\":\"JWT\"}"), arena);
    const char *payload = encode_part(claims, arena);
    const char *text = header && payload ? tb_arena_format(arena, "%s.%s", header, payload) : NULL;
    if (!text) {
        return NULL;
    }
    char signature[SIGNATURE_SIZE];
    sign(signer, text, strlen(text), signature);
    return tb_arena_format(arena, "%s.%s", text, signature);
}

bool tb_mint_token(const tb_signer *signer, const char *world, const tb_msg_MintToken *terms, tb_arena *arena,
                   tb_msg_Token *token, tb_error *error) {
    if (!signer->has_key) {
        return tb_fail(
            error, TB_CONFLICT,
            "the admin's token is too short to sign with: it needs %d bytes, as `openssl rand -hex 32` gives",
            SHORTEST_SECRET);
    }
    if (terms->has_seconds && terms->seconds == 0) {
        return tb_fail(error, TB_INVALID, "seconds is 0, and must be at least 1");
    }
    double now = (double)tb_unix_microseconds() / MICROSECONDS;
    token->expires = (uint64_t)now + 1 + (terms->has_seconds ? terms->seconds : DEFAULT_SECONDS);
    tb_msg_TokenClaims claims = {
        .world = world,
        .role = terms->role,
        .player = terms->player,
        .has_layers = terms->has_layers,
        .layers = terms->layers,
        .has_radius = terms->has_radius,
        .radius = terms->radius,
        .iat = now,
        .exp = (double)token->expires,
    };
    tb_bytes json;
    return check_claims(&claims, error) &&
           tb_encode_json(&tb_type_TokenClaims, &claims, TB_JSON_SPARSE, arena, &json, error) &&
           ((token->token = seal(signer, json, arena)) || tb_fail_memory(error));
}

// Up to the next dot.
static bool decode_part(const char *text, tb_arena *arena, tb_bytes *part, tb_error *error) {
    size_t length = strcspn(text, ".");
    uint8_t *bytes = TB_NEW(arena, uint8_t, length + 1);
    part->data = bytes;
    return (bytes || tb_fail_memory(error)) &&
           (sodium_base642bin(bytes, length, text, length, NULL, &part->size, NULL, BASE64URL) == 0 ||
            tb_fail(error, TB_INVALID, "it is not base64url without padding"));
}

static bool check_header(const char *token, tb_arena *arena, tb_error *error) {
    tb_bytes json;
    cJSON *header = decode_part(token, arena, &json, error) ? tb_parse_json(json, arena, error) : NULL;
    if (!header) {
        return false;
    }
    const char *algorithm = cJSON_GetStringValue(cJSON_GetObjectItemCaseSensitive(header, "alg"));
    bool is_ours = algorithm && strcmp(algorithm, "HS256") == 0 && !cJSON_GetObjectItemCaseSensitive(header, "crit");
    cJSON_Delete(header);
    return is_ours || tb_fail(error, TB_INVALID, "its header must have the alg \"HS256\", and no crit");
}

static bool check_time(const tb_msg_TokenClaims *claims, tb_error *error) {
    double now = (double)tb_unix_microseconds() / MICROSECONDS;
    if (claims->exp <= now) {
        return tb_fail(error, TB_INVALID, claims->exp == 0 ? "it has no exp" : "it has expired");
    }
    return (claims->nbf <= now + TB_LIMIT_CLOCK_SKEW_SECONDS && claims->iat <= now + TB_LIMIT_CLOCK_SKEW_SECONDS) ||
           tb_fail(error, TB_INVALID, "its nbf or iat is in the future");
}

// A player has one account however many tokens it is given. A spectator has no name, so each token has its own.
static uint64_t account_of(const tb_grant *grant, const char *token) {
    char name[sizeof grant->world + sizeof grant->player];
    snprintf(name, sizeof name, "%s/%s", grant->world, grant->player);
    const char *identity = grant->role == TB_ROLE_PLAYER ? name : token;
    uint64_t digest[crypto_generichash_BYTES_MIN / sizeof(uint64_t)];
    crypto_generichash((uint8_t *)digest, sizeof digest, (const uint8_t *)identity, strlen(identity), NULL, 0);
    return digest[0];
}

static tb_grant grant_of(const tb_msg_TokenClaims *claims, const char *token) {
    tb_grant grant = {
        .role = roles[claims->role],
        .sight = {"", claims->has_layers, claims->has_radius, claims->layers, claims->radius},
        .issued = claims->iat > 0 ? (uint64_t)(claims->iat * MICROSECONDS) : 0,
    };
    snprintf(grant.world, sizeof grant.world, "%s", claims->world);
    snprintf(grant.player, sizeof grant.player, "%s", claims->player ? claims->player : "");
    if (tb_is_partial(&grant.sight)) {
        memcpy(grant.sight.player, grant.player, sizeof grant.player);
    }
    grant.account = account_of(&grant, token);
    return grant;
}

static bool is_signed_by(const tb_signer *signer, const char *token) {
    if (!signer->has_key || !tb_looks_signed(token)) {
        return false;
    }
    const char *given = strrchr(token, '.') + 1;
    char expected[SIGNATURE_SIZE];
    sign(signer, token, (size_t)(given - 1 - token), expected);
    return strlen(given) + 1 == SIGNATURE_SIZE && sodium_memcmp(given, expected, SIGNATURE_SIZE) == 0;
}

bool tb_read_token(const tb_signer *signer, const char *token, tb_grant *grant, tb_error *error) {
    if (!is_signed_by(signer, token)) {
        return tb_fail(error, TB_UNAUTHORIZED, "the token is wrong");
    }
    tb_arena arena = {0};
    tb_bytes json;
    tb_msg_TokenClaims claims;
    tb_error cause = {0};
    bool is_good = check_header(token, &arena, &cause) && decode_part(strchr(token, '.') + 1, &arena, &json, &cause) &&
                   tb_decode_json(&tb_type_TokenClaims, json, &arena, &claims, &cause) &&
                   check_claims(&claims, &cause) && check_time(&claims, &cause);
    if (is_good) {
        *grant = grant_of(&claims, token);
    }
    tb_arena_free(&arena);
    return is_good || tb_fail(error, TB_UNAUTHORIZED, "the token is refused: %s", cause.message);
}

tb_msg_MintToken tb_describe_grant(const tb_grant *grant) {
    const tb_sight *sight = &grant->sight;
    tb_msg_MintToken terms = {.player = grant->player[0] ? grant->player : NULL,
                              .has_layers = sight->has_layers,
                              .layers = sight->layers,
                              .has_radius = sight->has_radius,
                              .radius = sight->radius};
    for (size_t role = 0; role < TB_COUNT(roles); role++) {
        terms.role = roles[role] == grant->role ? (tb_msg_MintToken_Role)role : terms.role;
    }
    return terms;
}
