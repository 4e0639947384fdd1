#include "server/net/peer.h"

#include "server/host/log.h"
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
    size_t cost, head_size;
    char head[];
} write_job;

static uv_stream_t *stream_of(tb_peer *peer) {
    return (uv_stream_t *)&peer->socket;
}

// What a peer holds is freed only as it closes, so they go one at a time. One alone may be sent a reply of any size.
static void evict_if_needed(tb_site *site) {
    if (site->unsent_bytes <= TB_LIMIT_ALL_UNSENT || site->evicted) {
        return;
    }
    tb_peer *slowest = NULL;
    size_t behind_count = 0;
    for (size_t i = 0; i < site->peers.count; i++) {
        tb_peer *peer = site->peers.items[i];
        if (peer->unsent_bytes) {
            slowest = slowest && slowest->behind_since <= peer->behind_since ? slowest : peer;
            behind_count++;
        }
    }
    if (behind_count > 1) {
        tb_log(TB_LOG_WARNING, "over %d MiB wait for clients to read them, so the slowest is disconnected",
               TB_LIMIT_ALL_UNSENT / TB_MIB);
        site->evicted = slowest;
        tb_peer_drop(slowest);
    }
}

static void release(uv_handle_t *socket) {
    tb_peer *peer = socket->data;
    tb_site *site = peer->site;
    tb_peer *last = site->peers.items[--site->peers.count];
    site->peers.items[peer->place] = last;
    last->place = peer->place;
    site->facilities->metrics.connections--;
    if (site->peers.count == 0) {
        uv_timer_stop(&site->patrol);
        tb_array_free(&site->peers);
    }
    if (peer->state) {
        peer->protocol->destroy(peer->state);
    }
    tb_array_free(&peer->input);
    site->evicted = site->evicted == peer ? NULL : site->evicted;
    free(peer);
    evict_if_needed(site);
}

void tb_peer_drop(tb_peer *peer) {
    peer->is_finished = true;
    if (!uv_is_closing((uv_handle_t *)&peer->socket)) {
        uv_close((uv_handle_t *)&peer->socket, release);
    }
}

static void lend_space(uv_handle_t *socket, size_t suggested, uv_buf_t *space) {
    (void)suggested;
    tb_site *site = ((tb_peer *)socket->data)->site;
    *space = uv_buf_init(site->read_space, sizeof site->read_space);
}

static void begin_parting(tb_peer *peer) {
    peer->parting_time = fmin(peer->parting_time, tb_seconds() + TB_LIMIT_PARTING_SECONDS);
    tb_peer_resume(peer);
}

// The end of the input may be a peer that has left, or one that has said all and waits for its answers.
static void take_input(uv_stream_t *socket, ssize_t size, const uv_buf_t *space) {
    tb_peer *peer = socket->data;
    if (size == UV_EOF && !peer->is_shut_down) {
        peer->has_peer_ended = true;
        begin_parting(peer);
    } else if (size < 0 || !tb_reserve(&peer->input, peer->input.count + (size_t)size)) {
        tb_peer_drop(peer);
    } else if (size > 0 && !peer->is_finished) {
        memcpy(peer->input.items + peer->input.count, space->base, (size_t)size);
        peer->input.count += (size_t)size;
        tb_peer_resume(peer);
    }
}

// A finished connection reads and discards, since closing with unread input would wipe out our last words.
static void update_reading(tb_peer *peer) {
    bool should_read = !peer->has_peer_ended && (peer->is_finished || peer->input.count < MOST_UNREAD);
    if (should_read == peer->is_reading || uv_is_closing((uv_handle_t *)&peer->socket)) {
        return;
    }
    peer->is_reading = should_read;
    if (!should_read) {
        uv_read_stop(stream_of(peer));
    } else if (uv_read_start(stream_of(peer), lend_space, take_input) < 0) {
        tb_peer_drop(peer);
    }
}

static void feed_protocol(tb_peer *peer) {
    size_t used = 0;
    bool is_hungry = true;
    peer->is_feeding = true;
    while (is_hungry && used < peer->input.count && !peer->is_finished) {
        peer->should_feed_again = false;
        tb_bytes rest = {peer->input.items + used, peer->input.count - used};
        size_t taken = peer->protocol->receive(peer->state, rest);
        used += taken;
        is_hungry = taken > 0 || peer->should_feed_again;
    }
    peer->is_feeding = false;
    peer->input.count -= used;
    if (peer->input.count == 0) {
        tb_array_free(&peer->input);
    } else if (used) {
        memmove(peer->input.items, peer->input.items + used, peer->input.count);
    }
}

void tb_peer_resume(tb_peer *peer) {
    if (peer->is_feeding) {
        peer->should_feed_again = true;
        return;
    }
    feed_protocol(peer);
    bool is_parting = isfinite(peer->parting_time) && !peer->is_finished;
    if (is_parting && peer->input.count == 0 && !peer->protocol->owes_reply(peer->state)) {
        peer->protocol->end(peer->state, NULL);
    }
    update_reading(peer);
}

// The memory that is kept for this write alone.
static size_t memory_of(const write_job *job) {
    return sizeof *job + job->head_size + (job->holder && job->holder->waiting_writes == 1 ? job->holder->size : 0);
}

static void finish_write(uv_write_t *request, int status) {
    write_job *job = (write_job *)request;
    tb_peer *peer = request->handle->data;
    peer->unsent_bytes -= job->cost;
    peer->last_progress = tb_seconds();
    peer->site->unsent_bytes -= memory_of(job);
    if (job->holder) {
        job->holder->waiting_writes--;
    }
    tb_packet_release(job->holder);
    free(job);
    if (status < 0) {
        tb_peer_drop(peer);
    } else if (!peer->is_finished) {
        if (peer->protocol->on_sent) {
            peer->protocol->on_sent(peer->state);
        }
        tb_peer_resume(peer);
    }
}

static void queue_write(tb_peer *peer, tb_bytes head, tb_bytes body, tb_packet *holder) {
    write_job *job = malloc(sizeof *job + head.size);
    if (!job) {
        tb_peer_drop(peer);
        return;
    }
    memcpy(job->head, head.data, head.size);
    uv_buf_t pieces[] = {{.base = job->head, .len = head.size}, {.base = (char *)body.data, .len = body.size}};
    if (uv_write(&job->request, stream_of(peer), pieces, body.size ? 2 : 1, finish_write) < 0) {
        free(job);
        tb_peer_drop(peer);
        return;
    }
    job->holder = tb_packet_hold(holder);
    job->cost = sizeof *job + head.size + body.size;
    job->head_size = head.size;
    if (holder) {
        holder->waiting_writes++;
    }
    if (peer->unsent_bytes == 0) {
        peer->behind_since = peer->last_progress = tb_seconds();
    }
    peer->unsent_bytes += job->cost;
    peer->last_queue_size += head.size + body.size;
    peer->site->unsent_bytes += memory_of(job);
    evict_if_needed(peer->site);
}

// Drops up to `count` bytes from the front, and returns how many more there are to drop.
static size_t skip_bytes(tb_bytes *bytes, size_t count) {
    if (count < bytes->size) {
        *bytes = (tb_bytes){bytes->data + count, bytes->size - count};
        return 0;
    }
    count -= bytes->size;
    bytes->size = 0;
    return count;
}

// Most writes go at once, and a queued one costs libuv a second system call. A failure is left for the queue to find.
void tb_peer_send(tb_peer *peer, tb_bytes head, tb_bytes body, tb_packet *holder) {
    if (peer->is_finished) {
        return;
    }
    peer->site->facilities->metrics.sent_bytes += head.size + body.size;
    uv_buf_t pieces[] = {{.base = (char *)head.data, .len = head.size}, {.base = (char *)body.data, .len = body.size}};
    int written = peer->unsent_bytes == 0 ? uv_try_write(stream_of(peer), pieces, body.size ? 2 : 1) : 0;
    skip_bytes(&body, skip_bytes(&head, written > 0 ? (size_t)written : 0));
    if (head.size + body.size > 0) {
        queue_write(peer, head, body, holder);
    }
}

bool tb_peer_is_congested(const tb_peer *peer) {
    return peer->unsent_bytes > TB_LIMIT_UNSENT;
}

void tb_peer_set_deadline(tb_peer *peer, double seconds_from_now) {
    if (!peer->is_finished) {
        peer->deadline = tb_seconds() + seconds_from_now;
    }
}

void tb_peer_note_progress(tb_peer *peer, size_t size) {
    double earned = peer->deadline - tb_seconds() + (double)size / TB_LIMIT_SLOWEST_RATE;
    tb_peer_set_deadline(peer, fmin(earned, TB_LIMIT_SILENCE_SECONDS));
}

static void finish_shutdown(uv_shutdown_t *request, int status) {
    tb_peer *peer = request->handle->data;
    peer->is_shut_down = true;
    peer->deadline = tb_seconds() + TB_LIMIT_LINGER_SECONDS;
    if (status < 0 || peer->has_peer_ended || peer->site->is_stopping) {
        tb_peer_drop(peer);
    }
}

void tb_peer_limit_absence(tb_peer *peer, int seconds) {
#ifdef TCP_USER_TIMEOUT
    uv_os_fd_t socket = -1;
    if (uv_fileno((uv_handle_t *)&peer->socket, &socket) == 0) {
        (void)setsockopt(socket, IPPROTO_TCP, TCP_USER_TIMEOUT, &(int){1000 * seconds}, sizeof(int));
    }
#else
    (void)peer, (void)seconds;
#endif
}

void tb_peer_finish(tb_peer *peer) {
    if (peer->is_finished) {
        return;
    }
    peer->is_finished = true;
    peer->deadline = INFINITY;
    if (uv_shutdown(&peer->shutdown, stream_of(peer), finish_shutdown) < 0) {
        tb_peer_drop(peer);
    }
    update_reading(peer);
}

static bool has_stalled(tb_peer *peer, double now) {
    size_t queue_size = uv_stream_get_write_queue_size(stream_of(peer));
    if (queue_size < peer->last_queue_size) {
        peer->last_progress = now;
    }
    peer->last_queue_size = queue_size;
    return peer->unsent_bytes && now - peer->last_progress > TB_LIMIT_STALL_SECONDS;
}

static void inspect(tb_peer *peer, double now) {
    bool has_parted = now > peer->parting_time;
    bool is_late = now > peer->deadline;
    if (has_stalled(peer, now) || (has_parted && peer->site->is_stopping) || (is_late && peer->is_finished)) {
        tb_peer_drop(peer);
    } else if (has_parted && !peer->is_finished) {
        peer->protocol->end(peer->state, NULL);
    } else if (is_late) {
        peer->protocol->on_deadline(peer->state);
    }
}

static void patrol(uv_timer_t *timer) {
    tb_site *site = timer->data;
    double now = tb_seconds();
    for (size_t i = 0; i < site->peers.count; i++) {
        inspect(site->peers.items[i], now);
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

bool tb_peer_accept(tb_site *site, uv_stream_t *listener, bool (*speak)(tb_peer *)) {
    tb_peer *peer = calloc(1, sizeof *peer);
    if (!peer || !tb_push(&site->peers, peer)) {
        free(peer);
        return false;
    }
    peer->site = site;
    peer->place = site->peers.count - 1;
    peer->parting_time = INFINITY;
    tb_peer_set_deadline(peer, TB_LIMIT_OPENING_SECONDS);
    site->facilities->metrics.connections++;
    if (site->peers.count == 1) {
        site->patrol.data = site;
        uv_timer_start(&site->patrol, patrol, PATROL_MILLISECONDS, PATROL_MILLISECONDS);
    }
    uv_tcp_init(listener->loop, &peer->socket);
    peer->socket.data = peer;
    if (uv_accept(listener, stream_of(peer)) < 0 || !speak(peer)) {
        tb_peer_drop(peer);
    } else if (site->peers.count > site->most_peers) {
        tb_error cause;
        tb_error_set(&cause, TB_UNAVAILABLE, "the server already has %zu connections", site->most_peers);
        peer->protocol->end(peer->state, &cause);
        tb_peer_drop(peer);
    } else {
        tune(&peer->socket);
        update_reading(peer);
    }
    return true;
}

void tb_site_stop(tb_site *site) {
    site->is_stopping = true;
    for (size_t i = 0; i < site->peers.count; i++) {
        tb_peer *peer = site->peers.items[i];
        if (peer->is_shut_down) {
            tb_peer_drop(peer);
        } else {
            begin_parting(peer);
        }
    }
}
