// A host's two listening ports: HTTP with WebSocket, and TCP for games. For the loop thread.
#pragma once

#include "server/host/host.h"

typedef struct tb_server tb_server;

// A file served to anyone, such as one of the viewer's.
typedef struct tb_static_file {
    const char *path; // such as "/index.html", which also answers for "/"
    const char *content_type;
    tb_bytes content;
} tb_static_file;

typedef struct tb_server_options {
    const char *address;         // a name or numbers
    int port, game_port;         // 0 picks a free one
    const char *token;           // NULL for none, which is allowed on loopback alone
    tb_node public_node;         // how clients reach it; an address that is empty follows from the others
    const tb_static_file *files; // must outlive the server
    size_t file_count;
} tb_server_options;

// Listens, or returns NULL with `error` set. `host` must outlive the server.
tb_server *tb_server_create(tb_host *host, const tb_server_options *options, tb_error *error);

// Stops listening, and closes each connection once it has had its answers, or within a short time if it has not.
void tb_server_stop(tb_server *server);

// Stops, runs the loop until it has nothing left to do, and frees the server. Stop the host first. NULL is allowed.
void tb_server_destroy(tb_server *server);

const char *tb_server_url(const tb_server *server);
int tb_server_game_port(const tb_server *server);
