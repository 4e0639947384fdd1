#include "sim/base/team.h"

#include "sim/base/cpu.h"

#include <sched.h>
#include <stdalign.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdlib.h>

// After this long a waiting thread lets others run, in case there are more threads than cores.
enum {
    SPINS_BEFORE_YIELD = 1000
};

// Each seat starts on its own share of a loop, so that like loops find their data in the same core's cache.
typedef struct seat {
    alignas(64) _Atomic uint64_t share; // the unclaimed pieces: the first in the low half, the end in the high
    alignas(64) tb_team *team;
    tb_job invitation;
    atomic_bool invited; // from the offer until the helper has left
} seat;

struct tb_team {
    // The present loop. A thread may read these only while it holds a piece.
    tb_loop_body *body;
    void *context;
    size_t count;
    size_t grain;
    atomic_size_t unfinished;

    alignas(64) atomic_bool gathered;
    tb_pool *pool;
    int size;
    seat seats[];
};

static void wait_a_moment(int *spins) {
    if (*spins < SPINS_BEFORE_YIELD) {
        ++*spins;
        tb_spin_pause();
    } else {
        sched_yield();
    }
}

// The owner claims from the front and thieves from the back.
static bool claim(seat *from, bool own, size_t *piece) {
    uint64_t share = atomic_load_explicit(&from->share, memory_order_relaxed);
    while ((uint32_t)share < share >> 32) {
        uint64_t rest = own ? share + 1 : share - (UINT64_C(1) << 32);
        if (atomic_compare_exchange_weak_explicit(&from->share, &share, rest, memory_order_acquire,
                                                  memory_order_relaxed)) {
            *piece = own ? (uint32_t)share : rest >> 32;
            return true;
        }
    }
    return false;
}

// Returns whether there was anything to do.
static bool run_pieces(tb_team *team, int index) {
    size_t done = 0;
    for (int i = 0; i < team->size; i++) {
        size_t piece = 0;
        while (claim(&team->seats[(index + i) % team->size], i == 0, &piece)) {
            size_t begin = piece * team->grain;
            team->body(team->context, begin, begin + team->grain < team->count ? begin + team->grain : team->count,
                       index);
            done++;
        }
    }
    if (done > 0) {
        atomic_fetch_sub_explicit(&team->unfinished, done, memory_order_release);
    }
    return done > 0;
}

static void help(void *context) {
    seat *own = context;
    tb_team *team = own->team;
    int spins = 0;
    while (atomic_load_explicit(&team->gathered, memory_order_relaxed) && !tb_pool_has_backlog(team->pool)) {
        if (run_pieces(team, (int)(own - team->seats))) {
            spins = 0;
        } else {
            wait_a_moment(&spins);
        }
    }
    atomic_store_explicit(&own->invited, false, memory_order_release);
}

static void invite_helpers(tb_team *team) {
    if (!atomic_load_explicit(&team->gathered, memory_order_relaxed)) {
        team->gathered = true;
    }
    for (int i = 1; i < team->size; i++) {
        if (!atomic_load_explicit(&team->seats[i].invited, memory_order_acquire)) {
            team->seats[i].invited = true;
            tb_pool_offer(team->pool, &team->seats[i].invitation);
        }
    }
}

void tb_team_for(tb_team *team, size_t count, size_t grain, tb_loop_body *body, void *context) {
    if (team->size == 1 || count <= grain) {
        if (count > 0) {
            body(context, 0, count, 0);
        }
        return;
    }
    invite_helpers(team);
    uint64_t pieces = (count + grain - 1) / grain;
    team->body = body;
    team->context = context;
    team->count = count;
    team->grain = grain;
    atomic_store_explicit(&team->unfinished, pieces, memory_order_relaxed);
    for (uint64_t size = (uint64_t)team->size, i = 0; i < size; i++) {
        uint64_t share = pieces * i / size | (pieces * (i + 1) / size) << 32;
        atomic_store_explicit(&team->seats[i].share, share, memory_order_release);
    }
    run_pieces(team, 0);
    for (int spins = 0; atomic_load_explicit(&team->unfinished, memory_order_acquire) > 0;) {
        wait_a_moment(&spins);
    }
}

void tb_team_dismiss(tb_team *team) {
    if (!team->gathered) {
        return;
    }
    team->gathered = false;
    for (int i = 1; i < team->size; i++) {
        seat *helper = &team->seats[i];
        if (tb_pool_withdraw(team->pool, &helper->invitation)) {
            helper->invited = false;
        }
        for (int spins = 0; helper->invited;) {
            wait_a_moment(&spins);
        }
    }
}

tb_team *tb_team_create(tb_pool *pool, int size) {
    size = !pool || size < 1 ? 1 : size > TB_MAX_THREADS ? TB_MAX_THREADS : size;
    tb_team *team = aligned_alloc(alignof(tb_team), sizeof(tb_team) + (size_t)size * sizeof(seat));
    if (team) {
        *team = (tb_team){.pool = pool, .size = size};
        for (int i = 0; i < size; i++) {
            team->seats[i] = (seat){.team = team, .invitation = {.run = help, .context = &team->seats[i]}};
        }
    }
    return team;
}

void tb_team_destroy(tb_team *team) {
    if (team) {
        tb_team_dismiss(team);
        free(team);
    }
}

int tb_team_size(const tb_team *team) {
    return team->size;
}
