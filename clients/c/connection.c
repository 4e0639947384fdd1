#include "clients/c/connection.h"

#include "sim/base/clock.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <math.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    READ_BYTES = 1 << 16,
    KEEPALIVE_SECONDS = 15, // a paused world is silent, so only probes can tell that its machine has gone
};

struct tb_connection {
    int socket;
    TB_ARRAY(uint8_t) outgoing;
    size_t sent; // of `outgoing`
    tb_frame_reader reader;
    tb_bytes unread; // of `incoming`
    uint8_t incoming[READ_BYTES];
};

// As poll: 1 when ready, 0 at the deadline, or -1 with errno set. A signal does not cut it short.
static int wait_for(int socket, short events, double deadline) {
    int ready = 0;
    do {
        double milliseconds = fmin(fmax(ceil((deadline - tb_seconds()) * 1000), 0), INT_MAX);
        ready = poll(&(struct pollfd){.fd = socket, .events = events}, 1, (int)milliseconds);
    } while ((ready < 0 && errno == EINTR) || (ready == 0 && tb_seconds() < deadline));
    return ready;
}

// These only help, so a system that refuses one is no reason to fail.
static void tune(int socket) {
    setsockopt(socket, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    setsockopt(socket, SOL_SOCKET, SO_KEEPALIVE, &(int){1}, sizeof(int));
#ifdef TCP_KEEPIDLE
    setsockopt(socket, IPPROTO_TCP, TCP_KEEPIDLE, &(int){KEEPALIVE_SECONDS}, sizeof(int));
    setsockopt(socket, IPPROTO_TCP, TCP_KEEPINTVL, &(int){KEEPALIVE_SECONDS}, sizeof(int));
#endif
}

// Returns 0, or an errno.
static int connect_socket(int socket, const struct addrinfo *target, double deadline) {
    if (fcntl(socket, F_SETFD, FD_CLOEXEC) < 0 || fcntl(socket, F_SETFL, O_NONBLOCK) < 0 ||
        (connect(socket, target->ai_addr, target->ai_addrlen) < 0 && errno != EINPROGRESS && errno != EINTR)) {
        return errno;
    }
    int ready = wait_for(socket, POLLOUT, deadline);
    int fault = ETIMEDOUT;
    if (ready < 0 || (ready > 0 && getsockopt(socket, SOL_SOCKET, SO_ERROR, &fault, &(socklen_t){sizeof fault}) < 0)) {
        return errno;
    }
    return fault;
}

// The socket, or -1.
static int connect_to_any(const struct addrinfo *targets, double deadline, tb_error *error) {
    int fault = 0;
    for (const struct addrinfo *target = targets; target; target = target->ai_next) {
        // An address that never answers must leave time for those after it.
        double own_deadline = target->ai_next ? (tb_seconds() + deadline) / 2 : deadline;
        int opened = socket(target->ai_family, target->ai_socktype, target->ai_protocol);
        fault = opened < 0 ? errno : connect_socket(opened, target, own_deadline);
        if (opened >= 0 && fault == 0) {
            tune(opened);
            return opened;
        }
        if (opened >= 0) {
            close(opened);
        }
    }
    tb_error_set(error, TB_UNAVAILABLE, "cannot connect: %s", strerror(fault));
    return -1;
}

tb_connection *tb_connection_open(const tb_address *address, size_t message_limit, double deadline, tb_error *error) {
    char port[8];
    snprintf(port, sizeof port, "%d", address->port);
    struct addrinfo *targets = NULL;
    struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV};
    int fault = getaddrinfo(address->host, port, &hints, &targets);
    if (fault != 0) {
        tb_error_set(error, TB_UNAVAILABLE, "cannot find the host %s: %s", address->host, gai_strerror(fault));
        return NULL;
    }
    int socket = connect_to_any(targets, deadline, error);
    freeaddrinfo(targets);
    if (socket < 0) {
        return NULL;
    }
    tb_connection *connection = calloc(1, sizeof *connection);
    if (!connection) {
        close(socket);
        tb_error_set(error, TB_UNAVAILABLE, "out of memory");
        return NULL;
    }
    connection->socket = socket;
    connection->reader.limit = message_limit;
    return connection;
}

void tb_connection_close(tb_connection *connection) {
    if (connection) {
        close(connection->socket);
        tb_array_free(&connection->outgoing);
        tb_frame_reader_free(&connection->reader);
        free(connection);
    }
}

int tb_connection_descriptor(const tb_connection *connection) {
    return connection->socket;
}

bool tb_connection_send(tb_connection *connection, tb_bytes message, tb_error *error) {
    if (!tb_reserve(&connection->outgoing, connection->outgoing.count + TB_FRAME_PREFIX_MOST + message.size)) {
        return tb_fail_memory(error);
    }
    uint8_t *end = connection->outgoing.items + connection->outgoing.count;
    size_t prefix = tb_frame_prefix(message.size, end);
    if (message.size > 0) {
        memcpy(end + prefix, message.data, message.size);
    }
    connection->outgoing.count += prefix + message.size;
    return true;
}

static bool would_block(void) {
    return errno == EAGAIN || errno == EINTR;
}

// A failure here is left for the read to find, since the server may have said why before it closed.
static void send_some(tb_connection *connection) {
    size_t left = connection->outgoing.count - connection->sent;
    if (left == 0) {
        return;
    }
    ssize_t size = send(connection->socket, connection->outgoing.items + connection->sent, left, MSG_NOSIGNAL);
    connection->sent += size > 0 ? (size_t)size : 0;
    if (connection->sent == connection->outgoing.count || (size < 0 && !would_block())) {
        tb_array_free(&connection->outgoing);
        connection->sent = 0;
    }
}

static bool receive_some(tb_connection *connection, tb_error *error) {
    ssize_t size = recv(connection->socket, connection->incoming, sizeof connection->incoming, 0);
    if (size == 0) {
        return tb_fail(error, TB_UNAVAILABLE, "the server closed the connection%s",
                       tb_frame_reader_is_midway(&connection->reader) ? " in the middle of a message" : "");
    }
    if (size < 0) {
        return would_block() || tb_fail(error, TB_UNAVAILABLE, "the connection was lost: %s", strerror(errno));
    }
    connection->unread = (tb_bytes){connection->incoming, (size_t)size};
    return true;
}

tb_frame_status tb_connection_receive(tb_connection *connection, double deadline, tb_bytes *message, tb_error *error) {
    for (;;) {
        send_some(connection);
        tb_frame_status status = tb_frame_read(&connection->reader, &connection->unread, message, error);
        if (status != TB_FRAME_MORE) {
            return status;
        }
        int ready = wait_for(connection->socket, connection->outgoing.count > 0 ? POLLIN | POLLOUT : POLLIN, deadline);
        if (ready == 0) {
            return TB_FRAME_MORE;
        }
        if (ready < 0) {
            tb_error_set(error, TB_INTERNAL, "cannot wait for the server: %s", strerror(errno));
            return TB_FRAME_FAILED;
        }
        if (!receive_some(connection, error)) {
            return TB_FRAME_FAILED;
        }
    }
}
