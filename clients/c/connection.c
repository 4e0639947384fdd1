#include "clients/c/connection.h"

#include "sim/base/clock.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <math.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    READ_BYTES = 1 << 16,
    KEEPALIVE_SECONDS = 15, // for a client that never polls, and so sends no Ping
};

struct tb_connection {
    int socket; // -1 after hanging up
    struct sockaddr_storage peer;
    socklen_t peer_size;
    double heard_at;
    TB_ARRAY(uint8_t) outgoing;
    size_t sent; // of `outgoing`
    tb_frame_reader reader;
    tb_bytes unread; // of `incoming`
    uint8_t incoming[READ_BYTES];
};

int tb_wait_for_sockets(struct pollfd *sockets, size_t count, double deadline) {
    int ready = 0;
    do {
        double milliseconds = fmin(fmax(ceil((deadline - tb_seconds()) * 1000), 0), INT_MAX);
        ready = poll(sockets, count, (int)milliseconds);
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

// Starts to connect. Returns the socket, or -1 with errno set.
static int dial(const tb_connection *connection, int type) {
    int opened = socket(connection->peer.ss_family, type, 0);
    if (opened >= 0 && (fcntl(opened, F_SETFD, FD_CLOEXEC) < 0 || fcntl(opened, F_SETFL, O_NONBLOCK) < 0 ||
                        (connect(opened, (const struct sockaddr *)&connection->peer, connection->peer_size) < 0 &&
                         errno != EINPROGRESS && errno != EINTR))) {
        int fault = errno;
        close(opened);
        errno = fault;
        return -1;
    }
    return opened;
}

static bool fail_to_connect(int fault, tb_error *error) {
    return tb_fail(error, TB_UNAVAILABLE, "cannot connect: %s", strerror(fault));
}

void tb_connection_hang_up(tb_connection *connection) {
    if (connection->socket >= 0) {
        close(connection->socket);
    }
    size_t limit = connection->reader.limit;
    tb_frame_reader_free(&connection->reader);
    tb_array_free(&connection->outgoing);
    connection->socket = -1;
    connection->sent = connection->unread.size = 0;
    connection->reader = (tb_frame_reader){.limit = limit};
}

bool tb_connection_redial(tb_connection *connection, tb_error *error) {
    tb_connection_hang_up(connection);
    connection->socket = dial(connection, SOCK_STREAM);
    if (connection->socket < 0) {
        return fail_to_connect(errno, error);
    }
    tune(connection->socket);
    return true;
}

int tb_connection_open_udp(const tb_connection *connection) {
    return dial(connection, SOCK_DGRAM);
}

static bool finish_connecting(int socket, double deadline, tb_error *error) {
    int ready = tb_wait_for_sockets(&(struct pollfd){.fd = socket, .events = POLLOUT}, 1, deadline);
    int fault = ETIMEDOUT;
    if (ready < 0 || (ready > 0 && getsockopt(socket, SOL_SOCKET, SO_ERROR, &fault, &(socklen_t){sizeof fault}) < 0)) {
        fault = errno;
    }
    return fault == 0 || fail_to_connect(fault, error);
}

static bool connect_to_any(tb_connection *connection, const struct addrinfo *targets, double deadline,
                           tb_error *error) {
    for (const struct addrinfo *target = targets; target; target = target->ai_next) {
        // An address that never answers must leave time for those after it.
        double own_deadline = target->ai_next ? (tb_seconds() + deadline) / 2 : deadline;
        memcpy(&connection->peer, target->ai_addr, target->ai_addrlen);
        connection->peer_size = target->ai_addrlen;
        if (tb_connection_redial(connection, error) && finish_connecting(connection->socket, own_deadline, error)) {
            return true;
        }
    }
    return false;
}

static struct addrinfo *look_up(const tb_address *address, tb_error *error) {
    char port[8];
    snprintf(port, sizeof port, "%d", address->port);
    struct addrinfo *targets = NULL;
    struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV};
    int fault = getaddrinfo(address->host, port, &hints, &targets);
    if (fault != 0) {
        tb_error_set(error, TB_UNAVAILABLE, "cannot find the host %s: %s", address->host, gai_strerror(fault));
        return NULL;
    }
    return targets;
}

// The kind of address that has worked so far is the likeliest to work again.
bool tb_connection_aim(tb_connection *connection, const tb_address *address, tb_error *error) {
    struct addrinfo *targets = look_up(address, error);
    if (!targets) {
        return false;
    }
    const struct addrinfo *target = targets;
    while (target->ai_family != connection->peer.ss_family && target->ai_next) {
        target = target->ai_next;
    }
    memcpy(&connection->peer, target->ai_addr, target->ai_addrlen);
    connection->peer_size = target->ai_addrlen;
    freeaddrinfo(targets);
    return true;
}

tb_connection *tb_connection_open(const tb_address *address, size_t message_limit, double deadline, tb_error *error) {
    struct addrinfo *targets = look_up(address, error);
    if (!targets) {
        return NULL;
    }
    tb_connection *connection = calloc(1, sizeof *connection);
    if (connection) {
        connection->socket = -1;
        connection->reader.limit = message_limit;
    }
    if (connection ? !connect_to_any(connection, targets, deadline, error) : !tb_fail_memory(error)) {
        tb_connection_close(connection);
        connection = NULL;
    }
    freeaddrinfo(targets);
    return connection;
}

void tb_connection_close(tb_connection *connection) {
    if (connection) {
        tb_connection_hang_up(connection);
        free(connection);
    }
}

double tb_connection_heard_at(const tb_connection *connection) {
    return connection->heard_at;
}

struct pollfd tb_connection_wait(const tb_connection *connection) {
    return (struct pollfd){.fd = connection->socket, .events = connection->outgoing.count ? POLLIN | POLLOUT : POLLIN};
}

// The last is how BSD says that it is still connecting.
static bool would_block(void) {
    return errno == EAGAIN || errno == EINTR || errno == ENOTCONN;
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
    send_some(connection);
    return true;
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
    connection->heard_at = tb_seconds();
    return true;
}

tb_frame_status tb_connection_receive(tb_connection *connection, tb_bytes *message, tb_error *error) {
    send_some(connection);
    do {
        tb_frame_status status = tb_frame_read(&connection->reader, &connection->unread, message, error);
        if (status != TB_FRAME_MORE) {
            return status;
        }
        if (!receive_some(connection, error)) {
            return TB_FRAME_FAILED;
        }
    } while (connection->unread.size > 0);
    return TB_FRAME_MORE;
}
