#include "server/net/server.h"

#include "server/host/log.h"
#include "server/net/http.h"
#include "server/net/tcp.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    RETRY_MILLISECONDS = 1000,
    PORT_TRIES = 20, // a port that is free for TCP may be taken for UDP
};

typedef struct listener {
    uv_tcp_t socket;
    uv_timer_t retry;
    tb_site *site;
    bool (*speak)(tb_peer *peer);
    int port;
} listener;

struct tb_server {
    tb_site site;
    listener web, game;
    char url[INET6_ADDRSTRLEN + sizeof "http://[]:65535"];
};

// libuv offers no other peer until this one is taken, so we keep trying.
static void take_peer(uv_timer_t *retry) {
    listener *self = retry->data;
    if (!tb_peer_accept(self->site, (uv_stream_t *)&self->socket, self->speak)) {
        tb_log(TB_LOG_ERROR, "cannot accept a connection: out of memory");
        uv_timer_start(retry, take_peer, RETRY_MILLISECONDS, 0);
    }
}

static void accept_connection(uv_stream_t *socket, int status) {
    listener *self = socket->data;
    if (status < 0) {
        tb_log(TB_LOG_WARNING, "cannot accept a connection: %s", uv_strerror(status));
    } else {
        take_peer(&self->retry);
    }
}

static in_port_t *port_of(struct sockaddr_storage *address) {
    return address->ss_family == AF_INET6 ? &((struct sockaddr_in6 *)address)->sin6_port
                                          : &((struct sockaddr_in *)address)->sin_port;
}

// Returns the socket, or else a status of libuv's. Port 0 becomes the one that the system picks.
static int bind_socket(int type, struct sockaddr_storage *address) {
    socklen_t size = address->ss_family == AF_INET6 ? sizeof(struct sockaddr_in6) : sizeof(struct sockaddr_in);
    int bound = socket(address->ss_family, type, 0);
    if (bound >= 0 && fcntl(bound, F_SETFD, FD_CLOEXEC) == 0 &&
        setsockopt(bound, SOL_SOCKET, SO_REUSEADDR, &(int){type == SOCK_STREAM}, sizeof(int)) == 0 &&
        bind(bound, (struct sockaddr *)address, size) == 0 &&
        getsockname(bound, (struct sockaddr *)address, &size) == 0) {
        return bound;
    }
    int status = uv_translate_sys_error(errno);
    if (bound >= 0) {
        close(bound);
    }
    return status;
}

// Takes the same port for UDP too, unless `udp` is NULL. Returns a status of libuv's.
static int take_port(listener *self, tb_udp *udp, struct sockaddr_storage address) {
    *port_of(&address) = htons((uint16_t)self->port);
    int stream = bind_socket(SOCK_STREAM, &address);
    int datagrams = udp && stream >= 0 ? bind_socket(SOCK_DGRAM, &address) : stream;
    if (datagrams < 0) {
        if (stream >= 0) {
            close(stream);
        }
        return datagrams;
    }
    self->port = ntohs(*port_of(&address));
    int status = uv_tcp_open(&self->socket, stream);
    return status < 0 || !udp ? status : tb_udp_start(udp, datagrams, self->port);
}

static bool listen_on(listener *self, tb_udp *udp, struct sockaddr_storage address, const char *name, tb_error *error) {
    int status = take_port(self, udp, address);
    for (int tries = 1; status == UV_EADDRINUSE && self->port == 0 && tries < PORT_TRIES; tries++) {
        status = take_port(self, udp, address);
    }
    if (status == 0) {
        status = uv_listen((uv_stream_t *)&self->socket, SOMAXCONN, accept_connection);
    }
    return status == 0 ||
           tb_fail(error, TB_UNAVAILABLE, "cannot listen on %s, port %d: %s", name, self->port, uv_strerror(status));
}

// Prefers IPv4, so that "localhost" is reached by clients that know no other.
static bool resolve(uv_loop_t *loop, const char *name, struct sockaddr_storage *address, tb_error *error) {
    uv_getaddrinfo_t lookup;
    int status = uv_getaddrinfo(loop, &lookup, NULL, name, NULL, &(struct addrinfo){.ai_socktype = SOCK_STREAM});
    if (status < 0) {
        return tb_fail(error, TB_INVALID, "cannot listen on \"%s\": %s", name, uv_strerror(status));
    }
    const struct addrinfo *chosen = lookup.addrinfo;
    while (chosen->ai_family != AF_INET && chosen->ai_next) {
        chosen = chosen->ai_next;
    }
    memcpy(address, chosen->ai_addr, chosen->ai_addrlen);
    uv_freeaddrinfo(lookup.addrinfo);
    return true;
}

// A server that listens on every address, and is not told its own, has none to give.
static void publish(tb_server *server, const tb_node *given, const char *listening_on) {
    tb_node *node = &server->site.facilities->node;
    bool is_anywhere = strcmp(listening_on, "0.0.0.0") == 0 || strcmp(listening_on, "::") == 0;
    snprintf(node->url, sizeof node->url, "%s", given->url[0] || is_anywhere ? given->url : server->url);
    memcpy(node->game_url, given->game_url, sizeof node->game_url);
    if (node->url[0] && !node->game_url[0]) {
        const char *host = strstr(node->url, "://") + strlen("://");
        size_t length = host[0] == '[' ? strcspn(host, "]") + 1 : strcspn(host, ":/");
        snprintf(node->game_url, sizeof node->game_url, "tcp://%.*s:%d", (int)length, host, server->game.port);
    }
}

static bool open_ports(tb_server *server, const tb_server_options *options, tb_error *error) {
    struct sockaddr_storage address = {0};
    if (!resolve(server->site.facilities->loop, options->address, &address, error)) {
        return false;
    }
    char name[INET6_ADDRSTRLEN] = "";
    uv_ip_name((struct sockaddr *)&address, name, sizeof name);
    if (!options->token && !tb_is_loopback_address(name)) {
        return tb_fail(error, TB_FORBIDDEN, "%s is not loopback, so it needs a token: give --token or set TUMBLE_TOKEN",
                       name);
    }
    if (!listen_on(&server->web, NULL, address, name, error) ||
        !listen_on(&server->game, &server->site.udp, address, name, error)) {
        return false;
    }
    bool needs_brackets = address.ss_family == AF_INET6;
    snprintf(server->url, sizeof server->url, needs_brackets ? "http://[%s]:%d" : "http://%s:%d", name,
             server->web.port);
    publish(server, &options->public_node, name);
    return true;
}

static void init_listener(listener *self, tb_site *site, int port, bool (*speak)(tb_peer *)) {
    *self = (listener){.site = site, .speak = speak, .port = port};
    uv_tcp_init(site->facilities->loop, &self->socket);
    uv_timer_init(site->facilities->loop, &self->retry);
    self->socket.data = self->retry.data = self;
}

static void close_listener(listener *self) {
    uv_close((uv_handle_t *)&self->socket, NULL);
    uv_close((uv_handle_t *)&self->retry, NULL);
}

// With fewer descriptors than we would like, it is new clients that go without, and not the store or an upload.
static size_t count_room_for_peers(void) {
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) != 0 || limit.rlim_cur >= TB_LIMIT_CONNECTIONS + TB_LIMIT_SPARE_DESCRIPTORS) {
        return TB_LIMIT_CONNECTIONS;
    }
    size_t half = limit.rlim_cur / 2;
    return half > TB_LIMIT_SPARE_DESCRIPTORS ? limit.rlim_cur - TB_LIMIT_SPARE_DESCRIPTORS : half;
}

tb_server *tb_server_create(tb_host *host, const tb_server_options *options, tb_error *error) {
    tb_server *server = calloc(1, sizeof *server);
    if (!server) {
        (void)tb_fail_memory(error);
        return NULL;
    }
    tb_site *site = &server->site;
    site->host = host;
    site->facilities = tb_host_facilities(host);
    site->most_peers = count_room_for_peers();
    site->files = options->files;
    site->file_count = options->file_count;
    uv_timer_init(site->facilities->loop, &site->patrol);
    tb_udp_init(&site->udp, site->facilities->loop, &site->facilities->metrics);
    init_listener(&server->web, site, options->port, tb_speak_http);
    init_listener(&server->game, site, options->game_port, tb_speak_tcp);
    if (!tb_access_init(&site->access, options->token, error) || !open_ports(server, options, error)) {
        tb_server_destroy(server);
        return NULL;
    }
    return server;
}

void tb_server_stop(tb_server *server) {
    if (!server->site.is_stopping) {
        close_listener(&server->web);
        close_listener(&server->game);
        tb_udp_stop(&server->site.udp);
        tb_site_stop(&server->site);
    }
}

void tb_server_destroy(tb_server *server) {
    if (!server) {
        return;
    }
    uv_loop_t *loop = server->site.facilities->loop;
    tb_server_stop(server);
    uv_run(loop, UV_RUN_DEFAULT);
    uv_close((uv_handle_t *)&server->site.patrol, NULL);
    uv_run(loop, UV_RUN_DEFAULT);
    tb_udp_free(&server->site.udp);
    tb_keyed_free(&server->site.sessions);
    tb_keyed_free(&server->site.guests);
    free(server);
}

const char *tb_server_url(const tb_server *server) {
    return server->url;
}

int tb_server_game_port(const tb_server *server) {
    return server->game.port;
}
