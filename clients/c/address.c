#include "clients/c/address.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static bool unescape(const char *text, size_t length, char *output, size_t size, tb_error *error) {
    size_t written = 0;
    for (size_t i = 0; i < length; i++) {
        char character = text[i];
        if (character == '%' && i + 2 < length && isxdigit((unsigned char)text[i + 1]) &&
            isxdigit((unsigned char)text[i + 2])) {
            character = (char)strtol((char[]){text[i + 1], text[i + 2], '\0'}, NULL, 16);
            i += 2;
        }
        if (character == '\0' || written + 1 == size) {
            return tb_fail(error, TB_INVALID, character ? "a name is too long" : "a name holds a NUL");
        }
        output[written++] = character;
    }
    output[written] = '\0';
    return true;
}

// Each of these reads one part from `*at` and moves past it.
static bool read_scheme(const char **at, tb_address *address, tb_error *error) {
    const char *end = strstr(*at, "://");
    if (!end) {
        return tb_fail(error, TB_INVALID, "expected tcp://HOST:PORT/WORLD");
    }
    address->has_udp = strncasecmp(*at, "udp://", strlen("udp://")) == 0;
    if (!address->has_udp && strncasecmp(*at, "tcp://", strlen("tcp://")) != 0) {
        return tb_fail(error, TB_UNSUPPORTED,
                       "%.*s:// is not supported; use tcp:// or udp:// with the server's game port", (int)(end - *at),
                       *at);
    }
    *at = end + strlen("://");
    return true;
}

static bool read_host(const char **at, tb_address *address, tb_error *error) {
    bool bracketed = **at == '[';
    const char *start = *at + bracketed;
    size_t length = strcspn(start, bracketed ? "]" : ":/");
    if (bracketed && start[length] != ']') {
        return tb_fail(error, TB_INVALID, "the [ is never closed");
    }
    if (!bracketed && start[length] == ':' && start[length + 1 + strcspn(start + length + 1, ":/")] == ':') {
        return tb_fail(error, TB_INVALID, "an IPv6 address goes in brackets, as in tcp://[::1]:7401/WORLD");
    }
    if (length == 0) {
        return tb_fail(error, TB_INVALID, "the host is missing");
    }
    *at = start + length + bracketed;
    return unescape(start, length, address->host, sizeof address->host, error);
}

static bool read_port(const char **at, tb_address *address, tb_error *error) {
    unsigned long port = TB_DEFAULT_GAME_PORT;
    if (**at == ':' && isdigit((unsigned char)(*at)[1])) {
        char *end = NULL;
        port = strtoul(*at + 1, &end, 10);
        *at = end;
    }
    if (port == 0 || port > UINT16_MAX || (**at != '/' && **at != '\0')) {
        return tb_fail(error, TB_INVALID, "the port must be a number from 1 to 65535");
    }
    address->port = (uint16_t)port;
    return true;
}

static bool read_world(const char *path, tb_address *address, tb_error *error) {
    path += *path == '/';
    size_t length = strcspn(path, "/?#");
    if (path[length] != '\0' && strcmp(path + length, "/") != 0) {
        return tb_fail(error, TB_INVALID, "nothing may follow the world's name");
    }
    return unescape(path, length, address->world, sizeof address->world, error);
}

bool tb_address_parse(const char *url, tb_address *address, tb_error *error) {
    *address = (tb_address){0};
    const char *at = url;
    return (read_scheme(&at, address, error) && read_host(&at, address, error) && read_port(&at, address, error) &&
            read_world(at, address, error)) ||
           tb_fail_at(error, "%s", url);
}
