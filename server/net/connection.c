#include "server/net/connection.h"

#include "sim/base/clock.h"

#include <math.h>
#include <netinet/tcp.h>
#include <string.h>

enum {
    PATROL_MILLISECONDS = 250,
    KEEPALIVE_SECONDS = 60,
    MOST_UNREAD = 64 * TB_KIB,         // input that the protocol is not ready for, before we stop reading
    MOST_KERNEL_UNSENT = 128 * TB_KIB, // or megabytes of old snapshots would wait where we cannot skip them
};

typedef struct write_job {
    uv_write_t request;
    tb_packet *holder;
    size_t cost;
    char head[];
} write_job;

static uv_stream_t *stream_of(tb_connection *connection) {
    return (uv_stream_t *)&connection->socket;
}

static void release(uv_handle_t *socket) {
    tb_connection *connection = socket->data;
    tb_site *site = connection->site;
    tb_connection *last = site->connections.items[--site->connections.count];
    site->connections.items[connection->place] = last;
    last->place = connection->place;
    site->facilities->metrics.connections--;
    if (site->connections.count == 0) {
        uv_timer_stop(&site->patrol);
        tb_array_free(&site->connections);
    }
    if (connection->state) {
        connection->protocol->destroy(connection->state);
    }
    tb_array_free(&connection->input);
    free(connection);
}

void tb_connection_drop(tb_connection *connection) {
    connection->is_finished = true;
    if (!uv_is_closing((uv_handle_t *)&connection->socket)) {
        uv_close((uv_handle_t *)&connection->socket, release);
    }
}

static void lend_space(uv_handle_t *socket, size_t suggested, uv_buf_t *space) {
    (void)suggested;
    tb_site *site = ((tb_connection *)socket->data)->site;
    *space = uv_buf_init(site->read_space, sizeof site->read_space);
}

static void begin_parting(tb_connection *connection) {
    connection->parting_time = fmin(connection->parting_time, tb_seconds() + TB_LIMIT_PARTING_SECONDS);
    tb_connection_resume(connection);
}

// The end of the input may be a peer that has left, or one that has said all and waits for its answers.
static void take_input(uv_stream_t *socket, ssize_t size, const uv_buf_t *space) {
    tb_connection *connection = socket->data;
    if (size == UV_EOF && !connection->is_shut_down) {
        connection->has_peer_ended = true;
        begin_parting(connection);
    } else if (size < 0 || !tb_reserve(&connection->input, connection->input.count + (size_t)size)) {
        tb_connection_drop(connection);
    } else if (size > 0 && !connection->is_finished) {
        memcpy(connection->input.items + connection->input.count, space->base, (size_t)size);
        connection->input.count += (size_t)size;
        tb_connection_resume(connection);
    }
}

// A finished connection reads and discards, since closing with unread input would wipe out our last words.
static void update_reading(tb_connection *connection) {
    bool should_read =
        !connection->has_peer_ended && (connection->is_finished || connection->input.count < MOST_UNREAD);
    if (should_read == connection->is_reading || uv_is_closing((uv_handle_t *)&connection->socket)) {
        return;
    }
    connection->is_reading = should_read;
    if (!should_read) {
        uv_read_stop(stream_of(connection));
    } else if (uv_read_start(stream_of(connection), lend_space, take_input) < 0) {
        tb_connection_drop(connection);
    }
}

static void feed_protocol(tb_connection *connection) {
    size_t used = 0;
    bool is_hungry = true;
    connection->is_feeding = true;
    while (is_hungry && used < connection->input.count && !connection->is_finished) {
        connection->should_feed_again = false;
        tb_bytes rest = {connection->input.items + used, connection->input.count - used};
        size_t taken = connection->protocol->receive(connection->state, rest);
        used += taken;
        is_hungry = taken > 0 || connection->should_feed_again;
    }
    connection->is_feeding = false;
    connection->input.count -= used;
    if (connection->input.count == 0) {
        tb_array_free(&connection->input);
    } else if (used) {
        memmove(connection->input.items, connection->input.items + used, connection->input.count);
    }
}

void tb_connection_resume(tb_connection *connection) {
    if (connection->is_feeding) {
        connection->should_feed_again = true;
        return;
    }
    feed_protocol(connection);
    bool is_parting = isfinite(connection->parting_time) && !connection->is_finished;
    if (is_parting && connection->input.count == 0 && !connection->protocol->owes_reply(connection->state)) {
        connection->protocol->end(connection->state, NULL);
    }
    update_reading(connection);
}

static void finish_write(uv_write_t *request, int status) {
    write_job *job = (write_job *)request;
    tb_connection *connection = request->handle->data;
    connection->unsent_bytes -= job->cost;
    connection->last_progress = tb_seconds();
    tb_packet_release(job->holder);
    free(job);
    if (status < 0) {
        tb_connection_drop(connection);
    } else if (!connection->is_finished) {
        if (connection->protocol->on_sent) {
            connection->protocol->on_sent(connection->state);
        }
        tb_connection_resume(connection);
    }
}

void tb_connection_send(tb_connection *connection, tb_bytes head, tb_bytes body, tb_packet *holder) {
    if (connection->is_finished) {
        return;
    }
    write_job *job = malloc(sizeof *job + head.size);
    if (!job) {
        tb_connection_drop(connection);
        return;
    }
    memcpy(job->head, head.data, head.size);
    uv_buf_t pieces[] = {{.base = job->head, .len = head.size}, {.base = (char *)body.data, .len = body.size}};
    if (uv_write(&job->request, stream_of(connection), pieces, body.size ? 2 : 1, finish_write) < 0) {
        free(job);
        tb_connection_drop(connection);
        return;
    }
    job->holder = tb_packet_hold(holder);
    job->cost = sizeof *job + head.size + body.size;
    if (connection->unsent_bytes == 0) {
        connection->last_progress = tb_seconds();
    }
    connection->unsent_bytes += job->cost;
    connection->last_queue_size += head.size + body.size;
    connection->site->facilities->metrics.sent_bytes += head.size + body.size;
}

bool tb_connection_is_congested(const tb_connection *connection) {
    return connection->unsent_bytes > TB_LIMIT_UNSENT;
}

void tb_connection_set_deadline(tb_connection *connection, double seconds_from_now) {
    if (!connection->is_finished) {
        connection->deadline = tb_seconds() + seconds_from_now;
    }
}

void tb_connection_note_progress(tb_connection *connection, size_t size) {
    double earned = connection->deadline - tb_seconds() + (double)size / TB_LIMIT_SLOWEST_RATE;
    tb_connection_set_deadline(connection, fmin(earned, TB_LIMIT_SILENCE_SECONDS));
}

static void finish_shutdown(uv_shutdown_t *request, int status) {
    tb_connection *connection = request->handle->data;
    connection->is_shut_down = true;
    connection->deadline = tb_seconds() + TB_LIMIT_LINGER_SECONDS;
    if (status < 0 || connection->has_peer_ended || connection->site->is_stopping) {
        tb_connection_drop(connection);
    }
}

void tb_connection_finish(tb_connection *connection) {
    if (connection->is_finished) {
        return;
    }
    connection->is_finished = true;
    connection->deadline = INFINITY;
    if (uv_shutdown(&connection->shutdown, stream_of(connection), finish_shutdown) < 0) {
        tb_connection_drop(connection);
    }
    update_reading(connection);
}

static bool has_stalled(tb_connection *connection, double now) {
    size_t queue_size = uv_stream_get_write_queue_size(stream_of(connection));
    if (queue_size < connection->last_queue_size) {
        connection->last_progress = now;
    }
    connection->last_queue_size = queue_size;
    return connection->unsent_bytes && now - connection->last_progress > TB_LIMIT_STALL_SECONDS;
}

static void inspect(tb_connection *connection, double now) {
    bool has_parted = now > connection->parting_time;
    bool is_late = now > connection->deadline;
    if (has_stalled(connection, now) || (has_parted && connection->site->is_stopping) ||
        (is_late && connection->is_finished)) {
        tb_connection_drop(connection);
    } else if (has_parted && !connection->is_finished) {
        connection->protocol->end(connection->state, NULL);
    } else if (is_late) {
        connection->protocol->on_deadline(connection->state);
    }
}

static void patrol(uv_timer_t *timer) {
    tb_site *site = timer->data;
    double now = tb_seconds();
    for (size_t i = 0; i < site->connections.count; i++) {
        inspect(site->connections.items[i], now);
    }
}

static void tune(uv_tcp_t *socket) {
    uv_tcp_nodelay(socket, true);
    uv_tcp_keepalive(socket, true, KEEPALIVE_SECONDS);
#ifdef TCP_NOTSENT_LOWAT
    uv_os_fd_t descriptor = -1;
    uv_fileno((uv_handle_t *)socket, &descriptor);
    setsockopt(descriptor, IPPROTO_TCP, TCP_NOTSENT_LOWAT, &(int){MOST_KERNEL_UNSENT}, sizeof(int));
#endif
}

bool tb_connection_accept(tb_site *site, uv_stream_t *listener, bool (*speak)(tb_connection *)) {
    tb_connection *connection = calloc(1, sizeof *connection);
    if (!connection || !tb_push(&site->connections, connection)) {
        free(connection);
        return false;
    }
    connection->site = site;
    connection->place = site->connections.count - 1;
    connection->parting_time = INFINITY;
    tb_connection_set_deadline(connection, TB_LIMIT_OPENING_SECONDS);
    site->facilities->metrics.connections++;
    if (site->connections.count == 1) {
        site->patrol.data = site;
        uv_timer_start(&site->patrol, patrol, PATROL_MILLISECONDS, PATROL_MILLISECONDS);
    }
    uv_tcp_init(listener->loop, &connection->socket);
    connection->socket.data = connection;
    if (uv_accept(listener, stream_of(connection)) < 0 || !speak(connection)) {
        tb_connection_drop(connection);
    } else if (site->connections.count > TB_LIMIT_CONNECTIONS) {
        tb_error cause;
        tb_error_set(&cause, TB_UNAVAILABLE, "the server already has %d connections", TB_LIMIT_CONNECTIONS);
        connection->protocol->end(connection->state, &cause);
        tb_connection_drop(connection);
    } else {
        tune(&connection->socket);
        update_reading(connection);
    }
    return true;
}

void tb_site_stop(tb_site *site) {
    site->is_stopping = true;
    for (size_t i = 0; i < site->connections.count; i++) {
        tb_connection *connection = site->connections.items[i];
        if (connection->is_shut_down) {
            tb_connection_drop(connection);
        } else {
            begin_parting(connection);
        }
    }
}
