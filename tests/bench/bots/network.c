#include "tests/bench/bots/network.h"

#include "sim/base/clock.h"
#include "tests/bench/bots/chance.h"

#include <arpa/inet.h>
#include <netinet/tcp.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <time.h>
#include <unistd.h>

enum {
    EVENTS_AT_ONCE = 256,
    NAP_MICROSECONDS = 500,
    BINDING_TRIES = 100,
};

// A lane's sockets. What one of the first four reads, its neighbour `end ^ 1` writes.
enum {
    NEAR_STREAM,
    FAR_STREAM,
    NEAR_DATAGRAMS,
    FAR_DATAGRAMS,
    LISTENER,
    END_COUNT
};

typedef struct parcel {
    struct parcel *next;
    double due;
    size_t size;
    uint8_t bytes[];
} parcel;

typedef struct lane {
    uint16_t port;
    bool has_heard; // a datagram from its client, and so knows where to send them
    int sockets[END_COUNT];
    struct {
        parcel *first, *last;
    } queues[LISTENER]; // by the end that read them
} lane;

struct network {
    weather weather;
    uint16_t server_port;
    int poller;
    pthread_t thread;
    _Atomic uint64_t bytes[2]; // up and down
    size_t lane_count;
    lane lanes[];
};

static struct sockaddr_in loopback(uint16_t port) {
    return (struct sockaddr_in){.sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
}

static int open_socket(int type, uint16_t port, bool dials) {
    struct sockaddr_in address = loopback(port);
    int made = socket(AF_INET, type, 0);
    if (made >= 0 && (dials ? connect(made, (struct sockaddr *)&address, sizeof address)
                            : bind(made, (struct sockaddr *)&address, sizeof address)) != 0) {
        close(made);
        return -1;
    }
    return made;
}

static bool watch(network *self, size_t index, int end, int socket) {
    self->lanes[index].sockets[end] = socket;
    if (end <= FAR_STREAM) {
        setsockopt(socket, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    }
    struct epoll_event event = {.events = EPOLLIN, .data.u64 = index * END_COUNT + (size_t)end};
    return epoll_ctl(self->poller, EPOLL_CTL_ADD, socket, &event) == 0;
}

// A client sends its datagrams to the port of its session.
static bool open_lane(network *self, size_t index) {
    for (int tries = 0; tries < BINDING_TRIES; tries++) {
        struct sockaddr_in address = {0};
        int listener = open_socket(SOCK_STREAM, 0, false);
        if (listener < 0 || getsockname(listener, (struct sockaddr *)&address, &(socklen_t){sizeof address}) != 0) {
            return false;
        }
        self->lanes[index].port = ntohs(address.sin_port);
        int datagrams = open_socket(SOCK_DGRAM, self->lanes[index].port, false);
        if (datagrams >= 0) {
            return listen(listener, 1) == 0 && watch(self, index, LISTENER, listener) &&
                   watch(self, index, NEAR_DATAGRAMS, datagrams) &&
                   watch(self, index, FAR_DATAGRAMS, open_socket(SOCK_DGRAM, self->server_port, true));
        }
        close(listener);
    }
    return false;
}

// A lane takes one connection. If that fails or ends, its client hears nothing more and gives up.
static void join_up(network *self, size_t index) {
    int listener = self->lanes[index].sockets[LISTENER];
    watch(self, index, NEAR_STREAM, accept(listener, NULL, NULL));
    watch(self, index, FAR_STREAM, open_socket(SOCK_STREAM, self->server_port, true));
    close(listener);
}

static void receive(network *self, lane *way, int end) {
    uint8_t bytes[1 << 16];
    struct sockaddr_in sender;
    ssize_t size = recvfrom(way->sockets[end], bytes, sizeof bytes, MSG_DONTWAIT, (struct sockaddr *)&sender,
                            &(socklen_t){sizeof sender});
    bool is_stream = end <= FAR_STREAM;
    if (size <= 0) {
        if (is_stream) {
            epoll_ctl(self->poller, EPOLL_CTL_DEL, way->sockets[end], NULL);
        }
        return;
    }
    if (end == NEAR_DATAGRAMS && !way->has_heard) {
        way->has_heard = connect(way->sockets[end], (struct sockaddr *)&sender, sizeof sender) == 0;
    }
    self->bytes[end & 1] += (uint64_t)size;
    bool is_lost = chance(&self->weather.seed) < self->weather.loss;
    parcel *added = is_lost && !is_stream ? NULL : malloc(sizeof *added + (size_t)size);
    if (added) {
        *added = (parcel){.due = tb_seconds() + self->weather.round_trip * (is_lost ? 1.5 : 0.5), .size = (size_t)size};
        memcpy(added->bytes, bytes, added->size);
        *(way->queues[end].first ? &way->queues[end].last->next : &way->queues[end].first) = added;
        way->queues[end].last = added;
    }
}

static void deliver(lane *way, double time) {
    for (int end = 0; end < LISTENER; end++) {
        while (way->queues[end].first && way->queues[end].first->due <= time) {
            parcel *due = way->queues[end].first;
            way->queues[end].first = due->next;
            send(way->sockets[end ^ 1], due->bytes, due->size, MSG_NOSIGNAL);
            free(due);
        }
    }
}

static void *carry(void *context) {
    network *self = context;
    for (;;) {
        struct epoll_event events[EVENTS_AT_ONCE];
        int count = epoll_wait(self->poller, events, EVENTS_AT_ONCE, 0);
        for (int i = 0; i < count; i++) {
            size_t index = events[i].data.u64 / END_COUNT;
            int end = (int)(events[i].data.u64 % END_COUNT);
            if (end == LISTENER) {
                join_up(self, index);
            } else {
                receive(self, &self->lanes[index], end);
            }
        }
        double time = tb_seconds();
        for (size_t i = 0; i < self->lane_count; i++) {
            deliver(&self->lanes[i], time);
        }
        usleep(NAP_MICROSECONDS);
    }
    return NULL;
}

network *network_start(uint16_t server_port, size_t lane_count, weather forecast, tb_error *error) {
    network *self = calloc(1, sizeof *self + lane_count * sizeof(lane));
    bool is_open = self != NULL;
    if (self) {
        self->weather = forecast;
        self->server_port = server_port;
        self->poller = epoll_create1(0);
        self->lane_count = lane_count;
    }
    for (size_t i = 0; is_open && i < lane_count; i++) {
        is_open = open_lane(self, i);
    }
    if (is_open && pthread_create(&self->thread, NULL, carry, self) == 0) {
        return self;
    }
    free(self);
    tb_error_set(error, TB_UNAVAILABLE, "cannot open the network's sockets");
    return NULL;
}

uint16_t network_port(const network *self, size_t index) {
    return self->lanes[index].port;
}

traffic network_traffic(const network *self) {
    clockid_t clock = 0;
    struct timespec used = {0};
    if (pthread_getcpuclockid(self->thread, &clock) == 0) {
        clock_gettime(clock, &used);
    }
    return (traffic){self->bytes[0], self->bytes[1], (double)used.tv_sec + 1e-9 * (double)used.tv_nsec};
}
